"""Score `subject` on altered and synthetic images: python bench/accuracy/subject_robustness.py SET

Each result is the IoU of the map at 0.5, or for an empty scene the map's mean. The textures need
`pip install --pre scikit-image`.
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from labeled import compress_as_jpeg
from PIL import Image, ImageOps
from scipy.ndimage import binary_fill_holes, gaussian_filter
from skimage import data

import popout
from popout.metrics import iou

HEIGHT, WIDTH = 300, 400
Y, X = np.mgrid[:HEIGHT, :WIDTH]
TEXTURES = [
    (data.grass, (20, 50, 10), (150, 200, 90)),
    (data.gravel, (50, 45, 40), (210, 200, 180)),
    (data.brick, (90, 20, 10), (230, 170, 140)),
]


def generate_altered_photos(image, mask, rng):
    """Pairs of an image and its mask, by the name of the change."""
    width, height = image.size

    def add_border(border, fill):
        return compress_as_jpeg(ImageOps.expand(image, border, fill), 85), ImageOps.expand(
            mask, border, 0
        )

    yield "unchanged", (image, mask)
    yield "black bars above and below", add_border((0, height // 6), "black")
    yield "black bars left and right", add_border((width // 3, 0), "black")
    yield "one gray bar below", add_border((0, 0, 0, height // 4), "gray")
    yield "white frame", add_border(min(width, height) // 10, "white")
    yield "two-pixel black frame", add_border(2, "black")
    yield "gray copy", (image.convert("L"), mask)
    yield "a third as bright", (image.point(lambda level: level // 3), mask)

    filled_mask = Image.fromarray(binary_fill_holes(np.asarray(mask) > 127))
    white = Image.new("RGB", image.size, "white")
    yield (
        "object alone on white",
        (compress_as_jpeg(Image.composite(image, white, filled_mask), 85), filled_mask),
    )

    left, _, right, _ = bounds = filled_mask.getbbox()
    crop_area = (left + (right - left) // 4, 0, width, height)
    yield "a quarter of the object cut off", (image.crop(crop_area), mask.crop(crop_area))

    sprite = Image.merge("RGBA", [*image.split(), filled_mask.convert("L")]).crop(bounds)
    sprite.thumbnail((80, 80))
    for name, count in ("small, anywhere on a texture", 1), ("three such copies", 3):
        scene, expected = make_textured_background(rng), Image.new("L", (WIDTH, HEIGHT))
        for _ in range(count):
            corner = rng.integers(WIDTH - 80), rng.integers(HEIGHT - 80)
            scene.paste(sprite, corner, sprite)
            expected.paste(255, corner, sprite)
        yield name, (scene, expected)


def make_textured_background(rng):
    texture, dark, light = TEXTURES[rng.integers(len(TEXTURES))]
    return ImageOps.colorize(Image.fromarray(texture()[:HEIGHT, :WIDTH]), dark, light)


def make_disk_mask(x, y, radius):
    return (X - x) ** 2 + (Y - y) ** 2 < radius**2


def generate_drawn_scenes(rng):
    """Pairs of an image and its mask, by the type of scene."""
    palettes = [
        ((200, 30, 30), (128, 128, 128)),
        ((20, 20, 20), (255, 255, 255)),
        ((255, 255, 255), (0, 0, 0)),
        ((60, 160, 60), (90, 140, 220)),
        ((225, 225, 225), (255, 255, 255)),
    ]
    positions = list(product(np.linspace(0, WIDTH, 5), np.linspace(0, HEIGHT, 5)))
    for (foreground, background), (x, y) in product(palettes, positions):
        inner_position = 0.9 * x + 0.05 * WIDTH, 0.9 * y + 0.05 * HEIGHT
        several = (
            make_disk_mask(x, y, 40) | make_disk_mask(130, 110, 25) | make_disk_mask(290, 200, 35)
        )
        for name, mask, noise in (
            ("disk, corners and edges included", make_disk_mask(x, y, 60), 0),
            ("the same with noise of σ = 8", make_disk_mask(x, y, 60), 8),
            ("disk of 0.4% of the image", make_disk_mask(*inner_position, 12), 0),
            ("three disks", several, 0),
        ):
            image = np.where(mask[..., None], foreground, background) + rng.normal(
                0, noise, (*X.shape, 3)
            )
            yield name, (image.clip(0, 255).astype(np.uint8), mask)


def generate_empty_scenes(rng):
    noise = rng.normal(size=(HEIGHT, WIDTH, 3))
    for sigma in (2, 10, 40):
        yield "noisy wall", (170, 160, 140) + sigma * noise
        yield "noisy wall", 128 + sigma * noise[..., 0]
    for sigma in (0, 5):
        yield "gradient", X[..., None] * 255 / WIDTH + sigma * noise
        yield "gradient", np.dstack([X * 0.6, Y * 0.8, 255 - X * 0.6]) + sigma * noise
        yield "vignette", 220 - ((X - 200) ** 2 + (Y - 150) ** 2)[..., None] / 500 + sigma * noise
    for texture, _, _ in TEXTURES:
        yield "grass, gravel and brick", texture()
    for sigma in (2, 6, 15):
        yield "blotchy wall", 150 + 10 * sigma * gaussian_filter(noise[..., 0], sigma)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a set with masks, such as DATA/ECSSD")
    parser.add_argument("--every", type=int, default=1, help="use every n-th photo")
    parser.add_argument("--model", choices=["fast", "accurate"], default="fast")
    arguments = parser.parse_args()
    scores = defaultdict(list)
    rng = np.random.default_rng(0)

    def score_cases(cases):
        for name, (image, mask) in cases:
            scores[name].append(iou(popout.subject(image, model=arguments.model), mask))

    for path in sorted((arguments.data / "images").iterdir())[:: arguments.every]:
        mask = Image.open(arguments.data / "masks" / f"{path.stem}.png").convert("L")
        score_cases(generate_altered_photos(Image.open(path).convert("RGB"), mask, rng))
    score_cases(generate_drawn_scenes(rng))
    for name, image in generate_empty_scenes(rng):
        pixels = image.clip(0, 255).astype(np.uint8)
        scores[name].append(popout.subject(pixels, model=arguments.model).mean())

    print(f"{'':34}{'count':>6}{'mean':>7}{'min':>7}{'max':>7}")
    for name, values in scores.items():
        print(f"{name:34}{len(values):6}{np.mean(values):7.3f}{min(values):7.3f}{max(values):7.3f}")


if __name__ == "__main__":
    main()

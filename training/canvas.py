"""The square raster on which a training scene is composited, and generators of its layers."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from photos import SUBJECT, Pixels

SCENE_SIZE = 288
SCENE_SHAPE = SCENE_SIZE, SCENE_SIZE
SUBJECT_LABEL, HEADLINE_LABEL, LOGO_LABEL = (255, 0, 0, 0), (0, 0, 255, 0), (255, 0, 255, 0)
type Plane = NDArray[np.float32]
type Color = NDArray[np.float64]
# Pixel coordinates, from -1 to 1.
Y, X = np.mgrid[-1 : 1 : SCENE_SIZE * 1j, -1 : 1 : SCENE_SIZE * 1j].astype(np.float32)


class Canvas:
    def __init__(self, image: Pixels, labels: Pixels | None = None) -> None:
        self.image = image
        self.labels = np.zeros((*SCENE_SHAPE, 4), np.uint8) if labels is None else labels

    @property
    def alpha(self) -> Pixels:
        return cv2.extractChannel(self.labels, SUBJECT)

    def composite(self, alpha: Pixels, layer: Pixels, labels: ArrayLike | None = None) -> None:
        """Blends in `layer` by `alpha`, and likewise `labels`: one pixel's, or a whole raster."""
        self.image = blend_layers(self.image, layer, alpha)
        if labels is not None:
            labels = np.asarray(labels, np.uint8)
            raster = labels if labels.ndim == 3 else make_uniform(labels)
            self.labels = blend_layers(self.labels, raster, alpha)


def blend_layers(lower: Pixels, upper: Pixels, alpha: Pixels) -> Pixels:
    weight = alpha * np.float32(1 / 255)
    return cv2.blendLinear(lower, upper, 1 - weight, weight)


def resize_to_scene(image: Pixels) -> Pixels:
    return cv2.resize(image, SCENE_SHAPE, interpolation=cv2.INTER_AREA)


def make_uniform(color: ArrayLike) -> Pixels:
    return cv2.repeat(np.clip(color, 0, 255).astype(np.uint8)[None, None], *SCENE_SHAPE)


def make_shaded(color: ArrayLike, shading: Plane, tint: ArrayLike = (1, 1, 1)) -> Pixels:
    """`color + tint * shading` at each pixel."""
    planes = [level + gain * shading for level, gain in np.float32([color, tint]).T]
    return cv2.merge([plane.clip(0, 255).astype(np.uint8) for plane in planes])


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def sample_color(rng: Generator, white_probability: float = 0.15) -> Color:
    """Mostly the whites, pale tones, grays and blacks of studios and pages."""
    if rng.random() < white_probability:
        return np.full(3, 255.0)
    low, high, tint = [(205, 250, 6), (0, 35, 4), (40, 220, 10), (70, 190, 65)][rng.integers(4)]
    return np.clip(rng.uniform(low, high) + rng.normal(0, tint, 3), 0, 255)


def sample_studio_color(rng: Generator) -> Color:
    """As `sample_color`, but white or light gray two times in three."""
    return sample_color(rng, 0.5) if rng.random() < 0.6 else np.full(3, rng.uniform(215, 252))


def sample_contrasting_color(rng: Generator, background: ArrayLike, min_difference: float) -> Color:
    while True:
        color = sample_color(rng)
        if np.abs(color - np.asarray(background)).max() >= min_difference:
            return color


def make_gradient(rng: Generator) -> Plane:
    """Rises from about −1 to 1 in a random direction."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
    return float(np.cos(angle)) * X + float(np.sin(angle)) * Y


def make_value_noise(rng: Generator, frequency: float) -> Plane:
    """Noise of about unit deviation, from about `frequency` random values along each axis."""
    counts = [2 + int(frequency * sample_log_uniform(rng, 0.6, 1.6)) for _ in range(2)]
    values = rng.standard_normal(np.minimum(counts, SCENE_SIZE), np.float32)
    interpolation = cv2.INTER_NEAREST if frequency > 50 and rng.random() < 0.3 else cv2.INTER_CUBIC
    return cv2.resize(values, SCENE_SHAPE, interpolation=interpolation)


def make_studio_background(rng: Generator, color: ArrayLike) -> Pixels:
    """Uniform, or with some of a gradient, a vignette, a table's edge and noise."""
    if rng.random() < 0.45:
        return make_uniform(color)
    shading = make_gradient(rng) * sample_log_uniform(rng, 1, 110)
    if rng.random() < 0.4:
        x, y = rng.normal(0, 0.2, 2).tolist()
        shading = 0.3 * shading - ((X - x) ** 2 + (Y - y) ** 2) * sample_log_uniform(rng, 4, 70)
    if rng.random() < 0.25:
        edge = np.tanh((Y - rng.uniform(0, 0.7)) * sample_log_uniform(rng, 5, 150))
        shading += edge * rng.normal(0, 14)
    if rng.random() < 0.3:
        noise = make_value_noise(rng, sample_log_uniform(rng, 3, 100))
        shading += noise * sample_log_uniform(rng, 1, 7)
    return make_shaded(color, shading, rng.normal(1, 0.6 if rng.random() < 0.2 else 0.05, 3))


def make_texture(rng: Generator, color: ArrayLike) -> Pixels:
    """Noise of any frequency, sometimes with the joints of bricks, tiles or planks."""
    frequency = sample_log_uniform(rng, 5, 220)
    shading = make_value_noise(rng, frequency)
    shading += rng.random() * make_value_noise(rng, 2.5 * frequency)
    shading *= sample_log_uniform(rng, 3, min(40, 5 + frequency))
    if rng.random() < 0.3:
        v, u = (X, Y) if rng.random() < 0.4 else (Y, X)
        rows = (v + u * rng.normal(0, 0.05)) * rng.uniform(3, 14)
        columns = u * rng.uniform(0, 8) + np.floor(rows) * float(rng.choice([0, 0.5]))
        shading += ((rows % 1 < 0.15) | (columns % 1 < 0.08)) * np.float32(rng.normal(0, 50))
    return make_shaded(color, shading, rng.normal(1, 0.1, 3))


def make_grid_background(rng: Generator) -> Pixels:
    """A transparency checkerboard that was saved as pixels, or graph paper."""
    period = sample_log_uniform(rng, 0.02, 0.16)
    u, v = X / period * sample_log_uniform(rng, 0.7, 1.4), Y / period
    is_checkerboard = rng.random() < 0.65
    pattern = (
        (np.floor(u) + np.floor(v)) % 2 if is_checkerboard else np.minimum(u % 1, v % 1) < 0.12
    )
    shading = cv2.GaussianBlur(np.float32(pattern), (0, 0), 0.5) * -rng.uniform(15, 70)
    return make_shaded(sample_color(rng, 0.7), shading)


def draw_shadow(rng: Generator, canvas: Canvas, alpha: Pixels) -> None:
    """Darkens `canvas` with the silhouette `alpha`, as drop, floor and contact shadows."""

    def darken(shadow: Pixels, blur_width: float, opacity: float) -> None:
        kernel_size = (round(blur_width),) * 2
        shadow = cv2.blur(cv2.blur(shadow, kernel_size), kernel_size)
        canvas.composite(cv2.convertScaleAbs(shadow, alpha=opacity), make_uniform((0, 0, 0)))

    _, top, _, height = cv2.boundingRect(alpha)
    base = top + height
    for _ in range(rng.integers(1, 3)):
        if rng.random() < 0.35:
            scale, shear, dx, dy = 1.0, 0.0, rng.normal(0, 8), rng.normal(5, 6)
        else:
            scale, shear = rng.uniform(-0.25, 0.45), rng.normal(0, 0.5)
            dx, dy = rng.normal(0, 6), rng.uniform(-0.1 * height, 5)
        transform = np.array([[1, shear, dx - shear * base], [0, scale, base * (1 - scale) + dy]])
        shadow = cv2.warpAffine(alpha, transform, SCENE_SHAPE)
        darken(shadow, sample_log_uniform(rng, 3, 28), rng.uniform(0.1, 0.65))
    if rng.random() < 0.5:
        # A contact shadow is narrow and dark, and follows the lowest part of the silhouette.
        distance = (base - np.arange(SCENE_SIZE)[:, None]) / (1 + height * rng.uniform(0.05, 0.4))
        lowest_part = np.uint8(alpha * np.clip(1.5 - distance, 0, 1))
        shift = np.array([[1, 0, rng.normal(0, 2)], [0, 1, rng.uniform(1, 6)]])
        shadow = cv2.warpAffine(lowest_part, shift, SCENE_SHAPE)
        darken(shadow, sample_log_uniform(rng, 2, 10), rng.uniform(0.4, 0.95))

"""Score `crop_box` beside libvips and a center crop: python bench/accuracy/crops.py DATA

The first table has the fraction of the object, or of the fixations, that the largest 9:16 box keeps
(16:9 in an upright image). The second counts the crops that lose over a tenth of a head, where
the heads could all fit. The third scores `detect_heads`. They read
DATA/faces/SET.json, which training/faces.py writes.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyvips
from labeled import convert_to_gray, list_images, read_ground_truth, read_rgb

import popout

CROPPER_HEADINGS = "| `popout.crop_box` | libvips attention | center crop |"
HEAD_ASPECTS = 16 / 9, 1, 9 / 16
MIN_FACE_SCORE, MIN_FACE_HEIGHT = 0.85, 30
HAIR_FRACTION = 0.2  # of a face's height, above its box


def crop_with_libvips(image, width, height):
    source = pyvips.Image.new_from_memory(image.data, *image.shape[1::-1], 3, "uchar")
    crop = source.copy(interpretation="srgb").smartcrop(width, height, interesting="attention")
    return -crop.xoffset, -crop.yoffset, width - crop.xoffset, height - crop.yoffset


def compute_crop_boxes(image, aspect):
    """The box of each cropper."""
    box = popout.crop_box(image, aspect)
    width, height = box.right - box.left, box.bottom - box.top
    left, top = (image.shape[1] - width) // 2, (image.shape[0] - height) // 2
    centered = left, top, left + width, top + height
    return np.array([box, crop_with_libvips(image, width, height), centered])


def compute_kept_fractions(path):
    image, truth = read_rgb(path), read_ground_truth(path)
    boxes = compute_crop_boxes(image, 9 / 16 if truth.shape[1] >= truth.shape[0] else 16 / 9)
    return [truth[t:b, left:r].sum() / max(truth.sum(), 1) for left, t, r, b in boxes]


def get_head_boxes(image, faces):
    """The boxes of the confident heads, and their faces' mean gray level."""
    height, width = image.shape[:2]
    faces = np.reshape(faces, (-1, 5)) * (width, height, width, height, 1)
    faces = faces[
        (faces[:, 4] >= MIN_FACE_SCORE) & (faces[:, 3] - faces[:, 1] >= MIN_FACE_HEIGHT), :4
    ]
    gray = convert_to_gray(image)
    face_levels = [gray[t:b, left:r].mean() for left, t, r, b in faces.clip(0).astype(int)]
    faces[:, 1] -= HAIR_FRACTION * (faces[:, 3] - faces[:, 1])
    return faces.clip(0, (width, height, width, height)), np.mean(face_levels or 0)


def compute_area(low, high):
    return (high - low).clip(0).prod(-1)


def generate_head_cuts(paths, faces, transform):
    """For each crop that can fit all heads: their gray level, and which croppers cut one."""
    for path in paths:
        image = read_rgb(path)
        heads, face_level = get_head_boxes(image, faces.get(path.stem, []))
        low, high = heads[:, :2], heads[:, 2:]
        for aspect in HEAD_ASPECTS if len(heads) else ():
            boxes = compute_crop_boxes(transform(image), aspect)[:, None]
            if (high.max(0) - low.min(0) <= boxes[0, 0, 2:] - boxes[0, 0, :2]).all():
                inside = compute_area(
                    np.maximum(low, boxes[..., :2]), np.minimum(high, boxes[..., 2:])
                )
                yield face_level, *(inside < 0.9 * compute_area(low, high)).any(1)


def score_head_detection(paths, faces):
    """Counts: labeled heads, those detected at IoU 0.5, detections, and those near no face."""
    counts = np.zeros(4, int)
    for path in paths:
        image = read_rgb(path)
        labels = np.reshape(faces.get(path.stem, []), (-1, 5))
        # The boxes of the ellipses that the model was trained on.
        centers = labels[:, :2] + (labels[:, 2:4] - labels[:, :2]) * (0.5, 0.4)
        radii = 0.65 * (labels[:, 2:4] - labels[:, :2])
        expected = np.hstack([centers - radii, centers + radii]).clip(0, 1)[:, None]
        boxes = np.reshape([head.box for head in popout.detect_heads(image)], (1, -1, 4))
        actual = boxes / (image.shape[1::-1] * 2)
        overlap = compute_area(
            np.maximum(actual, expected)[..., :2], np.minimum(actual, expected)[..., 2:]
        )
        areas = [compute_area(box[..., :2], box[..., 2:]) for box in (actual, expected)]
        iou = overlap / (sum(areas) - overlap)
        is_scored = (labels[:, 4] >= MIN_FACE_SCORE) & (labels[:, 3] - labels[:, 1] >= 0.07)
        false_count = (iou < 0.3).all(0).sum()
        counts += is_scored.sum(), (iou[is_scored] > 0.5).any(1).sum(), iou.shape[1], false_count
    return counts


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the data sets")
    parser.add_argument("--sets", nargs="+", default=["ECSSD", "OSIE"])
    arguments = parser.parse_args()
    pyvips.cache_set_max(0)
    print(f"| Fraction kept {CROPPER_HEADINGS}\n|---|---|---|---|")
    for name in arguments.sets:
        fractions = np.mean(
            [compute_kept_fractions(path) for path in list_images(arguments.data / name)], axis=0
        )
        print_row(name, *(f"{fraction:.3f}" for fraction in fractions))

    name = arguments.sets[0]
    paths = list_images(arguments.data / name)
    faces = json.loads((arguments.data / "faces" / f"{name}.json").read_text())
    color, gray = (
        np.array(list(generate_head_cuts(paths, faces, c))) for c in (np.asarray, convert_to_gray)
    )
    thirds = np.array_split(color[color[:, 0].argsort(kind="stable")], 3)
    print(f"\n| Heads cut, {name} | Crops {CROPPER_HEADINGS}\n|---|---|---|---|---|")
    labels = "all", "darkest third", "middle third", "lightest third", "all, in gray"
    for label, rows in zip(labels, (color, *thirds, gray), strict=True):
        print_row(label, len(rows), *rows[:, 1:].sum(0).astype(int))

    print(
        f"\n| Heads, {name} | Labeled | Detected | All detections | False |\n|---|---|---|---|---|"
    )
    print_row("`detect_heads`", *score_head_detection(paths, faces))


if __name__ == "__main__":
    main()

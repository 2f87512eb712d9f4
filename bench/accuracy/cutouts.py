"""Score the alpha of `cutout` beside the model's map: python bench/accuracy/cutouts.py DATA

Boundary IoU (Cheng et al., CVPR 2021) compares the pixels of each mask within 1% of the image's
diagonal of its contour. Alpha error is the mean absolute difference from the true alpha, in 0..1.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from labeled import list_images, read_ground_truth_levels, read_rgb

import popout
from popout.metrics import s_measure

FAILURE_IOU = 0.8
REVIEWED_FRACTION = 0.2


def compute_iou(actual, expected):
    return np.count_nonzero(actual & expected) / max(np.count_nonzero(actual | expected), 1)


def get_inner_band(mask):
    """The image's own border is no contour."""
    radius = max(1, round(0.01 * np.hypot(*mask.shape)))
    return mask & (cv2.erode(np.uint8(mask), np.ones((2 * radius + 1,) * 2)) == 0)


def score_alpha(alpha, expected):
    """Return IoU, boundary IoU and alpha error. Both arguments are in 0..1."""
    mask, expected_mask = alpha > 0.5, expected > 0.5
    boundary_iou = compute_iou(get_inner_band(mask), get_inner_band(expected_mask))
    return compute_iou(mask, expected_mask), boundary_iou, np.abs(alpha - expected).mean()


def score_image(path, model):
    """Return the confidence, the cut-out's three scores, the map's three, and its S-measure."""
    image, expected = read_rgb(path), read_ground_truth_levels(path) / np.float32(255)
    saliency = popout.subject(image, model=model, threads=1)
    alpha, confidence = popout.compute_matte(image, model=model, return_confidence=True, threads=1)
    return (
        confidence,
        *score_alpha(alpha / np.float32(255), expected),
        *score_alpha(saliency, expected),
        s_measure(saliency, expected > 0.5),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that contains the data sets")
    parser.add_argument(
        "--sets",
        nargs="+",
        default=["ECSSD", "DUTS-TR:5", "portraits:2", "alphamatting"],
        help="each NAME, or NAME:N for every Nth image",
    )
    parser.add_argument("--model", default="accurate", choices=["accurate", "fast"])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    print(
        "| Set | Images | IoU | Boundary IoU | Alpha error | Map's IoU | Map's boundary IoU "
        f"| Map's alpha error | Map's S-measure | Under IoU {FAILURE_IOU} "
        "| Of those, in the least confident fifth |"
    )
    print("|---" * 11 + "|")
    for specification in arguments.sets:
        name, _, step = specification.partition(":")
        paths = list_images(arguments.data / name)[:: int(step or 1)]
        with ThreadPoolExecutor(arguments.threads) as pool:
            scores = np.array(list(pool.map(partial(score_image, model=arguments.model), paths)))
        is_failure = scores[np.argsort(scores[:, 0]), 1] < FAILURE_IOU
        reviewed_count = is_failure[: round(REVIEWED_FRACTION * len(paths))].sum()
        means = " | ".join(f"{mean:.4f}" for mean in scores[:, 1:].mean(0))
        row = f"{specification} | {len(paths)} | {means} | {is_failure.sum()} | {reviewed_count}"
        print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()

"""Print the tables of docs/accuracy.md: python bench/accuracy/maps.py DATA [SET...]

It needs opencv-contrib-python-headless, for the two peers.
"""

import argparse
import math
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import popout
from popout import metrics, reference
from popout.metrics.report import HEADINGS

DATASETS = ("ECSSD", "ASD", "Toronto", "OSIE", "variants")
BLUR_FRACTIONS = (0.02, 0.04, 0.06, 0.09)


def make_popout_method(method, **options):
    return partial(popout.saliency, method=method, threads=1, **options)


def make_opencv_method(create):
    def compute_map(image):
        color = image if image.ndim == 3 else np.dstack([image] * 3)
        return create().computeSaliency(np.ascontiguousarray(color[..., 2::-1]))[1]

    return compute_map


def add_blur(method, sigma_fraction):
    """Blur a quarter-size map, with σ = `sigma_fraction` × √area. `evaluate` upsamples it."""

    def compute_map(image):
        small = cv2.resize(method(image), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(small, (0, 0), sigma_fraction * math.sqrt(small.size))

    return compute_map


def make_contrast_variant(convert):
    """`contrast` on other colors than the principal ones, through the reference's stages."""

    def compute_map(image):
        colors = convert(reference.working_image(image, 360_000).rgb)
        return sum(reference.contrast_at_size(colors, n, 0.9, 8, 1.0) for n in (10, 20, 30))

    return compute_map


PEERS = {
    "OpenCV SpectralResidual": make_opencv_method(
        cv2.saliency.StaticSaliencySpectralResidual_create
    ),
    "OpenCV FineGrained": make_opencv_method(cv2.saliency.StaticSaliencyFineGrained_create),
}
METHODS = {
    '`subject`, `model="accurate"`': make_popout_method("subject", model="accurate"),
    **{
        f"`{name}`": make_popout_method(name)
        for name in ("subject", "attention", "contrast", "density")
    },
    "`density`, `center_sigma=None`": make_popout_method("density", center_sigma=None),
    "`attention`, `center_sigma=0.28`": make_popout_method("attention", center_sigma=0.28),
    **PEERS,
}
CONTRAST_VARIANTS = {
    "the defaults": make_popout_method("contrast"),
    "no bin contrast (`clusters=1`)": make_popout_method("contrast", clusters=1),
    "`sigma=10`": make_popout_method("contrast", sigma=10),
    "plain Lab": make_contrast_variant(reference.to_lab),
    "RGB, 0 to 255": make_contrast_variant(lambda rgb: 255 * rgb),
}


def score_best_blur(score_methods, name, method):
    """Fixation scores gain from a blur, so score `method` at its best σ."""
    rows = score_methods(
        {
            f"{name}, blur {sigma_fraction}": add_blur(method, sigma_fraction)
            for sigma_fraction in BLUR_FRACTIONS
        }
    )
    best = max(rows, key=lambda row: rows[row]["shuffled_auc"])
    return {best: rows[best]}


def print_table(title, rows):
    keys = list(next(iter(rows.values())))
    print(f"\n| {title} | {' | '.join(HEADINGS[key] for key in keys)} |")
    print("|---" * (len(keys) + 1) + "|")
    for name, row in rows.items():
        cells = (f"{row[key]:.{4 if key == 'shuffled_auc' else 3}f}" for key in keys)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the data sets")
    parser.add_argument("sets", nargs="*", default=DATASETS, help=f"any of {', '.join(DATASETS)}")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)

    for name in arguments.sets:
        directory = arguments.data / ("Toronto" if name == "variants" else name)

        def score_methods(methods, directory=directory):
            return metrics.evaluate(directory, methods, threads=arguments.threads).scores

        rows = score_methods(CONTRAST_VARIANTS if name == "variants" else METHODS)
        baseline = rows.pop("center prior")
        if name == "variants":
            rows |= score_best_blur(score_methods, "the defaults", make_popout_method("contrast"))
            print_table("`contrast` on Toronto", rows)
            continue
        if "shuffled_auc" in baseline:
            for peer, method in PEERS.items():
                rows |= score_best_blur(score_methods, peer, method)
        print_table(name, rows | {"center prior": baseline})


if __name__ == "__main__":
    main()

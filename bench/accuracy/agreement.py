"""Compare the core with the NumPy reference on real photos: python bench/accuracy/agreement.py DATA

Rounding can flip a choice at a near tie: how many components to keep, or a patch's cluster. Those
photos are counted, and reported separately. The exit status is 1 if any other is out of bounds.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import popout
from popout import reference, stages
from popout._core import test_hooks as hooks

DATASETS = ("ECSSD", "ASD", "Toronto", "OSIE", "DUTS-TR")


def count_density_flips(image):
    """The number of scales at which the core and the reference keep different component counts."""
    actual_colors, expected_colors = (
        hooks.working_image(image, 160_000),
        reference.working_image(image, 160_000),
    )
    flips = 0
    for divisor in 1, 2, 4:
        size = expected_colors.size[0] // divisor, expected_colors.size[1] // divisor
        pca = stages.compute_patch_pca(reference.resize(actual_colors, size), 9)
        patches = reference.centred(
            reference.patch_matrix(reference.resize(expected_colors.rgb, size), 9)
        )
        variances, _ = reference.leading_components(reference.covariance(patches), 0.95)
        flips += len(pca.variances) != len(variances)
    return {"component counts": flips}


def count_contrast_flips(image):
    """How many channels keep different numbers of features, and how many patches change cluster."""
    actual_colors, _ = reference.principal_colours(
        hooks.to_lab(hooks.working_image(image, 360_000))
    )
    expected_colors = compute_contrast_colors(image)
    counts = labels = 0
    for size in 10, 20, 30:
        blocks = stages.unfold_patches(actual_colors, size, size, pad=False).reshape(
            -1, 3, size, size
        )
        actual = [stages.project_2dpca(blocks[:, c]).features for c in range(3)]
        actual = [z.reshape(len(z), -1) for z in actual]
        features = np.hstack([z / np.sqrt((z**2).sum(1).mean() + size**2 / 4) for z in actual])
        expected = [reference.project_2dpca(expected_colors[..., c], size, 0.9) for c in range(3)]
        counts += sum(a.shape != b.shape for a, b in zip(actual, expected, strict=True))
        confusion = np.zeros((8, 8), int)
        pairs = (
            stages.compute_normalized_cut(features, 8),
            reference.normalized_cut(np.hstack(expected), 8),
        )
        np.add.at(confusion, pairs, 1)
        labels += len(features) - min(confusion.max(0).sum(), confusion.max(1).sum())
    return {"component counts": counts, "cluster labels": labels}


def compute_contrast_colors(image):
    rgb = reference.working_image(image, 360_000).rgb
    return reference.principal_colours(reference.to_lab(rgb))[0]


def compute_correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


# For each method: a counter of flips, and a predicate on the maximum difference and correlation.
CHECKS = {
    "density": (count_density_flips, lambda difference, _: difference < 2e-3),
    "contrast": (count_contrast_flips, lambda _, correlation: correlation > 0.999),
    "subject": (lambda _: {}, lambda difference, _: difference < 0.01),
    "attention": (lambda _: {}, lambda difference, _: difference < 2e-3),
}


def check_method(method, paths):
    """Print a method's agreement, and return whether every photo without a flip is in bounds."""
    count_flips, is_close = CHECKS[method]
    stable_results = []
    for path in paths:
        image = popout.read_image(path)
        maps = getattr(popout, method)(image, threads=1), getattr(reference, method)(image)
        result = np.abs(maps[0] - maps[1]).max(), compute_correlation(*maps)
        if flips := [f"{n} {name}" for name, n in count_flips(image).items() if n]:
            print(f"{method}, {path}: {' and '.join(flips)} flipped; {format_result(*result)}")
        else:
            stable_results.append(result)
    if not stable_results:
        return False
    worst = max(d for d, _ in stable_results), min(c for _, c in stable_results)
    flipped = len(paths) - len(stable_results)
    print(
        f"{method}: {flipped} of {len(paths)} photos had a flip; the rest: {format_result(*worst)}"
    )
    return is_close(*worst)


def format_result(difference, correlation):
    return f"maximum difference {difference:.1e}, correlation {correlation:.7f}"


def check_landmarks(paths):
    """The 20-pixel patches are the smallest whose whole graph is quick to cut."""
    cuts = reference.normalized_cut, reference.full_normalized_cut
    correlations = [
        compute_correlation(
            *(reference.contrast_at_size(colors, 20, 0.9, 8, 1.0, cut) for cut in cuts)
        )
        for colors in (compute_contrast_colors(popout.read_image(path)) for path in paths)
    ]
    print(
        f"landmarks against the whole graph: correlation {np.mean(correlations):.4f}, "
        f"minimum {min(correlations):.4f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the data sets")
    parser.add_argument("--each", type=int, default=10, help="photos from each of five sets")
    arguments = parser.parse_args()
    paths = []
    for name in DATASETS:
        all_paths = sorted((arguments.data / name / "images").iterdir())
        paths += all_paths[:: max(1, len(all_paths) // arguments.each)][: arguments.each]
    passed = [check_method(method, paths) for method in CHECKS]
    check_landmarks(paths)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

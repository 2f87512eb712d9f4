"""`make bench`: both papers and each of their stages, against the NumPy reference."""

import statistics
from functools import partial

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from stage_inputs import BLOCK_SIZE, PATCH_SIZE
from threadpoolctl import threadpool_limits
from timing import compute_speedup

import popout
from popout import _core, reference, stages

TITLE = (
    "The core against the NumPy reference, on one thread. The difference is the largest error over"
    "\nthe largest value; for a cut, it is the fraction of labels that differ."
)
MAX_DIFFERENCE = 5e-3


def compute_relative_error(actual, expected):
    return abs(actual - expected).max() / abs(expected).max()


def compute_pca_error(pca, expected):
    """Compare the covariances that the components span, which do not depend on their signs."""
    variances, vectors = expected
    actual = pca.components.T * pca.variances @ pca.components
    return compute_relative_error(actual, vectors * variances @ vectors.T)


def compute_feature_error(projection, expected):
    """The reference's features have arbitrary signs, and the scale that `contrast` uses."""
    features = projection.features.reshape(len(expected), -1)
    scale = np.sqrt((features**2).sum(1).mean() + BLOCK_SIZE**2 / 4)
    return compute_relative_error(abs(features) / scale, abs(expected))


def compute_label_error(actual, expected):
    confusion = np.zeros((actual.max() + 1, expected.max() + 1))
    np.add.at(confusion, (actual, expected), 1)
    return 1 - confusion[linear_sum_assignment(confusion, maximize=True)].sum() / len(actual)


def compute_reference_pca(patches):
    return reference.leading_components(reference.covariance(reference.centred(patches)), 0.95)


@pytest.fixture
def compare(measure_times, report_row):
    """A function that reports one row: `function(*args)` against `reference_function()`."""

    def run(function, args, reference_function, compute_error=compute_relative_error, suffix=""):
        single, parallel = (partial(function, *args, threads=count) for count in (1, None))
        with threadpool_limits(1, "blas"):
            difference = compute_error(single(), reference_function())
            times, reference_times = measure_times(single, [reference_function])
            single_times, parallel_times = measure_times(single, [parallel], is_recorded=False)
        row = {
            "": function.__name__ + suffix,
            "input": "×".join(map(str, args[0].shape)),
            "core, ms": f"{1e3 * statistics.median(times):.2f}",
            "reference, ms": f"{1e3 * statistics.median(reference_times):.1f}",
            "ratio": f"{compute_speedup(times, reference_times):.1f}×",
            "difference": f"{difference:.0e}" if difference else "0",
            f"{_core.default_threads()} threads": (
                f"{compute_speedup(parallel_times, single_times):.2f}×"
            ),
        }
        report_row(row, TITLE)
        assert difference < MAX_DIFFERENCE

    return run


def test_density(compare, inputs):
    image = inputs.density_image
    compare(popout.density, [image], partial(reference.density, image))


def test_unfold_patches(compare, inputs):
    args = inputs.rgb, PATCH_SIZE
    compare(stages.unfold_patches, args, partial(reference.patch_matrix, *args))


def test_compute_pca(compare, inputs):
    # Each side gets the layout that its own unfolding returns.
    baseline = partial(compute_reference_pca, np.asfortranarray(inputs.patches))
    compare(stages.compute_pca, [inputs.patches], baseline, compute_pca_error)


def test_compute_patch_pca(compare, inputs):
    def baseline():
        return compute_reference_pca(reference.patch_matrix(inputs.rgb, PATCH_SIZE))

    compare(stages.compute_patch_pca, [inputs.rgb, PATCH_SIZE], baseline, compute_pca_error)


def test_compute_mahalanobis(compare, inputs):
    pca, patches = stages.compute_pca(inputs.patches), np.asfortranarray(inputs.patches)

    def baseline():
        deviations = patches - np.float32(pca.mean)
        return reference.mahalanobis(deviations, pca.variances, pca.components.T)

    compare(stages.compute_mahalanobis, [inputs.patches, pca], baseline)


def test_contrast(compare, inputs):
    image = inputs.contrast_image
    compare(popout.contrast, [image], partial(reference.contrast, image))


def test_project_2dpca(compare, inputs):
    baseline = partial(reference.project_2dpca, inputs.plane, BLOCK_SIZE, 0.9)
    compare(stages.project_2dpca, [inputs.blocks], baseline, compute_feature_error)


def test_compute_local_contrast(compare, inputs):
    features = inputs.compute_features()

    def baseline():
        return reference.local_contrast(features, reference.spatial_weights(inputs.grid, 1))

    compare(stages.compute_local_contrast, [features, inputs.positions, 1], baseline)


def test_compute_normalized_cut(compare, inputs):
    args = inputs.compute_features(), 8
    baseline = partial(reference.normalized_cut, *args)
    compare(stages.compute_normalized_cut, args, baseline, compute_label_error)


def test_compute_normalized_cut_exact(compare, inputs):
    # The reference takes O(N³) time, so this uses the method's next patch size.
    args = inputs.compute_features(2 * BLOCK_SIZE), 8
    baseline = partial(reference.full_normalized_cut, *args)
    compare(stages.compute_normalized_cut, [*args, True], baseline, compute_label_error, ", exact")

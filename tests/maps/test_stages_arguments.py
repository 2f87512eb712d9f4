"""Argument handling of `popout.stages`: dtypes, layouts, thread counts and invalid values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

from popout import stages

PCA_OF_8 = stages.Pca(np.zeros(8), np.ones(2), np.eye(2, 8))
# Each stage as a function of one array, and a shape that is large enough for several threads.
STAGES = {
    "unfold": (lambda x, **k: stages.unfold_patches(x, 3, **k), (150, 200, 3)),
    "pca": (stages.compute_pca, (20_000, 30)),
    "patch_pca": (lambda x, **k: stages.compute_patch_pca(x, 3, **k), (150, 200, 3)),
    "mahalanobis": (lambda x, **k: stages.compute_mahalanobis(x, PCA_OF_8, **k), (50_000, 8)),
    "2dpca": (stages.project_2dpca, (5000, 6, 8)),
    "local": (
        lambda x, **k: stages.compute_local_contrast(x, np.arange(len(x)), 99, **k),
        (999, 5),
    ),
    "cut": (lambda x, **k: stages.compute_normalized_cut(x, 4, **k), (9000, 5)),
    "exact": (lambda x, **k: stages.compute_normalized_cut(x, 4, True, **k), (400, 5)),
}
ONES = np.ones((10, 8))


def make_random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def flatten_result(result):
    return np.concatenate(
        [np.ravel(x) for x in (result if isinstance(result, tuple) else [result])]
    )


@pytest.mark.parametrize("name", STAGES)
def test_stage_is_independent_of_thread_count(name):
    function, shape = STAGES[name]
    values = make_random(*shape)
    expected = flatten_result(function(values, threads=1))
    assert_array_equal(flatten_result(function(values, threads=3)), expected)


@pytest.mark.parametrize("name", STAGES)
def test_stage_accepts_any_dtype_and_layout(name):
    function, shape = STAGES[name]
    values = np.round(make_random(40, *shape[1:]).cumsum(-1).cumsum(1) * 9)
    expected = flatten_result(function(values))
    for variant in (
        values.astype(">f8"),
        values.astype(np.int32),
        values.tolist(),
        np.asfortranarray(values),
        values[::-1].copy()[::-1],
        values.repeat(2, -1)[..., ::2],
        np.frombuffer(b"x" + values.tobytes(), np.float32, offset=1).reshape(values.shape),
    ):
        assert_allclose(flatten_result(function(variant)), expected, rtol=1e-4, atol=2e-3)


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("order", "CF")
def test_stage_rejects_non_finite_value(name, dtype, value, order):
    function, shape = STAGES[name]
    values = make_random(301, *shape[1:]).astype(dtype, order)
    values.flat[-1] = value
    with pytest.raises(ValueError, match="must be finite"):
        function(values)


@pytest.mark.parametrize("name", STAGES)
def test_stage_rejects_invalid_array(name):
    function, shape = STAGES[name]
    for values in (np.zeros((0, *shape[1:])), np.zeros((2,) * 4)):
        with pytest.raises(ValueError, match="must be non-empty with shape"):
            function(values)
    with pytest.raises(TypeError, match="must have a real dtype, got complex"):
        function(np.zeros((5, *shape[1:]), complex))
    with pytest.raises(ValueError, match="threads must be"):
        function(np.zeros((5, *shape[1:])), threads=0)


@pytest.mark.parametrize(
    ("function", "args", "expected_message"),
    [
        (stages.unfold_patches, (ONES, 4), "patch_size must be odd when pad is true, got 4"),
        (stages.unfold_patches, (ONES, 9, 1, False), r"patch_size must be in \[1, 8\], got 9"),
        (stages.unfold_patches, (ONES, 3, 0), "stride must be in"),
        (stages.unfold_patches, (np.ones((200, 200)), 255), "at most 2147483648 elements"),
        (stages.unfold_patches, (ONES * 1e30, 3), "image must be finite, and at most 1e"),
        (stages.compute_pca, (ONES, 0), "variance must be in"),
        (stages.compute_pca, (np.ones((2, 4097)),), "column count of samples"),
        (stages.compute_pca, (make_random(9, 2) * 1e30,), "samples must be finite, and at most"),
        (stages.compute_patch_pca, (ONES, 2), "patch_size must be odd, got 2"),
        (stages.compute_patch_pca, (ONES, 9), r"patch_size must be in \[1, 8\], got 9"),
        (stages.compute_mahalanobis, (ONES.T, PCA_OF_8), "samples has d = 10 columns"),
        (stages.compute_mahalanobis, (ONES, PCA_OF_8, -1), "ridge must be in"),
        (stages.compute_mahalanobis, (ONES, (ONES[0], [0], ONES[:1])), "ridge must be positive"),
        (stages.compute_mahalanobis, (ONES, (ONES[0], [-1], ONES[:1])), "pca.variances must be"),
        (stages.project_2dpca, (np.ones((1, 2, 257)),), "patch width must be in"),
        (stages.project_2dpca, (ONES[None], 1.5), "variance must be in"),
        (stages.compute_local_contrast, (ONES, ONES.T, 1), r"of features \(10\), got 8"),
        (stages.compute_local_contrast, (ONES, ONES * np.nan, 1), "positions must be finite"),
        (stages.compute_local_contrast, (ONES, ONES, 0), "sigma must be"),
        (stages.compute_normalized_cut, (ONES, 49), r"cluster_count must be in \[1, 48\]"),
        (stages.compute_normalized_cut, (np.ones(10_001), 2, True), "at most 10000 rows"),
    ],
)
def test_stage_rejects_invalid_value(function, args, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        function(*args)


@pytest.mark.parametrize("name", ["pca", "patch_pca", "2dpca"])
def test_pca_rejects_variance_that_underflows(name):
    function, shape = STAGES[name]
    with pytest.raises(ValueError, match="standard deviation of at least 1e-15"):
        function(make_random(9, *shape[1:]) * 1e-25)
    assert np.isfinite(flatten_result(function(np.full((9, *shape[1:]), 0.3, np.float32)))).all()


def test_stage_rejects_invalid_type():
    with pytest.raises(TypeError, match="patch_size must be an integer"):
        stages.unfold_patches(ONES, "3")
    with pytest.raises(TypeError, match="pca must be a"):
        stages.compute_mahalanobis(ONES, None)


def test_compute_pca_matches_scikit_learn():
    samples = make_random(500, 20).cumsum(1).astype(np.float64) + 1e9
    expected, pca = PCA(0.95, svd_solver="full").fit(samples), stages.compute_pca(samples)
    assert_allclose(pca.mean, expected.mean_, rtol=0, atol=1e-5)
    assert_allclose(pca.variances * 500 / 499, expected.explained_variance_, rtol=1e-4)
    assert_allclose(pca.components, expected.components_, atol=1e-4)


def test_float64_offset_does_not_change_results():
    image, offset = np.float64(make_random(20, 30, 2)), np.array([1e9, -1e12])
    expected, pca = stages.compute_patch_pca(image, 3), stages.compute_patch_pca(image + offset, 3)
    assert_allclose(pca.mean - offset.repeat(9), expected.mean, atol=1e-3)
    patches = np.float64(stages.unfold_patches(image, 3))
    actual = stages.compute_mahalanobis(patches + offset.repeat(9), pca)
    assert_allclose(actual, stages.compute_mahalanobis(patches, expected), rtol=1e-2)

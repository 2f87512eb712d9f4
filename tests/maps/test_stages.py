"""The results of `popout.stages`, against the reference in float64 and against known answers."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import popout
from popout import reference, stages

pytestmark = pytest.mark.simd


@pytest.fixture(scope="module")
def colors(coffee):
    return (coffee[::2, ::2] / 255).astype(np.float32)


@pytest.fixture(scope="module")
def principal_colors(coffee):
    return reference.principal_colours(reference.to_lab((coffee / 255).astype(np.float32)))[0]


@pytest.fixture(scope="module")
def patches(colors):
    """Column-major, as the reference returns them."""
    return reference.patch_matrix(colors[40:137, 100:231], 9)


def make_random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def compute_covariance(samples):
    return reference.covariance(reference.centred(samples.astype(np.float64)))


def reconstruct_covariance(pca):
    return pca.components.T * pca.variances @ pca.components


def make_samples(covariance_root):
    """Return zero-mean samples whose covariance is covariance_root @ covariance_root.T."""
    return np.vstack([covariance_root.T, -covariance_root.T]) * np.sqrt(len(covariance_root))


def compute_block_features(colors, patch_size):
    return np.hstack([reference.project_2dpca(colors[..., c], patch_size, 0.9) for c in range(3)])


def is_same_partition(labels, others):
    return len(set(zip(labels, others, strict=True))) == len(set(labels)) == len(set(others))


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 37, 3), (23, 5, 4), (19, 21, 1)])
@pytest.mark.parametrize(("patch_size", "stride"), [(1, 1), (3, 1), (9, 1), (17, 1), (5, 3)])
def test_unfold_patches_matches_reference(shape, patch_size, stride):
    image = make_random(*shape)
    expected = reference.patch_matrix(image, patch_size).reshape(*shape[:2], -1)[::stride, ::stride]
    actual = stages.unfold_patches(image, patch_size, stride)
    assert_array_equal(actual, expected.reshape(-1, expected.shape[2]), strict=True)


@pytest.mark.parametrize(("patch_size", "stride"), [(4, 4), (10, 10), (6, 1), (23, 2), (2, 100)])
def test_unfold_patches_stays_inside_image_without_padding(coffee, patch_size, stride):
    image = coffee[:23, :41, ::-1]
    windows = np.lib.stride_tricks.sliding_window_view(image, (patch_size, patch_size), (0, 1))
    expected = windows[::stride, ::stride].reshape(-1, 3 * patch_size**2)
    assert_array_equal(stages.unfold_patches(image, patch_size, stride, pad=False), expected)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (161, 47), (333, 48), (20_000, 3), (50, 401)])
def test_compute_pca_reconstructs_covariance(shape, order):
    samples = np.asarray(make_random(*shape).cumsum(1) + 100, order=order)
    pca, expected = stages.compute_pca(samples, 1), compute_covariance(samples)
    assert_allclose(pca.mean, samples.mean(0, np.float64), atol=1e-5)
    assert_allclose(reconstruct_covariance(pca), expected, rtol=0, atol=2e-6 * expected.max())


@pytest.mark.parametrize("variance", [0.5, 0.95, 0.99, 0.99999])
def test_compute_pca_selects_reference_subspace(patches, variance):
    variances, vectors = reference.leading_components(compute_covariance(patches), variance)
    pca = stages.compute_pca(patches, variance)
    assert_allclose(pca.variances, variances, rtol=1e-3, atol=1e-8 * variances[0])
    if variance < 0.999:
        assert_allclose(pca.components.T @ pca.components, vectors @ vectors.T, atol=1e-3)


@pytest.mark.parametrize("size", [8, 17, 48, 75])
@pytest.mark.parametrize("is_rotated", [False, True])
def test_compute_pca_separates_repeated_eigenvalues(size, is_rotated):
    spectrum = np.r_[5, 5, 5, 2, 2, np.zeros(size - 5)]
    basis = np.linalg.qr(np.float64(make_random(size, size)))[0] if is_rotated else np.eye(size)
    pca = stages.compute_pca(make_samples(basis * np.sqrt(spectrum)))
    assert_allclose(pca.variances, spectrum[:5], rtol=1e-5)
    assert_allclose(reconstruct_covariance(pca), basis * spectrum @ basis.T, atol=2e-5)


@pytest.mark.parametrize("multiplicity", [2, 3, 4])
@pytest.mark.parametrize("variance", [0.8, 0.9, 0.95, 0.99])
def test_compute_pca_early_stop_misses_no_repeated_eigenvalue(variance, multiplicity):
    """A symmetric image has such a spectrum, and Lanczos iteration finds one copy at a time."""
    spectrum = np.repeat(np.arange(1.0, 1 + 240 // multiplicity) ** -2.2, multiplicity)
    count = np.searchsorted(spectrum.cumsum(), variance * spectrum.sum()) + 1
    for basis in (np.eye(240), np.linalg.qr(np.float64(make_random(240, 240)))[0]):
        _, variances, rows = stages.compute_pca(make_samples(basis * np.sqrt(spectrum)), variance)
        assert_allclose(variances, spectrum[:count], rtol=1e-3)
        assert_allclose(rows @ rows.T, np.eye(count), atol=1e-3)
        assert_allclose(basis * spectrum @ basis.T @ rows.T, rows.T * variances, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "patch_size"),
    [
        ((100, 300, 3), 9),
        ((9, 9, 3), 9),
        ((9, 293, 3), 9),
        ((197, 5, 3), 5),
        ((31, 47, 3), 1),
        ((31, 47, 2), 3),
        ((31, 47, 4), 3),
        ((31, 47, 7), 3),
        ((61, 67, 1), 15),
        ((29, 53, 1), 25),
        ((200, 25, 2), 13),
    ],
)
def test_compute_patch_pca_reconstructs_patch_covariance(colors, shape, patch_size):
    image = np.dstack([colors, colors[::-1], colors[:, ::-1]])[-shape[0] :, -shape[1] :, : shape[2]]
    patches = reference.patch_matrix(image, patch_size)
    pca, expected = stages.compute_patch_pca(image, patch_size, 1), compute_covariance(patches)
    assert_allclose(pca.mean, patches.mean(0, np.float64), atol=1e-6)
    assert_allclose(reconstruct_covariance(pca), expected, rtol=0, atol=2e-6 * expected.max())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("variance", "ridge"), [(0.5, 0), (0.95, 0), (1, 1e-4)])
def test_compute_mahalanobis_matches_reference(patches, order, variance, ridge):
    pca = stages.compute_pca(patches, variance)
    expected = reference.mahalanobis(patches - pca.mean, pca.variances + ridge, pca.components.T)
    actual = stages.compute_mahalanobis(np.asarray(patches, order=order), pca, ridge)
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)
    assert actual.mean() == pytest.approx((pca.variances / (pca.variances + ridge)).sum(), rel=1e-4)


@pytest.mark.parametrize(
    ("patch_size", "variance"), [(1, 1), (3, 0.9), (5, 1), (9, 0.95), (11, 0.99), (19, 0.9)]
)
def test_density_filter_bank_matches_compute_mahalanobis(colors, patch_size, variance):
    image = colors[40:137, 100:231]
    pca = stages.compute_patch_pca(image, patch_size, variance)
    expected = stages.compute_mahalanobis(stages.unfold_patches(image, patch_size), pca, 1e-6)
    options = {"scales": (1,), "center_sigma": None, "normalize": False}
    actual = popout.density(image, patch_size=patch_size, variance=variance, **options)
    assert_allclose(actual.ravel() * expected.mean(), expected, atol=1e-3 * expected.max())


@pytest.mark.parametrize(
    "shape",
    [(1, 4, 4), (7, 1, 1), (333, 1, 9), (333, 9, 1), (5, 40, 2), (100, 7, 13), (2500, 10, 10),
     (37, 24, 20), (19, 30, 51), (21, 65, 65)],
)  # fmt: skip
def test_project_2dpca_satisfies_equations(shape):
    patches = make_random(*shape).cumsum(1).cumsum(2) + 1000
    centered = patches - patches.mean(0, np.float64)
    features, left, right = stages.project_2dpca(patches)
    for actual, axes in ((left, (0, 2)), (right, (0, 1))) if len(patches) > 1 else ():
        _, expected = reference.leading_components(
            np.tensordot(centered, centered, (axes, axes)), 0.9
        )
        assert_allclose(abs(actual), abs(expected), atol=1e-3)
    assert_allclose(features, left.T @ centered @ right, atol=1e-5 * abs(features).max())


@pytest.mark.parametrize("shape", [(400, 600), (200, 1200)])
@pytest.mark.parametrize("patch_size", [9, 13, 24, 51, 65])
def test_contrast_matches_reference_for_patch_size(coffee, shape, patch_size):
    image = np.hstack(np.split(coffee, 400 // shape[0]))
    options = {"patch_sizes": (patch_size,), "clusters": 1}
    expected = reference.contrast(image, **options)
    assert_allclose(popout.contrast(image, **options), expected, atol=1e-3)


@pytest.mark.parametrize("sigma", [0.3, 0.5, 3, 100])
def test_contrast_grid_blur_matches_all_pairs(colors, sigma):
    options = {"patch_sizes": (10,), "clusters": 1, "sigma": sigma, "normalize": False}
    expected = reference.contrast(np.float64(colors), **options)
    assert_allclose(popout.contrast(colors, **options), expected, rtol=5e-3, atol=1e-2)


@pytest.mark.parametrize("sigma", [0.02, 0.3, 1, 100])
@pytest.mark.parametrize(("count", "dimension"), [(1, 1), (2, 2), (33, 1), (130, 3), (601, 2)])
def test_compute_local_contrast_matches_sum_over_all_pairs(count, dimension, sigma):
    features, positions = np.split(make_random(count, 5 + dimension), [5], axis=1)
    distances = [np.square(np.float64(x[:, None]) - x).sum(2) for x in (features, positions)]
    weights = np.exp(-distances[1] / sigma**2)
    expected = (weights * distances[0]).sum(1) / weights.sum(1)
    actual = stages.compute_local_contrast(features, positions, sigma)
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-20)


@pytest.mark.parametrize(
    ("patch_size", "cluster_count"), [(5, 8), (10, 8), (20, 3), (30, 8), (80, 4)]
)
def test_compute_normalized_cut_matches_reference(principal_colors, patch_size, cluster_count):
    features = compute_block_features(principal_colors, patch_size)
    expected = reference.normalized_cut(features, cluster_count)
    assert is_same_partition(stages.compute_normalized_cut(features, cluster_count), expected)


@pytest.mark.parametrize(("patch_size", "cluster_count"), [(20, 8), (30, 3), (30, 20), (130, 48)])
def test_exact_cut_matches_reference(principal_colors, patch_size, cluster_count):
    features = compute_block_features(principal_colors, patch_size)
    expected = reference.full_normalized_cut(features, cluster_count)
    assert is_same_partition(stages.compute_normalized_cut(features, cluster_count, True), expected)


def test_exact_cut_matches_reference_for_clustered_eigenvalues():
    features = reference.centred(make_random(400, 60))
    expected = reference.full_normalized_cut(features, 8)
    assert is_same_partition(stages.compute_normalized_cut(features, 8, exact=True), expected)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-12, 0), (1, 1e10)])
@pytest.mark.parametrize("sizes", [(300, 200, 100), (500, 30, 1), (40,) * 8, (3, 2)])
def test_compute_normalized_cut_recovers_planted_clusters(sizes, scale, offset, exact):
    expected = np.random.default_rng(4).permutation(np.repeat(np.arange(len(sizes)), sizes))
    features = (np.eye(12)[expected] + 0.02 * make_random(len(expected), 12)) * scale + offset
    assert is_same_partition(stages.compute_normalized_cut(features, len(sizes), exact), expected)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("count", "distinct_count"), [(90, 3), (90, 1), (1, 1), (2, 2)])
def test_compute_normalized_cut_uses_one_label_per_distinct_row(count, distinct_count, exact):
    expected = np.arange(count) % distinct_count
    assert is_same_partition(stages.compute_normalized_cut(np.eye(3)[expected], 8, exact), expected)


@pytest.mark.parametrize("method", ["density", "contrast"])
def test_manual_composition_matches_method(cat, method):
    page = (Path(__file__).parents[2] / "docs/stages.md").read_text("utf-8")
    (code,) = re.findall(r"^```python\n(.*?)^rgb = ", page, re.M | re.S)
    namespace = {}
    exec(code, namespace)
    image = cat[50:253, 100:367]
    actual = namespace[f"compose_{method}"](np.float32(image) / 255)
    assert_allclose(actual, popout.saliency(image, method, work_pixels=None), atol=1e-3)

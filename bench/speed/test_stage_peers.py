"""The stages against scikit-learn and SciPy."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import PCA
from sklearn.feature_extraction.image import extract_patches_2d
from stage_inputs import PATCH_SIZE

from popout import reference, stages


def fit_pca(samples):
    return PCA(0.95, svd_solver="covariance_eigh").fit(samples)


def extract_padded_patches(rgb):
    padded = np.pad(rgb, [(PATCH_SIZE // 2,) * 2] * 2 + [(0, 0)], "reflect")
    return extract_patches_2d(padded, (PATCH_SIZE, PATCH_SIZE)).reshape(-1, 3 * PATCH_SIZE**2)


def make_unfold_case(inputs):
    function = partial(stages.unfold_patches, inputs.rgb, PATCH_SIZE)
    return function, "extract_patches_2d", partial(extract_padded_patches, inputs.rgb)


def make_pca_case(inputs):
    return partial(stages.compute_pca, inputs.patches), "PCA", partial(fit_pca, inputs.patches)


def make_patch_pca_case(inputs):
    function = partial(stages.compute_patch_pca, inputs.rgb, PATCH_SIZE)
    return function, "extract_patches_2d + PCA", lambda: fit_pca(extract_padded_patches(inputs.rgb))


def make_local_contrast_case(inputs, sigma, use_cdist):
    features, positions = inputs.compute_features(), inputs.positions

    def run_cdist():
        weights = np.exp(cdist(positions, positions, "sqeuclidean") / -(sigma**2))
        distances = cdist(features, features, "sqeuclidean")
        return np.einsum("ij,ij->i", weights, distances) / weights.sum(1)

    def run_reference():
        return reference.local_contrast(features, reference.spatial_weights(inputs.grid, sigma))

    function = partial(stages.compute_local_contrast, features, positions, sigma)
    return (function, "cdist", run_cdist) if use_cdist else (function, "reference", run_reference)


def make_exact_cut_case(inputs):
    features = inputs.compute_features()
    gamma = float(1 / (features**2).sum(1).mean())
    peer = SpectralClustering(8, gamma=gamma, assign_labels="cluster_qr", random_state=0)
    function = partial(stages.compute_normalized_cut, features, 8, exact=True)
    return function, "SpectralClustering", partial(peer.fit, features)


CASES = {
    "unfold_patches": make_unfold_case,
    "compute_pca": make_pca_case,
    "compute_patch_pca": make_patch_pca_case,
    "local_contrast cdist": partial(make_local_contrast_case, sigma=1, use_cdist=True),
    # With this sigma no weight is small enough to skip.
    "local_contrast sigma=30": partial(make_local_contrast_case, sigma=30, use_cdist=False),
    "exact cut": make_exact_cut_case,
}


@pytest.mark.parametrize("threads", [1], ids=["one_thread"], indirect=True)
@pytest.mark.parametrize("name", CASES)
def test_stage_against_peer(compare_speed, inputs, name, threads):
    """The stages against scikit-learn and SciPy"""
    function, peer_name, peer = CASES[name](inputs)
    compare_speed(partial(function, threads=threads), peer_name, peer)

"""The Gaussian model of an image's patches, computed from the explicit patch matrix."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .resampling import Doubles, Floats, resize


def patch_matrix(colors: Floats, patch_size: int) -> Floats:
    """Return the (H·W)×(C·n·n) patches of H×W×C `colors`, ordered by channel, row and column."""
    radius = patch_size // 2
    padded = np.pad(colors, ((radius, radius), (radius, radius), (0, 0)), mode="reflect")
    planes = np.ascontiguousarray(padded.transpose(2, 0, 1))
    # One shifted copy of the image per patch element, so the copy moves contiguous rows.
    shifted = np.lib.stride_tricks.sliding_window_view(planes, colors.shape[:2], axis=(1, 2))
    return shifted.reshape(-1, colors.shape[0] * colors.shape[1]).T


def centred(patches: Floats) -> Floats:
    """Return `patches` minus their mean row."""
    deviations: Floats = patches - patches.mean(0)
    return deviations


def covariance(deviations: Floats) -> Doubles:
    """Return the d×d covariance of N×d centered `deviations`, normalized by N."""
    matrix: Doubles = (deviations.T @ deviations).astype(np.float64) / len(deviations)
    return matrix


def leading_components(scatter: Doubles, variance: float) -> tuple[Doubles, Doubles]:
    """Return the fewest eigenvalues that sum to `variance` of the trace, and column vectors."""
    values, vectors = np.linalg.eigh(scatter)
    values, vectors = values[::-1].clip(0), vectors[:, ::-1]
    cumulative_variance = values.cumsum()
    count = (
        len(values)
        if variance >= 1
        else int(np.searchsorted(cumulative_variance, variance * cumulative_variance[-1])) + 1
    )
    return values[:count], vectors[:, :count]


def mahalanobis(deviations: Floats, variances: Doubles, components: Doubles) -> Floats:
    """Return each centered row's squared Mahalanobis distance in the d×k `components`."""
    whitened = (components / np.sqrt(variances)).astype(np.float32).T @ deviations.T
    distances: Floats = np.einsum("kp,kp->p", whitened, whitened)
    return distances


def patch_distances(colors: Floats, patch_size: int, variance: float, ridge: float) -> Floats:
    """Return the H×W squared Mahalanobis distances of the patches from their fitted Gaussian."""
    deviations = centred(patch_matrix(colors, patch_size))
    variances, components = leading_components(covariance(deviations), variance)
    return mahalanobis(deviations, variances + ridge, components).reshape(colors.shape[:2])


def average_over_scales(
    colors: Floats, scales: Sequence[float], patch_size: int, score: Callable[[Floats], Floats]
) -> Floats | None:
    """Return the mean of `score` over the `scales` at which a patch fits, or None if none."""
    height, width = colors.shape[:2]
    sizes = [(math.floor(height * scale), math.floor(width * scale)) for scale in scales]
    maps = [
        resize(score(resize(colors, size)), (height, width))
        for size in sizes
        if min(size) >= patch_size
    ]
    return np.mean(maps, axis=0) if maps else None

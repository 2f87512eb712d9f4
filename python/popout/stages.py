"""The stages of `density` (Sidibé and Mériaudeau) and `contrast` (Gao et al.), as functions.

Each takes arrays of any real dtype and layout, uses their values as they are, and computes in
float32. Values must be finite, and at most 1e15 in absolute value. `threads` is the maximum thread
count, with None for all cores; it never changes a result.

>>> import numpy as np
>>> from popout import stages
>>> image = np.random.default_rng(0).random((30, 40, 3))
>>> patches = stages.unfold_patches(image, 5)
>>> stages.compute_mahalanobis(patches, stages.compute_pca(patches)).shape
(1200,)
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

__all__ = [
    "Pca",
    "Projection2d",
    "compute_local_contrast",
    "compute_mahalanobis",
    "compute_normalized_cut",
    "compute_patch_pca",
    "compute_pca",
    "project_2dpca",
    "unfold_patches",
]


class Pca(NamedTuple):
    """The mean and the k leading principal components of N samples of length d."""

    mean: NDArray[np.float64]
    """Shape (d,)."""
    variances: NDArray[np.float64]
    """Shape (k,), descending. Normalized by N, as in the paper; scikit-learn uses N − 1."""
    components: NDArray[np.float64]
    """Shape (k, d): unit rows, each with a positive largest element, as in scikit-learn."""


class Projection2d(NamedTuple):
    """`features[i] = left_projection.T @ (patches[i] - patches.mean(0)) @ right_projection`."""

    features: NDArray[np.float32]
    """Shape (N, q, d)."""
    left_projection: NDArray[np.float32]
    """The paper's Y, of shape (h, q), with orthonormal columns."""
    right_projection: NDArray[np.float32]
    """The paper's X, of shape (w, d), with orthonormal columns."""


def unfold_patches(
    image: ArrayLike,
    patch_size: int,
    stride: int = 1,
    pad: bool = True,
    *,
    threads: int | None = None,
) -> NDArray[np.float32]:
    """Return the square patches of an H×W or H×W×C `image` as an N×(C·patch_size²) matrix.

    Patches are in row-major order, and a patch's elements are ordered by channel, row and column.
    With `pad`, `patch_size` must be odd, the border is reflected, and a patch is centered on every
    `stride`-th pixel. Without it, patches start every `stride` pixels and lie inside the image, so
    `stride=patch_size, pad=False` gives non-overlapping blocks. `patch_size` is at most 256, and
    the result has at most 2³¹ elements.

    >>> unfold_patches([[1, 2, 3, 4], [5, 6, 7, 8]], 2, stride=2, pad=False).tolist()
    [[1.0, 2.0, 5.0, 6.0], [3.0, 4.0, 7.0, 8.0]]
    """
    values = np.require(_to_float32(_read_image(image), None), requirements="C")
    return _core.unfold_patches(values, patch_size, stride, pad, threads)


def compute_pca(samples: ArrayLike, variance: float = 0.95, *, threads: int | None = None) -> Pca:
    """Return the PCA of the rows of the N×d `samples`, with d at most 4096.

    It keeps the fewest components that explain the fraction `variance`, in (0, 1], of the total
    variance; 1 keeps all d.

    >>> compute_pca([[0, 1], [2, 1], [4, 1]]).components.round(3) + 0
    array([[1., 0.]])
    """
    array = _read_array("samples", samples, "N×d", 2)
    offset = _choose_offset(array)
    pca = Pca(*_core.compute_pca(_to_matrix(array, offset), variance, threads))
    return pca if offset is None else pca._replace(mean=pca.mean + offset)


def compute_patch_pca(
    image: ArrayLike, patch_size: int, variance: float = 0.95, *, threads: int | None = None
) -> Pca:
    """Return the PCA of the patches centered on all pixels of an H×W or H×W×C `image`.

    The result equals `compute_pca(unfold_patches(image, patch_size), variance)`, but the patch
    matrix is never built. `patch_size` is odd, and at most 25, H and W. It keeps the fewest
    components that explain the fraction `variance`, in (0, 1], of the total variance.

    >>> compute_patch_pca(np.eye(20), 3, variance=1).components.shape
    (9, 9)
    """
    array = _read_image(image)
    offset = _choose_offset(array[0])
    values = np.require(_to_float32(array, offset), requirements="C")
    pca = Pca(*_core.compute_patch_pca(values, patch_size, variance, threads))
    return pca if offset is None else pca._replace(mean=pca.mean + offset.repeat(patch_size**2))


def compute_mahalanobis(
    samples: ArrayLike, pca: Pca, ridge: float = 0, *, threads: int | None = None
) -> NDArray[np.float32]:
    """Return the squared Mahalanobis distance of each row of the N×d `samples` under `pca`.

    That is Σₖ (components[k] · (sample − mean))² / (variances[k] + `ridge`). `pca` is a `Pca`, or
    any (mean, variances, components). `ridge` must be positive if a variance is 0.

    >>> compute_mahalanobis([[3, 7]], Pca([1, 0], [4], [[1, 0]])).tolist()
    [1.0]
    """
    array = _read_array("samples", samples, "N×d", 2)
    if not isinstance(pca, tuple) or len(pca) != 3:
        raise TypeError(f"pca must be a (mean, variances, components) tuple, got {type(pca)}")
    mean, variances, components = (
        np.require(_read_array(f"pca.{name}", values, shape, ndim), np.float64, ["C", "A"])
        for name, values, shape, ndim in zip(
            Pca._fields, pca, ("(d,)", "(k,)", "k×d"), (1, 1, 2), strict=True
        )
    )
    offset = None
    if _exceeds_float32(array) and mean.shape == array.shape[1:] and np.isfinite(mean).all():
        offset, mean = mean, np.zeros_like(mean)
    values = _to_matrix(array, offset)
    return _core.compute_mahalanobis(values, mean, variances, components, ridge, threads)


def project_2dpca(
    patches: ArrayLike, variance: float = 0.9, *, threads: int | None = None
) -> Projection2d:
    """Return the two-dimensional PCA of N×h×w `patches` (Gao et al., equations 1–4).

    The features are centered and not rescaled. Each projection keeps the fewest eigenvectors that
    explain the fraction `variance`, in (0, 1], of the total variance. h and w are at most 256.

    >>> project_2dpca(np.arange(60).reshape(5, 3, 4)).features.shape
    (5, 1, 1)
    """
    array = _read_array("patches", patches, "N×h×w", 3)
    values = _to_float32(array, _choose_offset(array)).reshape(len(array), -1)
    if values.strides[1] != values.itemsize:
        values = np.ascontiguousarray(values)
    height, width = array.shape[1:]
    return Projection2d(*_core.project_2dpca(values, height, width, variance, threads))


def compute_local_contrast(
    features: ArrayLike, positions: ArrayLike, sigma: float, *, threads: int | None = None
) -> NDArray[np.float32]:
    """Return Σⱼ wᵢⱼ·‖features[i] − features[j]‖² for each of N samples (Gao et al., equation 7).

    The weights wᵢⱼ ∝ exp(−‖positions[i] − positions[j]‖² / `sigma`²) sum to 1 over all j, including
    i. `features` is N×F, or N×q×d as `project_2dpca` returns it. `positions` is N×P, in any order,
    and in the unit of `sigma`. Memory is O(N).

    >>> compute_local_contrast([[0], [2]], [[5, 5], [5, 5]], sigma=1).tolist()
    [2.0, 2.0]
    """
    return _core.compute_local_contrast(
        _read_vectors("features", features), _read_vectors("positions", positions), sigma, threads
    )


def compute_normalized_cut(
    features: ArrayLike, cluster_count: int, exact: bool = False, *, threads: int | None = None
) -> NDArray[np.int32]:
    """Return a label in [0, `cluster_count`) for each of N samples, by Normalized Cut.

    `features` is N×F, or N×q×d as `project_2dpca` returns it; `cluster_count` is at most 48. The
    graph's weights are exp(−‖features[i] − features[j]‖² / v), where v is the total variance. By
    default the graph is approximated through 48 landmarks in O(N) time, as in `contrast`. `exact`
    cuts all N² edges, for N up to 10,000. Both are deterministic, and use fewer labels if the
    features have fewer distinct clusters.

    >>> a, b, c, d = compute_normalized_cut([[0.0], [0.1], [5.0], [5.1]], 2).tolist()
    >>> a == b != c == d
    True
    """
    return _core.compute_normalized_cut(
        _read_vectors("features", features), cluster_count, exact, threads
    )


def _read_array(name: str, values: ArrayLike, expected_shape: str, *ndims: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must have a real dtype, got {array.dtype}")
    if array.ndim not in ndims or array.size == 0:
        raise ValueError(f"{name} must be non-empty with shape {expected_shape}, got {array.shape}")
    return array


def _read_image(image: ArrayLike) -> NDArray[Any]:
    return np.atleast_3d(_read_array("image", image, "H×W or H×W×C", 2, 3))


def _read_vectors(name: str, values: ArrayLike) -> NDArray[np.float32]:
    """Return one flattened sample per row, for a function that is invariant to translation."""
    array = _read_array(name, values, "(N,), N×F or N×q×d", 1, 2, 3)
    array = array.reshape(len(array), math.prod(array.shape[1:]))
    return _to_matrix(array, _choose_offset(array))


def _exceeds_float32(array: NDArray[Any]) -> bool:
    return not np.can_cast(array.dtype, np.float32)


def _choose_offset(samples: NDArray[Any]) -> NDArray[np.float64] | None:
    """Return a typical sample to subtract before a conversion to float32 that can lose precision.

    Without it, float64 values such as timestamps would lose their differences.
    """
    if not _exceeds_float32(samples):
        return None
    subset = np.sort(samples[:: len(samples) // 9 + 1], axis=0)
    return np.asarray(subset[len(subset) // 2], np.float64)


def _to_float32(array: NDArray[Any], offset: NDArray[np.float64] | None) -> NDArray[np.float32]:
    with np.errstate(over="ignore", invalid="ignore"):  # The core rejects non-finite values.
        if offset is None:
            return np.require(array, np.float32, "A")
        out = np.empty_like(array, np.float32)
        np.subtract(array, offset, out=out)
        return out


def _to_matrix(array: NDArray[Any], offset: NDArray[np.float64] | None) -> NDArray[np.float32]:
    """Return `array - offset` as float32 with contiguous rows or columns."""
    matrix = _to_float32(array, offset)
    return matrix if matrix.itemsize in matrix.strides else np.ascontiguousarray(matrix)

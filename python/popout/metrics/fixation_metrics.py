"""Metrics against eye fixations. They use the unquantized map."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._files import ImageLike
from .._types import Map
from .distribution import Distribution
from .ground_truth import read_fixations
from .inputs import BoolArray, Float64Array, check_same_shape, read_map
from .ranking import compute_ranks

_PRIOR_SIGMA = 0.28
# Of the longer side: about one degree of visual angle on a screen, which is the convention.
FIXATION_SIGMA_FRACTION = 0.03


def nss(saliency: ImageLike, fixations: ImageLike) -> float:
    """Normalized scanpath saliency: the standardized map's mean at the fixated pixels.

    `saliency` and `fixations` are H×W arrays, images or paths. A constant map scores 0.

    >>> nss([[1, 1, 0, 0]], [[1, 0, 0, 0]])
    1.0
    """
    values, fixated = _read_inputs(saliency, fixations)
    return Distribution(values).compute_nss(fixated)


def shuffled_auc(saliency: ImageLike, fixations: ImageLike, others: Iterable[ImageLike]) -> float:
    """The AUC of the fixated pixels against the positions that were fixated in other images.

    `saliency` and `fixations` are H×W. `others` contains the other images' fixation maps, of any
    sizes. This cancels the center bias, so a center prior scores about 0.5.

    >>> shuffled_auc([[4, 3, 2, 1]], [[0, 1, 0, 0]], others=[[[1, 0, 0, 1]]])
    0.5
    """
    values, fixated = _read_inputs(saliency, fixations)
    pool = FixationPool(
        [
            find_fixation_positions(fixated),
            *(find_fixation_positions(read_fixations(other)) for other in others),
        ]
    )
    return pool.compute_shuffled_auc(values, fixated)


def information_gain(
    saliency: ImageLike, truth: ImageLike, baseline: ImageLike | None = None
) -> float:
    """The log-likelihood of the fixations under the map minus that under a baseline, in bits each.

    All three are H×W, and `truth` marks the fixated pixels. The default baseline is the center
    prior. Both maps are taken as probabilities, so a fixation at a zero costs dozens of bits.

    >>> round(information_gain([[2, 1, 1, 0]], [[1, 0, 0, 0]], baseline=[[1, 1, 1, 1]]), 6)
    1.0
    """
    values, fixated = _read_inputs(saliency, truth, "truth")
    prior = make_center_prior(values.shape) if baseline is None else read_map(baseline, "baseline")
    if prior.shape != values.shape:
        raise ValueError(f"baseline has shape {prior.shape}: resize it to {values.shape}")
    log_likelihood = Distribution(values).compute_log_likelihood(fixated)
    return log_likelihood - Distribution(prior, "baseline").compute_log_likelihood(fixated)


def fixation_density(fixations: ImageLike, sigma: float | None = None) -> Map:
    """Blur the fixated pixels into the H×W truth of `cc`, `sim` and `kl`. It sums to 1.

    `sigma` is the Gaussian's σ, in pixels. The default is 3% of the longer side.

    >>> fixation_density([[0, 0, 0, 1, 0, 0, 0]], sigma=0.5)[0, 2:5].round(2)
    array([0.11, 0.79, 0.11], dtype=float32)
    """
    fixated = _read_nonempty_fixations(fixations, "fixations")
    longer_side = max(fixated.shape)
    if sigma is None:
        sigma = FIXATION_SIGMA_FRACTION * longer_side
    if not 0 < sigma <= longer_side:
        raise ValueError(f"sigma must be in (0, {longer_side}] pixels, got {sigma}")
    density = _core.gaussian_blur(fixated.astype(np.float32), sigma)
    density /= density.sum()
    return density


def make_center_prior(shape: tuple[int, ...]) -> Map:
    offsets = ((np.arange(length) + 0.5) / length - 0.5 for length in shape)
    vertical, horizontal = (
        np.exp(-0.5 * (x / _PRIOR_SIGMA) ** 2).astype(np.float32) for x in offsets
    )
    return np.outer(vertical, horizontal)


def find_fixation_positions(fixated: BoolArray) -> Float64Array:
    """The K×2 centers of the fixated pixels, as fractions of the height and the width."""
    pixels = np.column_stack(np.divmod(np.flatnonzero(fixated), fixated.shape[1]))
    positions: Float64Array = (pixels + 0.5) / fixated.shape
    return positions


class FixationPool:
    """The fixations of a whole data set, pooled once as the negatives of shuffled AUC."""

    def __init__(self, positions_by_image: Iterable[Float64Array]) -> None:
        # Merging duplicates bounds the work per image by its pixel count.
        self._positions, self._counts = np.unique(
            np.vstack(list(positions_by_image)), return_counts=True, axis=0
        )

    def compute_shuffled_auc(self, saliency: NDArray[Any], fixated: BoolArray) -> float:
        """`fixated` must be one of the images in the pool."""
        positives = np.sort(saliency[fixated])
        positive_count = len(positives)
        negative_count = self._counts.sum() - positive_count
        if negative_count == 0:
            raise ValueError("shuffled AUC needs the fixations of at least one other image")
        rows, columns = (self._positions * saliency.shape).astype(np.intp).T
        ranks = compute_ranks(positives, saliency[rows, columns])
        # The image's own fixations are in the pool, and contribute positive_count² / 2.
        u_statistic = self._counts @ (positive_count - ranks) - positive_count**2 / 2
        return float(u_statistic / (positive_count * negative_count))


def _read_nonempty_fixations(fixations: ImageLike, name: str) -> BoolArray:
    fixated = read_fixations(fixations, name)
    if not fixated.any():
        raise ValueError(f"{name} is empty: mark at least one fixated pixel")
    return fixated


def _read_inputs(
    saliency: ImageLike, fixations: ImageLike, name: str = "fixations"
) -> tuple[NDArray[Any], BoolArray]:
    values, fixated = read_map(saliency), _read_nonempty_fixations(fixations, name)
    check_same_shape(values, fixated, name)
    return values, fixated

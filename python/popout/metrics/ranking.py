"""The mask metrics that depend only on the order of a map's values.

Quantizing to 256 bins would tie most pixels of a sharply peaked map, so these sort the values.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ground_truth import Mask
from .histogram import BETA_SQUARED, MaskHistogram
from .inputs import Float64Array, check_same_shape


class MaskRanking:
    """The sorted values of `saliency` over the foreground and the background of `mask`."""

    def __init__(self, saliency: NDArray[Any], mask: Mask) -> None:
        check_same_shape(saliency, mask.foreground, "mask")
        self._positives, self._negatives = saliency[mask.foreground], saliency[mask.background]
        self._positives.sort()
        self._negatives.sort()

    def compute_auc(self) -> float:
        """NaN for a mask that is empty or full."""
        pair_count = self._positives.size * self._negatives.size
        return float(compute_ranks(self._negatives, self._positives).sum() / (pair_count or np.nan))

    def compute_max_f(self) -> float:
        # The optimal threshold equals the value of a foreground pixel.
        true_positives = np.arange(self._positives.size, 0, -1)
        false_positives = self._negatives.size - self._negatives.searchsorted(self._positives)
        denominator = BETA_SQUARED * self._positives.size + true_positives + false_positives
        return float(((1 + BETA_SQUARED) * true_positives / denominator).max(initial=0))


def rank_pixels(saliency: NDArray[Any], mask: Mask) -> MaskRanking | MaskHistogram:
    """For a uint8 map, a histogram is exact and faster than sorting."""
    return (MaskHistogram if saliency.dtype == np.uint8 else MaskRanking)(saliency, mask)


def compute_ranks(sorted_values: NDArray[Any], queries: NDArray[Any]) -> Float64Array:
    """Return how many of `sorted_values` each of `queries` exceeds. A tie counts 0.5."""
    ranks: Float64Array = (
        sorted_values.searchsorted(queries) + sorted_values.searchsorted(queries, "right")
    ) / 2
    return ranks

"""The mask metrics that are derived from 256-bin histograms of a quantized saliency map."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .ground_truth import Mask
from .inputs import Float64Array, check_same_shape, quantize_map

BETA_SQUARED = 0.3
_BIN_VALUES = np.arange(256) / 255


class MaskHistogram:
    """Histograms of `saliency` over the foreground and the background of `mask`.

    Curves have 256 entries: entry t is for the pixels whose min-max normalized value is >= t / 255.
    """

    def __init__(self, saliency: NDArray[Any], mask: Mask) -> None:
        check_same_shape(saliency, mask.foreground, "mask")
        ignore_mask = None if mask.ignore_mask is None else mask.ignore_mask.view(np.uint8)
        self._planes = quantize_map(saliency), mask.foreground.view(np.uint8), ignore_mask
        # Shape (4, 2, 256): quadrant about the mask's centroid, is_foreground, bin.
        self._quadrant_counts = _core.compute_quadrant_histograms(*self._planes)
        self._counts = self._quadrant_counts.sum(0)
        self._background_count, self._foreground_count = self._counts.sum(1).tolist()
        self._pixel_count = self._background_count + self._foreground_count
        occupied_bins = (self._counts[0] + self._counts[1]).nonzero()[0]
        low, high = _BIN_VALUES[occupied_bins[0]], _BIN_VALUES[occupied_bins[-1]]
        # Each bin's value after min-max normalization. A constant map is not normalized.
        self._values: Float64Array = (
            _BIN_VALUES if low == high else (_BIN_VALUES - low) / (high - low)
        )

    @property
    def has_both_labels(self) -> bool:
        """Whether the mask has both foreground and background, as an ROC curve requires."""
        return bool(self._background_count and self._foreground_count)

    def compute_auc(self) -> float:
        background, foreground = self._counts
        u_statistic = foreground @ (background.cumsum() - background / 2)
        return float(u_statistic / (self._foreground_count * self._background_count or np.nan))

    def compute_max_f(self) -> float:
        *_, f_measure = self.compute_curves()
        return float(f_measure.max())

    def compute_mae(self) -> float:
        background_sum, foreground_sum = self._counts @ self._values
        return float((background_sum + self._foreground_count - foreground_sum) / self._pixel_count)

    def compute_iou(self) -> float:
        false_positives, true_positives = self._counts @ (self._values > 0.5)
        return float(true_positives / max(self._foreground_count + false_positives, 1))

    def compute_s_measure(self) -> float:
        """Fan, Cheng, Liu, Li and Borji's structure measure, with alpha = 0.5."""
        (background, foreground), values = self._counts, self._values
        if not self._foreground_count:
            return float(1 - background @ values / self._background_count)
        if not self._background_count:
            return float(foreground @ values / self._foreground_count)
        object_term = self._foreground_count * _compute_object_similarity(foreground, values)
        object_term += self._background_count * _compute_object_similarity(background, 1 - values)
        region_term = sum(
            counts.sum() * _compute_ssim(counts, values)
            for counts in self._quadrant_counts
            if counts.any()
        )
        return max(0.0, float(object_term + region_term) / float(2 * self._pixel_count))

    def compute_e_measure(self) -> float:
        false_positives, true_positives = self._count_positives()
        false_negatives = self._foreground_count - true_positives
        true_negatives = self._background_count - false_positives
        if self.has_both_labels:
            prediction_mean = (false_positives + true_positives) / self._pixel_count
            mask_mean = self._foreground_count / self._pixel_count
            alignment = (
                true_positives * _compute_alignment(1 - prediction_mean, 1 - mask_mean)
                + false_positives * _compute_alignment(1 - prediction_mean, -mask_mean)
                + false_negatives * _compute_alignment(-prediction_mean, 1 - mask_mean)
                + true_negatives * _compute_alignment(-prediction_mean, -mask_mean)
            )
        else:
            alignment = true_positives + true_negatives
        # The authors' code, and therefore every published result, divides by pixel_count - 1.
        return float(alignment.mean() / max(self._pixel_count - 1, 1))

    def compute_weighted_f(self) -> float:
        if not self._foreground_count:
            return 0.0
        false_negatives, false_positives = _core.compute_weighted_errors(
            *self._planes, self._values.astype(np.float32)
        )
        true_positives = self._foreground_count - false_negatives
        return float(2 * true_positives / (2 * true_positives + false_negatives + false_positives))

    def compute_curves(self) -> tuple[Float64Array, Float64Array, Float64Array, Float64Array]:
        """Return the precision, recall, false positive rate and F-measure at each threshold."""
        false_positives, true_positives = self._count_positives()
        precision = true_positives / np.maximum(true_positives + false_positives, 1)
        recall = true_positives / max(self._foreground_count, 1)
        denominator = BETA_SQUARED * precision + recall
        f_measure = (1 + BETA_SQUARED) * precision * recall / np.where(denominator, denominator, 1)
        negative_count = self._background_count if self.has_both_labels else np.nan
        return precision, recall, false_positives / negative_count, f_measure

    def _count_positives(self) -> list[Float64Array]:
        """Return the false positive and the true positive counts at each threshold."""
        bins = (self._values.clip(0, 1) * 255).astype(np.intp)
        return [np.bincount(bins, counts, 256)[::-1].cumsum()[::-1] for counts in self._counts]


def _compute_alignment(prediction: Float64Array, mask: float) -> Float64Array:
    """The E-measure's enhanced alignment at a pixel. Both arguments are mean-centered."""
    return (2 * prediction * mask / (prediction**2 + mask**2) + 1) ** 2 / 4


def _compute_moments(counts: Float64Array, values: Float64Array) -> tuple[float, float, float]:
    """Return the pixel count, the mean, and the sum of squared deviations of a histogram."""
    pixel_count = counts.sum()
    # Dividing first makes a constant region's mean exact, and its deviations zero.
    mean = (counts / pixel_count) @ values
    return float(pixel_count), float(mean), float(counts @ (values - mean) ** 2)


def _compute_object_similarity(counts: Float64Array, values: Float64Array) -> float:
    """2·mean / (mean² + 1 + σ): 1 if every value is 1, less for a lower mean or a larger σ."""
    pixel_count, mean, sum_squares = _compute_moments(counts, values)
    return float(2 * mean / (mean**2 + 1 + (sum_squares / max(pixel_count - 1, 1)) ** 0.5))


def _compute_ssim(counts: Float64Array, values: Float64Array) -> float:
    """The structural similarity of the map and the mask, from one quadrant's (2, 256) `counts`."""
    pixel_count, mean, sum_squares = _compute_moments(counts.sum(0), values)
    mask_mean = float(counts[1].sum()) / pixel_count
    sum_products = float(((1 - mask_mean) * counts[1] - mask_mean * counts[0]) @ (values - mean))
    mask_sum_squares = pixel_count * mask_mean * (1 - mask_mean)
    denominator = (mean**2 + mask_mean**2) * (sum_squares + mask_sum_squares)
    return 4 * mean * mask_mean * sum_products / denominator if denominator else 1.0

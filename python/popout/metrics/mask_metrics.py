"""The individual metrics against a ground-truth mask."""

import math

from .._files import ImageLike
from .ground_truth import read_mask
from .histogram import MaskHistogram
from .inputs import Float64Array, read_map
from .ranking import rank_pixels

_SINGLE_LABEL_ERROR = "truth is empty or full: an ROC curve needs foreground and background"


def _make_histogram(saliency: ImageLike, truth: ImageLike) -> MaskHistogram:
    return MaskHistogram(read_map(saliency), read_mask(truth))


def auc(saliency: ImageLike, truth: ImageLike) -> float:
    """The area under the ROC curve: P(foreground value > background value), with ties as 0.5.

    `truth` may be a mask or a fixation map. Raises ValueError if it is empty or full.

    `saliency` and `truth` are H×W arrays, images or paths.

    >>> auc([[0.9, 0.6, 0.2, 0.0]], [[1, 0, 1, 0]])
    0.75
    """
    area = rank_pixels(read_map(saliency), read_mask(truth)).compute_auc()
    if math.isnan(area):
        raise ValueError(_SINGLE_LABEL_ERROR)
    return area


def roc_curve(saliency: ImageLike, truth: ImageLike) -> tuple[Float64Array, Float64Array]:
    """The false and the true positive rates, at each threshold from 0 to 255.

    `saliency` and `truth` are H×W arrays, images or paths.

    >>> fpr, tpr = roc_curve([[0.9, 0.6, 0.2, 0.0]], [[1, 0, 1, 0]])
    >>> float(fpr[255]), float(tpr[255])
    (0.0, 0.5)
    """
    histogram = _make_histogram(saliency, truth)
    if not histogram.has_both_labels:
        raise ValueError(_SINGLE_LABEL_ERROR)
    _, recall, false_positive_rate, _ = histogram.compute_curves()
    return false_positive_rate, recall


def precision_recall_curve(
    saliency: ImageLike, mask: ImageLike
) -> tuple[Float64Array, Float64Array]:
    """The precision and the recall, at each threshold from 0 to 255.

    `saliency` and `mask` are H×W arrays, images or paths.

    >>> precision, recall = precision_recall_curve([[0.9, 0.6, 0.2, 0.0]], [[1, 0, 1, 0]])
    >>> float(precision[0]), float(recall[0])
    (0.5, 1.0)
    """
    precision, recall, _, _ = _make_histogram(saliency, mask).compute_curves()
    return precision, recall


def max_f(saliency: ImageLike, mask: ImageLike) -> float:
    """The maximum F-measure (β² = 0.3) over thresholds. For a data set, see `mean_scores`.

    `saliency` and `mask` are H×W arrays, images or paths.

    >>> max_f([[0.9, 0.6, 0.2, 0.0]], [[1, 1, 0, 0]])
    1.0
    """
    return rank_pixels(read_map(saliency), read_mask(mask)).compute_max_f()


def mae(saliency: ImageLike, mask: ImageLike) -> float:
    """The mean absolute error between the min-max normalized map and the mask.

    `saliency` and `mask` are H×W arrays, images or paths.

    >>> mae([[1, 1, 0, 0]], [[1, 0, 0, 0]])
    0.25
    """
    return _make_histogram(saliency, mask).compute_mae()


def s_measure(saliency: ImageLike, mask: ImageLike) -> float:
    """The structure measure of Fan, Cheng, Liu, Li and Borji (ICCV 2017), from 0 to 1.

    `saliency` and `mask` are H×W arrays, images or paths.

    >>> s_measure([[1, 1, 0, 0]], [[1, 1, 0, 0]])
    1.0
    """
    return _make_histogram(saliency, mask).compute_s_measure()


def e_measure(saliency: ImageLike, truth: ImageLike) -> float:
    """The enhanced-alignment measure of Fan et al. (IJCAI 2018): its mean over the thresholds.

    `saliency` and `truth` are H×W arrays, images or paths.

    >>> import numpy as np
    >>> round(e_measure(np.eye(100), np.eye(100)), 3)
    0.997
    """
    return _make_histogram(saliency, truth).compute_e_measure()


def weighted_f(saliency: ImageLike, truth: ImageLike) -> float:
    """The weighted F-measure (β² = 1) of Margolin, Zelnik-Manor and Tal (CVPR 2014).

    A false positive's weight rises from 1 to 2 with distance. An empty mask scores 0.

    `saliency` and `truth` are H×W arrays, images or paths.

    >>> round(weighted_f([[1, 0, 0, 0, 0, 1]], [[1, 0, 0, 0, 0, 0]]), 3)
    0.571
    """
    return _make_histogram(saliency, truth).compute_weighted_f()


def iou(saliency: ImageLike, mask: ImageLike) -> float:
    """Intersection over union of the mask and the min-max normalized map above 0.5.

    For another threshold, pass `saliency > threshold`. An empty mask scores 0.

    `saliency` and `mask` are H×W arrays, images or paths.

    >>> iou([[1, 1, 0, 0]], [[1, 0, 0, 0]])
    0.5
    """
    return _make_histogram(saliency, mask).compute_iou()

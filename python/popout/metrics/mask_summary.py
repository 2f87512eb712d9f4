"""All mask metrics of one map, and their means over a data set."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._files import ImageLike
from .ground_truth import Mask, read_mask
from .histogram import MaskHistogram
from .inputs import Float64Array, read_map
from .ranking import rank_pixels


@dataclass(frozen=True, eq=False)
class ObjectScores:
    """The scores of one map, or their means over many.

    Each curve has 256 entries: entry t is for the pixels whose normalized value is >= t / 255.
    `auc` and `false_positive_rate` are NaN for a mask that is empty or full.
    """

    s_measure: float
    mae: float
    auc: float
    iou: float
    precision: Float64Array
    recall: Float64Array
    false_positive_rate: Float64Array
    f_measure: Float64Array
    e_measure: float
    weighted_f: float
    max_f: float


def compute_object_scores(
    saliency: NDArray[Any], mask: Mask, *, with_weighted_f: bool = True
) -> ObjectScores:
    """The weighted F-measure dominates the run time, and is NaN unless `with_weighted_f`."""
    histogram, ranking = MaskHistogram(saliency, mask), rank_pixels(saliency, mask)
    return ObjectScores(
        histogram.compute_s_measure(),
        histogram.compute_mae(),
        ranking.compute_auc(),
        histogram.compute_iou(),
        *histogram.compute_curves(),
        histogram.compute_e_measure(),
        histogram.compute_weighted_f() if with_weighted_f else np.nan,
        ranking.compute_max_f(),
    )


def object_scores(saliency: ImageLike, mask: ImageLike) -> ObjectScores:
    """Compute every mask metric and curve of one map.

    `saliency` and `mask` are H×W arrays, images or paths.

    >>> scores = object_scores([[0.9, 0.6, 0.2, 0.0]], [[1, 0, 1, 0]])
    >>> scores.auc, round(scores.iou, 3)
    (0.75, 0.333)
    """
    return compute_object_scores(read_map(saliency), read_mask(mask))


def mean_scores(scores: Iterable[ObjectScores]) -> ObjectScores:
    """Average `object_scores` results as papers do: max F is the peak of the mean F curve.

    An empty or full mask is excluded from the AUC and false positive rate only.

    >>> mean_scores([object_scores([[1, 0]], [[1, 0]]), object_scores([[0, 1]], [[1, 0]])]).auc
    0.5
    """
    image_scores = list(scores)
    if not image_scores:
        raise ValueError("scores is empty: pass the object_scores of at least one image")
    means: dict[str, Any] = {}
    for field in fields(ObjectScores):
        values = np.array([getattr(score, field.name) for score in image_scores])
        is_defined = ~np.isnan(values).reshape(len(image_scores), -1).any(1)
        mean = (values[is_defined] if is_defined.any() else values).mean(0)
        means[field.name] = mean if mean.ndim else mean.item()
    means["max_f"] = float(means["f_measure"].max())
    return ObjectScores(**means)

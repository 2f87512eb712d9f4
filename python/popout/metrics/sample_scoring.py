"""Scoring of all the maps of one data set sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._files import ImageLike
from .dataset import Sample, annotate_errors
from .distribution import Distribution, make_truth_distribution
from .fixation_metrics import (
    FixationPool,
    find_fixation_positions,
    fixation_density,
    make_center_prior,
)
from .ground_truth import Mask, read_fixations, read_mask
from .inputs import Float64Array, read_map, read_values, reduce_channels
from .mask_summary import ObjectScores, compute_object_scores

type Method = Callable[[NDArray[Any]], ImageLike]

_MASK_METRICS = ("auc", "s_measure", "max_f", "mae", "iou", "e_measure", "weighted_f")


@dataclass(frozen=True)
class TruthOptions:
    """The settings for reading ground truth, which are common to all samples."""

    fixation_pool: FixationPool | None
    fixation_sigma: float | None
    mask_threshold: float | None


@dataclass(frozen=True)
class MapScores:
    """One map's scores. `object_scores` has its curves; None if the truth is only a density."""

    scores: dict[str, float]
    object_scores: ObjectScores | None
    is_resized: bool


def read_fixation_positions(sample: Sample) -> Float64Array:
    with annotate_errors(sample.truth["fixations"]):
        fixated = read_fixations(sample.truth["fixations"])
        if not fixated.any():
            raise ValueError("the fixation map is empty")
    return find_fixation_positions(fixated)


def score_sample(
    sample: Sample, methods: Sequence[Method], options: TruthOptions
) -> list[MapScores]:
    """The scores of each method, then of each directory of maps, and last of the center prior."""
    with annotate_errors(sample.image):
        image = read_values(sample.image, "image")
    truth = _GroundTruth(sample, image.shape[:2], options)
    with annotate_errors(sample.image):
        # Each method gets a copy, because a caller's function may modify its argument.
        results = [truth.score_map(method(image.copy())) for method in methods]
    for path in sample.maps:
        with annotate_errors(path):
            results.append(truth.score_map(path))
    return [*results, truth.score_map(truth.prior)]


class _GroundTruth:
    """An image's ground truth, read once for all its maps."""

    def __init__(self, sample: Sample, shape: tuple[int, ...], options: TruthOptions) -> None:
        self.prior = make_center_prior(shape)
        self._pool, sigma = options.fixation_pool, options.fixation_sigma
        self._mask: Mask | None = None
        self._density: Distribution | None = None
        for truth_type, path in sample.truth.items():
            with annotate_errors(path):
                values = read_values(path, "truth")
                if values.shape[:2] != shape:
                    sizes = [f"{width}x{height}" for height, width in (values.shape[:2], shape)]
                    raise ValueError(f"the ground truth is {sizes[0]}, but its image is {sizes[1]}")
                if truth_type == "masks" and options.mask_threshold is not None:
                    self._mask = Mask(reduce_channels(values) > options.mask_threshold)
                elif truth_type == "masks":
                    self._mask = read_mask(values)
                elif truth_type == "fixations":
                    self._mask = Mask(read_fixations(values))
                    if sigma or "densities" not in sample.truth:
                        self._density = make_truth_distribution(
                            fixation_density(self._mask.foreground, sigma)
                        )
                elif not sigma:
                    self._density = make_truth_distribution(read_map(values, "truth"))

    def score_map(self, source: ImageLike) -> MapScores:
        saliency = read_map(source)
        if is_resized := saliency.shape != self.prior.shape:
            saliency = _resize_map(saliency, self.prior.shape)
        object_scores = None
        if self._mask:
            object_scores = compute_object_scores(
                saliency, self._mask, with_weighted_f=not self._pool
            )
        if not self._density:
            return MapScores(
                {key: getattr(object_scores, key) for key in _MASK_METRICS},
                object_scores,
                is_resized,
            )
        prediction, scores = Distribution(saliency), {}
        if object_scores and self._mask and self._pool:
            fixated = self._mask.foreground
            baseline = Distribution(self.prior).compute_log_likelihood(fixated)
            scores = {
                "auc": object_scores.auc,
                "shuffled_auc": self._pool.compute_shuffled_auc(saliency, fixated),
                "nss": prediction.compute_nss(fixated),
                "information_gain": prediction.compute_log_likelihood(fixated) - baseline,
            }
        scores["cc"] = prediction.compute_cc(self._density)
        scores["sim"] = prediction.compute_sim(self._density)
        scores["kl"] = prediction.compute_kl(self._density)
        return MapScores(scores, object_scores, is_resized)


def _resize_map(saliency: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Resize bilinearly in floating point: rounding to integers would create ties and zeros."""
    values = saliency / 255 if saliency.dtype == np.uint8 else saliency.astype(np.float64)
    # Pillow has only float32, so the peak is scaled to 2**120, where the tails do not underflow.
    exponent = 120 - np.frexp(np.abs(values).max())[1]
    image = Image.fromarray(np.ldexp(values, exponent).astype(np.float32))
    image = image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    result: NDArray[Any] = np.ldexp(np.asarray(image, np.float64), -exponent)
    return result

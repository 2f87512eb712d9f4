"""The preprocessing and postprocessing shared by all methods."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .intensity_range import normalize_alpha, normalize_intensity
from .resampling import Floats, Size, resize, round_half_up

BLANK_RANGE = 2.5 / 255


@dataclass(frozen=True)
class WorkingImage:
    """An image after normalization, downsampling and alpha compositing."""

    rgb: Floats
    """h×w×3 in 0..1, at the working size, composited if the input had alpha."""
    alpha: Floats | None
    """H×W in 0..1, at the input's size."""
    input_size: Size

    @property
    def size(self) -> Size:
        return self.rgb.shape[0], self.rgb.shape[1]

    @property
    def is_blank(self) -> bool:
        return is_blank(self.rgb)


def is_blank(rgb: Floats) -> bool:
    """Return whether the range of each channel of `rgb` is at most 2.5 / 255."""
    return all(np.ptp(rgb[..., channel]) <= BLANK_RANGE for channel in range(3))


def compute_working_size(size: Size, work_pixels: int | None) -> Size:
    height, width = size
    ratio = 1 if work_pixels is None else min(1, math.sqrt(work_pixels / (height * width)))
    return max(1, round_half_up(height * ratio)), max(1, round_half_up(width * ratio))


def working_image(pixels: NDArray[Any], work_pixels: int | None) -> WorkingImage:
    """Convert H×W or H×W×(1 to 4) `pixels` to RGB in [0, 1] with at most about `work_pixels`."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise ValueError(f"image must have shape H×W or H×W×(1 to 4), got {pixels.shape}")
    input_size = pixels.shape[0], pixels.shape[1]
    size = compute_working_size(input_size, work_pixels)
    if pixels.shape[2] in (1, 3):
        alpha = None
        colors = resize(normalize_intensity(pixels, np.ones(input_size, bool)), size)
    else:
        alpha = normalize_alpha(pixels[..., -1], pixels[..., :-1])
        normalized = normalize_intensity(pixels[..., :-1], pixels[..., -1] > 0)
        colors = composite_on_background(
            resize(normalized * alpha[..., None], size), resize(alpha, size)
        )
    return WorkingImage(np.repeat(colors, 3 // colors.shape[2], axis=2), alpha, input_size)


def compute_tonal_range(rgb: Floats) -> tuple[float, float]:
    """Return the (minimum, maximum) of `rgb`, excluding the values of isolated pixels."""
    step = 2 if min(rgb.shape[:2]) > 2 else 0
    values, neighbors = rgb[step:, step:], rgb[: rgb.shape[0] - step, : rgb.shape[1] - step]
    min_value, max_value = (
        float(np.maximum(values, neighbors).min()),
        float(np.minimum(values, neighbors).max()),
    )
    return (min_value, max_value) if max_value - min_value > BLANK_RANGE else (0, 1)


def composite_on_background(premultiplied: Floats, alpha: Floats) -> Floats:
    """Composite over black, mid-gray or white, whichever is farthest from the visible colors."""
    visible = alpha > 0
    weights = alpha[visible].astype(np.float64)
    colors = premultiplied[visible] / weights[:, None]
    background_level = min(
        (0.0, 0.5, 1.0), key=lambda b: (weights / (0.01 + ((colors - b) ** 2).mean(1))).sum()
    )
    return premultiplied + np.float32(background_level) * (1 - alpha[..., None])


def centre_prior(size: Size, sigma: float) -> Floats:
    """Return a centered Gaussian of `size` with peak 1; `sigma` is a fraction of each side."""
    y, x = ((np.arange(length) + 0.5) / length - 0.5 for length in size)
    prior: Floats = np.exp(-(y[:, None] ** 2 + x**2) / (2 * sigma**2)).astype(np.float32)
    return prior


def postprocess_scores(
    scores: Floats | None,
    working: WorkingImage,
    center_sigma: float | None,
    normalize: bool,
    shape: Size | None,
) -> Floats:
    """Convert `scores` at the working size to the output map; None or constant gives zeros."""
    if scores is None or np.ptp(scores) <= 1e-5 * scores.max():
        return np.zeros(shape or working.input_size, np.float32)
    if not normalize:
        scores = scores / scores.mean()
    if center_sigma is not None:
        scores = scores * centre_prior(working.size, center_sigma)
    if normalize:
        scores = (scores - scores.min()) / (np.ptp(scores) or np.float32(1))
    return apply_alpha(resize(scores, shape or working.input_size), working)


def apply_alpha(saliency: Floats, working: WorkingImage) -> Floats:
    """Multiply a map by the input's alpha, resized to fit it."""
    if working.alpha is None:
        return saliency
    return saliency * resize(working.alpha, (saliency.shape[0], saliency.shape[1]))

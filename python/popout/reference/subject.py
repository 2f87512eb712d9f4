"""The main object: a model's logits, upsampled along the image's edges."""

import math
from typing import Literal

import numpy as np

from .._files import ImageLike, as_array
from .network_inference import SUBJECT_PREDICTORS, NetworkInference
from .pipeline import apply_alpha, working_image
from .resampling import Floats, Size, resize, round_half_up

SATURATION_LOGIT = 3.5
DEFAULT_WORK_PIXELS = 12_288
MAX_BOUNDARY_SCALE = 4
RIDGE = 5e-4


def subject(
    image: ImageLike,
    *,
    model: Literal["fast", "accurate"] = "fast",
    work_pixels: int | None = DEFAULT_WORK_PIXELS,
    shape: Size | None = None,
    threads: int | None = None,
) -> Floats:
    """`popout.subject` in plain NumPy: an H×W float32 map. `threads` is ignored.

    >>> import numpy as np
    >>> square = np.pad(np.ones((80, 80)), 80)
    >>> bool(subject(square)[120, 120] > 0.5)
    True
    """
    source = working_image(as_array(image), None)
    inference = NetworkInference(source.rgb, SUBJECT_PREDICTORS[model])
    logits = inference.refine_subject_roi().clip(-SATURATION_LOGIT, SATURATION_LOGIT)
    if model == "fast":
        logits = fill_uncertain_holes(logits)
    colors = inference.grid_image
    scale = min(math.sqrt((work_pixels or math.inf) / DEFAULT_WORK_PIXELS), MAX_BOUNDARY_SCALE)
    scaled_size = [round_half_up(length * scale) for length in inference.grid_size]
    height, width = map(int, np.clip(scaled_size, 1, source.size))
    if (height, width) != inference.grid_size:
        probability = resample_probability(logits, colors, source.rgb, (height, width))
        logits = SATURATION_LOGIT * (2 * probability - 1)
        colors = inference.make_image((height, width))
    probability = resample_probability(logits, colors, source.rgb, shape or source.size)
    return apply_alpha(probability, source)


def fill_uncertain_holes(logits: Floats) -> Floats:
    """Hysteresis: negate the negative logits that connect to no border or saturated background."""
    background, pixel_count = logits <= -SATURATION_LOGIT, -1
    while pixel_count != (pixel_count := int(background.sum())):
        padded = np.pad(background, 1, constant_values=True)
        neighbors = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        background = neighbors.any((2, 3)) & (logits < 0)
    return np.where(background, logits, abs(logits))


def resample_probability(logits: Floats, colors: Floats, source: Floats, shape: Size) -> Floats:
    """Return probabilities at `shape`. `colors` is the image `source` at the size of `logits`."""
    height, width = np.clip(shape, logits.shape, source.shape[:2])
    if (height, width) != logits.shape:
        logits = apply_guided_filter(logits, colors, resize(source, (height, width)))
    return resize(compute_probability(logits), shape)


def apply_guided_filter(logits: Floats, rgb: Floats, guide: Floats) -> Floats:
    """Fit `logits` linearly to `rgb` in each 3×3 window, and evaluate those models on `guide`."""
    padded = np.pad(np.dstack([rgb, logits]).astype(np.float64), ((1, 1), (1, 1), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    samples = windows.reshape(*logits.shape, 4, 9)
    mean = samples.mean(3, keepdims=True)
    covariance = (samples - mean) @ (samples - mean).swapaxes(2, 3) / 9
    gains = np.linalg.solve(covariance[..., :3, :3] + RIDGE * np.eye(3), covariance[..., :3, 3:])
    offset = mean[..., 3, :] - (gains * mean[..., :3, :]).sum(2)
    models = resize(np.dstack([gains[..., 0], offset]).astype(np.float32), guide.shape[:2])
    filtered: Floats = (models[..., :3] * guide).sum(2) + models[..., 3]
    return filtered


def compute_probability(logits: Floats) -> Floats:
    """Approximate the sigmoid by a smoothstep that is exactly 0 and 1 beyond ±SATURATION_LOGIT."""
    t = (logits / SATURATION_LOGIT).clip(-1, 1)
    probability: Floats = (0.5 + t * (15 + t * t * (3 * t * t - 10)) / 16).clip(0, 1)
    return probability

"""Fixation prediction: the fast model's gaze density, and the rarity of whitened color patches."""

import math
from dataclasses import replace

import numpy as np

from .._files import ImageLike, as_array
from .color import principal_colours, to_lab
from .network_inference import GAZE_PREDICTOR, NetworkInference
from .patches import average_over_scales, patch_distances
from .pipeline import compute_working_size, is_blank, postprocess_scores, working_image
from .resampling import Floats, Size, box_blur, gaussian_blur, resize
from .subject import DEFAULT_WORK_PIXELS

PATCH_SIZE = 5
SCALES = (1, 0.5, 0.25)
EDGE_DISCOUNT = 0.25
RARITY_WEIGHT = 0.6


def attention(
    image: ImageLike,
    *,
    blur: float = 0.025,
    center_sigma: float | None = None,
    normalize: bool = True,
    work_pixels: int | None = DEFAULT_WORK_PIXELS,
    shape: Size | None = None,
    threads: int | None = None,
) -> Floats:
    """`popout.attention` in plain NumPy: an H×W float32 map. `threads` is ignored.

    >>> import numpy as np
    >>> attention(np.eye(40)).shape
    (40, 40)
    """
    source = working_image(as_array(image), None)
    inference = NetworkInference(source.rgb, GAZE_PREDICTOR)
    rgb = inference.make_image(compute_working_size(source.size, work_pixels))
    scores = None
    if not is_blank(rgb):
        scores = average_over_scales(whiten_colors(rgb), SCALES, PATCH_SIZE, compute_patch_rarity)
    if scores is not None and np.ptp(scores) > 1e-5 * scores.max():
        # Blurring the logarithms favors a large rare region over a single very rare pixel.
        scores = RARITY_WEIGHT * scores + resize(inference.logits, rgb.shape[:2])
        scores = np.exp(gaussian_blur(scores, blur * math.sqrt(scores.size)))
    return postprocess_scores(scores, replace(source, rgb=rgb), center_sigma, normalize, shape)


def whiten_colors(rgb: Floats) -> Floats:
    """Return the principal components of Lab, each divided by sqrt(variance + 1)."""
    colors, variances = principal_colours(to_lab(rgb))
    colors /= np.sqrt(variances + 1).astype(np.float32)
    return colors


def compute_patch_rarity(colors: Floats) -> Floats:
    """Return the mean log distance of the patches that cover each pixel, at one scale: H×W."""
    distance = patch_distances(colors, PATCH_SIZE, variance=1, ridge=0.001)
    # A straight edge is far from the mean patch, but fixations favor corners and blobs.
    discount = EDGE_DISCOUNT * np.log(0.04 + compute_straight_edge_energy(colors))
    return box_blur(np.log(1 + distance) - discount, PATCH_SIZE)


def compute_straight_edge_energy(colors: Floats) -> Floats:
    """Return the difference between the eigenvalues of each patch's structure tensor: H×W."""
    padded = np.pad(colors, ((1, 1), (1, 1), (0, 0)), mode="reflect")
    dx = (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2
    dy = (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2
    cosine = box_blur((dx**2 - dy**2).sum(2), PATCH_SIZE)
    sine = box_blur((2 * dx * dy).sum(2), PATCH_SIZE)
    energy: Floats = np.hypot(cosine, sine)
    return energy

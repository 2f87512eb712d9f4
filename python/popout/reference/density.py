"""Sidibé and Mériaudeau's method: a patch is salient where the patch density is low."""

from collections.abc import Sequence
from functools import partial

from .._files import ImageLike, as_array
from .color import to_lab
from .patches import average_over_scales, patch_distances
from .pipeline import postprocess_scores, working_image
from .resampling import Floats, Size


def density(
    image: ImageLike,
    *,
    patch_size: int = 9,
    variance: float = 0.95,
    scales: Sequence[float] = (1, 0.5, 0.25),
    color_space: str = "rgb",
    center_sigma: float | None = 0.28,
    normalize: bool = True,
    work_pixels: int | None = 160_000,
    shape: Size | None = None,
    threads: int | None = None,
) -> Floats:
    """`popout.density` in plain NumPy: an H×W float32 map. `threads` is ignored.

    >>> import numpy as np
    >>> density(np.eye(40)).shape
    (40, 40)
    """
    if color_space not in ("rgb", "lab"):
        raise ValueError(f"color_space must be 'rgb' or 'lab', got {color_space!r}")
    working = working_image(as_array(image), work_pixels)
    colors = to_lab(working.rgb) if color_space == "lab" else working.rgb
    score = partial(patch_distances, patch_size=patch_size, variance=variance, ridge=1e-6)
    scores = None if working.is_blank else average_over_scales(colors, scales, patch_size, score)
    return postprocess_scores(scores, working, center_sigma, normalize, shape)

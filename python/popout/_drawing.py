"""Conversion of maps and images to 8 bits for display."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._files import ImageLike, as_decoded_image
from ._files.arrays import has_alpha

OPACITY = 0.6
# Chunks of this many pixels keep NumPy's temporaries in the cache.
_CHUNK_PIXEL_COUNT = 1 << 16


def overlay(
    image: ImageLike, saliency: ArrayLike, opacity: float = OPACITY, *, threads: int | None = None
) -> NDArray[np.uint8]:
    """Draw a saliency map over its image as a heat map.

    Args:
        image: An array, a Pillow image or a path. Transparent pixels are shown over mid-gray.
        saliency: A non-negative map of any size, which covers the whole image. The colormap
            spans 0 to max(1, saliency.max()).
        opacity: The weight of the heat map, from 0 (only the image) to 1 (only the map).
        threads: The maximum thread count. The default is all available cores.

    Returns:
        An H×W×3 uint8 RGB array.

    >>> import numpy as np, popout
    >>> image = np.zeros((120, 160, 3), np.uint8)
    >>> image[40:80, 60:100] = (220, 30, 30)
    >>> overlay(image, popout.attention(image)).shape
    (120, 160, 3)
    """
    return _core.overlay(as_decoded_image(image).display_pixels, saliency, opacity, threads)


def quantize_to_uint8(saliency: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Round an H×W map in [0, 1] to uint8 in [0, 255]."""
    result = np.empty(saliency.shape, np.uint8)
    row_count = max(1, _CHUNK_PIXEL_COUNT // saliency.shape[1])
    for top in range(0, len(saliency), row_count):
        rows = slice(top, top + row_count)
        result[rows] = saliency[rows] * np.float32(255) + np.float32(0.5)
    return result


def flatten(
    pixels: NDArray[np.uint8], background_color: Sequence[int], threads: int | None = 1
) -> NDArray[np.uint8]:
    """Composite RGBA or gray-alpha `pixels` over `background_color`, and return H×W×3 RGB."""
    return _core.flatten(
        pixels if pixels.shape[2] == 4 else _core.to_uint8(pixels), background_color, threads
    )


def mask_to_ellipse(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Add alpha to `pixels` if they have none, and clear them outside the inscribed ellipse."""
    result = (
        pixels.copy()
        if has_alpha(pixels)
        else np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    )
    height, width = result.shape[:2]
    y, x = (np.linspace(1 / n - 1, 1 - 1 / n, n, dtype=np.float32) for n in (height, width))
    # The implicit function over its gradient is the distance to the edge, in pixels.
    gradient = 4 * np.hypot(x / width, y[:, None] / height) + np.float32(1e-9)
    coverage = np.clip((1 - x**2 - y[:, None] ** 2) / gradient + 0.5, 0, 1)
    result[..., -1] = result[..., -1] * coverage + 0.5
    result[result[..., -1] == 0] = 0
    return result

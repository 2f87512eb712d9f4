"""Cropping and Lanczos resizing of pixels of any dtype."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .. import _core
from .arrays import has_alpha
from .jpeg import Area, Size

# Pillow first box-filters down to this multiple of the output size, which is not visible from 3.
_REDUCING_GAP = 3


def crop_and_resize(
    pixels: NDArray[Any], area: Area, size: Size | None, threads: int | None = None
) -> NDArray[Any]:
    """Crop `pixels` to `area`, and resize to `size` (width, height) unless it is None."""
    left, top = math.floor(area[0]), math.floor(area[1])
    pixels = pixels[top : math.ceil(area[3]), left : math.ceil(area[2])]
    area = (area[0] - left, area[1] - top, area[2] - left, area[3] - top)
    if size is None or area == (0, 0, *size):
        return pixels
    if pixels.dtype != np.uint8:
        return _resize_high_bit_depth(pixels, area, size)
    return _resize_uint8(pixels, area, size, threads)


def compute_square_pixel_size(size: Size, pixel_aspect: float) -> Size | None:
    """`size` with its axis of lower resolution upsampled, or None if the pixels are square."""
    if pixel_aspect == 1:
        return None
    return round(size[0] * max(pixel_aspect, 1)), round(size[1] / min(pixel_aspect, 1))


def _resize_uint8(
    pixels: NDArray[Any], area: Area, size: Size, threads: int | None
) -> NDArray[Any]:
    """Resize a transposed or mirrored view in its storage order, which avoids copying it."""
    left, top, right, bottom = area
    row_stride, column_stride = pixels.strides[:2]
    if abs(row_stride) < abs(column_stride):
        transposed = pixels.swapaxes(0, 1)
        return _resize_uint8(transposed, (top, left, bottom, right), size[::-1], threads).swapaxes(
            0, 1
        )
    if column_stride < 0:
        width = pixels.shape[1]
        area = (width - right, top, width - left, bottom)
        return _resize_uint8(pixels[:, ::-1], area, size, threads)[:, ::-1]
    if not pixels[0].flags.c_contiguous:
        pixels = np.ascontiguousarray(pixels)
    return _core.resize_lanczos(pixels, area, size, threads).reshape(size[::-1] + pixels.shape[2:])


def _resize_high_bit_depth(pixels: NDArray[Any], area: Area, size: Size) -> NDArray[Any]:
    """Resize each channel as a float32 plane, with premultiplied alpha."""
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float32)
    min_values, max_values = planes.min(axis=(1, 2)), planes.max(axis=(1, 2))
    if has_alpha(pixels):
        planes[:-1] *= planes[-1]
    settings = (size, Image.Resampling.LANCZOS, area, _REDUCING_GAP)
    resized = np.dstack(
        [np.asarray(Image.fromarray(plane).resize(*settings), float) for plane in planes]
    )
    if has_alpha(pixels):
        resized[..., :-1] /= np.where(resized[..., -1:] > 0, resized[..., -1:], np.inf)
    # Lanczos overshoots at edges, which would wrap integers and change a float image's range.
    resized = resized.clip(min_values, max_values).reshape(size[::-1] + pixels.shape[2:])
    return (resized if pixels.dtype.kind == "f" else resized.round()).astype(pixels.dtype)

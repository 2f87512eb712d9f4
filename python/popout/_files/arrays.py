"""Pixel arrays: conversion to H×W or H×W×C, and their channel layout."""

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_MAX_CHANNEL_COUNT = 4


def to_pixels(image: Any) -> NDArray[Any]:
    """Convert an array or a tensor to channels-last, and a mask to alpha. Only masks copy."""
    if type(image) is np.ndarray:
        return _move_channels_last(image)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(image, torch.Tensor):
        # NumPy has no bfloat16.
        image = (image.float() if image.dtype == torch.bfloat16 else image).numpy(force=True)
    pixels = _move_channels_last(np.asarray(image))
    if pixels.dtype == object:
        raise TypeError(
            "image must be an array, a PIL image, a path, or a file's bytes or binary file "
            f"object, got {type(image).__name__}"
        )
    if np.ma.isMaskedArray(image) and np.ma.is_masked(image) and _has_image_layout(pixels):
        return _convert_mask_to_alpha(pixels, _move_channels_last(np.ma.getmaskarray(image)))
    return pixels


def has_alpha(pixels: NDArray[Any]) -> bool:
    return pixels.shape[2:] in ((2,), (4,))


def is_gray(pixels: NDArray[Any]) -> bool:
    return pixels.shape[2:] < (3,)


def get_max_value(dtype: np.dtype[Any]) -> int:
    """The value of white and of opaque alpha in a file of this dtype."""
    return int(np.iinfo(dtype).max) if dtype.kind in "iu" else 1


def quantize(values: NDArray[Any], dtype: DTypeLike, max_value: float = 1) -> NDArray[Any]:
    """Map [0, `max_value`] to the full range of `dtype`, with clipping and rounding."""
    dtype = np.dtype(dtype)
    scaled = (values / np.float32(max_value)).clip(0, 1) * get_max_value(dtype)
    return np.asarray(scaled if dtype.kind == "f" else scaled.round(), dtype)


def merge_channels(colors: NDArray[Any], alpha: NDArray[Any] | None) -> NDArray[Any]:
    """Join H×W×C `colors` and H×W `alpha`, in the dtype of `colors`. One channel gives H×W."""
    if alpha is None:
        return colors[..., 0] if colors.shape[2] == 1 else colors
    if alpha.dtype != colors.dtype:
        alpha = quantize(alpha, colors.dtype, get_max_value(alpha.dtype))
    return np.dstack([colors, alpha])


def _move_channels_last(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 3 and 0 < array.shape[0] <= _MAX_CHANNEL_COUNT < array.shape[2]:
        return array.transpose(1, 2, 0)
    return array


def _has_image_layout(array: NDArray[Any]) -> bool:
    has_image_shape = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= _MAX_CHANNEL_COUNT)
    return has_image_shape and array.dtype.kind in "buif"


def _convert_mask_to_alpha(pixels: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[Any]:
    if has_alpha(pixels):
        pixels = pixels.copy()
    else:
        # The core treats an alpha of 1 as opaque in every dtype except uint8.
        opaque = 255 if pixels.dtype == np.uint8 else 1
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], opaque, pixels.dtype)])
    # Zero the colors too, because masked values are often NaN.
    pixels[np.atleast_3d(mask).any(axis=2)] = 0
    return pixels

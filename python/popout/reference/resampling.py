"""Resizing and blurring, on H×W or H×W×C float arrays."""

import math

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Size = tuple[int, int]


def round_half_up(value: float) -> int:
    return math.floor(value + 0.5)


def resize(values: Floats, size: Size) -> Floats:
    """Resize `values` to `size`: area averaging to downsample an axis, linear to upsample it."""
    for axis, length in enumerate(size):
        if length < values.shape[axis]:
            values = _downsample_axis(values, axis, length)
        elif length > values.shape[axis]:
            values = _upsample_axis(values, axis, length)
    return np.ascontiguousarray(values)


def _downsample_axis(values: Floats, axis: int, length: int) -> Floats:
    count = values.shape[axis]
    edges = np.linspace(0, count, length + 1)[:, None]
    pixels = np.arange(count)
    overlap = np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)
    weights = (overlap.clip(0) * (length / count)).astype(np.float32)
    return np.moveaxis(np.tensordot(weights, values, (1, axis)), 0, axis)


def _upsample_axis(values: Floats, axis: int, length: int) -> Floats:
    count = values.shape[axis]
    position = ((np.arange(length) + 0.5) * count / length - 0.5).clip(0, count - 1)
    lower = position.astype(np.intp)
    weight = (position - lower).astype(np.float32).reshape(-1, *[1] * (values.ndim - axis - 1))
    first = values.take(lower, axis)
    second = values.take(np.minimum(lower + 1, count - 1), axis)
    upsampled: Floats = first + weight * (second - first)
    return upsampled


def gaussian_blur(plane: Floats, sigma: float) -> Floats:
    """Blur an H×W `plane` with a Gaussian truncated at 4·`sigma`, using reflect padding."""
    radius = round_half_up(4 * sigma)
    if radius == 0:
        return plane
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return _apply_separable_filter(plane, kernel / kernel.sum())


def box_blur(plane: Floats, kernel_size: int) -> Floats:
    """Return the mean over the odd `kernel_size` square at each pixel, using reflect padding."""
    return _apply_separable_filter(plane, np.full(kernel_size, 1 / kernel_size))


def _apply_separable_filter(plane: Floats, kernel: Doubles) -> Floats:
    padded = np.pad(plane, kernel.size // 2, mode="reflect")
    for axis in (0, 1):
        windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.size, axis)
        padded = windows @ kernel.astype(np.float32)
    return padded

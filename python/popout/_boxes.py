"""Validation of box and size arguments."""

import operator
import reprlib
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike, NDArray

lazy from ._files.source import check_pixel_limit

# Normalized coordinates lie in [0, 1], but detectors overshoot at the image border.
_MAX_NORMALIZED_COORDINATE = 1.5


def to_integer_boxes(name: str, boxes: ArrayLike) -> list[list[int]]:
    """Convert the argument `name` to (left, top, right, bottom) boxes in the range of int32.

    Floats, as detectors return, are rounded outward. Raises ValueError for normalized coordinates.
    """
    if isinstance(boxes, tuple) and not boxes:  # The default, which need not pay for NumPy calls.
        return []
    coordinates = _read_coordinates(name, boxes)
    is_tiny = (np.abs(coordinates) < _MAX_NORMALIZED_COORDINATE).all(1)
    is_normalized = is_tiny & (coordinates % 1).any(1)
    # Floats such as (0.0, 0.0, 1.0, 1.0) are normalized too, unless other boxes are in pixels.
    if is_normalized.any() or (is_tiny.size and is_tiny.all() and _has_float_dtype(boxes)):
        raise ValueError(
            f"{name} must be in pixels, got {tuple(coordinates[is_normalized.argmax()].tolist())}, "
            "which looks like fractions of the image: multiply by its width and height"
        )
    rounded = np.hstack([np.floor(coordinates[:, :2]), np.ceil(coordinates[:, 2:])])
    return [[int(value) for value in box] for box in rounded.clip(-(2**31), 2**31 - 1)]


def to_integer_size(size: tuple[int, int]) -> tuple[int, int]:
    """Validate the (width, height) of an output image, and return it as Python integers."""
    message = f"size must be (width, height), two positive integers, got {reprlib.repr(size)}"
    try:
        width, height = map(operator.index, size)
    except TypeError as error:
        raise TypeError(message) from error
    except ValueError as error:
        raise ValueError(message) from error
    if min(width, height) < 1:
        raise ValueError(message)
    check_pixel_limit(width * height, f"size {width}×{height}")
    return width, height


def _read_coordinates(name: str, boxes: ArrayLike) -> NDArray[np.float64]:
    with suppress(TypeError, ValueError):
        coordinates = np.atleast_2d(np.asarray(boxes, float))
        if coordinates.size == 0:
            return coordinates.reshape(0, 4)
        if coordinates.shape[1:] == (4,) and np.isfinite(coordinates).all():
            return coordinates
    raise ValueError(
        f"{name} must be a list of boxes, each four finite numbers (left, top, right, bottom), "
        f"got {reprlib.repr(boxes)}"
    )


def _has_float_dtype(boxes: ArrayLike) -> bool:
    return np.asarray(boxes).dtype.kind == "f"

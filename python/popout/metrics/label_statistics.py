"""Spatial statistics that distinguish a label image from a soft-edged or lossy mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .inputs import BoolArray

# Integers up to this are labels, whatever their layout: no soft edge has so few levels.
_MAX_SMALL_LABEL = 7
# The relative variation within a plateau, and its minimum value as a fraction of the maximum.
_PLATEAU_TOLERANCE = 0.12
_MIN_PLATEAU_FRACTION = 0.1


def select_flat_pixels(plane: NDArray[Any]) -> BoolArray:
    """Return the pixels that equal their left and upper neighbors."""
    flat = np.zeros(plane.shape, bool)
    flat[1:, 1:] = (plane[1:, 1:] == plane[1:, :-1]) & (plane[1:, 1:] == plane[:-1, 1:])
    return flat


def is_piecewise_constant(plane: NDArray[Any]) -> bool:
    """Return whether the edges of `plane` are steps between labels, not ramps or ringing."""
    if plane.max() <= _MAX_SMALL_LABEL and not (plane % 1).any():
        return True
    step_count = ramp_count = 0
    for rows in plane, plane.T:
        is_step = rows[1:] != rows[:-1]
        step_count += int(np.count_nonzero(is_step))
        # Three different values in a row. A line of one pixel on a uniform background has two.
        ramp_count += int(np.count_nonzero(is_step[1:] & is_step[:-1] & (rows[2:] != rows[:-2])))
    return 4 * ramp_count <= step_count or np.unique(plane).size <= 4


def find_lowest_plateau(plane: NDArray[Any]) -> float:
    """Return the value of the darkest nearly constant nonzero region, or else the maximum."""
    values = plane.astype(np.float32)
    max_value = float(values.max())
    if min(values.shape) < 3:
        return max_value
    height, width = values.shape
    windows = [values[y : height - 2 + y, x : width - 2 + x] for y in range(3) for x in range(3)]
    local_min, local_max = np.minimum.reduce(windows), np.maximum.reduce(windows)
    is_plateau = local_min > np.maximum(
        (1 - _PLATEAU_TOLERANCE) * local_max, _MIN_PLATEAU_FRACTION * max_value
    )
    plateau_values = local_max[is_plateau]
    return float(np.percentile(plateau_values, 1)) if plateau_values.size else max_value


def is_boundary_band(
    band: BoolArray, inside: BoolArray, outside: BoolArray, min_inner_size: float = 1
) -> bool:
    """Return whether `band` separates the regions of `inside` from `outside`.

    The area of `inside` must exceed `min_inner_size` times its boundary with `band`, which rules
    out a soft edge, where `inside` would itself be a thin line.
    """
    inner_length, outer_length = _count_adjacent(band, inside), _count_adjacent(band, outside)
    total_length = inner_length + outer_length + _count_adjacent(inside, outside)
    is_solid = int(np.count_nonzero(inside)) > min_inner_size * inner_length
    return min(inner_length, outer_length) > total_length / 3 and is_solid


def _count_adjacent(a: BoolArray, b: BoolArray) -> int:
    """Count the 4-connected pixel pairs with one pixel in `a` and the other in `b`."""
    pairs = (a[1:], b[:-1]), (a[:-1], b[1:]), (a[:, 1:], b[:, :-1]), (a[:, :-1], b[:, 1:])
    return sum(int(np.count_nonzero(first & second)) for first, second in pairs)

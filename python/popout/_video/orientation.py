"""Conversion between the stored and the display orientation of frames."""

from collections.abc import Buffer
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._crops import Box


@dataclass(frozen=True)
class Orientation:
    """A display matrix, as an optional transpose followed by a step of ±1 along each axis."""

    is_transposed: bool = False
    row_step: int = 1
    column_step: int = 1
    display_matrix: tuple[int, ...] | None = None

    @classmethod
    def from_side_data(cls, side_data: Buffer | None) -> Self:
        if side_data is None:
            return cls()
        # The stored pixel (x, y) is displayed at (a·x + c·y, b·x + d·y). The translation is
        # dropped, because it depends on the frame size and players recompute it.
        a, b, _, c, d, *_ = np.frombuffer(bytes(side_data), np.int32).tolist()
        is_transposed = abs(b) > abs(a)
        row_scale, column_scale = (b, c) if is_transposed else (d, a)
        matrix = (a, b, 0, c, d, 0, 0, 0, 1 << 30)
        return cls(is_transposed, -1 if row_scale < 0 else 1, -1 if column_scale < 0 else 1, matrix)

    def transpose_pair(self, pair: tuple[int, int]) -> tuple[int, int]:
        """Convert a shape or size from stored to display orientation, or the reverse."""
        return pair[::-1] if self.is_transposed else pair

    def to_display(self, stored: NDArray[Any]) -> NDArray[Any]:
        """Return a view of an H×W or H×W×C array in display orientation."""
        transposed = stored.swapaxes(0, 1) if self.is_transposed else stored
        return transposed[:: self.row_step, :: self.column_step]

    def to_stored(self, displayed: NDArray[Any]) -> NDArray[Any]:
        """The inverse of `to_display`."""
        flipped = displayed[:: self.row_step, :: self.column_step]
        return flipped.swapaxes(0, 1) if self.is_transposed else flipped

    def to_stored_box(self, box: Box, display_size: tuple[int, int]) -> Box:
        """Convert `box`, in a displayed frame of `display_size`, to stored coordinates."""
        (left, top, right, bottom), (width, height) = box, display_size
        if self.column_step < 0:
            left, right = width - right, width - left
        if self.row_step < 0:
            top, bottom = height - bottom, height - top
        return Box(*self.transpose_pair((left, top)), *self.transpose_pair((right, bottom)))

"""Detection of black letterbox and pillarbox bars over the frames of a scene.

A bar ends in a straight, sharp edge at a constant depth, and has another bar opposite. These
conditions distinguish it from a dark background.
"""

from array import array
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from .._crops import Box
from .conversion import FrameConverter
from .properties import VideoProperties

_SAMPLES_PER_LINE = 64
# On a scale of 0 to 255. It allows for compression noise.
_MAX_BLACK_LEVEL = 16
# A line is black if less than the first fraction of it is not, and is content if more than the
# second is. Subtitles and logos in a bar are in between.
_BLACK_LINE_FRACTION, _CONTENT_LINE_FRACTION = 0.05, 0.5
_MAX_BAR_FRACTION = 0.45
# Scaling and ringing blur a bar's edge over this fraction of the frame, or 2 pixels.
_EDGE_WIDTH_FRACTION = 1 / 270
# The fraction of a scene's frames in which a pair of bars must be black.
_MIN_FRAME_FRACTION = 0.75


class LetterboxDetector:
    """Accumulates the depth of the black border on each side of frames, in display pixels."""

    def __init__(self, properties: VideoProperties) -> None:
        self._properties = properties
        width, height = properties.size
        samplers = (
            FrameConverter("gray", (width, _SAMPLES_PER_LINE), interpolation="POINT"),
            FrameConverter("gray", (_SAMPLES_PER_LINE, height), interpolation="POINT"),
        )
        # For the displayed columns, then rows.
        self._samplers = samplers[::-1] if properties.orientation.is_transposed else samplers
        # For each frame, axis and side: the border's depth, and whether it ends in a sharp edge.
        self._borders = array("i")

    def add_frame(self, frame: av.VideoFrame) -> None:
        for axis, sample in enumerate(self._samplers):
            gray = self._properties.orientation.to_display(sample(frame).to_ndarray())
            coverage = (gray > _MAX_BLACK_LEVEL).view(np.uint8).sum(
                axis, np.uint8
            ) / _SAMPLES_PER_LINE
            self._borders.extend(_measure_border(coverage, allow_subtitles=False))
            self._borders.extend(_measure_border(coverage[::-1], allow_subtitles=axis == 1))

    def find_content_boxes(self, scenes: list[slice]) -> list[Box]:
        """The area inside the bars for each of `scenes`, which index the added frames."""
        borders = np.asarray(self._borders).reshape(-1, 2, 2, 2)
        # A scene that is too dark to show an edge can have the bars of the rest of the video.
        default_depths = [_find_edge_depths(borders[:, axis]) for axis in (0, 1)]
        width, height = self._properties.display_size
        boxes = []
        for scene in scenes:
            left, right = _find_bars(borders[scene, 0], default_depths[0], width)
            top, bottom = _find_bars(borders[scene, 1], default_depths[1], height)
            boxes.append(Box(left, top, width - right, height - bottom))
        return boxes


def _compute_edge_width(length: int) -> int:
    return max(2, round(_EDGE_WIDTH_FRACTION * length))


def _find_first(flags: NDArray[np.bool_]) -> int:
    """The index of the first True, or the length if there is none."""
    return int(flags.argmax()) if flags.any() else len(flags)


def _measure_border(coverage: NDArray[np.float64], *, allow_subtitles: bool) -> tuple[int, bool]:
    """The depth and sharpness of a border, from the non-black fraction of each line inwards."""
    depth = _find_first(coverage > _CONTENT_LINE_FRACTION)
    last_black_line = depth - _compute_edge_width(len(coverage))
    is_sharp = bool(
        last_black_line >= 0
        and depth <= _MAX_BAR_FRACTION * len(coverage)
        and coverage[last_black_line] < _BLACK_LINE_FRACTION
    )
    if is_sharp or allow_subtitles:
        return depth, is_sharp
    return _find_first(coverage >= _BLACK_LINE_FRACTION), False


def _find_edge_depths(borders: NDArray[Any]) -> list[int]:
    """The median depth of the sharp edges on each side, or 0. `borders` is frames × 2 × 2."""
    sharp_depths = (
        np.sort(depths[is_sharp > 0]) for depths, is_sharp in borders.transpose(1, 2, 0)
    )
    return [int(depths[len(depths) // 2]) if len(depths) else 0 for depths in sharp_depths]


def _find_bars(borders: NDArray[Any], default_depths: list[int], length: int) -> tuple[int, int]:
    """The depths of two opposite bars along an axis of `length` pixels, or (0, 0)."""
    depths = _find_edge_depths(borders)
    first, second = depths if any(depths) else default_depths
    # An edge that dark content hides is assumed to mirror the opposite one.
    bars = first or second, second or first
    min_depths = np.maximum(1, np.subtract(bars, _compute_edge_width(length)))
    is_black = (borders[..., 0] >= min_depths).all(axis=1)
    return bars if is_black.mean() >= _MIN_FRAME_FRACTION else (0, 0)

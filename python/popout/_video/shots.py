"""Shot boundary detection. The crop window jumps between shots, and moves smoothly within one."""

from array import array
from itertools import pairwise
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from .._stream import Stream
from .conversion import FrameConverter

# If a scene returns within this time, the interruption was a flash and not a cut.
_MAX_FLASH_SECONDS = 0.25
# Fewer frames between two cuts are motion blur or a transition.
_MIN_SHOT_FRAMES = 3
# A frame difference is abrupt if it is this many times every other within `_MAX_FLASH_SECONDS`.
_CUT_DIFFERENCE_RATIO = 2
# The minimum mean squared difference of a cut: 1% of the frame changes by 30 levels. That is more
# than the flicker of a keyframe.
_MIN_CUT_DIFFERENCE = 0.01 * 30**2
_THUMBNAIL_SIZE = 128, 96
# The minimum time between analyses: every third frame at 24 to 30 frames/s, which matches the
# planner's step. A fast scene needs every other frame, to stay in the range of the optical flow.
_SLOW_INTERVAL_SECONDS, _FAST_INTERVAL_SECONDS = 0.095, 0.06
# The maximum mean squared frame difference of a slow scene.
_MAX_SLOW_DIFFERENCE = 10**2
# A frame whose difference is this many times the previous one's may start a shot, so is analyzed.
_ANALYSIS_DIFFERENCE_RATIO = 1.25
# The best window positions before and after an abrupt difference are compared over both intervals.
# The first rejects continuous motion, and the second rejects a brief error of the map.
_DISPLACEMENT_SECONDS = 0.1, 0.5


class ShotDetector:
    """Selects the frames to analyze, and splits a video into scenes and those into shots.

    A scene ends at a cut that `Stream` detects, which changes most of the frame. A cut between
    shots with the same background is an abrupt frame difference that displaces the subject.
    """

    def __init__(self) -> None:
        self.times = array("d")
        """The time of each frame, in seconds."""
        self._differences = array("f")
        self._make_thumbnail = FrameConverter("rgb24", _THUMBNAIL_SIZE, interpolation="POINT")
        self._last_thumbnail: NDArray[Any] | None = None
        self._last_image: NDArray[Any] | None = None
        self._analysis_times = array("d")
        self._scene_times: list[float] = []
        # The image before a recent cut, the cut's time, and the length of `_scene_times` then.
        self._possible_flash: tuple[NDArray[Any], float, int] | None = None

    def add_frame(self, frame: av.VideoFrame) -> bool:
        """Record the next frame, and return whether to analyze it and call `add_analysis`."""
        time, last_thumbnail = frame.time or 0, self._last_thumbnail
        thumbnail = self._last_thumbnail = self._make_thumbnail(frame).to_ndarray().astype("f4")
        # Squaring makes a large local change outweigh a small global one.
        difference = 0 if last_thumbnail is None else np.square(thumbnail - last_thumbnail).mean()
        is_slow = difference <= _MAX_SLOW_DIFFERENCE
        interval = _SLOW_INTERVAL_SECONDS if is_slow else _FAST_INTERVAL_SECONDS
        should_analyze = (
            not self.times
            or time >= self._analysis_times[-1] + interval
            or difference
            > max(_ANALYSIS_DIFFERENCE_RATIO * self._differences[-1], _MIN_CUT_DIFFERENCE)
        )
        self.times.append(time)
        self._differences.append(difference)
        if should_analyze:
            self._analysis_times.append(time)
        return bool(should_analyze)

    def add_analysis(self, time: float, image: NDArray[Any], *, new_scene: bool) -> None:
        """Record the RGB `image` of the next selected frame, and `Stream.new_scene` after it."""
        if self._possible_flash and time - self._possible_flash[1] > _MAX_FLASH_SECONDS:
            self._possible_flash = None
        if new_scene and self._possible_flash and _is_same_scene(self._possible_flash[0], image):
            del self._scene_times[self._possible_flash[2] :]
            self._possible_flash = None
        elif new_scene and self._last_image is not None:
            if self._possible_flash is None:
                self._possible_flash = self._last_image, time, len(self._scene_times)
            self._scene_times.append(time)
        self._last_image = image

    def get_analysis_indexes(self) -> NDArray[np.intp]:
        """For each frame, the index of the latest analysis at or before it."""
        return np.searchsorted(self._analysis_times, self.times, side="right") - 1

    def find_scenes(self) -> list[slice]:
        """The frame indexes of each scene."""
        return _split_at(np.searchsorted(self.times, self._scene_times).tolist(), len(self.times))

    def find_shots(
        self, scene: slice, scores: NDArray[np.float32], min_displacement: float
    ) -> list[slice]:
        """The frame indexes of each shot, relative to the start of `scene`.

        `scores` is the scene's frames × window positions. `min_displacement` is in positions.
        """
        times, differences = np.asarray(self.times)[scene], np.asarray(self._differences)[scene]
        cuts = [
            index
            for index in (np.flatnonzero(differences[1:] > _MIN_CUT_DIFFERENCE) + 1).tolist()
            if _is_abrupt(index, times, differences)
            and _measure_displacement(index, times, scores) > min_displacement
        ]
        return _split_at(cuts, len(times))


def _split_at(cuts: list[int], frame_count: int) -> list[slice]:
    """Split `frame_count` frames at the sorted `cuts`, except those that start too short a shot."""
    starts = [a for a, b in pairwise([*cuts, frame_count]) if b - a >= _MIN_SHOT_FRAMES]
    return [slice(start, stop) for start, stop in pairwise([0, *starts, frame_count])]


def _find_neighbors(index: int, times: NDArray[np.float64], seconds: float) -> tuple[slice, slice]:
    """The frames within `seconds` before `index` (at least 1), and from it on (at least 2)."""
    start, stop = np.searchsorted(times, [times[index] - seconds, times[index] + seconds]).tolist()
    return slice(min(start, index - 1), index), slice(index, max(stop, index + 2))


def _is_abrupt(index: int, times: NDArray[np.float64], differences: NDArray[np.float32]) -> bool:
    before, after = _find_neighbors(index, times, _MAX_FLASH_SECONDS)
    max_neighbor = max(differences[before].max(), differences[after][1:].max(initial=0))
    return bool(differences[index] > _CUT_DIFFERENCE_RATIO * max_neighbor)


def _measure_displacement(
    index: int, times: NDArray[np.float64], scores: NDArray[np.float32]
) -> int:
    """The change of the best window position at frame `index`."""
    neighbors = (_find_neighbors(index, times, seconds) for seconds in _DISPLACEMENT_SECONDS)
    return min(
        abs(int(scores[after].sum(0).argmax() - scores[before].sum(0).argmax()))
        for before, after in neighbors
    )


def _is_same_scene(first_image: NDArray[Any], second_image: NDArray[Any]) -> bool:
    stream = Stream(shape=(1, 1), threads=1)
    stream.update(first_image)
    stream.update(second_image)
    return not stream.new_scene

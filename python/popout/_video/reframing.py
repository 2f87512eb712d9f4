"""Planning of a crop box for each frame of a video, so that it follows the subject."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import av
import numpy as np
from numpy.typing import NDArray

from .._core import score_windows
from .._crops import Box
from .._parallel import map_in_background
from .._stream import CropStream
from .analysis import DisplayImageConverter, compute_analysis_size
from .frames import floor_to_even
from .letterbox import LetterboxDetector
from .properties import VideoProperties
from .shots import ShotDetector
from .window_path import POSITION_COUNT, plan_window_path

type _TimedImage = tuple[float, NDArray[Any]]

# The longer side of the saliency maps. A larger map costs time, and gives the same path.
_MAP_LENGTH = 112
# The score of a centered subject, where keeping all saliency scores 1. It leaves room for motion.
_CENTERING_WEIGHT = 0.3
# Limits on a frame's duration, so that the planner's time is proportional to the frame count.
_MIN_FRAME_SECONDS, _MAX_FRAME_SECONDS = 1e-4, 1.0
# A smoothly moving window would lose a subject that jumps by this fraction of the window's length.
_MIN_CUT_DISPLACEMENT = 0.3


class ReframingPlan(NamedTuple):
    """Each frame's time in seconds, and its crop box in display coordinates."""

    times: list[float]
    boxes: list[Box]


@dataclass(frozen=True)
class CropWindow:
    """The largest window of an aspect ratio that has even sides and fits in `bounds`."""

    bounds: Box
    size: tuple[int, int]
    axis: int
    """The index in (x, y) of the coordinate that varies."""
    max_offset: int

    @classmethod
    def fit(cls, properties: VideoProperties, aspect: float, bounds: Box | None = None) -> Self:
        """`aspect` is the displayed width / height. `bounds` defaults to the full frame."""
        bounds = bounds or Box(0, 0, *properties.display_size)
        exponent = 1 if properties.orientation.is_transposed else -1
        pixel_ratio = aspect * float(properties.pixel_aspect) ** exponent
        lengths = bounds.right - bounds.left, bounds.bottom - bounds.top
        width, height = size = [min(length, floor_to_even(length)) for length in lengths]
        axis = int(pixel_ratio >= width / height)
        max_length = size[axis]
        exact_length = width / pixel_ratio if axis else height * pixel_ratio
        size[axis] = min(max_length, max(2, 2 * round(exact_length / 2)))
        return cls(bounds, (size[0], size[1]), axis, max_length - size[axis])

    @property
    def max_offset_fraction(self) -> float:
        return self.max_offset / (self.max_offset + self.size[self.axis])

    def get_box(self, offset: int = 0) -> Box:
        left = self.bounds.left + (0 if self.axis else offset)
        top = self.bounds.top + (offset if self.axis else 0)
        return Box(left, top, left + self.size[0], top + self.size[1])


class _Profiles(NamedTuple):
    """The means of a frame's maps over y and over x, so that each is indexed by `axis`."""

    saliency: list[NDArray[np.float32]]
    crop_map: list[NDArray[np.float32]]


def plan_crop_boxes(
    frames: Iterable[av.VideoFrame],
    properties: VideoProperties,
    aspect: float,
    thread_count: int,
    **stream_options: Any,
) -> ReframingPlan:
    """Analyze `frames` in one pass, and plan a window of `aspect` through each shot.

    If the frames already have `aspect`, they are kept whole, with any bars.
    """
    if not (full_window := CropWindow.fit(properties, aspect)).max_offset:
        times = [frame.time or 0 for frame in frames]
        return ReframingPlan(times, [full_window.get_box()] * len(times))

    analyzer = _FrameAnalyzer(properties, stream_options)
    shots = analyzer.shots
    profiles = list(
        map_in_background(analyzer.analyze, analyzer.select_images(frames), thread_count)
    )
    analysis_indexes, scenes = shots.get_analysis_indexes(), shots.find_scenes()
    durations = np.diff(shots.times, append=shots.times[-1] + 1 / properties.frame_rate)
    durations = durations.clip(_MIN_FRAME_SECONDS, _MAX_FRAME_SECONDS)
    analyses = [slice(analysis_indexes[s.start], analysis_indexes[s.stop - 1] + 1) for s in scenes]
    content_boxes = analyzer.letterbox.find_content_boxes(analyses)

    boxes: list[Box] = []
    for scene, analysis, bounds in zip(scenes, analyses, content_boxes, strict=True):
        window = CropWindow.fit(properties, aspect, bounds)
        scores = np.array([_score_positions(p, window, properties) for p in profiles[analysis]])
        scores = scores[analysis_indexes[scene] - analysis.start]
        boxes += map(window.get_box, _plan_offsets(window, scores, durations[scene], shots, scene))
    return ReframingPlan(shots.times.tolist(), boxes)


class _FrameAnalyzer:
    """The two stages of the analysis, which can run on separate threads and take equal time."""

    def __init__(self, properties: VideoProperties, stream_options: dict[str, Any]) -> None:
        self.shots, self.letterbox = ShotDetector(), LetterboxDetector(properties)
        size = compute_analysis_size(properties)
        self._to_image = DisplayImageConverter(properties, size)
        rows, columns = (math.ceil(_MAP_LENGTH * length / max(size)) for length in size[::-1])
        shape = properties.orientation.transpose_pair((rows, columns))
        self._stream = CropStream(shape=shape, **stream_options)

    def select_images(self, frames: Iterable[av.VideoFrame]) -> Iterator[_TimedImage]:
        for frame in filter(self.shots.add_frame, frames):
            self.letterbox.add_frame(frame)
            yield frame.time or 0, self._to_image(frame)

    def analyze(self, timed_image: _TimedImage) -> _Profiles:
        time, image = timed_image
        maps = self._stream.update_with_crop_map(image)
        self.shots.add_analysis(time, image, new_scene=self._stream.new_scene)
        return _Profiles(*([values.mean(0), values.mean(1)] for values in maps))


def _score_positions(
    profiles: _Profiles, window: CropWindow, properties: VideoProperties
) -> NDArray[np.float32]:
    """The score of `window` at each of POSITION_COUNT offsets from 0 to its maximum."""
    axis, length = window.axis, 1 - window.max_offset_fraction
    bounds = np.divide(window.bounds[axis::2], properties.display_size[axis])
    saliency, crop_map = (_crop_profile(pair[axis], *bounds) for pair in profiles)
    centers = np.linspace(length / 2, 1 - length / 2, POSITION_COUNT)
    offsets = (np.arange(len(saliency)) + 0.5) / len(saliency) - centers[:, None]
    # The epsilon keeps a nearly empty map from moving the window.
    centering = np.exp(-4 * (offsets / length) ** 2) @ saliency / np.sum(saliency + 1e-3)
    retention = score_windows(crop_map[None], length, POSITION_COUNT)
    return np.asarray(retention + _CENTERING_WEIGHT * centering, np.float32)


def _crop_profile(profile: NDArray[np.float32], start: float, stop: float) -> NDArray[np.float32]:
    """The elements between two fractions of the length of `profile`, rounded outwards."""
    return profile[math.floor(start * len(profile)) : math.ceil(stop * len(profile))]


def _plan_offsets(
    window: CropWindow,
    scores: NDArray[np.float32],
    durations: NDArray[np.float64],
    shots: ShotDetector,
    scene: slice,
) -> list[int]:
    """The offset of `window` in each frame of `scene`, whose `scores` and `durations` are given."""
    if not window.max_offset:
        return [0] * len(scores)
    positions_per_window = window.size[window.axis] / window.max_offset * (POSITION_COUNT - 1)
    paths = [
        plan_window_path(scores[shot], durations[shot], window.max_offset_fraction)
        for shot in shots.find_shots(scene, scores, _MIN_CUT_DISPLACEMENT * positions_per_window)
    ]
    # The first rounding keeps a static window at x.5 from alternating between two pixels.
    offsets = np.rint((np.concatenate(paths) * window.max_offset).round(3))
    return [int(offset) for offset in offsets]

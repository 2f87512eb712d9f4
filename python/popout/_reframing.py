"""Reframing of a sequence of images to another aspect ratio."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain

import numpy as np
lazy import av

from . import _core
from ._crops import Box
from ._files import ImageLike, as_array, is_file
from ._maps import get_method
lazy from ._video.properties import VideoProperties
lazy from ._video.reframing import plan_crop_boxes

# Timestamps are in microseconds.
_TIME_BASE = Fraction(1, 1_000_000)
_MIN_FRAME_RATE, _MAX_FRAME_RATE = 1e-3, 1e4


def plan_reframing(
    frames: Iterable[ImageLike],
    aspect: float,
    *,
    frame_rate: float = 25,
    method: str = "subject",
    threads: int | None = None,
) -> list[Box]:
    """Plan a crop box for each frame of a video that follows the subject, as `popout video` does.

    The box is static while the subject stays inside it, moves smoothly otherwise, and jumps only at
    cuts. It is the largest box of `aspect` with even sides inside any black bars, so its size can
    differ between scenes. Frames that already have `aspect` are kept whole.

    Args:
        frames: Images of one size: arrays, Pillow images or paths. They are read once, in order,
            and are not retained.
        aspect: The box's width / height.
        frame_rate: Frames per second, which sets the speed and smoothing of the box.
        method: The saliency map to follow: "subject", "attention", "density" or "contrast".
        threads: The maximum number of threads. The default is the number of cores.

    Returns:
        One `Box` (left, top, right, bottom) in pixels for each frame.

    >>> import numpy as np
    >>> frame = np.full((90, 160, 3), 200, np.uint8)
    >>> frame[30:60, 110:140] = (200, 20, 20)
    >>> left, top, right, bottom = plan_reframing([frame] * 5, 9 / 16)[0]
    >>> right - left, bottom - top, left < 110 and right > 140
    (50, 90, True)
    """
    if is_file(frames):
        raise TypeError(f"frames must be an iterable of images, got {type(frames).__name__}")
    if not 0 < aspect < math.inf:
        raise ValueError(f"aspect must be finite and positive, got {aspect}")
    if not _MIN_FRAME_RATE <= frame_rate <= _MAX_FRAME_RATE:
        raise ValueError(
            f"frame_rate must be in [{_MIN_FRAME_RATE:g}, {_MAX_FRAME_RATE:g}], got {frame_rate}"
        )
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, got {threads}")
    get_method(method)
    video_frames = _convert_frames(frames, float(frame_rate))
    if (first := next(video_frames, None)) is None:
        return []
    properties = VideoProperties((first.width, first.height), Fraction(float(frame_rate)))
    thread_count = threads or _core.default_threads()
    return plan_crop_boxes(
        chain([first], video_frames), properties, aspect, thread_count, method=method, threads=1
    ).boxes


def _convert_frames(images: Iterable[ImageLike], frame_rate: float) -> Iterator[av.VideoFrame]:
    """Copy each image to an RGB or RGBA frame with a timestamp."""
    first_shape = None
    for index, pixels in enumerate(map(as_array, images)):
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            pixels = _core.to_uint8(pixels)
        first_shape = first_shape or pixels.shape[:2]
        if pixels.shape[:2] != first_shape:
            raise ValueError(
                f"frames must all have the shape {first_shape}, "
                f"got {pixels.shape[:2]} at index {index}"
            )
        frame = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
        frame.pts, frame.time_base = round(index / frame_rate / _TIME_BASE), _TIME_BASE
        yield frame

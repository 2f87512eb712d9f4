"""Saliency analysis of decoded frames in display orientation."""

import math
from typing import Any

import av
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from .conversion import FrameConverter
from .frames import YUV420P
from .properties import VideoProperties

# `Stream`'s refinement pass on a small subject can use this many pixels. More only sharpen edges.
_MAX_ANALYSIS_PIXELS = 640 * 360


def compute_analysis_size(properties: VideoProperties) -> tuple[int, int]:
    """A reduced stored size, with square pixels, that is sufficient to locate the subject."""
    size = properties.square_pixel_size
    scale = min(1, math.sqrt(_MAX_ANALYSIS_PIXELS / math.prod(size)))
    width, height = (max(1, round(scale * length)) for length in size)
    return width, height


class DisplayImageConverter:
    """Converts frames to SDR uint8 RGB or RGBA arrays in display orientation, for `Stream`.

    `size` is the stored (width, height) to scale to. The default is the frames' own.
    """

    def __init__(self, properties: VideoProperties, size: tuple[int, int] | None = None) -> None:
        self._orientation = properties.orientation
        self._size, self._downsampler = size, VideoReformatter()
        self._convert = FrameConverter(
            "rgb24", size, alpha_format="rgba", hdr_peak=properties.hdr_peak
        )

    def __call__(self, frame: av.VideoFrame) -> NDArray[Any]:
        # Scaling in 4:2:0 and then converting takes half the time of one combined step.
        if self._size and frame.format.name == YUV420P:
            frame = self._downsampler.reformat(frame, *self._size, interpolation="AREA", threads=1)
        return self._orientation.to_display(self._convert(frame).to_ndarray())

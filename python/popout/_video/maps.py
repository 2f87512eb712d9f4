"""Saliency maps of a video: as gray frames, as a heat map overlay, or as one array."""

import os
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.lib.format import write_array_header_1_0

from .._drawing import OPACITY, overlay, quantize_to_uint8
from .._parallel import map_in_background
from .._stream import Stream
from .analysis import DisplayImageConverter, compute_analysis_size
from .conversion import FrameConverter
from .filter_chain import FilterChain
from .frames import YUV420P, copy_color_tags, copy_timing, get_planes
from .properties import VideoProperties
from .writing import open_atomic_output

# Limited-range 8-bit YUV.
_BLACK_LUMA, _WHITE_LUMA, _NEUTRAL_CHROMA = 16, 235, 128
# The level that `overlay` shows under transparent pixels.
_OVERLAY_BACKGROUND = 128


class MapRenderer:
    """Replaces each frame with its map from `stream`, in gray."""

    def __init__(self, properties: VideoProperties, stream: Stream) -> None:
        self.properties, self._stream = properties, stream
        self._to_image = DisplayImageConverter(properties)

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        saliency = self.properties.orientation.to_stored(self._stream.update(self._to_image(frame)))
        saliency *= (_WHITE_LUMA - _BLACK_LUMA) / 255
        gray = av.VideoFrame(frame.width, frame.height, YUV420P)
        gray.color_range = ColorRange.MPEG
        copy_timing(frame, gray)
        luma, blue_chroma, red_chroma = get_planes(gray)
        np.add(quantize_to_uint8(saliency), _BLACK_LUMA, out=luma)
        blue_chroma[:] = red_chroma[:] = _NEUTRAL_CHROMA
        return gray


class OverlayRenderer:
    """Blends a heat map from `stream` over each frame, with `opacity` in [0, 1].

    The heat map is drawn at the analysis size, then upsampled and blended in YUV. Converting the
    full-size frame to RGB and back would double the time.
    """

    def __init__(
        self, properties: VideoProperties, stream: Stream, opacity: float = OPACITY
    ) -> None:
        self.properties, self._stream = properties, stream
        self._to_image = DisplayImageConverter(properties, compute_analysis_size(properties))
        self._to_yuv = FrameConverter(
            YUV420P, background=_OVERLAY_BACKGROUND, hdr_peak=properties.hdr_peak
        )
        self._upsampler = VideoReformatter()
        self._blend = FilterChain[av.VideoFrame](f"blend=all_mode=normal:all_opacity={opacity}")

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        image, to_stored = self._to_image(frame), self.properties.orientation.to_stored
        saliency = self._stream.update(image)
        colors = overlay(to_stored(image), to_stored(saliency), opacity=1, threads=1)
        base, heat_map = self._to_yuv(frame), av.VideoFrame.from_numpy_buffer(colors, "rgb24")
        # The conversion to YUV then uses the matrix of `base`, even if that is unspecified.
        copy_color_tags(base, heat_map)
        heat_map = self._upsampler.reformat(
            heat_map, base.width, base.height, YUV420P, dst_color_range=base.color_range, threads=1
        )
        copy_timing(base, heat_map)
        (blended,) = self._blend(heat_map, base)
        copy_timing(frame, blended)
        return blended


def write_map_array(
    frames: Iterable[av.VideoFrame],
    properties: VideoProperties,
    stream: Stream,
    path: Path,
    thread_count: int,
) -> None:
    """Write the maps, in display orientation, as an N×H×W float32 .npy file in constant memory."""
    to_image = DisplayImageConverter(properties)
    maps = map_in_background(lambda frame: stream.update(to_image(frame)), frames, thread_count)
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False}
    with open_atomic_output(path) as temporary_path, temporary_path.open("wb") as file:
        for frame_count, saliency in enumerate(maps, 1):
            # NumPy pads the header, so that its size does not depend on the first dimension.
            file.seek(0)
            write_array_header_1_0(file, header | {"shape": (frame_count, *saliency.shape)})
            file.seek(0, os.SEEK_END)
            file.write(saliency.data)

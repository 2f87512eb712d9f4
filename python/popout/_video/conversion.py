"""Conversion of frames to a pixel format and size, with tone mapping and alpha handling."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
lazy from PIL import Image

from .._drawing import flatten
from . import yuv
from .frames import YUV420P, ColorMatrix, has_alpha_channel, is_yuv, wrap_rgb_array
from .tone_mapping import ToneMapper, is_hdr


class FrameConverter:
    """Converts a sequence of frames, whose own formats may vary.

    YUV output has the matrix and range of the first frame, or limited-range BT.709 if that frame
    is RGB, gray or tone-mapped.

    Args:
        pixel_format: The FFmpeg name of the output format.
        size: The output (width, height). None keeps each frame's.
        alpha_format: The output format for frames with an alpha channel. The colors of their fully
            transparent pixels are erased. With None, they are flattened on `background` instead.
        background: A gray level from 0 to 255.
        hdr_peak: The peak for `ToneMapper`. None leaves HDR frames as HDR.
        interpolation: The scaler's flags, or the name of one.
    """

    def __init__(
        self,
        pixel_format: str,
        size: tuple[int, int] | None = None,
        *,
        alpha_format: str | None = None,
        background: int = 0,
        hdr_peak: float | None = None,
        interpolation: Interpolation | str = "AREA",
    ) -> None:
        self._pixel_format, self._alpha_format, self._size = pixel_format, alpha_format, size
        self._background, self._hdr_peak = background, hdr_peak
        self._options: dict[str, Any] = {"interpolation": interpolation, "threads": 1}
        # One reformatter for each step, so that each keeps its scaler between frames.
        self._to_float, self._to_rgba, self._to_output = (VideoReformatter() for _ in range(3))
        self._tone_mappers: dict[tuple[str, int, int], ToneMapper] = {}
        self._yuv_encoding: tuple[int, ColorRange] | None = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        size, pixel_format = self._size or (frame.width, frame.height), self._pixel_format
        if is_hdr(frame) and self._hdr_peak is not None:
            frame = self._tone_map(frame, size, self._hdr_peak)
        if has_alpha_channel(frame):
            frame, pixel_format = self._apply_alpha(frame, size), self._alpha_format or pixel_format
        if pixel_format.startswith("yuv"):
            return self._convert_to_yuv(frame, size, pixel_format)
        return self._to_output.reformat(frame, *size, pixel_format, **self._options)

    def _tone_map(self, frame: av.VideoFrame, size: tuple[int, int], peak: float) -> av.VideoFrame:
        if has_alpha_channel(frame):  # `_apply_alpha` resizes it, with premultiplied colors.
            frame = self._to_float.reformat(frame, format="gbrapf32le", **self._options)
        else:
            frame = self._to_float.reformat(frame, *size, "gbrpf32le", **self._options)
        key = frame.format.name, frame.color_trc, frame.color_primaries
        if key not in self._tone_mappers:
            self._tone_mappers[key] = ToneMapper(frame, peak)
        return self._tone_mappers[key](frame)

    def _apply_alpha(self, frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
        """Return an RGB or RGBA frame to which no fully transparent pixel contributes color."""
        rgba: Any = self._to_rgba.reformat(frame, format="rgba", **self._options).to_ndarray()
        if self._alpha_format is None:
            pixels = flatten(rgba, [self._background] * 3)
        elif size != (frame.width, frame.height):
            # Unlike FFmpeg's scaler, Pillow premultiplies.
            pixels = np.asarray(Image.fromarray(rgba).resize(size))
        else:
            packed = rgba.view("<u4")
            pixels = (packed * (packed >= 1 << 24)).view(np.uint8)
        return wrap_rgb_array(pixels, frame)

    def _convert_to_yuv(
        self, frame: av.VideoFrame, size: tuple[int, int], pixel_format: str
    ) -> av.VideoFrame:
        frame_range = ColorRange.JPEG if frame.color_range == ColorRange.JPEG else ColorRange.MPEG
        encoding = (frame.colorspace, frame_range) if is_yuv(frame) else None
        self._yuv_encoding = self._yuv_encoding or encoding or (ColorMatrix.BT709, ColorRange.MPEG)
        matrix, color_range = self._yuv_encoding
        if size == (frame.width, frame.height):
            formats = frame.format.name, pixel_format
            # The scaler would copy the frame only to tag its range.
            if frame.format.name == pixel_format and encoding == self._yuv_encoding:
                frame.color_range = color_range
                return frame
            if formats == ("rgb24", YUV420P) and yuv.supports_conversion(frame, matrix):
                return yuv.convert_to_yuv420(frame, matrix, color_range)
        options = self._options | {"dst_color_range": color_range}
        if not is_yuv(frame) or frame.colorspace != matrix:
            # `Colorspace` has H.273's values, but only one for BT.601, which is also the default.
            options["dst_colorspace"] = matrix if matrix in Colorspace else Colorspace.ITU601
        return self._to_output.reformat(frame, *size, pixel_format, **options)

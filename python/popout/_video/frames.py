"""Access to the planes, pixel format and tags of `av.VideoFrame`."""

from enum import IntEnum
from typing import Any, cast

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

type _ColorTagged = av.VideoFrame | av.VideoCodecContext

# 8-bit 4:2:0, the only pixel format that all phones and browsers decode.
YUV420P = "yuv420p"


class ColorMatrix(IntEnum):
    """Values of `VideoFrame.colorspace`: the matrix coefficients of ITU-T H.273."""

    RGB = 0
    BT709 = 1
    UNSPECIFIED = 2
    BT470BG = 5
    BT601 = 6
    BT2020 = 9


def floor_to_even(length: int) -> int:
    """Round a width or height down to one that 4:2:0 supports."""
    return max(2, length - length % 2)


def is_yuv(frame: av.VideoFrame) -> bool:
    """False for RGB, palette and gray formats."""
    return len(frame.format.components) >= 3 and not frame.format.is_rgb


def has_alpha_channel(frame: av.VideoFrame) -> bool:
    return frame.format.has_palette or any(part.is_alpha for part in frame.format.components)


def has_transparency(frame: av.VideoFrame) -> bool:
    """Whether any pixel is not opaque. GIF frames, for one, always have an alpha channel."""
    return has_alpha_channel(frame) and int(frame.to_ndarray(format="rgba")[..., 3].min()) < 255


def get_planes(frame: av.VideoFrame) -> list[NDArray[Any]]:
    """Return a writable 2-D view of each plane of a planar little-endian `frame`."""
    dtype = np.dtype("<u2" if frame.format.components[0].bits > 8 else "u1")
    return [
        np.frombuffer(cast("bytes", plane), dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def wrap_rgb_array(pixels: NDArray[Any], template: av.VideoFrame) -> av.VideoFrame:
    """Wrap H×W×3 or H×W×4 uint8 `pixels`, with the timing, primaries and transfer of `template`."""
    pixel_format = "rgba" if pixels.shape[2] == 4 else "rgb24"
    frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), pixel_format)
    copy_color_tags(template, frame)
    copy_timing(template, frame)
    frame.colorspace, frame.color_range = ColorMatrix.RGB, ColorRange.JPEG
    return frame


def copy_color_tags(source: _ColorTagged, target: _ColorTagged) -> None:
    for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(target, name, getattr(source, name))


def copy_timing(source: av.VideoFrame, target: av.VideoFrame) -> None:
    target.pts, target.duration, target.time_base = source.pts, source.duration, source.time_base

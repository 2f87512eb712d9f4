"""Normalization of decoded frames to what a player displays, at one constant size."""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
from av.video.reformatter import ColorPrimaries

from .filter_chain import FilterChain
from .frames import ColorMatrix, is_yuv
from .tone_mapping import is_hdr

# A change of aspect ratio below this fraction is due to rounding, as in 854×480.
_ASPECT_TOLERANCE = 0.01


def is_high_definition(width: int, height: int) -> bool:
    """Whether players assume BT.709 rather than BT.601 for untagged video of this size."""
    return width >= 1280 or height > 576


def deinterlace_frames(
    frames: Iterable[av.VideoFrame], time_base: Fraction
) -> Iterator[av.VideoFrame]:
    """Yield one progressive frame for each of `frames`."""
    deinterlace = FilterChain[av.VideoFrame](
        "bwdif=mode=send_frame:deint=interlaced", f"settb={time_base}"
    )
    # A broadcast can become interlaced at any frame. The filter delays its output by one frame,
    # so once it has started, it also gets the progressive frames.
    is_filter_active = False
    for frame in frames:
        is_filter_active |= frame.interlaced_frame
        yield from deinterlace(frame) if is_filter_active else [frame]
    yield from deinterlace.flush()


class FrameNormalizer:
    """Tags the color matrix, applies the container's crop, and fits frames to the first one's size.

    `cropping` is FFmpeg's "frame_cropping" side data: a QuickTime clean aperture or a Matroska
    pixel crop.
    """

    def __init__(self, cropping: bytes | None) -> None:
        self._crop_margins = struct.unpack("<4I", cropping) if cropping else None
        self._first_geometry: tuple[int, int, Fraction] | None = None
        self._fit_filters: tuple[tuple[int, int], FilterChain[av.VideoFrame]] | None = None

    def __call__(self, frame: av.VideoFrame, pixel_aspect: Fraction) -> av.VideoFrame:
        """`pixel_aspect` is the value in the bitstream at `frame`, which may be modified."""
        _tag_color_matrix(frame)
        if self._crop_margins:
            top, bottom, left, right = self._crop_margins
            if top + bottom < frame.height and left + right < frame.width:
                frame.crop_top, frame.crop_bottom = top, bottom
                frame.crop_left, frame.crop_right = left, right
                frame.apply_cropping(unaligned=True)
        geometry = frame.width, frame.height, pixel_aspect
        self._first_geometry = self._first_geometry or geometry
        if geometry == self._first_geometry:
            return frame
        width, height, first_pixel_aspect = self._first_geometry
        aspect = frame.width * pixel_aspect / first_pixel_aspect / frame.height
        return self._fit(frame, float(aspect), width, height)

    def _fit(self, frame: av.VideoFrame, aspect: float, width: int, height: int) -> av.VideoFrame:
        """Scale `frame` to `aspect`, and center it on a black canvas of `width` × `height`."""
        size = width, height
        if abs(aspect * height / width - 1) > _ASPECT_TOLERANCE:
            size = (
                min(width, max(2, 2 * round(height * aspect / 2))),
                min(height, max(2, 2 * round(width / aspect / 2))),
            )
        if self._fit_filters is None or self._fit_filters[0] != size:
            # `pad` rounds an odd size down unless the chroma has full resolution.
            formats = ["format=yuv444p10le|gbrap"] if width % 2 or height % 2 else []
            filters = f"scale={size[0]}:{size[1]}", *formats, f"pad={width}:{height}:-1:-1"
            self._fit_filters = size, FilterChain(*filters)
        (fitted,) = self._fit_filters[1](frame)
        return fitted


def _tag_color_matrix(frame: av.VideoFrame) -> None:
    """Replace a missing or impossible matrix with the one that players assume.

    FFmpeg's scaler assumes BT.601 at any size, so standard definition can stay untagged.
    """
    if not is_yuv(frame) or frame.colorspace not in (ColorMatrix.UNSPECIFIED, ColorMatrix.RGB):
        return
    if is_hdr(frame) or frame.color_primaries == ColorPrimaries.BT2020:
        frame.colorspace = ColorMatrix.BT2020
    elif is_high_definition(frame.width, frame.height):
        frame.colorspace = ColorMatrix.BT709
    else:
        frame.colorspace = ColorMatrix.UNSPECIFIED

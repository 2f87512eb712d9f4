"""Extraction of a moving crop box from frames."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import chain, repeat
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from .._crops import Box
from .conversion import FrameConverter
from .frames import YUV420P, copy_color_tags, copy_timing, get_planes
from .properties import VideoProperties
from .tone_mapping import is_hdr


class CropRenderer:
    """Crops each frame to its box in `boxes`, which are in display coordinates.

    The crops are scaled to the display `size`, with square pixels. Without `size`, they get that
    of the commonest box, and keep their pixel aspect ratio.
    """

    def __init__(
        self, properties: VideoProperties, boxes: list[Box], size: tuple[int, int] | None
    ) -> None:
        self._source = properties
        # A live recording can have grown since its analysis.
        self._boxes = chain(boxes, repeat(boxes[-1]))
        self.properties = replace(
            properties,
            size=properties.orientation.transpose_pair(size or _find_commonest_size(boxes)),
            pixel_aspect=Fraction(1) if size else properties.pixel_aspect,
        )
        # Tone mapping is expensive, so it follows the crop.
        self._hdr_to_planar = FrameConverter("yuv420p10le", alpha_format="gbrap")
        self._sdr_to_planar = FrameConverter(YUV420P, alpha_format="gbrap")
        self._to_output = FrameConverter(
            YUV420P,
            self.properties.size,
            alpha_format="rgba",
            hdr_peak=properties.hdr_peak,
            interpolation="BICUBIC",
        )

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        left, top, right, bottom = self._source.orientation.to_stored_box(
            next(self._boxes), self._source.display_size
        )
        planar = (self._hdr_to_planar if is_hdr(frame) else self._sdr_to_planar)(frame)
        cropped = av.VideoFrame(right - left, bottom - top, planar.format.name)
        copy_color_tags(planar, cropped)
        copy_timing(frame, cropped)
        planes = zip(get_planes(planar), get_planes(cropped), strict=True)
        for index, (source, target) in enumerate(planes):
            if index and not planar.format.is_rgb:
                rows = _slice_chroma(source, top, target.shape[0])
                target[:] = _slice_chroma(rows.T, left, target.shape[1]).T
            else:
                target[:] = source[top:bottom, left:right]
        return self._to_output(cropped)


def _find_commonest_size(boxes: Iterable[Box]) -> tuple[int, int]:
    sizes = Counter((right - left, bottom - top) for left, top, right, bottom in boxes)
    return sizes.most_common(1)[0][0]


def _slice_chroma(plane: NDArray[Any], luma_offset: int, row_count: int) -> NDArray[Any]:
    """The `row_count` rows of a half-resolution `plane` that start at the luma row `luma_offset`.

    An odd offset is interpolated, so that a slow pan can advance by single pixels.
    """
    rows = plane[luma_offset // 2 :]
    if luma_offset % 2 == 0:
        return rows[:row_count]
    return np.asarray((rows[:row_count].astype(np.uint16) + rows[1 : row_count + 1] + 1) >> 1)

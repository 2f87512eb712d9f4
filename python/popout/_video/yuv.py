"""Exactly rounded conversion between 8-bit YUV 4:2:0 and RGB frames, on the core's kernels."""

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from .. import _core
from .frames import YUV420P, ColorMatrix, copy_color_tags, copy_timing, get_planes, wrap_rgb_array

# The weights of red and blue in luma, by ITU-T H.273.
_LUMA_WEIGHTS: dict[int, tuple[float, float]] = {
    ColorMatrix.BT709: (0.2126, 0.0722),
    ColorMatrix.UNSPECIFIED: (0.299, 0.114),
    ColorMatrix.BT470BG: (0.299, 0.114),
    ColorMatrix.BT601: (0.299, 0.114),
    ColorMatrix.BT2020: (0.2627, 0.0593),
}


def supports_conversion(frame: av.VideoFrame, matrix: int) -> bool:
    """Whether this module converts frames of the size of `frame` with the `ColorMatrix`."""
    return frame.width % 2 == frame.height % 2 == 0 and matrix in _LUMA_WEIGHTS


def convert_to_rgb(frame: av.VideoFrame) -> av.VideoFrame:
    inverse = np.linalg.inv(_compute_transform(frame.colorspace, frame.color_range))
    return wrap_rgb_array(_core.convert_yuv420_to_rgb(get_planes(frame), inverse[:3]), frame)


def convert_to_yuv420(frame: av.VideoFrame, matrix: int, color_range: int) -> av.VideoFrame:
    output = av.VideoFrame(frame.width, frame.height, YUV420P)
    copy_color_tags(frame, output)
    copy_timing(frame, output)
    output.colorspace, output.color_range = matrix, color_range
    transform = _compute_transform(matrix, color_range)
    _core.convert_rgb_to_yuv420(frame.to_ndarray(), transform[:3], get_planes(output))
    return output


def _compute_transform(matrix: int, color_range: int) -> NDArray[np.float64]:
    """The 4×4 affine transform from (R, G, B, 1) to (Y, U, V, 1), all in 8-bit levels."""
    red, blue = _LUMA_WEIGHTS[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    is_full_range = color_range == ColorRange.JPEG
    black, luma_scale, chroma_scale = (0, 1, 1) if is_full_range else (16, 219 / 255, 224 / 255)
    return np.array(
        [
            [*(luma_scale * luma), black],
            [*(chroma_scale * ([0, 0, 1] - luma) / (2 - 2 * blue)), 128],
            [*(chroma_scale * ([1, 0, 0] - luma) / (2 - 2 * red)), 128],
            [0, 0, 0, 1],
        ]
    )

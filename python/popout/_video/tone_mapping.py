"""Tone mapping of PQ and HLG frames to BT.709, by a 3-D lookup table of the still-image curve."""

from collections.abc import Iterable

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, VideoReformatter

from .._files.hdr import HLG, PQ, compress_highlights, compute_display_light, measure_peak
from .filter_chain import FilterChain
from .frames import copy_timing, has_alpha_channel

# 1000 nits, as a multiple of diffuse white. It applies to a video that does not start as HDR.
DEFAULT_HDR_PEAK = 1000 / 203
# A Hald image of level n has n³ × n³ pixels, and n² nodes along each axis of the RGB cube.
_HALD_LEVEL = 8
_PEAK_SAMPLE_SIZE = 128, 96
# ITU-R BT.1886.
_DISPLAY_GAMMA = 2.4
# For linear light, from ITU-R BT.2407.
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG)


def measure_video_peak(frames: Iterable[av.VideoFrame]) -> float:
    """The highest `measure_peak` of the HDR `frames`. A peak for each frame would flicker."""
    reformatter, peak = VideoReformatter(), 1.0
    for frame in filter(is_hdr, frames):
        sample = reformatter.reformat(
            frame, *_PEAK_SAMPLE_SIZE, "rgb48le", interpolation="POINT", threads=1
        )
        light = compute_display_light(sample.to_ndarray() / 65535, frame.color_trc)
        peak = max(peak, measure_peak(light))
    return peak


class ToneMapper:
    """Maps planar float32 RGB frames that have the format, transfer and primaries of `template`."""

    def __init__(self, template: av.VideoFrame, peak: float) -> None:
        nodes = np.linspace(0, 1, _HALD_LEVEL**2)
        blue, green, red = np.meshgrid(nodes, nodes, nodes, indexing="ij")
        signal = np.stack([red, green, blue], axis=-1).reshape(_HALD_LEVEL**3, -1, 3)
        light = compress_highlights(compute_display_light(signal, template.color_trc), peak)
        tags = "color_trc=bt709"
        # Narrower primaries, such as P3, are kept, with their tag.
        if template.color_primaries in (ColorPrimaries.BT2020, ColorPrimaries.UNSPECIFIED):
            light, tags = light @ _BT2020_TO_BT709.T, f"{tags}:color_primaries=bt709"
        # The table has unclipped linear light, because clipping and gamma interpolate badly.
        self._table = av.VideoFrame.from_ndarray(light.astype(np.float32), "gbrpf32le")
        gamma = (f"{channel}='maxval*pow(val/maxval,1/{_DISPLAY_GAMMA})'" for channel in "rgb")
        self._filters = FilterChain[av.VideoFrame](
            "haldclut=clut=first",
            f"format={'gbrap16le' if has_alpha_channel(template) else 'gbrp16le'}",
            "lutrgb=" + ":".join(gamma),
            f"setparams={tags}",
        )

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        copy_timing(frame, self._table)
        (mapped,) = self._filters(frame, self._table)
        return mapped

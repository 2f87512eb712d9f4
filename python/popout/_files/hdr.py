"""Tone mapping of PQ and HLG signals (ITU-R BT.2100), for stills and video.

FFmpeg's scale filter also tone-maps, but takes seconds to initialize.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Light = NDArray[np.float32]
"""Linear RGB of shape (..., 3) in the source's primaries, where 1 is diffuse white."""

# Transfer characteristics in ITU-T H.273.
PQ, HLG = 16, 18

# BT.2408: diffuse white, and the reference display for HLG.
WHITE_NITS, HLG_PEAK_NITS, HLG_GAMMA = 203, 1000, 1.2
LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
# Light below this fraction of diffuse white, which includes skin tones, is not compressed.
_KNEE = 0.5
# Specular highlights and codec ringing are outliers, which must not dim the other highlights.
_PEAK_PERCENTILE = 99.9


def compute_display_light(signal: NDArray[Any], transfer: int) -> Light:
    """Apply the EOTF of `transfer` (PQ or HLG) to RGB of shape (..., 3).

    `signal` is floating-point in [0, 1], or uint8 or uint16 over the type's full range.
    """
    linearize = _linearize_pq if transfer == PQ else _linearize_hlg
    if signal.dtype.kind == "u":
        table = linearize(np.linspace(0, 1, np.iinfo(signal.dtype).max + 1))
        light: Light = table.astype(np.float32)[signal]
    else:
        light = linearize(signal.astype(np.float64).clip(0, 1)).astype(np.float32)
    if transfer == HLG:  # The system gamma applies to luminance, which preserves saturation.
        light *= ((light @ LUMINANCE) ** (HLG_GAMMA - 1) * (HLG_PEAK_NITS / WHITE_NITS))[..., None]
    return light


def measure_peak(light: Light) -> float:
    """The level, at least 1, that should map to white. For several frames, take the maximum."""
    return max(1.0, float(np.percentile(_compute_max_channel(light), _PEAK_PERCENTILE)))


def compress_highlights(light: Light, peak: float) -> Light:
    """Map [0, `peak`] to [0, 1] by the extended Reinhard curve above the knee.

    The three channels of a pixel get one gain, which preserves hue.
    """
    level = _compute_max_channel(light).clip(_KNEE, None)
    excess = (level.clip(None, peak) - _KNEE) / (1 - _KNEE)
    max_excess = (peak - _KNEE) / (1 - _KNEE)
    compressed = _KNEE + (1 - _KNEE) * excess * (1 + excess / max_excess**2) / (1 + excess)
    return np.asarray(light * (compressed / level)[..., None], np.float32)


def _compute_max_channel(light: Light) -> NDArray[np.float32]:
    # `max(axis=-1)` is many times slower on an axis of length 3.
    return np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])


def _linearize_pq(signal: NDArray[Any]) -> NDArray[Any]:
    """Display light, where 1 is diffuse white."""
    power = signal ** (1 / 78.84375)
    ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
    return np.asarray(ratio ** (1 / 0.1593017578125) * 10_000 / WHITE_NITS)


def _linearize_hlg(signal: NDArray[Any]) -> NDArray[Any]:
    """Scene light in [0, 1]."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.asarray(np.where(signal <= 0.5, signal**2 / 3, upper))

"""Color spaces that a file declares by tags: conversion to an ICC profile, or tone mapping."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
lazy import imagecodecs

from . import hdr
from .arrays import get_max_value, is_gray, merge_channels, quantize
from .decoded_image import DecodedImage

# Transfer characteristics in ITU-T H.273.
LINEAR = 8


class CodePoints(NamedTuple):
    """ITU-T H.273 values, from PNG's cICP chunk or the nclx box of AVIF and HEIC."""

    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (hdr.PQ, hdr.HLG)


# The x and y of white, red, green and blue, in the order of PNG's cHRM chunk.
_D65, _ILLUMINANT_C = (0.3127, 0.3290), (0.310, 0.316)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_SRGB = (*_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060)
_CHROMATICITIES = {
    4: (*_ILLUMINANT_C, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),  # NTSC of 1953
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),  # PAL
    **dict.fromkeys((6, 7), (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),  # NTSC
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # film
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, *_P3),  # DCI-P3
    12: (*_D65, *_P3),  # Display P3
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
# Other transfer functions count as sRGB: encoders tag sRGB images with BT.709's, for example.
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0, 17: 2.6}

# PNG encoders declare sRGB as a gamma near 2.2, with variously rounded chromaticities.
_SRGB_GAMMA, _GAMMA_TOLERANCE, _CHROMATICITY_TOLERANCE = 2.2, 0.05, 0.002


def apply_code_points(frames: Sequence[DecodedImage], points: CodePoints) -> list[DecodedImage]:
    """Tone-map HDR `frames`. Give others the profile for `points`, unless they have one."""
    chromaticities = _CHROMATICITIES.get(points.primaries, _SRGB)
    if points.is_hdr:
        return tone_map(frames, points.transfer, chromaticities, np.uint8)
    profile = frames[0].profile or _make_profile_unless_srgb(
        chromaticities, _GAMMAS.get(points.transfer), is_gray(frames[0].pixels)
    )
    return [replace(frame, profile=profile) for frame in frames]


def tone_map(
    frames: Sequence[DecodedImage], transfer: int, chromaticities: Sequence[float], dtype: DTypeLike
) -> list[DecodedImage]:
    """Convert full-range PQ, HLG or LINEAR `frames` to sRGB in `dtype`, with one peak for all."""

    def compute_light(frame: DecodedImage) -> hdr.Light:
        rgb = np.atleast_3d(frame.pixels)[..., [0, 0, 0] if is_gray(frame.pixels) else slice(3)]
        if transfer == LINEAR:
            return np.nan_to_num(rgb.astype(np.float32), posinf=1) / get_max_value(rgb.dtype)
        return hdr.compute_display_light(rgb, transfer)

    def convert_frame(frame: DecodedImage) -> DecodedImage:
        light = hdr.compress_highlights(compute_light(frame), peak)
        srgb = imagecodecs.cms_transform(light, *transform, outdtype=transform_dtype)
        colors = srgb[..., : 1 if is_gray(frame.pixels) else 3]
        if colors.dtype != dtype:
            colors = quantize(colors, dtype)
        alpha = frame.pixels[..., -1] if frame.has_alpha else None
        return replace(frame.with_pixels(merge_channels(colors, alpha)), profile=None)

    peak = max(hdr.measure_peak(compute_light(frame)) for frame in frames)
    transform = _make_profile(chromaticities, 1.0, gray=False), imagecodecs.cms_profile("srgb")
    transform_dtype = np.uint8 if dtype == np.uint8 else np.float32
    return [convert_frame(frame) for frame in frames]


def get_chromaticities(profile: bytes | None) -> Sequence[float]:
    """The x and y of an ICC profile's white, red, green and blue; sRGB's if it has none."""
    info = imagecodecs.cms_info(profile) if profile else {}
    if not info.get("primaries"):
        return _SRGB
    return [value for point in (info["whitepoint"], *info["primaries"]) for value in point[:2]]


def make_gamma_profile(
    encoding_gamma: float | None, chromaticities: Sequence[float] | None, gray: bool
) -> bytes | None:
    """The profile for PNG's gAMA and cHRM chunks, or None if they are sRGB's or invalid."""
    gamma = 1 / encoding_gamma if encoding_gamma else _SRGB_GAMMA
    is_srgb_curve = abs(gamma - _SRGB_GAMMA) < _GAMMA_TOLERANCE
    with suppress(RuntimeError):
        return _make_profile_unless_srgb(
            chromaticities or _SRGB, None if is_srgb_curve else gamma, gray
        )
    return None


def _make_profile_unless_srgb(
    chromaticities: Sequence[float], gamma: float | None, gray: bool
) -> bytes | None:
    has_srgb_gamut = gray or np.allclose(chromaticities, _SRGB, 0, _CHROMATICITY_TOLERANCE)
    return None if has_srgb_gamut and gamma is None else _make_profile(chromaticities, gamma, gray)


def _make_profile(chromaticities: Sequence[float], gamma: float | None, gray: bool) -> bytes:
    """If `gamma` is None, the transfer function is sRGB's."""
    return imagecodecs.cms_profile(
        "gray" if gray else "rgb",
        whitepoint=chromaticities[:2],
        primaries=None if gray else chromaticities[2:],
        gamma=gamma,
        transferfunction="srgb" if gamma is None else None,
    )

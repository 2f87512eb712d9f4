"""The result of decoding, and the input of encoding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .arrays import get_max_value, has_alpha, is_gray, quantize
lazy from . import profiles

# Resolutions that differ by less are rounding errors, and by more are corrupt.
_MIN_ANISOTROPY, _MAX_ANISOTROPY = 1.02, 8


@dataclass(frozen=True)
class DecodedImage:
    """Upright pixels, and the attributes that their file declares."""

    pixels: NDArray[Any]
    profile: bytes | None = None
    """An ICC profile, embedded or made from the file's color tags. None means sRGB."""
    dpi: tuple[float, float] | None = None
    has_declared_white_level: bool = False
    """The pixels are uint16 with white at 65535, so their range must not be estimated."""
    source_info: Mapping[Any, Any] = field(default_factory=dict, repr=False)
    """The file's raw metadata, under the keys of Pillow's `info`. Written only on request."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def pixel_aspect(self) -> float:
        """The physical width of a pixel over its height, such as 0.48 in a fax."""
        aspect = self.dpi[1] / self.dpi[0] if self.dpi else 1
        return aspect if _MIN_ANISOTROPY < max(aspect, 1 / aspect) <= _MAX_ANISOTROPY else 1

    @property
    def square_pixel_dpi(self) -> tuple[float, float] | None:
        """The resolution after resampling to square pixels."""
        return (max(self.dpi),) * 2 if self.dpi and self.pixel_aspect != 1 else self.dpi

    @property
    def has_alpha(self) -> bool:
        return has_alpha(self.pixels)

    @property
    def has_transparency(self) -> bool:
        """Whether any alpha is below 255. The pixels must be uint8."""
        return self.has_alpha and bool(self.pixels[..., -1].min() < 255)

    @property
    def display_pixels(self) -> NDArray[Any]:
        """The input for 8-bit results: uint8 if the white level is declared, else `pixels`."""
        if not self.has_declared_white_level:
            return self.pixels
        return np.asarray(quantize(np.arange(65536), np.uint8, 65535)[self.pixels])

    def with_pixels(self, pixels: NDArray[Any]) -> DecodedImage:
        """A copy with other `pixels`, and the same profile, resolution and metadata."""
        is_declared = self.has_declared_white_level and pixels.dtype == np.uint16
        return replace(self, pixels=pixels, has_declared_white_level=is_declared)

    def scale_to_full_range(self, white_level: int) -> DecodedImage:
        """Scale uint8 or uint16 pixels so that `white_level` becomes the dtype's maximum.

        If it already is, the range stays undeclared: cameras fill only 10 to 14 of 16 bits.
        """
        dtype = self.pixels.dtype
        if dtype not in (np.uint8, np.uint16) or white_level >= get_max_value(dtype):
            return self
        table = quantize(np.arange(get_max_value(dtype) + 1), dtype, white_level)
        return replace(self, has_declared_white_level=True).with_pixels(table[self.pixels])

    def convert_to_uint8(self) -> DecodedImage:
        pixels = self.display_pixels
        if pixels.dtype != np.uint8:
            pixels = _core.to_uint8(pixels)
        if is_gray(self.pixels) and pixels.ndim == 3:  # The core's RGB or RGBA, or H×W×1.
            pixels = pixels[..., -2:] if has_alpha(pixels) else pixels[..., 0]
        return self.with_pixels(pixels)

    def convert_from_srgb(self, color: Sequence[int]) -> list[int]:
        """Convert the 8-bit sRGB `color` to this image's profile."""
        if self.profile is None:
            return list(color)
        converted = profiles.convert_from_srgb(np.array([[color]], np.uint8), self.profile)
        return [int(value) for value in converted[0, 0]]


@dataclass(frozen=True)
class Animation:
    """Frames of equal size and channel count. A still image has one frame and no durations."""

    frames: Sequence[DecodedImage]
    durations: Sequence[float] = ()
    """In milliseconds."""
    play_count: int | None = 0
    """0 means an infinite loop, and None that the count is unknown."""

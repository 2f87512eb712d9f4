"""Orientation, resolution and profile, from Pillow's `info` and EXIF. Corrupt tags are ignored."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from numpy.typing import NDArray
from PIL import ExifTags, Image
lazy import imagecodecs

from .arrays import is_gray
from .decoded_image import DecodedImage
from .orientation import TRANSPOSED_ORIENTATIONS, orient_array
from .profiles import is_gray_profile, is_rgb_profile
lazy from . import color_tags

type Tags = Mapping[int, Any]
Tag = ExifTags.Base

PARSE_ERRORS = (SyntaxError, ValueError, TypeError, KeyError, OSError, struct.error)
_INCHES, _CENTIMETERS = 2, 3
_UNCALIBRATED, _ADOBE_RGB_INDEX = 0xFFFF, "R03"
# Pillow reports 1 for a TIFF with no resolution, and JPEG has 16 bits for it.
_MIN_DPI, _MAX_DPI = 2, 65535


def read_exif(image: Image.Image) -> Image.Exif:
    with suppress(*PARSE_ERRORS):
        # The PNG override would decode the pixels.
        return Image.Image.getexif(image)
    return Image.Exif()


def get_orientation(tags: Tags) -> int:
    """The EXIF orientation, 1 to 8."""
    value = tags.get(Tag.Orientation, 1)
    return int(value) if value in range(1, 9) else 1


def attach_tags(upright: NDArray[Any], info: Mapping[Any, Any], tags: Tags) -> DecodedImage:
    """Combine `upright` pixels with the profile and resolution in `info` and `tags`."""
    dpi = _get_dpi(info, tags)
    if dpi is not None and get_orientation(tags) in TRANSPOSED_ORIENTATIONS:
        dpi = dpi[::-1]
    return DecodedImage(upright, _get_profile(info, is_gray(upright)), dpi, source_info=info)


def attach_pillow_tags(image: Image.Image, stored: NDArray[Any]) -> DecodedImage:
    """Orient the `stored` pixels that another library decoded from the file of `image`."""
    exif = read_exif(image)
    return attach_tags(orient_array(stored, get_orientation(exif)), image.info, exif)


def make_resolution_tags(dpi: tuple[float, float]) -> Tags:
    return {Tag.XResolution: dpi[0], Tag.YResolution: dpi[1], Tag.ResolutionUnit: _INCHES}


def _get_dpi(info: Mapping[Any, Any], tags: Tags) -> tuple[float, float] | None:
    with suppress(*PARSE_ERRORS):
        if "dpi" in info:
            x, y = map(float, info["dpi"])
        else:
            per_inch = {_INCHES: 1, _CENTIMETERS: 2.54}[tags.get(Tag.ResolutionUnit, _INCHES)]
            x, y = (per_inch * float(tags[tag]) for tag in (Tag.XResolution, Tag.YResolution))
        if all(_MIN_DPI <= dots <= _MAX_DPI for dots in (x, y)):
            return _round_dpi(x), _round_dpi(y)
    return None


def _round_dpi(dpi: float) -> float:
    """PNG and BMP store integer dots per meter, so 300 dpi is read as 299.9994."""
    return round(dpi) if abs(dpi - round(dpi)) < 0.0254 / 2 else dpi


def _get_profile(info: Mapping[Any, Any], gray: bool) -> bytes | None:
    profile = info.get("icc_profile")
    if isinstance(profile, bytes) and (is_gray_profile if gray else is_rgb_profile)(profile):
        return profile
    with suppress(*PARSE_ERRORS):
        if ("gamma" in info or "chromaticity" in info) and "srgb" not in info:
            return color_tags.make_gamma_profile(info.get("gamma"), info.get("chromaticity"), gray)
        if not gray and _declares_adobe_rgb(info.get("exif", b"")):
            return imagecodecs.cms_profile("adobergb")
    return None


def _declares_adobe_rgb(block: bytes) -> bool:
    """A camera that is set to Adobe RGB embeds no profile, and declares it in EXIF."""
    if _ADOBE_RGB_INDEX.encode() not in block:  # A full parse would slow every thumbnail.
        return False
    exif = Image.Exif()
    exif.load(block)
    return (
        exif.get_ifd(ExifTags.IFD.Exif).get(Tag.ColorSpace) == _UNCALIBRATED
        and exif.get_ifd(ExifTags.IFD.Interop).get(Tag.InteropIndex) == _ADOBE_RGB_INDEX
    )

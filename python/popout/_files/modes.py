"""Conversion of Pillow's modes to gray or RGB arrays, with any alpha."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import profiles
from .arrays import get_max_value, quantize
from .decoded_image import DecodedImage
from .orientation import orient_image
from .tags import attach_tags, get_orientation, read_exif

_DIRECT_MODES = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_CONVERSIONS = {"1": "L", "La": "LA", "PA": "RGBA", "RGBa": "RGBA"}


def decode_pillow_frame(image: Image.Image) -> DecodedImage:
    """Decode the current frame of `image` with Pillow."""
    # Load first: that orients a TIFF, and reads EXIF data at the end of a PNG.
    image.load()
    exif = read_exif(image)
    pixels = _to_array(orient_image(image, get_orientation(exif)))
    info = dict(image.info)
    if image.mode in ("CMYK", "LAB"):  # These are now sRGB.
        info["icc_profile"] = None
    return attach_tags(pixels, info, exif)


def convert_samples_to_srgb(
    samples: NDArray[Any], mode: str, profile: bytes | None
) -> NDArray[Any]:
    """Convert H×W×C `samples` in the mode "CMYK" or "LAB" (with signed a and b) to uint8 sRGB."""
    if samples.dtype != np.uint8:
        samples = quantize(samples, np.uint8, get_max_value(samples.dtype))
    image = Image.frombytes(mode, samples.shape[1::-1], samples.tobytes())
    image.info["icc_profile"] = profile
    return _to_array(image)


def _to_array(image: Image.Image) -> NDArray[Any]:
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        return np.asarray(profiles.convert_image(image, image.info["icc_profile"], None, "RGB"))
    if image.mode == "P":
        return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))

    transparent_color = image.info.get("transparency")
    if image.mode not in _DIRECT_MODES:
        image = image.convert(_CONVERSIONS.get(image.mode, "RGB"))
    pixels = np.asarray(image)
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        pixels = pixels.astype(np.uint16, copy=False)
    if transparent_color is not None and image.mode not in ("LA", "RGBA"):
        pixels = _convert_color_key_to_alpha(pixels, transparent_color)
    return pixels


def _convert_color_key_to_alpha(pixels: NDArray[Any], color: int | tuple[int, ...]) -> NDArray[Any]:
    """Make the `color` of a tRNS chunk transparent. Pillow's conversion clips 16-bit gray."""
    is_opaque = (np.atleast_3d(pixels) != np.asarray(color)).any(axis=2)
    return np.dstack([pixels, is_opaque * np.asarray(get_max_value(pixels.dtype), pixels.dtype)])

"""ICC conversion of uint8 pixels. As in image viewers, a corrupt profile is ignored."""

import io
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image
lazy from PIL import ImageCms

from .arrays import has_alpha

type Bytes = NDArray[np.uint8]


def is_gray_profile(profile: bytes) -> bool:
    return profile[16:20] == b"GRAY"


def is_rgb_profile(profile: bytes) -> bool:
    return profile[16:20] == b"RGB "


def convert_to_srgb(pixels: Bytes, profile: bytes) -> Bytes:
    if is_gray_profile(profile):
        return _apply_tone_curve(pixels, convert_image(_make_gray_ramp(), profile, None, "RGB"))
    image = Image.fromarray(pixels)
    return np.asarray(convert_image(image, profile, None, image.mode))


def convert_from_srgb(pixels: Bytes, profile: bytes) -> Bytes:
    if is_gray_profile(profile):
        return _apply_tone_curve(
            pixels, convert_image(_make_gray_ramp().convert("RGB"), None, profile, "L")
        )
    return np.asarray(convert_image(Image.fromarray(pixels), None, profile, "RGB"))


def convert_image(
    image: Image.Image, source: bytes | None, target: bytes | None, mode: str
) -> Image.Image:
    """Convert `image` from the profile `source` to `target` and `mode`. None means sRGB."""
    srgb = ImageCms.createProfile("sRGB")
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    if "L" in (image.mode, mode):
        flags |= ImageCms.Flags.NOOPTIMIZE  # The optimized gray path is inexact near black.
    with suppress(ImageCms.PyCMSError):
        return ImageCms.buildTransform(
            io.BytesIO(source) if source else srgb,
            io.BytesIO(target) if target else srgb,
            image.mode,
            mode,
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            flags,
        ).apply(image)
    return image.convert(mode)


def _make_gray_ramp() -> Image.Image:
    return Image.frombytes("L", (256, 1), bytes(range(256)))


def _apply_tone_curve(pixels: Bytes, converted_ramp: Image.Image) -> Bytes:
    """Apply a gray profile's tone curve to each color channel: cut-outs and overlays are RGB."""
    converted: Bytes = np.asarray(converted_ramp.convert("L"))[0][pixels]
    if has_alpha(pixels):
        converted[..., -1] = pixels[..., -1]
    return converted

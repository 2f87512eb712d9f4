"""Image encoding, in the format that the output's extension selects."""

import io
import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
lazy import imagecodecs

from . import profiles
from .arrays import is_gray
from .atomic import write_file
from .decoded_image import Animation, DecodedImage
from .formats import OPAQUE_FORMATS, WRITTEN_FORMATS
from .source import check_side_limit, silence_codec_logs
lazy from . import embedding, gif
lazy from .animation import get_animation_settings, retime_animation

_PILLOW_GRAY_DTYPES = (np.uint16, np.int32, np.float32)
_SETTINGS: dict[str, dict[str, Any]] = {
    # Run-length coding of the filtered rows: several times as fast, and nearly as small.
    "PNG": {"compress_level": 1, "compress_type": zlib.Z_RLE},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}
_GRAY_PROFILE_FORMATS = ("JPEG", "PNG", "TIFF")
_RGB_PROFILE_FORMATS = (*_GRAY_PROFILE_FORMATS, "WEBP", "AVIF")


def write_image(
    target: Path, image: DecodedImage | Animation, quality: int, keep_metadata: bool = False
) -> None:
    image_format = WRITTEN_FORMATS[target.suffix.lower()]
    write_file(target, encode_image(image, image_format, quality, keep_metadata))


def write_array(target: Path, array: NDArray[Any]) -> None:
    write_file(target, encode_array(array))


def encode_image(
    image: DecodedImage | Animation, image_format: str, quality: int, keep_metadata: bool = False
) -> bytes:
    """Encode `image` in one of WRITTEN_FORMATS, with its EXIF, XMP and IPTC if `keep_metadata`."""
    animation = image if isinstance(image, Animation) else Animation([image])
    check_side_limit(animation.frames[0].size, image_format)
    if len(animation.frames) > 1:
        animation = retime_animation(animation, image_format)
    first, *others = (_adapt_to_format(frame, image_format) for frame in animation.frames)

    settings = {"icc_profile": first.profile, **_SETTINGS.get(image_format, {"quality": quality})}
    if first.dpi is not None:
        settings["dpi"] = first.dpi
    if others:
        settings |= get_animation_settings(animation, image_format)
        settings["append_images"] = [_to_pillow(frame, image_format) for frame in others]
    if image_format in ("WEBP", "AVIF") or keep_metadata:
        source_info = animation.frames[0].source_info if keep_metadata else {}
        metadata = embedding.select_metadata(source_info, image_format)
        settings |= embedding.get_metadata_settings(metadata, image_format, first.dpi)

    dtype = first.pixels.dtype
    if dtype == np.uint8 or (first.pixels.ndim == 2 and dtype in _PILLOW_GRAY_DTYPES):
        file = io.BytesIO()
        # With an extension instead of a format, Pillow imports one plugin instead of five.
        file.name = f"image.{image_format}"
        _to_pillow(first, image_format).save(file, **settings)
        data = file.getvalue()
    else:
        data = _encode_16_bit_png(first) if image_format == "PNG" else _encode_any_tiff(first)
    return embedding.insert_metadata(data, metadata, image_format) if keep_metadata else data


def encode_array(array: NDArray[Any]) -> bytes:
    """Encode `array` as a .npy file."""
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def supports_dtype(image_format: str, dtype: np.dtype[Any]) -> bool:
    """Whether `image_format` stores pixels of `dtype` without conversion."""
    if image_format == "PNG":
        return dtype in (np.uint8, np.uint16)
    return image_format == "TIFF" or dtype == np.uint8


def _adapt_to_format(image: DecodedImage, image_format: str) -> DecodedImage:
    """Convert `image` to a dtype, channels and profile that `image_format` supports."""
    if not supports_dtype(image_format, image.pixels.dtype):
        image = image.convert_to_uint8()
    pixels, profile = image.pixels, image.profile
    if image_format in OPAQUE_FORMATS and image.has_alpha:
        if image.has_transparency:
            raise ValueError(
                f"{image_format} cannot store transparency: pass --background, or write PNG"
            )
        pixels = pixels[..., 0] if is_gray(pixels) else pixels[..., :3]
    if profile is None or (is_gray(pixels) and not profiles.is_gray_profile(profile)):
        return replace(image, pixels=pixels, profile=None)

    if profiles.is_gray_profile(profile):
        keeps_profile = image_format in _GRAY_PROFILE_FORMATS and is_gray(pixels)
    else:
        keeps_profile = image_format in _RGB_PROFILE_FORMATS
    if keeps_profile:
        return image.with_pixels(pixels)
    return replace(image, pixels=profiles.convert_to_srgb(pixels, profile), profile=None)


def _to_pillow(frame: DecodedImage, image_format: str) -> Image.Image:
    if image_format == "GIF" and frame.pixels.ndim == 3:
        return gif.quantize_to_palette(frame)
    image = Image.fromarray(frame.pixels)
    needs_rgba = image.mode == "LA" and image_format in ("WEBP", "AVIF")
    return image.convert("RGBA") if needs_rgba else image


def _encode_16_bit_png(image: DecodedImage) -> bytes:
    silence_codec_logs()
    data = bytes(imagecodecs.png_encode(image.pixels, level=1, iccprofile=image.profile))
    if image.dpi is None:
        return data
    dots_per_meter = (round(dpi / 0.0254) for dpi in image.dpi)
    return embedding.insert_png_chunk(data, b"pHYs", struct.pack(">IIB", *dots_per_meter, 1))


def _encode_any_tiff(image: DecodedImage) -> bytes:
    return bytes(
        imagecodecs.tiff_encode(
            np.ascontiguousarray(image.pixels),
            photometric="minisblack" if is_gray(image.pixels) else "rgb",
            planarconfig="contig",
            extrasample="unassalpha" if image.has_alpha else None,
            compression="deflate",
            iccprofile=image.profile,
            resolution=image.dpi,
            resolutionunit="inch" if image.dpi else None,
        )
    )

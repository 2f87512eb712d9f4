"""JPEG XL decoding."""

from dataclasses import replace
from typing import IO

import imagecodecs
import numpy as np
from imagecodecs import JPEGXL

from . import hdr
from .arrays import merge_channels
from .color_tags import LINEAR, get_chromaticities, tone_map
from .decoded_image import DecodedImage
from .notes import note_omitted_images
from .source import check_input_size, read_contents
from .tags import attach_tags


def decode_first_frame(file: IO[bytes]) -> DecodedImage:
    data = read_contents(file)
    info = imagecodecs.jpegxl_info(data)
    height, width, *_ = info["shape"][info["frames"] > 1 :]
    check_input_size((width, height))
    extra_channels, transfer = info["extrachannels"], info["transfer"]
    if JPEGXL.CHANNEL.BLACK in extra_channels:
        raise ValueError("CMYK in JPEG XL is not supported: convert it to RGB")
    note_omitted_images(info["frames"], "frames")

    samples = np.atleast_3d(imagecodecs.jpegxl_decode(data, index=0))
    color_count = samples.shape[2] - len(extra_channels)
    alpha = None
    if JPEGXL.CHANNEL.ALPHA in extra_channels:
        alpha = samples[..., color_count + extra_channels.index(JPEGXL.CHANNEL.ALPHA)]
    pixels = merge_channels(samples[..., :color_count], alpha)

    is_srgb = (
        transfer == JPEGXL.TRANSFER_FUNCTION.SRGB
        and info["whitepoint"] == JPEGXL.WHITE_POINT.D65
        and info["primaries"] in (JPEGXL.PRIMARIES.SRGB, None)
    )
    source_info = {
        "icc_profile": None if is_srgb else info["iccprofile"],
        "has_unreadable_metadata": info["usecontainer"],
    }
    decoded = attach_tags(pixels, source_info, {})
    decoded = decoded.scale_to_full_range(2 ** info["bitspersample"] - 1)
    decoded = replace(decoded, has_declared_white_level=pixels.dtype == np.uint16)
    if transfer not in (hdr.PQ, hdr.HLG, LINEAR):
        return decoded
    # Linear light would show banding in 8-bit outputs, and may exceed white.
    dtype = pixels.dtype if transfer == LINEAR else np.dtype(np.uint8)
    return tone_map([decoded], transfer, get_chromaticities(decoded.profile), dtype)[0]

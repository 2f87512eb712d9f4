"""Photoshop (PSD and PSB) decoding, with the optional psd-tools. Pillow misreads their alpha."""

from dataclasses import replace
from typing import IO

import numpy as np
lazy from psd_tools.api.utils import get_transparency_index, has_transparency
lazy from psd_tools.constants import Resource
lazy from psd_tools.psd.image_resources import ImageResource

from .._extras import import_extra
from .arrays import merge_channels, quantize
from .color_tags import LINEAR, get_chromaticities, tone_map
from .decoded_image import DecodedImage
from .modes import convert_samples_to_srgb
from .source import check_input_size, silence_codec_logs
from .tags import attach_tags

_COLOR_COUNTS = {"BITMAP": 1, "GRAYSCALE": 1, "DUOTONE": 1, "CMYK": 4}


def decode_composite(file: IO[bytes]) -> DecodedImage:
    """Decode the merged image that the file stores beside its layers."""
    psd_tools = import_extra("psd_tools", "psd", "a PSD image")
    silence_codec_logs()
    file.seek(0)
    document = psd_tools.PSDImage.open(file)
    check_input_size(document.size)
    mode, resources = document.color_mode.name, document.image_resources
    if not document.has_preview():
        raise ValueError("the PSD has no merged image: save it with Maximize Compatibility")
    if mode == "MULTICHANNEL":
        raise ValueError("a multichannel PSD is not supported: convert it to RGB")
    if len(document) == 0 and Resource.ALPHA_NAMES_PASCAL in resources:
        # Named channels of a flattened file are saved selections. psd-tools treats them as
        # transparency unless they have nonzero identifiers.
        key = Resource.ALPHA_IDENTIFIERS
        resources.setdefault(key, ImageResource(key=key, data=[1]))  # type: ignore[arg-type]

    samples, profile = document.numpy(), resources.get_data(Resource.ICC_PROFILE)
    colors = samples[..., : _COLOR_COUNTS.get(mode, 3)]
    alpha = samples[..., get_transparency_index(document)] if has_transparency(document) else None
    if mode == "CMYK":
        colors = convert_samples_to_srgb(1 - colors, mode, profile)
    elif mode == "LAB":
        signed = quantize(colors, np.uint8) ^ np.array([0, 128, 128], np.uint8)
        colors = convert_samples_to_srgb(signed, mode, None)
    elif document.depth < 32:
        colors = quantize(colors, np.uint16 if document.depth == 16 else np.uint8)

    info = {
        "icc_profile": None if mode in ("CMYK", "LAB") else profile,
        "exif": resources.get_data(Resource.EXIF_DATA_1, b""),
        "xmp": resources.get_data(Resource.XMP_METADATA),
        "iptc": resources.get_data(Resource.IPTC_NAA),
    }
    if resolution := resources.get_data(Resource.RESOLUTION_INFO):  # 16.16 fixed point
        info["dpi"] = resolution.horizontal / 65536, resolution.vertical / 65536
    decoded = attach_tags(merge_channels(colors, alpha), info, {})
    if document.depth == 32:
        return tone_map([decoded], LINEAR, get_chromaticities(decoded.profile), np.float32)[0]
    return replace(decoded, has_declared_white_level=colors.dtype == np.uint16)

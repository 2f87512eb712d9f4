"""Netpbm files of more than 8 bits, whose RGB Pillow reduces to 8."""

import math
from dataclasses import replace
from typing import IO

import numpy as np
from PIL import ImageFile

from .decoded_image import DecodedImage
from .modes import decode_pillow_frame
from .source import read_contents


def decode_frame(image: ImageFile.ImageFile, file: IO[bytes]) -> DecodedImage:
    tile = image.tile[0]
    white_level = tile.args[-1] if isinstance(tile.args, tuple) else None
    if tile.codec_name == "raw" or not isinstance(white_level, int) or white_level <= 255:
        return decode_pillow_frame(image)
    if tile.codec_name == "ppm_plain":  # ASCII samples, which Pillow scales.
        decoded = decode_pillow_frame(image)
        is_declared = decoded.pixels.dtype == np.uint16 and white_level < 65535
        return replace(decoded, has_declared_white_level=is_declared)
    shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
    pixels = np.frombuffer(read_contents(file), ">u2", math.prod(shape), tile.offset)
    return DecodedImage(pixels.reshape(shape).astype(np.uint16)).scale_to_full_range(white_level)

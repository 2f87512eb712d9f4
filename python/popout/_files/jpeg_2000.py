"""JPEG 2000 decoding. Pillow reduces RGB to 8 bits, and does not read the ICC profile."""

from typing import IO

import imagecodecs
from PIL import ImageFile

from .decoded_image import DecodedImage
from .modes import decode_pillow_frame
from .source import read_contents
from .tags import attach_pillow_tags


def decode_frame(image: ImageFile.ImageFile, file: IO[bytes]) -> DecodedImage:
    data = read_contents(file)
    info = imagecodecs.jpeg2k_info(data)
    if info["iccprofile"]:
        image.info["icc_profile"] = info["iccprofile"]
    if info["bitspersample"] <= 8 or image.mode == "CMYK":
        return decode_pillow_frame(image)
    decoded = attach_pillow_tags(image, imagecodecs.jpeg2k_decode(data))
    return decoded.scale_to_full_range(2 ** info["bitspersample"] - 1)

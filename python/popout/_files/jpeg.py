"""JPEG decoding, at full size or reduced by 2, 4 or 8."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from PIL import Image, ImageFile
from PIL.JpegImagePlugin import JpegImageFile
lazy import imagecodecs

from .decoded_image import DecodedImage
from .modes import decode_pillow_frame
from .orientation import TRANSPOSED_ORIENTATIONS, get_column_step, get_row_step
from .source import read_contents
from .tags import attach_pillow_tags, get_orientation, read_exif

type Size = tuple[int, int]
type Area = tuple[float, float, float, float]
"""Left, top, right and bottom in pixels, which may be fractional."""

_END_MARKER = b"\xff\xd9"
# libjpeg reads up to 8 bytes ahead, so it suspends at a missing end marker even if it has all the
# pixels. This padding satisfies it; appending an end marker would also hide real truncation.
_LOOK_AHEAD = b"\xff\x00" * 8
# From this pixel count, decoding straight into an array repays the import of imagecodecs.
_MIN_DIRECT_DECODE_PIXELS = 2_000_000


@dataclass(frozen=True)
class ReducedImage:
    """An image in which each pixel covers `factor` × `factor` of its source's."""

    image: DecodedImage
    full_size: Size
    factor: int = 1
    orientation: int = 1

    def map_box(self, box: tuple[int, int, int, int]) -> Area:
        """Map `box` from upright full-size coordinates to those of the reduced image."""
        # The last stored row and column are partial, and the orientation can put them first.
        x = -self.full_size[0] % self.factor if get_column_step(self.orientation) < 0 else 0
        y = -self.full_size[1] % self.factor if get_row_step(self.orientation) < 0 else 0
        left, top, right, bottom = (
            (edge + shift) / self.factor for edge, shift in zip(box, (x, y, x, y), strict=True)
        )
        return left, top, right, bottom


def decode_reduced(
    file: IO[bytes], get_max_factor: Callable[[Size], float] = lambda _: 1
) -> ReducedImage:
    """Decode with the largest reduction that is at most `get_max_factor(upright full size)`."""
    data = read_contents(file)
    file = io.BytesIO(data if data.endswith(_END_MARKER) else data + _LOOK_AHEAD)
    # Image.open would discard the cause of a failure, such as 12 bits per channel.
    with JpegImageFile(file) as image:
        Image._decompression_bomb_check(image.size)
        orientation = get_orientation(read_exif(image))
        width, height = image.size
        full_size = (height, width) if orientation in TRANSPOSED_ORIENTATIONS else (width, height)
        max_factor = max(1, int(get_max_factor(full_size)))
        drafted = image.draft(None, (max(1, width // max_factor), max(1, height // max_factor)))
        factor = 1 if drafted is None else round(width / drafted[1][2])
        # imagecodecs does not detect truncation or convert CMYK. Its rotated result is a strided
        # view, which suits resizing; full-size results are read faster from Pillow's rotated copy.
        if (
            width * height >= _MIN_DIRECT_DECODE_PIXELS
            and image.mode == "RGB"
            and (orientation == 1 or factor > 1)
            and data.rfind(_END_MARKER, file.tell()) >= 0
        ):
            decoded = attach_pillow_tags(image, imagecodecs.jpeg_decode(data, scale=factor))
        else:
            decoded = decode_frame(image, file)
        return ReducedImage(decoded, full_size, factor, orientation)


def decode_frame(image: ImageFile.ImageFile, file: IO[bytes]) -> DecodedImage:
    # Pass the whole file in one block, because the arithmetic decoder cannot suspend.
    image.decodermaxblock = file.seek(0, io.SEEK_END)
    return decode_pillow_frame(image)

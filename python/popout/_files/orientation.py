"""The rotation and reflection for each value of the EXIF orientation tag."""

from typing import Any

from numpy.typing import NDArray
from PIL import Image

TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)

_TRANSPOSE_METHODS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def orient_image(image: Image.Image, orientation: int) -> Image.Image:
    # ImageOps.exif_transpose also rewrites the EXIF block, which fails on some cameras' tags.
    return (
        image.transpose(_TRANSPOSE_METHODS[orientation])
        if orientation in _TRANSPOSE_METHODS
        else image
    )


def orient_array(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in TRANSPOSED_ORIENTATIONS:
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: get_row_step(orientation), :: get_column_step(orientation)]


def get_row_step(orientation: int) -> int:
    """-1 if the upright image's rows are in reverse storage order, else 1."""
    return -1 if orientation in (3, 4, 7, 8) else 1


def get_column_step(orientation: int) -> int:
    """-1 if the upright image's columns are in reverse storage order, else 1."""
    return -1 if orientation in (2, 3, 6, 7) else 1

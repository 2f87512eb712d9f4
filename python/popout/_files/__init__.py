"""Image decoding and encoding. Pillow is imported lazily, so array inputs never load it."""

import os
import sys
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from PIL.Image import Image

from .arrays import to_pixels
from .decoded_image import DecodedImage
from .formats import FileLike as FileLike
lazy from .reading import decode_image, decode_pillow_image

type ImageLike = ArrayLike | Image | FileLike | DecodedImage


def read_image(path: FileLike) -> NDArray[Any]:
    """Decode an image file to the upright array that popout's functions analyze.

    Args:
        path: The file's path, its bytes, or a binary file object such as an upload.

    Returns:
        H×W for gray, H×W×2 for gray with alpha, H×W×3 for RGB and H×W×4 for RGBA. The dtype is
        uint8, or for files of more than 8 bits uint16 or the file's own. Palettes are expanded,
        CMYK is converted to sRGB, and an animation or a multi-page file gives its first image.

    Raises:
        FileNotFoundError: The file does not exist.
        ImportError: The format needs an optional dependency.
        ValueError: The file is corrupt, unsupported or over a size limit. It is an OSError too.

    >>> import io, popout
    >>> from PIL import Image
    >>> upload = io.BytesIO()
    >>> Image.new("RGB", (40, 30)).save(upload, "PNG")
    >>> popout.read_image(upload).shape
    (30, 40, 3)
    """
    if not is_file(path):
        raise TypeError(
            f"path must be a path, bytes or a binary file object, got {type(path).__name__}"
        )
    return np.require(as_array(path), requirements=["C", "W"])


def as_array(image: ImageLike) -> NDArray[Any]:
    """Convert any `image` argument to the core's input. A plain array is never copied."""
    return to_pixels(image) if isinstance(image, np.ndarray) else as_decoded_image(image).pixels


def as_decoded_image(image: ImageLike) -> DecodedImage:
    """Convert any `image` argument to pixels with their profile and resolution."""
    if isinstance(image, DecodedImage):
        return image
    if is_file(image):
        return decode_image(image)
    # A caller that has a PIL image has already imported Pillow.
    if "PIL.Image" in sys.modules and isinstance(image, Image):
        return decode_pillow_image(image)
    return DecodedImage(to_pixels(image))


def is_file(image: object) -> TypeGuard[FileLike]:
    """Whether an `image` argument is a path or encoded data."""
    if isinstance(image, memoryview):
        return image.ndim == 1
    is_stream = hasattr(image, "read") and not hasattr(image, "__array__")
    return is_stream or isinstance(image, str | os.PathLike | bytes | bytearray)

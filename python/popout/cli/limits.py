"""The limit on an image's pixel count (--max-megapixels)."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click
from PIL import Image

# Above the 200 megapixels of the largest phone cameras.
MAX_MEGAPIXELS = 250.0


def set_pixel_limit(max_megapixels: float) -> None:
    """Set the process-wide pixel limit, and silence Pillow's warnings about metadata."""
    # Pillow warns above MAX_IMAGE_PIXELS, and raises above twice that.
    Image.MAX_IMAGE_PIXELS = math.ceil(max_megapixels * 1e6 / 2)
    warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def preserve_pixel_limit() -> Iterator[None]:
    """Undo `set_pixel_limit` at the end of the block, for a host program that calls `main`."""
    previous_limit = Image.MAX_IMAGE_PIXELS
    with warnings.catch_warnings():
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = previous_limit


def check_output_size(size: tuple[int, int], max_megapixels: float, flag: str = "--size") -> None:
    """Raise UsageError if the two dimensions of `flag` exceed `max_megapixels`."""
    if math.prod(size) > max_megapixels * 1e6:
        raise click.UsageError(
            f"{flag} of {size[0]}x{size[1]} pixels exceeds the limit of "
            f"{max_megapixels:g} megapixels (see --max-megapixels)"
        )

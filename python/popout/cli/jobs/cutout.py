"""The per-image job of `popout cutout`."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ..._files import FileLike
from ..._files.decoded_image import DecodedImage
from ..._files.reading import decode_image
from ..._masks import cutout
from ..batch.worker import Message, Output
from .mask import report_confidence
from .method import Method


@lru_cache(maxsize=1)
def decode_background_image(name: str, data: bytes) -> DecodedImage:
    """Decode a file once for each process. Jobs carry its bytes, since it may be a pipe."""
    file = io.BytesIO(data)
    file.name = name
    return decode_image(file)


@dataclass(frozen=True)
class WriteCutout:
    method: Method
    quality: int
    keep_metadata: bool
    as_json: bool
    options: dict[str, Any]
    """The options of `popout.cutout` that are on the command line. `background_image` is a
    file's name and bytes."""

    def __call__(self, source: FileLike, output: Output, *, thread_count: int) -> Iterator[Message]:
        image = decode_image(source)
        options = self.options | self.method.make_keyword_arguments(image.pixels, thread_count)
        if "background_image" in options:
            options["background_image"] = decode_background_image(*options["background_image"])
        pixels, confidence = cutout(image, return_confidence=True, **options)
        if "size" in options:
            image = replace(image, dpi=image.square_pixel_dpi)
        output.write_image(
            image.with_pixels(pixels), self.quality, keep_metadata=self.keep_metadata
        )
        yield from report_confidence(confidence, output, self.as_json)

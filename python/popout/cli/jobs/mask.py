"""The per-image job of `popout mask`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._files import FileLike
from ..._files.decoded_image import DecodedImage
from ..._files.reading import decode_image
from ..._masks import compute_matte, mask
from ..batch.worker import Message, Output
from .method import Method


def report_confidence(confidence: float, output: Output, as_json: bool) -> Iterator[Message]:
    if as_json:
        yield {"output": output.name, "confidence": round(confidence, 4)}
    if confidence == 0:
        yield "no subject found, so its result is empty"


@dataclass(frozen=True)
class WriteMask:
    method: Method
    is_soft: bool
    as_json: bool
    options: dict[str, Any]
    """The options of `popout.mask` that are on the command line."""

    def __call__(self, source: FileLike, output: Output, *, thread_count: int) -> Iterator[Message]:
        image = decode_image(source)
        options = self.options | self.method.make_keyword_arguments(image.pixels, thread_count)
        result: NDArray[Any]
        if self.is_soft:
            result, confidence = compute_matte(image, return_confidence=True, **options)
        else:
            result, confidence = mask(image, return_confidence=True, **options)
        if output.is_array:
            output.write_array(result)
        else:
            output.write_image(DecodedImage(result if self.is_soft else result * np.uint8(255)))
        yield from report_confidence(confidence, output, self.as_json)

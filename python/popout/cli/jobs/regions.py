"""The per-image job of `popout regions`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._crops import regions
from ..._files import FileLike
from ..._files.reading import decode_image
from .method import DEFAULT_METHOD, Method


@dataclass(frozen=True)
class RegionsJob:
    method: Method
    options: dict[str, Any]

    def __call__(self, source: FileLike, *, thread_count: int) -> Iterator[dict[str, Any]]:
        image = decode_image(source)
        is_default = self.method.name == DEFAULT_METHOD and not self.method.options
        saliency = None if is_default else self.method(image.pixels, thread_count)
        results = regions(image.pixels, saliency=saliency, threads=thread_count, **self.options)
        width, height = image.size
        ranked = [{"box": list(box), "score": round(score, 6)} for box, score in results]
        yield {"width": width, "height": height, "regions": ranked}

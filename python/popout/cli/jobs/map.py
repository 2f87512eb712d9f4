"""The per-image job of `popout map`."""

from dataclasses import dataclass

from ..._drawing import overlay, quantize_to_uint8
from ..._files import FileLike
from ..._files.decoded_image import DecodedImage
from ..._files.reading import decode_image
from ..batch.worker import Output
from .method import Method


@dataclass(frozen=True)
class WriteMap:
    method: Method

    def __call__(self, source: FileLike, output: Output, *, thread_count: int) -> None:
        saliency = self.method(decode_image(source).pixels, thread_count)
        if output.is_array:
            output.write_array(saliency)
        else:
            output.write_image(DecodedImage(quantize_to_uint8(saliency)))


@dataclass(frozen=True)
class WriteOverlay:
    method: Method
    overlay_options: dict[str, float]

    def __call__(self, source: FileLike, output: Output, *, thread_count: int) -> None:
        image = decode_image(source)
        saliency = self.method(image.pixels, thread_count)
        pixels = overlay(image, saliency, threads=thread_count, **self.overlay_options)
        output.write_image(image.with_pixels(pixels))

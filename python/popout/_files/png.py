"""PNG decoding: 16-bit color, and the chunks that Pillow ignores or rejects."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import IO

import numpy as np
from PIL import ImageFile, PngImagePlugin
lazy import imagecodecs

from . import animation
from .arrays import get_max_value, quantize
from .decoded_image import Animation, DecodedImage
from .modes import decode_pillow_frame
from .source import read_contents, silence_codec_logs
from .tags import attach_pillow_tags
lazy from .color_tags import CodePoints, apply_code_points

_SIGNATURE_LENGTH = 8
# A chunk is its length and type, its data, and a checksum.
_CHUNK_HEADER_LENGTH, _CHECKSUM_LENGTH = 8, 4
# Each costs a megabyte of decompression, so after this many all further text is skipped.
_MAX_OVERSIZED_TEXT_COUNT = 16


def decode_frame(image: ImageFile.ImageFile, file: IO[bytes]) -> DecodedImage:
    chunks = _read_chunk_prefixes(file)
    if b"CgBI" in chunks:
        raise ValueError("Apple's CgBI variant of PNG is not supported: export a standard PNG")
    if image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B") and image.tell() == 0:
        silence_codec_logs()
        pixels = imagecodecs.png_decode(read_contents(file))
        if b"eXIf" in chunks and "exif" not in image.info:
            image.load()  # Only this reads the chunks that follow the pixels.
        decoded = attach_pillow_tags(image, pixels)
    else:
        decoded = decode_pillow_frame(image)

    bit_count = max(chunks.get(b"sBIT") or [16])
    if decoded.pixels.dtype == np.uint16 and bit_count < 16:
        # The samples must be scaled to 16 bits, but some camera software leaves them unscaled.
        is_scaled = bool(decoded.pixels.max() >= 2**bit_count)
        decoded = replace(decoded, has_declared_white_level=is_scaled)
    return _apply_cicp([decoded], chunks)[0]


def decode_animation(image: ImageFile.ImageFile, file: IO[bytes]) -> Animation:
    chunks = _read_chunk_prefixes(file)
    decoded = animation.decode_animation(image)
    return replace(decoded, frames=_apply_cicp(decoded.frames, chunks))


def strip_oversized_text(file: IO[bytes]) -> IO[bytes]:
    """Remove the text chunks for which Pillow would reject `file`, such as an edit history.

    Raising Pillow's limit would affect the whole process.
    """
    stream = PngImagePlugin.PngStream(file)
    skipped: list[tuple[int, int]] = []
    for name, start, length in _iterate_chunks(file):
        if name not in (b"tEXt", b"zTXt", b"iTXt"):
            continue
        if len(skipped) < _MAX_OVERSIZED_TEXT_COUNT:
            with suppress(ValueError):
                stream.call(name, start, length)
                continue
        skipped.append((start - _CHUNK_HEADER_LENGTH, start + length + _CHECKSUM_LENGTH))
    if not skipped:
        return file
    data = read_contents(file)
    edges = [0, *chain(*skipped), len(data)]
    return io.BytesIO(b"".join(data[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)))


def _iterate_chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Yield each chunk's type, data offset and length, with `file` positioned at the data."""
    stream, position = PngImagePlugin.ChunkStream(file), _SIGNATURE_LENGTH
    with suppress(SyntaxError, struct.error):  # Pillow reports corruption when it decodes.
        file.seek(position)
        while (chunk := stream.read())[0] != b"IEND":
            yield chunk
            file.seek(chunk[1] + chunk[2] + _CHECKSUM_LENGTH)


def _read_chunk_prefixes(file: IO[bytes]) -> dict[bytes, bytes]:
    """Up to 4 bytes of data for each chunk type, which is all of cICP and sBIT."""
    return {name: file.read(min(length, 4)) for name, _, length in _iterate_chunks(file)}


def _apply_cicp(
    frames: Sequence[DecodedImage], chunks: dict[bytes, bytes]
) -> Sequence[DecodedImage]:
    if len(chunks.get(b"cICP", b"")) != 4:
        return frames
    primaries, transfer, _, is_full_range = chunks[b"cICP"]
    frames = [frame if is_full_range else _expand_limited_range(frame) for frame in frames]
    frames = [replace(frame, profile=None) for frame in frames]  # cICP overrides iCCP and gAMA.
    return apply_code_points(frames, CodePoints(primaries, transfer))


def _expand_limited_range(frame: DecodedImage) -> DecodedImage:
    """Map video levels, 16 to 235 in 8 bits, to the full range."""
    level_count = get_max_value(frame.pixels.dtype) + 1
    levels = np.arange(level_count) * (256 / level_count) - 16
    pixels = quantize(levels, frame.pixels.dtype, 235 - 16)[frame.pixels]
    if frame.has_alpha:
        pixels[..., -1] = frame.pixels[..., -1]
    return frame.with_pixels(pixels)

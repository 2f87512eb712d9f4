"""Encoded input, its size limits, and errors that name it."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any
lazy import logging

from PIL import Image, UnidentifiedImageError

from . import formats
from .formats import FileLike


class UnreadableImageError(OSError, ValueError):
    """A file cannot be decoded. Pillow's callers catch OSError, and popout's catch ValueError."""


class Source:
    """A path, bytes or a file object, in a form that can be opened more than once."""

    def __init__(self, file: FileLike) -> None:
        self._contents: Path | bytes
        if isinstance(file, str | os.PathLike):
            path = Path(file)
            self._name = str(path)
            with path.open("rb") as stream:  # A pipe can be read only once.
                self._contents = path if stream.seekable() else stream.read()
        elif isinstance(file, bytes | bytearray | memoryview):
            self._name, self._contents = "image", bytes(file)
        else:
            # Web frameworks keep an upload's name in one of these.
            name = getattr(file, "filename", None) or getattr(file, "name", None)
            self._name = name if isinstance(name, str) else "image"
            self._contents = _read_stream(file)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file, and convert any decoder exception to an error that names it."""
        contents = self._contents
        with contents.open("rb") if isinstance(contents, Path) else io.BytesIO(contents) as file:
            try:
                if Path(self._name).suffix.lower() in formats.CAMERA_RAW_SUFFIXES:
                    raise ValueError(formats.CAMERA_RAW_MESSAGE)
                if not read_header(file):
                    raise ValueError("it is empty")
                yield file
            except MemoryError:
                raise
            except ImportError as error:
                raise ImportError(f"{self._name}: {error}") from error
            except Exception as error:  # Decoders raise almost every type on corrupt data.
                raise UnreadableImageError(f"{self._name}: {_describe_error(error)}") from error


@cache
def silence_codec_logs() -> None:
    """Codecs log harmless irregularities, which a logger with no handler prints to stderr."""
    for name in ("imagecodecs", "psd_tools", "tifffile"):
        logging.getLogger(name).addHandler(logging.NullHandler())


def read_header(file: IO[bytes]) -> bytes:
    file.seek(0)
    header = file.read(formats.HEADER_LENGTH)
    file.seek(0)
    return header


def read_contents(file: IO[bytes]) -> bytes:
    file.seek(0, io.SEEK_END)
    length = file.tell()
    file.seek(0)
    return file.read(length)  # With no length, a buffered file copies its contents twice.


def get_pixel_limit() -> int | None:
    """The pixel count above which Pillow rejects a file. It applies to all decoders."""
    return None if Image.MAX_IMAGE_PIXELS is None else int(2 * Image.MAX_IMAGE_PIXELS)


def check_pixel_limit(pixel_count: int, description: str = "the image") -> None:
    if pixel_count > (get_pixel_limit() or pixel_count):
        raise PixelLimitError(description)


def check_input_size(size: Sequence[int], frame_count: int = 1) -> None:
    """Raise ValueError if `frame_count` frames of `size` (width, height) are over a limit."""
    description = f"the animation, of {frame_count} frames," if frame_count > 1 else "the image"
    check_pixel_limit(frame_count * size[0] * size[1], description)
    check_side_limit(size)


def check_side_limit(size: Sequence[int], image_format: str | None = None) -> None:
    """Raise ValueError if `size` (width, height) is over popout's or `image_format`'s limit."""
    limit = formats.FORMAT_MAX_SIDE_LENGTHS.get(image_format or "")
    if max(size) > (limit or formats.MAX_SIDE_LENGTH):
        raise ValueError(
            f"size {size[0]}×{size[1]} is over {image_format if limit else 'popout'}'s limit of "
            f"{limit or formats.MAX_SIDE_LENGTH:,} pixels per side"
        )


class PixelLimitError(ValueError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]} is over the limit of {get_pixel_limit():,} pixels "
            "(raise it with --max-megapixels, or in Python with PIL.Image.MAX_IMAGE_PIXELS)"
        )


def _read_stream(stream: Any) -> bytes:
    """Read from the start, as Pillow does, and restore the position so it can still be saved."""
    # An asynchronous upload, such as Starlette's, has its synchronous file here.
    stream = getattr(stream, "file", stream)
    if isinstance(stream, io.TextIOBase):
        raise TypeError("image must be a binary file, got one in text mode: open it with 'rb'")
    if hasattr(stream, "seekable") and stream.seekable():
        position = stream.tell()
        stream.seek(0)
        data = stream.read()
        stream.seek(position)
    else:
        data = stream.read()
    if not isinstance(data, bytes | bytearray):
        raise TypeError(f"image.read() must return bytes, got {type(data).__name__}")
    return bytes(data)


def _describe_error(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "not an image in a format that popout reads, or its header is corrupt"
    if isinstance(error, Image.DecompressionBombError):
        return str(PixelLimitError("the image"))
    if isinstance(error, PixelLimitError):
        return str(error)
    return f"cannot read the image: {' '.join(str(error).split()) or type(error).__name__}"

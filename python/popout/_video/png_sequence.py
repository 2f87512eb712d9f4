"""Output of rendered frames as numbered PNG files."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
from av.video.reformatter import ColorPrimaries, ColorTrc

from .writing import report_write_errors

_FILE_NAME_PATTERN = re.compile(r"[0-9]{6,}\.png")
# Higher zlib levels take several times as long on photographs, for a few percent of the size.
_COMPRESSION_LEVEL = 2


def find_png_sequence(directory: Path) -> list[Path]:
    """The existing files in `directory` that `write_png_sequence` could replace."""
    return sorted(p for p in directory.glob("*.png") if _FILE_NAME_PATTERN.fullmatch(p.name))


def write_png_sequence(frames: Iterable[av.VideoFrame], directory: Path, thread_count: int) -> None:
    """Write RGB or RGBA `frames` as 000001.png, 000002.png and so on.

    `directory` changes only after the last frame is encoded. The rest of a longer sequence that it
    already contains is deleted, because it would be read as part of the new one.
    """
    with report_write_errors(directory):
        parent = next(path for path in (directory, *directory.parents) if path.exists())
        with TemporaryDirectory(prefix=".popout-", dir=parent) as temporary_directory:
            names = map(_format_file_name, count(1))
            for packet in _encode_frames(frames, thread_count):
                Path(temporary_directory, next(names)).write_bytes(packet)
            directory.mkdir(parents=True, exist_ok=True)
            for path in list(Path(temporary_directory).iterdir()):
                path.replace(directory / path.name)
        for path in takewhile(Path.exists, (directory / name for name in names)):
            path.unlink()


def _format_file_name(number: int) -> str:
    return f"{number:06}.png"


def _encode_frames(frames: Iterable[av.VideoFrame], thread_count: int) -> Iterator[av.Packet[Any]]:
    encoder = av.CodecContext.create("png", "w")
    encoder.thread_type, encoder.thread_count = "AUTO", thread_count
    encoder.compression_level = _COMPRESSION_LEVEL
    for frame in frames:
        if not encoder.is_open:
            encoder.width, encoder.height, encoder.format = frame.width, frame.height, frame.format
            encoder.time_base = frame.time_base
        # Video players display SDR levels as sRGB. Image viewers would convert from BT.709's curve.
        frame.color_trc = ColorTrc.IEC61966_2_1
        if frame.color_primaries == ColorPrimaries.UNSPECIFIED:
            frame.color_primaries = ColorPrimaries.BT709
        yield from encoder.encode(frame)
    yield from encoder.encode(None)

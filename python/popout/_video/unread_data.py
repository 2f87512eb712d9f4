"""Detection of video data that the demuxer skips, as it does in most concatenated files."""

import mmap
import re
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from .timeline import Timeline

# The first bytes of each container. FFmpeg has no call that finds a file appended to another.
_SIGNATURES = {
    "mov": rb"ftyp(?<=\0\0\0.ftyp)",
    "matroska": rb"\x1a\x45\xdf\xa3.{1,8}\x42[\x82\x86]",
    "flv": rb"FLV\x01.\0\0\0\x09",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "avi": rb"RIFF....AVI ",
    "ogg": rb"OggS\0\x02",
    "nut": rb"nut/multimedia container",
    "ivf": rb"DKIF\0\0",
    "yuv4mpegpipe": rb"YUV4MPEG2 ",
    "apng": rb"\x89PNG\r\n\x1a\n.{25,1000}?acTL",
    "mpegts": rb"G\x40\0[\x10-\x1f]\0\0\xb0",
    "mpeg": rb"\0\0\x01\xba.{8,17}\0\0\x01\xbb",
}
# These repeat their signature throughout a file.
_STREAMING_FORMATS = {"mpegts", "mpeg"}
_TRANSPORT_PACKET_BYTES = 188
_VIDEO_PES_SIGNATURE = rb"\0\0\x01[\xe0-\xef]..[\x80-\x8f]"
# A file's own signatures, of which Ogg has one for each track, start before this offset.
_HEADER_BYTES = 256
# An upper bound on the index and metadata that follow the last packet.
_TRAILER_BYTES, _TRAILER_BYTES_PER_PACKET = 1 << 18, 64


def check_no_unread_data(
    path: Path, container: InputContainer, video: av.VideoStream, timeline: Timeline
) -> None:
    """Raise ValueError if data that continues `video` is not among the packets of `timeline`."""
    ranges, format_name = timeline.byte_ranges, container.format.name
    if video.index not in ranges:
        return
    if format_name == "mpegts":
        # An appended recording with other packet identifiers is a second track, or is not demuxed.
        main = ranges[video.index]
        video_ranges = [ranges[s.index] for s in container.streams.video if s.index in ranges]
        for other in video_ranges:
            if other.start >= main.stop or other.stop <= main.start:
                raise _make_concatenation_error(path, max(main.start, other.start))
        # Stuffing can put the last packet's own header beyond its position plus its size.
        start = max(extent.stop for extent in video_ranges) + _TRANSPORT_PACKET_BYTES
        _check_signatures(path, [_VIDEO_PES_SIGNATURE], start)
    end = max(_HEADER_BYTES, *(extent.stop for extent in ranges.values()))
    check_no_appended_file(path, format_name, end)
    # FFmpeg does not demux the samples that follow the end of an edit list.
    if format_name.startswith("mov") and video.frames > timeline.frame_count:
        return
    trailer = np.memmap(path, np.uint8, "r")[end:]
    max_trailer_size = max(end, _TRAILER_BYTES + _TRAILER_BYTES_PER_PACKET * timeline.packet_count)
    # Recorders preallocate files with zeros.
    if np.count_nonzero(trailer) > max_trailer_size:
        raise ValueError(f"{path} has {len(trailer)} unread bytes after its last packet")


def check_no_appended_file(path: Path, format_name: str, start: int = _HEADER_BYTES) -> None:
    """Raise ValueError if another video file begins at or after the byte offset `start`."""
    excluded = {format_name} & _STREAMING_FORMATS
    _check_signatures(path, (s for name, s in _SIGNATURES.items() if name not in excluded), start)


def _check_signatures(path: Path, signatures: Iterable[bytes], start: int) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        offsets = [
            match.start() - (4 if match[0] == b"ftyp" else 0)  # A box starts with its size.
            for signature in signatures
            if (match := re.compile(signature, re.DOTALL).search(data, start))
        ]
    if offsets:
        raise _make_concatenation_error(path, min(offsets))


def _make_concatenation_error(path: Path, offset: int) -> ValueError:
    return ValueError(
        f"{path} has {path.stat().st_size - offset} unread bytes: another video file is appended "
        f"near byte {offset}. Convert the parts separately, or join them with FFmpeg"
    )

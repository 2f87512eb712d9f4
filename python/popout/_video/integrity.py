"""Detection of truncated files and lost frames, which FFmpeg does not report."""

import math
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

# These formats declare a duration, but no size in bytes.
_FORMATS_WITH_DURATION = {"flv", "mxf"}
# A declared duration can be wrong by this much, plus two frames.
_DURATION_TOLERANCE_SECONDS = 0.5
_MATROSKA_SEGMENT_ID = bytes.fromhex("18538067")

# A packet of up to this size can be a placeholder: an MPEG-4 N-VOP, or an end-of-sequence marker.
_MAX_PLACEHOLDER_BYTES = 8
_VP8_SHOW_FRAME_BIT = 0x10


class CorruptVideoError(Exception):
    """Its message completes the sentence "PATH is corrupt: "."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason if seconds is None else f"{reason} near {seconds:.1f} s")


def check_file_size(path: Path, container: InputContainer) -> None:
    """Raise CorruptVideoError if the file is smaller than its header or index implies."""
    if _read_declared_size(path, container) > path.stat().st_size:
        raise CorruptVideoError("it is truncated")


def check_duration(container: InputContainer, end_seconds: float, frame_rate: Fraction) -> None:
    """Raise CorruptVideoError if the last packet ends well before the declared duration."""
    declared = (container.duration or 0) / av.time_base
    min_end = declared - _DURATION_TOLERANCE_SECONDS - 2 / frame_rate
    if container.format.name in _FORMATS_WITH_DURATION and end_seconds < min_end:
        raise CorruptVideoError(f"it is truncated at {end_seconds:.1f} s of {declared:.1f} s")


class FrameCounter:
    """Checks that a decoder returns a frame for each packet of `stream` that codes one."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._is_vp8 = stream.cctx.codec.canonical_name == "vp8"
        # Only a file with a sample table has an edit list. FFmpeg also marks the packets of
        # fragmented MP4 as discarded where their timestamps overlap.
        self._has_edit_list = stream.frames > 0
        self._packet_count = self._frame_count = self._interlaced_frame_count = 0
        self.leading_frame_count = 0
        """Frames of a recording's first GOP that precede the decoder's first output.

        They refer to data outside the file, in an open GOP or during intra refresh.
        """
        self.restart()

    def restart(self) -> None:
        """Record that the decoder was reset."""
        self._keyframe_count, self._has_output = 0, False
        self._first_gop_pts: set[int] = set()
        self._first_output_pts = -math.inf

    def add_packet(self, packet: av.Packet[Any]) -> None:
        self._keyframe_count += packet.is_keyframe
        if (
            (packet.is_discard and (self._has_edit_list or (packet.pts or 0) < 0))
            or packet.size <= _MAX_PLACEHOLDER_BYTES
            or (self._is_vp8 and not memoryview(packet)[0] & _VP8_SHOW_FRAME_BIT)
        ):
            return
        self._packet_count += 1
        if packet.pts is not None and self._keyframe_count == 1:
            self.leading_frame_count += packet.pts < self._first_output_pts
            if not self._has_output:
                self._first_gop_pts.add(packet.pts)

    def add_frame(self, frame: av.VideoFrame) -> None:
        self._frame_count += 1
        self._interlaced_frame_count += frame.interlaced_frame
        if frame.pts is not None and self._has_output:
            self.leading_frame_count -= frame.pts < self._first_output_pts
        elif frame.pts is not None and frame.pts in self._first_gop_pts:
            self._first_output_pts = frame.pts
            self.leading_frame_count += sum(pts < frame.pts for pts in self._first_gop_pts)
        self._has_output = True

    def check(self) -> None:
        """Raise CorruptVideoError if frames are missing. Call it after flushing the decoder."""
        expected_count = self._packet_count - self.leading_frame_count
        # Each field of an interlaced frame can have its own packet.
        if self._frame_count + self._interlaced_frame_count < expected_count:
            raise CorruptVideoError(
                f"only {self._frame_count} of its {expected_count} frames can be decoded"
            )
        if not self._frame_count:
            raise CorruptVideoError("none of its frames can be decoded")


def _read_declared_size(path: Path, container: InputContainer) -> int:
    """The minimum file size in bytes that the header or index implies, or 0 if it is unknown."""
    with path.open("rb") as file:
        header = file.read(128)
    if container.format.name == "avi":
        size = int.from_bytes(header[4:8], "little")
        return 0 if size == 0xFFFF_FFFF else size
    if container.format.name == "mpegts" and header.startswith(b"G"):
        # The file is a sequence of 188-byte or 204-byte packets.
        size = path.stat().st_size
        return size + min(-size % 188, -size % 204)
    if container.format.name == "matroska,webm" and _MATROSKA_SEGMENT_ID in header:
        # An EBML size: the first set bit gives its length. Live recordings set all value bits.
        remainder = header.partition(_MATROSKA_SEGMENT_ID)[2]
        length = 9 - int.from_bytes(remainder[:1]).bit_length()
        unknown_size = (1 << 7 * length) - 1
        size = int.from_bytes(remainder[:length]) & unknown_size
        return 0 if size == unknown_size else len(header) - len(remainder) + length + size
    indexes = [stream.index_entries for stream in container.streams]
    return max((index[-1].pos + index[-1].size for index in indexes if len(index)), default=0)

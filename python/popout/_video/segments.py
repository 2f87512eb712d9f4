"""Partition of a file's packets into segments at timestamp discontinuities.

A discontinuity is a pause in one recording, a reset of its clock, or a splice between recordings
that were concatenated. All tracks of a segment share one clock.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

# FFmpeg's thresholds for a discontinuity. The forward one applies only to MPEG-TS and MPEG-PS.
MAX_BACKWARD_SECONDS, MAX_FORWARD_SECONDS = 0.1, 10.0
# A longer jump is a clock reset, which FFmpeg's unwrapping can turn into a jump of 26 hours.
MAX_PAUSE_SECONDS = 3600
# The MPEG-TS demuxer marks the video packet that is this many before a continuity error: it and
# the parser each buffer one. An end-of-sequence code flushes the parser's.
_CONTINUITY_ERROR_DISTANCE = 2


@dataclass
class Segment:
    index: int
    max_seconds: float = -math.inf
    """The latest decoding time of any track so far."""
    is_pause: bool = False
    """It continues the previous segment's clock. Its first video packet sets this."""
    is_splice: bool = False
    """Its video cannot refer to earlier frames. Its first video packet sets this."""


def allows_discontinuities(container: InputContainer) -> bool:
    """True for MPEG-TS and MPEG-PS, whose clocks start anywhere and can jump."""
    return av.format.Flags.ts_discont in av.format.Flags(container.format.flags)


def is_timed_packet(packet: av.Packet[Any], video_index: int) -> bool:
    """Whether `packet` is audio or belongs to the video stream with index `video_index`."""
    return packet.stream_index == video_index or isinstance(packet.stream, av.AudioStream)


class SegmentDemuxer:
    """Iterates over (packet, segment) for each non-empty packet of `container`."""

    def __init__(self, container: InputContainer, video_index: int) -> None:
        self._container, self._video_index = container, video_index
        self._allows_discontinuities = allows_discontinuities(container)
        self.segments = [Segment(0, is_splice=True)]
        # For each stream index: its current segment, and its last decoding time in seconds.
        self._positions: dict[int, tuple[Segment, float]] = {}
        self._packets_since_error = math.inf
        self._last_video_step = math.inf
        # The latest PTS in the current segment's video that FFmpeg read and did not infer.
        self._max_stored_pts = -math.inf

    @property
    def follows_continuity_error(self) -> bool:
        """Whether lost data or a splice directly precedes the last video packet, in MPEG-TS."""
        return self._packets_since_error == _CONTINUITY_ERROR_DISTANCE

    def __iter__(self) -> Iterator[tuple[av.Packet[Any], Segment]]:
        for packet in self._container.demux():
            if not packet.size:
                continue
            is_video = packet.stream_index == self._video_index
            self._packets_since_error += is_video
            if packet.dts is not None and is_timed_packet(packet, self._video_index):
                self._advance_stream(packet, packet.dts * float(packet.time_base))
            yield packet, self._positions.get(packet.stream_index, (self.segments[-1], 0))[0]
            if is_video and packet.is_corrupt:
                self._packets_since_error = 0

    def _advance_stream(self, packet: av.Packet[Any], seconds: float) -> None:
        """Move the stream of `packet`, which is decoded at `seconds`, to the right segment."""
        previous, last_seconds = self._positions.get(
            packet.stream_index, (self.segments[-1], seconds)
        )
        segment, step = previous, seconds - last_seconds
        # Audio can continue through a pause of the video.
        while segment is not self.segments[-1] and self.segments[segment.index + 1].is_pause:
            segment = self.segments[segment.index + 1]
        if self._allows_discontinuities:
            is_forward_jump = step > 0 and seconds > segment.max_seconds + MAX_FORWARD_SECONDS
            is_discontinuity = step < -MAX_BACKWARD_SECONDS or is_forward_jump
        else:
            # Other demuxers only estimate the decoding times between keyframes.
            is_discontinuity = step < -MAX_BACKWARD_SECONDS and packet.is_keyframe
        if is_discontinuity:
            if segment is self.segments[-1]:
                self.segments.append(Segment(len(self.segments)))
            segment = self.segments[-1]
        if packet.stream_index == self._video_index and step:
            if is_discontinuity:
                segment.is_splice = self._is_splice(packet, seconds, step)
                segment.is_pause = 0 < step <= MAX_PAUSE_SECONDS and not segment.is_splice
                self._max_stored_pts = -math.inf
            self._last_video_step = step
            if packet.pts is not None and packet.pos is not None:
                pts = packet.pts * float(packet.time_base)
                self._max_stored_pts = max(self._max_stored_pts, pts)
        segment.max_seconds = max(segment.max_seconds, seconds)
        self._positions[packet.stream_index] = segment, seconds

    def _is_splice(self, packet: av.Packet[Any], seconds: float, step: float) -> bool:
        """Whether the video `packet`, decoded `step` after the last, starts another recording."""
        if self._container.format.name == "mpegts":
            follows_end_code = step < 0 and self._packets_since_error == 1
            return self.follows_continuity_error or follows_end_code
        is_time_lapse = self._last_video_step > MAX_FORWARD_SECONDS
        # With reordering, the PTS crosses a pause before the DTS does.
        is_reordered_pause = self._max_stored_pts > seconds - MAX_BACKWARD_SECONDS
        return packet.is_keyframe and not (step > 0 and (is_time_lapse or is_reordered_pause))

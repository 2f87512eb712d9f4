"""A continuous output clock for all tracks of a file, from a first pass over its packets.

Each segment gets one offset for all of its tracks, which keeps them synchronized. Pauses keep
their duration, and concatenated recordings become contiguous.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from .integrity import CorruptVideoError
from .segments import (
    MAX_FORWARD_SECONDS,
    Segment,
    SegmentDemuxer,
    allows_discontinuities,
    is_timed_packet,
)

# Audio outlasts its video by the encoder's padding. The next segment may overlap this much of it.
_AUDIO_PADDING_SECONDS = 0.1
# More than the rounding error of timestamps, and less than one lost audio packet.
_JITTER_SECONDS = 0.015
_RATE_SAMPLE_COUNT = 1000
# A declared frame rate of this many times the measured one is only the inverse of the time base.
_MAX_DECLARED_RATE_RATIO = 1.5
_DEFAULT_FRAME_RATE = Fraction(25)


@dataclass
class _TrackSpan:
    """Statistics of the packets of one track in one segment. Times are in seconds."""

    start: float = math.inf
    last_start: float = -math.inf
    end: float = -math.inf
    expected_dts: float | None = None
    min_gap: float = 0
    max_gap: float = 0
    is_monotonic: bool = True

    def add(self, packet: av.Packet[Any], *, follows_continuity_error: bool) -> None:
        time_base = float(packet.time_base)
        duration = (packet.duration or 0) * time_base
        if (timestamp := packet.dts if packet.pts is None else packet.pts) is not None:
            self.start = min(self.start, timestamp * time_base)
            self.last_start = max(self.last_start, timestamp * time_base)
            self.end = max(self.end, timestamp * time_base + duration)
        if packet.dts is None:
            self.expected_dts = None
            return
        dts = packet.dts * time_base
        gap = 0 if self.expected_dts is None else dts - self.expected_dts
        # A splice on the same clock can also leave a gap, but a keyframe follows it.
        if follows_continuity_error and gap > _JITTER_SECONDS and not packet.is_keyframe:
            raise CorruptVideoError("data is missing or invalid", dts - self.start)
        self.min_gap, self.max_gap = min(self.min_gap, gap), max(self.max_gap, gap)
        self.is_monotonic &= gap >= -max(duration, _JITTER_SECONDS)
        self.expected_dts = dts + duration if duration else None


class Timeline:
    """Demuxes all of `container`, whose main video stream is `video`."""

    def __init__(self, container: InputContainer, video: av.VideoStream) -> None:
        self._video_index = video.index
        # By segment index, then by stream index.
        self._spans: dict[int, dict[int, _TrackSpan]] = defaultdict(lambda: defaultdict(_TrackSpan))
        self._trimmed_streams: set[int] = set()
        self.packet_count = 0
        self.frame_count = 0
        """The number of video packets that are passed to the decoder and not discarded."""
        self.skipped_frame_count = 0
        """The number of video packets between the start of a recording and its first keyframe."""
        self.byte_ranges: dict[int, range] = {}
        """By stream index, the file offsets from its first packet to the end of its last."""
        demuxer, decoding_times = SegmentDemuxer(container, video.index), []
        for packet, segment, is_decodable in _mark_decodable(demuxer, video.index):
            self.packet_count += 1
            if packet.pos is not None:
                extent = self.byte_ranges.get(packet.stream_index, range(packet.pos, 0))
                stop = max(extent.stop, packet.pos + packet.size)
                self.byte_ranges[packet.stream_index] = range(extent.start, stop)
            if packet.is_corrupt and container.format.name != "mpegts":
                raise CorruptVideoError("data is missing or invalid", max(self.end_seconds, 0))
            if not is_decodable:
                self.skipped_frame_count += not packet.is_discard
            elif is_outside_edit_list(packet):
                self._trimmed_streams.add(packet.stream_index)
            elif is_timed_packet(packet, video.index):
                # A span's end only matters before a clock reset.
                _repair_pts(packet, container, precedes_reset=True)
                self._spans[segment.index][packet.stream_index].add(
                    packet, follows_continuity_error=demuxer.follows_continuity_error
                )
                if packet.stream_index == video.index and not packet.is_discard:
                    self.frame_count += 1
                    if packet.dts is not None and self.frame_count <= _RATE_SAMPLE_COUNT:
                        decoding_times.append(float(packet.dts * packet.time_base))
        self.frame_rate = _estimate_frame_rate(video, decoding_times)
        self._segments = demuxer.segments
        # An arbitrary start time would become a delay at the start of the output.
        start = (container.start_time or 0) if allows_discontinuities(container) else 0
        self._offsets = self._compute_offsets(-start / av.time_base)

    @property
    def end_seconds(self) -> float:
        """The latest time on the input's clock."""
        ends = (span.end for spans in self._spans.values() for span in spans.values())
        return max(ends, default=0)

    def is_monotonic(self, stream_index: int) -> bool:
        """Whether a stream's packets are on one clock, and in increasing order."""
        spans = self._get_spans(stream_index)
        return (
            len({offset for _, offset in spans}) <= 1
            and all(span.is_monotonic for span, _ in spans)
            and all(a.end <= b.start + _JITTER_SECONDS for (a, _), (b, _) in pairwise(spans))
        )

    def is_contiguous(self, stream_index: int) -> bool:
        """Whether a stream is monotonic, and each packet starts where the previous one ends."""
        gaps = self._list_extreme_gaps(stream_index)
        return self.is_monotonic(stream_index) and max(map(abs, gaps)) <= _JITTER_SECONDS

    def get_max_gap(self, stream_index: int) -> float:
        """The longest time between two packets of a stream on the output clock, in seconds."""
        return max(self._list_extreme_gaps(stream_index))

    def get_trimmed_lead_in(self, stream_index: int) -> float | None:
        """The seconds of a stream that precede time 0, or None if no edit list trims it."""
        if stream_index not in self._trimmed_streams:
            return None
        return -min([0.0, *(span.start for span, _ in self._get_spans(stream_index))])

    def demux(self, container: InputContainer) -> Iterator[tuple[av.Packet[Any], Segment]]:
        """Yield each decodable packet of the reopened file on the output clock, and its segment."""
        demuxer = SegmentDemuxer(container, self._video_index)
        for packet, segment, is_decodable in _mark_decodable(demuxer, self._video_index):
            if not is_decodable:
                continue
            # A live recording can have grown since the first pass.
            index = min(segment.index, len(self._segments) - 1)
            precedes_reset = any(not s.is_pause for s in self._segments[index + 1 : index + 2])
            _repair_pts(packet, container, precedes_reset=precedes_reset)
            if ticks := round(self._offsets[index] / packet.time_base):
                packet.pts = None if packet.pts is None else packet.pts + ticks
                packet.dts = None if packet.dts is None else packet.dts + ticks
            yield packet, segment

    def _get_spans(self, stream_index: int) -> list[tuple[_TrackSpan, float]]:
        """Each span of a stream, with its segment's offset."""
        return [
            (self._spans[index][stream_index], offset)
            for index, offset in enumerate(self._offsets)
            if stream_index in self._spans[index]
        ]

    def _list_extreme_gaps(self, stream_index: int) -> list[float]:
        """0, the extreme gaps in each span, and the gaps between spans. Overlaps are negative."""
        spans = self._get_spans(stream_index)
        return [
            0,
            *(gap for span, _ in spans for gap in (span.min_gap, span.max_gap)),
            *(
                b.start + shift_b - a.end - shift_a
                for (a, shift_a), (b, shift_b) in pairwise(spans)
            ),
        ]

    def _compute_offsets(self, first_offset: float) -> list[float]:
        """For each segment, the seconds to add to its timestamps."""
        offsets, ends = [], defaultdict[int, float](lambda: -math.inf)
        offset, video_index = first_offset, self._video_index
        for segment in self._segments:
            spans = self._spans[segment.index]
            if not segment.is_pause and video_index in spans and video_index in ends:
                offset = max(
                    ends[index] - span.start - (index != video_index) * _AUDIO_PADDING_SECONDS
                    for index, span in spans.items()
                )
            ends.update({i: max(ends[i], span.end + offset) for i, span in spans.items()})
            if video_index in spans:
                # At a variable frame rate, packet durations can be as short as the time base.
                last_start = spans[video_index].last_start + offset
                ends[video_index] = max(ends[video_index], last_start + 1 / self.frame_rate)
            offsets.append(offset)
        return offsets


def is_outside_edit_list(packet: av.Packet[Any]) -> bool:
    """Whether an edit list discards `packet`. The last one before time 0 primes the decoder."""
    start, duration = packet.pts or 0, packet.duration or 0
    return packet.is_discard and not -2 * duration < start < 0


def _mark_decodable(
    demuxer: SegmentDemuxer, video_index: int
) -> Iterator[tuple[av.Packet[Any], Segment, bool]]:
    """Add a flag that is False for video packets between a splice and the next keyframe.

    Raises CorruptVideoError if a recording has no keyframe, as when its codec differs.
    """
    video_segment, has_keyframe, skipped_size = None, False, 0
    for packet, segment in demuxer:
        is_video = packet.stream_index == video_index
        if is_video:
            starts_recording = segment is not video_segment and segment.is_splice
            if starts_recording and skipped_size:
                break
            has_keyframe = packet.is_keyframe or (has_keyframe and not starts_recording)
            video_segment = segment
            skipped_size = 0 if has_keyframe else skipped_size + packet.size
        yield packet, segment, has_keyframe or not is_video
    if skipped_size:
        raise CorruptVideoError(f"it has {skipped_size} unread bytes of video with no keyframe")


def _repair_pts(packet: av.Packet[Any], container: InputContainer, *, precedes_reset: bool) -> None:
    """Replace a missing PTS that FFmpeg inferred from a packet on the next segment's clock.

    Only MPEG-PS commonly omits the PTS. Elsewhere, a long delay is reordering across a pause.
    """
    if packet.pts is None or packet.dts is None or not allows_discontinuities(container):
        return
    delay = (packet.pts - packet.dts) * float(packet.time_base)
    is_inferred = precedes_reset and container.format.name == "mpeg"
    if delay < 0 or (is_inferred and delay >= MAX_FORWARD_SECONDS):
        packet.pts = packet.dts + (packet.duration or 0)


def _estimate_frame_rate(video: av.VideoStream, decoding_times: list[float]) -> Fraction:
    """The declared frame rate if `decoding_times`, in seconds, support it, or else theirs."""
    rational = video.guessed_rate or video.average_rate
    declared_rate = Fraction(rational.num, rational.den) if rational else _DEFAULT_FRAME_RATE
    steps = np.diff(decoding_times)
    if not len(steps := steps[steps > 0]):
        return declared_rate
    # Pauses are excluded.
    measured_rate = 1 / steps[steps <= 2 * np.median(steps)].mean()
    if rational and declared_rate < _MAX_DECLARED_RATE_RATIO * measured_rate:
        return declared_rate
    return Fraction(f"{measured_rate:.3g}")

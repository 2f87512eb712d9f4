"""Decoding of every frame of a video file, or an error that names the cause."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from .._parallel import count_startable_threads
from .frames import copy_color_tags
from .integrity import CorruptVideoError, FrameCounter, check_duration, check_file_size
from .normalization import FrameNormalizer, deinterlace_frames
from .orientation import Orientation
from .properties import VideoProperties
from .timeline import Timeline
from .unread_data import check_no_appended_file, check_no_unread_data

type PacketHandler = Callable[[av.Packet[Any]], None]

# Self-contained formats only. A playlist or a pattern would make FFmpeg open other files and URLs.
_FORMAT_WHITELIST = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,dv,gif,apng,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu"
)
# FFmpeg's native VP8 and VP9 decoders ignore Matroska's alpha plane.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
# FFmpeg's codecs do not scale further.
_MAX_THREAD_COUNT = 16
# The decoder, the encoder, its lookahead and the core each start a pool of `thread_count`, and each
# renderer has one thread.
_POOL_COUNT, _EXTRA_THREAD_COUNT = 4, 3


def to_file_url(path: Path) -> str:
    """Return a URL in which FFmpeg cannot find another protocol, such as `pipe:` or `concat:`."""
    return f"file:{path.absolute()}"


def get_video_streams(container: InputContainer) -> list[av.VideoStream]:
    """The video streams, excluding cover art."""
    return [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]


class VideoReader:
    """The main video track of a file. Each iteration decodes it from the start.

    Frames are progressive, have `properties.size`, and have increasing timestamps in `time_base`.
    Raises ValueError, at the latest after the last frame, if any frame or data would be lost.
    """

    def __init__(self, path: Path, thread_count: int) -> None:
        self.path, self.thread_count = path, _limit_thread_count(thread_count)
        self._started_frames: Iterator[av.VideoFrame] | None = None
        if not stat.S_ISREG(path.stat().st_mode):
            raise ValueError(f"{path} is not a regular file: INPUT must be one video file")
        with self.open() as container:
            stream = self._find_main_stream(container)
            self.timeline = self._scan_packets(container, stream)
            frame_rate = self.timeline.frame_rate
            self.time_base = 1 * (stream.time_base or 1 / frame_rate)
            pixel_aspect = _get_pixel_aspect(stream)
            container_matrix = stream.cctx.coded_side_data.get("display_matrix")
        self.undecodable_frame_count = self.timeline.skipped_frame_count
        """Frames that refer to data before the start of a recording. Final after one iteration."""
        frames = iter(self)
        self.first_frame = frame = next(frames)
        self._started_frames = frames
        matrix = frame.side_data.get("DISPLAYMATRIX", container_matrix)
        self.properties = VideoProperties(
            (frame.width, frame.height),
            frame_rate,
            pixel_aspect,
            Orientation.from_side_data(matrix),
        )
        try:
            frame.reformat(16, 16, "rgb24", interpolation="POINT", threads=1)
        except av.FFmpegError as error:
            raise ValueError(f"{path} has a color format that PyAV cannot convert") from error

    def __iter__(self) -> Iterator[av.VideoFrame]:
        # Resuming the pass that decoded `first_frame` saves about 50 ms at 1080p.
        started_frames, self._started_frames = self._started_frames, None
        if started_frames:
            yield self.first_frame
            yield from started_frames
            return
        with self.open() as container:
            yield from self.decode(container)

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
        """Open the file. A CorruptVideoError in the block becomes a ValueError with the path."""
        self._started_frames = None  # Releases that decoder's threads.
        options = {"format_whitelist": _FORMAT_WHITELIST, "protocol_whitelist": "file"}
        try:
            container = av.open(to_file_url(self.path), container_options=options)
        except PermissionError as error:
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from error
        except av.FFmpegError as error:
            raise ValueError(f"{self.path} is not a video file, or is corrupt") from error
        with container:
            try:
                yield container
            except CorruptVideoError as error:
                # Some demuxers read the header of an appended file as corrupt data.
                check_no_appended_file(self.path, container.format.name)
                raise ValueError(f"{self.path} is corrupt: {error}") from error

    def decode(
        self, container: InputContainer, handle_other_packet: PacketHandler | None = None
    ) -> Iterator[av.VideoFrame]:
        """Yield the frames of `container`, from `open`, and pass on the other tracks' packets."""
        stream = self._find_main_stream(container)
        normalize = FrameNormalizer(stream.cctx.coded_side_data.get("frame_cropping"))
        decoded = self._decode_packets(container, stream, handle_other_packet)
        for pixel_aspect, group in groupby(self._assign_timestamps(stream, decoded), itemgetter(1)):
            for frame in deinterlace_frames(map(itemgetter(0), group), self.time_base):
                yield normalize(frame, pixel_aspect)

    def _scan_packets(self, container: InputContainer, stream: av.VideoStream) -> Timeline:
        check_file_size(self.path, container)
        try:
            timeline = Timeline(container, stream)
        except av.FFmpegError as error:
            raise CorruptVideoError(f"demuxing failed ({error.strerror})") from error
        check_duration(container, timeline.end_seconds, timeline.frame_rate)
        check_no_unread_data(self.path, container, stream, timeline)
        return timeline

    def _decode_packets(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        handle_other_packet: PacketHandler | None,
    ) -> Iterator[tuple[av.VideoFrame, Fraction]]:
        """Yield each frame, with the pixel aspect ratio that the bitstream declares for it."""
        decoder, counter = self._open_decoder(stream), FrameCounter(stream)
        seconds, pixel_aspect = 0.0, None
        for packet in self._demux_video(container, stream, handle_other_packet):
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError as error:
                raise CorruptVideoError("decoding failed", seconds) from error
            if packet is not None:
                counter.add_packet(packet)
                seconds = max(seconds, float((packet.pts or 0) * packet.time_base))
            for frame in frames:
                if frame.is_corrupt:
                    raise CorruptVideoError("data is missing or invalid", seconds)
                counter.add_frame(frame)
                # The decoder's value changes at keyframes, but ahead of its reordered output.
                if frame.key_frame or pixel_aspect is None:
                    pixel_aspect = _get_pixel_aspect(decoder)
                yield frame, pixel_aspect
            if packet is None:
                decoder.flush_buffers()
                counter.restart()
        counter.check()
        self.undecodable_frame_count = (
            self.timeline.skipped_frame_count + counter.leading_frame_count
        )

    def _demux_video(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        handle_other_packet: PacketHandler | None,
    ) -> Iterator[av.Packet[Any] | None]:
        """Yield the packets of `stream`, and None at the end of each concatenated recording."""
        last_segment = None
        for packet, segment in self.timeline.demux(container):
            if packet.stream_index == stream.index:
                if last_segment not in (None, segment) and segment.is_splice:
                    yield None
                last_segment = segment
                yield packet
            elif handle_other_packet:
                handle_other_packet(packet)
        yield None

    def _open_decoder(self, stream: av.VideoStream) -> av.VideoCodecContext:
        decoder = stream.cctx
        tags = {name.lower(): value for name, value in stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and decoder.name in _ALPHA_DECODERS:
            name = _ALPHA_DECODERS[decoder.name]
            decoder = cast("av.VideoCodecContext", av.CodecContext.create(name, "r"))
            copy_color_tags(stream.cctx, decoder)
        decoder.thread_type, decoder.thread_count = "AUTO", self.thread_count
        return decoder

    def _assign_timestamps(
        self, stream: av.VideoStream, decoded: Iterable[tuple[av.VideoFrame, Fraction]]
    ) -> Iterator[tuple[av.VideoFrame, Fraction]]:
        """Give each frame a duration and a strictly increasing `pts`."""
        default_duration = max(1, round(1 / (self.timeline.frame_rate * self.time_base)))
        is_avi = stream.container.format.name == "avi"
        reorder_delay, last_pts = 0, None
        for frame, pixel_aspect in decoded:
            # Elementary streams have no timestamps. AVI has only DTS, which reordering delays.
            pts = frame.dts if is_avi else frame.pts
            if is_avi and pts is not None and last_pts is None:
                reorder_delay = pts - (stream.start_time or 0)
            if pts is None:
                last_pts = 0 if last_pts is None else last_pts + default_duration
            else:
                pts -= reorder_delay
                last_pts = pts if last_pts is None else max(pts, last_pts + 1)
            frame.pts, frame.time_base = last_pts, self.time_base
            frame.duration = frame.duration or default_duration
            yield frame, pixel_aspect

    def _find_main_stream(self, container: InputContainer) -> av.VideoStream:
        streams = get_video_streams(container)
        if not streams:
            raise ValueError(f"{self.path} has no video track")
        best = container.streams.best("video")
        stream = next((s for s in streams if s is best), streams[0])
        if stream.cctx is None:
            raise ValueError(f"{self.path} has a video codec that PyAV cannot decode")
        return stream


def _get_pixel_aspect(source: av.VideoStream | av.VideoCodecContext) -> Fraction:
    ratio = source.sample_aspect_ratio
    return Fraction(ratio.num, ratio.den) if ratio else Fraction(1)


def _limit_thread_count(thread_count: int) -> int:
    """Reduce `thread_count` to fit the system's limit: a codec fails if a thread cannot start."""
    if thread_count == 1:
        return 1
    total_count = _POOL_COUNT * min(thread_count, _MAX_THREAD_COUNT) + _EXTRA_THREAD_COUNT
    return max(1, (count_startable_threads(total_count) - _EXTRA_THREAD_COUNT) // _POOL_COUNT)

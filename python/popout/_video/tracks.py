"""Transfer of audio, subtitles, chapters and tags from the input to the output."""

from collections.abc import Callable, Mapping
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from .audio import AudioTranscoder
from .formats import OutputFormat
from .reading import VideoReader, get_video_streams
from .segments import MAX_PAUSE_SECONDS
from .timeline import is_outside_edit_list


class SecondaryTracks:
    """Adds everything but the main video track of `source` to `output`.

    `warn` gets a message for each track that is omitted or remixed. Subtitles need
    `copy_subtitles`, because drones and dashboard cameras record their GPS position in them.
    """

    def __init__(
        self,
        reader: VideoReader,
        source: InputContainer,
        output: OutputContainer,
        output_format: OutputFormat,
        *,
        copy_subtitles: bool,
        warn: Callable[[str], None],
    ) -> None:
        self._reader, self._output, self._format, self._warn = reader, output, output_format, warn
        # Both are keyed by the index of the input stream.
        self._copies: dict[int, Stream] = {}
        self._transcoders: dict[int, AudioTranscoder] = {}
        self._pending_packets: list[av.Packet[Any]] = []
        for number, audio in enumerate(source.streams.audio, 1):
            self._add_audio(audio, f"audio track {number}")
        for number, subtitles in enumerate(source.streams.subtitles, 1):
            if not output_format.supports_copy(subtitles):
                reason = f"{output_format.muxer} does not support {subtitles.name}"
                warn(f"subtitle track {number} is omitted: {reason}")
            elif copy_subtitles:
                self._add_copy(subtitles)
            else:
                warn(f"subtitle track {number} is omitted: pass --subtitles to copy it")
        if reader.first_frame.side_data.get("A53_CC") is not None:
            warn("closed captions are omitted")
        if len(get_video_streams(source)) > 1:
            warn("all video tracks except the main one are omitted")
        chapters = source.chapters()
        for chapter in chapters:
            chapter["metadata"] = _select_tags(chapter.get("metadata", {}), "title")
        output.set_chapters(chapters)
        # Other tags can contain the recording's location.
        output.metadata.update(_select_tags(source.metadata, "title", "creation_time"))

    def add_packet(self, packet: av.Packet[Any]) -> None:
        """Write `packet`, if its track is in the output."""
        self._pending_packets.append(packet)
        # The header cannot be written until the first video frame has opened the encoder.
        if self._output.streams.video[0].cctx.is_open:
            self._write_pending_packets()

    def flush(self) -> None:
        self._write_pending_packets()
        for transcoder in self._transcoders.values():
            self._output.mux(transcoder.transcode(None))

    def _write_pending_packets(self) -> None:
        packets, self._pending_packets = self._pending_packets, []
        for packet in packets:
            if transcoder := self._transcoders.get(packet.stream_index):
                self._output.mux(transcoder.transcode(packet))
            elif packet.stream_index in self._copies and not is_outside_edit_list(packet):
                packet.stream = self._copies[packet.stream_index]
                self._output.mux_one(packet)

    def _add_audio(self, audio: av.AudioStream, name: str) -> None:
        if audio.cctx is None or not audio.cctx.rate:
            self._warn(f"{name} is omitted: it cannot be decoded")
            return
        timeline = self._reader.timeline
        is_copyable = (
            timeline.is_monotonic if self._format.supports_audio_gaps else timeline.is_contiguous
        )
        if is_copyable(audio.index) and self._format.supports_copy(audio):
            copy = self._add_copy(audio)
            if (lead_in := timeline.get_trimmed_lead_in(audio.index)) is not None:
                copy.cctx.initial_padding = round(lead_in * audio.cctx.rate)
            return
        # The silence for a gap is one allocation, so an invalid timestamp could exhaust memory.
        if (gap := timeline.get_max_gap(audio.index)) > MAX_PAUSE_SECONDS:
            raise ValueError(
                f"{self._reader.path} has a gap of {gap:.0f} s in {name}: "
                f"at most {MAX_PAUSE_SECONDS} s can be filled with silence"
            )
        transcoder = self._transcoders[audio.index] = AudioTranscoder(
            audio, self._output, self._format.audio_codec, lambda text: self._warn(f"{name} {text}")
        )
        _copy_stream_tags(audio, transcoder.stream)

    def _add_copy[StreamType: Stream](self, stream: StreamType) -> StreamType:
        copy = self._copies[stream.index] = self._output.add_stream_from_template(stream)
        _copy_stream_tags(stream, copy)
        return copy


def _copy_stream_tags(source: Stream, target: Stream) -> None:
    target.disposition = source.disposition
    target.metadata.update(_select_tags(source.metadata, "language", "title"))


def _select_tags(tags: Mapping[str, str], *names: str) -> dict[str, str]:
    """The `tags` with these `names`, as the valid UTF-8 that every output format requires."""
    return {
        name: tags[name].encode(errors="surrogateescape").decode(errors="replace")
        for name in names
        if name in tags
    }

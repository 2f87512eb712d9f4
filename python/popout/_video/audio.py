"""Transcoding of an audio track that cannot be copied."""

from collections.abc import Callable
from typing import Any

import av
from av.container import OutputContainer

from .filter_chain import FilterChain
from .integrity import CorruptVideoError

_BIT_RATE_PER_CHANNEL = 80_000
_DEFAULT_SAMPLE_RATE = 48_000
# Audio that drifts further from its timestamps is padded with silence, or trimmed.
_MAX_DRIFT_SECONDS = 0.01


class AudioTranscoder:
    """Adds a `codec` track to `output`, and converts the packets of `source` for it.

    The channel layout is kept if `codec` supports it. Otherwise `warn` gets the change.
    """

    def __init__(
        self,
        source: av.AudioStream,
        output: OutputContainer,
        codec: str,
        warn: Callable[[str], None],
    ) -> None:
        supported_rates = av.Codec(codec, "w").audio_rates or ()
        rate = source.cctx.rate if source.cctx.rate in supported_rates else _DEFAULT_SAMPLE_RATE
        layout = _get_layout_name(source.cctx.layout)
        if not _supports_layout(codec, rate, layout):
            channel_count = source.cctx.channels
            layout = "stereo" if channel_count <= 2 else "5.1" if channel_count <= 6 else "7.1"
        stream = output.add_stream(codec, rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.cctx.bit_rate = _BIT_RATE_PER_CHANNEL * stream.cctx.channels
        self.stream, self._source, self._warn = stream, source, warn
        self._layout, self._seen_layouts = layout, {layout}
        # A separate chain is not rebuilt when the input format changes, so it sees a gap there.
        self._convert = FilterChain[av.AudioFrame](
            f"aformat=fltp:{rate}:{layout}", f"asettb=1/{rate}"
        )
        self._synchronize = FilterChain[av.AudioFrame](
            f"aresample=async=1:min_hard_comp={_MAX_DRIFT_SECONDS}"
        )

    def transcode(self, packet: av.Packet[Any] | None) -> list[av.Packet[Any]]:
        """Return the output packets that are available after `packet`. None flushes the track."""
        try:
            frames = self._source.decode(packet)
        except av.FFmpegError as error:
            raise CorruptVideoError("audio decoding failed") from error
        for frame in frames:
            frame.time_base = self._source.time_base
            if (layout := _get_layout_name(frame.layout)) not in self._seen_layouts:
                self._seen_layouts.add(layout)
                self._warn(f"is remixed from {layout} to {self._layout}")
        for filters in (self._convert, self._synchronize):
            frames = [filtered for frame in frames for filtered in filters(frame)]
            if packet is None:
                frames += filters.flush()
        packets = [encoded for frame in frames for encoded in self.stream.encode(frame)]
        return packets + self.stream.encode(None) if packet is None else packets


def _get_layout_name(layout: av.AudioLayout) -> str:
    """The name under which encoders know `layout`. They treat side and back speakers alike."""
    if layout.name == f"{layout.nb_channels} channels" and layout.nb_channels <= 8:
        layout = av.AudioLayout(f"{layout.nb_channels}c")  # FFmpeg's default for the count.
    return layout.name.removesuffix("(side)")


def _supports_layout(codec: str, sample_rate: int, layout: str) -> bool:
    encoder = av.AudioCodecContext.create(codec, "w")
    assert isinstance(encoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout = sample_rate, layout
    encoder.format = next(iter(encoder.codec.audio_formats or ()))
    try:
        encoder.open()
    except av.FFmpegError:
        return False
    return True

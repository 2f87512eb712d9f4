"""The output containers, with the codecs that are encoded or copied into each."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import av
from av.stream import Stream

from .frames import YUV420P


@dataclass(frozen=True)
class EncoderSettings:
    codec: str
    options: dict[str, str]
    pixel_format: str = YUV420P
    supports_pixel_aspect: bool = True

    @property
    def has_alpha(self) -> bool:
        return self.pixel_format.startswith("yuva")


@dataclass(frozen=True)
class OutputFormat:
    muxer: str
    muxer_options: dict[str, str]
    video_encoder: EncoderSettings
    audio_codec: str
    copied_codecs: tuple[str, ...]
    """Name prefixes of the audio and subtitle codecs that players support in this container."""
    supports_audio_gaps: bool = False
    """Whether players honor each audio packet's timestamp, so that gaps need no silence."""
    alpha_encoder: EncoderSettings | None = None

    def supports_copy(self, stream: Stream) -> bool:
        """Whether the packets of `stream` can be muxed without transcoding."""
        name = stream.cctx.codec.canonical_name if stream.cctx else ""
        if not name.startswith(self.copied_codecs) or name == "aac_latm":
            return False
        # A muxer can still reject a sample rate or a layout, as MP4's does MP3 below 16 kHz.
        try:
            with av.open(io.BytesIO(), "w", self.muxer) as container:
                container.add_stream_from_template(stream)
                container.start_encoding()
        except av.FFmpegError, ValueError:
            return False
        return True


# With B-frames, MP4 declares a wrong duration for variable frame rates.
_H264 = EncoderSettings("libx264", {"crf": "19", "preset": "veryfast", "bf": "0"})
_VP9 = EncoderSettings(
    "libvpx-vp9",
    {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    supports_pixel_aspect=False,
)
# Profile 4 is ProRes 4444. Apple's applications expect their own vendor ID.
_PRORES_4444 = EncoderSettings(
    "prores_aw", {"profile": "4", "vendor": "apl0"}, pixel_format="yuva444p10le"
)
# The index goes first, so that playback can start during a download.
_MOV_OPTIONS = {"movflags": "+faststart"}
# By default, Matroska delays every frame by the audio encoder's priming samples.
_MATROSKA_OPTIONS = {"avoid_negative_ts": "disabled"}
_COMMON_CODECS = ("aac", "mp3", "ac3", "eac3", "alac")
_PCM_CODECS = ("pcm_u8", "pcm_s16", "pcm_s24le", "pcm_s24be", "pcm_s32", "pcm_f32le")
_WEBM_CODECS = ("opus", "vorbis", "webvtt")
_MP4_CODECS = (*_COMMON_CODECS, "flac", "opus", "mov_text")
_MOV_CODECS = (*_COMMON_CODECS, *_PCM_CODECS, "mov_text")
_MATROSKA_CODECS = (
    *(*_COMMON_CODECS, *_PCM_CODECS, *_WEBM_CODECS),
    *("flac", "mp2", "dts", "truehd", "subrip", "ass"),
)
_MP4 = OutputFormat("mp4", _MOV_OPTIONS, _H264, "aac", _MP4_CODECS)
OUTPUT_FORMATS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": OutputFormat(
        "mov", _MOV_OPTIONS, _H264, "aac", _MOV_CODECS, alpha_encoder=_PRORES_4444
    ),
    ".mkv": OutputFormat(
        "matroska", _MATROSKA_OPTIONS, _H264, "aac", _MATROSKA_CODECS, supports_audio_gaps=True
    ),
    ".webm": OutputFormat(
        "webm",
        _MATROSKA_OPTIONS,
        _VP9,
        "libopus",
        _WEBM_CODECS,
        supports_audio_gaps=True,
        alpha_encoder=replace(_VP9, pixel_format="yuva420p"),
    ),
}


def get_output_format(path: Path) -> OutputFormat:
    """The format for the extension of `path`. Raises ValueError if there is none."""
    if path.suffix.lower() not in OUTPUT_FORMATS:
        raise ValueError(f"--output must end in one of {', '.join(OUTPUT_FORMATS)}, got {path}")
    return OUTPUT_FORMATS[path.suffix.lower()]

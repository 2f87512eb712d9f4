"""Encoding of rendered frames, with the timestamps and secondary tracks of their source."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorTrc

from .._files.atomic import atomic_path, remove_temporary_files
from .._parallel import map_in_background
from .conversion import FrameConverter
from .formats import EncoderSettings, get_output_format
from .frames import ColorMatrix, copy_color_tags, copy_timing, floor_to_even
from .normalization import is_high_definition
from .properties import VideoProperties
from .reading import VideoReader, to_file_url
from .tracks import SecondaryTracks


class Renderer(Protocol):
    """Maps each input frame, in order, to an SDR output frame with the same timing."""

    properties: VideoProperties
    """Those of the output frames."""

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame: ...


def render_frames(
    frames: Iterable[av.VideoFrame], renderers: list[Renderer], thread_count: int
) -> Iterable[av.VideoFrame]:
    """Apply `renderers` in series. If `thread_count` > 1, each runs on its own thread."""
    for renderer in renderers:
        frames = map_in_background(renderer, frames, thread_count)
    return frames


@contextmanager
def report_write_errors(path: Path) -> Iterator[None]:
    """Reraise FFmpeg and OS errors as an OSError that names `path`, not a temporary file."""
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise OSError(error.errno, f"write failed: {error.strerror}", os.fspath(path)) from error


@contextmanager
def open_atomic_output(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds."""
    remove_temporary_files([os.fspath(path)])
    with report_write_errors(path), atomic_path(path) as temporary_path:
        yield temporary_path


def write_video(
    reader: VideoReader,
    renderers: list[Renderer],
    path: Path,
    encoder: EncoderSettings,
    *,
    copy_subtitles: bool,
    advance_progress: Callable[[], None],
    warn: Callable[[str], None],
) -> None:
    """Write each frame of `reader`, after `renderers`, to the video file `path`."""
    output_format = get_output_format(path)
    with (
        reader.open() as source,
        open_atomic_output(path) as temporary_path,
        av.open(
            to_file_url(temporary_path),
            "w",
            output_format.muxer,
            container_options=output_format.muxer_options,
        ) as output,
    ):
        video = _VideoTrack(
            output, encoder, renderers[-1].properties, reader.time_base, reader.thread_count
        )
        tracks = SecondaryTracks(
            reader, source, output, output_format, copy_subtitles=copy_subtitles, warn=warn
        )
        frames = reader.decode(source, tracks.add_packet)
        for frame in render_frames(frames, renderers, reader.thread_count):
            video.write(frame)
            advance_progress()
        video.flush()
        tracks.flush()


class _VideoTrack:
    """An encoded track with the color tags of its first frame. It drops an odd row or column."""

    def __init__(
        self,
        output: OutputContainer,
        encoder: EncoderSettings,
        properties: VideoProperties,
        time_base: Fraction,
        thread_count: int,
    ) -> None:
        stream = output.add_stream(
            encoder.codec, properties.frame_rate, encoder.options, time_base=time_base
        )
        assert isinstance(stream, av.VideoStream)
        stream.set_display_matrix(properties.orientation.display_matrix)
        self._output, self._stream, codec = output, stream, stream.cctx
        codec.time_base, codec.pix_fmt = time_base, encoder.pixel_format
        codec.thread_type, codec.thread_count = "AUTO", thread_count
        # PyAV scales each frame to the codec's size.
        size = properties.size if encoder.supports_pixel_aspect else properties.square_pixel_size
        codec.width, codec.height = map(floor_to_even, size)
        codec.sample_aspect_ratio = properties.pixel_aspect if encoder.supports_pixel_aspect else 1
        self._convert = FrameConverter(
            encoder.pixel_format, alpha_format=encoder.pixel_format if encoder.has_alpha else None
        )
        # By PTS, for the frames that the encoder has not returned yet.
        self._pending_durations: dict[int | None, int] = {}

    def write(self, rendered: av.VideoFrame) -> None:
        frame, codec = self._convert(rendered), self._stream.cctx
        copy_timing(rendered, frame)
        frame.crop_right = max(0, frame.width - floor_to_even(frame.width))
        frame.crop_bottom = max(0, frame.height - floor_to_even(frame.height))
        frame.apply_cropping()
        _complete_color_tags(frame, codec.width, codec.height)
        if not codec.is_open:
            copy_color_tags(frame, codec)
        # Otherwise the encoder would copy the input's keyframe positions.
        frame.pict_type = PictureType.NONE
        self._pending_durations[frame.pts] = frame.duration
        self._mux_packets(self._stream.encode(frame))

    def flush(self) -> None:
        self._mux_packets(self._stream.encode(None))
        if self._pending_durations:
            raise ValueError(f"{self._stream.name} dropped {len(self._pending_durations)} frames")

    def _mux_packets(self, packets: list[av.Packet[Any]]) -> None:
        for packet in packets:
            # Encoders do not set durations, and the last frame's determines the file's.
            packet.duration = self._pending_durations.pop(packet.pts, 0)
            self._output.mux_one(packet)


def _complete_color_tags(frame: av.VideoFrame, width: int, height: int) -> None:
    """Set the tags that players would otherwise infer from the output's `width` and `height`."""
    # Only standard definition is still untagged after `FrameNormalizer`.
    if frame.colorspace == ColorMatrix.UNSPECIFIED and is_high_definition(width, height):
        frame.colorspace = ColorMatrix.BT601
    if frame.colorspace == ColorMatrix.BT709:
        if frame.color_primaries == ColorPrimaries.UNSPECIFIED:
            frame.color_primaries = ColorPrimaries.BT709
        if frame.color_trc == ColorTrc.UNSPECIFIED:
            frame.color_trc = ColorTrc.BT709

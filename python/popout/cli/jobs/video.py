"""The job of `popout video`: assembles the pipeline for one file, and runs it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av

from ..._compositing import CompositeOptions
from ..._core import default_threads
from ..._stream import Stream
from ..._video.cropping import CropRenderer
from ..._video.formats import EncoderSettings, get_output_format
from ..._video.frames import floor_to_even, has_transparency
from ..._video.properties import VideoProperties
from ..._video.reading import VideoReader
from ..._video.tone_mapping import is_hdr, measure_video_peak
from ..._video.writing import Renderer, render_frames, write_video
from ..console import print_error, print_json, show_progress
from ..flags import get_explicit_options
lazy from ..._video.cutout import CutoutRenderer, RgbRenderer
lazy from ..._video.maps import MapRenderer, OverlayRenderer, write_map_array
lazy from ..._video.png_sequence import write_png_sequence
lazy from ..._video.reframing import CropWindow, plan_crop_boxes


@dataclass(frozen=True)
class VideoJob:
    input_path: Path
    output_path: Path | None
    writes_directory: bool
    method: str
    model: str | None
    overlay: bool
    opacity: float | None
    shape: tuple[int, int] | None
    aspect: float | None
    size: tuple[int, int] | None
    prints_boxes: bool
    composite_options: CompositeOptions | None
    """The arguments of `Stream.cutout`, or None for no cut-out."""
    requires_alpha: bool
    crf: int | None
    copies_subtitles: bool
    threads: int | None

    @property
    def reframes(self) -> bool:
        return self.aspect is not None or self.size is not None

    @property
    def writes_array(self) -> bool:
        suffix = self.output_path.suffix if self.output_path else ""
        return suffix.lower() == ".npy" and not self.writes_directory

    def run(self) -> None:
        reader = VideoReader(self.input_path, self.threads or default_threads())
        properties = reader.properties
        if is_hdr(reader.first_frame):
            peak = measure_video_peak(_read_with_progress(reader, "Measuring"))
            properties = replace(properties, hdr_peak=peak)
        if self.output_path is None:
            self._plan_reframing(reader, properties)
        elif self.writes_array:
            frames = _read_with_progress(reader, "Writing")
            stream = Stream(shape=self.shape, **self._map_options)
            write_map_array(frames, properties, stream, self.output_path, reader.thread_count)
        else:
            write = self._write_directory if self.writes_directory else self._write_video
            write(reader, self._make_renderers(reader, properties), self.output_path)
        if count := reader.undecodable_frame_count:
            self._warn(f"{count} frames are omitted: they depend on a keyframe that the file lacks")

    @property
    def _map_options(self) -> dict[str, Any]:
        """The arguments of a `Stream` for maps. With the fast model, the codecs fill the cores."""
        if self.model == "accurate" and not self.reframes:
            return {"method": self.method, "model": self.model, "threads": self.threads}
        return {"method": self.method, "threads": 1}

    def _make_renderers(self, reader: VideoReader, properties: VideoProperties) -> list[Renderer]:
        renderers: list[Renderer] = []
        # The crop goes first, so that a background image covers the output and does not pan.
        if self.reframes:
            renderers.append(self._plan_reframing(reader, properties))
            properties = renderers[-1].properties
        if self.composite_options is not None:
            stream = Stream(threads=reader.thread_count, **get_explicit_options(model=self.model))
            to_rgb = RgbRenderer(properties)
            renderers += [to_rgb, CutoutRenderer(to_rgb.properties, stream, self.composite_options)]
        elif self.overlay:
            options = get_explicit_options(opacity=self.opacity)
            renderers.append(OverlayRenderer(properties, Stream(**self._map_options), **options))
        return renderers or [MapRenderer(properties, Stream(**self._map_options))]

    def _plan_reframing(self, reader: VideoReader, properties: VideoProperties) -> CropRenderer:
        """Analyze the video if the window can move, and print the boxes for --json."""
        aspect, size = self.aspect, None
        if self.size:
            width, height = size = floor_to_even(self.size[0]), floor_to_even(self.size[1])
            aspect = width / height
            if size != self.size:
                print_error(f"--size becomes {width}x{height}: 4:2:0 video needs even dimensions")
        assert aspect is not None
        window = CropWindow.fit(properties, aspect)
        if not window.max_offset and not self.prints_boxes:
            return CropRenderer(properties, [window.get_box()], size)
        frames = _read_with_progress(reader, "Analyzing")
        times, boxes = plan_crop_boxes(
            frames, properties, aspect, reader.thread_count, **self._map_options
        )
        if self.prints_boxes:
            for time, box in zip(times, boxes, strict=True):
                print_json({"time": round(time, 6), "box": box})
        return CropRenderer(properties, boxes, size)

    def _write_directory(self, reader: VideoReader, renderers: list[Renderer], path: Path) -> None:
        with reader.open() as container:
            if container.streams.audio or container.streams.subtitles:
                self._warn("audio and subtitles are omitted: PNG files contain only the frames")
        frames = render_frames(
            _read_with_progress(reader, "Writing"), renderers, reader.thread_count
        )
        write_png_sequence(frames, path, reader.thread_count)

    def _write_video(self, reader: VideoReader, renderers: list[Renderer], path: Path) -> None:
        with show_progress(reader.timeline.frame_count, "Writing") as advance_progress:
            write_video(
                reader,
                renderers,
                path,
                self._select_encoder(reader, path),
                copy_subtitles=self.copies_subtitles,
                advance_progress=advance_progress,
                warn=self._warn,
            )

    def _select_encoder(self, reader: VideoReader, path: Path) -> EncoderSettings:
        output_format = get_output_format(path)
        encoder, alpha_encoder = output_format.video_encoder, output_format.alpha_encoder
        only_reframes = self.reframes and self.composite_options is None
        # Reframing keeps the input's alpha where that needs no other codec.
        if alpha_encoder and (
            self.requires_alpha
            or (
                only_reframes
                and alpha_encoder.codec == encoder.codec
                and has_transparency(reader.first_frame)
            )
        ):
            encoder = alpha_encoder
        if self.crf is None:
            return encoder
        return replace(encoder, options=encoder.options | {"crf": str(self.crf)})

    def _warn(self, message: str) -> None:
        print_error(f"{self.input_path}: {message}")


def _read_with_progress(reader: VideoReader, label: str) -> Iterator[av.VideoFrame]:
    with show_progress(reader.timeline.frame_count, label) as advance_progress:
        for frame in reader:
            yield frame
            advance_progress()

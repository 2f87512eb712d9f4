"""Synthetic frames, and helpers that encode them and decode the results."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from support.files import run_cli

RED, BLUE = (220, 30, 30), (30, 40, 220)
AUDIO_RATE = 48_000

parametrize_modes = pytest.mark.parametrize(
    "mode", [[], ["--overlay"], ["--aspect", "1:1"]], ids=str
)


def make_texture(height, width, seed=0, background=(110, 130, 110), contrast=14):
    """Smooth noise around the color `background`, with a standard deviation of `contrast`."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(height, width)), 2)
    return np.clip(background + contrast * noise[..., None] / noise.std(), 0, 255).astype(np.uint8)


def make_disk_mask(shape, x, y, radius=12):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return (columns - x) ** 2 + (rows - y) ** 2 <= radius**2


def draw_disk(background, x, y=None, color=RED, radius=12):
    frame = background.copy()
    frame[make_disk_mask(background.shape, x, len(background) // 2 if y is None else y, radius)] = (
        color
    )
    return frame


def make_moving_disk_frames(count=12, shape=(90, 160), start=40, step=3):
    """A red disk that moves right from x = `start` by `step` pixels a frame."""
    background = make_texture(*shape)
    return [draw_disk(background, start + step * i) for i in range(count)]


def make_tone(seconds, rate=AUDIO_RATE):
    return (np.sin(2 * np.pi * 440 / rate * np.arange(round(rate * seconds))) / 2).astype("f4")


def encode_video(
    path,
    frames,
    codec="libx264",
    *,
    times=None,
    audio=(),
    samples=None,
    audio_rate=AUDIO_RATE,
    audio_layout="mono",
    rotation=None,
    muxer=None,
    title=None,
    **settings,
):
    """Write RGB(A) arrays or `VideoFrame`s at 25 frames/s, or at `times` in milliseconds.

    Each codec in `audio` gets a track with `samples` (channels × N, or N for mono), or a tone.
    `settings` are attributes of the video codec context.
    """
    times = range(0, 40 * len(frames), 40) if times is None else times
    settings = {"pix_fmt": "yuv420p", "thread_count": 1} | settings
    frames = [f if isinstance(f, av.VideoFrame) else make_frame(f, settings) for f in frames]
    with av.open(f"file:{path}", "w", container_options=muxer or {}) as container:
        if title:
            container.metadata["title"] = title
        stream = container.add_stream(codec, 25, width=frames[0].width, height=frames[0].height)
        if codec == "libx264":
            stream.cctx.options = {"preset": "superfast", "crf": "10"}
        if not isinstance(times, range):
            stream.cctx.time_base = Fraction(1, 1000)
        for name, value in settings.items():
            setattr(stream.cctx, name, value)
        if rotation:
            stream.set_display_rotation(*rotation)
        tracks = [container.add_stream(name, audio_rate, layout=audio_layout) for name in audio]
        packets = []
        for frame, time in zip(frames, times, strict=True):
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            packets += stream.encode(frame)
        packets += stream.encode(None)
        samples = make_tone(len(frames) / 25, audio_rate) if samples is None else samples
        samples = np.atleast_2d(samples)
        for track in tracks:
            for start in range(0, samples.shape[1], 1024):
                chunk = av.AudioFrame.from_ndarray(
                    samples[:, start : start + 1024].copy(), "fltp", audio_layout
                )
                chunk.sample_rate, chunk.pts = audio_rate, start
                packets += track.encode(chunk)
            packets += track.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def make_frame(pixels, settings):
    name = "rgb48le" if pixels.dtype == np.uint16 else "rgba" if pixels.shape[2] == 4 else "rgb24"
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), name)
    if not settings["pix_fmt"].startswith("yuv"):
        return frame
    frame.colorspace = settings.get("colorspace", 2)
    return frame.reformat(
        format=settings["pix_fmt"], dst_color_range=settings.get("color_range", 1), threads=1
    )


def remux_video(source, target, edit=lambda packet: True, add=lambda container: []):
    """Copy the packets for which `edit`, which may modify them, is true. `add` adds tracks."""
    with av.open(source) as old, av.open(target, "w") as new:
        tracks = [new.add_stream_from_template(stream) for stream in old.streams]
        added = add(new)
        for packet in old.demux():
            if packet.size and edit(packet):
                packet.stream = tracks[packet.stream_index]
                new.mux(packet)
        new.mux(added)
    return target


def concatenate_files(target, *parts):
    Path(target).write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    return target


def convert_video(source, *flags, target="out.mp4"):
    """Run `popout video` on one thread, and decode its output."""
    assert run_cli("video", source, "-o", target, "--threads", 1, *flags) == 0
    return decode_video(target)


@dataclass
class DecodedVideo:
    frames: list
    pixel_aspect: Fraction
    seconds: float

    @property
    def times(self):
        return [frame.time for frame in self.frames]

    @property
    def pixels(self):
        return np.array([frame.to_ndarray(format="rgb24", threads=1) for frame in self.frames])


def decode_video(path):
    with av.open(f"file:{path}") as container:
        stream = container.streams.video[0]
        stream.cctx.thread_count = 1
        frames = list(container.decode(stream))
        return DecodedVideo(
            frames, stream.sample_aspect_ratio or 1, (container.duration or 0) / 1e6
        )


def decode_rgba(path):
    """The N×H×W×4 pixels of a file with alpha. FFmpeg's native VP9 decoder would ignore it."""
    with av.open(f"file:{path}") as container:
        decoder = container.streams.video[0].cctx
        if decoder.name == "vp9":
            decoder = av.CodecContext.create("libvpx-vp9", "r")
        frames = [frame for packet in container.demux(video=0) for frame in decoder.decode(packet)]
        return np.array([frame.to_ndarray(format="rgba", threads=1) for frame in frames])


def read_audio_packets(path, track=0):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(audio=track) if packet.size]


def read_audio_samples(path):
    """The first track's codec name, its start time in seconds, and its first channel."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        return (
            container.streams.audio[0].cctx.codec.canonical_name,
            frames[0].time,
            samples,
        )


def match_color(pixels, color):
    """A mask of the `pixels` that are within compression error of `color`."""
    return np.abs(pixels.astype(int) - color).max(axis=-1) < 50

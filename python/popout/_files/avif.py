"""AVIF decoding. Pillow gives the orientation and metadata, and imagecodecs the pixels.

Pillow's decoder hides the color tags, reduces HDR to 8 bits and has a quarter of the pixel limit.
"""

import io
import os
import struct
from contextlib import suppress
from typing import IO

import imagecodecs
from PIL import ImageFile
lazy import av

from .animation import DEFAULT_DURATION
from .color_tags import CodePoints, apply_code_points
from .decoded_image import Animation, DecodedImage
from .source import check_input_size, read_contents
from .tags import attach_pillow_tags

# The size and type of a clean aperture box. Only a file that has one needs FFmpeg.
_CLEAN_APERTURE_BOX = b"\0\0\0\x28clap"


def decode_frame(image: ImageFile.ImageFile, file: IO[bytes]) -> DecodedImage:
    return _decode_frames(image, read_contents(file), image.tell())[0]


def decode_animation(image: ImageFile.ImageFile, file: IO[bytes]) -> Animation:
    check_input_size(image.size, image.n_frames)  # type: ignore[attr-defined]
    data = read_contents(file)
    frames = _decode_frames(image, data, None)
    with av.open(io.BytesIO(data), "r", format="mov") as container:
        track = max(container.streams.video, key=lambda stream: stream.frames)
        durations = [
            float(1000 * (packet.duration or 0) * packet.time_base)
            for packet in container.demux(track)
            if packet.size and packet.time_base
        ]
    # AVIF has no zero duration, so encoders write 1 ms for a GIF's.
    durations = [duration if duration > 1 else DEFAULT_DURATION for duration in durations]
    return Animation(frames, durations, play_count=None)


def _decode_frames(
    image: ImageFile.ImageFile, data: bytes, index: int | None
) -> list[DecodedImage]:
    """Decode the frame `index`, or all frames of an animation if it is None, as uint8."""
    info = imagecodecs.avif_info(data)
    top, bottom, left, right = _read_crop_margins(data, image.size)
    pixels = imagecodecs.avif_decode(data, index, numthreads=os.process_cpu_count())
    frames = [
        attach_pillow_tags(
            image, frame[top : image.height - bottom, left : image.width - right]
        ).scale_to_full_range(2 ** info["bitspersample"] - 1)
        for frame in (pixels if index is None else [pixels])
    ]
    frames = apply_code_points(frames, CodePoints(info["primaries"], info["transfer"]))
    return [frame.convert_to_uint8() for frame in frames]


def _read_crop_margins(data: bytes, size: tuple[int, int]) -> tuple[int, ...]:
    """The top, bottom, left and right margins that the clean aperture hides, before rotation."""
    if _CLEAN_APERTURE_BOX not in data:
        return 0, 0, 0, 0
    with suppress(av.FFmpegError), av.open(io.BytesIO(data), "r", format="mov") as container:
        for stream in container.streams.video:
            codec = stream.codec_context
            if (codec.width, codec.height) == size:
                return struct.unpack("<4I", codec.coded_side_data.get("frame_cropping", bytes(16)))
    raise ValueError("a clean aperture (crop) in a tiled or progressive AVIF is not supported")

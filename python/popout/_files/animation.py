"""Frames, durations and play counts of animations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from PIL import Image, ImageFile

from .decoded_image import Animation
from .modes import decode_pillow_frame
from .notes import add_note
from .source import check_input_size

# In milliseconds: browsers show a GIF, WebP or PNG frame of 10 or less for 100.
_MAX_IGNORED_DURATION, DEFAULT_DURATION = 10, 100


def decode_animation(image: ImageFile.ImageFile) -> Animation:
    """Decode all frames of an open GIF, WebP or PNG as uint8, timed as browsers play them."""
    frame_count: int = image.n_frames  # type: ignore[attr-defined]
    check_input_size(image.size, frame_count)
    # GIF stores the repeat count, and omits it if it is 0. The other formats store the play count.
    loop = image.info.get("loop", None if image.format == "GIF" else 0)
    play_count = 1 if loop is None else loop + 1 if loop and image.format == "GIF" else loop

    frames, durations = [], []
    # A PNG may start with a default image that is not part of the animation.
    for index in range(bool(image.info.get("default_image")), frame_count):
        image.seek(index)
        frames.append(decode_pillow_frame(image).convert_to_uint8())
        duration = image.info.get("duration", 0)
        durations.append(duration if duration > _MAX_IGNORED_DURATION else DEFAULT_DURATION)
    if len({frame.pixels.shape for frame in frames}) > 1:  # A GIF's frames can differ in mode.
        mode = "RGBA" if any(frame.has_alpha for frame in frames) else "RGB"
        for index, frame in enumerate(frames):
            pixels = np.asarray(Image.fromarray(frame.pixels).convert(mode))
            frames[index] = frame.with_pixels(pixels)
    return Animation(frames, durations, play_count)


def retime_animation(animation: Animation, image_format: str) -> Animation:
    """Round the timestamps to the time base of `image_format`, preserving the total duration.

    A frame that browsers would slow down is dropped, and its time goes to the next frame.
    """
    tick = 10 if image_format == "GIF" else 1
    min_duration = tick + (0 if image_format == "AVIF" else _MAX_IGNORED_DURATION)
    ends = [tick * round(end / tick) for end in accumulate(animation.durations)]
    frames, starts = [], [0]
    for frame, end in zip(animation.frames, ends, strict=True):
        if end - starts[-1] >= min_duration:
            frames.append(frame)
            starts.append(end)
    if dropped_count := len(ends) - max(len(frames), 1):
        add_note(f"{dropped_count} of {len(ends)} frames are dropped: too short for {image_format}")
    durations: Sequence[float] = np.diff([*starts[:-1], ends[-1]]).tolist()
    return replace(animation, frames=frames or animation.frames[:1], durations=durations)


def get_animation_settings(animation: Animation, image_format: str) -> dict[str, Any]:
    """The arguments of `Image.save` for `animation`, except its frames."""
    settings = {"save_all": True, "duration": animation.durations}
    play_count = animation.play_count
    if image_format == "AVIF" and play_count:
        add_note(f"the play count of {play_count} is omitted: AVIF outputs loop forever")
    elif image_format != "AVIF" and play_count is None:
        add_note("the play count of an AVIF cannot be read: the output loops forever")
    if image_format != "GIF":
        return {**settings, "loop": play_count or 0}
    if play_count != 1:
        settings["loop"] = play_count - 1 if play_count else 0
    if any(frame.has_transparency for frame in animation.frames):
        settings["disposal"] = 2  # Restore the background, or each frame shows through the next.
        # Some viewers restore an opaque color unless the frame has a transparent index.
        settings["optimize"] = False
    return settings

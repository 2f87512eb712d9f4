"""Temporally filtered saliency maps and cut-outs of a video."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._compositing import Color, parse_composite_options
from ._files import ImageLike, as_array, as_decoded_image
from ._maps import get_method
from ._types import Map


class Stream:
    """Compute each video frame's saliency map or cut-out from that frame and earlier ones.

    The map is filtered along the optical flow, and `subject` also uses motion where the network
    is uncertain. A static scene gives the still image's result. A scene cut, a new frame size or a
    blank frame resets the history. Memory use is constant. Use one stream for each video; calls
    from several threads are serialized.

    Args:
        method: "subject", "attention", "density" or "contrast".
        shape: The (height, width) of the maps. The default is the frame's.
        options: The keyword arguments of the function named by `method`, such as `threads`, or
            `model` ("fast", the default, or "accurate") for "subject".

    >>> import numpy as np
    >>> stream = Stream("subject")
    >>> for left in range(20, 60, 4):
    ...     frame = np.full((90, 120, 3), 200, np.uint8)
    ...     frame[30:60, left : left + 30] = (200, 20, 20)
    ...     mask = stream.update(frame) > 0.5
    >>> bool(mask[45, 70]), bool(mask[45, 35])
    (True, False)
    """

    def __init__(
        self,
        method: str = "subject",
        *,
        shape: tuple[int, int] | None = None,
        **options: Any,
    ) -> None:
        get_method(method)
        self._native = _core.Stream(method, shape, **options)
        # The key and the pixels of the last `background_image` that was a file.
        self._decoded_background: tuple[Hashable, NDArray[Any] | None] = None, None

    def update(self, frame: ImageLike) -> Map:
        """Process the next frame (an array, a Pillow image or a path) and return its float32 map.

        `frame` is not retained. An invalid frame raises and leaves the stream unchanged.
        """
        return self._native.update(as_array(frame))

    def cutout(
        self,
        frame: ImageLike,
        *,
        background: Color | None = None,
        background_image: ImageLike | None = None,
        background_blur: float = 0.0,
        invert: bool = False,
        feather: float = 0.0,
        shadow: float = 0.0,
        outline: float = 0.0,
        outline_color: Color = "white",
    ) -> NDArray[np.uint8]:
        """Process the next frame and return its subject, with the alpha filtered along the motion.

        Call it instead of `update`, on a stream whose method is "subject". A scene's first frame
        equals `popout.cutout` with the stream's model, except that above 1.5 megapixels the fast
        model's graph cut stops at half resolution. The options may change between frames, and at
        most one of the three backgrounds may be set.

        Args:
            frame: An array, a Pillow image or a path. It is not retained.
            background: An sRGB color: a CSS name, "#rrggbb", or (r, g, b) in [0, 255].
            background_image: An image, scaled to cover the frame. It is decoded and scaled again
                only when it changes.
            background_blur: Blur the frame's own background by a Gaussian whose σ is this fraction
                of the longer side.
            invert: Extract the background instead of the subject.
            feather: The softness of the edge, in pixels.
            shadow: The size of a soft drop shadow, in pixels.
            outline: The width of a border around the subject, in pixels.
            outline_color: The color of that border, in the formats of `background`.

        Returns:
            An H×W×4 uint8 array with straight alpha, or H×W×3 with a background.

        >>> import numpy as np
        >>> stream = Stream()
        >>> for left in range(40, 60, 4):
        ...     frame = np.full((90, 120, 3), 255, np.uint8)
        ...     frame[30:60, left : left + 40] = (0, 90, 200)
        ...     result = stream.cutout(frame, background="gold")
        >>> result[45, 90].tolist(), result[45, 45].tolist()
        ([0, 90, 200], [255, 215, 0])
        """
        image = as_decoded_image(frame)
        key = _make_cache_key(background_image, image.profile)
        cached_key, cached_pixels = self._decoded_background
        is_cached = key is not None and key == cached_key
        options = parse_composite_options(
            image,
            background=background,
            background_image=None if is_cached else background_image,
            background_blur=background_blur,
            invert=invert,
            feather=feather,
            shadow=shadow,
            outline=outline,
            outline_color=outline_color,
        )
        if is_cached:
            options["background_image"] = cached_pixels
        elif key is not None:
            self._decoded_background = key, options["background_image"]
        return self._native.cutout(image.display_pixels, options)

    def reset(self) -> None:
        """Discard the history, for example after a seek."""
        self._native.reset()

    @property
    def new_scene(self) -> bool:
        """Whether the last result is independent of earlier frames, as after a scene cut."""
        return self._native.new_scene()


class CropStream(Stream):
    """A `Stream` that also gives each frame's crop map, from the same inference pass."""

    def update_with_crop_map(self, frame: ImageLike) -> tuple[Map, Map]:
        """Return the saliency map, and the working-size crop map that has it as subject term."""
        return self._native.update_with_crop_map(as_array(frame))


def _make_cache_key(image: ImageLike | None, profile: bytes | None) -> Hashable:
    """Identify an encoded `image`, converted to `profile`. Return None for a mutable image."""
    if isinstance(image, str | os.PathLike):
        status = Path(image).stat()
        return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size, profile
    return (image, profile) if isinstance(image, bytes) else None

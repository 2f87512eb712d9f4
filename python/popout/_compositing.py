"""The compositing options that `cutout` and `Stream.cutout` share."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
lazy from PIL import ImageColor

from ._files import ImageLike, as_decoded_image
from ._files.decoded_image import DecodedImage
lazy from ._files.profiles import convert_from_srgb, convert_to_srgb

type Color = str | Sequence[int]


class CompositeOptions(TypedDict, total=False):
    background: Color | None
    background_image: ImageLike | None
    background_blur: float
    invert: bool
    feather: float
    shadow: float
    outline: float
    outline_color: Color


def parse_composite_options(
    image: DecodedImage | None,
    *,
    background: Color | None = None,
    background_image: ImageLike | None = None,
    background_blur: float = 0.0,
    invert: bool = False,
    feather: float = 0.0,
    shadow: float = 0.0,
    outline: float = 0.0,
    outline_color: Color = "white",
) -> dict[str, Any]:
    """Return the options for the core, with colors in the profile of `image`, or sRGB for None."""

    def convert_color(color: Color, name: str) -> list[int]:
        levels = parse_opaque_color(color, name)
        return levels if image is None else image.convert_from_srgb(levels)

    if background_image is not None:
        profile = None if image is None else image.profile
        background_image = _convert_to_profile(as_decoded_image(background_image), profile)
    # Parsing a color name imports Pillow, which an unused default does not justify.
    is_outline_color_unused = (
        outline == 0 and isinstance(outline_color, str) and outline_color == "white"
    )
    return {
        "background": None if background is None else convert_color(background, "background"),
        "background_image": background_image,
        "background_blur": background_blur,
        "invert": invert,
        "feather": feather,
        "shadow": shadow,
        "outline": outline,
        "outline_color": [255] * 3
        if is_outline_color_unused
        else convert_color(outline_color, "outline_color"),
    }


def parse_opaque_color(color: Color, name: str = "background") -> list[int]:
    """Return red, green and blue in 0..255. `name` is the parameter that an error reports."""
    with suppress(ValueError):
        levels = np.asarray(ImageColor.getrgb(color) if isinstance(color, str) else color)
        is_opaque = levels.shape == (3,) or (levels.shape == (4,) and levels[3] == 255)
        if is_opaque and levels.dtype.kind in "iu" and 0 <= levels.min() <= levels.max() <= 255:
            return [int(level) for level in levels[:3]]
    raise ValueError(
        f"{name} must be an opaque color, such as 'white', '#ff8800' or three integers in "
        f"[0, 255], got {color!r}"
    )


def _convert_to_profile(image: DecodedImage, profile: bytes | None) -> NDArray[Any]:
    if image.profile == profile:
        return image.display_pixels
    pixels = image.convert_to_uint8().pixels
    if image.profile is not None:
        pixels = convert_to_srgb(pixels, image.profile)
    if profile is None:
        return pixels
    channels = np.atleast_3d(pixels)
    color_count = 3 if channels.shape[2] >= 3 else 1
    colors = np.broadcast_to(channels[..., :color_count], (*pixels.shape[:2], 3))
    return np.dstack([convert_from_srgb(colors, profile), channels[..., color_count:]])

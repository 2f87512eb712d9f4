"""Decoding of ground-truth masks and fixation maps from their common encodings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._files import ImageLike
from .inputs import LOSSY_TOLERANCE, BoolArray, is_color, read_values, reduce_channels
from .label_statistics import (
    find_lowest_plateau,
    is_boundary_band,
    is_piecewise_constant,
    select_flat_pixels,
)

# Index 255 in the palette of PASCAL VOC, which DAVIS and most labeling tools also use.
_VOC_VOID_COLOR = (224, 224, 192)
# Beside white, values up to PASCAL VOC's last class are class ids, and white means "ignore".
_MAX_CLASS_ID = 20
# Beside white, a region up to this fraction of white is a minority vote, and so background.
_MAX_MINORITY_FRACTION = 1 / 6


@dataclass(frozen=True, eq=False)
class Mask:
    foreground: BoolArray
    ignore_mask: BoolArray | None = None
    """The unlabeled pixels. They are not in `foreground`, and no metric counts them."""

    @property
    def background(self) -> BoolArray:
        if self.ignore_mask is None:
            return ~self.foreground
        return ~(self.foreground | self.ignore_mask)


def read_mask(source: ImageLike) -> Mask:
    """Decode a binary, soft-edged, lossy or label-valued mask. Every class is foreground.

    Raises ValueError if the values have several plausible meanings.
    """
    values = read_values(source, "mask")
    plane = reduce_channels(values)
    if plane.dtype == bool:
        return Mask(plane)
    mask = _decode_color_labels(values, plane) if is_color(values) else None
    mask = mask or _decode_plane(plane)
    if mask.ignore_mask is not None and mask.ignore_mask.all():
        raise ValueError("mask is all void: label at least one pixel")
    return mask


def read_fixations(source: ImageLike, name: str = "fixations") -> BoolArray:
    """Decode a map of single fixated pixels, or of the fixation count at each pixel."""
    plane = reduce_channels(read_values(source, name))
    if plane.dtype == bool:
        return plane
    fixated: BoolArray = plane > 0
    # Fixations are sparse, so the remaining work is on their values only.
    indices = np.flatnonzero(fixated)
    if indices.size:
        values = plane.flat[indices]
        max_value = values.max().item()
        if max_value > 127 or (values % 1).any():
            if (values > max_value / 4).sum() > 2 * (values > max_value * 0.75).sum():
                raise ValueError(f"{name} is a blurred density: pass a map of the fixated pixels")
            fixated.flat[indices] = values > max_value / 2
    return fixated


def _get_white_level(plane: NDArray[Any], max_value: float) -> float:
    """Return the full-scale value of the bit depth that `max_value` implies."""
    if plane.dtype.kind == "f" and max_value <= 1:
        return 1
    return 255 if max_value <= 255 else max(max_value, 65535)


def _decode_plane(plane: NDArray[Any]) -> Mask:
    min_value, max_value = plane.min().item(), plane.max().item()
    white_level = _get_white_level(plane, max_value)
    if min_value == max_value or max_value <= 0:
        return Mask(plane > (0.5 if plane.dtype.kind == "f" else 0))
    upper_half: BoolArray = plane > (max_value / 2 if white_level == 1 else max_value // 2)
    if min_value == 0 and np.count_nonzero(plane) == np.count_nonzero(upper_half):
        return Mask(upper_half)
    if min_value < 0 and not (plane % 1).any() and not plane.all() and is_piecewise_constant(plane):
        # Training code commonly uses -1 or -100 as the ignore label.
        return Mask(plane > 0, plane < 0)
    if max_value >= (1 - LOSSY_TOLERANCE) * white_level:
        return _decode_plane_with_white(plane, max_value, white_level)
    if min_value > 0:
        if min_value <= white_level / 2 < max_value:
            return Mask(plane > white_level / 2)
        if min_value > LOSSY_TOLERANCE * max_value or is_piecewise_constant(plane):
            raise _make_ambiguity_error(
                f"mask has no background value 0: its range is [{min_value:g}, {max_value:g}]",
                min_value,
            )
    if is_piecewise_constant(plane):
        return Mask(plane > 0)
    # Anti-aliasing and JPEG ringing surround each class, so the darkest one sets the threshold.
    return Mask(plane > find_lowest_plateau(plane) / 2)


def _decode_plane_with_white(plane: NDArray[Any], max_value: float, white_level: float) -> Mask:
    """White is the foreground, unless it is an ignore label beside darker classes."""
    bright: BoolArray = plane > white_level / 2
    labeled: BoolArray = plane > 0
    dark = labeled & ~bright
    if labeled.all():
        return Mask(bright)
    white = plane == max_value
    if is_boundary_band(white, dark, ~labeled):
        return Mask(labeled & ~white, white)
    flat_values = plane[dark & select_flat_pixels(plane)]
    if 2 * flat_values.size <= np.count_nonzero(dark):
        return Mask(bright)
    is_label_image = is_piecewise_constant(plane)
    max_dark_value = flat_values.max().item()
    only_class_ids = white_level > 1 and max_dark_value <= _MAX_CLASS_ID
    if is_label_image and only_class_ids and np.array_equal(bright, white):
        return Mask(dark, white)
    dark_class = dark & (plane > _MAX_MINORITY_FRACTION * white_level)
    flat_count = np.count_nonzero(flat_values > _MAX_MINORITY_FRACTION * white_level)
    if 2 * flat_count > np.count_nonzero(dark_class) and not is_boundary_band(
        dark_class, bright, ~(bright | dark_class), min_inner_size=0
    ):
        raise _make_ambiguity_error(
            f"mask has regions of both {max_dark_value:g} and {max_value:g}, which may be "
            "instance ids, graded saliency, or a class and an ignore label",
            0,
        )
    return Mask(bright)


def _decode_color_labels(values: NDArray[Any], plane: NDArray[Any]) -> Mask | None:
    """Decode classes that are flat colors on black, however dark. None if there are none."""
    max_value = plane.max().item()
    labeled: BoolArray = plane > (
        0 if is_piecewise_constant(plane) else LOSSY_TOLERANCE * max_value
    )
    if (void := _select_color(values, _VOC_VOID_COLOR)).any():
        return Mask(labeled & ~void, void)
    white = _select_color(values, (max_value, max_value, max_value))
    if is_boundary_band(white, labeled & ~white, ~labeled):
        return Mask(labeled & ~white, white)
    # Soft edges are dark too, but not flat. Without black, the dark color is the background.
    dark = labeled & (plane <= max_value / 2)
    has_dark_class = 2 * np.count_nonzero(dark & select_flat_pixels(plane)) > np.count_nonzero(dark)
    return Mask(labeled) if has_dark_class and not labeled.all() else None


def _select_color(values: NDArray[Any], color: tuple[float, float, float]) -> BoolArray:
    red, green, blue = (values[..., channel] == color[channel] for channel in range(3))
    matches: BoolArray = red & green & blue
    return matches


def _make_ambiguity_error(cause: str, example_threshold: float) -> ValueError:
    return ValueError(
        f"{cause}: pass a bool mask such as mask > {example_threshold:g}, "
        "or set --mask-threshold (mask_threshold= in evaluate)"
    )

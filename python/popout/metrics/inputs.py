"""Reading and validation of the metrics' arguments."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._files import ImageLike, as_array
from .._files.arrays import has_alpha

type BoolArray = NDArray[np.bool_]
type Float64Array = NDArray[np.float64]

# The error of lossy formats in gray and black regions, as a fraction of the maximum value.
LOSSY_TOLERANCE = 0.05


def read_values(source: ImageLike, name: str) -> NDArray[Any]:
    """Return the finite H×W or H×W×C values of an array, an image or a .npy file.

    `name` is the argument's name in error messages.
    """
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".npy"):
        try:
            source = np.load(source, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise ValueError(f"{name} is not a valid .npy file of numbers") from error
    values = as_array(source)
    if values.dtype.kind not in "buif":
        raise TypeError(f"{name} has type {values.dtype}: pass real numbers")
    if values.size == 0 or values.ndim < 2 or values.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise ValueError(f"{name} has shape {values.shape}: pass one H×W image")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError(f"{name} contains NaN or infinity: replace them, as np.nan_to_num does")
    return values


def reduce_channels(values: NDArray[Any]) -> NDArray[Any]:
    """Return the H×W maximum over the color channels, composited over black."""
    if values.ndim == 2:
        return values
    plane: NDArray[Any] = np.maximum.reduce(
        [values[..., channel] for channel in range(values.shape[2] - has_alpha(values))]
    )
    alpha = values[..., -1]
    if not has_alpha(values) or alpha.min() == alpha.max():
        return plane
    composite: NDArray[Any] = (plane * (alpha / alpha.max())).astype(values.dtype)
    # A black shape on a transparent background exists only in the alpha channel.
    return composite if composite.any() else alpha


def is_color(values: NDArray[Any]) -> bool:
    """Return whether the RGB channels differ by more than LOSSY_TOLERANCE anywhere."""
    if values.ndim < 3 or values.shape[2] < 3:
        return False
    red, green, blue = (values[..., channel] for channel in range(3))
    if (red == green).all() and (green == blue).all():
        return False
    channels = np.array([red, green, blue], np.float32)
    return bool(np.abs(np.diff(channels, axis=0)).max() > LOSSY_TOLERANCE * np.abs(channels).max())


def read_map(source: ImageLike, name: str = "saliency") -> NDArray[Any]:
    """Return an H×W map of any real dtype. Rejects a color image."""
    values = read_values(source, name)
    if is_color(values):
        raise ValueError(f"{name} is in color: pass the gray map, not a heat map or overlay")
    return reduce_channels(values)


def check_same_shape(saliency: NDArray[Any], truth: NDArray[Any], truth_name: str) -> None:
    if saliency.shape != truth.shape:
        raise ValueError(
            f"saliency has shape {saliency.shape} and {truth_name} {truth.shape}: "
            f"compute the map with shape={truth.shape}"
        )


def quantize_map(saliency: NDArray[Any]) -> NDArray[np.uint8]:
    """Min-max normalize `saliency` and round it to uint8. A uint8 map is returned unchanged."""
    if saliency.dtype == np.uint8:
        return saliency
    values = saliency if saliency.dtype == np.float32 else saliency.astype(np.float64)
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.full(values.shape, round(255 * min(max(low, 0), 1)), np.uint8)
    scaled = values - low
    scaled /= high - low
    scaled *= 255
    scaled += 0.5
    return scaled.astype(np.uint8)

"""Conversion to CIE L*a*b* and to an image's principal color axes."""

import numpy as np

from .resampling import Doubles, Floats

_SRGB_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
# Each row sums to the D65 white, so that gray has a = b = 0.
_SRGB_TO_RELATIVE_XYZ = (_SRGB_TO_XYZ / _SRGB_TO_XYZ.sum(1, keepdims=True)).astype(np.float32)


def to_lab(rgb: Floats) -> Floats:
    """Convert H×W×3 `rgb`, sRGB in [0, 1], to CIE L*a*b* (D65) with L in [0, 100]."""
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = linear @ _SRGB_TO_RELATIVE_XYZ.T
    knee = 6 / 29
    x, y, z = np.moveaxis(np.where(xyz > knee**3, np.cbrt(xyz), xyz / (3 * knee**2) + 4 / 29), 2, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=2)


def principal_colours(lab: Floats) -> tuple[Floats, Doubles]:
    """Return H×W×3 `lab`, centered and rotated to its principal axes, and the 3 axis variances."""
    pixels = lab.reshape(-1, 3).astype(np.float64)
    pixels -= pixels.mean(0)
    variances, axes = np.linalg.eigh(pixels.T @ pixels / len(pixels))
    rotated = pixels @ axes[:, ::-1]
    return rotated.astype(np.float32).reshape(lab.shape), variances[::-1].clip(0)

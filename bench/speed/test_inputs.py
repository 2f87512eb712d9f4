"""Other array layouts and dtypes, against the same image as packed uint8 RGB."""

from functools import partial

import numpy as np
import pytest
from features import make_feature

CONVERSIONS = {
    "BGR view": lambda rgb: rgb[..., ::-1].copy()[..., ::-1],
    "gray": lambda rgb: rgb[..., 1].copy(),
    "opaque RGBA": lambda rgb: np.dstack([rgb, np.full_like(rgb[..., 0], 255)]),
    "planar view": lambda rgb: rgb.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "Fortran order": np.asfortranarray,
    "float32": lambda rgb: rgb / np.float32(255),
    "uint16": lambda rgb: rgb * np.uint16(257),
}


@pytest.mark.parametrize("layout", CONVERSIONS)
@pytest.mark.parametrize("image", ["400x300", "12MP"], indirect=True)
@pytest.mark.parametrize("name", ["subject_fast", "attention", "density", "contrast", "mask_fast"])
def test_array_layout(compare_speed, image, name, layout):
    """Array layouts and dtypes, on one thread"""
    function = make_feature(name, threads=1)
    compare_speed(
        partial(function, CONVERSIONS[layout](image)), "packed RGB", partial(function, image)
    )

"""The core's Lanczos resampler, against Pillow's on float planes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from popout._files.resizing import crop_and_resize
from support.files import ORIENTATION_TRANSFORMS

pytestmark = pytest.mark.simd


@pytest.mark.parametrize("channel_count", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("shape", "area", "size"),
    [
        ((37, 301), (0, 0, 301, 37), (203, 19)),
        ((40, 50), (2.25, 0.5, 47.75, 39.125), (18, 33)),
        ((9, 7), (0, 0, 7, 9), (45, 50)),
        ((1, 1), (0, 0, 1, 1), (3, 2)),
        ((5, 4), (0, 0, 4, 5), (1, 1)),
    ],
)
def test_resize_matches_float_reference(channel_count, shape, area, size):
    # The reference clips to the input's range. The view has a negative, padded row stride.
    pixels = np.random.default_rng(0).integers(90, 165, (*shape, channel_count), np.uint8)
    padded = np.pad(pixels, ((0, 0), (0, 5), (0, 0)))[::-1]
    actual = crop_and_resize(padded, area, size)
    expected = crop_and_resize(padded.astype(np.float32), area, size)
    in_range = actual.clip(pixels.min(axis=(0, 1)), pixels.max(axis=(0, 1)))
    assert_allclose(in_range, expected, atol=0.501)


def test_resize_clamps_overshoot():
    edge = np.repeat(np.array([[0, 255]], np.uint8), 8, axis=1)
    result = crop_and_resize(edge, (0, 0, 16, 1), (50, 1))[0]
    assert result[:22].max() < 10
    assert result[28:].min() > 245


def test_resize_ignores_color_of_transparent_pixels():
    pixels = np.full((20, 20, 4), (0, 255, 0, 0), np.uint8)
    pixels[5:15, 5:15] = (200, 30, 60, 255)
    result = crop_and_resize(pixels, (0, 0, 20, 20), (13, 13))
    assert_array_equal(np.unique(result[result[..., 3] > 0, :3], axis=0), [(200, 30, 60)])


@pytest.mark.parametrize("transform", [*ORIENTATION_TRANSFORMS.values(), lambda a: a[..., ::-1]])
def test_resize_is_independent_of_strides_and_thread_count(transform):
    view = transform(np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8))
    arguments = (0.75, 3.5, 399.5, 300), (150, 100)
    expected = crop_and_resize(view, *arguments, threads=1)
    assert_array_equal(crop_and_resize(view, *arguments, threads=4), expected)
    assert_allclose(crop_and_resize(view.copy(), *arguments), expected, atol=1)

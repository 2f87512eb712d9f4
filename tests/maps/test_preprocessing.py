"""The core's resampling and color conversion, against the reference."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from popout import reference
from popout._core import test_hooks as hooks

pytestmark = pytest.mark.simd


@pytest.mark.parametrize("work_pixels", [1, 50, 12_288, 160_000, None])
def test_working_image_matches_reference(coffee, work_pixels):
    expected = reference.working_image(coffee, work_pixels).rgb
    assert_allclose(hooks.working_image(coffee, work_pixels), expected, atol=2e-6)


@pytest.mark.parametrize("shape", [(1, 1), (1, 129), (37, 1), (7, 900), (300, 11), (61, 83)])
@pytest.mark.parametrize("source", [(1, 1), (2, 5003), (23, 31), (131, 97)])
def test_resize_matches_reference_for_edge_case_sizes(source, shape):
    values = np.random.default_rng(1).random(source, np.float32)
    assert_allclose(hooks.resize(values, shape), reference.resize(values, shape), atol=2e-6)


@pytest.mark.parametrize("sigma", [0, 0.4, 2.7, 40])
@pytest.mark.parametrize("shape", [(1, 129), (5, 7), (53, 71)])
def test_gaussian_blur_matches_reference(shape, sigma):
    values = np.random.default_rng(2).random(shape, np.float32)
    expected = reference.gaussian_blur(values, sigma)
    assert_allclose(hooks.gaussian_blur(values, sigma), expected, atol=2e-6)


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (401, 303)])
def test_gaussian_blur_error_is_bounded_for_large_sigma(shape):
    values = (np.indices(shape).sum(0) % 400 < 200).astype(np.float32)
    expected = reference.gaussian_blur(values, 100)
    assert_allclose(hooks.gaussian_blur(values, 100), expected, atol=2e-4)


def test_to_lab_matches_published_values():
    rgb = np.float32([[[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1]]])
    expected = [[[0, 0, 0], [100, 0, 0], [53.24, 80.09, 67.20], [32.30, 79.19, -107.86]]]
    assert_allclose(hooks.to_lab(rgb), expected, atol=0.01)


def test_to_lab_matches_reference():
    rgb = np.random.default_rng(3).random((211, 199, 3), np.float32) ** 2
    assert_allclose(hooks.to_lab(rgb), reference.to_lab(rgb), atol=4e-3)

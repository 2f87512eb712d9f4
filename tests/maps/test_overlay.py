"""Heat map overlays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import popout
from support.files import make_test_image, save_image

RAMP = np.linspace(0, 1, 90, dtype=np.float32)[None]


def test_overlay_opacity_interpolates_image_and_map():
    image = make_test_image(800, 90)
    heat = popout.overlay(image, RAMP, opacity=1)
    assert_array_equal(popout.overlay(image, RAMP, opacity=0), image, strict=True)
    assert_array_equal(heat, popout.overlay(255 - image, RAMP, opacity=1))
    assert_allclose(popout.overlay(image, RAMP), 0.4 * image + 0.6 * heat, atol=1)


def test_overlay_lightness_increases_with_saliency():
    lightness = popout.overlay(make_test_image(), RAMP, opacity=1)[0] @ [0.299, 0.587, 0.114]
    assert (np.diff(lightness) > 0).all()


def test_overlay_resizes_small_map():
    heat = popout.overlay(make_test_image(), [[0, 1], [0, 0]], opacity=1)
    cold, hot = popout.overlay(make_test_image(1, 2), [[0, 1]], opacity=1)[0]
    assert_array_equal([heat[0, 0], heat[0, -1], heat[-1, -1]], [cold, hot, cold])


@pytest.mark.parametrize("saliency", [RAMP * 7, RAMP.astype(">f8"), np.uint8(RAMP * 255 + 0.5)])
def test_overlay_accepts_other_map_dtypes_and_ranges(saliency):
    assert_allclose(
        popout.overlay(make_test_image(), saliency), popout.overlay(make_test_image(), RAMP), atol=2
    )


def test_overlay_does_not_normalize_low_values():
    weak = popout.overlay(make_test_image(1, 1), [[0.5]], opacity=1)[0, 0]
    assert_array_equal(weak, popout.overlay(make_test_image(1, 3), [[0, 0.5, 1]], opacity=1)[0, 1])


def test_overlay_is_independent_of_thread_count():
    image, heat = make_test_image(900, 1201), np.random.default_rng(0).random((1000, 700)) * 3e38
    assert_array_equal(*(popout.overlay(image, heat, threads=count) for count in (1, 3)))


def test_overlay_accepts_float_strided_file_and_gray_images(tmp_path):
    expected = popout.overlay(make_test_image(), RAMP)
    for image in (
        make_test_image() / 255,
        np.asfortranarray(make_test_image()),
        save_image(tmp_path / "a.png"),
    ):
        assert_array_equal(popout.overlay(image, RAMP), expected)
    assert_array_equal(
        popout.overlay(make_test_image()[..., 0], RAMP, 0), make_test_image()[..., [0, 0, 0]]
    )


def test_overlay_hides_color_of_transparent_pixels():
    transparent = np.dstack([make_test_image(), np.zeros((60, 90), np.uint8)])
    assert (popout.overlay(transparent, RAMP, opacity=0) == 128).all()


@pytest.mark.parametrize(
    "saliency",
    [[[np.nan]], [[np.inf]], [[-1]], [1], np.zeros((0, 3)), make_test_image(), "map.png"],
)
def test_overlay_rejects_invalid_map(saliency):
    with pytest.raises((ValueError, TypeError), match="saliency"):
        popout.overlay(make_test_image(), saliency)


@pytest.mark.parametrize("opacity", [-0.1, 60, np.nan])
def test_overlay_rejects_invalid_opacity(opacity):
    with pytest.raises(ValueError, match="opacity"):
        popout.overlay(make_test_image(), RAMP, opacity)

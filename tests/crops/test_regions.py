"""regions and focal_point."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import popout
from popout import reference
from support.scenes import (
    contains_box,
    images,
    make_box_mask,
    make_disk_mask,
    make_gaussian_blob,
    make_random_array,
    maps,
    render_mask,
    seeds,
    shapes,
)

SHAPE = (300, 400)
BLANK = np.zeros(SHAPE, np.uint8)
property_settings = settings(max_examples=80)


def find_regions_with_scipy(saliency, threshold):
    labels, _ = ndimage.label(saliency > threshold, np.ones((3, 3)))
    masses = np.bincount(labels.ravel(), saliency.ravel())
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]
    return sorted(zip(boxes, masses[1:] / masses.sum(), strict=True))


@property_settings
@given(seeds, shapes, st.sampled_from([0, 0.25, 0.5, 0.875, 1]))
def test_regions_match_scipy_components(seed, shape, threshold):
    saliency = np.float32(make_random_array(seed, shape).round(1))
    actual = popout.regions(np.zeros(shape), saliency=saliency, threshold=threshold, min_area=0)
    scores = [region.score for region in actual]
    assert scores == sorted(scores, reverse=True)
    expected = find_regions_with_scipy(saliency, threshold)
    assert [box for box, _ in sorted(actual)] == [box for box, _ in expected]
    assert [score for _, score in sorted(actual)] == pytest.approx([score for _, score in expected])


def test_regions_of_small_map_match_its_upsampling():
    small = make_gaussian_blob((30, 40), (10.3, 8.6), 3) + make_gaussian_blob((30, 40), (27, 38), 4)
    expected = [box for box, _ in find_regions_with_scipy(reference.resize(small, SHAPE), 0.5)]
    actual = sorted(region.box for region in popout.regions(BLANK, saliency=small))
    np.testing.assert_allclose(actual, expected, atol=1)


def test_regions_are_ranked_by_mass():
    large, small = (220, 100, 330, 220), (90, 120, 150, 180)
    actual = popout.regions(render_mask(make_box_mask(SHAPE, large) | make_box_mask(SHAPE, small)))
    np.testing.assert_allclose([region.box for region in actual], [large, small], atol=3)
    assert isinstance(actual[0].box, popout.Box)
    assert 1 >= actual[0].score > actual[1].score > 0


def test_regions_min_area_filters_small_components():
    saliency = make_box_mask(SHAPE, (0, 0, 12, 10)) | make_box_mask(SHAPE, (50, 50, 61, 60))
    assert [box for box, _ in popout.regions(BLANK, saliency=saliency)] == [(0, 0, 12, 10)]
    assert len(popout.regions(BLANK, saliency=saliency, min_area=0)) == 2


def test_regions_threshold_is_relative_up_to_one_and_absolute_above():
    saliency = make_gaussian_blob(SHAPE, (150, 200), 30)
    (expected,) = popout.regions(BLANK, saliency=saliency)
    assert popout.regions(BLANK, saliency=255 * saliency)[0].box == expected.box
    assert popout.regions(BLANK, saliency=8 * saliency, threshold=4)[0].box == expected.box
    assert popout.regions(BLANK, saliency=0.4 * saliency) == []


@pytest.mark.parametrize("noise", [0, 3])
def test_regions_are_empty_for_blank_image(noise):
    assert popout.regions(render_mask(BLANK, noise=noise)) == []


@pytest.mark.parametrize(
    "options",
    [{"threshold": -0.1}, {"threshold": 128}, {"threshold": np.nan}, {"min_area": 100}],
)
def test_regions_rejects_invalid_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        popout.regions(BLANK, **options)


def test_focal_point_is_subject_centroid():
    point = popout.focal_point(render_mask(make_disk_mask(SHAPE, (210, 100), 40)))
    assert point == pytest.approx((0.25, 0.7), abs=0.02)


def test_focal_point_selects_stronger_of_two_regions():
    saliency = (
        make_gaussian_blob(SHAPE, (90, 320), 20) + make_gaussian_blob(SHAPE, (200, 80), 16) + 0.2
    )
    assert popout.focal_point(BLANK, saliency=saliency) == pytest.approx((0.8, 0.3), abs=0.002)


@pytest.mark.parametrize("saliency", [None, np.zeros((3, 4)), np.full((3, 4), 0.7)])
def test_focal_point_is_centered_for_flat_input(saliency):
    assert popout.focal_point(BLANK, saliency=saliency) == (0.5, 0.5)


@property_settings
@given(images(), st.none() | maps)
def test_regions_and_focal_point_are_inside_image(image, saliency):
    assert all(0 < fraction < 1 for fraction in popout.focal_point(image, saliency=saliency))
    for box, score in popout.regions(image, saliency=saliency):
        assert contains_box((0, 0, *image.shape[1::-1]), box)
        assert box.left < box.right
        assert box.top < box.bottom
        assert 0 < score <= 1


def test_regions_model_selects_default_map(coffee):
    image = coffee[::2, ::2]
    expected = popout.regions(image, saliency=popout.subject(image, model="accurate"))
    assert popout.regions(image, model="accurate") == expected != popout.regions(image)

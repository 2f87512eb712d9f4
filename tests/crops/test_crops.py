from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import popout
from support.scenes import (
    add_alpha,
    contains_box,
    images,
    make_box_mask,
    make_disk_mask,
    make_gaussian_blob,
    maps,
    render_mask,
    shapes,
)

pytestmark = pytest.mark.simd

SHAPE = (300, 400)
BLANK = np.zeros(SHAPE, np.uint8)
EXAMPLES = Path(__file__).parents[2] / "examples"
property_settings = settings(max_examples=150)
aspects = st.floats(0.05, 20) | st.sampled_from([1, 16 / 9, 9 / 16, 5e-324, 1e-9, 1e9, 1e308])


def get_box_size(box):
    return box.right - box.left, box.bottom - box.top


def compute_max_size(shape, aspect):
    height, width = shape
    return min(max(height * aspect, 1), width), min(max(width / aspect, 1), height)


@st.composite
def boxes(draw, shape):
    top, left = (draw(st.integers(0, length - 1)) for length in shape)
    return left, top, draw(st.integers(left + 1, shape[1])), draw(st.integers(top + 1, shape[0]))


@property_settings
@given(images(), aspects, st.none() | maps, st.booleans())
def test_crop_box_is_inside_image_with_requested_aspect(image, aspect, saliency, tight):
    box = popout.crop_box(image, aspect, saliency=saliency, tight=tight)
    assert all(type(value) is int for value in box)
    assert 0 <= box.left < box.right <= image.shape[1]
    assert 0 <= box.top < box.bottom <= image.shape[0]
    width, height = get_box_size(box)
    if tight and get_box_size(box) != get_box_size(popout.crop_box(image, aspect, saliency=[[0]])):
        assert min(abs(width - height * aspect), abs(height - width / aspect)) <= 0.5 + 1e-9
    else:
        np.testing.assert_allclose(
            get_box_size(box), compute_max_size(image.shape[:2], aspect), atol=0.5 + 1e-9
        )


@property_settings
@given(shapes, aspects, maps, st.booleans(), st.data())
def test_crop_box_contains_keep_boxes_that_fit(shape, aspect, saliency, tight, data):
    image = np.zeros(shape, np.uint8)
    keep = np.array(data.draw(st.lists(boxes(shape), min_size=1, max_size=3)))
    max_size = get_box_size(popout.crop_box(image, aspect, saliency=saliency))
    box = popout.crop_box(image, aspect, saliency=saliency, keep=keep, tight=tight)
    is_contained = [contains_box(box, keep_box) for keep_box in keep]
    assert all(is_contained) == (keep[:, 2:].max(0) - keep[:, :2].min(0) <= max_size).all()
    assert any(is_contained) == (keep[:, 2:] - keep[:, :2] <= max_size).all(1).any()


@property_settings
@given(shapes, maps)
def test_crop_box_returns_full_image_for_its_aspect(shape, saliency):
    box = popout.crop_box(np.zeros(shape, np.uint8), shape[1] / shape[0], saliency=saliency)
    assert box == (0, 0, shape[1], shape[0])


@property_settings
@given(shapes, aspects, st.sampled_from([None, [[0]], np.full((7, 13), 0.3)]), st.booleans())
def test_crop_box_is_centered_for_flat_input(shape, aspect, saliency, tight):
    box = popout.crop_box(np.full(shape, 90, np.uint8), aspect, saliency=saliency, tight=tight)
    np.testing.assert_allclose(get_box_size(box), compute_max_size(shape, aspect), atol=0.5 + 1e-9)
    assert (box.top, box.left) == tuple(np.subtract(shape, get_box_size(box)[::-1]) // 2)


@property_settings
@given(maps.filter(lambda values: values.max() > 1e-30), aspects)
def test_crop_box_mass_is_near_maximum(saliency, aspect):
    box = popout.crop_box(np.zeros(saliency.shape, np.uint8), aspect, saliency=saliency)
    axis = int(get_box_size(box)[0] < saliency.shape[1])
    sums = np.convolve(saliency.sum(1 - axis), np.ones(get_box_size(box)[1 - axis]), "valid")
    assert sums[box[1 - axis]] >= 0.8 * sums.max()


@pytest.mark.parametrize("x", [90, 200, 310])
def test_crop_box_tracks_subject_position(x):
    image = render_mask(make_disk_mask(SHAPE, (150, x), 45))
    assert popout.crop_box(image, 9 / 16).left == pytest.approx(x - 84, abs=12)
    assert contains_box(popout.crop_box(image.swapaxes(0, 1), 16 / 9), (105, x - 45, 195, x + 45))


def test_crop_box_centers_small_subject():
    box = popout.crop_box(BLANK, 0.5, saliency=make_box_mask(SHAPE, (250, 0, 290, 50)))
    assert box == (195, 0, 345, 300)


def test_crop_box_excludes_second_object_instead_of_cutting_it():
    saliency = make_box_mask(SHAPE, (100, 0, 200, 100)) | make_box_mask(SHAPE, (248, 0, 300, 100))
    box = popout.crop_box(BLANK, 0.5, saliency=saliency)
    assert box.left <= 100
    assert 200 <= box.right <= 248


@pytest.mark.parametrize(
    ("aspect", "width"), [(16 / 9, 512), (16 / 9, 360), (1, 300), (3, 512), (2.4, 360)]
)
@pytest.mark.parametrize(("mode", "gain"), [("RGB", 1), ("L", 1), ("RGB", 0.2)])
def test_crop_box_prefers_head_to_larger_body(aspect, width, mode, gain):
    image = Image.open(EXAMPLES / "astronaut.jpg").crop((0, 0, width, 512))
    image = image.convert(mode).point(lambda level: level * gain)
    face = (180, 80, 270, 170)
    assert not contains_box(popout.crop_box(image, aspect, saliency=[[1]]), face)
    assert contains_box(popout.crop_box(image, aspect), face)


@pytest.mark.parametrize("top", [30, 640])
def test_crop_box_contains_poster_headline(top):
    poster = Image.new("RGB", (500, 750), "ivory")
    poster.paste(Image.open(EXAMPLES / "coffee.jpg").resize((420, 280)), (40, 235))
    draw, font = ImageDraw.Draw(poster), ImageFont.load_default(64)
    draw.text((50, top), "Open all night", "maroon", font, stroke_width=1)
    assert contains_box(
        popout.crop_box(poster, 1), draw.textbbox((50, top), "Open all night", font)
    )


@pytest.mark.parametrize("aspect", [1, 1.5, 0.75])
def test_crop_box_tight_frames_subject_with_margin(aspect):
    box = popout.crop_box(render_mask(make_disk_mask(SHAPE, (120, 260), 40)), aspect, tight=True)
    assert contains_box(box, (217, 77, 303, 163))
    assert min(get_box_size(box)) < 130


def test_crop_box_tight_ignores_noise_in_saliency():
    saliency = make_box_mask(SHAPE, (200, 100, 220, 120)) + 0.1 * np.random.default_rng(0).random(
        SHAPE
    )
    assert popout.crop_box(BLANK, 1, saliency=saliency, tight=True) == (198, 98, 222, 122)


def test_crop_map_reproduces_default_results():
    path = EXAMPLES / "coffee.jpg"
    saliency = popout.crop_map(path)
    assert saliency.dtype == np.float32
    assert saliency.size < 13_000
    assert 0 <= saliency.min() < saliency.max() == 1
    for aspect, tight in [(0.5, False), (3, False), (1, True)]:
        box = popout.crop_box(path, aspect, tight=tight)
        assert popout.crop_box(path, aspect, saliency=saliency, tight=tight) == box
    assert popout.focal_point(path, saliency=saliency) == popout.focal_point(path)


def test_crop_box_ignores_transparent_pixels():
    left, right = make_disk_mask(SHAPE, (150, 80), 40), make_disk_mask(SHAPE, (150, 280), 70)
    image = add_alpha(render_mask(left | right), 255 * left)
    assert contains_box(popout.crop_box(image, 0.5), (40, 110, 120, 190))
    assert not popout.crop_map(image)[:, 60:].any()


@pytest.mark.parametrize(
    ("keep", "left"),
    [
        ([(20, 0, 60, 40)], 20),
        ([(20.7, 0.2, 59.5, 40)], 20),
        ([(-50, -50, 30, 1e12)], 0),
        ([(35, 10, 35, 10)], 35),
        ([(0, 0, 200, 50)], 50),
        ([(0, 0, 20, 20), (100, 0, 120, 20), (300, 0, 320, 20)], 0),
        ([(0, 0, 20, 20), (300, 0, 320, 20)], 225),
    ],
)
def test_crop_box_keep_takes_priority_over_saliency(keep, left):
    saliency = (
        make_gaussian_blob(SHAPE, (150, 300), 25) + make_gaussian_blob(SHAPE, (150, 300), 100) / 100
    )
    assert popout.crop_box(BLANK, 0.5, saliency=saliency, keep=keep).left == left


@pytest.mark.parametrize("aspect", [0, -1, np.nan, np.inf])
def test_crop_box_rejects_invalid_aspect(aspect):
    with pytest.raises(ValueError, match="aspect"):
        popout.crop_box(BLANK, aspect)


@pytest.mark.parametrize("keep", [[(50, 50, 20, 20)], [(1, 2, 3)], [(0, 0, np.nan, 5)], "face"])
def test_crop_box_rejects_invalid_keep(keep):
    with pytest.raises(ValueError, match="keep"):
        popout.crop_box(BLANK, 1, keep=keep)


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("object_left", "expected_left"), [(60, 52), (4, 0)])
def test_crop_box_leaves_margin_despite_diffuse_saliency(object_left, expected_left, is_transposed):
    saliency = np.arange(400) / 2500 * np.ones((300, 1))
    saliency[100:160, object_left : object_left + 40] = 3
    saliency = saliency.T if is_transposed else saliency
    box = popout.crop_box(np.zeros_like(saliency), 2 if is_transposed else 0.5, saliency=saliency)
    assert expected_left - 8 <= box[is_transposed] <= expected_left

"""Masks from the built-in models: the cut refines their maps, and never overrules them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import popout
from support.scenes import RED, add_alpha, iou, make_box_mask, make_disk_mask, render_mask

SHAPE = (300, 400)
DISK = make_disk_mask(SHAPE, (150, 200), 90)
ROWS, COLUMNS = np.indices(SHAPE)

each_model = pytest.mark.parametrize("model", ["fast", "accurate"])


def draw_logo():
    image = Image.new("RGBA", (600, 240))
    draw = ImageDraw.Draw(image)
    draw.regular_polygon((110, 120, 80), 6, fill=(220, 50, 40))
    draw.text((220, 120), "Northwind", (20, 30, 90), ImageFont.load_default(72), "lm")
    return image


@each_model
@pytest.mark.parametrize(
    ("pattern", "color"),
    [
        ((ROWS // 8 + COLUMNS // 8) % 2, (204,) * 3),
        ((ROWS % 12 == 0) | (COLUMNS % 12 == 0), (60, 20, 10)),
    ],
    ids=["checkerboard", "graph paper"],
)
def test_mask_excludes_periodic_background(coffee, model, pattern, color):
    background = render_mask(pattern, color, (255, 255, 255), noise=0)
    image = np.where(DISK[..., None], coffee[20:320, 90:490], background)
    actual = popout.mask(image, model=model)
    assert not actual[~ndimage.binary_dilation(DISK, iterations=6)].any()
    assert iou(actual, DISK) > 0.93


@each_model
def test_mask_preserves_confident_regions_of_map(coffee, model):
    saliency, actual = popout.subject(coffee, model=model), popout.mask(coffee, model=model)
    for label, is_confident in ((True, saliency > 0.999), (False, saliency < 0.001)):
        interior = ndimage.binary_erosion(is_confident, iterations=5)
        assert interior.mean() > 0.05
        assert (actual[interior] == label).mean() > 0.9995


def test_mask_keeps_confident_thin_part_with_background_color():
    arm = make_box_mask(SHAPE, (194, 20, 206, 150))
    image = render_mask(DISK, RED, (215, 170, 140))
    image[arm & ~DISK] = (228, 160, 130)
    is_confident = arm & ~DISK & (popout.subject(image, model="accurate") > 0.99)
    assert is_confident.sum() > 100
    assert popout.mask(image)[is_confident].mean() > 0.95


@each_model
def test_cutout_preserves_alpha_of_transparent_logo(model):
    logo = np.asarray(draw_logo())
    assert_array_equal(popout.compute_matte(logo, model=model), logo[..., 3])


def test_cutout_keeps_text_of_opaque_logo():
    logo = draw_logo()
    image = Image.alpha_composite(Image.new("RGBA", logo.size, "white"), logo).convert("RGB")
    text = np.s_[:, 210:]
    assert iou(popout.mask(image)[text], np.asarray(logo)[..., 3][text] > 127) > 0.8


@pytest.mark.parametrize(
    "is_visible",
    [make_disk_mask(SHAPE, (150, 200), 225), ~make_disk_mask(SHAPE, (150, 0), 80)],
    ids=["round corners", "partly erased photo"],
)
def test_mask_segments_photo_with_transparent_parts(is_visible):
    photo = np.asarray(
        Image.open(Path(__file__).parents[2] / "examples/coffee.jpg").resize(SHAPE[::-1])
    )
    expected = popout.mask(photo) & is_visible
    assert 0.2 < expected.mean() < 0.6
    assert iou(popout.mask(add_alpha(photo, 255 * is_visible)), expected) > 0.98


@pytest.mark.parametrize("box", [(0, 0, 2, 2), (280, 120, 300, 140), (60, 330, 120, 380)])
def test_remove_never_adds_and_keep_never_removes(coffee, box):
    original = popout.mask(coffee, model="fast")
    assert not (popout.mask(coffee, model="fast", remove=[box]) & ~original).any()
    assert not (original & ~popout.mask(coffee, model="fast", keep=[box])).any()


@pytest.mark.parametrize(("contrast", "shading"), [(6, 30), (-10, 0), (0, 0)])
def test_keep_over_edge_of_pale_product_recovers_it(contrast, shading):
    body, box = make_box_mask(SHAPE, (140, 90, 260, 240)), (200, 130, 264, 190)
    ends = make_box_mask(SHAPE, (140, 60, 260, 125)) | make_box_mask(SHAPE, (140, 195, 260, 240))
    background = 235 - shading * (ROWS / 300 + (COLUMNS / 200 - 1) ** 2)
    image = np.select([ends, body], [60, 235 - shading / 2 + contrast], background).round()
    actual = popout.mask(image.astype(np.uint8), saliency=ends, keep=[box])
    assert iou(actual, body | ends | make_box_mask(SHAPE, box)) > 0.95


def test_compute_matte_equals_cutout_alpha(cat):
    alpha = popout.compute_matte(cat, model="fast")
    assert len(np.unique(alpha)) > 100
    assert_array_equal(alpha, popout.cutout(cat, model="fast")[..., 3])


@pytest.mark.parametrize("function", [popout.mask, popout.compute_matte, popout.cutout])
def test_confidence_ranks_clear_above_ambiguous_above_empty(function):
    def get_confidence(image, **options):
        return function(image, model="fast", return_confidence=True, **options)[1]

    image = render_mask(DISK)
    ambiguous = get_confidence(image, saliency=ndimage.gaussian_filter(1.0 * DISK, 30))
    assert 1 >= get_confidence(image) > 0.95 > ambiguous > 0
    assert get_confidence(np.zeros(SHAPE, np.uint8)) == 0

"""`keep` and `remove` boxes repair a mask as brush strokes would."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.fast_model import run_fast_cutout, run_fast_mask
from support.scenes import (
    GREEN,
    RED,
    YELLOW,
    add_alpha,
    iou,
    make_box_mask,
    make_disk_mask,
    render_mask,
)

SHAPE = (300, 400)
LEFT, RIGHT = make_disk_mask(SHAPE, (150, 100), 60), make_disk_mask(SHAPE, (150, 300), 50)
BLUE, WHITE = (30, 60, 200), (250, 250, 250)


def render_objects(*objects, background=GREEN):
    """Render (mask, color) pairs in order."""
    image = render_mask(np.zeros(SHAPE), background=background)
    for region, color in objects:
        image[region] = render_mask(region, color)[region]
    return image


@pytest.mark.parametrize("color", [RED, BLUE, (70, 150, 90)], ids=["same", "other", "faint"])
@pytest.mark.parametrize("saliency", [LEFT, np.zeros(SHAPE)], ids=["one salient", "none salient"])
def test_keep_recovers_missed_object(color, saliency):
    image = render_objects((LEFT, RED), (RIGHT, color))
    repaired = run_fast_mask(image, saliency=saliency, keep=[(295, 145, 305, 155)])
    assert iou(repaired, RIGHT | (saliency > 0)) > 0.98


def test_keep_grows_over_multicolored_object():
    lid = RIGHT & make_box_mask(SHAPE, (0, 0, 400, 140))
    image = render_objects((LEFT, RED), (RIGHT, BLUE), (lid, YELLOW))
    repaired = run_fast_mask(image, saliency=LEFT, keep=[(295, 165, 305, 175)])
    assert iou(repaired, LEFT | RIGHT) > 0.98


def test_keep_recovers_region_touching_image_border():
    head, body = make_disk_mask(SHAPE, (110, 200), 45), make_box_mask(SHAPE, (110, 150, 290, 300))
    image = render_objects((body, (20, 20, 20)), (head, (220, 170, 140)), background=WHITE)
    repaired = run_fast_mask(image, saliency=head, keep=[(190, 220, 210, 240)])
    assert iou(repaired, head | body) > 0.98


@pytest.mark.parametrize("shading", [0, 60])
@pytest.mark.parametrize(
    "saliency", [LEFT, make_box_mask(SHAPE, (180, 0, 230, 300))], ids=["ball", "wall"]
)
def test_keep_does_not_flood_background_inside_box(shading, saliency):
    box = (320, 130, 380, 170)
    image = (
        render_objects((saliency, RED), (RIGHT, BLUE)) + np.linspace(0, shading, 300)[:, None, None]
    )
    repaired = run_fast_mask(image.clip(0, 255).astype(np.uint8), saliency=saliency, keep=[box])
    assert iou(repaired, saliency | RIGHT | make_box_mask(SHAPE, box)) > 0.98


@pytest.mark.parametrize("color", [RED, BLUE])
@pytest.mark.parametrize(
    "box",
    [(295, 145, 305, 155), (330, 0, 400, 300), (155, 90, 360, 210)],
    ids=["middle", "side", "all and a sliver of the other"],
)
def test_remove_drops_one_of_two_objects(color, box):
    image = render_objects((LEFT, RED), (RIGHT, color))
    repaired = run_fast_mask(image, saliency=LEFT | RIGHT, remove=[box])
    assert_array_equal(repaired, LEFT & ~make_box_mask(SHAPE, box))


def test_remove_drops_entire_multicolored_object():
    image = render_objects((LEFT, RED), (RIGHT, BLUE), (RIGHT & (np.arange(400) % 30 < 15), YELLOW))
    repaired = run_fast_mask(image, saliency=LEFT | RIGHT, remove=[(302, 145, 310, 155)])
    assert_array_equal(repaired, LEFT)


@pytest.mark.parametrize("others", [RIGHT, np.zeros(SHAPE, bool)], ids=["of two", "alone"])
def test_remove_drops_shadow_and_keeps_object(others):
    shadow = make_box_mask(SHAPE, (60, 190, 200, 225))
    highlight = make_disk_mask(SHAPE, (208, 165), 7)
    image = render_objects((shadow, (20, 60, 30)), (highlight, WHITE), (LEFT | others, RED))
    saliency = LEFT | others | shadow
    repaired = run_fast_mask(image, saliency=saliency, remove=[(180, 200, 190, 210)])
    assert iou(repaired, LEFT | others) > 0.98
    assert not repaired[highlight].any()


def test_remove_opens_missed_hole():
    ring = LEFT & ~make_disk_mask(SHAPE, (150, 100), 35)
    image = render_objects((ring | RIGHT, RED))
    repaired = run_fast_mask(image, saliency=LEFT | RIGHT, remove=[(95, 145, 105, 155)])
    assert iou(repaired, ring | RIGHT) > 0.98


def test_remove_clears_only_box_of_single_object():
    box = (120, 0, 400, 300)
    repaired = run_fast_mask(render_objects((LEFT, RED)), saliency=LEFT, remove=[box])
    assert_array_equal(repaired, LEFT & ~make_box_mask(SHAPE, box))


@pytest.mark.parametrize("shape", [(7, 9), (150, 200), (601, 803)])
def test_boxes_set_every_pixel_with_remove_taking_priority(shape):
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (*shape, 3), np.uint8)
    corners = random.integers(0, shape[::-1], (8, 2))
    boxes = np.hstack([corners, corners + random.integers(1, max(shape) // 2, (8, 2))])
    kept, removed = (
        np.any([make_box_mask(shape, box) for box in half], 0) for half in np.split(boxes, 2)
    )
    strokes = {"keep": boxes[:4], "remove": boxes[4:]}
    actual, result = run_fast_mask(image, **strokes), run_fast_cutout(image, **strokes)
    assert (kept & removed).any()
    assert actual[kept & ~removed].all()
    assert not actual[removed].any()
    assert_array_equal(result[kept & ~removed], add_alpha(image, 255)[kept & ~removed])
    assert not result[removed].any()


def test_redundant_boxes_leave_mask_unchanged():
    image = render_objects((LEFT, RED))
    strokes = {"keep": [(90, 140, 110, 160)], "remove": [(300, 0, 400, 50)]}
    assert_array_equal(run_fast_mask(image, saliency=LEFT, **strokes), LEFT)


def test_keep_excludes_transparent_pixels():
    image = add_alpha(render_objects((LEFT | RIGHT, RED)), 255 * (LEFT | RIGHT))
    strokes = {"keep": [(0, 0, 100, 300)], "remove": [(295, 145, 305, 155)]}
    assert_array_equal(run_fast_mask(image, saliency=LEFT | RIGHT, **strokes), LEFT)


@pytest.mark.parametrize("name", ["keep", "remove"])
@pytest.mark.parametrize("boxes", [[(50, 50, 10, 10)], [(1, 2, 3)], [(0, 0, np.nan, 1)], "face"])
def test_mask_and_cutout_reject_invalid_boxes(name, boxes):
    for function in (run_fast_mask, run_fast_cutout):
        with pytest.raises(ValueError, match=name):
            function(np.zeros((8, 8)), **{name: boxes})

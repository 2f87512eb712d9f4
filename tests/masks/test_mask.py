from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import popout
from support.fast_model import run_fast_cutout, run_fast_mask
from support.scenes import (
    GREEN,
    YELLOW,
    add_alpha,
    images,
    iou,
    make_box_mask,
    make_disk_mask,
    make_gaussian_blob,
    maps,
    render_mask,
)

pytestmark = pytest.mark.simd

SHAPE = (300, 400)
DISK = make_disk_mask(SHAPE, (140, 220), 70)
CAT = Path(__file__).parents[2] / "examples" / "cat.jpg"


def make_star_mask(shape, radius, points=7):
    y, x = np.ogrid[: shape[0], : shape[1]]
    y, x = np.float32(y - shape[0] / 2), np.float32(x - shape[1] / 2)
    return np.hypot(y, x) < radius * (1 + 0.35 * np.cos(points * np.arctan2(y, x)))


def test_mask_matches_disk_exactly():
    actual = run_fast_mask(render_mask(DISK))
    assert actual.dtype == bool
    assert actual.flags.c_contiguous
    np.testing.assert_array_equal(actual, DISK)


def test_mask_is_exact_at_12_megapixels_for_any_thread_count():
    expected = make_star_mask((3001, 3999), 800)
    image = np.where(expected[..., None], np.uint8(YELLOW), np.uint8(GREEN))
    image += np.random.default_rng(0).integers(0, 12, image.shape, np.uint8)
    np.testing.assert_array_equal(run_fast_mask(image, threads=1), expected)
    np.testing.assert_array_equal(run_fast_mask(image, threads=3), expected)


@pytest.mark.parametrize("method", ["subject", "attention", "density", "contrast"])
def test_mask_finds_object_from_each_method(method):
    image = render_mask(DISK)
    assert iou(run_fast_mask(image, saliency=popout.saliency(image, method)), DISK) > 0.98


@pytest.mark.parametrize(
    "approximate",
    [
        make_gaussian_blob((30, 40), (15, 20), 3),
        make_gaussian_blob((30, 40), (13, 23), 9),
        make_box_mask(SHAPE, (130, 50, 310, 230)),
        make_box_mask((600, 800), (360, 200, 520, 360)),
    ],
    ids=["small blob", "wide blob", "box around", "box inside"],
)
def test_mask_snaps_approximate_saliency_to_object(approximate):
    assert iou(run_fast_mask(render_mask(DISK), saliency=approximate), DISK) > 0.98


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**-10, 256, 2.0**100])
def test_mask_is_invariant_to_saliency_scale(scale):
    saliency = popout.attention(CAT)
    expected = run_fast_mask(CAT, saliency=saliency)
    assert expected.any()
    np.testing.assert_array_equal(run_fast_mask(CAT, saliency=saliency * scale), expected)


def test_mask_keeps_confident_region_despite_background_color():
    # The top nearly matches the background, so an unconstrained result follows the edge below it.
    body = make_box_mask(SHAPE, (140, 50, 260, 250))
    image = render_mask(body, (232, 232, 232), (236, 236, 236), noise=1)
    image[120:250, 140:260] = 30
    assert iou(run_fast_mask(image, saliency=popout.subject(image)), body) < 0.7
    assert iou(run_fast_mask(image), body) > 0.95


def test_mask_selects_salient_object_among_equal_colors():
    left, right = make_disk_mask(SHAPE, (150, 100), 50), make_disk_mask(SHAPE, (150, 300), 50)
    actual = run_fast_mask(
        render_mask(left | right), saliency=make_gaussian_blob(SHAPE, (150, 300), 40)
    )
    np.testing.assert_array_equal(actual, right)


def test_mask_keeps_separate_and_small_objects():
    expected = (
        make_disk_mask(SHAPE, (150, 130), 60)
        | make_disk_mask(SHAPE, (150, 245), 50)
        | make_disk_mask(SHAPE, (70, 300), 12)
    )
    actual = run_fast_mask(render_mask(expected))
    assert ndimage.label(actual)[1] == 3
    assert iou(actual, expected) > 0.99


@pytest.mark.parametrize(("radius", "is_in_saliency"), [(40, True), (6, True), (6, False)])
def test_mask_keeps_hole_in_saliency_or_of_uniform_background(radius, is_in_saliency):
    ring = DISK & ~make_disk_mask(SHAPE, (140, 220), radius)
    np.testing.assert_array_equal(
        run_fast_mask(render_mask(ring), saliency=ring if is_in_saliency else DISK), ring
    )


def test_mask_fills_small_hole_on_textured_background():
    background = render_mask(np.zeros(SHAPE), noise=30)
    image = np.where(
        (DISK & ~make_disk_mask(SHAPE, (140, 220), 6))[..., None], render_mask(DISK), background
    )
    assert run_fast_mask(image, saliency=DISK)[make_disk_mask(SHAPE, (140, 220), 20)].all()


@pytest.mark.parametrize(("width", "model"), [(1, "fast"), (3, "accurate"), (7, "fast")])
def test_mask_follows_thin_wire_and_slit(width, model):
    shape = (1200, 1600)
    y, x = np.ogrid[: shape[0], : shape[1]]
    wire = (np.abs(y - 600 - 0.4 * (x - 800)) < width / 2) & (x > 800) & (x < 1400)
    expected = (make_disk_mask(shape, (600, 800), 250) | wire) & ~make_box_mask(
        shape, (701, 0, 701 + width, 560)
    )
    np.testing.assert_array_equal(popout.mask(render_mask(expected), model=model), expected)


def test_mask_finds_tiny_object_from_saliency():
    expected = make_disk_mask((1500, 2000), (400, 1500), 9)
    np.testing.assert_array_equal(run_fast_mask(render_mask(expected), saliency=expected), expected)


def test_mask_follows_saliency_without_image_edge():
    assert iou(run_fast_mask(render_mask(DISK, GREEN), saliency=DISK), DISK) > 0.9


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (128, 0), (180, 3)])
def test_mask_is_empty_for_blank_image(level, noise):
    assert not run_fast_mask(render_mask(np.ones(SHAPE), (level,) * 3, noise=noise)).any()


@pytest.mark.parametrize("level", [0, 0.3, 1])
def test_mask_is_empty_for_constant_saliency(level):
    assert not run_fast_mask(render_mask(DISK), saliency=np.full((5, 5), level)).any()


def test_mask_excludes_transparent_pixels_and_ignores_their_color():
    hidden = make_box_mask(SHAPE, (240, 0, 400, 300))
    image = add_alpha(render_mask(DISK), 255 * ~hidden)
    np.testing.assert_array_equal(run_fast_mask(image, saliency=DISK), DISK & ~hidden)
    repainted = image.copy()
    repainted[hidden, :3] = np.random.default_rng(0).integers(0, 256, (hidden.sum(), 3))
    np.testing.assert_array_equal(run_fast_mask(repainted), run_fast_mask(image))


@pytest.mark.parametrize("opacity", [255, 90])
def test_mask_equals_alpha_of_existing_cutout(opacity):
    shape = make_disk_mask(SHAPE, (150, 200), 100)
    two_tone = render_mask(make_box_mask(SHAPE, (0, 0, 400, 180)), (250, 250, 250), (0, 0, 0))
    np.testing.assert_array_equal(run_fast_mask(add_alpha(two_tone, opacity * shape)), shape)


@pytest.mark.parametrize(
    "convert",
    [
        lambda p: p / 255,
        lambda p: np.asfortranarray(p),
        lambda p: p[..., ::-1].copy()[..., ::-1],
        lambda p: p.astype(">i8"),
        lambda p: add_alpha(p, 255),
    ],
)
def test_mask_is_invariant_to_array_layout(convert):
    image = popout.read_image(CAT)
    assert iou(run_fast_mask(convert(image)), run_fast_mask(CAT)) > 0.995


@settings(max_examples=80)
@given(images(), st.none() | maps)
def test_mask_and_cutout_are_deterministic_for_any_input(image, saliency):
    before = image.copy()
    actual = run_fast_mask(image, saliency=saliency)
    result = run_fast_cutout(image, saliency=saliency)
    assert actual.shape == result.shape[:2] == image.shape[:2]
    assert actual.view(np.uint8).max() <= 1
    assert not result[result[..., 3] == 0].any()
    np.testing.assert_array_equal(run_fast_mask(image, saliency=saliency, threads=1), actual)
    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize(
    "function",
    [
        run_fast_mask,
        run_fast_cutout,
        popout.regions,
        popout.focal_point,
        lambda image, **options: popout.crop_box(image, 1, **options),
    ],
)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"saliency": [[0, np.nan]]}, "saliency is nan at row 0, column 1"),
        ({"saliency": [[np.inf]]}, "saliency is inf"),
        ({"saliency": [[1], [-2]]}, "saliency is -2 at row 1"),
        ({"saliency": np.ones((4, 4, 3))}, r"saliency must be H×W, got shape \(4, 4, 3\)"),
        ({"saliency": np.ones((0, 4))}, "saliency"),
        ({"saliency": np.ones((4, 4)), "threads": 0}, "threads"),
    ],
)
def test_result_functions_reject_invalid_options(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(np.zeros((8, 8), np.uint8), **options)

import numpy as np
import pytest

from support.fast_model import run_fast_cutout
from support.scenes import GREEN, RED, add_alpha, compute_distances, make_box_mask, render_mask

pytestmark = pytest.mark.simd

SHAPE = (300, 400)


def make_soft_disk(softness, shape=SHAPE, radius=70):
    return np.clip(0.5 + (radius - compute_distances(shape, np.divide(shape, 2))) / softness, 0, 1)


@pytest.mark.parametrize(
    ("shape", "radius", "softness"), [(SHAPE, 70, 1), (SHAPE, 70, 3), ((1500, 1600), 400, 7)]
)
def test_cutout_recovers_soft_edge_without_color_fringe(shape, radius, softness):
    alpha = make_soft_disk(softness, shape, radius)
    result = run_fast_cutout(render_mask(alpha, noise=1))
    assert (result.shape, result.dtype) == ((*shape, 4), np.uint8)
    edge = (alpha > 0) & (alpha < 1)
    assert np.abs(result[..., 3] / 255 - alpha)[edge].mean() < 0.03
    assert np.abs(result[..., 3] / 255 - alpha).max() < 0.12
    assert np.abs(result[result[..., 3] > 0, :3] - np.array(RED)).max() <= 12


def test_cutout_preserves_interior_and_clears_background():
    alpha = make_soft_disk(1)
    image = render_mask(alpha)
    result = run_fast_cutout(image)
    np.testing.assert_array_equal(result[alpha == 1][:, 3] > 230, True)
    interior = make_soft_disk(1, radius=66) == 1
    np.testing.assert_array_equal(result[interior], add_alpha(image, 255)[interior])
    assert not result[make_soft_disk(1, radius=74) == 0].any()


def test_cutout_stays_opaque_at_image_border():
    expected = make_box_mask(SHAPE, (120, 100, 280, 300))
    result = run_fast_cutout(render_mask(expected, noise=0), saliency=expected)
    np.testing.assert_array_equal(result[..., 3], 255 * expected)


@pytest.mark.parametrize("color", ["blue", "#0000ff", (0, 0, 255), np.array([0, 0, 255])])
def test_cutout_background_matches_rendering_on_that_color(color):
    alpha = make_soft_disk(2)
    flattened = run_fast_cutout(render_mask(alpha, noise=0), background=color)
    assert flattened.flags.c_contiguous
    np.testing.assert_allclose(
        flattened, render_mask(alpha, background=(0, 0, 255), noise=0).astype(int), atol=16
    )


@pytest.mark.parametrize("color", ["bleu", "#00f8", (0, 0), (0, 0, 256), (0.2, 0.5, 1.0), 5])
def test_cutout_rejects_invalid_background(color):
    with pytest.raises(ValueError, match="background"):
        run_fast_cutout(render_mask(make_soft_disk(1)), background=color)


def test_cutout_trim_crops_to_bounding_box():
    image = render_mask(make_box_mask(SHAPE, (150, 80, 270, 210)), noise=0)
    np.testing.assert_array_equal(
        run_fast_cutout(image, trim=True), add_alpha(image, 255)[80:210, 150:270]
    )
    assert run_fast_cutout(image, trim=True, background="white").shape == (130, 120, 3)


def test_cutout_trim_keeps_size_without_subject():
    result = run_fast_cutout(np.full((30, 40, 3), GREEN, np.uint8), trim=True)
    np.testing.assert_array_equal(result, np.zeros((30, 40, 4)))


@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (16, 0), (1, 30_000)])
def test_cutout_preserves_brightness_of_uint16_input(gain, offset):
    expected = make_box_mask(SHAPE, (150, 80, 270, 210))
    image = render_mask(expected, noise=0).astype(np.uint16) * gain + offset
    result = run_fast_cutout(image)
    np.testing.assert_array_equal(result[..., 3] > 127, expected)
    white = 4095 if gain == 16 else 65535
    np.testing.assert_allclose(result[150, 200, :3], image[150, 200] / white * 255, atol=1)


def test_cutout_preserves_alpha_of_existing_cutout():
    alpha = (255 * make_soft_disk(20)).round()
    image = add_alpha(render_mask(np.ones(SHAPE)), alpha)
    np.testing.assert_array_equal(run_fast_cutout(image), image * (alpha > 0)[..., None])


def test_cutout_multiplies_input_alpha():
    alpha = np.broadcast_to(np.linspace(255, 160, SHAPE[1]).round(), SHAPE)
    result = run_fast_cutout(add_alpha(render_mask(make_soft_disk(1)), alpha))
    interior = make_soft_disk(1, radius=66) == 1
    np.testing.assert_array_equal(result[interior][:, 3], alpha[interior])
    assert (result[..., 3] <= alpha).all()
    assert not result[:50].any()


@pytest.mark.parametrize(
    ("size", "margin", "box"),
    [
        ((1000, 1000), 0.05, (50, 275, 950, 725)),
        ((40, 100), 0.1, (4, 42, 36, 58)),
        ((300, 50), 0, (100, 0, 200, 50)),
        ((1, 1), 0.49, (0, 0, 1, 1)),
    ],
)
def test_cutout_size_scales_and_centers_subject(size, margin, box):
    expected = make_box_mask(SHAPE, (30, 80, 230, 180))
    result = run_fast_cutout(
        render_mask(expected, noise=0), saliency=expected, size=size, margin=margin
    )
    assert np.array_equal(result, make_box_mask(size[::-1], box)[..., None] * (*RED, 255))


@pytest.mark.parametrize("side", [50, 500])
def test_cutout_size_preserves_soft_edge_color(side):
    image = render_mask(make_soft_disk(2), noise=0)
    result = run_fast_cutout(image, size=(side, side), margin=0.1)
    assert np.abs(result[result[..., 3] > 0, :3] - np.array(RED)).max() <= 12
    flattened = run_fast_cutout(image, size=(side, side), margin=0.1, background="white")
    alpha = result[..., 3:] / 255
    np.testing.assert_array_equal(flattened, np.round(result[..., :3] * alpha + 255 * (1 - alpha)))


def test_cutout_size_is_transparent_without_subject():
    result = run_fast_cutout(np.full((30, 40, 3), GREEN, np.uint8), size=(20, 10))
    np.testing.assert_array_equal(result, np.zeros((10, 20, 4)))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"size": (0, 10)}, "size must be"),
        ({"size": (10, 10, 3)}, "size must be"),
        ({"size": (10**6, 10**6)}, "size"),
        ({"size": (10**30, 1)}, "size"),
        ({"size": (10, 10), "margin": 0.5}, "margin must be .* got 0.5"),
        ({"size": (10, 10), "margin": -0.1}, "margin must be .* got -0.1"),
        ({"size": (10, 10), "margin": np.nan}, "margin must be .* got nan"),
        ({"margin": 0.1}, "margin requires size or trim"),
    ],
)
def test_cutout_rejects_invalid_canvas(options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        run_fast_cutout(np.zeros((8, 8)), **options)

"""Backgrounds, effects and placement. The known mask is passed as `saliency`, so no model runs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from scipy import ndimage

import popout
from support.scenes import GREEN, RED, add_alpha, make_box_mask, make_disk_mask, render_mask

pytestmark = pytest.mark.simd

SHAPE = (210, 301)
DISK = make_disk_mask(SHAPE, (100, 150), 50)
BOX = make_box_mask(SHAPE, (100, 60, 200, 140))
BLUE = (0, 0, 255)


def cut_out(mask=DISK, image=None, **options):
    image = render_mask(mask, noise=0) if image is None else image
    return popout.cutout(image, saliency=mask, **options)


def find_bounding_box(is_visible):
    rows, columns = ndimage.find_objects(is_visible.astype(int))[0]
    return columns.start, rows.start, columns.stop, rows.stop


def blend(layer, background):
    alpha = layer[..., 3:] / 255
    return layer[..., :3] * alpha + background * (1 - alpha)


def test_background_image_of_equal_size_is_blended_exactly():
    background = np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8)
    expected = blend(cut_out(feather=5), background).round()
    assert_array_equal(cut_out(feather=5, background_image=background), expected)


@pytest.mark.parametrize("shape", [(70, 400), (900, 301), (630, 903)])
def test_background_image_covers_result_without_distortion(shape):
    scale = max(np.divide(SHAPE, shape))
    disk = make_disk_mask(shape, np.divide(shape, 2), 90 / scale)
    actual = cut_out(background_image=np.uint8(255) * disk)[..., 2] > 127
    expected = make_disk_mask(SHAPE, np.divide(SHAPE, 2), 90) & ~DISK
    assert (actual != expected).mean() < 0.015


def test_background_image_is_white_where_transparent():
    result = cut_out(background_image=np.zeros((4, 4, 4), np.uint8))
    assert_array_equal(result, cut_out(background="white"))


def test_background_image_is_converted_to_input_profile(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Swapping the red and blue primaries gives a profile in which (255, 0, 0) is blue.
    swapped = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    tagged, photo = tmp_path / "background.png", tmp_path / "photo.png"
    Image.new("RGB", (4, 4), "red").save(tagged, icc_profile=swapped)
    Image.fromarray(render_mask(DISK)).save(photo, icc_profile=swapped)
    assert_allclose(cut_out(background_image=tagged)[0, 0], BLUE, atol=2)
    assert_allclose(
        cut_out(image=photo, background_image=Image.new("RGB", (4, 4), "red"))[0, 0], BLUE, atol=2
    )
    assert_array_equal(cut_out(image=photo, background_image=tagged)[0, 0], (255, 0, 0))


@pytest.mark.parametrize("blur", [1e-9, 0.002, 0.03, 1])
def test_background_blur_has_no_halo(blur):
    assert_array_equal(cut_out(background_blur=blur), cut_out(background=GREEN))


@pytest.mark.parametrize("blur", [0.005, 0.02, 0.08])
def test_background_blur_matches_normalized_convolution(blur):
    image = render_mask(BOX, noise=0)
    image[..., 2] += np.uint8(100) * (~BOX & (np.indices(SHAPE) // 45).sum(0) % 2 == 1)
    sigma = blur * max(SHAPE)
    weights = ndimage.gaussian_filter(1.0 * ~BOX, sigma)
    sums = ndimage.gaussian_filter(1.0 * image * ~BOX[..., None], sigma, axes=(0, 1))
    result = cut_out(BOX, image, background_blur=blur)
    errors = np.abs(result[~BOX] - sums[~BOX] / weights[~BOX, None])
    assert errors.mean() < 0.5
    interior = ndimage.binary_erosion(BOX, iterations=3)
    assert_array_equal(result[interior], image[interior])


@pytest.mark.parametrize("options", [{"trim": True}, {"size": (400, 320)}])
def test_background_blur_follows_placement(options):
    image = render_mask(BOX, noise=0)
    image[:50, :, 2] = 255
    result = cut_out(BOX, image, background_blur=0.005, margin=0.2, **options)
    left, top, right, _ = find_bounding_box(result[..., 0] > 130)
    horizon = (result[:, 0, 2] > 162).sum()
    assert top - horizon == pytest.approx(10 * (right - left) / 100, abs=1)


def test_invert_gives_complementary_alpha_and_background_colors():
    image = render_mask(ndimage.gaussian_filter(1.0 * DISK, 1), noise=0)
    subject, background = cut_out(image=image), cut_out(image=image, invert=True)
    assert len(np.unique(subject[..., 3])) > 10
    assert_array_equal(background[..., 3], 255 - subject[..., 3])
    assert np.abs(background[background[..., 3] > 0, :3] - np.array(GREEN)).max() <= 12


def test_invert_swaps_keep_and_remove():
    boxes = {"keep": [(0, 0, 9, 9)], "remove": [(140, 90, 150, 100)]}
    assert_array_equal(cut_out(invert=True, **boxes)[..., 3], 255 - cut_out(**boxes)[..., 3])


@pytest.mark.parametrize("feather", [1, 6, 24])
def test_feather_blurs_alpha_and_keeps_subject_color(feather):
    result = cut_out(BOX, feather=feather)
    assert_allclose(result[..., 3], ndimage.gaussian_filter(255.0 * BOX, feather / 2), atol=3)
    assert np.abs(result[result[..., 3] > 0, :3] - np.array(RED)).max() <= 2


@pytest.mark.parametrize("width", [1, 7, 40])
def test_outline_covers_pixels_within_its_width(width):
    result = cut_out(BOX, outline=width, outline_color=BLUE)
    distances = ndimage.distance_transform_edt(~BOX)
    assert_allclose(result[..., 3], 255 * np.clip(width + 1 - distances, 0, 1), atol=0.51)
    assert (result[~BOX & (result[..., 3] > 0), :3] == BLUE).all()
    assert (result[BOX, :3] == RED).all()


def test_shadow_is_black_blurred_and_below_subject():
    result = cut_out(BOX, shadow=12)
    expected = ndimage.gaussian_filter(127.5 * np.roll(BOX, 6, 0), 6)
    assert_allclose(result[~BOX, 3], expected[~BOX], atol=2)
    assert not result[~BOX, :3].any()
    assert (result[BOX] == (*RED, 255)).all()


@pytest.mark.parametrize("effects", [{"outline": 9}, {"feather": 4, "outline": 3, "shadow": 10}])
def test_trim_and_size_leave_room_for_effects(effects):
    assert cut_out(trim=True, **effects)[..., 3].sum(dtype=int) == pytest.approx(
        cut_out(**effects)[..., 3].sum(dtype=int), rel=0.003
    )
    left, top, right, bottom = find_bounding_box(
        cut_out(size=(200, 200), margin=0.1, **effects)[..., 3] > 0
    )
    assert min(left, top) >= 20
    assert 175 <= max(right, bottom) <= 180


def test_trim_margin_is_fraction_of_result():
    result = cut_out(BOX, trim=True, margin=0.1)
    assert result.shape == (100, 126, 4)
    assert find_bounding_box(result[..., 3] > 0) == (13, 10, 113, 90)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((100, 110, 200, 210), (10, 40, 90, 120)),
        ((0, 60, 100, 110), (0, 37, 90, 82)),
        ((201, 0, 301, 100), (10, 0, 100, 90)),
        ((0, 120, 301, 210), (0, 90, 100, 120)),
    ],
    ids=["bottom", "left", "top right", "three edges"],
)
def test_size_keeps_cut_off_subject_against_edge(box, expected):
    result = cut_out(make_box_mask(SHAPE, box), size=(100, 120), margin=0.1)
    assert find_bounding_box(result[..., 3] > 0) == expected


@pytest.mark.parametrize("shape", [make_disk_mask((100, 100), (50, 50), 50), np.ones((100, 100))])
def test_size_centers_tightly_cropped_subject(shape):
    image = add_alpha(render_mask(np.ones((100, 100))), 255 * shape)
    result = popout.cutout(
        image, model="fast", keep=[(0, 0, 100, 100)], size=(100, 100), margin=0.1
    )
    assert find_bounding_box(result[..., 3] > 127) == (10, 10, 90, 90)


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (3, 17)])
def test_all_options_accept_tiny_images(shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    effects = {"feather": 3, "outline": 2, "shadow": 9, "keep": [(0, 0, 1, 1)], "saliency": [[0]]}
    assert popout.cutout(image, background_blur=0.3, **effects).shape == (*shape, 3)
    assert popout.cutout(image, background_image=image, size=(90, 80), **effects).shape == (
        80,
        90,
        3,
    )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"background": "red", "background_blur": 0.1}, "mutually exclusive"),
        ({"background": "red", "background_image": np.zeros((2, 2))}, "mutually exclusive"),
        ({"background_blur": 5}, r"background_blur must be in \[0, 1\], got 5"),
        ({"feather": -1}, "feather must be"),
        ({"shadow": np.nan}, "shadow must be"),
        ({"outline": 1e9}, "outline must be"),
        ({"outline_color": "bleu"}, "outline_color must be"),
        ({"size": (20, 20), "outline": 10}, "size must leave room"),
        ({"model": "best"}, "model"),
    ],
)
def test_cutout_rejects_invalid_composite_options(options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        cut_out(**options)

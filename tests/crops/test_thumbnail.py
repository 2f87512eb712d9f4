"""`popout.thumbnail`."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from popout._thumbnail import CropShape, ImageCropper
from support.files import (
    ORIENTATION_TRANSFORMS,
    compute_mean_error,
    make_rgb_profile,
    make_test_image,
    resize_with_pillow,
    save_image,
)


def make_striped_image(height, width):
    """A scene whose stripes show any shift or loss of detail."""
    rows, columns = np.ogrid[:height, :width]
    stripes = 12 * np.sin(rows / 7) + 12 * np.sin(columns / 7)
    return (make_test_image(height, width) + stripes[..., None]).astype(np.uint8)


@pytest.mark.parametrize("size", [(20, 30), (400, 300), (500, 1)])
@pytest.mark.parametrize("options", [{}, {"tight": True}, {"keep": [(0, 0, 9, 9)]}])
def test_thumbnail_equals_resized_crop_box(size, options):
    box = popout.crop_box(make_test_image(), size[0] / size[1], **options)
    assert_allclose(
        popout.thumbnail(make_test_image(), size, **options),
        resize_with_pillow(make_test_image(), box, size),
        atol=8,
    )


def test_thumbnail_is_upright_with_profile_and_dpi_but_no_exif(tmp_path):
    profile = make_rgb_profile()
    path = save_image(tmp_path / "a.jpg", orientation=6, icc_profile=profile, dpi=(300, 300))
    result = popout.thumbnail(path.read_bytes(), (90, 60))
    assert compute_mean_error(result, make_test_image()) < 4
    assert result.info == {"icc_profile": profile, "dpi": (300, 300)}
    for name in ("result.jpg", "result.webp"):
        result.save(tmp_path / name, quality=80)
        with Image.open(tmp_path / name) as saved:
            assert saved.info["icc_profile"] == profile


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_thumbnail_gives_uint8_with_input_channels(scale, mode):
    image = Image.fromarray(make_test_image()).convert(mode)
    result = popout.thumbnail(np.asarray(image) * scale, (90, 60))
    assert result.mode == mode
    assert_array_equal(result, image)


def test_thumbnail_with_source_aspect_ratio_skips_analysis(tmp_path, monkeypatch):
    monkeypatch.setattr("popout._thumbnail.crop_map", None)
    actual = popout.thumbnail(save_image(tmp_path / "a.png"), (45, 30))
    assert_allclose(actual, resize_with_pillow(make_test_image(), None, (45, 30)), atol=1)


def test_thumbnail_of_one_channel_is_gray():
    assert_array_equal(
        popout.thumbnail(make_test_image()[None, ..., 0], (90, 60)), make_test_image()[..., 0]
    )


@pytest.mark.parametrize("orientation", ORIENTATION_TRANSFORMS)
def test_reduced_decode_aligns_with_full_decode(tmp_path, orientation):
    pixels = make_striped_image(561, 841)
    path = save_image(tmp_path / "a.jpg", pixels, orientation=orientation, quality=95)
    shape = CropShape(1, (200, 200))
    cropper = ImageCropper(path, [shape])
    assert (cropper.size, cropper._reduced.factor) == ((841, 561), 2)
    actual = cropper.crop_frames(shape).frames[0].pixels
    assert (
        compute_mean_error(actual, resize_with_pillow(pixels, cropper.find_box(shape), shape.size))
        < 0.9
    )


def test_tight_crop_decodes_upload_again_at_higher_resolution(tmp_path):
    pixels = make_test_image(1203, 1805)
    pixels[:, ::4] //= 2
    upload = io.BytesIO(save_image(tmp_path / "a.jpg", pixels, quality=95).read_bytes())
    shape = CropShape(1, (480, 480))
    cropper = ImageCropper(upload, [shape], tight=True)
    assert cropper._reduced.factor == 2
    expected = resize_with_pillow(popout.read_image(upload), cropper.find_box(shape), shape.size)
    assert compute_mean_error(cropper.crop_frames(shape).frames[0].pixels, expected) < 0.1


@pytest.mark.parametrize(
    ("size", "error"),
    [
        *((size, ValueError) for size in [(0, 9), (9, -1), (9,), (9, 9, 9), (10**6, 10**6)]),
        *((size, TypeError) for size in [9, (9.5, 9), "9x9", None]),
    ],
)
def test_thumbnail_rejects_invalid_size_before_reading(size, error):
    with pytest.raises(error, match=r"^size "):
        popout.thumbnail("absent.jpg", size)


@pytest.mark.parametrize("dpi", [(204, 98), (98, 204)])
@pytest.mark.parametrize("size", [(80, 80), None])
@pytest.mark.parametrize("suffix", ["tif", "jpg"])
def test_crop_of_non_square_pixels_has_square_pixels(tmp_path, dpi, size, suffix):
    stretched = resize_with_pillow(make_test_image(200, 300), None, (3 * dpi[0] // 2, dpi[1]))
    path, shape = save_image(tmp_path / f"a.{suffix}", stretched, dpi=dpi), CropShape(1, size)
    result = ImageCropper(path, [shape]).crop_frames(shape).frames[0]
    disk = result.pixels[..., 0] > 160
    assert disk.any(axis=0).sum() == pytest.approx(disk.any(axis=1).sum(), rel=0.04)
    assert result.size[0] == pytest.approx(result.size[1], abs=2)
    assert result.dpi == (204, 204)

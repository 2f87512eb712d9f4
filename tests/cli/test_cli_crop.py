"""`popout crop`: boxes, thumbnails, and preserved metadata."""

import json

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from popout._files.reading import decode_image
from support.files import (
    make_gray_ink_profile,
    make_rgb_profile,
    make_test_image,
    read_directory,
    run_cli,
    save_image,
)


@pytest.fixture
def run_crop(tmp_path, monkeypatch, capsys):
    """Crop one file, and return the box that the command printed."""
    monkeypatch.chdir(tmp_path)

    def run_crop(*arguments):
        assert run_cli("crop", *arguments, "--json") == 0
        return popout.Box(*json.loads(capsys.readouterr().out)["box"])

    return run_crop


def slice_box(pixels, box):
    return pixels[box.top : box.bottom, box.left : box.right]


def resize_box(pixels, box, size):
    return np.asarray(
        Image.fromarray(slice_box(pixels, box)).resize(size, Image.Resampling.LANCZOS)
    )


def make_striped_image(height, width, **center):
    """An image whose stripes reveal any shift or loss of detail."""
    rows, columns = np.mgrid[:height, :width]
    stripes = 12 * np.sin(rows / 7) + 12 * np.sin(columns / 7)
    return (make_test_image(height, width, **center) + stripes[..., None]).astype(np.uint8)


@pytest.mark.parametrize("tight", [False, True])
def test_crop_aspect_matches_crop_box_on_upright_image(tmp_path, run_crop, tight):
    save_image(tmp_path / "a.png", orientation=8)
    box = run_crop("a.png", "-o", "out.png", "--aspect", "9:16", *["--tight"] * tight)
    assert box == popout.crop_box(make_test_image(), 9 / 16, tight=tight)
    with Image.open("out.png") as image:
        assert_array_equal(image, slice_box(make_test_image(), box))
        assert 274 not in image.getexif()


def test_crop_json_without_output_writes_nothing(tmp_path, run_crop):
    save_image(tmp_path / "a.png")
    assert run_crop("a.png", "--aspect", "1.5") == (0, 0, 90, 60)
    assert read_directory(tmp_path).keys() == {"a.png"}


@pytest.mark.parametrize("size", [(20, 30), (400, 300), (1, 1), (500, 1)])
def test_crop_size_is_exact_when_upscaling(tmp_path, run_crop, size):
    save_image(tmp_path / "a.png")
    box = run_crop("a.png", "-o", "out.png", "--size", "{}x{}".format(*size))
    assert_allclose(popout.read_image("out.png"), resize_box(make_test_image(), box, size), atol=8)


@pytest.mark.parametrize("flags", [[], ["--tight"]])
def test_crop_size_of_large_jpeg_matches_full_decode(tmp_path, run_crop, flags):
    save_image(tmp_path / "a.jpg", make_striped_image(1203, 1805), orientation=6, quality=95)
    full = popout.read_image("a.jpg")
    box = run_crop("a.jpg", "-o", "out.png", "--size", "300x300", *flags)
    assert_allclose(box, popout.crop_box(full, 1, tight=bool(flags)), atol=30)
    error = popout.read_image("out.png").astype(int) - resize_box(full, box, (300, 300))
    assert np.abs(error).mean() < 1.2


def test_crop_keep_uses_full_size_upright_coordinates(tmp_path, run_crop):
    save_image(tmp_path / "a.jpg", make_test_image(1000, 2000, x=0.8), orientation=6)
    assert run_crop("a.jpg", "--size", "50x50").left > 700
    box = run_crop(
        "a.jpg", "--size", "50x50", "--keep", "101,10,200,90", "--keep", "900,500,1099,600"
    )
    assert 99 <= box.left <= 101
    assert (box.right - box.left, box.top, box.bottom) == (1000, 0, 1000)


def test_crop_directory_keeps_format_and_profile(tmp_path):
    names, profile = {"a.JPG", "b.png", "c.webp", "d.tif", "e.avif"}, make_rgb_profile()
    for name in names:
        save_image(tmp_path / "in" / name, icc_profile=profile)
    save_image(tmp_path / "in/f.ppm")
    assert run_cli("crop", tmp_path / "in", "-o", tmp_path / "out", "--size", "16x16") == 0
    assert read_directory(tmp_path / "out").keys() == names | {"f.png"}
    for name in names:
        with (
            Image.open(tmp_path / "in" / name) as source,
            Image.open(tmp_path / "out" / name) as out,
        ):
            assert (out.format, out.info["icc_profile"]) == (source.format, profile)


def test_crop_converts_cmyk_to_srgb(tmp_path, run_crop):
    Image.new("CMYK", (9, 9), (255, 0, 0, 0)).save("a.jpg", icc_profile=make_gray_ink_profile())
    run_crop("a.jpg", "-o", "out.jpg", "--aspect", 1)
    assert decode_image("out.jpg").profile is None
    assert_allclose(popout.read_image("out.jpg"), 128, atol=2)


def test_crop_keeps_or_flattens_transparency(tmp_path, run_crop, capsys):
    disk = make_test_image()[..., 0] > 200
    save_image(tmp_path / "a.png", np.dstack([make_test_image(), disk * np.uint8(255)]))
    run_crop("a.png", "-o", "out.png", "--size", "45x30")
    small = popout.read_image("out.png")
    assert small[0, 0, 3] == 0
    # The hidden blue must not bleed into the edge.
    assert_allclose(small[small[..., 3] > 64][:, 2], 30, atol=6)

    run_crop("a.png", "-o", "flat.bmp", "--aspect", 1.5, "--background", "white")
    assert_array_equal(
        popout.read_image("flat.bmp"), np.where(disk[..., None], make_test_image(), 255)
    )
    assert run_cli("crop", "a.png", "-o", "out.jpg", "--aspect", 1) == 1
    assert "--background" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [0, slice(2), slice(3), slice(4)])
def test_crop_keeps_16_bit_depth(tmp_path, run_crop, suffix, channels):
    levels = np.dstack([make_test_image() * np.uint16(256), np.full((60, 90), 65535, np.uint16)])
    pixels = np.ascontiguousarray(levels[..., [0, 3] if channels == slice(2) else channels])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    box = run_crop("a.png", "-o", f"out{suffix}", "--aspect", 1)
    assert_array_equal(popout.read_image(f"out{suffix}"), slice_box(pixels, box), strict=True)

    run_crop("a.png", "-o", f"small{suffix}", "--size", "30x30")
    small = popout.read_image(f"small{suffix}")
    assert (small.dtype, small.shape[:2]) == (np.uint16, (30, 30))
    assert_allclose(small.mean(axis=(0, 1)), slice_box(pixels, box).mean(axis=(0, 1)), rtol=0.01)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_crop_keeps_profile_of_16_bit_image(tmp_path, run_crop, suffix):
    profile = make_rgb_profile()
    data = imagecodecs.tiff_encode(
        make_test_image() * np.uint16(257), photometric="rgb", iccprofile=profile
    )
    (tmp_path / "a.tif").write_bytes(data)
    run_crop("a.tif", "-o", f"out{suffix}", "--aspect", 1)
    assert decode_image(f"out{suffix}").profile == profile


def test_crop_keeps_floats_in_tiff_and_quantizes_for_png(tmp_path, run_crop):
    pixels = make_test_image() / np.float32(255)
    (tmp_path / "a.tif").write_bytes(imagecodecs.tiff_encode(pixels, photometric="rgb"))
    box = run_crop("a.tif", "-o", "out.tif", "--aspect", 1)
    run_crop("a.tif", "-o", "out.png", "--aspect", 1)
    assert_array_equal(popout.read_image("out.tif"), slice_box(pixels, box), strict=True)
    assert_array_equal(popout.read_image("out.png"), slice_box(make_test_image(), box), strict=True)


@pytest.mark.parametrize("flags", [[], ["--tight"]])
def test_crop_size_matches_thumbnail(tmp_path, run_crop, flags):
    save_image(tmp_path / "a.jpg", make_striped_image(803, 1205), orientation=6)
    run_crop("a.jpg", "-o", "out.png", "--size", "90x120", *flags)
    expected = popout.thumbnail("a.jpg", (90, 120), tight=bool(flags))
    assert_array_equal(popout.read_image("out.png"), expected)


def test_crop_json_contains_focal_point(tmp_path, capsys):
    assert (
        run_cli("crop", save_image(tmp_path / "a.png", orientation=6), "--aspect", 1, "--json") == 0
    )
    record = json.loads(capsys.readouterr().out)
    assert list(record) == ["file", "width", "height", "box", "focal_point"]
    assert record["focal_point"] == list(popout.focal_point(make_test_image()))


def test_crop_converts_heic_to_jpeg_unless_transparent(tmp_path):
    alpha = (make_test_image()[..., 0] > 200) * np.uint8(255)
    (tmp_path / "in").mkdir()
    for name, pixels in {
        "photo": make_test_image(),
        "sticker": np.dstack([make_test_image(), alpha]),
    }.items():
        pillow_heif.from_pillow(Image.fromarray(pixels)).save(tmp_path / f"in/{name}.heic")
    assert run_cli("crop", tmp_path / "in", "-o", tmp_path / "out", "--aspect", 1.5) == 0
    assert read_directory(tmp_path / "out").keys() == {"photo.jpg", "sticker.png"}
    assert_allclose(
        popout.read_image(tmp_path / "out/sticker.png")[..., 3].mean(), alpha.mean(), 0.1
    )


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
def test_crop_keeps_animation_with_one_box(tmp_path, run_crop, suffix):
    first, *others = (Image.fromarray(make_test_image(x=x)) for x in (0.6, 0.7, 0.8))
    settings = {"append_images": others, "duration": [50, 100, 150], "lossless": True}
    first.save(f"a{suffix}", save_all=True, **settings)
    box = run_crop(f"a{suffix}", "-o", "out/", "--aspect", 1)
    with Image.open(f"a{suffix}") as source, Image.open(f"out/a{suffix}") as out:
        assert out.n_frames == 3
        for index in range(3):
            source.seek(index), out.seek(index)
            expected = np.asarray(source.convert("RGB").crop(box), int)
            assert np.abs(out.convert("RGB") - expected).mean() < 4
            assert out.info["duration"] == source.info["duration"]

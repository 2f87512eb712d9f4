"""Encoding and atomic writes."""

import errno
import os
import resource
import stat

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from popout._files.atomic import atomic_path
from popout._files.decoded_image import DecodedImage
from popout._files.reading import decode_image
from popout._files.writing import write_array, write_image
from support.files import make_rgb_profile, make_test_image, read_directory, run_cli, save_image


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 9), (9, 1), (5, 7, 2), (5, 7, 3), (5, 7, 4), (300, 401)]
)
def test_write_png_is_exact(tmp_path, dtype, shape):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)[::-1]
    profile = make_rgb_profile()
    write_image(tmp_path / "a.png", DecodedImage(pixels, profile), 90)
    assert_array_equal(imagecodecs.png_decode((tmp_path / "a.png").read_bytes()), pixels)
    with Image.open(tmp_path / "a.png") as image:
        assert image.info.get("icc_profile") == (profile if shape[2:] > (2,) else None)
        image.verify()


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(5, 7), (5, 3), (5, 7, 2), (5, 7, 3), (1, 1, 4)])
def test_write_tiff_is_exact(tmp_path, dtype, shape):
    pixels = (np.random.default_rng(0).random(shape) * 200).astype(dtype)[::-1]
    write_image(tmp_path / "a.tif", DecodedImage(pixels), 90)
    assert_array_equal(tifffile.imread(tmp_path / "a.tif"), pixels, strict=True)


@pytest.mark.parametrize("suffix", ["jpg", "bmp", "png", "tif", "webp", "gif", "avif", "npy"])
def test_write_on_full_disk_raises_and_leaves_no_file(tmp_path, suffix):
    def write(target):
        if suffix == "npy":
            write_array(target, make_test_image())
        else:
            write_image(target, DecodedImage(make_test_image()), 90)

    write(complete := tmp_path / f"complete.{suffix}")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (complete.stat().st_size - 1, limits[1]))
    try:
        with pytest.raises(OSError, match=rf"truncated\.{suffix}") as error_info:
            write(tmp_path / f"truncated.{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert error_info.value.errno == errno.EFBIG
    assert read_directory(tmp_path).keys() == {complete.name}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_atomic_path_preserves_mode_and_keeps_temporary_file_private(tmp_path, mode):
    target = save_image(tmp_path / "a.png")
    target.chmod(mode)
    with atomic_path(target) as temporary_path:
        temporary_path.write_bytes(b"new")
        assert stat.S_IMODE(temporary_path.stat().st_mode) == 0o600
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", mode)


def test_atomic_path_replaces_file_without_chown(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "chown")  # As on Windows.
    with atomic_path(target := save_image(tmp_path / "a.png")) as temporary_path:
        temporary_path.write_bytes(b"new")
    assert target.read_bytes() == b"new"


@pytest.mark.parametrize(
    ("suffix", "limit"), [("jpg", 65_500), ("gif", 65_535), ("webp", 16_383), ("avif", 32_768)]
)
def test_write_image_enforces_format_side_limit(tmp_path, capsys, suffix, limit):
    target = tmp_path / f"out.{suffix}"
    for size in (f"{limit + 1}x2", f"2x{limit + 1}"):
        assert run_cli("crop", save_image(tmp_path / "a.png"), "-o", target, "--size", size) == 1
        assert f"limit of {limit:,} pixels per side" in capsys.readouterr().err
    with pytest.raises(ValueError, match=f"limit of {limit:,} pixels per side"):
        write_image(target, DecodedImage(np.zeros((1, limit + 1), np.uint8)), 90)
    write_image(target, DecodedImage(np.zeros((1, limit), np.uint8)), 90)
    assert decode_image(target).size == (limit, 1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "webp", "avif"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("dpi", [(300, 150), None])
def test_write_image_preserves_dpi_or_its_absence(tmp_path, suffix, scale, dpi):
    write_image(tmp_path / f"a.{suffix}", DecodedImage(make_test_image(8, 8) * scale, dpi=dpi), 90)
    default_dpi = (96, 96) if suffix == "bmp" else None
    assert decode_image(tmp_path / f"a.{suffix}").dpi == (dpi or default_dpi)


def test_dpi_is_transposed_with_orientation(tmp_path):
    assert decode_image(save_image(tmp_path / "a.jpg", orientation=6, dpi=(300, 150))).dpi == (
        150,
        300,
    )


def test_cutout_canvas_has_square_pixels(tmp_path):
    path = save_image(tmp_path / "a.tif", make_test_image(120, 180)[::2], dpi=(200, 100))
    flags = ["--size", "80x80", "--model", "fast", "--keep", "118,25,126,29"]
    assert run_cli("cutout", path, "-o", tmp_path / "out.png", *flags) == 0
    result = decode_image(tmp_path / "out.png")
    disk = result.pixels[..., 3] > 127
    assert disk.any(axis=0).sum() == pytest.approx(disk.any(axis=1).sum(), rel=0.08)
    assert result.dpi == (200, 200)


def test_write_gif_preserves_colors_with_transparency(tmp_path):
    pixels = np.dstack([make_test_image(), (make_test_image()[..., 0] < 200) * np.uint8(255)])
    write_image(tmp_path / "a.gif", DecodedImage(pixels), 90)
    actual = decode_image(tmp_path / "a.gif").pixels
    assert_array_equal(actual[..., 3], pixels[..., 3])
    assert_array_equal(actual[pixels[..., 3] > 0], pixels[pixels[..., 3] > 0])

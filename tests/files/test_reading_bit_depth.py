"""16-bit and floating-point files keep every level."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from popout._files import as_array
from popout._files.reading import decode_image
from support.files import (
    ORIENTATION_TRANSFORMS,
    compute_mean_error,
    make_test_image,
    save_heic,
    save_png,
    write_raw_png,
)


def make_noise(dtype, channels):
    """Values that use the whole type."""
    random, dtype = np.random.default_rng(0), np.dtype(dtype)
    shape = (6, 7) if channels == 1 else (6, 7, channels)
    if dtype.kind == "f":
        return random.random(shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def save_tiff(path, pixels, *, planar=False, alpha="unassalpha", **settings):
    channels = np.atleast_3d(pixels).shape[2]
    settings.setdefault("photometric", "rgb" if channels > 2 else "minisblack")
    if channels > 1:
        settings["planarconfig"] = "separate" if planar else "contig"
        settings["extrasamples"] = [alpha] if channels in (2, 4) else None
        pixels = np.moveaxis(pixels, 2, 0) if planar else pixels
    tifffile.imwrite(path, pixels, **settings)
    return path


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_16_bit_is_exact_from_path_and_pil_image(tmp_path, capfd, channels):
    pixels = make_noise("u2", channels)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    assert_array_equal(popout.read_image(tmp_path / "a.png"), pixels, strict=True)
    with Image.open(tmp_path / "a.png") as image:
        assert_array_equal(as_array(image), pixels, strict=True)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_tiff_is_exact_in_each_layout(tmp_path, dtype, channels):
    pixels = make_noise(dtype, channels)
    for settings in (
        {},
        {"byteorder": ">"},
        {"byteorder": ">", "compression": "zlib"},
        {"byteorder": ">", "bigtiff": True},
        {"bigtiff": True, "tile": (16, 16)},
        {"planar": True},
        {"planar": True, "compression": "lzw"},
    ):
        path = save_tiff(tmp_path / "a.tif", pixels, **settings)
        assert_array_equal(popout.read_image(path), pixels, err_msg=str(settings))


@pytest.mark.parametrize("orientation", ORIENTATION_TRANSFORMS)
def test_orientation_is_applied_at_16_bits(tmp_path, orientation):
    pixels = make_noise("u2", 3)
    stored = ORIENTATION_TRANSFORMS[orientation](pixels)
    tiff = save_tiff(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation)])
    exif = b"MM\0*" + struct.pack(">IHHHIH6x", 8, 1, 274, 3, 1, orientation)
    rows = [row.astype(">u2").tobytes() for row in stored]
    png = write_raw_png(tmp_path / "a.png", stored.shape[1::-1], 16, 2, rows, eXIf=exif)
    assert_array_equal(popout.read_image(tiff), pixels)
    assert_array_equal(popout.read_image(png), pixels)


def test_tiff_min_is_white_is_inverted(tmp_path):
    pixels = make_noise("u2", 1)
    path = save_tiff(tmp_path / "a.tif", 65535 - pixels, photometric="miniswhite")
    assert_array_equal(popout.read_image(path), pixels)


def test_tiff_associated_alpha_is_unpremultiplied(tmp_path):
    stored = np.array([[[0.1, 0.2, 0.4, 0.5], [0, 0, 0, 0]]], np.float32)
    path = save_tiff(tmp_path / "a.tif", stored, alpha="assocalpha")
    assert_allclose(popout.read_image(path), [[[0.2, 0.4, 0.8, 0.5], [0, 0, 0, 0]]], 1e-6)


def test_tiff_unspecified_extra_sample_is_discarded(tmp_path):
    path = save_tiff(tmp_path / "a.tif", make_noise("u2", 4), alpha="unspecified")
    assert_array_equal(popout.read_image(path), make_noise("u2", 4)[..., :3])


def test_tiff_multispectral_is_rejected(tmp_path):
    path = save_tiff(tmp_path / "a.tif", make_noise("u2", 8), photometric="minisblack")
    with pytest.raises(ValueError, match="8 channels"):
        popout.read_image(path)


@pytest.mark.parametrize(("magic", "channels"), [(b"P5", 1), (b"P6", 3)])
def test_netpbm_16_bit_is_exact(tmp_path, magic, channels):
    pixels = make_noise("u2", channels)
    (tmp_path / "a.pnm").write_bytes(magic + b" 7 6 65535\n" + pixels.astype(">u2").tobytes())
    assert_array_equal(popout.read_image(tmp_path / "a.pnm"), pixels, strict=True)


def test_jpeg_2000_16_bit_is_exact(tmp_path):
    (tmp_path / "a.jp2").write_bytes(
        imagecodecs.jpeg2k_encode(make_noise("u2", 3), reversible=True)
    )
    assert_array_equal(popout.read_image(tmp_path / "a.jp2"), make_noise("u2", 3), strict=True)


def save_netpbm(path, pixels, bits):
    magic = b"P6" if pixels.ndim == 3 else b"P5"
    header = b"%b %d %d %d\n" % (magic, *pixels.shape[1::-1], 2**bits - 1)
    path.write_bytes(header + pixels.astype(">u2").tobytes())


def save_jpeg_2000(path, pixels, bits):
    path.write_bytes(imagecodecs.jpeg2k_encode(pixels, bitspersample=bits, reversible=True))


def save_packed_tiff(path, pixels, bits):
    save_tiff(path, pixels, bitspersample=bits)


def save_jpeg_xl(path, pixels, bits):
    path.write_bytes(imagecodecs.jpegxl_encode(pixels, bitspersample=bits, lossless=True, effort=1))


@pytest.mark.parametrize("write", [save_netpbm, save_jpeg_2000, save_packed_tiff, save_jpeg_xl])
@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("channels", [0, slice(3)], ids=["gray", "RGB"])
@pytest.mark.parametrize("brightness", [1, 0.06])
def test_declared_bit_depth_sets_white_level(tmp_path, write, bits, channels, brightness):
    fractions = make_test_image()[..., channels] / 255 * brightness
    write(tmp_path / "a", (fractions * (2**bits - 1)).round().astype(np.uint16), bits)
    assert_allclose(popout.read_image(tmp_path / "a") / 65535, fractions, atol=2**-bits)
    assert_allclose(popout.thumbnail(tmp_path / "a", (90, 60)), fractions * 255, atol=0.7)


@pytest.mark.parametrize("divisor", [4, 16, 64])
def test_jpeg_xl_dark_16_bit_stays_dark(tmp_path, divisor):
    pixels = make_test_image() * np.uint16(257) // divisor
    save_jpeg_xl(tmp_path / "a.jxl", pixels, 16)
    assert_array_equal(popout.read_image(tmp_path / "a.jxl"), pixels, strict=True)
    assert_allclose(popout.thumbnail(tmp_path / "a.jxl", (90, 60)), pixels / 257, atol=0.5)


@pytest.mark.parametrize("write", [save_packed_tiff, save_jpeg_xl])
def test_4_bit_samples_are_scaled_to_uint8(tmp_path, write):
    write(tmp_path / "a", make_test_image() >> 4, 4)
    assert_array_equal(popout.read_image(tmp_path / "a"), (make_test_image() >> 4) * 17)


def test_png_sbit_sets_white_level_only_if_scaled(tmp_path):
    dim = make_test_image() // 6
    scaled = save_png(tmp_path / "a.png", dim * np.uint16(257), sBIT=bytes([12] * 3))
    assert_array_equal(popout.thumbnail(scaled, (90, 60)), dim)
    unscaled = save_png(tmp_path / "b.png", make_test_image() * np.uint16(16), sBIT=bytes([12] * 3))
    assert_allclose(popout.thumbnail(unscaled, (90, 60)), make_test_image(), atol=2)


def test_avif_heic_and_jpeg_xl_10_bit_preserve_brightness(tmp_path):
    pixels = make_test_image(64, 96)
    high_bit_depth = pixels * np.uint16(257)
    avif = imagecodecs.avif_encode(high_bit_depth >> 6, 95, bitspersample=10, speed=10)
    jxl = imagecodecs.jpegxl_encode(high_bit_depth >> 6, bitspersample=10, lossless=True, effort=1)
    for file in (avif, jxl, save_heic(tmp_path / "a.heic", high_bit_depth)):
        assert compute_mean_error(popout.thumbnail(file, (96, 64)), pixels) < 3


def test_thumbnail_normalizes_floats_above_one(tmp_path):
    path = save_tiff(tmp_path / "a.tif", make_test_image() * np.float32(4 / 255))
    assert 60 < np.mean(popout.thumbnail(path, (30, 30))) < 200


def test_tiff_16_bit_cielab_is_converted(tmp_path):
    lab = np.frombuffer(Image.fromarray(make_test_image()).convert("LAB").tobytes(), np.uint8)
    high_bit_depth = lab.reshape(60, 90, 3) * np.array([257, 256, 256], np.uint16)
    path = save_tiff(
        tmp_path / "a.tif", high_bit_depth, photometric="cielab", resolution=(300, 300)
    )
    assert compute_mean_error(popout.read_image(path), make_test_image()) < 2
    assert decode_image(path).dpi == (300, 300)


def test_tiff_unsupported_layout_is_described(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", make_noise("u2", 1), photometric="cfa")
    with pytest.raises(ValueError, match=r"CFA.*16 bits is not supported"):
        popout.read_image(tmp_path / "a.tif")


def test_tiff_float_enforces_pixel_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 20)
    with pytest.raises(ValueError, match="over the limit of 40 pixels"):
        popout.read_image(save_tiff(tmp_path / "a.tif", make_noise("f4", 3)))


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_tiff_16_bit_error_names_truncated_file(tmp_path, compression):
    path = save_tiff(
        tmp_path / "truncated.tif", make_test_image() * np.uint16(257), compression=compression
    )
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ValueError, match=r"truncated\.tif: cannot read"):
        popout.read_image(path)


@pytest.mark.parametrize("scale", [np.uint16(257), np.uint16(16), np.float32(1 / 255)])
@pytest.mark.parametrize("method", ["subject", "attention", "density", "contrast"])
def test_saliency_at_high_bit_depth_matches_8_bit(tmp_path, scale, method):
    pixels = popout.read_image(Path(__file__).parents[2] / "examples/cat.jpg")
    pixels[:20, :20] = 255  # The white level is estimated from the peak.
    high_bit_depth = popout.saliency(save_tiff(tmp_path / "a.tif", pixels * scale), method)
    assert_allclose(high_bit_depth, popout.saliency(pixels, method), atol=5e-3)

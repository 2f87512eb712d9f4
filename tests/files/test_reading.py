"""Files and PIL images give the upright pixels that a viewer would show."""

import io
import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin

import popout
from popout._files import as_array, jpeg
from support.files import (
    ORIENTATION_TRANSFORMS,
    compute_mean_error,
    make_gray_ink_profile,
    make_rgb_profile,
    make_test_image,
    save_heic,
    save_image,
    save_png,
    write_raw_png,
)


@pytest.mark.parametrize("suffix", ["png", "PNG", "bmp", "tif", "ppm", "tga", "qoi", "jp2", "pcx"])
def test_read_image_lossless_format_is_exact(tmp_path, suffix):
    pixels = popout.read_image(save_image(tmp_path / f"été 写真.{suffix}"))
    assert_array_equal(pixels, make_test_image(), strict=True)
    assert pixels.flags.writeable
    assert pixels.flags.c_contiguous


@pytest.mark.parametrize("suffix", ["jpg", "JPeG", "webp", "avif", "gif"])
def test_read_image_lossy_format_is_close(tmp_path, suffix):
    assert (
        compute_mean_error(
            popout.read_image(str(save_image(tmp_path / f"a.{suffix}"))), make_test_image()
        )
        < 4
    )


def test_read_image_detects_format_from_contents(tmp_path):
    assert_array_equal(
        popout.read_image(save_image(tmp_path / "a.jpg", format="PNG")), make_test_image()
    )


@pytest.mark.parametrize("channels", [0, slice(2), slice(4)], ids=["L", "LA", "RGBA"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_read_image_preserves_gray_and_alpha_channels(tmp_path, channels, suffix):
    pixels = np.dstack([make_test_image(), make_test_image()[..., 1]])[..., channels]
    assert_array_equal(popout.read_image(save_image(tmp_path / f"a.{suffix}", pixels)), pixels)


def test_read_image_scales_one_bit_to_uint8(tmp_path):
    disk = make_test_image()[..., 0] > 200
    pixels = popout.read_image(save_image(tmp_path / "a.png", disk))
    assert_array_equal(pixels, disk * np.uint8(255), strict=True)


@pytest.mark.parametrize(
    ("suffix", "transparency", "alpha"),
    [
        ("png", bytes([255, 90, 0]), [255, 90, 0]),
        ("png", 1, [255, 0, 255]),
        ("gif", 0, [0, 255, 255]),
    ],
)
def test_read_image_expands_palette_with_transparency(tmp_path, suffix, transparency, alpha):
    colors = np.array([[200, 0, 0], [0, 200, 0], [0, 0, 200]], np.uint8)
    image = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    image.putpalette(colors.tobytes())
    image.save(tmp_path / f"a.{suffix}", transparency=transparency)
    assert_array_equal(popout.read_image(tmp_path / f"a.{suffix}")[0], np.c_[colors, alpha])


@pytest.mark.parametrize(
    ("depth", "color_type", "row", "transparent_color", "expected"),
    [
        (1, 0, b"\x40", [1], [[0, 255], [255, 0]]),
        (2, 0, b"\x60", [2], [[85, 255], [170, 0]]),
        (4, 0, b"\x1f", [15], [[17, 255], [255, 0]]),
        (8, 0, b"\x03\x04", [4], [[3, 255], [4, 0]]),
        (16, 0, b"\x10\x00\x10\x01", [0x1001], [[0x1000, 65535], [0x1001, 0]]),
        (8, 2, bytes([1, 2, 9, 1, 2, 3]), [1, 2, 3], [[1, 2, 9, 255], [1, 2, 3, 0]]),
        (16, 2, struct.pack(">6H", 1, 2, 9, 1, 2, 3), [1, 2, 3], [[1, 2, 9, 65535], [1, 2, 3, 0]]),
    ],
)
def test_read_image_converts_trns_color_to_alpha(
    tmp_path, depth, color_type, row, transparent_color, expected
):
    chunk = struct.pack(f">{len(transparent_color)}H", *transparent_color)
    path = write_raw_png(tmp_path / "a.png", (2, 1), depth, color_type, [row], tRNS=chunk)
    assert_array_equal(popout.read_image(path), [expected])


def test_animation_gives_first_frame_and_pil_image_current_frame(tmp_path):
    second_frame = make_test_image(x=0.3)
    path = save_image(
        tmp_path / "a.png", save_all=True, append_images=[Image.fromarray(second_frame)]
    )
    assert_array_equal(popout.read_image(path), make_test_image())
    with Image.open(path) as image:
        image.seek(1)
        assert_array_equal(as_array(image), second_frame)


@pytest.mark.parametrize("orientation", ORIENTATION_TRANSFORMS)
@pytest.mark.parametrize(
    ("suffix", "settings"),
    [
        ("png", {}),
        ("webp", {"lossless": True}),
        ("tif", {}),
        ("tif", {"compression": "tiff_lzw"}),
        ("jpg", {"quality": 98, "subsampling": 0}),
        ("avif", {"quality": 100, "subsampling": "4:4:4", "speed": 10}),
    ],
)
def test_orientation_is_applied_to_path_and_pil_image(tmp_path, orientation, suffix, settings):
    path = save_image(tmp_path / f"a.{suffix}", orientation=orientation, **settings)
    assert compute_mean_error(popout.read_image(path), make_test_image()) < (
        1 if suffix in ("jpg", "avif") else 1e-9
    )
    with Image.open(path) as image:
        assert_array_equal(as_array(image), popout.read_image(path))
        assert_array_equal(as_array(image), popout.read_image(path))


@pytest.mark.parametrize("orientation", ORIENTATION_TRANSFORMS)
def test_orientation_is_applied_to_memory_mapped_tiff(tmp_path, orientation):
    gray = make_test_image()[..., 0]
    with Image.open(save_image(tmp_path / "a.tif", gray, orientation=orientation)) as image:
        assert_array_equal(as_array(image), gray)


def test_as_array_does_not_modify_pil_image(tmp_path):
    with Image.open(save_image(tmp_path / "a.png", orientation=6)) as image:
        as_array(image)
        assert image.getexif()[274] == 6
        assert_array_equal(image, ORIENTATION_TRANSFORMS[6](make_test_image()))


def test_read_image_ignores_corrupt_exif(tmp_path):
    path = save_image(tmp_path / "a.png", exif=b"Exif\0\0not a TIFF header")
    assert_array_equal(popout.read_image(path), make_test_image())


@pytest.mark.parametrize("mode", ["RGBX", "YCbCr", "HSV", "LAB", "CMYK"])
def test_as_array_converts_other_pil_modes_to_rgb(mode):
    assert (
        compute_mean_error(
            as_array(Image.fromarray(make_test_image()).convert(mode)), make_test_image()
        )
        < 2
    )


def test_as_array_unpremultiplies_alpha():
    assert_array_equal(as_array(Image.new("RGBa", (1, 1), (51, 0, 0, 51))), [[[255, 0, 0, 51]]])


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        (None, (0, 255, 255)),
        (make_gray_ink_profile(), (128, 128, 128)),
        (make_rgb_profile(), (0, 255, 255)),
        (b"corrupt", (0, 255, 255)),
    ],
    ids=["none", "press", "for RGB", "corrupt"],
)
def test_read_image_converts_cmyk_with_its_profile(tmp_path, suffix, profile, expected):
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(tmp_path / f"a.{suffix}", icc_profile=profile)
    assert (
        compute_mean_error(popout.read_image(tmp_path / f"a.{suffix}")[4, 4], np.array(expected))
        < 2
    )


@pytest.mark.parametrize("orientation", [1, 6])
def test_heic_is_rotated_once_without_registering_plugin(tmp_path, orientation):
    path = save_heic(tmp_path / "a.HEIC", orientation=orientation)
    assert compute_mean_error(popout.read_image(path), make_test_image(64, 96)) < 3
    assert "HEIF" not in Image.OPEN


def test_heic_without_extra_names_package(tmp_path, monkeypatch):
    path = save_heic(tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImportError, match=r"a\.heic.*pip install pillow-heif"):
        popout.read_image(path)


def save_jxl(path):
    path.write_bytes(imagecodecs.jpegxl_encode(make_test_image(), lossless=True, effort=1))
    return path


def save_any(path):
    return {".heic": save_heic, ".jxl": save_jxl}.get(path.suffix, save_image)(path)


@pytest.mark.parametrize("in_container", [False, True])
def test_jpeg_xl_codestream_and_container_are_exact(in_container):
    data = imagecodecs.jpegxl_encode(
        make_test_image(), lossless=True, effort=1, usecontainer=in_container
    )
    assert_array_equal(popout.read_image(data), make_test_image(), strict=True)


def test_jpeg_xl_over_limit_is_rejected_before_decoding(monkeypatch):
    data = imagecodecs.jpegxl_encode(make_test_image(), lossless=True, effort=1)
    monkeypatch.setattr(imagecodecs, "jpegxl_decode", None)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(ValueError, match="over the limit"):
        popout.read_image(data)


@pytest.mark.parametrize("settings", [{}, {"subsampling": 0, "quality": 98}, {"optimize": True}])
@pytest.mark.parametrize(
    "pixels", [make_test_image(), make_test_image()[..., 0], make_test_image(33, 47)]
)
def test_jpeg_tolerates_missing_end_marker_but_not_truncation(tmp_path, settings, pixels):
    data = save_image(tmp_path / "a.jpg", pixels, **settings).read_bytes()
    for variant in (data[:-2], data + b"a phone's trailer"):
        assert_array_equal(popout.read_image(variant), popout.read_image(data))
    with pytest.raises(ValueError, match="truncated"):
        popout.read_image(data[:-100])


def test_jpeg_arithmetic_coding_decodes_multiple_blocks(tmp_path):
    # No encoder is available, but any bytes are a valid arithmetic code.
    data = save_image(tmp_path / "a.jpg", make_test_image(600, 900)).read_bytes()
    header = data[: data.index(b"\xff\xda") + 14].replace(b"\xff\xc0", b"\xff\xc9")
    data = header + bytes(200_000) + b"\xff\xd9"
    (tmp_path / "a.jpg").write_bytes(data)
    assert compute_mean_error(popout.read_image(data), imagecodecs.jpeg8_decode(data)) < 1
    with Image.open(tmp_path / "a.jpg") as image:
        assert_array_equal(as_array(image), popout.read_image(data))


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("factor", [1, 2, 8])
def test_jpeg_direct_decode_matches_pillow(tmp_path, monkeypatch, orientation, factor):
    path = save_image(tmp_path / "a.jpg", make_test_image(61, 93), orientation=orientation)
    data = path.read_bytes() + b"trailer"
    expected = jpeg.decode_reduced(io.BytesIO(data), lambda _: factor)
    monkeypatch.setattr(jpeg, "_MIN_DIRECT_DECODE_PIXELS", 0)
    actual = jpeg.decode_reduced(io.BytesIO(data), lambda _: factor)
    assert_array_equal(actual.image.pixels, expected.image.pixels, strict=True)
    with pytest.raises(OSError, match="truncated"):
        jpeg.decode_reduced(io.BytesIO(data[:-100]), lambda _: factor)


def test_jpeg_12_bit_error_names_bit_depth():
    data = imagecodecs.jpeg8_encode(make_test_image() * np.uint16(16), bitspersample=12)
    with pytest.raises(ValueError, match="12-bit"):
        popout.read_image(data)


@pytest.mark.parametrize("name", ["iTXt", "zTXt"])
@pytest.mark.parametrize("after_pixels", [False, True])
def test_png_oversized_text_is_skipped(tmp_path, name, after_pixels):
    header = b"XML:com.adobe.xmp\0" + (b"\1\0\0\0" if name == "iTXt" else b"\0")
    text = header + zlib.compress(b" " * 3_000_000)
    data = save_png(tmp_path / "a.png", make_test_image(), **{name: text}).read_bytes()
    if after_pixels:
        end = 33 + len(text) + 12
        data = data[:33] + data[end:-12] + data[33:end] + data[-12:]
    limit = PngImagePlugin.MAX_TEXT_CHUNK
    assert_array_equal(popout.read_image(data), make_test_image())
    assert limit == PngImagePlugin.MAX_TEXT_CHUNK


def test_png_cgbi_error_names_variant(tmp_path):
    data = save_png(tmp_path / "a.png", make_test_image()).read_bytes()
    chunk = b"CgBI\x50\0\x20\x06"
    data = data[:8] + struct.pack(">I8sI", 4, chunk, zlib.crc32(chunk)) + data[8:]
    with pytest.raises(ValueError, match="Apple's CgBI"):
        popout.read_image(data)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "jxl"])
@pytest.mark.parametrize("shape", [(1, 1_000_001), (1_000_001, 1)])
def test_read_image_enforces_side_limit(tmp_path, suffix, shape):
    path, pixels = tmp_path / f"a.{suffix}", np.zeros(shape, np.uint8)
    if suffix == "jxl":
        path.write_bytes(imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1))
    else:
        save_image(path, pixels)
    with pytest.raises(ValueError, match="limit of 1,000,000 pixels per side"):
        popout.read_image(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "suffix", ["jpg", "png", "gif", "webp", "tif", "bmp", "avif", "heic", "jxl"]
)
@pytest.mark.parametrize("fraction", [0, 0.02, 0.5, 0.9])
def test_read_image_error_names_truncated_file(tmp_path, suffix, fraction):
    path = save_any(tmp_path / f"truncated.{suffix}")
    data = path.read_bytes()
    path.write_bytes(data[: int(fraction * len(data))])
    with pytest.raises(ValueError, match=rf"truncated\.{suffix}: ") as error_info:
        popout.read_image(path)
    assert isinstance(error_info.value, OSError)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.heic", "a.jxl"])
def test_read_image_enforces_pillow_pixel_limit(tmp_path, monkeypatch, name):
    path = save_any(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(ValueError, match="over the limit of 2,000 pixels"):
        popout.read_image(path)


def test_read_image_rejects_postscript(tmp_path):
    with pytest.raises(ValueError, match="not an image in a format that popout reads"):
        popout.read_image(save_image(tmp_path / "a.jpg", format="EPS"))


def test_read_image_rejects_camera_raw(tmp_path):
    with pytest.raises(ValueError, match="camera raw"):
        popout.read_image(save_image(tmp_path / "a.NEF", format="TIFF"))
    dng = save_image(tmp_path / "a.tif", tiffinfo={50706: b"\1\4\0\0"})
    with pytest.raises(ValueError, match="camera raw"):
        popout.read_image(dng.read_bytes())


def test_read_image_raises_file_not_found(tmp_path):
    with pytest.raises(FileNotFoundError):
        popout.read_image(tmp_path / "absent.jpg")

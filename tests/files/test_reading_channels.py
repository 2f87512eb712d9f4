"""Extra channels, color models and container transforms of TIFF, PSD, JPEG XL and AVIF."""

import io
import struct
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from popout._files import as_array
from support.files import (
    compute_mean_error,
    make_gray_ink_profile,
    make_test_image,
    save_image,
)

RGB = make_test_image(24, 32)
ALPHA = np.broadcast_to(np.linspace(64, 255, 32).astype(np.uint8), (24, 32))
SELECTION = ALPHA[:, ::-1] // 2


def encode_tiff(pixels, **settings):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **settings)
    return file.getvalue()


@pytest.mark.parametrize("compression", ["webp", "lerc", "zstd", "jpegxl", "jpeg2000", "jpeg"])
def test_tiff_decodes_each_compression(compression):
    actual = popout.read_image(encode_tiff(RGB, compression=compression))
    assert compute_mean_error(actual, RGB) < (6 if compression == "jpeg" else 1e-9)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("colors", [RGB, RGB[..., 0]], ids=["RGB", "gray"])
@pytest.mark.parametrize("alpha_index", [0, 1, None])
def test_tiff_keeps_only_alpha_of_extra_samples(scale, colors, alpha_index):
    extras = [ALPHA if index == alpha_index else SELECTION for index in range(3)]
    data = encode_tiff(
        np.dstack([colors, *extras]) * scale,
        photometric="rgb" if colors.ndim == 3 else "minisblack",
        planarconfig="contig",
        extrasamples=["unassalpha" if extra is ALPHA else "unspecified" for extra in extras],
    )
    expected = colors if alpha_index is None else np.dstack([colors, ALPHA])
    assert_array_equal(popout.read_image(data), expected * scale, strict=True)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize(
    ("profile", "expected"),
    [(None, (0, 255, 255)), (make_gray_ink_profile(), (128, 128, 128))],
    ids=["no profile", "profile"],
)
def test_tiff_cmyk_keeps_alpha(scale, profile, expected):
    pixels = np.full((4, 6, 5), (255, 0, 0, 0, 90), np.uint8) * scale
    settings = {"photometric": "separated", "planarconfig": "contig", "iccprofile": profile}
    data = encode_tiff(pixels, extrasamples=["unassalpha"], **settings)
    assert_allclose(popout.read_image(data)[0, 0], (*expected, 90), atol=1)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group3"), ("1", "group4"), ("P", "tiff_lzw"), ("YCbCr", "tiff_lzw"), ("LAB", "raw")],
)
def test_tiff_color_model_matches_pillow(tmp_path, mode, compression):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    expected = image.convert("L" if mode == "1" else "RGB")
    assert_allclose(popout.read_image(tmp_path / "a.tif"), expected, atol=2)


def test_tiff_pil_image_gives_current_page_at_full_depth():
    pages = np.stack([RGB, RGB[::-1]]) * np.uint16(257)
    with Image.open(io.BytesIO(encode_tiff(pages, photometric="rgb"))) as image:
        image.seek(1)
        assert_array_equal(as_array(image), pages[1], strict=True)


@pytest.mark.parametrize("colors", [RGB, RGB[..., 0]], ids=["RGB", "gray"])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_jpeg_xl_keeps_only_alpha_of_extra_channels(colors, has_alpha):
    expected = np.dstack([colors, ALPHA]) if has_alpha else colors
    data = imagecodecs.jpegxl_encode(
        np.dstack([expected, SELECTION]),
        lossless=True,
        effort=1,
        photometric="rgb" if colors.ndim == 3 else "gray",
        extrasample="unassalpha" if has_alpha else "unspecified",
    )
    assert_array_equal(popout.read_image(data), expected, strict=True)


def encode_psd(samples, *, mode=3, resources=None, has_transparency=False):
    """A PSD whose merged image is H×W×C `samples`. Mode 1 is gray, 3 is RGB and 4 is CMYK."""

    def add_length(block):
        return struct.pack(">I", len(block)) + block + bytes(len(block) % 2)

    height, width, channel_count = samples.shape
    header = struct.pack(
        ">4sH6xHIIHH4x", b"8BPS", 1, channel_count, height, width, 8 * samples.itemsize, mode
    )
    blocks = (
        b"8BIM" + struct.pack(">H2x", k) + add_length(v) for k, v in (resources or {}).items()
    )
    # One empty layer. A negative layer count declares the first extra channel as transparency.
    layer = bytes(18) + b"8BIMnorm\xff\0\0\0" + add_length(bytes(12))
    layers = add_length(struct.pack(">h", -1) + layer) + bytes(4) if has_transparency else b""
    planes = np.moveaxis(samples, 2, 0).astype(samples.dtype.newbyteorder(">")).tobytes()
    return header + add_length(b"".join(blocks)) + add_length(layers) + bytes(2) + planes


@pytest.mark.parametrize("selection_count", [0, 1, 2])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_psd_saved_selections_are_discarded(selection_count, scale):
    samples = np.dstack([RGB, *[SELECTION] * selection_count]) * scale
    data = encode_psd(samples, resources={1006: b"\5Alpha" * selection_count})
    assert_array_equal(popout.read_image(data), RGB * scale, strict=True)


@pytest.mark.parametrize(("colors", "mode"), [(RGB, 3), (RGB[..., :1], 1)], ids=["RGB", "gray"])
def test_psd_white_matte_is_removed(colors, mode):
    matted = (255 - (255 - colors) * (ALPHA[..., None] / 255)).round().astype(np.uint8)
    data = encode_psd(np.dstack([matted, ALPHA, SELECTION]), mode=mode, has_transparency=True)
    assert_allclose(popout.read_image(data), np.dstack([colors, ALPHA]), atol=2)


def test_psd_pil_image_is_read_from_its_file():
    data = encode_psd(np.dstack([RGB, SELECTION]), resources={1006: b"\5Alpha"})
    with Image.open(io.BytesIO(data)) as image:
        assert_array_equal(as_array(image), RGB)


def test_psd_cmyk_is_converted_with_its_profile():
    inverted = np.full((4, 6, 4), (0, 255, 255, 255), np.uint8)
    data = encode_psd(inverted, mode=4, resources={1039: make_gray_ink_profile()})
    assert_allclose(popout.read_image(data), 128, atol=1)


def test_psd_32_bit_is_linear():
    data = encode_psd(np.full((4, 6, 3), 0.214, np.float32))
    assert_allclose(popout.read_image(data), 0.5, atol=1e-3)


def test_psd_without_merged_image_names_cause():
    version_info = struct.pack(">I?III", 1, False, 0, 0, 1)
    with pytest.raises(ValueError, match="Maximize Compatibility"):
        popout.read_image(encode_psd(RGB, resources={1057: version_info}))


def test_psd_without_extra_names_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "psd_tools", None)
    with pytest.raises(ImportError, match=r"PSD.*pip install psd-tools"):
        popout.read_image(encode_psd(RGB))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_avif_is_read_up_to_pixel_limit(tmp_path, monkeypatch):
    path = save_image(tmp_path / "a.avif", speed=10)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 90 * 60 // 2)
    assert compute_mean_error(popout.read_image(path), make_test_image()) < 4


@pytest.mark.parametrize("orientation", [1, 6])
def test_avif_clean_aperture_is_cropped_before_rotation(tmp_path, orientation):
    # No encoder writes a clap box, so it replaces a colr box of the same length.
    settings = {"quality": 100, "subsampling": "4:4:4", "speed": 10, "icc_profile": bytes(28)}
    data = save_image(tmp_path / "a.avif", RGB, orientation=orientation, **settings).read_bytes()
    index = data.index(b"ipco") + 4
    property_index = 1
    while data[index + 4 : index + 12] != b"colrprof":
        index, property_index = index + int.from_bytes(data[index : index + 4]), property_index + 1
    # 16×12, with its center 4 left of and 2 below the stored image's.
    data = data.replace(
        b"colrprof" + bytes(28), struct.pack(">4s8i", b"clap", 16, 1, 12, 1, -4, 1, 2, 1)
    )
    index = data.index(bytes([property_index]), data.index(b"ipma") + 15)
    data = data[:index] + bytes([0x80 | property_index]) + data[index + 1 :]  # Essential.
    expected = RGB[8:20, 4:20] if orientation == 1 else np.rot90(np.rot90(RGB)[12:24, 0:16], -1)
    assert compute_mean_error(popout.read_image(data), expected) < 1

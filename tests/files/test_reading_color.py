"""Outputs have the appearance of their source, however it declares its color space."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

import popout
from popout._files.reading import decode_image
from support.files import (
    compute_mean_error,
    make_rgb_profile,
    make_test_image,
    run_cli,
    save_heic,
    save_image,
    save_png,
)

SCENE = make_test_image(64, 96)
LIGHT = np.where(SCENE <= 10, SCENE / 255 / 12.92, ((SCENE / 255 + 0.055) / 1.055) ** 2.4)
# Linear sRGB to other primaries, under their H.273 numbers.
P3, BT2020 = 12, 9
FROM_SRGB = {
    P3: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
    BT2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
}
LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18


def encode_scene(primaries, transfer, light=LIGHT):
    """The scene as 16-bit levels in another color space, with HDR's white at 203 nits."""
    light = light @ np.transpose(FROM_SRGB[primaries])
    if transfer == SRGB:
        light = 1.055 * light ** (1 / 2.4) - 0.055
    elif transfer == PQ:
        power = (light * 0.0203) ** (2610 / 16384)
        light = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
    elif transfer == HLG:
        light = light * 0.203
        light = light * (light @ [0.2627, 0.6780, 0.0593])[..., None] ** (1 / 1.2 - 1)
        upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
        light = np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    return (65535 * light).round().astype(np.uint16)


def save_tagged(path, primaries, transfer):
    pixels = encode_scene(primaries, transfer)
    if path.suffix == ".png":
        return save_png(path, pixels, cICP=bytes([primaries, transfer, 0, 1]))
    if path.suffix == ".jxl":  # JPEG XL numbers P3 11, and has a separate white point.
        tags = {"primaries": 11 if primaries == P3 else primaries, "transfer": transfer}
        path.write_bytes(imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1, **tags))
        return path
    if path.suffix == ".heic":
        tags = {"color_primaries": primaries, "transfer_characteristics": transfer}
        return save_heic(path, pixels, chroma=444, **tags)
    tags = {"primaries": primaries, "transfer": transfer, "pixelformat": "yuv444"}
    path.write_bytes(imagecodecs.avif_encode(pixels >> 6, 95, bitspersample=10, speed=10, **tags))
    return path


def render_srgb(image):
    """A file or a PIL image in sRGB, as a viewer that knows only ICC profiles shows it."""
    image = image if isinstance(image, Image.Image) else Image.open(io.BytesIO(image.read_bytes()))
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
    return np.asarray(image.convert("RGB"))


def run_crop(source, suffix):
    target = source.with_name(f"out.{suffix}")
    assert run_cli("crop", source, "-o", target, "--aspect", 1.5) == 0
    return target


@pytest.mark.parametrize("suffix", ["png", "avif", "heic", "jxl"])
@pytest.mark.parametrize("space", [(P3, SRGB), (BT2020, LINEAR), (BT2020, PQ), (BT2020, HLG)])
def test_code_points_preserve_appearance(tmp_path, suffix, space):
    path = save_tagged(tmp_path / f"a.{suffix}", *space)
    assert compute_mean_error(render_srgb(popout.thumbnail(path, (96, 64))), SCENE) < 2


@pytest.mark.parametrize("suffix", ["png", "avif"])
def test_code_points_apply_to_unloaded_pil_image(tmp_path, suffix):
    with Image.open(save_tagged(tmp_path / f"a.{suffix}", P3, SRGB)) as image:
        assert compute_mean_error(render_srgb(popout.thumbnail(image, (96, 64))), SCENE) < 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "bmp", "gif"])
def test_crop_preserves_colors_in_each_output_format(tmp_path, suffix):
    rendered = render_srgb(run_crop(save_tagged(tmp_path / "a.png", P3, SRGB), suffix))
    assert_allclose(rendered[29, 65], SCENE[29, 65], atol=4)


@pytest.mark.parametrize("space", [(P3, SRGB), (BT2020, PQ)])
def test_code_points_apply_to_each_animation_frame(tmp_path, space):
    frames = np.stack([encode_scene(*space), encode_scene(*space)[::-1]]) >> 6
    tags = {"primaries": space[0], "transfer": space[1]}
    path = tmp_path / "a.avif"
    path.write_bytes(imagecodecs.avif_encode(frames, 95, bitspersample=10, speed=10, **tags))
    with Image.open(run_crop(path, "gif")) as image:
        image.seek(1)
        assert compute_mean_error(render_srgb(image), SCENE[::-1]) < 2


def test_tone_mapping_compresses_only_highlights(tmp_path):
    light = LIGHT.copy()
    light[:8] = np.linspace(1, 4, 96)[:, None]
    path = save_png(
        tmp_path / "a.png", encode_scene(BT2020, PQ, light), cICP=bytes([BT2020, PQ, 0, 1])
    )
    actual = popout.read_image(path)
    assert_allclose(actual[50:], SCENE[50:], atol=1)
    assert 210 < actual[0, 0, 0] < actual[0, 30, 0] < actual[0, 95, 0] == 255


@pytest.mark.parametrize("suffix", ["avif", "png"])
def test_tone_mapping_uses_one_peak_for_all_frames(tmp_path, suffix):
    light = np.ones((2, 64, 96, 3))
    light[1, :16] = 4
    frames = (encode_scene(BT2020, PQ, light) >> 8).astype(np.uint8)
    encode = imagecodecs.avif_encode if suffix == "avif" else imagecodecs.apng_encode
    (path := tmp_path / f"a.{suffix}").write_bytes(encode(frames, primaries=BT2020, transfer=PQ))
    with Image.open(run_crop(path, "png")) as image:
        first = render_srgb(image)
        image.seek(1)
        assert_allclose(render_srgb(image)[40], first[40], atol=1)
        assert first[40, 0, 0] < 240 < render_srgb(image)[0, 0, 0]


def test_tone_mapping_preserves_saturation_of_hlg(tmp_path):
    color = np.array([231, 199, 31])
    light = np.full((4, 4, 3), 0.5 * ((color / 255 + 0.055) / 1.055) ** 2.4)
    expected = 255 * (1.055 * light ** (1 / 2.4) - 0.055)
    pixels = encode_scene(BT2020, HLG, light)
    path = save_png(tmp_path / "a.png", pixels, cICP=bytes([BT2020, HLG, 0, 1]))
    assert_allclose(popout.read_image(path), expected, atol=1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("channels", [1, slice(3)], ids=["gray", "RGB"])
def test_jpeg_xl_linear_float_is_converted_to_srgb(dtype, channels):
    light = LIGHT[..., channels].astype(dtype)
    data = imagecodecs.jpegxl_encode(light, lossless=True, effort=1, transfer=LINEAR)
    assert popout.read_image(data).dtype == dtype
    assert_allclose(popout.thumbnail(data, (96, 64)), SCENE[..., channels], atol=1)


@pytest.mark.parametrize("codec", ["jpeg2k", "jpegxl"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_icc_profile_is_read_from_jpeg_2000_and_jpeg_xl(codec, scale):
    profile = imagecodecs.cms_profile("adobergb")
    pixels = imagecodecs.cms_transform(SCENE, make_rgb_profile(), profile) * scale
    data = getattr(imagecodecs, f"{codec}_encode")(pixels, iccprofile=profile)
    assert compute_mean_error(render_srgb(popout.thumbnail(data, (96, 64))), SCENE) < 1


def test_png_limited_range_is_expanded(tmp_path):
    pixels = np.array([[16, 235]], np.uint8)
    path = save_png(tmp_path / "a.png", pixels, cICP=bytes([1, SRGB, 0, 0]))
    assert_array_equal(popout.read_image(path), [[0, 255]])


@pytest.mark.parametrize("gamma", [1, 1.8, 2.6])
@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
@pytest.mark.parametrize("channels", [[1, 1, 1], [0, 1, 2]], ids=["gray", "RGB"])
def test_png_gamma_preserves_appearance(tmp_path, gamma, suffix, channels):
    pixels = (255 * LIGHT[..., channels] ** (1 / gamma)).round().astype(np.uint8)
    pixels = pixels[..., 0] if channels[0] else pixels
    path = save_png(tmp_path / "a.png", pixels, gAMA=struct.pack(">I", round(1e5 / gamma)))
    assert_array_equal(popout.read_image(path), pixels)
    assert compute_mean_error(render_srgb(run_crop(path, suffix)), SCENE[..., channels]) < 2


def pack_chromaticities(*fractions):
    return struct.pack(">8I", *(round(1e5 * fraction) for fraction in (0.3127, 0.329, *fractions)))


def test_png_chromaticities_preserve_appearance(tmp_path):
    chunk = pack_chromaticities(0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
    path = save_png(tmp_path / "a.png", encode_scene(P3, SRGB), cHRM=chunk)
    assert compute_mean_error(render_srgb(popout.thumbnail(path, (96, 64))), SCENE) < 1


@pytest.mark.parametrize(
    "chunks",
    [
        {
            "gAMA": struct.pack(">I", 45455),
            "cHRM": pack_chromaticities(0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
        },
        {"gAMA": struct.pack(">I", 100_000), "sRGB": b"\0"},
        {"cICP": bytes([1, SRGB, 0, 1])},
        {"gAMA": bytes(4), "cHRM": bytes(32)},
    ],
)
def test_png_srgb_or_invalid_tags_give_no_profile(tmp_path, chunks):
    assert decode_image(save_png(tmp_path / "a.png", SCENE, **chunks)).profile is None


def test_exif_adobe_rgb_gives_profile(tmp_path):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    path = save_image(tmp_path / "a.jpg", np.full((8, 8, 3), (200, 60, 60), np.uint8), exif=exif)
    assert_allclose(render_srgb(popout.thumbnail(path, (1, 1)))[0, 0], (231, 57, 57), atol=3)


@pytest.mark.parametrize("gray", [False, True])
def test_background_color_is_srgb_in_any_profile(tmp_path, gray):
    source, target = tmp_path / "a.png", tmp_path / "out.png"
    if gray:
        save_png(source, SCENE[..., 0], gAMA=struct.pack(">I", round(1e5 / 1.8)))
    else:
        save_tagged(source, BT2020, SRGB)
    assert run_cli("cutout", source, "-o", target, "--background", "#e04030") == 0
    assert_allclose(render_srgb(target)[0, 0], (0xE0, 0x40, 0x30), atol=2)

"""The pixels that `popout video` writes: maps, colors, geometry and alpha."""

import struct
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import popout
from popout._video.filter_chain import FilterChain
from support.clips import (
    BLUE,
    RED,
    concatenate_files,
    convert_video,
    decode_rgba,
    decode_video,
    draw_disk,
    encode_video,
    make_disk_mask,
    make_frame,
    make_moving_disk_frames,
    make_texture,
    match_color,
    parametrize_modes,
)
from support.files import run_cli

BT2020_TAGS = {"colorspace": 9, "color_primaries": 9, "pix_fmt": "yuv420p10le"}

pytestmark = pytest.mark.usefixtures("in_temporary_directory")


@pytest.mark.parametrize("method", ["subject", "attention"])
def test_map_video_matches_stream(method):
    frames = decode_video(encode_video("in.mp4", make_moving_disk_frames())).pixels
    stream = popout.Stream(method)
    expected = 255 * np.array([stream.update(frame) for frame in frames])
    actual = convert_video("in.mp4", "--method", method, "--crf", 5).pixels
    assert np.abs(actual - expected[..., None]).mean() < 1.5
    assert actual.min() == 0
    assert actual.max() > 250


def test_overlay_video_matches_overlay_function():
    frames = decode_video(encode_video("in.mp4", make_moving_disk_frames())).pixels
    stream = popout.Stream()
    expected = [popout.overlay(frame, stream.update(frame), 0.4) for frame in frames]
    actual = convert_video("in.mp4", "--overlay", "--opacity", 0.4).pixels
    assert np.abs(actual.astype(int) - expected).mean() < 3


@pytest.mark.parametrize("target", ["out.mp4", "out.mkv", "out.webm"])
@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_map_video_keeps_rotation_and_analyzes_upright_frames(cat, degrees, target):
    upright = cat[::2, :440:2]
    source = decode_video(
        encode_video("in.mp4", [np.rot90(upright, -degrees // 90)] * 2, rotation=[degrees])
    )
    actual = convert_video("in.mp4", target=target)
    assert actual.frames[0].rotation == source.frames[0].rotation != 0
    expected = popout.subject(np.rot90(source.pixels[0], degrees // 90))
    displayed = np.rot90(actual.pixels[0, ..., 0], degrees // 90)
    assert np.abs(displayed / 255 - expected).mean() < 0.02


@pytest.mark.parametrize("target", ["out.mp4", "out.mkv", "out.webm"])
def test_reframing_uses_display_aspect_with_non_square_pixels(target):
    encode_video("in.mp4", make_moving_disk_frames(), sample_aspect_ratio=Fraction(3, 2))
    actual = convert_video("in.mp4", "--aspect", "1:1", target=target)
    height, width = actual.pixels.shape[1:3]
    assert width * actual.pixel_aspect == height == 90


@pytest.mark.parametrize("mode", [["--overlay", "--opacity", 0], ["--aspect", "1:1"]], ids=str)
@pytest.mark.parametrize(
    "color",
    [
        {},
        {"colorspace": 1, "color_range": 1, "color_primaries": 1, "color_trc": 1},
        {"colorspace": 5, "color_range": 2},
        {"colorspace": 9, "color_primaries": 9, "color_trc": 14, "pix_fmt": "yuv420p10le"},
        {"pix_fmt": "yuv444p"},
    ],
    ids=["untagged", "BT.709", "full range", "10-bit BT.2020", "4:4:4"],
)
def test_video_preserves_colors_and_color_tags(mode, color):
    source = decode_video(encode_video("in.mp4", make_moving_disk_frames(3), **color))
    actual = convert_video("in.mp4", *mode)
    for tag in ("colorspace", "color_primaries", "color_trc"):
        assert getattr(actual.frames[0], tag) == getattr(source.frames[0], tag)
    before, after = (
        np.median(p[match_color(p, RED)], axis=0) for p in (source.pixels, actual.pixels)
    )
    assert_allclose(after, before, atol=4)
    assert actual.frames[0].format.name in ("yuv420p", "yuvj420p")


@parametrize_modes
@pytest.mark.parametrize(
    ("shape", "expected"),
    [((91, 161), (90, 160)), ((90, 161), (90, 160)), ((3, 5), (2, 4)), ((1, 1), (2, 2))],
)
def test_video_crops_odd_dimensions_to_even(mode, shape, expected):
    frames = [draw_disk(make_texture(100, 170), 80)[: shape[0], : shape[1]]] * 3
    actual = convert_video(encode_video("in.mov", frames, "png", pix_fmt="rgb24"), *mode)
    assert actual.frames[0].format.name == "yuv420p"
    assert actual.pixels.shape[:3] == (3, expected[0], expected[0 if "1:1" in mode else 1])


@pytest.mark.parametrize("mode", [["--overlay", "--opacity", 0], ["--aspect", "61:41"]], ids=str)
def test_video_does_not_resample_odd_dimensions(mode):
    noise = np.random.default_rng(0).integers(0, 256, (41, 61, 1), np.uint8).repeat(3, 2)
    actual = convert_video(
        encode_video("in.mov", [noise], "png", pix_fmt="rgb24"), *mode, "--crf", 1
    )
    assert np.abs(actual.pixels[0].astype(int) - noise[:40, :60]).mean() < 2


def encode_hdr_signal(pixels, transfer):
    """The BT.2100 signal with the light of the SDR `pixels`, in which over 255 is a highlight."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * (pixels / 255) ** 2.4 @ np.transpose(to_bt2020)
    if transfer == "PQ":
        power = (nits / 10_000) ** (1305 / 8192)
        signal = ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        light = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-1 / 6)
        high = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 0.1)) + 0.55991073
        signal = np.where(light < 1 / 12, np.sqrt(3 * light), high)
    return np.rint(65535 * signal).astype(np.uint16)


@pytest.mark.parametrize("mode", [["--overlay", "--opacity", 0], ["--aspect", "7:1"]], ids=str)
@pytest.mark.parametrize(("transfer", "code"), [("PQ", 16), ("HLG", 18)])
def test_video_tone_maps_hdr_to_bt709(mode, transfer, code):
    midtones = [(30, 30, 30), (120, 120, 120), (200, 150, 120), (70, 140, 90)]
    highlights = [(level,) * 3 for level in (255, 330, 480)]
    patches = np.array([midtones + highlights]).repeat(16, 0).repeat(16, 1)
    tags = BT2020_TAGS | {"color_trc": code}
    actual = convert_video(
        encode_video("in.mp4", [encode_hdr_signal(patches, transfer)] * 2, **tags), *mode
    )
    first = actual.frames[0]
    assert (first.format.name, first.colorspace, first.color_primaries) == ("yuv420p", 1, 1)
    assert first.color_trc == 1
    displayed = actual.pixels[1, 8, 8::16].astype(int)
    assert_allclose(displayed[:4], midtones, atol=5 if transfer == "PQ" else 7)
    assert 220 < displayed[4, 1] < displayed[5, 1] < displayed[6, 1]


@pytest.mark.parametrize(("transfer", "code"), [("PQ", 16), ("HLG", 18)])
def test_tone_mapping_preserves_saturated_colors(transfer, code):
    colors = [(231, 199, 31), (220, 40, 40), (40, 60, 220), (40, 200, 60)]
    patches = np.array([colors]).repeat(16, 0).repeat(16, 1)
    encode_video("in.mp4", [encode_hdr_signal(patches, transfer)], color_trc=code, **BT2020_TAGS)
    actual = convert_video("in.mp4", "--aspect", "4:1", "--crf", 1)
    assert_allclose(actual.pixels[0, 8, 8::16], colors, atol=8)


def test_tone_mapping_uses_one_peak_for_all_frames():
    frames = np.full((3, 32, 32, 3), 255)
    frames[2, :8] = 480
    encode_video("in.mp4", list(encode_hdr_signal(frames, "PQ")), color_trc=16, **BT2020_TAGS)
    actual = convert_video("in.mp4", "--aspect", "1:1").pixels[..., 1]
    assert np.ptp(actual[:, 24, 16]) <= 1
    assert actual[2, 24, 16] < 240 < actual[2, 3, 16]


@pytest.mark.parametrize(
    ("shape", "size", "matrix"), [((720, 1280), "48x48", 1), ((90, 160), "720x720", 6)]
)
def test_resized_untagged_video_is_tagged_with_implied_matrix(shape, size, matrix):
    frame = make_frame(
        np.full((*shape, 3), RED, np.uint8), {"pix_fmt": "yuv420p", "colorspace": matrix}
    )
    frame.colorspace = 2
    actual = convert_video(encode_video("in.mp4", [frame]), "--size", size)
    assert actual.frames[0].colorspace == matrix
    assert matrix != 1 or actual.frames[0].color_primaries == actual.frames[0].color_trc == 1
    assert_allclose(actual.pixels[0, 20, 20], RED, atol=4)


@pytest.mark.parametrize("target", ["out.mp4", "out.webm"])
@pytest.mark.parametrize("pix_fmt", ["gray", "gray16be", "ya8", "rgb24"])
def test_gray_and_rgb_video_becomes_limited_range_bt709(pix_fmt, target):
    frame = np.zeros((32, 32, 3), np.uint8)
    frame[16:] = 255
    encode_video("in.apng", [frame] * 2, "apng", pix_fmt=pix_fmt)
    actual = convert_video("in.apng", "--aspect", "1:1", target=target)
    assert (actual.frames[0].colorspace, actual.frames[0].color_range) == (1, 1)
    assert_allclose(actual.pixels[0, [4, 28], 16, 0], [0, 255], atol=3)


def test_video_converts_matrix_and_range_that_change_midstream():
    frames = [np.full((32, 32, 3), RED, np.uint8)] * 2
    first = encode_video("a.ts", frames, colorspace=6, color_range=1)
    second = encode_video("b.ts", frames, colorspace=1, color_range=2)
    actual = convert_video(concatenate_files("in.ts", first, second), "--aspect", "1:1")
    assert_allclose(actual.pixels[:, 16, 16], [RED] * 4, atol=4)


def add_clean_aperture(path, width, height):
    """Append a centered `clap` box to the sample description of a MOV file's only track."""
    data = Path(path).read_bytes()
    box = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, 0, 1, 0, 1)
    end = data.rindex(b"stts") - 4
    data = bytearray(data[:end] + box + data[end:])
    for name in (b"avc1", b"stsd", b"stbl", b"minf", b"mdia", b"trak", b"moov"):
        start = data.rindex(name, 0, end) - 4
        data[start : start + 4] = (int.from_bytes(data[start : start + 4]) + len(box)).to_bytes(4)
    Path(path).write_bytes(data)


@pytest.mark.parametrize(
    ("mode", "expected_shape"),
    [([], (70, 120)), (["--overlay", "--opacity", 0], (70, 120)), (["--aspect", "1:1"], (70, 70))],
    ids=str,
)
def test_video_applies_clean_aperture(mode, expected_shape):
    frame = np.full((90, 160, 3), BLUE, np.uint8)
    frame[10:80, 20:140] = draw_disk(make_texture(70, 120), 15)
    add_clean_aperture(encode_video("in.mov", [frame] * 2), 120, 70)
    actual = convert_video("in.mov", *mode).pixels
    assert actual.shape[1:3] == expected_shape
    assert not match_color(actual, BLUE).any()


def encode_transparent_video(name, codec, pix_fmt, **settings):
    """An opaque red disk at (40, 32), on blue that is fully transparent."""
    frame = np.full((64, 96, 4), (*BLUE, 0), np.uint8)
    frame[make_disk_mask((64, 96), 40, 32)] = (*RED, 255)
    options = {"auto-alt-ref": "0"} if "vpx" in codec else {}
    return encode_video(name, [frame] * 2, codec, pix_fmt=pix_fmt, options=options, **settings)


@pytest.mark.parametrize("mode", [["--overlay", "--opacity", 0], ["--size", "48x48"]], ids=str)
@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("in.webm", "libvpx-vp9", "yuva420p"),
        ("in.mkv", "libvpx", "yuva420p"),
        ("in.mov", "prores_ks", "yuva444p10le"),
        ("in.apng", "apng", "rgba"),
    ],
)
def test_video_flattens_alpha_for_opaque_output(name, codec, pix_fmt, mode):
    actual = convert_video(encode_transparent_video(name, codec, pix_fmt), *mode).pixels
    assert match_color(actual, RED).sum() > 300
    assert_allclose(actual[:, 2, 2], 128 if "--overlay" in mode else 0, atol=4)


@pytest.mark.parametrize("mode", [["--aspect", "1:1"], ["--size", "48x48"]], ids=str)
def test_reframing_keeps_alpha_in_webm_and_erases_hidden_colors(mode):
    convert_video(encode_transparent_video("in.apng", "apng", "rgba"), *mode, target="out.webm")
    actual = decode_rgba("out.webm")
    assert_array_equal(actual[:, 2, 2] > 4, False)
    assert match_color(actual, (*RED, 255)).sum(axis=(1, 2)).min() > 200
    assert not match_color(actual[..., :3], BLUE).any()


def test_alpha_decoder_keeps_rotation():
    encode_transparent_video("in.webm", "libvpx-vp9", "yuva420p", rotation=[90])
    assert convert_video("in.webm").frames[0].rotation == 90


def make_interlaced_frame(first, second, parity):
    """A frame that is flagged as interlaced, with one field from each of two images."""
    interleaved = first.copy()
    interleaved[parity == "tff" :: 2] = second[parity == "tff" :: 2]
    frame = av.VideoFrame.from_ndarray(interleaved, "rgb24").reformat(format="yuv420p")
    frame.time_base = Fraction(1, 25)
    return FilterChain(f"setfield={parity}")(frame)[0]


@pytest.mark.parametrize("parity", ["tff", "bff"])
@pytest.mark.parametrize(
    "starts_progressive", [False, True], ids=["from the start", "after progressive frames"]
)
def test_video_deinterlaces_interlaced_frames(parity, starts_progressive):
    fields = [draw_disk(np.zeros((64, 160, 3), np.uint8), x, color=255) for x in range(20, 140, 10)]
    frames = [make_interlaced_frame(*fields[i : i + 2], parity) for i in range(0, 12, 2)]
    parts = [encode_video("a.ts", fields[:1] * 6)] if starts_progressive else []
    parts.append(encode_video("b.ts", frames, flags=av.codec.context.Flags.interlaced_dct))
    actual = convert_video(concatenate_files("in.ts", *parts), "--aspect", "160:64")
    assert_allclose(actual.times, np.arange(6 * len(parts)) / 25)
    assert not any(frame.interlaced_frame for frame in actual.frames)
    errors = np.abs(actual.pixels[-6:].astype(int) - fields[::2]) > 128
    combed = np.abs(decode_video("b.ts").pixels.astype(int) - fields[::2]) > 128
    assert errors.sum() < combed.sum() / 5


@pytest.mark.parametrize("name", ["in.h264", "in.ts"])
@pytest.mark.parametrize(
    ("shape", "pixel_aspect"), [((180, 320), 1), ((160, 90), 1), ((60, 240), 1), ((90, 160), 2)]
)
def test_video_fits_changed_geometry_to_first_frame_without_stretching(name, shape, pixel_aspect):
    disk = draw_disk(make_texture(shape[0], pixel_aspect * shape[1]), shape[1] // 2, radius=24)
    suffix = Path(name).suffix
    first = encode_video(f"a{suffix}", make_moving_disk_frames(4))
    second = encode_video(
        f"b{suffix}", [disk[:, ::pixel_aspect]] * 4, sample_aspect_ratio=Fraction(pixel_aspect)
    )
    actual = convert_video(concatenate_files(name, first, second), "--aspect", "16:9").pixels
    assert actual.shape == (8, 90, 160, 3)
    for frame in match_color(actual, RED):
        assert frame.any(axis=0).sum() == pytest.approx(frame.any(axis=1).sum(), abs=2)


def test_overlay_video_matches_overlay_function_when_large_and_rotated():
    stored = np.rot90(draw_disk(make_texture(128, 72), 20, 30)).repeat(8, 0).repeat(8, 1)
    upright = np.rot90(decode_video(encode_video("in.mp4", [stored], rotation=[-90])).pixels[0], -1)
    actual = np.rot90(convert_video("in.mp4", "--overlay").pixels[0], -1)
    assert np.abs(actual - popout.overlay(upright, popout.subject(upright)).astype(int)).mean() < 3


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", [None, (7, 5)])
def test_npy_output_matches_stream_on_upright_frames(shape, threads):
    source = decode_video(encode_video("in.mp4", make_moving_disk_frames(7), rotation=[90]))
    flags = ["--method", "attention", "--threads", threads, *(["--shape", "7,5"] if shape else [])]
    assert run_cli("video", "in.mp4", "-o", "maps.npy", *flags) == 0
    stream = popout.Stream("attention", shape=shape)
    expected = np.array([stream.update(np.rot90(frame)) for frame in source.pixels])
    assert_array_equal(np.load("maps.npy"), expected, strict=True)


def test_npy_output_uses_constant_memory():
    encode_video("in.mp4", [make_texture(16, 16)] * 40)
    tracemalloc.start()
    try:
        assert (
            run_cli("video", "in.mp4", "-o", "maps.npy", "--shape", "250,250", "--threads", 2) == 0
        )
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak - kept < np.load("maps.npy").nbytes / 4

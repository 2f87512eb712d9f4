"""`popout video --cutout` and the background flags write the frames of `Stream.cutout`."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.video.reformatter import Interpolation
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import correlate1d, map_coordinates

import popout
from popout import _core
from popout._video import yuv
from popout._video.cutout import CutoutRenderer
from support.clips import (
    BLUE,
    RED,
    convert_video,
    decode_rgba,
    decode_video,
    draw_disk,
    encode_video,
    make_disk_mask,
    make_moving_disk_frames,
    make_texture,
    match_color,
    read_audio_samples,
)
from support.files import read_directory, run_cli

pytestmark = pytest.mark.usefixtures("in_temporary_directory")

GREEN = (0, 200, 0)


def encode_lossless(frames, **settings):
    return encode_video("in.mov", frames, "png", pix_fmt="rgb24", **settings)


def compute_cutouts(frames, model="fast", **options):
    stream = popout.Stream(model=model)
    return np.array([stream.cutout(frame, **options) for frame in frames])


def write_png_frames(*flags):
    assert run_cli("video", "in.mov", "-o", "frames", "--threads", 2, *flags) == 0
    return np.array([popout.read_image(path) for path in sorted(Path("frames").iterdir())])


@pytest.mark.parametrize(("target", "codec"), [("out.webm", "vp9"), ("out.mov", "prores")])
def test_cutout_writes_alpha_with_audio_and_timestamps(target, codec):
    frames, times = make_moving_disk_frames(5), [0, 33, 50, 120, 160]
    encode_lossless(frames, times=times, audio=["aac"])
    assert_allclose(
        convert_video("in.mov", "--cutout", target=target).times, np.divide(times, 1000)
    )
    assert np.abs(np.fft.rfft(read_audio_samples(target)[2], 48_000)).argmax() == 440
    with av.open(target) as container:
        assert container.streams.video[0].name == codec
        assert codec != "prores" or container.streams.video[0].profile == "4444"
    actual, expected = decode_rgba(target).astype(int), compute_cutouts(frames)
    assert np.abs(actual - expected)[..., 3].mean() < 1
    assert_allclose(actual[0, 45, 40], (*RED, 255), atol=5)
    # A player that ignores alpha must not show the background.
    assert actual[:, :, 100:].max() < 8


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--cutout"], {}),
        (["--cutout", "--model", "accurate"], {"model": "accurate"}),
        (["--cutout", "--outline", 3, "--feather", 1], {"outline": 3, "feather": 1}),
        (["--background-blur", 0.05], {"background_blur": 0.05}),
    ],
    ids=str,
)
def test_directory_output_equals_stream_cutout(flags, options):
    frames = make_moving_disk_frames(2, (91, 161))
    encode_lossless(frames)
    assert_array_equal(write_png_frames(*flags), compute_cutouts(frames, **options))
    assert sorted(read_directory(Path("frames"))) == ["000001.png", "000002.png"]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--background", "0,200,0"], {"background": GREEN}),
        (["--cutout", "--background", "0,200,0"], {"background": GREEN}),
        (["--background-image", "image.png"], {"background_image": "image.png"}),
        (["--background-blur", 0.05], {"background_blur": 0.05}),
    ],
    ids=str,
)
def test_background_flags_write_opaque_h264(flags, options):
    Image.fromarray(make_texture(30, 40, background=BLUE)).save("image.png")
    frames = make_moving_disk_frames(3)
    actual = convert_video(encode_lossless(frames), *flags, "--crf", 5, target="out.mov")
    assert (actual.frames[0].format.name, actual.frames[0].colorspace) == ("yuv420p", 1)
    assert np.abs(actual.pixels.astype(int) - compute_cutouts(frames, **options)).mean() < 2.5
    assert np.abs(actual.pixels.astype(int) - frames).mean() > 6


def test_background_replacement_preserves_luma_of_subject():
    source = decode_video(encode_video("in.mp4", make_moving_disk_frames(1), colorspace=1))
    actual = convert_video("in.mp4", "--background", "white", "--crf", 1)
    errors = actual.frames[0].to_ndarray().astype(int) - source.frames[0].to_ndarray()
    assert abs(errors[:90][make_disk_mask((90, 160), 40, 45, 8)].mean()) < 0.5


@pytest.mark.parametrize(("matrix", "color_range"), [(1, 1), (2, 1), (5, 2), (9, 1)])
def test_yuv_conversion_matches_ffmpeg_on_flat_colors(matrix, color_range):
    flags = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    for color in (RED, GREEN, BLUE, (255, 255, 255)):
        rgb = av.VideoFrame.from_ndarray(np.full((16, 16, 3), color, np.uint8), "rgb24")
        rgb.time_base = Fraction(1, 25)
        encoded = yuv.convert_to_yuv420(rgb, matrix, color_range)
        expected = encoded.to_ndarray(format="rgb24", interpolation=flags)
        assert_allclose(expected[8, 8].astype(int), color, atol=1)
        assert_allclose(yuv.convert_to_rgb(encoded).to_ndarray().astype(int), expected, atol=1)


@pytest.mark.simd
@pytest.mark.parametrize(("height", "width"), [(2, 2), (6, 150), (4, 258)])
def test_yuv_kernels_match_numpy(height, width):
    rng = np.random.default_rng(0)
    rgb, matrix = rng.integers(0, 256, (height, width, 3), np.uint8), rng.normal(0.3, 0.5, (3, 4))
    planes = [np.zeros((height // scale, width // scale), np.uint8) for scale in (1, 2, 2)]
    _core.convert_rgb_to_yuv420(rgb, matrix, planes)
    luma, *chroma = np.moveaxis(rgb @ matrix[:, :3].T + matrix[:, 3], 2, 0)
    chroma = [correlate1d(c[::2] + c[1::2], [1, 2, 1], mode="nearest")[:, ::2] / 8 for c in chroma]
    for actual, expected in zip(planes, [luma, *chroma], strict=True):
        assert_allclose(actual, expected.clip(0, 255), atol=0.501)

    rows, columns = np.mgrid[:height, :width] / 2
    chroma = [map_coordinates(p, [rows - 0.25, columns], float, 1, "nearest") for p in planes[1:]]
    expected = np.dstack([planes[0], *chroma]) @ matrix[:, :3].T + matrix[:, 3]
    assert_allclose(_core.convert_yuv420_to_rgb(planes, matrix), expected.clip(0, 255), atol=0.501)


def test_reframing_combines_with_accurate_cutout():
    (frame,) = frames = make_moving_disk_frames(1)
    encode_lossless(frames)
    (actual,) = write_png_frames("--cutout", "--aspect", "1:1", "--model", "accurate")
    ((left, _, right, _),) = popout.plan_reframing(frames, 1)
    (expected,) = compute_cutouts([frame[:, left:right]], "accurate")
    assert np.abs(actual.astype(int) - expected).mean() < 2


def test_reframed_background_image_is_static_and_covers_output():
    image = np.full((90, 50, 3), BLUE, np.uint8)
    image[:, 25:] = GREEN
    Image.fromarray(image).save("image.png")
    encode_lossless(make_moving_disk_frames(12, start=30, step=6))
    actual = write_png_frames("--aspect", "9:16", "--background-image", "image.png")
    assert_array_equal(actual[:, :20], [image[:20]] * 12)
    assert match_color(actual, RED).sum(axis=(1, 2)).min() > 300


@pytest.mark.parametrize("mode", [[], ["--aspect", "1:1"]], ids=str)
def test_cutout_is_upright_with_square_pixels(mode):
    upright = draw_disk(make_texture(120, 180), 50, 40, radius=20)
    stored = np.rot90(upright[::2], -1)
    encode_video("in.mp4", [stored], rotation=[90], sample_aspect_ratio=Fraction(2))
    actual = convert_video("in.mp4", "--cutout", *mode, target="out.mov")
    assert (actual.frames[0].rotation, actual.pixel_aspect) == (0, 1)
    is_opaque = decode_rgba("out.mov")[0, ..., 3] > 127
    assert is_opaque.shape == (120, 120 if mode else 180)
    rows, columns = np.nonzero(is_opaque)
    assert_allclose([rows.mean(), np.ptp(rows), np.ptp(columns)], 40, atol=3)


def test_cutout_keeps_transparent_input_pixels_transparent():
    frame = np.dstack([draw_disk(make_texture(90, 160), 80, radius=24), np.full((90, 160), 255)])
    frame[:45, :, 3] = 0
    encode_video("in.mov", [frame.astype(np.uint8)], "png", pix_fmt="rgba")
    (actual,) = write_png_frames("--cutout")
    assert not actual[:45].any()
    assert actual[55, 80].tolist() == [*RED, 255]


def test_directory_output_replaces_old_sequence_only_with_overwrite(capfd):
    encode_lossless(make_moving_disk_frames(3), audio=["aac"])
    write_png_frames("--cutout")
    assert "audio and subtitles are omitted" in capfd.readouterr().err
    Path("frames/notes.txt").write_text("kept")
    encode_lossless(make_moving_disk_frames(2))
    command = "video", "in.mov", "-o", "frames", "--cutout"
    assert run_cli(*command) == 1
    assert run_cli(*command, "--overwrite", "--background-image", "frames/000001.png") == 1
    assert "is an input" in capfd.readouterr().err
    assert run_cli(*command, "--overwrite") == 0
    assert sorted(read_directory(Path("frames"))) == ["000001.png", "000002.png", "notes.txt"]


def test_directory_output_is_not_created_after_keyboard_interrupt(monkeypatch):
    original_call = CutoutRenderer.__call__

    def raise_interrupt(self, frame):
        if frame.time > 0.05:
            raise KeyboardInterrupt
        return original_call(self, frame)

    monkeypatch.setattr(CutoutRenderer, "__call__", raise_interrupt)
    encode_lossless(make_moving_disk_frames(3))
    assert run_cli("video", "in.mov", "-o", "new/frames", "--cutout", "--threads", 1) == 130
    assert [path.name for path in Path().iterdir()] == ["in.mov"]

"""`popout video --aspect` and `plan_reframing` follow the subject, and jump only at cuts."""

import json
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from conftest import EXAMPLES
from popout._stream import CropStream
from popout._video.window_path import POSITION_COUNT, plan_window_path
from support.clips import (
    BLUE,
    RED,
    decode_video,
    draw_disk,
    encode_video,
    make_disk_mask,
    make_moving_disk_frames,
    make_texture,
    match_color,
)
from support.files import run_cli


@pytest.fixture
def compute_boxes(tmp_path, capfd):
    def run(frames, *flags, **settings):
        source = encode_video(tmp_path / "in.mp4", frames, **settings)
        assert run_cli("video", source, "--json", "--threads", 1, *flags) == 0
        lines = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
        assert [line["time"] for line in lines] == [i / 25 for i in range(len(frames))]
        return np.array([line["box"] for line in lines])

    return run


@pytest.fixture
def reframe(compute_boxes, tmp_path):
    def run(frames, aspect="9:16", **settings):
        """Return the output's pixels, and the left edge of each frame's box."""
        boxes = compute_boxes(frames, "--aspect", aspect, "-o", tmp_path / "out.mp4", **settings)
        return decode_video(tmp_path / "out.mp4").pixels, boxes[:, 0]

    return run


def compute_kept_fractions(windows, frames, color=RED):
    return match_color(windows, color).sum(axis=(1, 2)) / match_color(np.array(frames), color).sum(
        axis=(1, 2)
    )


@pytest.mark.parametrize(("count", "step"), [(56, 2), (23, 5)])
def test_window_follows_moving_subject_smoothly(reframe, count, step):
    frames = make_moving_disk_frames(count, start=25, step=step)
    windows, lefts = reframe(frames)
    assert windows.shape == (count, 90, 50, 3)
    assert compute_kept_fractions(windows, frames).min() > 0.85
    steps = np.diff(lefts)
    assert 0 <= steps.min() <= steps.max() <= step + 1
    assert np.abs(np.diff(steps)).max() <= 1


def test_window_is_static_under_subject_jitter(reframe):
    frames = [draw_disk(make_texture(90, 160), 110 + round(3 * np.sin(i / 2))) for i in range(40)]
    windows, lefts = reframe(frames)
    assert np.ptp(lefts) == 0
    assert lefts[0] + 25 == pytest.approx(110, abs=4)
    assert compute_kept_fractions(windows, frames).min() > 0.85


@pytest.mark.parametrize("cut", [7, 8])
def test_window_jumps_only_at_scene_cut(reframe, cut):
    first = draw_disk(make_texture(90, 160), 35)
    second = draw_disk(make_texture(90, 160, seed=1, background=(190, 180, 140)), 125, color=BLUE)
    frames = [first] * cut + [second] * 8
    windows, lefts = reframe(frames)
    assert_array_equal(np.flatnonzero(np.diff(lefts)), [cut - 1])
    assert compute_kept_fractions(windows[:cut], frames[:cut]).min() > 0.85
    assert compute_kept_fractions(windows[cut:], frames[cut:], BLUE).min() > 0.85


@pytest.mark.parametrize("radius", [8, 14])
@pytest.mark.parametrize("pan", [0, 1])
def test_window_jumps_at_cuts_with_same_background(compute_boxes, pan, radius):
    background = make_texture(90, 210)
    positions = [(35, 125)[i // 15 % 2] + i % 2 for i in range(45)]
    frames = [
        draw_disk(background[:, pan * i :][:, :160], x, radius=radius)
        for i, x in enumerate(positions)
    ]
    left, _, right, _ = compute_boxes(frames, "--aspect", "9:16").T
    assert_array_equal(np.flatnonzero(np.abs(np.diff(left)) > 2), [14, 29])
    assert np.all((left < np.subtract(positions, radius)) & (right > np.add(positions, radius)))


def test_shot_detector_ignores_captions_and_repeated_frames(compute_boxes):
    frames = [
        frame.copy() for frame in make_moving_disk_frames(12, start=30, step=8) for _ in range(3)
    ]
    for frame in frames[20:]:
        frame[80:86, 20:140] = 0
    assert np.abs(np.diff(compute_boxes(frames, "--aspect", "9:16")[:, 0])).max() <= 5


def test_shot_detector_ignores_dropped_frames(compute_boxes):
    background = make_texture(90, 160)
    frames = [draw_disk(background, 30 + 2 * i) for i in (*range(20), *range(24, 44))]
    assert np.abs(np.diff(compute_boxes(frames, "--aspect", "9:16")[:, 0])).max() <= 4


def test_shot_detector_ignores_flash(reframe):
    # The subject changes sides during the flash, so a false cut would make the window jump.
    background = make_texture(90, 160, contrast=25)
    frames = (
        [draw_disk(background, 35)] * 20
        + [np.full_like(background, 255)]
        + [draw_disk(background, 125)] * 20
    )
    _, lefts = reframe(frames)
    assert lefts[-1] - lefts[0] > 70
    assert abs(lefts[21] - lefts[19]) < 20


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_reframing_uses_display_orientation(reframe, degrees, mirrored):
    frames = [draw_disk(make_texture(90, 160), 35)] * 4
    stored = [np.rot90(frame[:, ::-1] if mirrored else frame, -degrees // 90) for frame in frames]
    windows = np.rot90(reframe(stored, rotation=[degrees, mirrored])[0], degrees // 90, (1, 2))
    assert windows.shape[1:3] == (90, 50)
    assert compute_kept_fractions(windows, frames).min() > 0.85


@pytest.mark.parametrize("aspect", ["9:16", "4:1"])
@pytest.mark.parametrize("rotation", [[0], [90], [180], [-90], [0, True], [90, True]], ids=str)
def test_json_boxes_match_crops_of_upright_frame(compute_boxes, tmp_path, rotation, aspect):
    degrees, mirrored = (*rotation, False)[:2]
    upright = draw_disk(make_texture(91, 161, contrast=25), 35, 25)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90)
    flags = "--aspect", aspect, "-o", tmp_path / "out.mp4", "--crf", 1
    ((left, top, right, bottom),) = compute_boxes(
        [stored], *flags, rotation=rotation, pix_fmt="yuv444p"
    )
    window = np.rot90(decode_video(tmp_path / "out.mp4").pixels[0], degrees // 90).astype(int)
    errors = (window[:, ::-1] if mirrored else window) - upright[top:bottom, left:right]
    assert np.median(np.abs(errors)) <= 2
    assert left < 35 < right
    assert top < 25 < bottom


def test_json_prints_full_frame_without_output_when_aspect_matches(compute_boxes, tmp_path):
    assert (
        compute_boxes(make_moving_disk_frames(2), "--size", "32x18").tolist()
        == [[0, 0, 160, 90]] * 2
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.mp4"]


@pytest.mark.parametrize(
    "settings", [{}, {"rotation": [90]}, {"sample_aspect_ratio": Fraction(3, 2)}], ids=str
)
@pytest.mark.parametrize("size", ["108x192", "109x193"])
def test_size_is_in_square_display_pixels(compute_boxes, tmp_path, settings, size):
    is_rotated = "rotation" in settings
    frames = [np.rot90(draw_disk(make_texture(90, 160), 35), -is_rotated)] * 2
    compute_boxes(frames, "--size", size, "-o", tmp_path / "out.mp4", **settings)
    actual = decode_video(tmp_path / "out.mp4")
    window = np.rot90(actual.pixels[0], is_rotated)
    assert (window.shape, actual.pixel_aspect) == ((192, 108, 3), 1)
    area = np.pi * (12 * 192 / 90) ** 2 * settings.get("sample_aspect_ratio", 1)
    assert match_color(window, RED).sum() == pytest.approx(area, rel=0.15)


@pytest.mark.parametrize("method", ["subject", "attention", "density", "contrast"])
def test_window_contains_head_with_each_method(compute_boxes, method):
    """The suit has more contrast than the face, which is in rows 16 to 45."""
    portrait = popout.read_image(EXAMPLES / "astronaut.jpg")[::4, ::4][:128, 20:92]
    ((_, top, _, bottom),) = compute_boxes([portrait], "--aspect", "4:3", "--method", method)
    assert top <= 16
    assert bottom >= 45


def test_window_follows_map_of_selected_method(compute_boxes, monkeypatch):
    """Of two equal disks, the window contains the one in the method's map."""

    class HalfMaskedStream(CropStream):
        def __init__(self, method, **options):
            super().__init__(method, **options)
            self.masked_half = int(method != "density")

        def update_with_crop_map(self, frame):
            maps = super().update_with_crop_map(frame)
            for values in maps:
                np.array_split(values, 2, axis=1)[self.masked_half][:] = 0
            return maps

    monkeypatch.setattr("popout._video.reframing.CropStream", HalfMaskedStream)
    frames = [draw_disk(draw_disk(make_texture(90, 160), 35), 125)]
    assert compute_boxes(frames, "--aspect", "9:16", "--method", "density")[0, 0] > 80
    assert compute_boxes(frames, "--aspect", "9:16", "--method", "contrast")[0, 2] < 80


def test_window_steps_vertically_in_portrait_video(reframe):
    frames = [frame.swapaxes(0, 1) for frame in make_moving_disk_frames(30, start=30, step=3)]
    windows, _ = reframe(frames, "16:9")
    assert windows.shape[1:3] == (50, 90)
    assert compute_kept_fractions(windows, frames).min() > 0.85


def add_bars(frame, left, top, right, bottom):
    return np.pad(frame, ((top, bottom), (left, right), (0, 0)))


def assert_boxes_inside(boxes, bounds):
    assert np.all(boxes[:, :2] >= bounds[:2])
    assert np.all(boxes[:, 2:] <= bounds[2:])


@pytest.mark.parametrize("degrees", [0, 90])
@pytest.mark.parametrize("bars", [(0, 14, 0, 14), (0, 8, 0, 22), (30, 0, 30, 0), (20, 12, 20, 12)])
def test_window_stays_inside_black_bars(compute_boxes, tmp_path, bars, degrees):
    frames = [add_bars(frame, *bars) for frame in make_moving_disk_frames(4, start=14, step=0)]
    stored = [np.rot90(frame, -degrees // 90) for frame in frames]
    flags = "--aspect", "9:16", "-o", tmp_path / "out.mp4"
    boxes = compute_boxes(stored, *flags, rotation=[degrees])
    assert_boxes_inside(boxes, (bars[0], bars[1], bars[0] + 160, bars[1] + 90))
    windows = np.rot90(decode_video(tmp_path / "out.mp4").pixels, degrees // 90, (1, 2))
    assert windows.shape[1:3] == (90, 50)
    assert not match_color(windows, (0, 0, 0)).any()
    assert compute_kept_fractions(windows, frames).min() > 0.85


def test_window_stays_inside_bars_with_fade_in_and_subtitles():
    frames = [add_bars(frame, 0, 20, 0, 20) for frame in make_moving_disk_frames(12)]
    for index, frame in enumerate(frames):
        frame[:] = frame * min(1, index / 6)
        frame[116:124, 30:130:2] = 255
    assert_boxes_inside(np.array(popout.plan_reframing(frames, 9 / 16)), (0, 20, 160, 110))


def test_window_uses_bars_of_each_scene(reframe):
    wide = draw_disk(make_texture(90, 160), 20)
    narrow = draw_disk(make_texture(90, 60, seed=1, background=(190, 180, 140)), 30)
    frames = [wide] * 6 + [add_bars(narrow, 50, 0, 50, 0)] * 6
    windows, _ = reframe(frames, "1:1")
    assert windows.shape[1:3] == (90, 90)
    assert not match_color(windows, (0, 0, 0)).any()
    assert compute_kept_fractions(windows, frames).min() > 0.85


@pytest.mark.parametrize("content", ["disk", "moving column", "horizon"])
def test_black_background_is_not_mistaken_for_bars(content):
    frames = np.zeros((8, 90, 160, 3), np.uint8)
    for index, frame in enumerate(frames):
        if content == "disk":
            frame[make_disk_mask((90, 160), 80, 45, 35)] = RED
        elif content == "moving column":
            frame[:, 50 + 3 * index :][:, :30] = RED
        else:
            frame[30:] = make_texture(60, 160)
    assert {(box.top, box.bottom) for box in popout.plan_reframing(frames, 9 / 16)} == {(0, 90)}


def test_plan_reframing_matches_command(compute_boxes, tmp_path):
    expected = compute_boxes(make_moving_disk_frames(20, start=25, step=5), "--aspect", "9:16")
    actual = popout.plan_reframing(iter(decode_video(tmp_path / "in.mp4").pixels), 9 / 16)
    assert all(isinstance(box, popout.Box) for box in actual)
    assert np.ptp(expected[:, 0]) > 40
    assert_allclose(actual, expected, atol=1)


def test_plan_reframing_accepts_reused_buffer_and_other_image_types():
    frames = make_moving_disk_frames(8, start=25, step=8)
    expected, buffer = popout.plan_reframing(frames, 1, threads=1), np.empty_like(frames[0])

    def refill_buffer():
        for frame in frames:
            buffer[:] = frame
            yield buffer

    assert popout.plan_reframing(refill_buffer(), 1, threads=2) == expected
    assert popout.plan_reframing(map(Image.fromarray, frames), 1) == expected
    assert popout.plan_reframing([frame / np.float32(255) for frame in frames], 1) == expected
    assert popout.plan_reframing([frames[0][..., 0]], 16 / 9) == [(0, 0, 160, 90)]
    assert popout.plan_reframing([], 1) == []


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"aspect": 0}, "aspect must be"),
        ({"aspect": np.nan}, "aspect must be"),
        ({"frame_rate": 0}, "frame_rate must be"),
        ({"threads": 0}, "threads must be"),
        ({"method": "other"}, "method"),
        ({"frames": "clip.mp4"}, "iterable of images"),
        ({"frames": [make_texture(8, 16), make_texture(8, 18)]}, "at index 1"),
    ],
)
def test_plan_reframing_rejects_invalid_arguments(arguments, expected_message):
    with pytest.raises((TypeError, ValueError), match=expected_message):
        popout.plan_reframing(**{"frames": [make_texture(8, 16)], "aspect": 1} | arguments)


def test_plan_window_path_is_independent_of_frame_rate():
    def sample_path(rate):
        times = (np.arange(6 * rate) + 0.5) / rate
        subject = 0.5 + 0.4 * np.sin(times)
        scores = np.exp(-(((np.linspace(0, 1, POSITION_COUNT) - subject[:, None]) / 0.2) ** 2))
        actual = plan_window_path(scores.astype(np.float32), np.full(len(times), 1 / rate), 0.7)
        assert np.abs(actual - subject).max() < 0.12
        return np.interp(np.arange(0.5, 6), times, actual)

    assert_allclose(sample_path(12), sample_path(120), atol=0.03)


def test_plan_window_path_centers_window_with_uniform_scores():
    assert_allclose(
        plan_window_path(np.zeros((9, POSITION_COUNT), np.float32), np.full(9, 0.04), 0.7), 0.5
    )

"""`Stream.cutout`: agreement with `cutout`, the temporal filter of the alpha, and backgrounds."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import popout
from popout.metrics import iou
from support.clips import draw_disk, make_disk_mask, make_moving_disk_frames, make_texture

SHAPE = (123, 171)  # not multiples of the filter's tile size


def compute_alphas(frames, **options):
    stream = popout.Stream()
    return np.array([stream.cutout(frame, **options)[..., 3] for frame in frames], int)


def compute_still_alphas(frames):
    return np.array([popout.cutout(frame, model="fast")[..., 3] for frame in frames], int)


def add_noise(frames):
    noise = np.random.default_rng(0).normal(0, 5, np.shape(frames))
    return (frames + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"background": "gold"},
        {"background_blur": 0.05},
        {"background_image": make_texture(20, 50, seed=3, contrast=60)},
        {"invert": True},
        {"feather": 2, "shadow": 4, "outline": 3, "outline_color": "blue"},
    ],
    ids=lambda options: ",".join(options),
)
def test_cutout_equals_still_cutout_for_static_scene(coffee, options):
    frame, stream = coffee[::3, ::3], popout.Stream()
    expected = popout.cutout(frame, model="fast", **options)
    for _ in range(3):
        assert_array_equal(stream.cutout(frame, **options), expected, strict=True)


@pytest.mark.parametrize("scale", [np.uint16(257), np.float32(1 / 600)])
def test_cutout_equals_still_cutout_for_high_bit_depth(coffee, scale):
    frame, stream = coffee[::3, ::3] * scale, popout.Stream()
    for _ in range(2):
        assert_array_equal(stream.cutout(frame), popout.cutout(frame, model="fast"))


def test_cutout_approximates_still_cutout_for_large_frame(coffee):
    frame = np.asarray(Image.fromarray(coffee).resize((1921, 1081)))
    actual, expected = compute_alphas([frame]), compute_still_alphas([frame])
    assert iou(actual[0] > 127, expected[0] > 127) > 0.995


def test_cutout_uses_model_of_stream(cat):
    frame = cat[::3, ::3]
    actual = popout.Stream(model="accurate").cutout(frame)
    assert_array_equal(actual, popout.cutout(frame, model="accurate"))


@pytest.mark.simd
@pytest.mark.parametrize(("step", "max_ratio"), [(0, 0.2), (7, 0.6)])
def test_cutout_reduces_flicker_along_motion(coffee, step, max_ratio):
    frames = add_noise([coffee[20:381, step * i : step * i + 531] for i in range(8)])

    def compute_flicker(alphas):
        aligned = [
            np.roll(alpha, step * i, axis=1)[:, 8 * step :] for i, alpha in enumerate(alphas)
        ]
        return np.abs(np.diff(aligned, axis=0)).mean()

    filtered, per_frame = compute_alphas(frames), compute_still_alphas(frames)
    assert compute_flicker(filtered) < max_ratio * compute_flicker(per_frame)


@pytest.mark.simd
@pytest.mark.parametrize("step", [1, 4, 13])
def test_cutout_leaves_no_trail_behind_moving_subject(step):
    centers = range(40, 40 + 8 * step, step)
    frames = [draw_disk(make_texture(*SHAPE), x, 60, radius=24) for x in centers]
    alpha = compute_alphas(add_noise(frames))[-1]
    assert alpha[make_disk_mask(SHAPE, centers[-1], 60, 22)].min() > 240
    assert alpha[~make_disk_mask(SHAPE, centers[-1], 60, 26)].max() < 15


def test_cutout_converges_to_still_cutout_after_noise_stops(coffee):
    frame = coffee[::4, ::4]
    alphas = compute_alphas([*add_noise([frame] * 2), *[frame] * 70])
    (expected,) = compute_still_alphas([frame])
    assert np.any(alphas[2] != expected)
    assert_array_equal(alphas[-1], expected)


@pytest.mark.parametrize("is_in_front", [True, False], ids=["hand", "passer-by"])
def test_cutout_keeps_static_speaker_beside_moving_object(is_in_front):
    scene = popout.read_image(Path(__file__).parents[2] / "examples/astronaut.jpg")[::2, ::2]
    speaker = popout.mask(scene, model="fast")
    coat = make_texture(256, 256, 2, (90, 90, 140))
    y, x = np.ogrid[:256, :256]
    frames = [scene]
    for i in range(6):
        if is_in_front:
            frames.append(draw_disk(scene, 40 + 4 * i, 120 - 4 * i, (220, 170, 140), radius=20))
        else:
            passerby = (abs(x - 236 + 4 * i) < 16) & (y > 30) & ~speaker
            frames.append(np.where(passerby[..., None], coat, scene))
    actual = compute_alphas(frames)[:, speaker].mean(axis=1) / 255
    per_frame = compute_still_alphas(frames)[:, speaker].mean(axis=1) / 255
    assert actual.min() > max(per_frame.min() - 0.01, 0.9)


def test_cutout_equals_still_cutout_after_discontinuity(cat, coffee):
    first, second = add_noise([coffee[:300:2, :450:2]] * 2)
    stream = popout.Stream()

    def assert_equals_still_cutout(frame, **options):
        stream.cutout(first)
        assert_array_equal(
            stream.cutout(frame, **options), popout.cutout(frame, model="fast", **options)
        )

    assert_equals_still_cutout(cat[::2, :450:2])  # a scene cut
    assert_equals_still_cutout(second[1:])  # a new size
    assert_equals_still_cutout(np.zeros_like(second))
    assert_equals_still_cutout(first, invert=True)
    stream.reset()
    assert_array_equal(stream.cutout(second), popout.cutout(second, model="fast"))


def test_cutout_alternates_with_update():
    stream = popout.Stream(shape=(9, 16))
    for i, frame in enumerate(make_moving_disk_frames(4)):
        expected = make_disk_mask(frame.shape, 40 + 3 * i, 45)
        if i == 1:
            assert stream.update(frame).shape == (9, 16)
        else:
            assert iou(stream.cutout(frame)[..., 3] > 127, expected) > 0.9
        assert stream.new_scene == (i == 0)


def test_cutout_never_exceeds_alpha_of_frame():
    frame = draw_disk(make_texture(*SHAPE), 80, radius=30)
    frames = np.array([np.dstack([frame, np.full(SHAPE, 255, np.uint8)])] * 3)
    frames[-1, 55:65, :, 3] = 40
    assert compute_alphas(frames)[-1, 55:65].max() == 40


def test_cutout_is_independent_of_thread_count_and_strides(coffee):
    frames = add_noise([coffee[:, 5 * i : 5 * i + 500] for i in range(3)])
    serial, parallel = popout.Stream(threads=1), popout.Stream(threads=3)
    for frame in frames:
        bgr = np.ascontiguousarray(frame[..., ::-1])
        assert_array_equal(parallel.cutout(bgr[..., ::-1]), serial.cutout(frame))


def test_cutout_follows_changes_of_background_image(tmp_path):
    (frame,) = make_moving_disk_frames(1)
    stream, path, array = popout.Stream(), tmp_path / "room.png", np.empty((20, 30, 3), np.uint8)
    for level in (10, 10, 200):
        array[:] = level
        assert stream.cutout(frame, background_image=array)[0, 0, 0] == level
    for level in (30, 220):
        Image.new("RGB", (30, 20), (level, 0, 0)).save(path)
        os.utime(path, (level, level))
        for width in (160, 160, 120):
            result = stream.cutout(frame[:, :width], background_image=path)
            assert (result.shape[1], result[0, 0, 0]) == (width, level)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"background": "no color"}, "background"),
        ({"background": "red", "background_blur": 0.1}, "mutually exclusive"),
        ({"feather": -1}, "feather"),
        ({"background_image": np.full((9, 9), np.nan)}, "NaN|nan|finite"),
    ],
)
def test_cutout_preserves_state_after_invalid_options(options, expected_message):
    frames = add_noise(make_moving_disk_frames(3))
    stream = popout.Stream()
    stream.cutout(frames[0])
    with pytest.raises(ValueError, match=expected_message):
        stream.cutout(frames[2], **options)
    assert_array_equal(stream.cutout(frames[1])[..., 3], compute_alphas(frames[:2])[1])


def test_cutout_rejects_other_methods(cat):
    with pytest.raises(ValueError, match="method is subject"):
        popout.Stream("density").cutout(cat)

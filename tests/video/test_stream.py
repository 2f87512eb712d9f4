"""`Stream`: temporal filtering, the motion logit and scene cuts."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import popout
from popout._stream import CropStream
from popout.metrics import iou
from support.clips import BLUE, draw_disk, make_disk_mask, make_moving_disk_frames, make_texture

METHODS = ["subject", "attention", "density", "contrast"]
for_each_method = pytest.mark.parametrize("method", METHODS)


def compute_stream_maps(frames, method="subject", **options):
    stream = popout.Stream(method, **options)
    return [stream.update(frame) for frame in frames]


def find_scene_starts(frames):
    stream = popout.Stream()
    return [i for i, frame in enumerate(frames) if stream.update(frame).size and stream.new_scene]


def add_noise(image, sigma, seed):
    noise = np.random.default_rng(seed).normal(0, sigma, image.shape)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def make_camouflaged_frames(count, pan):
    """Yield (frame, mask) of a disk moving over a like texture; `pan` is in pixels per frame."""
    background, foreground = (
        make_texture(90, 400, contrast=30),
        make_texture(90, 160, seed=1, contrast=30),
    )
    for i in range(count):
        mask = make_disk_mask((90, 160), 60 + 2 * i, 45, 20)
        view = background[:, pan * i : pan * i + 160]
        yield np.where(mask[..., None], np.roll(foreground, 2 * i, axis=1), view), mask


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *[(method, {}) for method in METHODS],
        ("subject", {"work_pixels": 40_000, "shape": (50, 700)}),
        ("attention", {"blur": 0.1, "normalize": False}),
        ("density", {"patch_size": 5, "color_space": "lab", "center_sigma": None}),
        ("contrast", {"patch_sizes": (8,), "shape": (9, 12), "threads": 1}),
    ],
)
def test_update_equals_still_map_for_static_scene(coffee, method, options):
    still = popout.saliency(coffee, method, **options)
    for saliency in compute_stream_maps([coffee] * 4, method, **options):
        assert saliency.dtype == np.float32
        assert_array_equal(saliency, still)


@for_each_method
def test_update_with_crop_map_adds_network_terms_to_saliency(cat, method):
    expected = popout.crop_map(cat)
    saliency, crop_map = CropStream(method, shape=expected.shape).update_with_crop_map(cat)
    assert np.abs(saliency - popout.saliency(cat, method, shape=expected.shape)).mean() < 0.05
    correlations = np.corrcoef([expected.ravel(), saliency.ravel(), crop_map.ravel()])[0]
    assert correlations[2] > correlations[1]


def test_update_with_crop_map_rejects_accurate_model(cat):
    with pytest.raises(ValueError, match="requires model fast"):
        CropStream(model="accurate").update_with_crop_map(cat)


def test_update_converges_to_still_map_after_motion_stops():
    frames = [frame for frame, _ in make_camouflaged_frames(6, pan=0)]
    maps = compute_stream_maps(frames + frames[-1:] * 80)
    still = popout.subject(frames[-1])
    assert np.abs(maps[5] - still).max() > 0.5
    assert_allclose(maps[-1], still, atol=1e-4)


@for_each_method
@pytest.mark.parametrize("sigma", [2, 12])
def test_update_halves_flicker_from_sensor_noise(cat, method, sigma):
    frames = [add_noise(cat, sigma, seed) for seed in range(8)]
    per_frame = [popout.saliency(frame, method) for frame in frames]
    filtered = compute_stream_maps(frames, method)
    assert (
        np.abs(np.diff(filtered, axis=0)).mean() < 0.5 * np.abs(np.diff(per_frame, axis=0)).mean()
    )


@pytest.mark.simd
@pytest.mark.parametrize("pan", [0, 5])
def test_update_finds_camouflaged_subject_from_residual_motion(pan):
    frames, masks = zip(*make_camouflaged_frames(6, pan), strict=True)
    assert iou(popout.subject(frames[-1]) > 0.5, masks[-1]) < 0.4
    assert iou(compute_stream_maps(frames)[-1] > 0.5, masks[-1]) > 0.7


def test_update_keeps_motion_logit_over_repeated_frames():
    frames, masks = zip(*make_camouflaged_frames(6, pan=0), strict=True)
    for saliency in compute_stream_maps(np.repeat(frames, 3, axis=0))[-3:]:
        assert iou(saliency > 0.5, masks[-1]) > 0.6


@pytest.mark.simd
def test_update_ignores_camera_pan():
    wide = draw_disk(make_texture(90, 260), 130, radius=18)
    frames = [wide[:, left : left + 160] for left in range(30, 70, 7)]
    assert iou(compute_stream_maps(frames)[-1] > 0.5, popout.subject(frames[-1]) > 0.5) > 0.95


@for_each_method
def test_update_does_not_lag_moving_subject(method):
    frames = make_moving_disk_frames(10, (240, 320), start=100, step=9)

    def compute_centroid(saliency):
        return np.average(np.arange(320), weights=(saliency**4).sum(axis=0))

    per_frame = popout.saliency(frames[-1], method)
    assert compute_centroid(compute_stream_maps(frames, method)[-1]) == pytest.approx(
        compute_centroid(per_frame), abs=4
    )


@for_each_method
def test_update_equals_still_map_after_scene_cut(cat, coffee, method):
    after = coffee[:300, :451]
    maps = compute_stream_maps([cat[:, ::-1], cat[:, ::-1], after], method)
    assert_array_equal(maps[-1], popout.saliency(after, method))


@for_each_method
def test_update_discards_intensity_range_at_scene_cut(cat, coffee, method):
    before, after = cat * 1.31 / 255 - 0.1, coffee[:300, :451] * 1.3 / 255 - 0.1
    maps = compute_stream_maps([before, after], method)
    assert_array_equal(maps[-1], popout.saliency(after, method))


@pytest.mark.parametrize(
    "degrade",
    [
        lambda image: np.pad(image, ((90, 90), (0, 0), (0, 0))),
        lambda image: image // 12,
        lambda image: add_noise(image.mean(axis=2), 15, seed=int(image.sum())),
    ],
    ids=["letterboxed", "dark", "gray and noisy"],
)
def test_new_scene_detects_cut_in_degraded_video(cat, coffee, degrade):
    frames = [degrade(cat[:, 4:]), degrade(cat[:, :-4]), degrade(coffee[:300, :447])]
    assert find_scene_starts(frames) == [0, 2]


@pytest.mark.parametrize(("x", "color"), [(130, (220, 30, 30)), (30, BLUE)])
def test_new_scene_detects_cut_on_uniform_background(x, color):
    background = np.full((120, 160, 3), 128, np.uint8)
    frames = [
        draw_disk(background, 30),
        draw_disk(background, 33),
        draw_disk(background, x, color=color),
    ]
    assert find_scene_starts(frames) == [0, 2]


@pytest.mark.simd
def test_new_scene_ignores_fast_pan_and_fade(coffee):
    assert find_scene_starts([coffee[:, left : left + 320] for left in range(0, 281, 70)]) == [0]
    assert find_scene_starts([coffee * gain / 255 for gain in (1, 0.8, 0.6, 0.4, 0.2, 0.5, 1)]) == [
        0
    ]


@for_each_method
def test_update_returns_zeros_for_blank_frame(cat, method):
    assert not compute_stream_maps([cat, np.zeros_like(cat)], method)[1].any()


@for_each_method
def test_update_discards_history_after_size_change_or_reset(method):
    frames = make_moving_disk_frames(4)
    stream = popout.Stream(method)
    for frame in frames[:2]:
        stream.update(frame)
    assert not stream.new_scene
    assert_array_equal(stream.update(frames[2][1:]), popout.saliency(frames[2][1:], method))
    stream.reset()
    assert_array_equal(stream.update(frames[3][1:]), popout.saliency(frames[3][1:], method))


def test_update_is_stable_for_out_of_range_floats():
    clean = make_moving_disk_frames(6, (120, 160))
    gains = 1 + 0.06 * (np.arange(6) % 2)
    frames = [(frame / 255 * 1.3 - 0.1) * gain for frame, gain in zip(clean, gains, strict=True)]
    for actual, expected in zip(
        compute_stream_maps(frames), compute_stream_maps(clean), strict=True
    ):
        assert iou(actual, expected > 0.5) > 0.9


def test_update_returns_zero_for_transparent_pixels():
    frames = [
        np.dstack([f, np.full(f.shape[:2], 255, np.uint8)])
        for f in make_moving_disk_frames(3, (240, 320))
    ]
    frames[-1][118:122, :, 3] = 0
    assert not compute_stream_maps(frames)[-1][118:122].any()


def test_update_retains_neither_frame_nor_map():
    frames = [
        add_noise(frame, 5, seed)
        for seed, frame in enumerate(make_moving_disk_frames(4, (240, 320)))
    ]
    stream, buffer = popout.Stream(), np.empty_like(frames[0])
    for frame, expected in zip(frames, compute_stream_maps(frames), strict=True):
        buffer[:] = frame
        saliency = stream.update(buffer)
        assert_array_equal(saliency, expected)
        saliency[:] = 9


@pytest.mark.parametrize("bad", [np.zeros((0, 4)), np.zeros((9, 9, 7)), np.full((90, 160), np.nan)])
def test_update_preserves_state_after_invalid_frame(bad):
    frames = make_moving_disk_frames(3)
    stream = popout.Stream()
    stream.update(frames[0])
    stream.update(frames[1])
    with pytest.raises(ValueError, match="image"):
        stream.update(bad)
    assert_array_equal(stream.update(frames[2]), compute_stream_maps(frames)[2])


@pytest.mark.parametrize(
    ("arguments", "error", "expected_message"),
    [
        ({"method": "motion"}, ValueError, "method must be one of"),
        ({"blur": 0.1}, TypeError, "unknown option 'blur'"),
        ({"method": "density", "patch_size": 4}, ValueError, "patch_size must be odd, got 4"),
        ({"work_pixels": 0}, ValueError, "work_pixels must be at least 1"),
        ({"threads": 0}, ValueError, "threads"),
        ({"shape": (0, 4)}, ValueError, "shape"),
    ],
)
def test_stream_rejects_invalid_options_on_construction(arguments, error, expected_message):
    with pytest.raises(error, match=expected_message):
        popout.Stream(**arguments)


def test_update_serializes_concurrent_calls(cat, coffee):
    stream = popout.Stream(threads=1)

    def update_repeatedly(image):
        for _ in range(15):
            assert_array_equal(stream.update(image), popout.subject(image))
        stream.reset()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(update_repeatedly, [cat, coffee]))


@pytest.mark.parametrize("function", [popout.Stream.update, popout.Stream.cutout])
def test_stream_uses_constant_memory(function):
    frames = make_moving_disk_frames(20)
    stream, sizes = popout.Stream(threads=1), []
    for _ in range(6):
        for frame in frames + frames[::-1]:
            function(stream, frame)
        sizes.append(psutil.Process().memory_info().rss)
    # One working plane kept for each frame would total 8 MB.
    assert sizes[-1] - sizes[1] < 4e6


@pytest.mark.simd
@settings(max_examples=60)
@given(st.sampled_from(METHODS), st.integers(1, 70), st.integers(1, 300), st.integers(0, 9))
def test_update_returns_unit_range_map_for_any_size(method, height, width, step):
    scene = make_texture(height + 1, width + 20, contrast=60)
    frames = [scene[:height, i * step : i * step + width] for i in range(3)]
    for saliency in compute_stream_maps(frames, method):
        assert saliency.shape == (height, width)
        assert 0 <= saliency.min() <= saliency.max() <= 1

"""Intensity normalization handles any scale and offset, and is continuous in both."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import popout
from popout import _core, reference

pytestmark = pytest.mark.simd

METHODS = ["subject", "attention", "density", "contrast"]


@pytest.fixture(scope="module")
def small_photo(coffee):
    return coffee[::3, ::3].copy()


@pytest.fixture(scope="module")
def photo(small_photo):
    return small_photo / np.float32(255)


def make_noise(shape=(90, 120, 3)):
    return np.random.default_rng(0).standard_normal(shape)


def compute_working_image(image):
    return _core.test_hooks.working_image(image, None)


def compute_display_image(image):
    return popout.overlay(image, [[0]], opacity=0)


def compute_correlation(a, b):
    return np.corrcoef(a.flat, b.flat)[0, 1]


def compute_soft_iou(a, b):
    """Return the soft IoU of two maps. `b` must contain a subject."""
    assert b.max() > 0.9
    return np.minimum(a, b).sum() / np.maximum(a, b).sum()


def add_outliers(image, value, count=1):
    corrupted = image.copy()
    y, x = np.random.default_rng(1).integers(image.shape[:2], size=(count, 2)).T
    corrupted[y, x] = value
    return corrupted


def resample_with_lanczos(image):
    """Upsample and downsample again, which causes overshoot."""
    height, width = image.shape[:2]
    planes = [Image.fromarray(plane) for plane in np.moveaxis(image, 2, 0)]
    for size in (width * 3 // 2, height * 3 // 2), (width, height):
        planes = [plane.resize(size, Image.Resampling.LANCZOS) for plane in planes]
    return np.dstack(planes)


VARIANTS = {
    "-1..1": lambda f: 2 * f - 1,
    "overshoot": lambda f: 1.06 * f,
    "hdr": lambda f: 4 * f,
    "dim": lambda f: 0.02 * f,
    "tiny": lambda f: 1e-20 * f,
    "percent": lambda f: 100 * f,
    "overshoot of 255": lambda f: 290 * f - 17,
    "offset": lambda f: f + 100,
    "just under black": lambda f: 0.01 * f - 0.03,
    "just over white": lambda f: 0.03 * f + 1,
    "half floats": lambda f: (0.05 * f + 0.2).astype(np.float16),
    "standardized": lambda f: (f - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225),
    "lanczos": resample_with_lanczos,
    "hot pixel": lambda f: add_outliers(f, 50),
    "dim, with hot pixels": lambda f: add_outliers(f / 1000, 1, count=20),
    "no-data values": lambda f: add_outliers(f, -9999, count=40),
    "thermal": lambda f: (29_000 + 300 * f).astype(np.uint16),
    "signed": lambda f: (3000 * f - 1000).astype(np.int16),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_normalization_removes_scale_offset_and_outliers(photo, variant):
    image = VARIANTS[variant](photo)
    actual = compute_working_image(image)
    assert_allclose(actual, reference.working_image(image, None).rgb, atol=3e-6)
    assert np.ptp(np.percentile(actual, [1, 99])) > 1 / 16
    assert compute_correlation(np.minimum(actual, np.percentile(actual, 99.5)), photo) > 0.95
    assert compute_soft_iou(popout.subject(image), popout.subject(photo)) > 0.85
    for method in METHODS[1:]:
        assert popout.saliency(image, method, work_pixels=4000).max() > 0.5


@pytest.fixture(scope="module")
def images_and_maps(photo, cat):
    y, x = np.indices((90, 120))
    disk = np.where((np.hypot(y - 50, x - 70) < 22)[..., None], (0.8, 0.2, 0.1), (0.3, 0.5, 0.6))
    images = photo, photo[..., 1], cat[::2, ::2] / 255, disk + 0.02 * make_noise()
    return [(image.astype(float), popout.subject(image)) for image in images]


@settings(max_examples=150)
@given(
    image_index=st.integers(0, 3),
    exponent=st.floats(-30, 30) | st.floats(-3, 3),
    offset_in_scales=st.floats(-1e6, 1e6) | st.floats(-2, 2),
    anchor=st.sampled_from([0, 0.5, 1, 100, 255]),
)
@example(image_index=0, exponent=-6, offset_in_scales=0, anchor=100)
def test_subject_is_invariant_to_scale_and_offset(
    images_and_maps, image_index, exponent, offset_in_scales, anchor
):
    image, expected = images_and_maps[image_index]
    scale = 10**exponent
    # float64 cannot represent an image whose range is much smaller than its offset.
    offset = offset_in_scales * scale + (anchor if exponent > -10 else 0)
    assert compute_soft_iou(popout.subject(image * scale + offset), expected) > 0.85


def test_stream_detects_subject_in_resampled_floats(photo):
    stream = popout.Stream()
    for shift in range(8):
        assert (
            stream.update(resample_with_lanczos(photo[:, shift : shift + 180].copy())).max() > 0.9
        )


def test_stream_keeps_intensity_range_until_scene_cut(photo, cat):
    def compute_second_map(first, second):
        stream = popout.Stream("contrast")
        stream.update(first)
        return stream.update(second)

    # Floats in 0..1 have a fixed range, so they give the expected result of clipping a highlight.
    first = photo.copy()
    first[:6, :12], first[:6, 12:24] = 0, 1
    second = 1000 * first
    second[:6, 12:24] = 1120
    assert_allclose(
        compute_second_map(1000 * first, second), compute_second_map(first, first), atol=2e-3
    )

    other = 1100.0 * cat[: photo.shape[0], : photo.shape[1]] / 255
    assert_array_equal(
        compute_second_map(1000 * first, other), popout.Stream("contrast").update(other)
    )


UNIFORM_IMAGES = {
    "float": 0.6 + 0.001 * make_noise(),
    "black": 0.001 * make_noise(),
    "white": 1 + 0.001 * make_noise(),
    "colored": (0.7, 0.69, 0.5) + 0.001 * make_noise(),
    "unevenly lit": np.linspace(0.6, 0.605, 120) * np.ones((90, 1)),
    "vignetted": np.cos(np.hypot(*np.indices((90, 120)) - 50) / 700) / 2
    + 2e-4 * make_noise((90, 120)),
    "0..255": 140 + 0.2 * make_noise(),
    "far from zero": 5000 + make_noise(),
    "uint16": (30_000 + 50 * make_noise()).astype(np.uint16),
    "bands of 8 bits": np.linspace(99, 101, 120).round() / 255 * np.ones((90, 1)),
    "bands of 8 bits in 16": np.uint16(np.linspace(99, 101, 120).round() * np.full((90, 1), 257)),
    "rounding errors": np.float32(0.3)
    + np.float32(3e-8) * np.float32(np.indices((90, 120))[1] > 60),
}


@pytest.mark.parametrize("name", UNIFORM_IMAGES)
def test_saliency_is_zero_for_noisy_uniform_image(name):
    assert_allclose(
        compute_working_image(UNIFORM_IMAGES[name]),
        reference.working_image(UNIFORM_IMAGES[name], None).rgb,
        atol=3e-6,
    )
    for method in METHODS:
        assert not popout.saliency(UNIFORM_IMAGES[name], method).any()


@pytest.mark.parametrize("noise_level", [0, 2])
def test_normalization_keeps_small_object_on_uniform_background(noise_level):
    image = (30_000 + noise_level * make_noise((480, 640))).astype(np.uint16)
    image[100:108, 200:208] += 100
    y, x = np.unravel_index(popout.density(image).argmax(), image.shape)
    assert np.hypot(y - 104, x - 204) < 10


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.3, 0), (0.03, 0), (0.05, 240)])
def test_normalization_matches_uint8_for_converted_images(small_photo, gain, offset):
    image = (small_photo * gain + offset).astype(np.uint8)
    assert_allclose(
        compute_working_image(image / np.float32(255)), compute_working_image(image), atol=1e-6
    )
    if image.max() >= 64:
        assert_allclose(
            compute_working_image(image.astype(np.float32)), compute_working_image(image), atol=1e-6
        )
        assert_allclose(
            compute_working_image(image * np.uint16(257)), compute_working_image(image), atol=1e-6
        )


@pytest.mark.parametrize("gain", [1, 0.3, 0.02])
def test_display_normalization_preserves_float_brightness(photo, gain):
    image = photo * np.float32(gain * 0.99)
    assert_allclose(compute_display_image(image), image * 255, atol=0.51)
    cutout_pixels = popout.cutout(image, saliency=np.pad([[1]], 1))
    inside = cutout_pixels[..., 3] == 255
    assert np.median(abs(cutout_pixels[..., :3] - image * 255)[inside]) <= 0.5


@pytest.mark.parametrize(
    ("dtype", "min_peak"), [(np.float32, 1), (np.uint16, 100), (np.int32, 100)]
)
def test_display_brightness_is_continuous_in_peak_value(photo, dtype, min_peak):
    thumbnail = photo[::3, ::3]
    peaks = min_peak * 1.02 ** np.arange(np.log(65_535 / min_peak) / np.log(1.02))
    means = (
        np.array([compute_display_image((thumbnail * peak).astype(dtype)).mean() for peak in peaks])
        / thumbnail.mean()
    )
    assert means.min() > 0.24 * 255
    assert abs(np.diff(np.log(means))).max() < 0.1


def test_normalization_is_continuous_in_offset(photo):
    thumbnail = photo[::3, ::3] * 0.99
    images = np.array(
        [compute_working_image(thumbnail + offset) for offset in np.arange(-1.5, 1.5, 0.005)]
    )
    assert abs(np.diff(images, axis=0)).max() < 0.02


@pytest.mark.parametrize(
    ("dtype", "white", "alpha", "expected_alpha"),
    [
        (np.uint16, 65_535, 32_767, 0.5),
        (np.uint16, 65_535, 4095, 1 / 16),
        (np.uint16, 65_535, 255, 1),
        (np.uint16, 4095, 4095, 1),
        (np.uint16, 4095, 2047, 0.5),
        (np.uint16, 1023, 1023, 1),
        (np.int16, 3000, 32_767, 1),
        (np.int64, 255, 127, 0.5),
        (np.uint32, 2**32 - 1, 2**31, 0.5),
        (np.float32, 255, 0.5, 0.5),
        (np.float32, 1, 1.2, 1),
        (np.float32, 255, 127.5, 0.5),
    ],
)
def test_alpha_is_normalized_by_bit_depth(small_photo, dtype, white, alpha, expected_alpha):
    image = np.dstack([small_photo / 255 * white, np.full(small_photo.shape[:2], alpha)]).astype(
        dtype
    )
    assert_allclose(_core.to_uint8(image)[..., 3], 255 * expected_alpha, atol=1)
    assert_allclose(reference.working_image(image, 100).alpha, expected_alpha, atol=0.003)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_nonfinite_value_is_rejected_at_any_position(photo, value, channels):
    image = np.dstack([photo, np.full_like(photo[..., 0], 0.5)])[..., :channels].copy()
    for y, x in (0, 1), (77, 5), (-1, -1):
        corrupted = image.copy()
        corrupted[y, x, 0] = value
        for function in popout.subject, popout.density, compute_display_image:
            with pytest.raises(ValueError, match="NaN or infinity"):
                function(corrupted)


def test_attention_ignores_nan_outside_strided_view(photo):
    padded = np.dstack([photo, np.full_like(photo[..., 0], np.nan)])
    assert_allclose(popout.attention(padded[..., :3]), popout.attention(photo), atol=1e-4)


@pytest.mark.parametrize("masked_value", [-9999, np.nan])
def test_subject_treats_masked_values_as_transparent(photo, masked_value):
    mask = np.zeros(photo.shape, bool)
    mask[:40, :50] = True
    actual = popout.subject(np.ma.array(np.where(mask, masked_value, photo), mask=mask))
    assert_allclose(actual, popout.subject(np.dstack([photo, ~mask[..., 0]])), atol=1e-3)
    assert_array_equal(actual[:40, :50], 0)

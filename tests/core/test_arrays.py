"""Arrays of any type, layout and range give the same map as a packed uint8 image."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import popout
from popout import _core, reference

pytestmark = pytest.mark.simd

METHODS = ["subject", "attention", "density", "contrast"]
DTYPES = [*"?BbHhIiQqefdg", ">u2", ">i8", ">f4"]


def make_unaligned(array):
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


# Each preserves the values and changes their memory layout.
LAYOUTS = {
    "packed": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "bgr": lambda a: a[..., ::-1].copy()[..., ::-1],
    "flipped": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "planar": lambda a: a.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "transposed": lambda a: a.swapaxes(0, 1).copy().swapaxes(0, 1),
    "every other": lambda a: a.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "sparse": lambda a: a.repeat(5, 1)[:, ::5],
    "padded pixels": lambda a: np.dstack([a, np.full_like(a[..., :1], 77)])[..., :-1],
    "unaligned": make_unaligned,
}


@st.composite
def draw_images(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, 70)), draw(st.integers(1, 70)), draw(st.integers(1, 4))
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    low, high = draw(st.sampled_from([(0, 1), (0, 255), (0, 4095), (-100, 100), (3e4, 3.1e4)]))
    values = rng.uniform(low, high, shape)
    if dtype.kind in "iu":
        values = values.round().clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    elif dtype.kind == "b":
        values = values > (low + high) / 2
    return LAYOUTS[draw(st.sampled_from(sorted(LAYOUTS)))](values.astype(dtype))


@given(draw_images(), st.none() | st.integers(1, 3000))
def test_working_image_matches_reference_for_any_array(image, work_pixels):
    expected = reference.working_image(image, work_pixels).rgb
    assert_allclose(_core.test_hooks.working_image(image, work_pixels), expected, atol=3e-6)


shared_options = {
    "work_pixels": st.none() | st.integers(1, 6000),
    "shape": st.tuples(st.integers(1, 90), st.integers(1, 90)),
    "threads": st.integers(1, 3),
}
postprocess_options = {"center_sigma": st.none() | st.floats(1e-9, 1e9), "normalize": st.booleans()}
fractions = st.floats(1e-6, 1)
OPTIONS = {
    "subject": {},
    "attention": {"blur": st.floats(0, 1), **postprocess_options},
    "density": {
        "patch_size": st.sampled_from([1, 3, 5, 7, 9, 11]),
        "variance": fractions,
        "scales": st.lists(fractions, min_size=1, max_size=3),
        "color_space": st.sampled_from(["rgb", "lab"]),
        **postprocess_options,
    },
    "contrast": {
        "patch_sizes": st.lists(st.integers(2, 40), min_size=1, max_size=3),
        "variance": fractions,
        "clusters": st.integers(1, 48),
        "sigma": st.floats(0.3, 1e6),
        **postprocess_options,
    },
}


@pytest.mark.parametrize("method", METHODS)
@given(image=draw_images(), data=st.data())
def test_saliency_is_in_range_for_any_array_and_options(method, image, data):
    options = data.draw(st.fixed_dictionaries({}, optional=shared_options | OPTIONS[method]))
    original = image.copy()
    actual = popout.saliency(image, method, **options)
    assert actual.shape == options.get("shape", image.shape[:2])
    assert actual.min() >= 0
    assert actual.max() <= (1 if options.get("normalize", True) else np.finfo(np.float32).max)
    assert_array_equal(image, original)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_saliency_is_independent_of_memory_layout(cat, method, layout):
    assert_allclose(
        popout.saliency(LAYOUTS[layout](cat), method), popout.saliency(cat, method), atol=2e-3
    )


@pytest.mark.parametrize("method", METHODS)
def test_saliency_is_equal_for_equivalent_dtypes_and_channels(cat, method):
    def assert_same(image, clean):
        assert_allclose(popout.saliency(image, method), popout.saliency(clean, method), atol=2e-3)

    assert_same(cat / 255, cat)
    assert_same(cat.astype(np.int64), cat)
    assert_same(np.dstack([cat, np.full(cat.shape[:2], 255, np.uint8)]), cat)
    assert_same(cat[..., 1], cat[..., [1, 1, 1]])
    assert_same(np.broadcast_to(cat[..., 1:2], cat.shape), cat[..., [1, 1, 1]])
    assert_same(cat[..., 1] > 110, np.uint8(255) * (cat[..., 1] > 110))


@pytest.mark.parametrize("method", METHODS)
def test_saliency_ignores_offset_and_hot_pixel_at_high_bit_depth(coffee, method):
    clean = popout.saliency(coffee, method)
    twelve_bits = coffee.astype(np.uint16) * 16
    assert_allclose(popout.saliency(twelve_bits, method), clean, atol=2e-3)
    assert_allclose(popout.saliency(twelve_bits + 50_000, method), clean, atol=2e-3)
    assert_allclose(popout.saliency(coffee + np.int64(10**15), method), clean, atol=2e-3)
    twelve_bits[200, 300] = 65_535
    assert np.corrcoef(popout.saliency(twelve_bits, method).flat, clean.flat)[0, 1] > 0.95


def test_density_does_not_overflow_on_full_float64_range(cat):
    widest = (cat / 255 * 2 - 1) * np.finfo(np.float64).max
    assert_allclose(popout.density(widest), popout.density(cat - 1000.0), atol=2e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 4095), (np.float32, 1)])
def test_saliency_ignores_color_of_transparent_pixels(cat, method, dtype, white):
    is_visible = np.hypot(*(np.indices(cat.shape[:2]) - 150)) < 120
    image = (np.dstack([cat / 255, is_visible]) * white).astype(dtype)
    expected = popout.saliency(image, method)
    image[~is_visible, :3] = np.nan if dtype == np.float32 else np.iinfo(dtype).max
    assert_array_equal(popout.saliency(image, method), expected)
    assert expected[~is_visible].max() == 0 < expected.max()


@pytest.mark.parametrize("gray", [0, 128, 255])
def test_attention_detects_any_gray_on_transparent_background(gray):
    image = np.full((90, 120, 4), gray, np.uint8)
    image[..., 3] = 0
    image[30:60, 57:63, 3] = 255
    assert popout.attention(image).max() > 0.9

"""End-to-end tests of the patch methods: against the reference, and on known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import popout
from popout import reference

pytestmark = pytest.mark.simd

PATCH_METHODS = ["attention", "density", "contrast"]


def make_texture(shape=(180, 240), seed=0):
    return np.random.default_rng(seed).uniform(0.35, 0.55, (*shape, 3)).astype(np.float32)


def find_peak(saliency):
    return np.unravel_index(saliency.argmax(), saliency.shape)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("density", {}),
        ("density", {"patch_size": 5, "variance": 0.99, "scales": (0.7, 0.3, 0.001)}),
        ("density", {"color_space": "lab", "center_sigma": None, "work_pixels": 30_000}),
        ("density", {"variance": 1, "normalize": False, "scales": (0.5,)}),
        ("density", {"patch_size": 13, "work_pixels": 20_000, "shape": (17, 700)}),
        ("contrast", {}),
        ("contrast", {"patch_sizes": (16, 250), "variance": 0.97, "clusters": 3, "sigma": 2.5}),
        ("contrast", {"center_sigma": 0.3, "normalize": False, "shape": (45, 80)}),
        ("attention", {}),
        ("attention", {"blur": 0, "center_sigma": 0.4, "work_pixels": 40_000}),
        ("attention", {"blur": 0.1, "normalize": False, "shape": (9, 16)}),
    ],
)
def test_saliency_matches_reference(coffee, method, options):
    expected = getattr(reference, method)(coffee, **options)
    actual = popout.saliency(coffee, method, **options)
    assert actual.dtype == np.float32
    assert actual.flags.c_contiguous
    assert_allclose(actual, expected, atol=2e-3 * expected.max())


@pytest.mark.parametrize("method", PATCH_METHODS)
def test_saliency_peaks_at_color_outlier(method):
    image = make_texture()
    image[40:60, 160:180] = (0.9, 0.1, 0.1)
    y, x = find_peak(popout.saliency(image, method, center_sigma=None))
    assert 35 <= y < 65
    assert 155 <= x < 185


def test_density_detects_texture_defect_with_all_components():
    rows, columns = np.indices((160, 200))
    # An integer number of half periods, so that reflect padding adds no defect.
    weave = 0.5 + 0.3 * np.cos(rows * np.pi * 25 / 159) * np.cos(columns * np.pi * 21 / 199)
    image = weave[..., None] + np.random.default_rng(0).normal(0, 0.005, (160, 200, 3))
    image[100:104, 50:54] += (0.05, 0, -0.05)
    options = {"center_sigma": None, "normalize": False, "scales": (1,)}
    scores = popout.density(image, variance=1, **options)
    assert np.hypot(*np.subtract(find_peak(scores), (102, 52))) < 6
    assert scores[102, 52] > 3 > popout.density(image, **options)[102, 52]


@pytest.mark.parametrize("method", PATCH_METHODS)
def test_normalize_selects_unit_range_or_unit_mean(cat, method):
    options = {"center_sigma": None, "work_pixels": None}
    normalized = popout.saliency(cat, method, **options)
    assert (normalized.min(), normalized.max()) == (0, 1)
    raw = popout.saliency(cat, method, normalize=False, **options)
    assert raw.mean() == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize("method", ["subject", *PATCH_METHODS])
def test_saliency_is_independent_of_thread_count(coffee, method):
    image = np.tile(coffee, (3, 3, 1))
    options = {} if method == "subject" else {"work_pixels": None}
    single_thread_result = popout.saliency(image, method, threads=1, **options)
    for threads in (2, 5):
        assert_array_equal(
            popout.saliency(image, method, threads=threads, **options), single_thread_result
        )


@pytest.mark.parametrize("method", ["subject", *PATCH_METHODS])
@pytest.mark.parametrize(
    "image",
    [
        np.zeros((64, 64, 3), np.uint8),
        np.full((64, 64), 255, np.uint8),
        np.full((64, 64, 3), -7e9),
        np.random.default_rng(0).integers(99, 102, (64, 64, 3), np.uint8),
        np.uint8([[[200, 30, 30]]]),
        np.random.default_rng(0).integers(0, 256, (64, 64, 4), np.uint8) * np.uint8([1, 1, 1, 0]),
    ],
    ids=["black", "white", "constant", "faint noise", "one pixel", "transparent"],
)
def test_saliency_is_zero_for_blank_image(method, image):
    assert_array_equal(popout.saliency(image, method), np.zeros(image.shape[:2]))


@pytest.mark.parametrize("method", PATCH_METHODS)
def test_saliency_is_zero_when_no_patch_fits(method):
    line = np.random.default_rng(0).random((1, 5000, 3))
    assert_array_equal(popout.saliency(line, method), np.zeros((1, 5000)))


@pytest.mark.parametrize("method", PATCH_METHODS)
def test_saliency_is_zero_for_pixel_checkerboard(method):
    board = np.indices((96, 120)).sum(0) % 2 == 0
    assert_array_equal(popout.saliency(board, method), np.zeros(board.shape))


def test_contrast_is_zero_for_stripes_with_patch_period():
    stripes = np.tile(np.uint8([0, 0, 255, 255, 90]), (120, 36))
    assert_array_equal(popout.contrast(stripes), np.zeros(stripes.shape))


def make_degenerate_images():
    rows, columns = np.indices((150, 200))
    product = np.hypot(rows - 75, columns - 120) < 30
    yield "stripes", columns // 7 % 2 * 255
    yield "checkerboard", (rows // 16 + columns // 16) % 2
    yield "ramp", columns / 199
    yield "on black", product[..., None] * np.uint8([200, 40, 40])
    yield "on white", 255 - product[..., None] * np.uint8([200, 40, 40])
    yield "one dot", (rows == 3) & (columns == 3)
    yield "panorama", make_texture((100, 2000))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("subject", {}),
        ("attention", {}),
        ("density", {}),
        ("density", {"variance": 1, "color_space": "lab"}),
        ("contrast", {}),
        ("contrast", {"variance": 1, "clusters": 48}),
    ],
)
@pytest.mark.parametrize(
    "image", [pytest.param(p, id=name) for name, p in make_degenerate_images()]
)
def test_saliency_is_in_unit_range_for_degenerate_image(method, options, image):
    actual = popout.saliency(image, method, **options)
    assert actual.shape == image.shape[:2]
    assert 0 <= actual.min() <= actual.max() <= 1

"""Errors name the invalid argument, and Python's defaults equal the core's."""

import inspect
import re

import numpy as np
import pytest

import popout
from popout import _core

IMAGE = np.eye(40)


def make_image_with_value(value, dtype=np.float32):
    image = np.zeros((40, 50, 3), dtype)
    image[39, 49, 2] = value
    return image


@pytest.mark.parametrize("method", ["subject", "attention", "density", "contrast"])
@pytest.mark.parametrize(
    ("image", "error", "expected_message"),
    [
        (np.zeros((48, 64, 5)), ValueError, "shape (48, 64, 5)"),
        (np.zeros((2, 2, 48, 64, 3)), ValueError, "shape (2, 2, 48, 64, 3)"),
        (np.zeros((0, 48, 64, 3)), ValueError, "empty batch"),
        (
            np.stack([make_image_with_value(v) for v in (0, np.nan)]),
            ValueError,
            "image[1] contains",
        ),
        (np.zeros(48), ValueError, "shape (48,)"),
        (np.zeros((0, 64, 3)), ValueError, "image must not be empty"),
        (np.zeros((48, 64, 0)), ValueError, "shape (48, 64, 0)"),
        (make_image_with_value(np.nan), ValueError, "NaN"),
        (make_image_with_value(-np.inf, np.float16), ValueError, "infinity"),
        (make_image_with_value(np.inf, np.float64), ValueError, "infinity"),
        (np.zeros((48, 64), complex), TypeError, "dtype complex128"),
        (np.full((48, 64), "a"), TypeError, "real numbers"),
        (None, TypeError, "NoneType"),
        (np.broadcast_to(np.float32(0), (10**6, 10**6)), ValueError, "within the limit"),
    ],
)
def test_saliency_rejects_invalid_image_with_cause(method, image, error, expected_message):
    with pytest.raises(error, match=re.escape(expected_message)):
        popout.saliency(image, method)


@pytest.mark.parametrize(
    ("method", "name", "value", "error"),
    [
        ("density", "patch_size", 8, ValueError),
        ("density", "patch_size", 1001, ValueError),
        ("density", "patch_size", 9.5, TypeError),
        ("density", "patch_size", 10**30, TypeError),
        ("density", "variance", 0, ValueError),
        ("density", "variance", float("nan"), ValueError),
        ("density", "variance", "most", TypeError),
        ("density", "scales", (), ValueError),
        ("density", "scales", (1, 1000), ValueError),
        ("density", "scales", 0.5, TypeError),
        ("density", "color_space", "hsv", ValueError),
        ("density", "color_space", None, TypeError),
        ("density", "center_sigma", 0, ValueError),
        ("density", "normalize", "no", TypeError),
        ("contrast", "patch_sizes", (10, 0), ValueError),
        ("contrast", "patch_sizes", [], ValueError),
        ("contrast", "clusters", 49, ValueError),
        ("contrast", "sigma", -1, ValueError),
        ("contrast", "variance", 1.5, ValueError),
        ("attention", "blur", -0.1, ValueError),
        ("attention", "center_sigma", float("inf"), ValueError),
        ("attention", "work_pixels", 0, ValueError),
        ("attention", "threads", 0, ValueError),
        ("attention", "threads", 10**6, ValueError),
        ("attention", "patch_size", 9, TypeError),
        ("subject", "work_pixels", -1, ValueError),
        ("subject", "shape", (0, 10), ValueError),
        ("subject", "shape", (10, 10, 3), ValueError),
        ("subject", "shape", (10**7, 10**7), ValueError),
        ("subject", "shape", "big", TypeError),
    ],
)
def test_saliency_rejects_invalid_option_by_name(method, name, value, error):
    with pytest.raises(error, match=name):
        popout.saliency(IMAGE, method, **{name: value})


def test_density_rejects_working_size_over_limit():
    with pytest.raises(ValueError, match="work_pixels must limit"):
        popout.density(
            np.broadcast_to(np.uint8(0), (30_000, 30_000)), work_pixels=None, shape=(1, 1)
        )


def test_saliency_lists_methods_for_unknown_method():
    with pytest.raises(ValueError, match="subject, attention, density, contrast"):
        popout.saliency(IMAGE, "spectral")


def test_options_accept_numpy_scalars_and_arrays():
    options = {"patch_size": np.int64(5), "scales": np.array([1, 0.5]), "normalize": np.False_}
    expected = popout.density(IMAGE, patch_size=5, scales=(1, 0.5), normalize=False)
    assert np.array_equal(popout.density(IMAGE, **options), expected)


@pytest.mark.parametrize("name", sorted(_core.defaults))
def test_python_defaults_equal_core_defaults(name):
    parameters = inspect.signature(getattr(popout, name)).parameters
    for option, default in _core.defaults[name].items():
        python_default = parameters[option].default
        assert (
            list(python_default) if isinstance(python_default, tuple) else python_default
        ) == default, option

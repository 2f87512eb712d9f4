"""The saliency methods' 4-D batches and `out` argument."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import popout

METHODS = ["subject", "attention", "density", "contrast"]


@pytest.fixture(scope="module")
def batch(coffee):
    return np.stack([coffee[top : top + 180 : 3, 200:440:3] for top in range(0, 200, 40)])


@pytest.mark.parametrize("method", METHODS)
def test_batch_equals_single_images_for_any_thread_count(batch, method):
    expected = np.stack([popout.saliency(image, method, threads=1) for image in batch])
    assert expected.std(axis=0).max() > 0.1
    for thread_count in (1, 2, 8):
        assert_array_equal(popout.saliency(batch, method, threads=thread_count), expected)


@pytest.mark.parametrize("channel_count", [1, 3])
def test_batch_detects_channels_first(batch, channel_count):
    images = batch[:3, ..., :channel_count]
    expected = popout.density(images, shape=(6, 8))
    assert expected.shape == (3, 6, 8)
    assert_array_equal(popout.density(images.transpose(0, 3, 1, 2), shape=(6, 8)), expected)


def test_batch_of_one_keeps_batch_axis(batch):
    assert popout.density(batch[:1]).shape == (1, 60, 80)


def test_batch_treats_masked_values_as_transparent(batch):
    masked = np.ma.array(batch[:2].copy())
    masked[1, :30] = np.ma.masked
    actual = popout.density(masked)
    assert actual[1, :30].max() == 0 < actual[0, :30].max()
    assert_array_equal(actual[1], popout.density(masked[1]))


@pytest.mark.parametrize("method", METHODS)
def test_out_is_filled_and_returned(batch, method):
    for image in batch[0], batch[:2]:
        expected = popout.saliency(image, method)
        out = np.full_like(expected, np.nan)
        assert popout.saliency(image, method, out=out) is out
        assert_array_equal(out, expected)


def test_out_may_be_a_strided_view(batch):
    layers = np.full((9, 16, 2), -1, np.float32)
    popout.density(batch[0], shape=(9, 16), out=layers[..., 1])
    assert_array_equal(layers[..., 1], popout.density(batch[0], shape=(9, 16)))
    assert_array_equal(layers[..., 0], -1)


def test_out_may_overlap_the_input(batch):
    images = batch[:2, ..., 1:2] / np.float32(255)
    expected = popout.density(images[::-1])
    assert_array_equal(popout.density(images[::-1], out=images[..., 0], threads=1), expected)


@pytest.mark.parametrize(
    ("out", "error", "expected_message"),
    [
        (np.empty((80, 60), np.float32), ValueError, "out must have shape (60, 80), got (80, 60)"),
        (np.empty((60, 80)), TypeError, "out must have dtype float32, got float64"),
        (np.broadcast_to(np.float32(0), (60, 80)), ValueError, "out must be writable"),
        ([[0.0]], TypeError, "out must be a NumPy array"),
    ],
)
def test_out_is_rejected_unless_it_matches_the_result(batch, out, error, expected_message):
    with pytest.raises(error, match=re.escape(expected_message)):
        popout.density(batch[0], out=out)

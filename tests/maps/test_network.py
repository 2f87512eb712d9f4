"""The core's forward passes against the reference's, and the checks on a weights file."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from popout import _core
from popout.reference.accurate_model import AccurateModel, run_accurate_network
from popout.reference.fast_model import FastModel, run_network
from popout.reference.resampling import resize
from popout.reference.weights import decode_weights, encode_weights

# Logits within this give probabilities within 0.0005.
FLOAT_TOLERANCE = 2e-3


def run_fast_core(rgb, **options):
    return _core.run_fast_model(rgb.transpose(2, 0, 1), **options)


def make_input(photo, size):
    return resize(photo.astype(np.float32) / 255, size)


def assert_logits_close(actual, expected):
    for actual_plane, expected_plane in zip(actual, expected, strict=True):
        np.testing.assert_allclose(
            actual_plane, expected_plane, rtol=0, atol=FLOAT_TOLERANCE, equal_nan=False
        )


@pytest.fixture(scope="module")
def random_fast_weights():
    """Training leaves some channels always zero, which would hide a fault in them."""
    generator, tensors = np.random.default_rng(0), {}

    class RandomModel(FastModel):
        def read_tensor(self, name, *shape):
            sigma = np.sqrt(1.5 / np.prod(shape[1:])) if len(shape) > 1 else 0.3
            tensors[name] = generator.normal(0, sigma, shape).astype("<f2")
            return super().read_tensor(name, *shape)

    RandomModel(tensors).forward(np.zeros((32, 32, 3), np.float32))
    return encode_weights(tensors)


@pytest.mark.simd
@pytest.mark.parametrize("size", [(224, 224), (160, 320)], ids=str)
def test_fast_model_matches_reference_on_photo(cat, size):
    rgb = make_input(cat, size)
    logits = run_fast_core(rgb)
    assert [size[0] // len(plane) for plane in logits] == [2, 8, 8, 8]
    assert_logits_close(logits, run_network(rgb))


# Together, these widths split rows into tiles of every length.
WIDTHS = [*range(32, 576, 32), 1184]


@pytest.mark.simd
@pytest.mark.parametrize("size", [(32, w) for w in WIDTHS] + [(1184, 32), (352, 96)], ids=str)
def test_fast_model_matches_reference_with_random_weights(random_fast_weights, size):
    rgb = np.random.default_rng(1).random((*size, 3), np.float32)
    expected = run_network(rgb, random_fast_weights)
    assert all(plane.std() > 10 * FLOAT_TOLERANCE for plane in expected)
    assert_logits_close(run_fast_core(rgb, weights=random_fast_weights), expected)


@pytest.mark.simd
@pytest.mark.parametrize("thread_count", [2, 3, 7])
def test_fast_model_is_independent_of_thread_count(cat, thread_count):
    rgb = make_input(cat, (352, 416))
    np.testing.assert_equal(run_fast_core(rgb, threads=thread_count), run_fast_core(rgb))


def test_fast_model_treats_single_plane_as_gray(cat):
    gray = make_input(cat, (64, 96))[..., :1]
    np.testing.assert_equal(run_fast_core(gray), run_fast_core(gray.repeat(3, 2)))


def test_fast_model_runs_only_requested_branches(cat):
    rgb = make_input(cat, (64, 96))
    subject, gaze, _, _ = run_fast_core(rgb)
    branches = _core.Branches
    np.testing.assert_equal(run_fast_core(rgb, branches=branches.subject), (subject, *[None] * 3))
    np.testing.assert_equal(run_fast_core(rgb, branches=branches.gaze), (None, gaze, None, None))


def test_fast_model_supports_concurrent_calls(cat, coffee):
    images = [make_input(cat, (96, 128)), make_input(coffee, (96, 128))]
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(run_fast_core, images * 20))
    np.testing.assert_equal(actual, [run_fast_core(rgb) for rgb in images] * 20)


@pytest.mark.parametrize("size", [(0, 32), (32, 48), (31, 64)], ids=str)
def test_fast_model_rejects_invalid_size(size):
    with pytest.raises(ValueError, match="multiples of 32"):
        run_fast_core(np.zeros((*size, 3), np.float32))


@pytest.mark.simd
def test_accurate_model_matches_reference_on_photo(coffee):
    """The core rounds activations to uint8, which can move a pixel whose logit is near 0."""
    rgb = make_input(coffee, (288, 288))
    actual = _core.run_accurate_model(rgb.transpose(2, 0, 1))
    expected = run_accurate_network(rgb)
    assert 0.05 < (expected > 0).mean() < 0.95
    assert np.std(actual - expected) < 0.05 * np.std(expected)
    assert ((actual > 0) != (expected > 0)).mean() < 0.01


def test_accurate_decoder_matches_reference_with_constant_tokens(cat):
    """With a neck of only biases, no quantization error reaches the float decoder."""
    tensors = decode_weights(_core.get_accurate_weights())
    tensors |= {
        "neck.scale": np.zeros(256, "<f4"),
        "neck.bias": np.linspace(-1, 1, 256, dtype="<f4"),
    }

    class DecoderModel(AccurateModel):
        def encode(self, image):
            return np.zeros((325, 1536), np.float32)

    rgb = make_input(cat, (288, 288))
    expected = DecoderModel(tensors).forward(rgb - 0.5)[..., 0]
    actual = _core.run_accurate_model(rgb.transpose(2, 0, 1), weights=encode_weights(tensors))
    assert expected.std() > 10 * FLOAT_TOLERANCE
    assert_logits_close([actual], [expected])


def test_accurate_model_is_independent_of_thread_count(cat):
    channels = make_input(cat, (288, 288)).transpose(2, 0, 1)
    with ThreadPoolExecutor(2) as pool:
        logits = list(pool.map(lambda n: _core.run_accurate_model(channels, threads=n), (2, 5)))
    np.testing.assert_equal(logits, [_core.run_accurate_model(channels)] * 2)


@pytest.mark.parametrize("shape", [(3, 288, 256), (1, 288, 288)], ids=str)
def test_accurate_model_rejects_invalid_shape(shape):
    with pytest.raises(ValueError, match="3 planes of 288×288"):
        _core.run_accurate_model(np.zeros(shape, np.float32))


def test_accurate_weights_meet_size_and_accumulator_limits():
    assert len(_core.get_accurate_weights()) <= 25_000_000
    tensors = decode_weights(_core.get_accurate_weights())
    matrices = {name: tensor for name, tensor in tensors.items() if tensor.dtype == np.int8}
    assert len(matrices) == 50
    for name, matrix in matrices.items():
        # One row for each of a set's 16 weights: see `Linear` in the core.
        sets = matrix.reshape(-1, 8, 2, 2).transpose(1, 3, 0, 2).reshape(16, -1)
        assert sets.clip(min=0).sum(0, np.int16).max() <= 128, name
        assert sets.clip(max=0).sum(0, np.int16).min() >= -128, name
        np.testing.assert_array_equal(tensors[f"{name}_sum"], matrix.sum(1, np.int32))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_accurate_weights_are_resident_only_after_first_use():
    script = """if True:
        import pathlib, re, numpy, popout
        for model in "fast", "accurate":
            popout.subject(numpy.eye(64), model=model)
            mappings = pathlib.Path("/proc/self/smaps").read_text()
            sizes = re.findall(r"popout/_core.*\\n(?:.*\\n)*?Rss: +(\\d+) kB", mappings)
            print(sum(map(int, sizes)))
    """
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    fast_kilobytes, accurate_kilobytes = map(int, output.split())
    assert accurate_kilobytes - fast_kilobytes > 17_000


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"stem.bias": None}, "'stem.bias' is missing"),
        ({"extra": np.zeros(3, "<f2")}, "'extra' is not part of the model"),
        ({"stem.bias": np.zeros(8, "<f2")}, r"must be float16 \[16\], got float16 \[8\]"),
        ({"stem.bias": np.zeros((4, 4), "<f2")}, r"must be float16 \[16\], got float16 \[4, 4\]"),
        ({"stem.bias": np.zeros(16, "<f4")}, r"must be float16 \[16\], got float32 \[16\]"),
    ],
    ids=["missing", "extra", "length", "rank", "type"],
)
def test_weights_file_rejects_mismatched_tensor(changes, expected_message):
    tensors = decode_weights(_core.get_fast_weights()) | changes
    weights = encode_weights({name: value for name, value in tensors.items() if value is not None})
    with pytest.raises(ValueError, match=expected_message):
        run_fast_core(np.zeros((32, 32, 3), np.float32), weights=weights)


@pytest.mark.parametrize(
    ("corrupt", "expected_message"),
    [
        (lambda file: b"", "must start with POPOUTNN"),
        (lambda file: file[16:], "must start with POPOUTNN"),
        (lambda file: file[:8] + b"\2" + file[9:], "version must be 1, got 2"),
        (lambda file: file[:1000], "truncated"),
        (lambda file: file[:56] + b"\7" + file[57:], "'stem.weight' has the unknown type 7"),
        (lambda file: file[:-2], "'heads.logits.bias' .* exceeds the file's"),
    ],
    ids=["empty", "magic", "version", "table", "type", "data"],
)
def test_weights_file_rejects_corrupt_bytes(corrupt, expected_message):
    weights = corrupt(bytes(_core.get_fast_weights()))
    with pytest.raises(ValueError, match=expected_message):
        run_fast_core(np.zeros((32, 32, 3), np.float32), weights=weights)

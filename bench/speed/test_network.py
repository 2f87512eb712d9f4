"""The models' forward passes against ONNX Runtime's on the same graphs."""

from functools import partial

import numpy as np
import pytest
from PIL import Image

from popout import _core

pytest.importorskip("onnx", reason="requires onnx")
from onnx_graph import make_accurate_graph, make_fast_graph

OUTPUT_NAMES = {"subject": ["subject"], "gaze": ["gaze"], "all": ["subject", "gaze", "heads"]}


def make_input(photo, side_length):
    """Return `photo` as 3×side_length×side_length in [0, 1]."""
    resized = np.asarray(Image.fromarray(photo).resize((side_length, side_length)), np.float32)
    return (resized / 255).transpose(2, 0, 1).copy()


@pytest.mark.parametrize("branches", OUTPUT_NAMES)
@pytest.mark.parametrize("side_length", [160, 224, 256, 320])
def test_fast_forward_pass(compare_speed, open_onnx_session, photos, side_length, branches):
    """The fast model's forward pass on one thread, by input size and branches"""
    channels = make_input(photos["400x300"], side_length)
    run_core = partial(_core.run_fast_model, channels, branches=getattr(_core.Branches, branches))
    graph = make_fast_graph(side_length, OUTPUT_NAMES[branches])
    session = open_onnx_session(graph, channels[None])
    actual = [plane for plane in run_core() if plane is not None]
    expected = [plane for output in session.outputs for plane in output[0]]
    for actual_plane, expected_plane in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_plane, expected_plane, atol=2e-3)
    compare_speed(run_core, "ONNX Runtime", session)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_accurate_forward_pass(compare_speed, open_onnx_session, photos, precision):
    """The accurate model's forward pass on one thread, by ONNX Runtime's precision"""
    channels = make_input(photos["400x300"], 288)
    run_core = partial(_core.run_accurate_model, channels)
    session = open_onnx_session(make_accurate_graph(), channels[None], int8=precision == "int8")
    assert ((run_core() > 0) != (session.outputs[0][0, 0] > 0)).mean() < 0.05
    compare_speed(run_core, "ONNX Runtime", session)


def test_accurate_thread_scaling(compare_speed, photos):
    """The accurate model's forward pass on two threads"""
    run_core = partial(_core.run_accurate_model, make_input(photos["400x300"], 288))
    compare_speed(partial(run_core, threads=2), "1 thread", run_core)

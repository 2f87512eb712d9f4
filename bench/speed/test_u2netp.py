"""Whole calls against the forward pass of u2netp, rembg's smallest model, under ONNX Runtime."""

from functools import partial

import numpy as np
import pytest
from features import make_feature
from PIL import Image

pytest.importorskip("onnx", reason="requires onnx")
from u2netp_graph import INPUT_SIZE, build_u2netp_graph


@pytest.mark.parametrize(
    "name", ["subject_fast", "subject_accurate", "cutout_fast", "cutout_accurate"]
)
def test_u2netp(compare_speed, open_onnx_session, photos, request, name):
    """A whole call at 400×300 against u2netp's forward pass alone, on one thread"""
    image, path = photos["400x300"], request.config.getoption("u2netp")
    resized = np.float32(Image.fromarray(image).resize((INPUT_SIZE, INPUT_SIZE))) / 255
    graph = path.read_bytes() if path else build_u2netp_graph()
    session = open_onnx_session(graph, resized.transpose(2, 0, 1)[None].copy())
    compare_speed(partial(make_feature(name, threads=1), image), "u2netp", session)

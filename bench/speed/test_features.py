"""Every feature at every size, from Python and from C++."""

import ctypes
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from features import make_feature
from peers import PEERS

CALLER_LIBRARY = Path(__file__).parents[2] / "build/bench/libcaller.so"


@pytest.fixture(params=["python", "cpp"])
def get_feature(request, threads):
    """A function that returns the named feature as a function of an image."""
    if request.param == "python":
        return partial(make_feature, threads=threads)
    if not CALLER_LIBRARY.exists():
        pytest.skip(f"requires {CALLER_LIBRARY}, which make bench-peers builds")
    library = ctypes.CDLL(CALLER_LIBRARY)
    library.create_feature.restype = ctypes.c_void_p

    def get_cpp_feature(name):
        handle = ctypes.c_void_p(library.create_feature(name.encode(), threads))
        request.addfinalizer(partial(library.destroy_feature, handle))
        return lambda x: library.call_feature(handle, ctypes.c_void_p(x.ctypes.data), *x.shape[:2])

    return get_cpp_feature


@pytest.mark.parametrize(
    ("name", "peer_name", "peer"), PEERS, ids=[f"{name} vs {peer}" for name, peer, _ in PEERS]
)
def test_against_peer(compare_speed, get_feature, image, request, name, peer_name, peer):
    """Features against their peers"""
    if "pyvips" in peer_name:
        request.getfixturevalue("pyvips")
    compare_speed(partial(get_feature(name), image), peer_name, partial(peer, image))


@pytest.mark.parametrize(
    ("name", "baseline_name"),
    [("background_blur", "cutout_fast"), ("detect_heads", "subject_fast")],
)
def test_against_baseline(compare_speed, get_feature, image, name, baseline_name):
    """Features against the plain call that they extend"""
    baseline = partial(get_feature(baseline_name), image)
    compare_speed(partial(get_feature(name), image), baseline_name, baseline)


@pytest.mark.parametrize("size", ["64x64", "400x300", "720p", "1080p", "12MP"])
@pytest.mark.parametrize(
    ("name", "still_name"), [("stream_update", "subject_fast"), ("stream_cutout", "cutout_fast")]
)
def test_panning_shot(compare_speed, get_feature, photos, size, name, still_name):
    """Stream on a panning shot, against a separate call for each frame"""
    step = photos[size].shape[1] // 200 + 1
    frames = [np.roll(photos[size], step * position, axis=1) for position in (0, 1, 2, 1)]
    stream, still = get_feature(name), get_feature(still_name)
    stream_frames, still_frames = cycle(frames), cycle(frames)
    compare_speed(
        lambda: stream(next(stream_frames)), still_name, lambda: still(next(still_frames))
    )

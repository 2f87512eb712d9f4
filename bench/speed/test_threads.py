"""The speed-up from threads, and their overhead on a busy machine."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
from features import make_feature

import popout

METHODS = ["subject_fast", "attention", "density", "contrast"]
FEATURES = [
    *METHODS,
    "mask_fast",
    "cutout_fast",
    "cutout_accurate",
    "stream_update",
    "stream_cutout",
]
WORKER_INPUTS = {}  # Forked workers inherit the image, so it is not pickled for each job.


@pytest.mark.parametrize("name", FEATURES)
def test_default_options(compare_speed, image, name):
    """All threads against one, with default options"""
    parallel, single = (partial(make_feature(name, threads), image) for threads in (None, 1))
    compare_speed(parallel, "1 thread", single)


@pytest.mark.parametrize("name", METHODS[1:])
def test_full_resolution(compare_speed, photos, name):
    """All threads against one, at 1080p with work_pixels=None"""
    run = partial(make_feature(name, None), photos["1080p"], work_pixels=None)
    compare_speed(run, "1 thread", partial(run, threads=1))


@pytest.mark.parametrize("method", ["subject", *METHODS[1:]])
def test_batch(compare_speed, photos, method):
    """All threads against one, on a batch of 32 images of 400×300"""
    batch = np.stack([np.roll(photos["400x300"], 10 * i, axis=1) for i in range(32)])
    run = partial(getattr(popout, method), batch, out=np.empty(batch.shape[:3], np.float32))
    compare_speed(run, "1 thread", partial(run, threads=1))


def call_repeatedly(name, threads):
    image, feature = WORKER_INPUTS["image"], make_feature(name, threads)
    for _ in range(max(4, min(40, 40_000_000 // image[..., 0].size))):
        feature(image)


@pytest.mark.parametrize("image", ["400x300", "1080p", "12MP"], indirect=True)
@pytest.mark.parametrize("name", [*METHODS, "mask_fast"])
def test_oversubscribed(compare_speed, image, name):
    """A busy process on every core: default threads against one thread each"""
    core_count = os.process_cpu_count()
    WORKER_INPUTS["image"] = image
    with ProcessPoolExecutor(core_count, multiprocessing.get_context("fork")) as pool:

        def run(threads):
            list(pool.map(call_repeatedly, [name] * core_count, [threads] * core_count))

        compare_speed(partial(run, None), "1 thread each", partial(run, 1))

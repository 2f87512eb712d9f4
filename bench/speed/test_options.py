"""The papers' methods against the NumPy reference, at equal thread counts."""

from functools import partial

import pytest

import popout


@pytest.mark.parametrize(("method", "dataset"), [("density", "ECSSD"), ("contrast", "Toronto")])
def test_method_on_dataset(compare_speed, data_directory, method, dataset, threads):
    """Native against reference, over 50 photos"""
    paths = sorted((data_directory / dataset / "images").iterdir())
    images = [popout.read_image(path) for path in paths[1 :: len(paths) // 50][:50]]
    function = partial(getattr(popout, method), threads=threads)
    compare_speed(function, "reference", getattr(popout.reference, method), images)


OPTIONS = [
    ("density", {}),
    ("density", {"patch_size": 5}),
    ("density", {"patch_size": 7, "color_space": "lab"}),
    ("density", {"patch_size": 15}),
    ("density", {"variance": 0.99}),
    ("density", {"variance": 1}),
    ("contrast", {}),
    ("contrast", {"patch_sizes": (7, 16, 41)}),
    ("contrast", {"variance": 0.99, "clusters": 16, "sigma": 3}),
    ("attention", {}),
    ("attention", {"work_pixels": None}),
    ("subject", {}),
    ("subject", {"work_pixels": 50_000}),
]


@pytest.mark.parametrize("threads", [1], indirect=True, ids=["one_thread"])
@pytest.mark.parametrize(("method", "options"), OPTIONS, ids=str)
def test_method_options(compare_speed, photos, method, options, threads):
    """Native against reference at 400×300, with default and other options"""
    image = photos["400x300"]
    function = partial(getattr(popout, method), image, threads=threads, **options)
    compare_speed(
        function, "reference", partial(getattr(popout.reference, method), image, **options)
    )

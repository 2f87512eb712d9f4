"""The benchmarked features by name, through the Python API. cpp/features.hpp has the same names."""

from functools import partial

import popout


def make_feature(name, threads):
    """Return the feature `name` as a function of one image."""
    prefix, _, suffix = name.partition("_")
    if prefix == "stream":
        return getattr(popout.Stream(threads=threads), suffix)
    if suffix in ("fast", "accurate"):
        return partial(getattr(popout, prefix), model=suffix, threads=threads)
    if name == "background_blur":
        return partial(popout.cutout, model="fast", background_blur=0.01, threads=threads)
    options = {"aspect": 9 / 16} if name == "crop_box" else {}
    return partial(getattr(popout, name), threads=threads, **options)

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._types import Map

__version__: str
default_work_pixels: int
defaults: dict[str, dict[str, Any]]

type _Shape = tuple[int, int] | None
type _Box = tuple[int, int, int, int]
type _Boxes = list[list[int]]

def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...
def has_openmp() -> bool: ...
def default_threads() -> int: ...
def network_weights() -> memoryview: ...
def saliency(method: str, image: NDArray[Any], shape: _Shape, /, **options: object) -> Map: ...
def to_uint8(image: NDArray[Any], /) -> NDArray[np.uint8]: ...
def flatten(
    rgba: NDArray[np.uint8], ground: Sequence[int], threads: int | None, /
) -> NDArray[np.uint8]: ...
def overlay(
    image: NDArray[Any], saliency: ArrayLike, opacity: float, threads: int | None, /
) -> NDArray[np.uint8]: ...

type _Bytes = NDArray[np.uint8]
type _ScaledArray = tuple[NDArray[Any], float, float]

def compute_quadrant_histograms(
    saliency: _Bytes, foreground: _Bytes, ignore_mask: _Bytes | None, /
) -> NDArray[np.float64]: ...
def compute_weighted_errors(
    saliency: _Bytes, foreground: _Bytes, ignore_mask: _Bytes | None, values: NDArray[np.float32], /
) -> tuple[float, float]: ...
def compute_min_max_sum(values: NDArray[Any], /) -> tuple[float, float, float]: ...
def sum_squares(values: _ScaledArray, /) -> float: ...
def sum_products(a: _ScaledArray, b: _ScaledArray, /) -> tuple[float, float, float]: ...
def sum_minima(a: _ScaledArray, b: _ScaledArray, /) -> float: ...
def compute_kl_divergence(model: _ScaledArray, truth: _ScaledArray, epsilon: float, /) -> float: ...
def gaussian_blur(values: ArrayLike, sigma: float, /) -> Map: ...
def mask(
    image: NDArray[Any],
    saliency: ArrayLike | None,
    keep: _Boxes,
    remove: _Boxes,
    threads: int | None,
    /,
) -> NDArray[np.bool_]: ...
def cutout(
    image: NDArray[Any],
    saliency: ArrayLike | None,
    keep: _Boxes,
    remove: _Boxes,
    trim: bool,
    size: tuple[int, int] | None,
    margin: float,
    threads: int | None,
    /,
) -> NDArray[np.uint8]: ...
def crop_map(image: NDArray[Any], threads: int | None, /) -> Map: ...
def crop_box(
    image: NDArray[Any],
    aspect: float,
    saliency: ArrayLike | None,
    keep: _Boxes,
    tight: bool,
    threads: int | None,
    /,
) -> _Box: ...
def focal_point(
    image: NDArray[Any], saliency: ArrayLike | None, threads: int | None, /
) -> tuple[float, float]: ...
def regions(
    image: NDArray[Any],
    saliency: ArrayLike | None,
    threshold: float,
    min_area: float,
    threads: int | None,
    /,
) -> list[tuple[_Box, float]]: ...
def otsu_threshold(saliency: ArrayLike, /) -> float: ...

class Stream:
    def __init__(
        self, method: str, shape: tuple[int, int] | None, /, **options: object
    ) -> None: ...
    def update(self, frame: NDArray[Any], /) -> Map: ...
    def reset(self) -> None: ...
    def new_scene(self) -> bool: ...

def window_scores(
    frame: NDArray[Any], saliency: ArrayLike, horizontal: bool, length: float, places: int, /
) -> list[float]: ...

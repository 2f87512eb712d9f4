"""Estimation of the black and white levels of any dtype and range, as in docs/images.md."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .resampling import Doubles, Floats

INITIAL_SAMPLE_COUNT, MAX_SAMPLE_COUNT = 2048, 65_536
MIN_CONTRAST = 1 / 8


@dataclass(frozen=True)
class SampleStatistics:
    """Statistics of a sample of an image's visible pixels."""

    count: int
    percentile_range: tuple[float, float]
    """The 0.5th and 99.5th percentiles."""
    inlier_range: tuple[float, float]
    """The minimum and maximum, excluding outliers."""
    structure: float
    """In [0, 1]: 0 for noise, an illumination gradient or rescaled 8-bit data."""


def normalize_intensity(colors: NDArray[Any], visible: NDArray[np.bool_]) -> Floats:
    """Map H×W×C `colors` to [0, 1], ignoring the pixels where `visible` is False."""
    if colors.dtype == np.uint8:
        return colors.astype(np.float32) / np.float32(255)
    values = np.where(visible[..., None], colors, 0).astype(np.float64)
    _check_finite(values)
    for sample_count in (INITIAL_SAMPLE_COUNT, MAX_SAMPLE_COUNT):
        sample = _compute_sample_statistics(colors, visible, sample_count)
        black, white = _estimate_nominal_range(sample, colors.dtype)
        contrast = (sample.inlier_range[1] - sample.inlier_range[0]) / (white - black)
        if sample.count >= INITIAL_SAMPLE_COUNT // 8 and (
            sample.structure == 1 or contrast >= MIN_CONTRAST
        ):
            break
    if contrast < MIN_CONTRAST:
        weight = sample.structure * (MIN_CONTRAST - contrast) / (1 - contrast)
        black, white = _blend_ranges((black, white), sample.inlier_range, weight)
    normalized = ((values - black) / (white - black)).clip(0, 1)
    return np.asarray(normalized, np.float32)


def normalize_alpha(alpha: NDArray[Any], colors: NDArray[Any]) -> Floats:
    """Map an `alpha` channel of any dtype to [0, 1]."""
    _check_finite(alpha)
    peak = float(alpha.max())
    if alpha.dtype.kind == "f":
        opaque = next((white for white in (1, 255, 65_535) if peak <= 1.5 * white), peak)
    elif alpha.dtype in (np.uint8, np.bool_):
        opaque = 255 if alpha.dtype == np.uint8 else 1
    else:
        if peak not in (1, 255):
            peak = max(
                peak,
                min(
                    _compute_sample_statistics(
                        colors, alpha > 0, INITIAL_SAMPLE_COUNT
                    ).percentile_range[1],
                    65_535,
                ),
            )
        dtype_max = np.iinfo(alpha.dtype).max
        white_levels = (1, 255, 1023, 4095, 65_535)
        opaque = min(next((white for white in white_levels if peak <= white), dtype_max), dtype_max)
    return np.asarray((alpha.astype(np.float64) / opaque).clip(0, 1), np.float32)


def _check_finite(values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise ValueError("image must be finite, got NaN or infinity: mask or replace those pixels")


def _compute_ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)


def _blend_ranges(
    first: tuple[float, float], second: tuple[float, float], weight: float
) -> tuple[float, float]:
    """Return the range whose normalization blends those of `first` and `second` by `weight`."""
    if weight in (0, 1):
        return second if weight else first
    gains = (1 - weight) / (first[1] - first[0]), weight / (second[1] - second[0])
    black = first[0] + (second[0] - first[0]) * (gains[1] / sum(gains))
    return black, black + 1 / sum(gains)


def _estimate_nominal_range(sample: SampleStatistics, dtype: np.dtype[Any]) -> tuple[float, float]:
    """Return the standard range that `sample` fits, or else its own range."""
    min_value, max_value = sample.inlier_range
    from_zero = (min(min_value, 0), max(max_value, 0)) if min_value or max_value else (0, 1)
    intensity_range = _blend_ranges(from_zero, sample.inlier_range, sample.structure)
    is_uint16 = dtype.kind == "u" and dtype.itemsize == 2
    for white in (65_535, 4095, 255, 1) if is_uint16 else (255, 1):
        span = sample.structure * min(max_value - min_value, white) + (1 - sample.structure) * white
        overshoot = max(-sample.percentile_range[0], sample.percentile_range[1] - white)
        weight = _compute_ramp(overshoot / span, 0.15, 0.05)
        weight *= _compute_ramp(max_value / white, 1 / 16, 1 / 4) if white > 1 else 1
        weight *= 1 - sample.structure if white > 255 else 1
        intensity_range = _blend_ranges(intensity_range, (0, white), weight)
    return intensity_range


def _compute_sample_statistics(
    colors: NDArray[Any], visible: NDArray[np.bool_], sample_count: int
) -> SampleStatistics:
    height, width = visible.shape
    index = np.arange(min(sample_count, visible.size), dtype=np.int64)
    if visible.size <= sample_count:
        y, x = np.divmod(index, width)
    else:  # a Fibonacci lattice
        y, x = (
            (2 * index + 1) * height // (2 * sample_count),
            index * 2_654_435_769 % 2**32 * width >> 32,
        )
    y, x = y[visible[y, x]], x[visible[y, x]]
    if y.size == 0:
        return SampleStatistics(0, (0, 0), (0, 0), 0)
    values = colors[y, x].astype(np.float64)
    neighbors = _get_neighbor_indices(y, height), _get_neighbor_indices(x, width)
    pairs = np.stack([values, colors[neighbors].astype(np.float64)])[:, visible[neighbors]]
    positions = np.stack([(y + neighbors[0]) / height - 1, (x + neighbors[1]) / width - 1])[
        :, visible[neighbors]
    ]

    sorted_values = np.sort(values, axis=None)
    extremes = float(sorted_values[0]), float(sorted_values[-1])
    epsilon = float(np.finfo(colors.dtype).eps) if colors.dtype.kind == "f" else 0
    if extremes[0] == extremes[1] or _is_eight_bit(sorted_values, max(epsilon, 2**-23)):
        return SampleStatistics(y.size, extremes, extremes, 0)

    tail = (y.size + 100) // 200 * values.shape[1]
    low, high = float(sorted_values[tail]), float(sorted_values[-1 - tail])
    if low == high:
        low, high = extremes
    steps = np.sort(abs(pairs[0] - pairs[1]).mean(1))
    noise_level = float(steps[steps.size // 2]) if steps.size else 0
    margin = max((high - low) / 4, 16 * noise_level)
    min_value, max_value = max(extremes[0], low - margin), min(extremes[1], high + margin)
    magnitude = max(-min_value, max_value)
    structure = (
        _compute_spatial_coherence(pairs.clip(min_value, max_value) / magnitude, positions)
        if noise_level
        else 1
    )
    if epsilon:
        structure *= _compute_ramp((max_value - min_value) / magnitude, 4 * epsilon, 8 * epsilon)
    return SampleStatistics(y.size, (low, high), (min_value, max_value), structure)


def _is_eight_bit(sorted_values: Doubles, epsilon: float) -> bool:
    for white in (1, 255, 65_535):
        if sorted_values[0] >= 0 and sorted_values[-1] <= white:
            steps = sorted_values * (255 / white)
            return bool(
                np.ptp(steps) > 0.5 and (abs(steps - steps.round()) <= epsilon * steps).all()
            )
    return False


def _get_neighbor_indices(indices: NDArray[np.int64], length: int) -> NDArray[np.int64]:
    return np.where(indices + 2 < length, indices + 2, np.maximum(indices - 2, 0))


def _compute_spatial_coherence(pairs: Doubles, positions: Doubles) -> float:
    """Return the confidence in [0, 1] that `pairs` correlate beyond a quadratic illumination."""
    sums, differences = (part - part.mean(0) for part in (pairs[0] + pairs[1], pairs[0] - pairs[1]))
    y, x = positions
    terms = np.stack([np.ones_like(y), y, x, y * y, y * x, x * x], 1)
    fit = np.linalg.solve(terms.T @ terms + 1e-6 * np.eye(6), terms.T)
    sum_energy, difference_energy = (
        ((part - terms @ (fit @ part)) ** 2).sum() for part in (sums, differences)
    )
    if sum_energy == 0:
        return 0
    standard_errors = (
        abs(sum_energy - difference_energy) / (sum_energy + difference_energy) * y.size**0.5
    )
    return _compute_ramp(standard_errors, 4, 8) * _compute_ramp(
        (sum_energy / (sums**2).sum()) ** 0.5, 0.01, 0.03
    )

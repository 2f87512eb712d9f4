"""The metrics that treat an unquantized map as a probability distribution over its pixels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .inputs import BoolArray, Float64Array

# The MIT/Tübingen benchmark adds this to each probability, so that log(0) does not occur.
_EPSILON = 2.2204e-16

type ScaledArray = tuple[NDArray[Any], float, float]
"""(values, shift, scale), which the core reads as (value + shift) × scale."""


class Distribution:
    def __init__(self, values: NDArray[Any], name: str = "saliency") -> None:
        """`values` is H×W, of any scale. `name` is the argument's name in error messages."""
        exact_dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
        values = np.require(values, exact_dtype, ["C", "A"])
        min_value, max_value, total = _core.compute_min_max_sum(values)
        self.is_zero = min_value == max_value == 0
        self._is_constant = min_value == max_value
        # As in pysaliency, a negative minimum is shifted to 0, and an all-zero map is uniform.
        shift = float(self.is_zero) if self._is_constant else max(-min_value, 0)
        inverse_total = 1 / (total + shift * values.size or math.inf)
        # Dividing by the range keeps the squared deviations from overflowing or underflowing.
        inverse_range = 1 / (max_value - min_value or 1)
        if not (0 < abs(inverse_total) < math.inf and 0 < inverse_range < math.inf):
            raise ValueError(
                f"{name} has the range [{min_value:g}, {max_value:g}], which overflows float64: "
                "scale it to about [0, 1]"
            )
        self._probabilities: ScaledArray = values, shift, inverse_total
        self._deviations: ScaledArray = values, -total / values.size, inverse_range

    def compute_nss(self, fixated: BoolArray) -> float:
        if self._is_constant:
            return 0.0
        standard_deviation = math.sqrt(_core.sum_squares(self._deviations) / fixated.size)
        return float(_gather_values(self._deviations, fixated).mean() / standard_deviation)

    def compute_log_likelihood(self, fixated: BoolArray) -> float:
        """In bits per fixation."""
        return float(np.log2(_EPSILON + _gather_values(self._probabilities, fixated)).mean())

    def compute_cc(self, truth: Distribution) -> float:
        if self._is_constant or truth._is_constant:
            return 0.0
        sum_xx, sum_xy, sum_yy = _core.sum_products(self._deviations, truth._deviations)
        return min(max(sum_xy / math.sqrt(sum_xx * sum_yy), -1.0), 1.0)

    def compute_sim(self, truth: Distribution) -> float:
        return _core.sum_minima(self._probabilities, truth._probabilities)

    def compute_kl(self, truth: Distribution) -> float:
        return _core.compute_kl_divergence(self._probabilities, truth._probabilities, _EPSILON)


def make_truth_distribution(values: NDArray[Any]) -> Distribution:
    """Return the distribution of a ground-truth density, which must not be all zeros."""
    distribution = Distribution(values, "truth")
    if distribution.is_zero:
        raise ValueError("truth is all zeros: pass the density of at least one fixation")
    return distribution


def _gather_values(array: ScaledArray, mask: BoolArray) -> Float64Array:
    values, shift, scale = array
    selected: Float64Array = values.take(np.flatnonzero(mask)).astype(np.float64)
    return (selected + shift) * scale

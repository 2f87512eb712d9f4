"""Optimization of the crop window's path through one shot: static if possible, and else smooth."""

import numpy as np
from numpy.typing import NDArray

# The number of window positions that are scored.
POSITION_COUNT = 65
# Costs are in seconds without the subject, and distances are in frame lengths. The cost of distance
# keeps the window static, and the cost of speed spreads a move over time.
_DISTANCE_COST = 0.15
_SPEED_COST = 0.08
_STEP_SECONDS = 0.1
_SMOOTHING_SIGMA_SECONDS = 0.25
# Extra weight for the first and last step. Without it, the window stops following too early.
_ENDPOINT_SECONDS = 0.3


def plan_window_path(
    scores: NDArray[np.float32], durations: NDArray[np.float64], max_offset_fraction: float
) -> NDArray[np.float64]:
    """Return each frame's window offset, as a fraction in [0, 1] of the maximum offset.

    `scores` is frames × POSITION_COUNT, `durations` is in seconds, and `max_offset_fraction` is
    the maximum offset divided by the frame's length.
    """
    times = np.cumsum(durations) - durations / 2
    # Steps of constant duration make the path independent of the frame rate.
    _, step_starts = np.unique(times // _STEP_SECONDS, return_index=True)
    step_durations = np.add.reduceat(durations, step_starts)
    step_times = np.cumsum(step_durations) - step_durations / 2
    rewards = np.add.reduceat(scores * durations[:, None].astype(np.float32), step_starts)
    for index in (0, -1):
        rewards[index] *= 1 + _ENDPOINT_SECONDS / step_durations[index]
    positions = _optimize_positions(rewards, np.diff(step_times), max_offset_fraction)
    return _smooth_path(step_times, positions, times).clip(0, 1)


def _optimize_positions(
    rewards: NDArray[np.float32], intervals: NDArray[np.float64], max_offset_fraction: float
) -> NDArray[np.float64]:
    """Maximize the total of `rewards` minus the cost of motion, by the Viterbi algorithm."""
    positions = np.linspace(0, 1, POSITION_COUNT)
    distances = max_offset_fraction * np.abs(positions[:, None] - positions)
    backpointers = np.zeros(rewards.shape, np.uint8)
    # Ties go to the center.
    totals = rewards[0] - 1e-6 * np.abs(positions - 0.5)
    for step, interval in enumerate(intervals, 1):
        candidates = totals - distances * (_DISTANCE_COST + _SPEED_COST * distances / interval)
        backpointers[step] = candidates.argmax(axis=1)
        totals = candidates.max(axis=1) + rewards[step]
    path = [int(totals.argmax())]
    for step in range(len(intervals), 0, -1):
        path.append(backpointers[step, path[-1]])
    return positions[path[::-1]]


def _smooth_path(
    times: NDArray[np.float64], positions: NDArray[np.float64], output_times: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Apply a Gaussian filter to `positions` at `times`, and sample it at `output_times`."""
    spacing = _SMOOTHING_SIGMA_SECONDS / 10
    grid = np.arange(output_times[0], output_times[-1] + spacing, spacing)
    kernel = np.exp(-(np.linspace(-3, 3, 61) ** 2) / 2)
    # Odd reflection preserves the window's velocity at both ends of the shot.
    padded = np.pad(
        np.interp(grid, times, positions), len(kernel) // 2, "reflect", reflect_type="odd"
    )
    smoothed = np.convolve(padded, kernel / kernel.sum(), "valid")
    return np.asarray(np.interp(output_times, grid, smoothed))

"""Interleaved timing: a change in the machine's load affects all sides of a comparison."""

import statistics
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

MIN_ROUND_COUNT, MAX_ROUND_COUNT = 3, 200


def measure_seconds(function, *args):
    """Return the wall time of one call. A peer in another process measures its own time."""
    if hasattr(function, "measure_seconds"):
        return function.measure_seconds()
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def count_running_threads():
    """Return the number of this process's runnable threads on Linux, and 0 elsewhere."""
    states = []
    for task in Path("/proc/self/task").glob("*"):
        with suppress(OSError):  # The thread has exited.
            states.append((task / "stat").read_text().rpartition(")")[2].split()[0])
    return states.count("R")


def wait_until_idle(timeout=1.0):
    """Wait for BLAS and OpenMP workers to stop spinning on the cores that the next call needs."""
    deadline = time.perf_counter() + timeout
    while count_running_threads() > 1 and time.perf_counter() < deadline:
        pass


def measure_interleaved(benchmark, seconds, function, peers, inputs=None, is_recorded=True):
    """Return the times of `function`, then of each of `peers`, with one call of each per round.

    The rounds take about `seconds` in total. With `inputs`, there is one round for each item, which
    every call receives as its argument. pytest-benchmark records one series per test, so any
    other in the same test needs `is_recorded=False`.
    """
    round_args = [(item,) for item in inputs] if inputs else [()]
    warmup_seconds = sum(measure_seconds(side, *round_args[0]) for side in (function, *peers))
    round_count = min(max(int(seconds / warmup_seconds), MIN_ROUND_COUNT), MAX_ROUND_COUNT)
    args_iterator = cycle(round_args)
    peer_times = [[] for _ in peers]

    def measure_peers():
        args = next(args_iterator)
        for peer, times in zip(peers, peer_times, strict=True):
            wait_until_idle()
            times.append(measure_seconds(peer, *args))
        wait_until_idle()
        return args, {}

    round_count = len(inputs) if inputs else round_count
    if not is_recorded:
        times = [measure_seconds(function, *measure_peers()[0]) for _ in range(round_count)]
        return [times, *peer_times]
    benchmark.pedantic(function, setup=measure_peers, rounds=round_count)
    benchmark.extra_info["peer_seconds"] = peer_times
    return [benchmark.stats.stats.data, *peer_times]


def compute_speedup(times, baseline_times):
    """Return the median over the rounds of `baseline_times` / `times`."""
    return statistics.median(b / t for t, b in zip(times, baseline_times, strict=True))

"""Ordered parallel maps in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Thread

# Enough to keep a thread busy while the consumer waits for a slow item, such as a key frame.
_BUFFERED_ITEMS_PER_THREAD = 4


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], *, threads: int
) -> Iterator[Result]:
    """Like `map`, on up to `threads` threads. `function` should release the GIL."""
    return _map_on_pool(function, items, threads if threads > 1 else 0)


def map_in_background[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, but if `threads` > 1, one background thread calls `function` in order."""
    return _map_on_pool(function, items, 1 if threads > 1 else 0)


def count_startable_threads(max_count: int) -> int:
    """Return how many of `max_count` additional threads can exist at once, by starting them."""
    release, started = Event(), []
    with suppress(RuntimeError):
        for _ in range(max_count):
            thread = Thread(target=release.wait, daemon=True)
            thread.start()
            started.append(thread)
    release.set()
    for thread in started:
        thread.join()
    return len(started)


def _map_on_pool[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> Iterator[Result]:
    pool = _start_pool(thread_count)
    if pool is None:
        yield from map(function, items)
        return
    try:
        yield from pool.map(function, items, buffersize=_BUFFERED_ITEMS_PER_THREAD * thread_count)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_pool(thread_count: int) -> ThreadPoolExecutor | None:
    """Return a pool of up to `thread_count` threads, or None if none can start.

    Every thread starts now, so that no later `submit` fails at the system's thread limit.
    """
    if thread_count == 0:
        return None
    pool, all_started = ThreadPoolExecutor(thread_count), Event()
    try:
        for started_count in range(thread_count):  # noqa: B007
            pool.submit(all_started.wait)
    except RuntimeError:
        all_started.set()
        pool.shutdown()
        return _start_pool(started_count)
    finally:
        all_started.set()
    return pool

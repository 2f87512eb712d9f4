"""Runs a large batch on local processes, where threads would contend for the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from ..._parallel import count_startable_threads
from .chunks import get_queue_length, split_into_chunks
from .job import Job
from .worker import JobResult, Worker

# A worker is a process and a thread that watches its parent.
_TASKS_PER_WORKER = 2
# The executor's two threads, the progress bar's, and a margin of one.
_TASKS_OF_PARENT = 4
# ProcessPoolExecutor's limit on Windows.
_MAX_WINDOWS_WORKERS = 61


def count_startable_workers(core_count: int) -> int:
    """Return how many of `core_count` workers fit the system's limit on processes and threads.

    A pool that reaches that limit may hang, so the limit is measured first.
    """
    if sys.platform == "win32":
        return min(core_count, _MAX_WINDOWS_WORKERS)
    task_count = count_startable_threads(_TASKS_PER_WORKER * core_count + _TASKS_OF_PARENT)
    return (task_count - _TASKS_OF_PARENT) // _TASKS_PER_WORKER


def choose_start_method() -> str:
    """Return "fork", which saves each worker its imports, where that is safe; else "spawn"."""
    if sys.platform == "linux":
        # A host program's other threads may hold locks that a forked child would never release.
        with suppress(OSError):
            if len(list(Path("/proc/self/task").iterdir())) == 1:
                return "fork"
    return "spawn"


@contextmanager
def run_on_processes(
    worker: Worker, jobs: Sequence[Job], worker_count: int, start_method: str
) -> Iterator[Iterator[JobResult]]:
    """Yield the results of `jobs` in order, using `worker.thread_count` cores in total.

    The workers are killed on an error or Ctrl-C, and exit when their parent is killed.
    """
    worker = worker._replace(thread_count=worker.thread_count // worker_count)
    context = multiprocessing.get_context(start_method)
    with ProcessPoolExecutor(worker_count, context, _initialize_worker) as executor:
        try:
            # Workers start during these first submissions, before the progress bar's thread.
            with _block_sigint():
                chunk_results = executor.map(
                    worker.run_jobs,
                    split_into_chunks(jobs, worker_count),
                    buffersize=get_queue_length(worker_count),
                )
            yield chain.from_iterable(chunk_results)
        except BaseException as error:
            executor.kill_workers()
            if isinstance(error, BrokenExecutor):
                raise OSError(
                    "a worker process was killed, possibly out of memory: "
                    "run again with --resume and a lower --threads"
                ) from error
            raise


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Defer Ctrl-C. New workers inherit the mask, so none prints a traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker() -> None:
    # A terminal sends Ctrl-C to every process; only the parent handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

"""Runs a small batch on threads, which start in microseconds and can read any file descriptor."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Thread

from .job import Job
from .worker import JobResult, Worker

# After an error or Ctrl-C, this lets a thread that is writing rename its temporary file.
_SHUTDOWN_TIMEOUT_SECONDS = 0.1


def allocate_thread_counts(job_count: int, core_count: int) -> list[int]:
    """Return each job's thread count: 1, except that an incomplete last round divides the cores."""
    tail_count = job_count % core_count
    tail = [(core_count + index) // tail_count for index in range(tail_count)]
    return [1] * (job_count - tail_count) + tail


@contextmanager
def run_on_threads(worker: Worker, jobs: Sequence[Job]) -> Iterator[Iterator[JobResult]]:
    """Yield the results of `jobs` in order, using `worker.thread_count` cores in total.

    The threads are daemons: ThreadPoolExecutor would make Ctrl-C wait for the current images.
    """
    slots = [SimpleQueue[JobResult | BaseException]() for _ in jobs]
    thread_counts = allocate_thread_counts(len(jobs), worker.thread_count)
    pending = deque(zip(jobs, thread_counts, slots, strict=True))

    def run_pending_jobs() -> None:
        with suppress(IndexError):
            while True:
                job, thread_count, slot = pending.popleft()
                try:
                    slot.put(worker._replace(thread_count=thread_count).run_job(job))
                except BaseException as error:
                    slot.put(error)

    def wait_for_result(slot: SimpleQueue[JobResult | BaseException]) -> JobResult:
        if isinstance(result := slot.get(), BaseException):
            raise result
        return result

    threads = []
    try:
        with suppress(RuntimeError):  # The system's thread limit.
            for _ in range(min(worker.thread_count, len(jobs))):
                thread = Thread(target=run_pending_jobs, daemon=True)
                thread.start()
                threads.append(thread)
        yield map(wait_for_result, slots) if threads else map(worker.run_job, jobs)
    finally:
        pending.clear()
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
        for thread in threads:
            thread.join(deadline - time.monotonic())

"""Runs a batch on the workers of a Dask cluster."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager
from typing import Any

from ..._extras import import_extra
from ..console import format_error, print_error
from .chunks import get_queue_length, split_into_chunks
from .job import Job
from .worker import JobResult, Worker

CONNECT_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 0.5


@contextmanager
def run_on_dask(worker: Worker, jobs: Sequence[Job], address: str) -> Iterator[Iterator[JobResult]]:
    """Yield the results of `jobs` in order. Leaving the block cancels the jobs that remain."""
    distributed = import_extra("distributed", "dask", "--scheduler")
    # These log a traceback for each running job when a worker dies or the user interrupts.
    for name in ("distributed.client", "distributed.batched", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)

    with distributed.Client(
        address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
    ) as client:
        worker_count = sum(client.nthreads().values())
        if worker_count == 0:
            print_error(f"waiting for workers to join {address}")
        try:
            yield _map_jobs(client, worker, jobs, worker_count)
        except Exception as error:
            if isinstance(error, BrokenExecutor) or client.status != "running":
                raise OSError(
                    f"lost the scheduler at {address}: run again with --resume"
                ) from error
            raise


def _map_jobs(
    client: Any, worker: Worker, jobs: Sequence[Job], worker_count: int
) -> Iterator[JobResult]:
    # A job writes files, so Dask must not reuse the result of an earlier call with equal arguments.
    executor = client.get_executor(pure=False)
    # Not `executor.map`: it has no `buffersize`, and waits forever if the scheduler is lost.
    pending: deque[tuple[Sequence[Job], Future[list[JobResult]]]] = deque()
    for chunk in split_into_chunks(jobs, worker_count):
        pending.append((chunk, executor.submit(worker.run_jobs, chunk)))
        if len(pending) > get_queue_length(worker_count):
            yield from _wait_for_chunk(client, *pending.popleft())
    while pending:
        yield from _wait_for_chunk(client, *pending.popleft())


def _wait_for_chunk(
    client: Any, chunk: Sequence[Job], future: Future[list[JobResult]]
) -> list[JobResult]:
    while not future.done() and client.status == "running":
        wait([future], timeout=_POLL_INTERVAL_SECONDS)
    if future.cancelled() or not future.done():
        raise BrokenExecutor
    if error := future.exception():  # Dask fails a chunk that repeatedly kills its workers.
        return [JobResult([], f"{job.name}: {format_error(error)}") for job in chunk]
    return future.result()

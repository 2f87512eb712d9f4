"""Splitting of a batch into chunks, to amortize the cost of sending jobs to another process."""

from collections.abc import Iterator, Sequence

from .job import Job

_MAX_CHUNK_SIZE = 16
# Chunks shrink so that each worker gets this many of the remaining jobs, and all finish together.
_CHUNKS_PER_WORKER = 8
# Queued chunks contain only paths, so a long queue is cheap. It keeps the other workers busy while
# one processes a huge image, and supplies workers that join a cluster late.
_MIN_QUEUE_LENGTH = 128


def split_into_chunks(jobs: Sequence[Job], worker_count: int) -> Iterator[Sequence[Job]]:
    """Yield consecutive slices of `jobs`, of decreasing size."""
    start = 0
    while start < len(jobs):
        chunk_size = 1 + (len(jobs) - start) // (_CHUNKS_PER_WORKER * max(worker_count, 1))
        chunk = jobs[start : start + min(chunk_size, _MAX_CHUNK_SIZE)]
        yield chunk
        start += len(chunk)


def get_queue_length(worker_count: int) -> int:
    """Return how many chunks to submit ahead of the oldest unfinished one."""
    return max(_MIN_QUEUE_LENGTH, _CHUNKS_PER_WORKER * worker_count)

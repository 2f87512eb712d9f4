"""Runs a job function over a command's images, and prints the results."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import click

from ... import _core
from ..._files.atomic import remove_temporary_files
from ..console import format_error, print_error, print_json, show_progress
from ..limits import preserve_pixel_limit
from ..paths import STDIO_NAME, is_process_local
from .destination import Destination
from .existing_outputs import select_pending_jobs
from .job import Job, iterate_output_paths
from .planning import plan_jobs
from .worker import JobFunction, JobResult, Worker
lazy from .dask_pool import run_on_dask
lazy from .process_pool import choose_start_method, count_startable_workers, run_on_processes
lazy from .thread_pool import run_on_threads

# Smaller batches run on threads: processes take longer to start than GIL contention costs.
_MIN_PROCESS_POOL_JOBS = 64
# Each process has one thread, so with fewer jobs each, cores would idle during the last ones.
_MIN_JOBS_PER_PROCESS = 4


class Batch(NamedTuple):
    """A command's inputs and execution options."""

    inputs: Sequence[str]
    threads: int | None
    scheduler: str | None
    max_megapixels: float

    def run(
        self,
        function: JobFunction,
        destination: Destination | None = None,
        shared_inputs: Sequence[Path] = (),
    ) -> None:
        """Call `function` for every image. Each failure is printed, and sets the exit status.

        `shared_inputs` are other files that every job reads, such as --background-image.
        """
        names = [*self.inputs, *([destination.output] if destination else [])]
        if self.scheduler and any(name == STDIO_NAME or is_process_local(name) for name in names):
            raise click.UsageError("--scheduler cannot use stdin, stdout or pipes: pass file paths")
        listing_errors = []

        def record_listing_error(error: OSError) -> None:
            print_error(format_error(error))
            listing_errors.append(error)

        plan = plan_jobs(self.inputs, destination, record_listing_error)
        jobs = plan.jobs
        if destination is not None:
            jobs = select_pending_jobs(
                jobs,
                shared_inputs,
                overwrite=destination.overwrite,
                resume=destination.resume,
                output_is_inside_input=plan.output_is_inside_input,
            )
        try:
            succeeded = not jobs or self._run_jobs(function, jobs)
        finally:
            remove_temporary_files(iterate_output_paths(plan.jobs))
        if listing_errors or not succeeded:
            raise click.exceptions.Exit(1)

    def _run_jobs(self, function: JobFunction, jobs: Sequence[Job]) -> bool:
        """Print the result of each job, in order. Returns whether every job succeeded."""
        succeeded = True
        with (
            self._start_jobs(function, jobs) as results,
            show_progress(len(jobs), "images") as advance,
        ):
            for job, (messages, error) in zip(jobs, results, strict=True):
                for message in messages:
                    if isinstance(message, str):
                        print_error(f"{job.name}: {message}")
                    else:
                        print_json({"file": job.name, **message})
                if error is not None:
                    print_error(error)
                    succeeded = False
                advance()
        return succeeded

    @contextmanager
    def _start_jobs(
        self, function: JobFunction, jobs: Sequence[Job]
    ) -> Iterator[Iterator[JobResult]]:
        """Start `jobs` on the pool that suits them, and yield their results in order."""
        if self.scheduler is not None:
            # Dask workers have their own working directories.
            worker = Worker(function, self.threads or 1, self.max_megapixels, Path.cwd())
            with run_on_dask(worker, jobs, self.scheduler) as results:
                yield results
            return

        core_count = self.threads or _core.default_threads()
        worker = Worker(function, core_count, self.max_megapixels)
        with preserve_pixel_limit(), _choose_local_pool(worker, jobs) as results:
            yield results


def _choose_local_pool(
    worker: Worker, jobs: Sequence[Job]
) -> AbstractContextManager[Iterator[JobResult]]:
    core_count = worker.thread_count
    if core_count == 1 or len(jobs) == 1:
        return nullcontext(map(worker.run_job, jobs))
    is_large = len(jobs) >= max(_MIN_PROCESS_POOL_JOBS, _MIN_JOBS_PER_PROCESS * core_count)
    if is_large and not any(is_process_local(job.name) for job in jobs):
        # Measuring the limit starts threads, which may outlive it briefly and prevent a fork.
        start_method = choose_start_method()
        if (worker_count := count_startable_workers(core_count)) > 1:
            return run_on_processes(worker, jobs, worker_count, start_method)
    return run_on_threads(worker, jobs)

"""The handling of outputs that already exist: an error, --overwrite or --resume."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..console import print_error
from ..overwrite import check_replaceable
from .job import Job, iterate_output_paths

_STDIN_DESCRIPTOR = 0


def select_pending_jobs(
    jobs: Sequence[Job],
    shared_inputs: Sequence[Path],
    *,
    overwrite: bool,
    resume: bool,
    output_is_inside_input: bool,
) -> list[Job]:
    """Return the jobs that must run, or raise ValueError if an existing output prevents the run.

    With `output_is_inside_input`, an existing file may be an original, so none is replaced.
    """
    existing = list(filter(os.path.lexists, iterate_output_paths(jobs)))
    if not existing:
        return list(jobs)
    check_replaceable(existing, [*map(_get_source_file, jobs), *shared_inputs])
    if resume:
        return _drop_kept_outputs(
            jobs, shared_inputs, set(existing), keeps_outdated=output_is_inside_input
        )
    others = f" (and {len(existing) - 1} more)" if len(existing) > 1 else ""
    if output_is_inside_input:
        raise ValueError(
            f"{existing[0]} exists{others} inside an input directory, so it may be an original, "
            "and even --overwrite does not replace it: delete it, pass --resume to keep it, "
            "or choose an output directory outside the inputs"
        )
    if not overwrite:
        raise ValueError(
            f"{existing[0]} exists{others}: pass --overwrite to replace existing outputs, "
            "or --resume to keep them"
        )
    return list(jobs)


def _get_source_file(job: Job) -> str | int:
    # If the shell redirected stdin from a file, that file is an input.
    return job.source if isinstance(job.source, str) else _STDIN_DESCRIPTOR


def _drop_kept_outputs(
    jobs: Sequence[Job], shared_inputs: Sequence[Path], existing: set[str], *, keeps_outdated: bool
) -> list[Job]:
    """Apply --resume, and print how many of the `existing` paths are kept."""
    outdated = [
        path
        for job in jobs
        for path in job.output_paths
        if path in existing and _is_outdated(path, [_get_source_file(job), *shared_inputs])
    ]
    kept = existing if keeps_outdated else existing.difference(outdated)
    summary = f"--resume keeps {len(kept)} existing output{'s' * (len(kept) != 1)}"
    if outdated and keeps_outdated:
        summary += (
            f", including {len(outdated)} outdated, such as {outdated[0]}: files inside an input "
            "directory may be originals, and are never replaced"
        )
    elif outdated:
        summary += f", and replaces {len(outdated)} outdated"
    print_error(summary)
    pending = (
        job._replace(
            output_paths=tuple(None if path in kept else path for path in job.output_paths)
        )
        for job in jobs
    )
    return [job for job in pending if any(job.output_paths)]


def _is_outdated(output_path: str, input_files: Sequence[Path | str | int]) -> bool:
    """Return whether the output is older than an input, or empty, as after a power failure."""
    try:
        output_status, *input_statuses = map(os.stat, (output_path, *input_files))
    except OSError:  # The output is a broken link, or the job will report its missing source.
        return True
    return output_status.st_size == 0 or output_status.st_mtime_ns < max(
        status.st_mtime_ns for status in input_statuses
    )

"""Construction of the job list from a command's inputs and destination."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from ..._directories import ErrorHandler
from ..paths import STDIO_NAME
from .destination import Destination, choose_output_suffix
from .job import Job
from .output_names import assign_output_paths, insert_tags
from .sources import SourceListing, find_sources


class Plan(NamedTuple):
    jobs: list[Job]
    output_is_inside_input: bool = False


def plan_jobs(
    inputs: Sequence[str], destination: Destination | None, on_error: ErrorHandler
) -> Plan:
    """Return one job per image. `on_error` is called for each directory that cannot be listed."""
    if not all(inputs):
        raise click.BadParameter("the path is empty", param_hint="INPUT")
    reads_stdin = STDIO_NAME in inputs
    if reads_stdin and len(inputs) > 1:
        raise click.UsageError("- reads one image from stdin, and must be the only INPUT")
    is_single_image = reads_stdin or (len(inputs) == 1 and not Path(inputs[0]).is_dir())

    if destination is None:
        if reads_stdin:
            return Plan([Job(_read_stdin())])
        return Plan(
            [Job(source.path) for source in _require_sources(inputs, None, on_error).sources]
        )

    if destination.is_file or destination.is_stdout:
        if not is_single_image:
            raise ValueError(
                "--output must be a directory when INPUT is a directory or has several paths, "
                f"got the file path {destination.output!r}"
            )
        return Plan([_plan_single_job(inputs[0], destination)])

    if is_single_image and destination.path_suffix:
        raise ValueError(
            f"cannot write {destination.path.suffix} files: choose another extension, "
            "or end a directory name with /"
        )
    if reads_stdin:
        raise click.UsageError("an image from stdin has no name: --output must be a file path or -")
    _check_writable(destination.path)
    listing, suffix = _require_sources(inputs, destination.path, on_error), destination.suffix
    choose_suffix = choose_output_suffix if suffix is None else lambda _: suffix
    jobs = assign_output_paths(listing.sources, destination.path, choose_suffix, destination.tags)
    return Plan(jobs, listing.contains_output_directory)


def _plan_single_job(name: str, destination: Destination) -> Job:
    if not destination.is_stdout:
        _check_writable(destination.path.parent)
    elif sys.stdout.isatty():
        raise click.UsageError("-o - would write an image to the terminal: redirect stdout")
    source = _read_stdin() if name == STDIO_NAME else name
    if not destination.is_stdout:
        return Job(source, insert_tags(destination.path, destination.tags))
    suffix = destination.suffix or choose_output_suffix(source)
    return Job(source, stdout_suffix=suffix.lower())


def _require_sources(
    inputs: Sequence[str], output_directory: Path | None, on_error: ErrorHandler
) -> SourceListing:
    listing = find_sources([Path(name) for name in inputs], output_directory, on_error)
    if not listing.sources:
        raise ValueError(f"no images in {inputs[0] if len(inputs) == 1 else 'the inputs'}")
    return listing


def _read_stdin() -> bytes:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    if not data:
        raise ValueError("stdin is empty: pipe an image in, or pass a file path instead of -")
    return data


def _check_writable(directory: Path) -> None:
    """Raise ValueError once before the batch, instead of an error for every image."""
    ancestor = next(path for path in (directory, *directory.parents) if path.exists())
    if not ancestor.is_dir():
        raise ValueError(f"{ancestor} exists and is not a directory: choose another output")
    if not os.access(ancestor, os.W_OK | os.X_OK):
        raise ValueError(f"{ancestor} is not writable: choose another output")

"""Collision-free output paths, assigned before anything is written."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path

from ..._files.formats import IMAGE_SUFFIXES
from ..paths import casefold_name, get_path_prefix, get_suffix
from .job import Job
from .sources import Source


def insert_tags(path: Path | str, tags: Sequence[str]) -> tuple[str, ...]:
    """Return `path` once for each of `tags`, with the tag inserted before the extension."""
    stem, _, extension = str(path).rpartition(".")
    return tuple(f"{stem}{tag}.{extension}" for tag in tags)


def assign_output_paths(
    sources: Sequence[Source],
    output_directory: Path,
    choose_suffix: Callable[[str], str],
    tags: Sequence[str],
) -> list[Job]:
    """Return a job for each source, with a unique path in `output_directory` for each tag.

    Where a.jpg and a.png would both map to a.png, they get a.jpg.png and a.png.png. Neither keeps
    the short name, so --resume never mistakes the output of one for that of the other.
    """
    prefix = get_path_prefix(output_directory)
    resolve_directory = cache(os.path.realpath)

    def make_key(path: Path | str) -> str:
        parent, name = os.path.split(path)
        return casefold_name(f"{resolve_directory(parent)}/{name}")

    def make_keys(job: Job) -> list[str]:
        return [make_key(path) for path in job.output_paths if path]

    def make_job(source: Source, relative_stem: str) -> Job:
        path = prefix + relative_stem + choose_suffix(source.path)
        return Job(source.path, insert_tags(path, tags))

    def make_default_job(source: Source) -> Job:
        suffix = get_suffix(source.relative_path)
        image_suffix = suffix if suffix.lower() in IMAGE_SUFFIXES else ""
        return make_job(source, source.relative_path.removesuffix(image_suffix))

    def generate_alternatives(source: Source) -> Iterator[Job]:
        yield make_job(source, source.relative_path)
        for number in count(2):
            yield make_job(source, f"{source.relative_path}~{number}")

    jobs = list(map(make_default_job, sources))
    key_counts = Counter(key for job in jobs for key in make_keys(job))
    # A subdirectory may be named a.png too.
    parents = map(Path, {source.relative_path.rpartition(os.sep)[0] for source in sources})
    subdirectories = {ancestor for parent in parents for ancestor in (parent, *parent.parents)}
    key_counts.update({make_key(output_directory / path) for path in subdirectories})

    if max(key_counts.values()) == 1:
        return jobs
    for index, source in enumerate(sources):
        if any(key_counts[key] > 1 for key in make_keys(jobs[index])):
            jobs[index] = next(
                job
                for job in generate_alternatives(source)
                if key_counts.keys().isdisjoint(make_keys(job))
            )
            key_counts.update(make_keys(jobs[index]))
    return jobs

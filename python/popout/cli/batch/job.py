"""The unit of work of a batch."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..paths import STDIO_NAME


class Job(NamedTuple):
    source: str | bytes
    """The input's path, or the contents of stdin."""
    output_paths: tuple[str | None, ...] = ()
    """A path for each of the image's outputs; None for an output that --resume keeps."""
    stdout_suffix: str | None = None
    """The extension that selects the output format, if the output goes to stdout."""

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else STDIO_NAME


def iterate_output_paths(jobs: Iterable[Job]) -> Iterator[str]:
    return (path for job in jobs for path in job.output_paths if path)

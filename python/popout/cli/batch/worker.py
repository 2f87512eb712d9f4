"""Execution of one job, in any process."""

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..._files.decoded_image import Animation, DecodedImage
from ..._files.formats import WRITTEN_FORMATS
from ..._files.notes import collect_notes
from ..._files.writing import encode_array, encode_image, write_array, write_image
from ..console import format_error, write_stdout
from ..limits import set_pixel_limit
from ..paths import STDIO_NAME
from .job import Job

DEFAULT_QUALITY = 90

type Message = dict[str, Any] | str
"""A record for a JSON line on stdout, or a warning for stderr."""
type JobFunction = Callable[..., Iterable[Message] | None]
"""`function(source, *outputs, thread_count=)`, with an Output for each of the job's output paths,
or None for one that --resume keeps. It must be picklable and idempotent."""


class _StdinBuffer(io.BytesIO):
    name = "stdin"


class Output(NamedTuple):
    """An output file, or stdout if `path` is None."""

    name: str
    path: Path | None
    suffix: str

    @property
    def is_array(self) -> bool:
        return self.suffix == ".npy"

    @property
    def format(self) -> str:
        return WRITTEN_FORMATS[self.suffix]

    def write_image(
        self,
        image: DecodedImage | Animation,
        quality: int = DEFAULT_QUALITY,
        keep_metadata: bool = False,
    ) -> None:
        if self.path is None:
            write_stdout(encode_image(image, self.format, quality, keep_metadata))
        else:
            write_image(self.path, image, quality, keep_metadata)

    def write_array(self, array: NDArray[Any]) -> None:
        if self.path is None:
            write_stdout(encode_array(array))
        else:
            write_array(self.path, array)


class JobResult(NamedTuple):
    messages: Sequence[Message]
    error: str | None = None


class Worker(NamedTuple):
    function: JobFunction
    thread_count: int
    max_megapixels: float
    working_directory: Path = Path()

    def run_job(self, job: Job) -> JobResult:
        set_pixel_limit(self.max_megapixels)
        source = (
            self.working_directory / job.source
            if isinstance(job.source, str)
            else _StdinBuffer(job.source)
        )
        outputs = [None if path is None else self._make_output(path) for path in job.output_paths]
        if job.stdout_suffix is not None:
            outputs = [Output(STDIO_NAME, None, job.stdout_suffix)]
        messages: list[Message] = []
        try:
            with collect_notes() as notes:
                messages += self.function(source, *outputs, thread_count=self.thread_count) or ()
        except BrokenPipeError:
            raise
        except Exception as error:  # One image's failure must not end the batch.
            prefix = f"{source if isinstance(source, Path) else source.name}: "
            return JobResult(messages, prefix + format_error(error).removeprefix(prefix))
        return JobResult([*messages, *notes])

    def run_jobs(self, jobs: Sequence[Job]) -> list[JobResult]:
        return [self.run_job(job) for job in jobs]

    def _make_output(self, path: str) -> Output:
        return Output(path, self.working_directory / path, Path(path).suffix.lower())

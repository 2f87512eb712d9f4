"""The standard streams: results on stdout, messages and progress bars on stderr."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TextIO
lazy import json

lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

from .._text import escape_unprintable


def reopen_closed_streams() -> None:
    """Open the null device for each closed stream, so that no output file gets its descriptor."""
    # Messages may be discarded, but results may not: stdout is read-only, so writing to it fails.
    access_modes = {"stdin": os.O_RDONLY, "stdout": os.O_RDONLY, "stderr": os.O_WRONLY}
    for name, access_mode in access_modes.items():
        if getattr(sys, name) is None:
            mode = "r" if name == "stdin" else "w"
            setattr(sys, name, os.fdopen(os.open(os.devnull, access_mode), mode))


@contextmanager
def _discard_buffer_on_error(stream: TextIO) -> Iterator[None]:
    """On OSError, redirect `stream` to the null device and name it in the error.

    Otherwise Python would flush the buffer again at exit, and change the exit status.
    """
    try:
        yield
    except OSError as error:
        error.filename = "stdout" if stream is sys.stdout else "stderr"
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def print_error(message: str) -> None:
    """Print an error or a warning as one line on stderr, above the progress bar if there is one."""
    # A stderr that cannot be written must not stop the command.
    with suppress(OSError), _discard_buffer_on_error(sys.stderr):
        print(f"popout: {escape_unprintable(message)}", file=sys.stderr)


def format_error(error: BaseException) -> str:
    """Return a one-line message for `error`, without an errno or a traceback."""
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename2 or error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "out of memory"
    return str(error) or type(error).__name__


@contextmanager
def show_progress(total: int | None, label: str) -> Iterator[Callable[[], None]]:
    """Show a progress bar if stderr is a terminal. Yields a function that advances it by 1."""
    if total == 1 or not sys.stderr.isatty():
        yield lambda: None
        return

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        # Rich redirects stdout to the bar's stream, which would divert the results from a pipe.
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(escape_unprintable(label), total=total)
        yield lambda: bar.advance(task)


def print_result(text: str) -> None:
    """Print `text` on stdout and flush, so that a write error sets the exit status."""
    with _discard_buffer_on_error(sys.stdout):
        print(text, flush=True)


def print_json(record: Mapping[str, Any]) -> None:
    """Print `record` as one line of JSON on stdout."""
    print_result(json.dumps(record))


def write_stdout(data: bytes) -> None:
    """Write all of `data` to stdout and flush."""
    with _discard_buffer_on_error(sys.stdout):
        # Under `python -u`, `write` may be partial.
        remaining = memoryview(data)
        while remaining:
            remaining = remaining[sys.stdout.buffer.write(remaining) :]
        sys.stdout.buffer.flush()

"""Messages on content that decoding or encoding omits, which the command line prints."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_notes: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """Yield a list that receives each distinct note that this thread adds inside the block."""
    notes: list[str] = []
    with _notes.set(notes):
        yield notes


def add_note(message: str) -> None:
    if message not in (notes := _notes.get([])):
        notes.append(message)


def note_omitted_images(count: int, unit: str) -> None:
    """Note that only the first of `count` frames or pages (`unit`) is decoded."""
    if count > 1:
        add_note(f"only the first of {count} {unit} is used")

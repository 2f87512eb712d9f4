"""Comparison and normalization of paths."""

import os
import unicodedata
from pathlib import Path

STDIO_NAME = "-"
"""The argument that means stdin or stdout."""


def get_suffix(path: str) -> str:
    """Return the extension of `path`. Planning uses strings, which are faster than Path objects."""
    return os.path.splitext(path)[1]  # noqa: PTH122


def get_path_prefix(directory: Path) -> str:
    """Return the string to which a relative name is appended to give `directory / name`."""
    return str(directory / "_")[:-1]


def is_process_local(path: str) -> bool:
    """Return whether `path` names a file descriptor of this process, as `<(command)` does."""
    return path.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/"))


def casefold_name(name: str) -> str:
    """Return `name` as a case-insensitive, Unicode-normalizing file system compares it."""
    return unicodedata.normalize("NFC", name).casefold()


def normalize_output_path(path: Path) -> Path:
    """Return a path that refers to the same file before and after its parents are created.

    new/../photo.png does not exist until new/ does, so it would pass every existence check.
    """
    if ".." not in path.parts:
        return path
    suffix_start = len(path.parts) - path.parts[::-1].index("..")
    prefix = Path(*path.parts[:suffix_start])
    return path if prefix.exists() else prefix.resolve().joinpath(*path.parts[suffix_start:])

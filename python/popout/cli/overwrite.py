"""Overwrite protection: an input is never replaced, and another file only with --overwrite."""

import os
from collections.abc import Iterable
from pathlib import Path

from .._directories import get_file_id
from .paths import normalize_output_path


def check_output(output_path: Path, input_paths: Iterable[Path], *, overwrite: bool) -> Path:
    """Return the normalized `output_path`, or raise ValueError if it must not be written."""
    output_path = normalize_output_path(output_path)
    if os.path.lexists(output_path):
        check_replaceable([output_path], input_paths)
        if not overwrite:
            raise ValueError(f"{output_path} exists: pass --overwrite to replace it")
    return output_path


def check_replaceable(
    output_paths: Iterable[Path | str], input_paths: Iterable[Path | str | int]
) -> None:
    """Raise ValueError if an output is an input under any name, a directory or a device."""
    input_ids = set(map(get_file_id, input_paths)) - {None}
    for path in map(Path, output_paths):
        if get_file_id(path) in input_ids:
            raise ValueError(f"{path} is an input, and is never overwritten: choose another output")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} exists and is not a regular file: choose another output")

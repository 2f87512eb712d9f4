"""The output options of a batch: --output, --format, --overwrite and --resume."""

import io
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
from PIL import Image

from ..._files import formats
from ..._files.formats import IMAGE_SUFFIXES, WRITTEN_FORMATS
from ..paths import STDIO_NAME, get_suffix, normalize_output_path
lazy from ..._files.heif import heif_has_alpha

IMAGE_OUTPUT_SUFFIXES = tuple(WRITTEN_FORMATS)
MAP_OUTPUT_SUFFIXES = (".npy", *IMAGE_OUTPUT_SUFFIXES)


class Destination(NamedTuple):
    output: str
    format: str | None
    overwrite: bool
    resume: bool
    default_suffix: str | None
    """None keeps each input's format."""
    tags: Sequence[str] = ("",)
    """One file name tag for each output of an image."""

    def validate(self, allowed_suffixes: Collection[str]) -> None:
        """Raise UsageError for conflicting flags, or a format outside `allowed_suffixes`."""
        if self.overwrite and self.resume:
            raise click.UsageError(
                "--overwrite and --resume are mutually exclusive: pass one of them"
            )
        if not self.output:
            raise click.BadParameter("the path is empty", param_hint="--output")
        if self.suffix is not None and self.suffix not in allowed_suffixes:
            names = ", ".join(suffix[1:] for suffix in allowed_suffixes)
            raise click.UsageError(f"cannot write {self.suffix} files here: use one of {names}")
        if self.is_file and self.format and self.suffix != self.path_suffix:
            raise click.UsageError(f"--format {self.format} contradicts --output {self.output}")

    @property
    def path(self) -> Path:
        return normalize_output_path(Path(self.output))

    @property
    def path_suffix(self) -> str:
        """The lowercase extension of --output; empty if it is a directory or ends in a slash."""
        if self.output.endswith(("/", os.sep)) or self.path.is_dir():
            return ""
        return self.path.suffix.lower()

    @property
    def is_stdout(self) -> bool:
        return self.output == STDIO_NAME

    @property
    def is_file(self) -> bool:
        return self.path_suffix in IMAGE_SUFFIXES or self.path_suffix == ".npy"

    @property
    def suffix(self) -> str | None:
        """The lowercase extension of every output; None if it depends on the input."""
        if self.format:
            return "." + self.format.lower().lstrip(".")
        return self.path_suffix if self.is_file else self.default_suffix


def choose_output_suffix(source: str | bytes) -> str:
    """Return the extension of the format of `source`, or of the closest writable format."""
    suffix = get_suffix(source) if isinstance(source, str) else _detect_suffix(source)
    if suffix.lower() in WRITTEN_FORMATS:
        return suffix
    if suffix.lower() in formats.HEIF_SUFFIXES:
        return (
            ".png"
            if heif_has_alpha(Path(source) if isinstance(source, str) else source)
            else ".jpg"
        )
    return ".jpg" if suffix.lower() == ".mpo" else ".png"


def _detect_suffix(data: bytes) -> str:
    if formats.is_heif(data[: formats.HEADER_LENGTH]):
        return ".heic"
    # The job reports the error for data that cannot be opened.
    with suppress(Exception), Image.open(io.BytesIO(data), formats=formats.PILLOW_FORMATS) as image:
        return f".{image.format}"
    return ""

"""Decorators for the flags that several commands share."""

from collections.abc import Collection
from typing import Any

import click

from ..batch.destination import IMAGE_OUTPUT_SUFFIXES, Destination
from ..batch.runner import Batch
from ..batch.worker import DEFAULT_QUALITY
from ..limits import MAX_MEGAPIXELS
from .groups import Decorator, get_explicit_options, group_options
from .value_types import BOX, COLOR, FRACTION, POSITIVE_FLOAT, ValueType
lazy from .method_options import method, method_name, methods

__all__ = ["get_explicit_options", "method", "method_name", "methods"]

# The core rejects a larger value.
_MAX_THREAD_COUNT = 1024


def repeatable_option(name: str, value_type: ValueType, help_text: str) -> Decorator:
    return click.option(name, type=value_type, multiple=True, help=f"{help_text} May be repeated.")


overwrite = click.option("--overwrite", is_flag=True, help="Replace existing outputs.")
threads = click.option(
    "--threads",
    type=click.IntRange(1, _MAX_THREAD_COUNT),
    metavar="N",
    help="Number of cores to use.  [default: all]",
)
max_megapixels = click.option(
    "--max-megapixels",
    type=POSITIVE_FLOAT,
    default=MAX_MEGAPIXELS,
    show_default=True,
    help="Reject larger images.",
)
overlay = click.option("--overlay", is_flag=True, help="Draw the map over the image as a heat map.")
opacity = click.option("--opacity", type=FRACTION, help="Opacity of the overlay, 0 to 1.")
keep = repeatable_option("--keep", BOX, "A box, in pixels, that is all foreground.")
remove = repeatable_option("--remove", BOX, "A box, in pixels, that is all background.")
background = click.option("--background", type=COLOR, help=f"Flatten on {COLOR.expected}.")
quality = click.option(
    "--quality",
    type=click.IntRange(1, 100),
    default=DEFAULT_QUALITY,
    show_default=True,
    metavar="N",
    help="Encoder quality of JPEG, WebP and AVIF outputs.",
)
keep_metadata = click.option(
    "--keep-metadata", is_flag=True, help="Copy EXIF (including GPS), XMP and IPTC."
)

batch = group_options(
    "batch",
    Batch,
    {
        "inputs": click.argument(
            "inputs",
            nargs=-1,
            required=True,
            metavar="INPUT...",
            help="Images or directories; - for stdin.",
        ),
        "threads": threads,
        "scheduler": click.option(
            "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."
        ),
        "max_megapixels": max_megapixels,
    },
)
"""Passes the command a `Batch`."""


def destination(
    allowed_suffixes: Collection[str] = IMAGE_OUTPUT_SUFFIXES,
    default_suffix: str | None = ".png",
    *,
    required: bool = True,
) -> Decorator:
    """Passes the command a `Destination`, or None if --output is optional and absent."""

    def make_destination(output: str | None, **options: Any) -> Destination | None:
        if output is None:
            return None
        result = Destination(output, **options, default_suffix=default_suffix)
        result.validate(allowed_suffixes)
        return result

    options = {
        # A string, because Path drops the trailing slash that marks a directory.
        "output": click.option(
            "--output",
            "-o",
            required=required,
            metavar="OUT",
            help="Output directory; for one image, a file path or - for stdout.",
        ),
        "format": click.option(
            "--format", metavar="EXT", help="File format for an output directory or stdout."
        ),
        "overwrite": overwrite,
        "resume": click.option(
            "--resume", is_flag=True, help="Keep existing outputs, and write the rest."
        ),
    }
    return group_options("destination", make_destination, options)

from typing import Any

import click

from .. import flags
from ..batch.destination import MAP_OUTPUT_SUFFIXES, Destination
from ..batch.runner import Batch
from ..jobs.mask import WriteMask
from ..jobs.method import Method

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print each image's confidence, from 0 to 1."
)


def check_json_destination(as_json: bool, destination: Destination) -> None:
    if as_json and destination.is_stdout:
        raise click.UsageError("--json and -o - both write to stdout: pass a path to -o")


@flags.destination(MAP_OUTPUT_SUFFIXES)
@click.option("--soft", is_flag=True, help="Write the cut-out's alpha in place of a binary mask.")
@flags.keep
@flags.remove
@json_option
@flags.method
@flags.batch
def command(
    batch: Batch,
    destination: Destination,
    method: Method,
    soft: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """--model defaults to accurate. --work-pixels does not affect the subject method here."""
    check_json_destination(as_json, destination)
    batch.run(WriteMask(method, soft, as_json, flags.get_explicit_options(**options)), destination)

import click

from .. import flags
from ..batch.destination import MAP_OUTPUT_SUFFIXES, Destination
from ..batch.runner import Batch
from ..jobs.map import WriteMap, WriteOverlay
from ..jobs.method import Method
from ..limits import check_output_size


@flags.destination(MAP_OUTPUT_SUFFIXES)
@flags.overlay
@flags.opacity
@flags.method
@flags.batch
def command(
    batch: Batch, destination: Destination, method: Method, overlay: bool, opacity: float | None
) -> None:
    """A method's option that is omitted keeps its Python default."""
    is_array = destination.suffix == ".npy"
    if is_array and overlay:
        raise click.UsageError("an --overlay is an image: write PNG or JPEG, not .npy")
    if not (is_array or overlay or method.options.get("normalize", True)):
        raise click.UsageError(
            "--no-normalize gives values above 1, which an 8-bit image cannot store: write .npy"
        )
    if opacity is not None and not overlay:
        raise click.UsageError("--opacity needs --overlay")
    if shape := method.options.get("shape"):
        check_output_size(shape, batch.max_megapixels, "--shape")
    function = (
        WriteOverlay(method, flags.get_explicit_options(opacity=opacity))
        if overlay
        else WriteMap(method)
    )
    batch.run(function, destination)

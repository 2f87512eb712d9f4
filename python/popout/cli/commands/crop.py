from typing import Any

import click

from ..._files.formats import OPAQUE_FORMATS, WRITTEN_FORMATS
from ..._thumbnail import CropShape
from .. import flags
from ..batch.destination import Destination
from ..batch.runner import Batch
from ..flags.value_types import ASPECT_PAIR, BOX, SIZE
from ..jobs.crop import CropJob
from ..limits import check_output_size


@flags.destination(default_suffix=None, required=False)
@flags.repeatable_option("--size", SIZE, "Crop, and resize to exactly this size.")
@flags.repeatable_option("--aspect", ASPECT_PAIR, "Crop to this aspect ratio, such as 16:9 or 1.5.")
@click.option("--tight", is_flag=True, help="Zoom in on the subject.")
@click.option(
    "--focus",
    type=click.Choice(["subject", "head"]),
    default="subject",
    help="With head, frame the main head and its shoulders, if there is one.",
)
@click.option(
    "--round",
    "is_round",
    is_flag=True,
    help="Make a circular avatar: PNG by default, unless --background fills the corners.",
)
@flags.repeatable_option("--keep", BOX, "A box that the crop must contain, in pixels.")
@click.option("--json", "as_json", is_flag=True, help="Print the boxes; without -o, write nothing.")
@flags.background
@flags.quality
@flags.keep_metadata
@flags.batch
def command(batch: Batch, destination: Destination | None, **options: Any) -> None:
    """With several shapes, the files are named like NAME-300x200.EXT and NAME-16x9.EXT."""
    named_shapes = []
    # Click passes the flags in the order of their first occurrence.
    for flag in [name for name in options if name in ("size", "aspect")]:
        named_shapes += [
            _make_named_shape(flag, dimensions, batch.max_megapixels)
            for dimensions in options.pop(flag)
        ]
    if options["is_round"] and not named_shapes:
        named_shapes = [_make_named_shape("aspect", (1, 1), batch.max_megapixels)]
    shapes = dict(named_shapes)
    if not shapes:
        raise click.UsageError("pass either --aspect 16:9 or --size 300x200")
    for name, shape in named_shapes:
        if shapes[name] != shape:
            raise click.UsageError(f"two shapes would both be named {name}: pass one of them")

    if destination and options["is_round"] and options["background"] is None:
        destination = destination._replace(default_suffix=".png")
        if (image_format := WRITTEN_FORMATS[str(destination.suffix)]) in OPAQUE_FORMATS:
            raise click.UsageError(
                f"--round needs transparency, which {image_format} cannot store: "
                "pass --background, or write PNG"
            )
    if destination is None:
        if not options["as_json"]:
            raise click.UsageError("pass -o to write the crops, or --json to print their boxes")
    elif destination.is_stdout:
        if options["as_json"] or len(shapes) > 1:
            raise click.UsageError("-o - writes one image: pass one shape, and no --json")
    elif len(named_shapes) > 1:
        destination = destination._replace(tags=[f"-{name}" for name in shapes])
    batch.run(CropJob(shapes, **options), destination)


def _make_named_shape(
    flag: str, dimensions: tuple[Any, Any], megapixels: float
) -> tuple[str, CropShape]:
    width, height = dimensions
    size = dimensions if flag == "size" else None
    if size is not None:
        check_output_size(size, megapixels)
    return f"{width:.15g}x{height:.15g}", CropShape(width / height, size)

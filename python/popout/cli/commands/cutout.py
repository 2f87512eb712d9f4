from typing import Any

import click

from ..._files.formats import OPAQUE_FORMATS, WRITTEN_FORMATS
from .. import flags
from ..batch.destination import Destination
from ..batch.runner import Batch
from ..flags.compositing import composite_options, has_background
from ..flags.value_types import SIZE, make_float_type
from ..jobs.cutout import WriteCutout, decode_background_image
from ..jobs.method import Method
from ..limits import check_output_size, preserve_pixel_limit, set_pixel_limit
from .mask import check_json_destination, json_option

_MARGIN = make_float_type("a number in [0, 0.5)", lambda margin: 0 <= margin < 0.5)


@flags.destination()
@composite_options
@click.option("--trim", is_flag=True, help="Crop to the subject.")
@click.option("--size", type=SIZE, help="Scale the subject, and center it on a canvas this large.")
@click.option("--margin", type=_MARGIN, help="Margin on each side, as a fraction of the result.")
@flags.keep
@flags.remove
@json_option
@flags.keep_metadata
@flags.quality
@flags.method
@flags.batch
def command(
    batch: Batch,
    destination: Destination,
    method: Method,
    quality: int,
    keep_metadata: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """--model defaults to accurate. --work-pixels does not affect the subject method here."""
    check_json_destination(as_json, destination)
    image_format = WRITTEN_FORMATS[str(destination.suffix)]
    if not has_background(options) and image_format in (*OPAQUE_FORMATS, "GIF"):
        raise click.UsageError(
            f"{image_format} does not support a cut-out's transparency: pass --background white, "
            "or write PNG or WebP"
        )
    if options["size"] is not None:
        check_output_size(options["size"], batch.max_megapixels)
    elif options["margin"] is not None and not options["trim"]:
        raise click.UsageError("--margin needs --size or --trim")
    shared_inputs = []
    if options["outline_color"] is not None and options["outline"] is None:
        raise click.UsageError("--outline-color needs --outline")
    if (path := options["background_image"]) is not None:
        options["background_image"] = str(path), path.read_bytes()
        shared_inputs.append(path)
        # An unreadable file is reported once here, and not for every input.
        with preserve_pixel_limit():
            set_pixel_limit(batch.max_megapixels)
            decode_background_image(*options["background_image"])
    explicit_options = flags.get_explicit_options(**options)
    batch.run(
        WriteCutout(method, quality, keep_metadata, as_json, explicit_options),
        destination,
        shared_inputs,
    )

import math

import click

from .. import flags
from ..batch.runner import Batch
from ..flags.value_types import FRACTION, make_float_type
from ..jobs.method import Method
from ..jobs.regions import RegionsJob

_THRESHOLD = make_float_type("a finite number >= 0", lambda threshold: 0 <= threshold < math.inf)


@click.option("--threshold", type=_THRESHOLD, help="Minimum saliency inside a region.")
@click.option("--min-area", type=FRACTION, help="Minimum region area, as a fraction of the image.")
@flags.method
@flags.batch
def command(batch: Batch, method: Method, **options: float | None) -> None:
    batch.run(RegionsJob(method, flags.get_explicit_options(**options)))

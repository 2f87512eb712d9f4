from functools import partial
from pathlib import Path

import click

from ..._directories import walk_directory
from ...metrics import evaluate
from ...metrics.dataset import GROUND_TRUTH_DIRECTORIES
from ...metrics.report import get_plot_format
from .. import flags
from ..console import print_error, print_result, show_progress
from ..flags.value_types import FLOAT, POSITIVE_FLOAT
from ..jobs.method import Method
from ..limits import preserve_pixel_limit, set_pixel_limit
from ..overwrite import check_output


@click.argument("dataset", help="A directory with images/ beside masks/, fixations/ or densities/.")
@click.option(
    "--maps",
    multiple=True,
    metavar="DIR",
    help="Score this directory of maps instead; may be repeated.",
)
@click.option(
    "--truth",
    type=click.Choice(GROUND_TRUTH_DIRECTORIES),
    help="The ground truth to use, if DATASET has several.",
)
@click.option(
    "--fixation-sigma",
    type=POSITIVE_FLOAT,
    help="Sigma in pixels of the fixations' blur for CC, SIM and KL; replaces densities/.",
)
@click.option(
    "--mask-threshold",
    type=FLOAT,
    help="Foreground is where a mask's value exceeds this.  [default: detect the encoding]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
@click.option("--csv", type=Path, metavar="FILE", help="Write each image's scores; - is stdout.")
@click.option("--plot", type=Path, metavar="FILE", help="Draw ROC and precision-recall curves.")
@flags.overwrite
@flags.methods
@flags.threads
@flags.max_megapixels
def command(
    dataset: str,
    methods: list[Method],
    maps: tuple[str, ...],
    truth: str | None,
    fixation_sigma: float | None,
    mask_threshold: float | None,
    as_json: bool,
    csv: Path | None,
    plot: Path | None,
    overwrite: bool,
    threads: int | None,
    max_megapixels: float,
) -> None:
    """Files are matched by name, without the extension. The last row is the center prior."""
    if methods and maps:
        raise click.UsageError("--maps and --method are mutually exclusive: pass one of them")
    prints_csv = csv == Path("-")
    if as_json and prints_csv:
        raise click.UsageError("--json and --csv - both print: give --csv a file")
    if csv and plot and csv.resolve() == plot.resolve():
        raise click.UsageError(f"--csv and --plot are both {csv}: give each its own file")
    directories = [
        *(Path(dataset, name) for name in ("images", *GROUND_TRUTH_DIRECTORIES)),
        *map(Path, maps),
    ]

    def check_report_path(path: Path) -> Path:
        input_paths = (
            directory / name
            for directory in filter(Path.is_dir, directories)
            for name in walk_directory(directory)
        )
        return check_output(path, input_paths, overwrite=overwrite)

    csv = check_report_path(csv) if csv and not prints_csv else None
    if plot:
        get_plot_format(plot)
        plot = check_report_path(plot)
    with preserve_pixel_limit():
        set_pixel_limit(max_megapixels)
        evaluation = evaluate(
            dataset,
            {method.name: partial(method, thread_count=1) for method in methods} or None,
            maps=maps,
            truth=truth,
            fixation_sigma=fixation_sigma,
            mask_threshold=mask_threshold,
            threads=threads,
            progress=show_progress,
        )
    for note in evaluation.notes:
        print_error(note)
    if prints_csv:
        print_result(evaluation.to_csv().removesuffix("\n"))
    else:
        print_result(evaluation.to_json() if as_json else str(evaluation))
    if csv:
        evaluation.write_csv(csv)
    if plot:
        evaluation.plot(plot)

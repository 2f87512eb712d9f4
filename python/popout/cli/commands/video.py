import os
from pathlib import Path
from typing import Any, cast

import click

from ..._compositing import CompositeOptions
from ..._video.formats import get_output_format
from .. import flags
from ..flags.compositing import composite_options, has_background
from ..flags.value_types import ASPECT, SHAPE, SIZE
from ..jobs.video import VideoJob
from ..limits import MAX_MEGAPIXELS, preserve_pixel_limit, set_pixel_limit
from ..overwrite import check_output
from ..paths import STDIO_NAME, normalize_output_path
lazy from ..._video.png_sequence import find_png_sequence

# The width of a 16:9 frame at H.264's highest level.
_MAX_SIDE_LENGTH = 8192


@click.argument("input_name", metavar="INPUT", help="A video file.")
@click.option(
    "--output",
    "-o",
    metavar="OUT",
    help="An .mp4, .mov, .mkv, .webm or .npy file, or a directory for a cut-out's PNG frames.",
)
@flags.method_name
@click.option(
    "--model",
    type=click.Choice(["fast", "accurate"]),
    help="The segmentation network. accurate is for offline work.  [default: fast]",
)
@flags.overlay
@flags.opacity
@click.option("--shape", type=SHAPE, help="The height and width of the maps in a .npy file.")
@click.option(
    "--aspect",
    type=ASPECT,
    multiple=True,
    help="Reframe to this aspect ratio, such as 9:16, following the subject.",
)
@click.option("--size", type=SIZE, multiple=True, help="Reframe, and scale to this size.")
@click.option(
    "--json",
    "prints_boxes",
    is_flag=True,
    help="Print each frame's time and crop box. Without -o, write no file.",
)
@click.option(
    "--cutout",
    is_flag=True,
    help="Make the background transparent: VP9 in .webm, ProRes 4444 in .mov, or PNG files.",
)
@composite_options
@click.option(
    "--crf",
    type=click.IntRange(1, 51),
    metavar="N",
    help="Constant rate factor. Lower gives higher quality and a larger file.",
)
@click.option(
    "--subtitles",
    "copies_subtitles",
    is_flag=True,
    help="Copy subtitle tracks, in which some cameras record their GPS position.",
)
@flags.overwrite
@flags.threads
def command(
    input_name: str,
    output: str | None,
    aspect: tuple[float, ...],
    size: tuple[tuple[int, int], ...],
    cutout: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    if len(aspect + size) > 1:
        raise click.UsageError("a video has one output size: pass one --aspect or one --size")
    compositing = flags.get_explicit_options(
        **{name: options.pop(name) for name in CompositeOptions.__annotations__}
    )
    is_opaque = has_background(compositing)
    if compositing and not (cutout or is_opaque):
        flag = next(iter(compositing)).replace("_", "-")
        raise click.UsageError(f"--{flag} requires --cutout, a background or a blur above 0")
    job = VideoJob(
        Path(input_name),
        None if output is None else normalize_output_path(Path(output)),
        writes_directory=output is not None and _is_directory_name(output),
        aspect=next(iter(aspect), None),
        size=next(iter(size), None),
        composite_options=cast("CompositeOptions", compositing) if cutout or is_opaque else None,
        requires_alpha=cutout and not is_opaque,
        **options,
    )
    _check_flags(job)
    if job.output_path:
        input_paths = [job.input_path, *filter(None, [compositing.get("background_image")])]
        for path in (
            find_png_sequence(job.output_path) if job.writes_directory else [job.output_path]
        ):
            check_output(path, input_paths, overwrite=overwrite)
        _check_output_format(job, job.output_path)
    with preserve_pixel_limit():
        set_pixel_limit(MAX_MEGAPIXELS)  # For --background-image.
        job.run()


def _is_directory_name(output: str) -> bool:
    if output in ("", STDIO_NAME):
        return False
    return output.endswith(("/", os.sep)) or not Path(output).suffix or Path(output).is_dir()


def _check_flags(job: VideoJob) -> None:
    """Raise UsageError for flags that conflict, or that would have no effect."""
    cuts_out = job.composite_options is not None
    errors = {
        "pass -o to write a file, or --json to print the boxes of --aspect or --size": (
            job.output_path is None and (cuts_out or not job.prints_boxes)
        ),
        "--json requires --aspect or --size": job.prints_boxes and not job.reframes,
        "--overlay cannot be combined with --aspect, --size, --cutout or a background": (
            job.overlay and (job.reframes or cuts_out)
        ),
        "--opacity requires --overlay": job.opacity is not None and not job.overlay,
        "--shape requires a .npy output": job.shape and not job.writes_array,
        "a .npy output contains only maps: it takes --method, --model and --shape": (
            job.writes_array
            and (job.overlay or job.reframes or cuts_out or job.crf or job.copies_subtitles)
        ),
        "a directory output requires --cutout or a background: otherwise name a video file": (
            job.writes_directory and not cuts_out
        ),
        "--crf and --subtitles require a video file as output, got a directory": (
            job.writes_directory and (job.crf or job.copies_subtitles)
        ),
        f"--model requires --method subject, got {job.method}": (
            job.model and job.method != "subject" and not cuts_out
        ),
        "--model accurate applies to maps and cut-outs: reframing always uses the fast model": (
            job.model == "accurate" and job.reframes and not cuts_out
        ),
        f"a cut-out uses --method subject: {job.method} applies only to --aspect and --size": (
            cuts_out and job.method != "subject" and not job.reframes
        ),
        f"--size must be within the limit of {_MAX_SIDE_LENGTH} pixels a side": (
            job.size and max(job.size) > _MAX_SIDE_LENGTH
        ),
    }
    for message, has_error in errors.items():
        if has_error:
            raise click.UsageError(message)


def _check_output_format(job: VideoJob, path: Path) -> None:
    """Raise an error, before the input is read, if `path` cannot contain the result."""
    if job.writes_directory:
        if path.exists() and not path.is_dir():
            raise click.UsageError(f"{path} exists and is not a directory: choose another output")
    elif not job.writes_array:
        alpha_encoder = get_output_format(path).alpha_encoder
        if not job.requires_alpha:
            return
        if alpha_encoder is None:
            raise click.UsageError(
                f"{path.suffix} output does not support transparency: write .webm, .mov or a "
                "directory, or pass --background, --background-image or --background-blur"
            )
        if job.crf and "crf" not in alpha_encoder.options:
            raise click.UsageError("--crf does not apply to ProRes: omit it, or write .webm")

"""The compositing flags that `cutout` and `video` share."""

from pathlib import Path
from typing import Any

import click

from . import background
from .groups import Command
from .value_types import COLOR, FRACTION, make_float_type

_PIXELS = make_float_type("a number of pixels in [0, 1000]", lambda size: 0 <= size <= 1000)
_OPTIONS = [
    background,
    click.option(
        "--background-image",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Replace the background with this image, scaled to cover the result.",
    ),
    click.option(
        "--background-blur",
        type=FRACTION,
        help="Blur the background. X is σ as a fraction of the longer side, such as 0.01.",
    ),
    click.option(
        "--invert", is_flag=True, default=None, help="Swap the subject and the background."
    ),
    click.option("--feather", type=_PIXELS, help="Fade the edge over this many pixels."),
    click.option("--shadow", type=_PIXELS, help="Size of a soft drop shadow, in pixels."),
    click.option(
        "--outline", type=_PIXELS, help="Width of a border around the subject, in pixels."
    ),
    click.option("--outline-color", type=COLOR, help="Color of that border.  [default: white]"),
]


def composite_options(command: Command) -> Command:
    """Add the flags of `CompositeOptions`. Each is None unless it is on the command line."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def has_background(options: dict[str, Any]) -> bool:
    """Whether the flags in `options` give an opaque result. Raises if they give two backgrounds."""
    names = ("background", "background_image", "background_blur")
    passed = [f"--{name.replace('_', '-')}" for name in names if options.get(name)]
    if len(passed) > 1:
        raise click.UsageError(f"{' and '.join(passed)} are mutually exclusive: pass one of them")
    return bool(passed)

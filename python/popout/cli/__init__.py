"""The `popout` command. It imports only the subcommand that is run."""

import gc
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

import click

from .commands import SUMMARIES
from .console import format_error, print_error, reopen_closed_streams

_EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line `arguments` (default: `sys.argv[1:]`) and return its exit status.

    Each failure prints one line on stderr.
    """
    reopen_closed_streams()
    try:
        if arguments is None and sys.argv[1:]:
            # Click reads sys.argv itself, because only then does it expand wildcards on Windows.
            _optimize_startup(sys.argv[1])
        else:
            arguments = arguments or ["--help"]
        status = _popout.main(arguments, "popout", standalone_mode=False)
    except click.ClickException as error:
        print_error(error.format_message())
        return error.exit_code
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print_error(format_error(error))
        return 1
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    return status or 0


def _optimize_startup(command_name: str) -> None:
    """Import the subcommand with process-wide settings that would not suit a host program."""
    # No command benefits from NumPy's BLAS thread pool, which takes time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if command_name in SUMMARIES:
        # Modules are never garbage, so the collector need not traverse them, now or at exit.
        gc.disable()
        _load_command(command_name)
        gc.freeze()
        gc.enable()


class _LazyGroup(click.Group):
    """Contains summary-only placeholders, and imports a subcommand when it is resolved."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, _, remaining_args = super().resolve_command(ctx, args)
        return name, _load_command(name), remaining_args

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would print a blank line.
            ctx.exit(_EXIT_INTERRUPTED)


@cache
def _load_command(name: str) -> click.Command:
    function = import_module(f".commands.{name}", __name__).command
    return click.command(name, help=f"{SUMMARIES[name]}\n\n{function.__doc__ or ''}")(function)


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=text) for name, text in SUMMARIES.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
def _popout() -> None:
    """Visual saliency for images and video: maps, masks, cut-outs, crops and bounding boxes."""

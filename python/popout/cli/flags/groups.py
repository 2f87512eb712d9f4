"""Option groups: several flags that a command receives as one argument."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import click

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


def group_options(
    argument_name: str, factory: Callable[..., Any], options: Mapping[str, Decorator]
) -> Decorator:
    """Add `options` to a command, and pass it `factory(**their values)` as `argument_name`.

    Each key of `options` must be the Click parameter name of its option.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call_with_group(**kwargs: Any) -> None:
            group = factory(**{name: kwargs.pop(name) for name in options})
            command(**kwargs, **{argument_name: group})

        decorated: Command = call_with_group
        for option in reversed(list(options.values())):
            decorated = option(decorated)
        return decorated

    return decorate


def get_explicit_options(**options: Any) -> dict[str, Any]:
    """Return the `options` that are on the command line, so the rest keep the library defaults."""
    get_source = click.get_current_context().get_parameter_source
    command_line = click.core.ParameterSource.COMMANDLINE
    return {name: value for name, value in options.items() if get_source(name) is command_line}

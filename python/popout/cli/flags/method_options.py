"""--method, and a flag for each `Annotated` option of the methods' Python functions."""

from collections.abc import Callable, Sequence
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, TypeAliasType, get_args, get_origin

import click

from ..._maps import METHODS
from ..jobs.method import DEFAULT_METHOD, Method
from . import value_types
from .groups import Decorator, get_explicit_options, group_options

_VALUE_TYPES: dict[Any, value_types.ValueType] = {
    int: value_types.INTEGER,
    float: value_types.FLOAT,
    Sequence[int]: value_types.INTEGER.to_list_type(),
    Sequence[float]: value_types.FLOAT.to_list_type(),
    tuple[int, int]: value_types.SHAPE,
}


class _OptionSpec(NamedTuple):
    value_type: Any
    help_text: str


def _resolve_alias(annotation: Any) -> Any:
    return annotation.__value__ if isinstance(annotation, TypeAliasType) else annotation


def _read_option_specs(function: Callable[..., Any]) -> dict[str, _OptionSpec]:
    annotations = {name: _resolve_alias(hint) for name, hint in function.__annotations__.items()}
    return {
        name: _OptionSpec(_resolve_alias(annotation.__origin__), *annotation.__metadata__)
        for name, annotation in annotations.items()
        if get_origin(annotation) is Annotated
    }


_OPTION_SPECS = {method: _read_option_specs(function) for method, function in METHODS.items()}


def _find_methods_with(option: str) -> list[str]:
    return [method for method, specs in _OPTION_SPECS.items() if option in specs]


def _make_flag(option: str) -> Decorator:
    method_names = _find_methods_with(option)
    annotation, help_text = _OPTION_SPECS[method_names[0]][option]
    if len(method_names) < len(METHODS):
        help_text = f"{', '.join(method_names)}: {help_text}"
    flag = option.replace("_", "-")
    if annotation is bool:
        return click.option(f"--{flag}/--no-{flag}", help=help_text)
    value_type: click.ParamType[Any]
    if get_origin(annotation) is Literal:
        value_type = click.Choice(get_args(annotation))
    elif NoneType in get_args(annotation):
        value_type = _VALUE_TYPES[get_args(annotation)[0]].to_optional_type()
    else:
        value_type = _VALUE_TYPES[annotation]
    return click.option(f"--{flag}", type=value_type, help=help_text)


def _configure_methods(method_names: Sequence[str], flags: dict[str, Any]) -> list[Method]:
    """Give each method the explicit `flags` that it accepts. Rejects a flag that none accepts."""
    options = get_explicit_options(**flags)
    for option, value in options.items():
        if set(method_names).isdisjoint(_find_methods_with(option)):
            flag = ("--no-" if value is False else "--") + option.replace("_", "-")
            raise click.UsageError(
                f"{flag} requires --method {' or '.join(_find_methods_with(option))}, "
                f"got {' and '.join(method_names)}"
            )
    return [
        Method(name, {key: value for key, value in options.items() if key in _OPTION_SPECS[name]})
        for name in method_names
    ]


def _make_method(method: str, **flags: Any) -> Method:
    return _configure_methods([method], flags)[0]


def _make_methods(method: Sequence[str], **flags: Any) -> list[Method]:
    if not method and not get_explicit_options(**flags):
        return []
    return _configure_methods(method or [DEFAULT_METHOD], flags)


_FLAGS = {option: _make_flag(option) for specs in _OPTION_SPECS.values() for option in specs}
_METHOD_CHOICE = click.Choice(list(METHODS))

method_name = click.option(
    "--method",
    type=_METHOD_CHOICE,
    default=DEFAULT_METHOD,
    show_default=True,
    help="The saliency method.",
)
_method_names = click.option(
    "--method",
    type=_METHOD_CHOICE,
    multiple=True,
    help=f"A method to score; may be repeated.  [default: {DEFAULT_METHOD}]",
)

method = group_options("method", _make_method, {"method": method_name, **_FLAGS})
"""Passes the command a `Method`."""
methods = group_options("methods", _make_methods, {"method": _method_names, **_FLAGS})
"""Passes the command a list of `Method`, which is empty if none of these flags is present."""

"""Click parameter types for the values of flags."""

import math
from collections.abc import Callable
from operator import truediv
from typing import Any

import click

lazy from ..._compositing import parse_opaque_color


class ValueType(click.ParamType[Any]):
    """Converts text with `parse`. If that raises ValueError, the message quotes `expected`."""

    def __init__(self, metavar: str, expected: str, parse: Callable[[str], Any]) -> None:
        self.name, self.expected, self.parse = metavar, expected, parse

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value)
        except ValueError:
            self.fail(f"expected {self.expected}, got {value!r}", param, ctx)

    def to_list_type(self) -> ValueType:
        """Return the type of a comma-separated list of these values."""
        return ValueType(
            f"{self.name},{self.name},...",
            f"a comma-separated list, each item {self.expected}",
            lambda text: tuple(map(self.parse, text.split(","))),
        )

    def to_optional_type(self) -> ValueType:
        """Return a type that also accepts "none"."""
        return ValueType(
            f"{self.name}|none",
            f"{self.expected}, or none",
            lambda text: None if text.lower() == "none" else self.parse(text),
        )


def make_float_type(expected: str, is_valid: Callable[[float], bool]) -> ValueType:
    """Return the type of a float that satisfies `is_valid`. click.FloatRange would accept NaN."""

    def parse_float(text: str) -> float:
        if not is_valid(number := float(text)):
            raise ValueError
        return number

    return ValueType("X", expected, parse_float)


def _require_positive[Number: (int, float)](number: Number) -> Number:
    if not 0 < number < math.inf:
        raise ValueError
    return number


def _parse_shape(text: str) -> tuple[int, int]:
    height, width = map(int, text.split(","))
    return _require_positive(height), _require_positive(width)


def _parse_box(text: str) -> tuple[int, int, int, int]:
    left, top, right, bottom = map(int, text.split(","))
    if right < max(left, 0) or bottom < max(top, 0):
        raise ValueError
    return left, top, right, bottom


def _parse_size(text: str) -> tuple[int, int]:
    width, height = map(int, text.lower().replace("×", "x").split("x"))
    return _require_positive(width), _require_positive(height)


def _parse_aspect_pair(text: str) -> tuple[float, float]:
    width, height = map(float, text.split(":") if ":" in text else (text, "1"))
    _require_positive(width / _require_positive(height))
    return width, height


def _parse_color(text: str) -> list[int]:
    return parse_opaque_color(f"rgb({text})" if text[:1].isdigit() else text)


INTEGER = ValueType("N", "an integer", int)
FLOAT = ValueType("X", "a number", float)
POSITIVE_FLOAT = make_float_type("a positive number", lambda number: 0 < number < math.inf)
FRACTION = make_float_type("a number in [0, 1]", lambda number: 0 <= number <= 1)
SHAPE = ValueType("H,W", "a positive height,width such as 68,120", _parse_shape)
BOX = ValueType(
    "L,T,R,B",
    "left,top,right,bottom in integer pixels of the image (not fractions, or a width and height), "
    "such as 40,30,200,180",
    _parse_box,
)
SIZE = ValueType("WxH", "a size in pixels such as 300x200", _parse_size)
ASPECT_PAIR = ValueType("W:H", "an aspect ratio such as 16:9 or 1.5", _parse_aspect_pair)
ASPECT = ValueType("W:H", ASPECT_PAIR.expected, lambda text: truediv(*_parse_aspect_pair(text)))
COLOR = ValueType("COLOR", "an opaque color such as white, '#f0e8d8' or 240,232,216", _parse_color)

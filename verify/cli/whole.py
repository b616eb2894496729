"""Whole numbers on the command line, which may be written as 1e5."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

import click

from bounds.errors import InputError
from bounds.text import quoted

_MOST_DIGITS = 100  # Writing out 1e999999999 would take hours.


class _Whole(click.ParamType[int]):
    """One of click's types of integer, which also takes an exponent."""

    def __init__(self, plain: click.ParamType[int]) -> None:
        self.plain, self.name = plain, "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return self.plain.convert(_whole(value), param, ctx)
        except InputError as error:
            self.fail(str(error), param, ctx)


def with_exponents(command: click.Command) -> click.Command:
    """The command, with each option of type int taking 1e5 as well as 100000."""
    for parameter in command.params:
        if isinstance(parameter.type, click.types.IntParamType):
            parameter.type = _Whole(parameter.type)
    return command


def whole_numbers(items: Iterable[str], flag: str) -> Iterator[int]:
    """The numbers that some items stand for. Each is a whole number, or a range such as 10-19."""
    for item in items:
        try:
            ends = [_whole(end) for end in re.split(r"(?<![eE])-", item, maxsplit=1)]
        except InputError:
            ends = []
        if not ends or ends[0] > ends[-1]:
            raise InputError(f"{flag} takes whole numbers and rising ranges, such as 2,1e3,10-19, not {quoted(item)}.")
        yield from range(ends[0], ends[-1] + 1)


def _whole(text: str | int) -> int:
    try:
        number = Decimal(text)  # A float would change the last digits of a long seed.
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite() or number != number.to_integral_value():
        raise InputError(f"{quoted(text)} is not a whole number, such as 1000 or 1e3.")
    if number.adjusted() >= _MOST_DIGITS:
        raise InputError(f"{quoted(text)} is too large.")
    return int(number)

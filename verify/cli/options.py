"""Options that several commands share."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, TypeVar

import click

from bounds.errors import InputError
from bounds.text import quoted

_Command = TypeVar("_Command", bound=Callable[..., Any])


def out(name: str) -> Callable[[_Command], _Command]:
    """The `--out` option, whose default is reports/`name`."""
    return click.option(
        "--out", type=click.Path(path_type=Path), default=Path("reports") / name, help="The folder to write."
    )


seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds every random choice.")
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    help="Where descent runs. A tiny problem stays on the CPU unless an engine is named.",
)
activation = click.option(
    "--activation", metavar="NAME|EXPR", default="leaky-softplus", help="A built-in activation, or a formula in z."
)
start = click.option(
    "--start", type=click.Choice(["random", "zero"]), default="random", help="w₀: standard normal, or 0."
)
scale = click.option("--scale", metavar="B", default="1", help="Train b·f in place of f.")
loss = click.option(
    "--loss", metavar="NAME|EXPR", default="logistic", help="exponential, or a formula in the margin z."
)
weight_decay = click.option("--weight-decay", metavar="X", default="0", help="Adds X·w to the gradient.")
constants = click.option(
    "--constants", type=click.Choice(["sharp", "paper"]), default="sharp", help="Which constants of the activation."
)
engine = click.option("--engine", metavar="NAME", default="auto", help="auto, numpy, numba, gram or torch.")
steps = click.option("--steps", type=int, metavar="T", default=1000, help="The number of steps.")
spot_check = click.option("--spot-check", is_flag=True, help="Let your own claims hold on a sample of the steps.")


def listed(texts: tuple[str, ...]) -> list[str]:
    """The items between commas. A comma within brackets, as in min(1, 1/L), belongs to its formula."""
    items: list[str] = []
    for piece in (piece for text in texts for piece in text.split(",")):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items]


# JOINED Whole numbers on the command line, which may be written as 1e5.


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

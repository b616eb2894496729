"""The options that several commands share, and how their values are read."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, InvalidOperation
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bounds.errors import InputError
from bounds.text import quoted

if TYPE_CHECKING:
    from bounds.claim import Claim
    from simulations.data.dataset import Dataset

PATH = click.Path(path_type=Path)

_MOST_DIGITS = 100  # Writing out 1e999999999 would take hours.

_Command = TypeVar("_Command", bound=Callable[..., Any])


def integer(text: str | int) -> int:
    """The type of every option that takes a whole number, which may be written as 1e5. Its name shows in the help.

    It is a function because click's `ParamType` is generic in some of the allowed releases and not in others.
    """
    try:
        number = Decimal(text)  # A float would change the last digits of a long seed.
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite() or number != number.to_integral_value():
        raise click.BadParameter(f"{quoted(text)} is not a whole number, such as 1000 or 1e3.")
    if number.adjusted() >= _MOST_DIGITS:
        raise click.BadParameter(f"{quoted(text)} is too large.")
    return int(number)


def whole_numbers(items: Iterable[str], flag: str) -> Iterator[int]:
    """The numbers that some items stand for. Each is a whole number, or a range such as 10-19."""
    for item in items:
        try:
            ends = [integer(end) for end in re.split(r"(?<![eE])-", item, maxsplit=1)]
        except click.BadParameter:
            ends = []
        if not ends or ends[0] > ends[-1]:
            raise InputError(f"{flag} takes whole numbers and rising ranges, such as 2,1e3,10-19, not {quoted(item)}.")
        yield from range(ends[0], ends[-1] + 1)


def listed(texts: tuple[str, ...]) -> list[str]:
    """The items between commas. A comma within brackets, as in min(1, 1/L), belongs to its formula."""
    items: list[str] = []
    for text in texts:
        if grouped := re.search(r"(?<![\w.])\d{1,3}(,\d{3})*,0\d\d(,\d{3})*(?!\d)", text):
            raise InputError(f"{grouped[0]} has two readings. Write one number as {grouped[0].replace(',', '')}.")
    for piece in (piece for text in texts for piece in text.split(",")):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items]


def out(name: str) -> Callable[[_Command], _Command]:
    """The `--out` option, whose default is reports/`name`."""
    return click.option("--out", type=PATH, default=Path("reports") / name, help="The folder to write.")


seed = click.option(
    "--seed",
    type=integer,
    callback=lambda context, option, number: click.IntRange(min=0).convert(number, option, context),
    default=0,
    help="Seeds every random choice.",
)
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
steps = click.option("--steps", type=integer, metavar="T", default=1000, help="The number of steps.")
spot_check = click.option("--spot-check", is_flag=True, help="Let your own claims hold on a sample of the steps.")
workers = click.option(
    "--workers", type=integer, help="The number of processes on this machine.  [default: one a core]"
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler instead.")
campaign_out = click.option(
    "--out",
    type=PATH,
    help="The folder to write, and to resume from.  [default: one of this campaign's own, under reports/]",
)
claims_file = click.option(
    "--claims", "claims_file", type=PATH, metavar="FILE", help="A Python file of claims to judge."
)


def claims(command: Callable[..., Any], as_paper: bool = False) -> Callable[..., Any]:
    """Add `--only ID...` and `--claims FILE`. The command receives the `claims` named, or else the file's.

    An empty list stands for the command's default. With `as_paper`, a statement brings its errata too, and the command
    also receives all of the file's claims as `lemmas`.
    """

    @wraps(command)
    def gathered(*, only: tuple[str, ...], more: tuple[str, ...], claims_file: Path | None, **rest: Any) -> Any:
        if more and not only:
            raise click.UsageError(f"Unexpected argument {more[0]!r}. To choose claims, write --only {more[0]}.")
        own = claims_in(claims_file)
        rest |= {"lemmas": own} if as_paper else {}
        return command(claims=named(only + more, own, errata=as_paper) if only else own, **rest)

    # click has no option with a varying number of values, so the ids after the first arrive as arguments.
    click.argument("more", nargs=-1, metavar="")(gathered)
    claims_file(gathered)
    click.option("--only", metavar="ID...", multiple=True, help="Only these claims or statements.")(gathered)
    return gathered


def claims_in(file: Path | None) -> list["Claim"]:
    """The claims of the user's file, if one is given."""
    from verify.own.claims_file import read_claims

    return read_claims(file.expanduser()) if file else []


def named(ids: tuple[str, ...], own: list["Claim"], errata: bool = True) -> list["Claim"]:
    """The claims with these ids, among a file's and the built-in ones."""
    from bounds.catalog import known_with, select

    among = known_with(own)

    def split(text: str) -> list[str]:
        try:
            select(text, among)
        except InputError:  # Only then is a comma no part of an id.
            return [name.strip() for name in text.split(",")]
        return [text]

    return select([name for text in ids for name in split(text)], among, errata=errata)


_DATA_OPTIONS: dict[str, dict[str, Any]] = {
    "--data": {
        "metavar": "NAME|FILE",
        "required": True,
        "help": "xor, fig-4, two-point, separable, digits-AvB, or a file: CSV, TSV, JSON or LIBSVM, gzipped or not, "
        "or .npy, .npz, .parquet or .xlsx.",
    },
    "--label": {"metavar": "COL", "help": "The column of labels, by name or position from 1; in an .npz, the array."},
    "--positive": {"metavar": "VALUE", "multiple": True, "help": "A class that is +1; the rest are −1. Repeatable."},
    "--drop": {"metavar": "COL", "multiple": True, "help": "Leave out a column. Repeatable."},
    "--keep": {"metavar": "COL", "multiple": True, "help": "Use a column that looks like an identifier. Repeatable."},
    "--drop-missing": {"is_flag": True, "help": "Leave out rows with a missing or infinite value."},
    "--header/--no-header": {"default": None, "help": "Whether the file has a header, if that is misjudged."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, if the file leaves it open."},
    "--sheet": {"metavar": "NAME", "help": "The sheet of a workbook, by name or position from 1."},
    "--centre": {"is_flag": True, "help": "Subtract the mean point."},
    "--bias": {"is_flag": True, "help": "Add a constant feature."},
}


def data(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that say which data to use and how to read them. The command receives `load_data(seed=0)`."""
    names = [click.Option([flag]).name or "" for flag in _DATA_OPTIONS]

    @wraps(command)
    def gathered(**rest: Any) -> Any:
        given = {name: value for name in names if (value := rest.pop(name)) not in (None, ())}
        source = given.pop("data")

        def load_data(seed: int = 0) -> "Dataset":
            from simulations.data.load import load

            return load(source, seed=seed, **given)

        return command(load_data=load_data, **rest)

    for flag, settings in reversed(_DATA_OPTIONS.items()):
        click.option(flag, **settings)(gathered)
    return gathered

"""The options that say which data to use and how to read them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from simulations.data.dataset import Dataset

_OPTIONS: dict[str, dict[str, Any]] = {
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


@dataclass(frozen=True)
class DataChoice:
    """What the command line said about the data. `options` are keywords of `load`."""

    source: str
    options: dict[str, Any]

    def load(self, seed: int = 0) -> "Dataset":
        from simulations.data.load import load

        return load(self.source, seed=seed, **self.options)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which receives them all as one argument, `data: DataChoice`."""
    names = [click.Option([flag]).name or "" for flag in _OPTIONS]

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        values = {name: options.pop(name) for name in names}
        given = {name: value for name, value in values.items() if value not in (None, ())}
        return command(*arguments, data=DataChoice(given.pop("data"), given), **options)

    for flag, settings in reversed(_OPTIONS.items()):
        click.option(flag, **settings)(gathered)
    return gathered

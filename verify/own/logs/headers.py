"""Which column of a log holds which quantity, under the names that people and their loggers use."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bounds.errors import InputError, did_you_mean
from bounds.text import listed
from simulations.data.cells import as_numbers
from simulations.data.names import named
from simulations.data.records import TRAINER_ROWS

Column = str | int

_LOSSES = ("loss", "lossstep", "lossepoch")
# In order of preference, as `plain` leaves them. W&B's _step counts its own calls, so any other counter is better.
_OTHER_NAMES = {
    "step": ("globalstep", "step", "steps", "iteration", "iter", "it", "t", "_step", "epoch"),
    "L": (*_LOSSES, "risk"),
    "r": ("weightnorm", "wnorm", "paramnorm"),
    "grad_norm": ("gradnorm", "gradientnorm", "grad20normtotal"),
    "q": ("minmargin", "qmin"),
    "stepsize": ("stepsize", "lr", "learningrate", "lrsgd"),
}
_TENSORBOARD = ["walltime", "step", "value"]
_TRAINER_SUMMARY = {"train_loss", "train_runtime", "total_flos"}


def match(table: pd.DataFrame, keys: list[str], chosen: Mapping[str, Column], name: str) -> dict[str, Column]:
    """The header of each quantity that has a column. `chosen` gives those that the user picked."""
    headers: list[Any] = list(table.columns)
    chosen = {"L" if key == "loss" else key: column for key, column in chosen.items()}
    found = {key: _chosen(headers, key, column, keys, name) for key, column in chosen.items()}
    if headers == [1, 2]:
        found = {"step": 1, "L": 2} | found
    elif is_from_tensorboard(headers) and headers[2] not in found.values():
        found.setdefault("L", headers[2])
    for key in keys:
        free = [header for header in dict.fromkeys(headers) if header not in found.values()]
        if key == "L" and key not in found:
            free = _less_the_sparser_losses(table, free, name)
        if key not in found and (header := _recognised(free, key, name)) is not None:
            found[key] = header
    for key, meaning in (("step", "steps"), ("L", "the loss")):
        if key not in found:
            raise InputError(
                f"{name} has no column of {meaning} among {listed(map(named, headers))}. Give --column {key}=COL."
            )
    if twice := [header for header in found.values() if headers.count(header) > 1]:
        raise InputError(f"{name} has two columns called {named(twice[0])}. Rename one.")
    return {key: found[key] for key in keys if key in found}


def is_from_tensorboard(headers: Iterable[Column]) -> bool:
    return list(map(plain, headers)) == _TENSORBOARD


def is_from_trainer(table: pd.DataFrame) -> bool:
    """Whether Hugging Face's Trainer wrote the rows."""
    return table.attrs.get("key") == TRAINER_ROWS or _TRAINER_SUMMARY <= set(table.columns)


def losses(table: pd.DataFrame) -> dict[Column, int]:
    """The headers that name the training loss, each with the number of rows in which it is finite.

    Trainer's `train_loss` is not one: it is a mean over the whole run.
    """
    return {
        str(header): int(np.isfinite(as_numbers(cells.to_numpy(dtype=object))).sum())
        for header, cells in table.items()
        if plain(str(header)) in _LOSSES and not (header == "train_loss" and is_from_trainer(table))
    }


def run_of(header: Column) -> str:
    """The name of the run that W&B puts before a header, or "" if there is none."""
    return str(header).rpartition(" - ")[0]


def _less_the_sparser_losses(table: pd.DataFrame, headers: list[Column], name: str) -> list[Column]:
    """The headers, with only the fullest of the losses. Some loggers write one by step and a summary by epoch."""
    rows = {header: count for header, count in losses(table).items() if header in headers}
    if is_from_trainer(table) and "train_loss" in headers and not rows:
        raise InputError(
            f"{name} has no loss but the 'train_loss' of Trainer's summary, which is a mean over the whole run. "
            "Train with fewer logging_steps."
        )
    if len({run_of(header) for header in rows} - {""}) > 1:
        raise _ambiguous("L", rows, name)
    return [header for header in headers if header not in rows or rows[header] == max(rows.values())]


def _ambiguous(key: str, headers: Iterable[Column], name: str) -> InputError:
    return InputError(f"In {name}, {key} could be {listed(map(named, headers), last='or')}. Give --column {key}=COL.")


def _recognised(headers: list[Column], key: str, name: str) -> Column | None:
    for other in _OTHER_NAMES.get(key, ()):
        alike = [header for header in headers if plain(header) == other]
        # A bare "loss" is the running one, beside the summary that some loggers call "train_loss".
        alike = [header for header in alike if header == other] or alike
        if len(alike) > 1:
            raise _ambiguous(key, alike, name)
        if alike:
            return alike[0]
    return key if key in headers else None


def plain(header: Column) -> str:
    """A header's letters and digits, less the "run - " that W&B puts first, and less the word "train"."""
    own = str(header).rpartition(" - ")[2]
    letters = own if own == "_step" else re.sub(r"[\W_]", "", own).casefold()
    return re.sub(r"^train(ing|er)?|train(ing)?$", "", letters)


def _chosen(headers: list[Any], key: str, column: Column, keys: list[str], name: str) -> Column:
    if key not in keys:
        raise InputError(f"A log has no use for {key!r}.{did_you_mean(key, keys)} It can hold: {', '.join(keys)}.")
    by_position = {str(position): header for position, header in enumerate(headers, 1)}
    header: Column | None = column if column in headers else by_position.get(str(column))
    if header is None:
        raise InputError(f"{name} has no column {named(column)}. It has {listed(map(named, headers))}.")
    return header

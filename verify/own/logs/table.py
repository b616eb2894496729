"""A training log, from a file of any format or a Python object to columns of numbers by step.

Columns are recognised under the names that people and their loggers use. Two things are taken on trust, and the notes
say so: that one column is the risk, and that another counts steps of descent.
"""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bounds.arrays import Floats, Steps
from bounds.errors import InputError, did_you_mean
from bounds.text import counted, listed, quoted
from simulations.data.cells import MISSING_NUMBER, are_among, as_numbers
from simulations.data.examples import Hints, named
from simulations.data.formats import read_table
from simulations.data.records import TRAINER_ROWS
from simulations.problem import MOST_STEPS

_Header = str | int

_NO_VALUE = MISSING_NUMBER | {"-nan"}
_NEVER_NEGATIVE = ("step", "L", "G", "F", "r", "grad_norm", "stepsize")

_LOSSES = ("loss", "lossstep", "lossepoch")
# In order of preference, as `_bare` leaves them. W&B's _step counts its own calls, so any other counter is better.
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


@dataclass(frozen=True, eq=False)
class Log:
    """A log's numbers, by step.

    `columns` are by the names of their quantities, with NaN at the steps that have no finite value.
    `breakdowns` says, for each column whose numbers stop being finite, where they do.
    """

    name: str
    steps: Steps
    columns: Mapping[str, Floats]
    notes: tuple[str, ...]
    breakdowns: Mapping[str, str]


def read_log(
    source: Any,
    wanted: list[str],
    chosen: Mapping[str, _Header],
    first_step: int,
    decimal: str | None = None,
    sheet: str | int | None = None,
) -> Log:
    """Read a log from a file, a frame, a dict of columns or a list of rows.

    `wanted` names the quantities to look for, and `chosen` gives the columns that the user picked.
    """
    name, table = _table_of(source, decimal, sheet)
    headers = _match_headers(table, ["step", *wanted, "stepsize"], chosen, name)
    numbers = pd.DataFrame({key: _numbers(table, header, key, name) for key, header in headers.items()}, table.index)
    breakdowns = {
        key: found
        for key, header in headers.items()
        if key != "step"
        and (found := _breakdown(table, numbers["step"].to_numpy(), numbers[key].to_numpy(), header, key))
    }
    breakdowns = {"L": breakdowns["L"]} if "L" in breakdowns else breakdowns  # Every claim needs the loss.
    numbers = numbers[numbers.drop(columns="step").notna().any(axis=1)]
    steps = numbers.pop("step") - first_step
    if (bad := ~(steps.between(0, MOST_STEPS) & (steps % 1 == 0))).any():
        raise InputError(
            f"{name}, {_place(table, bad.idxmax())}: the step must be a whole number from {first_step} to "
            f"{MOST_STEPS:,}. If {named(headers['step'])} is not the column of steps, give --column step=COL."
        )
    # Some loggers spread one step over several rows.
    by_step = numbers.groupby(steps.to_numpy())
    if (repeated := (by_step.nunique() > 1).any(axis=1)).any():
        step = repeated.index[repeated][0]
        places = listed((_place(table, row) for row in steps.index[steps == step]), 3)
        raise InputError(f"{name} has different values for step {step + first_step:.0f} ({places}). Give it one run.")
    merged = by_step.first()
    columns = {str(key): np.where(np.isfinite(merged[key]), merged[key], np.nan) for key in merged}
    if np.isnan(columns["L"]).all():
        raise InputError(f"{name} has no finite loss in its column {named(headers['L'])}.")
    notes = [
        f"Read {counted(len(merged), 'step')} from {name}, with "
        f"{listed(f'{key} in column {named(header)}' for key, header in headers.items())}.",
        *table.attrs.get("notes", ()),
        *_taken_on_trust(table, headers, chosen, columns["L"]),
    ]
    if unused := [named(header) for header in table.columns if header not in headers.values()]:
        notes.append(f"Not used: {listed(unused)}.")
    if blank := int(np.isnan(columns["L"]).sum()):
        notes.append(f"Left out {counted(blank, 'step')} without a finite loss.")
    return Log(name, merged.index.to_numpy(np.int64), columns, (*notes, *breakdowns.values()), breakdowns)


def _table_of(source: Any, decimal: str | None, sheet: str | int | None) -> tuple[str, pd.DataFrame]:
    """What messages call the log, and its rows. The name of their index says what it counts."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name, _from_file(Path(source).expanduser(), Hints(None, decimal, sheet, sparse=True))
    if sheet is not None:
        raise InputError("A sheet is chosen only in the file of a workbook. Leave it out.")
    return "a data frame", _from_object(source)


def _from_file(path: Path, hints: Hints) -> pd.DataFrame:
    table = read_table(path, hints)
    # A run that is resumed writes its header again.
    names = [name if isinstance(name, str) else "" for name in table.columns]
    rows: pd.DataFrame = table[~(table.to_numpy(dtype=object) == names).all(axis=1)]
    return rows


def _from_object(source: Any) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame | Mapping | list):
        raise InputError("A log is the path of a file, a data frame, a dict of columns, or a list of rows.")
    rows = source.get(TRAINER_ROWS, source) if isinstance(source, Mapping) else source
    try:
        frame = pd.DataFrame(rows)
    except (ValueError, TypeError) as error:
        raise InputError(f"The log's columns do not make a table: {error}.") from None
    frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame.columns)
    frame.attrs = {} if rows is source else {"key": TRAINER_ROWS}
    return frame.rename(columns=str).rename_axis("row")


def _breakdown(table: pd.DataFrame, steps: Floats, values: Floats, header: _Header, key: str) -> str:
    """Where a quantity stops being finite, or the loss positive. Empty if it does not.

    An empty cell may be a NaN, which is how pandas saves one, and `nan` may fill the steps at which a value was not
    due, as numpy saves them. So each counts only where the rhythm of the log does not account for it.
    """
    called, finite = "loss" if key == "L" else key, np.isfinite(values)
    if not finite.all() and finite.any():
        spelled = np.array([isinstance(cell, str) and "nan" in cell.lower() for cell in table[header]])
        filled = np.column_stack([~are_among(cells, _NO_VALUE) for cells in table.to_numpy().T])
        of_another_kind = filled[:, ~filled[finite].any(axis=0)].any(axis=1)
        rows = ~of_another_kind | (spelled & table.eq("").to_numpy().any())
        by_step = pd.DataFrame({"finite": finite, "spelled": spelled})[rows].groupby(steps[rows]).any()
        logged = np.flatnonzero(by_step["finite"])
        gaps, tail = np.diff(logged), len(by_step) - 1 - logged.max(initial=0)
        stride = gaps.max(initial=1)
        if key == "L" and tail >= (2 * stride if stride > 1 else 1):
            return f"The run diverged: the log has no finite loss from its step {by_step.index[-tail]:,.0f} on."
        # A gradient is often left out of the first row or the last.
        lost = (by_step["spelled"] & ~by_step["finite"]).iloc[logged.min(initial=len(by_step)) :]
        lost = lost if key == "L" else lost.iloc[:-1]
        if lost.any() and not (stride > tail and stride > 1 and (gaps == stride).all()):
            return f"The run broke down: the log has NaN for {called} at its step {lost.idxmax():,.0f}."
    if key == "L" and (zero := values == 0).any():
        return (
            f"The log has a loss of exactly 0 at its step {steps[zero].min():,.0f}, which no logistic loss is. Either "
            "its digits were lost, or it stands for NaN, as in Hugging Face's Trainer. Cut the log there."
        )
    if (infinite := np.isinf(values)).any():
        return f"The run overflowed: the log has an infinite {called} at its step {steps[infinite].min():,.0f}."
    return ""


def _numbers(table: pd.DataFrame, header: _Header, key: str, name: str) -> Floats:
    cells = table[header].to_numpy(dtype=object)
    values = as_numbers(cells)
    words = np.isnan(values)
    words[words] = ~are_among(cells[words], _NO_VALUE)
    if (wrong := words | ((values < 0) & (key in _NEVER_NEGATIVE))).any():
        row = int(wrong.argmax())
        fault = "is not a number" if words[row] else f"is negative, which {key} cannot be"
        raise InputError(
            f"{name}, {_place(table, table.index[row])}, column {named(header)}: {quoted(cells[row])} {fault}."
        )
    return values


def _place(table: pd.DataFrame, row: object) -> str:
    return f"{table.index.name} {row}"


# Which column holds which quantity


def _match_headers(
    table: pd.DataFrame, keys: list[str], chosen: Mapping[str, _Header], name: str
) -> dict[str, _Header]:
    """The header of each quantity that has a column. `chosen` gives those that the user picked."""
    headers: list[Any] = list(table.columns)
    chosen = {"L" if key == "loss" else key: column for key, column in chosen.items()}
    found = {key: _chosen(headers, key, column, keys, name) for key, column in chosen.items()}
    if headers == [1, 2]:
        found = {"step": 1, "L": 2} | found
    elif _is_from_tensorboard(headers) and headers[2] not in found.values():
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


def _is_from_tensorboard(headers: Iterable[_Header]) -> bool:
    return list(map(_bare, headers)) == _TENSORBOARD


def _is_from_trainer(table: pd.DataFrame) -> bool:
    """Whether Hugging Face's Trainer wrote the rows."""
    return table.attrs.get("key") == TRAINER_ROWS or _TRAINER_SUMMARY <= set(table.columns)


def _loss_columns(table: pd.DataFrame) -> dict[_Header, int]:
    """The headers that name the training loss, each with the number of rows in which it is finite.

    Trainer's `train_loss` is not one: it is a mean over the whole run.
    """
    return {
        str(header): int(np.isfinite(as_numbers(cells.to_numpy(dtype=object))).sum())
        for header, cells in table.items()
        if _bare(str(header)) in _LOSSES and not (header == "train_loss" and _is_from_trainer(table))
    }


def _run_of(header: _Header) -> str:
    """The name of the run that W&B puts before a header, or "" if there is none."""
    return str(header).rpartition(" - ")[0]


def _less_the_sparser_losses(table: pd.DataFrame, headers: list[_Header], name: str) -> list[_Header]:
    """The headers, with only the fullest of the losses. Some loggers write one by step and a summary by epoch."""
    rows = {header: count for header, count in _loss_columns(table).items() if header in headers}
    if _is_from_trainer(table) and "train_loss" in headers and not rows:
        raise InputError(
            f"{name} has no loss but the 'train_loss' of Trainer's summary, which is a mean over the whole run. "
            "Train with fewer logging_steps."
        )
    if len({_run_of(header) for header in rows} - {""}) > 1:
        raise _ambiguous("L", rows, name)
    return [header for header in headers if header not in rows or rows[header] == max(rows.values())]


def _ambiguous(key: str, headers: Iterable[_Header], name: str) -> InputError:
    return InputError(f"In {name}, {key} could be {listed(map(named, headers), last='or')}. Give --column {key}=COL.")


def _recognised(headers: list[_Header], key: str, name: str) -> _Header | None:
    for other in _OTHER_NAMES.get(key, ()):
        alike = [header for header in headers if _bare(header) == other]
        # A bare "loss" is the running one, beside the summary that some loggers call "train_loss".
        alike = [header for header in alike if header == other] or alike
        if len(alike) > 1:
            raise _ambiguous(key, alike, name)
        if alike:
            return alike[0]
    return key if key in headers else None


def _bare(header: _Header) -> str:
    """A header's letters and digits, less the "run - " that W&B puts first, and less the word "train"."""
    own = str(header).rpartition(" - ")[2]
    letters = own if own == "_step" else re.sub(r"[\W_]", "", own).casefold()
    return re.sub(r"^train(ing|er)?|train(ing)?$", "", letters)


def _chosen(headers: list[Any], key: str, column: _Header, keys: list[str], name: str) -> _Header:
    if key not in keys:
        raise InputError(f"A log has no use for {key!r}.{did_you_mean(key, keys)} It can hold: {', '.join(keys)}.")
    by_position = {str(position): header for position, header in enumerate(headers, 1)}
    header: _Header | None = column if column in headers else by_position.get(str(column))
    if header is None:
        raise InputError(f"{name} has no column {named(column)}. It has {listed(map(named, headers))}.")
    return header


# What is taken on trust


def _taken_on_trust(
    table: pd.DataFrame, found: Mapping[str, _Header], chosen: Container[str], risk: Floats
) -> list[str]:
    """A note on the loss and one on the step, each with any reason to doubt it.

    `found` has the header of each quantity, `chosen` the quantities whose header the user gave, and `risk` the losses.
    """
    loss, step = found["L"], found["step"]
    of_the_loss = _of_the_loss(table, loss, "L" in chosen or "loss" in chosen, risk[np.isfinite(risk)])
    return [
        " ".join([f"Assumed that column {named(loss)} is the mean loss on all the training data.", *of_the_loss]),
        " ".join([f"Assumed that column {named(step)} counts steps of descent.", *_of_the_step(table, step)]),
    ]


def _of_the_loss(table: pd.DataFrame, header: _Header, is_chosen: bool, risk: Floats) -> Iterator[str]:
    rows = _loss_columns(table)
    if not is_chosen and header not in rows and (isinstance(header, int) or _is_from_tensorboard(table.columns)):
        yield "The file does not say what it holds."
        if risk[0] < risk[-1] <= 100:
            yield f"It rises from {risk[0]:g} to {risk[-1]:g}, as an accuracy would."
        yield "If it is not that loss, the verdicts mean nothing."
    if not is_chosen and header in rows and len(rows) > 1:
        others = listed(f"{count:,} for {named(other)}" for other, count in rows.items() if other != header)
        yield f"It fills {counted(rows[header], 'row')}, against {others}. To take another, give --column L=COL."
    if _bare(header) == "lossepoch":
        yield "A mean over an epoch is that only if the epoch is one step."
    if _is_from_trainer(table):
        yield (
            "Trainer logs a mean over the batches since its last row, each from before its step. That is the risk only "
            "with full batches and logging_steps=1, and then with --first-step 1."
        )


def _of_the_step(table: pd.DataFrame, header: _Header) -> Iterator[str]:
    if "epoch" in _bare(header):
        yield "An epoch is one step only if it takes all the data in one batch."
    elif _bare(header) == "_step" or (header == "Step" and any(map(_run_of, table.columns))):
        yield "It is W&B's own counter, which counts calls of log() unless they give the step."
    elif _is_from_tensorboard(table.columns):
        yield "TensorBoard's step is whatever number the run gave it, which may be an epoch."
    elif isinstance(header, int):
        yield "The file does not say what it counts."

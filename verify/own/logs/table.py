"""A training log, from a file or a data frame to columns of numbers by step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bounds.arrays import Floats, Steps
from bounds.errors import InputError
from bounds.text import counted, listed, quoted
from simulations.data.cells import MISSING_NUMBER, are_among, as_numbers
from simulations.data.names import named
from simulations.problem import MOST_STEPS
from verify.own.logs.assumed import assumptions
from verify.own.logs.headers import Column, match
from verify.own.logs.source import table_of

_NO_VALUE = MISSING_NUMBER | {"-nan"}
_NEVER_NEGATIVE = ("step", "L", "G", "F", "r", "grad_norm", "stepsize")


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
    chosen: Mapping[str, Column],
    first_step: int,
    decimal: str | None = None,
    sheet: str | int | None = None,
) -> Log:
    """Read a log from a file, a frame, a dict of columns or a list of rows.

    `wanted` names the quantities to look for, and `chosen` gives the columns that the user picked.
    """
    name, table = table_of(source, decimal, sheet)
    headers = match(table, ["step", *wanted, "stepsize"], chosen, name)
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
        *assumptions(table, headers, chosen, columns["L"]),
    ]
    if unused := [named(header) for header in table.columns if header not in headers.values()]:
        notes.append(f"Not used: {listed(unused)}.")
    if blank := int(np.isnan(columns["L"]).sum()):
        notes.append(f"Left out {counted(blank, 'step')} without a finite loss.")
    return Log(name, merged.index.to_numpy(np.int64), columns, (*notes, *breakdowns.values()), breakdowns)


def _breakdown(table: pd.DataFrame, steps: Floats, values: Floats, header: Column, key: str) -> str:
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


def _numbers(table: pd.DataFrame, header: Column, key: str, name: str) -> Floats:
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

"""Rows and their labels as they were read, whatever the format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bounds.arrays import Floats
from bounds.errors import InputError
from bounds.text import counted, listed
from simulations.data.cells import MISSING, are_among


@dataclass(frozen=True, eq=False)
class Examples:
    """Points and their labels, before gaps are dealt with and the labels become ±1.

    `x` has NaN for a missing value. `places` number the rows as the user would: `unit` is "line", "row" or
    "record". `begins_short` says that the first row could be counts and not data.
    """

    x: Floats
    labels: NDArray[Any]
    label_source: str
    places: NDArray[np.int64]
    unit: str
    features: Sequence[object]
    notes: tuple[str, ...] = ()
    begins_short: bool = False

    def complete(self, drop_missing: bool) -> Self:
        """The rows that have a label and a finite value for every feature."""
        gaps = ~np.isfinite(self.x)
        incomplete = gaps.any(axis=1) | are_among(self.labels, MISSING)
        count = int(incomplete.sum())
        if count == 0:
            return self
        if drop_missing and count < len(incomplete):
            units = self.unit if count == 1 else f"{self.unit}s"
            where = f"{units} {listed(self.places[incomplete])}"
            notes = (*self.notes, f"Left out {counted(count, 'row')} with missing values: {where}.")
            rows = ~incomplete
            return replace(self, x=self.x[rows], labels=self.labels[rows], places=self.places[rows], notes=notes)
        row = int(incomplete.argmax())
        column = int(gaps[row].argmax())
        what = f"the value in column {self.features[column]}" if gaps[row].any() else "the label"
        fault = "infinite" if np.isinf(self.x[row, column]) else "missing"
        remedy = (
            "No row is complete: leave out such a column with --drop, or name the label with --label."
            if count == len(incomplete)
            else f"Give --drop-missing to leave out the {counted(count, 'row')} with such gaps."
        )
        if row == 0 and self.begins_short:
            raise InputError(
                f"{self.unit.capitalize()} {self.places[0]} is shorter than the rows below it, and looks like counts. "
                f"If it is no row of data, delete it. {remedy}"
            )
        raise InputError(f"At {self.unit} {self.places[row]}, {what} is {fault}. {remedy}")

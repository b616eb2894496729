"""Which column of a table is the label, which are features, and which are neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bounds.arrays import Floats
from bounds.errors import InputError, did_you_mean
from bounds.text import listed, quoted
from bounds.threads import cached_property
from simulations.data.cells import MISSING, MISSING_NUMBER, are_among, as_numbers
from simulations.data.examples import Examples, class_of, named
from simulations.data.size import check_size

_MOST_NAMED = 50
_LABEL_NAMES = ("label", "labels", "class", "target", "class_id", "label_id")
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|idx|level_0|#|n[or]\.?|row(name|id)?s?"
    r"|(row|sample|serial|case|record)([\W_]?code)?[\W_]?(number|no\.?|index|id))|.*[a-z]I[dD]"
)
# What pandas calls the levels of an index that have no names: wherever they stand, and among the first columns.
_INDEX = re.compile(r"[ _]*(index[ _]level[ _]\d+|null_dask_index|unnamed: 0)([ ._].*)?", re.IGNORECASE)
_LEADING_INDEX = re.compile(r"|index|level_\d+|Unnamed: \d+([._].*)?", re.IGNORECASE)


@dataclass(eq=False)
class _Column:
    """A column of a table, with its position from 1 and what its cells look like."""

    position: int
    name: str | None  # None in a file with no header
    cells: NDArray[Any]

    def __str__(self) -> str:
        return named(self.name) if self.name else str(self.position)

    @cached_property
    def numbers(self) -> Floats:
        return as_numbers(self.cells)

    @cached_property
    def words(self) -> NDArray[np.int64]:
        """The rows that hold neither a number nor a mark for a missing one."""
        rows = np.flatnonzero(np.isnan(self.numbers))
        return rows[~are_among(self.cells[rows], MISSING_NUMBER)]

    @cached_property
    def classes(self) -> int:
        """How many different values it holds, leaving out the missing ones."""
        distinct = set(map(str, self.cells if self.cells.dtype == object else np.unique(self.cells)))
        return len(set(map(class_of, distinct)) - MISSING)

    @property
    def is_named_as_label(self) -> bool:
        return self.name is not None and self.name.casefold() in _LABEL_NAMES

    @property
    def is_text(self) -> bool:
        return 2 * len(self.words) > len(self.cells)

    @property
    def is_whole(self) -> bool:
        return bool((self.numbers == self.numbers.round()).all())


def from_frame(
    frame: pd.DataFrame,
    is_file: bool,
    labels: NDArray[Any] | None,
    label: str | int | None,
    drop: Sequence[str | int],
    keep: Sequence[str | int],
) -> Examples:
    """The examples in a table, with notes on the columns that were left out.

    With `is_file` it is as `read_table` gives it, and otherwise it is the user's own data frame.
    """
    if frame.empty:
        raise InputError("The table is empty.")
    check_size("The table", frame.size)
    places, unit = (frame.index.to_numpy(), str(frame.index.name)) if is_file else (np.arange(len(frame)), "row")
    columns, about = _columns(frame, is_file), frame.attrs if is_file else {}
    target = None if label is None else _find(label, columns, "--label")
    kept = [_find(name, columns, "--keep") for name in keep]
    left_out = {column: "as asked" for name in drop for column in _dropped(name, columns)}
    if both := [column for column in (target, *kept) if column in left_out]:
        raise InputError(f"Column {both[0]} cannot be both dropped and used. Leave out one of the options.")
    leading = [*takewhile(lambda column: column.name is not None and _LEADING_INDEX.fullmatch(column.name), columns)]
    index = {*leading, *(c for c in columns if c.name in about.get("index", ()) or _INDEX.fullmatch(c.name or ""))}
    for column in columns:
        is_open = column not in left_out and column not in (target, *kept)
        if is_open and (reason := _not_a_feature(column, column in index)):
            left_out[column] = reason
    features = [column for column in columns if column not in left_out]
    if labels is None and features:
        candidates = [column for column in features if column not in kept] or features
        target = target or _label(candidates, about.get("unordered", False))
        labels = target.cells
    features = [column for column in features if column is not target]
    if not features or labels is None:
        found = listed(f"{column} ({left_out.get(column, 'the label')})" for column in columns)
        raise InputError(f"No column is left to be a feature. The columns are: {found}.")
    _refuse_text([column for column in features if len(column.words)], places, unit)
    if features[0] not in kept and _could_be_serial_numbers(features[0]):
        raise InputError(
            "Column 1 has no name and looks like an identifier. Give --drop 1 if it is, and --keep 1 if not."
        )
    notes = [f"Left out column {column}: {reason}." for column, reason in left_out.items()]
    x = np.column_stack([column.numbers for column in features])
    source = f"column {target}" if target else "the array given"
    return Examples(
        x, labels, source, places, unit, features, (*frame.attrs.get("notes", ()), *notes), about.get("short", False)
    )


def _columns(frame: pd.DataFrame, is_file: bool) -> list[_Column]:
    if not is_file:
        return [
            _Column(position, str(name), _cells(series)) for position, (name, series) in enumerate(frame.items(), 1)
        ]
    blank = "" if any(isinstance(name, str) for name in frame.columns) else None
    return [
        _Column(name, blank, series.to_numpy())
        if isinstance(name, int)
        else _Column(position, str(name), series.to_numpy())
        for position, (name, series) in enumerate(frame.items(), 1)
    ]


def _cells(series: "pd.Series[Any]") -> NDArray[Any]:
    """The cells of a data frame's column: real numbers as they are, and the rest as text.

    Dates and complex numbers would otherwise pass for real ones.
    """
    cells = series.infer_objects().to_numpy()
    if cells.dtype.kind in "biuf":
        return cells
    return np.where(series.isna(), "", series.astype(str).to_numpy(dtype=object))


def _find(wanted: str | int, columns: list[_Column], option: str) -> _Column:
    """A column by its name, or by its name in any letter case, or by its position from 1."""
    text = str(wanted).strip()
    for matches in (
        [column for column in columns if column.name == text],
        [column for column in columns if column.name and class_of(column.name) == class_of(text)],
        [column for column in columns if str(column.position) == text],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            positions = listed(column.position for column in matches)
            raise InputError(f"Columns {positions} are all called {named(text)}. Give {option} one of these numbers.")
    hint = did_you_mean(text, [column.name for column in columns if column.name])
    raise InputError(f"{option} {named(text)} is not a column.{hint} The columns are: {listed(columns)}.")


def _dropped(wanted: str | int, columns: list[_Column]) -> list[_Column]:
    """The column that --drop names, or those into which a record or a list of that name was spread."""
    parts = [column for column in columns if column.name and column.name.startswith((f"{wanted}.", f"{wanted}["))]
    is_whole = str(wanted).isdigit() or any(class_of(column.name) == class_of(wanted) for column in columns)
    return parts if parts and not is_whole else [_find(wanted, columns, "--drop")]


def _not_a_feature(column: _Column, is_index: bool) -> str | None:
    """Why a column is to be left out, or None if it is not."""
    if column.is_named_as_label:
        return None
    if np.isnan(column.numbers).all() and column.classes == 0:
        return "it is empty"
    if column.name and _IDENTIFIER.fullmatch(column.name):
        return "its name says that it is an identifier (--keep makes it a feature)"
    # A few whole numbers in order can be chance, the more so under a name of their own.
    is_long = len(column.cells) >= (10 if column.name else 4)
    if column.position == 1 and is_long and column.numbers[0] in (0, 1) and (np.diff(column.numbers) == 1).all():
        return "it counts the rows (--keep makes it a feature)"
    if is_index:
        return "it is the index (--keep makes it a feature)"
    return None


def _label(columns: list[_Column], is_unordered: bool) -> _Column:
    """The column of labels: the one that the first applicable rule picks.

    The label decides every verdict, so a tie is refused. Where a program sorted the columns, being last says nothing.
    """
    last, binary = columns[-1], [column for column in columns if column.classes == 2]
    has_classes = 2 < last.classes <= 20 and (last.is_text or (last.is_whole and not is_unordered))
    rules = (
        [column for column in columns if column.is_named_as_label],
        [last] if last in binary and not is_unordered else [],
        [column for column in binary if column.name in ("y", "Y")],
        [last] if has_classes and 2 * last.classes <= len(last.cells) else [],
        [column for column in binary if column.is_text],
        [last] if has_classes or last.classes == 1 else [],
        binary,
    )
    found = next(filter(None, rules), [])
    if len(found) == 1:
        return found[0]
    raise InputError(
        f"It is not clear which column is the label. Give --label one of: {listed(found or columns, last='or')}."
    )


def _refuse_text(columns: list[_Column], places: NDArray[np.int64], unit: str) -> None:
    """Refuse features that hold words. All are named, so that one more try is enough."""
    if len(columns) == 1:
        column, row = columns[0], columns[0].words[0]
        remedy = f"--label {column} if it is the label, or " if column.classes == 2 else ""
        raise InputError(
            f"At {unit} {places[row]}, column {column} holds {quoted(column.cells[row])}, which is not a number. "
            f"Correct it, or give {remedy}--drop {column} to leave the column out."
        )
    if columns:
        found = (f"{c} ({quoted(c.cells[c.words[0]])} at {unit} {places[c.words[0]]})" for c in columns)
        drops = " ".join(f"--drop {column}" for column in columns) if len(columns) <= _MOST_NAMED else "--drop"
        raise InputError(
            f"{len(columns):,} columns hold text that is not a number: {listed(found, _MOST_NAMED)}. "
            f"Correct them or write them as numbers, or give {drops} to leave them out."
        )


def _could_be_serial_numbers(column: _Column) -> bool:
    if column.position != 1 or column.name is not None:
        return False
    return column.is_whole and column.numbers.min() >= 1000 and column.classes >= max(5, 0.9 * len(column.cells))

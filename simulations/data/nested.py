"""Columns whose cells may be records or lists, spread into a flat table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bounds.errors import InputError
from simulations.data.size import MAX_COLUMNS, MAX_VALUES, check_room, check_size

Named = tuple[str | int | None, NDArray[Any]]
"""Cells, after their column's name or its position from 1. Whole rows come after None."""


def objects(cells: Iterable[object]) -> NDArray[Any]:
    """A flat array of the cells, even if they are lists."""
    return np.fromiter(cells, dtype=object)


def flat_table(rows: NDArray[Any], places: "pd.Index[int]", file: str, most: int = MAX_VALUES) -> pd.DataFrame:
    """The table of some rows, each a record, a list or one value. It may have `most` cells.

    A record `a` within a row becomes the columns `a.b` and `a.c`, and a list becomes `a[0]` and `a[1]`.
    """
    return joined([(None, rows)], places, file, most)


def joined(columns: Iterable[Named], places: "pd.Index[int]", file: str, most: int = MAX_VALUES) -> pd.DataFrame:
    """The `flat_table` of rows that are given column by column."""
    if places.empty:
        raise InputError(f"{file} has no rows.")
    spreader = _Spreader(file, len(places), most)
    flat = [part for name, cells in columns for part in spreader.spread(name, cells)]
    series = {i: pd.Series(cells, places, dtype=cells.dtype) for i, (_, cells) in enumerate(flat)}
    names = [1 if name is None else name for name, _ in flat]
    # Beside named columns, a first one with no name would pass for an index.
    is_named = any(isinstance(name, str) for name in names)
    header = pd.Index([str(name) if is_named else name for name in names], dtype=object)
    return pd.DataFrame(series, places).set_axis(header, axis=1)


def fields(records: Iterable[dict[str, Any] | None]) -> list[str]:
    """The keys of some records, in the order of the fullest, since another may lack any of them."""
    given = [record for record in records if record]
    fullest = max(given, key=len, default=None)
    return list(dict.fromkeys(chain(fullest or (), *given)))


class _Spreader:
    """The flattening of one table. It counts columns before it makes them, since short records can name many.

    `made` counts what has been made at every level of nesting, and the names, in each of which a key is repeated.
    """

    def __init__(self, file: str, rows: int, most: int) -> None:
        self.file, self.rows, self.most, self.columns = file, rows, most, 0
        self.made = Counter(rows=rows)

    def spread(self, name: str | int | None, cells: NDArray[Any]) -> Iterator[Named]:
        if cells.ndim == 1:
            self.made["values" if cells.dtype.kind in "biuf" else "cells"] += len(cells)
            self.made["characters"] += len(str(name))
            check_room(**self.made, columns=self.columns)
        kinds = {type(cell) for cell in cells if cell is not None} if cells.dtype == object else set()
        prefix = "" if name is None else f"{name}."
        if cells.ndim > 1:
            self._expect(cells.shape[1])
            for i in range(cells.shape[1]):
                yield from self.spread(i + 1 if name is None else f"{name}[{i}]", cells[:, i])
        elif cells.dtype.names:
            for key in cells.dtype.names:
                yield from self.spread(prefix + key.strip(), cells[key])
        elif kinds == {dict}:
            self._expect(len(keys := fields(cells)))
            for key in keys:
                yield from self.spread(prefix + key.strip(), objects((cell or {}).get(key) for cell in cells))
        elif kinds and kinds <= {list, np.ndarray}:
            yield from self.spread(name, self._stacked(cells))
        else:
            self._expect(1)
            self.columns += 1
            yield name, _plain(cells)

    def _stacked(self, lists: NDArray[Any]) -> NDArray[Any]:
        """The lists as the rows of a matrix, with gaps after the shorter ones."""
        lengths = {0 if cells is None else len(cells) for cells in lists}
        self._expect(max(lengths))
        if len(lengths) == 1 and all(isinstance(cells, np.ndarray) for cells in lists):
            return np.stack(list(lists))
        matrix = np.full((len(lists), max(lengths)), None)
        for row, cells in zip(matrix, lists, strict=True):
            if cells is not None:
                row[: len(cells)] = objects(cells)
        return matrix

    def _expect(self, more: int) -> None:
        check_size(self.file, self.columns + more, MAX_COLUMNS, "columns or more")
        check_size(self.file, (self.columns + more) * self.rows, self.most, "values or more")
        check_room(rows=self.rows, columns=self.columns + more, values=(self.columns + more) * self.rows)


def _plain(cells: NDArray[Any]) -> NDArray[Any]:
    """Real numbers as they are, and the rest as trimmed text. Dates and complex numbers would pass for real ones."""
    if cells.dtype.kind in "biuf":
        return cells.astype(cells.dtype.newbyteorder("="), copy=False)
    return objects(map(_cell, cells))


def _cell(value: object) -> object:
    if isinstance(value, int | float | np.floating | np.bool_):
        return value
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return "" if value is None else str(value).strip()

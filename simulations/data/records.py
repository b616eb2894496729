"""JSON, JSON Lines and .npy files as tables.

Their cells may be records or lists, as those of a Parquet file may, so the way to spread those into columns is here.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bounds.errors import InputError
from bounds.text import listed, quoted
from simulations.data.arrays import read_npy
from simulations.data.cells import is_number
from simulations.data.examples import Hints, named
from simulations.data.size import MAX_COLUMNS, MAX_TEXT_CELLS, MAX_VALUES, check_room, check_size
from simulations.data.table import read_text

TRAINER_ROWS = "log_history"  # The key under which Hugging Face's trainer_state.json has them.
_FILLED = re.compile(r"\S")
_ADVICE = "Save a list of records, as pandas does with to_json(file, orient='records')."

_Named = tuple[str | int | None, NDArray[Any]]
"""Cells, after their column's name or its position from 1. Whole rows come after None."""


def read_json(path: Path, _: Hints) -> pd.DataFrame:
    """The rows of a file that holds one JSON value, or one for each row. Both kinds are saved as .json."""
    name, text = path.name, read_text(path)
    commas, records, lists = map(text.count, ",{[")
    check_size(name, max(commas, records, lists), MAX_TEXT_CELLS, "cells")
    check_room(characters=len(text), cells=commas, elements=records + lists)
    lines, values = [], []
    for line, value in _values(text, name):
        lines.append(line)
        values.append(value)
        if len(values) % 1024 == 0:
            check_room(rows=len(values))
    if len(values) != 1:
        return _of_rows(values, pd.Index(lines, name="line"), name)
    if isinstance(values[0], dict):
        return _of_object(values[0], name)
    if isinstance(values[0], list):
        return _of_rows(values[0], _counted(len(values[0])), name)
    raise InputError(f"{name} holds a single value. {_ADVICE}")


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """The values that follow one another in the text, each after the number of its first line."""
    # NaN stays a word, since a log tells it from a cell that is empty.
    decoder = json.JSONDecoder(object_pairs_hook=_unrepeated, parse_constant=str)
    line, start, end = 1, 0, 0
    while found := _FILLED.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            rest = text[error.pos : error.pos + 50].splitlines()
            raise InputError(
                f"{name}, line {error.lineno}, is not JSON at {quoted(rest[0]) if rest else 'its end'}: "
                f"{error.msg.removesuffix(' at').removesuffix(' starting')}."
            ) from None
        except ValueError as error:
            raise InputError(f"{name}, from line {line} on: {error}") from None
        yield line, value


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"an object has the key {named(key)} twice. Rename one.")
    return record


def _counted(rows: int) -> "pd.Index[int]":
    return pd.RangeIndex(1, rows + 1, name="record")


def _of_rows(rows: list[Any], places: "pd.Index[int]", name: str, header: list[Any] | None = None) -> pd.DataFrame:
    """The table of rows that are all objects or all lists. A first list of words is the header."""
    check_room(rows=len(rows))
    for place, row in zip(places, rows, strict=True):
        if not (isinstance(row, dict | list) and type(row) is type(rows[0])):
            raise InputError(f"{name}, {places.name} {place}: rows must be all objects or all lists. {_ADVICE}")
    if rows and isinstance(rows[0], list):
        if header is None and all(isinstance(cell, str) and not is_number(cell) for cell in rows[0]):
            header, rows, places = rows[0], rows[1:], places[1:]
        width = len(rows[0] if header is None else header)
        for place, row in zip(places, rows, strict=True):
            if len(row) != width:
                raise InputError(f"{name}, {places.name} {place}, has {len(row)} values, after rows of {width}.")
    if header is not None:
        columns = ((str(key).strip(), _objects(row[i] for row in rows)) for i, key in enumerate(header))
        return flat_table(columns, places, name, MAX_TEXT_CELLS)
    table = flat_table([(None, _objects(rows))], places, name, MAX_TEXT_CELLS)
    table.attrs["unordered"] = isinstance(rows[0], dict) and _is_sorted(_fields(rows))
    return table


def _of_object(whole: dict[str, Any], name: str) -> pd.DataFrame:
    """The table in an object: its one list of rows, or else its columns."""
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    tables = [key for key, value in lists.items() if all(isinstance(row, dict) for row in value)]
    lengths = Counter(map(len, lists.values()))
    if isinstance(whole.get(TRAINER_ROWS), list):
        return _under(TRAINER_ROWS, whole, name)
    if {"columns", "data"} <= set(lists) and all(isinstance(row, list) for row in lists["data"]):
        return _under("data", whole, name, lists["columns"])
    if len(tables) == 1 and lengths[len(lists[tables[0]])] == 1:
        return _under(tables[0], whole, name)
    if len(lengths) == 1 and len(tables) < len(lists):
        table = _of_columns(lists, name)
        if others := [named(key) for key in whole if key not in lists]:
            table.attrs["notes"] = (f"The columns are the object's lists. Left out {listed(others)}.",)
        return table
    if lists:
        found = listed(f"{named(key)} ({len(value):,})" for key, value in lists.items())
        raise InputError(f"{name} holds lists that do not make one table: {found}. {_ADVICE}")
    if whole and all(isinstance(value, dict) for value in whole.values()):
        return _of_objects(whole, name)
    raise InputError(f"{name} holds one object, with no list of rows among its keys. {_ADVICE}")


def _under(key: str, whole: dict[str, Any], name: str, header: list[Any] | None = None) -> pd.DataFrame:
    table = _of_rows(whole[key], _counted(len(whole[key])), name, header)
    table.attrs |= {"notes": (f"The rows are those under {named(key)}.",), "key": key}
    match whole:
        case {"schema": {"pandas_version": _, "primaryKey": [*index]}}:
            table.attrs["index"] = index
    return table


def _of_columns(columns: dict[str, list[Any]], name: str) -> pd.DataFrame:
    places = _counted(max(map(len, columns.values())))
    table = flat_table(((key.strip(), _objects(cells)) for key, cells in columns.items()), places, name, MAX_TEXT_CELLS)
    table.attrs["unordered"] = _is_sorted(list(columns))
    return table


def _of_objects(whole: dict[str, dict[str, Any]], name: str) -> pd.DataFrame:
    """The table in an object of objects, as pandas saves one by default. The keys that are numbers are the rows."""
    inner = _fields(whole.values())
    by_row, by_column = (all(map(str.isdigit, keys)) for keys in (whole, inner))
    if by_row == by_column:
        raise InputError(f"{name} holds objects in an object, and it is not clear which are the rows. {_ADVICE}")
    if by_row:
        return _of_rows(list(whole.values()), _counted(len(whole)), name)
    check_size(name, len(whole) * len(inner), MAX_TEXT_CELLS, "cells")
    check_room(cells=len(whole) * len(inner))
    return _of_columns({key: [column.get(row) for row in inner] for key, column in whole.items()}, name)


def _is_sorted(keys: list[str]) -> bool:
    """Whether the keys are in the order of the alphabet, in which many programs put them."""
    return keys in (sorted(keys), sorted(keys, key=str.casefold))


def read_matrix(path: Path, _: Hints) -> pd.DataFrame:
    """The columns of the matrix in an .npy file, or the fields of a structured array."""
    with path.open("rb") as file:
        array = read_npy(file, path.name)
    if array.ndim != (1 if array.dtype.names else 2):
        raise InputError(
            f"{path.name} holds an array of shape {array.shape}, which is not a table. Put columns side by side "
            "with numpy.column_stack, or save points and their labels with numpy.savez(file, x=points, y=labels)."
        )
    table = flat_table([(None, array)], pd.RangeIndex(len(array), name="row"), path.name)
    if not array.dtype.names:
        table.attrs["notes"] = (f"The array has shape {array.shape}, and its columns are counted from 1.",)
    return table


def _objects(cells: Iterable[object]) -> NDArray[Any]:
    """A flat array of the cells, even if they are lists."""
    return np.fromiter(cells, dtype=object)


def flat_table(columns: Iterable[_Named], places: "pd.Index[int]", file: str, most: int = MAX_VALUES) -> pd.DataFrame:
    """The table of some columns, which may have `most` cells.

    A column `a` of records becomes the columns `a.b` and `a.c`, and one of lists becomes `a[0]` and `a[1]`.
    """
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


def _fields(records: Iterable[dict[str, Any] | None]) -> list[str]:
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

    def spread(self, name: str | int | None, cells: NDArray[Any]) -> Iterator[_Named]:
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
            self._expect(len(keys := _fields(cells)))
            for key in keys:
                yield from self.spread(prefix + key.strip(), _objects((cell or {}).get(key) for cell in cells))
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
                row[: len(cells)] = _objects(cells)
        return matrix

    def _expect(self, more: int) -> None:
        check_size(self.file, self.columns + more, MAX_COLUMNS, "columns or more")
        check_size(self.file, (self.columns + more) * self.rows, self.most, "values or more")
        check_room(rows=self.rows, columns=self.columns + more, values=(self.columns + more) * self.rows)


def _plain(cells: NDArray[Any]) -> NDArray[Any]:
    """Real numbers as they are, and the rest as trimmed text. Dates and complex numbers would pass for real ones."""
    if cells.dtype.kind in "biuf":
        return cells.astype(cells.dtype.newbyteorder("="), copy=False)
    return _objects(map(_cell, cells))


def _cell(value: object) -> object:
    if isinstance(value, int | float | np.floating | np.bool_):
        return value
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return "" if value is None else str(value).strip()

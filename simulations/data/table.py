"""Delimited text, as people and spreadsheets save it, to a table of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from bounds.errors import InputError
from bounds.text import counted, listed, quoted
from simulations.data.cells import MISSING_NUMBER, as_numbers, decimal_marks, is_number, respelled
from simulations.data.size import MAX_TEXT_BYTES, MAX_TEXT_CELLS, check_size

# A comma comes late, because it is also a decimal mark.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SAMPLE = 100
_NOT_PLAIN = re.compile(r"[,−]|\d['’ \u00a0\u202f]\d")


class _Row(NamedTuple):
    """The cells of a row, and the number of the line on which it starts."""

    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    """The text of a file, with its encoding guessed. An empty, binary or oversized file is refused."""
    try:
        check_size(path.name, path.stat().st_size, MAX_TEXT_BYTES, "bytes of text")
        with path.open("rb") as file:
            content = file.read(MAX_TEXT_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not content:
        raise InputError(f"{path.name} is empty.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path.name} is not a text file. Save it as CSV, in UTF-8.")
    return text


def read_table(path: Path, header: bool | None = None, decimal: str | None = None) -> pd.DataFrame:
    """The cells of a file as trimmed text, indexed by line number, with numbers spelled as in Python.

    A column without a name is called by its position, as an int from 1. `attrs["notes"]` says how the file was read.
    """
    return parse_table(read_text(path), path.name, header, decimal)


def parse_table(text: str, name: str, header: bool | None = None, decimal: str | None = None) -> pd.DataFrame:
    """The table that `read_table` gives, from the text of the file called `name`."""
    separator = _separator(text)
    if separator != " ":
        check_size(name, text.count(separator) + text.count("\n"), MAX_TEXT_CELLS, "cells")
    rows = list(_rows(text, separator, name))
    if not rows:
        raise InputError(f"{name} is empty.")
    width = Counter(len(row.cells) for row in rows[_SAMPLE::-1]).most_common(1)[0][0]
    head, start = _head(rows, width, header)
    body = [row for row in rows[start:] if not _is_comment(row)]
    if not body:
        raise InputError(f"{name} has a header and no rows.")
    names = [cell.lstrip("#").strip() or cell for cell in head.cells] if head else []
    width = _checked_width(body, names, width, name)
    check_size(name, len(body) * width, MAX_TEXT_CELLS, "cells")
    decimal = _respell(body, separator, decimal, name)

    cells = np.array([(row.cells + [""] * (width - len(row.cells)))[:width] for row in body], dtype=object)
    columns = [cell or position for position, cell in enumerate((names + [""] * width)[:width], 1)]
    used = [isinstance(column, str) or cells[:, i].any() for i, column in enumerate(columns)]
    lines = pd.Index([row.line for row in body], name="line")
    table = pd.DataFrame(cells, lines, pd.Index(columns, dtype=object), dtype=object).loc[:, np.array(used, dtype=bool)]

    layout = f"the header on line {head.line}" if head else "no header"
    notes = [f"The file has {_SEPARATORS[separator]} between cells, the decimal mark {decimal!r} and {layout}."]
    if skipped := [row.line for i, row in enumerate(rows) if row is not head and (i < start or _is_comment(row))]:
        notes.append(f"Left out {counted(len(skipped), 'line')} of titles or comments: {listed(skipped)}.")
    table.attrs["notes"] = tuple(notes)
    return table


def _rows(text: str, separator: str, name: str) -> Iterator[_Row]:
    """The rows that are not empty."""
    lines = chain(io.StringIO(text, newline=None), ["\n"])
    trimmed = map(str.strip, lines) if separator == " " else lines
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    line, record = 0, []
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield _Row(line + 1, cells)
            start, line = line + 1, reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {line + 1}: {error}. Look for a quotation mark that is never closed.") from None
    if record:  # The empty line that was added at the end has been swallowed.
        raise InputError(f"{name}, line {start}, has a quotation mark that is never closed.")


def _separator(text: str) -> str:
    """The character between cells: the first of `_SEPARATORS` that splits most rows, or else a comma."""
    lines = (re.sub(r'"[^"]*"', "cell", match[0]) for match in re.finditer(r"[^\r\n]+", text))
    sample = list(islice((line for line in lines if re.search(r"\w", line) and line[0] != "#"), _SAMPLE))
    for separator in _SEPARATORS:
        if 2 * sum(separator in line.strip(separator + " ") for line in sample) > len(sample):
            return separator
    return ","


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith("# ") or row.cells[0] == "#"


def _head(rows: list[_Row], width: int, header: bool | None) -> tuple[_Row | None, int]:
    """The header, if there is one, and the index of the first row of data. What comes before both is a title."""
    sample = [row.cells for row in rows[: _SAMPLE + 1] if len(row.cells) == width]
    columns = [Counter(filter(None, column)) for column in zip(*sample, strict=True)]
    used = sum(2 * column.total() >= len(sample) for column in columns)
    numeric = [2 * sum(k for cell, k in column.items() if is_number(cell)) >= len(sample) for column in columns]

    def is_data(row: _Row) -> bool:
        filled = [(i, cell) for i, cell in enumerate(row.cells[:width]) if cell]
        numbers = sum(numeric[i] and (is_number(cell) or cell.casefold() in MISSING_NUMBER) for i, cell in filled)
        has_class = any(not numeric[i] and columns[i][cell] > 1 for i, cell in filled)
        is_whole = len(filled) >= used and (numbers > 0 or has_class)
        return not _is_comment(row) and (is_whole or 2 * numbers > sum(numeric) or 0 < numbers == len(filled))

    first = next((i for i, row in enumerate(rows[:_SAMPLE]) if is_data(row)), 1)
    full = [i for i, row in enumerate(rows[:first]) if sum(map(bool, row.cells)) >= max(min(2, used), used - 1)]
    if header is False:
        return None, full[0] if full else first
    if full:
        return rows[full[-1]], full[-1] + 1
    if first < len(rows) and (header or _names_columns(rows[first].cells, rows[first + 1 :])):
        return rows[first], first + 1
    return None, first


def _names_columns(cells: list[str], below: list[_Row]) -> bool:
    """Whether a row of rising numbers is a header, such as 400,410,class or 0,1,2: its label is found nowhere below."""
    values = as_numbers(np.array(cells, dtype=object))
    numbers = values[~np.isnan(values)]
    if (np.diff(numbers) <= 0).any():
        return False
    suspects = [i for i in np.flatnonzero(np.isnan(values)).tolist() if cells[i].casefold() not in MISSING_NUMBER]
    if len(numbers) > 2 and (numbers == np.arange(len(numbers))).all():
        suspects.append(len(cells) - 1)
    for i in suspects:
        classes = {row.cells[i].casefold() for row in below if i < len(row.cells)}
        if cells[i].casefold() not in classes and 2 <= len(classes) <= min(len(below) / 2, 20):
            return True
    return False


def _checked_width(body: list[_Row], names: list[str], usual: int, name: str) -> int:
    width = len(names) or usual
    for row in body:
        if any(row.cells[width:]):
            others = "the header has" if names else "most lines have"
            raise InputError(
                f"{name}, line {row.line}, has {len(row.cells)} cells where {others} {width}. "
                "Give every column a name, and put quotation marks around a cell that holds the separator."
            )
    return width


def _respell(body: list[_Row], separator: str, decimal: str | None, name: str) -> str:
    """Rewrite the numbers in place, and return the decimal mark that they had."""
    unusual = [row for row in body if _NOT_PLAIN.search("\t".join(row.cells))]
    if decimal is None:
        decimal = _decimal_mark(body, separator, name) if unusual else "."
    for row in unusual if decimal == "." else body:
        row.cells[:] = [respelled(cell, decimal) for cell in row.cells]
    return decimal


def _decimal_mark(body: list[_Row], separator: str, name: str) -> str:
    doubt = None
    for row in body:
        for cell in row.cells:
            marks = decimal_marks(cell) if "," in cell or "." in cell else set()
            if len(marks) == 1:
                return marks.pop()
            if marks and "," in cell and not doubt:
                doubt = (
                    f"{name}, line {row.line}: {quoted(cell)} has two readings. Give --decimal ',' or --decimal '.'."
                )
    if doubt and separator != ";":
        raise InputError(doubt)
    return "," if doubt else "."

"""The rows of a text file or a sheet: which are titles, header and data, and how their numbers are spelled."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from bounds.errors import InputError
from bounds.text import counted, listed, quoted
from simulations.data.cells import MISSING_NUMBER, as_numbers, decimal_marks, is_number, respelled
from simulations.data.examples import Hints
from simulations.data.size import MAX_TEXT_CELLS, check_room, check_size

SAMPLE = 100  # So many rows at the top show what a file is like.
_NOT_PLAIN = re.compile(r"[,−]|\d['’ \u00a0\u202f]\d")


class TextRow(NamedTuple):
    """The cells of a row that is not empty, and the number of the line on which it starts."""

    place: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("# ") or self.cells[0] == "#"

    @property
    def is_whole(self) -> bool:
        return all(map(str.isdigit, filter(None, self.cells)))

    @property
    def extent(self) -> int:
        """The position of the last cell that is filled."""
        return max(i for i, cell in enumerate(self.cells, 1) if cell)


@dataclass(frozen=True)
class TableLayout:
    """Rows by their roles. `unit` is what their places count: "line" or "row"."""

    head: TextRow | None
    body: list[TextRow]
    skipped: list[int]
    width: int
    unit: str

    def __str__(self) -> str:
        return f"the header on {self.unit} {self.head.place}" if self.head else "no header"

    def table(self, note: str) -> pd.DataFrame:
        """The body as a table of text, whose notes begin with `note`."""
        width, names = self.width, [cell.lstrip("#").strip() or cell for cell in self.head.cells] if self.head else []
        cells = np.array([(row.cells + [""] * (width - len(row.cells)))[:width] for row in self.body], dtype=object)
        columns = [cell or position for position, cell in enumerate((names + [""] * width)[:width], 1)]
        used = np.array([isinstance(column, str) or cells[:, i].any() for i, column in enumerate(columns)], dtype=bool)
        places = pd.Index([row.place for row in self.body], name=self.unit)
        table = pd.DataFrame(cells, places, pd.Index(columns, dtype=object), dtype=object).loc[:, used]
        skipped = f"Left out {counted(len(self.skipped), self.unit)} of titles or comments: {listed(self.skipped)}."
        table.attrs["notes"] = (note, skipped) if self.skipped else (note,)
        table.attrs["short"] = not self.head and self.body[0].is_whole and self.body[0].extent < self.body[-1].extent
        return table


def lay_out(rows: list[TextRow], name: str, unit: str, hints: Hints, spaced: bool = False) -> TableLayout:
    """The layout of the rows of the file called `name`. `spaced` says that spaces split them into cells."""
    if not rows:
        raise InputError(f"{name} is empty.")
    sample = [row for row in rows[: SAMPLE + 1] if not row.is_comment] or rows
    usual = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    check_room(columns=max(len(row.cells) for row in rows))
    head, start = _head(rows, usual, hints, spaced)
    body = [row for row in rows[start:] if not row.is_comment]
    if not body:
        raise InputError(f"{name} has a header and no rows.")
    width = len(head.cells) if head else usual
    for row in body:
        if any(row.cells[width:]):
            raise InputError(
                f"{name}, {unit} {row.place}, has {len(row.cells)} cells where "
                f"{'the header has' if head else f'most {unit}s have'} {width}. "
                "Give every column a name, and put quotation marks around a cell that holds the separator."
            )
    if head and spaced and (longest := max(len(row.cells) for row in body)) < width:
        raise InputError(
            f"{name}, {unit} {head.place}, has {width} words above rows of {counted(longest, 'cell')}. "
            "Put quotation marks around a name that holds a space, or begin a title with '# '."
        )
    check_size(name, len(body) * width, MAX_TEXT_CELLS, "cells")
    check_room(cells=len(body) * width, rows=len(body), columns=width)
    skipped = [row.place for i, row in enumerate(rows) if i < start or row.is_comment]
    return TableLayout(head, body, [place for place in skipped if not head or place != head.place], width, unit)


class _Pattern:
    """What most rows look like: how many cells they fill, and which of those are numbers."""

    def __init__(self, rows: list[TextRow], width: int) -> None:
        sample = [row.cells for row in rows[: SAMPLE + 1] if len(row.cells) == width]
        self.width = width
        self.columns = [Counter(filter(None, column)) for column in zip(*sample, strict=True)]
        self.used = sum(2 * column.total() >= len(sample) for column in self.columns)
        self.numeric = [
            2 * sum(k for cell, k in column.items() if is_number(cell)) >= len(sample) for column in self.columns
        ]

    def is_data(self, row: TextRow) -> bool:
        numeric, filled = self.numeric, [(i, cell) for i, cell in enumerate(row.cells[: self.width]) if cell]
        numbers = sum(numeric[i] and (is_number(cell) or cell.casefold() in MISSING_NUMBER) for i, cell in filled)
        classes = sum(not numeric[i] and self.columns[i][cell] > 1 for i, cell in filled)
        is_complete = len(filled) >= self.used and numbers + classes > 0
        has_only_gaps = 0 < numbers + classes == len(filled)
        return not row.is_comment and (is_complete or has_only_gaps or 2 * numbers > sum(numeric))

    def has_values(self, row: TextRow) -> bool:
        """Whether a row has numbers, and no word, in the columns of numbers."""
        cells = [cell for cell, is_numeric in zip(row.cells, self.numeric, strict=False) if cell and is_numeric]
        return bool(cells) and all(map(is_number, cells))

    def is_full(self, row: TextRow) -> bool:
        """Whether a row could name the columns. One may have no name, and so may all the first, which are an index."""
        names = [*dropwhile(lambda cell: not cell, row.cells[: row.extent])]
        reaches_end = len(row.cells) == self.width and not any(self.columns[row.extent :])
        follows_index = reaches_end and len(names) > 1 and all(name and not is_number(name) for name in names)
        return follows_index or sum(map(bool, row.cells)) >= max(min(2, self.used), self.used - 1)

    def could_be_counts(self, row: TextRow) -> bool:
        """Whether a row is a short one of whole numbers, or is scikit-learn's `rows,features,class,class`."""
        names = row.cells[2:] if row.cells[1:2] == [str(self.width - 1)] else []
        has_names = any(names) and not any(map(is_number, names)) and row.cells[0].isdigit()
        return has_names or (row.is_whole and row.extent < self.used)


def _head(rows: list[TextRow], width: int, hints: Hints, spaced: bool) -> tuple[TextRow | None, int]:
    """The header, if there is one, and the index of the first row of data. What comes before both is a title."""
    pattern = _Pattern(rows, width)
    counts = _counts(rows, pattern)
    top = [i for i in range(min(SAMPLE, len(rows))) if i not in counts]
    first = next((i for i in top if pattern.is_data(rows[i])), 1)
    full = [
        i
        for i in top
        if i < first
        and pattern.is_full(rows[i])
        and not (rows[i].is_comment and (spaced or rows[i].extent > width or len(rows[i].cells) < width))
    ]
    while len(full) > 1 and pattern.has_values(rows[full[-1]]):  # Beneath a header, that is data with gaps.
        full.pop()
    if hints.header is False:
        return None, full[0] if full else first
    if not full and spaced and (head := _commented_header(rows[:first], rows[first:SAMPLE], width)):
        return head, first
    chosen = full[-1] if full else None
    if not full and first < len(rows) and (hints.header or _names_columns(rows[first].cells, rows[first + 1 :])):
        chosen = first
    if hints.sparse and (chosen is None or any(map(is_number, rows[chosen].cells))):
        # Rows with few cells filled, as Lightning writes them, pass for titles or for the header.
        topmost = full[0] if full else first
        chosen = topmost if topmost < len(rows) and not any(map(is_number, rows[topmost].cells)) else chosen
    return (None, first) if chosen is None else (rows[chosen], chosen + 1)


def _counts(rows: list[TextRow], pattern: _Pattern) -> range:
    """The indices of the lines of counts above the table.

    They could be rows with gaps, unless a header follows them or one of them gives the number of rows.
    """
    sample = rows[:SAMPLE]
    start = len([*takewhile(lambda row: row.is_comment or not (pattern.is_data(row) or pattern.is_full(row)), sample)])
    lines = [*takewhile(pattern.could_be_counts, sample[start:-1])]
    if not lines:
        return range(0)
    below = rows[start + len(lines) :]
    has_header = pattern.is_full(below[0]) and not (pattern.is_data(below[0]) or below[0].is_comment)
    count = str(sum(not row.is_comment for row in below))
    return range(start, start + len(lines)) if has_header or any(count in row.cells for row in lines) else range(0)


def _commented_header(above: list[TextRow], data: list[TextRow], width: int) -> TextRow | None:
    """The header as numpy.savetxt writes it: the last comment that has a word for each column."""
    numbering = [row.cells[0] for row in data]
    is_numbered = all(map(str.isdigit, numbering)) and len(set(numbering)) == len(numbering)
    for place, cells in (row for row in reversed(above) if row.is_comment):
        punctuated = [name.strip() for name in re.split(r"[,;\t]", " ".join(cells).removeprefix("#"))]
        # The mark may also be the name of a column of row numbers.
        for names in (punctuated, cells[1:], cells if is_numbered else []):
            if len(names) == width and not any(map(is_number, names)):
                return TextRow(place, names)
    return None


def _names_columns(cells: list[str], below: list[TextRow]) -> bool:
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


def respell(rows: list[TextRow], decimal: str | None, where: str, favours_comma: bool = False) -> str:
    """Rewrite the numbers in place as Python spells them, and return the decimal mark that they had.

    `where` is what an error puts before a row's number. `favours_comma` settles a file that could have either mark.
    """
    unusual = [row for row in rows if _NOT_PLAIN.search("\t".join(row.cells))]
    if decimal is None:
        decimal = _decimal_mark(rows, where, favours_comma) if unusual else "."
    for row in unusual if decimal == "." else rows:
        row.cells[:] = [respelled(cell, decimal) for cell in row.cells]
    return decimal


def _decimal_mark(rows: list[TextRow], where: str, favours_comma: bool) -> str:
    doubt = None
    for row in rows:
        for cell in row.cells:
            marks = decimal_marks(cell) if "," in cell or "." in cell else set()
            if len(marks) == 1:
                return marks.pop()
            if marks and "," in cell and not doubt:
                doubt = f"{where} {row.place}: {quoted(cell)} has two readings. Give --decimal ',' or --decimal '.'."
    if doubt and not favours_comma:
        raise InputError(doubt)
    return "," if doubt else "."

"""One sheet of an .xlsx workbook as a table."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
from openpyxl import load_workbook

from bounds.errors import InputError
from bounds.text import listed
from simulations.data.examples import Hints, named
from simulations.data.layout import TextRow, lay_out, respell
from simulations.data.size import MAX_SHEET_CELLS, MAX_TEXT_BYTES, check_packing, check_room, check_size


def read(path: Path, hints: Hints) -> pd.DataFrame:
    """The cells of the chosen sheet as text, laid out like those of a CSV file."""
    _check_parts(path)
    title, cells = _sheet(path, hints.sheet, computed=False)
    if formulas := [(row, i) for row, line in cells.items() for i, cell in enumerate(line) if cell.data_type == "f"]:
        title, cells = _sheet(path, title, computed=True)
        for row, i in formulas:
            if row not in cells or (cells[row][i].value is None and cells[row][i].data_type == "n"):
                raise InputError(
                    f"{path.name}, row {row}, has a formula that was never computed. "
                    "Open the workbook in a spreadsheet program, and save it."
                )
    width = max(map(len, cells.values()), default=0)
    check_size(path.name, len(cells) * width, MAX_SHEET_CELLS, "cells")
    # A string is stored once, however many cells show it.
    shown = sum(len(cell.value) for line in cells.values() for cell in line if isinstance(cell.value, str))
    check_room(characters=shown, cells=len(cells) * width, rows=len(cells))
    values = {row: [cell.value for cell in line] + [None] * (width - len(line)) for row, line in cells.items()}
    # Only numbers that were typed as text have a decimal mark.
    rows = [
        TextRow(row, [cell.strip() if isinstance(cell, str) else "" for cell in line]) for row, line in values.items()
    ]
    respell(rows, hints.decimal, f"{path.name}, row")
    for row, texts in rows:
        texts[:] = [
            text if isinstance(cell, str | None) else str(cell) for text, cell in zip(texts, values[row], strict=True)
        ]
    layout = lay_out([row for row in rows if any(row.cells)], path.name, "row", hints)
    return layout.table(f"The table is sheet {named(title)}, with {layout}.")


def _check_parts(path: Path) -> None:
    """Refuse a workbook by its XML, since openpyxl makes an object of each element before it gives any cell."""
    with ZipFile(path) as archive:
        check_packing(archive)
        size, elements = sum(part.file_size for part in archive.infolist()), 0
        check_size(path.name, size, MAX_TEXT_BYTES, "bytes unpacked")
        check_room(characters=size)
        for part in archive.infolist():
            with archive.open(part) as file:
                xml = file.read(part.file_size).replace(b"\0", b"")  # It may be UTF-16.
            if b"<!ENTITY" in xml and not part.filename.endswith(".svg"):
                raise ValueError("it declares XML entities, which can stand for any amount of text")
            elements += xml.count(b"<") - xml.count(b"</")
        check_room(bytes=size, elements=elements)


def _sheet(path: Path, wanted: str | int | None, computed: bool) -> tuple[str, dict[int, tuple[Any, ...]]]:
    """The title of a sheet and its rows by number, with the results of formulas if `computed`."""
    # openpyxl warns of the styles and extensions that it skips.
    with (
        warnings.catch_warnings(action="ignore"),
        path.open("rb") as file,
        closing(load_workbook(file, read_only=True, data_only=computed, keep_links=False)) as book,
    ):
        sheet = _chosen(book.worksheets, wanted, path.name)
        return sheet.title, dict(_rows(sheet, path.name))


def _rows(sheet: Any, name: str) -> Iterator[tuple[int, tuple[Any, ...]]]:
    sheet.reset_dimensions()  # Some programs declare too small an area, which would cut the table short.
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        check_size(name, count := count + max(len(cells), 1), MAX_SHEET_CELLS, "cells or more")
        check_room(cells=count, elements=number)
        if cells:
            yield number, cells


def _chosen(sheets: list[Any], wanted: str | int | None, name: str) -> Any:
    """The sheet with that title or position, or else the only one that is visible and not empty."""
    if wanted is None:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _is_filled(sheet, name)]
        if not sheets:
            raise InputError(f"{name} is empty.")
        found, fault = sheets, f"{name} has several sheets."
    else:
        text = str(wanted).casefold()
        found = [sheet for sheet in sheets if sheet.title.casefold() == text]
        found = found or [sheet for position, sheet in enumerate(sheets, 1) if str(position) == text]
        fault = f"{name} has no sheet {named(wanted)}."
    if len(found) != 1:
        raise InputError(f"{fault} Give --sheet one of: {listed((named(sheet.title) for sheet in sheets), last='or')}.")
    return found[0]


def _is_filled(sheet: Any, name: str) -> bool:
    return any(cell.value is not None for _, cells in _rows(sheet, name) for cell in cells)

"""The decimal mark of a file, and its numbers as Python spells them."""

import re

from bounds.errors import InputError
from bounds.text import quoted
from simulations.data.cells import decimal_marks, respelled
from simulations.data.layout import Row

_NOT_PLAIN = re.compile(r"[,−]|\d['’ \u00a0\u202f]\d")


def respell(rows: list[Row], decimal: str | None, where: str, favours_comma: bool = False) -> str:
    """Rewrite the numbers in place, and return the decimal mark that they had.

    `where` is what an error puts before a row's number. `favours_comma` settles a file that could have either mark.
    """
    unusual = [row for row in rows if _NOT_PLAIN.search("\t".join(row.cells))]
    if decimal is None:
        decimal = _decimal_mark(rows, where, favours_comma) if unusual else "."
    for row in unusual if decimal == "." else rows:
        row.cells[:] = [respelled(cell, decimal) for cell in row.cells]
    return decimal


def _decimal_mark(rows: list[Row], where: str, favours_comma: bool) -> str:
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

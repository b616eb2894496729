"""What the text of a cell means: a number, a missing value, or a word."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bounds.arrays import Floats

MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"})
# These can also name a class, as in + and −.
MISSING_NUMBER = MISSING | {"none", "-", "–", "—", "."}


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"([1-9]\d{{0,2}}([{thousands}'’ \u00a0\u202f]\d{{3}})+|\d*)"
    return re.compile(rf"[-+−]?(?=[{decimal}]?\d){whole}([{decimal}]\d*)?([eE][-+−]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def decimal_marks(cell: str) -> set[str]:
    """The decimal marks under which a cell is a number: both for 1,234 and for 7, and neither for a word."""
    return {mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(cell)}


def is_number(cell: str) -> bool:
    """Whether a cell is a number as Python writes it, or under either decimal mark."""
    return not np.isnan(_number(cell)) or bool(decimal_marks(cell))


def respelled(cell: str, decimal: str) -> str:
    """A number as Python writes it, with the digits it had. Any other cell stays as it is."""
    if not _SPELLINGS[decimal].fullmatch(cell):
        return cell
    return re.sub(rf"[^-+\deE{decimal}]", "", cell.replace("−", "-")).replace(decimal, ".")


def as_numbers(cells: NDArray[Any]) -> Floats:
    """The value of each cell, or NaN where it is not a number."""
    try:
        return cells.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        return np.array([_number(cell) for cell in cells])


def are_among(cells: Iterable[object], markers: frozenset[str]) -> NDArray[np.bool_]:
    """Which cells are None or one of the markers, ignoring letter case and the space around them."""
    return np.array([cell is None or str(cell).strip().casefold() in markers for cell in cells], dtype=np.bool_)


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (ValueError, TypeError, OverflowError):
        return np.nan

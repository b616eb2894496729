"""The limits on how much data is read. All of CIFAR-10 is 184 million values.

A file that is packed or sparse can stand for far more than it holds. So each file has *room*, memory in proportion to
its size, and a reader says what it is about to make before it does.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from bounds.errors import InputError

MAX_VALUES = 500_000_000
MAX_TEXT_BYTES = 1_000_000_000
MAX_TEXT_CELLS = 200_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_COLUMNS = 200_000

LEAST_ROOM, ROOM_PER_BYTE = 1_000_000_000, 500
# The bytes that one of each takes at the peak, with its copies. A value is in an array, and a cell is a Python object.
# A row and a column also take their share of a run of 20 neurons.
_COSTS = {"bytes": 3, "characters": 10, "values": 30, "cells": 70, "elements": 400, "rows": 1000, "columns": 2500}

_FILE: ContextVar[tuple[str, int] | None] = ContextVar("file", default=None)


def check_size(what: str, size: int, limit: int = MAX_VALUES, unit: str = "values") -> None:
    if size > limit:
        raise InputError(f"{what} holds {size:,} {unit}; the limit is {limit:,}. Use fewer rows or features.")


@contextmanager
def room_for(path: Path) -> Iterator[None]:
    """Give a file its room while it is read."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    token = _FILE.set((path.name, size) if path.is_file() else None)  # A pipe has no size.
    try:
        yield
    except MemoryError:
        raise InputError(f"There is not enough memory to read {path.name}. Use fewer rows or features.") from None
    finally:
        _FILE.reset(token)


def most(kind: str) -> int:
    """How many of one kind fit in the room of the file that is being read, or of an empty one."""
    _, size = _FILE.get() or ("", 0)
    return (LEAST_ROOM + ROOM_PER_BYTE * size) // _COSTS[kind]


def check_room(**counts: int) -> None:
    """Refuse the file that is being read, if there is one, unless so many of each kind fit in its room together."""
    if (file := _FILE.get()) is None:
        return
    name, size = file
    if sum(_COSTS[kind] * count for kind, count in counts.items()) > (room := LEAST_ROOM + ROOM_PER_BYTE * size):
        kind = max(counts, key=lambda kind: _COSTS[kind] * counts[kind])
        raise InputError(
            f"{name} has only {size:,} bytes, but stands for {counts[kind]:,} {kind} or more. That would take over "
            f"{room / 1e9:.1f} GB of memory, the limit for a file of its size. If the data are really so large, "
            "unpack the file, or save the numbers with numpy.savez."
        )


def line_count(text: str) -> int:
    """About how many lines a text has, whatever ends them."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def check_packing(archive: ZipFile) -> None:
    """Refuse the methods that zipfile unpacks without regard to the size that an archive declares."""
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in archive.infolist()):
        raise ValueError("it is packed by another method than Deflate")

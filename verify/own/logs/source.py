"""A log as a table, from a file of any format or from a Python object."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bounds.errors import InputError
from simulations.data.formats import read_table
from simulations.data.hints import Hints
from simulations.data.records import TRAINER_ROWS


def table_of(source: Any, decimal: str | None, sheet: str | int | None) -> tuple[str, pd.DataFrame]:
    """What messages call the log, and its rows. The name of their index says what it counts."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name, _from_file(Path(source).expanduser(), Hints(None, decimal, sheet, sparse=True))
    if sheet is not None:
        raise InputError("A sheet is chosen only in the file of a workbook. Leave it out.")
    return "a data frame", _from_object(source)


def _from_file(path: Path, hints: Hints) -> pd.DataFrame:
    table = read_table(path, hints)
    # A run that is resumed writes its header again.
    names = [name if isinstance(name, str) else "" for name in table.columns]
    rows: pd.DataFrame = table[~(table.to_numpy(dtype=object) == names).all(axis=1)]
    return rows


def _from_object(source: Any) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame | Mapping | list):
        raise InputError("A log is the path of a file, a data frame, a dict of columns, or a list of rows.")
    rows = source.get(TRAINER_ROWS, source) if isinstance(source, Mapping) else source
    try:
        frame = pd.DataFrame(rows)
    except (ValueError, TypeError) as error:
        raise InputError(f"The log's columns do not make a table: {error}.") from None
    frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame.columns)
    frame.attrs = {} if rows is source else {"key": TRAINER_ROWS}
    return frame.rename(columns=str).rename_axis("row")

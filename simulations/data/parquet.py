"""A Parquet file as a table."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow.parquet import ParquetFile

from simulations.data.examples import Hints
from simulations.data.records import flat_table
from simulations.data.size import MAX_VALUES, check_room, check_size, most

_NUMBERS = ("BOOLEAN", "INT32", "INT64", "FLOAT", "DOUBLE")


def read(path: Path, _: Hints) -> pd.DataFrame:
    """The columns of the file. An index that pandas saved comes first, unless it only counts the rows."""
    with path.open("rb") as file:
        parquet = ParquetFile(file)
        _check_size(parquet, path.name)
        _check_text(parquet, file)
        frame = parquet.read().to_pandas()
    has_index = frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)
    levels = frame.index.nlevels if has_index else 0
    frame = frame.reset_index(drop=not has_index, allow_duplicates=True)
    columns = ((str(name).strip(), _cells(series)) for name, series in frame.items())
    table = flat_table(columns, pd.RangeIndex(len(frame), name="row"), path.name)
    table.attrs["index"] = list(table.columns[:levels])
    return table


def _check_size(parquet: ParquetFile, name: str) -> None:
    """Refuse a file by what its footer declares, since constant columns take almost no room."""
    metadata, counts = parquet.metadata, Counter[str]()
    for _, leaf, chunk in _chunks(parquet):
        is_number = leaf.physical_type in _NUMBERS and leaf.logical_type.type in ("NONE", "INT")
        counts["values" if is_number else "cells"] += chunk.num_values
        counts["bytes"] += chunk.total_uncompressed_size + chunk.num_values * max(leaf.length, 0)
        # Each list and record becomes an object. A list adds two names to the path, and a record one.
        counts["cells"] += chunk.num_values * max(leaf.path.count(".") - leaf.max_repetition_level - 1, 0) * 3
    check_size(name, counts["values"] + counts["cells"], MAX_VALUES)
    check_size(name, counts["bytes"], 8 * MAX_VALUES, "bytes")
    rows = max(metadata.num_rows, sum(metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)))
    check_room(**counts, rows=rows, columns=metadata.num_columns)
    check_room(values=rows * sum(_slots(field.type) for field in parquet.schema_arrow))


def _check_text(parquet: ParquetFile, file: BinaryIO) -> None:
    """Refuse a file by the length of its strings, since one that is stored once may fill a column.

    They are measured as a dictionary. Those that share prefixes cannot be, and are unpacked a few rows at a time.
    """
    length = 0
    for group, leaf, chunk in _chunks(parquet):
        size, shares_prefixes = chunk.total_uncompressed_size, "DELTA_BYTE_ARRAY" in chunk.encodings
        if leaf.physical_type != "BYTE_ARRAY":
            continue
        if shares_prefixes and leaf.max_repetition_level:  # One row may hold them all, so the worst is assumed.
            check_room(characters=(length := length + chunk.num_values * size))
            continue
        packed = ParquetFile(file, metadata=parquet.metadata, read_dictionary=None if shares_prefixes else [leaf.path])
        at_once = max(most("characters") // max(size, 1), 1)
        for batch in packed.iter_batches(at_once, row_groups=[group], columns=[leaf.path]):
            check_room(characters=(length := length + sum(map(_text_length, batch.columns))))


def _chunks(parquet: ParquetFile) -> Iterator[tuple[int, Any, Any]]:
    """For each column in each group of rows: the group's number, the column's schema, and what the footer says."""
    for number in range(parquet.metadata.num_row_groups):
        group = parquet.metadata.row_group(number)
        for i in range(group.num_columns):
            yield number, parquet.schema.column(i), group.column(i)


def _slots(kind: Any) -> int:
    """How many values a cell takes even if it is null, as a list of fixed size does."""
    inner = sum(_slots(kind.field(i).type) for i in range(kind.num_fields))
    return int(getattr(kind, "list_size", 1)) * max(inner, 1)


def _text_length(array: Any) -> int:
    if isinstance(array, pa.DictionaryArray):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_text_length, array.flatten()))
    return _text_length(array.values) if hasattr(array, "values") else int(array.nbytes)


def _cells(series: "pd.Series[Any]") -> NDArray[Any]:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return series.to_numpy()
    cells = series.to_numpy(dtype=object, copy=True)
    cells[series.isna()] = None
    return cells

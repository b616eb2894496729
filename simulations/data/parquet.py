"""A Parquet file as a table."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyarrow.parquet import ParquetFile

from simulations.data.hints import Hints
from simulations.data.nested import joined
from simulations.data.size import MAX_VALUES, check_size


def read(path: Path, _: Hints) -> pd.DataFrame:
    """The columns of the file. An index that pandas saved comes first, unless it only counts the rows."""
    with path.open("rb") as file:
        parquet = ParquetFile(file)
        _check_size(parquet.metadata, path.name)
        frame = parquet.read().to_pandas()
    has_index = frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)
    levels = frame.index.nlevels if has_index else 0
    frame = frame.reset_index(drop=not has_index, allow_duplicates=True)
    columns = ((str(name).strip(), _cells(series)) for name, series in frame.items())
    table = joined(columns, pd.RangeIndex(len(frame), name="row"), path.name)
    table.attrs["index"] = list(table.columns[:levels])
    return table


def _check_size(metadata: Any, name: str) -> None:
    """Refuse a file by what its footer declares, since constant columns take almost no room."""
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    check_size(name, sum(group.column(i).num_values for group in groups for i in range(group.num_columns)))
    check_size(name, sum(group.total_byte_size for group in groups), 8 * MAX_VALUES, "bytes")


def _cells(series: "pd.Series[Any]") -> NDArray[Any]:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return series.to_numpy()
    cells = series.to_numpy(dtype=object, copy=True)
    cells[series.isna()] = None
    return cells

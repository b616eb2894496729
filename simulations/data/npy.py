"""An .npy file as a table."""

from pathlib import Path

import pandas as pd

from bounds.errors import InputError
from simulations.data.arrays import read_npy
from simulations.data.examples import Hints
from simulations.data.records import flat_table


def read(path: Path, _: Hints) -> pd.DataFrame:
    """The columns of a matrix, or the fields of a structured array."""
    with path.open("rb") as file:
        array = read_npy(file, path.name)
    if array.ndim != (1 if array.dtype.names else 2):
        raise InputError(
            f"{path.name} holds an array of shape {array.shape}, which is not a table. Put columns side by side "
            "with numpy.column_stack, or save points and their labels with numpy.savez(file, x=points, y=labels)."
        )
    table = flat_table(array, pd.RangeIndex(len(array), name="row"), path.name)
    if not array.dtype.names:
        table.attrs["notes"] = (f"The array has shape {array.shape}, and its columns are counted from 1.",)
    return table

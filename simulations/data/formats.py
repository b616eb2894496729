"""The formats that hold a table, each known by the end of a file's name."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from bounds.errors import InputError
from bounds.text import printable
from simulations.data.examples import Hints
from simulations.data.size import room_for
from simulations.data.table import parse_table, read_text


@dataclass(frozen=True)
class Format:
    """A kind of file, and the `options` that apply to it.

    `reader` names the function here that gives its table. It is imported late, as it may need a `library`, which the
    `extra` installs.
    """

    kind: str
    reader: str = ""
    options: tuple[str, ...] = ()
    library: str = ""
    extra: str = ""


TEXT = Format("a text table", options=("header", "decimal"))
_JSON = Format("JSON", "records:read_json")
_PARQUET = Format("a Parquet file", "parquet:read", library="pyarrow", extra="parquet")
_WORKBOOK = Format(
    "an .xlsx workbook", "workbook:read", ("header", "decimal", "sheet"), library="openpyxl", extra="xlsx"
)
_BY_ENDING = {
    (".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz", ".ndjson.gz"): _JSON,
    (".npy",): Format("an .npy file", "records:read_matrix"),
    (".parquet", ".pq"): _PARQUET,
    (".xlsx", ".xlsm"): _WORKBOOK,
}


def format_of(path: Path) -> Format:
    return next((found for endings, found in _BY_ENDING.items() if path.name.lower().endswith(endings)), TEXT)


def read_table(path: Path, hints: Hints) -> pd.DataFrame:
    """The table in a file of any format. Its cells are real numbers or trimmed text, which is "" where there is none.

    The index gives each row's place, and its name says what that counts, such as "line". A column without a name is
    called by its position, as an int from 1. `attrs` may hold:

    - `notes`, on how the file was read;
    - `index`, the names of the columns that pandas saved as the index;
    - `unordered`, whether a program may have sorted the columns;
    - `short`, whether the first row could be counts and not data;
    - `key`, under which a JSON object had the rows.
    """
    form = format_of(path)
    for option in ("header", "decimal", "sheet"):
        if getattr(hints, option) is not None and option not in form.options:
            raise InputError(f"--{option} does not apply to {form.kind}. Leave it out.")
    with room_for(path):
        return _table(path, form, hints)


def _table(path: Path, form: Format, hints: Hints) -> pd.DataFrame:
    if form is TEXT:
        return parse_table(read_text(path), path.name, hints)
    if form.library and find_spec(form.library) is None:
        raise InputError(
            f"Reading {path.name} needs the {form.extra} extra. "
            f"Run pip install '.[{form.extra}]' in the clone of gd-verify."
        )
    read = resolve_name(f"simulations.data.{form.reader}")
    try:
        table: pd.DataFrame = read(path, hints)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries raise errors of every type for a damaged file.
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200].rstrip(". ")
        raise InputError(f"Cannot read {path} as {form.kind}: {printable(cause)}.") from error
    return table

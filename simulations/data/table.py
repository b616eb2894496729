"""A file, gzipped or not, as text; and delimited text, as people and spreadsheets save it, as a table of cells."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from bounds.errors import InputError
from simulations.data.examples import Hints
from simulations.data.layout import SAMPLE, TextRow, lay_out, respell
from simulations.data.size import MAX_TEXT_BYTES, MAX_TEXT_CELLS, check_room, check_size, line_count, most

# A comma comes late, because it is also a decimal mark.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_PIECE = 2**22
_OTHER_FORMATS = {
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[': "JSON. To have it read so, end its name in .json or .jsonl",
    r"%%MatrixMarket": "a Matrix Market file, which is not read. Load it with scipy.io.mmread, and pass the array",
    r"(%[^\r\n]*+\s*+)*+(?i:@relation)\s": "an ARFF file, which is not read. Its rows are a text table, so delete the "
    "lines down to @data, or export it as CSV",
    r"(?i:<!doctype|<html|<\?xml)": "a web page or XML, which is not read. Fetch the raw file, or export it as CSV",
    r"version https://git-lfs": "a Git LFS pointer, and not the data. Run git lfs pull",
}
"""How text that is no table begins, and what to say of it."""


def parse_table(text: str, name: str, hints: Hints) -> pd.DataFrame:
    """The cells in the text of the file called `name`, trimmed, with numbers spelled as in Python."""
    check_room(rows=(lines := line_count(text)))  # First, as what follows may pass over them all.
    for opening, advice in _OTHER_FORMATS.items():
        if re.match(rf"\s*(?:{opening})", text):
            raise InputError(f"{name} looks like {advice}.")
    separator = _separator(text)
    check_size(name, cells := _cell_count(text, separator), MAX_TEXT_CELLS, "cells")
    check_room(characters=len(text), cells=cells, rows=lines)
    layout = lay_out(list(_rows(text, separator, name)), name, "line", hints, spaced=separator == " ")
    decimal = respell(layout.body, hints.decimal, f"{name}, line", favours_comma=separator == ";")
    return layout.table(
        f"The file has {_SEPARATORS[separator]} between cells, the decimal mark {decimal!r} and {layout}."
    )


def _cell_count(text: str, separator: str) -> int:
    """About how many cells the text has, found without splitting it."""
    if separator != " ":
        return text.count(separator) + line_count(text)
    # Spaces also align, so a run of them counts once.
    pieces = (text[start : start + _PIECE].encode() for start in range(0, len(text), _PIECE))
    blanks = (np.frombuffer(piece, np.uint8) <= ord(" ") for piece in pieces)
    return sum(int(np.count_nonzero(blank[1:] > blank[:-1])) for blank in blanks)


def _rows(text: str, separator: str, name: str) -> Iterator[TextRow]:
    """The rows that are not empty."""
    lines = chain(io.StringIO(text, newline=None), ["\n"])
    trimmed = map(str.strip, lines) if separator == " " else lines
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    line, record = 0, []
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield TextRow(line + 1, cells)
            start, line = line + 1, reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {line + 1}: {error}. Look for a quotation mark that is never closed.") from None
    if record:  # The empty line that was added at the end has been swallowed.
        raise InputError(f"{name}, line {start}, has a quotation mark that is never closed.")


def _separator(text: str) -> str:
    """The character between cells: the first of `_SEPARATORS` that splits most rows, or else a comma."""
    lines = (re.sub(r'"[^"]*"', "cell", match[0]) for match in re.finditer(r"[^\r\n]+", text))
    sample = list(islice((line for line in lines if re.search(r"\w", line) and line[0] != "#"), SAMPLE))
    for separator in _SEPARATORS:
        if 2 * sum(separator in line.strip(separator + " ") for line in sample) > len(sample):
            return separator
    return ","


def read_text(path: Path) -> str:
    """The text of a file, with its encoding guessed. An empty, binary or oversized file is refused."""
    try:
        check_size(path.name, size := path.stat().st_size, MAX_TEXT_BYTES, "bytes of text")
        with path.open("rb") as file:
            is_packed = path.suffix.lower() == ".gz"
            # `read` reserves all that it is asked for, and only a pipe has no size to go by.
            content = _unpacked(file, path.name) if is_packed else file.read(size if path.is_file() else MAX_TEXT_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot unpack {path.name}: {error}. Fetch it again or, if it is plain text, take .gz off its name."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not content:
        raise InputError(f"{path.name} is empty.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(
            f"{path.name} is not a text file. Save it as CSV, in UTF-8. "
            "A .gz, .npy, .parquet or .xlsx file is read if its name ends so."
        )
    return text


def _unpacked(packed: BinaryIO, name: str) -> bytes:
    with gzip.open(packed) as file:
        # The size that a gzip file states can be wrong. Seeking measures it and keeps nothing in memory.
        check_room(characters=(size := file.seek(min(MAX_TEXT_BYTES, most("characters")) + 1)))
        if size > MAX_TEXT_BYTES:
            raise InputError(
                f"{name} unpacks to too much text; the limit is {MAX_TEXT_BYTES:,} bytes. Use fewer rows or features."
            )
        file.seek(0)
        return file.read()

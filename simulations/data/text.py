"""A file, gzipped or not, as text."""

import gzip
import zlib
from pathlib import Path
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from bounds.errors import InputError
from simulations.data.size import MAX_TEXT_BYTES, check_room, check_size, most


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

"""Keeps on disk what the search for the margin of large data has found, so that it is made once.

An entry is used only if it is a tight bracket for the data at hand. One that is not costs time and nothing else.
"""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from simulations.cache import cache_folder
from simulations.data.bracket import Bracket
from simulations.data.dataset import Dataset


def remembered(data: Dataset, search: Callable[[Dataset], Bracket]) -> Bracket:
    """The stored bracket for these data, or else the one that the search finds."""
    digest = hashlib.sha256(repr(data.x.shape).encode())
    digest.update(data.x.data)
    digest.update(data.y.data)
    path = cache_folder() / "margins" / f"{digest.hexdigest()[:32]}.npz"
    with suppress(Exception):  # A damaged file can raise anything.
        if (bracket := _read(path, data)) is not None:
            return bracket
    bracket = search(data)
    with suppress(OSError):
        _write(path, bracket)
    return bracket


def _read(path: Path, data: Dataset) -> Bracket | None:
    with path.open("rb") as file, np.load(file) as stored:
        direction, weights = (stored[name].astype(np.float64, casting="equiv") for name in Bracket._fields)
    bracket, fits = Bracket(direction, weights), (*weights.shape, *direction.shape) == data.x.shape
    return bracket if fits and bracket.is_tight(data.x, data.y) else None


def _write(path: Path, bracket: Bracket) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Another process may be reading the entry, so it appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        np.savez(draft := Path(folder, path.name), **bracket._asdict())
        draft.replace(path)

"""Which column of a log holds which quantity, under the names that people and their loggers use."""

import re
from collections.abc import Mapping
from typing import Any

from bounds.errors import InputError, did_you_mean
from bounds.text import listed, quoted

Column = str | int

# In order of preference, as `_plain` leaves them. W&B's _step counts its own calls, so any other counter is better.
_OTHER_NAMES = {
    "step": ("globalstep", "step", "steps", "iteration", "iter", "it", "t", "_step", "epoch"),
    "L": ("loss", "lossstep", "lossepoch", "risk"),
    "r": ("weightnorm", "wnorm", "paramnorm"),
    "grad_norm": ("gradnorm", "gradientnorm", "grad20normtotal"),
    "q": ("minmargin", "qmin"),
    "stepsize": ("stepsize", "lr", "learningrate", "lrsgd"),
}
_TENSORBOARD = ["walltime", "step", "value"]


def match(headers: list[Any], keys: list[str], chosen: Mapping[str, Column], name: str) -> dict[str, Column]:
    """The header of each quantity that has a column. `chosen` gives those that the user picked."""
    chosen = {"L" if key == "loss" else key: column for key, column in chosen.items()}
    found = {key: _chosen(headers, key, column, keys, name) for key, column in chosen.items()}
    if headers == [1, 2]:
        found = {"step": 1, "L": 2} | found
    elif list(map(_plain, headers)) == _TENSORBOARD and headers[2] not in found.values():
        found.setdefault("L", headers[2])
    for key in keys:
        free = [header for header in dict.fromkeys(headers) if header not in found.values()]
        if key not in found and (header := _recognised(free, key, name)) is not None:
            found[key] = header
    for key, meaning in (("step", "steps"), ("L", "the loss")):
        if key not in found:
            raise InputError(
                f"{name} has no column of {meaning} among {listed(map(quoted, headers))}. Give --column {key}=COL."
            )
    if twice := [header for header in found.values() if headers.count(header) > 1]:
        raise InputError(f"{name} has two columns called {quoted(twice[0])}. Rename one.")
    return {key: found[key] for key in keys if key in found}


def _recognised(headers: list[Column], key: str, name: str) -> Column | None:
    for other in _OTHER_NAMES.get(key, ()):
        alike = [header for header in headers if _plain(header) == other]
        # A bare "loss" is the running one, beside the summary that some loggers call "train_loss".
        alike = [header for header in alike if header == other] or alike
        if len(alike) > 1:
            raise InputError(
                f"In {name}, {key} could be {listed(map(quoted, alike), last='or')}. Give --column {key}=COL."
            )
        if alike:
            return alike[0]
    return key if key in headers else None


def _plain(header: Column) -> str:
    """A header's letters and digits, less the "run - " that W&B puts first, and less the word "train"."""
    if header == "_step":
        return "_step"
    letters = re.sub(r"[\W_]", "", str(header).rpartition(" - ")[2]).casefold()
    return re.sub(r"^train(ing|er)?|train(ing)?$", "", letters)


def _chosen(headers: list[Any], key: str, column: Column, keys: list[str], name: str) -> Column:
    if key not in keys:
        raise InputError(f"A log has no use for {key!r}.{did_you_mean(key, keys)} It can hold: {', '.join(keys)}.")
    by_position = {str(position): header for position, header in enumerate(headers, 1)}
    header: Column | None = column if column in headers else by_position.get(str(column))
    if header is None:
        raise InputError(f"{name} has no column {quoted(column)}. It has {listed(map(quoted, headers))}.")
    return header

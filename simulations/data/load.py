"""The one way in for data of any kind."""

import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import sympy

from bounds.errors import InputError, did_you_mean
from bounds.text import counted
from simulations.data.arrays import from_arrays, from_libsvm, from_npz, is_libsvm, label_array
from simulations.data.built_in import NAMES, builtin, is_builtin
from simulations.data.dataset import Dataset
from simulations.data.examples import Examples, Hints, signs
from simulations.data.margin import normalised
from simulations.data.size import room_for

Column = str | int

_OF_A_TABLE = ("label", "positive", "drop", "keep", "drop_missing")


@dataclass(frozen=True)
class _Options:
    """The options of `load` that say how a source is read."""

    label: Column | None
    positive: tuple[object, ...]
    drop: tuple[Column, ...]
    keep: tuple[Column, ...]
    drop_missing: bool
    header: bool | None
    decimal: str | None
    sheet: Column | None

    def allow(self, kind: str, *allowed: str) -> None:
        """Refuse any option that is set, but for those `allowed` for this kind of source.

        An option that would have no effect is refused, so that nobody believes it had one.
        """
        for name, value in vars(self).items():
            if name not in allowed and value not in (None, ()) and (value is not False or name == "header"):
                raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}. Leave it out.")


def load(
    source: Any,
    labels: Any = None,
    *,
    label: Column | None = None,
    positive: object = None,
    drop: Column | Iterable[Column] = (),
    keep: Column | Iterable[Column] = (),
    drop_missing: bool = False,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    centre: bool = False,
    bias: bool = False,
    seed: int = 0,
    sheet: Column | None = None,
) -> Dataset:
    """Data with every ‖x‖ ≤ 1, whose `notes` say what was read and done.

    `source` is a built-in name, a path, a data frame, or an array or tensor with its `labels`. A file is a text
    table, JSON or LIBSVM, which may be gzipped, or an .npy, .npz, .parquet or .xlsx. Each keyword is the command-line
    option of that name. A column or a sheet is a name, or a position from 1.

    >>> load([[0.5, 0], [0, 0.5]], ["cat", "dog"], positive="cat").y
    array([ 1., -1.])
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    options = _Options(
        label, _several(positive), _several(drop), _several(keep), bool(drop_missing), header, decimal, sheet
    )
    if labels is not None and (label is not None or isinstance(source, str | os.PathLike | Dataset)):
        raise InputError(
            "`labels` goes with an array of points. To name the column that holds them, give `label` alone."
        )
    if isinstance(source, Dataset) or (isinstance(source, str) and is_builtin(source)):
        options.allow("a built-in or ready-made data set")
        data = source if isinstance(source, Dataset) else builtin(source, seed)
    else:
        data = _labelled(source, labels, options)
    summary = f"Read {counted(data.n, 'row')} and {counted(data.d, 'feature')} from {data.name}."
    if centre:
        data = _recentred(data)
    if bias:
        data = _with_bias(data)
    data = normalised(data)
    if isinstance(source, Dataset):
        return data
    unscaled = ("Every ‖x‖ ≤ 1 already, so the scale is 1.",) if data.scale == 1 else ()
    return replace(data, notes=(summary, *data.notes, *unscaled))


def _several(values: Any) -> tuple[Any, ...]:
    return () if values is None else tuple(values) if np.iterable(values) and not isinstance(values, str) else (values,)


def _labelled(source: Any, labels: Any, options: _Options) -> Dataset:
    name, examples = _read(source, labels, options)
    examples = examples.complete(options.drop_missing)
    y, note = signs(examples, options.positive)
    return Dataset(name, examples.x, y, notes=(*examples.notes, note))


def _read(source: Any, labels: Any, options: _Options) -> tuple[str, Examples]:
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's own raises for an unknown user.
        if not os.path.exists(path):  # noqa: PTH110 - Path's own raises for a name that is too long.
            hint = did_you_mean(str(path), NAMES) or f" The built-in data are: {', '.join(NAMES)}."
            raise InputError(f"There is no file or built-in data set called {str(path)!r}.{hint}")
        with room_for(path):
            return path.name, _read_file(path, options)
    if hasattr(source, "columns"):
        import pandas as pd

        from simulations.data.columns import from_frame

        options.allow("a data frame", *_OF_A_TABLE)
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame({c: source[c] for c in source.columns})
        given = None if labels is None else label_array(labels, len(frame))
        return "a data frame", from_frame(frame, False, given, options.label, options.drop, options.keep)
    if labels is None:
        raise InputError("Give a built-in name, a path, a data frame, or an array of points and an array of labels.")
    options.allow("arrays", "positive", "drop_missing")
    return "arrays", from_arrays(source, labels)


def _read_file(path: Path, options: _Options) -> Examples:
    from simulations.data.columns import from_frame
    from simulations.data.formats import TEXT, format_of, read_table
    from simulations.data.table import parse_table, read_text

    form, hints = format_of(path), Hints(options.header, options.decimal, options.sheet)
    if form is not TEXT:
        table = read_table(path, hints)
    elif path.suffix.lower() == ".npz" or (path.is_file() and zipfile.is_zipfile(path)):
        options.allow("an .npz file", "label", "positive", "drop_missing")
        return from_npz(path, options.label)
    elif is_libsvm(text := read_text(path)):
        options.allow("a LIBSVM file", "positive", "drop_missing")
        return from_libsvm(text, path.name)
    else:
        options.allow(form.kind, *_OF_A_TABLE, *form.options)
        table = parse_table(text, path.name, hints)
    return from_frame(table, True, None, options.label, options.drop, options.keep)


def _recentred(data: Dataset) -> Dataset:
    """The data less their mean. The rounded differences become the data."""
    return replace(data, x=data.x - data.x.mean(axis=0), exact=None, notes=(*data.notes, "Subtracted the mean point."))


def _with_bias(data: Dataset) -> Dataset:
    """The data with a last feature of 1, so that a separator need not pass through 0."""
    exact = data.exact and tuple((*row, sympy.S.One) for row in data.exact)
    note = f"Added a bias, the constant 1, as feature {data.d + 1}."
    return replace(data, x=np.column_stack([data.x, np.ones(data.n)]), exact=exact, notes=(*data.notes, note))

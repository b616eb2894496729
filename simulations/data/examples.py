"""Rows and their labels as they were read, whatever the format, and the way from such labels to +1 and −1.

What a reader is told about a file is here too, and how its messages write the names that it finds.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bounds.arrays import Floats
from bounds.errors import InputError
from bounds.text import counted, elided, listed
from simulations.data.cells import MISSING, are_among

Class = float | str

_AFFIRMATIVE = frozenset({"+", "yes", "ja", "true", "positive", "pos"})
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Hints:
    """The options of these names, each None if it is not given.

    `sparse` says that rows may have few cells filled, as those of a log do, and that no column is named by a number.
    """

    header: bool | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    sparse: bool = False


@dataclass(frozen=True, eq=False)
class Examples:
    """Points and their labels, before gaps are dealt with and the labels become ±1.

    `x` has NaN for a missing value. `places` number the rows as the user would: `unit` is "line", "row" or
    "record". `begins_short` says that the first row could be counts and not data.
    """

    x: Floats
    labels: NDArray[Any]
    label_source: str
    places: NDArray[np.int64]
    unit: str
    features: Sequence[object]
    notes: tuple[str, ...] = ()
    begins_short: bool = False

    def complete(self, drop_missing: bool) -> Self:
        """The rows that have a label and a finite value for every feature."""
        gaps = ~np.isfinite(self.x)
        incomplete = gaps.any(axis=1) | are_among(self.labels, MISSING)
        count = int(incomplete.sum())
        if count == 0:
            return self
        if drop_missing and count < len(incomplete):
            units = self.unit if count == 1 else f"{self.unit}s"
            where = f"{units} {listed(self.places[incomplete])}"
            notes = (*self.notes, f"Left out {counted(count, 'row')} with missing values: {where}.")
            rows = ~incomplete
            return replace(self, x=self.x[rows], labels=self.labels[rows], places=self.places[rows], notes=notes)
        row = int(incomplete.argmax())
        column = int(gaps[row].argmax())
        what = f"the value in column {self.features[column]}" if gaps[row].any() else "the label"
        fault = "infinite" if np.isinf(self.x[row, column]) else "missing"
        remedy = (
            "No row is complete: leave out such a column with --drop, or name the label with --label."
            if count == len(incomplete)
            else f"Give --drop-missing to leave out the {counted(count, 'row')} with such gaps."
        )
        if row == 0 and self.begins_short:
            raise InputError(
                f"{self.unit.capitalize()} {self.places[0]} is shorter than the rows below it, and looks like counts. "
                f"If it is no row of data, delete it. {remedy}"
            )
        raise InputError(f"At {self.unit} {self.places[row]}, {what} is {fault}. {remedy}")


def class_of(label: object) -> Class:
    """The class that a label names, as a number or a word.

    1, 1.0 and +1 are one class, and so are Yes and YES.
    """
    text = unicodedata.normalize("NFC", str(label)).strip().casefold()
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return text


def signs(examples: Examples, positive: Sequence[object]) -> tuple[Floats, str]:
    """The labels as ±1, and a note that says which is which."""
    classes = [class_of(label) for label in examples.labels]
    counts = Counter(classes)
    spelling = dict(zip(reversed(classes), examples.labels[::-1], strict=True))
    names = {c: f"{c:.15g}" if isinstance(c, float) else named(spelling[c]) for c in sorted(counts, key=_rank)}
    plus = _chosen(positive, names) if positive else {_default(examples, classes, names)}

    def side(members: Iterable[Class]) -> str:
        return listed(f"{names[c]} ({counted(counts[c], 'row')})" for c in members) or "nothing"

    note = f"+1 is {side(c for c in names if c in plus)}; −1 is {side(c for c in names if c not in plus)}."
    return np.array([1.0 if c in plus else -1.0 for c in classes]), f"The label is {examples.label_source}: {note}"


def _rank(label: Class) -> tuple[bool, bool, Class]:
    return label in _AFFIRMATIVE, isinstance(label, str), label


def _default(examples: Examples, classes: list[Class], names: dict[Class, str]) -> Class:
    """The class that is +1 when the user names none.

    Of two classes, it is the larger number, or a word for yes, or the word that is later in the alphabet.
    """
    last = list(names)[-1]
    if len(names) == 2:
        return last
    found = f"The label, {examples.label_source}, has"
    if len(names) == 1:
        problem = f"{found} one class only, {names[last]}. Give --positive {names[last]} if every row is +1"
    else:
        (commonest, _), *_, (rarest, count) = Counter(classes).most_common()
        place = f"{examples.unit} {examples.places[classes.index(rarest)]}"
        problem = (
            f"{found} {len(names):,} classes: {listed(names.values())}. The rarest, {names[rarest]}, is in "
            f"{counted(count, 'row')}, first at {place}. Set one or more against the rest, "
            f"as in --positive {names[commonest]}"
        )
    raise InputError(f"{problem}; or name another column with --label.")


def _chosen(positive: Sequence[object], names: dict[Class, str]) -> set[Class]:
    values = [part for value in positive for part in ([value] if class_of(value) in names else str(value).split(","))]
    for value in values:
        if class_of(value) not in names:
            raise InputError(f"--positive {named(value)} is not a class. The classes are: {listed(names.values())}.")
    return set(map(class_of, values))


def named(name: object) -> str:
    """The name of a column, class or sheet in quotes. It is whole, so that it can be told apart and typed back.

    Only a whole paragraph is shortened.
    """
    return repr(elided(str(name), _LONGEST_NAME))

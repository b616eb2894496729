"""From labels as people write them to +1 and −1."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from bounds.arrays import Floats
from bounds.errors import InputError
from bounds.text import counted, listed
from simulations.data.examples import Examples
from simulations.data.names import named

Class = float | str

_AFFIRMATIVE = frozenset({"+", "yes", "ja", "true", "positive", "pos"})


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

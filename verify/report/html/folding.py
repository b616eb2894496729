"""What of a long proof is folded, so that its outline shows at a glance. Nothing is left out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verify.results.result import Formula, Line, Words, plain

_MOST_IN_A_RUN, _HEAD, _TAIL = 10, 4, 3
_MOST_NESTED = 5
_LONGEST_PHRASE = 420


class Run(NamedTuple):
    """Consecutive lines. If they are folded, `label` says what they are."""

    lines: Sequence[Line]
    label: str = ""


def runs(lines: Sequence[Line]) -> list[Run]:
    """The lines of one level. Of many, the middle is folded, so that the start and the conclusion show."""
    if len(lines) <= _MOST_IN_A_RUN:
        return [Run(lines)]
    return [Run(lines[:_HEAD]), _folded(lines[_HEAD:-_TAIL]), Run(lines[-_TAIL:])]


def beneath(line: Line) -> list[Run]:
    """The lines nested under one. Of a long case, all but the first step is folded."""
    first, *rest = line.inner
    if first.number is not None and len([*_numbers(rest)]) >= _MOST_NESTED:
        return [Run([first]), _folded(rest)]
    return runs(line.inner)


def is_long(words: Words) -> bool:
    """Whether a phrase has formulas enough to fill several lines."""
    return any(isinstance(piece, Formula) for piece in words) and len(plain(words)) > _LONGEST_PHRASE


def _folded(lines: Sequence[Line]) -> Run:
    numbers = [*_numbers(lines)]
    return Run(lines, f"Steps {numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else "More lines")


def _numbers(lines: Iterable[Line]) -> Iterator[int]:
    for line in lines:
        yield from () if line.number is None else (line.number,)
        yield from _numbers(line.inner)

"""Which lines of a long proof are folded away, so that its outline shows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verify.results.argument import ArgumentLine, Formula, Words, plain

_MOST_IN_A_PASSAGE, _HEAD, _TAIL = 10, 4, 3
_MOST_NESTED = 5
_LONGEST_PHRASE = 420


class Passage(NamedTuple):
    """Consecutive lines of a proof. If they are folded, so that its outline shows, `label` says what they are."""

    lines: Sequence[ArgumentLine]
    label: str = ""


def passages(lines: Sequence[ArgumentLine]) -> list[Passage]:
    """The lines of one level. Of many, the middle is folded, so that the start and the conclusion show."""
    if len(lines) <= _MOST_IN_A_PASSAGE:
        return [Passage(lines)]
    return [Passage(lines[:_HEAD]), _folded(lines[_HEAD:-_TAIL]), Passage(lines[-_TAIL:])]


def passages_beneath(line: ArgumentLine) -> list[Passage]:
    """The lines nested under one. Of a long case, all but the first step is folded."""
    first, *rest = line.inner
    if first.number is not None and len([*_numbers(rest)]) >= _MOST_NESTED:
        return [Passage([first]), _folded(rest)]
    return passages(line.inner)


def is_long(words: Words) -> bool:
    """Whether a phrase has formulas enough to fill several lines."""
    return any(isinstance(piece, Formula) for piece in words) and len(plain(words)) > _LONGEST_PHRASE


def _folded(lines: Sequence[ArgumentLine]) -> Passage:
    numbers = [*_numbers(lines)]
    return Passage(lines, f"Steps {numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else "More lines")


def _numbers(lines: Iterable[ArgumentLine]) -> Iterator[int]:
    for line in lines:
        yield from () if line.number is None else (line.number,)
        yield from _numbers(line.inner)

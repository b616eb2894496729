"""A proof as it is read: numbered lines of words and formulas, with their reasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

_LONGEST_STATEMENT = 900


class Formula(NamedTuple):
    """A formula, as plain text and in LaTeX."""

    text: str
    latex: str


class Reference(NamedTuple):
    """A pointer to a step of the same argument by its number, to a claim by its id, or to something by its name."""

    kind: Literal["step", "claim", "lemma", "assumption"]
    name: str
    title: str = ""
    """What a lemma is called in words."""


Words = tuple[str | Formula | Reference, ...]
"""A phrase. Its pieces are joined as they stand, so the strings carry the spaces."""


@dataclass(frozen=True)
class ArgumentLine:
    """A step of an argument or, if it has no number, the heading of a case. `inner` is nested beneath it."""

    number: int | None
    says: Words
    reason: Words = ()
    inner: tuple["ArgumentLine", ...] = ()
    unfolded: "Argument | None" = None
    """The prover's argument for a step of arithmetic, which has its own numbers."""

    @property
    def is_long(self) -> bool:
        """Whether what it says would fill much of a screen."""
        return len(plain(self.says)) > _LONGEST_STATEMENT


@dataclass(frozen=True)
class Argument:
    """A checked proof as it is read: numbered steps with their reasons, and cases nested. Reports only lay it out.

    `notation` defines the names that it brings in, and `lemmas` are all the auxiliary lemmas on which it rests, each
    after those that it cites.
    """

    lines: tuple[ArgumentLine, ...]
    notation: tuple[Formula, ...] = ()
    lemmas: tuple["ProvedLemma", ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    """The letters that stand for any value, each in LaTeX and with its sort, such as "a number"."""

    def references(self) -> Iterator[Reference]:
        """All the pointers in its lines and in its lemmas."""
        waiting = [*self.lines, *(ArgumentLine(None, each.says, inner=each.argument.lines) for each in self.lemmas)]
        for line in waiting:
            yield from (piece for piece in (*line.says, *line.reason) if isinstance(piece, Reference))
            waiting += line.inner

    def as_text(self) -> tuple[str, ...]:
        """A string for each line, indented by its depth. No step is unfolded."""
        return (*(f"Let {formula.text}." for formula in self.notation), *_indented(self.lines, ""))


@dataclass(frozen=True)
class ProvedLemma:
    """An auxiliary lemma: a fact that is no claim, and that several derivations may share."""

    name: str
    title: str
    says: Words
    argument: Argument


def plain(words: Words) -> str:
    """A phrase as plain text."""
    return "".join(map(_spelled, words))


def _spelled(piece: str | Formula | Reference) -> str:
    if isinstance(piece, Reference):
        return f"({piece.name})" if piece.kind == "step" else piece.name
    return piece.text if isinstance(piece, Formula) else piece


def _indented(lines: tuple[ArgumentLine, ...], indent: str) -> Iterator[str]:
    for line in lines:
        number = "" if line.number is None else f"({line.number}) "
        yield f"{indent}{number}{plain(line.says)}" + (f"  [{plain(line.reason)}]" if line.reason else "")
        yield from _indented(line.inner, f"{indent}  ")

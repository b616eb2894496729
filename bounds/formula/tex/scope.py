"""The premises of a sentence hold together, unless its words could mean that each is enough, or bind one to another."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations
from math import inf
from typing import NamedTuple

import sympy
from sympy import Basic

from bounds.formula.lexer import Word
from bounds.formula.tex.cursor import Cursor
from bounds.formula.tex.tokens import Token

_CASES = {"for", r"\forall", "if", "when", "whenever"}
_UNIVERSAL = {r"\forall", "all", "any", "every", "each"}
_UNION = (
    r"This has two readings. If each condition is enough, join them with \text{ or }. If both are needed, write one "
    "range, or give them with --where."
)
_INNER = (
    "This has two readings: the conclusion holds for each value that meets the other premise, or that premise holds "
    "for all values. For the first, give both with --where. For the second, give each instance that is needed."
)


class Clause(NamedTuple):
    """A condition, and what joins it to the one before. It has no words if it says nothing, as "for all x" does.

    The joints are those of `joint_of`, with ";" for a comma that a wide space follows, and "row" for a new line or for
    ", and". Each of those two ends more firmly what came before. `said` is the joint as it was written, and `names`
    are those of the condition, in order.
    """

    joint: str
    at: Token
    words: list[Word]
    said: set[str]
    names: list[str]


def refuse_unions(cursor: Cursor, premises: Sequence[Clause], parsed: Callable[[Clause], list[Basic]]) -> None:
    """Refuse "for A and for B", and "for A and B" if A and B are ranges of one term that are not its two ends."""
    for i, clause in enumerate(premises):
        cases = [earlier for earlier in premises[:i] if earlier.said & _CASES]
        is_repeated = any("and" in clause.said or earlier.joint == clause.joint for earlier in cases)
        is_new = clause.said & _UNIVERSAL and not any({*clause.names[:1]} & {*each.names} for each in premises[:i])
        if clause.said & _CASES and is_repeated and not is_new:
            raise cursor.error(_UNION, clause.at)
    if any(clause.said & _CASES for clause in premises):
        links = [[link for each in parsed(clause) for link in sympy.And.make_args(each)] for clause in premises]
        bounds = zip(premises, map(_range, links), map(_enclosed, links), strict=True)
        for (_, one, these), (clause, other, those) in combinations(bounds, 2):
            is_doubtful = these & those or (one and other and one.term == other.term and not _are_ends(one, other))
            if is_doubtful and clause.joint in ("and", ",", ";"):
                raise cursor.error(_UNION, clause.at)


def refuse_inner(cursor: Cursor, premises: Sequence[Clause], conclusions: Sequence[Clause]) -> None:
    """Refuse a "for all" that says nothing of the conclusions, as in "x ≤ y if x ≤ y + ε for all ε > 0"."""
    concluded = {name for clause in conclusions for name in clause.names}
    implying = ("if", ":", ",") if conclusions[0].joint == "then" else ("if",)
    for clause in premises:
        is_used = any(other.joint in implying and {*clause.names} & {*other.names} for other in premises)
        if clause.joint == "for" and is_used and concluded.isdisjoint(clause.names):
            raise cursor.error(_INNER, clause.at)


class _Range(NamedTuple):
    term: Basic
    low: float
    high: float


def _are_ends(one: _Range, other: _Range) -> bool:
    """Whether one gives just the lower end of an interval, and the other just its upper end."""
    below, above = sorted([one, other], key=lambda each: each.low)
    return -inf == below.low < above.low < below.high < above.high == inf


def _enclosed(links: Sequence[Basic]) -> set[Basic]:
    """The terms that are bounded on both sides."""
    ordered = [link for link in links if link.is_Relational and link.rel_op not in ("==", "!=")]
    return {link.lts for link in ordered} & {link.gts for link in ordered if link.gts.free_symbols}


def _range(links: Sequence[Basic]) -> _Range | None:
    """The one term that these relations bound by numbers, with its ends. None if they say anything else."""
    terms, low, high = set(), -inf, inf
    for link in links:
        if not link.is_Relational or link.rel_op == "!=":
            return None
        bound = link if link.lhs.free_symbols else link.reversed
        if (value := _value(bound.rhs)) is None:
            return None
        terms.add(bound.lhs)
        low, high = low if "<" in bound.rel_op else value, high if ">" in bound.rel_op else value
    return _Range(terms.pop(), low, high) if len(terms) == 1 else None


def _value(expr: Basic) -> float | None:
    with suppress(TypeError, OverflowError):
        return None if expr.free_symbols else float(expr)
    return None

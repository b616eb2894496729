"""The formulas of a claim in LaTeX, as the page and a theorem environment both show them."""

from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from sympy import Basic, Symbol

from bounds.claim import Claim
from bounds.descent.definitions import MEANINGS
from bounds.formula.printer import FOR_EVERY, latex
from bounds.symbols.functions import Named, expm1, log1p, log2, log10
from bounds.symbols.operators import indices
from bounds.symbols.quantity import Defined, Free, Quantity, parts
from bounds.values import NAMED

_X = Symbol("x", real=True)
_SIGNS = {"<=": r"\le", "<": "<", "==": "="}


class LabelledFormula(NamedTuple):
    """A formula, with its name or its meaning. A definition has the `symbol` that it defines."""

    latex: str
    words: str = ""
    symbol: str = ""
    remark: str = ""


def about(claim: Claim) -> list[str]:
    """The definitions that go before the statement, such as that of its activation."""
    return [definition(each.latex, each.definition, "").latex for each in claim.about]


def conclusions(claim: Claim) -> list[str]:
    """One formula for each chain: a ≤ b and b ≤ c are set as a ≤ b ≤ c."""
    return [" ".join(pieces) for pieces in chains(claim)]


def chains(claim: Claim) -> list[list[str]]:
    """The pieces of each chain, which is cut before each relation's sign."""
    found: list[tuple[list[str], str]] = []
    previous = None
    for relation in claim.shown.conclusions:
        start, free = found.pop() if relation.lhs == previous else ([latex(relation.lhs)], "")
        found.append(([*start, f"{_SIGNS[relation.rel_op]} {latex(relation.rhs)}"], free + indices(relation)))
        previous = relation.rhs
    return [[*pieces, last + FOR_EVERY["".join(sorted({*free}))]] for (*pieces, last), free in found]


def premises(claim: Claim, named: Container[str] | None = None) -> list[LabelledFormula]:
    """A claim's premises, or only those `named`, each with its name.

    A name that only spells out the condition, such as t>=1, is left off.
    """
    chosen = (p for p in claim.shown.premises if named is None or p.name in named)
    return [LabelledFormula(latex(p.stated), "" if p.is_unnamed else p.label, remark=p.remark) for p in chosen]


def symbols(*exprs: Basic) -> list[LabelledFormula]:
    """The notation of some formulas, and the further notation that its definitions bring in."""
    used = parts(*exprs)
    used += parts(*(MEANINGS[part] for part in used if part in MEANINGS))
    return [*dict.fromkeys(filter(None, map(explained, used)))]


class Notation(NamedTuple):
    """The notation of several claims: the names that are their `own`, and the `common` ones of the vocabulary.

    Where the claims give a symbol two meanings, its definition goes `beside` each claim instead.
    """

    own: list[LabelledFormula]
    common: list[LabelledFormula]
    beside: dict[Claim, list[LabelledFormula]]


def notation(claims: Iterable[Claim]) -> Notation:
    used = {claim: {part: term for part in claim.shown.parts if (term := explained(part))} for claim in claims}
    terms = {part: term for each in used.values() for part, term in each.items()}
    named = {part: term for part, term in terms.items() if isinstance(part, Quantity)}
    meanings = Counter(symbol for symbol, _ in {(part.latex, term.latex) for part, term in named.items()})
    twofold = {part for part, term in named.items() if meanings[part.latex] > 1 and term.latex != part.latex}
    own = {term.latex: term for part, term in named.items() if part not in twofold and NAMED.get(part.name) != part}
    common = {term: None for part, term in terms.items() if part not in twofold and term.latex not in own}
    beside = {claim: [term for part, term in each.items() if part in twofold] for claim, each in used.items()}
    return Notation([*own.values()], [*common], beside)


def own_definitions(claim: Claim, others: Iterable[Claim]) -> list[str]:
    """The definitions that tell a claim from its other forms, such as two values of one constant."""
    shared = {part for other in others if other is not claim for part in other.shown.parts}
    own = (part for part in claim.shown.parts if isinstance(part, Defined) and part not in shared)
    return [
        term.latex
        for part in own
        if part not in claim.about and not isinstance(part, Free) and (term := explained(part))
    ]


def explained(part: Basic) -> LabelledFormula | None:
    """What a reader must be told of a part of a formula, if anything."""
    if isinstance(part, Defined) and type(part.definition) is Symbol:  # It only says how a variable is typeset.
        return LabelledFormula(part.latex, part.meaning or f"the variable {part.definition}", part.latex)
    if isinstance(part, Defined) and not isinstance(part, Free):
        return definition(part.latex, part.definition, part.meaning)
    if part in MEANINGS and part.latex.isidentifier():  # Any other is typeset as its definition.
        return definition(part.latex, MEANINGS[part], part.meaning)
    if isinstance(part, Quantity) and part.meaning:
        return LabelledFormula(part.latex, part.meaning, part.latex)
    if isinstance(part, Named) and not isinstance(part, log1p | expm1 | log2 | log10):
        return definition(latex(part.func(_X)), part.body(_X), part.meaning)._replace(symbol=part.latex)
    return None


@lru_cache(maxsize=1024)
def definition(symbol: str, value: Basic, meaning: str) -> LabelledFormula:
    return LabelledFormula(f"{symbol} = {latex(value)}", meaning, symbol)

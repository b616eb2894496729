"""The formulas of a claim in LaTeX, as the page and a theorem environment both show them."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from sympy import Basic, Expr, Symbol, preorder_traversal

from bounds.catalog import PAPER
from bounds.claim import Assumption, Claim, Premise, formulas
from bounds.descent.dynamics import LOGISTIC, Dynamics
from bounds.formula.printer import FOR_EVERY, latex
from bounds.symbols.functions import Named, expm1, log1p, log2, log10
from bounds.symbols.operators import change, indices
from bounds.symbols.quantity import Defined, Free, Quantity, parts
from bounds.symbols.unevaluated import with_args
from bounds.values import NAMED

OF_BUILT_IN = "of Cai et al."
"""What follows the name of something from the built-in paper, wherever it could be taken for another author's."""

_X = Symbol("x", real=True)
_SIGNS = {"<=": r"\le", "<": "<", "==": "="}


class LabelledFormula(NamedTuple):
    """A formula, with its name or its meaning."""

    latex: str
    words: str


def assumption_name(assumption: Assumption, beside: Iterable[Claim]) -> str:
    """What an assumption is called beside some claims: "2A", or "2A of Cai et al." unless all are that paper's."""
    is_borrowed = assumption in PAPER.assumptions and not all(claim.is_built_in for claim in beside)
    return f"{assumption.name} {OF_BUILT_IN}" if is_borrowed else assumption.name


def about(claim: Claim) -> list[str]:
    """The definitions that go before the statement, such as that of its activation."""
    return [_definition(each.latex, each.definition, "").latex for each in claim.about]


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
    return [LabelledFormula(latex(p.stated), "" if p.is_unnamed else p.name) for p in chosen]


def symbols(claim: Claim, losses: Sequence[str] = ()) -> tuple[list[LabelledFormula], list[LabelledFormula]]:
    """The notation that the statement shows, and the further notation that its definitions bring in.

    What depends on the loss is defined for each of the `losses` under which the claim was judged.
    """
    if set(losses) - {LOGISTIC.name}:
        nears, fars = zip(*(symbols(_under(claim, loss)) for loss in losses), strict=True)
        return [*dict.fromkeys(chain(*nears))], [*dict.fromkeys(chain(*fars))]
    shown = {part for expr in formulas(claim.shown) for part in preorder_traversal(expr)}
    used = [part for part in parts(*formulas(claim.shown), *claim.about) if part not in claim.about]
    near = dict.fromkeys(term for part in used if part in shown and (term := explained(part)))
    far = dict.fromkeys(term for part in used if (term := explained(part)) and term not in near)
    return list(near), list(far)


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
        return LabelledFormula(part.latex, part.meaning or f"the variable {part.definition}")
    if isinstance(part, Defined) and not isinstance(part, Free):
        return _definition(part.latex, part.definition, part.meaning)
    if isinstance(part, Quantity) and part.meaning:
        return LabelledFormula(part.latex, part.meaning)
    if isinstance(part, Named) and not isinstance(part, log1p | expm1 | log2 | log10):
        return _definition(latex(part.func(_X)), part.body(_X), "")
    if isinstance(part, change):
        return LabelledFormula(r"\Delta", "the increment over one exact step")
    return None


def _under(claim: Claim, loss: str) -> Claim:
    """The claim with L, G and v defined for this loss."""
    meanings: Mapping[Quantity, Expr] = Dynamics.of(loss).meanings

    @cache
    def redefined(expr: Basic) -> Basic:
        if expr in meanings:
            return Defined(expr.name, meanings[expr], expr.latex, f"{expr.meaning}, for the loss {loss}")
        if isinstance(expr, Defined) and (definition := redefined(expr.definition)) != expr.definition:
            return type(expr)(expr.name, definition, expr.latex, expr.meaning)
        return with_args(expr, redefined)

    given = [replace(p, condition=redefined(p.condition)) if isinstance(p, Premise) else p for p in claim.given]
    then, about = (list(map(redefined, exprs)) for exprs in (claim.conclusions, claim.about))
    return replace(claim, given=given, then=then, about=about)


@lru_cache(maxsize=1024)
def _definition(name: str, value: Basic, meaning: str) -> LabelledFormula:
    return LabelledFormula(f"{name} = {latex(value)}", meaning)

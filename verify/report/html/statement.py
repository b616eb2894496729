"""A claim, typeset."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape
from sympy import Basic, Symbol, preorder_traversal

from bounds.claim import Assumption, Claim, formulas
from bounds.formula.latex import latex
from bounds.symbols.functions import Named, expm1, log1p
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined, Free, Quantity
from verify.report.html.mathml import formula

_SCRIPT = re.compile(r"(?<=\b\w)([_^])(\w)\b")
_X = Symbol("x", real=True)
_SIGNS = {"<=": r"\le", "<": "<", "==": "="}


class Term(NamedTuple):
    """A formula, with its name or its meaning."""

    formula: Markup
    words: str


def conclusions(claim: Claim) -> list[Markup]:
    """One formula for each chain: a ≤ b and b ≤ c are set as a ≤ b ≤ c."""
    chains: list[str] = []
    previous = None
    for relation in claim.conclusions:
        start = chains.pop() if relation.lhs == previous else latex(relation.lhs)
        chains.append(f"{start} {_SIGNS[relation.rel_op]} {latex(relation.rhs)}")
        previous = relation.rhs
    return [formula(chain) for chain in chains]


def premises(claim: Claim, named: Container[str] | None = None) -> list[Term]:
    """A claim's premises, or only those `named`, typeset, each with its name.

    A name that only spells out the condition, such as t>=1, is left off.
    """
    chosen = (p for p in claim.premises if named is None or p.name in named)
    return [Term(formula(latex(p.condition)), "" if re.search("[<=>]", p.name) else p.name) for p in chosen]


def required(assumption: Assumption) -> list[Markup]:
    """What an assumption requires: the names of other assumptions, and conditions."""
    return [
        escape(each.name) if isinstance(each, Assumption) else formula(latex(each.condition))
        for each in assumption.requires
    ]


def symbols(claim: Claim) -> tuple[list[Term], list[Term]]:
    """The notation that the statement shows, and the further notation that its definitions bring in."""
    stated = formulas(claim)
    shown = {part for expr in stated for part in preorder_traversal(expr)}
    near = dict.fromkeys(term for part in claim.parts if part in shown and (term := _explained(part)))
    far = dict.fromkeys(term for part in claim.parts if (term := _explained(part)) and term not in near)
    return list(near), list(far)


def prose(text: str) -> Markup:
    """Words about mathematics, with x_i and e^κ set as a subscript and a superscript."""
    tags = {"_": "sub", "^": "sup"}
    return Markup(_SCRIPT.sub(lambda found: f"<{tags[found[1]]}>{found[2]}</{tags[found[1]]}>", str(escape(text))))


def _explained(part: Basic) -> Term | None:
    if isinstance(part, Defined) and not isinstance(part, Free):
        return _definition(part.latex, part.definition, part.meaning)
    if isinstance(part, Quantity) and part.meaning:
        return Term(formula(part.latex), part.meaning)
    if isinstance(part, Named) and not isinstance(part, log1p | expm1):
        return _definition(latex(part.func(_X)), part.body(_X), "")
    if isinstance(part, change):
        return Term(formula(r"\Delta"), "the increment over one exact step")
    return None


@lru_cache(maxsize=1024)
def _definition(name: str, value: Basic, meaning: str) -> Term:
    return Term(formula(f"{name} = {latex(value)}"), meaning)

"""Whether anything that was asked for may read the data's margin, which is dear to find on large data."""

from typing import TypeAlias

from sympy import Basic

from bounds.catalog import BUILT_IN_ASSUMPTIONS
from bounds.claim import Assumption, Claim, Kind, Premise
from bounds.descent.vocabulary import align, gamma, max_margin, pull
from bounds.symbols.quantity import is_own_observable, parts

Use: TypeAlias = Claim | Assumption | Premise | Basic
"""Something that is judged or evaluated on a run."""

OF_THE_MARGIN = frozenset({gamma, max_margin, align, pull})
"""The quantities that are measured from γ or w*."""


def may_read_the_margin(use: Use, among: frozenset[Basic] = OF_THE_MARGIN) -> bool:
    """Whether it mentions γ or w*, or has a test or an observable of a user's, which is free to read them."""
    match use:
        case Claim():
            assumed = (may_read_the_margin(each, among) for each in (*use.assumptions, *use.standing))
            return use.kind is not Kind.REAL and (_reads(use.parts, among) or any(assumed))
        case Assumption():
            is_opaque = use.obstacle is not None and use not in BUILT_IN_ASSUMPTIONS.values()
            return is_opaque or any(may_read_the_margin(each, among) for each in (*use.constants, *use.requires))
        case Premise():
            return may_read_the_margin(use.condition, among)
    return _reads(parts(use), among)


def _reads(found: list[Basic], among: frozenset[Basic]) -> bool:
    return any(part in among or is_own_observable(part) for part in found)

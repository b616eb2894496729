"""Comparisons of exact numbers, which sympy would make in floats."""

import sympy
from sympy import Expr

from bounds.arithmetic.precise import Balls
from bounds.arithmetic.scope import Scope


def surely(left: Expr, relation: str, right: int) -> bool:
    """Whether Arb shows that two exact numbers stand in a relation."""
    return bool(Scope(Balls(256)).truth(sympy.Rel(left, right, relation, evaluate=False)).yes.all())

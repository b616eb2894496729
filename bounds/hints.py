"""Suggestions that a claim may carry for the prover. It checks each one, so a wrong hint proves nothing."""

from dataclasses import dataclass

from sympy import Expr, Symbol


@dataclass(frozen=True)
class Substitute:
    """A hint to write `variable` as `by`: an expression in the other variables and one new one, which occurs once."""

    variable: Symbol
    by: Expr


@dataclass(frozen=True)
class Split:
    """A hint to treat `variable` > `at` and `variable` ≤ `at` apart."""

    variable: Symbol
    at: Expr

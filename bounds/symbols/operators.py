"""Operators that turn quantities into others: over the samples, over one step, and over the run so far."""

import sympy
from sympy.logic.boolalg import BooleanFunction


class Operator(sympy.Function):
    """A real function of quantities that sympy leaves alone, since only an iterate or a run gives it a value."""

    is_real = True
    is_commutative = True
    is_number = False

    def _eval_evalf(self, prec: int) -> None:
        return None


class OverSamples(Operator):
    """An operator that reduces a per-sample quantity to one number for each step."""

    nargs = 1


class sample_mean(OverSamples):
    """The mean of a per-sample quantity."""


class sample_min(OverSamples):
    """The least value of a per-sample quantity."""


class sample_max(OverSamples):
    """The greatest value of a per-sample quantity."""


class change(Operator):
    """`change(e)` is the increment of e over one exact step of gradient descent from the present iterate."""

    nargs = 1


class first(Operator):
    """`first(P, e)` is the value of e at the first step at which P held. It has no value before that."""

    nargs = 2


class total(Operator):
    """`total(e)` is the sum of e over steps 0 to t − 1."""

    nargs = 1


class reached(BooleanFunction):
    """`reached(P)`: P held at some step up to and including this one."""

    nargs = 1


class always(BooleanFunction):
    """`always(P)`: P held at each of the steps 0 to t − 1."""

    nargs = 1


FOLDS = (first, total, reached, always)
"""The operators whose value depends on the run so far, and not on one iterate alone."""


def initial(expr: sympy.Expr) -> sympy.Expr:
    """The value of an expression at step 0."""
    return first(sympy.true, expr)


OPERATORS = {each.__name__: each for each in (change, *FOLDS, initial, sample_mean, sample_min, sample_max)}
"""The operators by the names that they have in text."""

"""Operators that turn quantities into others: over the samples, over one step, and over the run so far.

A condition that speaks of one sample or neuron must hold at every one, and a reader is shown it with that quantifier.
"""

from functools import lru_cache, wraps
from typing import Any, Self

import sympy
from sympy import Basic
from sympy.core.function import Application
from sympy.functions.elementary import piecewise
from sympy.logic.boolalg import Boolean

from bounds.symbols.quantity import Defined, Observable
from bounds.symbols.unevaluated import bottom_up, node

SAMPLE, NEURON = "i", "j"


class _Binding:
    """What ranges over samples or steps, so that sympy must move nothing out of it."""

    binds = ""
    """The indices of its arguments that it runs over."""

    def _eval_simplify(self, **options: Any) -> Self:
        return self


class Operator(_Binding, sympy.Function):
    """A real function of quantities that sympy leaves alone, since only an iterate or a run gives it a value."""

    is_real = True
    is_commutative = True
    is_number = False

    def _eval_evalf(self, prec: int) -> None:
        return None


class OverSamples(Operator):
    """An operator that reduces a per-sample quantity to one number for each step."""

    nargs = 1
    binds = SAMPLE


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


class _SoFar(_Binding, Application, Boolean):
    """A condition on the run so far. It is no BooleanFunction, which sympy would rewrite by its truth table."""

    nargs = 1
    is_Boolean = True
    binds = SAMPLE + NEURON


class reached(_SoFar):
    """`reached(P)`: P held at some step up to and including this one."""


class always(_SoFar):
    """`always(P)`: P held at each of the steps 0 to t − 1."""


FOLDS = (first, total, reached, always)
"""The operators whose value depends on the run so far, and not on one iterate alone."""


def initial(expr: sympy.Expr) -> sympy.Expr:
    """The value of an expression at step 0."""
    return first(sympy.true, expr)


OPERATORS = {each.__name__: each for each in (change, *FOLDS, initial, sample_mean, sample_min, sample_max)}
"""The operators by the names that they have in text."""


def _keep_cases_inside() -> None:
    """Stop sympy from lifting a Piecewise out of an operator: a mean of cases is not the cases of means.

    It does so whenever it builds, alters or unpickles a Piecewise whose condition has cases, and it offers a function
    no way to decline. So its own routine is wrapped. Formulas without these operators are treated as before.
    """
    lift = piecewise.piecewise_fold

    @wraps(lift)
    def lift_unless_bound(expr: Any, evaluate: bool | None = True) -> Any:
        is_bound = isinstance(expr, sympy.Basic) and expr.has(Operator, _SoFar)
        return expr if is_bound else lift(expr, evaluate)

    piecewise.piecewise_fold = lift_unless_bound


_keep_cases_inside()


class every_sample(Operator):
    """A condition with its quantifier. It is only for display."""

    nargs = 1
    binds = SAMPLE


class every_neuron(every_sample):
    binds = NEURON


class every_pair(every_sample):
    binds = SAMPLE + NEURON


@lru_cache(maxsize=8192)
def indices(expr: Basic) -> str:
    """The free indices of an expression, in order: i if it may differ between samples, and j if between neurons."""
    if isinstance(expr, Observable):
        return SAMPLE * expr.is_by_sample
    if isinstance(expr, Defined):
        return indices(expr.definition)
    inside = set("".join(map(indices, expr.args[1:] if isinstance(expr, first) else expr.args)))
    return "".join(sorted(inside.difference(getattr(expr, "binds", "")).union(getattr(expr, "brings", ""))))


def by_sample(expr: Basic) -> bool:
    """Whether an expression's value may differ between samples."""
    return SAMPLE in indices(expr)


def by_neuron(expr: Basic) -> bool:
    """Whether an expression's value may differ between neurons."""
    return NEURON in indices(expr)


def quantified(condition: Basic) -> Basic:
    """A premise or a conclusion as it is judged: one that speaks of a sample or a neuron must hold at every one."""
    quantifiers = {each.binds: each for each in (every_sample, every_neuron, every_pair)}
    return node(quantifiers[indices(condition)], [condition]) if indices(condition) else condition


def with_folds_quantified(expr: Basic) -> Basic:
    """The expression with the condition of each `first`, `reached` and `always` in it `quantified`."""

    def shown(part: Basic) -> Basic:
        if isinstance(part, first | reached | always) and indices(part.args[0]):
            return node(type(part), [quantified(part.args[0]), *part.args[1:]])
        return part

    return bottom_up(expr, shown)

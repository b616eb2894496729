"""Recognising, by algebra, an inequality whose two sides are exactly equal.

Several claims are equalities when all samples are alike or φ is affine or homogeneous, and some premises are equations.
"""

from collections.abc import Mapping
from functools import lru_cache

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from bounds.arithmetic.surely import surely
from bounds.descent import vocabulary as symbols
from bounds.descent.dynamics import PLAIN
from bounds.descent.vocabulary import TIME, G, f, gamma, m, stepsize
from bounds.errors import InputError
from bounds.symbols.operators import FOLDS, Operator, OverSamples, always, change, first, reached, total
from bounds.symbols.quantity import Defined, Observable, Quantity, parts
from bounds.symbols.unevaluated import with_args
from simulations.data.dataset import Dataset
from verify.checker.problem_setting import ProblemSetting
from verify.checker.setting import Setting
from verify.prover.kernel.algebra import is_zero
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import Gap, Reader
from verify.prover.kernel.terms import Declined

_LARGEST_EXPRESSION, _LARGEST_DATA = 150, 256
_COMMON_MARGIN = sympy.Symbol("common_margin", real=True)  # Of the points x and −x with opposite labels.


@lru_cache(maxsize=1024)
def depends_on_time_alone(relation: Relational) -> bool:
    """Whether a relation speaks of nothing but t and the constants."""
    return not any(isinstance(part, Observable | Operator) for part in parts(relation))


@lru_cache(maxsize=1024)
def is_identity(relation: Relational, setting: Setting, step: int | None = None) -> bool:
    """Whether the sides are equal wherever both are defined: at this step, or at every step.

    A refutation may rest on the answer, so the algebra is the prover's kernel's and not sympy's.
    """
    one_sample, facts = _is_one_sample(setting), _affine_facts(setting) or _homogeneous_facts(setting)
    may_simplify = one_sample or facts or setting.dynamics != PLAIN or depends_on_time_alone(relation)
    if not (may_simplify or step is not None or relation.lhs - relation.rhs == 0):
        return False
    meanings = {**setting.values, **facts, **({} if step is None else {TIME: sympy.Integer(step)})}
    sides = list(map(_Plain(meanings, one_sample), relation.args))
    if sides[0] == sides[1]:
        return True
    if len(parts(*sides)) > _LARGEST_EXPRESSION:
        return False
    try:
        with precision():
            cases = (terms for _, terms in Reader().values(sides, ()) if not isinstance(terms, Gap))
            return all(is_zero(left - right) for left, right in cases)
    except (Declined, InputError):
        return False


@lru_cache(maxsize=1024)
def is_identity_at_the_start(relation: Relational, setting: Setting) -> bool:
    """Whether the sides are equal at step 0, as those of L ≤ L₀ are, or those of q ≥ 0 at a start of 0."""
    from_zero = isinstance(setting, ProblemSetting) and not (setting.dynamics.rule or setting.problem.start.any())
    zeros = {f, symbols.q_i} if from_zero and setting.values[symbols.f_zero] == 0 else set()

    def at_the_start(expr: Basic) -> Basic:
        if expr in zeros:
            return sympy.S.Zero
        if isinstance(expr, change):  # It also reads the next step.
            return expr
        is_reduced = isinstance(expr, Defined) and any(isinstance(p, first) or p in zeros for p in parts(expr))
        if is_reduced and expr not in setting.values:
            return at_the_start(expr.definition)
        if isinstance(expr, first) and expr.args[0] is sympy.true:
            return at_the_start(expr.args[1])
        return expr if isinstance(expr, FOLDS) else with_args(expr, at_the_start)

    start = at_the_start(relation)
    return start is not relation and is_identity(start, setting, 0)


class _Plain:
    """Writes a formula out in what is known, with a real variable for each operator that is left."""

    def __init__(self, meanings: Mapping[Quantity, Expr], one_sample: bool) -> None:
        self.meanings, self.one_sample = meanings, one_sample
        self._unknowns: dict[Basic, Basic] = {}

    def __call__(self, expr: Basic) -> Basic:
        if expr in self.meanings:
            return self(self.meanings[expr])
        if isinstance(expr, Defined):
            return self(expr.definition)
        plain = with_args(expr, self)
        if isinstance(expr, OverSamples) and (self.one_sample or plain.free_symbols <= {_COMMON_MARGIN}):
            return plain.args[0]
        if isinstance(expr, Quantity | Operator) or (isinstance(expr, sympy.Piecewise) and plain.has(reached, always)):
            return self._unknowns.setdefault(plain, sympy.Symbol(f"unknown_{len(self._unknowns)}", real=True))
        return plain


@lru_cache(maxsize=16)
def _is_one_sample(setting: Setting) -> bool:
    """Whether there is one sample, or copies of one."""
    if not isinstance(setting, ProblemSetting):
        return bool(setting.values.get(symbols.n) == 1)
    data = setting.problem.data
    return bool((data.y == data.y[0]).all() and (data.x == data.x[0]).all() and len(set(data.exact or [()])) == 1)


def _homogeneous_facts(setting: Setting) -> dict[Quantity, Expr]:
    """What the observables reduce to when κ = 0 is proved, as it is for ReLU."""
    is_homogeneous = setting.values.get(symbols.kappa) == 0 and symbols.kappa not in setting.assumed
    if not (is_homogeneous and surely(setting.values.get(symbols.theta, symbols.theta), ">", 0)):
        return {}
    return {symbols.f_radial: f, symbols.f_shrunk: symbols.theta * f}


@lru_cache(maxsize=16)
def _affine_facts(setting: Setting) -> dict[Quantity, Expr]:
    """What the observables reduce to when φ(z) = φ(0) + cz."""
    if not isinstance(setting, ProblemSetting):
        return {}
    data, derivative = setting.problem.data, setting.problem.network.activation.derivative
    is_affine = setting.values.get(symbols.beta_tilde) == 0 and symbols.beta_tilde not in setting.assumed
    if not (is_affine or (derivative.is_number and not setting.activation[0].has(sympy.Piecewise))):
        return {}
    c, offset = setting.values[symbols.slope_at_zero], setting.values[symbols.f_zero]
    facts = {symbols.f_radial: f - offset, symbols.f_shrunk: offset + symbols.theta * (f - offset)}
    facts |= {symbols.f_gradient_shift: sympy.S.Zero, symbols.f_along_step: change(f)}
    if data.x.size > _LARGEST_DATA:
        return facts
    points = _exact(data)
    if len(lengths := {sympy.expand(x.dot(x)) for x in points}) == 1:
        facts[symbols.f_gradient] = c * sympy.sqrt(lengths.pop()) / sympy.sqrt(m)
        labelled = zip(points, data.y, strict=True)
        mirrored = offset == 0 and all(int(y) * x == int(data.y[0]) * points[0] for x, y in labelled)
        if (_is_one_sample(setting) or mirrored) and not setting.dynamics.other_loss:  # Its G may be negative.
            facts[symbols.grad_norm] = facts[symbols.f_gradient] * G
        if mirrored and not _is_one_sample(setting):
            facts[symbols.q_i] = _COMMON_MARGIN
    if setting.margin is not None and symbols.alpha in setting.values:  # Without α, w̄* is not turned with φ.
        w = sympy.Matrix(list(map(sympy.Rational, setting.margin.direction)))
        if all(int(y) * x.dot(w) == setting.margin.gamma * w.norm() for x, y in zip(points, data.y, strict=True)):
            facts[symbols.pull] = c * gamma * G
            if not setting.dynamics.other_update:
                facts[symbols.progress] = stepsize * c * gamma * total(G)
    return facts


def _exact(data: Dataset) -> list[sympy.Matrix]:
    return [sympy.Matrix(row) for row in data.exact or [list(map(sympy.Rational, row)) for row in data.x]]

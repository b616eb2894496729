"""Recognising, by algebra, an inequality whose two sides are exactly equal.

Several claims are equalities when all samples are alike or φ is affine or homogeneous, and some premises are equations.
"""

from functools import lru_cache

import sympy
from sympy import Expr
from sympy.core.relational import Relational

from bounds import vocabulary as symbols
from bounds.activations import z
from bounds.claim import TIME
from bounds.functions import in_exp_and_log
from bounds.operators import Operator, OverSamples, change, total
from bounds.quantity import Observable, Quantity, parts, unfold
from bounds.vocabulary import G, f, gamma, m, stepsize
from simulations.dataset import Dataset
from verify.setting import Setting

_LARGEST_EXPRESSION, _LARGEST_DATA = 150, 256
_COMMON_MARGIN = sympy.Dummy("q", real=True)  # Of the points x and −x with opposite labels.


@lru_cache(maxsize=1024)
def depends_on_time_alone(relation: Relational) -> bool:
    return not any(isinstance(part, Observable | Operator) for part in parts(relation))


@lru_cache(maxsize=1024)
def is_identity(relation: Relational, setting: Setting, step: int | None = None) -> bool:
    """Whether the sides are equal wherever both are defined: at this step, or at every step."""
    one_sample, facts = _is_one_sample(setting), _affine_facts(setting) or _homogeneous_facts(setting)
    gap = relation.lhs - relation.rhs
    if not (gap == 0 or one_sample or facts or depends_on_time_alone(relation)):
        return False
    gap = unfold(gap, {**setting.values, **facts, **({} if step is None else {TIME: sympy.Integer(step)})})
    if one_sample or symbols.q_i in facts:
        gap = gap.replace(
            lambda e: isinstance(e, OverSamples) and (one_sample or not e.has(Observable)), lambda e: e.args[0]
        )
    gap = in_exp_and_log(gap)
    if gap.count_ops() > _LARGEST_EXPRESSION:
        return False
    # Splitting exponentials as well could make sympy raise 2 to a power with dozens of digits.
    return bool(sympy.expand(gap.as_numer_denom()[0], power_exp=False, power_base=False, log=False) == 0)


@lru_cache(maxsize=16)
def _is_one_sample(setting: Setting) -> bool:
    """Whether there is one sample, or copies of one."""
    if setting.problem is None:
        return bool(setting.values.get(symbols.n) == 1)
    data = setting.problem.data
    return bool((data.y == data.y[0]).all() and (data.x == data.x[0]).all() and len(set(data.exact or [()])) == 1)


def _homogeneous_facts(setting: Setting) -> dict[Quantity, Expr]:
    """What the observables reduce to when κ = 0 is proved, as it is for ReLU."""
    is_homogeneous = setting.values.get(symbols.kappa) == 0 and symbols.kappa not in setting.assumed
    if not (is_homogeneous and unfold(symbols.theta, setting.values).is_positive):
        return {}
    return {symbols.f_radial: f, symbols.f_shrunk: symbols.theta * f}


@lru_cache(maxsize=16)
def _affine_facts(setting: Setting) -> dict[Quantity, Expr]:
    """What the observables reduce to when φ(z) = φ(0) + cz."""
    if setting.problem is None:
        return {}
    data, activation = setting.problem.data, setting.problem.network.activation
    if not (activation.derivative.is_number and (activation.phi - activation.derivative * z).is_number):
        return {}
    c, offset = abs(activation.derivative), setting.values[symbols.f_zero]
    facts = {symbols.f_radial: f - offset, symbols.f_shrunk: offset + symbols.theta * (f - offset)}
    facts |= {symbols.f_gradient_shift: sympy.S.Zero, symbols.f_along_step: change(f)}
    if data.x.size > _LARGEST_DATA:
        return facts
    points = _exact(data)
    if len(lengths := {sympy.expand(x.dot(x)) for x in points}) == 1:
        facts[symbols.f_gradient] = c * sympy.sqrt(lengths.pop()) / sympy.sqrt(m)
        labelled = zip(points, data.y, strict=True)
        mirrored = offset == 0 and all(int(y) * x == int(data.y[0]) * points[0] for x, y in labelled)
        if _is_one_sample(setting) or mirrored:
            facts[symbols.grad_norm] = facts[symbols.f_gradient] * G
        if mirrored and not _is_one_sample(setting):
            facts[symbols.q_i] = _COMMON_MARGIN
    if setting.margin is not None:
        w = sympy.Matrix(list(map(sympy.Rational, setting.margin.direction)))
        if all(int(y) * x.dot(w) == setting.margin.gamma * w.norm() for x, y in zip(points, data.y, strict=True)):
            facts |= {symbols.pull: c * gamma * G, symbols.progress: stepsize * c * gamma * total(G)}
    return facts


def _exact(data: Dataset) -> list[sympy.Matrix]:
    return [sympy.Matrix(row) for row in data.exact or [list(map(sympy.Rational, row)) for row in data.x]]

"""One claim at some steps of a run, in any arithmetic.

No rounded arithmetic can settle an exact equality, so algebra is asked where the sides may be equal. Several claims are
equalities when all samples are alike or φ is affine or homogeneous, and some premises are equations.
"""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from bounds.arithmetic import Scope, Truth
from bounds.arithmetic.scope import surely, surely_undefined
from bounds.arrays import Mask, Steps
from bounds.claim import Claim
from bounds.descent import vocabulary as symbols
from bounds.descent.dynamics import PLAIN
from bounds.descent.vectors import alike
from bounds.descent.vocabulary import TIME, G, f, gamma, m, stepsize
from bounds.errors import InputError
from bounds.symbols.operators import FOLDS, Operator, OverSamples, always, change, first, reached, total
from bounds.symbols.quantity import Defined, Observable, Quantity, parts
from bounds.symbols.symbolic import Symbolic, SymbolicOperator, after, at_weights
from bounds.symbols.unevaluated import with_args
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from verify.checker.problem_setting import ProblemSetting
from verify.checker.setting import Setting
from verify.prover.kernel.algebra import is_zero
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import Gap, Reader
from verify.prover.kernel.terms import Declined

_LARGEST_EXPRESSION, _LARGEST_DATA = 150, 256
_COMMON_MARGIN = sympy.Symbol("common_margin", real=True)  # Of the points x and −x with opposite labels.
_FEW = 4  # The most steps at which algebra is asked about a condition on t alone.
_DIGITS = 8
"""To how many digits the sides must agree at a step that is too close to call."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """Whether a claim's premises and conclusions are true at some steps.

    `scope` gives the values at `steps`. A step of −1 stands for a block of several.
    """

    claim: Claim
    setting: Setting
    scope: Scope
    steps: Steps

    @cached_property
    def premises(self) -> list[Truth]:
        """The truth of each premise, by step."""
        return [self._all(sympy.And.make_args(premise.condition)) for premise in self.claim.premises]

    @cached_property
    def met(self) -> Truth:
        """Whether all the premises hold, by step."""
        return reduce(operator.and_, self.premises, Truth.of(np.ones(len(self.steps))))

    @cached_property
    def links(self) -> list[Truth]:
        """The truth of each conclusion, by step and sample."""
        return [self._truth(conclusion) for conclusion in self.claim.conclusions]

    @cached_property
    def holds(self) -> Truth:
        """Whether all the conclusions hold at every sample, by step."""
        return reduce(operator.and_, (link.at_each(len(self.steps)) for link in self.links))

    @cached_property
    def finite(self) -> Mask:
        """The steps at which every side has an enclosure."""
        return ~self._at_any_sample(~self._defined(side) for side in self._sides)

    @cached_property
    def undefined(self) -> Mask:
        """The steps at which a side surely has no value."""
        return self._at_any_sample(surely_undefined(self.scope, side) for side in self._sides)

    @cached_property
    def tied(self) -> Mask:
        """The steps at which the sides of a strict inequality overlap. They may be equal, which would refute it."""
        pairs = zip(self.claim.conclusions, self.links, strict=True)
        return self._at_any_sample(link.unknown for conclusion, link in pairs if conclusion.rel_op == "<")

    @cached_property
    def close(self) -> Mask:
        """The steps at which each conclusion holds, or is too close to call: it is not strict, and its sides agree."""
        with self.scope.arithmetic.active():
            return ~self._at_any_sample(
                ~(link.yes | (link.unknown & (then.rel_op != "<" and self._agree(*alike(*then.args)))))
                for then, link in zip(self.claim.conclusions, self.links, strict=True)
                if not link.yes.all()
            )

    def _agree(self, *sides: Basic) -> Mask:
        arithmetic, (small, large) = self.scope.arithmetic, map(self.scope.value, sides)
        gap = arithmetic.apply("abs", small - large) * arithmetic.rational(10**_DIGITS)
        return arithmetic.less_equal(gap, arithmetic.apply("abs", large)).yes

    @property
    def _sides(self) -> list[Basic]:
        return [side for conclusion in self.claim.conclusions for side in conclusion.args]

    def _at_any_sample(self, masks: Iterable[Mask]) -> Mask:
        return reduce(operator.or_, (mask.any(axis=-1) for mask in masks), np.zeros(len(self.steps), dtype=bool))

    def _all(self, conditions: tuple[Basic, ...]) -> Truth:
        return reduce(operator.and_, (self._truth(condition).at_each(len(self.steps)) for condition in conditions))

    def _truth(self, condition: Basic) -> Truth:
        """The truth of a condition, by step and sample, with the ties that algebra can settle."""
        truth = self.scope.truth(condition)
        if not isinstance(condition, Relational) or not truth.unknown.any():
            return truth
        if depends_on_time_alone(condition):
            unknown = truth.at_each(len(self.steps)).unknown & (self.steps >= 0)
            equal = np.zeros((len(self.steps), 1), dtype=bool)
            for index in np.flatnonzero(unknown)[:_FEW]:
                equal[index] = _is_identity(condition, self.setting, int(self.steps[index]))
        elif self._inseparable(condition) and _is_identity(condition, self.setting):
            equal = np.ones((1, 1), dtype=bool)
        elif (at_first := (self.steps == 0)[:, None] & truth.unknown).any() and self._ties_at_the_start(condition):
            equal = at_first
        else:
            return truth
        equal = equal & self._defined(*condition.args)
        answer = Truth(truth.yes | equal, truth.no)
        return answer if condition.rel_op in ("<=", ">=", "==") else Truth(truth.yes, truth.no | equal)

    def _ties_at_the_start(self, relation: Relational) -> bool:
        # A proved claim may leave a step too close to call, which saves the algebra.
        return not self.claim.is_proved and _is_identity_at_the_start(relation, self.setting)

    def _inseparable(self, relation: Relational) -> bool:
        """Whether the sides overlap wherever they are defined, as those of an identity must."""
        differ = self.scope.truth(sympy.Ne(*relation.args, evaluate=False)).yes
        return bool(self._defined(*relation.args).any() and not differ.any())

    def _defined(self, *exprs: Basic) -> Mask:
        return reduce(operator.and_, (self.scope.arithmetic.is_finite(self.scope.value(e)) for e in alike(*exprs)))


@lru_cache(maxsize=1024)
def depends_on_time_alone(relation: Relational) -> bool:
    """Whether a relation speaks of nothing but t and the constants."""
    return not any(isinstance(part, Observable | Symbolic | Operator) for part in parts(relation))


@lru_cache(maxsize=1024)
def _is_identity(relation: Relational, setting: Setting, step: int | None = None) -> bool:
    """Whether the sides are equal wherever both are defined: at this step, or at every step.

    A refutation may rest on the answer, so the algebra is the prover's kernel's and not sympy's.
    """
    one_sample, facts = _is_one_sample(setting), _affine_facts(setting) or _homogeneous_facts(setting)
    may_simplify = one_sample or facts or setting.dynamics != PLAIN or depends_on_time_alone(relation)
    if not (may_simplify or step is not None or relation.lhs - relation.rhs == 0):
        return False
    meanings = {**setting.values, **facts, **({} if step is None else {TIME: sympy.Integer(step)})}
    sides = list(map(_Expansion(meanings, one_sample), relation.args))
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
def _is_identity_at_the_start(relation: Relational, setting: Setting) -> bool:
    """Whether the sides are equal at step 0, as those of L ≤ L₀ are, or those of q ≥ 0 at a start of 0."""
    from_zero = isinstance(setting, ProblemSetting) and not (setting.dynamics.rule or setting.problem.start.any())
    zeros = {f, symbols.q_i} if from_zero and setting.values[symbols.f_zero] == 0 else set()

    def at_the_start(expr: Basic) -> Basic:
        if expr in zeros:
            return sympy.S.Zero
        if isinstance(expr, change | after | at_weights):  # They read other weights.
            return expr
        is_reduced = isinstance(expr, Defined) and any(isinstance(p, first) or p in zeros for p in parts(expr))
        if is_reduced and expr not in setting.values:
            return at_the_start(expr.definition)
        if isinstance(expr, first) and expr.args[0] is sympy.true:
            return at_the_start(expr.args[1])
        return expr if isinstance(expr, FOLDS) else with_args(expr, at_the_start)

    start = at_the_start(relation)
    return start is not relation and _is_identity(start, setting, 0)


class _Expansion:
    """Writes a formula out in what is known, with a real variable for each operator that is left."""

    def __init__(self, meanings: Mapping[Quantity, Expr], one_sample: bool) -> None:
        self.meanings, self.one_sample = meanings, one_sample
        self._unknowns: dict[Basic, Basic] = {}

    def __call__(self, expr: Basic) -> Basic:
        if expr in self.meanings:
            return self(self.meanings[expr])
        if isinstance(expr, Defined):
            return self(expr.definition)
        # What is known of this iterate need not hold of the weights that such an operator reads.
        expanded = expr if isinstance(expr, SymbolicOperator) else with_args(expr, self)
        if isinstance(expr, OverSamples) and (self.one_sample or expanded.free_symbols <= {_COMMON_MARGIN}):
            return expanded.args[0]
        has_a_past = isinstance(expr, sympy.Piecewise) and expanded.has(reached, always)
        if isinstance(expr, Quantity | Operator) or has_a_past:
            return self._unknowns.setdefault(expanded, sympy.Symbol(f"unknown_{len(self._unknowns)}", real=True))
        return expanded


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

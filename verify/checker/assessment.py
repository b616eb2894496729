"""One claim at some steps of a run, in any arithmetic."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic import Scope, Truth, Value
from bounds.arithmetic.domain import surely_undefined
from bounds.arrays import Mask, Steps
from bounds.claim import Claim
from bounds.threads import cached_property
from verify.checker.equality import depends_on_time_alone, is_identity, is_identity_at_the_start
from verify.checker.setting import Setting

_FEW = 4
DIGITS = 8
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
                ~(link.yes | (link.unknown & (then.rel_op != "<" and self._agree(*map(self.scope.value, then.args)))))
                for then, link in zip(self.claim.conclusions, self.links, strict=True)
                if not link.yes.all()
            )

    def _agree(self, small: Value, large: Value) -> Mask:
        arithmetic = self.scope.arithmetic
        gap = arithmetic.apply("abs", small - large) * arithmetic.rational(10**DIGITS)
        return arithmetic.less_equal(gap, arithmetic.apply("abs", large)).yes

    @property
    def _sides(self) -> list[Basic]:
        return [side for conclusion in self.claim.conclusions for side in conclusion.args]

    def _at_any_sample(self, masks: Iterable[Mask]) -> Mask:
        return reduce(operator.or_, (mask.any(axis=-1) for mask in masks), np.zeros(len(self.steps), dtype=bool))

    def _all(self, conditions: tuple[Basic, ...]) -> Truth:
        return reduce(operator.and_, (self._truth(condition).at_each(len(self.steps)) for condition in conditions))

    def _truth(self, condition: Basic) -> Truth:
        """The truth of a condition, by step and sample.

        No rounded arithmetic can settle an exact equality, so algebra is asked where one is possible.
        """
        truth = self.scope.truth(condition)
        if not isinstance(condition, Relational) or not truth.unknown.any():
            return truth
        if depends_on_time_alone(condition):
            unknown = truth.at_each(len(self.steps)).unknown & (self.steps >= 0)
            equal = np.zeros((len(self.steps), 1), dtype=bool)
            for index in np.flatnonzero(unknown)[:_FEW]:
                equal[index] = is_identity(condition, self.setting, int(self.steps[index]))
        elif self._inseparable(condition) and is_identity(condition, self.setting):
            equal = np.ones((1, 1), dtype=bool)
        elif (at_first := (self.steps == 0)[:, None] & truth.unknown).any() and self._ties_at_the_start(condition):
            equal = at_first
        else:
            return truth
        equal = equal & self._defined(condition.lhs) & self._defined(condition.rhs)
        answer = Truth(truth.yes | equal, truth.no)
        return answer if condition.rel_op in ("<=", ">=", "==") else Truth(truth.yes, truth.no | equal)

    def _ties_at_the_start(self, relation: Relational) -> bool:
        # A proved claim may leave a step too close to call, which saves the algebra.
        return not self.claim.is_proved and is_identity_at_the_start(relation, self.setting)

    def _inseparable(self, relation: Relational) -> bool:
        """Whether the sides overlap wherever they are defined, as those of an identity must."""
        differ = self.scope.truth(sympy.Ne(*relation.args, evaluate=False)).yes
        return bool((self._defined(relation.lhs) & self._defined(relation.rhs)).any() and not differ.any())

    def _defined(self, expr: Basic) -> Mask:
        return self.scope.arithmetic.is_finite(self.scope.value(expr))

"""The exact trajectory of gradient descent, enclosed in Arb's balls at one precision."""

import math
from functools import lru_cache, partial

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Arithmetic, Balls, Scope, Truth, Value
from bounds.claim import Claim
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate
from bounds.descent.vocabulary import TIME, f_zero, slope_at_zero
from bounds.symbols.operators import change
from bounds.symbols.quantity import parts
from bounds.threads import cached_property
from simulations.data.dataset import Dataset
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting


class ExactPath:
    """Steps forward from the start of the setting's problem, and carries along the folds of one claim."""

    def __init__(self, claim: Claim, setting: ProblemSetting, bits: int) -> None:
        self.claim, self.setting, self.bits = claim, setting, bits
        self.step = -1
        self._at = _start(setting, bits)
        self._folds = Folds.of(self._at.arithmetic, [claim])

    def advance(self, step: int) -> Iterate:
        """The iterate at a step that is not behind the latest."""
        arithmetic, folds = self._at.arithmetic, self._folds
        if step == 0 and not (TIME in self.claim.parts or folds.tracked or self.setting.dynamics.is_scheduled):
            return self._at
        while self.step < step:
            self.step += 1
            w = self._at.next.w if self.step else self._at.w
            self._at = type(self._at)(self._at.model, w, partial(_past, arithmetic, folds, self.step))
            folds.absorb(self._at, np.array([self.step]))
        return self._at

    @property
    def accuracy(self) -> int:
        """How many bits of the weights the steps so far have left."""
        return min(int(ball.rel_one_accuracy_bits()) for ball in self._at.w.flat)


def _past(arithmetic: Arithmetic, folds: Folds, step: int, expr: Basic) -> Value | Truth:
    return arithmetic.rational(step) if expr == TIME else folds[expr]


@lru_cache(maxsize=4)
def _start(setting: ProblemSetting, bits: int) -> Iterate:
    """The iterate at step 0. It is shared between claims, since the network's values there are the dear part."""
    model, kind = setting.model(Balls(bits)), _AtRest if is_at_rest(setting) else Iterate
    return kind(model, setting.weights(model, setting.problem.start[None]))


class _AtRest(Iterate):
    """An iterate whose gradient is known to be 0. Balls around terms that cancel could never show that."""

    @cached_property
    def gradient(self) -> Value:
        return self.arithmetic.array(np.zeros(self.w.shape))

    @cached_property
    def slope_steps(self) -> Value:
        return self.arithmetic.array(np.zeros(self.z.shape))

    def leaf(self, expr: Basic) -> Value | Truth:
        if isinstance(expr, change) and TIME not in parts(expr):
            return self.arithmetic.rational(0) * self.value(expr.args[0])
        return super().leaf(expr)


def is_at_rest(setting: ProblemSetting) -> bool:
    """Whether plain descent starts at w = 0 and the samples' pulls cancel there, as they do on XOR.

    Every output is f₀ there, so each neuron's gradient is a multiple of Σ y_i σ(−y_i f₀) x_i.
    """
    data, slope = setting.problem.data, setting.values[slope_at_zero]
    if setting.dynamics != PLAIN or setting.problem.start.any() or not Scope(Balls(64)).value(slope)[0].is_finite():
        return False
    return _sums_to_zero(data, data.y) and (setting.values[f_zero] == 0 or _sums_to_zero(data, np.ones(data.n)))


def _sums_to_zero(data: Dataset, signs: np.typing.NDArray[np.float64]) -> bool:
    """Whether the points, each times its sign, add up to exactly 0."""
    if data.exact is None:
        return not any(math.fsum(signs * column) for column in data.x.T)
    columns = zip(*data.exact, strict=True)
    return all(sympy.expand(sum(int(a) * x for a, x in zip(signs, xs, strict=True))) == 0 for xs in columns)

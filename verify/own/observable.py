"""`verify.Observable`: a user's observable, tried out when it is declared.

A mistake in it would otherwise surface deep inside a run. Trying it takes a whole network, so it cannot be done in the
base class, of which the vocabulary's own observables are made. The two classes share their name because sympy orders
the terms of a formula by it, and stored fingerprints depend on that order.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from bounds.arithmetic import Arithmetic, Balls, Intervals, Missing
from bounds.descent.iterate import Iterate
from bounds.errors import InputError
from bounds.symbols import quantity
from simulations.problem import problem
from verify.checker.problem_setting import ProblemSetting

_STEPS, _WIDTH = 7, 4  # Unlike n = 5 and d = 3, so that a shape tells its axes apart.
_ADVICE = (
    "Build it from the iterate's own values and methods, as in lambda at: at.norm(at.step), "
    "and leave numbers and functions to the claim."
)


class Observable(quantity.Observable):
    """A number that `measure` computes from an iterate, for the whole problem or for each sample."""

    def __new__(cls, name: str, measure: Callable[[Iterate], Any], latex: str = "", meaning: str = "") -> Self:
        self = super().__new__(cls, name, measure, latex, meaning)
        setting = ProblemSetting.of(problem("fig-4", "linear", width=_WIDTH, stepsize=1))
        trials = [_try_out(name, measure, setting, arithmetic) for arithmetic in (Intervals(), Balls(64))]
        self.uses_step = any(at is None or "step" in vars(at) for at in trials)
        return self


def _try_out(
    name: str, measure: Callable[[Iterate], Any], setting: ProblemSetting, arithmetic: Arithmetic
) -> Iterate | None:
    """The iterate on which it was measured, which has kept what it computed. None if it could not be tried."""
    model, n = setting.model(arithmetic), setting.problem.data.n
    at = Iterate(model, setting.weights(model, np.stack([setting.problem.start] * _STEPS)))
    try:
        with arithmetic.active():
            value = measure(at)
    except (Missing, IndexError, ValueError):
        return None  # It needs the run's past, or is written for weights of another shape.
    except (TypeError, AttributeError, NameError) as error:
        raise InputError(f"The observable {name} fails with {type(error).__name__}: {error}. {_ADVICE}") from error
    if type(value) is not type(at.w) or getattr(value, "dtype", None) != getattr(at.w, "dtype", None):
        raise InputError(
            f"The observable {name} gives a {type(value).__name__}, with no allowance for rounding. {_ADVICE}"
        )
    if value.shape not in {(steps, samples) for steps in (1, _STEPS) for samples in (1, n)} | {(1,), (n,)}:
        raise InputError(
            f"The observable {name} must give one number for each step, or for each step and sample. "
            "Reduce it with at.norm, at.inner or at.over_neurons."
        )
    return at

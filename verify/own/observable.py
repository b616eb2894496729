"""`verify.Observable`: a user's observable, tried out when it is declared.

A mistake in it would otherwise surface deep inside a run. Trying it takes a whole network, which `bounds` lacks, so
this is a function that makes the observable, and not its class.
"""

import re
from collections.abc import Callable
from functools import cache
from numbers import Real
from traceback import walk_tb
from typing import Any, NamedTuple

import numpy as np
from sympy import Basic

from bounds.arithmetic import Arithmetic, Balls, Intervals, Missing
from bounds.descent.iterate import MISFITS, Iterate, at_steps
from bounds.descent.vocabulary import TIME
from bounds.errors import InputError, did_you_mean
from bounds.symbols import quantity
from simulations.data.built_in import separable
from simulations.problem import problem
from verify.checker.problem_setting import ProblemSetting

_STEPS = 7  # It differs from n, d and m of the trials, and they from each other, so that a shape tells its axes apart.
_MEMBERS = ("w", "gradient", "step", "z", "slopes", "outputs", "norm", "inner", "over_neurons", "value", "next")
_ADVICE = (
    "Build it from the iterate's own values and methods, as in lambda at: at.norm(at.step), "
    "and leave numbers and functions to the claim."
)


def Observable(name: str, measure: Callable[[Iterate], Any], latex: str = "", meaning: str = "") -> quantity.Observable:
    """A number that `measure` computes from an iterate, for the whole problem or for each sample."""
    observable = quantity.Observable(name, measure, latex, meaning)
    if not callable(measure) or isinstance(measure, Basic):
        raise InputError(
            f"The observable {name} needs a function of the iterate, as in lambda at: at.norm(at.step), and not "
            f"{measure!r:.60}. To name a formula in the vocabulary, use verify.Defined."
        )
    trials = [_try_out(name, measure, _small(), arithmetic) for arithmetic in (Intervals(), Balls(64))]
    if not all(trial and trial.fits for trial in trials):
        trials = [_try_out(name, measure, _large(), Intervals()) or trials[0]]
    observable.uses_step = any(trial is None or trial.uses_step for trial in trials)
    observable.is_by_sample = any(trial is None or trial.is_by_sample for trial in trials)
    observable.reads = (TIME,) if any(trial and trial.reads_the_step for trial in trials) else ()
    return observable


class _Trial(NamedTuple):
    """What one measurement showed. One that does not fit may be written for other sizes, so each run checks again."""

    uses_step: bool
    reads_the_step: bool
    is_by_sample: bool
    fits: bool


@cache
def _small() -> ProblemSetting:
    return ProblemSetting.of(problem("fig-4", "linear", width=4, stepsize=1))


@cache
def _large() -> ProblemSetting:
    return ProblemSetting.of(problem(separable(37, 800, 0.5, seed=0), "linear", width=64, stepsize=1))


def _try_out(
    name: str, measure: Callable[[Iterate], Any], setting: ProblemSetting, arithmetic: Arithmetic
) -> _Trial | None:
    """Measure an observable, and refuse it if it is wrong at any sizes. None if it could not be measured."""
    model, n = setting.model(arithmetic), setting.problem.data.n
    weights = setting.weights(model, np.stack([setting.problem.start] * _STEPS))
    asked: set[Basic] = set()

    def past(expr: Basic) -> Any:
        asked.add(expr)
        return at_steps(arithmetic, range(1, _STEPS + 1))(expr)

    at = Iterate(model, weights, past)
    try:
        with arithmetic.active():
            value = measure(at)
    except (Missing, *MISFITS):
        return None  # It needs the run's past, or is written for weights of another shape.
    except (TypeError, AttributeError, NameError) as error:
        raise InputError(f"The observable {name} {_mistake(error)} {_ADVICE}") from error
    if isinstance(value, Basic):
        raise InputError(
            f"The observable {name} gives a formula. Write at.value(L) for a value, or use verify.Defined."
        )
    if type(value) is not type(at.w) or getattr(value, "dtype", None) != getattr(at.w, "dtype", None):
        raise InputError(
            f"The observable {name} gives a {type(value).__name__}, with no allowance for rounding. {_ADVICE}"
        )
    if value.shape[:-1] not in ((), (1,), (_STEPS,)) or value.shape == (_STEPS,):
        raise InputError(
            f"The observable {name} must give one number for each step, or for each step and sample. "
            "Reduce it with at.norm, at.inner or at.over_neurons."
        )
    return _Trial("step" in vars(at), TIME in asked, value.shape[-1] == n, value.shape[-1] in (1, n))


def _mistake(error: Exception) -> str:
    """What an observable did wrong. Python's own words for it would speak of this product's classes."""
    text, owner, lacking = str(error), getattr(error, "obj", None), getattr(error, "name", "")
    modules = {frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_tb(error.__traceback__)}
    if isinstance(owner, Iterate):
        return f"asks for at.{lacking}, which an iterate lacks.{did_you_mean(lacking, _MEMBERS)}"
    if "sympy" in modules:
        return "gives a value of the iterate to sympy, whose functions and formulas belong in the claim."
    if isinstance(owner, Basic) or re.search(r"'(Defined|Observable|Constant|Add|Mul|Pow)'", text):
        return "uses a formula as a value. Write at.value(L) for the value of L."
    if isinstance(owner, str):
        return "gives text where a formula of the vocabulary is needed."
    if isinstance(owner, Real) or re.search(r"[-+*/]: .*'(int|float)'", text):
        return "combines a value of the iterate with a plain number. Write at.value(sympy.S(2)) for 2."
    if text.endswith("is not callable"):
        return "puts brackets after a value, as if it were a function."
    if "Wide" in text:
        what = f".{lacking}" if lacking else "a power, a comparison or a function"
        return f"applies {what} to a value of the iterate, which has only + - * / and indexing."
    return f"fails with {type(error).__name__}: {text}."

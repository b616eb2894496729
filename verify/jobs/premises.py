"""A point that meets the premises of a claim about descent: a counterexample to the claim that they never hold."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, islice

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Balls, Missing, Scope, Value
from bounds.arithmetic.float64 import FLOAT64
from bounds.catalog import PAPER
from bounds.claim import Claim
from bounds.descent.iterate import Iterate, Moment
from bounds.descent.vocabulary import TIME, m, n
from bounds.symbols.operators import first
from simulations.problem import describe
from verify.checker.assessment import Assessment
from verify.checker.exact.excerpts import may_meet
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.derive import absurdity
from verify.falsifier import trial
from verify.falsifier.space import Unsearchable, families
from verify.jobs.problem import prepare

_DRAWS, _TRIALS, _STRIDE, _BITS = 256, 16, 4, 256


def point_meeting(claim: Claim) -> str:
    """A problem and a step at which ball arithmetic shows every premise true, in words. Empty if none was found.

    Without one, the claim's derivation may be about nothing.
    """
    return _counterexample(absurdity(claim))


@lru_cache(maxsize=256)
def _counterexample(absurd: Claim) -> str:
    searched = _searched(absurd)
    return next(filter(None, chain(islice(searched, 1), _at_a_late_step(absurd), searched)), "")


def _searched(absurd: Claim) -> Iterator[str]:
    """What each of some trials finds. The first draws are the simplest, and much alike, so some are passed over."""
    with suppress(Unsearchable):
        drawn = islice(trial.trials(absurd, families(absurd), seed=0), _DRAWS)
        possible = (each for each in drawn if may_meet(absurd, _sizes_and_steps(each.structure.setting)))
        for each in islice(possible, 0, _TRIALS * _STRIDE, _STRIDE):
            finding = trial.attempt(absurd, each)
            yield finding["where"] if trial.refutes(finding) else ""


def _sizes_and_steps(setting: ProblemSetting) -> Scope:
    return Scope(FLOAT64, {n: setting.values[n], m: setting.values[m], TIME: np.arange(trial.MOST_STEPS + 1.0)})


def _at_a_late_step(claim: Claim) -> Iterator[str]:
    """Balls cannot follow a run for the steps of Corollary 4.2, but premises on t and the start need no run."""
    name, setting, steps = _long_run()
    scope = _Unrun(setting.iterate(Balls(_BITS), setting.problem.start, 0), steps)
    with suppress(Missing):
        is_met = Assessment(claim, setting, scope, np.array([steps])).met.yes.all()
        if is_met and not (setting.obstacle(claim) or setting.assumed_by(claim)):
            yield f"the last step of the scenario {name}, which is {describe(setting.problem, steps)}"


@cache
def _long_run() -> tuple[str, ProblemSetting, int]:
    scenario = next(scenario for scenario in PAPER.scenarios if scenario.steps is None)
    return scenario.name, *prepare(scenario, seed=0)


class _Unrun(Moment):
    """What is known at a step without the steps before it: the constants, t, and the values at the start."""

    def __init__(self, start: Iterate, step: int) -> None:
        super().__init__(start.constants)
        self.start, self.step = start, step

    def leaf(self, expr: Basic) -> Value:
        if isinstance(expr, first) and expr.args[0] is sympy.true:
            return self.start.value(expr.args[1])
        return self.arithmetic.rational(self.step) if expr == TIME else super().leaf(expr)

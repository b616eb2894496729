"""A point that meets the premises of a claim about descent. Without one, its derivation may be about nothing."""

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
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.derive import absurdity
from verify.falsifier.regime import Unsearchable, families
from verify.falsifier.scoring import MOST_STEPS
from verify.falsifier.trial import attempt, refutes, trials
from verify.jobs.problem import prepare

_DRAWS, _TRIALS, _STRIDE, _BITS = 256, 16, 4, 256


def point_meeting(claim: Claim) -> str:
    """A problem and a step at which ball arithmetic shows every premise true, in words. Empty if none was found."""
    return _counterexample(absurdity(claim))


@lru_cache(maxsize=256)
def _counterexample(absurd: Claim) -> str:
    searched = _searched(absurd)
    return next(filter(None, chain(islice(searched, 1), _at_a_late_step(absurd), searched)), "")


def _searched(absurd: Claim) -> Iterator[str]:
    """What each of some trials finds. The first draws are the simplest, and much alike, so some are passed over."""
    with suppress(Unsearchable):
        drawn = islice(trials(absurd, families(absurd), seed=0), _DRAWS)
        possible = (trial for trial in drawn if _may_meet(absurd, trial.structure.setting))
        for trial in islice(possible, 0, _TRIALS * _STRIDE, _STRIDE):
            finding = attempt(absurd, trial)
            yield finding["where"] if refutes(finding) else ""


def _may_meet(claim: Claim, setting: ProblemSetting) -> bool:
    """Whether the premises on n, m and t alone allow the sizes of this setting, and some step of a trial."""
    sizes = Scope(FLOAT64, {n: setting.values[n], m: setting.values[m], TIME: np.arange(MOST_STEPS + 1.0)})
    for premise in claim.premises:
        with suppress(Missing), np.errstate(all="ignore"):
            if sizes.truth(premise.condition).no.all():
                return False
    return True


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

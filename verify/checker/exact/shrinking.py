"""A counterexample on a few samples of a large run, where the run's own would be dear to replay.

Each small problem is examined anew and judged like any other: floats nominate a step, and Arb decides it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Basic

from bounds.arithmetic import Intervals, Missing, Truth, Value
from bounds.arrays import Floats
from bounds.claim import Claim, own_observables
from bounds.descent.iterate import Iterate, Past, at_steps
from bounds.descent.vocabulary import TIME, stepsize
from bounds.errors import InputError
from simulations.engines import descend
from verify.checker.assessment import Assessment
from verify.checker.doubts import DoubtfulStep, Doubts
from verify.checker.exact.certificate import MOST_NUMBERS, run_violation
from verify.checker.exact.decision import FIRST_BITS, Ruling, cost
from verify.checker.exact.escalation import Escalation
from verify.checker.exact.excerpts import Excerpt, excerpts
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting
from verify.results.result import Violation

_LONG_REPLAY, _LARGE_STEP = 5.0, 0.05  # In the seconds of the cost model.
_FURTHER_STEPS = 30  # A small run may fail later than the large one did, so it gets twice the steps and these.
_ENTRIES = 50_000  # Of the largest arrays of a small run that are enclosed at once.
_FLOATS_SHARE = 0.25  # Of the budget, for the search in floats.


class Shrunk(NamedTuple):
    """A certified violation on an excerpt."""

    excerpt: Excerpt
    violation: Violation


def is_unwieldy(escalation: Escalation, claim: Claim, point: DoubtfulStep) -> bool:
    """Whether the problem is so large that its own certificate would take many seconds, or be too long for a script."""
    setting, (origin, w) = escalation.setting, next(escalation.starts(claim, point))
    is_slow = cost(setting, point.step - origin, FIRST_BITS) > _LONG_REPLAY
    is_large = cost(setting, 1, FIRST_BITS) - cost(setting, 0, FIRST_BITS) > _LARGE_STEP
    return (is_slow and is_large) or setting.problem.data.x.size + w.size > MOST_NUMBERS


def shrunk(escalation: Escalation, claim: Claim, point: DoubtfulStep, scenario: str, budget: float) -> Shrunk | None:
    """The first counterexample that is found among the excerpts of a run, on which floats show one at this point."""
    # A user's observable that was written for the shape of the whole problem can raise anything on another.
    unfit = (Exception,) if own_observables(claim) else (InputError, Missing)
    in_floats = _FLOATS_SHARE * budget
    for excerpt, origin, w in _trials(escalation, claim, point):
        steps = min(escalation.last - origin, 2 * (point.step - origin) + _FURTHER_STEPS)
        if excerpt.cost(point.step - origin) > budget or (price := _price(excerpt, steps)) > in_floats:
            continue
        in_floats -= price
        try:
            small = escalation.setting.anew(excerpt.problem(w), [claim])
            if small.obstacle(claim) or small.assumed_by(claim) or not (seen := _first_suspect(claim, small, steps)):
                continue
            suspect, anchors = seen
            # One run that Arb cannot follow must leave work for the others.
            allowed = min(budget, 4 * excerpt.cost(suspect.step) + 1)
            decision, restart, taken = Escalation(small, anchors, steps, True).decide(claim, suspect, allowed)
        except unfit:
            continue
        budget -= decision.cost
        if decision.outcome is Ruling.REFUTED:
            violation = replace(run_violation(claim, restart, taken, decision, scenario), step=origin + suspect.step)
            return Shrunk(excerpt, violation)
    return None


def _trials(escalation: Escalation, claim: Claim, point: DoubtfulStep) -> Iterator[tuple[Excerpt, int, Floats]]:
    """Each excerpt, with the step of the large run from which it starts and the weights there."""
    assert point.w is not None
    for origin, w in escalation.starts(claim, point):
        for excerpt in excerpts(claim, escalation.setting, point.w, point.step - origin):
            yield excerpt, origin, w


def _price(excerpt: Excerpt, steps: int) -> float:
    """Roughly the seconds that it takes to examine an excerpt and to judge so many steps of it in floats."""
    n, d, m = excerpt.shape
    return 0.02 + 2e-9 * n * n * excerpt.whole.data.d + (steps + 1) * (1e-4 + 5e-7 * (n + d) * m)


@np.errstate(all="ignore")
def _first_suspect(
    claim: Claim, setting: ProblemSetting, last: int
) -> tuple[DoubtfulStep, dict[Basic, tuple[int, Floats]]] | None:
    """The first step at which floats show a violation, and the anchors of the claim's folds."""
    arithmetic, problem = Intervals(), setting.problem
    model, folds, doubts = setting.model(arithmetic), Folds.of(arithmetic, [claim]), Doubts(setting, closely=False)
    anchors: dict[Basic, tuple[int, Floats]] = {}
    length = max(1, _ENTRIES // (problem.network.width * max(problem.data.x.shape)))
    for (chunk,) in descend([problem], last, direction=setting.direction, engine="numpy", chunk_steps=length):
        assert chunk.weights is not None
        if not len(rows := np.arange(min(len(chunk), chunk.finite_rows))):
            break
        steps, weights = chunk.first + rows, chunk.weights(rows)
        at = Iterate(model, setting.weights(model, weights), partial(_past, at_steps(arithmetic, steps), folds))
        folds.absorb(at, steps)
        anchors = {key: anchors.get(key) or (t, weights[t - chunk.first]) for key, t in folds.anchors.items()}
        # A formula that gave the large run a positive stepsize may not do so here, and that is no longer descent.
        descends = np.logical_and.accumulate(at.truth(sympy.Gt(stepsize, 0)).at_each(len(rows)).yes)
        assessment = Assessment(claim, setting, at, steps)
        doubts.add(assessment, weights.__getitem__, descends & assessment.met.yes & assessment.holds.no)
        if doubts.suspects:
            return doubts.suspects[min(doubts.suspects)], anchors
        if not descends.all():
            break
    return None


def _past(time: Past, folds: Folds, expr: Basic) -> Value | Truth:
    return time(expr) if expr == TIME else folds[expr]

"""Taking a doubtful step of a float run to the exact arithmetic, from the nearest start that will do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import sympy
from sympy import Basic

from bounds.arrays import Floats
from bounds.claim import Claim, Kind, formulas, own_observables
from bounds.descent.vocabulary import TIME, eta, stepsize
from bounds.symbols.operators import FOLDS, first, reached
from bounds.symbols.quantity import parts, unfold
from verify.checker.doubts import DoubtfulStep
from verify.checker.exact.decision import Decision, ExactRun, Ruling
from verify.checker.problem_setting import ProblemSetting
from verify.results.report import Progress

# In the seconds of the cost model.
SUSPECT_BUDGET = 60.0  # For the suspects of each claim.
FOLLOWING_BUDGET = 60.0  # For the undecided steps of each claim that is not proved, while all may yet be decided.
SEEKING_BUDGET = 10.0  # And for seeking a violation among them, once they cannot.
UNDECIDED_BUDGET = 20.0  # For each claim of which floats decided no point.
BORDERLINE_BUDGET = 3.0  # For the other borderline points: of each claim that is not proved, and of the rest together.


@dataclass
class Escalation:
    """The way from a float run, whose `last` step is given, to Arb.

    `anchors` has, for each condition of a fold, the step that first met it and the iterate there.
    """

    setting: ProblemSetting
    anchors: Mapping[Basic, tuple[int, Floats]]
    last: int
    stands_for_the_exact_run: bool
    """Whether an engine made the run. A user's loop stands for itself, so other steps than its own cannot clear it."""
    progress: Progress | None = None
    _restarts: dict[int, ProblemSetting] = field(default_factory=dict)
    _replayed: ExactRun | None = None
    """The latest run that has taken steps, which the next point of its claim may continue."""

    def decide(self, claim: Claim, point: DoubtfulStep, budget: float) -> tuple[Decision, ProblemSetting, int]:
        """The decision, with the setting and the step from its start at which it was reached.

        Claims hold from any start, so a stored iterate may serve as one, provided that the claim does not
        depend on what came before it.
        """
        spent = 0.0
        for origin, w in self.starts(claim, point):
            if origin not in self._restarts:
                self._restarts[origin] = self.setting.starting_at(w)
            restart, steps = self._restarts[origin], point.step - origin
            decision = self._run(claim, restart, steps).decide(steps, budget - spent, point.log_risk)
            spent += decision.cost
            if decision.outcome is not Ruling.UNMET:
                break
        return replace(decision, cost=spent), restart, steps

    def is_pointwise(self, claim: Claim) -> bool:
        """Whether the weights alone decide a claim on this run."""
        return claim.kind is Kind.POINTWISE and not self._follows_a_schedule(claim)

    def _follows_a_schedule(self, claim: Claim) -> bool:
        may_use_it = claim.is_about_steps or {stepsize, eta}.intersection(claim.parts) or own_observables(claim)
        return self.setting.dynamics.is_scheduled and bool(may_use_it)

    def _run(self, claim: Claim, restart: ProblemSetting, steps: int) -> ExactRun:
        if not steps:
            return ExactRun(claim, restart)
        if not (self._replayed and self._replayed.claim is claim and self._replayed.setting is restart):
            self._replayed = ExactRun(claim, restart)
        return self._replayed

    def starts(self, claim: Claim, point: DoubtfulStep) -> Iterator[tuple[int, Floats]]:
        """The steps from which the exact run may start, with their iterates, the nearest first."""
        if point.w is None or self._follows_a_schedule(claim) or (point.lag and self.setting.dynamics.is_scheduled):
            yield 0, self.setting.problem.start
            return
        folds = [part for part in claim.parts if isinstance(part, FOLDS)]
        if claim.kind is Kind.POINTWISE or _only_waits(claim, folds):
            yield point.step - point.lag, point.w
        if claim.kind is Kind.POINTWISE:
            return
        anchors = [self.anchors[fold.args[0]] for fold in folds if fold.args[0] in self.anchors]
        earliest = min(anchors, key=lambda anchor: anchor[0], default=None)
        if earliest and earliest[0] <= point.step and counts_from_its_anchors(claim, folds):
            yield earliest
        else:
            yield 0, self.setting.problem.start


def _only_waits(claim: Claim, folds: list[Basic]) -> bool:
    """Whether a claim's only link to the past is a premise that some condition has been reached."""
    waits = {premise.condition for premise in claim.premises if isinstance(premise.condition, reached)}
    others = parts(*claim.conclusions, *(p.condition for p in claim.premises if p.condition not in waits))
    return TIME not in claim.parts and set(folds) <= waits and not any(isinstance(part, FOLDS) for part in others)


def counts_from_its_anchors(claim: Claim, folds: list[Basic]) -> bool:
    """Whether a claim reads the same when the steps before its first anchor are cut off."""
    if not all(isinstance(fold, first | reached) and TIME not in parts(fold.args[0]) for fold in folds):
        return False
    shift = sympy.Dummy(real=True)
    for condition in map(unfold, formulas(claim)):
        clocks = {TIME, *(fold for fold in condition.atoms(first) if fold.args[1] == TIME)}
        if condition.xreplace({clock: clock + shift for clock in clocks}).has(shift):
            return False
    return True

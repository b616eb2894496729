"""Taking a doubtful step of a float run to the exact arithmetic, from the nearest start that will do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import sympy
from sympy import Basic

from bounds.claim import TIME, Claim, Kind, formulas
from bounds.operators import FOLDS, first, reached
from bounds.quantity import parts, unfold
from simulations.dataset import Floats
from verify.checker.exact import Decision, Outcome, decide
from verify.setting import Setting

SUSPECT_BUDGET = 60.0  # For each claim, in the seconds of the cost model.
UNDECIDED_BUDGET = 20.0  # For each claim of which floats decided no point.
BORDERLINE_BUDGET = 3.0  # For the other borderline points of a run, together.


@dataclass(frozen=True, eq=False)
class Point:
    """A step of the float run. `lhs` and `rhs` are as floats saw them; `counted` says that the premises were met."""

    step: int
    w: Floats | None
    log_risk: float
    lhs: str
    rhs: str
    counted: bool


@dataclass
class Escalation:
    """`anchors` has, for each condition of a fold, the step that first met it and the iterate there."""

    setting: Setting
    anchors: Mapping[Basic, tuple[int, Floats]]
    _restarts: dict[int, Setting] = field(default_factory=dict)

    def decide(self, claim: Claim, point: Point, budget: float) -> tuple[Decision, Setting, int]:
        """The decision, with the setting and the step from its start at which it was reached.

        Claims hold from any start, so a stored iterate may serve as one, provided that the claim does not
        depend on what came before it.
        """
        spent = 0.0
        for origin, w in self._starts(claim, point):
            if origin not in self._restarts:
                self._restarts[origin] = self.setting.starting_at(w)
            restart, steps = self._restarts[origin], point.step - origin
            decision = decide(claim, restart, steps, budget - spent, point.log_risk)
            spent += decision.cost
            if decision.outcome is not Outcome.UNMET:
                break
        return replace(decision, cost=spent), restart, steps

    def _starts(self, claim: Claim, point: Point) -> Iterator[tuple[int, Floats]]:
        assert point.w is not None and self.setting.problem is not None
        folds = [part for part in claim.parts if isinstance(part, FOLDS)]
        if claim.kind is Kind.POINTWISE or _only_waits(claim, folds):
            yield point.step, point.w
        if claim.kind is Kind.POINTWISE:
            return
        anchors = [self.anchors[fold.args[0]] for fold in folds if fold.args[0] in self.anchors]
        earliest = min(anchors, key=lambda anchor: anchor[0], default=None)
        if earliest and earliest[0] <= point.step and counts_from_its_anchors(claim, folds):
            yield earliest
        else:
            yield 0, self.setting.problem.start


def _only_waits(claim: Claim, folds: list[Basic]) -> bool:
    """Whether its only link to the past is a premise that some condition has been reached."""
    waits = {premise.condition for premise in claim.premises if isinstance(premise.condition, reached)}
    others = parts(*claim.conclusions, *(p.condition for p in claim.premises if p.condition not in waits))
    return TIME not in claim.parts and set(folds) <= waits and not any(isinstance(part, FOLDS) for part in others)


def counts_from_its_anchors(claim: Claim, folds: list[Basic]) -> bool:
    """Whether it reads the same when the steps before its first anchor are cut off."""
    if not all(isinstance(fold, first | reached) and TIME not in parts(fold.args[0]) for fold in folds):
        return False
    shift = sympy.Dummy(real=True)
    for condition in map(unfold, formulas(claim)):
        clocks = {TIME, *(fold for fold in condition.atoms(first) if fold.args[1] == TIME)}
        if condition.xreplace({clock: clock + shift for clock in clocks}).has(shift):
            return False
    return True

"""The steps of a run at which floats did not show a claim to hold, kept for ball arithmetic."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.vocabulary import L
from verify.checker.assessment import Assessment
from verify.checker.closeness import decimal, ratios, sides
from verify.checker.problem_setting import ProblemSetting
from verify.checker.setting import Setting

_SUSPECTS_KEPT = 8
_NEVER = 2**62
_MOST_KEPT, _MOST_WEIGHTS_KEPT = 50_000, 10**6  # No budget pays for more steps.

Weights = Callable[[int], Floats | None]
"""Gives the iterate at a row of an assessment, if it is known."""


class Doubt(IntEnum):
    """What floats found at a step."""

    FAILS = 0
    UNDEFINED = 1  # A function is surely applied outside its domain.
    NOT_FINITE = 2  # A side has no enclosure.
    TIED = 3  # The sides of a strict inequality overlap.
    OPEN = 4  # Nothing is known.
    CLOSE = 5  # The sides overlap, and agree to many digits.
    EDGE = 6  # A premise is too close to call, and the conclusion gives no cause for doubt.


@dataclass(frozen=True, eq=False)
class DoubtfulStep:
    """A step of the float run. `lhs` and `rhs` are the sides of its worst `conclusion`, as floats saw them.

    `is_met` says that the premises surely held. `w` is the iterate there or, at a step that overflowed, `lag`
    steps before it. A step without one can be reached only from the start.
    """

    step: int
    doubt: Doubt
    w: Floats | None = None
    log_risk: float = 0.0
    lhs: str = "undefined"
    rhs: str = "undefined"
    is_met: bool = False
    lag: int = 0
    conclusion: int | None = None


class _Backlog:
    """Some doubtful steps: how many they are, the last of them, and the earliest ones in order."""

    def __init__(self, most: int, room: int) -> None:
        self.count, self.last, self._most, self._room = 0, -1, most, room
        self._rows = np.zeros((0, 3))
        self._weights: dict[int, Floats | None] = {}

    def add(self, rows: Steps, steps: Steps, kinds: Steps, log_risks: Floats, weights: Weights) -> None:
        """Take some rows of an assessment. The iterates of the first are kept, as far as there is room."""
        self.count, self.last = self.count + len(rows), max(self.last, int(steps[rows].max(initial=-1)))
        if len(rows) and (len(self._rows) < self._most or steps[rows[0]] < self._rows[:, 0].max(initial=-1)):
            joined = np.vstack([self._rows, np.column_stack([steps[rows], kinds[rows], log_risks[rows]])])
            self._rows = joined[np.argsort(joined[:, 0], kind="stable")[: self._most]]
            self._weights |= {int(steps[row]): weights(row) for row in rows[: self._room - len(self._weights)]}

    def __iter__(self) -> Iterator[DoubtfulStep]:
        for step, kind, log_risk in self._rows.tolist():
            yield DoubtfulStep(
                int(step), Doubt(int(kind)), self._weights.get(int(step)), log_risk, is_met=kind == Doubt.CLOSE
            )


class Doubts:
    """The doubtful steps of one claim.

    `suspects` has the earliest steps that fail in floats, and `samples` the earliest of each other kind. Those others
    are counted in `close` if a claim can be held without deciding them, and otherwise in `undecided`. A claim that is
    watched `closely` has samples in each octave of t, and its backlogs keep their steps, with the iterates if it
    `keeps_weights`.
    """

    def __init__(self, setting: Setting, closely: bool, keeps_weights: bool = False) -> None:
        self.setting, self.closely = setting, closely
        self.suspects: dict[int, DoubtfulStep] = {}
        self.samples: dict[int, DoubtfulStep] = {}
        self.suspected = 0
        """How many steps fail in floats, whether they were kept or not."""
        most, room = _MOST_KEPT if closely else 0, 0
        if keeps_weights and isinstance(setting, ProblemSetting):
            room = max(1, _MOST_WEIGHTS_KEPT // setting.problem.start.size)
        self.undecided, self.close = _Backlog(most, room), _Backlog(most, room)
        self.unreliable_from = _NEVER
        """The step from which floats say nothing of the exact run."""
        self.late_failure: DoubtfulStep | None = None
        """A step after that which fails in floats."""

    def add(self, assessment: Assessment, weights: Weights, among: Mask | bool) -> None:
        """Note the doubtful ones `among` some single steps."""
        if (assessment.met.no | (assessment.met.yes & assessment.holds.yes)).all():
            return
        steps, kinds = assessment.steps, np.where(among, self._kinds(assessment), -1)
        late = np.flatnonzero((kinds == Doubt.FAILS) & (steps >= self.unreliable_from))
        self.late_failure = self.late_failure or next(iter(_points(assessment, late[:1], kinds, weights)), None)
        kinds[steps >= self.unreliable_from] = -1
        fails, rows = np.flatnonzero(kinds == Doubt.FAILS), np.flatnonzero(kinds > Doubt.FAILS)
        self.suspected += len(fails)
        if len(self.suspects) == _SUSPECTS_KEPT:
            fails = fails[steps[fails] < max(self.suspects)]
        self.suspects |= {point.step: point for point in _points(assessment, fails[:_SUSPECTS_KEPT], kinds, weights)}
        self.suspects = dict(sorted(self.suspects.items())[:_SUSPECTS_KEPT])
        octaves = np.frexp(steps[rows])[1] if self.closely else 0
        groups, firsts = np.unique(kinds[rows] + len(Doubt) * octaves, return_index=True)
        for group, row in zip(groups.tolist(), rows[firsts], strict=True):
            if group not in self.samples or steps[row] < self.samples[group].step:
                (self.samples[group],) = _points(assessment, row[None], kinds, weights)
        if len(rows):
            is_close, log_risks = kinds[rows] >= Doubt.CLOSE, _log_risks(assessment)
            self.close.add(rows[is_close], steps, kinds, log_risks, weights)
            self.undecided.add(rows[~is_close], steps, kinds, log_risks, weights)

    def _kinds(self, assessment: Assessment) -> Steps:
        """The doubt at each step, or −1 for none."""
        met, holds = assessment.met, assessment.holds
        # Without a problem to replay, a premise that is in doubt can never be settled.
        possible = ~met.no if self.closely or isinstance(self.setting, ProblemSetting) else met.yes
        unenclosed = possible & holds.unknown & ~assessment.finite
        masks = {
            Doubt.FAILS: (met.yes if self.closely else possible) & holds.no,
            Doubt.UNDEFINED: met.yes & unenclosed & assessment.undefined if unenclosed.any() else unenclosed,
            Doubt.NOT_FINITE: unenclosed,
            Doubt.TIED: possible & holds.unknown & assessment.tied,
            Doubt.OPEN: possible & ~assessment.close,
            Doubt.CLOSE: met.yes & holds.unknown,
            Doubt.EDGE: met.unknown & ~holds.no,
        }
        return np.select(list(masks.values()), list(masks), -1)


def _log_risks(assessment: Assessment) -> Floats:
    """About log L at each step, or 0 where it is not known."""
    with suppress(Missing):
        risk = assessment.scope.value(L)
        return np.asarray(np.where(risk.lo > 0, risk.exponents(), 0)[:, 0] * np.log(2))  # Another loss may reach 0.
    return np.zeros(len(assessment.steps))


def _points(assessment: Assessment, rows: Steps, kinds: Steps, weights: Weights) -> list[DoubtfulStep]:
    """The doubtful steps at some rows, each with the sides of its worst conclusion at its worst sample."""
    if not len(rows):
        return []
    count, links, points = len(assessment.steps), assessment.links, []
    both = [sides(assessment.scope, conclusion, count) for conclusion in assessment.claim.conclusions]
    truths, log_risks = [link.at_each(count) for link in links], _log_risks(assessment)
    for row in rows.tolist():
        worst = max(range(len(links)), key=lambda i: (truths[i].no[row].item(), not truths[i].yes[row]))
        small, large = both[worst]
        fails = np.broadcast_to(links[worst].no, small.shape)[row]
        sample = np.lexsort((ratios(small[row], large[row]), fails))[-1]
        lhs, rhs = decimal(small[row, sample], 12), decimal(large[row, sample], 12)
        step, met = int(assessment.steps[row]), bool(assessment.met.yes[row])
        doubt, log_risk = Doubt(kinds[row]), float(log_risks[row])
        points.append(DoubtfulStep(step, doubt, weights(row), log_risk, lhs, rhs, met, conclusion=worst))
    return points

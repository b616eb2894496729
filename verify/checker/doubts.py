"""The steps of a run at which floats did not show a claim to hold, kept for ball arithmetic."""

from collections.abc import Callable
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

SUSPECTS_KEPT = 8
_MOST_KEPT, _MOST_WEIGHTS_KEPT = 1000, 10**6

Weights = Callable[[int], Floats | None]
"""Gives the iterate at a row of an assessment, if it is known."""


class Doubt(IntEnum):
    """What floats found at a step."""

    FAILS = 0
    UNDEFINED = 1  # A function is surely applied outside its domain.
    NOT_FINITE = 2  # A side has no enclosure.
    TIED = 3  # The sides of a strict inequality overlap.
    CLOSE = 4
    EDGE = 5  # A premise is too close to call.


@dataclass(frozen=True, eq=False)
class DoubtfulStep:
    """A step of the float run. `lhs` and `rhs` are the sides of its worst `conclusion`, as floats saw them.

    `counted` says that the premises were met. `w` is the iterate there or, at a step that overflowed, `lag`
    steps before it.
    """

    step: int
    doubt: Doubt
    w: Floats | None = None
    log_risk: float = 0.0
    lhs: str = "undefined"
    rhs: str = "undefined"
    counted: bool = False
    lag: int = 0
    conclusion: int | None = None


class Doubts:
    """The doubtful steps of one claim, a bounded number of each kind.

    Each group keeps the earliest steps, in whatever order they come, so a longer run keeps what a shorter one does.
    `suspects` fail in floats. `samples` has a step of each other kind or, with `closely`, of each kind in each octave
    of t. Then `earliest` has many more of them too.
    """

    def __init__(self, setting: Setting, closely: bool) -> None:
        self.setting, self.closely = setting, closely
        self.suspects: dict[int, DoubtfulStep] = {}
        self.samples: dict[int, DoubtfulStep] = {}
        self.earliest: dict[int, DoubtfulStep] = {}
        self.counts = np.zeros(len(Doubt), dtype=np.int64)
        """How many steps there were of each kind, whether they were kept or not."""

    def add(self, assessment: Assessment, weights: Weights, among: Mask | bool) -> None:
        """Count the doubtful ones `among` some single steps, and keep those that are wanted."""
        if (assessment.met.no | (assessment.met.yes & assessment.holds.yes)).all():
            return
        kinds = self._kinds(assessment)
        rows = np.flatnonzero((kinds >= 0) & among)
        if not len(rows):
            return
        self.counts += np.bincount(kinds[rows], minlength=len(Doubt))
        steps, fails = assessment.steps, kinds[rows] == Doubt.FAILS

        def keep(kept: dict[int, DoubtfulStep], rows: Steps, most: int) -> None:
            rows = rows[steps[rows] < max(kept)] if len(kept) == most else rows
            kept |= {point.step: point for point in _points(assessment, rows[:most], kinds, weights)}
            for step in sorted(kept)[most:]:
                del kept[step]

        keep(self.suspects, rows[fails], SUSPECTS_KEPT)
        rows = rows[~fails]
        octaves = np.frexp(steps[rows])[1] if self.closely else 0
        groups, firsts = np.unique(kinds[rows] + len(Doubt) * octaves, return_index=True)
        for group, row in zip(groups.tolist(), rows[firsts], strict=True):
            if group not in self.samples or steps[row] < self.samples[group].step:
                (self.samples[group],) = _points(assessment, row[None], kinds, weights)
        if self.closely and isinstance(self.setting, ProblemSetting):
            room = int(np.clip(_MOST_WEIGHTS_KEPT // self.setting.problem.start.size, 1, _MOST_KEPT))
            keep(self.earliest, rows[~assessment.holds.yes[rows]], room)

    def _kinds(self, assessment: Assessment) -> Steps:
        """The doubt at each step, or −1 for none."""
        met, holds = assessment.met, assessment.holds
        # Without a problem to replay, a premise that is in doubt can never be settled.
        possible = ~met.no if isinstance(self.setting, ProblemSetting) else met.yes
        unenclosed = possible & holds.unknown & ~assessment.finite
        masks = {
            Doubt.FAILS: possible & holds.no,
            Doubt.UNDEFINED: met.yes & unenclosed & assessment.undefined if unenclosed.any() else unenclosed,
            Doubt.NOT_FINITE: unenclosed,
            Doubt.TIED: possible & holds.unknown & assessment.tied,
            Doubt.CLOSE: met.yes & holds.unknown,
            Doubt.EDGE: met.unknown & ~holds.no,
        }
        return np.select(list(masks.values()), list(masks), -1)


def _points(assessment: Assessment, rows: Steps, kinds: Steps, weights: Weights) -> list[DoubtfulStep]:
    """The doubtful steps at some rows, each with the sides of its worst conclusion at its worst sample."""
    if not len(rows):
        return []
    count, links, points = len(assessment.steps), assessment.links, []
    both = [sides(assessment.scope, conclusion, count) for conclusion in assessment.claim.conclusions]
    truths = [link.at_each(count) for link in links]
    log_risks = np.zeros(count)
    with suppress(Missing):
        risk = assessment.scope.value(L)
        log_risks = np.where(risk.lo > 0, risk.exponents(), 0)[:, 0] * np.log(2)  # Another loss may reach 0.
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

"""Which steps of a run one claim was judged at, and the work in Arb on those that floats did not judge."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from bounds.arithmetic import Intervals, Missing, Scope, Wide
from bounds.arrays import Steps
from bounds.claim import Claim
from bounds.descent.vocabulary import TIME
from verify.checker.doubts import Doubt, DoubtfulStep
from verify.checker.equality import depends_on_time_alone
from verify.checker.exact.decision import FIRST_BITS, Ruling, cost
from verify.checker.exact.escalation import (
    BORDERLINE_BUDGET,
    FOLLOWING_BUDGET,
    SEEKING_BUDGET,
    UNDECIDED_BUDGET,
    Escalation,
)
from verify.checker.exact.pursuit import Pursuit
from verify.checker.setting import Setting

_MOST_PIECES = 64


class Coverage:
    """The steps of a run that were judged for the claim of a pursuit, and those that were not."""

    def __init__(self, pursuit: Pursuit) -> None:
        self.pursuit, self.doubts = pursuit, pursuit.doubts
        self.steps = 0
        """How many steps the run was to have, counting step 0."""
        self._seen = 0
        self._unreached: list[range] = []
        """The steps that matter to the claim after the float run ended, or left the exact one."""

    def see(self, steps: Steps) -> None:
        """Note some steps at which floats look at the claim."""
        self._seen += int(np.searchsorted(steps, self.doubts.parting))

    def end(self, reached: int, last: int) -> None:
        """End a run that was to go to step `last`, and of which floats have `reached` a step."""
        rest = range(min(reached + 1, self.doubts.parting), last + 1)
        self.steps, self._seen = last + 1, self._seen + len(rest)
        self._unreached = _may_meet_the_premises(self.pursuit.claim, self.pursuit.setting, rest)

    def follow(self, escalation: Escalation, goes_on: bool, is_thorough: bool) -> None:
        """Judge in Arb the steps that floats left open and, if the exact run `goes_on`, those they did not reach."""
        pursuit, backlog, unreached = self.pursuit, self.doubts.undecided, self._unreached if goes_on else []
        escalation = replace(escalation, last=self.steps - 1)

        def undecided() -> Iterator[DoubtfulStep]:
            return chain(backlog, (DoubtfulStep(step, Doubt.OPEN) for step in chain(*unreached)))

        count, last = backlog.count + sum(map(len, unreached)), unreached[-1][-1] if unreached else backlog.last
        way = last if escalation.stands_for_the_exact_run else 0
        if is_thorough and cost(escalation.setting, max(way, 2 * count), FIRST_BITS) <= FOLLOWING_BUDGET:
            pursuit.follow(escalation, undecided(), FOLLOWING_BUDGET, all_or_none=True)
        pursuit.follow(escalation, undecided(), SEEKING_BUDGET, all_or_none=False)
        pursuit.follow(escalation, self.doubts.close, 2 * BORDERLINE_BUDGET, all_or_none=False)
        overflow = pursuit.overflow
        if overflow and not escalation.stands_for_the_exact_run and any(overflow.step in s for s in self._unreached):
            pursuit.escalate(escalation, [overflow], UNDECIDED_BUDGET)

    @property
    def unjudged(self) -> int:
        """How many steps are still undecided, apart from those that a spot check passes over."""
        pursuit = self.pursuit
        cleared = sum(Doubt.FAILS < p.doubt < Doubt.CLOSE for p, _ in pursuit.cleared)
        return self.doubts.undecided.count + sum(map(len, self._unreached)) - cleared - len(pursuit.close)

    @property
    def judged(self) -> int:
        return self._seen - self.unjudged

    def shortfall(self) -> str:
        """A sentence on the steps that are undecided: which they are, and why."""
        pursuit, backlog, count = self.pursuit, self.doubts.undecided, self.unjudged
        kept = [point.step for point in backlog]
        ends = [*kept, kept[-1] + 1, backlog.last] if len(kept) < backlog.count else kept
        left = [step for step in ends if not pursuit.has_judged(step)]
        first = next((step for step in chain(left, *self._unreached) if not pursuit.has_judged(step)), self.steps - 1)
        last = self._unreached[-1][-1] if self._unreached else left[-1]
        span = f"{first:,} to {last:,} of {pursuit.scenario} were"
        which = f"Steps {span}" if count == last + 1 - first else f"{count:,} of the steps {span}"
        which = which if count > 1 else f"Step {first:,} of {pursuit.scenario} was"
        why = "floats cannot tell whether it holds there" if left else "the float run ended early"
        if not left and self.doubts.parting < (pursuit.overflow.step if pursuit.overflow else first + 1):
            why = f"rounding changes the run from step {self.doubts.parting:,} on"
        if outcome := pursuit.outcomes.get(first):
            limit = "reached its limit of work" if outcome is Ruling.TOO_COSTLY else "could not decide"
            why += f", and ball arithmetic {limit}"
        return f"{which} not judged: {why}."


def _may_meet_the_premises(claim: Claim, setting: Setting, steps: range) -> list[range]:
    """These steps in order, less those that a premise on the step alone rules out, such as t ≤ 100."""
    conditions = [p.condition for p in claim.premises if steps and depends_on_time_alone(p.condition)]
    pieces, kept = [steps] if steps else [], []
    while pieces and conditions and len(pieces) < _MOST_PIECES:
        lo, hi = (np.array([[piece[end]] for piece in pieces], np.float64) for end in (0, -1))
        scope = Scope(Intervals(), {**setting.values, TIME: Wide.between(lo, hi)})
        try:
            truths = [scope.truth(condition).at_each(len(pieces)) for condition in conditions]
        except Missing:
            break
        halves = []
        for index, piece in enumerate(pieces):
            if any(truth.no[index] for truth in truths):
                continue
            if len(piece) == 1 or all(truth.yes[index] for truth in truths):
                kept.append(piece)
            else:
                halves += [piece[: len(piece) // 2], piece[len(piece) // 2 :]]
        pieces = halves
    return sorted([*kept, *pieces], key=lambda piece: piece.start)

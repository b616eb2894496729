"""The cases of a glance that floats do not show to meet a claim, and which of them Arb is asked about.

Each clear violation is judged, or else leaves the claim unresolved. Where floats merely cannot tell, Arb judges the
most telling cases, and the finding counts them all.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bounds.arrays import Floats, Mask
from bounds.claim import Claim
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier.cases import Cases
from verify.falsifier.evolution import MOST_STEPS
from verify.falsifier.scoring import OUTSIDE, Aim, Scores, runs_of
from verify.falsifier.trial import SUSPICIOUS, Finding, against, judged, refutes
from verify.falsifier.witness import VISIBLE, Witness

_MOST_REFUSED = 24  # Suspects in a row that break an assumption, after which the rest of the glance is only counted.
_MOST_BEYOND = 3  # Suspects of one glance whose risk is beyond the range of floats.
# In the seconds of the exact checker's cost model.
_BUDGET, _FOR_A_DOUBT, _FOR_A_CASE, _FOR_A_STEP = 60.0, 0.5, 0.02, 0.006


class Suspects:
    """The `scores` of some cases, as conclusions by steps by cases, and the doubts that they leave."""

    def __init__(self, claim: Claim, cases: Cases, steps: int) -> None:
        self.claim, self.cases = claim, cases
        self._at, links = runs_of(cases, steps), range(len(claim.conclusions))
        inside, anywhere = (
            [Scores(claim, Aim(link, False, anywhere=flag), cases, steps, self._at) for link in links]
            for flag in (False, True)
        )
        self.scores = np.stack([each.by_step for each in inside])
        self._beyond = np.where(self.scores <= OUTSIDE, np.stack([each.by_step for each in anywhere]), OUTSIDE)
        self._blank: Mask = np.any([each.blank for each in inside], axis=0)
        self._doubtful = np.any([each.doubtful for each in inside], axis=0)

    def examined(self, worst: bool) -> Finding:
        """What speaks against the claim, if anything does. `doubtful` counts cases, and `asked` those put to Arb."""
        found: Finding = {}
        asked: set[int] = set()
        for row, finding in self._judgements(worst):
            asked |= {row} if Ruling[finding["outcome"]] is not Ruling.TOO_COSTLY else set()
            if refutes(finding) or ("violation" in finding and not found):
                found = finding
            if refutes(finding):
                break
        return found | {"doubtful": int(self._doubtful.sum()), "asked": len(asked)}

    def _judgements(self, worst: bool) -> Iterator[tuple[int, Finding]]:
        """Cases with what Arb says of them, those first that floats show most clearly to fail."""
        clear, spent, is_admitted = _violations(self.scores, SUSPICIOUS, worst), 0.0, False
        for index, (row, step) in enumerate(clear):
            # Floats know nothing of a user's assumptions, so they show violations in cases that break those.
            if index == _MOST_REFUSED and not is_admitted:
                break
            aim, witness = self._witness(self.scores, row, step, worst)
            if spent > _BUDGET:
                yield row, against(self.claim, aim, witness, Decision(Ruling.TOO_COSTLY))
                break
            decision = witness.decide(self.claim)
            spent += decision.cost + _FOR_A_CASE
            is_admitted |= witness.is_admitted(self.claim)
            yield row, judged(self.claim, aim, witness, decision)
        for row, step in _violations(self._beyond, VISIBLE, worst)[:_MOST_BEYOND]:
            yield row, self._unless_refuted(*self._witness(self._beyond, row, step, worst, anywhere=True))
        faint = np.where(self.scores < SUSPICIOUS, self.scores, OUTSIDE)
        for row, step in _violations(faint, np.finfo(np.float64).tiny, worst)[:1]:
            yield row, self._unless_refuted(*self._witness(faint, row, step, worst), _FOR_A_DOUBT)
        for step, row in np.argwhere(self._undefined)[:1].tolist():
            witness, budget = Witness.near(self.cases[[row]], step), _FOR_A_DOUBT + _FOR_A_STEP * step
            yield row, judged(self.claim, Aim(), witness, witness.decide(self.claim, budget))

    @property
    def _undefined(self) -> Mask:
        """The steps and cases at which a side has no value in floats, for another reason than that it cancels."""
        if not self._blank.any():
            return self._blank
        at, sides = self._at.unguarded(), [side for conclusion in self.claim.conclusions for side in conclusion.args]
        finite: Mask = np.all([np.isfinite(at.by_step(at.value(side))).all(axis=-1) for side in sides], axis=0)
        return self._blank & ~finite

    def _witness(self, scores: Floats, row: int, step: int, worst: bool, anywhere: bool = False) -> tuple[Aim, Witness]:
        aim, s = Aim(int(scores[:, step, row].argmax()), positive=False, anywhere=anywhere), self.cases.structure
        # Shrinking climbs in this structure, with runs that need be only a little longer than this one.
        case = replace(self.cases[[row]], structure=replace(s, steps=min(2 * step, MOST_STEPS, s.longest)))
        return aim, Witness.shortest(self.claim, aim, case, step, roughly=not worst)

    def _unless_refuted(self, aim: Aim, witness: Witness, *budget: float) -> Finding:
        """Arb's judgement of a violation that floats may have made up. Only a refutation speaks against the claim."""
        decision = witness.decide(self.claim, *budget)
        if decision.outcome is not Ruling.REFUTED:
            return {"outcome": decision.outcome.name}
        return against(self.claim, aim, witness, decision)


def _violations(scores: Floats, least: float, worst: bool) -> list[tuple[int, int]]:
    """Each case that scores `least` or more, with its worst step.

    Unless only those are wanted, each comes first with its earliest clear step, where rounding has had the least time
    to change the run.
    """
    highest = scores.max(axis=0)
    peaks = highest.max(axis=0)
    rows = sorted(np.flatnonzero(peaks >= least).tolist(), key=lambda row: -peaks[row])
    greatest = [(row, int(highest[:, row].argmax())) for row in rows]
    level = max(least, min(peaks.max() / 2, VISIBLE))
    earliest = [(row, int((highest[:, row] >= level).argmax())) for row in rows if peaks[row] >= level]
    return list(dict.fromkeys([*([] if worst else sorted(earliest, key=lambda pair: pair[::-1])), *greatest]))

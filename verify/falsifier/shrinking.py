"""From a counterexample to one that a person can check: few samples and neurons, few steps, short decimals.

Shrinking is greedy, as in property-based testing. Passes propose simpler cases, and one replaces the counterexample
as soon as Arb confirms that it refutes the claim too.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats
from bounds.claim import Claim
from verify.checker.exact.decision import Ruling
from verify.falsifier.candidate import MOST_SHOWN, VISIBLE, Candidate, rounded
from verify.falsifier.cases import MOST_DIMENSIONS, MOST_NEURONS, MOST_SAMPLES, CaseBatch, Structure
from verify.falsifier.scoring import Objective, Scores
from verify.falsifier.space import Family, Geometry, copies
from verify.falsifier.trial import MOST_STEPS, Finding, climb

_MOST_CLIMBS = 10


@np.errstate(all="ignore")
def shrink(claim: Claim, families: tuple[Family, ...], seed: tuple[int, int], finding: Finding) -> dict[str, Any]:
    """The smallest violation that a finding's counterexample leads to, as JSON."""
    found = Candidate.read(claim, finding["candidate"], families[0].space)
    shrinker = _Shrinker(claim, found.objective, seed, min(VISIBLE, found.score / 2), found)
    # A longer run is the first pass's. It is small and rounded already, and each change would cost seconds in Arb.
    if found.score > 0 and found.step <= MOST_STEPS:
        shrinker.simplify_structure(families)
        shrinker.remove_copies()
        if shrinker.best is found:  # Its own structure may have simpler numbers.
            shrinker.accepts_climb(found.case.structure)
        if shrinker.best.case.numbers.size <= MOST_SHOWN:
            shrinker.shorten_numbers()
            shrinker.shorten_numbers()  # A number may be free to move once the others have.
    return asdict(shrinker.best.violation(claim, shrinker.best.decide(claim), "search, smallest"))


@dataclass
class _Shrinker:
    """The `best` counterexample so far, and the passes that simplify it. A score of `clear` is a visible violation."""

    claim: Claim
    objective: Objective
    seed: tuple[int, int]
    clear: float
    best: Candidate

    def accepts(self, case: CaseBatch, steps: int, least: float) -> bool:
        """Make a case the best, at its first step that scores `least`, if Arb refutes the claim there."""
        scores = Scores(self.claim, self.objective, case, steps).by_step[:, 0]
        step = int(np.argmax(scores >= min(least, scores.max())))
        candidate = Candidate(case, step, float(scores[step]), self.objective)
        if refutes := candidate.decide(self.claim).outcome is Ruling.REFUTED:
            self.best = candidate
        return refutes

    def accepts_climb(self, structure: Structure) -> bool:
        """Propose the simplest violation that a climb finds in a structure.

        Removing a sample seldom leaves a violation standing, so each smaller structure gets a climb of its own.
        """
        try:
            optimum = climb(self.claim, structure, self.objective, self.seed, self._simplicity)
        except Missing:  # A user's observable may not fit the smaller sizes.
            return False
        if optimum.score < self.clear:
            return False
        short = Candidate.shortest(self.claim, self.objective, optimum.case, optimum.steps)
        return self.accepts(short.case, short.step, self.clear / 2)

    def simplify_structure(self, families: tuple[Family, ...]) -> None:
        """Take the first simpler structure that has a violation, again and again, within a few climbs."""
        tried: list[Structure] = []
        while len(tried) < _MOST_CLIMBS:
            simpler = next((s for s in _simpler(self.best.case.structure, families) if s not in tried), None)
            if simpler is None:
                break
            tried.append(simpler)
            self.accepts_climb(simpler)

    def remove_copies(self) -> None:
        """Find the fewest copies of the points and of the neurons by bisection, as if more could only help."""
        for name, kinds in (("repeats", self.best.case.structure.n), ("clones", self.best.case.structure.m)):
            too_few = kinds - 1
            while (enough := sum(counts := getattr(self.best.case.structure, name))) > too_few + 1:
                middle = (too_few + enough) // 2
                fewer: dict[str, Any] = {name: _copies(counts, kinds, middle)}
                if not self.accepts_climb(replace(self.best.case.structure, **fewer)):
                    too_few = middle

    def shorten_numbers(self) -> None:
        """Replace each number in turn by the shortest that still refutes."""
        least = self.clear / 4
        for place in range(self.best.case.numbers.size):
            case, steps = self.best.case, self.best.step
            if shorter := list(_shorter(float(case.numbers[0, place]))):
                rows = np.repeat(case.numbers, len(shorter), axis=0)
                rows[:, place] = shorter
                cases = case.with_numbers(rows)
                fails = (Scores(self.claim, self.objective, cases, steps).best >= least) & _well_formed(cases)
                for row in np.flatnonzero(fails):
                    if self.accepts(cases[[row]], steps, least):
                        break

    def _simplicity(self, cases: CaseBatch, scores: Scores) -> Floats:
        """The merit of each case: among clear violations, it prefers the early one whose numbers lie near 1."""
        fails = scores.by_step >= self.clear
        sizes = np.abs(np.concatenate([cases.stepsize, cases.free, np.abs(cases.x).max(axis=-1)], axis=1))
        penalty = np.abs(np.log(sizes)).sum(axis=1) + np.log1p(np.abs(cases.start)).sum(axis=(1, 2))
        penalty += 3 * np.log1p(fails.argmax(axis=0))
        return np.where(fails.any(axis=0), 1e5 - np.fmin(penalty, 1e4), scores.best)


def _simpler(s: Structure, families: tuple[Family, ...]) -> Iterator[Structure]:
    """The structures that are simpler than `s`, the boldest simplification first."""
    plainest = next(family.activation for family in families if family.geometry is s.geometry)
    if s.data or s.n > MOST_SAMPLES:  # No climb would get far from so many numbers.
        few = replace(s, data="", repeats=(), clones=(), signs=s.signs[:MOST_NEURONS])
        sizes = [(1, 1), (2, 1), (3, 2), (MOST_SAMPLES, MOST_DIMENSIONS)]
        yield from (replace(few, labels=((1, -1) * n)[:n], d=d) for n, d in sizes)
        return
    if s.repeats or s.clones:
        yield replace(s, repeats=(), clones=())
    fixed_data = s.geometry is Geometry.TWO_POINT
    one_point = s if fixed_data else replace(s, labels=(1,), d=1)
    proposals = [
        replace(one_point, activation=plainest, scale="1", signs=(1,)),
        replace(s, activation=plainest, scale="1"),
        # From 0, the linear predictor is the same in every case.
        replace(s, activation=plainest, scale="1", zero_start=s.zero_start and s.activation == plainest),
        replace(s, signs=s.signs[:1]),
        one_point,
        replace(s, scale="1"),
        replace(s, signs=s.signs[:-1] or s.signs),
    ]
    if not fixed_data:
        proposals += [replace(s, labels=s.labels[:-1] or s.labels), replace(s, d=max(1, s.d - 1))]
    for each in proposals:
        sized = replace(each, repeats=_copies(s.repeats, each.n, s.samples), clones=_copies(s.clones, each.m, s.width))
        if sized != s:
            yield sized


def _copies(counts: tuple[int, ...], kinds: int, total: int) -> tuple[int, ...]:
    """Copies of so many kinds to a new total, shared out as these `counts` are."""
    return counts and copies(kinds, total, evenly=counts[0] > 1)


def _shorter(number: float) -> Iterator[float]:
    roundings = ("ROUND_HALF_EVEN", "ROUND_DOWN", "ROUND_UP")
    near = (rounded(number, digits, rounding) for digits in (1, 2, 3, 4, 6, 9) for rounding in roundings)
    for short in dict.fromkeys((0.0, float(np.sign(number)), float(round(number)), *near)):
        if short == number:
            return
        if len(f"{short:.15g}") <= len(f"{number:.15g}"):
            yield short


def _well_formed(cases: CaseBatch) -> Any:
    """Whether each case can be built at all. Whether it meets the assumptions is for its setting to say."""
    s, descends = cases.structure, cases.stepsize[:, 0] > 0
    if not s.has_margin:
        return descends
    margin = cases.margin[:, 0]
    return descends & (margin > 0) & (margin < (1 if s.geometry is Geometry.TWO_POINT else np.inf))

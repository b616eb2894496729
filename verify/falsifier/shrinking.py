"""From a counterexample to one that a person can check: few samples and neurons, few steps, short decimals."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from bounds.arithmetic import Missing
from bounds.arrays import Floats
from bounds.claim import Claim
from verify.checker.exact.decision import Ruling
from verify.falsifier.cases import MOST_DIMENSIONS, MOST_NEURONS, MOST_SAMPLES, Cases, Structure
from verify.falsifier.regime import Family, Geometry, copies
from verify.falsifier.scoring import MOST_STEPS, Aim, Scores, climb
from verify.falsifier.trial import Finding, Trial
from verify.falsifier.witness import MOST_SHOWN, VISIBLE, Witness, rounded

_MOST_CLIMBS = 10


@np.errstate(all="ignore")
def shrink(claim: Claim, families: tuple[Family, ...], found: tuple[Trial, Finding]) -> dict[str, Any]:
    """The smallest violation, as JSON. Arb confirms each step on the way."""
    trial, finding = found
    witness = Witness.read(claim, finding["witness"], trial.structure.regime)
    least = min(VISIBLE, witness.score / 2)
    # A longer run is the first pass's. It is small and rounded already, and each change would cost seconds in Arb.
    if least > 0 and witness.step <= MOST_STEPS:
        witness = _simplest(claim, families, trial, witness, least)
        # A number may be free to move once the others have.
        for _ in range(2 if witness.case.numbers.size <= MOST_SHOWN else 0):
            witness = _shortened(claim, trial.aim, witness, least / 4)
    return asdict(witness.violation(claim, witness.decide(claim), "search, smallest"))


def _simplest(claim: Claim, families: tuple[Family, ...], trial: Trial, witness: Witness, least: float) -> Witness:
    """A witness in as small a structure as a few climbs can find a violation in.

    Removing a sample seldom leaves a violation standing, so each smaller structure gets a climb of its own.
    """

    def tamed(structure: Structure) -> Witness | None:
        try:
            summit = climb(claim, structure, trial.aim, trial.seed, partial(_tameness, least))
        except Missing:  # A user's observable may not fit the smaller sizes.
            return None
        if summit.score >= least:
            found = _earliest(
                claim, trial.aim, Witness.shortest(claim, trial.aim, summit.case, summit.steps), least / 2
            )
            return found if _refutes(claim, found) else None
        return None

    structure, tried = trial.structure, set[Structure]()
    while len(tried) < _MOST_CLIMBS:
        for smaller in islice((s for s in _smaller(structure, families) if s not in tried), _MOST_CLIMBS - len(tried)):
            tried.add(smaller)
            if found := tamed(smaller):
                structure, witness = smaller, found
                break
        else:
            break
    # The fewest copies are found by bisection, as if more of them could only help.
    for name, kinds in (("repeats", structure.n), ("clones", structure.m)):
        too_few = kinds - 1
        while (enough := sum(counts := getattr(structure, name))) > too_few + 1:
            change: dict[str, Any] = {name: _copies(counts, kinds, middle := (too_few + enough) // 2)}
            if found := tamed(fewer := replace(structure, **change)):
                structure, witness = fewer, found
            else:
                too_few = middle
    return (tamed(structure) or witness) if structure == trial.structure else witness


def _smaller(s: Structure, families: tuple[Family, ...]) -> Iterator[Structure]:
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
    candidates = [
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
        candidates += [replace(s, labels=s.labels[:-1] or s.labels), replace(s, d=max(1, s.d - 1))]
    for each in candidates:
        sized = replace(each, repeats=_copies(s.repeats, each.n, s.samples), clones=_copies(s.clones, each.m, s.width))
        if sized != s:
            yield sized


def _copies(counts: tuple[int, ...], kinds: int, total: int) -> tuple[int, ...]:
    """Copies of so many kinds to a new total, shared out as these `counts` are."""
    return counts and copies(kinds, total, evenly=counts[0] > 1)


def _tameness(least: float, cases: Cases, scores: Scores) -> Floats:
    """The merit of each case: among clear violations, it prefers the early one whose numbers lie near 1."""
    clear = scores.by_step >= least
    sizes = np.abs(np.concatenate([cases.stepsize, cases.free, np.abs(cases.x).max(axis=-1)], axis=1))
    awkward = np.abs(np.log(sizes)).sum(axis=1) + np.log1p(np.abs(cases.start)).sum(axis=(1, 2))
    return np.where(clear.any(axis=0), 1e5 - np.fmin(awkward + 3 * np.log1p(clear.argmax(axis=0)), 1e4), scores.best)


def _earliest(claim: Claim, aim: Aim, witness: Witness, least: float) -> Witness:
    scores = Scores(claim, aim, witness.case, witness.step).by_step[:, 0]
    step = int(np.argmax(scores >= min(least, scores.max())))
    return Witness(witness.case, step, float(scores[step]))


def _shortened(claim: Claim, aim: Aim, witness: Witness, least: float) -> Witness:
    """The witness with each number in turn replaced by the shortest that still refutes."""
    for place in range(witness.case.numbers.shape[1]):
        numbers = witness.case.numbers
        shorter = list(_shorter(float(numbers[0, place])))
        if not shorter:
            continue
        rows = np.repeat(numbers, len(shorter), axis=0)
        rows[:, place] = shorter
        cases = witness.case.with_numbers(rows)
        for row in np.flatnonzero((Scores(claim, aim, cases, witness.step).best >= least) & _well_formed(cases)):
            candidate = _earliest(claim, aim, Witness(cases[[row]], witness.step, 0.0), least)
            if _refutes(claim, candidate):
                witness = candidate
                break
    return witness


def _shorter(number: float) -> Iterator[float]:
    roundings = ("ROUND_HALF_EVEN", "ROUND_DOWN", "ROUND_UP")
    near = (rounded(number, digits, rounding) for digits in (1, 2, 3, 4, 6, 9) for rounding in roundings)
    for candidate in dict.fromkeys((0.0, float(np.sign(number)), float(round(number)), *near)):
        if candidate == number:
            return
        if len(f"{candidate:.15g}") <= len(f"{number:.15g}"):
            yield candidate


def _well_formed(cases: Cases) -> Any:
    """Whether each case can be built at all. Whether it meets the assumptions is for its setting to say."""
    s, descends = cases.structure, cases.stepsize[:, 0] > 0
    if not s.has_margin:
        return descends
    margin = cases.margin[:, 0]
    return descends & (margin > 0) & (margin < (1 if s.geometry is Geometry.TWO_POINT else np.inf))


def _refutes(claim: Claim, witness: Witness) -> bool:
    return witness.decide(claim).outcome is Ruling.REFUTED

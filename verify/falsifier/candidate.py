"""A candidate for a counterexample: one case in short decimals, taken as exact, and what Arb says of it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from bounds.arrays import Floats
from bounds.claim import Claim, chain
from bounds.errors import InputError
from bounds.formula.parser import exact
from bounds.formula.printer import readable
from bounds.threads import cached_property
from simulations.data.built_in import two_point
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin
from simulations.problem import Network
from verify.checker.exact.certificate import run_violation
from verify.checker.exact.decision import Decision, Ruling, decide
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.cases import CaseBatch, Structure, parameters_of
from verify.falsifier.scoring import DESCENDS, OUTSIDE, Objective, Scores
from verify.falsifier.space import FREE, Geometry, SearchSpace, built_in
from verify.results.result import Violation

VISIBLE = 0.02  # A violation that shows in the second digit.
MOST_SHOWN = 48  # Numbers that a person would still read.

_DIGITS = (1, 2, 3, 4, 6, 9, 12, 15)
_LOSS = 1e-5  # Of the score, which a shorter candidate is worth.
_BUDGET = 30.0  # In the seconds of the exact checker's cost model.


@dataclass(frozen=True, eq=False)
class Candidate:
    """One case at one step, in a form that Arb can judge, with the `score` that floats give it for an `objective`.

    The points, the stepsize and the free parameters are the decimals that print them. The start is its floats.
    """

    case: CaseBatch
    step: int
    score: float
    objective: Objective

    @staticmethod
    def shortest(claim: Claim, objective: Objective, case: CaseBatch, steps: int, roughly: bool = False) -> "Candidate":
        """The case with as few digits as keep its score or, `roughly`, half the score of its violation."""
        roundings = case.with_numbers(np.concatenate([_rounded_case(case, digits) for digits in _DIGITS]))
        scores = Scores(claim, objective, roundings, steps)
        best = scores.best.max()
        row = int(np.argmax(scores.best >= best - min(math.inf if roughly else _LOSS, best / 2 if best > 0 else _LOSS)))
        return Candidate(roundings[[row]], int(scores.step[row]), float(scores.best[row]), objective)

    @staticmethod
    def near(case: CaseBatch, step: int) -> "Candidate":
        """The case to six digits, at a step where floats give it no score."""
        return Candidate(case.with_numbers(_rounded_case(case, 6)), step, OUTSIDE, Objective())

    @staticmethod
    def read(claim: Claim, stored: Mapping[str, Any], space: SearchSpace = FREE) -> "Candidate":
        structure, empty = Structure.read(stored["structure"], space), np.empty(0)
        blank = CaseBatch(structure, parameters_of(claim, structure), empty, empty, empty, empty)
        case = blank.with_numbers(np.array(stored["numbers"]))
        return Candidate(case, stored["step"], stored["score"], Objective(**stored["objective"]))

    def written(self) -> dict[str, Any]:
        case = {"structure": self.case.structure.written(), "numbers": self.case.numbers.tolist()}
        return case | {"step": self.step, "score": self.score, "objective": asdict(self.objective)}

    @cached_property
    def setting(self) -> ProblemSetting:
        case, s = self.case, self.case.structure
        gamma = exact(case.margin.item()) if s.has_margin else 0
        margin = Margin(np.eye(s.d)[0], gamma) if gamma > 0 else None
        if s.data:
            data, margin = built_in(s.data)
        elif s.geometry is Geometry.TWO_POINT:
            data = two_point(float(case.x[0, 0, 0]))
        else:
            rows = [tuple(map(exact, row)) for row in case.x[0].tolist()]
            points = tuple(rows[i] for i in np.repeat(range(s.n), s.repeats or 1))
            data = Dataset("search", case.points[0], np.array(s.all_labels), exact=points)
        network = Network(s.family.phi, s.all_signs, sympy.Rational(s.scale))
        setting = ProblemSetting.of(
            s.space.posed(data, network, case.weights[0], exact(case.stepsize.item())),
            margin=margin,
            free=dict(zip(case.parameters, map(exact, case.free[0].tolist()), strict=True)),
        )
        return setting.rescaled if s.is_rescaled else setting

    @cached_property
    def _descends(self) -> bool:
        """Whether the stepsize is a positive number at the start. One that is a formula need not be, in every case."""
        try:
            rate = self.setting.dynamics.rate
        except InputError:
            if self.case.structure.space.stepsize is None:
                raise
            return False
        return rate is None or decide(Claim("descends", then=DESCENDS), self.setting, 0).outcome is Ruling.HOLDS

    def is_admitted(self, claim: Claim) -> bool:
        """Whether the case is a problem that meets the claim's assumptions."""
        return self._descends and not self.setting.obstacle(claim)

    def decide(self, claim: Claim, budget: float = _BUDGET) -> Decision:
        """What Arb finds of a claim here. Unmet or unproved assumptions count as a premise that fails."""
        if not self.is_admitted(claim) or self.setting.assumed_by(claim):
            return Decision(Ruling.UNMET)
        # No output is much larger than the weights, so neither is −log L.
        size = float(np.abs(self.case.start).sum()) * self.case.structure.b
        return decide(claim, self.setting, self.step, budget, log_risk=-min(size, 2000.0))

    def tightness(self, claim: Claim) -> float | None:
        """A factor F for which Arb shows small > F·|large| here, inside the premises. Floats only propose it."""
        small, large = claim.conclusions[self.objective.link].args
        for doubt in (1e-7, 1e-4, 1e-2):
            factor = rounded(math.exp(min(self.score, 0.0)) * (1 - doubt), 6, ROUND_DOWN)
            lowered = sympy.Le(small, exact(factor) * sympy.Abs(large, evaluate=False), evaluate=False)
            if self.decide(replace(claim, then=lowered)).outcome is Ruling.REFUTED:
                return factor
        return None

    def nearly_holds(self, claim: Claim) -> bool:
        """Whether Arb shows that the search only saw rounding.

        The claim must fail by no more than a relative 1e-30 or, if it was scored in floats, than the least of those.
        """
        slack, least = sympy.Rational(1, 10**30), 0 if self.objective.deep else sympy.Rational(1, 10**330)
        pairs = [sides for c in claim.conclusions for sides in ([c.args, c.args[::-1]] if c.is_Equality else [c.args])]
        then = [chain(small, large + slack * sympy.Abs(large, evaluate=False) + least) for small, large in pairs]
        return self.decide(replace(claim, then=then)).outcome is Ruling.HOLDS

    def violation(self, claim: Claim, decision: Decision, scenario: str) -> Violation:
        if decision.outcome is Ruling.REFUTED:
            found = run_violation(claim, self.setting, self.step, decision, scenario)
        else:
            found = Violation(scenario, self.step, "", "")
        inputs = [[name, text] for name, text in self._named_inputs()]
        return replace(found, where=self.inputs, inputs=inputs, exact=list(found.exact))

    @property
    def inputs(self) -> str:
        """All that it takes to build the case again, in a line. Long arrays are left to its certificate."""
        return ", ".join(text for _, text in self._named_inputs())

    def _named_inputs(self) -> Iterator[tuple[str, str]]:
        case, s, held = self.case, self.case.structure, self.case.structure.space.facts
        yield "activation", f"φ = {s.activation}"
        if s.scale != "1":
            yield "scale", f"b = {s.scale}"
        if s.data:
            yield "data", f"the {s.data} data"
        elif s.geometry is Geometry.TWO_POINT:
            yield "data", f"the two-point data with γ = {in_digits(case.x[0, 0, 0])}"
        else:
            yield "points", f"x = {_unless_long(case.x[0])}"
            yield "labels", f"y = {in_digits(s.labels)}"
            if s.repeats:
                yield "copies", f"n = {s.samples} with {in_digits(s.repeats)} copies of those"
            if s.has_margin:
                yield "margin", f"γ = {in_digits(case.margin.item())} along the first axis"
        yield "output signs", f"a = {in_digits(s.signs)}"
        yield "start", f"w₀ = {_unless_long(case.start[0])}"
        if s.clones:
            yield "copies", f"m = {s.width} with {in_digits(s.clones)} copies of those"
        yield "stepsize", f"η̃ = {held.get('stepsize') or in_digits(case.stepsize.item())}"
        for name in (name for name in ("loss", "weight_decay") if name in held):
            yield "dynamics", f"{name.replace('_', ' ')} {held[name]}"
        for parameter, value in zip(case.parameters, case.free[0], strict=True):
            yield "parameter", f"{readable(parameter)} = {in_digits(value)}"


def rounded(number: float, digits: int, rounding: str = ROUND_HALF_EVEN) -> float:
    return float(Context(digits, rounding).create_decimal(repr(float(number))))


def _in_unit_ball(point: Floats) -> bool:
    return sum(Fraction(repr(coordinate)) ** 2 for coordinate in point.tolist()) <= 1


def _rounded_case(case: CaseBatch, digits: int) -> Floats:
    """A case's numbers to so many digits. A point that would leave the unit ball is rounded toward 0."""
    each, d = np.vectorize(rounded, otypes=[float]), case.structure.d
    numbers = each(case.numbers, digits)
    for i, point in enumerate(case.x[0]):
        if not _in_unit_ball(numbers[0, i * d : (i + 1) * d]):
            numbers[0, i * d : (i + 1) * d] = each(point * (1 - 1e-15), digits, ROUND_DOWN)
    return np.asarray(numbers)


def _unless_long(matrix: Floats) -> str:
    if matrix.size <= MOST_SHOWN:
        return in_digits(matrix)
    return "{} by {} numbers".format(*matrix.shape) if matrix.any() else "0"


def in_digits(numbers: Any) -> str:
    """A number, or an array of them, in decimals. A formula stays one."""
    if getattr(numbers, "free_symbols", None):
        return readable(numbers)
    if np.ndim(numbers):
        return f"[{', '.join(map(in_digits, numbers))}]"
    short = f"{float(numbers) + 0:.15g}"
    return short if float(short) == float(numbers) else repr(float(numbers))

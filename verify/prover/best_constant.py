"""The best value of a constant in an inequality: counterexamples on one side of it, and a proof on the other."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

import sympy
from flint import arb

from bounds.claim import Claim
from bounds.errors import InputError
from verify.prover import exposition
from verify.prover.certificate import read_point, statement_of
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.goals import Fact, settle
from verify.prover.kernel.integers import WholeNumbers
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import ExactPoint, Facts, Gap, Statement, rounding_facts, satisfies
from verify.prover.kernel.terms import Declined, number, variable
from verify.prover.prove import GRACE, judge
from verify.prover.tactics.moves import as_fraction, roots, rounded, without_equations
from verify.prover.tactics.sampling import Point, climb, samples, value_of
from verify.prover.tactics.search import Found, is_impossible, prove_or_find
from verify.results.constants import BestConstant
from verify.results.result import Judgement, Verdict

_HUGE = 10**30
_DIGITS = 8
_NOWHERE = arb("-inf")


def enclose_best(claim: Claim, name: str, timeout: float) -> BestConstant:
    """Enclose, to a relative 1e-6, the best value of the variable of that name in a claim in real variables."""
    clock = Clock(timeout)
    with precision(), suppress(Declined, OutOfTime), clock.enforced(GRACE):
        read = statement_of(claim)
        if name not in read.variables:
            raise InputError(f"The constant {name} does not occur. The variables are: {', '.join(read.variables)}.")
        if name in read.whole.declared:
            raise InputError(f"The best {name} is sought among the real numbers, so do not declare it whole.")
        cases = [failure.facts for failure in read.failures() if not isinstance(failure.outcome, Gap)]
        found = prove_or_find(cases, read.variables, clock.share(0.4), eager=True, whole=read.whole)
        if isinstance(found, Found):
            return _Bracket(claim, read, name, cases, found, clock).best()
    result = judge(claim, clock.share(1).seconds)
    details = {
        Verdict.PROVED: f"It holds for every {name} that the premises allow, so none is best.",
        Verdict.REFUTED: f"No best {name} was found, though some fail. {result.detail}",
    }
    return BestConstant(name, True, None, None, details.get(result.verdict, result.detail), result)


class _Bracket:
    """The search for both ends of a best constant, from a first counterexample.

    It works in sign·constant, so that the inequality fails for small values and the least good one is wanted.
    """

    def __init__(
        self, claim: Claim, read: Statement, name: str, cases: list[Facts], first: Found, clock: Clock
    ) -> None:
        self.claim, self.read, self.name, self.cases, self.clock = claim, read, name, cases, clock
        self.first = Point({x: value_of(value) for x, value in first.point.items()})
        # Of the premises on the constant alone, one may cap it, which says nothing of the direction.
        far = Point({**self.first.coordinates, name: arb(_HUGE)}).made_whole(read.whole)
        shared = [[fact for fact in case if fact.term.variables != {name}] or case for case in cases]
        self.sign = -1 if any(far.meets(case) for case in shared) else 1

    def best(self) -> BestConstant:
        starts = [self.first]
        for _ in range(8):
            bad, case, point = self._worst(starts)
            good, result = self._attempt(bad)
            if result.verdict is not Verdict.REFUTED or abs(bad) >= _HUGE or self.clock.used > self.clock.seconds:
                break
            stored = (result.violations[0].certificate or {})["point"]
            starts = [Point({x: value_of(v) for x, v in read_point(stored, self.read.variables).items()})]
        bad = rounded(bad, _DIGITS, -1)
        is_beaten = self._fails_up_to(bad, case, point)
        if is_beaten and result.verdict is not Verdict.PROVED and (answer := self._none_works(case, point)):
            return answer
        near = ", ".join(f"{x} = {exposition.decimal(value_of(v))}" for x, v in sorted(point.items()))
        ends = (bad if is_beaten else None, good if result.verdict is Verdict.PROVED else None)
        low, high = (None if end is None else end * self.sign for end in ends[:: self.sign])
        values = [exposition.exact(number(end * self.sign)) for end in (bad, good)]
        detail = f"It fails for every {self.name} {'≤' if self.sign > 0 else '≥'} {values[0]}" if is_beaten else ""
        detail += f", near {near}. " if is_beaten and near else ". " if is_beaten else "No values were ruled out. "
        if result.verdict is Verdict.PROVED:
            detail += f"It is proved for {self.name} = {values[1]}."
        elif abs(bad) >= _HUGE and is_beaten:
            detail += "There may be no such constant."
        elif abs(bad) >= _HUGE:
            detail += f"It fails for large {self.name} of both signs, so add a premise such as {self.name} >= 0."
        elif result.verdict is Verdict.UNTESTED:
            detail += f"The premises do not allow {self.name} = {values[1]}, and no other value was tried."
            result = replace(result, verdict=Verdict.UNRESOLVED, detail=detail)
        else:
            detail += f"For {self.name} = {values[1]} it is {result.verdict}: {result.detail}"
        return BestConstant(self.name, self.sign > 0, low, high, detail, result)

    def _none_works(self, case: Facts, point: ExactPoint) -> BestConstant | None:
        """The answer that no value works, if this point or a simpler one beside it defeats every allowed value."""
        for digits, side in (*product((1, 3), (1, -1)), (0, 0)):
            at = {
                x: number(rounded(v.rational, digits, side)) if digits and v.rational else v for x, v in point.items()
            }
            with suppress(Declined):
                if self._fails(case, at):
                    where = f", at {exposition.point(at)}" if at and digits else ""
                    detail = f"No {self.name} works: it fails for every one that the premises allow{where}."
                    result = judge(self.claim, self.clock.share(0.9).seconds)
                    return BestConstant(self.name, self.sign > 0, None, None, detail, result, none_works=True)
        return None

    def _attempt(self, bad: Fraction) -> tuple[Fraction, Judgement]:
        """The verdict at a simple value just above the bad one, or failing that at a decimal."""
        simple = bad.limit_denominator(1000)
        if 0 <= simple - bad <= (abs(simple) / 10**11 or Fraction(1, 10**25)):
            if (result := self._judge(simple, 0.4)).verdict is Verdict.PROVED:
                return simple, result
            bad = simple or Fraction(1, 10**25)
        good = rounded(bad + abs(bad) / 10**7, _DIGITS, 1)
        return good, self._judge(good, 0.9)

    def _judge(self, value: Fraction, share: float) -> Judgement:
        symbol = next(part for part in self.claim.parts if isinstance(part, sympy.Symbol) and part.name == self.name)
        fixed = sympy.Eq(symbol, sympy.Rational(value * self.sign), evaluate=False)
        return judge(replace(self.claim, given=[*self.claim.given, fixed]), self.clock.share(share).seconds)

    def _worst(self, starts: list[Point]) -> tuple[Fraction, Facts, ExactPoint]:
        """A high value of the constant that fails, with the case and the point that show it."""
        tops = []
        for case, (free, solved) in ((each, form) for each in self.cases for form in self._forms(each)):
            others = [x for x in self.read.variables if x != self.name and x not in solved]
            goal, height = settle(free), self._threshold(free)
            points = [*starts, *(samples(goal)[:100] if goal else [])]
            points = [Point({x: p.coordinates.get(x, starts[0].coordinates[x]) for x in others}) for p in points]
            for start in sorted(points, key=height, reverse=True)[:2]:
                top = start
                for top in islice(climb(height, start), 90 if height(start).is_finite() else 0):
                    if height(top) >= _HUGE or self.clock.used > self.clock.seconds / 2:
                        break
                tops.append((height(top), case, top, solved))
        for value, case, top, solved in sorted(tops, key=lambda top: top[0], reverse=True):
            if value.is_finite():
                near = top.made_whole(WholeNumbers(self.read.whole.declared))
                point = {x: number(as_fraction(v)) for x, v in near.coordinates.items()}
                return as_fraction(value), case, point | {x: substitute(v, point) for x, v in solved.items()}
        raise Declined("no failing value of the constant could be followed")

    def _forms(self, case: Facts) -> list[tuple[Facts, ExactPoint]]:
        """The case with its equations solved, as far as that leaves the constant and the floors alone."""
        kept = self.read.whole.names.union({self.name}, *(r.term.variables for r in self.read.whole.roundings))
        banned = {self.name, *self.read.whole.roundings.values()}
        forms = islice(without_equations(case, kept), 4)
        return [form for form in forms if all(banned.isdisjoint(v.variables) for v in form[1].values())] or [(case, {})]

    def _threshold(self, case: Facts) -> Callable[[Point], arb]:
        """A function that gives nearly the highest value of the constant at which a point falls into the case."""
        borders = [root for fact in case for root in roots(fact.term, self.name)]
        whole = self.read.whole
        is_solved = self.name not in case[-1].term.variables or bool(roots(case[-1].term, self.name))
        is_solved &= not any(self.name in rounding.term.variables for rounding in whole.roundings)

        def height(point: Point) -> arb:
            def at(value: arb) -> Point:
                return Point({**point.coordinates, self.name: value * self.sign}).made_whole(whole)

            def fails(value: arb) -> bool:
                return at(value).meets(case)

            if any(not (abs(v) < 1e100 and (v == 0 or abs(v) > 1e-100)) for v in point.coordinates.values()):
                return _NOWHERE
            edges = [edge * self.sign for edge in map(at(arb(1)).value, borders)]
            trials = [(edge - abs(edge) * 1e-15 - 1e-70).mid() for edge in edges if edge.is_finite()]
            trials += [] if is_solved else [arb(k) for k in (-1e6, -100, -1, 0, 1e-6, 0.01, 1, 100, 1e6)]
            trials = [value if abs(value) > 1e-70 or value == 0 else arb(-1e-70) for value in trials if value < _HUGE]
            low = next(filter(fails, sorted([*trials, arb(_HUGE)], reverse=True)), _NOWHERE)
            if not is_solved and low.is_finite() and low < 1e6:
                high = min(value for value in trials if value > low)
                for _ in range(50):
                    middle = ((low + high) / 2).mid()
                    low, high = (middle, high) if fails(middle) else (low, middle)
            return low

        return height

    def _fails_up_to(self, bad: Fraction, case: Facts, point: ExactPoint) -> bool:
        """Whether the point is a counterexample for every allowed value of the constant up to `bad`."""
        is_met = satisfies({**point, self.name: number(bad * self.sign)}, case, self.read.whole)
        return is_met and self._fails(case, point, Fact(bad - variable(self.name) * self.sign, False))

    def _fails(self, case: Facts, point: ExactPoint, *within: Fact) -> bool:
        """Whether the point is a counterexample for every allowed value of the constant that meets these facts."""
        whole, allowed = self.read.whole, self.read.domain(only=self.name)
        whole.require_whole(point)
        # A floor may move with the constant. What defines it cannot fail, and is known of the facts that follow.
        defining = {fact for rounding, k in whole.roundings.items() for fact in rounding_facts(rounding, variable(k))}
        known, cases = list(within), list[Facts]()
        for fact in case:
            there = Fact(substitute(fact.term, point), fact.strict)
            if fact in defining:
                known.append(there)
            else:
                cases += [(*part, *known, there.negated()) for part in allowed]
        floors = frozenset(whole.roundings.values())
        return is_impossible(cases, [self.name, *sorted(floors)], Clock(2), floors)

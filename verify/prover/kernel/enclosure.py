"""Enclosing a term's values on a cell, a product of intervals, at the points where it is defined."""

from collections.abc import Mapping
from functools import lru_cache, reduce

from flint import arb

from verify.prover.kernel.algebra import is_zero, over_one_denominator
from verify.prover.kernel.calculus import ANY_SIGN, Signs, conditions, derivative
from verify.prover.kernel.intervals import BITS, INFINITY, REALS, Interval, precision
from verify.prover.kernel.terms import Atom, Declined, Exponent, Monomial, Term, product, total

MAX_BITS = 1 << 14


class Cell:
    """A range for each variable, on which terms are enclosed.

    A variable that is not given a range takes any value. A careful cell costs more, and encloses more tightly.
    """

    def __init__(self, ranges: Mapping[str, Interval], careful: bool = False) -> None:
        self.ranges, self.careful = ranges, careful
        self._powers: dict[tuple[Atom, Exponent], Interval] = {}
        self._monomials: dict[Monomial, Interval] = {}
        self._terms: dict[Term, Interval] = {}
        self._centre: Cell | None = None

    def enclose(self, term: Term) -> Interval:
        """An interval that holds the term's values. A careful cell narrows it by mean values and dominant monomials."""
        result = self.plain(term)
        if self.careful and sum(any(a.variables for a, _ in monomial) for monomial in term.parts) > 1:
            result = result.meet(self._mean_value(term, 2 if len(term.variables) == 1 else 1))
        if self.careful and not (result.is_bounded and len(result.signs) == 1) and self._reaches_a_limit(term):
            result = result.meet(self._by_dominance(term, refine=True))
        return result

    def plain(self, term: Term) -> Interval:
        """An interval that holds the term's values: the sum of its monomials' enclosures."""
        if term not in self._terms:
            self._terms[term] = Interval.combination((c, self._monomial(m)) for m, c in term.parts.items())
        return self._terms[term]

    def is_smooth(self, term: Term) -> bool:
        """Whether the term is certainly defined and smooth throughout the cell."""
        return all(self.plain(u).signs <= signs - {0} for u, signs in conditions(term))

    def _monomial(self, monomial: Monomial) -> Interval:
        if monomial not in self._monomials:
            exponent, others = _gather_exponentials(monomial)
            values = [self._power(a, e) for a, e in others]
            if exponent.parts and not others:
                values.append(self.enclose(exponent).apply("exp"))
            elif exponent.parts:
                values.append(self._monomial(tuple(power for power in monomial if power not in others)))
            self._monomials[monomial] = reduce(Interval.times, values) if values else Interval.around(1)
        return self._monomials[monomial]

    def _power(self, a: Atom, e: Exponent) -> Interval:
        if (a, e) not in self._powers:
            self._powers[a, e] = self._atom(a) if e == 1 else self._power(a, 1).power(e)
        return self._powers[a, e]

    def _atom(self, a: Atom) -> Interval:
        if a.kind == "variable":
            return self.ranges.get(a, REALS)
        if a.kind == "pi":
            return Interval.around(arb.pi())
        if a.kind == "log" and a.argument.parts.get(()) == 1:
            return self.enclose(_less_one(a.argument)).apply("log1p")
        inner = self.enclose(a.argument)
        return inner if a.kind == "base" else inner.apply(a.kind)

    def _mean_value(self, term: Term, order: int) -> Interval:
        """Enclose the term by f(x) = f(m) + ∇f(ξ)·(x − m), in the bounded variables."""
        bounded = {x: r for x, r in self.ranges.items() if r.is_bounded and r.low < r.high}
        if term.variables.isdisjoint(bounded) or not self.is_smooth(term):
            return REALS
        if self._centre is None:
            middles = {x: r.meet(Interval.around(((r.low + r.high) / 2).mid())) for x, r in bounded.items()}
            self._centre = Cell({**self.ranges, **middles})
        result = self._centre.plain(term)
        for x in sorted(term.variables & bounded.keys()):
            slope = derivative(term, x)
            slopes = self.plain(slope).meet(self._mean_value(slope, order - 1)) if order > 1 else self.plain(slope)
            result = result.plus(slopes.times(bounded[x].plus(self._centre.ranges[x].negated())))
        return result

    def _reaches_a_limit(self, term: Term) -> bool:
        ranges = [self.ranges.get(x, REALS) for x in term.variables if len(term.powers) > 1]
        return any(not r.is_bounded or (0 not in r.signs and (r.low == 0 or r.high == 0)) for r in ranges)

    def _by_dominance(self, term: Term, refine: bool) -> Interval:
        """Enclose the term after dividing its numerator and its denominator each by its largest monomial.

        That way ∞ − ∞ does not arise.
        """
        try:
            numerator, outside = over_one_denominator(term)
            monomial, result = self._scaled(numerator, refine)
            for a, e in outside:
                if a.kind == "base" and isinstance(e, int):
                    largest, ratio = self._scaled(a.argument, refine)
                    monomial, result = monomial + tuple((b, k * e) for b, k in largest), result.times(ratio.power(e))
                else:
                    monomial += ((a, e),)
            return self._ratio(monomial, (), refine).times(result)
        except Declined:
            return REALS

    def _scaled(self, term: Term, refine: bool) -> tuple[Monomial, Interval]:
        """A monomial that never vanishes, and the term divided by it."""
        candidates = (tuple((a, e) for a, e in monomial if 0 not in self._power(a, 1).signs) for monomial in term.parts)

        def larger(a: Monomial, b: Monomial) -> Monomial:
            return b if _size(self._ratio(b, a, refine)) > _size(self._ratio(a, b, refine)) else a

        largest = reduce(larger, dict.fromkeys(candidates) or [()])
        ratios = ((c, self._ratio(m, largest, refine)) for m, c in term.parts.items())
        return largest, Interval.combination(ratios)

    def _ratio(self, above: Monomial, below: Monomial, refine: bool) -> Interval:
        """Enclose the quotient of two monomials.

        A product such as x·exp(−x) is 0·∞ on a tail. Where it is monotone, its value on a face bounds it.
        """
        term = _quotient(above, below)
        result = self.plain(term)
        contested = [x for x in sorted(self.ranges) if sum(x in a.variables for a in term.atoms) > 1]
        if result.is_bounded or not (refine and contested and self.is_smooth(term)):
            return result
        for x in contested:
            signs = self._by_dominance(derivative(term, x), refine=False).signs
            if signs >= {-1, 1}:
                continue
            for end, is_least in ((self.ranges[x].low, -1 not in signs), (self.ranges[x].high, -1 in signs)):
                if end.is_finite() and (face := Cell({**self.ranges, x: Interval(end, end)})).is_smooth(term):
                    value = face.plain(term)
                    result = result.meet(Interval(value.low, INFINITY) if is_least else Interval(-INFINITY, value.high))
        return result


@lru_cache(maxsize=1 << 12)
def constant_signs(term: Term) -> Signs:
    """The possible signs of a term without variables, at rising precision."""
    if term.rational is not None:
        return frozenset({(term.lead > 0) - (term.lead < 0)})
    signs, bits = ANY_SIGN, BITS
    while len(signs) > 1 and bits <= MAX_BITS:
        if bits > BITS and is_zero(term):
            return frozenset({0})
        with precision(bits):
            signs, bits = Cell({}).plain(term).signs, bits * 8
    return signs


def _size(values: Interval) -> arb:
    return max(values.high, values.low.neg(exact=True))


@lru_cache(maxsize=1 << 14)
def _quotient(above: Monomial, below: Monomial) -> Term:
    return product(above + tuple((a, -e) for a, e in below))


@lru_cache(maxsize=1 << 14)
def _gather_exponentials(monomial: Monomial) -> tuple[Term, Monomial]:
    exponent = total(a.argument * e for a, e in monomial if a.kind == "exp")
    return exponent, tuple(power for power in monomial if power[0].kind != "exp")


@lru_cache(maxsize=1 << 10)
def _less_one(term: Term) -> Term:
    return term - 1

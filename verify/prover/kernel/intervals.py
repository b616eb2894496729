"""Interval arithmetic, and from it the values of a term on a cell, which is a product of intervals.

An interval's ends are exact Arb numbers or infinite, and each is open or closed. An enclosure of a term speaks only
of the points at which the term is defined.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import arb, fmpq

from bounds.threads import arb_precision
from verify.prover.kernel.algebra import is_zero, over_one_denominator
from verify.prover.kernel.calculus import ANY_SIGN, Signs, conditions, derivative
from verify.prover.kernel.terms import Atom, Declined, Exponent, Monomial, Term, product, total

BITS = 256
MAX_PRECISION = 1 << 14
INFINITY, _ZERO, _ONE = arb("inf"), arb(0), arb(1)


def precision(bits: int = BITS) -> AbstractContextManager[object]:
    """The context of the prover's work in Arb. It decides how narrow an enclosure is, never whether it holds."""
    return arb_precision(bits)


def _down(x: arb) -> arb:
    return x.lower() if x.is_finite() else -INFINITY


def _up(x: arb) -> arb:
    return x.upper() if x.is_finite() else INFINITY


class Interval(NamedTuple):
    """The reals between two ends. Its arithmetic rounds outward, so a result encloses every true value."""

    low: arb
    high: arb
    low_open: bool = False
    high_open: bool = False

    @staticmethod
    def around(x: arb | fmpq | int) -> "Interval":
        ball = arb(x)
        return Interval(_down(ball), _up(ball))

    @property
    def signs(self) -> Signs:
        low, high = self.low, self.high
        zero = (low < 0 or (low == 0 and not self.low_open)) and (high > 0 or (high == 0 and not self.high_open))
        return frozenset(sign for sign, possible in ((-1, low < 0), (0, zero), (1, high > 0)) if possible)

    @property
    def is_bounded(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    def negated(self) -> "Interval":
        return Interval(self.high.neg(exact=True), self.low.neg(exact=True), self.high_open, self.low_open)

    def plus(self, other: "Interval") -> "Interval":
        low, high = _down(self.low + other.low), _up(self.high + other.high)
        return Interval(low, high, self.low_open or other.low_open, self.high_open or other.high_open)

    @staticmethod
    def combination(parts: "Iterable[tuple[fmpq, Interval]]") -> "Interval":
        """A sum of multiples of intervals, by rationals that are not zero."""
        low, high, low_open, high_open = _ZERO, _ZERO, False, False
        for c, (a, b, a_open, b_open) in parts:
            if c < 0:
                a, b, a_open, b_open = b, a, b_open, a_open
            size = arb(c)
            low, high, low_open, high_open = low + a * size, high + b * size, low_open or a_open, high_open or b_open
        return Interval(_down(low), _up(high), low_open, high_open)

    def times(self, other: "Interval") -> "Interval":
        if self.low > _ZERO < other.low:  # The usual case, made quick.
            low, high = (self.low * other.low).lower(), _up(self.high * other.high)
            return Interval(low, high, self.low_open or other.low_open, self.high_open or other.high_open)
        if self.low >= 0 and other.low >= 0:
            low, low_open = _corner(self.low, self.low_open, other.low, other.low_open)
            high, high_open = _corner(self.high, self.high_open, other.high, other.high_open)
            return Interval(max(_down(low), _ZERO), _up(high), low_open, high_open)
        if other.low >= 0:
            return other.times(self)
        if other.high <= 0:
            return self.times(other.negated()).negated()
        below = self.times(Interval(_ZERO, other.low.neg(exact=True), False, other.low_open)).negated()
        return below.hull(self.times(Interval(_ZERO, other.high, False, other.high_open)))

    def hull(self, other: "Interval") -> "Interval":
        """The least interval that contains both."""
        low, low_open = min((self.low, self.low_open), (other.low, other.low_open))
        high, high_closed = max((self.high, not self.high_open), (other.high, not other.high_open))
        return Interval(low, high, low_open, not high_closed)

    def meet(self, other: "Interval") -> "Interval":
        """The intersection, or this interval if there is none."""
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, high_closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        is_empty = low > high or (low == high and (low_open or not high_closed))
        return self if is_empty else Interval(low, high, low_open, not high_closed)

    def power(self, k: Exponent) -> "Interval":
        """Encloses the powers of the members that have one."""
        if k == 1:
            return self
        if self.low < 0 and k.denominator == 1:
            left = self.negated().meet(_NONNEGATIVES).power(k)
            left = left.negated() if k % 2 else left
            return left if self.high <= 0 else left.hull(self.meet(_NONNEGATIVES).power(k))
        base = self.meet(_NONNEGATIVES)
        if base.low < 0 or (k < 0 and base.high == 0):
            return REALS
        if k < 0:
            size = base.power(-k)
            low = _down(1 / size.high) if size.high.is_finite() else _ZERO
            return Interval(low, _up(1 / size.low), size.high_open or not size.high.is_finite(), size.low_open)
        exponent = arb(fmpq(k.numerator, k.denominator))
        image = base._increasing(lambda x: x**exponent if x != 0 else _ZERO, _NONNEGATIVES)
        return image if 0 in base.signs else image.meet(_POSITIVES)

    def apply(self, function: str) -> "Interval":
        """Encloses the function's values at the members in its domain."""
        if function in ("sin", "cos"):
            return self._wave(function)
        half_pi = (arb.pi() / 2).upper()
        ranges = {
            "exp": _POSITIVES,
            "atan": Interval(-half_pi, half_pi, True, True),
            "asin": Interval(-half_pi, half_pi),
            "erf": Interval(-_ONE, _ONE, True, True),
        }
        return self._increasing(getattr(arb, function), ranges.get(function, REALS))

    def _increasing(self, function: Callable[[arb], arb], values: "Interval") -> "Interval":
        low = _down(function(self.low)) if self.low.is_finite() else -INFINITY
        high = _up(function(self.high)) if self.high.is_finite() else INFINITY
        return values.meet(Interval(low, high, self.low_open, self.high_open))

    def _wave(self, function: str) -> "Interval":
        whole = Interval(-_ONE, _ONE)
        if not (self.is_bounded and self.high - self.low < 7):
            return whole
        # The function is (−1)^k where x/π − shift is a whole number k, and strictly monotone in between.
        shift = fmpq(1, 2) if function == "sin" else 0
        first, last = (_down(self.low / arb.pi() - shift).ceil(), _up(self.high / arb.pi() - shift).floor())
        if not (first.is_exact() and last.is_exact() and abs(first) < 2**BITS and last - first < 4):
            return whole
        ends = [Interval.around(getattr(arb, function)(x)) for x in (self.low, self.high)]
        rising, falling = ends[0].high < ends[1].low, ends[0].low > ends[1].high
        result = ends[0].hull(ends[1])
        if rising or falling:
            result = Interval(result.low, result.high, *(self[2:] if rising else self[:1:-1]))
        for k in range(int(first.fmpz()), int(last.fmpz()) + 1):
            is_open_end = k == 0 and function == "cos" and 0 not in self.signs and (rising or falling)
            result = result if is_open_end else result.hull(Interval.around(-1 if k % 2 else 1))
        return whole.meet(result)

    def middle(self) -> arb:
        """A short number strictly inside, halfway in magnitude when the ends are far apart."""
        low, high = self.low, self.high
        if low < 0 < high:
            return _ZERO
        if low < 0:
            return self.negated().middle().neg(exact=True)
        if not high.is_finite():
            guess = _ONE if low < 0.5 else 4 * low if low < 64 else low * low
        elif low == 0:
            guess = high / 2 if high > 2.0**-8 else high * high
        else:
            guess = (low * high).sqrt() if high > 16 * low else (low + high) / 2
        with precision(12):
            short = (+guess.mid()).mid()
        return short if low < short < high and abs(short - guess) < (high - low) / 16 else guess.mid()

    def halves(self) -> tuple["Interval", "Interval"]:
        """The parts up to and beyond `middle`, or the whole interval twice if it cannot be cut there."""
        middle = self.middle()
        if not self.low < middle < self.high:
            return self, self
        return Interval(self.low, middle, self.low_open, False), Interval(middle, self.high, True, self.high_open)


def _corner(a: arb, a_open: bool, b: arb, b_open: bool) -> tuple[arb, bool]:
    """The product of two ends that are not negative, and whether it is open."""
    if a == 0 or b == 0:
        return _ZERO, (a_open or a != 0) and (b_open or b != 0)
    return a * b, a_open or b_open


REALS = Interval(-INFINITY, INFINITY, True, True)
_POSITIVES = Interval(_ZERO, INFINITY, True, True)
_NONNEGATIVES = Interval(_ZERO, INFINITY, False, True)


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
    while len(signs) > 1 and bits <= MAX_PRECISION:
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

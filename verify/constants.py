"""An activation's constants over all real z: `certify` encloses the best ones, and `unproved` checks stated ones.

The activation is cut into smooth pieces between exact joins, and its continuity is proved. Each constant is then a
supremum over the pieces: a value that is reached bounds it from below, and a proof bounds it from above.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cmp_to_key, lru_cache
from itertools import chain, islice, pairwise
from math import inf, pi
from typing import NamedTuple

import sympy
from flint import arb

from bounds import activations
from bounds.activations import Activation, Constants
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.symbols.unevaluated import without_floats
from verify.prover import exposition
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.algebra import is_zero, simplified
from verify.prover.kernel.calculus import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    conditions,
    derivative,
    rebuilt,
    rewrite,
    substitute,
)
from verify.prover.kernel.goals import LOWER, UPPER, Bound, Fact, Goal
from verify.prover.kernel.intervals import Cell, constant_signs, precision
from verify.prover.kernel.limits import LimitValue, limit
from verify.prover.kernel.statement import Facts, Gap, Reader, satisfies, single_term
from verify.prover.kernel.terms import ONE, PI, ZERO, Atom, Declined, Exponent, Term, number, variable
from verify.prover.tactics.moves import as_fraction, roots, rounded
from verify.prover.tactics.sampling import Point, climb, grid, peak, value_of
from verify.prover.tactics.search import Found, is_checked, is_impossible, prove_or_find
from verify.results.constants import MEANINGS, CertifiedConstants, Enclosure

Z = "z"

_SECONDS = 30.0
_GRACE = 0.25

_DIGITS = 8
_ROOM = Fraction(1, 10**7)
_JOIN = -0.5


class _Piece(NamedTuple):
    """A term that is smooth on an open interval. An end of None is infinite."""

    low: Term | None
    high: Term | None
    term: Term

    @property
    def range(self) -> Goal:
        """The interval, as a goal with bounds on z and no facts."""
        ends = ((LOWER, self.low), (UPPER, self.high))
        return Goal(tuple(Bound(Z, side, end, True) for side, end in ends if end is not None), ())

    def limit(self, side: int) -> LimitValue:
        return limit(self.term, Z, self.low if side == LOWER else self.high, side, self.range.signs)

    @property
    def inner_point(self) -> Term:
        if self.low is not None and self.high is not None:
            return self.low + (self.high - self.low) / 2
        return self.low + 1 if self.low is not None else self.high - 1 if self.high is not None else ZERO

    def inner_value(self) -> Term:
        return substitute(self.term, {Z: self.inner_point})

    def derivative(self) -> "_Piece":
        return self._replace(term=derivative(self.term, Z))


_QUANTITIES: dict[str, Callable[[_Piece], _Piece]] = {
    "slope": lambda piece: piece.derivative(),
    "beta": lambda piece: piece.derivative().derivative(),
    "kappa": lambda piece: piece._replace(term=piece.term - variable(Z) * piece.derivative().term),
}


# The constants


def certify(activation: str | sympy.Expr | Activation, timeout: float = _SECONDS) -> CertifiedConstants:
    """Enclose an activation's four best constants, each to a relative 1e-6 or exactly.

    `timeout` is in seconds of processor time. A function that jumps or is undefined somewhere is an InputError.

    >>> certify("max(z, z/10)").constants
    Constants(alpha=1/10, slope=1, beta=None, kappa=0)
    """
    Clock(timeout)  # It refuses a bad timeout, before the cache sees that.
    return _certify(activations.activation(activation), timeout)


@lru_cache(maxsize=256)
def _certify(activation: Activation, timeout: float) -> CertifiedConstants:
    clock, found = Clock(timeout), {}
    with precision():
        try:
            pieces = _pieces(activation.expr, timeout)
        except (Declined, OutOfTime) as reason:
            return CertifiedConstants(activation, **dict.fromkeys(MEANINGS, _unknown(reason)))
        for done, name in enumerate(MEANINGS):
            share = clock.share(1 / min(2, 4 - done))
            try:
                with share.enforced(_GRACE):
                    found[name] = _enclose(name, pieces, share)
            except (Declined, OutOfTime) as reason:
                found[name] = _unknown(reason)
    return CertifiedConstants(activation, **found)


def _unknown(reason: BaseException) -> Enclosure:
    return Enclosure(None, None, None, str(reason) or "the time ran out")


def unproved(activation: Activation, constants: Constants) -> frozenset[str]:
    """The names of the stated constants that could not be proved over all z."""
    stated = {name: value for name in MEANINGS if (value := getattr(constants, name)) is not None}
    return frozenset(name for name, value in stated.items() if not _is_proved(activation.expr, name, value))


@lru_cache(maxsize=1024)
def _is_proved(expr: sympy.Expr, name: str, value: sympy.Expr) -> bool:
    clock = Clock(_SECONDS)
    try:
        with precision(), clock.enforced(_GRACE):
            pieces, bound = _pieces(expr, _SECONDS), single_term(value)
            if bound.variables or (name == "beta" and _kink(pieces)):
                return False
            if name == "alpha":
                return constant_signs(bound) == POSITIVE and _is_bounded_by(_against_trend(pieces), -bound, clock)
            return _is_bounded_by(_size(name, pieces), bound, clock)
    except (Declined, OutOfTime):
        return False


@lru_cache(maxsize=256)
def proved_derivative(activation: Activation) -> sympy.Expr:
    """φ′, with its values at `activation.limits` only if the kernel finds the same limits."""
    with suppress(Declined, OutOfTime), precision(), Clock(_SECONDS).enforced(_GRACE):
        slopes = [(single_term(join), single_term(slope)) for join, slope in activation.limits.items()]
        if all(_has_left_slope(_pieces(activation.expr, _SECONDS), *each) for each in slopes):
            return activation.derivative
    return activation.derivative_by_rules


def _has_left_slope(pieces: list[_Piece], point: Term, slope: Term) -> bool:
    for piece in pieces:
        signs = POSITIVE if piece.high is None else constant_signs(piece.high - point)
        if signs != NEGATIVE:
            left = piece._replace(high=point).derivative().limit(UPPER)
            return signs <= NONNEGATIVE and _agree(left, LimitValue(slope, False))
    return False


@lru_cache(maxsize=256)
def _pieces(expr: sympy.Expr, timeout: float) -> list[_Piece]:
    if others := sorted({str(symbol) for symbol in expr.free_symbols} - {Z}):
        raise InputError(f"An activation is a formula in z alone. Give a value to {', '.join(others)}.")
    clock = Clock(timeout / 4)
    with clock.enforced(_GRACE):
        return _smooth_pieces(without_floats(expr), clock)


def _size(name: str, pieces: list[_Piece]) -> list[_Piece]:
    """The quantity and its negative, whose joint supremum is that of its absolute value."""
    return [piece._replace(term=piece.term * sign) for piece in map(_QUANTITIES[name], pieces) for sign in (1, -1)]


def _against_trend(pieces: list[_Piece]) -> list[_Piece]:
    """−φ′ if φ rises at one point, and otherwise φ′. Its supremum is −alpha."""
    slopes = [piece.derivative() for piece in pieces]
    signs = constant_signs(slopes[0].inner_value())
    if len(signs) > 1:
        raise Declined("the sign of φ′ could not be told")
    sign = -1 if signs == POSITIVE else 1
    return [piece._replace(term=piece.term * sign) for piece in slopes]


def _kink(pieces: list[_Piece]) -> str | None:
    for left, right in pairwise(pieces):
        if left.high is not None and not _agree(left.derivative().limit(UPPER), right.derivative().limit(LOWER)):
            return exposition.point({Z: left.high})
    return None


def _enclose(name: str, pieces: list[_Piece], clock: Clock) -> Enclosure:
    if name == "alpha":
        low, high, where = _supremum(_against_trend(pieces), clock, ceiling=Fraction(0))
        if low is None or low >= 0:
            return Enclosure(False, None, None, f"φ′ reaches 0 {where}" if low == 0 else "φ′ reaches 0 or changes sign")
        is_positive = high is not None and high < 0
        return Enclosure(is_positive or None, -high if high and is_positive else Fraction(0), -low, where)
    if name == "beta" and (kink := _kink(pieces)):
        return Enclosure(False, None, None, f"φ′ is not continuous at {kink}")
    low, high, where = _supremum(_size(name, pieces), clock)
    if low is None:
        return Enclosure(False, None, None, f"unbounded {where}")
    return Enclosure(True if high is not None else None, low, high, where)


# Smooth pieces


def _smooth_pieces(expr: sympy.Expr, clock: Clock) -> list[_Piece]:
    """The smooth pieces of a continuous function of z, from left to right.

    It raises InputError if the function is undefined somewhere or jumps, and Declined if that stays open.
    """
    cases = list(Reader().value(expr, ()))
    for facts, value in cases:
        if isinstance(value, Gap) and not is_impossible([facts], [Z], clock):
            if isinstance(found := prove_or_find([facts], [Z], clock, eager=True), Found):
                where = exposition.point(found.point)
                raise InputError(
                    f"An activation needs a value at every z, but {unparse(value.expr)} is undefined at {where}."
                )
            raise Declined(f"{unparse(value.expr)} may be undefined somewhere")
    defined = [(facts, value) for facts, value in cases if isinstance(value, Term)]
    joins = _joins(defined)
    pieces = [_piece(low, high, defined, clock) for low, high in pairwise([None, *joins, None])]
    for join, (left, right) in zip(joins, pairwise(pieces), strict=True):
        at_join = LimitValue(substitute(defined[_case_at(join, defined)][1], {Z: join}), False)
        if not (_agree(left.limit(UPPER), at_join) and _agree(at_join, right.limit(LOWER))):
            raise InputError(f"An activation must be continuous, but this one jumps at {exposition.point({Z: join})}.")
    return pieces


def _agree(left: LimitValue, right: LimitValue) -> bool:
    """Whether two limits are finite and equal."""
    infinite = [side.value for side in (left, right) if side.is_infinite]
    signs = constant_signs(infinite[0] if infinite else left.value - right.value)
    if not (signs <= NONZERO or (signs == {0} and not infinite)):
        raise Declined("two one-sided limits could be neither matched nor told apart")
    return signs == {0}


def _joins(cases: list[tuple[Facts, Term]]) -> list[Term]:
    """Guesses at the points where the cases meet or a term is not smooth, in order.

    A missing join only makes `_piece` fail.
    """
    borders = [fact.term for facts, _ in cases for fact in facts] + [u for _, t in cases for u, _ in conditions(t)]
    joins: list[Term] = []
    for border in dict.fromkeys(borders):
        for point in (*roots(border, Z), ZERO, ONE, -ONE):
            with suppress(Declined):
                is_new = all(constant_signs(point - join) <= NONZERO for join in joins)
                if satisfies({Z: point}, ()) and is_new and constant_signs(substitute(border, {Z: point})) == {0}:
                    joins.append(point)
    return sorted(joins, key=cmp_to_key(_compare))


def _compare(a: Term, b: Term) -> int:
    return min(constant_signs(a - b))


def _case_at(point: Term, cases: list[tuple[Facts, Term]]) -> int:
    for index, (facts, _) in enumerate(cases):
        if satisfies({Z: point}, facts):
            return index
    raise Declined(f"which case holds at z = {point} could not be told")


def _piece(low: Term | None, high: Term | None, cases: list[tuple[Facts, Term]], clock: Clock) -> _Piece:
    blank = _Piece(low, high, ZERO)
    own, span = _case_at(blank.inner_point, cases), blank.range
    term = simplified(cases[own][1], span.signs)
    others = [facts for index, (facts, _) in enumerate(cases) if index != own]
    rough = [(Fact(-u, False), *([Fact(u, False)] if signs == NONZERO else [])) for u, signs in conditions(term)]
    if not is_impossible([(*span.everything, *facts) for facts in (*others, *rough)], [Z], clock):
        raise Declined("the points where its cases meet could not all be found exactly")
    return _Piece(low, high, term)


# Suprema


class _Supremum(NamedTuple):
    """An enclosure low ≤ sup ≤ high, and where the highest value was found.

    With no `low` the supremum is infinite, and with no `high` no bound was proved.
    """

    low: Fraction | None
    high: Fraction | None
    where: str


class _Reached(NamedTuple):
    """A value that the function takes, or tends to. `distance` is from 0, but −1 on a piece and _JOIN at a join."""

    value: Term
    where: str
    distance: float

    @property
    def floor(self) -> Fraction:
        """A rational that the value is certainly not below."""
        if self.value.rational is not None:
            return self.value.rational
        low = Cell({}).plain(self.value).low
        if not low.is_finite():
            raise Declined("a value could not be enclosed")
        return as_fraction(low if abs(low) > 1e-300 else arb(0 if low >= 0 else -1e-300))


def _is_bounded_by(pieces: Sequence[_Piece], bound: Term, clock: Clock) -> bool:
    """Whether it is proved that no piece exceeds the bound."""
    return is_impossible(_above(pieces, bound), [Z], clock)


def _above(pieces: Sequence[_Piece], bound: Term) -> list[Facts]:
    return [(*piece.range.everything, Fact(piece.term - bound, True)) for piece in pieces]


def _supremum(pieces: Sequence[_Piece], clock: Clock, ceiling: Fraction | None = None) -> _Supremum:
    """Enclose the supremum over all the pieces.

    Nothing is proved from above once the supremum is seen to reach the ceiling.
    """
    reached: list[_Reached] = []
    for piece in pieces:
        for end, is_infinite in _limits(piece):
            if is_infinite and constant_signs(end.value) == POSITIVE:
                return _Supremum(None, None, end.where)
            reached += [] if is_infinite else [end]
        reached += _peaks(piece)
    for _ in range(6):
        low, where = _highest(reached)
        if ceiling is not None and low >= ceiling:
            break
        simple = low if low.denominator <= 10**20 else low.limit_denominator(10**6)
        if abs(simple - low) <= abs(low) / 10**24 and _is_bounded_by(pieces, number(simple), clock.share(0.3)):
            return _Supremum(low if low == simple else rounded(low, _DIGITS, -1), simple, where)
        high = rounded(low + abs(low) * _ROOM, _DIGITS, 1)
        outcome = prove_or_find(_above(pieces, number(high)), [Z], clock)
        if isinstance(outcome, Found):
            reached += _peaks(pieces[outcome.case], outcome.point[Z])
        elif is_checked(_above(pieces, number(high)), outcome):
            return _Supremum(rounded(low, _DIGITS, -1), high, where)
        else:
            break
    low, where = _highest(reached)
    return _Supremum(rounded(low, _DIGITS, -1), None, where)


def _highest(reached: list[_Reached]) -> tuple[Fraction, str]:
    floors = []
    for candidate in reached:
        with suppress(Declined):
            floors.append((candidate.floor, candidate))
    if not floors:
        raise Declined("no value could be enclosed")
    top = max(floor for floor, _ in floors)
    close = (c for floor, c in floors if top - floor <= abs(top) / 10 ** (60 if c.distance == inf else 20))
    ties = sorted(close, key=lambda c: c.distance)
    if ties[0].distance == -1:
        ties = [c for c in ties if c.distance != _JOIN]
    if ties[-1].distance == inf:  # Far along a tail, a value ties with its limit without reaching it.
        ties = [c for c in ties if c.distance == inf or any(_is_equal(c, end) for end in ties if end.distance == inf)]
    return top, " and ".join(list(dict.fromkeys(c.where for c in ties))[:2])


def _is_equal(left: _Reached, right: _Reached) -> bool:
    with suppress(Declined):
        return is_zero(left.value - right.value)
    return False


def _limits(piece: _Piece) -> Iterator[tuple[_Reached, bool]]:
    """The limits at both ends, each with whether it is infinite."""
    if is_zero(piece.derivative().term):
        yield _Reached(piece.inner_value(), _span(piece), -1), False
        return
    for side, end in ((LOWER, piece.low), (UPPER, piece.high)):
        where = f"as z → {'−∞' if side == LOWER else '+∞'}" if end is None else f"at {exposition.point({Z: end})}"
        with suppress(Declined):
            for term in chain([piece.term], _at_fixed_phases(piece, side)):
                with suppress(Declined):
                    value, is_infinite = piece._replace(term=term).limit(side)
                    yield _Reached(value, where, inf if end is None else _JOIN), is_infinite


def _span(piece: _Piece) -> str:
    low, high = (end and exposition.exact(end) for end in (piece.low, piece.high))
    if high is None:
        return "at every z" if low is None else f"for z > {low}"
    return f"for z < {high}" if low is None else f"for {low} < z < {high}"


def _at_fixed_phases(piece: _Piece, side: int) -> Iterator[Term]:
    """The term along sequences on which its sines and cosines repeat, as their common angle grows without bound."""
    waves = [a for a, _ in piece.term.powers if a.kind in ("sin", "cos") and a.variables]
    if not waves:
        return
    angle = waves[0].argument
    growth = piece._replace(term=angle).limit(side)
    multiples = {a: (derivative(a.argument, Z) / derivative(angle, Z)).rational for a in waves}
    offsets = {a: (k, a.argument - angle * k) for a, k in multiples.items() if k is not None}
    if not (growth.is_infinite and constant_signs(growth.value) <= NONZERO):
        return
    if len(offsets) < len(multiples) or any(offset.variables for _, offset in offsets.values()):
        return
    for phase in range(7):

        def image(a: Atom, e: Exponent, phase: int = phase) -> Term | None:
            return rebuilt(a, e, offsets[a][1] + offsets[a][0] * phase) if a in offsets else None

        yield rewrite(piece.term, image)


def _peaks(piece: _Piece, start: Term | None = None) -> Iterator[_Reached]:
    """The highest local maxima on a grid, or the one next to `start`."""

    def height(z: arb) -> arb:
        value = Point({Z: z}).value(piece.term)
        return value.lower() if value.is_finite() else arb("-inf")

    if is_zero(piece.derivative().term):
        return
    span = piece.range
    if start is None:
        fine = [arb(k) / 4 for k in range(-48, 49) if Point({Z: arb(k) / 4}).meets(span.everything)]
        places = sorted({float(z) for z in (*grid(span.bound(Z, LOWER), span.bound(Z, UPPER)), *fine) if abs(z) < 1e7})
        zs = [arb(z) for z in places]
        heights = [height(z) for z in zs]
        tops = [i for i in range(1, len(zs) - 1) if heights[i - 1] < heights[i] >= heights[i + 1]]
        tops = sorted(tops, key=lambda i: (-float(heights[i]), abs(places[i])))[:6]
        found = [peak(height, zs[i - 1], zs[i + 1], 70) for i in tops] + zs[len(zs) // 2 :][:1]
    else:
        ascent = climb(
            lambda p: height(p.coordinates[Z]) if p.meets(span.everything) else arb("-inf"), Point({Z: value_of(start)})
        )
        found = [next(islice(ascent, 150, None)).coordinates[Z]]
    for z in found:
        with suppress(Declined):
            simple = _simple_place(z)
            point = {Z: simple or number(as_fraction(z))}
            if satisfies(point, span.everything):
                where = f"at {exposition.point(point)}" if simple else f"at z ≈ {exposition.decimal(z)}"
                yield _Reached(substitute(piece.term, point), where, abs(float(z)))


def _simple_place(z: arb) -> Term | None:
    """A short decimal or a multiple of π/12 right next to z, at which the value may come out exactly."""
    if abs(z) < 1e6:
        for unit, size in ((number(Fraction(1, 1000)), 1e-3), (PI / 12, pi / 12)):
            if abs((k := round(float(z) / size)) * size - float(z)) < 1e-9:
                return unit * k
    return None

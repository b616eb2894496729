"""The supremum of a piecewise smooth function of z: a value that it reaches from below, and a proof from above."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from math import inf, pi
from typing import NamedTuple

from flint import arb

from verify.constants.pieces import Piece, Z
from verify.prover import narration
from verify.prover.clock import Clock
from verify.prover.kernel.algebra import is_zero
from verify.prover.kernel.calculus import NONZERO, POSITIVE, derivative, rebuilt, rewrite, substitute
from verify.prover.kernel.enclosure import Cell, constant_signs
from verify.prover.kernel.goals import LOWER, UPPER, Fact
from verify.prover.kernel.statement import Facts, satisfies
from verify.prover.kernel.terms import PI, Atom, Declined, Exponent, Term, number
from verify.prover.tactics.race import Found, is_checked, is_impossible, prove_or_find
from verify.prover.tactics.sampling import Point, climb, grid, peak, value_of
from verify.prover.tactics.solving import as_fraction, rounded

_DIGITS = 8
_ROOM = Fraction(1, 10**7)
_JOIN = -0.5


class Supremum(NamedTuple):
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


def is_bounded_by(pieces: Sequence[Piece], bound: Term, clock: Clock) -> bool:
    """Whether it is proved that no piece exceeds the bound."""
    return is_impossible(_above(pieces, bound), [Z], clock)


def _above(pieces: Sequence[Piece], bound: Term) -> list[Facts]:
    return [(*piece.range.everything, Fact(piece.term - bound, True)) for piece in pieces]


def supremum(pieces: Sequence[Piece], clock: Clock, ceiling: Fraction | None = None) -> Supremum:
    """Enclose the supremum over all the pieces.

    Nothing is proved from above once the supremum is seen to reach the ceiling.
    """
    reached: list[_Reached] = []
    for piece in pieces:
        for end, is_infinite in _limits(piece):
            if is_infinite and constant_signs(end.value) == POSITIVE:
                return Supremum(None, None, end.where)
            reached += [] if is_infinite else [end]
        reached += _peaks(piece)
    for _ in range(6):
        low, where = _highest(reached)
        if ceiling is not None and low >= ceiling:
            break
        simple = low if low.denominator <= 10**20 else low.limit_denominator(10**6)
        if abs(simple - low) <= abs(low) / 10**24 and is_bounded_by(pieces, number(simple), clock.share(0.3)):
            return Supremum(low if low == simple else rounded(low, _DIGITS, -1), simple, where)
        high = rounded(low + abs(low) * _ROOM, _DIGITS, 1)
        outcome = prove_or_find(_above(pieces, number(high)), [Z], clock)
        if isinstance(outcome, Found):
            reached += _peaks(pieces[outcome.case], outcome.point[Z])
        elif is_checked(_above(pieces, number(high)), outcome):
            return Supremum(rounded(low, _DIGITS, -1), high, where)
        else:
            break
    low, where = _highest(reached)
    return Supremum(rounded(low, _DIGITS, -1), None, where)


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


def _limits(piece: Piece) -> Iterator[tuple[_Reached, bool]]:
    """The limits at both ends, each with whether it is infinite."""
    if is_zero(piece.derivative().term):
        yield _Reached(piece.inner_value(), _span(piece), -1), False
        return
    for side, end in ((LOWER, piece.low), (UPPER, piece.high)):
        where = f"as z → {'−∞' if side == LOWER else '+∞'}" if end is None else f"at {narration.point({Z: end})}"
        with suppress(Declined):
            for term in chain([piece.term], _frozen_waves(piece, side)):
                with suppress(Declined):
                    value, is_infinite = piece._replace(term=term).limit(side)
                    yield _Reached(value, where, inf if end is None else _JOIN), is_infinite


def _span(piece: Piece) -> str:
    low, high = (end and narration.exact(end) for end in (piece.low, piece.high))
    if high is None:
        return "at every z" if low is None else f"for z > {low}"
    return f"for z < {high}" if low is None else f"for {low} < z < {high}"


def _frozen_waves(piece: Piece, side: int) -> Iterator[Term]:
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


def _peaks(piece: Piece, start: Term | None = None) -> Iterator[_Reached]:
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
                where = f"at {narration.point(point)}" if simple else f"at z ≈ {narration.decimal(z)}"
                yield _Reached(substitute(piece.term, point), where, abs(float(z)))


def _simple_place(z: arb) -> Term | None:
    """A short decimal or a multiple of π/12 right next to z, at which the value may come out exactly."""
    if abs(z) < 1e6:
        for unit, size in ((number(Fraction(1, 1000)), 1e-3), (PI / 12, pi / 12)):
            if abs((k := round(float(z) / size)) * size - float(z)) < 1e-9:
                return unit * k
    return None

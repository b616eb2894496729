"""`certify`, which encloses an activation's constants, and proofs of the constants that are stated for one."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import sympy

from bounds import activations
from bounds.activations import Activation, Constants
from bounds.errors import InputError
from bounds.symbols.unevaluated import without_floats
from verify.constants.pieces import Piece, Z, agree, smooth_pieces
from verify.constants.suprema import is_bounded_by, supremum
from verify.prover import narration
from verify.prover.clock import Clock, OutOfTime
from verify.prover.kernel.calculus import NEGATIVE, NONNEGATIVE, POSITIVE
from verify.prover.kernel.enclosure import constant_signs
from verify.prover.kernel.goals import LOWER, UPPER
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.limits import Limit
from verify.prover.kernel.statement import single_term
from verify.prover.kernel.terms import Declined, Term, variable
from verify.results.constants import MEANINGS, CertifiedConstants, Enclosure

_SECONDS = 30.0
_GRACE = 0.25

_QUANTITIES: dict[str, Callable[[Piece], Piece]] = {
    "slope": lambda piece: piece.derivative(),
    "beta": lambda piece: piece.derivative().derivative(),
    "kappa": lambda piece: piece._replace(term=piece.term - variable(Z) * piece.derivative().term),
}


def certify(activation: str | sympy.Expr | Activation, timeout: float = _SECONDS) -> CertifiedConstants:
    """Enclose an activation's four best constants, each to a relative 1e-6 or exactly.

    `timeout` is in seconds of processor time. A function that jumps or is undefined somewhere is an InputError.

    >>> certify("max(z, z/10)").constants
    Constants(alpha=1/10, slope=1, beta=None, kappa=0)
    """
    Clock(timeout)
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
                return constant_signs(bound) == POSITIVE and is_bounded_by(_against_trend(pieces), -bound, clock)
            return is_bounded_by(_size(name, pieces), bound, clock)
    except (Declined, OutOfTime):
        return False


@lru_cache(maxsize=256)
def proved_derivative(activation: Activation) -> sympy.Expr:
    """φ′, with its values at `activation.limits` only if the kernel finds the same limits."""
    with suppress(Declined, OutOfTime), precision(), Clock(_SECONDS).enforced(_GRACE):
        limits = [(single_term(join), single_term(limit)) for join, limit in activation.limits.items()]
        if all(_has_left_slope(_pieces(activation.expr, _SECONDS), *limit) for limit in limits):
            return activation.derivative
    return activation.derivative_by_rules


def _has_left_slope(pieces: list[Piece], point: Term, slope: Term) -> bool:
    for piece in pieces:
        signs = POSITIVE if piece.high is None else constant_signs(piece.high - point)
        if signs != NEGATIVE:
            left = piece._replace(high=point).derivative().limit(UPPER)
            return signs <= NONNEGATIVE and agree(left, Limit(slope, False))
    return False


@lru_cache(maxsize=256)
def _pieces(expr: sympy.Expr, timeout: float) -> list[Piece]:
    if others := sorted({str(symbol) for symbol in expr.free_symbols} - {Z}):
        raise InputError(f"An activation is a formula in z alone. Give a value to {', '.join(others)}.")
    clock = Clock(timeout / 4)
    with clock.enforced(_GRACE):
        return smooth_pieces(without_floats(expr), clock)


def _size(name: str, pieces: list[Piece]) -> list[Piece]:
    """The quantity and its negative, whose joint supremum is that of its absolute value."""
    return [piece._replace(term=piece.term * sign) for piece in map(_QUANTITIES[name], pieces) for sign in (1, -1)]


def _against_trend(pieces: list[Piece]) -> list[Piece]:
    """−φ′ if φ rises at one point, and otherwise φ′. Its supremum is −alpha."""
    slopes = [piece.derivative() for piece in pieces]
    signs = constant_signs(slopes[0].inner_value())
    if len(signs) > 1:
        raise Declined("the sign of φ′ could not be told")
    sign = -1 if signs == POSITIVE else 1
    return [piece._replace(term=piece.term * sign) for piece in slopes]


def _kink(pieces: list[Piece]) -> str | None:
    for left, right in pairwise(pieces):
        if left.high is not None and not agree(left.derivative().limit(UPPER), right.derivative().limit(LOWER)):
            return narration.point({Z: left.high})
    return None


def _enclose(name: str, pieces: list[Piece], clock: Clock) -> Enclosure:
    if name == "alpha":
        low, high, where = supremum(_against_trend(pieces), clock, ceiling=Fraction(0))
        if low is None or low >= 0:
            return Enclosure(False, None, None, f"φ′ reaches 0 {where}" if low == 0 else "φ′ reaches 0 or changes sign")
        is_positive = high is not None and high < 0
        return Enclosure(is_positive or None, -high if high and is_positive else Fraction(0), -low, where)
    if name == "beta" and (kink := _kink(pieces)):
        return Enclosure(False, None, None, f"φ′ is not continuous at {kink}")
    low, high, where = supremum(_size(name, pieces), clock)
    if low is None:
        return Enclosure(False, None, None, f"unbounded {where}")
    return Enclosure(True if high is not None else None, low, high, where)

"""Exact algebra on terms: common denominators, factors, and logarithms and roots of products."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm, prod

from flint import fmpq, fmpq_mpoly_ctx

from verify.prover.kernel.calculus import NONZERO, Signs, log, rebuilt
from verify.prover.kernel.terms import (
    ZERO,
    Atom,
    Declined,
    Exponent,
    Monomial,
    Term,
    multiply,
    number,
    opened,
    product,
    total,
)

MAX_FACTOR_DEGREE = 120
MAX_FACTOR_TERMS = 600

Factors = tuple[tuple[Term, Exponent], ...]
SignsOf = Callable[[Term], Signs]


@lru_cache(maxsize=1 << 12)
def over_one_denominator(term: Term) -> tuple[Term, Monomial]:
    """The term as a sum with no negative exponent and no common atom, and the monomial that multiplies it."""
    outside: list[tuple[Atom, Exponent]] = []
    for _ in range(8):  # Multiplying out a base can bring up denominators from inside it.
        exponents = [dict(monomial) for monomial in term.parts]
        common = [(a, least) for a in term.atoms if (least := min(powers.get(a, 0) for powers in exponents))]
        if not common:
            break
        outside += common
        inverse = tuple((a, -e) for a, e in common)
        term = total(product(monomial + inverse) * c for monomial, c in term.parts.items())
    return term, tuple(outside)


@lru_cache(maxsize=1 << 12)
def factors(term: Term) -> tuple[fmpq, Factors]:
    """A rational and powers of terms whose product is the term. Each is defined wherever the term is."""
    try:
        numerator, outside = over_one_denominator(term)
    except Declined:
        return term.lead, ((term * (1 / term.lead), 1),)
    c, found = _polynomial_factors(numerator)
    for a, e in outside if c else ():
        if a.kind == "base" and e.denominator == 1 and a.argument.atoms:
            inner_c, inner = factors(a.argument)
            c *= (number(inner_c) ** e).lead
            found += [(f, k * e) for f, k in inner]
        else:
            found.append((opened(a), e))
    merged: dict[Term, Exponent] = {}
    for f, k in found:
        merged[f] = merged.get(f, 0) + k
    return c, tuple(sorted(((f, k) for f, k in merged.items() if k), key=lambda power: power[0].text))


def _polynomial_factors(term: Term) -> tuple[fmpq, list[tuple[Term, Exponent]]]:
    if not term.atoms:
        return term.lead, []
    atoms, exponents = term.atoms, [dict(monomial) for monomial in term.parts]
    units = [_unit([powers.get(a, 0) for powers in exponents]) for a in atoms]
    rows = [tuple(int(powers.get(a, 0) / unit) for a, unit in zip(atoms, units, strict=True)) for powers in exponents]
    if len(rows) > MAX_FACTOR_TERMS or max(map(sum, rows)) > MAX_FACTOR_DEGREE or min(map(min, rows)) < 0:
        return term.lead, [(term * (1 / term.lead), 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    c, polynomials = ring.from_dict(dict(zip(rows, term.parts.values(), strict=True))).factor()
    found: list[tuple[Term, Exponent]] = []
    for polynomial, k in polynomials:
        f = total(
            product((a, int(n) * unit) for a, n, unit in zip(atoms, row, units, strict=True)) * coefficient
            for row, coefficient in polynomial.terms()
        )
        c *= f.lead ** int(k)
        found.append((f * (1 / f.lead), int(k)))
    return c, found


def _unit(exponents: list[Exponent]) -> Fraction:
    """The power of an atom that serves as a polynomial's variable."""
    denominator = lcm(*(e.denominator for e in exponents))
    whole = [int(e * denominator) for e in exponents]
    return Fraction(1 if max(whole) <= 12 else gcd(*whole), denominator)


def is_zero(term: Term) -> bool:
    """Whether factoring shows that the term vanishes wherever it is defined. False proves nothing."""
    return not factors(term)[0]


def recombined(c: fmpq, powers: Factors) -> Term:
    """The product of a rational and powers of terms, as `factors` gives them."""
    return multiply([number(c), *(f**k for f, k in powers)])


def cancelled(term: Term) -> Term:
    """The term in lowest terms, if that is no longer."""
    if not any(a.kind == "base" for a in term.atoms):
        return term
    lowest = recombined(*factors(term))
    return lowest if len(lowest.text) < len(term.text) else term


def simplified(term: Term, signs: SignsOf) -> Term:
    """The term with its logarithms and roots of products taken apart, as far as known signs allow.

    It is equal to the term wherever `signs` tells the truth.
    """
    return cancelled(term.map(lambda a, e: simplified_power(a, e, signs)))


def simplified_power(a: Atom, e: Exponent, signs: SignsOf) -> Term:
    """What `simplified` puts in the place of one power of an atom."""
    if not a.argument.atoms:
        return product([(a, e)])
    u = simplified(a.argument, signs)
    if (sides := sides_of_factors(a, e, u, signs)) is None:
        return product([(a, e)]) if u == a.argument and not _has_pieces(a, e) else rebuilt(a, e, u)
    signed, rest = _apart(u, sides)
    if a.kind == "log":
        return total([log(rest), *(log(f) * k for f, k in signed)]) ** e
    return multiply([rest**e, *(f ** (k * e) for f, k in signed)])


def _has_pieces(a: Atom, e: Exponent) -> bool:
    return a.kind == "log" or (a.kind == "base" and e.denominator > 1)


def sides_of_factors(a: Atom, e: Exponent, u: Term, signs: SignsOf) -> list[int] | None:
    """How a logarithm or root is taken apart when its argument is u: each factor's sign, or 0 for one that stays.

    None if u is kept whole.
    """
    if u == ZERO or not _has_pieces(a, e):
        return None
    c, powers = factors(u)
    if a.kind == "log":
        sums = [k for f, k in powers if len(f.parts) > 1]
        if not c or (() in u.parts and (sums == [1] or (len(u.parts) == 2 and min(u.parts.values()) > 0 < min(sums)))):
            return None  # log(1 + w) has an evident sign and no cancellation, which its pieces would lose.
        return _sides(powers, lambda f: signs(f) & NONZERO)
    # A factor that may vanish would hide the sign of the rest, so it leaves only if they all do.
    signed, rest = _apart(u, sides := _sides(powers, lambda f: signs(f) & NONZERO))
    if rest.rational is None or rest.lead <= 0:
        signed, _ = _apart(u, sides := _sides(powers, signs))
    return None if all(k == 1 and len(f.parts) > 1 for f, k in signed) and len(signed) <= 1 else sides


def _sides(powers: Factors, signs: SignsOf) -> list[int]:
    return [1 if k.denominator > 1 and signs(f) <= {1, -1} else _only(signs(f)) for f, k in powers]


def _apart(u: Term, sides: list[int]) -> tuple[Factors, Term]:
    """The factors of one known sign, made positive, and the product of the others."""
    c, powers = factors(u)
    sided = list(zip(powers, sides, strict=True))
    flips = prod(-1 if side < 0 and k % 2 else 1 for (_, k), side in sided)
    rest = recombined(c * flips, tuple(power for power, side in sided if not side))
    return tuple((f * side, k) for (f, k), side in sided if side), rest


def _only(signs: Signs) -> int:
    return min(signs) if len(signs) == 1 else 0

"""Points, counterexamples and regions in words."""

from collections.abc import Mapping
from contextlib import suppress

from flint import arb

from bounds.text import in_full
from verify.prover.kernel.calculus import substitute
from verify.prover.kernel.enclosure import MAX_BITS, Cell, constant_signs
from verify.prover.kernel.intervals import BITS, Interval, precision
from verify.prover.kernel.terms import Declined, Term


def point(values: Mapping[str, Term]) -> str:
    """An exact point as text: "x = 1, y = 0.5"."""
    return ", ".join(f"{x} = {exact(values[x])}" for x in sorted(values))


def exact(value: Term) -> str:
    """An exact value as text: a decimal, if one is exact."""
    return str(value).replace("exp(1)", "e") if value.rational is None else in_full(value.rational)


def sides(values: Mapping[str, Term], terms: tuple[Term, Term]) -> tuple[str, str]:
    """Both sides at a point, to enough digits to tell them apart."""
    texts = ("?", "?")
    for bits, digits in ((BITS, 6), (BITS, 12), (BITS, 24), (BITS, 40), (8 * BITS, 70), (MAX_BITS, 320)):
        with precision(bits), suppress(Declined):
            left, right = (Cell({}).plain(substitute(term, values)) for term in terms)
            texts = decimal(left.low, digits), decimal(right.low, digits)
            if texts[0] != texts[1] and texts == (decimal(left.high, digits), decimal(right.high, digits)):
                break
        if texts == ("0", "0") and all(r.low == r.high for r in (left, right)):
            break
    return texts


def decimal(x: arb, digits: int = 6) -> str:
    """A ball's midpoint as text, to that many significant digits and without trailing zeros."""
    if not x.is_finite():
        return "∞" if x > 0 else "−∞"
    mantissa, marker, exponent = x.mid().str(digits, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + marker + exponent.lstrip("+")


def counterexample(values: Mapping[str, Term], terms: tuple[Term, Term]) -> str:
    """A sentence that gives the point, and the values of the conclusion's two sides there."""
    small, large = sides(values, terms)
    where = f"At {point(values)} the premises hold, and the" if values else "The"
    if small == large:
        with suppress(Declined):
            if constant_signs(substitute(terms[0] - terms[1], values)) == {0}:
                return f"{where} two sides are equal: both are {small}."
        return f"{where} two sides are both {small}, to the digits shown."
    return f"{where} side that should be smaller is {small}, against {large}."


def region(ranges: Mapping[str, Interval]) -> str:
    """The range of each variable as text: "0 < x ≤ 1, -2 ≤ y ≤ 2"."""

    def sign(end: arb, is_open: bool) -> str:
        return "<" if is_open or not end.is_finite() else "≤"

    return ", ".join(
        f"{decimal(r.low, 4)} {sign(r.low, r.low_open)} {x} {sign(r.high, r.high_open)} {decimal(r.high, 4)}"
        for x, r in sorted(ranges.items())
    )

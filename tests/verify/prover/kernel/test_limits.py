from contextlib import suppress
from fractions import Fraction

import pytest

from bounds.formula import parse
from verify.prover.kernel.algebra import is_zero
from verify.prover.kernel.goals import Goal
from verify.prover.kernel.limits import limit
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined, number

NOTHING_KNOWN = Goal((), ()).signs


def limit_of(text, end, side):
    return limit(term_of(parse(text)), "x", None if end is None else number(end), side, NOTHING_KNOWN)


@pytest.mark.parametrize(
    ("text", "end", "side", "expected"),
    [
        ("(exp(x) - 1 - x)/x**2", 0, -1, "1/2"),
        ("(x - sin(x))/x**3", 0, 1, "1/6"),
        ("x*log(x)", 0, -1, "0"),
        ("log(x)/(x - 1)", 1, 1, "1"),
        ("atan(1/x)", 0, 1, "-pi/2"),
        ("exp(x*log(1 + y/x))", None, 1, "exp(y)"),
        ("sqrt(x**2 + x) - x", None, 1, "1/2"),
        ("sqrt(x**2 + x) + x", None, -1, "-1/2"),
        ("x*(pi/2 - atan(x))", None, 1, "1"),
        ("log(1 + exp(x))*exp(-x)", None, -1, "1"),
        ("log(log(x) + x)/log(x)", None, 1, "1"),
        ("(asin(x) - x)/x**3", 0, -1, "1/6"),
        ("(pi/2 - asin(x))/sqrt(1 - x)", 1, 1, "sqrt(2)"),
        ("x*(1 - erf(x)) + sin(x)/x", None, 1, "0"),
    ],
)
def test_a_finite_limit(text, end, side, expected):
    value, is_infinite = limit_of(text, end, side)
    assert not is_infinite
    assert is_zero(value - term_of(parse(expected)))


@pytest.mark.parametrize(
    ("text", "sign"),
    [("x**100 - exp(x/100)", -1), ("log(log(x)) - 1000", 1), ("exp(sqrt(log(x))) - log(x)**9", 1), ("sin(x) - x", -1)],
)
def test_an_infinite_limit(text, sign):
    value, is_infinite = limit_of(text, None, 1)
    assert is_infinite
    assert NOTHING_KNOWN(value) == {sign}


@pytest.mark.parametrize(
    "text", ["sin(x)", "x*cos(x)", "exp(y*x)", "atan(y*x)", "x/(1 + y*x)", "x*exp(x**2)*(1 - erf(x))", "log(y*x + 1)"]
)
def test_no_limit_is_made_up(text):
    """These oscillate, depend on the unknown sign of y, or lie beyond what the series knows."""
    with pytest.raises(Declined):
        limit_of(text, None, 1)


@pytest.mark.slow
def test_a_limit_is_approached(draw, oracle):
    compared = 0
    for _ in draw.rounds(500):
        term, end, side = draw.term(3), draw.choice((None, None, 0, 1)), draw.choice((1, -1))
        points = [side * 2**k if end is None else end - Fraction(side, 2**k) for k in (20, 220)]
        with suppress(Declined, oracle.Unsure):
            near, nearer = (oracle.value(term, {"x": x}) for x in points)
            if None in (near, nearer) or not term.variables:
                continue
            value, is_infinite = limit(term, "x", None if end is None else number(end), side, NOTHING_KNOWN)
            value = oracle.value(value, {})
            if is_infinite:
                assert (nearer - near) * value > 0, (term, end, side)
            else:
                assert abs(nearer - value) <= 0.9 * abs(near - value) + 1e-40, (term, end, side)
            compared += 1
    assert compared > 150

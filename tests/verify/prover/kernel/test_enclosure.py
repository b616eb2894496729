from contextlib import suppress
from fractions import Fraction

import pytest
from flint import arb, fmpq

from bounds.formula import parse
from verify.prover.kernel.intervals import INFINITY, Cell, Interval, constant_signs
from verify.prover.kernel.statement import term_of
from verify.prover.kernel.terms import Declined


def ball(q):
    return arb(fmpq(q.numerator, q.denominator))


def range_around(q, draw):
    """Each end is q itself, near it, at zero, or infinite."""
    ends = []
    for side in (-1, 1):
        end = draw.choice([q, q + side * Fraction(1, 64), q + side, q + 5 * side, Fraction(0), None, None])
        is_infinite = end is None or (end - q) * side < 0
        ends.append((INFINITY * side, True) if is_infinite else (ball(end), end != q and draw.random() < 0.5))
    (low, low_open), (high, high_open) = ends
    return Interval(low, high, low_open, high_open)


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("careful", [False, True])
@pytest.mark.parametrize("variables", ["x", "xy"])
def test_an_enclosure_holds_the_value_at_any_point_of_its_cell(draw, oracle, variables, careful):
    informative = 0
    for _ in draw.rounds(500):
        term, point = draw.term(3, variables) + draw.term(2, variables), draw.point(variables, far=0.4)
        ranges = {x: range_around(q, draw) for x, q in point.items()}
        with suppress(Declined, oracle.Unsure):
            if (value := oracle.value(term, point)) is not None:
                enclosure = Cell(ranges, careful).enclose(term)
                assert oracle.contains(enclosure, value), (term, point, ranges, enclosure)
                informative += enclosure.low.is_finite() or enclosure.high.is_finite()
    assert informative > 130


@pytest.mark.parametrize(
    "text",
    [
        "x*exp(-x)",
        "x**3*exp(-x**2) + 1/x",
        "log(x)/x",
        "x*log(x)*exp(-x)",
        "(x**2 - x)/(1 + x**2)",
        "exp(x)/(x + exp(x))",
        "(x - log(x))/(x + sin(x) + 2)",
    ],
)
@pytest.mark.parametrize("start", [3, 50, 2**50])
def test_a_tail_is_bounded_and_holds_its_values(oracle, text, start):
    enclosure = Cell({"x": Interval(arb(start), INFINITY, False, True)}, careful=True).enclose(term_of(parse(text)))
    assert enclosure.is_bounded
    for x in (start, start + 1, 2 * start, start**2, 2**100):
        assert oracle.contains(enclosure, oracle.value(text, {"x": x}))


def test_an_open_end_is_never_attained(draw, oracle):
    operations = {
        "x + y": Interval.plus,
        "x * y": Interval.times,
        "2*x - 3*y": lambda x, y: Interval.combination([(fmpq(2), x), (fmpq(-3), y)]),
        **{f"x**({k})": lambda x, _, k=k: x.power(k) for k in (2, 3, -1, -2, Fraction(1, 2), Fraction(-3, 2))},
        **{f"{f}(x)": lambda x, _, f=f: x.apply(f) for f in ("exp", "log", "sin", "cos", "atan", "asin", "erf")},
    }
    attained = 0
    for _ in draw.rounds(500):
        point = {x: Fraction(draw.choice((-4, -1, 0, 0, 1, 4))) for x in "xy"}
        ranges = [range_around(q, draw) for q in point.values()]
        for text, operation in operations.items():
            if (value := oracle.value(text, point)) is not None:
                result = operation(*ranges)
                low, high = oracle.number(result.low), oracle.number(result.high)
                assert low < value if result.low_open else low <= value, (text, point, ranges)
                assert value < high if result.high_open else value <= high, (text, point, ranges)
                attained += value in (low, high)
    assert attained > 500


def test_two_halves_leave_no_point_out(draw):
    for _ in draw.rounds(300):
        whole = range_around(draw.coordinate(far=0.5), draw)
        left, right = whole.halves()
        assert (left.low, left.low_open) == (whole.low, whole.low_open)
        assert (right.high, right.high_open) == (whole.high, whole.high_open)
        assert left == right or (left.high == right.low and not (left.high_open and right.low_open))


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("log(1 + exp(-800))", 1),
        ("1 - erf(30)", 1),
        ("exp(pi*sqrt(163)) - 262537412640768744", -1),
        ("sin(10**30)", -1),
        ("log(6) - log(2) - log(3)", 0),
        ("sqrt(8) - 2*sqrt(2)", 0),
        ("cos(pi/3) - sin(5*pi/6)", 0),
        ("asin(-sqrt(3)/2) + pi/3", 0),
        ("cos(asin(-3/5)) - 4/5", 0),
        ("asin(1 - 1e-200) - pi/2", -1),
    ],
)
def test_a_constant_that_is_nearly_zero_gets_its_true_sign(text, sign):
    assert constant_signs(term_of(parse(text))) == {sign}


def test_a_zero_that_algebra_cannot_see_is_given_no_sign():
    assert 0 in constant_signs(term_of(parse("4*atan(1/5) - atan(1/239) - pi/4")))

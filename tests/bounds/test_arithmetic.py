import numpy as np
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from bounds.arithmetic import Balls, Digits, Intervals, Missing, Scope, Wide
from bounds.arithmetic.stable import Increments
from bounds.formula import parse
from bounds.symbols.functions import expm1, log1p, sigmoid, softplus

x, y = sympy.symbols("x y", real=True)
FUNCTIONS = [sympy.exp, sympy.log, sympy.sqrt, sympy.Abs, sympy.tanh, sympy.erf, sympy.sin, sympy.cos, sympy.atan]
FUNCTIONS += [softplus, sigmoid, log1p, expm1]
FORMULAS = [
    *(function(x) for function in FUNCTIONS),
    *map(parse, ["x + y", "x - y", "x*y", "x/y", "x^3", "1/x^2", "x^(3/2)", "x^(1/3)", "max(x, y)", "min(x, y, 1/3)"]),
    *map(parse, ["iota(x)", "psi(x)", "log(softplus(x))", "log1p(exp(x))", "expm1(exp(x))", "exp(x) + exp(y)"]),
    *map(parse, ["x^2 if x < y else x - pi", "tanh(exp(x))/sigmoid(y)"]),
]

numbers = st.one_of(
    st.floats(-40, 40),
    st.floats(-1e6, 1e6),
    st.builds(lambda sign, power: sign * 10.0**power, st.sampled_from([-1, 1]), st.floats(-300, 9)),
)
points = st.lists(st.tuples(numbers, numbers), min_size=8, max_size=8).map(np.array)


def scope(arithmetic, xy):
    return Scope(arithmetic, {x: arithmetic.array(xy[:, 0]), y: arithmetic.array(xy[:, 1])})


def assert_encloses(wide, balls):
    """Return how many entries were compared: an interval that is NaN claims nothing."""
    compared = 0
    with ctx.workprec(4000):
        ends = np.broadcast_arrays(wide.lo, wide.hi, wide.k)
        for lo, hi, k, ball in zip(*(part.ravel() for part in (*ends, balls)), strict=True):
            if not np.isnan(lo) and ball.is_finite():
                unit = arb(2) ** int(k)
                assert not (ball < arb(lo) * unit or ball > arb(hi) * unit), (lo, hi, k, ball)
                compared += 1
    return compared


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_intervals_enclose_the_true_value(formula):
    compared = []

    @settings(max_examples=20)
    @given(points)
    def compare(xy):
        compared.append(assert_encloses(scope(Intervals(), xy).value(formula), scope(Balls(2500), xy).value(formula)))

    compare()
    assert sum(compared) >= 30


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_the_three_arithmetics_agree_closely(formula):
    xy = np.array([[0.3, 1.7], [2.5, -0.25], [6.0, 3.0]])
    wide, balls, digits = (scope(each, xy).value(formula) for each in (Intervals(), Balls(300), Digits(60)))
    for lo, hi, ball, number in zip(*wide.ends(), balls, digits, strict=True):
        assert lo == pytest.approx(float(ball), rel=1e-12) == hi
        with ctx.workprec(300):
            assert abs(ball - arb(str(number))) < abs(ball) * 1e-40


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_increments_enclose_the_true_difference_without_cancelling(formula):
    random = np.random.default_rng(0)
    xy = random.uniform(0.1, 3, (24, 2))
    steps = random.uniform(-0.09, 0.09, (24, 2)) * np.repeat([1, 1e-10, 1e-200], 8)[:, None]
    values = {}
    for arithmetic in (Intervals(), Balls(2500)):
        before, moves = scope(arithmetic, xy), scope(arithmetic, steps)
        with arithmetic.active():
            after = Scope(arithmetic, {s: before.value(s) + moves.value(s) for s in (x, y)})
            if isinstance(arithmetic, Intervals):
                values["rules"] = Increments(before, after, moves.given.get).of(formula)
            else:
                values["true"] = after.value(formula) - before.value(formula)
    assert assert_encloses(values["rules"], values["true"]) == 24
    if not formula.has(sympy.Max, sympy.Min, sympy.Rational(1, 3)):
        assert np.all((sharp := values["rules"].normalised()).hi - sharp.lo < 1e-9)


@settings(max_examples=30)
@given(st.lists(numbers, min_size=12, max_size=12))
def test_sums_and_products_of_arrays_enclose_the_true_value(entries):
    a = np.reshape(entries, (3, 4))
    results = []
    for arithmetic in (Intervals(), Balls(2500)):
        with arithmetic.active():
            plain = arithmetic.array(a)
            spread = arithmetic.apply("exp", plain) * plain
            least = arithmetic.reduce(arithmetic.minimum, spread)
            results.append(
                [arithmetic.sum(spread), arithmetic.cumsum(spread), arithmetic.matmul(spread, plain.mT), least]
            )
    assert sum(map(assert_encloses, *results)) == 3 + 12 + 9 + 3


@pytest.mark.parametrize("arithmetic", [Intervals(), Balls(64), Digits(20)], ids=type)
@pytest.mark.parametrize(
    "text", ["log(x) <= 1", "sqrt(x) > 1", "sin(log(x)) <= 2", "max(log(x), 1) >= 0", "0*log(x) == 0"]
)
def test_nothing_is_true_or_false_of_an_undefined_value(arithmetic, text):
    assert scope(arithmetic, np.array([[-1.0, 0.0]])).truth(parse(text)).unknown.all()


@pytest.mark.parametrize("arithmetic", [Intervals(), Balls(64)], ids=type)
def test_a_term_far_below_the_rounding_is_not_taken_for_zero(arithmetic):
    at = scope(arithmetic, np.array([[-5000.0, 1.0]]))
    assert at.truth(parse("y + exp(x) <= 1")).unknown.all()
    assert at.truth(parse("softplus(x) > 0")).yes.all()
    assert at.truth(parse("exp(x) <= 0")).no.all()


def test_whole_numbers_stay_exact():
    at = Scope(Intervals(), {x: Wide.between(10**9 + 1, 10**9 + 1), y: sympy.Integer(10**9)})
    assert at.truth(parse("x - y >= 1")).yes.all()
    assert at.truth(parse("x - y > 1")).no.all()


def test_a_symbol_without_a_value_is_named():
    with pytest.raises(Missing, match="for y"):
        Scope(Intervals(), {x: sympy.S.One}).value(x + y)


@pytest.mark.parametrize("exponents", [[0, 1, 2], [0, -3, 5000, 2, 90000], [-7000, 0, 0, 0, 7000, 3]])
def test_a_running_sum_keeps_its_digits_whatever_comes_after(exponents):
    k = np.array(exponents)[:, None]
    with Intervals().active(), ctx.workprec(200):
        sums = Intervals().cumsum(Wide.between(np.full(k.shape, 0.7), np.full(k.shape, 0.7), k)).normalised()
        for count, (lo, hi, power) in enumerate(zip(sums.lo.flat, sums.hi.flat, sums.k.flat, strict=True), 1):
            exact = sum(arb(0.7) * arb(2) ** (exponent - int(power)) for exponent in exponents[:count])
            assert not (lo > exact or exact > hi) and hi - lo < 1e-14 * hi

import math
from decimal import Decimal

import mpmath
import pytest
import sympy

from bounds.activations import ACTIVATIONS
from bounds.catalog import CLAIMS
from bounds.errors import InputError
from bounds.values import enclose, evaluate

LEAKY = ACTIVATIONS["leaky-softplus"]


@pytest.mark.parametrize(
    ("constants", "gamma", "least"),
    [
        (LEAKY.paper, 0.9, 14_563_556),
        (LEAKY.sharp, 0.9, 449_523),
        (LEAKY.sharp, 0.09, 44_952_284),
        (ACTIVATIONS["linear"].sharp, 1, 65_536),
        (ACTIVATIONS["linear"].sharp, 0.1, 6_553_600),
    ],
)
def test_the_least_budget(constants, gamma, least):
    assert evaluate("least_T", constants=constants, gamma=gamma, n=2, m=2, r_0=0) == least


def test_the_thresholds_tau_and_the_stepsize_against_the_formulas_by_hand():
    at = {"constants": LEAKY.paper, "gamma": 0.5, "n": 10, "m": 4, "eta": 1000, "r_0": 3}
    assert evaluate("threshold_S4", **at) == pytest.approx(1 / (4000 * (2 / 4 + 1 / 4)))
    assert evaluate("threshold_S5", **at) == pytest.approx(1 / 6000)
    assert evaluate("threshold_S5", **at | {"eta": 1}) == pytest.approx(1 / (20 * math.exp(3)))
    assert evaluate("tau", **at) == pytest.approx(128 * 5 * 16 * 4 * 12_000)
    assert evaluate("accelerated_eta", **at, T=10**9) == pytest.approx(10**9 / (256 * 5 * 16 * 4 * 12))


def test_a_bound_at_given_values():
    bound = CLAIMS["lem-C.4"].conclusions[0].rhs
    assert evaluate(bound, alpha=0.5, gamma=0.1, eta=100, k=8) == 1


def test_every_digit_is_right_despite_cancellation():
    value = evaluate("exp(eta) - 1 - eta", eta="1e-60", digits=50)
    assert mpmath.nstr(value, 50) == "5.0e-121"


@pytest.mark.parametrize("function", ["sinh", "cosh", "tan", "asin", "acos", "floor", "ceil"])
@pytest.mark.parametrize("x", ["-1", "-0.3", "1e-50", "0.999", "1"])
def test_the_functions_of_the_prover_have_values(function, x):
    with mpmath.workdps(60):
        expected = getattr(mpmath, function)(mpmath.mpf(x))
        assert abs(evaluate(f"{function}({x})") - expected) <= abs(expected) * 1e-28


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asin(2)", "undefined"),
        ("floor(sin(asin(2)))", "undefined"),
        ("ceil(sqrt(-1)^2)", "undefined"),
        ("2^floor(1e300)", "too large"),
        ("exp(cosh(100))", "too large"),
        ("sinh(1e6)", "large"),
    ],
)
def test_they_keep_their_domains_and_the_limits(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text)


def test_a_whole_number_is_rounded_to_itself():
    assert evaluate(sympy.ceiling(sympy.log(sympy.Symbol("x", real=True), 2)), x=1024) == 10
    assert [evaluate(text) for text in ("ceil(log2(1024))", "floor(log10(1000))", "floor(sqrt(2)^2)")] == [10, 3, 2]


def test_a_logarithm_of_a_large_number_is_within_the_limits():
    assert evaluate("log10(1e200) + log2(2^20)") == 220


def test_the_enclosure_contains_the_value():
    ball = enclose("D", n=1, kappa=0, L="exp(-5000)/2")
    assert ball.contains(5000)
    assert ball.rad() < 1e-30


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("tau", {"constants": LEAKY.sharp, "eta": 1}, "give gamma, m, n, r_0"),
        ("tau", {"gama": 1}, "Did you mean gamma"),
        ("1/eta", {"eta": 0}, "undefined"),
        ("L <= 1", {"L": 0}, "not a number"),
    ],
)
def test_what_is_wrong_is_named(text, values, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, **values)


def test_a_decimal_keeps_all_its_digits():
    assert evaluate("10**25 * (eta - 1)", eta=Decimal("1.0000000000000000000000001")) == 1

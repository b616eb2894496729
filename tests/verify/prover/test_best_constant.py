from fractions import Fraction

import mpmath
import pytest

from verify import InputError, Verdict, best_constant, replay

mp = mpmath.mp.clone()
mp.dps = 40


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "where", "is_least", "value"),
    [
        ("loss(z) - loss(x) - d_loss(x)*(z - x) <= C*loss(x)*(z - x)^2", "abs(z - x) < 1", True, mp.e - 2),
        ("C*x <= sin(x)", "0 <= x <= pi/2", False, 2 / mp.pi),
        ("log((exp(x) + exp(-x))/2) <= C*x^2", (), True, 0.5),
        ("x/(1 + x) < C", "x > 0", True, 1),
        ("-x^2 - 3 <= C", (), True, -3),
        ("log(x) <= x^C", ["x > 0", "C > 0"], True, 1 / mp.e),
        ("log(x) <= C*x^0.01", "x > 0", True, 100 / mp.e),
        ("exp(x) <= 1 + x + x^2", "x <= C", False, mp.findroot(lambda x: mp.exp(x) - 1 - x - x * x, 1.8)),
        ("x + y <= C", "x^2 + y^2 <= 1", True, mp.sqrt(2)),
        ("C <= a + b", ["a*b == 1", "a > 0"], False, 2),
        ("0 <= x^2 + C*x + 1", "C >= 0", False, 2),
        ("log(n) <= C*n", ["n >= 1", "floor(n) == n"], True, mp.log(3) / 3),
        ("floor(t/2) >= C*t", ["t >= 2", "floor(t) == t"], False, Fraction(1, 3)),
        ("2^n >= n^2", ["n >= C", "floor(n) == n"], True, 3),
        ("ceil(x) <= C*x", "x >= 1", True, 2),
        ("floor(C*x) >= 1", "x >= 2", True, 0.5),
        ("floor(x) <= C", ["x <= 2.5", "floor(C) >= -4"], True, 2),
        ("s <= 2*x^2 + C", ["s^2 == (x^2 + 1)*(4*x^2 + 1)", "s >= 0"], True, 1.25),
    ],
)
def test_the_best_constant_is_enclosed(statement, where, is_least, value):
    best = best_constant(statement, "C", where)
    assert best.is_least is is_least
    assert best.low <= Fraction(str(value)) <= best.high
    assert best.high - best.low <= abs(best.high) / 10**6
    assert replay(best.result.proof).confirmed


def test_a_constant_that_is_declared_whole_is_refused():
    with pytest.raises(InputError, match="among the real numbers"):
        best_constant("log(x) <= C*x", "C", ["x > 0", "floor(C) == C"])


def test_where_no_constant_will_do_none_is_given():
    best = best_constant("x^2 <= C*x", "C", "x > 0")
    assert (best.low, best.high) == (10**30, None)
    assert "may be no such constant" in best.detail


@pytest.mark.parametrize(
    ("statement", "where", "verdict", "words"),
    [
        ("0 <= C^2 + x^2", (), Verdict.PROVED, "holds for every C"),
        ("0 <= x^2 + C*x + 1", (), Verdict.REFUTED, "both signs"),
        ("x <= C", ["x < 1", "x > 2"], Verdict.UNTESTED, "No point meets"),
    ],
)
def test_without_a_best_value_the_reason_is_given(statement, where, verdict, words):
    best = best_constant(statement, "C", where)
    assert (best.low, best.high, best.result.verdict) == (None, None, verdict)
    assert words in str(best)


def test_no_constant_is_proved_for_an_undefined_expression():
    best = best_constant("log(x) <= C*x", "C")
    assert best.high is None
    assert "log(x) is undefined" in best.detail


def test_the_constant_must_occur():
    with pytest.raises(InputError, match="K does not occur"):
        best_constant("x <= C", "K")


def test_no_constant_is_promised_where_none_works():
    none = best_constant("x <= C", "C", ["C <= 1", "x <= 2"])
    assert (none.low, none.high, none.result.verdict) == (None, None, "refuted")
    assert str(none) == "No C works: it fails for every one that the premises allow, at x = 2."
    assert str(best_constant("x <= C", "C", ["C < 1", "x < 1"])).startswith("No C was shown to work. If one does,")

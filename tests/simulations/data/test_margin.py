from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sympy import Rational

from simulations.data import margin as margins
from simulations.data import separator
from simulations.data.built_in import builtin, fig4, separable, two_point, xor
from simulations.data.dataset import Dataset
from simulations.data.margin import has_margin, max_margin, norm_bound


def positives(x):
    return Dataset("points", x, np.ones(len(x)))


def dot(a, b):
    return sum(Fraction(p) * Fraction(q) for p, q in zip(a, b, strict=True))


any_floats = arrays(float, st.tuples(st.integers(1, 4), st.integers(1, 3)), elements=st.floats(-1e300, 1e300))


@pytest.mark.parametrize("gamma", ["9/10", "9/100", "25/313", "1e-30", "0.999999999"])
def test_the_two_point_margin_is_exact(gamma):
    data = two_point(gamma)
    margin = max_margin(data)
    assert (margin.gamma, margin.direction.tolist(), norm_bound(data)) == (Rational(gamma), [1, 0], 1)
    assert has_margin(data, margin.direction, margin.gamma)
    assert not has_margin(data, margin.direction, margin.gamma + Rational(1, 10**200))


def test_an_irrational_margin_is_rounded_down():
    assert 0 < sympy.sqrt(2) / 2 - max_margin(two_point("sqrt(2)/2")).gamma < 1e-11


def test_known_margins():
    assert max_margin(fig4()).gamma == Rational(1, 20)
    assert max_margin(positives([[5, 12]])).gamma == 13
    assert float(max_margin(builtin("digits-3v8")).gamma) == pytest.approx(0.0451, abs=5e-5)


@pytest.mark.parametrize("work", [np.inf, 0], ids=["nnls", "interior-point"])
class TestEachSolver:
    @pytest.fixture(autouse=True)
    def solver(self, work, monkeypatch):
        monkeypatch.setattr(separator, "_NNLS_WORK", work)

    @pytest.mark.parametrize(("n", "d"), [(1, 1), (1, 4), (6, 1), (2, 2), (5, 40), (300, 12)])
    @pytest.mark.parametrize("gamma", [1e-5, 0.1, 0.9])
    def test_a_planted_margin_is_found(self, n, d, gamma):
        assert float(max_margin(separable(n, d, gamma, seed=n)).gamma) == pytest.approx(gamma, rel=1e-9, abs=0)

    def test_repeated_points_and_features_change_nothing(self):
        data = separable(10, 3, 0.1)
        repeated = Dataset("repeated", np.tile(data.x, (3, 4)), np.tile(data.y, 3))
        assert float(max_margin(repeated).gamma) == pytest.approx(0.2, rel=1e-9)

    @pytest.mark.parametrize("data", [xor(), positives([[1, 0], [0, 0]]), positives([[1, 0], [-1, 0], [0, 1]])])
    def test_inseparable_data_have_no_margin(self, data):
        assert max_margin(data) is None


@given(any_floats)
def test_a_margin_holds_in_exact_arithmetic(x):
    if margin := max_margin(positives(x)):
        w, gamma = margin.direction, Fraction(margin.gamma.p, margin.gamma.q)
        assert gamma > 0
        assert all(dot(row, w) > 0 and dot(row, w) ** 2 >= gamma**2 * dot(w, w) for row in x)
        assert has_margin(positives(x), w, margin.gamma)


@given(any_floats)
def test_the_norm_bound_holds_and_is_tight(x):
    largest, bound = max(dot(row, row) for row in x), norm_bound(positives(x))
    assert bound == 1 if largest <= 1 else largest <= bound**2 <= largest * (1 + Rational(1, 10**10))


def test_rows_that_tie_for_the_largest_norm_are_not_all_multiplied_out(monkeypatch):
    x = np.random.default_rng(0).normal(size=(200, 30))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    calls = []
    monkeypatch.setattr(margins, "_dot", lambda a, b: calls.append(a) or dot(a, b))
    assert norm_bound(positives(x)) == Rational("1.00000000001")
    assert len(calls) < 20


def test_what_floats_cannot_see():
    assert norm_bound(positives([[1, 1e-200]])) > 1
    assert not has_margin(positives([[0.3]]), [1.0], Rational(3, 10))  # The float 0.3 is below 3/10.
    assert not has_margin(positives([[1e20, -2, -1e20, 1]]), np.ones(4), Rational(1, 10))
    assert has_margin(positives([[1e20, 2, -1e20, -1]]), np.ones(4), Rational(1, 2))


@pytest.mark.parametrize(
    ("direction", "gamma"),
    [([0, 0], 0.01), ([-1, 0], 0.01), ([1, 0], 0), ([1, 0], -1), ([1], 0.01), ([np.nan, 0], 0.01)],
)
def test_a_degenerate_witness_is_rejected(direction, gamma):
    assert not has_margin(two_point(), direction, Rational(gamma))

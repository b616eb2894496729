"""γ is any margin of the data, and `max_margin` is the largest, wherever a claim is judged."""

import json
import runpy

import mpmath
import numpy as np
import pytest
import sympy

import verify
from bounds.errors import InputError
from bounds.symbols.quantity import Enclosed
from simulations.data import margin as margins
from simulations.data.built_in import builtin, fig4, separable, two_point
from simulations.data.margin import largest_margin
from simulations.data.separator import Bracket
from verify.checker.problem_setting import ProblemSetting
from verify.report.script import script
from verify.vocabulary import SEPARABLE, Eq, L, gamma, m, margin, max_margin, r

TURNS = "This turns on γ, which stands for any margin"
ANY, LARGEST = (verify.Claim("c", given=[SEPARABLE, r > 0], then=margin <= bound) for bound in (gamma, max_margin))
DIAGONAL = verify.Dataset("diagonal", [[0.5, 0.25], [-0.25, -0.5]], [1, -1])
"""Its largest margin is 3/√32, along (1, 1)."""


def ends(data):
    value = largest_margin(data, margins.max_margin(data))
    return (value.low, value.high) if isinstance(value, Enclosed) else (value, value)


def linear(data, **options):
    return verify.problem(data, "linear", **{"width": 1, "eta": 1, "start": "zero", **options})


@pytest.mark.parametrize(
    ("data", "right"),
    [
        (DIAGONAL, 3 / sympy.sqrt(32)),
        (fig4(), sympy.Rational(0.05)),
        (two_point(), sympy.Rational(25, 313)),
        (two_point("0.9"), sympy.Rational(9, 10)),
        (verify.Dataset("copies", [[0.5, 0.5]] * 3 + [[0.5, -0.5], [0.5, 0]], [1] * 5), sympy.Rational(1, 2)),
        (verify.Dataset("huge", [[2.0**600, 0], [0, 2.0**600]], [1, -1]), 2**600 / sympy.sqrt(2)),
    ],
    ids=["diagonal", "fig-4", "two-point", "irrational points", "copies", "huge"],
)
def test_the_largest_margin_of_small_data_is_exact(data, right):
    assert [end**2 for end in ends(data)] == [right**2] * 2


def test_that_of_the_digits_is_enclosed_to_many_digits():
    data = builtin("digits-3v8")
    z, w = data.y[:, None] * data.x, margins.max_margin(data).direction
    with mpmath.workdps(200):
        support = mpmath.matrix(z[z @ w < (z @ w).min() * (1 + 1e-9)].tolist())
        weights = mpmath.lu_solve(support * support.T, mpmath.ones(support.rows, 1))
        low, high = (mpmath.mpf(end.p) / end.q for end in ends(data))
        assert min(weights) > 0 and low <= 1 / mpmath.sqrt(sum(weights)) <= high < low + mpmath.mpf("1e-140")


def test_points_that_floats_only_round_are_allowed_for():
    low, high = ends(two_point("pi/4"))
    assert low < sympy.pi / 4 < high < low + 1e-14


@pytest.mark.parametrize("seed", range(5))
def test_a_solver_that_is_wrong_only_widens_the_enclosure(seed, monkeypatch):
    data, rng = separable(12, 4, 0.3, seed), np.random.default_rng(seed)
    weights = rng.standard_normal(12) if seed else np.full(12, np.nan)
    monkeypatch.setattr(margins, "best", lambda z: Bracket(rng.standard_normal(4), weights))
    low, high = ends(data)
    assert low <= 0.3 + 1e-12 and high > 0.3 + 1e-6


@pytest.fixture
def large(monkeypatch, tmp_path):
    """All data count as large, so that their margin is found only to 1%."""
    monkeypatch.setattr(margins, "LARGE_WORK", 0)
    monkeypatch.setattr(margins, "_MOST_ENTRIES", 0)
    monkeypatch.setattr("simulations.data.margin.cache_folder", lambda: tmp_path)
    return separable(60, 6, 0.2, seed=1)


def test_on_large_data_only_gamma_is_passed_by_the_best_direction(large):
    data, (low, high) = large, ends(large)
    assert low < 0.2 - 1e-9 and 0.2 < high < 1.011 * low
    along = np.linalg.lstsq((data.y[:, None] * data.x)[:2], [1, 1])[0]  # The first two points are the support.
    posed = linear(data, start=[along], eta="1e-9")
    any_margin, largest = (verify.check(posed, 1, claim)["c"] for claim in (ANY, LARGEST))
    assert any_margin.verdict == "refuted" and TURNS in any_margin.detail
    assert largest.verdict == "unresolved" and not any(each.certificate for each in largest.violations)


@pytest.mark.parametrize("data", ["separable", "digits-3v8"])
def test_a_run_stays_below_the_largest_margin(data):
    both = verify.Claim("c", given=[r > 0], then=[margin <= max_margin, gamma <= max_margin])
    assert verify.check(linear(data, eta=100), 100, both)["c"].verdict == "held"


def test_inseparable_data_have_none():
    result = verify.check(linear("xor"), 2, verify.Claim("c", then=max_margin <= L))["c"]
    assert result.verdict == "untested" and "max_margin" in result.detail


def test_a_counterexample_says_if_it_turns_on_gamma():
    """Descent follows (1, 1) exactly, and γ is 3/√32 rounded down."""
    report = verify.check(linear(DIAGONAL), 3, ANY)
    (violation,) = report["c"].violations
    assert "γ = 0.530330085889, and the largest is 0.530330085889911" in violation.note
    assert TURNS in report["c"].detail and TURNS in str(report) and TURNS in str(verify.replay(violation.certificate))
    halved = verify.check(linear(DIAGONAL), 3, verify.Claim("c", given=[r > 0], then=margin <= gamma / 2))["c"]
    assert halved.verdict == "refuted" and TURNS not in halved.detail


@pytest.mark.slow
def test_the_search_tells_the_two_apart():
    (any_margin,) = verify.falsify(ANY, activation="linear", trials=3, workers=1)
    (largest,) = verify.falsify(LARGEST, activation="linear", trials=3, workers=1)
    assert any_margin.verdict == "refuted" and TURNS in any_margin.detail
    assert largest.verdict == "held" and 0.99 < largest.tightness < 1


def test_the_search_refutes_a_false_claim_about_the_largest():
    claim = verify.Claim("c", given=[r > 0, Eq(m, 1)], then=margin <= 0.99 * max_margin)
    (result,) = verify.falsify(claim, activation="linear", trials=1, workers=1)
    assert result.verdict == "refuted" and TURNS not in result.detail
    assert all(verify.replay(violation.certificate).confirmed for violation in result.violations)


@pytest.mark.parametrize(("data", "right"), [(DIAGONAL, "0.530330085889911"), ("digits-3v8", "0.0450830920870169")])
def test_a_certificate_and_its_script_have_the_largest(data, right, tmp_path, capsys):
    claim = verify.Claim("c", given=[SEPARABLE], then=max_margin <= L / 100)
    (violation,) = verify.check(linear(data), 1, claim)["c"].violations
    certificate = json.loads(json.dumps(violation.certificate))
    certificate["margin"]["gamma"] = "1/1000"  # Still a margin, and no reason for the largest to change.
    assert verify.replay(certificate).confirmed
    (tmp_path / "it.py").write_text(script(claim, certificate), encoding="utf-8")
    runpy.run_path(str(tmp_path / "it.py"))
    assert f"is False\n  left side  {right}\n" in capsys.readouterr().out


def test_an_excerpt_has_its_own_largest_margin():
    claim, whole = verify.Claim("c", then=max_margin <= L), ProblemSetting.of(linear(DIAGONAL))
    one = whole.anew(linear(verify.Dataset("one", [[0.5, 0.25]], [1])), [claim])
    assert (whole.values[max_margin] ** 2, one.values[max_margin] ** 2) == (
        sympy.Rational(9, 32),
        sympy.Rational(5, 16),
    )


def test_a_stepsize_cannot_be_an_enclosure():
    with pytest.raises(InputError, match="Use gamma"):
        verify.check(linear("separable", eta="1/max_margin"), 1, LARGEST)
    with pytest.raises(InputError, match="Use gamma"):
        verify.falsify(LARGEST, stepsize="1/max_margin")


def test_a_users_own_quantity_of_that_name_keeps_its_meaning():
    """Releases that lacked the name let users define it, and their certificates must replay."""
    claim = verify.Claim("c", then=verify.Defined("max_margin", 10 * gamma) <= L)
    (violation,) = verify.check(linear(DIAGONAL), 1, claim)["c"].violations
    assert violation.lhs.startswith("5.3033") and verify.replay(violation.certificate).confirmed

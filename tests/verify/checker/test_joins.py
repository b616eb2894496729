"""An activation's slope where its cases meet: one value in every engine, in Arb, in `replay` and in the script."""

import re
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

import verify
from bounds.activations import Activation, activation
from simulations.engines import descend
from simulations.engines.chunk import Column
from verify.cli import execute
from verify.report.script import script
from verify.vocabulary import Rational, f_gradient, grad_norm, t

STORED = Path(__file__).parents[2] / "stored"

SLOPES = [
    ("max(z,0)+min(z,0)", 0, 1),
    ("max(z,0)+min(0,exp(z)-1)", 0, 1),
    ("z/(1-exp(-z)) if z != 0 else 1", 0, 1 / 2),
    ("(z-2)/(1-exp(2-z)) if z != 2 else 1", 2, 1 / 2),
    ("z if z != 0 else 0", 0, 1),
    ("(z if z^3 > 0 else 0) + (z if z^3 < 0 else 0)", 0, 1),
    ("z + z*sqrt(abs(z))", 0, 1),
    ("max(z^3,0)^(1/3) - max(-z^3,0)^(1/3)", 0, 1),
    # Kinks, where the slope is that on the left.
    ("max(z,0)+min(z,0)/2", 0, 1 / 2),
    ("z if z >= 0 else z/4", 0, 1 / 4),
    ("z*(1 if z >= 0 else 1/4)", 0, 1 / 4),
    ("z if max(z,0) > 0 else z/4", 0, 1 / 4),
    ("2*z + sqrt(z^2)", 0, 1),
    ("2*z + abs(sin(z))", 0, 1),
    ("2*z + sqrt(max(z^2, 0))", 0, 1),
    ("z + max(softplus(z), log(2))", 0, 1),
    ("z/4 + max(-1, min(1, z))", -1, 1 / 4),
    ("z/4 + max(-1, min(1, z))", 1, 5 / 4),
    ("max(z/4, z/2, 2*z - 3)", 2, 1 / 2),
    ("z/4 + sqrt(max(z, 0))", 0, 1 / 4),
]


def at_the_join(formula, join, scale=1):
    """One neuron on the point 1, so that ‖∇f‖ is |φ′|."""
    one = verify.Dataset("one", [[1.0]], [1])
    return verify.problem(one, formula, width=1, eta=1, start=[[float(join)]], scale=scale)


@pytest.mark.parametrize("engine", ["numpy", "torch", "gram"])
@pytest.mark.parametrize(("formula", "join", "slope"), SLOPES)
def test_every_engine_takes_the_slope(formula, join, slope, engine):
    assert_steps_by(formula, join, slope, engine)


@pytest.mark.parametrize(("formula", "join", "slope"), [SLOPES[index] for index in (1, 2, 8)])
def test_so_does_the_compiled_one(formula, join, slope):
    assert_steps_by(formula, join, slope, "numba")


def assert_steps_by(formula, join, slope, engine):
    ((chunk,),) = descend([at_the_join(formula, join)], 1, engine=engine)
    pull = 1 / (1 + np.exp(chunk.rows[Column.MIN_MARGIN, 0]))
    assert chunk.weights(np.array([1])).item() == pytest.approx(join + slope * pull, rel=1e-14)


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize(("formula", "join", "slope"), SLOPES)
def test_arb_and_the_script_take_it_too(formula, join, slope, scale, capsys):
    claim = verify.Claim("flat", given=[t <= 0], then=f_gradient <= Rational(1, 100))
    (violation,) = verify.check(at_the_join(formula, join, scale), 1, claim)["flat"].violations
    assert float(violation.lhs) == scale * slope
    assert verify.replay(violation.certificate).confirmed
    with mpmath.workdps(15):  # The script sets mpmath's own precision.
        exec(script(claim, violation.certificate), {})
    assert float(re.search(r"left side +(\S+)", capsys.readouterr().out)[1]) == scale * slope


def test_a_leaky_relu_from_zero_refutes_nothing(tmp_path, capsys):
    line = "check --data two-point --activation max(z,0)+min(z,0)/2 --width 2 --eta 1 --start zero --steps 100 --out"
    assert execute([*line.split(), str(tmp_path)]) == 0
    assert "lem-C.1/gradient,held" in (tmp_path / "claims.csv").read_text(encoding="utf-8")


def test_a_stored_certificate_that_rests_on_a_slope_of_neither_side_is_rejected():
    outcome = verify.replay(STORED / "rejected-1" / "lem-C.1_gradient.json")
    assert (outcome.confirmed, outcome.lines) == (False, ("at step 0 of its run, the conclusion holds",))


@pytest.mark.parametrize(("name", "kink"), [("right-slope", "0"), ("inner-slopes", "-1"), ("unsolved-kink", "1")])
def test_one_that_rests_on_the_other_side_stands_and_says_so(name, kink):
    outcome = verify.replay(STORED / "certificates-1" / f"{name}.json")
    assert outcome and f"At z = {kink} its run takes the slope on the right" in str(outcome)


def with_the_slope(formula, join, slope):
    """A certificate that ‖∇f‖ is not small at a join, with its side changed to this slope."""
    claim = verify.Claim("flat", given=[t <= 0], then=f_gradient <= Rational(1, 100))
    (violation,) = verify.check(at_the_join(formula, join), 1, claim)["flat"].violations
    return {**violation.certificate, "lhs": str(slope)}


@pytest.mark.parametrize(
    ("formula", "join", "right"),
    [("z if z >= 0 else z/4", 0, 1), ("z if z^2 <= 1 else z^3", -1, 1), ("z/4 + abs(z - 1/2)", 0.5, 1.25)],
)
def test_only_the_first_format_leaves_the_side_to_its_numbers(formula, join, right):
    certificate = with_the_slope(formula, join, right)
    assert not verify.replay(certificate) and not verify.replay(certificate | {"format": 3})
    assert verify.replay(certificate | {"format": 1})
    assert verify.replay(certificate | {"right_slope_at": [str(join)]})
    assert not verify.replay(certificate | {"right_slope_at": [str(join + 4)]})


def test_a_certificate_of_the_first_format_with_the_slope_on_the_left_keeps_it():
    outcome = verify.replay(with_the_slope("z if z >= 0 else z/4", 0, 0.25) | {"format": 1})
    assert outcome and "on the right" not in str(outcome)


def test_a_limit_that_sympy_gets_wrong_refutes_nothing(monkeypatch):
    monkeypatch.setattr(sympy, "limit", lambda *_: sympy.Integer(7))
    phi = Activation("a wrong limit", activation("z/(1-exp(-z)) if z != 0 else 1").expr)
    result = verify.check(at_the_join(phi, 0), 1, verify.Claim("gentle", given=[t <= 0], then=f_gradient <= 1))[
        "gentle"
    ]
    assert (phi.limits, result.verdict) == ({0: 7}, "unresolved")


def test_a_case_is_not_chosen_by_floats():
    """sympy takes log(1 + e⁻⁸⁰⁰) for 0."""
    claim = verify.Claim("flat", then=f_gradient <= 0)
    assert verify.check(at_the_join("z*max(log(1+exp(-800)), 0)", 1), 1, claim)["flat"].verdict == "refuted"


def test_nor_is_an_identity():
    tiny = sympy.Max(sympy.log(1 + sympy.exp(-800 * t)), 0, evaluate=False)
    claim = verify.Claim("positive", given=[t >= 1], then=sympy.Lt(0, tiny, evaluate=False))
    assert verify.check(at_the_join("z", 0), 1, claim)["positive"].verdict == "held"


def test_a_point_without_a_slope_ends_the_run():
    result = verify.check(at_the_join("sqrt(abs(z))", 0), 5, "lem-C.1/order")["lem-C.1/order"]
    assert "overflowed at step 0" in result.detail


def test_a_side_is_given_only_the_digits_that_are_known():
    """Arb cannot tell that softplus(0) is log 2, so it encloses both slopes."""
    posed = verify.problem("two-point", "max(softplus(z) - log(2), z/4)", width=2, eta=1, start="zero")
    (violation,) = verify.check(posed, 1, verify.Claim("steep", then=grad_norm >= 1))["steep"].violations
    assert float(violation.rhs) == pytest.approx(0.0231302, abs=10.0 ** -(len(violation.rhs) - 3))
    assert verify.replay(violation.certificate).confirmed


def test_an_altered_certificate_with_nested_cases_is_rejected(monkeypatch):
    monkeypatch.setattr("verify.jobs.replay._REWRITING_SECONDS", 0.2)
    posed = at_the_join("abs(abs(abs(abs(abs(z-1)-1)-1)-1)-1)", 0)
    (violation,) = verify.check(posed, 1, verify.Claim("steep", then=grad_norm >= 1))["steep"].violations
    for version in (1, violation.certificate["format"]):
        assert not verify.replay({**violation.certificate, "format": version, "rhs": "0.9"}).confirmed


def test_a_slope_that_cancels_in_floats_is_noticed_in_a_run_too_large_to_follow(monkeypatch):
    for budget in ("FOLLOWING_BUDGET", "SEEKING_BUDGET"):
        monkeypatch.setattr(f"verify.checker.tally.{budget}", 0)
    posed = verify.problem("two-point", "z/(1-exp(-z)) if z != 0 else 1", width=2, eta=1e-10, start="zero")
    claim = verify.Claim("far", given=[t >= 5], then=verify.vocabulary.r >= 1e-7)
    assert verify.check(posed, 5, claim)["far"].verdict != "held"

"""No setting gives a constant a sign that derivations rule out: α, γ, b, η > 0, and ρ, β, κ, β̃, C ≥ 0."""

from dataclasses import replace

import pytest

import verify
from verify import Constants, InputError
from verify.checker.problem_setting import ProblemSetting
from verify.own.declared import declared_values
from verify.vocabulary import alpha, beta, beta_tilde, kappa, rho, slope

PROBLEM = verify.problem("two-point", "linear", width=2, eta=1)
SHARP = Constants(1, 1, 0, 0)


@pytest.mark.parametrize("value", [0, -1, "log(2) - 1"])
def test_an_alpha_that_is_not_positive_has_no_value(value):
    constants = replace(SHARP, alpha=value)
    assert alpha not in ProblemSetting.of(PROBLEM, constants).values
    report = verify.check(PROBLEM, 3, ["lem-B.2", verify.Claim("sign", then=alpha > 0)], constants=constants)
    assert [result.verdict for result in report] == ["untested", "untested"]


@pytest.mark.parametrize("name", ["slope", "beta", "kappa"])
def test_a_negative_bound_is_refused_wherever_it_is_stated(name):
    constants = replace(SHARP, **{name: "-1e-400"})
    listed = verify.problem("two-point", replace(PROBLEM.network.activation, sharp=constants), width=2, eta=1)
    for attempt in (
        lambda: verify.check(PROBLEM, 3, constants=constants),
        lambda: verify.check(listed, 3),
        lambda: verify.Recorder(PROBLEM, constants=constants),
        lambda: verify.sweep("two-point", "linear", width=2, eta=1, constants=constants, workers=1),
    ):
        with pytest.raises(InputError, match=f"{name} bounds an absolute value"):
            attempt()


def test_a_bound_may_be_zero():
    values = ProblemSetting.of(verify.problem("xor", "3", width=2, eta=1), Constants(None, 0, 0, 3)).values
    assert [values[symbol] for symbol in (slope, rho, beta_tilde, beta, kappa)] == [0, 0, 0, 0, 3]


@pytest.mark.parametrize(
    ("name", "value"), [("gamma", 0), ("gamma", -1), ("stepsize", 0), ("rho", -1), ("beta", -1), ("kappa", -1)]
)
def test_a_log_or_a_model_cannot_declare_the_wrong_sign(name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        declared_values(**{name: value})


def test_a_logged_stepsize_must_be_positive():
    with pytest.raises(InputError, match="stepsize must be positive"):
        verify.check_log({"step": [0, 1], "loss": [0.7, 0.6], "stepsize": [0, 0]})


@pytest.mark.parametrize("wrong", [{"eta": 0}, {"stepsize": -1}, {"eta": 1, "scale": 0}, {"eta": 1, "scale": -1}])
def test_a_problem_has_a_positive_stepsize_and_scale(wrong):
    with pytest.raises(InputError, match="must be positive"):
        verify.problem("xor", width=2, **wrong)

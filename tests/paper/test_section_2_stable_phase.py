"""Theorem 2.2: the stable phase, which begins once the risk is below a threshold.

S4 is L ≤ 1/(η̃(2ρ² + β)). S5 is L ≤ min(1/(2n e^(κ+2)), 1/(η̃(4ρ² + 2β))). Step s is the first that meets S5, and
k = t − s. γ̄ is the normalized margin, γᶜ the modified one, and r = ‖w‖.
"""

import pytest
from drawn import ANY, GENTLE, JUST_BELOW_S4, JUST_BELOW_S5, SETTLING
from harness import all_held, assert_held, search
from hypothesis import strategies as st

import verify
from verify.strategies import activations, datasets, problems, stepsizes

WIDE_DATA = datasets(separable=True, margin=0.3)
NOT_LEAKY = st.sampled_from(["softplus", "gelu", "silu", "huber"])  # A bounded φ seldom meets S5, or never.

# Large steps on separable data meet S5 soon.
STABLE = problems(data=WIDE_DATA, activation=activations(leaky=True), stepsize=stepsizes(30, 1e6))
# The theorem itself asks for neither a leaky activation nor separable data.
FLAT = problems(data=WIDE_DATA, activation=NOT_LEAKY, stepsize=stepsizes(30, 1e6))
XOR = st.builds(
    verify.problem,
    st.just("xor"),
    NOT_LEAKY,
    width=st.integers(12, 20),
    eta=stepsizes(30, 300),
    seed=st.integers(0, 99),
)
# Moderate steps leave the risk several decades to fall through. While w turns, t·L drifts by a factor of up to about
# 1/γ². That is within the Θ but bends a fitted exponent, to −0.85 at γ = 0.33, so the margin here is wide.
STEADY = problems(data=datasets(separable=True, margin=0.9), activation="leaky-softplus", stepsize=stepsizes(1, 100))

THEOREM_AND_RATES = ["thm-2.2", "lem-A.14", "lem-A.15/upper", "lem-A.15/lower"]


@pytest.mark.parametrize("claim", ["thm-2.2/descent"])
def test_from_s4_on_the_risk_never_rises(claim):
    """ΔL ≤ 0."""
    assert_held(claim, ANY | STABLE | SETTLING, towards=JUST_BELOW_S4)


@pytest.mark.parametrize("claim", ["thm-2.2/norm"])
def test_from_s5_on_the_norm_never_falls(claim):
    """Δr² ≥ 0."""
    assert_held(claim, STABLE | SETTLING, towards=JUST_BELOW_S5)


@pytest.mark.parametrize(
    "claim",
    [
        "thm-2.2/margin",  # γᶜ never falls
        "thm-2.2/approximation",  # γᶜ ≤ γ̄ ≤ γᶜ(1 + c/log(1/L))
        "thm-2.2/approximation-printed",  # the same with the larger c of the paper's proof
        "thm-2.2/bounded",  # γᶜ ≤ B₀
        "thm-2.2/risk-rate",  # L = Θ(1/t): 1/(1/L_s + 3η̃ρ²k) ≤ L ≤ 2/(η̃(γᶜ_s)²k)
        "thm-2.2/norm-rate",  # r = Θ(log t): log((1/L_s + η̃(γᶜ_s)²k/2)/n)/(2B₀) ≤ r ≤ log(1/L_s + 3η̃ρ²k)/γᶜ_s
    ],
)
def test_from_s5_on(claim):
    assert_held(claim, GENTLE | STABLE | SETTLING, steps=40)


@pytest.mark.parametrize("strategy", [FLAT, XOR], ids=["flat", "xor"])
def test_the_stable_phase_needs_neither_a_leaky_activation_nor_separable_data(strategy):
    """Steered by the tightness of the claim that γᶜ never falls."""

    def score(problem):
        report = verify.check(problem, 100, THEOREM_AND_RATES)
        return report["thm-2.2/margin"].tightness if all_held(report) else None

    search(strategy, score, name="the stable phase", examples=16)


def test_the_phases_come_in_order():
    """The risk rises for the last time, then it meets S4, and then S5. Steered towards a late last rise."""

    def last_rise(problem):
        report = verify.check(problem, 50, "thm-2.2/descent")
        marks = report.runs[0].marks
        assert all_held(report) == ("S4" in marks)
        if "last rise" not in marks or "S5" not in marks:
            return None
        assert marks["last rise"] <= marks["S4"] <= marks["S5"] <= marks["tau"]
        return marks["last rise"]

    search(SETTLING, last_rise, name="the thresholds", examples=20)


def test_the_fitted_rates_are_one_over_t_and_log_t():
    """Over 10,000 steps L is a power of t with exponent −1, and r is affine in log t. Steered away from −1."""

    def error(problem):
        report = verify.check(problem, 10_000, THEOREM_AND_RATES, engine="numba")
        risk, norm = report.runs[0].fits or (None, None)
        if not (all_held(report) and risk and risk.value and norm.value):
            return None
        assert risk.value == pytest.approx(-1, abs=0.1)
        assert 0 < norm.uncertainty < norm.value / 2
        return abs(risk.value + 1)

    search(STEADY, error, name="the fitted rates", examples=14)

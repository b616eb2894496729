"""Corollary 4.2 and Appendix D: a large stepsize gives a risk of O(1/T²). Theorem 4.3: a monotone run does not.

K = 256(1 + 4κ)/(αγ)², c₁ = 4e^(κ+2) and c₂ = 8 + 4β̃. The corollary takes η = T/(Kc₂), for a budget of T steps that
is at least K·max(c₁n, 4c₂², 2c₂‖w₀‖/√m). Appendix D trains b·f, with bκ for κ, β̃/b for β̃, bw₀ for w₀ and b²η for η.
"""

import numpy as np
import pytest
import sympy
from drawn import OSCILLATING, wedges
from harness import assert_held, assert_proved, assert_refuted, judge, search
from hypothesis import strategies as st
from sympy import Rational

import verify
from verify.strategies import activations, datasets, starts, stepsizes, widths

# The data of Theorem 4.3, with γ = 25/313, from w₀ = 0. The larger steps raise the risk.
TWO_POINTS = st.builds(
    verify.problem,
    st.just("two-point"),
    activations(leaky=True),
    width=widths(),
    start=st.just("zero"),
    eta=stepsizes(1e-3, 100),
)

# Separable data, and a network that is scaled up or down.
SCALED = st.builds(
    verify.problem,
    datasets(separable=True),
    activations(leaky=True),
    width=widths(),
    eta=stepsizes(1e-3, 1e4),
    scale=st.sampled_from([Rational(1, 8), Rational(1, 2), 2, 8]),
)


@st.composite
def accelerated(draw, scales):
    """A problem with exactly the corollary's stepsize, and its budget: the least one, or up to an eighth more.

    The budget is 65,536/(αγ)² steps or more, so the margin is kept wide, and these runs do not oscillate.
    """
    phi, m, b = draw(activations(leaky=True)), draw(widths()), draw(scales)
    data, start = draw(wedges(14 / 16, 15 / 16)), draw(starts(m, 2))
    spare = Rational(draw(st.integers(0, 2)), 16)

    gamma = Rational(data.y[0] * data.x[0, 0])
    alpha, kappa, beta = phi.sharp.alpha, b * phi.sharp.kappa, phi.sharp.beta / b
    K, c1, c2 = 256 * (1 + 4 * kappa) / (alpha * gamma) ** 2, 4 * sympy.exp(kappa + 2), 8 + 4 * beta
    least = K * max(c1 * len(data.y), 4 * c2**2, 2 * c2 * b * np.linalg.norm(start) / np.sqrt(m))
    budget = int(sympy.ceiling((1 + spare) * least))
    return verify.problem(data, phi, width=m, eta=budget / (b**2 * K * c2), start=start, scale=b), budget


@pytest.mark.slow
@pytest.mark.parametrize("claim", ["cor-4.2/budget"])
def test_the_transition_comes_within_half_the_budget(claim):
    """τ ≤ T/2."""
    assert_proved(claim)


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [
        "cor-4.2/budget-printed",  # τ ≤ T/2, where τ has c₁η for c₂η
        "app-D/potential-printed",  # the bound on the mean of G has log Z, and lacks an αγ
    ],
)
def test_the_errata(claim):
    assert_refuted(claim)


@pytest.mark.parametrize(
    "claim",
    [
        "app-D/mean-risk",  # Theorem 3.2's bound, with log Z/b for log Z and bη for η
        "app-D/potential-repaired",  # Lemma C.3's bound, likewise
    ],
)
def test_a_scaled_network_at_any_stepsize(claim):
    assert_held(claim, SCALED | OSCILLATING)


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [
        "cor-4.2/risk-printed",  # L ≤ 8Kc₂/(αγT)² at step T
        "cor-4.2/risk",  # half of that
    ],
)
def test_the_risk_at_the_end_of_the_budget(claim):
    search(accelerated(scales=st.just(1)), lambda run: judge(claim, *run), name=claim, examples=14)


@pytest.mark.slow
@pytest.mark.parametrize("claim", ["app-D/rescaling"])
def test_acceleration_survives_scaling_the_network(claim):
    """The same bound for b·f, with its own constants."""
    scales = st.sampled_from([Rational(1, 2), 2, Rational(1, 4)])
    search(accelerated(scales), lambda run: judge(claim, *run), name=claim, examples=14)


@pytest.mark.parametrize(
    "claim",
    [
        "thm-4.3/printed",  # while the risk has not risen, L ≥ c₀/t, for a c₀ that is free of η
        "thm-4.3/stepsize",  # if the first step lowers the risk, η ≤ c₃
        "thm-4.3/risk",  # while the risk has not risen, L ≥ L₀/(1 + t(exp(ηL₀) − 1))
    ],
)
def test_a_monotone_run_is_slow(claim):
    assert_held(claim, TWO_POINTS)

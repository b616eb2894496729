"""Appendix A: the lemmas behind Theorem 2.2.

ℓ is the logistic loss, ψ = −log ℓ, and ι is the inverse of ψ. q is the least margin, r = ‖w‖, v = −⟨∇L, w⟩ and
D = −log(2n e^κ L). The margins are γ̄ = q/r, γᵃ = −log(L)/r, γᵇ = D/r and γᶜ = exp(Φ(L))/r. Δ is the change over
one step, s is the first step that meets S5, and k = t − s.
"""

import pytest
from drawn import ANY, GENTLE, JUST_BELOW_S4, SETTLING
from harness import assert_held, assert_proved
from hypothesis import strategies as st

from verify.strategies import activations, datasets, problems, stepsizes

# Large steps on separable data soon bring the risk low, if φ is unbounded.
UNBOUNDED = activations(leaky=True) | st.sampled_from(["softplus", "gelu", "silu", "huber"])
LOW_RISK = problems(data=datasets(separable=True, margin=0.3), activation=UNBOUNDED, stepsize=stepsizes(30, 1e6))


@pytest.mark.parametrize(
    "claim",
    [
        "lem-A.2/lower-printed",  # the next, if |z − x| < 1
        "lem-A.2/lower",  # ℓ(z) ≥ ℓ(x) + ℓ′(x)(z − x)
        "lem-A.2/upper",  # ℓ(z) ≤ ℓ(x) + ℓ′(x)(z − x) + 2ℓ(x)(z − x)², if |z − x| < 1
        "lem-A.4/inverse",  # ℓ = exp(−ψ), ψ(ι(x)) = x and ψ′(ι(x))ι′(x) = 1
        "lem-A.4/monotone",  # ℓ′ < 0, ψ′ > 0 and ι′ > 0
        "lem-A.4/growth",  # xψ′(x) increases for x > 0
        "lem-A.5",  # ι(x)/ι′(x) ≥ x + log log 2
        "lem-A.11",  # Φ″ ≥ 0 below 1/(2n e^(κ+2))
        "lem-A.13/potential",  # −Φ′(L) ≥ (1 + 1/(2D))/((1 − (2ρ² + β)η̃L)LD), under S5
        "lem-A.15/iota",  # ι(x) ≥ x/2 for x ≥ 0.6
    ],
)
def test_in_real_variables(claim):
    assert_proved(claim)


@pytest.mark.parametrize(
    "claim",
    [
        "fact-A.1/printed",  # Δf ≤ ⟨∇f, Δw⟩ + β‖Δw‖²/2
        "fact-A.1",  # |Δf − ⟨∇f, Δw⟩| ≤ β‖Δw‖²/2
        "lem-A.3/gradient",  # ‖∇L‖ ≤ ρL
        "lem-A.6",  # q ≥ ι(log(1/L) − log n)
    ],
)
def test_at_any_weights(claim):
    assert_held(claim, ANY)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-A.3/lower",  # −ΔL ≤ η̃(1 + βη̃L)‖∇L‖²
        "lem-A.3/upper",  # −ΔL ≥ η̃(1 − (2ρ² + β)η̃L)‖∇L‖²
    ],
)
def test_a_small_step_follows_the_gradient_flow(claim):
    """A step is small if L ≤ 1/(η̃ρ²)."""
    assert_held(claim, ANY | LOW_RISK)


@pytest.mark.parametrize("claim", ["lem-A.3/descent"])
def test_below_s4_a_step_does_not_raise_the_risk(claim):
    """ΔL ≤ 0 if L ≤ 1/(η̃(2ρ² + β))."""
    assert_held(claim, ANY | LOW_RISK, towards=JUST_BELOW_S4)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-A.7",  # v ≥ LD, if D ≥ 0
        "lem-A.7/sign",  # LD ≥ 0, likewise
        "lem-A.8/printed",  # the next two, if L ≤ min(1/(2n e^κ), 1/(η̃(4ρ² + 2β)))
        "lem-A.8/lower",  # Δr² ≥ 2η̃v ≥ 0, if D > 0 and the step is small
        "lem-A.8/upper",  # Δr² ≤ 2η̃v(1 + 1/(2D)), likewise
        "lem-A.9/risk",  # q ≤ −log L ≤ log 2n + q, if L ≤ 1/(2n)
        "lem-A.9/lower",  # γ̄ ≤ γᵃ, likewise
        "lem-A.9/upper",  # γᵃ ≤ γ̄ + log(2n)/r, likewise
        "lem-A.10/order",  # γᶜ ≤ γᵇ ≤ γ̄, if D ≥ 2
        "lem-A.10/ratio",  # γ̄ ≤ γᶜ(1 + c/log(1/L)), likewise
        "lem-A.10/ratio-printed",  # the same with the larger c of the paper's proof
        "lem-A.13/margin",  # Δlog γᶜ ≥ (r²‖∇L‖²/v² − 1)·Δlog r, under S5
    ],
)
def test_at_low_risk(claim):
    assert_held(claim, GENTLE | LOW_RISK | SETTLING)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-A.12",  # γᶜ ≤ γᵇ ≤ γᵃ ≤ B₀ = ρ + (κ + log 2n)/r_s
        "lem-A.12/printed",  # the same with γ̄ + log(2n)/r before B₀, from the first step that meets Lemma A.8's premise
        "lem-A.13/printed",  # ΔL ≤ 0, v ≥ LD ≥ 0, Δr² ≥ 2η̃v, and γᶜ rises
        "lem-A.14/lower",  # L ≥ 1/(1/L_s + 3η̃ρ²k)
        "lem-A.14/upper",  # L ≤ 2/(η̃(γᶜ_s)²k)
        "lem-A.15/upper",  # r ≤ log(1/L_s + 3η̃ρ²k)/γᶜ_s
        "lem-A.15/lower",  # r ≥ log((1/L_s + η̃(γᶜ_s)²k/2)/n)/(2B₀)
    ],
)
def test_from_s5_on(claim):
    assert_held(claim, GENTLE | LOW_RISK | SETTLING, steps=40)

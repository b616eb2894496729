"""Appendix C: the lemmas behind Theorem 4.1.

G and F are the means of −ℓ′(q_i) and of exp(−q_i). w̄* stacks a_j w*, Z = γ²ηt and B = (√2 + 2(log Z + κ)/α + η)/γ.
"""

import pytest
from harness import assert_held
from wedges import wedges

from verify.strategies import activations, datasets, problems, stepsizes

LEAKY = activations(leaky=True)

# Up to 8 points, separable or not, any built-in activation, up to 6 neurons, and η̃ from 0.001 to 10⁶.
ANY = problems()
# Margins down to 0.01.
SEPARABLE = problems(data=datasets(separable=True), activation=LEAKY)
# Steps that are large enough for Z to pass 1.
LARGE_STEPS = problems(data=datasets(separable=True), activation=LEAKY, stepsize=stepsizes(1, 1e6))
# Larger steps and a wider margin soon bring the risk low.
LOW_RISK = problems(data=datasets(separable=True, margin=0.3), activation=LEAKY, stepsize=stepsizes(10, 1e6))
# The risk rises and falls for a while, and then settles.
OSCILLATING = problems(data=wedges(1 / 8, 1 / 4), activation=LEAKY, stepsize=stepsizes(1e3, 1e6))


@pytest.mark.parametrize("claim", ["lem-C.1/order"])
def test_on_any_problem(claim):
    """G ≤ L ≤ F."""
    assert_held(claim, ANY)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.1/gradient",  # αγG ≤ √m‖∇L‖ ≤ G
        "lem-C.3/perceptron",  # the mean of G ≤ ⟨w_t − w₀, w̄*⟩/(mαγηt)
    ],
)
def test_on_separable_data(claim):
    assert_held(claim, SEPARABLE | OSCILLATING)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.2",  # ‖w_t‖ ≤ √m·B + ‖w₀‖
        "lem-C.3/bound",  # the mean of G ≤ (B + 2‖w₀‖/√m)/(αγηt)
    ],
)
def test_once_z_reaches_1(claim):
    assert_held(claim, LARGE_STEPS | OSCILLATING)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.1/reverse",  # F ≤ 2G, if G ≤ 1/(2n)
        "lem-C.4",  # L ≤ 2/(α²γ²η(t − s)) after the first step s that meets S5
    ],
)
def test_at_low_risk(claim):
    assert_held(claim, LOW_RISK | OSCILLATING)

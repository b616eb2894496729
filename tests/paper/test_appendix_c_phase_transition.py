"""Appendix C: the lemmas behind Theorem 4.1.

G and F are the means of −ℓ′(q_i) and of exp(−q_i). w̄* stacks a_j w*, Z = γ²ηt and B = (√2 + 2(log Z + κ)/α + η)/γ.
"""

import pytest
from drawn import ANY, LARGE_STEPS, LEAKY, SEPARABLE, SETTLING
from harness import assert_held, assert_refuted

from verify.strategies import datasets, problems, stepsizes

# Larger steps and a wider margin soon bring the risk low.
LOW_RISK = problems(data=datasets(separable=True, margin=0.3), activation=LEAKY, stepsize=stepsizes(10, 1e6))


@pytest.mark.parametrize("claim", ["lem-C.1/order"])
def test_on_any_problem(claim):
    """G ≤ L ≤ F."""
    assert_held(claim, ANY)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.1/gradient",  # αγG ≤ √m‖∇L‖ ≤ G
        "lem-C.3/perceptron",  # the mean of G ≤ ⟨w_t − w₀, w̄*⟩/(mαγηt)
        "lem-C.3/norm",  # ⟨w_t − w₀, w̄*⟩ ≤ √m‖w_t‖ − ⟨w₀, w̄*⟩
        "lem-C.2/repaired",  # ‖w_t‖ ≤ √m·N/γ + 2‖w₀‖, for N = 2 + 8(max(log Z, 0) + κ)/α + 4η
        "lem-C.3/bound-repaired",  # the mean of G ≤ N/(αZ) + 3‖w₀‖/(αγηt)
    ],
)
def test_on_separable_data(claim):
    assert_held(claim, SEPARABLE | SETTLING)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.2",  # ‖w_t‖ ≤ √m·B + ‖w₀‖
        "lem-C.3/bound",  # the mean of G ≤ (B + 2‖w₀‖/√m)/(αγηt)
    ],
)
def test_once_z_reaches_1(claim):
    assert_held(claim, LARGE_STEPS | SETTLING)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.1/reverse",  # F ≤ 2G, if G ≤ 1/(2n)
        "lem-C.4",  # L ≤ 2/(α²γ²η(t − s)) after the first step s that meets S5
    ],
)
def test_at_low_risk(claim):
    assert_held(claim, LOW_RISK | SETTLING)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-C.2/printed",  # N has log Z, so it is negative for small Z
        "lem-C.3/bound-printed",  # likewise
        "lem-C.4/printed",  # L ≤ 2/(α²γ²(t − s)) lacks a 1/η
    ],
)
def test_the_errata(claim):
    assert_refuted(claim)

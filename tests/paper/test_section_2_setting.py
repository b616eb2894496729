"""Section 2 and Example 2.1: the networks and activations that meet Assumption 1.

The assumption is that ‖∇f‖ ≤ ρ, that ∇f is β-Lipschitz, and that |f − ⟨∇f, w⟩| ≤ κ.
"""

import pytest
from drawn import ANY
from harness import assert_held, assert_proved, assert_refuted

from verify.strategies import problems

SIGMOID = problems(activation="sigmoid")


@pytest.mark.parametrize("claim", ["sec-2/two-layer"])
def test_a_two_layer_network_meets_assumption_1(claim):
    """ρ = sup|φ′|/√m, β = β̃/m, and κ is the activation's."""
    assert_held(claim, ANY)


@pytest.mark.parametrize("claim", ["sec-2/sigmoid-floor"])
def test_a_sigmoid_network_stays_above_a_floor(claim):
    """L ≥ ℓ(1), so it never meets S5."""
    assert_held(claim, SIGMOID)


@pytest.mark.parametrize(
    "claim",
    [
        "ex-2.1/gelu-rho",  # |φ′| ≤ 1 + e^(−1/2)/√(2π)
        "ex-2.1/gelu-beta",  # |φ″| ≤ 2
        "ex-2.1/gelu-kappa-repaired",  # |φ − zφ′| ≤ 2/(e√(2π))
        "ex-2.1/softplus-rho",  # |φ′| ≤ 1
        "ex-2.1/softplus-beta",  # |φ″| ≤ 1
        "ex-2.1/softplus-kappa",  # |φ − zφ′| ≤ log 2
        "ex-2.1/silu-rho",  # |φ′| ≤ 2
        "ex-2.1/silu-beta",  # |φ″| ≤ 4
        "ex-2.1/silu-kappa",  # |φ − zφ′| ≤ 1
        "ex-2.1/huber-rho",  # |φ′| ≤ 1, for every h > 0
        "ex-2.1/huber-beta",  # φ′ is 1/h-Lipschitz
        "ex-2.1/huber-kappa",  # |φ − zφ′| ≤ h/2
    ],
)
def test_the_constants_of_an_activation(claim):
    assert_proved(claim)


@pytest.mark.parametrize("claim", ["ex-2.1/gelu-kappa"])
def test_the_printed_kappa_of_gelu_is_too_small(claim):
    """|φ − zφ′| ≤ e^(−1/2)/√(2π) fails near z = √2."""
    assert_refuted(claim)

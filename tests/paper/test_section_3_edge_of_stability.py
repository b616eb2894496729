"""Section 3: the activations of Example 3.1, and Theorem 3.2 on the mean risk while the risk oscillates.

Assumption 2 is that 0 < α ≤ φ′ ≤ 1, that φ′ is β̃-Lipschitz, and that |φ − zφ′| ≤ κ. Assumption 3 is that a plane
through 0 separates the data by γ. Z = γ²ηt.
"""

import pytest
from drawn import OSCILLATING, SEPARABLE
from harness import assert_held, assert_proved, assert_refuted


@pytest.mark.parametrize("claim", ["thm-3.2"])
def test_the_mean_risk_falls_at_every_stepsize(claim):
    """The mean of L over t steps is at most (1 + 8 log²Z/α² + 8κ²/α² + η²)/Z + ‖w₀‖²/(mηt)."""
    assert_held(claim, SEPARABLE | OSCILLATING, steps=50)


@pytest.mark.parametrize(
    "claim",
    [
        # φ = cz + (1 − c)·GELU(z)/4
        "ex-3.1/leaky-gelu-alpha",  # φ′ ≥ 1/4
        "ex-3.1/leaky-gelu-slope",  # φ′ ≤ 1
        "ex-3.1/leaky-gelu-beta",  # |φ″| ≤ 1
        "ex-3.1/leaky-gelu-kappa",  # |φ − zφ′| ≤ 1
        # φ = cz + (1 − c)·softplus(z)/4
        "ex-3.1/leaky-softplus-alpha",  # φ′ ≥ 1/4
        "ex-3.1/leaky-softplus-slope",  # φ′ ≤ 1
        "ex-3.1/leaky-softplus-beta",  # |φ″| ≤ 1
        "ex-3.1/leaky-softplus-kappa",  # |φ − zφ′| ≤ 1
        # φ = cz + (1 − c)·SiLU(z)/4
        "ex-3.1/leaky-silu-alpha",  # φ′ ≥ 1/4
        "ex-3.1/leaky-silu-slope",  # φ′ ≤ 1
        "ex-3.1/leaky-silu-beta",  # |φ″| ≤ 1
        "ex-3.1/leaky-silu-kappa",  # |φ − zφ′| ≤ 1
        # φ = cz + (1 − c)·huber(z)/4, for every h > 0
        "ex-3.1/leaky-huber-alpha",  # φ′ ≥ 1/2
        "ex-3.1/leaky-huber-slope",  # φ′ ≤ 1
        "ex-3.1/leaky-huber-beta",  # φ′ is 1/(4h)-Lipschitz
        "ex-3.1/leaky-huber-kappa",  # |φ − zφ′| ≤ h/2
        # φ = cz + (1 − c)·tanh z
        "ex-3.1/leaky-tanh-alpha",  # φ′ ≥ 1/2
        "ex-3.1/leaky-tanh-slope",  # φ′ ≤ 1
        "ex-3.1/leaky-tanh-beta",  # |φ″| ≤ 1
        "ex-3.1/leaky-tanh-kappa",  # |φ − zφ′| ≤ 1
        # φ = cz + c·sigmoid(z)
        "ex-3.1/leaky-sigmoid-alpha",  # φ′ ≥ 1/2
        "ex-3.1/leaky-sigmoid-slope-repaired",  # φ′ ≤ 1, with 1 − c on the sigmoid
        "ex-3.1/leaky-sigmoid-beta",  # |φ″| ≤ 1
        "ex-3.1/leaky-sigmoid-kappa",  # |φ − zφ′| ≤ 1
    ],
)
def test_the_constants_of_a_leaky_activation(claim):
    """For every z, and every c from 1/2 up to 1."""
    assert_proved(claim)


@pytest.mark.parametrize("claim", ["ex-3.1/leaky-sigmoid-slope"])
def test_the_printed_leaky_sigmoid_is_too_steep(claim):
    """φ′ ≤ 1 fails for φ = cz + c·sigmoid(z) when c > 4/5."""
    assert_refuted(claim)

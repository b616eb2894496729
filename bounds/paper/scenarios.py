"""The runs of `gdverify run`. Between them they meet the premises of every true claim, and refute the others."""

from typing import Any

from bounds.activations import Constants
from bounds.source import Scenario

_LEAKY = "leaky-softplus"


def _accelerated(name: str, purpose: str, margin: str, **options: Any) -> Scenario:
    """A run on two points with the stepsize of Corollary 4.2, by default for its least budget."""
    return Scenario(name, purpose, ("two-point", margin), _LEAKY, 2, "accelerated_eta", start="zero", **options)


def witness(
    name: str, x: list[float], eta: str, steps: int, by_hand: str, start: int = 0, scale: int = 1, alpha: str = "0.99"
) -> Scenario:
    """A run of the linear predictor on numbers that are all labelled 1, with constants of the paper's strict signs."""
    data, constants = ("points", [[point] for point in x], [1] * len(x)), Constants(alpha, 1, "0.01", "0.01")
    return Scenario(name, by_hand, data, "linear", 1, eta, steps, constants, start=[[start]], scale=scale)


# fmt: off
SCENARIOS = (
    Scenario("digits-oscillating", "Both phases on real data", "digits-3v8", _LEAKY, 20, "1e4", 5_000),
    Scenario("digits-monotone", "Real data, the paper's constants", "digits-0v1", _LEAKY, 8, "1000", 3_000, "paper"),
    Scenario("two-point-monotone", "Theorem 4.3's regime", "two-point", _LEAKY, 2, "30", 2_000_000, start="zero"),
    Scenario("two-point-oscillating", "Both phases", "two-point", _LEAKY, 2, "1000", 2_000_000, start="zero"),
    Scenario("xor", "Data that no plane separates", "xor", _LEAKY, 20, "60", 1_000_000),
    Scenario("xor-gelu", "An activation that is not monotone", "xor", "gelu", 12, "30", 4_000, "paper"),
    Scenario("xor-silu", "An activation that is not monotone", "xor", "silu", 8, "30", 4_000),
    Scenario("xor-huber", "An activation with joins", "xor", "huber", 16, "20", 4_000, "paper"),
    Scenario("fig-4-softplus", "A slope that is not bounded below", "fig-4", "softplus", 4, "300", 4_000, "paper"),
    Scenario("sigmoid", "A bounded network, which never meets S5", "separable", "sigmoid", 4, "10", 1_000),
    Scenario("leaky-gelu", "Separable data", ("separable", 16, 4, 0.3), "leaky-gelu", 4, "100", 4_000),
    Scenario("leaky-silu", "Separable data", ("separable", 16, 4, 0.3), "leaky-silu", 3, "30", 4_000, "paper"),
    Scenario("leaky-huber", "Separable data", ("separable", 8, 3, 0.1), "leaky-huber", 4, "300", 4_000),
    Scenario("leaky-tanh", "Separable data", ("separable", 8, 3, 0.5), "leaky-tanh", 5, "3", 4_000),
    Scenario("leaky-sigmoid", "Separable data", ("separable", 8, 3, 0.5), "leaky-sigmoid", 2, "30", 4_000, "paper"),
    Scenario("one-sample", "The linear predictor", ("separable", 1, 2, 0.9), "linear", 1, "1", 4_000),
    Scenario("huge-stepsize", "A risk that falls far below 10⁻³⁰⁸", "two-point", _LEAKY, 2, "1e7", 1_000),
    _accelerated("acceleration", "Corollary 4.2", "0.9", constants="paper"),
    _accelerated("rescaled-down", "Appendix D with b < 1", "0.9", scale="1/4"),
    _accelerated("rescaled-up", "Appendix D with b > 1", "0.9", scale="4"),
    _accelerated("acceleration-oscillating", "Corollary 4.2", "0.09", steps=134_856_852, thorough=True),
)
# fmt: on

_TINY_STEP = witness("tiny-step", [1], "0.1", 1, "At t = 1 the logarithm is log 0.1 < −2, so the bound is negative.")

WITNESSES = {
    "thm-4.1/transition-printed": [
        witness(
            "narrow-margin",
            [1 / 128],
            "2",
            10_000,
            "A step adds at most ηγ²/2 to the margin, so up to t = 10,000 it is below 0.62 and L > 0.43. But S5′ "
            "asks for L < 0.07, and τ < 10,000.",
        )
    ],
    "lem-B.1/printed": [
        witness(
            "short-and-long",
            [1 / 16, 1],
            "128",
            1,
            "At w = 0 and T = 1 we have γ²ηT = 1/2, L = log 2, ∇L = −17/64 and u₁ = (κ − log 2)/(αγ) < −11.",
        )
    ],
    "lem-C.2/printed": [_TINY_STEP],
    "lem-C.3/bound-printed": [_TINY_STEP],
    "lem-C.4/printed": [
        witness(
            "slow-descent",
            [1],
            "0.01",
            50,
            "S5′ holds from the start. Fifty steps add less than 0.025 to w, so L stays above 0.047, while the bound "
            "falls like 2.04/t.",
            start=3,
        )
    ],
    "app-D/potential-printed": [
        witness(
            "far-start",
            [1 / 8],
            "64",
            250,
            "A step adds at most 16 to w, so up to t = 250 the margin is below −24 and G is nearly 1. The bound is "
            "below 238/t, and here the logarithm is positive.",
            start=-4096,
            scale=2,
        ),
        _TINY_STEP,
    ],
}

"""Theorem 4.1: the oscillation ends at a step s, the first that meets S5′, and then the risk falls like 1/(ηt).

It takes Assumptions 2 and 3: a leaky activation, and data that a plane separates by γ.
"""

import pytest
from drawn import wedges
from harness import all_held, assert_held, assert_refuted, search

import verify
from verify.strategies import activations, datasets, problems, stepsizes

# The risk rises and falls, and then settles. The margin goes down to 1/16, which delays that.
SETTLING_LATE = problems(data=wedges(1 / 16, 1 / 4), activation=activations(leaky=True), stepsize=stepsizes(1e3, 1e6))
# A wide margin and any stepsize. The risk seldom rises.
WIDE_MARGIN = problems(data=datasets(separable=True, margin=0.3), activation=activations(leaky=True))


@pytest.mark.parametrize(
    "claim",
    [
        "thm-4.1/transition",  # s ≤ τ = 128(1 + 4κ)/(αγ)² · max(c₂η, c₁n, e, R log R, R‖w₀‖/√m), for R = c₂ + c₁n/η
        "thm-4.1/risk",  # from s on, ΔL ≤ 0 and L ≤ 2/(α²γ²η(t − s))
    ],
)
def test_the_transition(claim):
    assert_held(claim, SETTLING_LATE | WIDE_MARGIN, steps=60)


@pytest.mark.slow
@pytest.mark.parametrize("claim", ["thm-4.1/transition-printed"])
def test_the_printed_tau_lacks_the_margin(claim):
    """Without the factor 1/γ², a narrow margin keeps the risk high past τ."""
    assert_refuted(claim)


def test_a_longer_run_meets_every_bound_of_both_phases():
    """All the claims that follow a trajectory on such problems, together. Steered towards a late transition."""
    statements = ["thm-2.2", "thm-3.2", "thm-4.1", "lem-A.12", "lem-A.14", "lem-A.15/upper", "lem-A.15/lower"]
    statements += ["thm-B.3", "lem-C.2", "lem-C.3", "lem-C.4"]

    def transition(problem):
        report = verify.check(problem, 300, statements)
        return report.runs[0].marks["S5_two_layer"] if all_held(report) else None

    search(SETTLING_LATE | WIDE_MARGIN, transition, name="both phases", examples=16)

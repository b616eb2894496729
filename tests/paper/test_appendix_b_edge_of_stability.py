"""Appendix B: the split optimization bound behind Theorem 3.2.

w̄* stacks a_j w*, and Z = γ²ηt. The comparator is u = u₁ + u₂, with u₁ = (log Z + κ)/(αγ)·w̄* and u₂ = η/(2γ)·w̄*.
"""

import pytest
from drawn import LARGE_STEPS, OSCILLATING, SEPARABLE
from harness import assert_held, assert_refuted


@pytest.mark.parametrize(
    "claim",
    [
        "lem-B.1",  # ⟨∇L, u₁ − w⟩ ≤ 1/Z − L, at the least favourable Z ≥ e^(−κ)
        "lem-B.2",  # 2⟨∇L, u₂⟩ + mη‖∇L‖² ≤ 0
    ],
)
def test_at_any_weights(claim):
    assert_held(claim, SEPARABLE | OSCILLATING)


@pytest.mark.parametrize("claim", ["thm-B.3"])
def test_the_split_optimization_bound(claim):
    """‖w_t − u‖²/(2mηt) + the mean of L ≤ 1/Z + ‖w₀ − u‖²/(2mηt), once Z ≥ e^(−κ)."""
    assert_held(claim, LARGE_STEPS | OSCILLATING)


@pytest.mark.parametrize("claim", ["thm-B.3/printed"])
def test_the_split_optimization_bound_at_every_step(claim):
    """‖w_t − u‖²/(2mηt) + the mean of L ≤ the bound of Theorem 3.2, whatever Z is."""
    assert_held(claim, SEPARABLE | OSCILLATING)


@pytest.mark.parametrize("claim", ["lem-B.1/printed"])
def test_the_first_part_of_the_comparator_needs_a_floor_on_z(claim):
    assert_refuted(claim)

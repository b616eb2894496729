"""Appendix G: the additional lemmas. ℓ is the logistic loss."""

import pytest
from drawn import ANY
from harness import assert_held, assert_proved, assert_refuted


@pytest.mark.parametrize(
    "claim",
    [
        "lem-G.1",  # L₂ ≥ 1/(c + 2), if 0 < 1/c ≤ L₁ ≤ 1/2 and L₂ ≥ L₁ − L₁²
        "lem-G.3",  # x ≤ −1/log(cx), for c > 1 and 0 < x < 1/c
        "lem-G.4",  # (1 + a)/(1 − b) ≤ 1 + 2a + 2b, for a > 0 and 0 < b ≤ 1/2
        "lem-G.5",  # c log x ≤ x, for c > e and x > 2c log c
        "lem-G.6",  # ℓ(x + c) ≥ e^(−c)ℓ(x), for c > 0
        "lem-G.7/repaired",  # c ≤ log 3 + |x|, if ℓ(x − c) ≤ 2ℓ(x)
    ],
)
def test_in_real_variables(claim):
    assert_proved(claim)


@pytest.mark.parametrize(
    "claim",
    [
        "lem-G.2",  # |f(w)| ≤ (|f(θw)| + κ)/θ, at θ = 1/2
        "lem-G.2/outside",  # |f(w)| ≤ C‖w‖ outside a ball
        "lem-G.2/everywhere",  # |f(w)| ≤ C‖w‖ + C′
    ],
)
def test_a_nearly_homogeneous_predictor_grows_at_most_linearly(claim):
    assert_held(claim, ANY)


@pytest.mark.parametrize("claim", ["lem-G.7/printed"])
def test_the_printed_shift_has_the_wrong_sign(claim):
    """ℓ(x + c) ≤ 2ℓ(x) does not give c ≤ log 3 + |x|, since every c ≥ 0 meets it."""
    assert_refuted(claim)

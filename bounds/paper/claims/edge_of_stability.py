"""Theorem 3.2: the mean risk falls while the risk oscillates (Appendix B)."""

from sympy import Max, Rational, exp, log

from bounds.claim import Claim, Premise, Provenance
from bounds.descent.vocabulary import (
    L,
    align,
    alpha,
    eta,
    gamma,
    grad_norm,
    kappa,
    m,
    mean_L,
    progress,
    pull,
    r,
    r_0,
    t,
    v,
)
from bounds.paper.premises import LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, SEPARABLE, STARTED, STRICT
from bounds.paper.vocabulary import Z
from bounds.symbols.quantity import Defined, Free

# The Z that leaves Lemma B.1 the least slack, kept a hair above its floor so that rounding can settle the premise.
_worst_Z = Max(alpha * gamma / pull, (1 + Rational(1, 10**9)) * exp(-kappa), evaluate=False)
any_Z = Free("any_Z", _worst_Z, "Z", "any number; runs take the least favourable one")
U = Defined("U", (log(Z) + kappa) / (alpha * gamma) + eta / (2 * gamma), "U", "the comparator is u = U w̄*")
distance = Defined("distance", r**2 - 2 * U * align + m * U**2, r"\|w_t - u\|^2")

any_T = Free("any_T", 1, "T", "any number of steps; runs take 1")
I1 = Defined(
    "I1",
    v - (log(gamma**2 * eta * any_T) + kappa) / (alpha * gamma) * pull,
    "I_1",
    "⟨∇L, u₁ − w⟩, where u₁ is that multiple of w̄*",
)

SETTING = (LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, SEPARABLE)
MEAN_RISK_BOUND = (1 + 8 * log(Z) ** 2 / alpha**2 + 8 * kappa**2 / alpha**2 + eta**2) / Z + r_0**2 / (m * eta * t)

INCREASING = (
    "We read this for an increasing φ, as the paper's proofs do. For a decreasing φ, which its Assumption 2A allows, "
    "it needs w̄* negated."
)

CLAIMS = (
    Claim(
        "lem-B.1/printed",
        "The first part of the comparator has low risk",
        given=[SETTING, STRICT[:2], Premise("T>=1", any_T >= 1)],
        then=I1 <= 1 / (gamma**2 * eta * any_T) - L,
        provenance=Provenance.PRINTED,
        page=26,
        repair="lem-B.1",
        slip="It needs γ²ηT ≥ exp(−κ).",
        note="Below that floor u₁ points against w̄*, and the proof's use of φ′ ≥ α turns round. Theorems B.3 and 3.2 "
        "hold for every T all the same.",
    ),
    Claim(
        "lem-B.1",
        "The first part of the comparator has low risk, above a floor on Z",
        given=[SETTING, Premise("Z-floor", any_Z >= exp(-kappa))],
        then=L + v <= 1 / any_Z + (log(any_Z) + kappa) / (alpha * gamma) * pull,
        provenance=Provenance.EXPLICIT,
        note="This is ⟨∇L, u₁ − w⟩ ≤ 1/Z − L with u₁ = (log Z + κ)/(αγ) · w̄*. Z stands for γ²ηT.",
        doubt=INCREASING,
    ),
    Claim(
        "lem-B.2",
        "The second part of the comparator absorbs the squared gradient",
        given=[LEAKY, SEPARABLE],
        then=m * eta * grad_norm**2 <= eta / gamma * pull,
        provenance=Provenance.PRINTED,
        page=27,
        note="This is 2⟨∇L, u₂⟩ + mη‖∇L‖² ≤ 0 with u₂ = η/(2γ) · w̄*, and its first term on the right.",
        doubt=INCREASING,
    ),
    Claim(
        "thm-B.3/printed",
        "The split optimization bound",
        given=[SETTING, STARTED],
        then=distance / (2 * m * eta * t) + mean_L <= MEAN_RISK_BOUND,
        provenance=Provenance.PRINTED,
        page=28,
        stronger="thm-B.3",
        cites=["lem-B.1/printed", "lem-B.2"],
        note="Where Z < exp(−κ) Lemma B.1 fails, and our derivation compares w with u₂ alone.",
        doubt=INCREASING,
    ),
    Claim(
        "thm-B.3",
        "The split optimization bound before its squares are bounded, above a floor on Z",
        given=[SETTING, STARTED, Premise("Z-floor", Z >= exp(-kappa))],
        then=r**2 / (2 * m * eta * t) + mean_L <= 1 / Z + (r_0**2 + 2 * U * progress) / (2 * m * eta * t),
        provenance=Provenance.EXPLICIT,
        note="The squares ‖w_t − u‖² and ‖w₀ − u‖² are expanded, and ‖u‖² is cancelled from both sides.",
    ),
    Claim(
        "thm-3.2",
        "The mean risk falls at every stepsize",
        given=[SETTING, STARTED],
        then=mean_L <= MEAN_RISK_BOUND,
        provenance=Provenance.PRINTED,
        page=6,
        cites=["thm-B.3/printed"],
    ),
)

"""Theorem 3.2: the mean risk falls while the risk oscillates (Appendix B)."""

from sympy import Max, Rational, exp, log

from bounds.claim import Claim, Premise, Provenance
from bounds.descent.vocabulary import L, alpha, eta, gamma, grad_norm, kappa, m, mean_L, progress, pull, r, r_0, t, v
from bounds.paper.premises import LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, SEPARABLE, STARTED
from bounds.paper.vocabulary import Z
from bounds.symbols.quantity import Defined, Free

# The Z that leaves Lemma B.1 the least slack, kept a hair above its floor so that rounding can settle the premise.
_worst_Z = Max(alpha * gamma / pull, (1 + Rational(1, 10**9)) * exp(-kappa), evaluate=False)
any_Z = Free("any_Z", _worst_Z, "Z", "any number; runs take the least favourable one")
U = Defined("U", (log(Z) + kappa) / (alpha * gamma) + eta / (2 * gamma), "U", "the comparator is u = U w̄*")

SETTING = (LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, SEPARABLE)

CLAIMS = (
    Claim(
        "lem-B.1",
        "The first part of the comparator has low risk",
        given=[SETTING, Premise("Z-floor", any_Z >= exp(-kappa))],
        then=L + v <= 1 / any_Z + (log(any_Z) + kappa) / (alpha * gamma) * pull,
        provenance=Provenance.RESTATED,
        note="This is ⟨∇L, u₁ − w⟩ ≤ 1/Z − L with u₁ = (log Z + κ)/(αγ) · w̄*. Z stands for γ²ηT.",
    ),
    Claim(
        "lem-B.2",
        "The second part of the comparator absorbs the squared gradient",
        given=[LEAKY, SEPARABLE],
        then=m * eta * grad_norm**2 <= eta / gamma * pull,
        provenance=Provenance.RESTATED,
        note="This is 2⟨∇L, u₂⟩ + mη‖∇L‖² ≤ 0 with u₂ = η/(2γ) · w̄*.",
    ),
    Claim(
        "thm-B.3",
        "The split optimization bound",
        given=[SETTING, STARTED, Premise("Z-floor", Z >= exp(-kappa))],
        then=r**2 / (2 * m * eta * t) + mean_L <= 1 / Z + (r_0**2 + 2 * U * progress) / (2 * m * eta * t),
        provenance=Provenance.RESTATED,
        cites=["lem-B.1", "lem-B.2"],
        note="The squares ‖w_t − u‖² and ‖w₀ − u‖² are expanded, and ‖u‖² is cancelled from both sides.",
    ),
    Claim(
        "thm-3.2",
        "The mean risk falls at every stepsize",
        given=[SETTING, STARTED],
        then=mean_L <= (1 + 8 * log(Z) ** 2 / alpha**2 + 8 * kappa**2 / alpha**2 + eta**2) / Z + r_0**2 / (m * eta * t),
        provenance=Provenance.RESTATED,
        cites=["thm-B.3"],
        note="Our thm-B.3 needs Z ≥ exp(−κ), and this does not. So our derivation leaves Z free, and takes exp(−κ) for "
        "it at the early steps. That is a matter of our route, and no erratum.",
    ),
)

"""Theorem 4.1: when the oscillation ends, and the risk after it (Appendix C)."""

from sympy import E, Max, Piecewise, exp, log, sqrt

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.descent.vocabulary import (
    F,
    G,
    L,
    alpha,
    beta_tilde,
    eta,
    gamma,
    grad_norm,
    kappa,
    m,
    mean_G,
    n,
    progress,
    r,
    r_0,
    t,
)
from bounds.paper.claims.edge_of_stability import SETTING
from bounds.paper.premises import (
    AFTER_S5_TWO_LAYER,
    ASSUMPTION_2,
    LEAKY,
    SEPARABLE,
    SINCE_S5_TWO_LAYER,
    STARTED,
    k_two_layer,
    s_two_layer,
)
from bounds.paper.vocabulary import Z
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined

B = Defined("B", (sqrt(2) + 2 / alpha * (log(Z) + kappa) + eta) / gamma, "B")
c1 = Defined("c1", 4 * exp(kappa + 2), "c_1")
c2 = Defined("c2", 8 + 4 * beta_tilde, "c_2")
R = Defined("R", (c2 * eta + c1 * n) / eta, "R")
tau = Defined(
    "tau",
    128
    / (alpha**2 * gamma**2)
    * (1 + 4 * kappa)
    * Max(c2 * eta, c1 * n, E, R * log(R), R * r_0 / sqrt(m), evaluate=False),
    r"\tau",
    "the bound on the transition time",
)
_met = SINCE_S5_TWO_LAYER.condition
waited = Defined("waited", Piecewise((s_two_layer, _met), (t + 1, True)), r"\min(s, t + 1)", "what s is known to reach")

LATE = Premise("Z>=1", Z >= 1)

CLAIMS = (
    Claim(
        "lem-C.1/order",
        "The gradient potential and the exponential risk enclose the risk",
        then=chain(G, L, F),
        provenance=Provenance.PRINTED,
    ),
    Claim(
        "lem-C.1/gradient",
        "The gradient's norm is comparable to the gradient potential",
        given=[LEAKY, SEPARABLE],
        then=chain(alpha * gamma * G, sqrt(m) * grad_norm, G),
        provenance=Provenance.PRINTED,
    ),
    Claim(
        "lem-C.1/reverse",
        "At low risk the gradient potential bounds the exponential risk",
        given=[Premise("G<=1/2n", G <= 1 / (2 * n))],
        then=F <= 2 * G,
        provenance=Provenance.PRINTED,
    ),
    Claim(
        "lem-C.2",
        "The norm stays bounded while the risk oscillates",
        given=[SETTING, LATE],
        then=r <= sqrt(m) * B + r_0,
        provenance=Provenance.RESTATED,
        cites=["thm-B.3"],
    ),
    Claim(
        "lem-C.3/perceptron",
        "Each step makes progress along w̄*",
        given=[LEAKY, SEPARABLE, STARTED],
        then=mean_G <= progress / (m * alpha * gamma * eta * t),
        provenance=Provenance.RESTATED,
    ),
    Claim(
        "lem-C.3/bound",
        "The mean gradient potential falls like 1/t",
        given=[SETTING, LATE],
        then=mean_G <= (B + 2 * r_0 / sqrt(m)) / (alpha * gamma * eta * t),
        provenance=Provenance.RESTATED,
        cites=["lem-C.2", "lem-C.3/perceptron"],
    ),
    Claim(
        "lem-C.4",
        "The risk in the stable phase, whatever the margin at s",
        given=[ASSUMPTION_2, SEPARABLE, AFTER_S5_TWO_LAYER],
        then=L <= 2 / (alpha**2 * gamma**2 * eta * k_two_layer),
        provenance=Provenance.RESTATED,
        cites=["sec-2/two-layer", "lem-A.3/upper", "lem-C.1/gradient", "lem-C.1/order", "lem-C.1/reverse"],
        note="Chaining Lemmas A.3 and C.1 as they stand gives the constant 8. The 2 takes two sharper facts below S5: "
        "G ≥ 0.9 L, and that a step lowers the risk by three quarters of the gradient-flow amount.",
    ),
    Claim(
        "thm-4.1/transition",
        "The stable phase begins by step τ",
        given=[ASSUMPTION_2, SEPARABLE, Premise("S5-or-t>=tau", _met | (t >= tau))],
        then=waited <= tau,
        provenance=Provenance.RESTATED,
        cites=["lem-C.1/order", "lem-C.1/reverse", "lem-C.3/bound", "lem-G.5"],
        note="A run shorter than τ that has not met S5 decides nothing. Our lem-C.3/bound is too weak for this when α "
        "is small, as its log Z holds a log(1/α²) at step τ. So our derivation leaves Z free, and takes α²γ²ηt for it. "
        "That is a matter of our route, and no erratum.",
    ),
    Claim(
        "thm-4.1/risk",
        "From s on the risk never rises, and falls like 1/(ηt)",
        given=[ASSUMPTION_2, SEPARABLE, SINCE_S5_TWO_LAYER],
        then=[change(L) <= 0, k_two_layer * L <= 2 / (alpha**2 * gamma**2 * eta)],
        provenance=Provenance.RESTATED,
        cites=["thm-2.2/descent", "lem-C.4"],
        note="The bound on L is multiplied by k, so that both parts can be checked from step s itself.",
    ),
)

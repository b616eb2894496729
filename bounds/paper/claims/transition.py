"""Theorem 4.1: when the oscillation ends, and the risk after it (Appendix C)."""

from sympy import E, Expr, Le, Max, Piecewise, exp, log, sqrt

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.descent.vocabulary import (
    F,
    G,
    L,
    align,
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
from bounds.paper.claims.edge_of_stability import INCREASING, SETTING
from bounds.paper.premises import (
    AFTER_S5_TWO_LAYER,
    ASSUMPTION_2,
    LEAKY,
    SEPARABLE,
    SINCE_S5_TWO_LAYER,
    STARTED,
    STRICT,
    k_two_layer,
    s_two_layer,
)
from bounds.paper.vocabulary import Z
from bounds.symbols.operators import change, initial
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
    "the bound on the first step that meets S5′",
)
tau_printed = Defined(
    "tau_printed",
    128 / alpha**2 * (1 + 4 * kappa) * Max(c1 * eta, c2 * n, E, R * log(R), R * r_0 / sqrt(m), evaluate=False),
    r"\tau",
    "the bound on the first step that meets S5′, as Theorem 4.1 prints it",
)
_met = SINCE_S5_TWO_LAYER.condition
waited = Defined(
    "waited", Piecewise((s_two_layer, _met), (t + 1, True)), r"\min(s', t + 1)", "what s′ is known to reach"
)

align_0 = Defined("align_0", initial(align), r"\langle w_0, \bar{w}_* \rangle")

LATE = Premise("Z>=1", Z >= 1)
STRICT_SETTING = (ASSUMPTION_2, SEPARABLE, STRICT)
NEGATIVE_LOGARITHM = "The bound is negative when γ²ηt is small."


def positive_log(x: Expr) -> Expr:
    return Max(log(x), 0, evaluate=False)


def _norm_bound(log_Z: Expr) -> Le:
    return r <= sqrt(m) * (2 + 8 * log_Z / alpha + 8 * kappa / alpha + 4 * eta) / gamma + 2 * r_0


def _potential_bound(log_Z: Expr) -> Le:
    return mean_G <= (2 + 8 * log_Z / alpha + 8 * kappa / alpha + 4 * eta) / (alpha * Z) + 3 * r_0 / (
        alpha * gamma * eta * t
    )


CLAIMS = (
    Claim(
        "lem-C.1/order",
        "The gradient potential and the exponential risk enclose the risk",
        then=chain(G, L, F),
        provenance=Provenance.PRINTED,
        page=29,
    ),
    Claim(
        "lem-C.1/gradient",
        "The gradient's norm is comparable to the gradient potential",
        given=[LEAKY, SEPARABLE],
        then=chain(alpha * gamma * G, sqrt(m) * grad_norm, G),
        provenance=Provenance.PRINTED,
        page=29,
    ),
    Claim(
        "lem-C.1/reverse",
        "At low risk the gradient potential bounds the exponential risk",
        given=[Premise("G<=1/2n", G <= 1 / (2 * n))],
        then=F <= 2 * G,
        provenance=Provenance.PRINTED,
        page=29,
    ),
    Claim(
        "lem-C.2/printed",
        "The norm stays bounded while the risk oscillates",
        given=[STRICT_SETTING, STARTED],
        then=_norm_bound(log(Z)),
        provenance=Provenance.PRINTED,
        page=30,
        cites=["thm-B.3/printed"],
        repair="lem-C.2/repaired",
        slip=NEGATIVE_LOGARITHM,
        note="The proof takes log Z for the square root of log² Z. The lemma is true once Z ≥ 1.",
    ),
    Claim(
        "lem-C.2/repaired",
        "The norm stays bounded, with max(log Z, 0) for log Z",
        given=[SETTING, STARTED],
        then=_norm_bound(positive_log(Z)),
        provenance=Provenance.EXPLICIT,
        stronger="lem-C.2",
    ),
    Claim(
        "lem-C.2",
        "The norm stays bounded once Z ≥ 1, with smaller constants",
        given=[SETTING, LATE],
        then=r <= sqrt(m) * B + r_0,
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "lem-C.3/perceptron",
        "Each step makes progress along w̄*",
        given=[LEAKY, SEPARABLE, STARTED],
        then=mean_G <= progress / (m * alpha * gamma * eta * t),
        provenance=Provenance.PRINTED,
        page=30,
        doubt=INCREASING,
    ),
    Claim(
        "lem-C.3/norm",
        "Progress along w̄* takes a large norm",
        given=[LEAKY, SEPARABLE, STARTED],
        then=progress / (m * alpha * gamma * eta * t) <= (sqrt(m) * r - align_0) / (m * alpha * gamma * eta * t),
        provenance=Provenance.PRINTED,
        page=30,
    ),
    Claim(
        "lem-C.3/bound-printed",
        "The mean gradient potential falls like 1/t",
        given=[STRICT_SETTING, STARTED],
        then=_potential_bound(log(Z)),
        provenance=Provenance.PRINTED,
        page=30,
        cites=["lem-C.2/printed", "lem-C.3/perceptron", "lem-C.3/norm"],
        repair="lem-C.3/bound-repaired",
        slip=NEGATIVE_LOGARITHM,
        note="It inherits this from Lemma C.2, and is true once Z ≥ 1.",
    ),
    Claim(
        "lem-C.3/bound-repaired",
        "The mean gradient potential falls like 1/t, with max(log Z, 0) for log Z",
        given=[SETTING, STARTED],
        then=_potential_bound(positive_log(Z)),
        provenance=Provenance.EXPLICIT,
        stronger="lem-C.3/bound",
    ),
    Claim(
        "lem-C.3/bound",
        "The mean gradient potential falls like 1/t once Z ≥ 1, with smaller constants",
        given=[SETTING, LATE],
        then=mean_G <= (B + 2 * r_0 / sqrt(m)) / (alpha * gamma * eta * t),
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "lem-C.4/printed",
        "The risk in the stable phase, whatever the margin at s′",
        given=[STRICT_SETTING, AFTER_S5_TWO_LAYER],
        then=L <= 2 / (alpha**2 * gamma**2 * k_two_layer),
        provenance=Provenance.PRINTED,
        page=31,
        cites=["sec-2/two-layer", "lem-A.3/upper", "lem-C.1/gradient", "lem-C.1/order", "lem-C.1/reverse"],
        repair="lem-C.4",
        slip="The bound lacks the 1/η that Theorem 4.1 has.",
        note="The proof loses the η in its second display. The lemma is true for η ≥ 1.",
    ),
    Claim(
        "lem-C.4",
        "The risk in the stable phase, with the factor 1/η",
        given=[ASSUMPTION_2, SEPARABLE, AFTER_S5_TWO_LAYER],
        then=L <= 2 / (alpha**2 * gamma**2 * eta * k_two_layer),
        provenance=Provenance.EXPLICIT,
        note="Chaining Lemmas A.3 and C.1 as they stand gives the constant 8. The 2 takes two sharper facts below S5′: "
        "G ≥ 0.9 L, and that a step lowers the risk by three quarters of the gradient-flow amount.",
    ),
    Claim(
        "thm-4.1/transition-printed",
        "The stable phase begins by step τ",
        given=[STRICT_SETTING, Premise("S5-or-t>=tau", _met | (t >= tau_printed), for_runs=True)],
        then=waited <= tau_printed,
        provenance=Provenance.PRINTED,
        page=7,
        cites=["lem-C.1/order", "lem-C.1/reverse", "lem-C.3/bound-printed", "lem-G.5"],
        repair="thm-4.1/transition",
        slip="τ lacks the factor 1/γ² that its proof has.",
        note="The proof defines γ²τ by this formula, on page 31, and the repair is that τ. It has c₂η and c₁n where "
        "our copy of the theorem has c₁η and c₂n. That order may be the OCR's, but the counterexample holds in either.",
    ),
    Claim(
        "thm-4.1/transition",
        "The stable phase begins by the τ of the paper's proof",
        given=[ASSUMPTION_2, SEPARABLE, Premise("S5-or-t>=tau", _met | (t >= tau), for_runs=True)],
        then=waited <= tau,
        provenance=Provenance.EXPLICIT,
        note="A run shorter than τ that has not met S5′ decides nothing. Lemma C.3 is too weak for this when α is "
        "small, as its log Z holds a log(1/α²) at step τ. So our derivation leaves Z free, and takes α²γ²ηt for it.",
    ),
    Claim(
        "thm-4.1/risk",
        "From s′ on the risk never rises, and falls like 1/(ηt)",
        given=[ASSUMPTION_2, SEPARABLE, SINCE_S5_TWO_LAYER],
        then=[change(L) <= 0, k_two_layer * L <= 2 / (alpha**2 * gamma**2 * eta)],
        provenance=Provenance.PRINTED,
        page=7,
        cites=["thm-2.2/descent", "lem-C.4/printed"],
        note="The bound on L is multiplied by k′, so that both parts can be checked from step s′ itself. The "
        "theorem's proof does not treat it, and Lemma C.4 is evidently meant for it.",
    ),
)

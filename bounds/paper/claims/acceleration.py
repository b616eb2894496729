"""Corollary 4.2 and Appendix D: a large stepsize gives 1/T². Theorem 4.3: a monotone one gives no better than 1/t."""

from sympy import Eq, Expr, Le, Max, ceiling, exp, log, sqrt

from bounds.claim import Claim, Premise, Provenance
from bounds.descent.vocabulary import (
    L_0,
    L,
    alpha,
    b,
    beta_tilde,
    eta,
    f_zero,
    gamma,
    kappa,
    m,
    mean_G,
    mean_L,
    n,
    r,
    r_0,
    slope_at_zero,
    t,
)
from bounds.paper.claims.edge_of_stability import SETTING
from bounds.paper.claims.transition import NEGATIVE_LOGARITHM, STRICT_SETTING, c1, c2, positive_log
from bounds.paper.premises import ASSUMPTION_2, SEPARABLE, STARTED, TWO_POINTS
from bounds.paper.vocabulary import overlap
from bounds.symbols.functions import d_loss, expm1, loss
from bounds.symbols.operators import always, change
from bounds.symbols.quantity import Defined

K = Defined("K", 256 / (alpha**2 * gamma**2) * (1 + 4 * kappa), "K")
_budgets = (c1 * n, 4 * c2**2, 2 * c2 * r_0 / sqrt(m))
least_T = Defined(
    "least_T", ceiling(K * Max(*_budgets, evaluate=False)), r"T_{\min}", "the least budget of Corollary 4.2"
)
accelerated_eta = Defined("accelerated_eta", t / (K * c2), r"\eta_T", "Corollary 4.2's stepsize for the budget t")

# Appendix D speaks of the scaled network's own activation, stepsize and start.
kappa_phi = Defined("kappa_phi", kappa / b, r"\kappa_\phi", "κ of the activation φ itself")
beta_phi = Defined("beta_phi", beta_tilde * b, r"\tilde{\beta}_\phi", "β̃ of the activation φ itself")
eta_b = Defined("eta_b", eta / b**2, r"\eta_b", "the η with which b·f is trained")
start_b = Defined("start_b", r_0 / b, r"\|w_0^b\|", "the norm of the start of b·f")
Z_b = Defined("Z_b", gamma**2 * eta_b * t, "Z_b")
K_b = Defined("K_b", 256 / (alpha**2 * gamma**2) * (1 + 4 * b * kappa_phi), "K_b")
c1_b = Defined("c1_b", 4 * exp(b * kappa_phi + 2), "c_{1,b}")
c2_b = Defined("c2_b", 8 + 4 * beta_phi / b, "c_{2,b}")
_budgets_b = (c1_b * n, 4 * c2_b**2, 2 * c2_b * b * start_b / sqrt(m))

c3 = Defined(
    "c3",
    (log(3) + abs(f_zero)) / (alpha * slope_at_zero * abs(d_loss(f_zero)) * abs(overlap)),
    "c_3",
    "a bound on the monotone stepsizes",
)
E_0 = Defined("E_0", 9 / alpha**2 * (log(3) + kappa) * (2 + kappa), "E_0", "a bound on ηL₀ for those stepsizes")
c0 = Defined("c0", loss(kappa) * exp(-E_0), "c_0")


def _enough(factor: Expr, budgets: tuple[Expr, ...]) -> Premise:
    """t ≥ factor·max(budgets), term by term, so that a budget met with equality can be settled exactly."""
    a, b, c = (t >= factor * budget for budget in budgets)
    return Premise("budget", a & b & c)


def _potential_bound(log_Z: Expr, factor: Expr | int) -> Le:
    early = 2 + 8 * log_Z / (alpha * b) + 8 * kappa_phi / alpha + 2 * eta_b * b
    return mean_G <= early / (alpha * b * Z_b) + 3 * start_b / (factor * sqrt(m) * eta_b * b * t)


ACCELERATED = (ASSUMPTION_2, SEPARABLE, Premise("stepsize", Eq(eta, accelerated_eta)), _enough(K, _budgets))
MONOTONE = (ASSUMPTION_2, TWO_POINTS, STARTED, Premise("w0=0", Eq(r_0, 0)), Premise("monotone", always(change(L) <= 0)))

_BUDGET_IS_T = "The budget T is the step t at which the stepsize premise holds, so a run has at most one such point."

CLAIMS = (
    Claim(
        "cor-4.2/risk-printed",
        "A stepsize proportional to the budget T gives a risk of O(1/T²)",
        given=ACCELERATED,
        then=L <= 2048 * c2 / (alpha**4 * gamma**4 * t**2) * (1 + 4 * kappa),
        provenance=Provenance.PRINTED,
        page=7,
        stronger="cor-4.2/risk",
        cites=["cor-4.2/budget-printed", "thm-4.1/transition-printed", "thm-4.1/risk"],
        note=_BUDGET_IS_T,
    ),
    Claim(
        "cor-4.2/risk",
        "The same stepsize gives half that risk",
        given=ACCELERATED,
        then=L <= 4 * K * c2 / (alpha**2 * gamma**2 * t**2),
        provenance=Provenance.EXPLICIT,
        note=_BUDGET_IS_T,
    ),
    Claim(
        "thm-4.3/printed",
        "Descent whose risk never rises is as slow as 1/t, whatever its stepsize",
        given=MONOTONE,
        then=c0 / t <= L,
        provenance=Provenance.PRINTED,
        page=7,
        stronger="thm-4.3/risk",
        cites=["lem-A.14/lower", "lem-G.6", "lem-G.7/printed"],
        note="The paper says that there is a c₀ > 0 that is free of t and η, and this one is ours.",
    ),
    Claim(
        "thm-4.3/stepsize",
        "A first step that lowers the risk limits the stepsize",
        given=[ASSUMPTION_2, TWO_POINTS, Premise("w=0", Eq(r, 0)), Premise("descends", change(L) <= 0)],
        then=eta <= c3,
        provenance=Provenance.EXPLICIT,
        note="This c₃ is ours, not the paper's.",
    ),
    Claim(
        "thm-4.3/risk",
        "While the risk has not risen, it falls no faster than 1/t",
        given=MONOTONE,
        then=L_0 / (1 + t * expm1(eta * L_0)) <= L,
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "app-D/mean-risk",
        "The mean risk of a network scaled by b falls at every stepsize",
        given=[SETTING, STARTED],
        then=mean_L
        <= (1 + 8 * log(Z_b) ** 2 / (alpha**2 * b**2) + 8 * kappa_phi**2 / alpha**2 + eta_b**2 * b**2) / Z_b
        + start_b**2 / (m * eta_b * t),
        provenance=Provenance.PRINTED,
        page=34,
        cites=["thm-B.3/printed"],
        note="The paper gives no proof, and we take it to follow that of Theorem B.3.",
    ),
    Claim(
        "app-D/potential-printed",
        "The mean gradient potential of a network scaled by b falls like 1/t",
        given=[STRICT_SETTING, STARTED],
        then=_potential_bound(log(Z_b), 1),
        provenance=Provenance.PRINTED,
        page=34,
        cites=["lem-C.3/bound-printed"],
        repair="app-D/potential-repaired",
        slip=f"{NEGATIVE_LOGARITHM[:-1]}, and its last term lacks a factor 1/(αγ).",
        doubt="The last term occurs once in our copy, so the OCR may have lost its αγ. The logarithm's fault does not "
        "rest on that.",
        note="Each fault has a counterexample of its own. Lemma C.3, which the display follows, has the αγ.",
    ),
    Claim(
        "app-D/potential-repaired",
        "That bound holds with max(log Z, 0) for log Z, and with αγ under its last term",
        given=[SETTING, STARTED],
        then=_potential_bound(positive_log(Z_b), alpha * gamma),
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "app-D/rescaling",
        "Acceleration survives scaling the network by b",
        given=[
            ASSUMPTION_2,
            SEPARABLE,
            Premise("stepsize", Eq(eta_b, t / (b**2 * K_b * c2_b))),
            _enough(K_b, _budgets_b),
        ],
        then=L <= 4 * K_b * c2_b / (alpha**2 * gamma**2 * t**2),
        provenance=Provenance.EXPLICIT,
        cites=["app-D/potential-printed"],
        note="That descent on b·f is descent on a rescaled network is a convention of our vocabulary, and is not "
        "derived. With it b cancels, and this is Corollary 4.2 again. For b < 1 it is O(1/(bT²)), within the paper's "
        "O(1/(b³T²)). For b > 1 it is O(b/T²), once T is of order exp(bκ): the paper's O(1/T²) for each b, though "
        "not uniformly in b. The appendix's further displays leave a constant C open, and are not judged.",
    ),
)

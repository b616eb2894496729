"""Theorem 2.2, and the rates behind it (Appendix A.4)."""

from sympy import log

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.descent.vocabulary import L, margin, n, r, rho, stepsize
from bounds.paper.claims.margin import B0, SOME_C, c, c_printed
from bounds.paper.premises import AFTER_S5, ASSUMPTION_1, LIPSCHITZ, SINCE_S4, SINCE_S5, SMOOTH
from bounds.paper.vocabulary import L_s, Phi, k, margin_c, margin_c_s
from bounds.symbols.operators import change

risk_floor = 1 / (1 / L_s + 3 * stepsize * rho**2 * k) <= L
risk_ceiling = L <= 2 / (stepsize * margin_c_s**2 * k)
norm_floor = log((1 / L_s + stepsize * margin_c_s**2 * k / 2) / n) / (2 * B0) <= r
norm_ceiling = r <= log(1 / L_s + 3 * stepsize * rho**2 * k) / margin_c_s

_THETA = "The verdict is on these two bounds, which give the Θ. The rate fitted to a run only stands beside it."

_FROM_S = (SINCE_S5, Premise("k>=1", k >= 1, for_runs=True))
"""The premises of a bound that holds at step s too, where no run tests it."""

CLAIMS = (
    Claim(
        "thm-2.2/descent",
        "Once S4 is met the risk never rises",
        given=[LIPSCHITZ, SMOOTH, SINCE_S4],
        then=change(L) <= 0,
        provenance=Provenance.PRINTED,
        page=4,
        cites=["lem-A.3/descent"],
    ),
    Claim(
        "thm-2.2/norm",
        "Once S5 is met the norm never falls",
        given=[ASSUMPTION_1, SINCE_S5],
        then=0 <= change(r**2),
        provenance=Provenance.PRINTED,
        page=4,
        cites=["lem-A.3/descent", "lem-A.8/printed"],
        note="It compares the squares of the norms.",
    ),
    Claim(
        "thm-2.2/margin",
        "Once S5 is met the modified margin never falls",
        given=[ASSUMPTION_1, SINCE_S5],
        then=change(log(r)) <= change(Phi),
        provenance=Provenance.PRINTED,
        page=4,
        cites=["lem-A.3/descent", "lem-A.13/printed"],
        note="log γᶜ = Φ(L) − log r, so this says that γᶜ does not fall.",
    ),
    Claim(
        "thm-2.2/bounded",
        "Once S5 is met the modified margin is bounded",
        given=[ASSUMPTION_1, SINCE_S5],
        then=margin_c <= B0,
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.12/printed"],
    ),
    Claim(
        "thm-2.2/approximation-printed",
        "The modified margin approximates the margin from s on",
        given=[ASSUMPTION_1, SINCE_S5],
        then=chain(margin_c, margin, (1 + c_printed / log(1 / L)) * margin_c),
        provenance=Provenance.PRINTED,
        page=4,
        stronger="thm-2.2/approximation",
        cites=["lem-A.3/descent", "lem-A.10/order", "lem-A.10/ratio-printed"],
        note=SOME_C,
    ),
    Claim(
        "thm-2.2/approximation",
        "The modified margin approximates the margin from s on, with a smaller c",
        given=[ASSUMPTION_1, SINCE_S5],
        then=chain(margin_c, margin, (1 + c / log(1 / L)) * margin_c),
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "thm-2.2/risk-rate",
        "The risk is Θ(1/t)",
        given=[ASSUMPTION_1, AFTER_S5],
        then=[risk_floor, risk_ceiling],
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.14/lower", "lem-A.14/upper"],
        note=_THETA,
    ),
    Claim(
        "thm-2.2/norm-rate",
        "The norm is Θ(log t)",
        given=[ASSUMPTION_1, AFTER_S5],
        then=[norm_floor, norm_ceiling],
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.15/lower", "lem-A.15/upper"],
        note=_THETA,
    ),
    Claim(
        "lem-A.14/lower",
        "The risk falls no faster than 1/t",
        given=[ASSUMPTION_1, _FROM_S],
        then=risk_floor,
        provenance=Provenance.PRINTED,
        page=23,
        cites=["lem-A.3/gradient", "lem-A.3/lower", "lem-G.1"],
        note="The paper includes k = 0, where this is an identity.",
    ),
    Claim(
        "lem-A.14/upper",
        "The risk falls at least as fast as 1/t",
        given=[ASSUMPTION_1, AFTER_S5],
        then=risk_ceiling,
        provenance=Provenance.PRINTED,
        page=23,
        cites=["lem-A.3/upper", "lem-A.7", "lem-A.10/order", "lem-A.13/printed"],
        note="The paper includes k = 0, where the right side has no value.",
    ),
    Claim(
        "lem-A.15/upper",
        "The norm grows no faster than log t",
        given=[ASSUMPTION_1, _FROM_S],
        then=norm_ceiling,
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.10/order", "lem-A.13/printed", "lem-A.14/lower"],
    ),
    Claim(
        "lem-A.15/lower",
        "The norm grows at least as fast as log t",
        given=[ASSUMPTION_1, AFTER_S5],
        then=norm_floor,
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.6", "lem-A.12/printed", "lem-A.14/upper", "lem-A.15/iota"],
    ),
)

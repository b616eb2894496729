"""How one step changes the risk and the norm (Appendices A.1 and A.2)."""

from sympy import log

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.descent.vocabulary import L, beta, grad_norm, n, q, r, rho, stepsize, v
from bounds.paper.premises import A8, D_POSITIVE, LIPSCHITZ, NEAR_HOMOGENEOUS, S4, SMOOTH
from bounds.paper.vocabulary import D
from bounds.symbols.functions import iota
from bounds.symbols.operators import change

SMALL_STEP = Premise("small-step", L <= 1 / (stepsize * rho**2))

_NEGATED = "Both sides are negated here, so that they are positive."

CLAIMS = (
    Claim(
        "lem-A.3/gradient",
        "The gradient is no larger than the risk allows",
        given=[LIPSCHITZ],
        then=grad_norm <= rho * L,
        provenance=Provenance.PRINTED,
        page=15,
        note="It is a line of the lemma's proof.",
    ),
    Claim(
        "lem-A.3/lower",
        "One step lowers the risk by little more than the gradient-flow amount",
        given=[LIPSCHITZ, SMOOTH, SMALL_STEP],
        then=-change(L) <= stepsize * (1 + beta * stepsize * L) * grad_norm**2,
        provenance=Provenance.PRINTED,
        page=14,
        cites=["fact-A.1", "lem-A.2/lower"],
        note=_NEGATED,
    ),
    Claim(
        "lem-A.3/upper",
        "One step lowers the risk by nearly the gradient-flow amount",
        given=[LIPSCHITZ, SMOOTH, SMALL_STEP],
        then=stepsize * (1 - (2 * rho**2 + beta) * stepsize * L) * grad_norm**2 <= -change(L),
        provenance=Provenance.PRINTED,
        page=14,
        cites=["fact-A.1", "lem-A.2/upper", "lem-A.3/gradient"],
        note=_NEGATED,
    ),
    Claim(
        "lem-A.3/descent",
        "Below S4 a step does not raise the risk",
        given=[LIPSCHITZ, SMOOTH, S4],
        then=change(L) <= 0,
        provenance=Provenance.PRINTED,
        page=14,
        cites=["lem-A.3/upper"],
    ),
    Claim(
        "lem-A.6",
        "The risk bounds the least margin from below",
        then=iota(log(1 / L) - log(n)) <= q,
        provenance=Provenance.PRINTED,
        page=16,
        cites=["lem-A.4/inverse", "lem-A.4/monotone"],
    ),
    Claim(
        "lem-A.7",
        "At low risk the descent direction points away from the origin",
        given=[NEAR_HOMOGENEOUS, Premise("D>=0", D >= 0)],
        then=L * D <= v,
        provenance=Provenance.PRINTED,
        page=17,
        cites=["lem-A.4/inverse", "lem-A.4/growth", "lem-A.5", "lem-A.6"],
    ),
    Claim(
        "lem-A.7/sign",
        "At low risk that lower bound is not negative",
        given=[NEAR_HOMOGENEOUS, Premise("D>=0", D >= 0)],
        then=0 <= L * D,
        provenance=Provenance.PRINTED,
        page=17,
    ),
    Claim(
        "lem-A.8/printed",
        "At low risk a step raises the norm by about the gradient-flow amount",
        given=[LIPSCHITZ, NEAR_HOMOGENEOUS, A8, D_POSITIVE],
        then=chain(0, 2 * stepsize * v, change(r**2), 2 * stepsize * v * (1 + 1 / (2 * D))),
        provenance=Provenance.PRINTED,
        page=18,
        stronger=["lem-A.8/lower", "lem-A.8/upper"],
        cites=["lem-A.3/gradient", "lem-A.7"],
        note="The paper includes D = 0, where the last side has no value.",
    ),
    Claim(
        "lem-A.8/lower",
        "At low risk a step raises the norm",
        given=[LIPSCHITZ, NEAR_HOMOGENEOUS, D_POSITIVE, SMALL_STEP],
        then=chain(0, 2 * stepsize * v, change(r**2)),
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "lem-A.8/upper",
        "The norm rises by little more than the gradient-flow amount",
        given=[LIPSCHITZ, NEAR_HOMOGENEOUS, D_POSITIVE, SMALL_STEP],
        then=change(r**2) <= 2 * stepsize * v * (1 + 1 / (2 * D)),
        provenance=Provenance.EXPLICIT,
    ),
)

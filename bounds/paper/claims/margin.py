"""The four margins, and why the modified one rises (Appendix A.3)."""

from sympy import exp, log

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.descent.vocabulary import L, kappa, margin, mu_squared, n, r, rho, v
from bounds.paper.premises import ASSUMPTION_1, S5, SINCE_S5
from bounds.paper.vocabulary import D, k1, margin_a, margin_b, margin_c, r_s
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined

k2 = Defined("k2", log(2 * n) + kappa, "k_2")
c = Defined("c", (2 + k2) * ((1 + k2 / 2) * exp(k1 / 2) - 1), "c")
B0 = Defined("B0", rho + (kappa + log(2 * n)) / r_s, "B_0", "a bound on every margin from s on")

ALL_CORRECT = (Premise("L<=1/2n", L <= 1 / (2 * n)), Premise("r>0", r > 0))
DEEP = Premise("D>=2", D >= 2)

CLAIMS = (
    Claim(
        "lem-A.9/lower",
        "The smoothed margin is at least the margin",
        given=ALL_CORRECT,
        then=margin <= margin_a,
        provenance=Provenance.RESTATED,
        cites=["lem-A.4/monotone"],
    ),
    Claim(
        "lem-A.9/upper",
        "The smoothed margin exceeds the margin by O(1/r)",
        given=ALL_CORRECT,
        then=margin_a <= margin + log(2 * n) / r,
        provenance=Provenance.RESTATED,
        cites=["lem-A.4/monotone"],
    ),
    Claim(
        "lem-A.10/order",
        "The modified and auxiliary margins lie below the margin",
        given=[ASSUMPTION_1, DEEP],
        then=chain(margin_c, margin_b, margin),
        provenance=Provenance.RESTATED,
        cites=["lem-A.6"],
    ),
    Claim(
        "lem-A.10/ratio",
        "The modified margin approximates the margin",
        given=[ASSUMPTION_1, DEEP],
        then=margin <= (1 + c / log(1 / L)) * margin_c,
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.9/lower"],
    ),
    Claim(
        "lem-A.12",
        "The margins are bounded",
        given=[ASSUMPTION_1, SINCE_S5],
        then=chain(margin_c, margin_b, margin_a, B0),
        provenance=Provenance.EXPLICIT,
        cites=["lem-A.8/lower", "lem-A.9/lower", "lem-A.9/upper", "lem-A.10/order", "lem-G.2"],
    ),
    Claim(
        "lem-A.13/margin",
        "The modified margin rises with the gradient's tangential part",
        given=[ASSUMPTION_1, S5],
        then=r**2 * mu_squared / v**2 * change(log(r)) <= change(log(margin_c)),
        provenance=Provenance.RESTATED,
        cites=["lem-A.3/upper", "lem-A.7", "lem-A.8/lower", "lem-A.8/upper", "lem-A.11", "lem-A.13/potential"],
    ),
)

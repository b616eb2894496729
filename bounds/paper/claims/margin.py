"""The four margins, and why the modified one rises (Appendix A.3)."""

from sympy import exp, log

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.descent.vocabulary import L, kappa, margin, mu_squared, n, q, r, rho, stepsize, v
from bounds.paper.premises import A8, ASSUMPTION_1, D_POSITIVE, S5, SINCE_S5
from bounds.paper.vocabulary import D, k1, margin_a, margin_b, margin_c, r_s
from bounds.symbols.operators import change, first, reached
from bounds.symbols.quantity import Defined

k2 = Defined("k2", log(2 * n) + kappa, "k_2")
c = Defined("c", (2 + k2) * ((1 + k2 / 2) * exp(k1 / 2) - 1), "c")
c_printed = Defined("c_printed", (k2 + k1 * exp(k1) + k1 * k2 * exp(k1)) * (k2 + 1), "c")
SOME_C = "The paper says that there is a c, and this is the one in the proof of Lemma A.10, on page 20."

B0 = Defined("B0", rho + (kappa + log(2 * n)) / r_s, "B_0", "a bound on every margin from s on")
r_A8 = Defined("r_A8", first(A8, r), r"r_{\mathrm{A8}}", "the norm at the first step that meets A8")
B0_A8 = Defined("B0_A8", rho + (kappa + log(2 * n)) / r_A8, r"B_{\mathrm{A8}}", "a bound on every margin from A8 on")

ALL_CORRECT = (Premise("L<=1/2n", L <= 1 / (2 * n)), Premise("r>0", r > 0))
DEEP = Premise("D>=2", D >= 2)

_margin_rises = r**2 * mu_squared / v**2 * change(log(r)) <= change(log(margin_c))

CLAIMS = (
    Claim(
        "lem-A.9/risk",
        "At low risk −log L is within log 2n of the least margin",
        given=ALL_CORRECT[:1],
        then=chain(q, -log(L), log(2 * n) + q),
        provenance=Provenance.PRINTED,
        page=19,
    ),
    Claim(
        "lem-A.9/lower",
        "The smoothed margin is at least the margin",
        given=ALL_CORRECT,
        then=margin <= margin_a,
        provenance=Provenance.PRINTED,
        page=19,
    ),
    Claim(
        "lem-A.9/upper",
        "The smoothed margin exceeds the margin by O(1/r)",
        given=ALL_CORRECT,
        then=margin_a <= margin + log(2 * n) / r,
        provenance=Provenance.PRINTED,
        page=19,
    ),
    Claim(
        "lem-A.10/order",
        "The modified and auxiliary margins lie below the margin",
        given=[ASSUMPTION_1, DEEP],
        then=chain(margin_c, margin_b, margin),
        provenance=Provenance.PRINTED,
        page=19,
        cites=["lem-A.9/risk"],
        note="D ≥ 2 is the paper's premise L ≤ 1/(2n exp(κ + 2)).",
    ),
    Claim(
        "lem-A.10/ratio-printed",
        "The modified margin approximates the margin",
        given=[ASSUMPTION_1, DEEP],
        then=margin <= (1 + c_printed / log(1 / L)) * margin_c,
        provenance=Provenance.PRINTED,
        page=19,
        stronger="lem-A.10/ratio",
        cites=["lem-A.9/risk"],
        note=SOME_C,
    ),
    Claim(
        "lem-A.10/ratio",
        "The modified margin approximates the margin, with a smaller c",
        given=[ASSUMPTION_1, DEEP],
        then=margin <= (1 + c / log(1 / L)) * margin_c,
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "lem-A.12/printed",
        "The margins are bounded",
        given=[ASSUMPTION_1, Premise("A8", reached(A8)), D_POSITIVE],
        then=chain(margin_c, margin_b, margin_a, margin + log(2 * n) / r_A8, B0_A8),
        provenance=Provenance.PRINTED,
        page=21,
        cites=["lem-A.8/printed", "lem-A.9/upper", "lem-A.10/order", "lem-G.2/outside"],
        note="The paper says that there is a B₀, and this one is ours. It asks for A8 at every step from s on, which "
        "follows from A8 at s. It includes D = 0, where γᶜ has no value.",
    ),
    Claim(
        "lem-A.12",
        "The margins are bounded from S5 on",
        given=[ASSUMPTION_1, SINCE_S5],
        then=chain(margin_c, margin_b, margin_a, B0),
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "lem-A.13/printed",
        "From s on the risk falls, the norm grows and the modified margin rises",
        given=[ASSUMPTION_1, SINCE_S5],
        then=[change(L) <= 0, *chain(0, L * D, v), 2 * stepsize * v <= change(r**2), _margin_rises],
        provenance=Provenance.PRINTED,
        page=21,
        stronger="lem-A.13/margin",
        cites=["lem-A.3/upper", "lem-A.7", "lem-A.8/printed", "lem-A.11", "lem-A.12/printed", "lem-A.13/potential"],
    ),
    Claim(
        "lem-A.13/margin",
        "The modified margin rises with the gradient's tangential part",
        given=[ASSUMPTION_1, S5],
        then=_margin_rises,
        provenance=Provenance.EXPLICIT,
        note="It speaks of any weights that meet S5, and not of a run.",
    ),
)

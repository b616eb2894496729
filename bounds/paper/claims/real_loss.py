"""Appendix A's facts about functions of real variables: the loss ℓ, its companions ψ and ι, and the potential Φ."""

from sympy import Abs, Eq, Expr, Rational, exp, log, symbols

from bounds.claim import Claim, Premise, Provenance, chain, written_out
from bounds.formula.reading import plain
from bounds.hints import Substitute
from bounds.symbols.functions import d_iota, d_loss, d_psi, iota, loss, psi
from bounds.symbols.quantity import Defined, Quantity

x, z, b, d, n, kappa, rho, beta, k1 = symbols("x z b d n kappa rho beta k1", real=True)
stepsize = Quantity("stepsize", r"\tilde{\eta}")

above_tangent = loss(z) - loss(x) - d_loss(x) * (z - x)
NEAR = Premise("near", Abs(z - x) < 1)

D = Defined("D", -log(2 * n * exp(kappa) * x), "D")
d_Phi = (log(D.definition) - k1 / D.definition).diff(x)


def _in_D(expr: Expr) -> Expr:
    return expr.xreplace({-D.definition: -D})


small_risk = 1 / (2 * n * exp(kappa + 2))
x_from_D = Substitute(x, exp(-d) / (2 * n * exp(kappa)))

CLAIMS = (
    Claim(
        "lem-A.2/lower-printed",
        "The logistic loss lies above its tangents nearby",
        given=[NEAR],
        then=chain(0, above_tangent),
        provenance=Provenance.PRINTED,
        page=14,
        stronger="lem-A.2/lower",
    ),
    Claim(
        "lem-A.2/lower",
        "The logistic loss lies above its tangents",
        then=chain(0, above_tangent),
        provenance=Provenance.EXPLICIT,
    ),
    Claim(
        "lem-A.2/upper",
        "The logistic loss bounds its own curvature",
        given=[NEAR],
        then=chain(above_tangent, 2 * loss(x) * (z - x) ** 2),
        provenance=Provenance.PRINTED,
        page=14,
        hints=[Substitute(z, x + d)],
    ),
    Claim(
        "lem-A.4/inverse",
        "ι is the inverse of ψ = −log ℓ",
        then=[
            Eq(loss(x), exp(-psi(x)), evaluate=False),
            Eq(psi(iota(x)), x, evaluate=False),
            Eq(d_psi(iota(x)) * d_iota(x), 1, evaluate=False),
        ],
        provenance=Provenance.PRINTED,
        page=16,
    ),
    Claim(
        "lem-A.4/monotone",
        "ℓ decreases, while ψ and ι increase",
        then=[d_loss(x) < 0, d_psi(x) > 0, d_iota(x) > 0],
        provenance=Provenance.PRINTED,
        page=16,
    ),
    Claim(
        "lem-A.4/growth",
        "xψ′(x) increases for x > 0",
        given=[x > 0, x < z],
        then=x * d_psi(x) < z * d_psi(z),
        provenance=Provenance.PRINTED,
        page=16,
    ),
    Claim(
        "lem-A.5",
        "ι is nearly homogeneous",
        then=chain(x + log(log(2)), iota(x) / d_iota(x)),
        provenance=Provenance.PRINTED,
        page=16,
        note="Equality holds at x = −log log 2.",
    ),
    written_out(
        Claim(
            "lem-A.11",
            "The potential Φ is convex where the risk is small",
            given=[n >= 1, kappa >= 0, k1 >= 1, x > 0, Premise("small-risk", x < small_risk)],
            then=chain(0, _in_D(d_Phi.diff(x))),
            provenance=Provenance.PRINTED,
            page=20,
            note="The right side is Φ″(x), for Φ(x) = log D − k₁/D.",
            hints=[x_from_D],
        )
    ),
    written_out(
        Claim(
            "lem-A.13/potential",
            "The slope of Φ pays for the error of a discrete step",
            given=[
                *(n >= 1, kappa >= 0, rho >= 0, beta >= 0, stepsize > 0, x > 0),
                Premise("small-risk", x <= small_risk),
                Premise("small-step", stepsize * (4 * rho**2 + 2 * beta) * x <= 1),
            ],
            then=chain(
                (1 + 1 / (2 * D)) / ((1 - (2 * rho**2 + beta) * stepsize * x) * x * D),
                -_in_D(d_Phi).xreplace({k1: 1 + (4 * rho**2 + 2 * beta) * stepsize}),
            ),
            provenance=Provenance.PRINTED,
            page=22,
            cites=["lem-G.3", "lem-G.4"],
            hints=[Substitute(beta, b / (plain(stepsize) * x) - 2 * rho**2), x_from_D],
            note="It is a line of the lemma's proof. x is a risk that meets S5, and the right side is −Φ′(x).",
        )
    ),
    Claim(
        "lem-A.15/iota",
        "ι(x) is at least x/2 from 0.6 on",
        given=[x >= Rational("0.6")],
        then=chain(x / 2, iota(x)),
        provenance=Provenance.PRINTED,
        page=25,
        note="It is a line of the lemma's proof.",
    ),
)

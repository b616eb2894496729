"""The paper's lemmas in real variables, which the prover decides."""

from sympy import Abs, E, Eq, Expr, Max, Rational, exp, log, sqrt, symbols

from bounds.claim import Claim, Premise, Provenance, Substitute, chain, written_out
from bounds.formula.reading import plain
from bounds.symbols.functions import d_iota, d_loss, d_psi, iota, is_whole, loss, psi
from bounds.symbols.quantity import Defined, Quantity, unfold

a, b, c, d, s, u, x, z, L1, L2 = symbols("a b c d s u x z L1 L2", real=True)
T, n, m, k1 = symbols("T n m k1", real=True)
alpha, beta, beta_tilde, gamma, kappa, rho = symbols("alpha beta beta_tilde gamma kappa rho", real=True)

# Appendix A: the loss ℓ, its companions ψ and ι, and the potential Φ

stepsize = Quantity("stepsize", r"\tilde{\eta}")

above_tangent = loss(z) - loss(x) - d_loss(x) * (z - x)
NEAR = Premise("near", Abs(z - x) < 1)

D = Defined("D", -log(2 * n * exp(kappa) * x), "D")
d_Phi = (log(D.definition) - k1 / D.definition).diff(x)


def _in_D(expr: Expr) -> Expr:
    return expr.xreplace({-D.definition: -D})


small_risk = 1 / (2 * n * exp(kappa + 2))
x_from_D = Substitute(x, exp(-d) / (2 * n * exp(kappa)))

_APPENDIX_A = (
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

# Corollary 4.2: with its stepsize, the phase transition comes within half the budget

w0 = Quantity("w0", r"\|w_0\|")

c1 = Defined("c1", 4 * exp(kappa + 2), "c_1")
c2 = Defined("c2", 8 + 4 * beta_tilde, "c_2")
K = Defined("K", 256 * (1 + 4 * kappa) / (alpha**2 * gamma**2), "K")
eta = Defined("eta", T / (K * c2), r"\eta")
R = Defined("R", (c2 * eta + c1 * n) / eta, "R")
tau = Defined("tau", K / 2 * Max(c2 * eta, c1 * n, E, R * log(R), R * w0 / sqrt(m), evaluate=False), r"\tau")
tau_printed = Defined(
    "tau_printed",
    128 / alpha**2 * (1 + 4 * kappa) * Max(c1 * eta, c2 * n, E, R * log(R), R * w0 / sqrt(m), evaluate=False),
    r"\tau",
)

BUDGET = (
    Premise("budget-samples", *chain(K * c1 * n, T)),
    Premise("budget-curvature", *chain(K * 4 * c2**2, T)),
    Premise("budget-start", *chain(K * 2 * c2 * w0 / sqrt(m), T)),
)

_COROLLARY_4_2 = (
    written_out(
        Claim(
            "cor-4.2/budget-printed",
            "The phase transition comes within half the budget",
            given=[
                *(n >= 1, m >= 1, alpha > 0, alpha < 1, gamma > 0, gamma <= 1, kappa > 0, beta_tilde > 0, w0 >= 0),
                *map(is_whole, (n, m, T)),
                *BUDGET,
            ],
            then=chain(tau_printed, T / 2),
            provenance=Provenance.PRINTED,
            page=7,
            cites=["thm-4.1/transition-printed"],
            repair="cor-4.2/budget",
            slip="τ ≤ T/2 fails for the τ of Theorem 4.1, which has c₁ and c₂ swapped.",
            doubt="The order c₁η, c₂n occurs once in our copy, on page 7. If the OCR has swapped those subscripts, "
            "this is no erratum.",
            note="The term c₁η makes τ at least γ²c₁/c₂ times T/2. The corollary's proof has c₂η and c₁n, on page "
            "32, and its bound on the risk stands.",
        )
    ),
    written_out(
        Claim(
            "cor-4.2/budget",
            "The repaired τ is within half the budget",
            given=[n >= 1, m >= 1, alpha > 0, gamma > 0, kappa >= 0, beta_tilde >= 0, w0 >= 0, *BUDGET],
            then=chain(tau, T / 2),
            provenance=Provenance.EXPLICIT,
            note="τ is that of thm-4.1/transition. The two sides are equal.",
            hints=[Substitute(T, unfold(K) * s), Substitute(n, s * u / unfold(c1))],
        )
    ),
)

# Appendix G: all but Lemma G.2, which is about a predictor

HALF = Rational(1, 2)

_APPENDIX_G = (
    Claim(
        "lem-G.1",
        "A quadratic decrease adds at most 2 to the reciprocal",
        given=[c > 0, 1 / c <= L1, L1 <= HALF, L2 >= L1 - L1**2],
        then=chain(1 / (c + 2), L2),
        provenance=Provenance.PRINTED,
        page=38,
        note="The paper takes c > 0 as understood.",
    ),
    Claim(
        "lem-G.3",
        "x log(cx) is at least −1",
        given=[c > 1, x > 0, x < 1 / c],
        then=chain(x, -1 / log(c * x)),
        provenance=Provenance.PRINTED,
        page=38,
        note="The paper includes x = 1/c, where the right side has no value.",
    ),
    Claim(
        "lem-G.4",
        "A linear bound on (1 + a)/(1 − b)",
        given=[a > 0, b > 0, b <= HALF],
        then=chain((1 + a) / (1 - b), 1 + 2 * a + 2 * b),
        provenance=Provenance.PRINTED,
        page=39,
    ),
    Claim(
        "lem-G.5",
        "x outgrows c log x from 2c log c on",
        given=[c > E, x > 2 * c * log(c)],
        then=chain(c * log(x), x),
        provenance=Provenance.PRINTED,
        page=39,
        note="The paper's log(x)/x ≤ 1/c is multiplied by cx here, as in its proof.",
    ),
    Claim(
        "lem-G.6",
        "The logistic loss falls no faster than the exponential",
        given=[c > 0],
        then=chain(exp(-c) * loss(x), loss(x + c)),
        provenance=Provenance.PRINTED,
        page=39,
    ),
    Claim(
        "lem-G.7/printed",
        "A shift to the right that at most doubles the loss is short",
        given=[Premise("doubling", *chain(loss(x + c), 2 * loss(x)))],
        then=chain(c, log(3) + Abs(x)),
        provenance=Provenance.PRINTED,
        page=39,
        repair="lem-G.7/repaired",
        slip="The shift in the premise has the wrong sign.",
        note="ℓ decreases, so every c ≥ 0 meets the premise. The proof computes with ℓ(−x), and Theorem 4.3 uses a "
        "shift to the left, which is the repair.",
    ),
    Claim(
        "lem-G.7/repaired",
        "A shift to the left that at most doubles the loss is short",
        given=[Premise("doubling", *chain(loss(x - c), 2 * loss(x)))],
        then=chain(c, log(3) + Abs(x)),
        provenance=Provenance.EXPLICIT,
        note="This is the form that Theorem 4.3 uses.",
    ),
)

CLAIMS = (*_APPENDIX_A, *_COROLLARY_4_2, *_APPENDIX_G)

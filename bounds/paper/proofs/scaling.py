"""Appendix D: the best stepsize and rate of a network that is scaled by b."""

from sympy import Expr, Min, exp, symbols

from bounds.claim import chain, equal
from bounds.paper.claims.real_variables import T, b, beta_tilde, kappa, n, rho, s
from bounds.proof import Line, Omission, Proof
from bounds.symbols.quantity import Defined

C, eta, t = symbols("C eta t", real=True)

curvature = 8 * rho**2 * b**2 + 4 * beta_tilde * b
threshold = Min(1 / (4 * exp(kappa + 2) * n), 1 / (eta * curvature), evaluate=False)
LARGE_STEP = eta * curvature >= 4 * exp(kappa + 2) * n

_NO_PROOF = "The paper gives no proof, and refers to the method of Lemma C.3."
_OPEN_CONSTANT = "They are given without proof, and leave the constant C open."


def _case(name: str, case: Expr, *, potential: Expr, delay: Expr, best: Expr, risk: Expr, rate: Expr) -> list[Line]:
    """The steps that both cases take: from G ≤ potential/t to s ≤ Cη·delay, and from the best η to the risk."""

    def bound(stepsize: Expr, start: Expr) -> Expr:
        return 2 / (C * b**2 * stepsize * (T - start))

    eta_best = Defined("eta_best", best, r"\eta_*")
    tau, least = C * eta * delay, bound(eta_best, C * eta_best * delay)
    return [
        Line(
            chain(potential / t, threshold),
            34,
            given=[case, eta > 0, n >= 1, LARGE_STEP, t >= tau],
            label=name,
            note="This line is ours. The bound on G meets the threshold by this step, which therefore bounds s.",
        ),
        Line(chain(bound(eta, s), bound(eta, tau)), given=[case, eta > 0, s <= tau, tau < T]),
        Line(chain(least, bound(eta, tau)), given=[case, eta > 0, tau < T], note="So this stepsize is the best."),
        Line(equal(least, risk), given=case),
        Line(
            chain(risk, 8 * (8 * rho**2 + 4 * beta_tilde) * rate),
            given=case,
            note="The paper has an O here, and its constant is ours.",
        ),
    ]


PROOFS = (
    Proof(
        "app-D",
        [
            Line("app-D/mean-risk", 34, note=_NO_PROOF),
            Line("app-D/potential-printed", note=_NO_PROOF),
            Omission("For b ≥ 1, G ≤ C/t, the threshold on G, and L ≤ 2/(Cb²η(t − s))", 34, _OPEN_CONSTANT),
            *_case(
                "b ≥ 1",
                b >= 1,
                potential=C,
                delay=curvature,
                best=T / (16 * rho**2 * b**2 * C + 8 * beta_tilde * b * C),
                risk=8 * (8 * rho**2 * b**2 * C + 4 * beta_tilde * b * C) / (C * b**2 * T**2),
                rate=1 / T**2,
            ),
            Omission("For b < 1, G ≤ C/(b²t), with the same threshold and bound on L", 34, _OPEN_CONSTANT),
            Omission(
                "That η(8ρ²b² + 4β̃b) ≥ 4e^(κ+2)·n may be assumed, as η may be small",
                34,
                "It is wording, and a premise of the next line. It takes a large η, which a large budget gives.",
            ),
            *_case(
                "b < 1",
                b < 1,
                potential=C / b**2,
                delay=8 * rho**2 + 4 * beta_tilde / b,
                best=T / (16 * rho**2 * C + 8 * beta_tilde * C / b),
                risk=8 * (8 * rho**2 * C / b**2 + 4 * beta_tilde * C / b**3) / (C * T**2),
                rate=1 / (b**3 * T**2),
            ),
        ],
        given=[b > 0, C > 0, T > 0, rho > 0, beta_tilde > 0],
    ),
)

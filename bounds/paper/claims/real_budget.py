"""The arithmetic behind Corollary 4.2: with its stepsize, the phase transition comes within half the budget."""

from sympy import E, Max, exp, log, sqrt, symbols

from bounds.claim import Claim, Premise, Provenance, chain, written_out
from bounds.hints import Substitute
from bounds.symbols.functions import is_whole
from bounds.symbols.quantity import Defined, Quantity, unfold

T, n, m, alpha, gamma, kappa, beta_tilde, s, u = symbols("T n m alpha gamma kappa beta_tilde s u", real=True)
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

CLAIMS = (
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

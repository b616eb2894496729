"""The arithmetic behind Corollary 4.2: with its stepsize, the phase transition comes within half the budget."""

from sympy import E, Max, exp, log, sqrt, symbols

from bounds.claim import Claim, Premise, Provenance, chain
from bounds.hints import Substitute

T, n, m, alpha, gamma, kappa, beta_tilde, w0, s, u = symbols("T n m alpha gamma kappa beta_tilde w0 s u", real=True)

c1 = 4 * exp(kappa + 2)
c2 = 8 + 4 * beta_tilde
K = 256 * (1 + 4 * kappa) / (alpha**2 * gamma**2)
eta = T / (K * c2)
R = (c2 * eta + c1 * n) / eta
tau = K / 2 * Max(c2 * eta, c1 * n, E, R * log(R), R * w0 / sqrt(m), evaluate=False)

CLAIMS = (
    Claim(
        "cor-4.2/budget",
        "The phase transition comes within half the budget",
        given=[
            *(n >= 1, m >= 1, alpha > 0, gamma > 0, kappa >= 0, beta_tilde >= 0, w0 >= 0),
            Premise("budget-samples", *chain(K * c1 * n, T)),
            Premise("budget-curvature", *chain(K * 4 * c2**2, T)),
            Premise("budget-start", *chain(K * 2 * c2 * w0 / sqrt(m), T)),
        ],
        then=chain(tau, T / 2),
        provenance=Provenance.RESTATED,
        note="The left side is τ of thm-4.1/transition at η = T/(Kc₂), and w0 is ‖w₀‖. The two sides are equal.",
        hints=[Substitute(T, K * s), Substitute(n, s * u / c1)],
    ),
)

"""The proofs of Appendix C: the gradient potential, and the lemmas on it."""

from sympy import sqrt

from bounds.descent.vocabulary import F, G, L, alpha, beta_tilde, eta, gamma, grad_norm, m
from bounds.paper.claims.transition import STRICT_SETTING
from bounds.paper.premises import S5_TWO_LAYER
from bounds.proof import Line, Proof
from bounds.symbols.operators import change

PROOFS = (
    Proof(
        "lem-C.4",
        [
            drop := Line(
                change(L) <= -m * eta * (1 - (2 + beta_tilde) * eta * L) * grad_norm**2, 31, by="lem-A.3/upper"
            ),
            steep := Line(alpha * gamma * G <= sqrt(m) * grad_norm, by="lem-C.1/gradient"),
            near := Line([L <= F, F <= 2 * G], by=["lem-C.1/order", "lem-C.1/reverse"]),
            Line(
                change(L) <= -(alpha**2) * gamma**2 * L**2 / 2,
                by=[drop, steep, near],
                repair=change(L) <= -(alpha**2) * gamma**2 * eta * L**2 / 2,
            ),
        ],
        given=[STRICT_SETTING, S5_TWO_LAYER],
    ),
)

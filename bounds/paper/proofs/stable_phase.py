"""The proofs of Lemmas A.14 and A.15, on the rates of the risk and the norm, and of Theorem 2.2."""

from sympy import Rational, exp, log

from bounds.claim import chain, equal
from bounds.derivation import Step, cite, conclude, have
from bounds.descent.vocabulary import L, beta, eta, grad_norm, kappa, mu_squared, n, q, r, rho, stepsize, v
from bounds.paper.claims.margin import B0
from bounds.paper.derivations.stable_phase import FASTEST
from bounds.paper.premises import AFTER_S5, ASSUMPTION_1, SINCE_S5, threshold_A8
from bounds.paper.proofs.descent import OURS
from bounds.paper.proofs.margin import UNDERSTOOD, nothing_vanishes, nu
from bounds.paper.vocabulary import D, L_s, k, margin_b, margin_c, margin_c_s, threshold_S5
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import iota
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import norm

_OUR_BOUND = "We take Lemma A.12 in our form, with our B₀."
_OPEN_CONSTANTS = "Its constants are left open. The lines above have the bounds that give it."


def _margin_rises(page: int) -> tuple[Line, ...]:
    """The lines by which Lemma A.13 makes γᶜ rise."""
    positive = nothing_vanishes(page)
    signs = Line([0 <= mu_squared, 0 <= change(r**2), 0 < margin_c], by=[positive, "lem-A.13/printed"], note=UNDERSTOOD)
    factors = Line(0 <= r**2 * mu_squared / v**2 * change(log(r)), by=[positive, signs], note=OURS)
    rises = Line(
        [0 <= change(log(margin_c)), 0 <= change(margin_c)], by=[signs, factors, "lem-A.13/printed"], note=OURS
    )
    return positive, signs, factors, rises


# Lemma A.14

L_tilde = Defined("L_tilde", 3 * stepsize * rho**2 * L / 2, r"\tilde{L}")
L_tilde_s = Defined("L_tilde_s", 3 * stepsize * rho**2 * L_s / 2, r"\tilde{L}_s")

_gain = stepsize * margin_c_s**2 / 2
_steepest = -stepsize * (1 + beta * stepsize * L) * grad_norm**2
_threshold = 3 * rho**2 / (2 * (4 * rho**2 + 2 * beta))

positive, signs, factors, rises = _margin_rises(23)

_A14 = Proof(
    "lem-A.14",
    [
        positive,
        falls := Line(change(L) <= 0, by="lem-A.3/descent"),
        drop := Line(change(L) <= -stepsize * grad_norm**2 / 2, label="(16)", by=[positive, "lem-A.3/upper"]),
        signs,
        radial := Line(
            chain(-stepsize * grad_norm**2 / 2, -stepsize * norm(nu) ** 2 / 2, -stepsize * v**2 / (2 * r**2)),
            label="(16)",
            by=[positive, signs],
            note="By (12), in the proof of Lemma A.13.",
        ),
        factors,
        rises,
        since := Line([0 < margin_c_s, margin_c_s <= margin_c], 24, by=[signs, rises], note="By induction from s."),
        radius := Line(
            [equal(r, D / margin_b), chain(D / margin_b, D / margin_c, D / margin_c_s)],
            by=[positive, since, "lem-A.10/order"],
        ),
        steep := Line(L * margin_c_s <= v / r, by=[positive, since, radius, "lem-A.7"]),
        quadratic := Line(change(L) <= -_gain * L**2, by=[drop, radial, since, steep]),
        one_step := Line(
            [
                chain(_gain, -change(L) / L**2, -change(L) / (L * (L + change(L)))),
                equal(-change(L) / (L * (L + change(L))), change(1 / L)),
            ],
            by=[falls, quadratic],
            note="The copy has γ here for the γᶜ of the lines around it.",
        ),
        summed := Line(chain(k * _gain, 1 / L - 1 / L_s, 1 / L), by=[since, one_step], note="The sum telescopes."),
        Line("lem-A.14/upper", by=[since, summed]),
        at_most := Line(_steepest <= change(L), by=[positive, "lem-A.3/lower"]),
        rounded := Line(
            -3 * eta * grad_norm**2 / 2 <= _steepest,
            doubt="It needs η̃ for η, as the lines around it have. The copy may have lost the tilde.",
            repair=-3 * stepsize * grad_norm**2 / 2 <= _steepest,
        ),
        gradient := Line(grad_norm <= rho * L, by="lem-A.3/gradient", note="By Assumption 1A."),
        slow := Line(-3 * stepsize * rho**2 * L**2 / 2 <= change(L), by=[at_most, rounded, gradient]),
        start := Line(chain(L_tilde_s, _threshold, Rational(3, 8), Rational(1, 2)), by=positive),
        small := Line(chain(L_tilde, L_tilde_s, Rational(1, 2)), by=[falls, start]),
        scaled := Line(-(L_tilde**2) <= change(L_tilde), by=slow),
        gains := Line(
            change(1 / L_tilde) <= 2, by=[positive, small, scaled, "lem-G.1"], note=f"{OURS} It takes c = 1/L̃."
        ),
        reciprocal := Line(1 / L_tilde <= 1 / L_tilde_s + 2 * k, by=[positive, gains], note="By induction from s."),
        floor := Line(1 / (1 / L_tilde_s + 2 * k) <= L_tilde, by=[positive, reciprocal]),
        Line("lem-A.14/lower", by=[positive, small, floor]),
        Omission("L = Θ(1/t), so L tends to 0", 23, _OPEN_CONSTANTS),
    ],
    given=[ASSUMPTION_1, SINCE_S5],
)

# Lemma A.15

_deepest = log(FASTEST / (2 * n * exp(kappa)))
_depth = log(1 / (n * L))
_norm_floor = log(k * stepsize * margin_c_s**2 / (2 * n)) / (2 * B0)


def _by_the_least_risk() -> Step:
    reciprocal = have(1 / L <= FASTEST, cite("lem-A.14/lower"), have(0 < FASTEST, k >= 1), hide=[FASTEST])
    return conclude(reciprocal, D, hide=[FASTEST])


positive, signs, factors, rises = _margin_rises(25)

_A15 = Proof(
    "lem-A.15",
    [
        positive,
        signs,
        factors,
        rises,
        since := Line([0 < margin_c_s, margin_c_s <= margin_c], by=[signs, rises], note="By induction from s."),
        radius := Line(chain(r, D / margin_b, D / margin_c, D / margin_c_s), by=[positive, since, "lem-A.10/order"]),
        depth := Line(D <= _deepest, given=AFTER_S5, by="lem-A.14/lower", note=OURS, derivation=_by_the_least_risk),
        ceiling := Line(r <= _deepest / margin_c_s, given=AFTER_S5, by=[since, radius, depth]),
        Line("lem-A.15/upper", by=[since, ceiling]),
        floor := Line(
            iota(log(1 / L) - log(n)) <= q,
            by="lem-A.9/risk",
            note="It cites Lemma A.9, whose statement gives less. Lemma A.6 says just this.",
        ),
        linear := Line([0 < B0, q <= B0 * r], by=[positive, "lem-A.12", "lem-A.9/lower"], note=_OUR_BOUND),
        by_iota := Line(iota(_depth) / B0 <= r, by=[floor, linear]),
        half := Line("lem-A.15/iota", note="The paper gives no proof of this."),
        halved := Line(_depth / (2 * B0) <= iota(_depth) / B0, by=[linear, half]),
        in_time := Line(_norm_floor <= _depth / (2 * B0), given=AFTER_S5, by=[since, linear, "lem-A.14/upper"]),
        Line(_norm_floor <= r, given=AFTER_S5, by=[by_iota, halved, in_time], shows="lem-A.15/lower"),
        Omission("r = Θ(log t)", 25, _OPEN_CONSTANTS),
    ],
    given=[ASSUMPTION_1, SINCE_S5],
)

# Theorem 2.2

positive, signs, factors, rises = _margin_rises(25)

_THEOREM = Proof(
    "thm-2.2",
    [
        Line("thm-2.2/descent", 25, by="lem-A.3/descent"),
        Line("thm-2.2/risk-rate", by=["lem-A.14/lower", "lem-A.14/upper"]),
        stays := Line(L <= threshold_S5, by="lem-A.3/descent", note=f"{OURS} It holds by induction from s."),
        low := Line([L <= threshold_A8, 0 < D], by=stays, note=OURS),
        Line("thm-2.2/norm", by=[low, "lem-A.8/printed"]),
        Line("thm-2.2/norm-rate", by=["lem-A.15/lower", "lem-A.15/upper"]),
        positive,
        signs,
        factors,
        rises,
        Line("thm-2.2/margin", by=[positive, rises]),
        Line("thm-2.2/bounded", by="lem-A.12", note=_OUR_BOUND),
        Line("thm-2.2/approximation-printed", by=["lem-A.10/order", "lem-A.10/ratio-printed"]),
        Omission("L tends to 0, γᶜ converges, and γ̄ has the same limit", 25, "These are limits."),
    ],
    given=[ASSUMPTION_1, SINCE_S5],
)

PROOFS = (_A14, _A15, _THEOREM)

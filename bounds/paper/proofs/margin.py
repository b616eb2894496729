"""The proofs of Lemmas A.10 to A.13: the modified margin is near the margin, is bounded, and rises."""

from sympy import Expr, Rational, exp, log, symbols

from bounds.claim import Premise, Substitute, chain, equal
from bounds.derivation import Step, conclude, have
from bounds.descent.definitions import grad_L, w
from bounds.descent.vocabulary import L, beta, grad_norm, kappa, margin, mu_squared, n, q, q_i, r, rho, stepsize, v
from bounds.formula.reading import plain
from bounds.paper.claims import real_variables as real
from bounds.paper.claims.margin import c_printed, k2, r_A8
from bounds.paper.claims.real_variables import c, x, x_from_D, z
from bounds.paper.derivations.margin import deep, depth_step
from bounds.paper.premises import A8, ASSUMPTION_1, D_POSITIVE, LIPSCHITZ, NEAR_HOMOGENEOUS, S5, threshold_A8
from bounds.paper.proofs.descent import OURS
from bounds.paper.vocabulary import D, Phi, k1, margin_a, margin_b, margin_c, threshold_S5
from bounds.proof import Line, Omission, Proof
from bounds.symbols.operators import change, reached
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import inner, norm

UNDERSTOOD = f"{OURS} The paper takes it as understood."


def nothing_vanishes(page: int) -> Line:
    """The line, which the paper leaves unsaid, that it may divide by r, v and ρ at low risk."""
    return Line([0 < r, 0 < v, 0 < rho], page, by=["lem-A.7", "lem-A.3/gradient"], note=UNDERSTOOD)


# Lemma A.10

_ratio, _growth = margin / margin_c, exp(k1 / D)
_excess = k2 + k1 * exp(k1) + k1 * k2 * exp(k1)
_product = (1 + k2 / D) * (1 + k1 * exp(k1) / D)
_below_a_line = exp(x) <= 1 + exp(c) * x

_A10 = Proof(
    "lem-A.10",
    [
        positive := nothing_vanishes(19),
        potential := Line(
            equal(Phi, D * exp(-k1 / D)),
            note="By the definition (10).",
            doubt="The left side must be exp Φ, as it is in the next display. The copy may have lost the exponential.",
            repair=equal(exp(Phi), D * exp(-k1 / D)),
        ),
        factor := Line(exp(-k1 / D) <= 1),
        sign := Line(
            0 < log(2 * n * exp(kappa) * L),
            doubt="This logarithm is negative. The copy may have lost a minus sign before it.",
            repair=0 < -log(2 * n * exp(kappa) * L),
        ),
        depth := Line(chain(D * exp(-k1 / D), D, -log(L) - log(2 * n)), by=[factor, sign]),
        floor := Line(-log(L) - log(2 * n) <= q, by="lem-A.9/risk"),
        Line("lem-A.10/order", by=[positive, potential, depth, floor]),
        ratio := Line(equal(_ratio, q / D * _growth), 20, by=[positive, potential]),
        ceiling := Line(q / D * _growth <= -log(L) / D * _growth, by="lem-A.9/risk"),
        split := Line(equal(-log(L) / D * _growth, (1 + k2 / D) * _growth)),
        exponent := Line(k1 / D <= k1),
        secant := Line(
            _below_a_line,
            given=Premise("range", x < c),
            slip="It can fail for negative x, and is used only for 0 ≤ x ≤ c.",
            repair=Line(_below_a_line, given=Premise("range", (x >= 0) & (x <= c))),
        ),
        linear := Line(_growth <= 1 + k1 * exp(k1) / D, by=[exponent, secant]),
        recalled := Line(
            equal(_ratio, (1 + k2 / D) * _growth),
            by=[ratio, ceiling, split],
            doubt="Only ≤ was shown, and only ≤ is needed. The copy may have misread the sign.",
            repair=_ratio <= (1 + k2 / D) * _growth,
        ),
        signs := Line([0 < k2, 0 < _excess, 0 < margin_c], by=positive, note=UNDERSTOOD),
        product := Line(chain((1 + k2 / D) * _growth, _product, 1 + _excess / D), by=[linear, signs]),
        shifted := Line([equal(1 + _excess / D, 1 + _excess / (-log(L) - k2)), 2 <= -log(L) - k2]),
        bound := Line(_ratio <= 1 + _excess / (-log(L) - k2), by=[recalled, product, shifted]),
        falling := Line(z / (z - c) <= x / (x - c), given=[c > 0, x >= c + 1, z >= x], note="x/(x − c) decreases."),
        share := Line(-log(L) / (-log(L) - k2) <= k2 + 1, by=[signs, shifted, falling]),
        inverse := Line(1 / (-log(L) - k2) <= (k2 + 1) / -log(L), by=[signs, shifted, share]),
        close := Line(_ratio <= 1 + c_printed / -log(L), by=[signs, bound, inverse]),
        inverted := Line(equal(c_printed / -log(L), c_printed / log(1 / L)), note=OURS),
        Line("lem-A.10/ratio-printed", by=[positive, signs, close, inverted]),
    ],
    note="Its c₁ and c₂ are k₁ and k₂ here.",
)

# Lemma A.11, in real variables

y, d_y = symbols("y d_y", real=True)

_scale = 2 * real.n * exp(real.kappa)
_log = log(_scale * x)
_Phi = log(-_log) + real.k1 / _log
Phi_x = Defined("Phi_x", _Phi, r"\Phi(x)")
Phi_y = Defined("Phi_y", _Phi.subs(x, y), r"\Phi(y)")
d_Phi_x = Defined("d_Phi_x", _Phi.diff(x), r"\Phi'(x)")
d_Phi_y = Defined("d_Phi_y", _Phi.diff(x).subs(x, y), r"\Phi'(y)")
dd_Phi_x = Defined("dd_Phi_x", _Phi.diff(x, 2), r"\Phi''(x)")


def _printed_slope(k1: Expr) -> Expr:
    return (1 - k1 / _log) / (x * _log)


_SMALL = Premise("small-risk", x < real.small_risk)
_above_tangent = d_Phi_y * (x - y) <= Phi_x - Phi_y
_FROM_DEPTHS = (x_from_D, Substitute(y, exp(-d_y) / _scale), Substitute(real.d, d_y + real.u))

_A11 = Proof(
    "lem-A.11",
    [
        Line(
            _above_tangent,
            20,
            given=[real.k1 > 1, real.kappa > 0, y > 0, x < 1 / _scale, y < 1 / _scale],
            note="It is announced before the lemma, for all x and y. We keep to those at which Φ has a value.",
            slip="It can fail outside the range of the lemma, whose proof does not use it. Lemma A.13 uses it only "
            "within that range, and for x ≤ y.",
            repair=Line(_above_tangent, given=[x <= y, y <= real.small_risk], hints=_FROM_DEPTHS),
            hints=_FROM_DEPTHS[:2],
        ),
        Line(equal(d_Phi_x, _printed_slope(real.k1)), given=_SMALL, hints=[x_from_D]),
        second := Line(
            equal(dd_Phi_x, (real.k1 * (2 + _log) - _log**2 - _log) / (x**2 * _log**3)), given=_SMALL, hints=[x_from_D]
        ),
        low := Line(_log <= -2, given=x <= real.small_risk, hints=[x_from_D]),
        signs := Line([2 + _log <= 0, _log < 0, -(_log**2) - _log < 0], given=_SMALL, by=low, hints=[x_from_D]),
        Line("lem-A.11", by=[second, signs]),
    ],
    given=[real.n >= 1, real.kappa >= 0, real.k1 >= 1, x > 0],
)

# Lemma A.12

C = Defined("C", rho + kappa / r_A8, "C")
_STARTS_AWAY = Premise("r_s>0", r_A8 > 0)

_A12 = Proof(
    "lem-A.12",
    [
        stays := Line(
            L <= threshold_A8, 21, by="lem-A.3/descent", note="The paper assumes this at every step from s on."
        ),
        grows := Line(0 <= change(r**2), by=[stays, "lem-A.7", "lem-A.8/printed"], note=OURS),
        radius := Line(r_A8 <= r, by=grows),
        each := Line(
            abs(q_i) <= C * r,
            given=_STARTS_AWAY,
            by=[radius, LIPSCHITZ, NEAR_HOMOGENEOUS],
            note="Lemma G.2 says that there is a C. This one is ours, and comes from the assumptions.",
        ),
        least := Line(
            margin <= C, given=_STARTS_AWAY, by=[radius, each], note="The copy has arg min for the min that defines γ̄."
        ),
        smoothed := Line(
            chain(margin_a, margin + log(2 * n) / r, C + log(2 * n) / r_A8),
            given=_STARTS_AWAY,
            by=[stays, radius, least, "lem-A.9/upper"],
        ),
        ordered := Line(
            chain(margin_c, margin_b, margin_a),
            given=[_STARTS_AWAY, D_POSITIVE],
            by=[radius, "lem-A.10/order", "lem-A.9/lower"],
            note="It cites Lemma A.10, which asks for D ≥ 2. The definitions give this for every D > 0.",
        ),
        Line("lem-A.12/printed", given=_STARTS_AWAY, by=[radius, least, smoothed, ordered]),
    ],
    given=[ASSUMPTION_1, Premise("A8", reached(A8))],
)

# Lemma A.13. Its bound on Ψ is in real variables, with x for the risk.

nu = Defined("nu", inner(w, -grad_L) / r**2 * w, r"\nu", "the part of −∇L along w")
mu = Defined("mu", -grad_L - nu, r"\mu", "the part of −∇L orthogonal to w")
J = Defined("J", (1 + 1 / (2 * D)) / (1 - (2 * rho**2 + beta) * stepsize * L), "J")
Psi = Defined("Psi", J / (L * D), r"\Psi(L)")
d_Phi = Defined("d_Phi", -(1 + k1 / D) / (L * D), r"\Phi'(L)")

_weight = Rational(1, 2) + r**2 * mu_squared / (2 * v**2)
_cost = change(r**2) * _weight / r**2
_tangential = r**2 * mu_squared / v**2

_stepsize = plain(real.stepsize)
_curvature = (4 * real.rho**2 + 2 * real.beta) * _stepsize
a = Defined("a", -1 / (2 * _log), "a")
b = Defined("b", (2 * real.rho**2 + real.beta) * _stepsize * x, "b")
J_x = Defined("J_x", (1 + a) / (1 - b), "J")
Psi_x = Defined("Psi_x", J_x * -1 / (x * _log), r"\Psi(x)")
_beta_from_b = Substitute(real.beta, real.b / (_stepsize * x) - 2 * real.rho**2)

_FALLS = Premise("falls", change(L) <= 0)


def _potential_is_convex() -> Step:
    return conclude(depth_step, deep, have(1 <= k1), _FALLS, Phi, d_Phi, hide=[k1])


_A13 = Proof(
    "lem-A.13",
    [
        positive := nothing_vanishes(21),
        parts := Line(equal(grad_norm**2, norm(nu) ** 2 + norm(mu) ** 2), by=positive, note="ν and μ are orthogonal."),
        low := Line(
            [2 <= D, (4 * rho**2 + 2 * beta) * stepsize * L <= 1, L <= threshold_A8],
            22,
            note=f"{OURS} It spells out S5.",
        ),
        falls := Line(change(L) <= 0, by="lem-A.3/descent"),
        stays := Line(L + change(L) <= threshold_S5, by=falls, note="So S5 holds at every step from s on."),
        outward := Line(chain(0, L * D, v), by=["lem-A.7", "lem-A.7/sign"]),
        grows := Line(2 * stepsize * v <= change(r**2), by=[low, "lem-A.8/printed"]),
        drop := Line(
            change(L) <= -stepsize * (1 - (2 * rho**2 + beta) * stepsize * L) * grad_norm**2,
            by=[positive, "lem-A.3/upper"],
        ),
        factor := Line(0 < 2 * v * J, by=[positive, low]),
        scaled := Line(
            2 * v * J * change(L) <= -2 * stepsize * v * (1 + 1 / (2 * D)) * grad_norm**2, by=[positive, drop, factor]
        ),
        slowly := Line(chain(0, change(r**2), 2 * stepsize * v * (1 + 1 / (2 * D))), by=[low, "lem-A.8/printed"]),
        joined := Line(2 * v * J * change(L) <= -change(r**2) * grad_norm**2, label="(11)", by=[scaled, slowly]),
        radial := Line(equal(norm(nu), inner(w, -grad_L) / r, v / r), by=positive),
        split := Line(equal(grad_norm**2, v**2 / r**2 + norm(mu) ** 2), label="(12)", by=[parts, radial]),
        divided := Line(J / v * change(L) <= -_cost, by=[positive, joined, split]),
        by_psi := Line(Psi * change(L) <= J / v * change(L), label="(13)", by=[falls, outward, factor]),
        Line(
            J / v * change(L) <= _cost,
            label="(13)",
            by=[positive, slowly, split, divided],
            note="The copy has r_t² − r_{t+1}² here, where the line that it repeats has r_{t+1}² − r_t².",
        ),
        signs := Line([_log < 0, Rational(1, 2) <= 1 - b], hints=[x_from_D]),
        factors := Line([0 < J_x, 0 < -1 / (x * _log)], label="(14)", by=signs, hints=[x_from_D]),
        Line([0 < a, 0 < b, b <= Rational(1, 2)], given=real.rho > 0, by=signs, hints=[x_from_D]),
        linear := Line(
            [J_x <= 1 + 2 * a + 2 * b, equal(1 + 2 * a + 2 * b, 1 - 1 / _log + _curvature * x)],
            by=[signs, "lem-G.4"],
            hints=[x_from_D],
        ),
        small := Line(x <= -1 / _log, 23, by=[signs, "lem-G.3"], hints=[x_from_D]),
        bound := Line(
            chain(J_x, 1 - 1 / _log + _curvature * x, 1 - (1 + _curvature) / _log),
            label="(15)",
            by=[linear, small],
            hints=[x_from_D],
        ),
        slope := Line(Psi_x <= -_printed_slope(1 + _curvature), by=[factors, bound], hints=[_beta_from_b, x_from_D]),
        potential := Line("lem-A.13/potential", by=[signs, slope]),
        at_risk := Line(Psi <= -d_Phi, by=potential, note="With x = L."),
        by_slope := Line(-d_Phi * change(L) <= Psi * change(L), by=[falls, at_risk], note=OURS),
        paid := Line(
            0 <= d_Phi * change(L) - _cost,
            by=[by_slope, by_psi, divided],
            note="It cites (13), which is too weak as our copy has it. We take the last link from the display before.",
        ),
        convex := Line(
            d_Phi * change(L) <= change(Phi),
            given=_FALLS,
            note="It cites Lemma A.11, by which Φ lies above its tangents. We derive it from the formula for Φ.",
            derivation=_potential_is_convex,
        ),
        concave := Line(-change(r**2) / r**2 <= change(log(1 / r**2)), by=[positive, slowly], note="So does −log."),
        both := Line(
            0 <= change(Phi) + change(log(1 / r**2)) * _weight, by=[positive, falls, split, paid, convex, concave]
        ),
        unfolded := Line(
            equal(change(log(margin_c)), change(Phi) + change(log(1 / r))),
            by=[positive, low, falls, slowly],
            note="By the definition (10).",
        ),
        rises := Line(
            [
                -change(log(1 / r**2)) * _tangential / 2 <= change(log(margin_c)),
                equal(-change(log(1 / r**2)) * _tangential / 2, _tangential * change(log(r))),
            ],
            by=[positive, slowly, both, unfolded],
        ),
        Line(0 <= _tangential * change(log(r)), by=[positive, slowly, split]),
        Line("lem-A.13/printed", by=[falls, stays, outward, grows, rises]),
        Omission("γᶜ rises and is bounded, so it has a finite limit", 23, "It is a limit."),
    ],
    given=[
        *(ASSUMPTION_1, S5),
        *(real.n >= 1, real.kappa >= 0, real.rho >= 0, real.beta >= 0, _stepsize > 0, x > 0),
        *(Premise("small-risk", x <= real.small_risk), Premise("small-step", _curvature * x <= 1)),
    ],
)

PROOFS = (_A10, _A11, _A12, _A13)

"""The proofs of Appendix G. Where the paper argues backwards from its goal, the lines are in the order of the logic."""

from itertools import pairwise

from sympy import Abs, E, Expr, Lt, Symbol, exp, log

from bounds.claim import Premise, chain, equal
from bounds.derivation import Step, conclude, falls, holds
from bounds.descent.definitions import w
from bounds.descent.vocabulary import f, f_radial, f_shrunk, kappa, theta
from bounds.paper.claims.networks import KNOWN_ON_A_BALL, ball_bound
from bounds.paper.claims.real_variables import L1, a, b, c, x
from bounds.paper.derivations.networks import SIDES, lam
from bounds.paper.premises import NEAR_HOMOGENEOUS
from bounds.proof import Line, Omission, Proof
from bounds.symbols.functions import loss
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import f_at


def _less(*sides: Expr | int) -> list[Lt]:
    return [Lt(small, large, evaluate=False) for small, large in pairwise(sides)]


def _lemma_1() -> Proof:
    g = x - x**2
    g_L1, g_low = Defined("g_L1", g.subs(x, L1), "g(L_1)"), Defined("g_low", g.subs(x, 1 / c), "g(1/c)")
    widened = (c**2 + c - 2) / (c**2 * (c + 2))
    lines = [
        Line(equal(Defined("d_g", g.diff(x), "g'(x)"), 1 - 2 * x), 38, note="Here g(x) = x − x²."),
        rises := Line(chain(g_low, g_L1), note="g increases up to 1/2."),
        value := Line(equal(g_low, (c - 1) / c**2, widened)),
        large := Line(chain(1 / (c + 2), widened), note="The premises give c ≥ 2."),
        Line("lem-G.1", by=[rises, value, large]),
    ]
    return Proof("lem-G.1", lines)


def _integrated() -> Step:
    on_ray = [theta > 0, holds(NEAR_HOMOGENEOUS).at(w=lam * w)]
    bounds = [falls((side * f_at(lam * w) + kappa) / lam, lam, theta, 1, on_ray) for side in SIDES]
    return conclude(bounds, KNOWN_ON_A_BALL[1:], theta > 0)


def _lemma_2() -> Proof:
    s = Defined("s", 1 / theta, "s")
    g, g_1 = Defined("g", f / s, "g(s)"), Defined("g_1", f_shrunk, "g(1)")
    d_g = Defined("d_g", (f_radial - f) / s**2, "g'(s)")
    integral, linear = kappa * (1 - 1 / s), s * (ball_bound + kappa)
    lines: list[Line | Omission] = [
        Omission("The formula for g′(s)", 38, "A line cannot differentiate along a ray, so it serves as a definition."),
        Line(chain(-kappa / s**2, d_g, kappa / s**2), 38, by=NEAR_HOMOGENEOUS),
        Line(
            chain(g, g_1 + integral, g_1 + kappa, ball_bound + kappa),
            note="By integrating from 1 to s.",
            derivation=_integrated,
        ),
        upper := Line(f <= linear, note="That times s. The right side is (C_r + κ/r)‖x‖.", derivation=_integrated),
        lower := Line(-f <= linear, note="Likewise for −f.", derivation=_integrated),
        Line("lem-G.2/outside", by=[upper, lower]),
        Line("lem-G.2/everywhere", by=[upper, lower], note="Inside the ball θ = 1, and M is the paper's D."),
    ]
    return Proof(
        "lem-G.2", lines, note="The paper's x, y, r and rC_r are w, θw, ϱ and M here. So s = 1/θ, and g(s) = f(sy)/s."
    )


def _lemma_3() -> Proof:
    s = Defined("s", x * log(c * x), "s(x)")
    d_s, turn = Defined("d_s", s.definition.diff(x), "s'(x)"), 1 / (c * E)
    least = Defined("s_least", s.definition.subs(x, turn), "s(1/(ce))")
    lines = [
        slope := Line(equal(d_s, 1 + log(c * x)), 38),
        Line(_less(d_s, 0), given=x < turn, by=slope),
        Line(chain(0, d_s), given=x >= turn, by=slope),
        minimum := Line(chain(least, s), note="s falls and then rises."),
        value := Line([equal(least, -turn), chain(-1, -turn)]),
        goal := Line(chain(-1, x * log(c * x)), by=[minimum, value]),
        Line("lem-G.3", by=goal),
    ]
    return Proof("lem-G.3", lines)


def _lemma_4() -> Proof:
    product = (1 + 2 * a + 2 * b) * (1 - b)
    lines = [
        small := Line(chain(2 * b * (a + b), a + b), 39),
        expanded := Line(equal(product, 1 + 2 * a + b - 2 * a * b - 2 * b**2)),
        goal := Line(chain(1 + a, product), by=[small, expanded]),
        Line("lem-G.4", by=goal),
    ]
    return Proof("lem-G.4", lines)


def _lemma_5() -> Proof:
    y, start = Symbol("y", real=True), 2 * c * log(c)
    g, h = Defined("g", x - c * log(x), "g(x)"), y - 2 * log(y)
    d_g, d_h = Defined("d_g", g.definition.diff(x), "g'(x)"), Defined("d_h", h.diff(y), "h'(y)")
    g_start = Defined("g_start", g.definition.subs(x, start), r"g(2c \log c)")
    h_c, h_e = Defined("h_c", h.subs(y, c), "h(c)"), Defined("h_e", h.subs(y, E), "h(e)")
    lines = [
        slope := Line(equal(d_g, 1 - c / x), 39),
        far := Line(_less(2 * c, start)),
        Line(
            _less(d_g, 0),
            by=[slope, far],
            slip="The sign is reversed. The next step uses the right one.",
            repair=_less(0, d_g),
        ),
        minimum := Line(chain(g_start, g), note="g increases from 2c log c on."),
        value := Line(equal(g_start, c * log(c) - c * log(2) - c * log(log(c)), c * log(c / (2 * log(c))))),
        Line([equal(d_h, 1 - 2 / y), _less(0, 1 - 2 / y)], given=y > E, note="Here h(y) = y − 2 log y."),
        at_e := Line([equal(h_e, E - 2), _less(0, E - 2)]),
        rises := Line(_less(h_e, h_c), note="h increases from e on."),
        positive := Line(_less(0, g_start), by=[value, at_e, rises]),
        goal := Line(_less(0, g), by=[minimum, positive]),
        Line("lem-G.5", by=goal),
    ]
    return Proof("lem-G.5", lines)


def _lemma_6() -> Proof:
    g = Defined("g", loss(x + c) - exp(-c) * loss(x), "g(x)")
    slope = -1 / (1 + exp(x + c)) + 1 / (exp(c) + exp(x + c))
    lines: list[Line | Omission] = [
        Line(equal(Defined("d_g", g.definition.diff(x), "g'(x)"), slope), 39),
        Line(_less(slope, 0)),
        Omission("g(x) tends to 0 as x → ∞", 39, "It is a limit."),
        goal := Line(chain(0, g), note="g falls towards 0."),
        Line("lem-G.6", by=goal),
    ]
    return Proof("lem-G.6", lines)


def _lemma_7() -> Proof:
    ratio = (1 + exp(x + c)) / (1 + 2 * exp(x) + exp(2 * x))
    mirrored = ratio.subs(x, -x)
    to_the_right, to_the_left = (Premise("doubling", *chain(loss(x + shift), 2 * loss(x))) for shift in (c, -c))
    lines = [
        formula := Line(
            equal(loss(x + c) - 2 * loss(x), log(ratio)),
            39,
            slip="It takes ℓ(x) to be log(1 + eˣ), which is ℓ(−x).",
            repair=equal(loss(x - c) - 2 * loss(x), log(mirrored)),
        ),
        small := Line(
            chain(log(ratio), 0),
            given=to_the_right,
            by=formula,
            repair=Line(chain(log(mirrored), 0), given=to_the_left),
        ),
        Line(chain(exp(c), 2 + exp(x), 2 + exp(Abs(x)), 3 * exp(Abs(x))), given=chain(log(ratio), 0)),
        short := Line(chain(c, log(3) + Abs(x)), given=chain(log(ratio), 0), note="By taking logarithms."),
        Line(
            "lem-G.7/printed",
            by=[small, short],
            repair=Line("lem-G.7/repaired", by=[], note="By the same steps at −x."),
        ),
    ]
    return Proof("lem-G.7", lines, given=[])


PROOFS = (_lemma_1(), _lemma_2(), _lemma_3(), _lemma_4(), _lemma_5(), _lemma_6(), _lemma_7())

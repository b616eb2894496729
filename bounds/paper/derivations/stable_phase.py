"""Theorem 2.2 and Appendix A.4: what one step shows below a threshold goes on for ever, by induction."""

from sympy import log

from bounds.derivation import Step, cauchy, cite, conclude, have, induct, least, lemma
from bounds.descent.definitions import grad_f, w
from bounds.descent.vocabulary import L, grad_norm, kappa, n, q, q_i, r, rho, stepsize
from bounds.paper.claims.margin import B0
from bounds.paper.derivations.descent import drop, radial_part
from bounds.paper.derivations.margin import (
    all_correct,
    deep,
    margin_floor,
    norm_grows,
    positive,
    potential_pays,
    risk_falls,
    slow,
)
from bounds.paper.derivations.registry import derives
from bounds.paper.premises import LIPSCHITZ, NEAR_HOMOGENEOUS, S4, S5
from bounds.paper.vocabulary import D, L_s, Phi, k, margin_a, margin_c, margin_c_s, r_s
from bounds.symbols.operators import change
from bounds.symbols.symbolic import after

# What stays true


@derives("thm-2.2/descent", uses=["lem-A.3/descent"])
def risk_never_rises() -> Step:
    one_step = cite("lem-A.3/descent")
    return one_step.using(induct(S4, one_step, base=[S4], since=S4))


@lemma("Once S5 is met, it stays met")
def s5_stays() -> Step:
    return induct(S5, risk_falls, base=[S5], since=S5)


still_deep = deep.using(s5_stays)


@derives("thm-2.2/norm", uses=["lem-A.8/lower", "lem-A.3/descent", "lem-A.7", "lem-A.3/gradient"])
def norm_never_falls() -> Step:
    return conclude(cite("lem-A.8/lower").using(still_deep))


@derives(
    "thm-2.2/margin",
    uses=["lem-A.8/upper", "lem-A.7", "lem-A.3/gradient", "lem-A.8/lower", "fact-A.1", "lem-A.3/descent"],
)
def margin_never_falls() -> Step:
    growth = change(log(r))
    grows = have(0 <= growth, norm_grows)
    paid = conclude(potential_pays, grows, radial_part, positive[:2].using(deep), hide=[growth, change(Phi)])
    return paid.using(s5_stays)


@derives(
    "thm-2.2/approximation", uses=["lem-A.10/order", "lem-A.3/descent", "lem-A.7", "lem-A.3/gradient", "lem-A.10/ratio"]
)
def margin_is_approximated() -> Step:
    order, ratio = cite("lem-A.10/order").using(still_deep), cite("lem-A.10/ratio").using(still_deep)
    return conclude(order, ratio, hide=[log(1 / L)])


@lemma("From s on the norm is at least what it was at s")
def norm_since_s() -> Step:
    return induct([0 < r_s, r_s <= r], norm_grows[1].using(s5_stays), base=[norm_grows[0]], since=S5)


@lemma("The least margin grows at most linearly with the norm")
def linear_margin() -> Step:
    each = have(q_i <= rho * r + kappa, NEAR_HOMOGENEOUS, cauchy(grad_f, w), LIPSCHITZ)
    return have(q <= rho * r + kappa, each, least(q_i))


@derives(
    "lem-A.12",
    uses=[
        "lem-A.10/order",
        "lem-A.3/descent",
        "lem-A.7",
        "lem-A.3/gradient",
        "lem-A.9/lower",
        "lem-A.8/lower",
        "lem-A.9/upper",
    ],
)
def margins_are_bounded() -> Step:
    correct = [all_correct.using(still_deep), norm_since_s]
    ceiling = have(margin_a <= B0, cite("lem-A.9/upper").using(correct), linear_margin, norm_since_s, B0)
    return conclude(cite("lem-A.10/order").using(still_deep), cite("lem-A.9/lower").using(correct), ceiling)


@lemma("From s on the modified margin is at least what it was at s")
def margin_since_s() -> Step:
    rises = have(margin_c <= after(margin_c), cite("thm-2.2/margin"), norm_grows.using(s5_stays), margin_c)
    at_s = have(0 < margin_c, norm_grows[0], deep, margin_c)
    return induct([0 < margin_c_s, margin_c_s <= margin_c], rises, base=[at_s], since=S5)


@lemma("From s on the depth D outgrows the norm")
def depth_and_norm() -> Step:
    order = cite("lem-A.10/order")[0].using(still_deep)
    return have(margin_c_s * r <= D, margin_since_s, order, norm_since_s)


# The rates. Each step adds to 1/L an amount between two constants.

SLOWEST = 1 / L_s + stepsize * margin_c_s**2 * k / 2
FASTEST = 1 / L_s + 3 * stepsize * rho**2 * k


@lemma("From s on 1/L grows at most linearly")
def reciprocal_ceiling() -> Step:
    one_step = have(change(1 / L) <= 3 * stepsize * rho**2, cite("lem-A.3/lower"), cite("lem-A.3/gradient"), slow)
    return induct(1 / L <= FASTEST, one_step.using(s5_stays), since=S5)


@lemma("From s on 1/L grows at least linearly")
def reciprocal_floor() -> Step:
    # γᶜ_s·r·L ≤ LD ≤ v ≤ ‖∇L‖r.
    steep = have(margin_c_s * L <= grad_norm, depth_and_norm, cite("lem-A.7"), radial_part, norm_since_s)
    small = slow.using(s5_stays)
    one_step = have(stepsize * margin_c_s**2 / 2 <= change(1 / L), steep, margin_since_s[0], drop.using(small), small)
    return induct(SLOWEST <= 1 / L, one_step, base=[have(0 < margin_c, norm_grows[0], deep, margin_c)], since=S5)


@derives("lem-A.14/lower", uses=["lem-A.3/lower", "lem-A.3/gradient", "lem-A.3/descent", "lem-A.7"])
def risk_floor() -> Step:
    return conclude(reciprocal_ceiling, hide=[FASTEST])


@derives(
    "lem-A.14/upper",
    uses=[
        "thm-2.2/margin",
        "lem-A.7",
        "lem-A.3/gradient",
        "lem-A.8/lower",
        "lem-A.3/descent",
        "lem-A.10/order",
        "fact-A.1",
    ],
)
def risk_ceiling() -> Step:
    return conclude(reciprocal_floor, margin_since_s[0], k >= 1)


@derives(
    "lem-A.15/upper",
    uses=[
        "lem-A.3/lower",
        "lem-A.3/gradient",
        "lem-A.3/descent",
        "lem-A.7",
        "thm-2.2/margin",
        "lem-A.8/lower",
        "lem-A.10/order",
    ],
)
def norm_ceiling() -> Step:
    depth = have(D <= log(FASTEST), reciprocal_ceiling, D, hide=[FASTEST])
    return conclude(depth, depth_and_norm, margin_since_s[0], hide=[log(FASTEST)])


@derives(
    "lem-A.15/lower",
    uses=[
        "thm-2.2/margin",
        "lem-A.7",
        "lem-A.3/gradient",
        "lem-A.8/lower",
        "lem-A.3/descent",
        "lem-A.10/order",
        "fact-A.1",
    ],
)
def norm_floor() -> Step:
    floor = margin_floor.using(all_correct.using(still_deep))
    started = have(0 < SLOWEST, margin_since_s[0], k >= 1)
    by_margin = have(log(SLOWEST / n) <= q + log(2 * n), started, reciprocal_floor, floor, hide=[SLOWEST])
    return conclude(by_margin, linear_margin, norm_since_s, B0, hide=[log(SLOWEST / n)])


@derives("thm-2.2/risk-rate", uses=["lem-A.14/lower", "lem-A.14/upper"])
def risk_rate() -> Step:
    return conclude(cite("lem-A.14/lower"), cite("lem-A.14/upper"))


@derives("thm-2.2/norm-rate", uses=["lem-A.15/lower", "lem-A.15/upper"])
def norm_rate() -> Step:
    return conclude(cite("lem-A.15/lower"), cite("lem-A.15/upper"))

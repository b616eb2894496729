"""Theorem 2.2 and Appendix A.4: what one step shows below a threshold goes on for ever, by induction."""

from sympy import Expr, exp, log

from bounds.derivation import Step, cauchy, cite, conclude, have, induct, least, lemma
from bounds.descent.definitions import grad_f, w
from bounds.descent.vocabulary import L, grad_norm, kappa, margin, n, q, q_i, r, rho, stepsize
from bounds.paper.claims.margin import B0, B0_A8, r_A8
from bounds.paper.derivations.descent import below_a8, drop, norm_step, radial_part
from bounds.paper.derivations.logistic import worst_sample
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
from bounds.paper.premises import A8, D_POSITIVE, LIPSCHITZ, NEAR_HOMOGENEOUS, S4, S5, threshold_A8
from bounds.paper.vocabulary import D, L_s, Phi, k, k1, margin_a, margin_b, margin_c, margin_c_s, r_s
from bounds.symbols.functions import loss
from bounds.symbols.operators import change
from bounds.symbols.symbolic import after

# What stays true


@derives("thm-2.2/descent")
def risk_never_rises() -> Step:
    one_step = cite("lem-A.3/descent")
    return one_step.using(induct(S4, one_step, base=[S4], since=S4))


@lemma("Once S5 is met, it stays met")
def s5_stays() -> Step:
    return induct(S5, risk_falls, base=[S5], since=S5)


still_deep = deep.using(s5_stays)


@derives("thm-2.2/norm")
def norm_never_falls() -> Step:
    return conclude(cite("lem-A.8/lower").using(still_deep))


@derives("thm-2.2/margin")
def margin_never_falls() -> Step:
    growth = change(log(r))
    grows = have(0 <= growth, norm_grows)
    paid = conclude(potential_pays, grows, radial_part, positive[:2].using(deep), hide=[growth, change(Phi)])
    return paid.using(s5_stays)


def approximated(ratio: str) -> Step:
    return conclude(cite("lem-A.10/order").using(still_deep), cite(ratio).using(still_deep), hide=[log(1 / L)])


@derives("thm-2.2/approximation")
def margin_is_approximated() -> Step:
    return approximated("lem-A.10/ratio")


@derives("thm-2.2/approximation-printed")
def margin_is_approximated_as_printed() -> Step:
    return approximated("lem-A.10/ratio-printed")


@lemma("From s on the norm is at least what it was at s")
def norm_since_s() -> Step:
    return induct([0 < r_s, r_s <= r], norm_grows[1].using(s5_stays), base=[norm_grows[0]], since=S5)


@lemma("The least margin grows at most linearly with the norm")
def linear_margin() -> Step:
    each = have(q_i <= rho * r + kappa, NEAR_HOMOGENEOUS, cauchy(grad_f, w), LIPSCHITZ)
    return have(q <= rho * r + kappa, each, least(q_i))


def bounded_margins(norm_since: Step, since_norm: Expr, ceiling: Expr) -> Step:
    """Lemma A.12's chain up to the `ceiling`, from a fact that the norm is at least `since_norm` > 0."""
    correct = [have(L <= 1 / (2 * n), D_POSITIVE, D), norm_since]
    near = margin + log(2 * n) / since_norm
    links = [
        have(margin_c <= margin_b, D_POSITIVE, norm_since, have(1 <= k1), margin_c, Phi, hide=[k1]),
        have(margin_b <= margin_a, norm_since, D, margin_a),
        have(margin_a <= near, cite("lem-A.9/upper").using(correct), norm_since),
        have(near <= ceiling, linear_margin, norm_since, ceiling),
    ]
    return conclude(links, hide=[near])


@derives("lem-A.12")
def margins_are_bounded() -> Step:
    return bounded_margins(norm_since_s, r_s, B0).using(still_deep)


@lemma("From the first step that meets A8 on, the norm is at least what it was there")
def norm_since_a8() -> Step:
    # Each sample's loss is at most exp(−κ)/2, so its margin is above κ, which the weights 0 cannot give.
    low = have(loss(q) <= exp(-kappa) / 2, worst_sample[1], have(2 * n * exp(kappa) * L <= 1, A8, threshold_A8))
    moved = have([0 < r, 0 < rho], have(kappa < q, low, loss), linear_margin)
    falls = cite("lem-A.3/descent").using(below_a8[1], moved[1])
    stays = induct(A8, falls, base=[A8], since=A8)
    grows = have(r <= after(r), norm_step, cite("lem-A.7"), below_a8[0])
    return induct([0 < r_A8, r_A8 <= r], grows.using(stays), base=[moved[0]], since=A8)


@derives("lem-A.12/printed")
def margins_are_bounded_from_a8() -> Step:
    return bounded_margins(norm_since_a8, r_A8, B0_A8)


@derives("thm-2.2/bounded")
def margin_is_bounded() -> Step:
    return conclude(cite("lem-A.12"), hide=[margin_b])


@derives("lem-A.13/printed")
def stable_step() -> Step:
    outward = [cite("lem-A.7"), cite("lem-A.7/sign").using(deep), cite("lem-A.8/lower").using(deep)]
    return conclude(risk_falls, outward, cite("lem-A.13/margin")).using(s5_stays)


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


@derives("lem-A.14/lower")
def risk_floor() -> Step:
    return conclude(reciprocal_ceiling, hide=[FASTEST])


@derives("lem-A.14/upper")
def risk_ceiling() -> Step:
    return conclude(reciprocal_floor, margin_since_s[0], k >= 1)


@derives("lem-A.15/upper")
def norm_ceiling() -> Step:
    depth = have(D <= log(FASTEST), reciprocal_ceiling, D, hide=[FASTEST])
    return conclude(depth, depth_and_norm, margin_since_s[0], hide=[log(FASTEST)])


@derives("lem-A.15/lower")
def norm_floor() -> Step:
    floor = margin_floor.using(all_correct.using(still_deep))
    started = have(0 < SLOWEST, margin_since_s[0], k >= 1)
    by_margin = have(log(SLOWEST / n) <= q + log(2 * n), started, reciprocal_floor, floor, hide=[SLOWEST])
    linear = have([0 < B0, q + log(2 * n) <= B0 * r], linear_margin, norm_since_s, B0)
    return conclude(by_margin, linear, hide=[log(SLOWEST / n), log(2 * n)])


@derives("thm-2.2/risk-rate")
def risk_rate() -> Step:
    return conclude(cite("lem-A.14/lower"), cite("lem-A.14/upper"))


@derives("thm-2.2/norm-rate")
def norm_rate() -> Step:
    return conclude(cite("lem-A.15/lower"), cite("lem-A.15/upper"))

"""Appendix A.3: the four margins, and why the modified one rises."""

from sympy import Eq, Symbol, exp, log

from bounds.derivation import Step, cite, conclude, have, lemma
from bounds.descent.vocabulary import L, beta, grad_norm, kappa, margin, n, q, r, rho, stepsize, v
from bounds.paper.claims.descent import SMALL_STEP
from bounds.paper.claims.margin import DEEP, c, c_printed, k2
from bounds.paper.derivations.descent import drop, radial_part
from bounds.paper.derivations.logistic import worst_sample
from bounds.paper.derivations.registry import derives
from bounds.paper.premises import S5
from bounds.paper.vocabulary import D, Phi, k1, margin_a, margin_b, margin_c, threshold_S5
from bounds.symbols.functions import loss
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import after

# The margins at one point


@lemma("At low risk the risk bounds the least margin")
def margin_floor() -> Step:
    return have(-log(2 * n * L) <= q, worst_sample[1], L <= 1 / (2 * n), loss)


@lemma("The least margin bounds the risk")
def margin_ceiling() -> Step:
    return have(q <= -log(L), worst_sample[0], loss)


@derives("lem-A.9/risk")
def risk_and_margin() -> Step:
    return conclude(margin_ceiling, margin_floor)


@derives("lem-A.9/lower")
def smoothed_above() -> Step:
    return conclude(margin_ceiling, r > 0, margin_a)


@derives("lem-A.9/upper")
def smoothed_below() -> Step:
    return conclude(margin_floor, r > 0, margin_a)


@lemma("Nothing degenerates at low risk")
def positive() -> Step:
    # 0 < LD ≤ v ≤ ‖∇L‖r ≤ ρLr.
    return have([0 < r, 0 < v, 0 < rho], cite("lem-A.7"), radial_part, cite("lem-A.3/gradient"), DEEP)


@lemma("At low risk every sample is classified")
def all_correct() -> Step:
    return have(L <= 1 / (2 * n), DEEP, D)


@derives("lem-A.10/order")
def margins_in_order() -> Step:
    modified = have(margin_c <= margin_b, DEEP, positive[0], have(1 <= k1), margin_c, Phi, hide=[k1])
    auxiliary = have(margin_b <= margin, margin_floor.using(all_correct), positive[0], D)
    return conclude(modified, auxiliary)


@derives("lem-A.10/ratio")
def margins_close() -> Step:
    constants = have([1 <= k1, 0 <= k2], k2)
    split = have(Eq(log(1 / L), D + k2), D, k2)
    ceiling = have(q <= log(1 / L), margin_ceiling)
    ratio = have(D + k2 <= (1 + c / (D + k2)) * exp(Phi), DEEP, constants, c, Phi, hide=[k1])
    return conclude(ceiling, split, ratio, constants[1], DEEP, positive[0], margin_c, hide=[log(1 / L), exp(Phi)])


@derives("lem-A.10/ratio-printed")
def margins_close_as_printed() -> Step:
    x = Symbol("x", real=True)
    constants = have([1 <= k1, 0 <= k2], k2)
    squared = have((2 + k2) * ((1 + k2 / 2) * x - 1) <= (1 + k2) ** 2 * x**2, constants[1], x >= 1)
    larger = have(
        c <= c_printed, squared.at(x=exp(k1 / 2)).using(constants[0], hide=[k1]), constants, c, c_printed, hide=[k1]
    )
    signs = have([0 < log(1 / L), 0 < margin_c], DEEP, positive[0], D, margin_c)
    return conclude(cite("lem-A.10/ratio"), larger, signs, hide=[log(1 / L), margin_c])


# One step below S5


@lemma("What S5 says")
def below_s5() -> Step:
    is_slow = stepsize * (4 * rho**2 + 2 * beta) * L <= 1
    both = have([2 * n * exp(kappa + 2) * L <= 1, is_slow], S5, threshold_S5)
    return have([DEEP, is_slow], have(DEEP, both[0], D), both[1])


deep, slow = below_s5[0], below_s5[1]


@lemma("Below S5 a step does not raise the risk")
def risk_falls() -> Step:
    return cite("lem-A.3/descent").using(slow, positive[2].using(deep))


@lemma("Below S5 a step does not lower the norm")
def norm_grows() -> Step:
    return have([0 < r, r <= after(r)], positive[0].using(deep), cite("lem-A.8/lower").using(deep))


@lemma("Below S5 the potential pays for the growth of the norm")
def potential_pays() -> Step:
    surplus = 1 + 1 / (2 * D)
    radius, radial, steep = (positive[k].using(deep) for k in range(3))
    squared_norm = cite("lem-A.8/upper").using(deep, have(SMALL_STEP, slow, steep))
    log_norm = have(change(log(r)) <= stepsize * v * surplus / r**2, squared_norm, norm_grows, deep)

    # The claim is a chain of three inequalities.
    cost = r**2 * grad_norm**2 / v**2 * change(log(r))
    by_gradient = stepsize * grad_norm**2 * surplus / (L * D)
    by_risk = (1 / D + k1 / D**2) * -change(L) / L

    first = have(cost <= by_gradient, log_norm, cite("lem-A.7"), deep, radius, radial, hide=[change(log(r))])

    slack = Defined("slack", 1 - (rho**2 + beta / 2) * stepsize * L, "S")
    near_one = have(1 - (k1 - 1) / (4 * D) <= slack, have(L * D <= 1, D), deep)
    weighted = have(3 * k1 / (4 * D) <= slack * k1 / D, slow, deep)
    closed = [slack, k1, slack * k1 / D]
    covered = have(surplus <= slack + slack * k1 / D, near_one, weighted, deep, have(1 <= k1), hide=closed)
    by_drop = (1 / D + k1 / D**2) * stepsize * slack * grad_norm**2 / L
    dropped = have(by_drop <= by_risk, drop.using(slow), deep, have(1 <= k1), hide=[k1, slack])
    second = [have(by_gradient <= by_drop, covered, deep, hide=[k1, slack]), dropped]

    # The last is the convexity of Φ: by_risk is Φ′(L)·ΔL.
    d, lost = Symbol("d", real=True), -change(L) / L
    deeper = have(0 <= change(D), depth_step, risk_falls)
    share = have(Eq(lost, 1 - exp(-change(D))), depth_step)
    pade = have(1 - exp(-d) <= 2 * d / (2 + d), 0 <= d).at(d=change(D)).using(deeper)
    enough = have(lost <= D * change(D) / after(D), share, pade, deeper, deep, hide=[lost, exp(-change(D))])
    tangent = have(change(D) / after(D) <= change(log(D)), deeper, deep)
    closed = [k1, log(D), after(log(D))]
    third = have(by_risk <= change(Phi), enough, tangent, deeper, deep, have(1 <= k1), Phi, hide=closed)
    return have(cost <= change(Phi), first, second, third, hide=[cost, by_gradient, by_drop, by_risk])


@lemma("The depth D moves as −log L does")
def depth_step() -> Step:
    return have(Eq(after(D), D + log(L) - log(after(L))), D)


@derives("lem-A.13/margin")
def margin_rises() -> Step:
    still_deep = have(2 <= after(D), depth_step, deep, risk_falls)
    split = have(Eq(change(log(margin_c)), change(Phi) - change(log(r))), deep, still_deep, norm_grows, margin_c)
    return conclude(
        potential_pays, split, positive[:2].using(deep), hide=[change(log(r)), change(log(margin_c)), change(Phi)]
    )

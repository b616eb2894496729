"""Corollary 4.2, Appendix D and Theorem 4.3: what a large stepsize gains, and what a monotone one cannot."""

from sympy import E, Eq, Expr, Not, exp, log, sqrt

from bounds.derivation import (
    Step,
    at_origin,
    cases,
    cite,
    conclude,
    definition,
    falls,
    have,
    holds,
    induct,
    lemma,
    two_samples,
)
from bounds.descent.definitions import BLOCKS, a_j, grad_f, loss_i, origin, sigma_i, step, x_i
from bounds.descent.vocabulary import L_0, L, alpha, eta, f_zero, m, n, q_i, r, r_0, slope_at_zero, t, y
from bounds.paper.claims.acceleration import CLAIMS, K, c1_b, c3
from bounds.paper.claims.transition import R, c1, c2, tau, waited
from bounds.paper.derivations.logistic import decreasing
from bounds.paper.derivations.networks import lam, output_moves
from bounds.paper.derivations.registry import derives
from bounds.paper.derivations.transition import M, constants, tau_by_maximum
from bounds.paper.derivations.two_layer import lipschitz_network
from bounds.paper.premises import LEAKY, TWO_POINTS, z
from bounds.paper.premises import S5_TWO_LAYER as S5
from bounds.paper.vocabulary import overlap, x_2
from bounds.symbols.functions import expm1, loss, sigmoid
from bounds.symbols.operators import change, reached
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import after, at_sample, at_weights, block, inner, phi

# A large stepsize

PACE = Eq(eta, t / (K * c2))


@lemma("With the stepsize of Corollary 4.2 the transition takes at most half the budget")
def half_the_budget() -> Step:
    closed = [K, c2]
    by_n, by_c2, by_start = t >= K * c1 * n, t >= 4 * K * c2**2, t >= 2 * K * c2 * r_0 / sqrt(m)
    ratio = have(R <= 2 * c2, PACE, by_n, constants[:2], hide=closed)
    terms = [
        have(c2 * eta <= t / K, PACE, constants[1], hide=closed),
        have(c1 * n <= t / K, by_n, hide=closed),
        have(E <= t / K, by_c2, constants[1], hide=closed),
        have(R * log(R) <= t / K, ratio, constants[2], by_c2, hide=[*closed, R]),
        have(R * r_0 / sqrt(m) <= t / K, ratio, by_start, hide=[*closed, R]),
    ]
    largest = have(M <= t / K, terms, M, hide=[*closed, R, R * log(R)])
    return have(tau <= t / 2, tau_by_maximum, largest)


@derives("cor-4.2/risk", uses=["thm-4.1/risk", "thm-4.1/transition"])
def accelerated_risk() -> Step:
    # So S5 has been met, and at least half of the steps have come after it.
    in_time = have(waited <= t / 2, cite("thm-4.1/transition"), half_the_budget)
    met = conclude(cite("thm-4.1/risk")[1], in_time, reached(S5), waited, PACE, hide=[K, c2])
    absurd = conclude(in_time, Not(reached(S5)), waited, hide=[K, c2])
    return cases(reached(S5), met, absurd)


@derives("app-D/rescaling", uses=["cor-4.2/risk"])
def rescaled_risk() -> Step:
    # The scale b cancels from each constant, which leaves Corollary 4.2 for the unscaled network.
    premises = next(claim for claim in CLAIMS if claim.id == "app-D/rescaling").premises
    return conclude(cite("cor-4.2/risk").using(premises, c1, c1_b))


# A monotone stepsize

DESCENDS = change(L) <= 0


def at_zero(quantity: Expr) -> Expr:
    return at_weights(quantity, origin)


@derives("thm-4.3/stepsize", uses=["lem-G.7/repaired"])
def monotone_stepsize() -> Step:
    pair, label, geometry = holds(TWO_POINTS)[0], holds(TWO_POINTS)[1], holds(TWO_POINTS)[2:]
    slope = holds(LEAKY).at(z=0)[0]

    # At w = 0 both samples have the margin f₀.
    level = have(Eq(at_zero(q_i), f_zero), definition("network").at(w=origin), label)
    risk = have(Eq(at_zero(loss_i), loss(f_zero)), level, loss).mean()
    weight = have(Eq(at_zero(sigma_i), sigmoid(-f_zero)), level, loss)

    # The step follows the mean of the two points, which points away from x₂. So each neuron moves against x₂.
    away = have(overlap < 0, two_samples(inner(x_i, x_2)).using(pair), geometry)
    push = Defined("push", -eta * sigmoid(-f_zero) * slope_at_zero * overlap, r"\delta")
    moved = Defined("moved", at_zero(inner(x_2, block(step))), r"z_{2j}^{+}")
    along = at_zero(inner(BLOCKS[grad_f], x_2))
    each = have(Eq(at_zero(sigma_i) * y * along, sigmoid(-f_zero) * along), weight, label, pair)
    against = have(
        Eq(a_j * moved, -push), each.mean(), definition("neuron's gradient").at(p=x_2, w=origin), slope, push
    )
    pushed = have(0 < push, away, slope, push)

    # φ′ ≥ α, so the margin of x₂ loses at least αδ.
    leaky = falls(a_j * phi(lam * z) - alpha * a_j * lam * z, lam, 0, 1, a_j * z <= 0, holds(LEAKY).at(z=lam * z)[0])
    each = have(a_j * phi(moved) <= a_j * phi(0) - alpha * push, leaky.at(z=moved).using(against, pushed), against)
    second = Defined("second", at_sample(at_zero(after(q_i)), 2), "q_2^{+}")
    output = definition("network").at(w=at_zero(step), i=2)
    hurt = have(second <= f_zero - alpha * push, each.neuron_mean(), output, label.at(i=2))

    # But the risk has not risen, so the loss of x₂ has at most doubled.
    both = two_samples(at_zero(after(loss_i))).using(pair)
    doubled = have(loss(second) <= 2 * loss(f_zero), both, risk, at_origin(change(L)), DESCENDS)
    ordered = decreasing.at(x=second, z=f_zero - alpha * push).using(hurt, pair)
    short = cite("lem-G.7/repaired").at(x=f_zero, c=alpha * push).using(doubled, ordered)
    return conclude(short, away, slope, push, c3, loss).using(pair, Eq(r, 0), DESCENDS)


@derives("thm-4.3/risk", uses=["lem-G.6", "lem-A.3/gradient"])
def monotone_risk() -> Step:
    # A step raises a margin by at most ηL, so it lowers a loss by at most the factor exp(−ηL).
    gradient = lipschitz_network(cite("lem-A.3/gradient"))
    shift = have(after(q_i) <= q_i + eta * L, lipschitz_network(output_moves), gradient)
    each = have(
        exp(-eta * L) * loss_i <= after(loss_i),
        cite("lem-G.6").at(x=q_i, c=eta * L).using(),
        decreasing.at(x=after(q_i), z=q_i + eta * L).using(shift),
    )
    below_start = induct(L <= L_0, DESCENDS, during=DESCENDS)
    one_step = have(change(1 / L) <= expm1(eta * L_0) / L_0, each.mean(), below_start)
    return conclude(induct(1 / L <= (1 + t * expm1(eta * L_0)) / L_0, one_step, during=DESCENDS))

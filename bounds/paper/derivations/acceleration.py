"""Corollary 4.2, Appendix D and Theorem 4.3: what a large stepsize gains, and what a monotone one cannot."""

from sympy import E, Eq, Expr, Not, Rational, exp, log, sqrt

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
from bounds.descent.definitions import BLOCKS, a_j, grad_f, loss_i, origin, sigma_i, step, w_0, x_i
from bounds.descent.vocabulary import (
    L_0,
    L,
    alpha,
    b,
    eta,
    f_zero,
    gamma,
    kappa,
    m,
    n,
    q_i,
    r,
    r_0,
    slope_at_zero,
    t,
    y,
)
from bounds.paper.claims.acceleration import CLAIMS, E_0, K, Z_b, c0, c1_b, c3
from bounds.paper.claims.transition import R, c1, c2, positive_log, tau, waited
from bounds.paper.derivations.edge_of_stability import falling_mean_risk
from bounds.paper.derivations.logistic import decreasing
from bounds.paper.derivations.networks import lam, output_moves
from bounds.paper.derivations.registry import derives
from bounds.paper.derivations.transition import M, constants, summed_potential_for_any_zeta, tau_by_maximum
from bounds.paper.derivations.two_layer import lipschitz_network
from bounds.paper.premises import LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, STARTED, TWO_POINTS, z
from bounds.paper.premises import S5_TWO_LAYER as S5
from bounds.paper.vocabulary import overlap, x_2
from bounds.symbols.functions import d_loss, expm1, loss, sigmoid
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


@derives("cor-4.2/risk")
def accelerated_risk() -> Step:
    # So S5′ has been met, and at least half of the steps have come after it.
    in_time = have(waited <= t / 2, cite("thm-4.1/transition"), half_the_budget)
    met = conclude(cite("thm-4.1/risk")[1], in_time, reached(S5), waited, PACE, hide=[K, c2])
    absurd = conclude(in_time, Not(reached(S5)), waited, hide=[K, c2])
    return cases(reached(S5), met, absurd)


@derives("cor-4.2/risk-printed")
def accelerated_risk_as_printed() -> Step:
    return conclude(cite("cor-4.2/risk"))


# A network scaled by b. Its Z is that of the unscaled network divided by b², and ζ takes that value.


@derives("app-D/mean-risk")
def scaled_mean_risk() -> Step:
    return falling_mean_risk(Z_b)


@derives("app-D/potential-repaired")
def scaled_mean_potential() -> Step:
    summed = summed_potential_for_any_zeta.at(zeta=Z_b, X=2 * b / gamma).using(STARTED)
    return conclude(summed, STARTED, hide=[positive_log(Z_b)])


@derives("app-D/rescaling")
def rescaled_risk() -> Step:
    # The scale b cancels from each constant, which leaves Corollary 4.2 for the unscaled network.
    premises = next(claim for claim in CLAIMS if claim.id == "app-D/rescaling").premises
    return conclude(cite("cor-4.2/risk").using(premises, c1, c1_b))


# A monotone stepsize

DESCENDS = change(L) <= 0


def at_zero(quantity: Expr) -> Expr:
    return at_weights(quantity, origin)


@lemma("At w = 0 both samples have the margin f₀")
def level() -> Step:
    return have(Eq(at_zero(q_i), f_zero), definition("network").at(w=origin), holds(TWO_POINTS)[1])


@lemma("The risk at w = 0")
def risk_at_zero() -> Step:
    return have(Eq(at_zero(loss_i), loss(f_zero)), level, loss).mean()


@lemma("The mean of the two points points away from x₂")
def away() -> Step:
    pair, geometry = holds(TWO_POINTS)[0], holds(TWO_POINTS)[2:]
    return have(overlap <= -Rational(1, 9), two_samples(inner(x_i, x_2)).using(pair), geometry)


@derives("thm-4.3/stepsize")
def monotone_stepsize() -> Step:
    pair, label = holds(TWO_POINTS)[0], holds(TWO_POINTS)[1]
    slope = holds(LEAKY).at(z=0)[0]

    weight = have(Eq(at_zero(sigma_i), sigmoid(-f_zero)), level, loss)

    # The step follows the mean of the two points, which points away from x₂. So each neuron moves against x₂.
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
    doubled = have(loss(second) <= 2 * loss(f_zero), both, risk_at_zero, at_origin(change(L)), DESCENDS)
    ordered = decreasing.at(x=second, z=f_zero - alpha * push).using(hurt, pair)
    short = cite("lem-G.7/repaired").at(x=f_zero, c=alpha * push).using(doubled, ordered)
    return conclude(short, away, slope, push, c3, loss).using(pair, Eq(r, 0), DESCENDS)


@derives("thm-4.3/risk")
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


@derives("thm-4.3/printed")
def monotone_risk_as_printed() -> Step:
    # The first step is taken from w = 0, and it limits the stepsize for good.
    limit = sigmoid(-f_zero) * alpha**2 * eta <= 9 * (log(3) + abs(f_zero))
    so_far = limit | ((t <= 0) & (r <= 0))
    first_step = cite("thm-4.3/stepsize").using(r <= 0, DESCENDS)
    sizes = [abs(f_zero), abs(d_loss(f_zero)), abs(overlap)]
    weight, slope = have(Eq(sizes[1], sigmoid(-f_zero)), loss), holds(LEAKY).at(z=0)[0]
    steep = have(alpha <= 9 * slope_at_zero * sizes[2], away, slope)
    cleared = sigmoid(-f_zero) * alpha * eta * slope_at_zero * sizes[2] <= log(3) + sizes[0]
    at_rest = have(limit, have(cleared, first_step, c3, weight, slope, hide=sizes), steep, hide=sizes)
    carried = cases(r <= 0, at_rest, have(limit, so_far, r > 0))
    limited = have(limit, induct(so_far, carried, base=[Eq(r_0, 0)], during=DESCENDS), STARTED)

    # |f₀| ≤ κ, so the start's risk, and η times it, have bounds that are free of η.
    each = have([-kappa <= a_j * phi(0), a_j * phi(0) <= kappa], holds(NEAR_HOMOGENEOUS_ACTIVATION).at(z=0))
    small = have(abs(f_zero) <= kappa, each.neuron_mean())
    start = have(Eq(L_0, loss(f_zero)), at_origin(L).at(w=w_0), risk_at_zero)
    weighty = have(loss(z) <= (2 + abs(z)) * sigmoid(-z), loss).at(z=f_zero)
    light = have(L_0 <= (2 + kappa) * sigmoid(-f_zero), weighty, start, small, hide=[abs(f_zero)])
    gentle = have(limit.lhs <= 9 * (log(3) + kappa), limited, small, hide=[abs(f_zero), log(3)])
    short = have(eta * L_0 <= E_0, light, gentle, E_0, hide=[sigmoid(-f_zero), log(3)])
    floor = have(loss(kappa) <= L_0, start, decreasing.at(x=f_zero, z=kappa).using(small))
    slow = have(1 + t * expm1(eta * L_0) <= t * exp(E_0), short, STARTED)
    return conclude(cite("thm-4.3/risk"), slow, floor, STARTED, c0)

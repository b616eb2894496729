"""Theorem 4.1 and Appendix C: the gradient potential must fall, and once it is small the risk meets S5′."""

from collections.abc import Callable

from sympy import E, Eq, Expr, Max, Not, Rational, exp, log, sqrt, symbols

from bounds.derivation import Step, assume, cases, cauchy, cite, conclude, have, induct, lemma, unreached
from bounds.descent.definitions import comparator, grad_L, loss_i, sigma_i, w, w_0
from bounds.descent.vocabulary import (
    G,
    L,
    alpha,
    beta_tilde,
    eta,
    gamma,
    grad_norm,
    kappa,
    m,
    n,
    progress,
    q_i,
    r,
    r_0,
    stepsize,
    t,
)
from bounds.paper.claims.transition import LATE, B, R, c1, c2, positive_log, tau, waited
from bounds.paper.derivations.descent import drop, gradient_bound
from bounds.paper.derivations.edge_of_stability import U_zeta, split, zeta
from bounds.paper.derivations.logistic import ordered, share
from bounds.paper.derivations.registry import derives
from bounds.paper.derivations.two_layer import (
    at_most_one,
    comparator_length,
    lipschitz_network,
    perceptron,
    smooth_network,
)
from bounds.paper.premises import S5_TWO_LAYER as S5
from bounds.paper.premises import STARTED, k_two_layer, s_two_layer, threshold_two_layer
from bounds.paper.vocabulary import Z
from bounds.symbols.functions import loss
from bounds.symbols.operators import change, reached, total
from bounds.symbols.quantity import Defined

X, xi, chi = symbols("X xi chi", real=True)

# The gradient potential


@derives("lem-C.1/order")
def three_risks() -> Step:
    return ordered.mean()


@derives("lem-C.1/reverse")
def reverse_order() -> Step:
    half = have(sigma_i <= Rational(1, 2), have(0 <= sigma_i).term(), G <= 1 / (2 * n))
    return have(exp(-q_i) <= 2 * sigma_i, half, loss).mean()


@derives("lem-C.1/gradient")
def gradient_and_potential() -> Step:
    return conclude(perceptron, cauchy(grad_L, comparator), comparator_length, lipschitz_network(gradient_bound))


# While the risk oscillates. ζ and X are free here, because Theorem 4.1 needs other values than Lemmas C.2 and C.3.

LARGE_ENOUGH = [zeta >= 1, X >= 0, 2 * eta * t <= zeta * X**2]


@lemma("Progress along w̄* takes a large norm")
def reach() -> Step:
    return have(progress <= sqrt(m) * (r + r_0), cauchy(w, comparator), cauchy(w_0, comparator), comparator_length)


@lemma("The weights stay in a ball")
def ball() -> Step:
    length = have(0 <= U_zeta, zeta >= 1, U_zeta)
    spent = have(r**2 - r_0**2 - 2 * U_zeta * progress <= m * X**2, split.using(zeta >= 1), LARGE_ENOUGH)
    quadratic = have(r**2 - r_0**2 - 2 * U_zeta * sqrt(m) * (r + r_0) <= m * X**2, spent, reach, length)
    root = have(r <= 2 * xi + chi + r_0, r**2 - r_0**2 - 2 * xi * (r + r_0) <= chi**2, xi >= 0, chi >= 0)
    return root.at(xi=sqrt(m) * U_zeta, chi=sqrt(m) * X).using(quadratic, length, X >= 0)


@derives("lem-C.2")
def bounded_norm() -> Step:
    return conclude(ball.at(zeta=Z, X=sqrt(2) / gamma).using(LATE), LATE, B, U_zeta, hide=[log(Z)])


# The repaired lemmas hold from the first step on. They take max(ζ, 1) for ζ, whose logarithm is not negative.

AT_LEAST_ONE = Max(zeta, 1, evaluate=False)


def for_any_zeta(fact: Step, side: Expr, bound: Callable[[Expr], Expr]) -> Step:
    """A fact that side ≤ bound(U_ζ) for ζ ≥ 1, as one for every ζ > 0."""
    same = have(Eq(log(AT_LEAST_ONE), positive_log(zeta)), zeta > 0)
    length = (positive_log(zeta) + kappa) / (alpha * gamma) + eta / (2 * gamma)
    raised = fact.at(zeta=AT_LEAST_ONE).using(LARGE_ENOUGH[1:])
    return have(side <= bound(length), raised, same, U_zeta, hide=[log(AT_LEAST_ONE), positive_log(zeta)])


@derives("lem-C.2/repaired")
def bounded_norm_from_the_start() -> Step:
    general = for_any_zeta(ball, r, lambda length: sqrt(m) * (2 * length + X) + r_0)
    return conclude(general.at(zeta=Z, X=2 / gamma).using(STARTED), hide=[positive_log(Z)])


@lemma("Each step's gradient potential is progress along w̄*")
def summed_progress() -> Step:
    return induct(stepsize * alpha * gamma * total(G) <= progress, perceptron)


@derives("lem-C.3/perceptron")
def mean_potential_and_progress() -> Step:
    return conclude(summed_progress, STARTED)


@derives("lem-C.3/norm")
def progress_and_norm() -> Step:
    return conclude(cauchy(w, comparator), comparator_length, STARTED)


@lemma("The gradient potential has a small sum")
def summed_potential() -> Step:
    return have(alpha * gamma * eta * total(G) <= 2 * U_zeta + X + 2 * r_0 / sqrt(m), summed_progress, reach, ball)


@derives("lem-C.3/bound")
def mean_potential() -> Step:
    return conclude(summed_potential.at(zeta=Z, X=sqrt(2) / gamma).using(LATE), LATE, B, U_zeta, hide=[log(Z)])


@lemma("The gradient potential has a small sum, for any ζ")
def summed_potential_for_any_zeta() -> Step:
    spent = alpha * gamma * eta * total(G)
    return for_any_zeta(summed_potential, spent, lambda length: 2 * length + X + 2 * r_0 / sqrt(m))


@derives("lem-C.3/bound-repaired")
def mean_potential_from_the_start() -> Step:
    summed = summed_potential_for_any_zeta.at(zeta=Z, X=2 / gamma).using(STARTED)
    start, height = 2 * r_0 / sqrt(m), positive_log(Z)
    bound = alpha * gamma * eta * total(G) <= (2 * (height + kappa) / alpha + eta + 2) / gamma + 3 * r_0
    return conclude(have(bound, summed, have(start <= 3 * r_0), hide=[height, start]), STARTED, hide=[height])


# The stable phase


@lemma("Below S5′ a step has three quarters of the gradient-flow effect")
def stable_drop() -> Step:
    slow = have(eta * (4 + 2 * beta_tilde) * L <= 1, S5, threshold_two_layer)
    return have(3 * m * eta * grad_norm**2 / 4 <= -change(L), smooth_network(drop, slow), slow)


@lemma("Once S5′ is met, it stays met")
def s5_stays() -> Step:
    return induct(S5, have(change(L) <= 0, stable_drop), base=[S5], since=S5)


@lemma("From s′ on 1/L grows at least linearly, whatever the margin at s′")
def reciprocal_floor() -> Step:
    # Below S5′ every sample's loss is so small that its slope is nearly as large.
    small = have(n * L <= Rational(1, 10), S5, threshold_two_layer)
    close = have(9 * loss_i / 10 <= sigma_i, share, small, loss).mean()
    steep = have(81 * alpha**2 * gamma**2 * L**2 / 100 <= m * grad_norm**2, close, cite("lem-C.1/gradient")[0])
    gain = alpha**2 * gamma**2 * eta / 2
    one_step = have(gain <= change(1 / L), have(gain * L**2 <= -change(L), steep, stable_drop))
    return induct(gain * k_two_layer <= 1 / L, one_step.using(s5_stays), since=S5)


@derives("lem-C.4")
def stable_risk() -> Step:
    return conclude(reciprocal_floor, k_two_layer >= 1)


@derives("thm-4.1/risk")
def stable_phase() -> Step:
    return conclude(have(change(L) <= 0, stable_drop.using(s5_stays)), reciprocal_floor)


# The transition

ABOVE_S5 = threshold_two_layer < L
M = Defined("M", Max(c2 * eta, c1 * n, E, R * log(R), R * r_0 / sqrt(m), evaluate=False), "M")
Y = Defined("Y", alpha**2 * gamma**2 * eta * t, "Y")


@lemma("The constants of τ are not small")
def constants() -> Step:
    of_activation = have([4 <= c1, 8 <= c2], c1)
    return have([4 <= c1, 8 <= c2, 8 <= R, 4 <= eta * R], of_activation, hide=[c2])


@lemma("τ in terms of its maximum")
def tau_by_maximum() -> Step:
    return have(Eq(tau, 128 * (1 + 4 * kappa) * M / (alpha**2 * gamma**2)), tau, hide=[M])


@lemma("Above S5′ the gradient potential is large")
def large_potential() -> Step:
    large = 1 <= eta * R * G
    near_risk = have(L <= 2 * G, cite("lem-C.1/order")[1], cite("lem-C.1/reverse"))
    if_small = have(large, have(2 <= eta * R * L, ABOVE_S5, threshold_two_layer, c1), near_risk, hide=[R])
    if_not = have(large, G > 1 / (2 * n), constants[:2], hide=[c2])
    return cases(G <= 1 / (2 * n), if_small, if_not)


@lemma("The risk cannot stay above S5′ beyond step τ")
def in_time() -> Step:
    start = r_0 / sqrt(m)
    ratio = constants[2:]
    terms = have([c2 * eta <= M, c1 * n <= M, R * log(R) <= M, R * start <= M], M, ratio[0], hide=[R, c2])
    below_M = have([R <= M, eta * R <= 2 * M], have(R <= M, terms[2], ratio[0], hide=[R]), terms[:2], hide=[c2])

    # Suppose that t is beyond τ. Then Y is large.
    long = have(128 * (1 + 4 * kappa) * eta * M <= Y, tau_by_maximum, tau < t)
    started = have(1 <= Y, long, below_M[0], ratio, hide=[R, Y])

    # Each step so far has added 1/(ηR) to the sum of G, which is at most logarithmic in Y. Lemma C.3 takes ζ = γ²ηt,
    # and leaves a log(1/α²) that τ lacks. So ζ is Y here.
    cost = 2 * log(Y) + 2 * kappa + 2 + eta + 2 * start
    summed = summed_potential.at(zeta=Y, X=sqrt(2) / (alpha * gamma)).using(started)
    spent = have(alpha**2 * gamma**2 * eta * total(G) <= cost, summed, at_most_one, U_zeta, hide=[log(Y)])
    earned = induct(t <= eta * R * total(G), large_potential, during=ABOVE_S5, hide=[R])
    upper = have(Y <= eta * R * cost, spent, earned, ratio[0], hide=[R, cost])

    # But Y outgrows its logarithm.
    tangent = have(log(Y) <= Y / (8 * eta * R) + eta + log(R) + 1, started, ratio[0], hide=[R, Y])
    closed = [R, Y, log(Y), log(R)]
    logarithm = have(R * log(Y) <= Y / (8 * eta) + 4 * M, tangent, terms[2], below_M, ratio[0], hide=closed)
    rest = have(R * (cost - 2 * log(Y)) <= (6 + 2 * kappa) * M, terms[3], below_M, ratio[0], hide=[R])
    lower = have(R * cost <= Y / (4 * eta) + (14 + 2 * kappa) * M, logarithm, rest, hide=closed)
    absurd = have(t <= tau, upper, lower, long, started, below_M[0], ratio[0], hide=[R, Y, cost])
    return cases(t <= tau, assume(t <= tau), absurd)


@derives("thm-4.1/transition")
def transition() -> Step:
    met = induct(s_two_layer <= tau, base=[in_time], since=S5)
    not_met = in_time.later().using(unreached(S5))
    return cases(reached(S5), conclude(met, reached(S5), waited), conclude(not_met, Not(reached(S5)), waited))

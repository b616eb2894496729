"""Appendices A.1 and A.2: how one step changes the risk and the norm."""

from sympy import Eq, exp, log, symbols

from bounds.derivation import Step, cauchy, cite, conclude, gradient_along, have, lemma, square
from bounds.descent.definitions import grad_f, grad_L, loss_i, sigma_i, step, w
from bounds.descent.vocabulary import (
    G,
    L,
    beta,
    f_along_step,
    f_radial,
    grad_norm,
    kappa,
    n,
    q_i,
    r,
    rho,
    stepsize,
    v,
    y,
)
from bounds.paper.claims.descent import SMALL_STEP
from bounds.paper.derivations.logistic import curved, ordered, share, worst_sample
from bounds.paper.derivations.networks import output_moves
from bounds.paper.derivations.registry import derives
from bounds.paper.premises import A8, D_POSITIVE, LIPSCHITZ, NEAR_HOMOGENEOUS, S4, threshold_A8
from bounds.paper.vocabulary import D
from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.operators import change
from bounds.symbols.symbolic import after, inner

x, z = symbols("x z", real=True)

# The risk


@lemma("The gradient potential bounds the gradient")
def gradient_bound() -> Step:
    each = have(-sigma_i * y * inner(grad_f, grad_L) <= rho * sigma_i * grad_norm, cauchy(grad_f, grad_L), LIPSCHITZ)
    return have(grad_norm <= rho * G, each.mean(), gradient_along(grad_L))


@derives("lem-A.3/gradient")
def gradient_and_risk() -> Step:
    return conclude(gradient_bound, cite("lem-C.1/order")[0])


@lemma("The linearization's error, as the loss weighs it")
def weighted_error() -> Step:
    error, allowed = y * f_along_step - change(q_i), beta * stepsize**2 * grad_norm**2 / 2
    near = have([-allowed <= error, error <= allowed], cite("fact-A.1"), hide=[f_along_step])
    return have(abs(sigma_i * error) <= loss_i * allowed, near, ordered[0], hide=[error])


@derives("lem-A.3/lower")
def largest_drop() -> Step:
    convex = have(loss(x) - loss(z) <= sigmoid(-x) * (z - x), cite("lem-A.2/lower"), loss)
    most, closed = sigma_i * y * f_along_step + loss_i * beta * stepsize**2 * grad_norm**2, [change(q_i), f_along_step]
    first_order = have(sigma_i * change(q_i) <= most, weighted_error, hide=closed)
    each = have(-change(loss_i) <= most, convex.at(x=q_i, z=after(q_i)), first_order, hide=[change(q_i), most])
    return conclude(each.mean(), gradient_along(grad_L))


@lemma("A small step lowers the risk by nearly the gradient-flow amount")
def drop() -> Step:
    short = have(abs(change(q_i)) <= 1, output_moves, cite("lem-A.3/gradient"), stepsize * rho**2 * L <= 1)
    scale = loss_i * stepsize**2 * grad_norm**2
    first_order = have(-sigma_i * change(q_i) <= -sigma_i * y * f_along_step + beta * scale / 2, weighted_error)
    second_order = have(loss_i * change(q_i) ** 2 <= rho**2 * scale, output_moves)
    each = have(
        change(loss_i) <= -sigma_i * y * f_along_step + (rho**2 + beta / 2) * scale,
        curved.at(x=q_i, d=change(q_i)).using(short),
        first_order,
        second_order,
        hide=[change(q_i), f_along_step],
    )
    gain = stepsize * (1 - (rho**2 + beta / 2) * stepsize * L) * grad_norm**2
    return have(gain <= -change(L), each.mean(), gradient_along(grad_L))


@derives("lem-A.3/upper")
def least_drop() -> Step:
    return conclude(drop.using(SMALL_STEP))


@derives("lem-A.3/descent")
def descent_below_s4() -> Step:
    # At ρ = 0 the premise of lem-A.3/upper has no value, though S4 may hold. That of `drop` has one.
    slack = 1 - (rho**2 + beta / 2) * stepsize * L
    return conclude(drop.using(S4), have(0 <= slack, S4), hide=[slack])


@derives("lem-A.6")
def least_margin() -> Step:
    return conclude(worst_sample[1], loss)


# The norm


@derives("lem-A.7")
def outward() -> Step:
    entropy = have(-loss(x) * log(2 * loss(x)) <= sigmoid(-x) * x, loss).at(x=q_i)
    deep = have(D <= -log(2 * loss_i) - kappa, share, D)
    each = have(
        loss_i * D <= sigma_i * y * f_radial, entropy, deep, ordered[0], NEAR_HOMOGENEOUS, hide=[log(2 * loss_i)]
    )
    return each.mean()


@derives("lem-A.7/sign")
def outward_at_all() -> Step:
    return conclude(D >= 0)


@lemma("The change of the squared norm")
def norm_step() -> Step:
    return have(Eq(change(r**2), 2 * stepsize * v + stepsize**2 * grad_norm**2), square(w + step)[0], gradient_along(w))


@lemma("The radial part of the gradient is at most the whole")
def radial_part() -> Step:
    return have(v <= grad_norm * r, gradient_along(w), cauchy(grad_L, w))


@derives("lem-A.8/lower")
def norm_rises() -> Step:
    return conclude(norm_step, cite("lem-A.7"), D > 0)


@derives("lem-A.8/upper")
def norm_rises_slowly() -> Step:
    second_order = have(stepsize * grad_norm**2 <= L, cite("lem-A.3/gradient"), SMALL_STEP)
    return conclude(norm_step, second_order, cite("lem-A.7"), D > 0)


@lemma("What A8 says")
def below_a8() -> Step:
    is_slow = stepsize * (4 * rho**2 + 2 * beta) * L <= 1
    both = have([2 * n * exp(kappa) * L <= 1, is_slow], A8, threshold_A8)
    return have([0 <= D, is_slow], have(0 <= D, both[0], D), both[1])


@derives("lem-A.8/printed")
def norm_change() -> Step:
    steep = have(0 < rho, cite("lem-A.7"), radial_part, cite("lem-A.3/gradient"), D_POSITIVE)
    return conclude(cite("lem-A.8/lower"), cite("lem-A.8/upper").using(below_a8[1], steep, D_POSITIVE))

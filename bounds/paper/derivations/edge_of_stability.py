"""Theorem 3.2 and Appendix B: the weights are compared with a multiple of w̄* that is split in two parts."""

from sympy import Expr, Symbol, exp, log, symbols

from bounds.derivation import Step, cases, cite, conclude, gradient_along, have, induct, lemma, square
from bounds.descent.definitions import comparator, grad_f, grad_L, loss_i, sigma_i, w, w_0
from bounds.descent.vocabulary import (
    L,
    align,
    alpha,
    eta,
    f_gradient,
    f_radial,
    gamma,
    grad_norm,
    kappa,
    m,
    mean_L,
    progress,
    pull,
    q_i,
    r,
    r_0,
    stepsize,
    t,
    v,
    y,
)
from bounds.paper.claims.edge_of_stability import U, any_Z, distance
from bounds.paper.derivations.descent import norm_step
from bounds.paper.derivations.logistic import gentle
from bounds.paper.derivations.networks import homogeneity_error
from bounds.paper.derivations.registry import derives
from bounds.paper.derivations.two_layer import aligned, alignment, comparator_length
from bounds.paper.premises import STARTED
from bounds.paper.vocabulary import Z
from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.operators import change, initial, total
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import inner

x = Symbol("x", real=True)

# Z = γ²ηt moves with t, so an induction cannot have it. It runs with any fixed ζ in its place, which is set afterwards.
zeta = symbols("zeta", real=True)
U_zeta = Defined("U_zeta", (log(zeta) + kappa) / (alpha * gamma) + eta / (2 * gamma), r"U_\zeta")


@derives("lem-B.1")
def first_part() -> Step:
    signs = have([0 < any_Z, 0 <= log(any_Z) + kappa], any_Z >= exp(-kappa))
    # The tangent of ℓ at x, read at log Z, lies below ℓ(log Z) ≤ 1/Z.
    tangent = have(loss(x) + sigmoid(-x) * (x - log(any_Z)) <= 1 / any_Z, signs[0], loss).at(x=q_i)
    height = log(any_Z) + kappa
    radial = have(sigma_i * y * f_radial <= sigma_i * (q_i + kappa), homogeneity_error)
    weighted = sigma_i * height / (alpha * gamma) * alignment
    scaled = have(sigma_i * height <= weighted, signs[1], aligned[0], hide=[height, alignment])
    each = have(loss_i + sigma_i * y * f_radial <= 1 / any_Z + weighted, tangent, radial, scaled, hide=[weighted])
    return conclude(each.mean(), gradient_along(comparator), hide=[log(any_Z)])


@derives("lem-B.2")
def second_part() -> Step:
    # ∇L is the mean of −σ_i y_i ∇f_i, and this square is each sample's share of Jensen's inequality.
    jensen = square(sigma_i * y * grad_f + grad_L)[1]
    each = have(
        m * gamma * (-2 * sigma_i * y * inner(grad_f, grad_L) - grad_norm**2) <= sigma_i * alignment,
        jensen,
        have(m * gamma * sigma_i**2 * f_gradient**2 <= sigma_i * alignment, aligned[1], gentle, hide=[alignment]),
        hide=[alignment],
    )
    return conclude(each.mean(), gradient_along(grad_L), gradient_along(comparator))


@lemma("The split optimization bound, for any ζ")
def split() -> Step:
    one_step = have(
        change(r**2) - 2 * U_zeta * stepsize * pull <= 2 * stepsize * (1 / zeta - L),
        norm_step,
        cite("lem-B.1").at(any_Z=zeta),
        cite("lem-B.2"),
        U_zeta,
        hide=[log(zeta)],
    )
    summed = r**2 - r_0**2 - 2 * U_zeta * progress <= 2 * stepsize * (t / zeta - total(L))
    return induct(summed, one_step, base=[have(0 < zeta, zeta >= exp(-kappa))])


@derives("thm-B.3")
def split_bound() -> Step:
    return conclude(split.at(zeta=Z), STARTED, hide=[U])


@lemma("The mean risk, for any ζ")
def mean_risk() -> Step:
    # Two squares bound the progress along the comparator by the lengths of w, the start and the comparator.
    floor, target = zeta >= exp(-kappa), U_zeta * comparator
    now = have(2 * U_zeta * align <= r**2 + m * U_zeta**2, square(w - target)[1].using(floor), comparator_length)
    then = have(
        -2 * U_zeta * initial(align) <= r_0**2 + m * U_zeta**2, square(w_0 + target)[1].using(floor), comparator_length
    )
    summed = have(stepsize * (total(L) - t / zeta) <= m * U_zeta**2 + r_0**2, split, now, then)
    return have(mean_L <= 1 / zeta + U_zeta**2 / (eta * t) + r_0**2 / (m * eta * t), summed, STARTED)


def falling_mean_risk(Z: Expr) -> Step:
    """The conclusions from the mean risk with ζ = Z. Lemma B.1 has a floor on ζ, so early on ζ is that floor."""
    floor, start = exp(-kappa), r_0**2 / (m * eta * t)
    squared = 8 * (log(zeta) ** 2 + kappa**2) / (alpha * gamma) ** 2 + eta**2 / gamma**2
    size = have(U_zeta**2 <= squared, zeta >= floor, U_zeta, hide=[log(zeta)])
    bound = have(mean_L <= 1 / zeta + squared / (eta * t) + start, mean_risk, size, STARTED, hide=[U_zeta, squared])
    late = conclude(bound.at(zeta=Z).using(STARTED, Z >= floor), STARTED, hide=[log(Z)])
    first = mean_risk.at(zeta=floor).using(STARTED)
    early = have(mean_L <= 1 / Z + eta / (4 * gamma**2 * t) + start, first, Z < floor, STARTED, U_zeta)
    return cases(Z >= floor, late, conclude(early, STARTED, hide=[log(Z)]))


@derives("thm-3.2")
def mean_risk_falls() -> Step:
    return falling_mean_risk(Z)


# Theorem B.3. Each square ‖w − Vw̄*‖² is written out, for a number V.


def squared_distance(scale: Expr, norm_of: Expr = r, along: Expr = align) -> Expr:
    return norm_of**2 - 2 * scale * along + m * scale**2


@lemma("The split optimization bound for the second part of the comparator alone")
def second_part_alone() -> Step:
    # With u₁ = 0 the tangent of ℓ is read at −κ, where ℓ is below 0.8 exp(κ).
    tangent = have(loss(x) + sigmoid(-x) * (x + kappa) <= loss(-kappa), loss).at(x=q_i)
    each = have(loss_i + sigma_i * y * f_radial <= loss(-kappa), tangent, homogeneity_error)
    level = have(L + v <= 4 * exp(kappa) / 5, each.mean(), have(loss(-kappa) <= 4 * exp(kappa) / 5, loss))
    one_step = have(
        change(r**2) - eta / gamma * stepsize * pull <= 2 * stepsize * (4 * exp(kappa) / 5 - L),
        norm_step,
        level,
        cite("lem-B.2"),
        hide=[exp(kappa)],
    )
    summed = r**2 - r_0**2 - eta / gamma * progress <= 2 * stepsize * (4 * t * exp(kappa) / 5 - total(L))
    return induct(summed, one_step, hide=[exp(kappa)])


@lemma("Progress along w̄* is at most the norm, at any weights")
def squares() -> Step:
    return have(0 <= squared_distance(x), square(w - x * comparator)[1], comparator_length)


@derives("thm-B.3/printed")
def split_bound_as_printed() -> Step:
    floor, first, second = exp(-kappa), Defined("U_1", (log(Z) + kappa) / (alpha * gamma), "U_1"), eta / (2 * gamma)
    spread = (8 * log(Z) ** 2 + 8 * kappa**2) / (alpha**2 * gamma**2)
    small = have(4 * first**2 <= spread, STARTED, first, hide=[log(Z)])
    goal = distance + 2 * stepsize * total(L) <= m * (2 / gamma**2 + 2 * spread + 8 * second**2) + 2 * r_0**2
    at_start = squares.at(w=w_0)

    summed = have(
        distance + 2 * stepsize * total(L) <= 2 * m / gamma**2 + squared_distance(U, r_0, initial(align)),
        cite("thm-B.3"),
        STARTED,
        hide=[U],
    )
    size = have(U**2 <= spread + 4 * second**2, small, U, first, hide=[log(Z)])
    late = have(goal, summed, at_start.at(x=-U).using(STARTED), size, hide=[U, log(Z)])

    # ‖w − u‖² ≤ (5/4)‖w − u₂‖² + 5‖u₁‖², and ‖w₀ − u₂‖² ≤ (8/5)‖w₀‖² + (8/3)‖u₂‖².
    rest = Defined("rest", squared_distance(second), "d_2")
    apart = squares.at(x=second - 4 * first).using(STARTED)
    near = have(distance <= 5 * rest / 4 + 5 * m * first**2, apart, U, first, hide=[log(Z)])
    brief = have(stepsize * t * exp(kappa) <= m / gamma**2, Z < floor)
    alone = have(
        rest + 2 * stepsize * total(L) <= 8 * (m / gamma**2 + r_0**2) / 5 + 8 * m * second**2 / 3,
        second_part_alone,
        brief,
        at_start.at(x=-5 * second / 3),
        hide=[exp(kappa)],
    )
    joined = goal.lhs <= m * (2 / gamma**2 + 4 * second**2 + 5 * first**2) + 2 * r_0**2
    both = have(joined, near, alone, induct(0 <= total(L)), hide=[distance, rest])
    early = have(goal, both, small, hide=[goal.lhs, log(Z)])
    return conclude(cases(Z >= floor, late, early), STARTED, hide=[distance, log(Z)])

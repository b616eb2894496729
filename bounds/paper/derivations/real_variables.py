"""The lemmas in real variables that the prover alone would settle in pages of multiplied-out algebra."""

from sympy import E, Eq, Max, exp, log, sqrt
from sympy.core.relational import Relational

from bounds.derivation import Step, cite, conclude, have
from bounds.paper.claims import real_variables as real
from bounds.paper.claims.real_variables import (
    HALF,
    L1,
    L2,
    NEAR,
    D,
    K,
    R,
    T,
    alpha,
    beta,
    beta_tilde,
    c,
    c1,
    c2,
    eta,
    gamma,
    k1,
    kappa,
    m,
    n,
    rho,
    small_risk,
    u,
    x,
    z,
)
from bounds.paper.derivations.logistic import curved
from bounds.paper.derivations.registry import derives
from bounds.symbols.functions import d_loss, d_psi, loss, sigmoid
from bounds.symbols.quantity import Defined, with_variables


@derives("lem-A.2/lower-printed")
def tangent_nearby() -> Step:
    return conclude(cite("lem-A.2/lower"))


@derives("lem-A.2/upper")
def curvature() -> Step:
    near = curved.at(d=z - x).using(NEAR)
    return conclude(near, have(Eq(d_loss(x), -sigmoid(-x)), loss), hide=[d_loss(x), z - x])


@derives("lem-A.4/growth")
def growth() -> Step:
    rises = have(d_psi(x) <= d_psi(z), x < z)
    return conclude(rises, have(0 < d_psi(x)), x > 0, x < z, hide=[d_psi(x), d_psi(z)])


def _deep(is_small: Relational) -> Step:
    scaled = 2 * n * exp(kappa) * x
    small = have([0 < scaled, scaled <= exp(-2)], n >= 1, x > 0, is_small)
    return have(2 <= D, have(log(u) <= -2, 0 < u, u <= exp(-2)).at(u=scaled).using(small), D, hide=[log(scaled)])


@derives("lem-A.11")
def convex_potential() -> Step:
    # Φ″(x) is D(D − 1) + k₁(D − 2) over x²D³.
    deep = _deep(x < small_risk)
    return conclude(have(0 <= D * (D - 1) + k1 * (D - 2), deep, k1 >= 1), deep, x > 0)


@derives("lem-A.13/potential")
def potential_pays() -> Step:
    stepsize, deep = with_variables(real.stepsize), _deep(x <= small_risk)
    rate = stepsize * (4 * rho**2 + 2 * beta)
    B = Defined("B", (2 * rho**2 + beta) * stepsize * x, "B")
    small = have([0 <= B, B <= HALF], beta >= 0, stepsize > 0, x > 0, rate * x <= 1)
    ratio = (1 + 1 / (2 * D)) / (1 - B)
    linear = have(ratio <= 1 + 1 / D + 2 * B, deep, small, hide=[B])
    light = cite("lem-G.3").at(c=2 * n * exp(kappa)).using(n >= 1, kappa >= 0, x > 0, x <= small_risk)
    paid = have(2 * B <= rate / D, have(x <= 1 / D, light, D), beta >= 0, stepsize > 0)
    both = have(ratio <= 1 + (1 + rate) / D, linear, paid, deep, hide=[ratio, B])
    return conclude(both, have(0 < 1 - B, small, hide=[B]), deep, x > 0)


@derives("cor-4.2/budget")
def within_budget() -> Step:
    w0, tau = with_variables(real.w0), with_variables(real.tau)
    by_n, by_c2, by_start = (with_variables(premise.condition) for premise in real.BUDGET)
    positive, large = have(0 < K, alpha > 0, gamma > 0, kappa >= 0), have(8 <= c2, beta_tilde >= 0)
    # τ is KM/2, and each of the five terms of M is at most T/K.
    M, closed = Defined("M", tau.definition.atoms(Max).pop(), "M"), [c2, eta, R, T / K]
    pace = have(Eq(c2 * eta, T / K), positive, large, hide=[K, c2])
    samples = have(c1 * n <= T / K, by_n, positive, hide=[K])
    curvature = have(4 * c2**2 <= T / K, by_c2, positive, hide=[K, c2])
    start = have(2 * c2 * w0 / sqrt(m) <= T / K, by_start, positive, hide=[K, c2])
    moving = have(0 < eta, pace, curvature, large, hide=closed)
    above = have(R <= 2 * c2, pace, samples, moving, hide=[c2, eta, T / K])
    below = have(0 < R, moving, large, n >= 1, hide=[c2, eta])
    square = have(R * log(R) <= R**2, below, hide=[R])
    terms = [
        have(E <= T / K, curvature, large, hide=closed),
        have(R * log(R) <= T / K, square, below, above, curvature, hide=[*closed, R * log(R)]),
        have(R * w0 / sqrt(m) <= T / K, above, start, w0 >= 0, hide=closed),
    ]
    largest = have(M <= T / K, pace, samples, terms, M, hide=[T / K, *M.definition.args])
    return conclude(largest, positive, tau, hide=[K])


@derives("lem-G.1")
def reciprocal() -> Step:
    large = have(2 <= c, c > 0, 1 / c <= L1, L1 <= HALF)
    start, end = 1 / c - 1 / c**2, L1 - L1**2
    rises = have(start <= end, large, 1 / c <= L1, L1 <= HALF)
    return conclude(have(1 / (c + 2) <= start, large), rises, L2 >= end, hide=[1 / (c + 2), start, end])

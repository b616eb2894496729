"""Lemmas on a two-layer network under Assumptions 2 and 3, at any weights."""

from typing import Any

from sympy import Eq, sqrt

from bounds.derivation import Step, blocks, cauchy, establish, gradient_along, have, holds, lemma
from bounds.descent.definitions import comparator, direction, grad_f, sigma_i, x_i, z_ij
from bounds.descent.vocabulary import G, alpha, beta_tilde, f_gradient, gamma, m, pull, y
from bounds.paper.derivations.networks import gradient_bound, gradient_shift
from bounds.paper.premises import BOUNDED_SLOPE, LEAKY, LIPSCHITZ, SEPARABLE, SMOOTH, z
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import d_phi, inner, norm

alignment = Defined("alignment", y * inner(grad_f, comparator), "A_i", "how fast a sample's margin grows along w̄*")


@lemma("Assumption 2A gives Assumption 1A with ρ = 1/√m")
def lipschitz() -> Step:
    unit_slope = establish(BOUNDED_SLOPE, have(abs(d_phi(z)) <= 1, LEAKY), slope=1)
    return establish(LIPSCHITZ, gradient_bound.at(slope=1).using(unit_slope), rho=1 / sqrt(m))


@lemma("Assumption 2B gives Assumption 1B with β = β̃/m")
def smooth() -> Step:
    return establish(SMOOTH, gradient_shift, beta=beta_tilde / m)


def lipschitz_network(fact: Step) -> Step:
    """A fact that assumes 1A, for a network that meets 2A."""
    return fact.at(rho=1 / sqrt(m)).using(lipschitz)


def smooth_network(fact: Step, *by: Any) -> Step:
    """A fact that assumes 1A and 1B, for a network that meets 2A and 2B. `by` shows its other conditions."""
    return fact.at(rho=1 / sqrt(m), beta=beta_tilde / m).using(lipschitz, smooth, *by)


@lemma("Every sample's gradient is aligned with w̄*")
def aligned() -> Step:
    slope, toward = d_phi(z_ij), Defined("toward", y * inner(x_i, direction), r"\gamma_i")
    leaky, separable = holds(LEAKY).at(z=z_ij), holds(SEPARABLE)[::2]
    short = have(slope**2 * norm(x_i) ** 2 <= slope, leaky, separable, hide=[toward])
    bounds = [alpha * gamma <= slope * toward, gamma * slope**2 * norm(x_i) ** 2 <= slope * toward]
    each = have(bounds, short, leaky[0], separable, hide=[toward])
    return have(
        [alpha * gamma <= alignment, m * gamma * f_gradient**2 <= alignment],
        each.neuron_mean(),
        blocks(grad_f, comparator),
        blocks(grad_f, grad_f),
    )


@lemma("The length of w̄*")
def comparator_length() -> Step:
    return have(Eq(norm(comparator), sqrt(m)), blocks(comparator, comparator), holds(SEPARABLE)[1])


@lemma("Descent moves along w̄* in proportion to the gradient potential")
def perceptron() -> Step:
    each = have(alpha * gamma * sigma_i <= sigma_i * alignment, aligned[0])
    return have(alpha * gamma * G <= pull, each.mean(), gradient_along(comparator))


@lemma("α and γ are at most 1")
def at_most_one() -> Step:
    return have([alpha <= 1, gamma <= 1], holds(LEAKY).at(z=0), SEPARABLE, cauchy(x_i, direction))

"""The edge-of-stability bound, by comparing the weights with u = U·w*."""

from linear_setting import FROM_ZERO, LINEAR, U

from verify.rules import blocks, cauchy, cite, comparator, conclude, have, holds, norm, square, w, w_0
from verify.vocabulary import SEPARABLE, STARTED, Eq, Z, align, eta, log, mean_L, progress, r, t

# The last three things that LINEAR requires: α = 1, κ = 0 and m = 1.
CONSTANTS = holds(LINEAR)[-3:]


def split_bound():
    # The built-in paper has this bound for any two-layer network with a leaky activation, and from any start.
    general = cite("thm-B.3").using(STARTED, Z >= 1, CONSTANTS)
    moved = have(Eq(progress, align), cauchy(w_0, comparator), FROM_ZERO)
    return conclude(general, CONSTANTS, moved, FROM_ZERO)


def edge_of_stability():
    unit = have(Eq(norm(comparator), 1), blocks(comparator, comparator), holds(SEPARABLE)[1], CONSTANTS)
    near = have(2 * U * align <= r**2 + U**2, square(w - U * comparator)[1].using(Z >= 1), unit)
    mean = have(mean_L <= 1 / Z + U**2 / (2 * eta * t), cite("split"), near, STARTED)
    return conclude(mean, STARTED, CONSTANTS, U, hide=[log(Z)])

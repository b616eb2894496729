"""Section 2, Fact A.1 and Lemma G.2: what a predictor satisfies at every w."""

from sympy import Eq, Symbol, sqrt

from bounds.derivation import (
    Step,
    blocks,
    cauchy,
    cite,
    conclude,
    definition,
    establish,
    falls,
    have,
    holds,
    lemma,
    square,
)
from bounds.descent.definitions import a_j, grad_f, loss_i, step, u, w, x_i, z_ij
from bounds.descent.vocabulary import (
    beta,
    beta_tilde,
    f,
    f_gradient,
    f_radial,
    grad_norm,
    kappa,
    m,
    q_i,
    r,
    rho,
    slope,
    stepsize,
    theta,
    y,
)
from bounds.paper.claims.networks import KNOWN_ON_A_BALL, ball_radius, growth_offset
from bounds.paper.derivations.logistic import decreasing
from bounds.paper.derivations.registry import derives
from bounds.paper.premises import (
    BOUNDED_SLOPE,
    LIPSCHITZ,
    NEAR_HOMOGENEOUS,
    NEAR_HOMOGENEOUS_ACTIVATION,
    SIGMOID_NETWORK,
    SMOOTH,
    SMOOTH_ACTIVATION,
    TWO_LAYER,
)
from bounds.symbols.functions import loss
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined
from bounds.symbols.symbolic import block, d_phi, f_at, grad_f_at, inner, neuron_mean, norm, phi

lam = Symbol("lambda", real=True)
SIDES = (1, -1)

# Any predictor. Each bound comes from the derivative of f along a segment.


@lemma("A smooth predictor stays close to its linearization, between any two points")
def linearization() -> Step:
    point = w + lam * u
    turn = [cauchy(grad_f_at(point) - grad_f, u), holds(SMOOTH).at(w=point, u=w)]
    error = f_at(point) - lam * inner(grad_f, u)
    allowed = beta * lam**2 * norm(u) ** 2 / 2
    bounds = [falls(side * error - allowed, lam, 0, 1, turn) for side in SIDES]
    return have(abs(f_at(w + u) - f - inner(grad_f, u)) <= beta * norm(u) ** 2 / 2, bounds)


@derives("fact-A.1")
def linearized_step() -> Step:
    return conclude(linearization.at(u=step))


@derives("fact-A.1/printed")
def linearized_from_above() -> Step:
    return conclude(cite("fact-A.1"))


@lemma("One step moves an output by at most ρ times its length")
def output_moves() -> Step:
    point = w + lam * u
    speed = [cauchy(grad_f_at(point), u), holds(LIPSCHITZ).at(w=point)]
    bounds = [falls(side * f_at(point) - rho * lam * norm(u), lam, 0, 1, speed).at(u=step) for side in SIDES]
    return have(abs(change(f)) <= rho * stepsize * grad_norm, bounds)


@derives("lem-G.2")
def linear_growth() -> Step:
    # Along the ray, (±f(λw) + κ)/λ falls: its derivative is the homogeneity error less κ, over λ².
    on_ray = [theta > 0, holds(NEAR_HOMOGENEOUS).at(w=lam * w)]
    return conclude([falls((side * f_at(lam * w) + kappa) / lam, lam, theta, 1, on_ray) for side in SIDES], theta > 0)


@derives("lem-G.2/outside")
def outside_a_ball() -> Step:
    return conclude(cite("lem-G.2"), KNOWN_ON_A_BALL[1:], ball_radius <= theta * r)


@derives("lem-G.2/everywhere")
def everywhere() -> Step:
    shrunk = have(theta * abs(f) <= growth_offset, cite("lem-G.2"), KNOWN_ON_A_BALL[1:])
    placed = (ball_radius <= theta * r) | (theta >= 1)
    return conclude(shrunk, KNOWN_ON_A_BALL[1:3], placed, hide=[abs(f), growth_offset])


# Two layers. Each bound is shown for one neuron, and then averaged.


@lemma("A two-layer network is Lipschitz")
def gradient_bound() -> Step:
    each = have(d_phi(z_ij) ** 2 * norm(x_i) ** 2 <= slope**2, holds(BOUNDED_SLOPE).at(z=z_ij), TWO_LAYER)
    return have(f_gradient <= slope / sqrt(m), each.neuron_mean(), blocks(grad_f, grad_f))


@lemma("A two-layer network is smooth")
def gradient_shift() -> Step:
    other, apart, shift = Defined("z_u", inner(x_i, block(u)), "z_{ij}^u"), block(w - u), grad_f - grad_f_at(u)
    turn = d_phi(z_ij) - d_phi(other)
    near = have(
        abs(turn) <= beta_tilde * norm(apart),
        holds(SMOOTH_ACTIVATION).at(z=z_ij, z2=other),
        cauchy(x_i, apart),
        TWO_LAYER,
        hide=[abs(turn), abs(z_ij - other)],
    )
    squared = have(turn**2 <= beta_tilde**2 * norm(apart) ** 2, near, hide=[turn])
    short = have(turn**2 * norm(x_i) ** 2 <= beta_tilde**2 * norm(apart) ** 2, squared, TWO_LAYER, hide=[turn])
    each = have(turn**2 * norm(x_i) ** 2 <= beta_tilde**2 * inner(apart, apart), short, square(apart)[0], hide=[turn])
    moved = Defined("moved", neuron_mean(inner(apart, apart)), "A")
    turned = Defined("turned", neuron_mean(turn**2 * norm(x_i) ** 2), "B")
    return have(
        norm(shift) <= beta_tilde / m * norm(w - u),
        have(turned <= beta_tilde**2 * moved, each.neuron_mean()),
        have(Eq(norm(shift) ** 2, turned / m), square(shift)[0], blocks(shift, shift)),
        have(Eq(norm(w - u) ** 2, m * moved), square(w - u)[0], blocks(w - u, w - u)),
        hide=[moved, turned],
    )


@lemma("A two-layer network is as nearly homogeneous as its activation")
def homogeneity_error() -> Step:
    error = a_j * (phi(z_ij) - z_ij * d_phi(z_ij))
    each = have([-kappa <= error, error <= kappa], holds(NEAR_HOMOGENEOUS_ACTIVATION).at(z=z_ij))
    return have(abs(f - f_radial) <= kappa, each.neuron_mean(), definition("network"), blocks(grad_f, w))


@lemma("Assumption 2C gives Assumption 1C")
def nearly_homogeneous() -> Step:
    return establish(NEAR_HOMOGENEOUS, homogeneity_error)


@derives("sec-2/two-layer")
def two_layer_constants() -> Step:
    return conclude(gradient_bound, gradient_shift.at(w=w + step, u=w), homogeneity_error)


@derives("sec-2/sigmoid-floor")
def sigmoid_floor() -> Step:
    each = have(y * a_j * phi(z_ij) <= 1, holds(SIGMOID_NETWORK).at(z=z_ij), loss)
    capped = have(q_i <= 1, each.neuron_mean(), definition("network"))
    return have(loss(1) <= loss_i, decreasing.at(x=q_i, z=1).using(capped)).mean()

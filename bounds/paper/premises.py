"""The paper's assumptions and thresholds, under the names that reports and `--drop` use."""

import sympy
from sympy import Eq, Expr, Min, Rational, exp, symbols

from bounds.activations import SIGMOID
from bounds.arithmetic.scope import surely
from bounds.claim import Assumption, Facts, Premise
from bounds.descent.definitions import direction, grad_f, u, w, x_i
from bounds.descent.vocabulary import (
    L,
    alpha,
    beta,
    beta_tilde,
    eta,
    f,
    f_gradient,
    f_radial,
    gamma,
    kappa,
    n,
    rho,
    slope,
    stepsize,
    t,
    y,
)
from bounds.paper.vocabulary import D, k, overlap, threshold_S4, threshold_S5, x_1, x_2
from bounds.symbols.functions import sigmoid
from bounds.symbols.operators import first, reached
from bounds.symbols.quantity import Constant, Defined, Quantity
from bounds.symbols.symbolic import d_phi, grad_f_at, inner, norm, phi

# The tests of the assumptions. Each says why a problem does not meet one, or gives "" if it does.


def _long_points(facts: Facts) -> str:
    return "" if facts.radius == 1 else f"the points have norms up to {float(facts.radius):.6g}, above 1"


def _unbounded_slope(facts: Facts) -> str:
    return "no finite bound on |φ′| is certified" if facts.constants.slope is None else ""


def _not_smooth(facts: Facts) -> str:
    return "no Lipschitz constant of φ′ is certified" if facts.constants.beta is None else ""


def _not_smooth_or_long_points(facts: Facts) -> str:
    return _not_smooth(facts) or _long_points(facts)


def _not_near_homogeneous(facts: Facts) -> str:
    return "no finite bound on |φ(z) − zφ′(z)| is certified" if facts.constants.kappa is None else ""


def _not_leaky(facts: Facts) -> str:
    if facts.constants.alpha is None:
        return "φ′ is not bounded away from 0"
    if (bound := facts.constants.slope) is not None and not surely(bound, "<=", 1):
        return f"|φ′| is bounded only by {float(bound):.6g}"
    return _unbounded_slope(facts) or _long_points(facts)


def _inseparable(facts: Facts) -> str:
    return "no plane through 0 is known to separate the data" if facts.gamma is None else _long_points(facts)


def _not_sigmoid(facts: Facts) -> str:
    return "" if facts.activation.phi == SIGMOID.phi and facts.scale == 1 else "the network is another"


def _other_data(facts: Facts) -> str:
    return "the data are others" if _two_point_gamma(facts) is None else ""


def _two_point_gamma(facts: Facts) -> Expr | None:
    """The γ of Theorem 4.3's two points, if the data are exactly those."""
    if facts.exact is None or facts.x.shape != (2, 2) or not (facts.y == 1).all():
        return None
    (g, height), (other_g, depth) = facts.exact
    equations = (other_g - g, g**2 + height**2 - 1, 2 * depth + height)
    in_range = surely(g, ">", 0) and surely(10 * g, "<", 1) and surely(height, ">", 0)
    return g if in_range and all(sympy.expand(equation) == 0 for equation in equations) else None


# The assumptions

z, z2 = symbols("z z2", real=True)

LIPSCHITZ = Assumption(
    "1A", "‖∇f(w; x_i)‖ ≤ ρ for all w and i", _unbounded_slope, constants=(rho,), body=(f_gradient <= rho,)
)
SMOOTH = Assumption(
    "1B",
    "∇f is β-Lipschitz in w",
    _not_smooth,
    constants=(beta,),
    body=(norm(grad_f - grad_f_at(u)) <= beta * norm(w - u),),
)
NEAR_HOMOGENEOUS = Assumption(
    "1C",
    "|f − ⟨∇f, w⟩| ≤ κ for all w and i",
    _not_near_homogeneous,
    constants=(kappa,),
    body=(abs(f - f_radial) <= kappa,),
)
ASSUMPTION_1 = (LIPSCHITZ, SMOOTH, NEAR_HOMOGENEOUS)

NETWORK = Assumption("network", "f is a two-layer network")
"""What the network's definitions rest on. Claims have it through other assumptions."""

_SHORT_POINTS = norm(x_i) <= 1
TWO_LAYER = Assumption(
    "two-layer", "f is a two-layer network, and ‖x_i‖ ≤ 1", _long_points, body=(_SHORT_POINTS, NETWORK)
)
BOUNDED_SLOPE = Assumption(
    "slope",
    "a two-layer network with |φ′| ≤ C",
    _unbounded_slope,
    constants=(slope,),
    body=(abs(d_phi(z)) <= slope, NETWORK),
)
LEAKY = Assumption(
    "2A",
    "a two-layer network with 0 < α ≤ φ′ ≤ 1, and ‖x_i‖ ≤ 1",
    _not_leaky,
    constants=(alpha, slope),
    body=(alpha <= d_phi(z), d_phi(z) <= 1, TWO_LAYER),
)
SMOOTH_ACTIVATION = Assumption(
    "2B",
    "a two-layer network whose φ′ is β̃-Lipschitz",
    _not_smooth_or_long_points,
    constants=(beta_tilde,),
    body=(abs(d_phi(z) - d_phi(z2)) <= beta_tilde * abs(z - z2), NETWORK),
)
NEAR_HOMOGENEOUS_ACTIVATION = Assumption(
    "2C",
    "a two-layer network with |φ(z) − zφ′(z)| ≤ κ for all z",
    _not_near_homogeneous,
    constants=(kappa,),
    body=(abs(phi(z) - z * d_phi(z)) <= kappa, NETWORK),
)
ASSUMPTION_2 = (LEAKY, SMOOTH_ACTIVATION, NEAR_HOMOGENEOUS_ACTIVATION)

SEPARABLE = Assumption(
    "3",
    "a unit w* has y_i x_i·w* ≥ γ > 0 for all i, and ‖x_i‖ ≤ 1",
    _inseparable,
    constants=(gamma,),
    body=(gamma <= y * inner(x_i, direction), Eq(norm(direction), 1), _SHORT_POINTS),
)

SIGMOID_NETWORK = Assumption(
    "sigmoid",
    "a two-layer network with the sigmoid activation and scale 1",
    _not_sigmoid,
    body=(Eq(phi(z), sigmoid(z)), NETWORK),
)

# The γ of the two points is theirs exactly, while `gamma` is any margin that has been verified.
gamma_two = Constant("gamma_two", r"\gamma_2", "the first coordinate of the two points")
TWO_POINTS = Assumption(
    "two-point",
    "x₁ = (γ, √(1 − γ²)) and x₂ = (γ, −√(1 − γ²)/2), both labelled +1, with 0 < γ < 0.1",
    _other_data,
    body=(
        Eq(n, 2),
        Eq(y, 1),
        0 < gamma_two,
        gamma_two < Rational(1, 10),
        Eq(inner(x_1, x_2), gamma_two**2 - (1 - gamma_two**2) / 2),
        Eq(norm(x_2) ** 2, gamma_two**2 + (1 - gamma_two**2) / 4),
    ),
)

# The premises

S4 = Premise("S4", L <= threshold_S4)
S5 = Premise("S5", L <= threshold_S5)
SINCE_S4 = Premise("S4", reached(S4))
SINCE_S5 = Premise("S5", reached(S5))
AFTER_S5 = (SINCE_S5, Premise("k>=1", k >= 1))
STARTED = Premise("t>=1", t >= 1)

threshold_A8 = Defined(
    "threshold_A8",
    Min(1 / (2 * n * exp(kappa)), 1 / (stepsize * (4 * rho**2 + 2 * beta)), evaluate=False),
    r"L_{\mathrm{A8}}",
    "the threshold of Lemmas A.8 and A.12 of Cai et al.",
)
A8 = Premise("A8", L <= threshold_A8)
D_POSITIVE = Premise("D>0", D > 0)

# Our assumptions allow α = 1, κ = 0 and β̃ = 0, and the paper's do not. That makes a proved claim more general, but a
# counterexample must keep to the paper's.
STRICT = (Premise("alpha<1", alpha < 1), Premise("kappa>0", kappa > 0), Premise("beta_tilde>0", beta_tilde > 0))

# Under Assumption 2 the threshold takes exactly ρ = 1/√m and β = β̃/m. With a looser ρ, Theorem 4.1 is false.
threshold_two_layer = Defined(
    "threshold_two_layer",
    Min(1 / (2 * n * exp(kappa + 2)), 1 / (eta * (4 + 2 * beta_tilde)), evaluate=False),
    r"L_{\mathrm{S5}'}",
    "the threshold of S5′, which is condition (5) of Cai et al. with ρ = 1/√m and β = β̃/m",
)
S5_TWO_LAYER = Premise("S5", L <= threshold_two_layer, shown_as="S5′")
SINCE_S5_TWO_LAYER = Premise("S5", reached(S5_TWO_LAYER), shown_as="S5′")
s_two_layer = Defined("s_two_layer", first(S5_TWO_LAYER, t), "s'", "the first step that meets S5′")
k_two_layer = Defined("k_two_layer", t - s_two_layer, "k'", "the steps since s′")
AFTER_S5_TWO_LAYER = (SINCE_S5_TWO_LAYER, Premise("k>=1", k_two_layer >= 1))

ASSUMPTIONS = {
    assumption.name: assumption
    for assumption in (*ASSUMPTION_1, TWO_LAYER, BOUNDED_SLOPE, *ASSUMPTION_2, SEPARABLE, SIGMOID_NETWORK, TWO_POINTS)
}


def further_constants(facts: Facts) -> dict[Quantity, Expr]:
    """The constants that the paper adds to the vocabulary, where a problem has them."""
    g = _two_point_gamma(facts)
    return {} if g is None else {overlap: g**2 - (1 - g**2) / 8}

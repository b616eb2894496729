"""The tests of the paper's assumptions. Each says why a problem does not meet one, or gives "" if it does."""

import sympy
from sympy import Expr

from bounds.activations import SIGMOID
from bounds.arithmetic.surely import surely
from bounds.descent.facts import Facts


def long_points(facts: Facts) -> str:
    return "" if facts.radius == 1 else f"the points have norms up to {float(facts.radius):.6g}, above 1"


def steep(facts: Facts) -> str:
    return "no finite bound on |φ′| is certified" if facts.constants.slope is None else ""


def rough(facts: Facts) -> str:
    return "no Lipschitz constant of φ′ is certified" if facts.constants.beta is None else ""


def rough_or_long(facts: Facts) -> str:
    return rough(facts) or long_points(facts)


def skew(facts: Facts) -> str:
    return "no finite bound on |φ(z) − zφ′(z)| is certified" if facts.constants.kappa is None else ""


def not_leaky(facts: Facts) -> str:
    if facts.constants.alpha is None:
        return "φ′ is not bounded away from 0"
    if (slope := facts.constants.slope) is not None and not surely(slope, "<=", 1):
        return f"|φ′| is bounded only by {float(slope):.6g}"
    return steep(facts) or long_points(facts)


def inseparable(facts: Facts) -> str:
    return "no plane through 0 is known to separate the data" if facts.gamma is None else long_points(facts)


def not_sigmoid(facts: Facts) -> str:
    return "" if facts.activation.phi == SIGMOID.phi and facts.scale == 1 else "the network is another"


def other_data(facts: Facts) -> str:
    return "the data are others" if two_point_gamma(facts) is None else ""


def two_point_gamma(facts: Facts) -> Expr | None:
    """The γ of Theorem 4.3's two points, if the data are exactly those."""
    if facts.exact is None or facts.x.shape != (2, 2) or not (facts.y == 1).all():
        return None
    (g, height), (other_g, depth) = facts.exact
    equations = (other_g - g, g**2 + height**2 - 1, 2 * depth + height)
    in_range = surely(g, ">", 0) and surely(10 * g, "<", 1) and surely(height, ">", 0)
    return g if in_range and all(sympy.expand(equation) == 0 for equation in equations) else None

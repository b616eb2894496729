"""Activations, each one sympy expression in z, with the paper's constants and the sharp ones."""

from dataclasses import dataclass

import sympy
from sympy import E, Expr, Piecewise, Rational, erf, exp, log, pi, sqrt, tanh

from bounds import slopes
from bounds.errors import InputError, did_you_mean
from bounds.formula import parse
from bounds.formula.parser import exact
from bounds.symbols.functions import sigmoid, softplus
from bounds.symbols.unevaluated import piecewise, replaced, without_floats
from bounds.threads import cached_property

z = slopes.z
HALF = Rational(1, 2)


@dataclass(frozen=True)
class Constants:
    """The constants of an activation: exact bounds over all z, or None where there is none.

    0 < alpha ≤ |φ′| with φ monotone; |φ′| ≤ slope; φ′ is beta-Lipschitz; |φ − zφ′| ≤ kappa.
    """

    alpha: Expr | None
    slope: Expr | None
    beta: Expr | None
    kappa: Expr | None

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if value is not None and not getattr(value, "free_symbols", None):
                object.__setattr__(self, name, exact(value, name))


@dataclass(frozen=True)
class Activation:
    """An activation function φ, with its derivative and the constants stated for it.

    `expr` is φ(z) as it was written. `paper` and `sharp` are statements about it, to be proved before use.
    """

    name: str
    expr: Expr
    paper: Constants | None = None
    sharp: Constants | None = None

    @cached_property
    def phi(self) -> Expr:
        """φ in primitives, with abs, min and max as cases."""
        return slopes.in_cases(slopes.tidied(self.expr))

    @cached_property
    def derivative(self) -> Expr:
        """φ′, which at a kink is the slope on its left."""
        joins = [(limit, sympy.Eq(z, join, evaluate=False)) for join, limit in self.limits.items()]
        return piecewise([*joins, (self.derivative_by_rules, sympy.true)]) if joins else self.derivative_by_rules

    @cached_property
    def derivative_by_rules(self) -> Expr:
        """φ′ without its `limits`, so with no value, or no sharp one, at those points."""
        return slopes.left_slope(slopes.tidied(self.expr))

    @cached_property
    def limits(self) -> dict[Expr, Expr]:
        """φ′ at the points where it takes a limit to find it. They are suggestions, to be proved before use."""
        return slopes.limits(self.phi, self.derivative_by_rules)


_GELU_KAPPA = 2 / (E * sqrt(2 * pi))  # The paper prints a smaller value: see ex-2.1/gelu-kappa.

LINEAR = Activation("linear", z, paper=Constants(1, 1, 0, 0), sharp=Constants(1, 1, 0, 0))
GELU = Activation(
    "gelu",
    z * (1 + erf(z / sqrt(2))) / 2,
    paper=Constants(None, 1 + exp(-HALF) / sqrt(2 * pi), 2, _GELU_KAPPA),
    sharp=Constants(None, Rational("1.128905"), sqrt(2 / pi), _GELU_KAPPA),
)
SOFTPLUS = Activation(
    "softplus", softplus(z), paper=Constants(None, 1, 1, log(2)), sharp=Constants(None, 1, Rational(1, 4), log(2))
)
SILU = Activation(
    "silu",
    z * sigmoid(z),
    paper=Constants(None, 2, 4, 1),
    sharp=Constants(None, Rational("1.09984"), HALF, Rational("0.439229")),
)
SIGMOID = Activation(
    "sigmoid", sigmoid(z), paper=Constants(None, 1, 1, 1), sharp=Constants(None, Rational(1, 4), sqrt(3) / 18, 1)
)
TANH = Activation("tanh", tanh(z), sharp=Constants(None, 1, 4 * sqrt(3) / 9, 1))


def huber(h: Expr = sympy.S.One) -> Activation:
    """The Huberized ReLU."""
    constants = Constants(None, 1, 1 / h, h / 2)
    expr = Piecewise((0, z < 0), (z**2 / (2 * h), z <= h), (z - h / 2, True))
    return Activation("huber", expr, paper=constants, sharp=constants)


def _leaky(base: Activation, c: Expr, weight: Expr, paper: Constants) -> Activation:
    """cz + weight·φ₀. Its sharp constants follow from those of φ₀."""
    assert base.sharp and base.sharp.slope and base.sharp.beta and base.sharp.kappa
    # GELU and SiLU have φ₀′(z) + φ₀′(−z) = 1, so their slope dips as far below 0 as it rises above 1.
    least_slope = min(0, 1 - base.sharp.slope)
    sharp = Constants(
        c + weight * least_slope, c + weight * base.sharp.slope, weight * base.sharp.beta, weight * base.sharp.kappa
    )
    return Activation(f"leaky-{base.name}", c * z + weight * base.expr, paper, sharp)


def leaky(base: Activation, c: Expr = HALF) -> Activation:
    """Example 3.1's leaky GELU, softplus or SiLU, for 1/2 ≤ c < 1."""
    return _leaky(base, c, (1 - c) / 4, Constants(Rational(1, 4), 1, 1, 1))


def leaky_huber(c: Expr = HALF, h: Expr = sympy.S.One) -> Activation:
    """Example 3.1's leaky Huberized ReLU."""
    return _leaky(huber(h), c, (1 - c) / 4, Constants(HALF, 1, 1 / (4 * h), h / 2))


def leaky_tanh(c: Expr = HALF) -> Activation:
    """Example 3.1's leaky tanh, cz + (1 − c) tanh(z)."""
    return _leaky(TANH, c, 1 - c, Constants(HALF, 1, 1, 1))


def leaky_sigmoid(c: Expr = HALF) -> Activation:
    """Example 3.1's leaky sigmoid as it is printed, cz + cσ(z).

    Its slope passes 1 when c > 4/5: see ex-3.1/leaky-sigmoid-slope.
    """
    return _leaky(SIGMOID, c, c, Constants(HALF, sympy.Max(1, 5 * c / 4), 1, 1))


ACTIVATIONS = {
    phi.name: phi
    for phi in (
        *(LINEAR, GELU, SOFTPLUS, SILU, huber(), SIGMOID, TANH),
        *(leaky(GELU), leaky(SOFTPLUS), leaky(SILU), leaky_huber(), leaky_tanh(), leaky_sigmoid()),
    )
}


def activation(given: str | Expr | Activation) -> Activation:
    """A built-in activation by name (c = 1/2, h = 1), or the one that a formula in z describes."""
    if isinstance(given, Activation):
        return given
    if isinstance(given, sympy.Expr):
        if any(symbol.name != "z" for symbol in given.free_symbols):
            raise InputError(f"An activation is a formula in z alone, not {given}.")
        return Activation(str(given), replaced(without_floats(given), dict.fromkeys(given.free_symbols, z)))
    if not isinstance(given, str):
        raise InputError(f"An activation is a name or a formula in z, not {given!r}.")
    name = given.strip().lower().replace("_", "-")
    if name in ACTIVATIONS:
        return ACTIVATIONS[name]
    if name.strip("-") != "z" and name.replace("-", "").isalpha():
        raise InputError(
            f"Unknown activation {given!r}.{did_you_mean(name, ACTIVATIONS)} "
            f"Choose from {', '.join(ACTIVATIONS)}, or give a formula in z such as 'max(z, 0)'."
        )
    expr = parse(given, names={"z": z})
    if not isinstance(expr, Expr):
        raise InputError(f"An activation is a formula in z, not a condition such as {given!r}.")
    return Activation(given.strip(), expr)

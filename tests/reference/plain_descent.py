"""Gradient descent on the paper's network, slowly and plainly, in mpmath. It shares no code with the product."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import mpmath


class OutOfReach(Exception):
    """This descent cannot be trusted to give the exact value."""


@dataclass(frozen=True)
class Phi:
    """An activation: ways to spell it, its value, and its slope, which at a kink is the one on the left."""

    spellings: tuple[str, ...]
    value: Callable
    slope: Callable
    joins: tuple[int, ...] = ()

    def __repr__(self):
        return self.spellings[0]


def real(mp, number):
    """An exact number, or one that can give its digits by `evalf`, at the precision of `mp`."""
    if hasattr(number, "evalf"):
        return mp.mpf(str(number.evalf(mp.dps + 5)))
    numerator, denominator = number.as_integer_ratio()
    return mp.mpf(numerator) / denominator


def exp(mp, z):
    """At a huge z, to few digits: mpmath is very slow there, and the value only ever counts as 0 or as vast."""
    return mp.exp(z) if abs(z) < 1e6 else mp.exp(z, prec=100)


def softplus(mp, z):
    return max(z, 0) + mp.log1p(exp(mp, -abs(z)))


def sigmoid(mp, z):
    return 1 / (1 + exp(mp, -z))


def _tame_exp(mp, z):
    if z > 2000:
        raise OutOfReach
    return exp(mp, z)


ACTIVATIONS = (
    Phi(("linear", "max(z,0)+min(z,0)", "z if z != 0 else 0"), lambda mp, z: z, lambda mp, z: 1),
    Phi(
        ("leaky-softplus", "z/2 + log(1+exp(z))/8"),
        lambda mp, z: z / 2 + softplus(mp, z) / 8,
        lambda mp, z: (4 + sigmoid(mp, z)) / 8,
    ),
    Phi(
        ("max(z,0)+min(z,0)/2", "max(z,z/2)", "z if z >= 0 else z/2", "(3*z+abs(z))/4", "z*(1/2 if z < 0 else 1)"),
        lambda mp, z: max(z, z / 2),
        lambda mp, z: 1 if z > 0 else mp.mpf(1) / 2,
        (0,),
    ),
    Phi(("max(z,0)", "0 if z < 0 else z", "(z+sqrt(z^2))/2"), lambda mp, z: max(z, 0), lambda mp, z: z > 0, (0,)),
    Phi(
        ("max(z,0)+min(0,exp(z)-1)", "z if z > 0 else expm1(z)"),
        lambda mp, z: z if z > 0 else mp.expm1(z),
        lambda mp, z: 1 if z > 0 else mp.exp(z),
    ),
    Phi(
        ("max(-1,min(1,z))", "(abs(z+1)-abs(z-1))/2", "-1 if z < -1 else z if z < 1 else 1"),
        lambda mp, z: max(-1, min(1, z)),
        lambda mp, z: -1 < z <= 1,
        (-1, 1),
    ),
    Phi(
        ("huber", "max(z,0)^2/2 - max(z-1,0)^2/2"),
        lambda mp, z: 0 if z < 0 else z**2 / 2 if z < 1 else z - 0.5,
        lambda mp, z: max(0, min(1, z)),
    ),
    Phi(
        ("z/(1-exp(-z)) if z != 0 else 1", "1 if z == 0 else z + z/expm1(z)"),
        lambda mp, z: z / -mp.expm1(-z) if z else 1,
        lambda mp, z: (1 - z / mp.expm1(z)) / -mp.expm1(-z) if z else 0.5,
        (0,),
    ),
    Phi(("tanh", "tanh(z)"), lambda mp, z: mp.tanh(z), lambda mp, z: mp.sech(z) ** 2),
    Phi(("z^2", "abs(z)^2"), lambda mp, z: z**2, lambda mp, z: 2 * z),
    Phi(("exp(z)", "e^z"), _tame_exp, _tame_exp),
)


LOGISTIC = Phi(("logistic",), lambda mp, z: softplus(mp, -z), lambda mp, z: -sigmoid(mp, -z))
LOSSES = (
    Phi(("exp(-z)",), lambda mp, z: _tame_exp(mp, -z), lambda mp, z: -_tame_exp(mp, -z)),
    Phi(("max(1-z,0)^2",), lambda mp, z: mp.mpf(max(1 - z, 0)) ** 2, lambda mp, z: -2 * mp.mpf(max(1 - z, 0))),
    Phi(("(z-1)^2/2",), lambda mp, z: (z - 1) ** 2 / 2, lambda mp, z: z - 1),
    Phi(("sigmoid(-z)",), lambda mp, z: sigmoid(mp, -z), lambda mp, z: -sigmoid(mp, z) * sigmoid(mp, -z)),
    Phi(("1-z",), lambda mp, z: 1 - z, lambda mp, z: -mp.one),
    Phi(
        ("1/(1+z) if z > 0 else 1-z",),
        lambda mp, z: 1 / (1 + z) if z > 0 else 1 - z,
        lambda mp, z: -1 / (1 + z) ** 2 if z > 0 else -mp.one,
    ),
)
"""A loss is a formula in z too."""


@dataclass(frozen=True)
class Rate:
    """A factor of the stepsize, as a formula and as a function of the iterate."""

    formula: str
    value: Callable

    def __repr__(self):
        return self.formula


def _inverse(x):
    if x <= 0:
        raise OutOfReach
    return 1 / x


RATES = (
    Rate("1/L", lambda at: _inverse(at.risk)),
    Rate("1/sqrt(t+1)", lambda at: 1 / at.mp.sqrt(at.t + 1)),
    Rate("1/grad_norm", lambda at: _inverse(at.norm(at.gradient))),
    Rate("min(1, 1/(r+F))", lambda at: min(1, 1 / (at.norm(at.w) + at.mean(lambda q: exp(at.mp, -q))))),
    Rate("(1 if t < 2 else n/(1+v^2))", lambda at: 1 if at.t < 2 else at.n / (1 + at.inner(at.gradient, at.w) ** 2)),
)


@dataclass(frozen=True)
class Run:
    """The network (b/m) Σ a_j φ(x·w_j) from `start`. `direction` is w*, of any length.

    Its update is w ← w − stepsize·rate·(∇L + decay·w).
    """

    phi: Phi
    points: tuple
    labels: tuple
    signs: tuple
    start: tuple
    stepsize: Fraction
    scale: Fraction = Fraction(1)
    direction: tuple | None = None
    loss: Phi = LOGISTIC
    rate: Rate | None = None
    decay: Fraction = Fraction(0)

    def path(self, steps, bits):
        """The iterates from step 0 on. There are fewer than asked for if the numbers get out of hand."""
        mp = mpmath.MPContext()
        mp.prec = bits
        w, iterates = [[mp.mpf(entry) for entry in row] for row in self.start], []
        try:
            for t in range(steps + 1):
                at = Iterate(self, mp, w, t)
                if max(map(abs, at.outputs)) > mp.mpf("1e900"):
                    break
                w = at.next_weights
                iterates.append(at)
        except OutOfReach:
            pass
        return iterates


class Iterate:
    """The network as it was given, at the weights w. `dot` takes every sum on the way to the next weights."""

    def __init__(self, run, mp, w, t=0, dot=None):
        self.run, self.mp, self.b, self.w, self.t = run, mp, real(mp, run.scale), w, t
        self.dot = dot or mp.fdot
        self.n, self.m = len(run.points), len(run.signs)
        self.z = [[self.dot(x, row) for row in w] for x in run.points]
        if any(0 < abs(z - join) < 2.0**-200 for row in self.z for z in row for join in run.phi.joins):
            raise OutOfReach  # The side of the join may be a rounding error.

    def outputs_at(self, factor):
        mp, b, run = self.mp, self.b, self.run
        return [self.dot(run.signs, [b * run.phi.value(mp, factor * z) for z in row]) / self.m for row in self.z]

    @cached_property
    def outputs(self):
        return self.outputs_at(1)

    @cached_property
    def margins(self):
        return [y * f for y, f in zip(self.run.labels, self.outputs, strict=True)]

    @cached_property
    def output_gradients(self):
        """∇f(w; x_i) for each sample, shaped like w."""
        mp, run = self.mp, self.run
        return [
            [
                [self.b * a * run.phi.slope(mp, z) * entry / self.m for entry in x]
                for a, z in zip(run.signs, row, strict=True)
            ]
            for x, row in zip(run.points, self.z, strict=True)
        ]

    @cached_property
    def risk(self):
        return self.mean(lambda q: self.run.loss.value(self.mp, q))

    @cached_property
    def gradient(self):
        slope = self.run.loss.slope
        pulls = [y * slope(self.mp, q) / self.n for y, q in zip(self.run.labels, self.margins, strict=True)]
        return [
            [self.dot(pulls, [each[j][k] for each in self.output_gradients]) for k in range(len(row))]
            for j, row in enumerate(self.w)
        ]

    @cached_property
    def stepsize(self):
        return real(self.mp, self.run.stepsize) * (self.run.rate.value(self) if self.run.rate else 1)

    @cached_property
    def step(self):
        decay = real(self.mp, self.run.decay)
        return [
            [-self.stepsize * (slope + decay * entry) for slope, entry in zip(*rows, strict=True)]
            for rows in zip(self.gradient, self.w, strict=True)
        ]

    @cached_property
    def next_weights(self):
        return [
            [self.dot((1, 1), pair) for pair in zip(*rows, strict=True)] for rows in zip(self.w, self.step, strict=True)
        ]

    @cached_property
    def comparator(self):
        length = self.mp.norm(self.run.direction)
        return [[a * entry / length for entry in self.run.direction] for a in self.run.signs]

    def mean(self, function):
        """Of a function of the margin."""
        return self.mp.fsum(map(function, self.margins)) / self.n

    def inner(self, a, b):
        return self.mp.fsum(self.mp.fdot(*rows) for rows in zip(a, b, strict=True))

    def norm(self, a):
        return self.mp.sqrt(self.inner(a, a))

    def distance(self, a, b):
        return self.norm([[u - v for u, v in zip(*rows, strict=True)] for rows in zip(a, b, strict=True)])

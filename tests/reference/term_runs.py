"""Small problems whose sharp constants are known, and their plain descent. Nothing here comes from the product."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain

import mpmath
import plain_descent
from plain_descent import ACTIVATIONS, Iterate, Phi, real, sigmoid, softplus

DIGITS = 80
MORE_DIGITS = 1200


@dataclass(frozen=True)
class Activation:
    """An activation of the plain descent, with its sharp constants.

    `extremes(mp)` gives inf φ′, sup φ′, the Lipschitz constant of φ′, inf (φ − zφ′) and sup (φ − zφ′).
    """

    phi: Phi
    extremes: Callable = field(repr=False)

    @property
    def name(self):
        return self.phi.spellings[0]

    def scaled(self, b):
        """bφ(z/b)."""

        def extremes(mp):
            least, greatest, curvature, low, high = map(mp.mpf, self.extremes(mp))
            return least, greatest, curvature / real(mp, b), low * real(mp, b), high * real(mp, b)

        scaled = Phi(
            (self.name if b == 1 else f"{self.name}, scaled by {b}",),
            lambda mp, z: real(mp, b) * self.phi.value(mp, z / real(mp, b)),
            lambda mp, z: self.phi.slope(mp, z / real(mp, b)),
        )
        return Activation(scaled, extremes)


def _spelled(name):
    """The plain descent's activation of this name, but for its joins: here a sum that nearly cancels is 0."""
    (phi,) = (phi for phi in ACTIVATIONS if name in phi.spellings)
    return Phi((name,), phi.value, phi.slope)


LINEAR = Activation(_spelled("linear"), lambda mp: (1, 1, 0, 0, 0))
LEAKY_SOFTPLUS = Activation(_spelled("leaky-softplus"), lambda mp: (1 / 2, 5 / 8, 1 / 32, 0, mp.log(2) / 8))
LEAKY_TANH = Activation(
    Phi(("leaky-tanh",), lambda mp, z: (z + mp.tanh(z)) / 2, lambda mp, z: (1 + mp.sech(z) ** 2) / 2),
    lambda mp: (1 / 2, 1, 2 * mp.sqrt(3) / 9, -1 / 2, 1 / 2),
)
SOFTPLUS = Activation(Phi(("softplus",), softplus, sigmoid), lambda mp: (0, 1, 1 / 4, 0, mp.log(2)))
SIGMOID = Activation(
    Phi(("sigmoid",), sigmoid, lambda mp, z: sigmoid(mp, z) * sigmoid(mp, -z)),
    lambda mp: (0, 1 / 4, mp.sqrt(3) / 18, 0, 1),
)
STEEP = Activation(
    Phi(("2*tanh(z)",), lambda mp, z: 2 * mp.tanh(z), lambda mp, z: 2 * mp.sech(z) ** 2),
    lambda mp: (0, 2, 8 * mp.sqrt(3) / 9, -2, 2),
)
LEAKY_RELU = Activation(_spelled("max(z,z/2)"), lambda mp: (1 / 2, 1, mp.inf, 0, 0))
RELU = Activation(_spelled("max(z,0)"), lambda mp: (0, 1, mp.inf, 0, 0))

LEAKY = (LINEAR, LEAKY_SOFTPLUS, LEAKY_TANH)
SMOOTH = (*LEAKY, SOFTPLUS, SIGMOID, STEEP)
KINKED = (LEAKY_RELU, RELU)


@dataclass(frozen=True, eq=False)
class Problem:
    """Descent on (gain/m) Σ a_j φ(x·w_j), which is the paper's two-layer network only if the gain is 1.

    `direction` is w*, of any length. A constant is the sharp one times its `slack`, unless `constants` gives it.
    """

    activation: Activation
    points: tuple
    labels: tuple
    signs: tuple
    start: tuple
    stepsize: Fraction
    direction: tuple
    gain: Fraction = Fraction(1)
    slack: Mapping = field(default_factory=dict)
    constants: Mapping = field(default_factory=dict)


@cache
def context(digits):
    mp = mpmath.MPContext()
    mp.dps = digits
    return mp


class Run:
    """A problem at one precision. A vector is a tuple, and the weights list one neuron's after another's.

    A sum that cancels in the first three quarters of its digits is taken for 0, so that exact ties show as ties.
    """

    def __init__(self, problem, digits=DIGITS):
        self.problem, self.mp = problem, context(digits)
        self.n, self.m, self.d = len(problem.points), len(problem.signs), len(problem.direction)
        self.points = [self.vector(x) for x in problem.points]
        self.stepsize, self.gain = real(self.mp, problem.stepsize), real(self.mp, problem.gain)
        along = self.vector(problem.direction)
        self.direction = tuple(entry / self.norm(along) for entry in along)
        self.comparator = tuple(a * entry for a in problem.signs for entry in self.direction)
        self._descent = plain_descent.Run(
            problem.activation.phi,
            self.points,
            problem.labels,
            problem.signs,
            problem.start,
            problem.stepsize,
            problem.gain,
        )
        self._at = lru_cache(maxsize=16)(self._iterate)
        self._weights = [self.vector(entry for row in problem.start for entry in row)]
        self.sharp = self._sharp_constants()
        self.constants = self._constants()

    def vector(self, entries):
        return tuple(real(self.mp, entry) for entry in entries)

    def sum(self, terms):
        if len(terms) == 1:
            return terms[0]
        mp = self.mp
        total = mp.fsum(terms)
        return total if total and max(mp.mag(x) for x in terms if x) - mp.mag(total) < 0.75 * mp.prec else mp.zero

    def order(self, left, right):
        """The sign of left − right."""
        difference = self.sum([left, -right])
        return 0 if not difference else 1 if difference > 0 else -1

    def inner(self, left, right):
        return self.sum([a * b for a, b in zip(left, right, strict=True)])

    def norm(self, vector):
        return self.mp.sqrt(self.inner(vector, vector))

    def block(self, w, j):
        return w[j * self.d : (j + 1) * self.d]

    def _iterate(self, w):
        return Iterate(self._descent, self.mp, [self.block(w, j) for j in range(self.m)], dot=self.inner)

    def output(self, i, w):
        return self._at(w).outputs[i]

    def output_gradient(self, i, w):
        return tuple(chain(*self._at(w).output_gradients[i]))

    def gradient(self, w):
        return tuple(chain(*self._at(w).gradient))

    def weights(self, t):
        while len(self._weights) <= t:
            self._weights.append(tuple(chain(*self._at(self._weights[-1]).next_weights)))
        return self._weights[t]

    def _sharp_constants(self):
        least, greatest, curvature, low, high = map(self.mp.mpf, self.problem.activation.extremes(self.mp))
        radius, signs = max(map(self.norm, self.points)), self.problem.signs
        # Each neuron's input is free, so each can make φ − zφ′ as large or as small as it gets.
        errors = [self.mp.fsum(pick(a * low, a * high) for a in signs) / self.m for pick in (min, max)]
        margins = [y * self.inner(x, self.direction) for x, y in zip(self.points, self.problem.labels, strict=True)]
        return {
            "radius": radius,
            "alpha": least,
            "slope": greatest,
            "beta_tilde": curvature,
            "kappa": max(-low, high),
            "homogeneity": self.gain * max(map(abs, errors)),
            "rho": self.gain * radius * greatest / self.mp.sqrt(self.m),
            "beta": self.gain * radius**2 * curvature / self.m,
            "gamma": min(margins),
        }

    def _constants(self):
        mp, problem = self.mp, self.problem
        values = {"n": mp.mpf(self.n), "m": mp.mpf(self.m), "b": mp.one, "gamma_two": self.points[0][0]}
        values |= {"stepsize": self.stepsize, "eta": self.stepsize / self.m}
        for name in (*LOWER_BOUNDS, *UPPER_BOUNDS):
            sharp = self.sharp[name]
            exists = sharp > 0 if name in LOWER_BOUNDS else mp.isfinite(sharp)
            values[name] = (sharp if exists else mp.one / 2) * real(mp, problem.slack.get(name, 1))
        return values | {name: real(mp, value) for name, value in problem.constants.items()}

    def meets(self, assumption, constant=None):
        """Whether the problem meets an assumption with this value of its constant."""

        def at_most(name, bound):
            return self.mp.isfinite(self.sharp[name]) and self.order(self.sharp[name], bound) <= 0

        is_network, is_short = self.gain == 1, at_most("radius", self.mp.one)
        match assumption:
            case "1A" | "1B" | "1C":
                return at_most({"1A": "rho", "1B": "beta", "1C": "homogeneity"}[assumption], constant)
            case "slope" | "2B" | "2C":
                return is_network and at_most(
                    {"slope": "slope", "2B": "beta_tilde", "2C": "kappa"}[assumption], constant
                )
            case "network":
                return is_network
            case "two-layer":
                return is_network and is_short
            case "2A":
                return (
                    is_network and is_short and at_most("slope", 1) and self.order(constant, self.sharp["alpha"]) <= 0
                )
            case "3":
                return is_short and self.order(constant, self.sharp["gamma"]) <= 0
            case "sigmoid":
                return is_network and self.problem.activation.name == SIGMOID.name
            case "two-point":
                return self.problem.labels == (1, 1) and self.problem.points in TWO_POINTS
        raise NotImplementedError(f"No meaning is known for the assumption {assumption}.")


LOWER_BOUNDS = ("alpha", "gamma")
UPPER_BOUNDS = ("slope", "beta_tilde", "kappa", "rho", "beta")

TWO_POINTS = tuple(
    ((Fraction(a, c), Fraction(b, c)), (Fraction(a, c), Fraction(-b, 2 * c)))
    for a, b, c in ((25, 312, 313), (21, 220, 221), (101, 5100, 5101))
)
"""The data of Theorem 4.3, for three values of γ that make them rational."""


def drawn_problem(random, activations=(*LEAKY, *SMOOTH, *KINKED), most=3):
    """A problem with up to `most` samples and neurons. Mostly it meets many assumptions, and with sharp constants."""
    points, labels = _data(random, most)
    signs = tuple(random.choice((1, -1)) for _ in range(random.randint(1, most)))
    d = len(points[0])
    # The data have their margin along the first axis, so a start far along it has a low risk.
    spread, ahead = random.choice([(0, 0), (0, 0), (1, 0), (4, 0), (1, 3), (1, 8), (2, 20)])
    start = tuple(tuple(spread * random.uniform(-1, 1) + (k == 0) * a * ahead for k in range(d)) for a in signs)
    slack = {
        name: random.choice([0.5, 0.875, 1.125, 3]) for name in (*LOWER_BOUNDS, *UPPER_BOUNDS) if random.random() < 0.1
    }
    return Problem(
        random.choice(activations),
        points,
        labels,
        signs,
        start,
        stepsize=len(signs) * Fraction(random.choice(["1/50", "1/4", "1", "3", "10", "40"])),
        direction=(1, *[0] * (d - 1)),
        gain=Fraction(random.choice([1] * 9 + [2])),
        slack=slack,
        constants={"b": random.choice([1, 0.25, 3])},
    )


def _data(random, most):
    kind = random.choice(["separable"] * 4 + ["unit", "two points", "two points", "any", "long"])
    if kind == "two points":
        return random.choice(TWO_POINTS), (1, 1)
    labels = tuple(random.choice((1, -1)) for _ in range(random.randint(1, most)))
    if kind == "unit":
        return tuple((y,) for y in labels), labels
    least, length = {"separable": (0.3, 1), "any": (-0.8, 1), "long": (0.3, 2)}[kind]
    return tuple((y * length * random.uniform(least, 0.8), length * random.uniform(-0.6, 0.6)) for y in labels), labels

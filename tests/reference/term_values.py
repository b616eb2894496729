"""What the kernel's terms mean: their values on a run, in mpmath. Of a term it reads the head, label and arguments.

A number is an mpf, a vector a tuple, a sample its position from 0, and a condition True or False. None is "no value".
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import product
from random import Random
from typing import NamedTuple

from plain_descent import OutOfReach, real, sigmoid, softplus
from term_runs import MORE_DIGITS, Run

LARGEST_ARGUMENT = 600  # Of a function that grows or flattens exponentially. Beyond it no precision here tells a tie.

_VARIABLES = ("variable", "weight_variable", "data_variable")
_OVER = {
    **dict.fromkeys(("mean", "least", "worst", "every"), "i"),
    **dict.fromkeys(("neuron_mean", "every_neuron"), "j"),
}
_HISTORY = ("total", "first", "reached", "always")
_BRINGS = {
    **dict.fromkeys(("t", "w", *_HISTORY), "t"),
    **dict.fromkeys(("a", "block"), "j"),
    **dict.fromkeys(_VARIABLES, "variables"),
    "i": "i",
}


@dataclass(frozen=True, eq=False)
class Choice:
    """Values for variables, and for any constants that are not to be the run's, by head and label.

    A variable without one takes `default(head, label)`: an exact number, or enough of them for a vector.
    """

    default: Callable | None = None
    chosen: Mapping = field(default_factory=dict)


class Point(NamedTuple):
    """Where a term is read: a step, a sample, a neuron and the variables. `w` stands in for that step's weights."""

    t: int = 0
    i: int = 0
    j: int = 0
    choice: Choice = Choice()
    w: tuple | None = None


def drawn_choice(random):
    """Values for all variables. They are often 0, 1 or equal to each other, where conditions are tight."""
    seed = random.random()

    def default(head, label):
        own = Random(f"{seed} {head} {label}")
        if head != "variable":
            return [own.uniform(-2, 2) for _ in range(12)]
        kinds = [own.uniform(0, 1)] * 3 + [own.uniform(-4, 4)] * 3 + [10 ** own.uniform(0, 2)] * 2
        return own.choice([*kinds, 0, 1, seed])

    return Choice(default)


@lru_cache(maxsize=1 << 16)
def varies_with(term):
    """Which of "t", "i", "j" and "variables" the value may depend on."""
    inside = frozenset().union(*map(varies_with, term.args)) - {_OVER.get(term.head)}
    return inside | {_BRINGS[term.head]} if term.head in _BRINGS else inside


class Values:
    """The values of terms on one run. Each is computed once."""

    def __init__(self, run):
        self.run, self.mp = run, run.mp
        self._known, self._folds = {}, {}

    def finer(self):
        """The same at a far higher precision. What seems false only because it is nearly a tie is true there."""
        return Values(Run(self.run.problem, MORE_DIGITS))

    def points(self, steps, choice):
        """Every sample and neuron at each of these steps."""
        return [Point(*place, choice) for place in product(steps, range(self.run.n), range(self.run.m))]

    def hold(self, conditions, at):
        return all(self.of(condition, at) is True for condition in conditions)

    def breaks(self, fact, at):
        """Whether the conditions of a fact hold here, and some conclusion is false or has no value."""
        return self.hold(sorted(fact.given), at) and not self.hold(fact.then, at)

    def same(self, left, right):
        """Whether two values are equal, or both missing."""
        if isinstance(left, tuple) and isinstance(right, tuple):
            return all(self.same(*pair) for pair in zip(left, right, strict=True))
        if isinstance(left, self.mp.mpf) and isinstance(right, self.mp.mpf):
            return self.run.order(left, right) == 0
        return type(left) is type(right) and left == right

    def of(self, term, at):
        key = self._key(term, at)
        try:
            return self._known[key]
        except KeyError:
            value = self._known[key] = self._value(term, at)
            return value

    def _key(self, term, at):
        on = varies_with(term)
        choice = at.choice if "variables" in on or at.choice.chosen else None
        return term, "t" in on and (at.t, at.w), "i" in on and at.i, "j" in on and at.j, choice

    def _value(self, term, at):
        head = term.head
        if head in _OVER:
            size = self.run.n if _OVER[head] == "i" else self.run.m
            return self._over(head, [self.of(*term.args, at._replace(**{_OVER[head]: k})) for k in range(size)])
        if head in _HISTORY:
            return self._of_history(term, at._replace(w=None))
        if head == "if":
            test = self.of(term.args[0], at)
            return None if test is None else self.of(term.args[1 if test else 2], at)
        args = [self.of(arg, at) for arg in term.args]
        if head in ("and", "or"):
            deciding = head == "or"
            return deciding if deciding in args else None if None in args else not deciding
        if any(arg is None for arg in args):
            return False if head == "holds" else None
        return self._operation(head, term.label, args, at) if args else self._leaf(head, term.label, at)

    def _over(self, head, values):
        if head in ("every", "every_neuron"):
            return all(values)
        if any(value is None for value in values):
            return None
        if head == "worst":
            return next(i for i, value in enumerate(values) if self.same(value, min(values)))
        return min(values) if head == "least" else self.run.sum(values) / len(values)

    def _of_history(self, term, at):
        if term.head == "total":
            sums = self._folds.setdefault(("sums", self._key(*term.args, at._replace(t=0))), [self.mp.zero])
            while len(sums) <= at.t:
                summand = self.of(*term.args, at._replace(t=len(sums) - 1))
                sums.append(None if summand is None or sums[-1] is None else self.run.sum([sums[-1], summand]))
            return sums[at.t]
        condition = term.args[0]
        if term.head == "always":
            return all(self.of(condition, at._replace(t=t)) for t in range(at.t))
        step = next((t for t in range(at.t + 1) if self.of(condition, at._replace(t=t))), None)
        if term.head == "reached":
            return step is not None
        value = None if step is None else self.of(term.args[1], at._replace(t=step))
        return bool(value) if is_condition(term) else value

    def _leaf(self, head, label, at):
        run, mp = self.run, self.mp
        if head in (*_VARIABLES, "constant"):
            return self._named(head, label, at.choice)
        match head:
            case "number":
                return real(mp, Fraction(label))
            case "pi":
                return +mp.pi
            case "i":
                return at.i
            case "sample":
                return int(label) - 1 if int(label) <= run.n else None
            case "a":
                return mp.mpf(run.problem.signs[at.j])
            case "t":
                return mp.mpf(at.t)
            case "w":
                return at.w or run.weights(at.t)
            case "start":
                return run.weights(0)
            case "comparator":
                return run.comparator
            case "direction":
                return run.direction
            case "origin":
                return (mp.zero,) * run.m * run.d
            case "data_origin":
                return (mp.zero,) * run.d
            case "holds":
                return run.meets(label)
        raise NotImplementedError(f"No meaning is known for the term {head}.")

    def _named(self, head, label, choice):
        run = self.run
        if (head, label) in choice.chosen:
            return choice.chosen[head, label]
        if head == "constant":
            return run.constants[label]
        exact = choice.default(head, label)
        if head == "variable":
            return real(self.mp, exact)
        return run.vector(exact[: run.d * (run.m if head == "weight_variable" else 1)])

    def _operation(self, head, label, args, at):
        run, mp = self.run, self.mp
        match head:
            case "add" if isinstance(args[0], tuple):
                return tuple(run.sum(entries) for entries in zip(*args, strict=True))
            case "add":
                return run.sum(args)
            case "mul":
                factor = mp.fprod(arg for arg in args if not isinstance(arg, tuple))
                vectors = [arg for arg in args if isinstance(arg, tuple)]
                return tuple(factor * entry for entry in vectors[0]) if vectors else factor
            case "power":
                return self._power(*args, Fraction(label))
            case "call":
                return self._call(label, *args)
            case "min" | "max":
                return min(args) if head == "min" else max(args)
            case "le" | "lt" | "eq":
                return run.order(*args) in {"le": (-1, 0), "lt": (-1,), "eq": (0,)}[head]
            case "not":
                return not args[0]
            case "holds":
                return run.meets(label, *args)
            case "x":
                return run.points[args[0]]
            case "y":
                return mp.mpf(run.problem.labels[args[0]])
            case "phi":
                return mp.mpf(run.problem.activation.phi.value(mp, _within_reach(*args)))
            case "d_phi":
                return mp.mpf(run.problem.activation.phi.slope(mp, _within_reach(*args)))
            case "output" | "output_gradient" | "gradient":
                _within_reach(max(map(abs, args[-1])))
                return getattr(run, head)(*args)
            case "inner":
                return run.inner(*args)
            case "norm":
                return run.norm(*args)
            case "block":
                return run.block(*args, at.j)
        raise NotImplementedError(f"No meaning is known for the term {head}.")

    def _power(self, base, exponent):
        if (exponent < 0 and not base) or (exponent.denominator > 1 and base < 0):
            return None
        return (self.mp.root(base, exponent.denominator) if exponent.denominator > 1 else base) ** exponent.numerator

    def _call(self, name, x):
        mp = self.mp
        if name == "log":
            return None if x <= 0 else mp.log(x) if self.run.order(x, mp.one) else mp.zero
        if name == "abs":
            return abs(x)
        _within_reach(x**2 if name == "erf" else mp.exp(-_within_reach(x)) if name in ("iota", "d_iota") else x)
        match name:
            case "exp" | "expm1" | "atan" | "tanh" | "erf":
                return getattr(mp, name)(x)
            case "sin" | "cos":
                value = getattr(mp, name)(x)
                return value if self.run.order(x + value, x) else mp.zero
            case "softplus":
                return softplus(mp, x)
            case "sigmoid":
                return sigmoid(mp, x)
            case "loss":
                return softplus(mp, -x)
            case "psi":
                return -self._call("log", softplus(mp, -x))
            case "iota":
                return -self._call("log", mp.expm1(mp.exp(-x)))
            case "d_loss":
                return -sigmoid(mp, -x)
            case "d_psi":
                return sigmoid(mp, -x) / softplus(mp, -x)
            case "d_iota":
                return mp.exp(-x) / -mp.expm1(-mp.exp(-x))
        raise NotImplementedError(f"No meaning is known for the function {name}.")


def is_condition(term):
    if term.head == "first":
        return is_condition(term.args[1])
    return term.head in ("le", "lt", "eq", "and", "or", "not", "holds", "reached", "always", "every", "every_neuron")


def _within_reach(x):
    if abs(x) > LARGEST_ARGUMENT:
        raise OutOfReach
    return x

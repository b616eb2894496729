"""Examining a problem before its run: which assumptions it meets, and what its constants are.

The data's margin is slow to find on large data, so it is sought only if something may read it. A problem that would
not fit in memory is refused before the work.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np
import psutil
import sympy
from sympy import Basic, Expr

from bounds.activations import Activation, Constants, z
from bounds.arithmetic import Arithmetic, Scope, Value
from bounds.arithmetic.scope import surely
from bounds.arrays import Floats
from bounds.catalog import BUILT_IN_ASSUMPTIONS, further_constants, paper_of
from bounds.claim import Assumption, Claim, Facts, Kind, Premise
from bounds.descent import vocabulary as symbols
from bounds.descent.definitions import comparator, direction
from bounds.descent.dynamics import BUDGET, PLAIN, settled
from bounds.descent.iterate import Iterate, Model, at_steps
from bounds.descent.vocabulary import rescaled
from bounds.errors import InputError
from bounds.slopes import value_at
from bounds.symbols.operators import by_neuron, by_sample
from bounds.symbols.quantity import Free, Quantity, is_own_observable, parts
from bounds.symbols.symbolic import inner, norm
from bounds.symbols.unevaluated import replaced
from bounds.threads import cached_property
from simulations.data.margin import Margin, is_large, largest_margin, max_margin, norm_bound
from simulations.problem import Problem
from verify.checker.setting import Setting
from verify.constants import certify, proved_derivative, unproved

Use: TypeAlias = Claim | Assumption | Premise | Basic
"""Something that is judged or evaluated on a run."""

OF_THE_MARGIN = frozenset({symbols.gamma, symbols.max_margin, symbols.align, symbols.pull, comparator, direction})
"""The quantities that are measured from γ or w*."""


ConstantsChoice = Literal["sharp", "paper"] | Constants

_THE_LARGEST = frozenset({symbols.max_margin})
_RESTING_ON = {
    "alpha": (symbols.alpha,),
    "slope": (symbols.slope, symbols.rho),
    "beta": (symbols.beta_tilde, symbols.beta),
    "kappa": (symbols.kappa,),
}

# Bytes at the peak, measured and rounded up. Samples are taken in blocks, so a `_PAIR` is the engine's alone.
_PROGRAM, _DATUM, _WEIGHT, _SAMPLE, _PAIR, _PAIR_IN_FULL = 400e6, 24, 200, 500, 32, 250
_PAIR_KEPT = 100  # For each part of a formula that is worked out for every sample and neuron.
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True, eq=False, kw_only=True)
class ProblemSetting(Setting):
    """The setting of a two-layer network on known data, from which a run can be taken again exactly."""

    problem: Problem
    constants: Constants
    """The activation's."""
    margin: Margin | None
    radius: Expr
    """1 if no point is longer, and otherwise a bound on their norms."""
    skips_the_margin: bool = False
    """Whether the margin was not sought, so that its absence says nothing about the data."""
    posed_stepsize: Expr | None = None
    """The stepsize, if it was a formula, before its constants got their values."""
    steps: int | None = None
    """The T of that formula."""
    is_rescaled: bool = False
    """Whether its quantities are those of the rescaled network, and not those of the network as it was given."""

    @staticmethod
    def of(
        problem: Problem,
        constants: ConstantsChoice = "sharp",
        *,
        margin: Margin | Literal["solve"] | None = "solve",
        free: Mapping[Quantity, Expr] | None = None,
        steps: int | None = None,
        uses: Iterable[Use] | None = None,
    ) -> "ProblemSetting":
        """Examine a problem. A `margin` that is passed in must be verified already; `free` overrides "for any"s.

        The setting's own `problem` has numbers for the constants in its stepsize, of which T is `steps`. If `uses`
        lists all that will be judged or recorded, the margin of large data is sought only if that may need it, and the
        largest is enclosed only if that may read it.
        """
        require_exact(problem.stepsize)
        uses = None if uses is None else tuple(uses)
        stated, unproved = _constants(problem.network.activation, constants)
        may_skip = uses is not None and not isinstance(margin, Margin) and is_large(problem.data)
        skips = may_skip and not any(map(may_read_the_margin, (problem.stepsize, *(uses or ()))))
        found = None if skips else _max_margin(problem.data) if margin == "solve" else margin
        radius = _norm_bound(problem.data)
        if (posed := problem.dynamics.rate) is not None:
            budget = {} if steps is None else {BUDGET: sympy.Integer(steps)}
            problem = problem.with_stepsize(
                settled(problem.stepsize, values_of(problem, stated, found, radius) | budget)
            )
        values = values_of(problem, stated, found, radius)
        if found and (uses is None or any(may_read_the_margin(use, _THE_LARGEST) for use in uses)):
            values[symbols.max_margin] = _largest_margin(problem.data, found)
        return ProblemSetting(
            values={**values, **(free or {})},
            assumed=frozenset(symbol for name in unproved for symbol in _RESTING_ON[name]),
            problem=problem,
            constants=stated,
            margin=found,
            radius=radius,
            skips_the_margin=skips,
            posed_stepsize=posed,
            steps=steps,
            dynamics=problem.dynamics,
            facts=_facts(problem, constants if isinstance(constants, str) else "declared", found),
        )

    def for_claim(self, claim: Claim) -> Self:
        """Only the built-in paper's claims change variables, and they are about plain descent alone."""
        return self.rescaled if claim.is_built_in and self.dynamics == PLAIN else self

    def shared_out(self, claims: Iterable[Claim]) -> list[tuple[Self, list[Claim]]]:
        """Each setting that some of the claims need, with those claims. The first has the paper of the whole run."""
        groups: dict[Self, list[Claim]] = {}
        for claim in claims:
            groups.setdefault(self.for_claim(claim), []).append(claim)
        paper = paper_of(claim for group in groups.values() for claim in group)
        return sorted(groups.items(), key=lambda item: all(c.paper is not paper for c in item[1])) or [(self, [])]

    @cached_property
    def rescaled(self) -> Self:
        """The setting of the same run after the paper's change of variables."""
        if self.is_rescaled or (b := self.problem.network.scale) == 1:
            return self
        values = values_of(self.problem, self.constants, self.margin, self.radius, b)
        return replace(self, values={**self.values, **values}, is_rescaled=True)

    @property
    def stretch(self) -> Expr:
        """How many times as large the weights are here as in the problem."""
        return self.problem.network.scale if self.is_rescaled else sympy.S.One

    @property
    def change_of_variables(self) -> str:
        """What it means that the setting is rescaled, in words."""
        b = f"{float(self.stretch):g}"
        network = f"the activation {b}φ(z/{b}), the weights {b}w and the stepsize {float(self.stretch**2):g}η̃"
        return f"the run is read as that of the network with {network}"

    def as_given(self, formula: Basic) -> Basic:
        return rescaled(formula, 1 / self.stretch) if self.is_rescaled else formula

    @property
    def unproved(self) -> list[str]:
        """The activation's constants that are assumed, by their names in `Constants`."""
        return [name for name, resting in _RESTING_ON.items() if self.assumed.intersection(resting)]

    def starting_at(self, w: Floats) -> "ProblemSetting":
        """The setting of the same problem from another start."""
        return replace(self, problem=replace(self.problem, start=w))

    def anew(self, problem: Problem, uses: Sequence[Use]) -> "ProblemSetting":
        """The setting of another problem with the same activation. Only T and the "for any"s are carried over."""
        free = {symbol: value for symbol, value in self.values.items() if isinstance(symbol, Free)}
        is_wanted = any(map(may_read_the_margin, (problem.stepsize, *uses)))
        margin = max_margin(problem.data) if is_wanted else None
        setting = ProblemSetting.of(problem, self.constants, margin=margin, free=free, steps=self.steps, uses=uses)
        return setting.rescaled if self.is_rescaled else setting

    @property
    def direction(self) -> Floats | None:
        """The direction w* along which the data have the margin γ, if one is known.

        A decreasing φ is the same network with φ and the signs negated, which only negates w̄*.
        """
        return None if self.margin is None else self.orientation * self.margin.direction

    @cached_property
    def orientation(self) -> int:
        """−1 if φ is known to decrease, and otherwise 1."""
        decreasing = symbols.alpha in self.values and surely(_slope_at_zero(self.problem.network.activation), "<", 0)
        return -1 if decreasing else 1

    @cached_property
    def activation(self) -> tuple[Expr, Expr]:
        """The activation with the network's scale taken into it, and its slope."""
        given, b = self.problem.network.activation, self.problem.network.scale
        phi, derivative = given.phi, proved_derivative(given)
        if self.is_rescaled:
            return b * replaced(phi, {z: z / b}), replaced(derivative, {z: z / b})
        return (phi, derivative) if b == 1 else (_times(b, phi), _times(b, derivative))

    def model(self, arithmetic: Arithmetic) -> Model:
        """The problem's network, in this setting's variables."""
        data, network = self.problem.data, self.problem.network
        constants, (phi, derivative), direction = Scope(arithmetic, self.values), self.activation, self.direction
        with arithmetic.active():
            unit = None if direction is None else _unit_column(arithmetic, direction)
            start = arithmetic.array(self.problem.start[None])
            return Model(
                constants,
                x=arithmetic.array(data.x) if data.exact is None else _exact_points(constants, data.exact),
                y=arithmetic.array(data.y),
                signs=arithmetic.array([network.signs]),
                phi=phi,
                derivative=derivative,
                direction=unit,
                dynamics=replace(self.dynamics, decay=self.dynamics.decay / self.stretch**2),
                start=start if self.stretch == 1 else start * constants.value(self.stretch),
                orientation=self.orientation,
            )

    def iterate(self, arithmetic: Arithmetic, w: Floats, step: int) -> Iterate:
        """The network at one of the problem's iterates, of whose past only the step is known."""
        model = self.model(arithmetic)
        return Iterate(model, self.weights(model, w[None]), at_steps(arithmetic, step))

    def weights(self, model: Model, w: Floats) -> Value:
        """The problem's weights (steps by m by d) as the model's."""
        arithmetic, b = model.constants.arithmetic, self.stretch
        with arithmetic.active():
            return arithmetic.array(w) if b == 1 else arithmetic.array(w) * model.constants.value(b)

    def is_open(self, assumption: Assumption) -> bool:
        """Whether an assumption cannot be settled, as it may need the margin that was not sought."""
        return self.skips_the_margin and may_read_the_margin(assumption)

    def _examined(self, assumption: Assumption) -> str:
        return "the data’s margin was not sought" if self.is_open(assumption) else super()._examined(assumption)

    def _tested(self, assumption: Assumption) -> str:
        assert assumption.obstacle
        # A verdict names the unproved constants on which it rests, and it is not known which a user's test reads.
        constants = replace(self.constants, **dict.fromkeys(self.unproved))
        if assumption in BUILT_IN_ASSUMPTIONS.values():
            constants = _with_the_scale(self.constants, self.problem.network.scale, self.stretch)
        facts = replace(_seen(self.problem, constants, self.margin, self.radius), dynamics=self.dynamics)
        try:
            reason: object = assumption.obstacle(facts)
        except Exception as error:
            raise InputError(f"The test of assumption {assumption.name} fails: {error!r}.") from error
        # A test that gave False for "not met" would otherwise read as one that found no obstacle.
        if not isinstance(reason, str):
            raise InputError(
                f'The test of assumption {assumption.name} must give the reason why it is not met, or "" if it is, '
                f"and not {reason!r:.40}."
            )
        return reason.rstrip(".") or reason


_max_margin = lru_cache(maxsize=8)(max_margin)
_largest_margin = lru_cache(maxsize=8)(largest_margin)
_norm_bound = lru_cache(maxsize=8)(norm_bound)


def may_read_the_margin(use: Use, among: frozenset[Basic] = OF_THE_MARGIN) -> bool:
    """Whether it mentions γ or w*, or has a test or an observable of a user's, which is free to read them."""
    match use:
        case Claim():
            assumed = (may_read_the_margin(each, among) for each in (*use.assumptions, *use.standing))
            return use.kind is not Kind.REAL and (_reads(use.parts, among) or any(assumed))
        case Assumption():
            is_opaque = use.obstacle is not None and use not in BUILT_IN_ASSUMPTIONS.values()
            return is_opaque or any(may_read_the_margin(each, among) for each in (*use.constants, *use.requires))
        case Premise():
            return may_read_the_margin(use.condition, among)
    return _reads(parts(use), among)


def _reads(found: list[Basic], among: frozenset[Basic]) -> bool:
    return any(part in among or is_own_observable(part) for part in found)


def require_exact(stepsize: Expr) -> None:
    """Refuse a stepsize that is only enclosed. Its run could not be taken again exactly."""
    if symbols.max_margin in parts(stepsize):
        raise InputError(
            "A stepsize must be an exact number, and max_margin is in general only enclosed. Use gamma, which on given "
            "data is the best margin that was found."
        )


def _constants(activation: Activation, choice: ConstantsChoice) -> tuple[Constants, frozenset[str]]:
    """The constants to use, and the names of those that could not be proved."""
    if not (isinstance(choice, Constants) or choice in ("sharp", "paper")):
        raise InputError(f"The constants are 'sharp', 'paper' or a Constants of your own, not {choice!r}.")
    stated = choice if isinstance(choice, Constants) else getattr(activation, choice)
    if stated is not None:
        stated = _signed(stated)
        return stated, unproved(activation, stated)
    if choice == "paper":
        raise InputError(f"The paper gives no constants for the activation {activation.name}. Use the sharp ones.")
    return certify(activation).constants, frozenset()


def _signed(stated: Constants) -> Constants:
    """Stated constants with the signs that every claim takes for granted. An α of 0 or less bounds nothing."""
    for name in ("slope", "beta", "kappa"):
        if (bound := getattr(stated, name)) is not None and not surely(bound, ">=", 0):
            raise InputError(f"{name} bounds an absolute value, so it must be 0 or more, not {bound}.")
    return stated if stated.alpha is None or surely(stated.alpha, ">", 0) else replace(stated, alpha=None)


def _with_the_scale(constants: Constants, b: Expr, stretch: Expr) -> Constants:
    """The constants of bφ(z/stretch), from those of φ."""
    if b == 1:
        return constants
    factors = {"alpha": b / stretch, "slope": b / stretch, "beta": b / stretch**2, "kappa": b}
    return replace(constants, **{name: factors[name] * c for name, c in vars(constants).items() if c is not None})


def values_of(
    problem: Problem, constants: Constants, margin: Margin | None, radius: Expr, stretch: Expr = sympy.S.One
) -> dict[Quantity, Expr]:
    """The constants of the vocabulary, for a problem whose points are no longer than `radius`.

    They are in the variables in which the weights are `stretch` times the problem's.
    """
    data, network = problem.data, problem.network
    m, b = sympy.Integer(network.width), network.scale
    constants = _with_the_scale(constants, b, stretch)
    values = {
        symbols.n: sympy.Integer(data.n),
        symbols.m: m,
        symbols.b: b,
        **problem.dynamics.meanings,
        **_stepsizes(problem, stretch),
        symbols.slope_at_zero: b / stretch * _size(_slope_at_zero(network.activation)),
        symbols.f_zero: b * value_at(network.activation.phi, sympy.S.Zero) * sum(network.signs) / m,
    }
    if constants.alpha is not None:
        values[symbols.alpha] = constants.alpha
    # Points longer than 1 still give Assumption 1, with larger constants.
    if constants.slope is not None:
        values |= {symbols.slope: constants.slope, symbols.rho: radius * constants.slope / sympy.sqrt(m)}
    if constants.beta is not None:
        values |= {symbols.beta_tilde: constants.beta, symbols.beta: radius**2 * constants.beta / m}
    if constants.kappa is not None:
        values[symbols.kappa] = constants.kappa
    if margin is not None:
        values[symbols.gamma] = margin.gamma
    return values | further_constants(_seen(problem, constants, margin, radius))


def _stepsizes(problem: Problem, stretch: Expr) -> dict[Quantity, Expr]:
    """η̃ and η. A formula is not simplified, so that it keeps its domain."""
    m, is_number = problem.network.width, problem.dynamics.rate is None
    given = problem.stepsize if is_number else problem.dynamics.stable_rate
    stepsize = given if stretch == 1 else sympy.Mul(stretch**2, given, evaluate=is_number)
    return {symbols.stepsize: stepsize, symbols.eta: sympy.Mul(sympy.Rational(1, m), stepsize, evaluate=is_number)}


def _seen(problem: Problem, constants: Constants, margin: Margin | None, radius: Expr) -> Facts:
    data, network = problem.data, problem.network
    return Facts(
        x=data.x,
        y=data.y,
        exact=data.exact,
        radius=radius,
        gamma=None if margin is None else margin.gamma,
        activation=network.activation,
        constants=constants,
        signs=network.signs,
        scale=network.scale,
        dynamics=problem.dynamics,
    )


def _facts(problem: Problem, constants: str, margin: Margin | None) -> dict[str, object]:
    data, network, dynamics = problem.data, problem.network, problem.dynamics
    is_number = dynamics.rate is None
    return {
        "data": data.name,
        "n": data.n,
        "d": data.d,
        "scale": data.scale,
        "gamma": None if margin is None else float(margin.gamma),
        "activation": network.activation.name,
        "constants": constants,
        "width": network.width,
        "b": float(network.scale),
        "eta": float(problem.eta) if is_number else None,
        "stepsize": float(problem.stepsize) if is_number else None,
        **dynamics.facts,
    }


@lru_cache(maxsize=64)
def _slope_at_zero(activation: Activation) -> Expr:
    return value_at(proved_derivative(activation), sympy.S.Zero)


def _times(factor: Expr, formula: Expr) -> Expr:
    return sympy.Mul(factor, formula, evaluate=False)


def _size(number: Expr) -> Expr:
    return sympy.Abs(number, evaluate=bool(number.is_Rational))


def _exact_points(constants: Scope, rows: tuple[tuple[Expr, ...], ...]) -> Value:
    join = constants.arithmetic.concatenate
    return join([join([constants.value(coordinate) for coordinate in row])[None] for row in rows])


def _unit_column(arithmetic: Arithmetic, direction: Floats) -> Value:
    vector = arithmetic.array(np.asarray(direction)[None])
    return (vector / arithmetic.apply("sqrt", arithmetic.sum(arithmetic.power(vector, 2)))).mT


def needed_bytes(problem: Problem, uses: Iterable[Use]) -> dict[str, float]:
    """About how much memory a process takes to check a problem, by what would have to shrink to save it."""
    (n, d), m = problem.data.x.shape, problem.network.width
    mentioned = dict.fromkeys(part for use in uses for part in (use.parts if isinstance(use, Claim) else parts(use)))
    kept = [part for part in mentioned if by_neuron(part) or (isinstance(part, inner | norm) and by_sample(part))]
    in_full = [*filter(is_own_observable, mentioned), *(part for part in kept if isinstance(part, Expr))]
    pairs = f"samples or neurons, since {in_full[0]} is given them all at once" if in_full else "samples or neurons"
    return {
        "samples or features": _PROGRAM + _DATUM * n * d + _SAMPLE * n,
        "neurons or features": _WEIGHT * m * d,
        pairs: (_PAIR_IN_FULL + _PAIR_KEPT * len(kept) if in_full else _PAIR) * n * m,
    }


def usable_bytes() -> float:
    """The machine's memory, or the limit on this container or process if that is lower."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # There is no such file, or it says "max".
        limits.append(int(_CONTAINER_LIMIT.read_text()))
    with suppress(AttributeError):  # Only some systems tell.
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return float(min(limit for limit in limits if limit > 0))


def require_room(problem: Problem, uses: Iterable[Use]) -> None:
    """Raise InputError if the problem cannot be checked in the memory that there is."""
    needed, usable = needed_bytes(problem, uses), usable_bytes()
    if (total := sum(needed.values())) > usable:
        raise InputError(
            f"This problem needs about {total / 1e9:.1f} GB of memory, and there is {usable / 1e9:.1f} GB. "
            f"Use fewer {max(needed, key=needed.__getitem__)}."
        )

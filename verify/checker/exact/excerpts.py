"""A counterexample on an excerpt of a large run, where the run's own would be too costly to replay.

An excerpt is a small problem that is cut from the large one: a few of its samples, and perhaps of its neurons and
directions. It is a guess at where the claim fails too. So each is examined anew and judged like any other problem:
floats nominate a step, and Arb decides it. The first that Arb confirms is taken as it is, since it is to resemble the
user's problem. Making a counterexample as simple as can be is for the falsifier's shrinking.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import sympy
from sympy import Basic, Expr

from bounds.arithmetic import Balls, Intervals, Missing, Scope, Truth, Value
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats, Steps
from bounds.catalog import own_assumptions
from bounds.claim import Claim, own_observables
from bounds.descent import vocabulary as symbols
from bounds.descent.iterate import Iterate, Past, at_steps
from bounds.descent.vocabulary import TIME, stepsize
from bounds.errors import InputError
from bounds.symbols.operators import OverSamples
from bounds.text import counted, listed
from simulations.data.dataset import Dataset
from simulations.engines import descend
from simulations.problem import Problem
from verify.checker.assessment import Assessment
from verify.checker.doubts import DoubtfulStep, Doubts
from verify.checker.exact.certificate import MOST_NUMBERS, run_violation
from verify.checker.exact.decision import FIRST_BITS, Escalation, Ruling, cost, cost_of
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting
from verify.results.result import Violation

_MOST_SAMPLES = 256
_WIDTHS = (2, 8, 32, 128, 512)
_PLANE = 2  # In so few directions, a handful of samples can be as hard to fit as all of them were.
_QUICK = 1.0  # Below a wait of so many seconds, likeness to the large problem counts, and not speed.
_MANY_NUMBERS = 10_000  # Of data and weights, which make a certificate of a quarter of a megabyte.
_BLOCK = 2**20  # The most preactivations that are held at once.
_INWARDS = 1 - 2.0**-44  # Rounding must not turn a point out of the unit ball.
_LONG_REPLAY, _LARGE_STEP = 5.0, 0.05  # In the seconds of the cost model.
_FURTHER_STEPS = 30  # A small run may fail later than the large one did, so it gets twice the steps and these.
_ENTRIES = 50_000  # Of the largest arrays of a small run that are enclosed at once.
_FLOATS_SHARE = 0.25  # Of the budget, for the search in floats.


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some `samples` and `neurons` of a whole problem, with the stepsize as it was posed.

    With `directions`, the points are written along so many of their principal axes, and one further coordinate keeps
    the length of each neuron. If the axes span the points, every quantity of the vocabulary is as it was without them.
    """

    whole: Problem
    samples: Steps
    neurons: Steps
    stepsize: Expr
    directions: int | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its n, d and m."""
        d = self.whole.data.d if self.directions is None else self.directions + 1
        return len(self.samples), d, len(self.neurons)

    @property
    def is_flattened(self) -> bool:
        """Whether its points have lost some of their directions."""
        return self.directions is not None and self.directions < len(self.samples)

    def cost(self, steps: int) -> float:
        return cost_of(*self.shape, steps, FIRST_BITS)

    def float_cost(self, steps: int) -> float:
        """Roughly the seconds that it takes to examine it and to judge so many steps of it in floats."""
        n, d, m = self.shape
        return 0.02 + 2e-9 * n * n * self.whole.data.d + (steps + 1) * (1e-4 + 5e-7 * (n + d) * m)

    def wait(self, steps: int) -> float:
        """Roughly the seconds that its replay and its script take. The script multiplies its matrices in Python."""
        return self.cost(steps) + 3e-5 * math.prod(self.shape) * steps

    def problem(self, w: Floats) -> Problem:
        """The small problem that starts from its share of the whole one's weights."""
        data, network, start = self.whole.data, self.whole.network, w[self.neurons]
        x, exact = data.x[self.samples], data.exact and tuple(data.exact[i] for i in self.samples)
        if self.directions is not None:
            axes = np.linalg.svd(x, full_matrices=False)[2][: self.directions]
            x, exact = np.column_stack([x @ axes.T * _INWARDS, np.zeros(len(x))]), None
            start = np.column_stack([start @ axes.T, np.linalg.norm(start - start @ axes.T @ axes, axis=1)])
        few = Dataset(f"{counted(len(x), 'sample')} of {data.name}", x, data.y[self.samples], exact)
        narrow = replace(network, signs=tuple(network.signs[j] for j in self.neurons))
        return Problem(few, narrow, start, self.stepsize, replace(self.whole.dynamics, rate=None))

    def __str__(self) -> str:
        (n, _, m), all_n, all_m = self.shape, self.whole.data.n, self.whole.network.width
        kept = [f"{n:,} of its {all_n:,} samples" if n < all_n else f"its {counted(n, 'sample')}"]
        kept += [f"{m:,} of its {all_m:,} neurons"] if m < all_m else []
        if self.directions is None:
            return listed(kept)
        how = f"projected on {self.directions} directions" if self.is_flattened else "turned into fewer coordinates"
        return f"{listed(kept)}, with the points {how}"


def is_unwieldy(escalation: Escalation, claim: Claim, point: DoubtfulStep) -> bool:
    """Whether the problem is so large that its own certificate would take many seconds, or be too long for a script."""
    setting, (origin, w) = escalation.setting, next(escalation.starts(claim, point))
    is_slow = cost(setting, point.step - origin, FIRST_BITS) > _LONG_REPLAY
    is_large = cost(setting, 1, FIRST_BITS) - cost(setting, 0, FIRST_BITS) > _LARGE_STEP
    return (is_slow and is_large) or setting.problem.data.x.size + w.size > MOST_NUMBERS


def refuted_excerpt(
    escalation: Escalation, claim: Claim, point: DoubtfulStep, scenario: str, budget: float
) -> tuple[Excerpt, Violation] | None:
    """The first excerpt with a certified violation, of a run on which floats show one at this point."""
    # A user's observable that was written for the shape of the whole problem can raise anything on another.
    unfit = (Exception,) if own_observables(claim) else (InputError, Missing)
    in_floats = _FLOATS_SHARE * budget
    for excerpt, origin, w in _proposals(escalation, claim, point):
        steps = min(escalation.last - origin, 2 * (point.step - origin) + _FURTHER_STEPS)
        if excerpt.cost(point.step - origin) > budget or (price := excerpt.float_cost(steps)) > in_floats:
            continue
        in_floats -= price
        try:
            small = escalation.setting.anew(excerpt.problem(w), [claim])
            if small.obstacle(claim) or small.assumed_by(claim) or not (seen := _first_suspect(claim, small, steps)):
                continue
            suspect, anchors = seen
            # One run that Arb cannot follow must leave work for the others.
            allowed = min(budget, 4 * excerpt.cost(suspect.step) + 1)
            decision, restart, taken = Escalation(small, anchors, steps, True).decide(claim, suspect, allowed)
        except unfit:
            continue
        budget -= decision.cost
        if decision.outcome is Ruling.REFUTED:
            return excerpt, run_violation(claim, restart, taken, decision, scenario, origin + suspect.step - taken)
    return None


def _proposals(escalation: Escalation, claim: Claim, point: DoubtfulStep) -> Iterator[tuple[Excerpt, int, Floats]]:
    """Each excerpt, with the step of the large run from which it starts and the weights there."""
    assert point.w is not None
    for origin, w in escalation.starts(claim, point):
        for excerpt in _excerpts(claim, escalation.setting, point.w, point.step - origin):
            yield excerpt, origin, w


def _excerpts(claim: Claim, setting: ProblemSetting, w: Floats, steps: int) -> list[Excerpt]:
    """What to try for a claim that fails at the weights w, after so many steps. The most promising come first."""
    whole, orders = setting.problem, _orders(claim, setting, w)
    n, m = whole.data.n, whole.network.width
    # An observable of a user's may be written for the whole problem's coordinates, and an axis of 1 fits any array.
    is_bound = bool(own_observables(claim))
    counts = {min(n, 2**power) for power in range(is_bound, _MOST_SAMPLES.bit_length())}
    all_widths = [m, *(width for width in _WIDTHS if width < m)]
    found: list[Excerpt] = []
    for count in sorted(counts):
        widths = [width for width in all_widths if may_meet(claim, _sizes(count, width))][:3]
        for samples, width in product(_selections(orders, count), widths):
            neurons = np.sort(_spread(np.argsort(whole.network.signs, kind="stable"), width))
            for rate in _stepsizes(setting, width):
                as_given = Excerpt(whole, samples, neurons, rate)
                found += [as_given] if is_bound else _in_coordinates(as_given, steps, bool(own_assumptions(claim)))

    def rank(excerpt: Excerpt) -> tuple[int, bool, bool]:
        return int(max(0, np.log2(2 * excerpt.wait(steps) / _QUICK))), excerpt.is_flattened, len(excerpt.neurons) < m

    return sorted((each for each in found if each.shape != (n, whole.data.d, m)), key=rank)


def _in_coordinates(as_given: Excerpt, steps: int, may_matter: bool) -> Iterator[Excerpt]:
    """The excerpt in its own coordinates if that is cheap or they `may_matter`, and in fewer."""
    n, d, m = as_given.shape
    is_turned = n + 1 < d and (as_given.wait(steps) >= _QUICK or (n + m) * d > _MANY_NUMBERS)
    if is_turned:
        yield replace(as_given, directions=n)
    if may_matter or not is_turned:
        yield as_given
    if min(n, d) > _PLANE + 1:
        yield replace(as_given, directions=_PLANE)


def may_meet(claim: Claim, known: Scope) -> bool:
    """Whether no premise is ruled out by the few quantities that are `known`, such as the sizes."""
    for premise in claim.premises:
        with suppress(Missing), np.errstate(all="ignore"):
            if known.truth(premise.condition).no.all():
                return False
    return True


def _sizes(n: int, m: int) -> Scope:
    return Scope(Balls(64), {symbols.n: sympy.Integer(n), symbols.m: sympy.Integer(m)})


def _stepsizes(setting: ProblemSetting, width: int) -> list[Expr]:
    """A formula stays as it is. A number keeps η, at which each neuron moves as it did, or else η̃."""
    posed = setting.posed_stepsize
    if posed is not None:
        return [posed]
    return list(dict.fromkeys([setting.problem.eta * width, setting.problem.stepsize]))


@np.errstate(all="ignore")
def _orders(claim: Claim, setting: ProblemSetting, w: Floats) -> list[Steps]:
    """The samples sorted by their margins at w, and by whatever else of a sample the claim looks at."""
    gaps = (sympy.Add(each.rhs, -each.lhs, evaluate=False) for each in claim.conclusions)
    inner = (part.args[0] for part in claim.parts if isinstance(part, OverSamples))
    model, size = setting.model(FLOAT64), max(2, _BLOCK // len(w))
    weights, n = setting.weights(model, w[None]), setting.problem.data.n
    keys: dict[Expr, list[Floats]] = {key: [] for key in (symbols.q_i, *gaps, *inner)}
    for first in range(0, n, size):
        block = replace(model, x=model.x[first : first + size], y=model.y[first : first + size])
        at = Iterate(block, weights, at_steps(FLOAT64, 0))
        for key, values in keys.items():
            with suppress(Exception):  # It may need the run's past, or be a user's code that is not for plain floats.
                values.append(at.value(key).ravel())
    columns = [np.concatenate(values) for values in keys.values() if values]
    if setting.margin is not None and {symbols.gamma, symbols.max_margin}.intersection(claim.parts):
        columns.append(model.y * (model.x @ setting.margin.direction))
    return [np.argsort(column, kind="stable") for column in columns if len(column) == n] or [np.arange(n)]


def _selections(orders: list[Steps], count: int) -> list[Steps]:
    """Sets of so many samples: those at each end of each order, and some that are spread over the margins."""
    ends = [end for order in orders for end in (order[:count], order[-count:])]
    sets = (*ends[:2], _spread(orders[0], count), *ends[2:])
    return [np.array(samples) for samples in dict.fromkeys(tuple(sorted(each.tolist())) for each in sets)]


def _spread(order: Steps, count: int) -> Steps:
    """The middle one from each of so many equal parts."""
    return order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]


@np.errstate(all="ignore")
def _first_suspect(
    claim: Claim, setting: ProblemSetting, last: int
) -> tuple[DoubtfulStep, dict[Basic, tuple[int, Floats]]] | None:
    """The first step at which floats show a violation, and the anchors of the claim's folds."""
    arithmetic, problem = Intervals(), setting.problem
    model, folds, doubts = setting.model(arithmetic), Folds.of(arithmetic, [claim]), Doubts(setting, closely=False)
    anchors: dict[Basic, tuple[int, Floats]] = {}
    length = max(1, _ENTRIES // (problem.network.width * max(problem.data.x.shape)))
    for (chunk,) in descend([problem], last, direction=setting.direction, engine="numpy", chunk_steps=length):
        assert chunk.weights is not None
        if not len(rows := np.arange(min(len(chunk), chunk.finite_rows))):
            break
        steps, weights = chunk.first + rows, chunk.weights(rows)
        at = Iterate(model, setting.weights(model, weights), partial(_past, at_steps(arithmetic, steps), folds))
        folds.absorb(at, steps)
        anchors = {key: anchors.get(key) or (t, weights[t - chunk.first]) for key, t in folds.first_met.items()}
        # A formula that gave the large run a positive stepsize may not do so here, and that is no longer descent.
        descends = np.logical_and.accumulate(at.truth(sympy.Gt(stepsize, 0)).at_each(len(rows)).yes)
        assessment = Assessment(claim, setting, at, steps)
        doubts.add(assessment, weights.__getitem__, descends & assessment.met.yes & assessment.holds.no)
        if doubts.suspects:
            return doubts.suspects[min(doubts.suspects)], anchors
        if not descends.all():
            break
    return None


def _past(time: Past, folds: Folds, expr: Basic) -> Value | Truth:
    return time(expr) if expr == TIME else folds[expr]

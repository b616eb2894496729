"""Whether a counterexample demands ever more of the constant as its problem is stretched. It is evidence, not proof."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from bounds.symbols.quantity import Free
from simulations.data.dataset import Dataset
from simulations.data.margin import Margin
from verify.checker.exact.decision import cost
from verify.checker.problem_setting import ProblemSetting
from verify.falsifier.constants.failure import GREATEST, LEAST, Failure
from verify.falsifier.regime import Regime

_FACTORS = (8, 64, 512)
_FEW = 16  # With more samples times neurons, so many copies would be too dear, and 2, 4 and 8 are taken.
_LATE = 64  # Before this step, growth with t is a run's start and not its trend.
_BUDGET = 15.0  # For one run, in the seconds of the exact checker's cost model.
_LEAST_GAIN, _LEAST_SHARE = 0.02, 0.9


def growth(failure: Failure, value: Fraction, sign: int, regime: Regime) -> tuple[str, Fraction] | None:
    """A stretch, in words, under which the demand goes on rising as fast as before, and the value that it reaches.

    The demand is taken at points a constant factor apart, so that growth as slow as a logarithm shows.
    """
    for words, line in _stretches(failure, regime):
        if cost(line[-1].setting, line[-1].step, failure.bits) <= _BUDGET and _refutes(line[-1], value):
            edges = [value if each is failure else _edge(each, sign) for each in line]
            gains = [later**sign - earlier**sign for earlier, later in pairwise(edges)]
            keeps_on = edges[-1] in (LEAST, GREATEST) or all(b >= _LEAST_SHARE * a for a, b in pairwise(gains))
            if gains[0] >= _LEAST_GAIN * value**sign and keeps_on:
                return words, edges[-1]
    return None


def _refutes(failure: Failure, value: Fraction) -> bool:
    return not failure.setting.obstacle(failure.unknown.claim) and failure.refutes(value)


def _edge(failure: Failure, sign: int) -> Fraction:
    easiest = LEAST if sign > 0 else GREATEST
    return failure.edge(easiest, sign) if _refutes(failure, easiest) else easiest


def _stretches(failure: Failure, regime: Regime) -> Iterator[tuple[str, list[Failure]]]:
    """Lines of problems through the failure's, each with words for its last."""
    if (step := failure.step) >= _LATE:
        yield "the run is twice as long", [replace(failure, step=step // 2), failure, replace(failure, step=2 * step)]
    stretched = [_stretched(failure, factor, regime) for factor in _FACTORS]
    for words, *line in zip(stretched[-1], *(changes.values() for changes in stretched), strict=True):
        yield words, [failure, *(_changed(failure, regime, **changes) for changes in line)]


def _stretched(failure: Failure, k: int, regime: Regime) -> dict[str, dict[str, Any]]:
    """The changes to the problem that stretch it by a factor, by their words. Powers of 2 keep every float exact."""
    problem, margin = failure.setting.problem, failure.setting.margin
    data, network = problem.data, problem.network
    c = k if data.n * network.width <= _FEW else round(k ** (1 / 3))
    exact = data.exact and tuple(tuple(x / k for x in row) for row in data.exact)
    changes: dict[str, dict[str, Any]] = {
        f"the start is {k} times as large": {"start": problem.start * k},
        f"the start is {k} times as small": {"start": problem.start / k},
        f"the points are {k} times as short": {
            "data": Dataset(data.name, data.x / k, data.y, exact=exact),
            "margin": margin and Margin(margin.direction, margin.gamma / k),
        },
        f"each sample has {c} copies": {
            "data": Dataset(data.name, np.tile(data.x, (c, 1)), np.tile(data.y, c), data.exact and data.exact * c)
        },
        f"each neuron has {c} copies": {
            "network": replace(network, signs=network.signs * c),
            "start": np.tile(problem.start, (c, 1)),
        },
    }
    if regime.stepsize is None and problem.dynamics.rate is None:
        changes[f"each neuron has {c} copies"]["stepsize"] = problem.stepsize * c
        changes[f"the stepsize is {k} times as large"] = {"stepsize": problem.stepsize * k}
        changes[f"the stepsize is {k} times as small"] = {"stepsize": problem.stepsize / k}
    return changes


def _changed(failure: Failure, regime: Regime, **changes: Any) -> Failure:
    setting = failure.setting
    margin = changes.pop("margin", setting.margin)
    free = {quantity: value for quantity, value in setting.values.items() if isinstance(quantity, Free)}
    problem = replace(setting.problem, **changes)
    if regime.stepsize is not None:  # Its formula has the old problem's constants written in.
        problem = regime.posed(problem.data, problem.network, problem.start, problem.stepsize)
    changed = ProblemSetting.of(problem, setting.constants, margin=margin, free=free, uses=[failure.unknown.claim])
    return replace(failure, setting=changed)

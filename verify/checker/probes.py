"""The steps at which the iterate itself is examined, and not only the numbers recorded of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Truth, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.iterate import Iterate, Model
from simulations.problem import Problem
from verify.checker.problem_setting import ProblemSetting
from verify.checker.tally import Tally

_WORK = 400_000  # Neuron-sample pairs that one run's probes may cost.
_BATCH = 120_000  # And that are evaluated at once: enough to hide the cost of each call, and no more.
FEWEST, MOST = 25, 1000  # A long run takes five in six of these, and more where its phase changes.

# Once glibc has freed a block of nearly 32 MiB, it keeps twice that for reuse. Otherwise each batch would get its
# memory anew from the system, which takes as long as the arithmetic.
np.empty(2**25 - 2**16, np.uint8)


def _size(problem: Problem) -> int:
    return problem.network.width * (problem.data.n + problem.data.d // 4)


def batch_size(problem: Problem) -> int:
    """How many probes are evaluated together."""
    return max(1, _BATCH // _size(problem))


def in_batches(rows: Steps, problem: Problem) -> list[Steps]:
    size = batch_size(problem)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Schedule:
    """The steps of a run that are to be probed.

    They are every step of a short run. Of a long one they are the opening steps, a geometric progression to the last
    step, and the steps that follow each change of phase.
    """

    def __init__(self, problem: Problem, last: int | None) -> None:
        count = int(np.clip(_WORK // _size(problem), FEWEST, MOST))
        self._after_a_change = max(1, count // 16)
        opening = count if last is not None and last < count else count // 3
        spread = np.geomspace(opening, last or 10**9, count // 2 if opening < count else 0)
        self._steps = np.union1d(np.arange(opening), spread.round().astype(np.int64))

    def change_of_phase(self, step: int) -> None:
        self._steps = np.union1d(self._steps, np.arange(max(step - 1, 0), step + self._after_a_change))

    def rows(self, steps: Steps) -> Steps:
        """The positions of the scheduled ones among consecutive steps."""
        first, last = int(steps[0]), int(steps[-1])
        rows: Steps = self._steps[(self._steps >= first) & (self._steps <= last)] - first
        return rows


@dataclass(frozen=True, eq=False)
class Probes:
    """Some steps, kept until there are enough of them to be worth evaluating. Each field has a row for each step.

    `past` holds t and the folds, `recorded` the record's own enclosures, and `wanted` the steps at which each claim is
    to be judged.
    """

    steps: Steps
    w: Floats
    next_w: Floats
    drift: Floats
    past: Mapping[Basic, Wide | Truth]
    recorded: Mapping[Basic, Wide | Truth]
    wanted: Mapping[Tally, Mask]

    @staticmethod
    def joined(pieces: Sequence["Probes"]) -> "Probes":
        """The probes of several records, as one batch."""
        counts = [len(piece.steps) for piece in pieces]

        def by_expr(values: list[Mapping[Basic, Wide | Truth]]) -> dict[Basic, Wide | Truth]:
            return {expr: _joined([each[expr] for each in values], counts) for expr in values[0]}

        def wanted(tally: Tally) -> Mask:
            return np.concatenate([piece.wanted.get(tally, np.zeros(len(piece.steps), bool)) for piece in pieces])

        return Probes(
            np.concatenate([piece.steps for piece in pieces]),
            np.concatenate([piece.w for piece in pieces]),
            np.concatenate([piece.next_w for piece in pieces]),
            np.concatenate([piece.drift for piece in pieces]),
            by_expr([piece.past for piece in pieces]),
            by_expr([piece.recorded for piece in pieces]),
            {tally: wanted(tally) for tally in dict.fromkeys(tally for piece in pieces for tally in piece.wanted)},
        )

    def iterate(self, setting: ProblemSetting, model: Model) -> Iterate:
        """The network at these steps, with their past."""

        def past(expr: Basic) -> Wide | Truth:
            if expr not in self.past:
                raise Missing(expr)
            return self.past[expr]

        return Iterate(model, setting.weights(model, self.w), past)


def _joined(values: Sequence[Any], counts: Sequence[int]) -> Wide | Truth:
    """Values with so many rows each, as one. An axis of length 1 stands for all the rows, or all the samples."""
    samples = max((value.yes if isinstance(value, Truth) else value).shape[-1] for value in values)
    spreads = [partial(np.broadcast_to, shape=(count, samples)) for count in counts]
    if isinstance(values[0], Wide):
        return Wide.concatenate([value.rearranged(spread) for value, spread in zip(values, spreads, strict=True)])
    masks = ((spread(value.yes), spread(value.no)) for value, spread in zip(values, spreads, strict=True))
    return Truth(*map(np.concatenate, zip(*masks, strict=True)))

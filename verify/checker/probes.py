"""The steps at which the iterate itself is examined, and not only the numbers recorded of it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Truth, Wide
from bounds.arrays import Floats, Steps
from bounds.descent.iterate import Iterate, Model
from simulations.problem import Problem
from verify.checker.problem_setting import ProblemSetting
from verify.checker.tally import Tally

_WORK = 400_000  # Neuron-sample pairs that one run's probes may cost.
_BATCH = 12_000  # And that are held in memory at once.
FEWEST, MOST = 4, 1000


def _size(problem: Problem) -> int:
    return problem.network.width * (problem.data.n + problem.data.d // 4)


def batch_size(problem: Problem) -> int:
    """How many probes are evaluated together."""
    return max(1, _BATCH // _size(problem))


class Schedule:
    """The steps of a run that are to be probed.

    They are every step of a short run. Of a long one they are the first `opening` steps, a geometric progression to the
    last step, and the steps that follow each change of phase. A `steady` schedule has every step that it would have in
    a shorter run, but for that run's last.
    """

    def __init__(self, problem: Problem, last: int | None, steady: bool = False) -> None:
        count = int(np.clip(_WORK // _size(problem), FEWEST, MOST))
        self._after_a_change = max(1, count // 16)
        self.opening = count if steady or (last is not None and last < count) else count // 3
        if steady:
            spread = np.append(np.geomspace(count, 10**12, max(count, 64)), last or 0)
        else:
            spread = np.geomspace(self.opening, last or 10**9, count // 2 if self.opening < count else 0)
        self._steps = np.union1d(np.arange(self.opening), spread.round().astype(np.int64))

    def change_of_phase(self, step: int) -> None:
        self._steps = np.union1d(self._steps, np.arange(max(step - 1, 0), step + self._after_a_change))

    def rows(self, steps: Steps) -> Steps:
        """The positions of the scheduled ones among consecutive steps."""
        first, last = int(steps[0]), int(steps[-1])
        rows: Steps = self._steps[(self._steps >= first) & (self._steps <= last)] - first
        return rows


@dataclass(frozen=True, eq=False)
class Probe:
    """One step, kept until a batch of them is worth evaluating.

    `past` holds t and the folds, `recorded` the record's own enclosures, and `tallies` those of the claims
    that are to be judged here.
    """

    step: int
    w: Floats
    next_w: Floats
    drift: float
    past: Mapping[Basic, Wide | Truth]
    recorded: Mapping[Basic, Wide]
    tallies: frozenset[Tally]


def each_row(values: Mapping[Basic, Wide | Truth], count: int) -> Iterator[dict[Basic, Wide | Truth]]:
    """Split values by row. One with a first axis of length 1 stands for all rows."""
    shared = {expr: len(value.yes if isinstance(value, Truth) else value.lo) == 1 for expr, value in values.items()}
    for row in range(count):
        yield {expr: value if shared[expr] else value[row : row + 1] for expr, value in values.items()}


def joined(values: Iterable[Wide | Truth]) -> Wide | Truth:
    """Rows that `each_row` split, as one value again."""
    rows = [list(vars(value).values()) for value in values]
    parts = (np.concatenate(np.broadcast_arrays(*part)) for part in zip(*rows, strict=True))
    return Truth(*parts) if len(rows[0]) == 2 else Wide(*parts)


def iterate_of(probes: list[Probe], setting: ProblemSetting, model: Model) -> Iterate:
    """The network at some probes, with their past."""

    def past(expr: Basic) -> Wide | Truth:
        if expr not in probes[0].past:
            raise Missing(expr)
        return joined(probe.past[expr] for probe in probes)

    return Iterate(model, setting.weights(model, np.stack([probe.w for probe in probes])), past)

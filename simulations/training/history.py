"""What is remembered of a run: a row for every step, and costlier measurements at a few of them."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain
from math import log

import numpy as np

from bounds.arrays import Floats
from simulations.engines.chunk import Chunk, Column


@dataclass(frozen=True)
class Probe:
    """A measurement of the iterate, taken at step 0, at the rounded powers of `ratio`, and at the last step.

    It takes about as long as `cost` steps of its run.
    """

    measure: Callable[[Floats], float | Floats]
    ratio: float
    cost: int = 0

    def schedule(self, steps: int) -> list[int]:
        """The steps at which a run of this length is measured."""
        powers = (round(self.ratio**k) for k in range(int(log(steps + 1, self.ratio)) + 1))
        return sorted({0, steps, *(power for power in powers if power < steps)})


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """A run to be made. `stepsize` is η̃."""

    label: str
    seed: int
    stepsize: float
    start: Floats
    probes: Mapping[str, Probe] = field(default_factory=dict)

    def due(self, lengths: Sequence[int]) -> dict[str, set[int]]:
        """The steps at which each probe is taken, in a run that may end at any of these lengths."""
        return {name: {*chain(*map(probe.schedule, lengths))} for name, probe in self.probes.items()}


@dataclass(frozen=True, eq=False)
class RunSoFar:
    """A run so far. Like a chunk, `rows` looks one step ahead, and `weights` is the iterate at that step.

    The `table` has room for later rows, and `fetch` gets the iterate, which may be on a device.
    """

    table: Floats
    next_step: int
    fetch: Callable[[], Floats]
    probed: Mapping[str, Mapping[int, Floats]]

    @classmethod
    def of(cls, rows: Floats, weights: Floats, probed: Mapping[str, Mapping[int, Floats]]) -> "RunSoFar":
        return cls(rows, rows.shape[1] - 1, lambda: weights, probed)

    @classmethod
    def before(cls, run: TrainingRun) -> "RunSoFar":
        """The progress of a run that has not begun."""
        return cls.of(np.full((len(Column), 1), np.nan), run.start, {})

    @property
    def rows(self) -> Floats:
        return self.table[:, : self.next_step + 1]

    @property
    def weights(self) -> Floats:
        return self.fetch()

    def after(self, chunk: Chunk, run: TrainingRun, due: Mapping[str, Set[int]]) -> "RunSoFar":
        """The progress with the next chunk added, and with the probes that are `due` in it."""
        iterates, first, end = chunk.weights, chunk.first, chunk.first + len(chunk)
        assert iterates is not None and first == self.next_step
        probed = {name: dict(self.probed.get(name, {})) for name in {*self.probed, *due}}
        for step in sorted({step for step in chain(*due.values()) if first <= step < end}):
            w = iterates(np.array([step - first]))[0]
            for name in due:
                if step in due[name] and np.isfinite(w).all():
                    probed[name][step] = np.atleast_1d(run.probes[name].measure(w))
        # Doubling the room keeps the copying linear in the length of the run.
        table = self.table if end < self.table.shape[1] else np.hstack([self.rows, np.empty((len(Column), end))])
        table[:, first : end + 1] = chunk.rows
        return RunSoFar(table, end, lambda: iterates(np.array([len(chunk)]))[0], probed)


@dataclass(frozen=True, eq=False)
class History:
    """Steps 0 to `steps` of a run. `probed` maps a probe's name to its steps and its values, a row for each step."""

    run: TrainingRun
    log_risk: Floats
    least_margin: Floats
    norm: Floats
    probed: Mapping[str, tuple[Floats, Floats]]

    @classmethod
    def of(cls, run: TrainingRun, progress: RunSoFar, steps: int) -> "History":
        rows, probed = progress.rows[:, : steps + 1], {}
        for name, probe in run.probes.items():
            values = progress.probed.get(name, {})
            if taken := [step for step in probe.schedule(steps) if step in values]:
                probed[name] = (np.array(taken, dtype=np.float64), np.array([values[step] for step in taken]))
        log_risk, least_margin, norm_squared = rows[[Column.LOG_RISK, Column.MIN_MARGIN, Column.NORM_SQUARED]]
        return cls(run, log_risk, least_margin, np.sqrt(norm_squared), probed)

    @property
    def steps(self) -> int:
        return len(self.log_risk) - 1

    def margin(self, degree: int = 1) -> Floats:
        """q/r^degree, which is NaN at w = 0."""
        with np.errstate(all="ignore"):
            return np.where(self.norm > 0, self.least_margin / self.norm**degree, np.nan)

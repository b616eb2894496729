"""What is remembered of a run: a row for every step, and dearer measurements at a few of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import log

import numpy as np

from bounds.arrays import Floats
from simulations.engines.chunk import Chunk, Column


@dataclass(frozen=True)
class Probe:
    """A measurement of the iterate, taken at step 0, at the rounded powers of `ratio`, and at the last step."""

    measure: Callable[[Floats], float | Floats]
    ratio: float

    def schedule(self, steps: int) -> list[int]:
        """The steps at which a run of this length is measured."""
        powers = (round(self.ratio**k) for k in range(int(log(steps + 1, self.ratio)) + 1))
        return sorted({0, steps, *(power for power in powers if power < steps)})


@dataclass(frozen=True, eq=False)
class Run:
    """A run to be made. `stepsize` is η̃."""

    label: str
    seed: int
    stepsize: float
    start: Floats
    probes: Mapping[str, Probe] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class RunSoFar:
    """A run so far. Like a chunk, `rows` looks one step ahead, and `weights` is the iterate at that step."""

    rows: Floats
    weights: Floats
    probed: Mapping[str, Mapping[int, Floats]]

    @classmethod
    def before(cls, run: Run) -> "RunSoFar":
        """The progress of a run that has not begun."""
        return cls(np.full((len(Column), 1), np.nan), run.start, {})

    @property
    def next_step(self) -> int:
        return int(self.rows.shape[1]) - 1

    def after(self, chunk: Chunk, run: Run, steps: int) -> "RunSoFar":
        """The progress with the next chunk added, and with the probes that fall in it for a run of `steps` steps."""
        iterates = chunk.weights
        assert iterates is not None and chunk.first == self.next_step
        probed = {name: dict(self.probed.get(name, {})) for name in {*self.probed, *run.probes}}
        for name, probe in run.probes.items():
            for step in probe.schedule(steps):
                if 0 <= step - chunk.first < len(chunk):
                    w = iterates(np.array([step - chunk.first]))[0]
                    if np.isfinite(w).all():
                        probed[name][step] = np.atleast_1d(probe.measure(w))
        return RunSoFar(np.hstack([self.rows[:, :-1], chunk.rows]), iterates(np.array([len(chunk)]))[0].copy(), probed)


@dataclass(frozen=True, eq=False)
class History:
    """Steps 0 to `steps` of a run. `probed` maps a probe's name to its steps and its values, a row for each step."""

    run: Run
    log_risk: Floats
    least_margin: Floats
    norm: Floats
    probed: Mapping[str, tuple[Floats, Floats]]

    @classmethod
    def of(cls, run: Run, progress: RunSoFar, steps: int) -> "History":
        rows, probed = progress.rows[:, : steps + 1], {}
        for name, probe in run.probes.items():
            values = progress.probed.get(name, {})
            if taken := [step for step in probe.schedule(steps) if step in values]:
                probed[name] = (np.array(taken, dtype=np.float64), np.array([values[step] for step in taken]))
        return cls(run, rows[Column.LOG_RISK], rows[Column.MIN_MARGIN], np.sqrt(rows[Column.NORM_SQUARED]), probed)

    @property
    def steps(self) -> int:
        return len(self.log_risk) - 1

    def margin(self, degree: int = 1) -> Floats:
        """q/r^degree, which is NaN at w = 0."""
        with np.errstate(all="ignore"):
            return np.where(self.norm > 0, self.least_margin / self.norm**degree, np.nan)

"""What an experiment produces: its observations, judged, and its curves."""

from dataclasses import dataclass
from enum import StrEnum
from statistics import median

from bounds.arrays import Floats
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

_LEAST_SEEDS = 3
_SCALES = {
    "linear": "a linear scale",
    "log": "a logarithmic scale",
    "symlog": "a scale that is linear near 0 and logarithmic on both sides",
}
AGREEMENT = (
    "An observation is reproduced when at least four fifths of the seeds support it, not reproduced when at least "
    "four fifths contradict it, and inconclusive otherwise."
)


class Outcome(StrEnum):
    """Whether the seeds bear out one of the paper's observations."""

    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Measurement:
    """One seed's value, and whether it supports the observation. None means that the run cannot tell."""

    seed: int
    value: float | None
    supports: bool | None


@dataclass(frozen=True)
class Observation:
    """Something the paper saw (`statement`), the `quantity` measured for it, and the `rule` that judges each seed."""

    id: str
    statement: str
    quantity: str
    rule: str
    measurements: tuple[Measurement, ...]

    def count(self, supports: bool | None) -> int:
        return sum(measurement.supports is supports for measurement in self.measurements)

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(measurement.value for measurement in self.measurements if measurement.value is not None)

    @property
    def median(self) -> float:
        return median(self.values)

    @property
    def outcome(self) -> Outcome:
        seeds = len(self.measurements)
        for supports, outcome in ((True, Outcome.REPRODUCED), (False, Outcome.NOT_REPRODUCED)):
            if seeds >= _LEAST_SEEDS and 5 * self.count(supports) >= 4 * seeds:
                return outcome
        return Outcome.INCONCLUSIVE

    @property
    def measured(self) -> str:
        """The quantity over the seeds in a line: its median and range, and how the seeds divide."""
        votes = ((True, "for"), (False, "against"), (None, "undecided"))
        tally = ", ".join(f"{self.count(supports)} {word}" for supports, word in votes if self.count(supports))
        if not self.values:
            return f"not measurable; seeds: {tally}"
        return f"median {self.median:.4g} (from {min(self.values):.4g} to {max(self.values):.4g}); seeds: {tally}"


@dataclass(frozen=True, eq=False)
class PanelLine:
    """A curve, thinned to its least and greatest value in each bucket. `x` is where each bucket begins.

    Lines with one `label` share a style. A `guide` is a level or a slope to compare with, not a measurement.
    """

    label: str
    seed: int
    x: Floats
    low: Floats
    high: Floats
    guide: bool = False


@dataclass(frozen=True, eq=False)
class Panel:
    """One plot. Its x axis is logarithmic, and `y_scale` is matplotlib's "linear", "log" or "symlog".

    `quantity` says in words what the y axis shows, and `legend` what the lines are and how to read them.
    """

    title: str
    x_label: str
    y_label: str
    lines: tuple[PanelLine, ...]
    y_scale: str = "log"
    quantity: str = ""
    legend: str = ""

    @property
    def caption(self) -> str:
        across = f"Horizontally, the {self.x_label}, on {_SCALES['log']}."
        return f"{across} Vertically, {self.quantity or self.y_label}, on {_SCALES[self.y_scale]}. {self.legend}"


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentResult:
    """One experiment: its `setup` in words, the paper's `observations` judged, and the curves in `panels`.

    `results` and `runs` are the verdicts on the paper's claims along its runs, where those were checked. `source`
    says where the paper has the experiment, and what it shows there.
    """

    id: str
    title: str
    setup: str
    observations: tuple[Observation, ...]
    panels: tuple[Panel, ...]
    notes: tuple[str, ...] = ()
    results: tuple[Judgement, ...] = ()
    runs: tuple[RunSummary, ...] = ()
    source: str = ""

    def __repr__(self) -> str:
        return f"<Experiment {self.id}: {'; '.join(f'{o.id} {o.outcome}' for o in self.observations)}>"

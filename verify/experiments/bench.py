"""Where an experiment's runs are made: it applies the user's choices, reports progress, and gathers the verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from simulations.training.checkpoint import Checkpoint
from simulations.training.history import History
from simulations.training.train import Model, train
from simulations.training.two_layer import TwoLayer
from verify.experiments.checking import Checked
from verify.results.experiment import ExperimentResult, Observation, Panel
from verify.results.merge import merge
from verify.results.progress import Progress
from verify.results.result import Result
from verify.results.run_summary import RunSummary


@dataclass
class Bench:
    """The choices that an experiment runs under, and what it has found so far.

    `steps` replaces the experiment's own length. With `checks`, the claims are checked on two-layer runs.
    """

    id: str
    seed: int = 0
    device: str = "cpu"
    steps: int | None = None
    data: Path | None = None
    full: bool = False
    checkpoints: Path | None = None
    checks: bool = True
    progress: Progress | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._label, self._done, self._total = self.id, 0, 0
        self._results: list[Sequence[Result]] = []
        self._runs: list[RunSummary] = []

    def seeds(self, count: int) -> range:
        return range(self.seed, self.seed + count)

    def expect(self, steps: int, remark: str = "") -> None:
        """Announce how many steps `train` will take in all."""
        self._label, self._total = f"{self.id}{remark}", steps
        self._show(0)

    def train(self, model: Model, steps: int, checkpoint: Checkpoint | None = None) -> list[History]:
        """Take a model's runs to a step, checking the claims on the way where that is asked for."""
        first = checkpoint.next_step() if checkpoint else 0
        checked = Checked(model, self.id, first) if self.checks and isinstance(model, TwoLayer) else None
        histories = train(checked or model, steps, checkpoint, lambda step: self._show(step - first))
        self._done += max(steps - first, 0)
        for run, results, summary in checked.verdicts if checked else ():
            self._results.append(results)
            if run.seed == self.seed:
                self._runs.append(summary)
        return histories

    def result(
        self, title: str, setup: str, observations: Sequence[Observation], panels: Sequence[Panel]
    ) -> ExperimentResult:
        results: tuple[Result, ...] = ()
        if self._results:
            results = tuple(merge(self._results))
        return ExperimentResult(
            self.id, title, setup, tuple(observations), tuple(panels), tuple(self.notes), results, tuple(self._runs)
        )

    def _show(self, step: int) -> None:
        if self.progress:
            self.progress(self._label, self._done + step, self._total)

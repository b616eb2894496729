"""Where an experiment's runs are made.

The bench applies the user's choices, reports progress, and checks the paper's claims on the runs while they are made.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log1p
from pathlib import Path

from bounds.arrays import Floats
from bounds.catalog import select
from simulations.engines.chunk import Chunk
from simulations.training.history import History, TrainingRun
from simulations.training.train import NEVER, Checkpoint, EarlyStop, Trainable, probing, train
from simulations.training.two_layer import TwoLayer
from verify.checker.loop import EngineChecker, descend_checked
from verify.checker.problem_setting import ProblemSetting
from verify.results.experiment import ExperimentResult, Observation, Panel
from verify.results.merge import merge
from verify.results.report import Progress, Seconds
from verify.results.result import Judgement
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
        self._label, self._done, self._total, self._pace = self.id, 0, 0, 0.0
        self._results: list[Sequence[Judgement]] = []
        self._runs: list[RunSummary] = []

    def seeds(self, count: int) -> range:
        return range(self.seed, self.seed + count)

    def warn(self, note: str) -> None:
        """Add a note that the user should also have at once, before the work."""
        self.notes.append(note)
        logging.getLogger(__name__).warning(note)

    def expect(self, work: int, pace: float = 0.0, remark: str = "") -> None:
        """Announce the work of `train` in all: its steps, overhead and `probing`, at `pace` seconds each if known."""
        self._label, self._total, self._pace = f"{self.id}{remark}", work, pace
        self._show(0)

    def train(
        self,
        model: Trainable,
        steps: int,
        checkpoint: Checkpoint | None = None,
        stop: EarlyStop = NEVER,
        overhead: int = 0,
    ) -> list[History]:
        """Take a model's runs to a step or an early stop, checking the claims on the way where that is asked for.

        The checks take about as long as `overhead` steps, whatever the length of the runs.
        """
        first, done = checkpoint.next_step() if checkpoint else 0, 0

        def work(last: int) -> int:
            # The checker's probes thin out geometrically.
            checking = round(overhead * log1p(last - first) / log1p(steps - first)) if first < steps else 0
            return max(last - first, 0) + checking + probing(model, steps, first, last)

        def reached(step: int) -> None:
            nonlocal done
            self._show(done := work(step))

        # On a CPU, descent and the checker would only take each other's cores.
        overlap = self.device != "cpu"
        checked = _CheckedModel(model, self.id, first, overlap) if self.checks and isinstance(model, TwoLayer) else None
        histories = train(checked or model, steps, checkpoint, reached, stop)
        self._done += done
        if spared := work(steps) - done:
            self._total -= spared
            self._show(0)
        for run, results, summary in checked.finish() if checked else ():
            self._results.append(results)
            if run.seed == self.seed:
                self._runs.append(summary)
        return histories

    def result(
        self, title: str, source: str, setup: str, observations: Sequence[Observation], panels: Sequence[Panel]
    ) -> ExperimentResult:
        results = tuple(merge(self._results)) if self._results else ()
        notes, runs = tuple(self.notes), tuple(self._runs)
        return ExperimentResult(self.id, title, setup, tuple(observations), tuple(panels), notes, results, runs, source)

    def _show(self, work: int) -> None:
        done, total, pace = self._done + work, self._total, self._pace
        if self.progress and total:
            self.progress(self._label, *((done * pace, Seconds(total * pace)) if pace else (done, total)))


class _CheckedModel:
    """A model whose steps pass through the checker.

    Runs resumed at step `first` are checked as new runs from there, since every claim allows any start. A checkpoint's
    own steps are never taken as evidence. With `overlap`, the next steps are taken while the last ones are checked.
    """

    def __init__(self, model: TwoLayer, name: str, first: int, overlap: bool) -> None:
        self.model, self.runs, self.overlap = model, model.runs, overlap
        origin = f", from step {first}" if first else ""
        self.names = [f"{name}, {run.label}, seed {run.seed}{origin}" for run in self.runs]
        self.checkers: list[EngineChecker] = []

    def descend(self, starts: Sequence[Floats], steps: int, chunk_steps: int | None = None) -> Iterator[list[Chunk]]:
        self.checkers = [
            EngineChecker(select(errata=False), ProblemSetting.of(problem), name, steps)
            for problem, name in zip(self.model.problems(starts), self.names, strict=True)
        ]
        engine, device = self.model.engine, self.model.device
        return descend_checked(
            self.checkers, engine=engine, device=device, overlap=self.overlap, chunk_steps=chunk_steps
        )

    def finish(self) -> list[tuple[TrainingRun, Sequence[Judgement], RunSummary]]:
        """The verdicts on each run as far as it was taken, and none if no step was."""
        return [(run, *checker.finish()) for run, checker in zip(self.runs, self.checkers, strict=False)]

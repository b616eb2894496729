"""Checks the paper's claims on an experiment's runs while they are made."""

from collections.abc import Iterator, Sequence

from bounds.arrays import Floats
from bounds.catalog import select
from simulations.engines.chunk import Chunk
from simulations.training.history import Run
from simulations.training.two_layer import TwoLayer
from verify.checker.loop import EngineChecker, descend_checked
from verify.checker.problem_setting import ProblemSetting
from verify.results.result import Result
from verify.results.run_summary import RunSummary


class Checked:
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

    def finish(self) -> list[tuple[Run, Sequence[Result], RunSummary]]:
        """The verdicts on each run as far as it was taken, and none if no step was."""
        return [(run, *checker.finish()) for run, checker in zip(self.runs, self.checkers, strict=False)]

"""Checks the paper's claims on an experiment's runs while they are made."""

from collections.abc import Iterator, Sequence

from bounds.arrays import Floats
from bounds.catalog import CLAIMS
from simulations.engines.chunk import Chunk
from simulations.training.history import Run
from simulations.training.two_layer import TwoLayer
from verify.checker.loop import EngineChecker, descend_checked
from verify.checker.problem_setting import ProblemSetting
from verify.results.result import Result
from verify.results.run_summary import RunSummary

MOST_POINTS_FOR_MARGIN = 1000  # Beyond it, solving for the largest margin would rival the runs themselves.


class Checked:
    """A model whose steps pass through the checker.

    Runs resumed at step `first` are checked as new runs from there, since every claim allows any start. A checkpoint's
    own steps are never taken as evidence.
    """

    def __init__(self, model: TwoLayer, name: str, first: int) -> None:
        self.model, self.runs = model, model.runs
        origin = f", from step {first}" if first else ""
        self.names = [f"{name}, {run.label}, seed {run.seed}{origin}" for run in self.runs]
        self.verdicts: list[tuple[Run, Sequence[Result], RunSummary]] = []

    def descend(self, starts: Sequence[Floats], steps: int, chunk_steps: int | None = None) -> Iterator[list[Chunk]]:
        solves = self.model.data.n <= MOST_POINTS_FOR_MARGIN
        settings = [
            ProblemSetting.of(problem, margin="solve" if solves else None) for problem in self.model.problems(starts)
        ]
        checkers = [
            EngineChecker(CLAIMS.values(), setting, name, steps)
            for setting, name in zip(settings, self.names, strict=True)
        ]
        yield from descend_checked(
            checkers, engine=self.model.engine, device=self.model.device, overlap=False, chunk_steps=chunk_steps
        )
        self.verdicts = [(run, *checker.finish()) for run, checker in zip(self.runs, checkers, strict=True)]

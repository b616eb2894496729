"""Takes a model's runs to a given step, and saves them on the way so that they can be resumed or lengthened."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import Protocol
from zipfile import BadZipFile

import numpy as np

from bounds.arrays import Floats
from bounds.errors import InputError
from simulations.engines.chunk import Chunk
from simulations.training.history import History, RunSoFar, TrainingRun

FORMAT = 1  # Of a checkpoint.
SAVE_EVERY_SECONDS = 60
TIMED_STEPS = {"cpu": 2, "cuda": 100}  # A GPU needs more to hide what a chunk itself costs.


class Trainable(Protocol):
    """Runs that share their data and advance together."""

    @property
    def runs(self) -> Sequence[TrainingRun]: ...

    def descend(self, starts: Sequence[Floats], steps: int, chunk_steps: int | None = None) -> Iterator[list[Chunk]]:
        """Steps 0 to `steps` from these iterates, with a chunk for each run."""


@dataclass(frozen=True)
class EarlyStop:
    """Ends a model's runs at the first of some rising `lengths` at which their histories are `enough`.

    So where they end depends neither on how their chunks are cut nor on where they were interrupted.
    """

    lengths: Sequence[int] = ()
    enough: Callable[[Sequence[History]], bool] = lambda histories: False


NEVER = EarlyStop()


@dataclass(frozen=True)
class Checkpoint:
    """A file from which runs resume: plain arrays in an .npz, which is replaced in one move.

    It is for the runs that `setup` determines. Their length is no part of that, so they can be lengthened.
    """

    path: Path
    setup: Mapping[str, object]

    def next_step(self) -> int:
        """Where the runs resume. Raises InputError now if the file is not theirs, or could not be written later."""
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.path.parent).close()
        runs = self.load()
        return runs[0].next_step if runs else 0

    def load(self) -> list[RunSoFar] | None:
        """The progress of each run, or None if there is no file yet."""
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as arrays:
                header = json.loads(str(arrays["header"]))
                self._check(header["format"], header["setup"])
                return [
                    RunSoFar.of(
                        arrays[f"{i}/rows"],
                        arrays[f"{i}/weights"],
                        {
                            name: dict(zip(steps, arrays[f"{i}/{name}"], strict=True))
                            for name, steps in schedules.items()
                        },
                    )
                    for i, schedules in enumerate(header["probed"])
                ]
        except InputError:
            raise
        except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError, BadZipFile) as error:
            raise InputError(
                f"{self.path} is not a readable checkpoint. Delete it to start again, or use another folder."
            ) from error

    def save(self, runs: Sequence[RunSoFar]) -> None:
        probed = [{name: list(values) for name, values in run.probed.items()} for run in runs]
        arrays = {"header": np.array(json.dumps({"format": FORMAT, "setup": self.setup, "probed": probed}))}
        for i, run in enumerate(runs):
            arrays |= {f"{i}/rows": run.rows, f"{i}/weights": run.weights}
            arrays |= {f"{i}/{name}": np.array(list(values.values())) for name, values in run.probed.items()}
        draft = self.path.with_suffix(f".{os.getpid()}.part")
        try:
            with self._writing(), draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write checkpoints to {self.path.parent}: {error.strerror}. Choose another folder."
            ) from error

    def _check(self, version: object, setup: Mapping[str, object]) -> None:
        if version != FORMAT:
            raise InputError(
                f"{self.path} has format {version}, and this version of gd-verify reads format {FORMAT}. "
                "Use the version that wrote it, or another folder."
            )
        if different := sorted(key for key in {*setup, *self.setup} if setup.get(key) != self.setup.get(key)):
            raise InputError(
                f"{self.path} belongs to another set-up: it differs in {', '.join(different)}. "
                "Use another folder for the checkpoints, or delete it to start again."
            )


def train(
    model: Trainable,
    steps: int,
    checkpoint: Checkpoint | None = None,
    reached: Callable[[int], None] = lambda step: None,
    stop: EarlyStop = NEVER,
) -> list[History]:
    """Take the model's runs to step `steps` or an early stop, resuming from the checkpoint and saving to it.

    `reached` is told the step after every chunk. An interruption loses no more than the chunk in hand.
    """
    progress = (checkpoint and checkpoint.load()) or [RunSoFar.before(run) for run in model.runs]
    if checkpoint and [part.weights.shape for part in progress] != [run.start.shape for run in model.runs]:
        raise InputError(f"{checkpoint.path} holds weights of the wrong shape. Delete it to start again.")
    first, lengths = progress[0].next_step, [*(length for length in stop.lengths if length < steps), steps]
    due = [run.due(lengths) for run in model.runs]

    def ended() -> list[History] | None:
        while lengths[0] < progress[0].next_step:
            length = lengths.pop(0)
            histories = [History.of(run, part, length) for run, part in zip(model.runs, progress, strict=True)]
            if length == steps or stop.enough(histories):
                return histories
        return None

    if histories := ended():
        return histories
    legs, saved = model.descend([part.weights for part in progress], steps - first), monotonic()
    try:
        while not histories:
            chunks = [replace(chunk, first=first + chunk.first) for chunk in next(legs)]
            progress = [RunSoFar.after(*each) for each in zip(progress, chunks, model.runs, due, strict=True)]
            reached(progress[0].next_step - 1)
            if checkpoint and monotonic() - saved > SAVE_EVERY_SECONDS:
                checkpoint.save(progress)
                saved = monotonic()
            histories = ended()
    finally:
        if checkpoint and progress[0].next_step > first:
            checkpoint.save(progress)
    return histories


def probing(model: Trainable, steps: int, first: int, last: int) -> int:
    """As how many of the model's steps its probes from step `first` to `last` count, in runs of `steps` steps."""
    probes = [probe for run in model.runs for probe in run.probes.values() if probe.cost]
    costs = (probe.cost for probe in probes for step in probe.schedule(steps) if first <= step <= last)
    return sum(costs) // len(model.runs)


def seconds_per_step(model: Trainable, steps: int, device: str) -> float:
    """The seconds that one step of all the model's runs takes, by the engine that runs of this length get.

    It is timed on a second chunk, since the first pays for starting up.
    """
    count = min(TIMED_STEPS[device], steps // 2)
    stream = model.descend([run.start for run in model.runs], steps, count)
    next(stream)
    began = monotonic()
    next(stream)
    return (monotonic() - began) / count

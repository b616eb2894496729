"""Takes a model's runs to a given step, from their checkpoint if there is one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import monotonic
from typing import Protocol

from bounds.arrays import Floats
from bounds.errors import InputError
from simulations.engines.chunk import Chunk
from simulations.training.checkpoint import Checkpoint
from simulations.training.history import History, Run, RunSoFar

SAVE_EVERY_SECONDS = 60
TIMED_STEPS = 2


class Model(Protocol):
    """Runs that share their data and advance together."""

    @property
    def runs(self) -> Sequence[Run]: ...

    def descend(self, starts: Sequence[Floats], steps: int, chunk_steps: int | None = None) -> Iterator[list[Chunk]]:
        """Steps 0 to `steps` from these iterates, with a chunk for each run."""


def train(
    model: Model,
    steps: int,
    checkpoint: Checkpoint | None = None,
    reached: Callable[[int], None] = lambda step: None,
) -> list[History]:
    """Take the model's runs to step `steps`, resuming from the checkpoint and saving to it if there is one.

    `reached` is told the step after every chunk. An interruption loses no more than the chunk in hand.
    """
    progress = (checkpoint and checkpoint.load()) or [RunSoFar.before(run) for run in model.runs]
    if checkpoint and [part.weights.shape for part in progress] != [run.start.shape for run in model.runs]:
        raise InputError(f"{checkpoint.path} holds weights of the wrong shape. Delete it to start again.")
    first = progress[0].next_step
    if first <= steps:
        saved = monotonic()
        try:
            for leg in model.descend([part.weights for part in progress], steps - first):
                chunks = [replace(chunk, first=first + chunk.first) for chunk in leg]
                progress = [p.after(c, run, steps) for p, c, run in zip(progress, chunks, model.runs, strict=True)]
                reached(progress[0].next_step - 1)
                if checkpoint and monotonic() - saved > SAVE_EVERY_SECONDS:
                    checkpoint.save(progress)
                    saved = monotonic()
        finally:
            if checkpoint and progress[0].next_step > first:
                checkpoint.save(progress)
    return [History.of(run, part, steps) for run, part in zip(model.runs, progress, strict=True)]


def seconds_per_step(model: Model) -> float:
    """The seconds that one step of all the model's runs takes.

    It is timed on a second chunk, since the first pays for starting up.
    """
    stream = model.descend([run.start for run in model.runs], 2 * TIMED_STEPS - 1, TIMED_STEPS)
    next(stream)
    began = monotonic()
    next(stream)
    return (monotonic() - began) / TIMED_STEPS

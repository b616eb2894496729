"""Takes a model's runs to a given step, from their checkpoint if there is one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Protocol

from bounds.arrays import Floats
from bounds.errors import InputError
from simulations.engines.chunk import Chunk
from simulations.training.checkpoint import Checkpoint
from simulations.training.history import History, Run, RunSoFar

SAVE_EVERY_SECONDS = 60
TIMED_STEPS = {"cpu": 2, "cuda": 100}  # A GPU needs more to hide what a chunk itself costs.


class Model(Protocol):
    """Runs that share their data and advance together."""

    @property
    def runs(self) -> Sequence[Run]: ...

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


def train(
    model: Model,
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


def probing(model: Model, steps: int, first: int, last: int) -> int:
    """As how many of the model's steps its probes from step `first` to `last` count, in runs of `steps` steps."""
    probes = [probe for run in model.runs for probe in run.probes.values() if probe.cost]
    costs = (probe.cost for probe in probes for step in probe.schedule(steps) if first <= step <= last)
    return sum(costs) // len(model.runs)


def seconds_per_step(model: Model, steps: int, device: str) -> float:
    """The seconds that one step of all the model's runs takes, by the engine that runs of this length get.

    It is timed on a second chunk, since the first pays for starting up.
    """
    count = min(TIMED_STEPS[device], steps // 2)
    stream = model.descend([run.start for run in model.runs], steps, count)
    next(stream)
    began = monotonic()
    next(stream)
    return (monotonic() - began) / count

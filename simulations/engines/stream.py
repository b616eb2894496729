"""`descend`: starts an engine and cuts its run into chunks, so that memory does not grow with the run's length."""

from collections.abc import Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import NamedTuple

from bounds.arrays import Floats
from bounds.descent.dynamics import PLAIN
from bounds.errors import InputError, did_you_mean
from simulations.engines.arrays import NumpyEngine
from simulations.engines.batch import (
    Batch,
    Engine,
    Shape,
    Stepper,
    check_shared,
    gather,
    gram_pays,
    is_tiny,
    quickest,
    step_seconds,
)
from simulations.engines.chunk import Chunk, Column, needed_under
from simulations.engines.gram import Span
from simulations.problem import Problem

# JOINED Which engine runs a problem, and where.


ENGINES = ("numpy", "numba", "gram", "torch")
DEVICES = ("cpu", "cuda")
STAYED_ON_THE_CPU = "Descent stayed on the CPU, which is quicker than a GPU on so small a problem."


class Plan(NamedTuple):
    """What takes a batch's steps, whether it takes them in the Gram form, and what a user should be told of that."""

    stepper: Stepper
    in_span: bool
    notes: tuple[str, ...]

    @property
    def engine(self) -> str:
        return "gram" if self.in_span else self.stepper.engine


def choose(problems: Sequence[Problem], steps: int, device: str = "cpu", engine: str = "auto") -> str:
    """The engine that `descend` will use: the one named, or the one expected to finish first, start-up included."""
    return plan(problems, steps, device, engine).engine


def plan(problems: Sequence[Problem], steps: int, device: str = "cpu", engine: str = "auto") -> Plan:
    """How `descend` will run the problems. Tiny ones stay on the CPU under any device, unless an engine is named."""
    check_shared(problems)
    if not isinstance(steps, Integral) or steps < 0:
        raise InputError(f"The number of steps must be a whole number, 0 or more, not {steps!r}.")
    if engine not in ("auto", *ENGINES):
        raise InputError(
            f"Unknown engine {engine!r}.{did_you_mean(str(engine), ENGINES)} Choose from auto, {', '.join(ENGINES)}."
        )
    check_device(device, engine)
    is_plain = problems[0].dynamics == PLAIN
    if engine in ("numba", "gram") and not is_plain:
        raise InputError(
            f"The {engine} engine takes only the logistic loss, with a constant stepsize and no weight decay. "
            "Use auto, numpy or torch."
        )
    shape = Shape(len(problems), problems[0].network.width, *problems[0].data.x.shape)
    in_span = engine == "gram" or (engine == "auto" and is_plain and gram_pays(shape, steps))
    if in_span:
        shape = shape._replace(d=min(shape.n, shape.d))
    stays = device == "cuda" and engine == "auto" and is_tiny(shape, steps)
    if stays:
        device = "cpu"
    if engine not in ("auto", "gram"):
        engines = [engine]
    elif device == "cuda":
        engines = ["torch"]
    else:
        engines = ["numpy", "numba"] if is_plain else ["numpy"]
    return Plan(quickest(engines, device, shape, steps), in_span, (STAYED_ON_THE_CPU,) if stays else ())


def check_device(device: str, engine: str = "auto") -> None:
    """Refuse a device that descent cannot use."""
    if device not in DEVICES:
        raise InputError(f"Unknown device {device!r}. Choose {' or '.join(DEVICES)}.")
    if device == "cpu":
        return
    if engine not in ("auto", "gram", "torch"):
        raise InputError(f"The {engine} engine runs on the CPU only. Use the torch engine, or the device cpu.")
    import torch

    if not torch.cuda.is_available():
        raise InputError("The device cuda needs a GPU and a CUDA build of torch, and torch finds none. Use cpu.")


# A chunk ends at the first of these limits.
CHUNK_STEPS, CHUNK_BYTES, CHUNK_SECONDS = 2**17, 64 * 2**20, 1.0
GPU_CHUNK_BYTES = 2**30  # There the iterates stay on the device, and only the rows count towards CHUNK_BYTES.
BLOCK = 10  # The steps that the torch engine launches at once.


def descend(
    problems: Sequence[Problem],
    steps: int,
    *,
    direction: Floats | None = None,
    engine: str = "auto",
    device: str = "cpu",
    weights: bool = True,
    chunk_steps: int | None = None,
) -> Iterator[list[Chunk]]:
    """Run the problems side by side, and yield steps 0 to `steps` of them in chunks, one for each problem.

    They share data, activation, width, scale and dynamics. `direction` is w*, of any length; without it ALIGN and PULL
    are 0. A run that diverges records inf or NaN. Where the chunks are cut changes no bit of the result.
    On a GPU an iterate stays on the device until a chunk is asked for it.
    """
    stepper, in_span, _ = plan(problems, steps, device, engine)
    if chunk_steps is not None and (not isinstance(chunk_steps, Integral) or chunk_steps < 1):
        raise InputError(f"A chunk must have a whole number of steps, 1 or more, not {chunk_steps!r}.")
    batch = gather(problems, direction)

    def run(batch: Batch) -> Iterator[list[Chunk]]:
        length = int(chunk_steps or chunk_length(batch.shape, stepper, weights))
        engine = _start(batch, stepper, min(length, int(steps) + 1), weights)
        yield from _chunks(engine, batch, int(steps), length, weights)

    def run_in_span() -> Iterator[list[Chunk]]:
        span = Span(batch)
        for chunks in run(span.reduced):
            yield [span.lift(index, chunk) for index, chunk in enumerate(chunks)]

    return run_in_span() if in_span else run(batch)


def chunk_length(shape: Shape, stepper: Stepper, weights: bool) -> int:
    """The steps of a chunk, where the caller gives none."""
    row, iterate = 8 * shape.runs * len(Column), (8 * shape.runs * shape.m * shape.d if weights else 0)
    most = min(CHUNK_STEPS, int(CHUNK_SECONDS / step_seconds(stepper, shape)))
    if stepper.device == "cpu":
        return max(1, min(most, CHUNK_BYTES // (row + iterate)))
    length = min(most, CHUNK_BYTES // row, GPU_CHUNK_BYTES // (row + iterate))
    return length - length % BLOCK or max(1, length)


def _start(batch: Batch, stepper: Stepper, length: int, weights: bool) -> Engine:
    if stepper.engine == "torch":
        from simulations.engines.tensors import TorchEngine

        # A block holds all its iterates, so it must not be longer than a chunk.
        return TorchEngine(batch, stepper.device, stepper.is_compiled, BLOCK if length >= BLOCK else 1, weights)
    if stepper.engine == "numba":
        from simulations.engines.compiled.engine import CompiledEngine

        return CompiledEngine(batch)
    return NumpyEngine(batch)


def _chunks(engine: Engine, batch: Batch, steps: int, length: int, weights: bool) -> Iterator[list[Chunk]]:
    runs, m, _, d = batch.shape
    # The look-ahead of one chunk opens the next. It is copied, as the reader may keep, change or drop a chunk.
    last_row, last_iterate = engine.empty(runs, len(Column)), engine.empty(runs, m, d)
    needed = needed_under(batch.dynamics)
    for first in range(0, steps + 1, length):
        count = min(length, steps + 1 - first) + 1
        rows = engine.empty(runs, len(Column), count)
        iterates = engine.empty(runs, count, m, d) if weights else None
        rows[:, :, 0] = last_row
        if iterates is not None:
            iterates[:, 0] = last_iterate
        engine.advance(rows, iterates, begin=1 if first else 0)
        last_row[:] = rows[:, :, -1]
        if iterates is not None:
            last_iterate[:] = iterates[:, -1]
        readers = [None] * runs if iterates is None else [partial(engine.fetch, each) for each in iterates]
        yield [
            Chunk(first, numbers, reader, needed) for numbers, reader in zip(engine.fetch(rows), readers, strict=True)
        ]

"""`descend`: chooses an engine and its device, starts it, and cuts its run into chunks.

So memory does not grow with the run's length.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from bounds.arrays import Floats, Steps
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
from simulations.problem import Problem

ENGINES = ("numpy", "numba", "gram", "torch")
_DEVICES = ("cpu", "cuda")
STAYED_ON_THE_CPU = "Descent stayed on the CPU, which is quicker than a GPU on so small a problem."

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
        span = _Span(batch)
        for chunks in run(span.reduced):
            yield [span.lift(index, chunk) for index, chunk in enumerate(chunks)]

    return run_in_span() if in_span else run(batch)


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
    if device not in _DEVICES:
        raise InputError(f"Unknown device {device!r}. Choose {' or '.join(_DEVICES)}.")
    if device == "cpu":
        return
    if engine not in ("auto", "gram", "torch"):
        raise InputError(f"The {engine} engine runs on the CPU only. Use the torch engine, or the device cpu.")
    import torch

    if not torch.cuda.is_available():
        raise InputError("The device cuda needs a GPU and a CUDA build of torch, and torch finds none. Use cpu.")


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


class _Span:
    """A batch in the Gram form, for far fewer samples than features. A step then costs n²m rather than ndm.

    Every gradient lies in the span of the data, so w = outside + v·basis, of which only v moves. `reduced` is the batch
    that moves it, on points whose Gram matrix is the data's. Multiplying by the Gram matrix itself would save one
    product in two, but would let the pre-activations drift from the weights, and lose ‖∇L‖² to cancellation.
    """

    @np.errstate(all="ignore")
    def __init__(self, batch: Batch) -> None:
        with threadpool_limits(1):  # Its many small products stall on each other's threads if the machine is busy.
            q, r = np.linalg.qr(batch.x.T)
        self.basis, self.start = np.ascontiguousarray(q.T), batch.start
        inside = batch.start @ q
        self.outside = batch.start - inside @ self.basis
        # Projecting twice makes the parts orthogonal to within the rounding of each, however small one is.
        rest = self.outside @ q
        self.outside -= rest @ self.basis
        self.reduced = replace(batch, x=r.T.copy(), start=inside + rest, direction=batch.direction @ q)
        self.norm_squared = np.square(self.outside).sum(axis=(1, 2))
        self.align = (self.outside @ batch.direction * batch.signs).sum(axis=1)

    @np.errstate(all="ignore")
    def lift(self, run: int, chunk: Chunk) -> Chunk:
        """A chunk of the reduced run, as one of the whole."""
        chunk.rows[Column.NORM_SQUARED] += self.norm_squared[run]
        chunk.rows[Column.ALIGN] += self.align[run]
        coordinates = chunk.weights
        if coordinates is None:
            return chunk

        @np.errstate(all="ignore")
        def weights(indices: Steps) -> Floats:
            iterates: Floats = coordinates(indices) @ self.basis
            iterates += self.outside[run]
            # Certificates replay from the start, so it must come back unrounded.
            iterates[chunk.first + np.arange(len(chunk) + 1)[indices] == 0] = self.start[run]
            return iterates

        return replace(chunk, weights=weights)

"""`descend`: starts an engine and cuts its run into chunks, so that memory does not grow with the run's length."""

from collections.abc import Iterator, Sequence
from numbers import Integral

import numpy as np

from bounds.arrays import Floats
from bounds.errors import InputError
from simulations.engines.arrays import NumpyEngine
from simulations.engines.batch import Batch, Engine, gather
from simulations.engines.choice import choose, for_steps
from simulations.engines.chunk import Chunk, Column, needed_under
from simulations.engines.costs import step_seconds
from simulations.engines.gram import Span
from simulations.problem import Problem

# A chunk ends at the first of these limits.
CHUNK_STEPS, CHUNK_BYTES, CHUNK_SECONDS = 2**17, 64 * 2**20, 1.0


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
    """
    name = choose(problems, steps, device, engine)
    if chunk_steps is not None and (not isinstance(chunk_steps, Integral) or chunk_steps < 1):
        raise InputError(f"A chunk must have a whole number of steps, 1 or more, not {chunk_steps!r}.")
    batch = gather(problems, direction)

    def run(batch: Batch, name: str) -> Iterator[list[Chunk]]:
        if name == "gram":
            span = Span(batch)
            for chunks in run(span.reduced, for_steps(span.reduced.shape, steps, device)):
                yield [span.lift(index, chunk) for index, chunk in enumerate(chunks)]
        else:
            length = chunk_steps or _length(batch, name, weights)
            yield from _chunks(_start(batch, name, device), batch, int(steps), int(length), weights)

    return run(batch, name)


def _length(batch: Batch, name: str, weights: bool) -> int:
    size = batch.start.itemsize * (batch.shape.runs * len(Column) + (batch.start.size if weights else 0))
    return max(1, min(CHUNK_STEPS, CHUNK_BYTES // size, int(CHUNK_SECONDS / step_seconds(name, batch.shape))))


def _start(batch: Batch, name: str, device: str) -> Engine:
    if name == "torch":
        from simulations.engines.tensors import TorchEngine

        return TorchEngine(batch, device)
    if name == "numba":
        from simulations.engines.compiled.engine import CompiledEngine

        return CompiledEngine(batch)
    return NumpyEngine(batch)


def _chunks(engine: Engine, batch: Batch, steps: int, length: int, weights: bool) -> Iterator[list[Chunk]]:
    runs, m, _, d = batch.shape
    # The look-ahead of one chunk opens the next. It is copied, as the reader may keep, change or drop a chunk.
    last_row, last_iterate = np.zeros((runs, len(Column))), np.zeros((runs, m, d))
    needed = needed_under(batch.dynamics)
    for first in range(0, steps + 1, length):
        count = min(length, steps + 1 - first) + 1
        rows = np.empty((runs, len(Column), count))
        iterates = np.empty((runs, count, m, d)) if weights else None
        rows[:, :, 0] = last_row
        if iterates is not None:
            iterates[:, 0] = last_iterate
        engine.advance(rows, iterates, begin=1 if first else 0)
        last_row[:] = rows[:, :, -1]
        if iterates is not None:
            last_iterate[:] = iterates[:, -1]
        readers = [None] * runs if iterates is None else [each.__getitem__ for each in iterates]
        yield [Chunk(first, numbers, reader, needed) for numbers, reader in zip(rows, readers, strict=True)]

"""Lays a batch out in blocks for the time loop, and shares the blocks among threads."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba import types

from bounds.arrays import Floats
from simulations.engines.batch import Batch, Engine, normalise
from simulations.engines.compiled import kernel
from simulations.engines.compiled.cache import compiled
from simulations.engines.compiled.lanes import LANES
from simulations.engines.compiled.products import PANEL, pack, rounded_up
from simulations.engines.compiled.routine import routine
from simulations.engines.costs import BLAS_FROM

MOST_SIDE_BY_SIDE = 2**24  # inputs of the activation in a block of several runs, which bounds its scratch
# With so many features for each neuron, BLAS is quicker the other way round, by more than it costs to turn the result.
LONG_ROWS = 8
NOT_PACKED = (np.empty((0, 0, 0)), np.empty((0, 0), np.int64))
NO_ITERATES = np.empty((0, 0, 0, 0))


@cache
def _advance() -> Any:
    x, *arrays = (types.Array(types.float64, ndim, "C") for ndim in (2, 1, 1, 1, 1, 2, 2, 2, 2, 1, 1, 2, 3, 4))
    packed = types.Tuple([types.Array(types.float64, 3, "C"), types.Array(types.int64, 2, "C")])
    return compiled(kernel.advance, (types.int64, x, packed, packed, *arrays, types.boolean, *[types.int64] * 3))


class CompiledEngine(Engine):
    """The engine that runs the compiled time loop on each block of a batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.kernel, self.activation = batch, _advance(), routine(batch.program).address
        runs, m, _ = batch.start.shape
        # Side by side saves the sums across lanes, worth about a vector a run, but needs runs to fill the lanes.
        is_quicker_alone = runs * (math.ceil(m / LANES) + 1) <= math.ceil(runs / LANES) * (m + 1)
        self.alone = is_quicker_alone or len(batch.x) * m * LANES > MOST_SIDE_BY_SIDE
        size = 1 if self.alone else LANES
        self.blocks = [_Block(batch, slice(run, run + size), self.alone) for run in range(0, runs, size)]
        self.blas = len(batch.x) * self.blocks[0].w.size >= BLAS_FROM
        self.packed = (NOT_PACKED, NOT_PACKED) if self.blas else (pack(batch.x), pack(batch.x.T))
        cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        self.threads = 1 if self.blas else min(cores, len(self.blocks))  # BLAS has threads of its own.

    def advance(self, rows: Floats, iterates: Floats | None, begin: int) -> None:
        waiting = self.blocks.copy()

        def work() -> None:
            scratch = self._scratch()
            while (block := _take(waiting)) is not None:
                advance = partial(
                    self.kernel,
                    *(self.activation, self.batch.x, *self.packed, self.batch.labels, self.batch.direction),
                    *(block.signs, block.rates, block.w, *scratch, rows[block.runs]),
                    *(NO_ITERATES if iterates is None else iterates[block.runs], self.alone),
                )
                if self.blas:
                    for step in range(begin, rows.shape[2]):
                        _step_by_blas(partial(advance, step, step + 1), self.batch.x, block.w, *scratch[:3])
                else:
                    advance(begin, rows.shape[2], kernel.WHOLE)
                normalise(rows[block.runs, :, begin:], len(self.batch.labels))

        with ThreadPoolExecutor(self.threads) as pool:
            helpers = [pool.submit(work) for _ in range(self.threads - 1)]
            try:
                work()
            finally:
                waiting.clear()  # After Ctrl-C the helpers stop too.
            for helper in helpers:
                helper.result()

    def _scratch(self) -> list[Floats]:
        n, (d, columns) = len(self.batch.labels), self.blocks[0].w.shape
        samples = (rounded_up(n, LANES) if self.alone else n * LANES,)
        products = ((rounded_up(height, 1 if self.blas else PANEL), columns) for height in (d, n))
        shapes = (*products, (n, columns), samples, samples, (kernel.COLUMNS, LANES))
        return [_aligned(np.broadcast_to(np.inf, shape)) for shape in shapes]


class _Block:
    """The weights, signs and rates of one run, or of up to LANES runs, laid out for the time loop.

    Spare lanes repeat the last run, or the last neuron with sign 0, so that they stay where φ is defined.
    """

    def __init__(self, batch: Batch, runs: slice, alone: bool) -> None:
        self.runs = runs
        start, signs = batch.start[runs], batch.signs[runs]
        count, m, d = start.shape
        run_in_lane = np.arange(LANES).clip(max=count - 1)
        self.rates = batch.rates[runs][run_in_lane]
        if alone:
            neurons = np.arange(rounded_up(m, LANES))
            self.w = _aligned(start[0, neurons.clip(max=m - 1)].T)
            self.signs = _aligned(signs[0, neurons.clip(max=m - 1)] * (neurons < m))
        else:
            self.w = _aligned(start[run_in_lane].T.reshape(d, m * LANES))
            self.signs = _aligned(signs[run_in_lane].T.ravel())


@np.errstate(all="ignore")
def _step_by_blas(
    stage: Callable[[int], None], x: Floats, w: Floats, descent: Floats, values: Floats, slopes: Floats
) -> None:
    """One step, with its products by numpy.

    Compiled code would call scipy's BLAS instead, which can be a fifth slower and has a second set of threads.
    """
    (n, d), columns = x.shape, w.shape[1]
    if d >= LONG_ROWS * columns:
        values[...] = np.dot(w.T, x.T, slopes.reshape(columns, n)).T
    else:
        np.dot(x, w, values)
    stage(kernel.WEIGH)
    descent[...] = np.dot(slopes.T, x).T  # On some processors this is nearly twice as quick as its transpose.
    stage(kernel.UPDATE)


def _take(blocks: list[_Block]) -> _Block | None:
    try:
        return blocks.pop()
    except IndexError:
        return None


def _aligned(array: Floats) -> Floats:
    """A copy in which no vector straddles two cache lines."""
    room = np.empty(array.size + LANES)
    offset = -room.ctypes.data // room.itemsize % LANES
    copy = room[offset : offset + array.size].reshape(array.shape)
    copy[...] = array
    return copy

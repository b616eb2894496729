"""The numba engine, which compiles the time loop and the activation, and shares a batch's blocks among threads.

The loop is slow to compile, so it is kept on disk. An activation's routine is quick, and is kept in memory only.
"""

import hashlib
import math
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import cfunc, types
from numba.core.cgutils import for_range_slice
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from bounds.arrays import Floats
from simulations.cache import cache_folder
from simulations.engines import chunk
from simulations.engines.batch import BLAS_FROM, Batch, Engine, normalise
from simulations.engines.compiled import kernel
from simulations.engines.compiled.elementary import OPERATIONS
from simulations.engines.compiled.kernel import PANEL, pack, rounded_up
from simulations.engines.compiled.lanes import LANES, vector_at
from simulations.engines.compiled.vector import INT64, Vector
from simulations.engines.program import Program

SOURCES = (*sorted(Path(__file__).parent.glob("*.py")), Path(chunk.__file__))
# Several vectors at a time hide the latency of each one's long chain. The narrower loops take what is left over.
_WIDTHS = (4 * LANES, 2 * LANES, LANES)
_ROUTINE_SIGNATURE = types.void(types.CPointer(types.float64), types.CPointer(types.float64), types.int64)
MOST_SIDE_BY_SIDE = 2**24  # inputs of the activation in a block of several runs, which bounds its scratch
# With so many features for each neuron, BLAS is quicker the other way round, by more than it costs to turn the result.
_LONG_ROWS = 8
_NOT_PACKED = (np.empty((0, 0, 0)), np.empty((0, 0), np.int64))
_NO_ITERATES = np.empty((0, 0, 0, 0))


class CompiledEngine(Engine):
    """The engine that runs the compiled time loop on each block of a batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.kernel, self.activation = batch, _advance(), routine(batch.program).address
        runs, m, _ = batch.start.shape
        # Side by side saves the sums across lanes, worth about a vector a run, but needs runs to fill the lanes.
        is_quicker_alone = runs * (math.ceil(m / LANES) + 1) <= math.ceil(runs / LANES) * (m + 1)
        self.alone = is_quicker_alone or len(batch.x) * m * LANES > MOST_SIDE_BY_SIDE
        size = 1 if self.alone else LANES
        self.blocks = [_RunBlock(batch, slice(run, run + size), self.alone) for run in range(0, runs, size)]
        self.blas = len(batch.x) * self.blocks[0].w.size >= BLAS_FROM
        self.packed = (_NOT_PACKED, _NOT_PACKED) if self.blas else (pack(batch.x), pack(batch.x.T))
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
                    *(_NO_ITERATES if iterates is None else iterates[block.runs], self.alone),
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


class _RunBlock:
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
    if d >= _LONG_ROWS * columns:
        values[...] = np.dot(w.T, x.T, slopes.reshape(columns, n)).T
    else:
        np.dot(x, w, values)
    stage(kernel.WEIGH)
    descent[...] = np.dot(slopes.T, x).T  # On some processors this is nearly twice as quick as its transpose.
    stage(kernel.UPDATE)


def _take(blocks: list[_RunBlock]) -> _RunBlock | None:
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


@cache
def routine(program: Program) -> Any:
    """A C function (values, slopes, count) that replaces values by φ and writes φ′. `count` is a multiple of LANES."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, slopes, count = arguments
        done = INT64(0)
        for width in _WIDTHS:
            end = builder.and_(count, INT64(-width))
            with for_range_slice(builder, done, end, INT64(width)) as (offset, _):
                _write_activation(program, builder, *(vector_at(builder, p, offset, width) for p in (values, slopes)))
            done = end

    loops: Any = intrinsic(lambda typing, values, slopes, count: (_ROUTINE_SIGNATURE, lower))
    return cfunc(_ROUTINE_SIGNATURE)(lambda values, slopes, count: loops(values, slopes, count))


def _write_activation(program: Program, builder: Any, values: Any, slopes: Any) -> None:
    z = Vector(builder, builder.load(values, align=8))
    value, slope = program.bind({**OPERATIONS, "constant": z.like})(z)
    builder.store(value.value, values, align=8)
    builder.store(slope.value, slopes, align=8)


@cache
def _advance() -> Any:
    x, *arrays = (types.Array(types.float64, ndim, "C") for ndim in (2, 1, 1, 1, 1, 2, 2, 2, 2, 1, 1, 2, 3, 4))
    packed = types.Tuple([types.Array(types.float64, 3, "C"), types.Array(types.int64, 2, "C")])
    return compiled(kernel.advance, (types.int64, x, packed, packed, *arrays, types.boolean, *[types.int64] * 3))


def _folder() -> Path:
    """The cache for this version of the sources, the compiler and the processor, to which all write the same thing.

    numba's own notices edits to one file only, and processes that compile different things race for its index.
    """
    target = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((sys.version, numba.__version__, llvmlite.__version__, target)).encode())
    for source in SOURCES:
        digest.update(source.read_bytes())
    return cache_folder() / "compiled" / digest.hexdigest()[:20]


def compiled(function: Callable[..., None], signature: Any) -> Any:
    """Load or compile a function. A cache that cannot be read or written costs time and nothing else."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    home = _folder()
    with suppress(OSError):
        _cache_in(home, dispatcher)
    try:
        dispatcher.compile(signature)
    except Exception:  # A damaged file can raise anything. A fault of the function itself is raised again below.
        shutil.rmtree(home, ignore_errors=True)
        return numba.njit(signature, nogil=True, error_model="numpy")(function)
    dispatcher.disable_compile()
    return dispatcher


@global_compiler_lock  # type: ignore[untyped-decorator]
def _cache_in(home: Path, dispatcher: Any) -> None:
    # Given a folder that it cannot write, numba would fall back on one that is not keyed by the sources.
    home.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=home).close()
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(home)
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = usual

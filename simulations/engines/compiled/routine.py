"""Compiles an activation into a vector routine. That is quick, so the result is kept in memory only."""

from functools import cache
from typing import Any

from numba import cfunc, types
from numba.core.cgutils import for_range_slice
from numba.extending import intrinsic

from simulations.engines.compiled.elementary import OPERATIONS
from simulations.engines.compiled.lanes import LANES, vector_at
from simulations.engines.compiled.vector import INT64, Vector
from simulations.engines.program import Program

# Several vectors at a time hide the latency of each one's long chain. The narrower loops take what is left over.
WIDTHS = (4 * LANES, 2 * LANES, LANES)
SIGNATURE = types.void(types.CPointer(types.float64), types.CPointer(types.float64), types.int64)


@cache
def routine(program: Program) -> Any:
    """A C function (values, slopes, count) that replaces values by φ and writes φ′. `count` is a multiple of LANES."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, slopes, count = arguments
        done = INT64(0)
        for width in WIDTHS:
            end = builder.and_(count, INT64(-width))
            with for_range_slice(builder, done, end, INT64(width)) as (offset, _):
                _write(program, builder, *(vector_at(builder, p, offset, width) for p in (values, slopes)))
            done = end

    loops: Any = intrinsic(lambda typing, values, slopes, count: (SIGNATURE, lower))
    return cfunc(SIGNATURE)(lambda values, slopes, count: loops(values, slopes, count))


def _write(program: Program, builder: Any, values: Any, slopes: Any) -> None:
    z = Vector(builder, builder.load(values, align=8))
    value, slope = program.bind({**OPERATIONS, "constant": z.like})(z)
    builder.store(value.value, values, align=8)
    builder.store(slope.value, slopes, align=8)

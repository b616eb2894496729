"""Products with the data, which are packed once for a whole run.

Up to tens of millions of multiplications this beats BLAS, which packs again at every call, multiplies the zeros of
the Gram form's triangle, and wakes threads that stall whenever the machine is busy.
"""

import numpy as np
from numba.extending import register_jitable

from bounds.arrays import Floats, Steps
from simulations.engines.compiled.lanes import LANES, fma, load, peek, spread, store_all

PANEL = 4  # rows, which share each load of the other matrix


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def pack(matrix: Floats) -> tuple[Floats, Steps]:
    """The matrix as (panels, columns, PANEL), and for each panel the range of columns outside which it is zero."""
    height, width = matrix.shape
    filled = np.pad(matrix, ((0, rounded_up(height, PANEL) - height), (0, 0)))
    panels = filled.reshape(-1, PANEL, width).transpose(0, 2, 1).copy()
    used = np.count_nonzero(panels, axis=2) > 0
    return panels, np.column_stack([used.argmax(axis=1), width - used[:, ::-1].argmax(axis=1)]).astype(np.int64)


@register_jitable(forceinline=True, _nrt=False)
def multiply(panels: Floats, ranges: Steps, b: Floats, out: Floats) -> None:
    """out = a @ b, where a was packed. `out` needs room for whole panels."""
    inner, columns = panels.shape[1], b.shape[1]
    for panel in range(len(panels)):
        low, high = ranges[panel, 0], ranges[panel, 1]
        v = 0
        while v + LANES < columns:  # Two vectors at a time keep eight sums in flight.
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = spread(0.0)
            for k in range(low, high):
                at = (panel * inner + k) * PANEL
                a0, a1, a2, a3 = peek(panels, at), peek(panels, at + 1), peek(panels, at + 2), peek(panels, at + 3)
                s, t = load(b, k * columns + v), load(b, k * columns + v + LANES)
                s0, s1, s2, s3 = fma(s, a0, s0), fma(s, a1, s1), fma(s, a2, s2), fma(s, a3, s3)
                t0, t1, t2, t3 = fma(t, a0, t0), fma(t, a1, t1), fma(t, a2, t2), fma(t, a3, t3)
            store_all(out, panel * PANEL * columns + v, columns, (s0, s1, s2, s3))
            store_all(out, panel * PANEL * columns + v + LANES, columns, (t0, t1, t2, t3))
            v += 2 * LANES
        if v < columns:
            s0 = s1 = s2 = s3 = spread(0.0)
            for k in range(low, high):
                at = (panel * inner + k) * PANEL
                a0, a1, a2, a3 = peek(panels, at), peek(panels, at + 1), peek(panels, at + 2), peek(panels, at + 3)
                s = load(b, k * columns + v)
                s0, s1, s2, s3 = fma(s, a0, s0), fma(s, a1, s1), fma(s, a2, s2), fma(s, a3, s3)
            store_all(out, panel * PANEL * columns + v, columns, (s0, s1, s2, s3))

"""The time loop, and its products with the data.

A block is one run or LANES runs. Its weights are a (d, columns) matrix, in which a vector holds either LANES
neurons of the one run or one neuron of each run. The products, the activation and the update cannot tell the
two apart. Only the sums over neurons and samples can: for one run they go on across the lanes.
"""

import operator
from typing import Any

import numpy as np
from numba.extending import register_jitable

from bounds.arrays import Floats, Steps
from simulations.engines.chunk import Column
from simulations.engines.compiled import elementary, vector
from simulations.engines.compiled.lanes import (
    LANES,
    activate,
    first,
    fma,
    inlined,
    load,
    minimum,
    peek,
    poke,
    spread,
    store,
    store_all,
)
from simulations.engines.compiled.vector import Vector, across, maximum, where

PANEL = 4  # rows, which share each load of the other matrix
COLUMNS = len(Column)
# Whole steps, or what follows the first or the second product of one step, for a caller that takes those itself.
WHOLE, WEIGH, UPDATE = range(3)


def _sample_terms(margin: Vector, least: Vector) -> tuple[Vector, Vector, Vector]:
    """ℓ(q_i) and −ℓ′(q_i), both times e^max(q, 0) so that the largest cannot underflow, and e^(q − q_i)."""
    small, relative = elementary.decay(margin), elementary.exp_below_overflow(least - margin)
    scaled, wrong = where(least > 0.0, relative, small), margin < 0.0
    loss = vector.fma(scaled, elementary.log1p_ratio(small), where(wrong, -margin, 0.0))
    return loss, where(wrong, 1.0, scaled) / (1.0 + small), relative


sample_terms = inlined(_sample_terms, results=3)
sum_across = inlined(lambda a: across(operator.add, a))
unshift = inlined(lambda least: elementary.exp_below_overflow(-maximum(least, 0.0)))
nan_with = inlined(lambda a, witness: where(witness.equals(witness), a, witness))


def advance(
    activation: int,
    x: Floats,  # (n, d)
    forward: tuple[Floats, Steps],  # x packed, or empty unless the stage is WHOLE
    backward: tuple[Floats, Steps],  # the same for its transpose
    labels: Floats,  # (n,): y_i b/m
    direction: Floats,  # (d,)
    signs: Floats,  # (columns,), with 0 for a neuron that only fills a vector
    rates: Floats,  # (LANES,): η̃/n
    w: Floats,  # (d, columns)
    descent: Floats,  # scratch: as w, with room for whole panels
    values: Floats,  # scratch: (n, columns), with room for whole panels
    slopes: Floats,  # scratch: (n, columns)
    samples: Floats,  # scratch: a vector for each sample, or for one run a float each, filled up with inf
    shares: Floats,  # the same
    sums: Floats,  # scratch: (COLUMNS, LANES)
    rows: Floats,  # (runs, COLUMNS, steps)
    iterates: Floats,  # (runs, steps, m, d), or empty
    alone: bool,
    begin: int,
    end: int,
    stage: int,
) -> None:
    """Take and record steps `begin` to `end` − 1 of one block. The caller applies `normalise`."""
    (n, d), columns = x.shape, w.shape[1]
    (runs, _, steps), m = rows.shape, iterates.shape[2]
    (x_panels, x_ranges), (xt_panels, xt_ranges) = forward, backward
    zero, spacing = spread(0.0), 1 if alone else LANES
    for step in range(begin, end):
        if stage != UPDATE:
            for run in range(len(iterates)):
                j = k = 0
                for at in range((run * steps + step) * m * d, (run * steps + step + 1) * m * d):
                    poke(iterates, at, peek(w, k * columns + j * spacing + run))
                    j, k = (j, k + 1) if k + 1 < d else (j + 1, 0)

            if stage == WHOLE:
                multiply(x_panels, x_ranges, w, values)
            activate(activation, values, slopes)

            least: Any = spread(np.inf)
            for i in range(n):
                output = zero
                for v in range(0, columns, LANES):
                    output = fma(load(signs, v), load(values, i * columns + v), output)
                if alone:
                    margin = sum_across(output) * labels[i]
                    samples[i] = first(margin)
                else:
                    margin = output * labels[i]
                    store(samples, i * LANES, margin)
                least = minimum(margin, least)

            risk = potential = exp_risk = zero
            for v in range(0, len(samples), LANES):
                loss, share, relative = sample_terms(load(samples, v), least)
                store(shares, v, share)
                risk, potential, exp_risk = risk + loss, potential + share, exp_risk + relative

            for i in range(n):
                share = (spread(shares[i]) if alone else load(shares, i * LANES)) * labels[i]
                for v in range(i * columns, (i + 1) * columns, LANES):
                    store(slopes, v, load(slopes, v) * share)
            store_all(sums, 0, LANES, (risk, potential, exp_risk, least))

        if stage == WEIGH:
            return
        if stage == WHOLE:
            multiply(xt_panels, xt_ranges, slopes, descent)

        risk, potential, exp_risk = load(sums, 0), load(sums, LANES), load(sums, 2 * LANES)
        least = load(sums, 3 * LANES)
        rate = load(rates, 0) * unshift(least)
        norm = radial = gradient = align = pull = zero
        for v in range(0, columns, LANES):
            sign = load(signs, v)
            ww = wg = gg = wu = gu = zero
            for k in range(d):
                weight, g = load(w, k * columns + v), load(descent, k * columns + v)
                store(w, k * columns + v, fma(g, sign * rate, weight))
                ww, wg, gg = fma(weight, weight, ww), fma(weight, g, wg), fma(g, g, gg)
                wu, gu = fma(weight, direction[k], wu), fma(g, direction[k], gu)
            real = sign * sign
            norm, radial, gradient = fma(ww, real, norm), fma(wg, sign, radial), fma(gg, real, gradient)
            align, pull = fma(wu, sign, align), fma(gu, real, pull)

        if alone:
            risk, potential, exp_risk = sum_across(risk), sum_across(potential), sum_across(exp_risk)
            norm, radial, gradient = sum_across(norm), sum_across(radial), sum_across(gradient)
            align, pull = sum_across(align), sum_across(pull)
        row = (risk, potential, exp_risk, nan_with(least, risk), norm, radial, gradient, align, pull)
        store_all(sums, 0, LANES, row)
        for run in range(runs):
            for column in range(COLUMNS):
                poke(rows, (run * COLUMNS + column) * steps + step, peek(sums, column * LANES + run))


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def pack(matrix: Floats) -> tuple[Floats, Steps]:
    """The matrix as (panels, columns, PANEL), and for each panel the range of columns outside which it is zero.

    The data are packed once for a whole run. Up to tens of millions of multiplications this beats BLAS, which packs
    again at every call, multiplies the zeros of the Gram form's triangle, and wakes threads that stall whenever the
    machine is busy.
    """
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

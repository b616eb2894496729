"""Whether curves show anything, and which of a claim's traces shows it best."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import numpy as np

from bounds.arrays import Floats
from verify.results.run_summary import Curve, Trace

_FEWEST_BUCKETS = 3
_ROUNDING = 1e-6
_LEAST_MOVE, _JUMP, _CLEAR_GAP = 0.02, 0.03, 0.05
"""Shares of a plot's height."""


def best_trace(traces: Iterable[Trace | None]) -> Trace | None:
    """A trace with a violation if there is one, or else with a whole chain, and of those the clearest."""

    def merit(trace: Trace) -> tuple[bool, bool, float]:
        clear = clarity(trace)
        return trace.violation is not None, clear > 0 and trace.largest is not None, clear

    return max(filter(None, traces), key=merit, default=None)


@lru_cache(maxsize=256)  # A sweep holds its best trace so far against each new one.
def clarity(trace: Trace) -> float:
    """How much a plot of the trace would show. It is 0 for a few dots, and for level lines.

    It grows with the range of steps, and with the share of the plot's height through which the sides move. A jump
    counts for little, since it flattens all else. So do sides that hide each other, or lie many decades apart.
    """
    heights = _heights(trace.sides)
    if not _move(heights):
        return 0.0
    moved = np.minimum(np.minimum(np.abs(np.diff(heights)), _JUMP).sum(axis=1), np.ptp(heights, axis=1))
    gap = np.abs(np.diff(heights, axis=0)).mean(axis=1).min()
    decades = np.nanmax(trace.sides[-1].high) - np.nanmin(trace.small.low) if trace.small.logarithmic else 0
    slack = decades * np.abs(heights[-1] - heights[0]).mean()
    return float(np.sqrt(heights.shape[1]) * moved.mean() * min(1, 0.2 + gap / _CLEAR_GAP) / (1 + abs(slack) / 2))


def moves(curves: Sequence[Curve]) -> bool:
    """Whether a plot of the curves would be more than a few dots or level lines."""
    return bool(curves) and _move(_heights(curves))


def are_long(curves: Sequence[Curve]) -> bool:
    """Whether the curves share enough steps to tell if they move."""
    return bool(curves) and _heights(curves).shape[1] >= _FEWEST_BUCKETS


def _move(heights: Floats) -> bool:
    return heights.shape[1] >= _FEWEST_BUCKETS and bool(np.ptp(heights, axis=1).max() >= _LEAST_MOVE)


def _heights(curves: Sequence[Curve]) -> Floats:
    """By curve and shared bucket, the height in a plot as a share of the whole. Rounding errors are level."""
    steps = reduce(np.intersect1d, (curve.steps[np.isfinite(curve.low + curve.high)] for curve in curves))
    heights = np.array([curve.middles(steps) for curve in curves])
    if not curves[0].logarithmic and heights.any():
        sizes = np.abs(heights[heights != 0])
        heights = np.arcsinh(heights / max(np.median(sizes), sizes.max() / 1e100))
    span = np.ptp(heights) if len(steps) else 0
    return heights / span if span > _ROUNDING else np.zeros_like(heights)

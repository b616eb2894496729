"""Curves of a fixed size, however long the run: the least and greatest value in each bucket of steps."""

import numpy as np

from bounds.arrays import Floats, Steps
from verify.results.run_summary import Curve

_PER_DECADE = 32
_EDGES = np.unique(np.append(0, np.ceil(10 ** (np.arange(18 * _PER_DECADE) / _PER_DECADE))))


class Buckets:
    """A curve that is being gathered, with a fixed number of buckets in each decade of t."""

    def __init__(self, logarithmic: bool) -> None:
        self.logarithmic = logarithmic
        self.low, self.high = np.full((2, len(_EDGES)), np.nan)

    def add(self, steps: Steps, low: Floats, high: Floats) -> None:
        buckets = np.searchsorted(_EDGES, steps, side="right") - 1
        np.fmin.at(self.low, buckets, np.where(np.isfinite(low), low, np.nan))
        np.fmax.at(self.high, buckets, np.where(np.isfinite(high), high, np.nan))

    def joined(self, logarithms: "Buckets") -> "Buckets":
        """These plain values together with others that are held as logarithms."""
        both = Buckets(logarithmic=False)
        with np.errstate(over="ignore"):
            both.low, both.high = np.fmin(self.low, 10**logarithms.low), np.fmax(self.high, 10**logarithms.high)
        return both

    def curve(self) -> Curve:
        filled = np.flatnonzero(~np.isnan(self.low + self.high))
        kept = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0)
        return Curve(_EDGES[kept], self.low[kept], self.high[kept], self.logarithmic)

"""What a user's formula for φ loses to rounding. No bound is known beforehand, so it is measured."""

from typing import NamedTuple

import numpy as np

from bounds.arithmetic import Wide
from bounds.arrays import Floats, Steps
from bounds.descent.iterate import Iterate

_ON_A_KINK = 1e-6  # A slope that is less certain than this is left to `switches`, as a doubt about the whole run.


class Losses(NamedTuple):
    """The absolute errors of the outputs f and of the slopes φ′, by step."""

    outputs: Floats
    slopes: Floats


@np.errstate(all="ignore")
def measured(at: Iterate) -> Losses:
    """The widths of the rigorous enclosures at some iterates. They are what cancellation can cost a float."""
    by_block = (_widths(block.slopes) for block in at.blocks())
    slopes = [np.where(widths < _ON_A_KINK, widths, 0).max(axis=(1, 2)) for widths in by_block]
    return Losses(_widths(at.outputs).max(axis=1), np.max(slopes, axis=0))


def between_probes(known: Floats, probed: Steps, count: int) -> Floats:
    """A loss at each of `count` rows: the greater of those at the probes on either side.

    `known` has the loss at the last probe before these rows, and then one for each of the `probed` rows.
    """
    rows = np.arange(count)
    before, after = np.searchsorted(probed, rows, side="right"), np.searchsorted(probed, rows) + 1
    greater: Floats = np.maximum(known[before], known[after.clip(max=len(probed))])
    return greater


def _widths(value: Wide) -> Floats:
    lo, hi = value.ends()
    return np.nan_to_num(hi - lo, nan=0, posinf=0)

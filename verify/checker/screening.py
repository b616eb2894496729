"""Judging a claim at every step of a record: first in blocks, and then singly where a block leaves doubt."""

import numpy as np

from bounds.arrays import Mask, Steps
from verify.checker.assessment import Assessment
from verify.checker.record import Recorded, Rows
from verify.checker.tally import Tally

_BLOCKS_PER_E_FOLD = 512


def in_blocks(steps: Steps) -> Rows:
    """The blocks that cover a record's steps. They grow with t, so that little changes within one.

    A single step stands before each block and after the last: tightness and curves are measured on those.
    """
    first, last = np.log(np.maximum(steps[[0, -1]], 1)) * _BLOCKS_PER_E_FOLD
    edges = np.append(0, np.searchsorted(steps, np.exp(np.arange(np.ceil(first), last) / _BLOCKS_PER_E_FOLD)))
    starts = np.unique(np.concatenate([edges, edges + 1, [len(steps)]]).clip(max=len(steps) - 1))
    return Rows(starts, np.diff(starts, append=len(steps)))


def screen(tally: Tally, blocks: Recorded, weighed: Steps) -> Steps:
    """Count a record's steps into a tally, and return those of the `weighed` rows that the record leaves open.

    Those rows are not counted here, since their weights can tell more.
    """
    coarse = Assessment(tally.claim, tally.setting, blocks, blocks.steps)
    tally.measure(coarse, among=blocks.steps >= 0)
    if coarse.met.no.all():
        return weighed[:0]
    clear = coarse.met.yes & coarse.holds.yes
    tally.count_clear(blocks.record.steps, blocks.rows[clear])
    if not (doubtful := ~clear & ~coarse.met.no).any():
        return weighed[:0]
    opened = blocks.opened(doubtful)
    rows, single = opened.rows, Assessment(tally.claim, tally.setting, opened, opened.steps)
    tally.measure(single)
    if single.met.no.all():
        return weighed[:0]
    deferred: Mask = np.isin(rows.starts, weighed) & ~single.met.no & (single.met.unknown | single.holds.unknown)
    if deferred.any() and not tally.is_proved:
        deferred &= ~(single.met.yes & single.close)
    tally.count(single, lambda row: blocks.record.iterate(rows.starts[row]), ~deferred)
    return rows.starts[deferred]

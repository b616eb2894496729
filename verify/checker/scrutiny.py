"""Judging claims that are not proved from the weights, at the steps that the record leaves open."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Truth, Wide
from bounds.arrays import Mask, Steps
from bounds.descent.iterate import Iterate, Model
from verify.checker.assessment import Assessment
from verify.checker.probes import in_batches
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Recorded, Rows
from verify.checker.tally import Tally


def scrutinise(setting: ProblemSetting, model: Model, blocks: Recorded, wanted: Mapping[Tally, Steps]) -> None:
    """Count the `wanted` rows of a record into each tally: in blocks where that settles them, and else singly."""
    record, sizes = blocks.record, blocks.rows.sizes
    assert sizes is not None
    left = {tally: np.isin(np.arange(len(record.steps)), rows) for tally, rows in wanted.items() if len(rows)}

    def assessed(scope: Recorded, masks: Mapping[Tally, Mask], use: Callable[[Tally, Assessment, Steps], None]) -> None:
        """Assess each claim at the rows or blocks of a scope that its mask marks, a batch at a time."""
        for batch in in_batches(np.flatnonzero(np.any(list(masks.values()), axis=0)), setting.problem):
            at = Iterate(model, record.enclose_weights(setting, model, scope.rows[batch]), partial(_past, scope, batch))
            for tally, mask in masks.items():
                try:
                    if mask[batch].any() and not tally.obstacle:
                        use(tally, Assessment(tally.claim, setting, at, scope.steps[batch]), batch)
                except Missing as missing:
                    tally.lacks(missing)

    def count_blocks(tally: Tally, assessment: Assessment, batch: Steps) -> None:
        clear = whole[tally][batch] & assessment.met.yes & assessment.holds.yes
        tally.count_clear(record.steps, blocks.rows[batch[clear]])
        left[tally][blocks.rows[batch[clear | assessment.met.no]].each] = False

    def count_steps(tally: Tally, assessment: Assessment, batch: Steps) -> None:
        tally.measure(assessment, left[tally][batch])
        tally.count(assessment, lambda row: record.iterate(batch[row]), left[tally][batch])

    if left:
        whole = {tally: np.logical_and.reduceat(mask, blocks.rows.starts) & (sizes > 1) for tally, mask in left.items()}
        assessed(blocks, whole, count_blocks)
        assessed(blocks.opened(np.ones(len(sizes), bool)), left, count_steps)


def _past(scope: Recorded, batch: Steps, expr: Basic) -> Wide | Truth:
    return Rows(batch).of(scope.leaf(expr))

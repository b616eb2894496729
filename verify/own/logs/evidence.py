"""What a log shows of a claim at each of its steps, and the verdict that follows.

A logged number is judged twice. As an interval it can show that a claim holds whatever was rounded away, and as it is
printed it can break the claim.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bounds.arithmetic import Intervals, Scope
from bounds.arrays import Mask, Steps
from bounds.claim import Claim
from bounds.text import counted, listed
from verify.checker.assessment import Assessment
from verify.checker.checker import in_blocks
from verify.checker.closeness import decimal, sides
from verify.checker.folds import Folds
from verify.checker.record import Recorded, Rows
from verify.checker.setting import Setting
from verify.own.logs.record import LogRecord
from verify.results.failure import failure
from verify.results.merge import held_at
from verify.results.result import Judgement, Verdict, Violation

_BEYOND_ROUNDING = (
    "A log refutes nothing. Check that the run was plain gradient descent as declared, that a row's numbers are of "
    "the same weights, and the --precision."
)
_WITHIN_ROUNDING = "Rounding in the run or in the log could explain that. Only more correct digits can tell."


@dataclass(frozen=True, eq=False)
class Evidence:
    """The steps of a log at which a claim is `broken` as printed, or `undecided` for lack of digits.

    Of the steps that were `tested`, `decided` counts those at which its premises and conclusions surely hold, and
    `close` the undecided ones at which its premises do. `is_gross` says that rounding cannot explain the `violation`.
    """

    tested: int
    decided: int
    close: int
    undecided: Steps
    broken: Steps
    violation: Violation | None = None
    is_gross: bool = False


class Examiner:
    """Gathers the evidence on some claims from one record."""

    def __init__(self, claims: Sequence[Claim], setting: Setting, record: LogRecord, name: str) -> None:
        self.setting, self.record, self.name = setting, record, name
        constants, self.scopes = Scope(Intervals(), setting.values), []
        for read in (record.with_loss_errors(), record.in_order(), record.as_printed()):
            folds = Folds.of(constants.arithmetic, claims)
            self.scopes.append(at := partial(Recorded, constants, read, folds=folds))
            folds.absorb(at(Rows(np.arange(len(record.steps)))), record.steps)
        self.blocks = self.scopes[1](in_blocks(record.steps))

    def evidence(self, claim: Claim, looks_ahead: bool) -> Evidence:
        """Raises Missing if the record lacks a quantity of the claim."""
        coarse = Assessment(claim, self.setting, self.blocks, self.blocks.steps)
        is_whole = self.record.has_next if looks_ahead else np.ones_like(self.record.has_next)
        sizes = self.blocks.rows.sizes
        assert sizes is not None
        clear = np.repeat(coarse.met.yes & coarse.holds.yes, sizes)
        tested, decided = int(is_whole.sum()), int((clear & is_whole).sum())
        if not len(rows := np.flatnonzero(~clear & np.repeat(~coarse.met.no, sizes))):
            return Evidence(tested, decided, 0, rows, rows)
        steps, is_whole = self.record.steps[rows], is_whole[rows]
        rough, ordered, printed = (Assessment(claim, self.setting, at(Rows(rows)), steps) for at in self.scopes)
        is_open = is_whole & ~ordered.met.no & ~ordered.holds.yes
        # Where the next step is missing, a conclusion that does not need it can still fail.
        broken = printed.met.yes & printed.holds.no
        broken |= is_open & ~printed.met.no & (printed.holds.no | printed.tied | ~printed.finite)
        gross = broken & rough.met.yes & rough.holds.no
        return Evidence(
            tested,
            decided + int((is_whole & ordered.met.yes & ordered.holds.yes).sum()),
            int((is_open & ordered.met.yes).sum()),
            steps[is_open & ~broken],
            steps[broken],
            self._violation(printed, gross if gross.any() else broken) if broken.any() else None,
            bool(gross.any()),
        )

    def _violation(self, printed: Assessment, among: Mask) -> Violation:
        row, count = int(among.argmax()), len(among)
        truths = [link.at_each(count) for link in printed.links]
        worst = max(range(len(truths)), key=lambda i: (bool(truths[i].no[row]), not truths[i].yes[row]))
        lhs, rhs = (decimal(side[row, 0], 12) for side in sides(printed.scope, printed.claim.conclusions[worst], count))
        return Violation(self.name, int(printed.steps[row]), lhs, rhs, conclusion=worst)


def verdict(measured: Judgement, found: Evidence, skipped: Steps, span: int, spot_check: bool) -> Judgement:
    """The result that the evidence allows, with the tightness and the curves of the `measured` one.

    The claim speaks of `span` steps of the run. `skipped` are those that the log has, but not with all that the claim
    needs. Only a claim that is proved, or a `spot_check`, may hold although a step is missing or left open.
    """
    claim, points = measured.claim, found.decided + found.close
    result = replace(measured, points=found.decided, borderline=0, violations=(), remarks=(), topic="")
    if violation := found.violation:
        detail = (
            f"As printed, the numbers do not meet it at {_named(found.broken)}: "
            f"{failure(claim, violation, f'at step {violation.step:,} of {violation.scenario}')}. "
            f"{_BEYOND_ROUNDING if found.is_gross else _WITHIN_ROUNDING}"
        )
        return replace(result, verdict=Verdict.UNRESOLVED, detail=detail, violations=(violation,))
    result = replace(result, trace=result.trace and replace(result.trace, violation=None))
    judged = found.tested - len(found.undecided)
    if not (spot_check or claim.is_proved) and (len(skipped) or judged < span):
        said = [f"The log's digits cannot decide it at {_named(found.undecided)}."] if len(found.undecided) else []
        said += [f"The log lacks numbers that it needs at {_named(skipped)}."] if len(skipped) else []
        gaps = f"The log has only {judged:,} of the {span:,} steps. Ask for a spot check to have those alone judged."
        detail = f"{' '.join(said) or gaps} No printed number breaks it."
        return replace(result, verdict=Verdict.UNRESOLVED, detail=detail, topic="unjudged")
    if not points:
        return measured
    if not found.decided:
        detail = f"The log's digits cannot tell the two sides apart at the {points:,} points that met the premises."
        return Judgement(claim, Verdict.UNTESTED, detail)
    remarks: tuple[str, ...] = ()
    if result.assumed:
        remarks += (f"It rests on constants that are assumed, not proved: {', '.join(result.assumed)}.",)
    detail = " ".join((held_at(found.decided, 0, judged, span), *remarks))
    result = replace(result, verdict=Verdict.HELD, detail=detail, remarks=remarks, topic="points")
    return replace(result, judged=judged, steps=span)


def _named(steps: Steps) -> str:
    """Steps in words: "step 2", or "5 steps (2 and 4 to 7)"."""
    if len(steps) == 1:
        return f"step {steps[0]:,}"
    ends = np.flatnonzero(np.diff(steps) > 1)
    runs = zip(steps[np.append(0, ends + 1)], steps[np.append(ends, -1)], strict=True)
    words = [f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in runs]
    return f"{counted(len(steps), 'step')} ({listed(words if len(words) <= 5 else [*words[:4], 'others'])})"

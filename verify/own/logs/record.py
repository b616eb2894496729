"""A log's numbers as intervals, and what they show of a claim at each step.

A logged number is judged twice. As an interval, wide enough for the digits that were printed and the arithmetic of the
run, it can show that a claim holds whatever was rounded away. As it is printed, it can break the claim.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import numpy as np
from sympy import Basic

from bounds.arithmetic import Intervals, Scope, Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim
from bounds.descent.vocabulary import F, G, L, grad_norm, pull, r, v
from bounds.symbols.quantity import Observable, Quantity
from bounds.threads import cached_property
from verify.checker.assessment import Assessment
from verify.checker.checker import in_blocks
from verify.checker.closeness import decimal, sides
from verify.checker.folds import Folds
from verify.checker.record import Record, Recorded, Rows
from verify.checker.setting import Setting
from verify.own.logs.table import Log
from verify.results.result import Violation

Enclosures = Mapping[Basic, tuple[Floats, Floats]]

HAS_NEXT = Observable("has_next", lambda at: None, meaning="1 where the log has the value after the step, or else 0")

_ROUNDINGS = 64  # That may add up in one logged number.
_SOFTPLUS_JUMP = 1e-8  # Relative. torch's softplus and its slope jump by 2e-9 at an input of 20, even in float64.
_LEAST = float(np.finfo(np.float64).smallest_normal)
_POSITIVE = (L, G, F, grad_norm, r)


@dataclass(eq=False)
class LogRecord(Record):
    """The rows of a log as a record: each quantity as it was `printed`, and its enclosure.

    A step ahead lies the next row: if it is the next step or, with `across_gaps`, whatever step it is.
    """

    steps: Steps
    printed: Mapping[Basic, Floats]
    enclosures: Enclosures
    precision: str
    across_gaps: bool = False
    keeps_order: bool = False

    @cached_property
    def has_next(self) -> Mask:
        return np.append(self.across_gaps | (np.diff(self.steps) == 1), False)

    def cut(self, rows: Steps, across_gaps: bool) -> "LogRecord":
        """The record of some of the rows."""
        printed = {quantity: values[rows] for quantity, values in self.printed.items()}
        enclosures = {quantity: (lo[rows], hi[rows]) for quantity, (lo, hi) in self.enclosures.items()}
        return LogRecord(self.steps[rows], printed, enclosures, self.precision, across_gaps)

    def in_order(self) -> "LogRecord":
        """The record in which an increment has the sign that is printed. Printing never swaps two numbers."""
        return replace(self, keeps_order=True)

    def with_loss_errors(self) -> "LogRecord":
        """The record with wider intervals, for a loss as libraries compute it.

        torch's BCE with logits subtracts two numbers of the size of the margin, and log(1 + exp(−q)) loses digits too.
        """
        roundoff = float(np.finfo(self.precision).eps)
        margin = -np.log(roundoff)  # Beyond it, a sample's whole loss is below the error.
        errors = dict.fromkeys((L, G, grad_norm, pull), roundoff * margin / 2) | {v: roundoff * margin**2}
        wider = {}
        for quantity, (lo, hi) in self.enclosures.items():
            error = 0 if quantity == r else errors.get(quantity, 0) + _SOFTPLUS_JUMP * np.abs(hi)
            wider[quantity] = np.maximum(lo - error, 0 if quantity in _POSITIVE else -np.inf), hi + error
        return replace(self, enclosures=wider)

    def as_printed(self) -> "LogRecord":
        """The record with no allowance for rounding."""
        return replace(self, enclosures={quantity: (values, values) for quantity, values in self.printed.items()})

    def enclose(self, quantity: Basic, rows: Rows, ahead: bool) -> Wide | None:
        if quantity == HAS_NEXT:
            return Wide.between(*rows.span(self.has_next.astype(np.float64)))
        if quantity not in self.enclosures:
            return None
        lo, hi = self.enclosures[quantity]
        if ahead:
            lo, hi = (np.where(self.has_next, np.roll(end, -1), np.nan) for end in (lo, hi))
        return Wide.between(rows.span(lo)[0], rows.span(hi)[1])

    def increment(self, quantity: Basic, at: Recorded) -> Wide | None:
        after = self.enclose(quantity, at.rows, ahead=True)
        if after is None:
            return None
        difference: Wide = after - at.value(quantity)
        if not self.keeps_order:
            return difference
        lo, hi = difference.ends()
        # Of the printed increment, only the sign is sure.
        below, above = at.rows.span(np.diff(self.printed[quantity], append=np.nan).clip(-_LEAST, _LEAST))
        return Wide.between(np.where(below > 0, lo.clip(min=below), lo), np.where(above < 0, hi.clip(max=above), hi))


def log_record(log: Log, loggable: Mapping[str, Quantity], precision: str | None) -> LogRecord:
    """The logged numbers, with intervals around them. Unless it is given, the `precision` is read from their digits."""
    logged = {loggable[name]: values for name, values in log.columns.items() if name in loggable}
    units = {quantity: last_digit(values) for quantity, values in logged.items() if np.isfinite(values).any()}
    if precision is None:
        too_small = ((logged[L] > 0) & (logged[L] < 1e-45)).any()
        fits = any(_fits_float32(logged[quantity], unit) for quantity, unit in units.items())
        precision = "float32" if fits and not too_small else "float64"
    roundoff, risk = _ROUNDINGS * float(np.finfo(precision).eps), logged[L] + units[L]
    # An exponential turns the absolute error of a margin, whose size is about |log L|, into a relative one.
    amplified = roundoff * (1 + np.abs(np.log(risk)))
    risk, amplified = (np.where(np.isnan(each), np.nanmax(each), each) for each in (risk, amplified))
    enclosures: dict[Basic, tuple[Floats, Floats]] = {}
    for quantity, unit in units.items():
        values, floor = logged[quantity], 0 if quantity in _POSITIVE else -np.inf
        # A sum of either sign is only as accurate as its terms.
        terms = 0.0 if quantity in _POSITIVE else risk if quantity in (v, pull) else 1.0
        error = unit + (roundoff if quantity == r else amplified) * (np.abs(values) + terms)
        error += _underflow(quantity, precision)
        enclosures[quantity] = np.maximum(values - error, floor), values + error
    return LogRecord(log.steps, {quantity: logged[quantity] for quantity in units}, enclosures, precision)


def last_digit(values: Floats) -> Floats:
    """The unit of the last digit that each number was printed with.

    Trailing zeros may have been dropped or padded, so one number cannot tell. Numbers of one decade end at the
    same digit, under fixed decimals and under significant digits alike, and most of them show it.
    """
    units, shown = np.full_like(values, np.nan), np.isfinite(values) & (values != 0)
    distinct, positions = np.unique(np.abs(values[shown]), return_inverse=True)
    last = np.array([Decimal(repr(value)).normalize().as_tuple().exponent for value in distinct.tolist()], dtype=float)
    decades = np.floor(np.log10(distinct))
    for decade in np.unique(decades):
        last[decades == decade] = np.ceil(np.median(last[decades == decade]))
    units[shown] = 10.0 ** last[positions]
    units[values == 0] = 10.0 ** last.min(initial=0)
    return np.maximum(units, _LEAST)


def _fits_float32(values: Floats, unit: Floats) -> bool:
    with np.errstate(over="ignore"):
        return not (np.abs(values.astype(np.float32) - values) > unit + np.spacing(np.abs(values))).any()


def _underflow(quantity: Quantity, precision: str) -> float:
    """The error that underflow can cause in a quantity. A norm is lost as soon as its square is."""
    least = float(np.finfo(precision).smallest_normal)
    return float(_ROUNDINGS * (least**0.5 if quantity in (grad_norm, r) else least))


@dataclass(frozen=True, eq=False)
class LogEvidence:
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

    def evidence(self, claim: Claim, looks_ahead: bool) -> LogEvidence:
        """Raises Missing if the record lacks a quantity of the claim."""
        coarse = Assessment(claim, self.setting, self.blocks, self.blocks.steps)
        is_whole = self.record.has_next if looks_ahead else np.ones_like(self.record.has_next)
        sizes = self.blocks.rows.sizes
        assert sizes is not None
        clear = np.repeat(coarse.met.yes & coarse.holds.yes, sizes)
        tested, decided = int(is_whole.sum()), int((clear & is_whole).sum())
        if not len(rows := np.flatnonzero(~clear & np.repeat(~coarse.met.no, sizes))):
            return LogEvidence(tested, decided, 0, rows, rows)
        steps, is_whole = self.record.steps[rows], is_whole[rows]
        rough, ordered, printed = (Assessment(claim, self.setting, at(Rows(rows)), steps) for at in self.scopes)
        is_open = is_whole & ~ordered.met.no & ~ordered.holds.yes
        # Where the next step is missing, a conclusion that does not need it can still fail.
        broken = printed.met.yes & printed.holds.no
        broken |= is_open & ~printed.met.no & (printed.holds.no | printed.tied | ~printed.finite)
        gross = broken & rough.met.yes & rough.holds.no
        return LogEvidence(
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

"""A log's numbers as intervals, wide enough for the digits that were printed and the arithmetic of the run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic import Wide
from bounds.arrays import Floats, Mask, Steps
from bounds.claim import Claim, Premise, formulas
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import TIME, F, G, L, grad_norm, pull, r, v
from bounds.symbols.operators import FOLDS, change, first, reached
from bounds.symbols.quantity import Observable, Quantity, parts, unfold
from bounds.threads import cached_property
from verify.checker.exact.escalation import counts_from_its_anchors
from verify.checker.record import Record, Recorded, Rows
from verify.own.logs.table import Log

# JOINED What can soundly be checked of a claim when a log starts late or skips steps.


HAS_NEXT = Observable("has_next", lambda at: None, meaning="1 where the log has the value after the step, or else 0")


@dataclass(frozen=True, eq=False)
class Reading:
    """How a claim is to be judged on a log.

    Judge `claim` on the first `rows` logged steps. With `across_gaps`, an increment runs to the next of them.
    That tests the claim as it was stated at the steps `judged`, and at any others only something that follows from it.
    """

    claim: Claim
    rows: int
    judged: Steps
    across_gaps: bool = False
    remarks: tuple[str, ...] = ()


def reading(claim: Claim, steps: Steps) -> Reading | str:
    """How to judge a claim on these steps, or why it cannot be judged."""
    if not len(steps):
        return "No step of the log has all the columns that it needs."
    folds = [part for part in claim.parts if isinstance(part, FOLDS)]
    unbroken, rows, remarks = int((steps == np.arange(len(steps))).sum()), len(steps), []
    judged = steps
    if folds and unbroken < rows:
        conditions = {fold.args[0] for fold in folds}
        looks_back = any(isinstance(part, (change, *FOLDS)) for fold in folds for part in parts(*fold.args))
        if conditions == {sympy.true} and all(isinstance(fold, first) for fold in folds) and not looks_back:
            if not unbroken:
                return f"It needs step 0, and {_late(steps)}"
        elif len(conditions) == 1 and not looks_back and counts_from_its_anchors(claim, folds):
            # Such a claim holds from any start, so from the logged step that first meets its condition.
            judged = steps[:unbroken]
            remarks.append("Steps are missing, so it is checked from the first logged step that meets its condition.")
        elif unbroken < 2:
            how = f"the log goes from 0 to {steps[1]:,}." if unbroken else _late(steps)
            return f"It needs every step from 0 on, and {how}"
        else:
            rows, judged = unbroken, steps[:unbroken]
            remarks.append(f"It needs every step from 0 on, so it is checked up to step {rows - 1:,} only.")
    if not looks_ahead(claim):
        return Reading(claim, rows, judged, remarks=tuple(remarks))
    consecutive = np.diff(steps[:rows]) == 1
    across_gaps = not consecutive.all() and _telescopes(claim)
    if not (across_gaps or consecutive.any()):
        return "It needs two consecutive steps, and the log has none."
    if across_gaps:
        remarks.append("Steps are missing, so the increments are summed from one logged step to the next.")
    stepped = replace(claim, given=[*claim.given, Premise("next-step-logged", HAS_NEXT >= 1)])
    return Reading(stepped, rows, np.intersect1d(judged, steps[:rows] - 1), across_gaps, tuple(remarks))


def _late(steps: Steps) -> str:
    return f"the log starts at {steps[0]:,}. If that row is the start, give --first-step {steps[0]}."


def looks_ahead(claim: Claim) -> bool:
    """Whether it has an increment outside its folds."""
    whole = sympy.Tuple(*formulas(claim))
    walk = sympy.preorder_traversal(unfold(whole))
    for part in walk:
        if isinstance(part, change):
            return True
        if isinstance(part, FOLDS):
            walk.skip()
    return False


def _telescopes(claim: Claim) -> bool:
    """Whether the claim at each of several steps adds up to the same claim across all of them."""
    return all(_lasts(premise.condition) for premise in claim.premises) and all(map(_adds_up, claim.conclusions))


def _lasts(condition: Basic) -> bool:
    """Whether a condition that is met stays met."""
    if isinstance(condition, sympy.And | sympy.Or):
        return all(map(_lasts, condition.args))
    if isinstance(condition, sympy.Ge | sympy.Gt | sympy.Le | sympy.Lt):
        slack = unfold(condition.gts - condition.lts)
        slack = slack.xreplace({fold: sympy.Dummy() for fold in slack.atoms(first)})
        return is_constant(slack) or is_constant(slack - TIME)
    return isinstance(condition, reached) or is_constant(condition)


def _adds_up(conclusion: Relational) -> bool:
    """Whether it has no increment, or is a sum of increments with constant weights."""
    slack = unfold(conclusion.rhs - conclusion.lhs)
    increments = {increment: sympy.Dummy(real=True) for increment in slack.atoms(change)}
    linear, unknowns = slack.xreplace(increments), list(increments.values())
    weights = [linear.diff(unknown) for unknown in unknowns]
    return not increments or (
        not any(increment.has(TIME) for increment in increments)
        and all(is_constant(weight) and not weight.has(*unknowns) for weight in weights)
        and linear.subs(dict.fromkeys(unknowns, 0)) == 0
    )


Enclosures = Mapping[Basic, tuple[Floats, Floats]]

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


def enclose(log: Log, loggable: Mapping[str, Quantity], precision: str | None) -> LogRecord:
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

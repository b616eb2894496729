"""What can soundly be checked of a claim when a log starts late or skips steps."""

from dataclasses import dataclass, replace

import numpy as np
import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arrays import Steps
from bounds.claim import Claim, Premise, formulas
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import TIME
from bounds.symbols.operators import FOLDS, change, first, reached
from bounds.symbols.quantity import Observable, parts, unfold
from verify.checker.exact.escalation import counts_from_its_anchors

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

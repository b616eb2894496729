"""`check_log`: judging claims on a training log.

A log may lack columns and constants, start late or skip steps. Each claim is judged as far as that soundly allows.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from bounds.activations import Activation
from bounds.arithmetic import Missing
from bounds.arrays import Steps
from bounds.catalog import Selection, about_descent, paper_of
from bounds.claim import Claim, Kind, Premise, formulas
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import TIME, F, G, L, align, grad_norm, m, pull, q, r, v
from bounds.errors import InputError
from bounds.formula.parser import Number, positive, whole
from bounds.paper.premises import TWO_POINTS
from bounds.paper.vocabulary import QUANTITIES
from bounds.source import Paper
from bounds.symbols.operators import FOLDS, OverSamples, change, first, reached
from bounds.symbols.quantity import Constant, Defined, Observable, parts, unfold
from bounds.text import counted, listed, told_apart
from simulations.problem import MOST_ENTRIES, MOST_STEPS
from verify.checker.checker import Checker
from verify.checker.exact.decision import is_shift_invariant
from verify.checker.setting import Setting
from verify.checker.summary import unmet_assumptions
from verify.own.declared import declared_setting, declared_values, report_of, two_layer_setting
from verify.own.logs.record import HAS_NEXT, Examiner, LogEvidence, LogRecord, log_record
from verify.own.logs.table import Log, read_log
from verify.report.public import Report
from verify.results.merge import held_at
from verify.results.result import Judgement, Verdict, failure
from verify.results.run_summary import Curve, RunSummary

_LOGGABLE = (L, r, q, grad_norm, G, F, v, align, pull)
_DECLARABLE = ("stepsize", "n", "rho", "beta", "kappa", "gamma")

_BEYOND_ROUNDING = (
    "A log refutes nothing. Check that the run was plain gradient descent as declared, that a row's numbers are of "
    "the same weights, and the --precision."
)
_WITHIN_ROUNDING = "Rounding in the run or in the log could explain that. Only more correct digits can tell."


@dataclass(frozen=True, eq=False)
class _Plan:
    """How a claim is to be judged on a log.

    Judge `claim` on the first `rows` logged steps. With `across_gaps`, an increment runs to the next of them.
    That tests the claim as it was stated at the steps `judged`, and at any others only something that follows from it.
    """

    claim: Claim
    rows: int
    judged: Steps
    across_gaps: bool = False
    remarks: tuple[str, ...] = ()


def check_log(
    source: Any,
    claims: Selection = (),
    *,
    stepsize: Number | None = None,
    eta: Number | None = None,
    n: int | None = None,
    activation: Activation | Expr | str | None = None,
    width: int | None = None,
    gamma: Number | None = None,
    rho: Number | None = None,
    beta: Number | None = None,
    kappa: Number | None = None,
    columns: Mapping[str, str | int] | None = None,
    first_step: int = 0,
    precision: Literal["float32", "float64"] | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | int | None = None,
    spot_check: bool = False,
) -> Report:
    """Judge the claims that a log's columns and the given constants allow. The others are untested.

    `source` is a file, a data frame, a dict of columns or a list of rows as dicts. Describe the predictor by
    `activation` and `width`, or by `rho`, `beta` and `kappa`. `columns` maps quantities to headers that are not
    recognised, `first_step` is the log's number for the start, and `precision` is the run's arithmetic, if the
    digits do not show it. `sheet` chooses among those of a workbook. With `spot_check`, your own claims may be held
    although the log lacks some steps, or the digits to decide them.
    """
    if precision not in (None, "float32", "float64") or decimal not in (None, ".", ","):
        raise InputError("The precision is 'float32' or 'float64', and the decimal mark is '.' or ','.")
    if (activation is None) != (width is None) or (activation is not None and (rho, beta, kappa) != (None,) * 3):
        raise InputError("Describe the predictor by activation and width together, or else by rho, beta and kappa.")
    if eta is not None:
        if width is None or stepsize is not None:
            raise InputError("Give either the stepsize (η̃ = mη), or eta (η) with the activation and width.")
        stepsize = positive(eta, "eta") * whole(width, "The width", 1, MOST_ENTRIES)
    chosen, n = about_descent(claims), n if n is None else whole(n, "n", 1, MOST_STEPS)
    measured = [part for claim in chosen for part in claim.parts if _is_measured(part)]
    own = [part for part in measured if part not in QUANTITIES.values()]
    loggable = {quantity.name: quantity for quantity in (*_LOGGABLE, *own)}
    first_step = whole(first_step, "first_step", 0, MOST_STEPS)
    log = read_log(source, list(loggable), columns or {}, first_step, decimal, sheet)
    stepsize, of_the_stepsize = _stepsize(log, stepsize)
    values = declared_values(stepsize=stepsize, n=n, gamma=gamma, rho=rho, beta=beta, kappa=kappa)
    setting = two_layer_setting(activation, width, values) if activation and width else declared_setting(values)
    record = log_record(log, loggable, precision)
    about_runs = [claim for claim in chosen if claim.kind is not Kind.REAL]
    results, run = _judge(about_runs, setting, log.name, record, spot_check)
    results = [_unless_broken_down(result, log) for result in results]
    allowance = f"The allowance for rounding covers the digits that are printed, and {record.precision} arithmetic."
    run = replace(run, notes=(*log.notes, *of_the_stepsize, allowance, *run.notes))
    return report_of("log", chosen, results, run, {"precision": record.precision})


def _stepsize(log: Log, given: Number | None) -> tuple[Number | None, list[str]]:
    """The given stepsize, or else the logged one, with a note on the choice."""
    logged = log.columns.get("stepsize", np.empty(0))
    steps, logged = log.steps[np.flatnonzero(np.isfinite(logged))], logged[np.isfinite(logged)]
    if (changed := logged != logged[:1]).any():
        first, then = told_apart(logged[0], logged[changed][0])
        raise InputError(
            f"In {log.name} the stepsize changes from {first} to {then} at step {steps[changed][0]:,}. "
            "The claims are about a constant one, so cut the log there."
        )
    if not len(logged):
        return given, []
    if given is None:
        return float(logged[0]), [f"The logged stepsize, {logged[0]:g}, is taken as η̃."]
    stated = float(positive(given, "The stepsize"))
    if np.isclose(logged[0], stated, rtol=1e-5, atol=0):
        return given, []
    return given, ["The logged stepsize is {}, but η̃ = {} is used, as stated.".format(*told_apart(logged[0], stated))]


def _judge(
    claims: Sequence[Claim], setting: Setting, name: str, log: LogRecord, spot_check: bool
) -> tuple[list[Judgement], RunSummary]:
    """The results on a log, and its summary.

    Each claim has the steps at which all its columns are filled in. Claims with the same steps share a record.
    """
    paper, filled = paper_of(claims), {quantity: np.isfinite(values) for quantity, values in log.printed.items()}

    def measure(record: LogRecord, claims: Sequence[Claim]) -> tuple[list[Judgement], RunSummary]:
        checker = Checker(claims, setting, name, description=f"Your log, {name}", paper=paper, spot_check=True)
        checker.judge(record)
        return checker.finish()

    results, groups = [], dict[tuple[bytes, bool], list[tuple[Claim, _Plan]]]()
    for claim in claims:
        rows = np.flatnonzero(np.all([filled[need] for need in _needs_of(claim) if need in filled] or [filled[L]], 0))
        plan = _lacking(claim, setting, filled) or _plan(claim, log.steps[rows])
        if isinstance(plan, str):
            results.append(Judgement(claim, Verdict.UNTESTED, plan))
        else:
            groups.setdefault((rows[: plan.rows].tobytes(), plan.across_gaps), []).append((claim, plan))
    logged, bounds = log.steps[np.any([*filled.values()], axis=0)], dict[str, Curve]()
    for (chosen, across_gaps), group in groups.items():
        record = log.cut(np.frombuffer(chosen, np.intp), across_gaps)
        measured, part = measure(record, [plan.claim for _, plan in group])
        examiner = Examiner([claim for claim, _ in group], setting, record, name)
        for result, (claim, plan) in zip(measured, group, strict=True):
            result, ahead = replace(result, claim=claim), _has_increment(claim)
            with suppress(Missing):  # Then it is untested, and says what is missing.
                skipped = np.setdiff1d(logged[: len(logged) - ahead], plan.judged, assume_unique=True)
                result = _verdict(
                    result, examiner.evidence(claim, ahead), skipped, int(logged[-1]) + 1 - ahead, spot_check
                )
                if len(skipped) and not result.violations:
                    result = _broken_in_part(claim, setting, name, log) or result
            results.append(_remarked(result, plan.remarks))
        bounds |= part.bounds
    record = log.cut(np.flatnonzero(filled[L]), False)
    return results, _less_the_unknown(replace(measure(record, ())[1], bounds=bounds), record.steps, paper, setting)


# The columns and constants that a claim needs


def _is_measured(expr: Basic) -> bool:
    """Whether it is a quantity with a name that cannot be worked out from others in a log."""
    return isinstance(expr, Observable) or (isinstance(expr, Defined) and isinstance(expr.definition, OverSamples))


def _needs_of(claim: Claim) -> list[Basic]:
    """The measured quantities and the constants that it takes to judge a claim."""

    def leaves(expr: Basic) -> Iterator[Basic]:
        if _is_measured(expr) or isinstance(expr, Constant | OverSamples):
            yield expr
        else:
            for part in (expr.definition,) if isinstance(expr, Defined) else expr.args:
                yield from leaves(part)

    assumed = (constant for assumption in claim.assumptions for constant in assumption.constants)
    return sorted({*(leaf for expr in formulas(claim) for leaf in leaves(expr)), *assumed} - {TIME}, key=str)


def _lacking(claim: Claim, setting: Setting, columns: Container[Basic]) -> str:
    """Why the claim cannot be judged, or "". It names all that is missing, so that one more try is enough."""
    if claim.has_vectors:
        return "It needs the weights and the data, which a log does not hold."
    absent = [need for need in _needs_of(claim) if need not in columns and need not in setting.values]
    constants = [need.name for need in absent if isinstance(need, Constant)]
    measured = [need for need in absent if not isinstance(need, Constant)]
    if any(
        isinstance(need, OverSamples) or (need in QUANTITIES.values() and need not in _LOGGABLE) for need in measured
    ):
        return "It needs the outputs at each sample, which a log does not hold."
    if "max_margin" in constants:
        return "It needs the largest margin of the data, which a log does not show."
    if TWO_POINTS in claim.assumptions:
        return "It is about the paper's two points, and a log does not show its data."
    undeclarable = [name for name in constants if name not in _DECLARABLE]
    if m in setting.values and undeclarable and setting.obstacle(claim):
        return setting.obstacle(claim)
    wanted = [name for name in constants if name in _DECLARABLE]
    if undeclarable:
        wanted += undeclarable if m in setting.values else ["the activation with its width"]
    said = [f"The log has no column {' or '.join(map(str, measured))}."] if measured else []
    if wanted:
        said.append(f"Declare {listed(wanted)}.")
    return " ".join(said) or setting.obstacle(claim)


# What can be judged when steps are missing


def _plan(claim: Claim, steps: Steps) -> _Plan | str:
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
        elif len(conditions) == 1 and not looks_back and is_shift_invariant(claim, folds):
            # Such a claim holds from any start, so from the logged step that first meets its condition.
            judged = steps[:unbroken]
            remarks.append("Steps are missing, so it is checked from the first logged step that meets its condition.")
        elif unbroken < 2:
            how = f"the log goes from 0 to {steps[1]:,}." if unbroken else _late(steps)
            return f"It needs every step from 0 on, and {how}"
        else:
            rows, judged = unbroken, steps[:unbroken]
            remarks.append(f"It needs every step from 0 on, so it is checked up to step {rows - 1:,} only.")
    if not _has_increment(claim):
        return _Plan(claim, rows, judged, remarks=tuple(remarks))
    consecutive = np.diff(steps[:rows]) == 1
    across_gaps = not consecutive.all() and _telescopes(claim)
    if not (across_gaps or consecutive.any()):
        return "It needs two consecutive steps, and the log has none."
    if across_gaps:
        remarks.append("Steps are missing, so the increments are summed from one logged step to the next.")
    stepped = replace(claim, given=[*claim.given, Premise("next-step-logged", HAS_NEXT >= 1)])
    return _Plan(stepped, rows, np.intersect1d(judged, steps[:rows] - 1), across_gaps, tuple(remarks))


def _late(steps: Steps) -> str:
    return f"the log starts at {steps[0]:,}. If that row is the start, give --first-step {steps[0]}."


def _has_increment(claim: Claim) -> bool:
    """Whether it has an increment outside its folds."""
    walk = sympy.preorder_traversal(unfold(sympy.Tuple(*formulas(claim))))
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


# From the evidence to the verdict


def _verdict(measured: Judgement, found: LogEvidence, skipped: Steps, span: int, spot_check: bool) -> Judgement:
    """The result that the evidence allows, with the tightness and the curves of the `measured` one.

    The claim speaks of `span` steps of the run. `skipped` are those that the log has, but not with all that the claim
    needs. Only a claim that is proved, or a `spot_check`, may hold although a step is missing or left open.
    """
    claim, points = measured.claim, found.decided + found.close
    result = replace(measured, points=found.decided, borderline=0, violations=(), remarks=(), topic="")
    if violation := found.violation:
        detail = (
            f"As printed, the numbers do not meet it at {_in_words(found.broken)}: "
            f"{failure(claim, violation, f'at step {violation.step:,} of {violation.scenario}')}. "
            f"{_BEYOND_ROUNDING if found.is_gross else _WITHIN_ROUNDING}"
        )
        return replace(result, verdict=Verdict.UNRESOLVED, detail=detail, violations=(violation,))
    result = replace(result, trace=result.trace and replace(result.trace, violation=None))
    judged = found.tested - len(found.undecided)
    if not (spot_check or claim.is_proved) and (len(skipped) or judged < span):
        said = [f"The log's digits cannot decide it at {_in_words(found.undecided)}."] if len(found.undecided) else []
        said += [f"The log lacks numbers that it needs at {_in_words(skipped)}."] if len(skipped) else []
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


def _in_words(steps: Steps) -> str:
    """Steps in words: "step 2", or "5 steps (2 and 4 to 7)"."""
    if len(steps) == 1:
        return f"step {steps[0]:,}"
    ends = np.flatnonzero(np.diff(steps) > 1)
    runs = zip(steps[np.append(0, ends + 1)], steps[np.append(ends, -1)], strict=True)
    words = [f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in runs]
    return f"{counted(len(steps), 'step')} ({listed(words if len(words) <= 5 else [*words[:4], 'others'])})"


def _broken_in_part(claim: Claim, setting: Setting, name: str, log: LogRecord) -> Judgement | None:
    """The result if one of several conclusions is broken on rows that lack the columns of another."""
    for index, conclusion in enumerate(claim.conclusions if claim.conclusions[1:] else ()):
        (result,), _ = _judge([replace(claim, then=conclusion)], setting, name, log, spot_check=True)
        if result.violations:
            return replace(
                result, claim=claim, violations=(replace(result.violations[0], conclusion=index),), trace=None
            )
    return None


def _unless_broken_down(result: Judgement, log: Log) -> Judgement:
    """The result, or `unresolved` in place of `held` if a column that the claim needs stops being finite.

    A number that is not finite speaks against a claim that needs it, and nothing in a log can clear that.
    """
    needed = {"L", *(str(need) for need in _needs_of(result.claim))}
    if not (reasons := tuple(reason for name, reason in log.breakdowns.items() if name in needed)):
        return result
    if result.verdict is not Verdict.HELD:
        return _remarked(result, reasons)
    detail = f"{' '.join(reasons)} There is no violation at the {result.points:,} points that were judged."
    return Judgement(result.claim, Verdict.UNRESOLVED, detail, assumed=result.assumed)


def _remarked(result: Judgement, remarks: tuple[str, ...]) -> Judgement:
    return replace(result, detail=" ".join((result.detail, *remarks)), remarks=result.remarks + remarks)


def _less_the_unknown(run: RunSummary, steps: Steps, paper: Paper, setting: Setting) -> RunSummary:
    """The summary, less what would need the missing steps. Undeclared premises are named on their claims instead."""
    unsaid = [] if m in setting.values else unmet_assumptions(paper, setting)
    notes = [note for note in run.notes if note not in unsaid]
    if steps[-1] + 1 == len(steps):
        return replace(run, notes=tuple(notes))
    notes.insert(0, f"The log has {len(steps):,} of the steps 0 to {steps[-1]:,}. Marks are among the logged steps.")
    return replace(
        run,
        notes=tuple(notes),
        curves={name: curve for name, curve in run.curves.items() if name != "mean risk"},
        marks={name: step for name, step in run.marks.items() if name in run.levels},
    )

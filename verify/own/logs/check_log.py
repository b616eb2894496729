"""`check_log`: judging claims on a training log."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from sympy import Basic, Expr

from bounds.activations import Activation
from bounds.arithmetic import Missing
from bounds.arrays import Steps
from bounds.catalog import Selection, about_descent, paper_of
from bounds.claim import Claim, Kind, formulas
from bounds.descent import vocabulary as symbols
from bounds.descent.vocabulary import TIME, F, G, L, align, grad_norm, m, pull, q, r, v
from bounds.errors import InputError
from bounds.formula.parser import Number, positive, whole
from bounds.paper.premises import TWO_POINTS
from bounds.paper.vocabulary import QUANTITIES
from bounds.source import Paper
from bounds.symbols.operators import OverSamples
from bounds.symbols.quantity import Constant, Defined, Observable
from bounds.text import listed
from simulations.problem import MOST_ENTRIES, MOST_STEPS
from verify.checker.checker import Checker
from verify.checker.setting import Setting
from verify.checker.summary import unmet_assumptions
from verify.own.declared import declared_setting, declared_values, report_of, two_layer_setting
from verify.own.logs.evidence import Examiner, verdict
from verify.own.logs.record import LogRecord, Reading, enclose, looks_ahead, reading
from verify.own.logs.table import Log, read_log
from verify.results.report import Report
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import Curve, RunSummary

# JOINED The columns and constants that a claim is made of, and those of them that a log lacks.


LOGGABLE = (L, r, q, grad_norm, G, F, v, align, pull)

_DECLARABLE = ("stepsize", "n", "rho", "beta", "kappa", "gamma")


def is_measured(expr: Basic) -> bool:
    """Whether it is a quantity with a name that cannot be worked out from others in a log."""
    return isinstance(expr, Observable) or (isinstance(expr, Defined) and isinstance(expr.definition, OverSamples))


def needs_of(claim: Claim) -> list[Basic]:
    """The measured quantities and the constants that it takes to judge a claim."""

    def leaves(expr: Basic) -> Iterator[Basic]:
        if is_measured(expr) or isinstance(expr, Constant | OverSamples):
            yield expr
        else:
            for part in (expr.definition,) if isinstance(expr, Defined) else expr.args:
                yield from leaves(part)

    assumed = (constant for assumption in claim.assumptions for constant in assumption.constants)
    return sorted({*(leaf for expr in formulas(claim) for leaf in leaves(expr)), *assumed} - {TIME}, key=str)


def lacking(claim: Claim, setting: Setting, columns: Container[Basic]) -> str:
    """Why the claim cannot be judged, or "". It names all that is missing, so that one more try is enough."""
    absent = [need for need in needs_of(claim) if need not in columns and need not in setting.values]
    constants = [need.name for need in absent if isinstance(need, Constant)]
    measured = [need for need in absent if not isinstance(need, Constant)]
    if any(
        isinstance(need, OverSamples) or (need in QUANTITIES.values() and need not in LOGGABLE) for need in measured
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
    measured = [part for claim in chosen for part in claim.parts if is_measured(part)]
    own = [part for part in measured if part not in QUANTITIES.values()]
    loggable = {quantity.name: quantity for quantity in (*LOGGABLE, *own)}
    first_step = whole(first_step, "first_step", 0, MOST_STEPS)
    log = read_log(source, list(loggable), columns or {}, first_step, decimal, sheet)
    stepsize, of_the_stepsize = _stepsize(log, stepsize)
    values = declared_values(stepsize=stepsize, n=n, gamma=gamma, rho=rho, beta=beta, kappa=kappa)
    setting = two_layer_setting(activation, width, values) if activation and width else declared_setting(values)
    record = enclose(log, loggable, precision)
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
        raise InputError(
            f"In {log.name} the stepsize changes from {logged[0]:g} to {logged[changed][0]:g} at step "
            f"{steps[changed][0]:,}. The claims are about a constant one, so cut the log there."
        )
    if not len(logged):
        return given, []
    if given is None:
        return float(logged[0]), [f"The logged stepsize, {logged[0]:g}, is taken as η̃."]
    stated = float(positive(given, "The stepsize"))
    if np.isclose(logged[0], stated, rtol=1e-5, atol=0):
        return given, []
    return given, [f"The logged stepsize is {logged[0]:g}, but η̃ = {stated:g} is used, as stated."]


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

    results, groups = [], dict[tuple[bytes, bool], list[tuple[Claim, Reading]]]()
    for claim in claims:
        rows = np.flatnonzero(np.all([filled[need] for need in needs_of(claim) if need in filled] or [filled[L]], 0))
        found = lacking(claim, setting, filled) or reading(claim, log.steps[rows])
        if isinstance(found, str):
            results.append(Judgement(claim, Verdict.UNTESTED, found))
        else:
            groups.setdefault((rows[: found.rows].tobytes(), found.across_gaps), []).append((claim, found))
    logged, bounds = log.steps[np.any([*filled.values()], axis=0)], dict[str, Curve]()
    for (chosen, across_gaps), group in groups.items():
        record = log.cut(np.frombuffer(chosen, np.intp), across_gaps)
        measured, part = measure(record, [found.claim for _, found in group])
        examiner = Examiner([claim for claim, _ in group], setting, record, name)
        for result, (claim, found) in zip(measured, group, strict=True):
            result, ahead = replace(result, claim=claim), looks_ahead(claim)
            with suppress(Missing):  # Then it is untested, and says what is missing.
                skipped = np.setdiff1d(logged[: len(logged) - ahead], found.judged, assume_unique=True)
                result = verdict(
                    result, examiner.evidence(claim, ahead), skipped, int(logged[-1]) + 1 - ahead, spot_check
                )
                if len(skipped) and not result.violations:
                    result = _broken_in_part(claim, setting, name, log) or result
            results.append(_remarked(result, found.remarks))
        bounds |= part.bounds
    record = log.cut(np.flatnonzero(filled[L]), False)
    return results, _honest(replace(measure(record, ())[1], bounds=bounds), record.steps, paper, setting)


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
    needed = {"L", *(str(need) for need in needs_of(result.claim))}
    if not (reasons := tuple(reason for name, reason in log.breakdowns.items() if name in needed)):
        return result
    if result.verdict is not Verdict.HELD:
        return _remarked(result, reasons)
    detail = f"{' '.join(reasons)} There is no violation at the {result.points:,} points that were judged."
    return Judgement(result.claim, Verdict.UNRESOLVED, detail, assumed=result.assumed)


def _remarked(result: Judgement, remarks: tuple[str, ...]) -> Judgement:
    return replace(result, detail=" ".join((result.detail, *remarks)), remarks=result.remarks + remarks)


def _honest(run: RunSummary, steps: Steps, paper: Paper, setting: Setting) -> RunSummary:
    """The summary, less what would need the missing steps. Undeclared premises are named on their claims instead."""
    unsaid = [] if symbols.m in setting.values else unmet_assumptions(paper, setting)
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

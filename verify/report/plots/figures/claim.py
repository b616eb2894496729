"""The plot of a claim: the sides of one of its inequalities along a run."""

import numpy as np
from sympy import Basic

from bounds.claim import Claim
from bounds.descent.vocabulary import mean_L
from bounds.formula.latex import latex
from bounds.formula.readable import readable
from bounds.source.risk_bounds import risk_bounds
from verify.report.plots.figures.bounds import Bounds
from verify.report.plots.plot import Plot, Series, plot, values
from verify.results.failure import failed
from verify.results.result import Result, Verdict
from verify.results.run_summary import Trace
from verify.results.traces import clarity

_LONGEST_TITLE, _LONGEST_SIDE = 36, 64
_PLACES = {2: ("left side", "right side"), 3: ("left side", "middle", "right side")}
_LINE_WIDTH = 0.012  # Of the plot's height.


def claim_plot(result: Result, bounds: Bounds) -> Plot | None:
    """The plot of a result's trace, unless that shows nothing, or is of another inequality than one that failed."""
    claim, trace = result.claim, result.trace
    if trace is None or not clarity(trace):
        return None
    position = 0 if len(claim.conclusions) == 1 else trace.conclusion
    shown = () if position is None else claim.conclusions[position : position + len(trace.sides) - 1]
    if result.violations and not any(failed(claim, violation) in shown for violation in result.violations):
        return None
    sides = [shown[0].lhs, *(relation.rhs for relation in shown)] if shown else [None, None]
    series = [
        Series(place, curve, pen, latex=latex(side) if side is not None and _fits(side, _LONGEST_SIDE) else "")
        for place, curve, pen, side in zip(
            _PLACES[len(sides)], trace.sides, _pens(claim, sides, bounds), sides, strict=True
        )
    ]
    marks, caption = {}, _closeness(trace)
    if trace.violation is not None:
        marks["fails" if result.verdict is Verdict.REFUTED else "suspected"] = trace.violation
        caption = f"The {'' if result.verdict is Verdict.REFUTED else 'suspected '}violation is marked, at step"
        caption += f" {trace.violation:,}."
    elif result.violations:
        caption = "The violation was found elsewhere, and is not shown."
    title = f"{_name(claim, position, len(shown))} on the run “{trace.scenario}”"
    return plot(title, series, caption, y_label="value of each side", y_scale=_scale(trace), marks=marks)


def _fits(expr: Basic, length: int) -> bool:
    return len(readable(expr)) <= length


def _name(claim: Claim, position: int | None, count: int) -> str:
    if position is None:
        return "The closest inequality"
    if count > 1:
        return "Both inequalities"
    if _fits(relation := claim.conclusions[position], _LONGEST_TITLE):
        return readable(relation)
    return f"Inequality {position + 1}" if claim.conclusions[1:] else "The two sides"


def _pens(claim: Claim, sides: list[Basic | None], bounds: Bounds) -> list[int]:
    """The pen of each side. The risk, its mean and a bound on them have those of the runs' plots."""
    pens: dict[Basic | None, int] = {}
    for bound in risk_bounds(claim):
        if bound.other in sides:
            pens |= {bound.other: bounds.pen(bound), bound.factor * bound.risk: int(bound.risk == mean_L)}
    usual = (0, 1) if len(sides) == 2 else (2, 0, 1)
    chosen = [pens.get(side, pen) for side, pen in zip(sides, usual, strict=True)]
    return chosen if len(set(chosen)) == len(chosen) else list(usual)


def _scale(trace: Trace) -> str:
    if trace.small.logarithmic:
        return "log"
    sizes = np.abs(np.concatenate([values(side, logarithmic=False) for side in trace.sides]))
    return "symlog" if sizes.max() / 100 > np.median(sizes[sizes > 0]) else "linear"


def _closeness(trace: Trace) -> str:
    """A remark for two curves that look like one."""
    small, large, *_ = trace.sides
    if trace.largest or not np.array_equal(small.steps, large.steps):
        return ""
    height = np.ptp(np.concatenate([values(side, small.logarithmic) for side in (small, large)]))
    is_hidden = np.nanmax(np.abs(large.high - small.high)) < _LINE_WIDTH * height
    return "The sides are closer than the width of a line." if is_hidden else ""

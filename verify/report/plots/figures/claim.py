"""The plot of a claim: the sides of one of its inequalities along a run."""

import numpy as np
from sympy import Basic

from bounds.claim import Claim, is_fixed
from bounds.descent.vocabulary import mean_L
from bounds.formula.latex import latex
from bounds.source.risk_bounds import risk_bounds
from verify.report.plots.figures.bounds import Bounds
from verify.report.plots.plot import Plot, Series, plot, values
from verify.results.failure import failed
from verify.results.result import Result, Verdict
from verify.results.run_summary import Trace
from verify.results.traces import clarity

_LONGEST_SIDE = 180  # In characters of LaTeX.
_SIGNS = {"<=": "≤", "<": "<", "==": "="}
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
    pens, signs = _pens(claim, sides, bounds), ["", *(_SIGNS[relation.rel_op] for relation in shown), ""]
    series = [
        Series(_PLACES[len(sides)][i], curve, pens[i], latex=_typeset(sides[i]), sign=signs[i])
        for i, curve in enumerate(trace.sides)
    ]
    marks, caption = dict[str, float](), []
    if trace.violation is not None:
        what = "violation" if result.verdict is Verdict.REFUTED else "suspected violation"
        marks, caption = {what: trace.violation}, [f"A {what} is marked at step {trace.violation:,}."]
    elif result.violations:
        caption = ["The violation was found elsewhere, and is not shown."]
    if _look_alike(trace):
        caption.append("The sides are closer than the width of a line.")
    if np.isnan(trace.large.high).any():
        caption.append("A gap has no checked step that met the premises, or no positive value.")
    title = f"{_name(claim, position, len(shown))} on the run “{trace.scenario}”"
    return plot(title, series, " ".join(caption), y_label="value of each side", y_scale=_scale(trace), marks=marks)


def _typeset(side: Basic | None) -> str:
    """A side in LaTeX, unless it is unknown or too long for a legend."""
    return "" if side is None or len(text := latex(side)) > _LONGEST_SIDE else text


def _name(claim: Claim, position: int | None, count: int) -> str:
    if position is None:
        return "The closest inequality"
    if count > 1:
        return "Both inequalities"
    return f"Inequality {position + 1} of {len(claim.conclusions)}" if claim.conclusions[1:] else "Both sides"


def _pens(claim: Claim, sides: list[Basic | None], bounds: Bounds) -> list[int]:
    """The pen of each side. The risk, its mean and a bound on them have those of the runs' plots."""
    pens: dict[Basic | None, int] = {}
    for bound in risk_bounds(claim):
        if bound.other in sides:
            pens |= {bound.other: bounds.pen(bound), bound.factor * bound.risk: int(bound.risk == mean_L)}
    is_lower_bound = sides[0] is not None and is_fixed(sides[0])
    usual = (2, 0, 1) if len(sides) > 2 else (1, 0) if is_lower_bound else (0, 1)
    chosen = [pens.get(side, pen) for side, pen in zip(sides, usual, strict=True)]
    return chosen if len(set(chosen)) == len(chosen) else list(usual)


def _scale(trace: Trace) -> str:
    if trace.small.logarithmic:
        return "log"
    sizes = np.abs(np.concatenate([values(side, logarithmic=False) for side in trace.sides]))
    return "symlog" if sizes.max() / 100 > np.median(sizes[sizes > 0]) else "linear"


def _look_alike(trace: Trace) -> bool:
    """Whether its two curves look like one."""
    small, large, *_ = trace.sides
    if trace.largest or not small.logarithmic or not np.array_equal(small.steps, large.steps):
        return False
    height = np.ptp(np.concatenate([values(side, logarithmic=True) for side in (small, large)]))
    return bool(np.nanmax(np.abs(large.high - small.high)) < _LINE_WIDTH * height)

"""The main plot of a run: its risk against its bounds, with the steps at which its phase changes."""

from collections.abc import Sequence

import numpy as np

from bounds.claim import is_fixed
from bounds.formula.latex import latex
from bounds.source.paper import Paper
from bounds.source.picture import LAST_RISE, Mark
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import replaced
from bounds.text import listed
from verify.report.plots.figures.bounds import Bounds
from verify.report.plots.plot import Plot, Series, plot, values
from verify.report.wording import number, power_of_ten
from verify.results.run_summary import RunSummary

_LAST_RISE_MEANS = "the risk rises for the last time on this run, by more than rounding"
_HEADROOM = 12
"""How many decades from the curves a bound may lie and still be drawn."""


def risk_plot(run: RunSummary, paper: Paper, bounds: Bounds) -> Plot | None:
    """A run's risk against its bounds, with the thresholds and the marks."""
    series = measured(run, {"risk": "risk L", "mean risk": "mean risk so far"})
    in_order = sorted((step, name) for name, step in run.marks.items() if np.isfinite(step))
    meanings = {LAST_RISE: _LAST_RISE_MEANS} | {mark.name: mark.meaning for mark in paper.marks}
    key = {
        label(paper, name): ": ".join(filter(None, (f"step {step_text(step)}", meanings.get(name))))
        for step, name in in_order
    }
    levels = {label(paper, name): level for name, level in run.levels.items()}
    key |= {name: "not met" for name in levels if name not in key}
    drawn, caption = within_reach(list(bounds.on(run).values()), series)
    if levels:
        lines = "lines are the thresholds" if len(levels) > 1 else "line is the threshold"
        caption = f"The level {lines} of {listed(levels)}. {caption}".strip()
    marks = {label(paper, name): step for step, name in in_order}
    title = "The risk against its bounds" if drawn else "The risk"
    return plot(title, [*series, *drawn], caption, y_label="risk", marks=marks, levels=levels, key=key)


def measured(run: RunSummary, labels: dict[str, str]) -> list[Series]:
    """Those of the named curves that the run has, with their labels."""
    return [
        Series(text, run.curves[name], pen) for pen, (name, text) in enumerate(labels.items()) if name in run.curves
    ]


def within_reach(bounds: list[Series], series: list[Series]) -> tuple[list[Series], str]:
    """The bounds that can be drawn beside the series, and words for the rest. One of 10⁵⁰⁰⁰ would flatten all else."""
    heights = np.concatenate([[], *(values(each.curve, logarithmic=True) for each in series)])
    drawn, said = [], []
    for bound in bounds:
        logs = values(bound.curve, logarithmic=True)
        if len(heights) and logs.min() > heights.max() + _HEADROOM:
            said.append(f"the {bound.label} of {bound.claim_id}, never below {power_of_ten(int(logs.min() // 1))}")
        elif len(heights) and logs.max() < heights.min() - _HEADROOM:
            said.append(f"the {bound.label} of {bound.claim_id}, never above {power_of_ten(-int(-logs.max() // 1))}")
        else:
            drawn.append(bound)
    return drawn, f"Off the scale: {'; '.join(said)}." if said else ""


def label(paper: Paper, name: str) -> str:
    """What a plot calls the mark of this name."""
    return next((mark.label for mark in paper.marks if mark.name == name and mark.label), name)


def step_text(step: float) -> str:
    return number(round(step) if step < 1e9 else step, 2)


def definitions(paper: Paper, runs: Sequence[RunSummary]) -> list[tuple[str, Mark, list[str]]]:
    """Each of the paper's marks that a run shows, with its label before it and its formulas after it."""
    shown = (mark for mark in paper.marks if any(mark.name in (*run.marks, *run.levels) for run in runs))
    return [(label(paper, mark.name), mark, _formulas(mark)) for mark in shown]


def _formulas(mark: Mark) -> list[str]:
    """In LaTeX, the mark's condition or step, and then the constants that this abbreviates."""
    whole = mark.at if mark.level is None else mark.level
    at = mark.at
    if isinstance(whole, Defined):
        at = whole.definition if mark.level is None else replaced(at, {whole: whole.definition})
    names = (part for part in parts(at) if isinstance(part, Defined) and is_fixed(part))
    return [latex(at), *(f"{name.latex} = {latex(name.definition)}" for name in names)]

"""The small plots of a run."""

import numpy as np

from bounds.source.paper import Paper
from bounds.source.picture import MARGIN, Curves
from bounds.text import listed
from verify.report.plots.figures.bounds import Bounds
from verify.report.plots.figures.rates import norm_plot, risk_rate_plots, scaled_plot
from verify.report.plots.figures.risk import label, measured
from verify.report.plots.plot import Plot, Series, plot, values
from verify.results.run_summary import RunSummary
from verify.results.traces import are_long, moves


def small_plots(run: RunSummary, paper: Paper, bounds: Bounds) -> list[Plot]:
    """The plots beside that of the risk: its fitted rate, η̃·t·L, the norm, the margin and the paper's own."""
    own = [curves for curves in paper.curves if run.curves.keys() & curves.formulas.keys() - MARGIN.formulas.keys()]
    has_margin = any(curves.formulas.keys() & MARGIN.formulas.keys() for curves in own)
    fits = {fit.quantity: fit for fit in run.fits}
    plots = (
        *risk_rate_plots(run, fits.get("risk")),
        scaled_plot(run, paper, bounds),
        norm_plot(run, fits.get("norm")),
        *(_curves_plot(run, paper, curves) for curves in (own if has_margin else [MARGIN, *own])),
    )
    return [figure for figure in plots if figure]


def _curves_plot(run: RunSummary, paper: Paper, curves: Curves) -> Plot | None:
    """The plot of some curves. It starts at their mark if they move after it, as earlier swings flatten the rest."""
    series = measured(run, {name: curves.labels.get(name, name) for name in curves.formulas})
    mark, caption = label(paper, curves.since), [curves.caption]
    late = [each._replace(curve=each.curve.since(run.marks.get(curves.since, np.inf))) for each in series]
    if curves.since and moves([each.curve for each in late]):
        series, caption = late, [f"From {mark} on.", curves.caption, "" if curves.logarithmic else _near_zero(late)]
    elif curves.since and curves.since not in run.marks:
        caption.append(f"{mark} was not seen here.")
    elif curves.since and are_long([each.curve for each in late]):
        caption.append(f"They are level from {mark} on.")
    return plot(
        curves.title,
        series,
        " ".join(filter(None, caption)),
        y_label=curves.y_label or listed((each.label for each in series), most=3),
        y_scale="log" if curves.logarithmic else "linear",
    )


def _near_zero(series: list[Series]) -> str:
    sizes = {each.label: np.abs(values(each.curve, logarithmic=False)).max(initial=0) for each in series}
    flat = [name for name, size in sizes.items() if size < max(sizes.values()) / 100]
    return f"On this run {listed(flat)} {'are' if flat[1:] else 'is'} still near 0." if flat else ""

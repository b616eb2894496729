"""Which plots a run and a claim get, and what their captions say."""

from dataclasses import replace

import numpy as np

from bounds.source.paper import Paper
from bounds.source.picture import MARGIN, Curves
from bounds.text import listed
from verify.report.plots.plot import Plot, Series, plot, values
from verify.report.wording import number, power_of_ten
from verify.results.experiment import ExperimentResult, Panel
from verify.results.run_summary import Curve, Fit, RunSummary, Trace

_PENS = 7
_FEW_POINTS = 12
_HEADROOM = 12
"""How many decades above the greatest risk a bound may lie and still be drawn."""


def trace_plot(trace: Trace | None) -> Plot | None:
    """The two sides of a claim along the run of its trace."""
    if trace is None:
        return None
    series = [Series("smaller side", trace.small), Series("larger side", trace.large, 1)]
    return plot(f"Both sides on the run “{trace.scenario}”", series)


def risk_plot(run: RunSummary, paper: Paper) -> Plot | None:
    """A run's risk against its bounds, with the thresholds and the steps at which its phases change."""
    series = _series(run, {"risk": "risk L", "mean risk": "mean risk so far"})
    in_order = sorted((step, name) for name, step in run.marks.items() if np.isfinite(step))
    marks = {_label(paper, name): step for step, name in in_order}
    levels = {_label(paper, name): level for name, level in run.levels.items()}
    said = [f"{label} at step {number(round(step) if step < 1e9 else step, 2)}" for label, step in marks.items()]
    caption = [f"Marked: {listed(said)}."] if said else []
    if levels:
        lines = "lines are the thresholds" if len(levels) > 1 else "line is the threshold"
        caption.append(f"The level {lines} of {listed(levels)}.")
    # A bound can be as large as 10^5000, which would flatten all else.
    ceiling = max((values(s.curve, logarithmic=True).max(initial=-np.inf) for s in series), default=np.inf) + _HEADROOM
    for i, (name, curve) in enumerate(run.bounds.items()):
        least = values(curve, logarithmic=True).min(initial=np.inf)
        if least <= ceiling:
            series.append(Series(name, curve, 2 + i % (_PENS - 1)))
        elif np.isfinite(least):
            caption.append(f"Off the scale: {name}, never below {power_of_ten(int(least // 1))}.")
    return plot("The risk against its bounds", series, " ".join(caption), marks=marks, levels=levels)


def small_plots(run: RunSummary, paper: Paper) -> list[Plot]:
    """The plots beside that of the risk: η̃·t·L, the fitted rate, the norm, the margin and the paper's own."""
    own = [curves for curves in paper.curves if run.curves.keys() & curves.formulas.keys() - MARGIN.formulas.keys()]
    has_margin = any(curves.formulas.keys() & MARGIN.formulas.keys() for curves in own)
    fits = {fit.quantity: fit for fit in run.fits}
    plots = (
        plot("η̃·t·L", _series(run, {"scaled risk": "η̃·t·L"}), "A risk that falls as 1/t would make this level."),
        _fitted("The rate of the risk", run, "risk", "risk L", fits["risk"]) if "risk" in fits else None,
        _fitted("The norm against log t", run, "norm", "norm r", fits.get("norm")),
        *(_curves_plot(run, paper, curves) for curves in (own if has_margin else [MARGIN, *own])),
    )
    return [figure for figure in plots if figure]


def experiment_plots(experiment: ExperimentResult) -> list[Plot]:
    return [figure for figure in map(_panel_plot, experiment.panels) if figure]


def _panel_plot(panel: Panel) -> Plot | None:
    """The plot of the first seed's lines in an experiment's panel.

    A guide takes the pen of the measured line in the same position.
    """
    series = [
        Series(
            line.label,
            Curve(line.x, line.low, line.high, False),
            i % (_PENS + 1),
            guide,
            not guide and len(line.x) <= _FEW_POINTS,
        )
        for guide in (False, True)
        for i, line in enumerate(
            line for line in panel.lines if (line.seed, line.guide) == (panel.lines[0].seed, guide)
        )
    ]
    return plot(
        panel.title, series, x_label=panel.x_label, y_label=panel.y_label, x_scale=panel.x_scale, y_scale=panel.y_scale
    )


def _series(run: RunSummary, labels: dict[str, str]) -> list[Series]:
    drawn = ((i, name, label) for i, (name, label) in enumerate(labels.items()) if name in run.curves)
    return [Series(label, run.curves[name], i % (_PENS + 1)) for i, name, label in drawn]


def _fitted(title: str, run: RunSummary, name: str, label: str, fit: Fit | None) -> Plot | None:
    series, scale = _series(run, {name: label}), "log" if name == "risk" else "linear"
    if not series or fit is None or fit.value is None or not np.isfinite(fit.value):
        return plot(title, series, "The run is too short to tell the rate." if fit else "", y_scale=scale)
    first, last = fit.window
    steps = np.geomspace(max(first, 1), max(last, 1), 60)
    with np.errstate(all="ignore"):
        if name == "risk":
            fitted = np.log10(fit.scale) + fit.value * np.log10(steps + fit.offset)
        else:
            fitted = fit.offset + fit.value * np.log(steps)
    what = "exponent of t" if name == "risk" else "slope in log t"
    caption = (
        f"Fitted {what}: {_with_uncertainty(fit.value, fit.uncertainty)}, "
        f"over the shaded steps {number(first)} to {number(last)}."
    )
    line = Series("fit", Curve(steps, fitted, fitted, logarithmic=name == "risk"), 2)
    return plot(title, [*series, line], caption, y_scale=scale, window=fit.window)


def _with_uncertainty(value: float, uncertainty: float) -> str:
    digits = np.floor(np.log10(abs(value))) - np.floor(np.log10(uncertainty)) + 1 if value and uncertainty > 0 else 4
    return f"{number(value, int(np.clip(digits, 2, 6)))} ± {number(uncertainty, 1)}"


def _label(paper: Paper, name: str) -> str:
    return next((mark.label for mark in paper.marks if mark.name == name and mark.label), name)


def _curves_plot(run: RunSummary, paper: Paper, curves: Curves) -> Plot | None:
    """The plot of some curves. It starts from their mark if it can, since earlier swings would flatten the rest."""
    series = _series(run, {name: curves.labels.get(name, name) for name in curves.formulas})
    scale = "log" if curves.logarithmic else "linear"
    if not curves.since:
        return plot(curves.title, series, curves.caption, y_scale=scale)
    late = [s._replace(curve=_from(run.marks.get(curves.since, np.inf), s.curve)) for s in series]
    mark = _label(paper, curves.since)
    caption = f"From {mark} on. {curves.caption}".strip()
    sizes = {s.label: np.abs(values(s.curve, logarithmic=False)).max(initial=0) for s in late}
    if flat := [label for label, size in sizes.items() if size < max(sizes.values()) / 100 and scale == "linear"]:
        caption += f" On this run {listed(flat)} {'are' if flat[1:] else 'is'} still near 0."
    return plot(curves.title, late, caption, y_scale=scale) or plot(
        curves.title, series, f"{mark} was not seen on this run.", y_scale=scale
    )


def _from(step: float, curve: Curve) -> Curve:
    kept = curve.steps >= step
    return replace(curve, steps=curve.steps[kept], low=curve.low[kept], high=curve.high[kept])

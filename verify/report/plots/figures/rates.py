"""The plots of a run's rates: η̃·t·L between its bounds, the fits, and what sets the risk's exponent."""

import numpy as np

from bounds.arrays import Floats
from bounds.descent.vocabulary import L
from bounds.source.paper import Paper
from bounds.source.picture import GAIN
from verify.report.plots.figures.bounds import Bounds
from verify.report.plots.figures.risk import label, measured, within_reach
from verify.report.plots.plot import Plot, Series, plot, values
from verify.results.rates import fitted, why_not_minus_one
from verify.results.run_summary import Curve, Fit, RunSummary

_SCALED = "η̃·t·L"
_TOO_SHORT = "The run is too short to tell the rate."
_FIT_PEN = 2


def scaled_plot(run: RunSummary, paper: Paper, bounds: Bounds) -> Plot | None:
    """η̃·t·L in the stable phase, between the tightest bounds on L, which are scaled likewise."""
    series = measured(run, {"scaled risk": _SCALED})
    if not series or "risk" not in run.curves:
        return None
    caption = ["L = Θ(1/t) means that this stays between two positive constants."]
    stable = next((mark.name for mark in paper.marks if mark.stable), "")
    if len((late := series[0].curve.since(run.marks.get(stable, np.inf))).steps) > 2:
        series = [series[0]._replace(curve=late)]
        caption.insert(0, f"From {label(paper, stable)} on.")
    scaled = {
        bound: each._replace(curve=curve)
        for bound, each in bounds.on(run).items()
        if bound.risk == L and len((curve := _scaled(each.curve, series[0].curve, run.curves["risk"])).steps) > 1
    }
    lower, upper = ([each for bound, each in scaled.items() if bound.is_upper is side] for side in (False, True))
    tightest = [*sorted(upper, key=_last)[:1], *sorted(lower, key=_last)[-1:]]
    drawn, off_scale = within_reach(tightest, series)
    title = _SCALED + ("", " and its bound", " between its bounds")[len(drawn)]
    if Fit("risk") in run.fits:
        caption.append(_TOO_SHORT)
    return plot(title, [*series, *drawn], " ".join([*caption, off_scale]).strip(), y_label=_SCALED)


def _scaled(bound: Curve, scaled_risk: Curve, risk: Curve) -> Curve:
    """A bound times η̃t, at the middle of each bucket. The run's own two curves give that factor."""
    steps = np.intersect1d(bound.steps, np.intersect1d(scaled_risk.steps, risk.steps))
    logs = bound.middles(steps) + scaled_risk.middles(steps) - risk.middles(steps)
    return Curve(steps[known := np.isfinite(logs)], logs[known], logs[known], logarithmic=True)


def _last(series: Series) -> float:
    return float(series.curve.high[-1])


def risk_rate_plots(run: RunSummary, fit: Fit | None) -> list[Plot | None]:
    """The risk with its fit and, if the exponent is not −1, the quantity that sets it."""
    if fit is None or fit.value is None or not np.isfinite(fit.value):
        return []
    steps = _across(fit)
    with np.errstate(all="ignore"):
        logs = np.log10(fit.scale) + fit.value * np.log10(steps + fit.offset)
    series = [*measured(run, {"risk": "risk L"}), Series("fit", Curve(steps, logs, logs, True), _FIT_PEN)]
    plots = [plot("The rate of the risk", series, fitted(fit), y_label="risk L", y_scale="log", window=fit.window)]
    if why := why_not_minus_one(fit):
        gain = [each._replace(curve=each.curve.since(fit.window[0])) for each in measured(run, {GAIN: GAIN})]
        plots.append(plot("Why the exponent is not −1", gain, why, y_label="η̃‖∇L‖²/L²"))
    return plots


def norm_plot(run: RunSummary, fit: Fit | None) -> Plot | None:
    """The norm, with its fit if it has one."""
    series = measured(run, {"norm": "norm r"})
    if not series or fit is None or fit.value is None or not np.isfinite(fit.value):
        return plot("The norm", series, _TOO_SHORT if fit else "", y_label="norm r", y_scale="linear")
    steps = _across(fit)
    with np.errstate(all="ignore"):
        line = fit.offset + fit.value * np.log(steps)
    if np.ptp(line) < np.ptp(values(series[0].curve, logarithmic=False)) / 10:  # The first phase would flatten it.
        series = [series[0]._replace(curve=series[0].curve.since(fit.window[0]))]
    series.append(Series("fit", Curve(steps, line, line, False), _FIT_PEN))
    return plot("The norm against log t", series, fitted(fit), y_label="norm r", y_scale="linear", window=fit.window)


def _across(fit: Fit) -> Floats:
    return np.geomspace(max(fit.window[0], 1), max(fit.window[1], 1), 60)

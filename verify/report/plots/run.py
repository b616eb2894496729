"""The plots of a run and of a claim along it, and what their captions say.

The main plot has the risk against its bounds, with the steps at which the phase changes. The small ones beside it
have the fitted rates, η̃·t·L, the norm and the margin. A claim's plot has the sides of one of its inequalities.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from sympy import Basic

from bounds.arrays import Floats
from bounds.claim import Claim, is_fixed
from bounds.descent.vocabulary import L, mean_L
from bounds.formula.printer import latex
from bounds.source import GAIN, LAST_RISE, MARGIN, Curves, Mark, Paper, RiskBound, risk_bounds
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import replaced
from bounds.text import listed
from verify.report.plots.plot import PENS, Plot, Series, plot, values
from verify.report.wording import number, power_of_ten
from verify.results.result import Judgement, Verdict, failed_conclusion
from verify.results.run_summary import (
    Curve,
    Fit,
    RunSummary,
    Trace,
    are_long,
    clarity,
    fitted,
    moves,
    why_not_minus_one,
)

_FIRST_PEN = 3  # Those before it are for the risk, its mean and a fit.
_LAST_RISE_MEANS = "the risk rises for the last time on this run, by more than rounding"
_HEADROOM = 12
"""How many decades from the curves a bound may lie and still be drawn."""
_PLUNGE = 100
"""How many decades below its thresholds the risk may fall and still be drawn whole."""
_SCALED = "η̃·t·L"
_TOO_SHORT = "The run is too short to tell the rate."
_FIT_PEN = 2
_LONGEST_SIDE = 180  # In characters of LaTeX.
_SIGNS = {"<=": "≤", "<": "<", "==": "="}
_PLACES = {2: ("left side", "right side"), 3: ("left side", "middle", "right side")}
_LINE_WIDTH = 0.012  # Of the plot's height.


class Bounds:
    """The bounds of some results' claims. Each has one pen in every plot, which claims with its formula share."""

    def __init__(self, results: Iterable[Judgement] = ()) -> None:
        self._by_name = {bound.name: bound for result in results for bound in risk_bounds(result.claim)}
        formulas = dict.fromkeys(bound.formula for bound in self._by_name.values())
        self._places = {formula: place for place, formula in enumerate(formulas)}

    def pen(self, bound: RiskBound) -> int:
        return _FIRST_PEN + self._places.get(bound.formula, 0) % (PENS - _FIRST_PEN)

    def on(self, run: RunSummary) -> dict[RiskBound, Series]:
        """The bounds that a run has. Of those that coincide on it, only the first claim's is kept."""
        found: dict[RiskBound, Series] = {}
        for name, bound in self._by_name.items():
            curve = run.bounds.get(name)
            if curve and not any(_coincide(curve, series.curve) for series in found.values()):
                label = f"{'upper' if bound.is_upper else 'lower'} bound{'' if bound.risk == L else ' on the mean'}"
                found[bound] = Series(label, curve, self.pen(bound), claim_id=bound.claim_id)
        return found


def _coincide(one: Curve, other: Curve) -> bool:
    return np.array_equal(one.steps, other.steps) and np.allclose(one.high, other.high, 0, 1e-6, equal_nan=True)


def risk_plot(run: RunSummary, paper: Paper, bounds: Bounds) -> Plot | None:
    """A run's risk against its bounds, with the thresholds and the marks."""
    series = _measured(run, {"risk": "risk L", "mean risk": "mean risk so far"})
    in_order = sorted((step, name) for name, step in run.marks.items() if np.isfinite(step))
    meanings = {LAST_RISE: _LAST_RISE_MEANS} | {mark.name: mark.meaning for mark in paper.marks}
    key = {
        label(paper, name): ": ".join(filter(None, (f"step {step_text(step)}", meanings.get(name))))
        for step, name in in_order
    }
    levels = {label(paper, name): level for name, level in run.levels.items()}
    key |= {name: "not met" for name in levels if name not in key}
    caption = []
    if levels:
        lines = "lines are the thresholds" if len(levels) > 1 else "line is the threshold"
        caption.append(f"The level {lines} of {listed(levels)}.")
        if series and (least := np.nanmin(series[0].curve.low)) < min(levels.values()) - _PLUNGE:
            series[0] = _cut_off(series[0], min(levels.values()) - _HEADROOM)
            caption.append(f"The risk falls off the scale, to below {power_of_ten(int(least // 1) + 1)}.")
    drawn, off_scale = _within_reach(list(bounds.on(run).values()), series)
    marks = {label(paper, name): step for step, name in in_order}
    title = "The risk against its bounds" if drawn else "The risk"
    said = " ".join([*caption, off_scale]).strip()
    return plot(title, [*series, *drawn], said, y_label="risk", marks=marks, levels=levels, key=key)


def _cut_off(series: Series, floor: float) -> Series:
    """The series as far as its first value below the floor, which is drawn there."""
    curve, end = series.curve, int(np.argmax(series.curve.low < floor)) + 1
    low, high = (np.maximum(edge[:end], floor) for edge in (curve.low, curve.high))
    return series._replace(curve=Curve(curve.steps[:end], low, high, curve.logarithmic))


def _measured(run: RunSummary, labels: dict[str, str]) -> list[Series]:
    """Those of the named curves that the run has, with their labels."""
    return [
        Series(text, run.curves[name], pen) for pen, (name, text) in enumerate(labels.items()) if name in run.curves
    ]


def _within_reach(bounds: list[Series], series: list[Series]) -> tuple[list[Series], str]:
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


def risk_text(log10: float) -> str:
    """A risk that may not fit a float."""
    return number(10**log10, 3) if abs(log10) < 300 else power_of_ten(round(log10))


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


def small_plots(run: RunSummary, paper: Paper, bounds: Bounds) -> list[Plot]:
    """The plots beside that of the risk: its fitted rate, η̃·t·L, the norm, the margin and the paper's own."""
    own = [curves for curves in paper.curves if run.curves.keys() & curves.formulas.keys() - MARGIN.formulas.keys()]
    has_margin = any(curves.formulas.keys() & MARGIN.formulas.keys() for curves in own)
    fits = {fit.quantity: fit for fit in run.fits}
    plots = (
        *_risk_rate_plots(run, fits.get("risk")),
        scaled_plot(run, paper, bounds),
        _norm_plot(run, fits.get("norm")),
        *(_curves_plot(run, paper, curves) for curves in (own if has_margin else [MARGIN, *own])),
    )
    return [figure for figure in plots if figure]


def scaled_plot(run: RunSummary, paper: Paper, bounds: Bounds) -> Plot | None:
    """η̃·t·L in the stable phase, between the tightest bounds on L, which are scaled likewise."""
    series = _measured(run, {"scaled risk": _SCALED})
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
    drawn, off_scale = _within_reach(tightest, series)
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


def _risk_rate_plots(run: RunSummary, fit: Fit | None) -> list[Plot | None]:
    """The risk with its fit and, if the exponent is not −1, the quantity that sets it."""
    if fit is None or fit.value is None or not np.isfinite(fit.value):
        return []
    steps = _across(fit)
    with np.errstate(all="ignore"):
        logs = np.log10(fit.scale) + fit.value * np.log10(steps + fit.offset)
    series = [*_measured(run, {"risk": "risk L"}), Series("fit", Curve(steps, logs, logs, True), _FIT_PEN)]
    plots = [plot("The rate of the risk", series, fitted(fit), y_label="risk L", y_scale="log", window=fit.window)]
    if why := why_not_minus_one(fit):
        gain = [each._replace(curve=each.curve.since(fit.window[0])) for each in _measured(run, {GAIN: GAIN})]
        plots.append(plot("Why the exponent is not −1", gain, why, y_label="η̃‖∇L‖²/L²"))
    return plots


def _norm_plot(run: RunSummary, fit: Fit | None) -> Plot | None:
    """The norm, with its fit if it has one."""
    series = _measured(run, {"norm": "norm r"})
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


def _curves_plot(run: RunSummary, paper: Paper, curves: Curves) -> Plot | None:
    """The plot of some curves. It starts at their mark if they move after it, as earlier swings flatten the rest."""
    series = _measured(run, {name: curves.labels.get(name, name) for name in curves.formulas})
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


def claim_plot(result: Judgement, bounds: Bounds) -> Plot | None:
    """The plot of a result's trace, unless that shows nothing, or is of another inequality than one that failed."""
    claim, trace = result.claim, result.trace
    if trace is None or not clarity(trace):
        return None
    shown = claim.conclusions[trace.conclusion : trace.conclusion + len(trace.sides) - 1]
    if result.violations and not any(failed_conclusion(claim, violation) in shown for violation in result.violations):
        return None
    sides = [shown[0].lhs, *(relation.rhs for relation in shown)]
    pens, signs = _pens(claim, sides, bounds), ["", *(_SIGNS[relation.rel_op] for relation in shown)]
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
    title = f"{_name(claim, trace.conclusion, len(shown))} on the run “{trace.scenario}”"
    return plot(title, series, " ".join(caption), y_label="value of each side", y_scale=_scale(trace), marks=marks)


def _typeset(side: Basic) -> str:
    """A side in LaTeX, unless it is too long for a legend."""
    return "" if len(text := latex(side)) > _LONGEST_SIDE else text


def _name(claim: Claim, position: int, count: int) -> str:
    if count > 1:
        return "Both inequalities"
    return f"Inequality {position + 1} of {len(claim.conclusions)}" if claim.conclusions[1:] else "Both sides"


def _pens(claim: Claim, sides: list[Basic], bounds: Bounds) -> list[int]:
    """The pen of each side. The risk, its mean and a bound on them have those of the runs' plots."""
    pens: dict[Basic, int] = {}
    for bound in risk_bounds(claim):
        if bound.other in sides:
            pens |= {bound.other: bounds.pen(bound), bound.factor * bound.risk: int(bound.risk == mean_L)}
    is_lower_bound = is_fixed(sides[0])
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

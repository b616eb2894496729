"""The picture of a run: thinned curves, the steps at which its phase changed, and fitted rates. It decides nothing."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bounds.arithmetic import Missing, Scope, Wide
from bounds.arrays import Floats, Steps
from bounds.credit import credited
from bounds.descent.vocabulary import L, t
from bounds.source import GAIN, LAST_RISE, OF_ANY_RUN, Paper
from bounds.symbols.operators import change, first
from bounds.symbols.quantity import parts
from bounds.text import listed
from verify.checker.closeness import Buckets
from verify.checker.exact.decision import is_at_rest
from verify.checker.folds import Folds, by_step
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Recorded, Rows
from verify.checker.setting import Setting
from verify.checker.tally import Tally
from verify.results.run_summary import Fit, RunSummary

_DECADES = 4  # A fit takes at most the last so many.
_POINTS = 200
_RISES = change(L) > 0


class Summary:
    """Gathers the `RunSummary` of one run, record by record.

    It has the paper's marks and curves only if the run meets the paper's standing assumptions.
    """

    def __init__(self, paper: Paper, setting: Setting, name: str, description: str) -> None:
        self.paper, self.setting, self.name, self.description = paper, setting, name, description
        applies = not any(map(setting.unmet, paper.standing))
        self._marks = [mark for mark in paper.marks if applies and not any(map(setting.unmet, mark.given))]
        plots = (*OF_ANY_RUN, *(paper.curves if applies else ()))
        self._formulas = {name: setting.as_given(expr) for plot in plots for name, expr in plot.formulas.items()}
        if setting.dynamics.rate is not None:  # Scaling by the stepsize shows a rate only while that is constant.
            del self._formulas["scaled risk"]
        self.buckets = {name: Buckets(plot.logarithmic) for plot in plots for name in plot.formulas}
        steps = (first(mark.at, t) if mark.is_condition else mark.at for mark in self._marks)
        self.parts = parts(*self._formulas.values(), *steps)
        self.marks: dict[str, float] = {}
        self.notes = _opening_notes(setting) if isinstance(setting, ProblemSetting) else []
        self.last = 0
        self._pending: Wide | None = None
        """The risk at the latest step, if it may rise from there."""
        self._last_tie = 0
        """The latest step at which rounding hides whether the risk rose."""
        self._samples: list[Floats] = []

    def add(self, blocks: Recorded) -> None:
        single, middles = blocks.steps >= 0, {}
        steps = blocks.steps[single]
        self.last = int(steps[-1])
        with blocks.arithmetic.active():
            for name, expr in self._formulas.items():
                with suppress(Missing):
                    value = by_step(blocks.arithmetic, blocks.value(expr), len(single))
                    lo, hi = value.log10() if self.buckets[name].logarithmic else value.ends()
                    lo, hi = lo.min(axis=1), hi.max(axis=1)
                    middles[name] = (lo + hi)[single] / 2
                    if name == GAIN:  # ‖∇L‖ is the middle of its bounds, which are far apart at a huge stepsize.
                        middles[name] += 2 * np.log10(np.cosh((hi - lo)[single] * np.log(10) / 4))
                    self.buckets[name].add(steps, middles[name], middles[name])
                    if name in ("risk", "norm"):  # These are recorded, so a block's interval is their true range.
                        self.buckets[name].add(blocks.record.steps[blocks.rows.starts], lo, hi)
        unknown = np.full(len(steps), np.nan)
        self._samples.append(np.stack([steps, *(middles.get(name, unknown) for name in ("risk", GAIN, "norm"))]))
        with suppress(Missing):
            self._find_rises(blocks)
        for mark in self._marks:
            if not mark.is_condition and not np.isfinite(self.marks.get(mark.name, np.nan)):
                with suppress(Missing):
                    self.marks[mark.name] = 10**size if (size := _log10(blocks.value(mark.at))) < 308 else np.inf

    def _find_rises(self, blocks: Recorded) -> None:
        """Compare the risks of the stored iterates. The increment of an exact step is far too blurred at a large η."""
        steps = blocks.record.steps

        def risk(rows: Steps) -> Wide:
            value: Wide = Recorded(blocks.constants, blocks.record, Rows(rows), blocks.folds).value(L)
            return value

        def compare(before: Wide, after: Wide, at: Steps) -> None:
            with blocks.arithmetic.active():
                falls = blocks.arithmetic.less_equal(after, before)
            if len(rises := at[falls.no.ravel()]):
                self.marks[LAST_RISE] = float(rises[-1])
            self._last_tie = int(at[falls.unknown.ravel()].max(initial=self._last_tie))

        # The first and the last block are single steps, and the step from the last is the next record's to show.
        may_rise = ~blocks.truth(_RISES).no.ravel()
        if self._pending is not None:
            compare(self._pending, blocks.value(L)[:1], steps[:1])
        self._pending = blocks.value(L)[-1:] if may_rise[-1] else None
        if may_rise[:-1].any():
            rows = blocks.opened(np.append(may_rise[:-1], False)).rows.starts
            compare(risk(rows), risk(rows + 1), steps[rows + 1])

    def finish(self, folds: Folds, constants: Scope, tallies: Iterable[Tally], partial: bool) -> RunSummary:
        marks, levels = dict(self.marks), {}
        for mark in self._marks:
            if mark.level is not None:
                with suppress(Missing):
                    levels[mark.name] = _log10(constants.value(mark.level))
            if mark.at in folds.first_met:
                marks[mark.name] = float(folds.first_met[mark.at])
        marks = {name: step for name, step in marks.items() if np.isfinite(step)}
        stable = next((marks.get(mark.name) for mark in self._marks if mark.stable), None)
        notes = [*self.notes, *unmet_assumptions(self.paper, self.setting)]
        if (rise := marks.get(LAST_RISE, np.inf)) < self._last_tie:
            notes.append(f"After step {rise:,.0f}, any rise of the risk is too small to tell from rounding.")
        if assumed := sorted(constant.name for constant in self.setting.assumed):
            notes.append(f"Assumed, not proved: {', '.join(assumed)}.")
        curves = {name: buckets.curve() for name, buckets in self.buckets.items()}
        return RunSummary(
            self.name,
            self.description,
            self.last,
            facts=self.setting.facts,
            curves={name: curve for name, curve in curves.items() if len(curve.steps)},
            bounds={name: curve for tally in tallies for name, curve in tally.risk_bounds.curves().items()},
            marks=marks,
            levels={name: level for name, level in levels.items() if np.isfinite(level)},
            fits=() if stable is None else _fit_rates(np.hstack(self._samples), int(min(stable, self.last))),
            notes=tuple(notes),
            partial=partial,
        )


def _opening_notes(setting: ProblemSetting) -> list[str]:
    notes = list(setting.problem.data.notes)
    if setting.is_rescaled:
        notes.append(f"For the paper’s claims, {setting.change_of_variables}.")
    if setting.skips_the_margin:
        notes.append("The data’s margin was not sought, as nothing that was asked for needs it.")
    if is_at_rest(setting):
        notes.append("The gradient is 0 at the start, so exact descent stays there. Only rounding can move it.")
    return notes


def unmet_assumptions(paper: Paper, setting: Setting) -> list[str]:
    """A sentence for each reason for which some of the paper's assumptions fail."""
    failing: dict[str, list[str]] = {}
    for assumption in paper.assumptions:
        is_open = isinstance(setting, ProblemSetting) and setting.is_open(assumption)
        if not is_open and (reason := setting.unmet(assumption)):
            failing.setdefault(reason, []).append(credited(assumption, paper))
    return [
        f"Premises {listed(names)} are not met: {reason}." if names[1:] else f"Premise {names[0]} is not met: {reason}."
        for reason, names in failing.items()
    ]


def _log10(value: Wide) -> float:
    with np.errstate(all="ignore"):
        return float(value.log10()[1].ravel()[-1])


def _fit_rates(samples: Floats, stable: int) -> tuple[Fit, Fit]:
    """The rates of the risk and of the norm, fitted from step `stable` on.

    The `samples` are t, log10 L, log10 of the gain η̃‖∇L‖²/L², which a small step adds to 1/L, and the norm.
    """
    steps, log_risk, log_gain, norm = samples
    rows = _spread(steps, max(stable + 1, steps[-1] / 10**_DECADES))
    t = steps[rows]
    if len(t) < 20 or t[-1] < 10 * t[0] or not log_risk[rows[0]] - log_risk[-1] >= 1:
        return Fit("risk"), Fit("norm")
    risk = _power_law(t, log_risk[rows])
    predicted = _following(steps, log_risk, log_gain, rows)
    if np.isfinite(predicted + log_gain[rows]).all() and np.ptp(predicted) > 1e-3:
        gains = tuple((10 ** log_gain[rows[[0, -1]]]).tolist())
        risk = replace(risk, predicted=_power_law(t, predicted).value, gains=gains)
    # The norm follows log(t + offset), which is log t once t is well past the offset.
    rows = _spread(steps, max(t[0], 10 * abs(risk.offset)))
    t, norm = steps[rows], norm[rows]
    if len(t) < 20 or t[-1] < 10 * t[0] or np.isnan(norm).any():
        return risk, Fit("norm")
    slope, intercept, spread = _line(np.log(t), norm)
    return risk, Fit("norm", slope, spread, (int(t[0]), int(t[-1])), offset=intercept)


def _power_law(t: Floats, log_risk: Floats) -> Fit:
    """The risk as a power of t plus an offset.

    1/L is about affine in t, with an intercept that the oscillating phase sets. So a plain log-log slope would be far
    from −1 on a true 1/t run.
    """
    offset = _best_offset(t, log_risk)
    slope, intercept, spread = _line(np.log10(t + offset), log_risk)
    return Fit("risk", slope, spread, (int(t[0]), int(t[-1])), float(10 ** min(intercept, 300)), offset)


@np.errstate(all="ignore")
def _following(steps: Floats, log_risk: Floats, log_gain: Floats, rows: Steps) -> Floats:
    """At `rows`, log10 of a risk that starts as the run's, and whose inverse then grows by the gain at each step."""
    start = rows[0]
    growth = np.cumsum(10 ** (log_gain[start:-1] + log_risk[start]) * np.diff(steps[start:]))
    return np.asarray(log_risk[start] - np.log10(1 + np.append(0, growth))[rows - start])


def _spread(steps: Floats, start: float) -> Steps:
    """Rows from `start` on, evenly spaced in log t."""
    if start >= steps[-1]:
        return np.arange(0)
    targets = np.geomspace(start, steps[-1], _POINTS)
    return np.unique(np.append(np.searchsorted(steps, targets[1:-1]), [np.searchsorted(steps, start), len(steps) - 1]))


def _best_offset(t: Floats, log_risk: Floats) -> float:
    """The t₀ for which log L is most nearly affine in log(t + t₀)."""
    lo, hi = t[0] / 1000, t[-1] * 10
    for _ in range(3):
        origins = np.geomspace(lo, hi, 60)
        misfits = [1 - np.corrcoef(np.log(t - t[0] + origin), log_risk)[0, 1] ** 2 for origin in origins]
        best = int(np.argmin(misfits))
        lo, hi = origins[max(best - 1, 0)], origins[min(best + 1, len(origins) - 1)]
    return float(origins[best] - t[0])


def _line(x: Floats, y: Floats) -> tuple[float, float, float]:
    """The slope of a fitted line, its intercept, and how much it bends.

    The residuals are smooth, not noise, so that is how far the slope of any third of the window strays from the whole.
    """
    slope, intercept = np.polyfit(x, y, 1)
    thirds = (np.polyfit(*part, 1)[0] for part in zip(np.array_split(x, 3), np.array_split(y, 3), strict=True))
    return float(slope), float(intercept), float(max(abs(third - slope) for third in thirds))

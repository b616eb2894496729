"""Fitted rates of the stable phase. They describe a run, and decide no verdict."""

from dataclasses import replace

import numpy as np

from bounds.arrays import Floats, Steps
from verify.results.run_summary import Fit

_DECADES = 4  # A fit takes at most the last so many.
_POINTS = 200


def fit_rates(steps: Floats, log_risk: Floats, log_gain: Floats, norm: Floats, stable: int) -> tuple[Fit, Fit]:
    """The rates of the risk and of the norm, fitted from step `stable` on.

    `log_risk` is log10 L, and `log_gain` is log10 of η̃‖∇L‖²/L², which a small step adds to 1/L.
    """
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

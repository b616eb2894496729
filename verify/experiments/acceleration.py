"""Corollary 4.2 against Theorem 4.3, and the same comparison for a network scaled by b (Appendix D)."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from sympy import Expr, Rational

from bounds.arrays import Floats
from verify.experiments import panels, phases
from verify.experiments.bench import Bench
from verify.experiments.budgets import STEPS_PER_ETA, Comparison, budgets, compare
from verify.experiments.observations import Finding, Rule, vote
from verify.results.experiment import ExperimentResult, Line, Panel

SEEDS = 3
LARGEST_BUDGET = 100_000
SCALES = tuple(Rational(4) ** k for k in range(-2, 3))
GROWING, MONOTONE = "η grows with T", "largest monotone η"
ByScale = Mapping[Expr, Comparison]

_SETUP = (
    "The two points of Theorem 4.3, and two neurons of opposite signs with leaky softplus (c = 1/2), from w = 0. "
    f"Each of {SEEDS} seeds draws the margin γ from 0.05 to 0.099. A budget of T steps is run with η = "
    f"T/{STEPS_PER_ETA}, and with the largest η at which the risk never rises, which a grid search finds."
)
_CONSTANT = (
    "Corollary 4.2's own stepsize is far smaller and its least budget is in the tens of millions, "
    "so these runs show its rate but do not test its bound."
)


def _slope(x: Sequence[float], log_risks: Floats) -> float:
    return float(np.polyfit(np.log(x), log_risks, 1)[0]) if np.isfinite(log_risks).all() else np.nan


def _growing_slope(comparison: Comparison) -> float:
    return _slope(comparison.budgets, comparison.growing_log_risks)


def _monotone_slope(comparison: Comparison) -> float:
    """The slope of log L against log T on the monotone run.

    It is NaN if the stepsize that the search found did not stay monotone.
    """
    if phases.last_rise(comparison.monotone):
        return np.nan
    return _slope(comparison.budgets, comparison.monotone_log_risks)


def _fast(comparisons: Sequence[Comparison]) -> Finding:
    """The greatest slope of the runs whose stepsize grows with T, and whether it supports O(1/T²).

    The test is one-sided, since O(1/T²) allows any steeper fall.
    """
    slope = np.max([_growing_slope(comparison) for comparison in comparisons])
    settled = phases.settled(run for comparison in comparisons for run in comparison.growing)
    return slope, vote(slope <= -1.8, slope > -1.5) if settled else None


def _slow(comparisons: Sequence[Comparison]) -> Finding:
    slope = np.min([_monotone_slope(comparison) for comparison in comparisons])
    settled = phases.settled(comparison.monotone for comparison in comparisons)
    return slope, vote(slope >= -1.2, slope < -1.5) if settled else None


def _cost_of_small_scales(by_scale: ByScale) -> Finding:
    small = {float(b): comparison.growing[-1] for b, comparison in by_scale.items() if b <= 1}
    exponent = _slope(list(small), np.array([run.log_risk[-1] for run in small.values()]))
    return exponent, exponent >= -3 if phases.settled(small.values()) else None


_SLOPE = "slope of log L against log T"
_STEEP = "For: −1.8 or less. Against: above −1.5. Undecided: between, or a run has not settled."
_SHALLOW = "For: −1.2 or more. Against: below −1.5. Undecided: between, or a run has not settled."
FAST: Rule[Comparison] = Rule(
    "growing-stepsize",
    "With a stepsize proportional to T, the final risk is O(1/T²) (Corollary 4.2).",
    _SLOPE,
    _STEEP,
    lambda comparison: _fast([comparison]),
)
SLOW: Rule[Comparison] = Rule(
    "monotone-stepsize",
    "With a stepsize at which the risk never rises, it falls no faster than 1/T (Theorem 4.3).",
    _SLOPE,
    _SHALLOW,
    lambda comparison: _slow([comparison]),
)
FAST_WHEN_SCALED: Rule[ByScale] = Rule(
    "large-scale",
    "Every scale b ≥ 1 gives the same 1/T² acceleration.",
    f"greatest {_SLOPE}, over b ≥ 1",
    _STEEP,
    lambda by_scale: _fast([comparison for b, comparison in by_scale.items() if b >= 1]),
)
SMALL_SCALES: Rule[ByScale] = Rule(
    "small-scale",
    "For b < 1 the final risk is O(b⁻³/T²).",
    "slope of log L against log b at the largest T, over b ≤ 1",
    "For: −3 or more. Against: less. Undecided: a run has not settled.",
    _cost_of_small_scales,
)
SLOW_WHEN_SCALED: Rule[ByScale] = Rule(
    "monotone-stepsize",
    "At any scale, a stepsize at which the risk never rises gives only 1/T (Theorem 4.3, rescaled).",
    f"least {_SLOPE}, over every b",
    _SHALLOW,
    lambda by_scale: _slow(list(by_scale.values())),
)


def acceleration(bench: Bench) -> ExperimentResult:
    """Measure how the final risk falls with the budget T, for a growing stepsize and for a monotone one."""
    lengths = budgets(bench.steps or LARGEST_BUDGET, 5)
    bench.expect(SEEDS * (sum(lengths) + lengths[-1]))
    found = {seed: compare(bench, seed, lengths) for seed in bench.seeds(SEEDS)}
    lines: list[Line] = []
    for seed, comparison in found.items():
        for label, power, log_risks in (
            (GROWING, 2, comparison.growing_log_risks),
            (MONOTONE, 1, comparison.monotone_log_risks),
        ):
            reference = np.exp(log_risks[-1]) / 2 * (lengths[-1] / np.array(lengths)) ** power
            lines.append(panels.points(label, seed, lengths, np.exp(log_risks)))
            lines.append(panels.points(f"slope −{power}", seed, lengths, reference, guide=True))
    longest = [run for comparison in found.values() for run in (comparison.growing[-1], comparison.monotone)]
    plots = (Panel("Final risk", "budget T", "L", tuple(lines)), panels.risk(longest), panels.sharpness(longest))
    bench.notes.append(_CONSTANT)
    setup = f"{_SETUP} T runs from {lengths[0]:,} to {lengths[-1]:,}. {phases.SETTLED}"
    return bench.result("The final risk against the budget", setup, [FAST(found), SLOW(found)], plots)


def rescaling(bench: Bench) -> ExperimentResult:
    """Repeat the comparison of `acceleration` with the network multiplied by each of `SCALES`."""
    lengths = budgets(bench.steps or LARGEST_BUDGET, 3)
    bench.expect(SEEDS * len(SCALES) * (sum(lengths) + lengths[-1]))
    found: dict[int, ByScale] = {
        seed: {b: compare(bench, seed, lengths, b) for b in SCALES} for seed in bench.seeds(SEEDS)
    }

    def against_b(growing: Callable[[Comparison], float], monotone: Callable[[Comparison], float]) -> tuple[Line, ...]:
        return tuple(
            panels.points(label, seed, SCALES, [value(by_scale[b]) for b in SCALES])
            for seed, by_scale in found.items()
            for label, value in ((GROWING, growing), (MONOTONE, monotone))
        )

    against_budget = tuple(
        panels.points(f"b = {b}", seed, lengths, np.exp(comparison.growing_log_risks))
        for seed, by_scale in found.items()
        for b, comparison in by_scale.items()
    )
    finals = against_b(lambda c: np.exp(c.growing_log_risks[-1]), lambda c: np.exp(c.monotone_log_risks[-1]))
    plots = (
        Panel(f"Final risk at T = {lengths[-1]:,}", "scale b", "L", finals),
        Panel("Rate in T", "scale b", _SLOPE, against_b(_growing_slope, _monotone_slope), y_scale="linear"),
        Panel("Final risk when η grows with T", "budget T", "L", against_budget),
    )
    bench.notes.append(_CONSTANT)
    setup = (
        f"{_SETUP} The network is multiplied by b = {', '.join(map(str, SCALES))}, and the first stepsize follows b "
        f"as in Appendix D. T runs from {lengths[0]:,} to {lengths[-1]:,}. {phases.SETTLED}"
    )
    judged = [rule(found) for rule in (FAST_WHEN_SCALED, SMALL_SCALES, SLOW_WHEN_SCALED)]
    return bench.result("The final risk against the network's scale", setup, judged, plots)

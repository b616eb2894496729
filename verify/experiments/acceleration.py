"""Corollary 4.2 against Theorem 4.3, and the same comparison for a network scaled by b (Appendix D).

Each measures the final risk against the budget T, with a stepsize that grows with T and with the largest monotone one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sympy import Expr, Rational, S

from bounds.activations import SOFTPLUS, leaky
from bounds.arrays import Floats
from simulations.data.built_in import two_point
from simulations.data.dataset import Dataset
from simulations.engines.stream import STAYED_ON_THE_CPU
from simulations.problem import Network
from simulations.training import two_layer
from simulations.training.history import History, Probe, TrainingRun
from simulations.training.train import train
from verify.experiments import panels, phases
from verify.experiments.bench import Bench
from verify.experiments.observations import Criterion, Finding, vote
from verify.results.experiment import ExperimentResult, Panel, PanelLine

ACTIVATION, SIGNS = leaky(SOFTPLUS), (1, -1)
STEPS_PER_ETA = 1000
SEARCH_STEPS, SEARCH_ROUNDS, SEARCH_POINTS = 200, 3, 16
SEEDS = 3
LARGEST_BUDGET = 100_000
SCALES = tuple(Rational(4) ** k for k in range(-2, 3))
GROWING, MONOTONE = "η grows with T", "largest monotone η"

_SETUP = (
    "The two points of Theorem 4.3, and two neurons of opposite signs with leaky softplus (c = 1/2), from w = 0. "
    f"Each of {SEEDS} seeds draws the margin γ from 0.05 to 0.099. A budget of T steps is run with η = "
    f"T/{STEPS_PER_ETA}, and with the largest η at which the risk never rises, which a grid search finds."
)
_FINAL, _RULES = "the risk L after T steps", "Each line is one of the two ways to choose the stepsize."
_UNTESTED_BOUND = (
    "Corollary 4.2's own stepsize is far smaller and its least budget is in the tens of millions, "
    "so these runs show its rate but do not test its bound."
)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One run for each budget with the `growing` stepsize, and one `monotone` run that serves every budget."""

    budgets: Sequence[int]
    growing: Sequence[History]
    monotone: History

    @property
    def growing_log_risks(self) -> Floats:
        return np.array([history.log_risk[-1] for history in self.growing])

    @property
    def monotone_log_risks(self) -> Floats:
        return self.monotone.log_risk[list(self.budgets)]


ByScale = Mapping[Expr, Comparison]


def acceleration(bench: Bench) -> ExperimentResult:
    """Measure how the final risk falls with the budget T, for a growing stepsize and for a monotone one."""
    lengths = _budgets(bench.steps or LARGEST_BUDGET, 5)
    bench.expect(SEEDS * (sum(lengths) + lengths[-1]))
    found = {seed: _compare(bench, seed, lengths) for seed in bench.seeds(SEEDS)}
    lines: list[PanelLine] = []
    for seed, comparison in found.items():
        for label, power, log_risks in (
            (GROWING, 2, comparison.growing_log_risks),
            (MONOTONE, 1, comparison.monotone_log_risks),
        ):
            reference = np.exp(log_risks[-1]) / 2 * (lengths[-1] / np.array(lengths)) ** power
            lines.append(panels.points(label, seed, lengths, np.exp(log_risks)))
            lines.append(panels.points(f"slope −{power}", seed, lengths, reference, guide=True))
    longest = [run for comparison in found.values() for run in (comparison.growing[-1], comparison.monotone)]
    guides = f"{_RULES} The guides of slope −2 and −1 fall as 1/T² and 1/T, and their height means nothing."
    two_runs = "These are the two longest runs: first with the η that grows with T, then with the largest monotone one."
    plots = (
        Panel("Final risk", "budget T", "L", tuple(lines), "log", _FINAL, guides),
        replace(panels.risk(longest), legend=two_runs),
        panels.sharpness(longest),
    )
    source = "The paper has no figure of this. It predicts the two rates in Corollary 4.2 and Theorem 4.3."
    bench.notes.append(_UNTESTED_BOUND)
    setup = f"{_SETUP} T runs from {lengths[0]:,} to {lengths[-1]:,}. {phases.SETTLED}"
    return bench.result("The final risk against the budget", source, setup, [FAST(found), SLOW(found)], plots)


def rescaling(bench: Bench) -> ExperimentResult:
    """Repeat the comparison of `acceleration` with the network multiplied by each of `SCALES`."""
    lengths = _budgets(bench.steps or LARGEST_BUDGET, 3)
    bench.expect(SEEDS * len(SCALES) * (sum(lengths) + lengths[-1]))
    found: dict[int, ByScale] = {
        seed: {b: _compare(bench, seed, lengths, b) for b in SCALES} for seed in bench.seeds(SEEDS)
    }

    def against_b(
        growing: Callable[[Comparison], float], monotone: Callable[[Comparison], float]
    ) -> tuple[PanelLine, ...]:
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
    slopes, power = against_b(_growing_slope, _monotone_slope), "the power of T at which the final risk falls"
    plots = (
        Panel(f"Final risk at T = {lengths[-1]:,}", "scale b", "L", finals, "log", _FINAL, _RULES),
        Panel("Rate in T", "scale b", _SLOPE, slopes, "linear", power, f"{_RULES} −2 means 1/T², and −1 means 1/T."),
        Panel("Final risk when η grows with T", "budget T", "L", against_budget, "log", _FINAL, "Each b has a line."),
    )
    source = "The paper has no figure of this. It predicts the rates at the end of Section 4 and in Appendix D."
    bench.notes.append(_UNTESTED_BOUND)
    setup = (
        f"{_SETUP} The network is multiplied by b = {', '.join(map(str, SCALES))}, and the first stepsize follows b "
        f"as in Appendix D. T runs from {lengths[0]:,} to {lengths[-1]:,}. {phases.SETTLED}"
    )
    judged = [rule(found) for rule in (FAST_WHEN_SCALED, SMALL_SCALES, SLOW_WHEN_SCALED)]
    return bench.result("The final risk against the network's scale", source, setup, judged, plots)


def _budgets(largest: int, count: int) -> list[int]:
    """Up to `count` budgets, evenly spaced in log T over the two decades that end at `largest`."""
    return sorted({max(1, round(budget)) for budget in np.geomspace(largest / 100, largest, count)})


def draw_data(seed: int) -> Dataset:
    """The two-point data of Theorem 4.3, with a margin from 0.050 to 0.099 that the seed draws.

    The theorem fixes the start at 0, so a seed cannot draw that.
    """
    return two_point(Rational(int(np.random.default_rng(seed).integers(50, 100)), 1000))


def _compare(bench: Bench, seed: int, lengths: Sequence[int], b: Expr = S.One) -> Comparison:
    """Make one seed's runs for the budgets in `lengths`, with the network multiplied by `b`."""
    data, network = draw_data(seed), Network(ACTIVATION, SIGNS, b)
    with_sharpness = {"sharpness": Probe(two_layer.EmpiricalRisk.of(network, data).sharpness, 1.2)}
    if bench.device != "cpu" and STAYED_ON_THE_CPU not in bench.notes:
        bench.notes.append(STAYED_ON_THE_CPU)

    def run(eta: float, steps: int) -> History:
        probes = with_sharpness if (seed, steps, b) == (bench.seed, lengths[-1], 1) else {}
        label = f"η = {eta:.4g}" if b == 1 else f"η = {eta:.4g}, b = {b}"
        return bench.train(_model(data, network, [_run(label, seed, eta, probes)]), steps)[0]

    growing = [run(steps / STEPS_PER_ETA * _relative_eta(b), steps) for steps in lengths]
    return Comparison(lengths, growing, run(largest_monotone_eta(data, network), lengths[-1]))


def largest_monotone_eta(data: Dataset, network: Network) -> float:
    """The largest η on a grid, refined twice, at which the risk does not rise in the first SEARCH_STEPS steps."""
    low, high = (bound / float(network.scale) ** 2 for bound in (1.0, 1e4))
    for _ in range(SEARCH_ROUNDS):
        etas = np.geomspace(low, high, SEARCH_POINTS)
        model = _model(data, network, [_run("", 0, eta, {}) for eta in etas])
        last = max(i for i, history in enumerate(train(model, SEARCH_STEPS)[:-1]) if not phases.last_rise(history))
        low, high = etas[last], etas[last + 1]
    return float(low)


def _relative_eta(b: Expr) -> float:
    """Appendix D's η = T/(b²·K·c₂) over its value at b = 1. K grows as 1 + 4bκ, and c₂ = 8 + 4β̃/b."""
    sharp = ACTIVATION.sharp
    assert sharp and sharp.kappa and sharp.beta
    kappa, beta = sharp.kappa, sharp.beta

    def divisor(scale: Expr) -> float:
        return float(scale**2 * (1 + 4 * scale * kappa) * (8 + 4 * beta / scale))

    return divisor(S.One) / divisor(b)


def _model(data: Dataset, network: Network, runs: Sequence[TrainingRun]) -> two_layer.TwoLayer:
    """The model of these runs, on the numba engine and the CPU, whatever the device.

    Two points are far too few for a GPU. Compiling would not pay for one short run, but here many share it.
    """
    return two_layer.TwoLayer(data, network, runs, "cpu", "numba")


def _run(label: str, seed: int, eta: float, probes: dict[str, Probe]) -> TrainingRun:
    return TrainingRun(label, seed, len(SIGNS) * eta, np.zeros((len(SIGNS), 2)), probes)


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
FAST: Criterion[Comparison] = Criterion(
    "growing-stepsize",
    "With a stepsize proportional to T, the final risk is O(1/T²) (Corollary 4.2).",
    _SLOPE,
    _STEEP,
    lambda comparison: _fast([comparison]),
)
SLOW: Criterion[Comparison] = Criterion(
    "monotone-stepsize",
    "With a stepsize at which the risk never rises, it falls no faster than 1/T (Theorem 4.3).",
    _SLOPE,
    _SHALLOW,
    lambda comparison: _slow([comparison]),
)
FAST_WHEN_SCALED: Criterion[ByScale] = Criterion(
    "large-scale",
    "Every scale b ≥ 1 gives the same 1/T² acceleration.",
    f"greatest {_SLOPE}, over b ≥ 1",
    _STEEP,
    lambda by_scale: _fast([comparison for b, comparison in by_scale.items() if b >= 1]),
)
SMALL_SCALES: Criterion[ByScale] = Criterion(
    "small-scale",
    "For b < 1 the final risk is O(b⁻³/T²).",
    "slope of log L against log b at the largest T, over b ≤ 1",
    "For: −3 or more. Against: less. Undecided: a run has not settled.",
    _cost_of_small_scales,
)
SLOW_WHEN_SCALED: Criterion[ByScale] = Criterion(
    "monotone-stepsize",
    "At any scale, a stepsize at which the risk never rises gives only 1/T (Theorem 4.3, rescaled).",
    f"least {_SLOPE}, over every b",
    _SHALLOW,
    lambda by_scale: _slow(list(by_scale.values())),
)

"""The final risk against the budget T, with a stepsize that grows with T and with the largest monotone one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from bounds.activations import SOFTPLUS, leaky
from bounds.arrays import Floats
from simulations.data.built_in import two_point
from simulations.data.dataset import Dataset
from simulations.engines.choice import STAYED_ON_THE_CPU
from simulations.problem import Network
from simulations.training import two_layer
from simulations.training.history import History, Probe, Run
from simulations.training.train import train
from verify.experiments import phases
from verify.experiments.bench import Bench

ACTIVATION, SIGNS = leaky(SOFTPLUS), (1, -1)
STEPS_PER_ETA = 1000
SEARCH_STEPS, SEARCH_ROUNDS, SEARCH_POINTS = 200, 3, 16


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


def budgets(largest: int, count: int) -> list[int]:
    """Up to `count` budgets, evenly spaced in log T over the two decades that end at `largest`."""
    return sorted({max(1, round(budget)) for budget in np.geomspace(largest / 100, largest, count)})


def draw_data(seed: int) -> Dataset:
    """The two-point data of Theorem 4.3, with a margin from 0.050 to 0.099 that the seed draws.

    The theorem fixes the start at 0, so a seed cannot draw that.
    """
    return two_point(sympy.Rational(int(np.random.default_rng(seed).integers(50, 100)), 1000))


def compare(bench: Bench, seed: int, lengths: Sequence[int], b: sympy.Expr = sympy.S.One) -> Comparison:
    """Make one seed's runs for the budgets in `lengths`, with the network multiplied by `b`."""
    data, network = draw_data(seed), Network(ACTIVATION, SIGNS, b)
    with_sharpness = {"sharpness": Probe(two_layer.Gauge(network, data).sharpness, 1.2)}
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


def _relative_eta(b: sympy.Expr) -> float:
    """Appendix D's η = T/(b²·K·c₂) over its value at b = 1. K grows as 1 + 4bκ, and c₂ = 8 + 4β̃/b."""
    sharp = ACTIVATION.sharp
    assert sharp and sharp.kappa and sharp.beta
    kappa, beta = sharp.kappa, sharp.beta

    def divisor(scale: sympy.Expr) -> float:
        return float(scale**2 * (1 + 4 * scale * kappa) * (8 + 4 * beta / scale))

    return divisor(sympy.S.One) / divisor(b)


def _model(data: Dataset, network: Network, runs: Sequence[Run]) -> two_layer.TwoLayer:
    """The model of these runs, on the numba engine and the CPU, whatever the device.

    Two points are far too few for a GPU. Compiling would not pay for one short run, but here many share it.
    """
    return two_layer.TwoLayer(data, network, runs, "cpu", "numba")


def _run(label: str, seed: int, eta: float, probes: dict[str, Probe]) -> Run:
    return Run(label, seed, len(SIGNS) * eta, np.zeros((len(SIGNS), 2)), probes)

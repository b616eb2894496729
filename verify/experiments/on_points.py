"""Figures 2(a–c) and 4, which train on a handful of points."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from bounds.activations import SOFTPLUS, Activation, leaky, z
from simulations.data import built_in
from simulations.data.dataset import Dataset
from simulations.problem import Network, balanced
from simulations.training import two_layer
from simulations.training.history import History, Probe, TrainingRun
from verify.experiments import observations, panels, phases
from verify.experiments.bench import Bench
from verify.results.experiment import ExperimentResult

SEEDS = 10
_SEEDS_TEXT = f"Each of {SEEDS} seeds draws an N(0, 1) start. {phases.SETTLED}"


def fig_2_xor(bench: Bench) -> ExperimentResult:
    """Figure 2(a–c): a two-layer network's risk, rate and margin on XOR, at three stepsizes."""
    network, steps = Network(leaky(SOFTPLUS), balanced(20)), bench.steps or 10_000
    stepsizes = {f"η = {eta}": network.width * eta for eta in (10, 30, 100)}
    every = _train(bench, built_in.xor(), network, stepsizes, steps, {})
    setup = (
        "The points (±1, ±1), labelled by their product. A two-layer network of width 20 with balanced signs and "
        f"leaky softplus (c = 1/2). η = 10, 30 and 100, for {steps:,} steps. {_SEEDS_TEXT}"
    )
    judged = [rule(_by_seed(every)) for rule in observations.FIGURE_2]
    source = (
        "Section 5 of the paper shows the risk in Figure 2(a), its rate in 2(b) and the normalised margin in 2(c). "
        "The other panels are ours, and we chose the stepsizes and the starts."
    )
    return bench.result("A two-layer network on XOR", source, setup, judged, panels.figure_2(every))


def fig_4(bench: Bench) -> ExperimentResult:
    """Figure 4: a network's margin, against the margin of each of its two neurons."""
    data, steps = built_in.fig4(), bench.steps or 20_000
    network = Network(Activation("(z + softplus(z))/2", (z + SOFTPLUS.expr) / 2), (1, -1))
    probes = {"neurons": Probe(partial(two_layer.neuron_margins, network, data), 1.01)}
    every = _train(bench, data, network, {"η̃ = 3": 3}, steps, probes)
    setup = (
        "Five points in three dimensions, whose largest margin is 0.05. Two neurons of opposite signs with "
        f"φ(z) = (z + softplus z)/2. η̃ = 3, for {steps:,} steps. {_SEEDS_TEXT}"
    )
    judged = [rule(_by_seed(every)) for rule in (observations.NEURONS_NEGATIVE, observations.TURNS_POSITIVE)]
    plots = (panels.risk(every), panels.margin(every), panels.neuron_margins(every), panels.sharpness(every))
    source = (
        "Appendix E of the paper shows the risk and the margins in Figure 4. The panel of the sharpness is ours, and "
        "we chose the starts."
    )
    return bench.result("The margins of a network and of its neurons", source, setup, judged, plots)


def _train(
    bench: Bench,
    data: Dataset,
    network: Network,
    stepsizes: Mapping[str, float],
    steps: int,
    probes: Mapping[str, Probe],
) -> list[History]:
    # A handful of points are measured sooner on the CPU, whatever the device.
    with_sharpness = {**probes, "sharpness": Probe(two_layer.EmpiricalRisk.of(network, data).sharpness, 1.1)}
    runs = []
    for seed in bench.seeds(SEEDS):
        start = np.random.default_rng(seed).standard_normal((network.width, data.d))
        chosen = with_sharpness if seed == bench.seed else probes
        runs += [TrainingRun(label, seed, stepsize, start, chosen) for label, stepsize in stepsizes.items()]
    bench.expect(steps)
    histories = bench.train(two_layer.TwoLayer(data, network, runs, bench.device), steps)
    bench.notes += phases.unsettled(histories)
    return histories


def _by_seed(histories: list[History]) -> dict[int, observations.Runs]:
    seeds = dict.fromkeys(history.run.seed for history in histories)
    return {seed: [history for history in histories if history.run.seed == seed] for seed in seeds}

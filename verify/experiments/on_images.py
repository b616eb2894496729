"""Figures 1, 2(d–f) and 3, which train on CIFAR-10."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from bounds.activations import SOFTPLUS, leaky
from bounds.text import listed
from simulations.data.dataset import Dataset
from simulations.engines.program import NUMPY, Library
from simulations.problem import Network, balanced
from simulations.training import cifar
from simulations.training.history import History, Probe, TrainingRun
from simulations.training.train import NEVER, Checkpoint, EarlyStop, Trainable, probing, seconds_per_step
from simulations.training.two_layer import EmpiricalRisk, TwoLayer
from verify.experiments import observations, panels, phases
from verify.experiments.bench import Bench
from verify.results.experiment import ExperimentResult

SEEDS = 3
IMAGES, FULL_IMAGES = 500, 6000
TOO_FEW_STEPS = 20_000  # At full size, a two-layer run was seen to oscillate still after these.
LENGTHS = (2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000)
"""The steps at which runs that go on until they have settled may end. The last is their cap."""

HIDDEN, MLP_STEPSIZES = (200, 200, 200), (0.005, 0.2)
NETWORK, ETAS = Network(leaky(SOFTPLUS), balanced(40)), (1_000, 10_000, 100_000)
ACCURACY_RATIO, SHARPNESS_RATIO, SHARPNESS_COST = 1.1, 1.4, 18  # Of the two-layer network's probes.
_OURS = "The other panels are ours, and we chose the stepsizes, the starts and the scaling of the images."


@dataclass(frozen=True)
class _Kind:
    """A kind of model to train on images, with the length of its runs.

    One that is `slow_to_settle` needs far more than its `full_steps` at full size, which only a GPU can give it.
    There a seed's margin and checks take about as long as `overhead` steps. `identity` is saved in its checkpoints,
    which resume only if it is the same.
    """

    name: str
    identity: str
    build: Callable[[cifar.Images, int, int, bool, str], Trainable]
    steps: int
    full_steps: int
    slow_to_settle: bool
    overhead: int
    description: str


def _mlp(images: cifar.Images, n: int, seed: int, sharpness: bool, device: str) -> Trainable:
    """Figure 1's MLP on n standardised images, with a run for each of MLP_STEPSIZES."""
    from simulations.training.mlp import Mlp

    rng = np.random.default_rng(seed)
    sample = cifar.Sample.draw(images, n, rng).standardised()
    return Mlp(sample, HIDDEN, MLP_STEPSIZES, seed, rng, sharpness=sharpness, device=device)


def _two_layer(images: cifar.Images, n: int, seed: int, sharpness: bool, device: str) -> TwoLayer:
    """The two-layer network on n images in the unit ball, with a run for each of ETAS."""
    rng = np.random.default_rng(seed)
    sample = cifar.Sample.draw(images, n, rng).in_unit_ball()
    data, test = Dataset(images.name, sample.x, sample.y), Dataset(images.name, sample.test_x, sample.test_y)
    start = rng.standard_normal((NETWORK.width, data.d)) / np.sqrt(data.d)
    library = NUMPY if device == "cpu" else Library.torch(device)  # torch takes seconds to load.
    probes = {"accuracy": Probe(EmpiricalRisk.of(NETWORK, test, library).accuracy, ACCURACY_RATIO)}
    if sharpness:
        probes["sharpness"] = Probe(EmpiricalRisk.of(NETWORK, data, library).sharpness, SHARPNESS_RATIO, SHARPNESS_COST)
    runs = [TrainingRun(f"η = {eta:,}", seed, NETWORK.width * eta, start, probes) for eta in ETAS]
    return TwoLayer(data, NETWORK, runs, device)


_MLP = _Kind(
    "mlp",
    f"GELU, hidden widths {HIDDEN}, stepsizes {MLP_STEPSIZES}",
    _mlp,
    steps=1500,
    full_steps=2000,
    slow_to_settle=False,
    overhead=0,
    description="each colour channel standardised. An MLP with biases, three hidden layers of width 200 and GELU, "
    "from torch's default start, in float32. η̃ = 0.005 and 0.2.",
)
_TWO_LAYER = _Kind(
    "two-layer",
    f"{NETWORK.activation.name}, width {NETWORK.width}, eta {ETAS}",
    _two_layer,
    steps=3000,
    full_steps=1200,
    slow_to_settle=True,
    overhead=170,
    description="less their mean and divided by the largest norm. A two-layer network of width 40 with balanced "
    "signs and leaky softplus (c = 1/2), from an N(0, 1/d) start. η = 10³, 10⁴ and 10⁵.",
)


def fig_1(bench: Bench) -> ExperimentResult:
    """Figure 1: an MLP's risk, margin and test accuracy, with a small stepsize and a large one."""
    runs, name, setup = _train(bench, _MLP)
    every = [*chain(*runs.values())]
    unmet = "the paper's Assumption 1, of a Lipschitz, smooth and nearly homogeneous predictor"
    bench.notes.append(f"No claim is checked here: the MLP does not meet {unmet}.")
    rules = (
        observations.OSCILLATES,
        observations.ONLY_DESCENDS,
        observations.LARGE_MARGIN_RISES,
        observations.SMALL_MARGIN_RISES,
        observations.TESTS_BETTER,
    )
    plots = (panels.risk(every), panels.margin(every, 4), *panels.stable_margin(every, 4), panels.accuracy(every))
    judged = [rule(runs) for rule in rules]
    source = (
        "The paper trains on 6,000 images, and shows the risk in Figure 1(a), the normalised margin in 1(b) and the "
        "test accuracy in 1(c). The other panels are ours, and we chose the starts and the scaling of the images."
    )
    return bench.result(f"A four-layer MLP on {name}", source, setup, judged, [*plots, panels.sharpness(every)])


def fig_2_cifar(bench: Bench) -> ExperimentResult:
    """Figure 2(d–f): a two-layer network's risk, rate and margin, at three stepsizes."""
    runs, name, setup = _train(bench, _TWO_LAYER)
    every = [*chain(*runs.values())]
    judged = [rule(runs) for rule in observations.FIGURE_2]
    source = (
        "Section 5 of the paper trains on 6,000 images, and shows the risk in Figure 2(d), its rate in 2(e) and the "
        f"normalised margin in 2(f). {_OURS}"
    )
    return bench.result(f"A two-layer network on {name}", source, setup, judged, panels.figure_2(every))


def fig_3(bench: Bench) -> ExperimentResult:
    """Figure 3: a two-layer network's test accuracy, at three stepsizes."""
    runs, name, setup = _train(bench, _TWO_LAYER)
    every = [*chain(*runs.values())]
    plots = (panels.accuracy(every), panels.risk(every), panels.sharpness(every))
    source = f"Appendix E of the paper shows the test accuracy in Figure 3, for training on 6,000 images. {_OURS}"
    return bench.result(f"Test accuracy on {name}", source, setup, [observations.TESTS_BETTER(runs)], plots)


def _train(bench: Bench, kind: _Kind) -> tuple[dict[int, observations.Runs], str, str]:
    """The runs of each seed, the name of the images, and the set-up in words."""
    images = cifar.load(bench.data, bench.progress)
    n = min(FULL_IMAGES if bench.full else IMAGES, len(images.train.classes))
    seeds, folder = bench.seeds(SEEDS), bench.checkpoints
    saved = {seed: _checkpoint(folder, kind, images, n, seed) for seed in seeds} if folder else {}
    firsts = {seed: saved[seed].next_step() if saved else 0 for seed in seeds}
    steps, stop = _length(bench, kind)

    runs: dict[int, observations.Runs] = {}
    for seed in seeds:
        model = kind.build(images, n, seed, seed == bench.seed, bench.device)
        if seed == bench.seed:  # Only its runs have the sharpness, which is the one costly probe.
            work = sum(steps - first + kind.overhead for first in firsts.values() if first < steps)
            work += probing(model, steps, firsts[seed], steps)
            pace = seconds_per_step(model, steps, bench.device) if bench.full and work else 0.0
            bench.expect(work, pace, "" if stop is NEVER else ", if it runs to the cap")
        runs[seed] = bench.train(model, steps, saved.get(seed), stop, kind.overhead)

    every, lengths = [*chain(*runs.values())], {seed: runs[seed][0].steps for seed in seeds}
    if not images.is_cifar:
        bench.notes.insert(0, "These images are not CIFAR-10, so the outcomes say nothing about the paper's figure.")
    if resumed := sum(min(firsts[seed], lengths[seed]) for seed in seeds):
        note = f"{resumed / sum(lengths.values()):.0%} of the steps came from checkpoints."
        if kind is _TWO_LAYER:
            note += " No claim is checked on saved steps."
        bench.notes.append(note)
    if early := [int(h.probed["accuracy"][0][-1]) for h in every if not _tested_at_the_end(h)]:
        bench.notes.append(f"The final test accuracy is that of step {min(early):,}, the last at which it was taken.")
    bench.notes += phases.unsettled(every, phases.MORE_STEPS if stop is NEVER else "They reached the cap.")
    taken = f"{steps:,}" if stop is NEVER else "The seeds took " + listed([f"{each:,}" for each in lengths.values()])
    setup = (
        f"{n:,} training and {len(images.test.classes):,} test images from {images.name}, {kind.description} "
        f"{taken} steps. Each of {SEEDS} seeds draws its own training images and start. {phases.SETTLED}"
    )
    return runs, images.name, setup


def _checkpoint(folder: Path, kind: _Kind, images: cifar.Images, n: int, seed: int) -> Checkpoint:
    setup = {"model": kind.identity, "images": images.fingerprint, "training images": n, "seed": seed}
    return Checkpoint(folder / f"{kind.name}-seed-{seed}.npz", setup)


def _length(bench: Bench, kind: _Kind) -> tuple[int, EarlyStop]:
    """The most steps that the runs take, and where they may stop sooner. The user is told what to expect of them."""
    steps = bench.steps or (kind.full_steps if bench.full else kind.steps)
    if bench.full and kind.slow_to_settle:
        if bench.device != "cpu" and not bench.steps:
            bench.warn(
                f"A seed's runs go on until each is stable after its first tenth, up to a cap of {LENGTHS[-1]:,} steps."
            )
            return LENGTHS[-1], EarlyStop(LENGTHS, _decisive)
        if steps <= TOO_FEW_STEPS:
            bench.warn(
                f"On 6,000 CIFAR-10 images these runs need more than {TOO_FEW_STEPS:,} steps to settle, so with "
                f"{steps:,} they will not get there. With --device cuda and no --steps they go on until they have "
                f"settled, up to {LENGTHS[-1]:,} steps."
            )
    return steps, NEVER


def _decisive(histories: observations.Runs) -> bool:
    """Whether every rule can count these runs against its observation, as well as for it.

    To stop as soon as they have settled would take a lull for the end of the oscillation, and the rule on the rate
    could then only agree or abstain. How an observation comes out plays no part.
    """
    return all(phases.long_settled(h) and _tested_at_the_end(h) for h in histories)


def _tested_at_the_end(history: History) -> bool:
    """Whether the test accuracy is known at the last step. A longer run's checkpoint may lack it."""
    return bool(history.probed["accuracy"][0][-1] == history.steps)

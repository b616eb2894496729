"""Figures 1, 2(d–f) and 3, which train on CIFAR-10."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from math import ceil

from simulations.training import cifar, image_models
from simulations.training.history import History
from simulations.training.train import Model, seconds_per_step
from verify.experiments import observations, panels, phases
from verify.experiments.bench import Bench
from verify.experiments.checking import MOST_POINTS_FOR_MARGIN
from verify.results.experiment import ExperimentResult

SEEDS = 3
IMAGES, FULL_IMAGES = 500, 6000


@dataclass(frozen=True)
class _Kind:
    """A kind of model to train on images, with the length of its runs.

    At full size, the sharpness, the test accuracy and the checks take about as long as `overhead_steps` steps.
    """

    name: str
    build: Callable[[cifar.Images, int, int, bool, str], Model]
    steps: int
    full_steps: int
    overhead_steps: int
    description: str


_MLP = _Kind(
    "mlp",
    image_models.mlp,
    steps=1500,
    full_steps=500,
    overhead_steps=500,
    description="each colour channel standardised. An MLP with biases, three hidden layers of width 200 and GELU, "
    "from torch's default start, in float32. η̃ = 0.005 and 0.2.",
)
_TWO_LAYER = _Kind(
    "two-layer",
    image_models.network,
    steps=3000,
    full_steps=1200,
    overhead_steps=900,
    description="less their mean and divided by the largest norm. A two-layer network of width 40 with balanced "
    "signs and leaky softplus (c = 1/2), from an N(0, 1/d) start. η = 10³, 10⁴ and 10⁵.",
)


def fig_1(bench: Bench) -> ExperimentResult:
    """Figure 1: an MLP's risk, margin and test accuracy, with a small stepsize and a large one."""
    runs, name, setup = _train(bench, _MLP)
    every = [*chain(*runs.values())]
    bench.notes.append("No claim is checked here: the MLP does not meet Assumption 1.")
    rules = (
        observations.OSCILLATES,
        observations.ONLY_DESCENDS,
        observations.LARGE_MARGIN_RISES,
        observations.SMALL_MARGIN_RISES,
        observations.TESTS_BETTER,
    )
    plots = (panels.risk(every), panels.margin(every, 4), *panels.stable_margin(every, 4), panels.accuracy(every))
    judged = [rule(runs) for rule in rules]
    return bench.result(f"A four-layer MLP on {name}", setup, judged, [*plots, panels.sharpness(every)])


def fig_2_cifar(bench: Bench) -> ExperimentResult:
    """Figure 2(d–f): a two-layer network's risk, rate and margin, at three stepsizes."""
    runs, name, setup = _train(bench, _TWO_LAYER)
    every = [*chain(*runs.values())]
    judged = [rule(runs) for rule in observations.FIGURE_2]
    return bench.result(f"A two-layer network on {name}", setup, judged, panels.figure_2(every))


def fig_3(bench: Bench) -> ExperimentResult:
    """Figure 3: a two-layer network's test accuracy, at three stepsizes."""
    runs, name, setup = _train(bench, _TWO_LAYER)
    every = [*chain(*runs.values())]
    plots = (panels.accuracy(every), panels.risk(every), panels.sharpness(every))
    return bench.result(f"Test accuracy on {name}", setup, [observations.TESTS_BETTER(runs)], plots)


def _train(bench: Bench, kind: _Kind) -> tuple[dict[int, observations.Runs], str, str]:
    """The runs of each seed, the name of the images, and the set-up in words."""
    images = cifar.load(bench.data)
    n = min(FULL_IMAGES if bench.full else IMAGES, len(images.train.classes))
    steps = bench.steps or (kind.full_steps if bench.full else kind.steps)
    seeds, folder = bench.seeds(SEEDS), bench.checkpoints
    saved = {seed: image_models.checkpoint(folder, kind.name, images, n, seed) for seed in seeds} if folder else {}
    done = [min(saved[seed].next_step(), steps + 1) if saved else 0 for seed in seeds]
    left = sum(max(steps - first, 0) for first in done)
    work = left * (1 + kind.overhead_steps / (SEEDS * steps))

    runs: dict[int, observations.Runs] = {}
    for seed in seeds:
        model = kind.build(images, n, seed, seed == bench.seed, bench.device)
        if seed == bench.seed:
            bench.expect(left, _estimate(model, work) if bench.full and left else "")
        runs[seed] = bench.train(model, steps, saved.get(seed))

    if not images.is_cifar:
        bench.notes.append("These images are not CIFAR-10, so the outcomes say nothing about the paper's figure.")
    if kind is _TWO_LAYER and left and n > MOST_POINTS_FOR_MARGIN:
        bench.notes.append("The data's margin is not sought at this size, so claims that need it stay untested.")
    if any(done):
        note = f"{1 - left / (SEEDS * steps):.0%} of the steps came from checkpoints."
        if kind is _TWO_LAYER:
            note += " No claim is checked on saved steps."
        bench.notes.append(note)
    bench.notes += _unsettled([*chain(*runs.values())])
    setup = (
        f"{n:,} training and {len(images.test.classes):,} test images from {images.name}, {kind.description} "
        f"{steps:,} steps. Each of {SEEDS} seeds draws its own training images and start. {phases.SETTLED}"
    )
    return runs, images.name, setup


def _estimate(model: Model, steps: float) -> str:
    return f" (about {timedelta(minutes=ceil(steps * seconds_per_step(model) / 60))} in all)"


def _unsettled(histories: list[History]) -> list[str]:
    labels = [h.run.label for h in histories if phases.stable_from(h) is None]
    counts = "; ".join(f"{labels.count(label)} with {label}" for label in dict.fromkeys(labels))
    return [f"Runs that have not settled: {counts}. More --steps may decide more."] if labels else []

"""Figures 1, 2(d–f) and 3, which train on CIFAR-10."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

from bounds.text import listed
from simulations.training import cifar, image_models
from simulations.training.history import History
from simulations.training.train import NEVER, EarlyStop, Model, probing, seconds_per_step
from verify.experiments import observations, panels, phases
from verify.experiments.bench import Bench
from verify.results.experiment import ExperimentResult

SEEDS = 3
IMAGES, FULL_IMAGES = 500, 6000
TOO_FEW_STEPS = 20_000  # At full size, a two-layer run was seen to oscillate still after these.
LENGTHS = (2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000)
"""The steps at which runs that go on until they have settled may end. The last is their cap."""


@dataclass(frozen=True)
class _Kind:
    """A kind of model to train on images, with the length of its runs.

    One that is `slow_to_settle` needs far more than its `full_steps` at full size, which only a GPU can give it.
    There a seed's margin and checks take about as long as `overhead` steps.
    """

    name: str
    build: Callable[[cifar.Images, int, int, bool, str], Model]
    steps: int
    full_steps: int
    slow_to_settle: bool
    overhead: int
    description: str


_MLP = _Kind(
    "mlp",
    image_models.mlp,
    steps=1500,
    full_steps=2000,
    slow_to_settle=False,
    overhead=0,
    description="each colour channel standardised. An MLP with biases, three hidden layers of width 200 and GELU, "
    "from torch's default start, in float32. η̃ = 0.005 and 0.2.",
)
_TWO_LAYER = _Kind(
    "two-layer",
    image_models.network,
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
    images = cifar.load(bench.data, bench.progress)
    n = min(FULL_IMAGES if bench.full else IMAGES, len(images.train.classes))
    seeds, folder = bench.seeds(SEEDS), bench.checkpoints
    saved = {seed: image_models.checkpoint(folder, kind.name, images, n, seed) for seed in seeds} if folder else {}
    firsts = {seed: saved[seed].next_step() if saved else 0 for seed in seeds}
    steps, stop = _length(bench, kind)

    runs: dict[int, observations.Runs] = {}
    for seed in seeds:
        model = kind.build(images, n, seed, seed == bench.seed, bench.device)
        if seed == bench.seed:  # Only its runs have the sharpness, which is the one dear probe.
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

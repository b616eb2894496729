"""What the paper saw in its figures, and the rule that judges each seed. A seed's runs come by rising stepsize."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite, log
from typing import Generic, TypeVar

import numpy as np

from simulations.training.history import History
from verify.experiments import phases
from verify.results.experiment import Measurement, Observation

Evidence = TypeVar("Evidence")
Runs = Sequence[History]
Finding = tuple[float | None, bool | None]
"""A seed's value, and whether it supports the observation. None means that the run cannot tell."""


@dataclass(frozen=True)
class Criterion(Generic[Evidence]):
    """An observation of the paper's, with the function that judges one seed's evidence for it.

    `quantity` and `rule` say in words what `judge` measures and how it decides. Called with the evidence of every seed,
    it gives the `Observation`.
    """

    id: str
    statement: str
    quantity: str
    rule: str
    judge: Callable[[Evidence], Finding]

    def __call__(self, by_seed: dict[int, Evidence]) -> Observation:
        measurements = []
        for seed, evidence in by_seed.items():
            value, supports = self.judge(evidence)
            if value is None or not isfinite(value):
                measurements.append(Measurement(seed, None, None))
            else:
                measurements.append(Measurement(seed, float(value), None if supports is None else bool(supports)))
        return Observation(self.id, self.statement, self.quantity, self.rule, tuple(measurements))


def vote(supported: object, contradicted: object) -> bool | None:
    """True if supported, else False if contradicted, else None for undecided."""
    return True if supported else False if contradicted else None


def _oscillates_then_descends(runs: Runs) -> Finding:
    large = runs[-1]
    return phases.last_rise(large), len(phases.rises(large)) >= 2 if phases.settled([large]) else None


def _only_descends(runs: Runs) -> Finding:
    count = len(phases.rises(runs[0]))
    return count, vote(count == 0 and phases.settled(runs[:1]), count > 0)


def _margins_rise(runs: Runs, degree: int = 1) -> Finding:
    shares = [
        float(np.mean(np.diff(run.margin(degree)[first:]) > 0))
        for run in runs
        if (first := phases.stable_from(run)) is not None
    ]
    if not shares:
        return None, None
    return min(shares), vote(min(shares) >= 0.95 and len(shares) == len(runs), min(shares) < 0.95)


def _ends_lower(runs: Runs) -> Finding:
    log_ratio = np.diff([run.log_risk[-1] for run in runs]).max()
    return np.exp(min(log_ratio, 700)), log_ratio < 0 if phases.settled(runs) else None


def _levels_off(runs: Runs) -> Finding:
    end = runs[0].steps
    slopes = np.abs([1 + (run.log_risk[end] - run.log_risk[end // 2]) / log(end / (end // 2)) for run in runs])
    long_settled = [phases.long_settled(run) for run in runs]
    return slopes.max(), vote(slopes.max() <= 0.2 and phases.settled(runs), (slopes[long_settled] > 0.5).any())


def _tests_better(runs: Runs) -> Finding:
    compared = (runs[0], runs[-1])
    small, large = (run.probed["accuracy"][1][-1, 0] for run in compared)
    gain = round(100 * (large - small), 6)
    return gain, vote(gain > 1, gain <= 0) if phases.settled(compared) else None


def _neurons_stay_negative(runs: Runs) -> Finding:
    largest = runs[0].probed["neurons"][1].max()
    return largest, largest < 0 if phases.settled(runs[:1]) or largest >= 0 else None


def _turns_positive(runs: Runs) -> Finding:
    step = phases.separated_from(runs[0])
    return step if step <= runs[0].steps else None, step > 0 if phases.settled(runs[:1]) else None


_SHARE = "share of the stable phase's steps at which the margin rises"
_RISING = "For: at least 0.95. Against: less. Undecided: the run has not settled."

OSCILLATES: Criterion[Runs] = Criterion(
    "large-oscillates",
    "With the large stepsize the risk oscillates, and then descends.",
    "step of the risk's last rise, or 0 if it has none",
    "For: two rises or more. Against: fewer. Undecided: the run has not settled.",
    _oscillates_then_descends,
)
ONLY_DESCENDS: Criterion[Runs] = Criterion(
    "small-descends",
    "With the small stepsize the risk only descends.",
    "number of the risk's rises",
    "For: none, in a run that has settled. Against: any.",
    _only_descends,
)
LARGE_MARGIN_RISES: Criterion[Runs] = Criterion(
    "large-margin",
    "With the large stepsize the margin q/r⁴ rises in the stable phase.",
    _SHARE,
    _RISING,
    lambda runs: _margins_rise(runs[-1:], degree=4),
)
SMALL_MARGIN_RISES: Criterion[Runs] = Criterion(
    "small-margin",
    "With the small stepsize the margin q/r⁴ rises in the stable phase.",
    _SHARE,
    _RISING,
    lambda runs: _margins_rise(runs[:1], degree=4),
)
TESTS_BETTER: Criterion[Runs] = Criterion(
    "test-accuracy",
    "A larger stepsize tests better.",
    "final test accuracy of the largest stepsize less that of the smallest, in percentage points",
    "For: above 1. Against: 0 or less. Undecided: between, or either run has not settled.",
    _tests_better,
)
ENDS_LOWER: Criterion[Runs] = Criterion(
    "lower-risk",
    "A larger stepsize ends at a lower risk.",
    "largest ratio of a final risk to that of the next smaller stepsize",
    "For: below 1. Against: 1 or more. Undecided: a run has not settled.",
    _ends_lower,
)
LEVELS_OFF: Criterion[Runs] = Criterion(
    "rate",
    "In the end the risk L falls as 1/t, so that η̃·t·L levels off.",
    "largest absolute slope of log(η̃·t·L) against log t, between the middle and the end of a run",
    "For: at most 0.2, with every run settled. Against: above 0.5 in a run that is stable after its first tenth.",
    _levels_off,
)
MARGINS_RISE: Criterion[Runs] = Criterion(
    "margin",
    "The margin nearly always rises in the stable phase, whatever the stepsize.",
    f"least {_SHARE}",
    "For: at least 0.95, with every run settled. Against: less in a run that has settled.",
    _margins_rise,
)
NEURONS_NEGATIVE: Criterion[Runs] = Criterion(
    "neurons",
    "Each neuron's own margin stays negative.",
    "largest margin of either neuron over the run, measured whenever t has grown by 1%",
    "For: below 0 in a run that has settled. Against: 0 or more.",
    _neurons_stay_negative,
)
TURNS_POSITIVE: Criterion[Runs] = Criterion(
    "network",
    "The network's margin turns positive.",
    "step from which the margin stays positive",
    "For: a step after the start. Against: it is positive throughout. Undecided: the run has not settled.",
    _turns_positive,
)
FIGURE_2 = (ENDS_LOWER, LEVELS_OFF, MARGINS_RISE)

"""Each rule on made-up runs: it must be able to support, to contradict and to abstain."""

import numpy as np
import pytest
from sympy import Rational

from simulations.training.history import History, TrainingRun
from verify.experiments import acceleration, observations, panels
from verify.experiments.acceleration import Comparison
from verify.results.experiment import Measurement, Observation, Outcome

T = np.arange(1001.0)
FALLS, RISES = 1 / (1 + T), np.log(2 + T)
BUDGETS = [10, 100, 1000]


def run(risk=FALLS, least=RISES, norm=1 + 0 * T, **probed):
    probes = {name: (T[:1], np.array([[value]])) for name, value in probed.items()}
    return History(TrainingRun("run", 0, 1.0, np.zeros(1)), np.log(risk), least, norm, probes)


def oscillating(until):
    return FALLS * np.where(T <= until, 1 + T % 2, 1)


def comparison(growing=2.0, monotone=FALLS, factor=1.0, least=RISES):
    return Comparison(BUDGETS, [run(FALLS * factor / t**growing, least) for t in BUDGETS], run(monotone))


@pytest.mark.parametrize(
    ("rule", "evidence", "supports"),
    [
        (observations.OSCILLATES, [run(), run(oscillating(100))], True),
        (observations.OSCILLATES, [run(oscillating(100)), run()], False),
        (observations.OSCILLATES, [run(), run(oscillating(900))], None),
        (observations.OSCILLATES, [run(), run(least=-RISES)], None),
        (observations.OSCILLATES, [run(), run(oscillating(100), least=-RISES)], None),
        (observations.ONLY_DESCENDS, [run(least=-RISES), run()], None),
        (observations.ONLY_DESCENDS, [run(), run(oscillating(100))], True),
        (observations.ONLY_DESCENDS, [run(oscillating(3)), run()], False),
        (observations.ONLY_DESCENDS, [run(np.where(T < 9, FALLS, np.nan))], False),
        (observations.LARGE_MARGIN_RISES, [run(least=-RISES), run()], True),
        (observations.LARGE_MARGIN_RISES, [run(), run(norm=RISES**0.3)], False),
        (observations.SMALL_MARGIN_RISES, [run(least=RISES - 9), run()], None),
        (observations.MARGINS_RISE, [run(norm=RISES**0.3), run()], True),
        (observations.MARGINS_RISE, [run(least=FALLS), run(oscillating(900))], False),
        (observations.MARGINS_RISE, [run(), run(oscillating(900))], None),
        (observations.TESTS_BETTER, [run(accuracy=0.80), run(accuracy=0.82)], True),
        (observations.TESTS_BETTER, [run(accuracy=0.80), run(accuracy=0.80)], False),
        (observations.TESTS_BETTER, [run(accuracy=0.80), run(accuracy=0.81)], None),
        (observations.TESTS_BETTER, [run(accuracy=0.80), run(oscillating(900), accuracy=0.6)], None),
        (observations.TESTS_BETTER, [run(least=-RISES, accuracy=0.5), run(accuracy=0.8)], None),
        (observations.ENDS_LOWER, [run(), run(FALLS / 2), run(FALLS / 4)], True),
        (observations.ENDS_LOWER, [run(), run(FALLS / 4), run(FALLS / 2)], False),
        (observations.ENDS_LOWER, [run(), run(oscillating(900) / 9)], None),
        (observations.LEVELS_OFF, [run(), run(FALLS / 2)], True),
        (observations.LEVELS_OFF, [run(), run(FALLS**0.3)], False),
        (observations.LEVELS_OFF, [run(), run(FALLS**0.3, least=T - 300)], None),
        (observations.LEVELS_OFF, [run(), run(least=-RISES)], None),
        (observations.NEURONS_NEGATIVE, [run(neurons=-0.1)], True),
        (observations.NEURONS_NEGATIVE, [run(neurons=0.01)], False),
        (observations.NEURONS_NEGATIVE, [run(least=-RISES, neurons=-0.1)], None),
        (observations.TURNS_POSITIVE, [run(least=T - 300)], True),
        (observations.TURNS_POSITIVE, [run(least=T - 990)], None),
        (observations.TURNS_POSITIVE, [run()], False),
        (observations.TURNS_POSITIVE, [run(least=300 - T)], None),
        (acceleration.FAST, comparison(growing=2), True),
        (acceleration.FAST, comparison(growing=3), True),
        (acceleration.FAST, comparison(growing=1), False),
        (acceleration.FAST, comparison(growing=1, least=-RISES), None),
        (acceleration.SLOW, comparison(), True),
        (acceleration.SLOW, comparison(monotone=FALLS**2), False),
        (acceleration.SLOW, comparison(monotone=oscillating(5)), None),
        (acceleration.FAST_WHEN_SCALED, {Rational(1, 4): comparison(1), 1: comparison(), 4: comparison()}, True),
        (acceleration.FAST_WHEN_SCALED, {1: comparison(), 4: comparison(1)}, False),
        (acceleration.SMALL_SCALES, {Rational(1, 4): comparison(factor=4**2), 1: comparison()}, True),
        (acceleration.SMALL_SCALES, {Rational(1, 4): comparison(factor=4**4), 1: comparison()}, False),
        (acceleration.SLOW_WHEN_SCALED, {1: comparison(), 4: comparison(monotone=FALLS**2)}, False),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_a_rule_judges_a_seed(rule, evidence, supports):
    assert rule({0: evidence}).measurements[0].supports is supports


@pytest.mark.parametrize(
    ("votes", "outcome"),
    [
        ([True] * 3, Outcome.REPRODUCED),
        ([True] * 8 + [False, None], Outcome.REPRODUCED),
        ([False] * 3, Outcome.NOT_REPRODUCED),
        ([True, True, None], Outcome.INCONCLUSIVE),
        ([False, False, True], Outcome.INCONCLUSIVE),
        ([None] * 5, Outcome.INCONCLUSIVE),
        ([True] * 2, Outcome.INCONCLUSIVE),
        ([], Outcome.INCONCLUSIVE),
    ],
)
def test_an_outcome_needs_several_seeds_that_agree(votes, outcome):
    measurements = tuple(Measurement(seed, 1.0, vote) for seed, vote in enumerate(votes))
    assert Observation("id", "", "", "", measurements).outcome is outcome


@pytest.mark.parametrize("first", [0, 777])
def test_thinning_keeps_every_extreme(first):
    values = np.random.default_rng(0).normal(size=100_000)
    line = panels.thinned("noise", 0, values, first)
    assert len(line.x) <= panels.BUCKETS
    assert line.x[0] == first
    buckets = np.split(values, line.x[1:].astype(int) - first)
    assert line.low.tolist() == [bucket.min() for bucket in buckets]
    assert line.high.tolist() == [bucket.max() for bucket in buckets]
    assert line.high[-1] == values[-1]

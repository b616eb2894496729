"""The paper's claims on drawn problems. Each test fails if too few of its examples met the premises."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bounds.catalog import CLAIMS, select
from bounds.claim import Kind
from bounds.values.evaluate import evaluate
from simulations.data.built_in import two_point
from simulations.data.load import load
from simulations.engines import descend
from simulations.engines.chunk import Column
from simulations.problem import problem
from verify.jobs.check import check
from verify.results.result import Verdict
from verify.strategies import activations, datasets, problems, stepsizes, widths

LEAKY = {"data": datasets(separable=True, margin=0.3), "activation": activations(leaky=True)}
SPECIAL = ("sec-2/sigmoid-floor", "thm-4.3/stepsize", "thm-4.3/risk", "cor-4.2/risk", "app-D/rescaling")


def assert_hold(claims, drawn, steps, examples, least):
    held = Counter()

    @settings(max_examples=examples)
    @given(drawn)
    def run(posed):
        for result in check(posed, steps, claims):
            assert not result.violations, result.detail
            assert result.verdict is not Verdict.UNRESOLVED or "too close" in result.detail, result.detail
            assert (result.tightness or 0) <= 1
            held[result.claim.id] += result.verdict is Verdict.HELD

    run()
    assert {claim.id: held[claim.id] for claim in select(claims) if held[claim.id] < least} == {}


def of_kind(kind):
    return [claim for claim in CLAIMS.values() if claim.kind is kind and claim.id not in SPECIAL]


def test_pointwise_claims_hold_on_any_problem():
    assert_hold(of_kind(Kind.POINTWISE), problems(), steps=30, examples=60, least=5)


def test_trajectory_claims_hold_in_both_phases():
    assert_hold(of_kind(Kind.TRAJECTORY), problems(**LEAKY), steps=300, examples=40, least=10)


def test_the_stable_phase_needs_neither_separable_data_nor_a_leaky_activation():
    drawn = problems(
        data=LEAKY["data"] | st.just(load("xor")), activation=activations(leaky=False), stepsize=stepsizes(3, 1e6)
    )
    assert_hold(["thm-2.2", "lem-A.14", "lem-A.15/upper", "lem-A.15/lower"], drawn, steps=300, examples=40, least=5)


def test_a_sigmoid_network_stays_above_its_floor():
    assert_hold("sec-2/sigmoid-floor", problems(activation="sigmoid"), steps=30, examples=15, least=15)


def test_monotone_runs_on_the_two_points_are_slow():
    drawn = st.builds(
        lambda gamma, phi, m, step: problem(two_point(gamma / 1000), phi, width=m, stepsize=step, start="zero"),
        st.integers(1, 99),
        activations(leaky=True),
        widths(),
        stepsizes(),
    )
    assert_hold("thm-4.3", drawn, steps=100, examples=25, least=8)


def test_the_thresholds_against_the_raw_trajectory():
    """Without the checker: the marks are where the recorded risk first crosses, and it only falls from there."""
    met = []

    @settings(max_examples=25)
    @given(problems(**LEAKY, stepsize=stepsizes(1, 1e6)))
    def run(posed):
        (summary,) = check(posed, 300, "thm-2.2/descent").runs
        log_risk = next(descend([posed], 300))[0].rows[Column.LOG_RISK, :-1]
        sizes = {"n": posed.data.n, "m": posed.network.width, "stepsize": posed.stepsize}
        for name in ("S4", "S5"):
            threshold = evaluate(f"log(threshold_{name})", constants=posed.network.activation.sharp, **sizes)
            below = np.flatnonzero(log_risk <= float(threshold))
            assert summary.marks.get(name) == (below[0] if len(below) else None)
            if len(below):
                assert np.all(np.diff(log_risk[below[0] :]) <= 1e-12 * (1 + abs(log_risk[-1])))
                assert summary.marks.get("last rise", 0) <= below[0] <= summary.marks["tau"]
        met.append("S5" in summary.marks)

    run()
    assert sum(met) >= 10


def test_the_risk_falls_like_one_over_t_and_the_norm_grows_like_log_t():
    fitted = []

    @settings(max_examples=12)
    @given(problems(data=LEAKY["data"], activation="leaky-softplus", stepsize=stepsizes(1, 100)))
    def run(posed):
        report = check(posed, 10_000, ["thm-2.2/risk-rate", "thm-2.2/norm-rate"])
        assert not any(result.violations for result in report)
        fits = report.runs[0].fits
        if fits and all(fit.value is not None for fit in fits):
            assert fits[0].value == pytest.approx(-1, abs=0.1)
            assert 0 < fits[1].uncertainty < fits[1].value / 2
            fitted.append(fits)

    run()
    assert len(fitted) >= 4

"""A false claim is refuted on a large run by a counterexample on a few of its samples."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import verify
from verify import Assumption, Claim
from verify.checker.exact import decision
from verify.checker.exact.certificate import read_setting
from verify.checker.exact.excerpts import Excerpt
from verify.checker.problem_setting import ProblemSetting
from verify.report.script import script
from verify.results.result import sides_in_words
from verify.vocabulary import SEPARABLE, G, L, change, eta, f_gradient, gamma, m, mean_L, n, pull, r, stepsize, t

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(600, 100))
NOISE = verify.load(POINTS, RANDOM.choice([-1, 1], 600))
SPLIT = verify.load(POINTS, np.sign(POINTS[:, 0]))


@pytest.fixture(autouse=True)
def only_small_replays_are_affordable(monkeypatch):
    monkeypatch.setattr("verify.checker.tally.SUSPECT_BUDGET", 20.0)
    cost_of = decision.cost_of
    monkeypatch.setattr(decision, "cost_of", lambda n, *rest: cost_of(n, *rest) * (100 if n == 600 else 1))


def judged(claim, data=NOISE, steps=12, **options):
    options = options if {"eta", "stepsize"} & set(options) else options | {"eta": 300}
    (result,) = verify.check(verify.problem(data, **{"width": 6} | options), steps, claim, engine="numpy")
    return result


def certified(result):
    """The setting of a result's certificate, once that has been confirmed from its JSON."""
    assert result.verdict == "refuted", result.detail
    certificate = json.loads(json.dumps(result.violations[0].certificate))
    assert verify.replay(certificate, [result.claim])
    setting = read_setting(result.claim, certificate)
    assert f"The certificate is for {setting.problem.data.n} of its 600 samples" in result.detail
    return setting


FALSE = {
    "pointwise": Claim("c", then=L <= G),
    "of each sample": Claim("c", then=f_gradient <= 0.15),
    "about a step": Claim("c", then=change(L) <= -0.1),
    "along the run": Claim("c", given=t >= 10, then=mean_L <= 0.1),
    "true wherever the data are fitted": Claim("c", given=t >= 12, then=L <= 0.3),
}
DYNAMICS = {"plain": {}, "other": {"loss": "log(1 + exp(-2*z)) + 1/2", "eta": "300/sqrt(t+1)", "weight_decay": 1e-5}}


@pytest.mark.sampled(every=6)
@pytest.mark.parametrize("dynamics", DYNAMICS.values(), ids=DYNAMICS)
@pytest.mark.parametrize("claim", FALSE.values(), ids=FALSE)
def test_a_false_claim_gets_a_small_certificate_and_a_script(claim, dynamics):
    result = judged(claim, **dynamics)
    setting = certified(result)
    assert result.detail.startswith(f"Floats show a violation at step {result.trace.violation} ")
    assert "of the whole run" in result.violations[0].where
    assert (setting.dynamics.decay != 0) == bool(dynamics)
    program = script(claim, result.violations[0].certificate)
    assert " is False" in subprocess.run([sys.executable], input=program, capture_output=True, text=True).stdout


def test_the_small_problems_sides_are_never_given_as_the_whole_runs(tmp_path):
    report = verify.check(verify.problem(NOISE, width=6, eta=300), 1, FALSE["pointwise"], engine="numpy")
    result, name = report["c"], report.runs[0].name
    whole, small = result.detail.split(". The certificate is for ")
    sides = sides_in_words(result.claim, result.violations[0])
    assert f"of {name} (" in whole and sides in small and sides not in whole
    folder = report.save(tmp_path)
    for text in (str(report), str(result), (folder / "index.html").read_text(encoding="utf-8")):
        assert f"of a small problem cut from {name}: {sides}" in text and f"step 0 of {name}: " not in text
    assert pd.read_csv(folder / "violations.csv").scenario.tolist() == [f"a small problem cut from {name}"]


def test_the_one_sample_that_fails_is_found():
    x = NOISE.x / 2
    x[417] = NOISE.x[417] / np.linalg.norm(NOISE.x[417]) * 0.99
    setting = certified(judged(Claim("c", then=f_gradient <= 0.18), verify.load(x, NOISE.y)))
    assert setting.problem.data.x.tolist() == [x[417].tolist()]


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [
        Claim("c", given=n >= 600, then=L <= G),
        Claim("c", given=Assumption("many", "n ≥ 600", requires=[n >= 600]), then=L <= G),
        Claim("c", given=Assumption("all", "n = 600", lambda facts: "few" * (len(facts.y) < 600)), then=L <= G),
        Claim("c", given=Assumption("row", "x₅₉₉ ≠ 0", lambda facts: "0" * (not facts.x[599].any())), then=L <= G),
        verify.Paper(
            "P", "", claims=[Claim("c", then=L <= G)], standing=[Assumption("many", "n ≥ 600", requires=[n >= 600])]
        ),
        Claim("c", then=n * L <= 500 * L),
    ],
    ids=["premise", "requirement", "test", "test that raises", "standing", "true of few samples"],
)
def test_with_no_small_counterexample_the_verdict_is_unresolved(claim):
    result = judged(claim, steps=1)
    assert (result.verdict, result.violations[0].certificate) == ("unresolved", None)
    assert "No counterexample was found on a few of its samples" in result.detail


def test_the_small_problem_meets_the_premises():
    has_both = Assumption("both", "both labels occur", lambda facts: "one class" * (len(set(facts.y)) < 2))
    setting = certified(judged(Claim("c", given=[has_both, n >= 20], then=L <= G)))
    assert (setting.problem.data.n, set(setting.problem.data.y)) == (32, {-1, 1})


def test_the_margin_and_a_stepsize_in_it_are_those_of_the_small_problem():
    claim = Claim("c", given=[SEPARABLE, n >= 4], then=pull <= gamma * G / 100)
    setting = certified(judged(claim, SPLIT, stepsize="T * n / gamma"))
    assert setting.margin.gamma == ProblemSetting.of(setting.problem).margin.gamma
    assert setting.problem.stepsize == 12 * 4 / setting.margin.gamma


def test_a_formula_that_makes_the_small_run_climb_refutes_nothing():
    result = judged(Claim("c", then=L <= G), steps=1, stepsize="(n - 500) * L")
    assert result.verdict == "unresolved"


@pytest.mark.slow
@pytest.mark.parametrize("kept", [eta, stepsize])
def test_fewer_neurons_keep_the_stepsize_that_the_premise_asks_for(kept):
    size = 1 if kept is eta else 100
    claim = Claim("c", given=[kept >= size, kept <= size, t >= 400], then=r <= 1)
    setting = certified(judged(claim, steps=400, width=100, eta=1, activation="linear"))
    assert setting.values[m] < 100 and setting.values[kept] == size


def test_an_observable_that_fails_on_some_sizes_is_not_fatal():
    fifth = verify.Observable("fifth", lambda at: at.outputs[:, [4]])
    setting = certified(judged(Claim("c", then=fifth >= 100), steps=1))
    assert setting.problem.data.x.shape == (8, 100)


def test_a_loop_of_ones_own_is_refuted_likewise():
    posed = verify.problem(NOISE, width=6, eta=1)
    recorder = verify.Recorder(posed, FALSE["pointwise"])
    for w in verify.trajectory(posed, 2, "weights", engine="numpy")["weights"]:
        recorder.record(w)
    certified(recorder.report()["c"])


def test_a_small_problem_keeps_its_own_certificate(monkeypatch):
    monkeypatch.setattr("verify.checker.exact.excerpts._LONG_REPLAY", 0.1)
    result = judged(Claim("c", then=t <= 20), verify.load("separable"), steps=21, width=20)
    assert len(result.violations[0].certificate["data"]["y"]) == 32


def test_a_large_problem_prefers_a_small_certificate_and_falls_back_on_its_own(monkeypatch):
    monkeypatch.undo()
    certified(judged(Claim("c", then=L <= G), steps=1))
    result = judged(Claim("c", given=n >= 600, then=L <= G), steps=1)
    assert len(result.violations[0].certificate["data"]["y"]) == 600


def test_a_replay_that_is_too_costly_makes_no_balls(monkeypatch):
    monkeypatch.setattr(decision, "ExactPath", None)
    setting = ProblemSetting.of(verify.problem(NOISE, width=6, eta=1))
    assert decision.decide(FALSE["pointwise"], setting, 0, budget=0.01).outcome is decision.Ruling.TOO_COSTLY


def test_fewer_coordinates_leave_the_run_as_it_was():
    whole = verify.problem(NOISE, width=6, eta=3, scale=2)
    formulas = ["L", "r", "grad_norm", "v", "sample_max(f_gradient)"]
    runs = [
        verify.trajectory(cut.problem(whole.start), 5, formulas, engine="numpy").to_numpy()
        for cut in (Excerpt(whole, np.arange(5), np.arange(6), whole.stepsize, directions) for directions in (None, 5))
    ]
    assert runs[1] == pytest.approx(runs[0], rel=1e-9)

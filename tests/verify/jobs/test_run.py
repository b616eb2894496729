from dataclasses import replace

import pytest

from bounds.catalog import CLAIMS, PAPER, about_descent
from verify.jobs import run as run_module
from verify.jobs.problem import prepare
from verify.jobs.replay import replay
from verify.results.result import Verdict

BY_NAME = {scenario.name: scenario for scenario in PAPER.scenarios}


@pytest.mark.parametrize(("name", "steps"), [("acceleration", 14_563_556), ("acceleration-oscillating", 134_856_852)])
def test_the_long_scenarios_have_the_corollarys_budgets(name, steps):
    assert prepare(BY_NAME[name], seed=0)[1] == steps


@pytest.mark.slow
def test_the_scenarios_alone_meet_the_premises_of_every_claim(monkeypatch):
    names = ("two-point-monotone", "two-point-oscillating", "sigmoid", "huge-stepsize")
    short = [replace(BY_NAME[name], steps=1000) for name in names]
    monkeypatch.setattr(run_module, "scenarios_of", lambda *_: [*short, BY_NAME["rescaled-down"]])
    monkeypatch.setattr("verify.falsifier.search.search_briefly", lambda *_, **__: [])
    report = run_module.run(about_descent(()))
    assert [result.claim.id for result in report if result.verdict is not Verdict.PROVED or not result.points] == []
    assert report["cor-4.2/risk"].points == report["app-D/rescaling"].points == 1
    assert "exponent of L is −0.99" in report["thm-2.2/risk-rate"].detail
    assert ["last rise" in run.marks for run in report.runs[:2]] == [False, True]
    assert not any(result.assumed for result in report)


@pytest.mark.slow
def test_the_errata_are_refuted_by_computation_and_their_repairs_proved():
    errata = [claim for claim in CLAIMS.values() if claim.is_erratum]
    report = run_module.run([*errata, *(claim.repair for claim in errata)])
    assert report.exit_status == 0
    for claim in errata:
        assert replay(report[claim.id].violations[0].certificate).confirmed
        assert report[claim.repair].verdict is Verdict.PROVED


def test_an_erratum_that_is_true_is_a_failure():
    assert run_module.run(replace(CLAIMS["lem-G.4"], repair="lem-G.4")).exit_status == 1

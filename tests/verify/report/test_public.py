"""Each result that a user can reach from a public verb prints, displays, saves and pickles, as docs/api.md says."""

import dataclasses
import inspect
import json
import pickle

import numpy as np
import pytest
import sympy

import verify
from verify.results.constants import BestConstant, CertifiedConstants
from verify.results.experiment import ExperimentResult
from verify.results.report import ReportData
from verify.results.result import Judgement
from verify.vocabulary import G, L, rho

PLAIN = (Judgement, ReportData, ExperimentResult, BestConstant, CertifiedConstants)
C, CLAIM = sympy.Symbol("C", real=True), "lem-A.3/gradient"


def problem():
    return verify.problem("two-point", width=2, eta=1)


def recorded():
    recorder = verify.Recorder(problem(), CLAIM)
    recorder.record(problem().start)
    return recorder.report()


def of_a_model():
    import torch

    return verify.check_model(torch.nn.Linear(2, 1), np.eye(2) / 2, [1, -1], 2, "lem-C.1/order", stepsize=1)


CALLS = {
    "best_constant": lambda: verify.best_constant("2*x <= C + x^2", "C"),
    "best_constant of descent": lambda: verify.best_constant(
        verify.Claim("mine", then=G <= C * L), "C", trials=1, activation="z + tanh(z)/3"
    ),
    "certify": lambda: verify.certify("max(z, z/10)"),
    "check": lambda: verify.check(problem(), 3, CLAIM),
    "check_log": lambda: verify.check_log({"step": [0, 1], "loss": [0.6, 0.5]}, "thm-2.2/descent"),
    "check_model": of_a_model,
    "falsify": lambda: verify.falsify(verify.Claim("low", then=L <= G / 2), trials=1, workers=1),
    "prove": lambda: verify.prove("1 + x <= exp(x)"),
    "Recorder": recorded,
    "run": lambda: verify.run("lem-G.7"),
    "run_experiment": lambda: verify.run_experiment("fig-4", steps=4),
    "sweep": lambda: verify.sweep("two-point", width=2, eta=[1, 2], steps=2, claims=CLAIM, workers=1),
}
# `derive` and `replay` return what only prints, and the others return no verdict.
WITHOUT_RESULTS = "Observable activation assert_holds derive enclose evaluate load problem replay trajectory"


def reachable(value):
    """A value, and the results within it: in any field, and by a report's iteration and its ids."""
    if isinstance(value, PLAIN):
        yield value
        yield from reachable([getattr(value, field.name) for field in dataclasses.fields(value)])
    if isinstance(value, ReportData):
        assert all(a is b is value[a.claim.id] for a, b in zip(value, value.results, strict=True))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from reachable(item)


def test_each_verb_is_tried():
    verbs = {name for name in verify.__all__ if inspect.isfunction(getattr(verify, name))}
    assert verbs - CALLS.keys() == set(WITHOUT_RESULTS.split())


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("verb", CALLS)
def test_each_result_that_a_verb_leads_to_shows_saves_and_pickles(verb, tmp_path):
    whole, *parts = reachable(CALLS[verb]())
    assert bool(parts) == (verb not in ("prove", "certify"))
    assert all(type(each) is verify.Result for each in (whole, *parts) if isinstance(each, Judgement))
    for number, each in enumerate([whole, *parts[:2]]):
        copy = pickle.loads(pickle.dumps(each))
        assert type(copy) is type(each) and str(copy) == str(each) != repr(each)
        assert each._repr_html_().startswith("<") and len(each.to_frame()) > 0
        assert json.loads((each.save(tmp_path / str(number)) / "run.json").read_bytes())["files"]


def test_a_report_gives_results_for_what_it_was_made_of(paper):
    (experiment,) = paper.experiments
    assert all(type(result) is verify.Result for result in paper) and len(experiment.figure().axes) == 2
    aside = next(claim for claim in verify.PAPER if claim.is_set_aside)
    report = verify.Report(tuple(r for r in paper if r.claim.id != aside.id))
    assert type(report[aside.id]) is verify.Result and report[aside.id].verdict == "untested"
    with pytest.raises(TypeError):
        verify.Report(("thm-3.2",))


@pytest.mark.parametrize("verb", [verify.prove, verify.certify, verify.best_constant, verify.run_experiment])
def test_a_wrapped_verb_keeps_its_signature_and_can_be_sent_to_a_worker(verb):
    inner, signature = inspect.unwrap(verb), inspect.signature(verb)
    assert signature.parameters == inspect.signature(inner).parameters and verb.__doc__ == inner.__doc__
    assert hasattr(signature.return_annotation, "save")
    assert pickle.loads(pickle.dumps(verb)) is verb


def test_the_warning_of_a_wrapped_verb_points_at_its_caller():
    with pytest.warns(UserWarning, match="any number in its range") as caught:
        verify.best_constant(verify.Claim("mine", given=[rho <= 1], then=rho <= C), "C")
    assert caught[0].filename == __file__

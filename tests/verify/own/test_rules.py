"""Loops that are not plain descent, and say so."""

import numpy as np
import pytest
import torch
from torch.optim import SGD, Adam

import verify
from verify import Claim, InputError, Recorder
from verify.vocabulary import L, change, r, t, total

PROBLEM = verify.problem("separable", width=4, stepsize=1)
OPTIMISERS = {
    "Adam": lambda w: Adam([w], lr=0.3),
    "momentum": lambda w: SGD([w], lr=30, momentum=0.95, weight_decay=1e-3),
}


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter(torch.tensor(PROBLEM.start))

    def forward(self, x):
        z = x @ self.w.T
        return (z / 2 + torch.nn.functional.softplus(z) / 8) @ torch.tensor(PROBLEM.network.signs).to(z) / 4


def two_layer(net, claims, rule):
    return Recorder(PROBLEM, claims, rule=rule)


def any_model(net, claims, rule):
    return Recorder.for_model(net, PROBLEM.data.x, PROBLEM.data.y, claims, rule=rule)


def trained(make, claims, rule, steps=60):
    """The report, and the risk and norm at each recorded step as torch sees them."""
    net, x, y = Network(), torch.tensor(PROBLEM.data.x), torch.tensor(PROBLEM.data.y)
    recorder, optimiser, seen = make(net, claims, rule), OPTIMISERS[rule](net.w), []
    for _ in range(steps):
        recorder.record(net)
        optimiser.zero_grad()
        (risk := torch.nn.functional.softplus(-y * net(x)).mean()).backward()
        seen.append((risk.item(), net.w.norm().item()))
        optimiser.step()
    return recorder.report(), *np.array(seen).T


both_ways = pytest.mark.parametrize("make", [two_layer, any_model])


@both_ways
@pytest.mark.parametrize("rule", OPTIMISERS)
def test_change_is_the_step_that_was_taken(make, rule, monkeypatch):
    monkeypatch.setattr("verify.checker.engine_record._ENTRIES", 1000)
    _, risks, norms = trained(make, Claim("any", then=L <= 9), rule)
    steps = np.diff(norms)
    level = round(np.sort(steps)[-2:].mean(), 7)
    claims = [
        Claim("short", then=change(r) <= level),
        Claim("shorter-than-twice", then=change(r) <= 2 * level),
        Claim("summed", given=[t >= 1], then=total(L) <= t * 1.001 * risks.max()),
        Claim("telescopes", given=[t >= 1], then=total(change(L)) <= L - risks[0] + 1e-4),
    ]
    report, *_ = trained(make, claims, rule)
    (violation,) = report["short"].violations
    assert (report["short"].verdict, violation.step, violation.certificate) == ("unresolved", steps.argmax(), None)
    assert (float(violation.lhs), float(violation.rhs)) == pytest.approx((steps.max(), level), rel=1e-8)
    assert f"The steps of {rule} are known only as recorded" in report["short"].detail
    # No step was recorded from the last iterate.
    assert [(x.verdict, x.points) for x in report.results[1:]] == [("held", 59), ("held", 59), ("held", 58)]
    assert rule in report.runs[0].description and report.runs[0].facts["rule"] == rule


@both_ways
def test_the_last_iterate_is_judged_by_claims_that_do_not_look_ahead(make):
    report, *_ = trained(make, Claim("early", then=t * L <= 58.5 * L), "Adam")
    assert report["early"].violations[0].step == 59


@both_ways
def test_the_papers_claims_are_untested_and_say_why(make):
    report, *_ = trained(make, (), "Adam", steps=5)
    assert {result.verdict for result in report} == {"untested"}
    assert all("the update rule is Adam" in result.detail for result in report)


def test_a_claim_about_weights_alone_is_still_certified():
    report, _, norms = trained(two_layer, Claim("small", then=r <= 9), "Adam")
    (violation,) = report["small"].violations
    assert (report["small"].verdict, violation.step) == ("refuted", (norms > 9).argmax())
    assert verify.replay(violation.certificate).confirmed


@both_ways
def test_one_iterate_or_weights_that_stop_being_finite_are_no_pass(make):
    claims = [Claim("falls", then=change(L) <= 0), Claim("bounded", given=[t >= 0], then=L <= 9)]
    report, *_ = trained(make, claims, "Adam", steps=1)
    assert [result.verdict for result in report] == ["untested", "held"]
    recorder = make(Network(), claims, "Adam")
    for w in (PROBLEM.start, PROBLEM.start * 1.01, PROBLEM.start * np.nan, PROBLEM.start):
        recorder.record(w if make is two_layer else w.ravel())
    assert recorder.report()["bounded"].verdict == "unresolved" and recorder.report().runs[0].steps == 1


def test_a_loop_that_declares_nothing_is_told_how_to():
    report, *_ = trained(lambda net, claims, _: Recorder(PROBLEM, claims), Claim("falls", then=change(L) <= 0), "Adam")
    assert report["falls"].verdict == "unresolved" and "rule=" in " ".join(report.runs[0].notes)


def test_an_assumption_may_test_the_rule():
    adam = verify.Assumption(
        "adam", "the rule is Adam", lambda facts: "" if facts.dynamics.rule == "Adam" else "it is not"
    )
    report, *_ = trained(two_layer, Claim("finite", given=[adam], then=r <= 1e6), "Adam", steps=3)
    assert report["finite"].verdict == "held"


def test_bad_declarations_are_refused():
    for rule in ("", 3, Adam, "a\nb"):
        with pytest.raises(InputError, match="name of your update"):
            Recorder(PROBLEM, rule=rule)
    with pytest.raises(InputError, match="Give the stepsize"):
        any_model(Network(), (), None)
    with pytest.raises(InputError, match="Give a number"):
        Recorder(verify.problem("xor", width=2, stepsize="1/L"), rule="Adam")
    with pytest.raises(InputError, match="positive number at the start"):
        Recorder(verify.problem("xor", width=2, stepsize="-1/L")).record(np.ones((2, 2)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("stated", [0.01, 0.02])
def test_a_loop_is_held_against_the_dynamics_of_its_problem(in_torch, dtype, stated, monkeypatch):
    monkeypatch.setattr("verify.checker.engine_record._ENTRIES", 1000)
    problem = verify.problem("separable", width=4, stepsize="3/(L*sqrt(t+1))", loss="exp(-z)", weight_decay=stated)
    claims = [Claim("gentle", then=change(r) <= 1), Claim("early", then=total(L) <= 5)]
    net, recorder = in_torch(problem, dtype, "exponential"), Recorder(problem, claims)
    for step in range(40):
        recorder.record(net.w)
        (gradient,) = torch.autograd.grad(risk := net.risk(), net.w)
        with torch.no_grad():
            net.w -= 3 / (risk * (step + 1) ** 0.5) * (gradient + 0.01 * net.w)
    gentle, early = recorder.report()
    if stated == 0.01:
        assert (gentle.verdict, gentle.points, early.verdict) == ("held", 40, "refuted")
        assert early.violations[0].step == verify.check(problem, 39, claims)["early"].violations[0].step
    else:
        assert gentle.verdict == early.verdict == "unresolved" and "is not gradient descent as stated" in early.detail

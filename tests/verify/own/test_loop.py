import re

import numpy as np
import pytest
import torch
from torch.optim import SGD, Adagrad, Adam, RMSprop, lr_scheduler

import verify
from simulations.engines import descend
from verify import InputError, Recorder
from verify.vocabulary import LIPSCHITZ, L, change, f_along_step, grad_norm, r, rho, t

ALONG, POINTWISE = ["thm-3.2", "thm-2.2/descent"], "lem-A.3/gradient"


def posed(stepsize=400, data="separable"):
    return verify.problem(data, width=4, stepsize=stepsize)


@pytest.fixture
def train(in_torch):
    def train(problem, claims=(*ALONG, POINTWISE), steps=40, dtype=torch.float32, loss="softplus", **how):
        net, recorder = in_torch(problem, dtype, loss), Recorder(problem, claims)
        every, batch, schedule = how.pop("every", 1), how.pop("batch", None), how.pop("schedule", None)
        zeroed, clip, half = how.pop("zeroed", True), how.pop("clip", None), how.pop("autocast", None)
        optimiser = how.pop("optimiser", SGD)([net.w], **{"lr": float(problem.stepsize)} | how)
        scheduler = schedule and schedule(optimiser)
        for step in range(steps):
            if step % every == 0:
                recorder.record(net.w.float() if dtype.itemsize < 4 else net.w)
            if zeroed:
                optimiser.zero_grad()
            with torch.autocast("cpu", half or torch.bfloat16, enabled=bool(half)):
                risk = net.risk(slice(step % batch, None, batch)) if batch else net.risk()
            risk.backward()
            if clip:
                torch.nn.utils.clip_grad_norm_(net.w, clip)
            optimiser.step()
            if scheduler:
                scheduler.step()
        return recorder.report()

    return train


@pytest.mark.sampled(every=9)
@pytest.mark.parametrize("loss", ["softplus", "bce"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("data", "stepsize"), [("separable", 0.01), ("separable", 4e4), ("fig-4", 2e4)])
def test_an_honest_loop_raises_no_alarm(train, data, stepsize, dtype, loss):
    report = train(posed(stepsize, data), steps=300, dtype=dtype, loss=loss)
    assert report["thm-3.2"].verdict == report[POINTWISE].verdict == "held" and report.exit_status == 0
    assert "not plain" not in str(report)


def test_a_loop_gets_the_verdicts_of_our_own_descent(train):
    theirs, ours = train(posed(), (), steps=301), verify.check(posed(), 300)
    assert {r.claim.id: r.verdict for r in theirs} == {r.claim.id: r.verdict for r in ours}
    assert sum(result.verdict == "held" for result in theirs) >= 40
    assert theirs["thm-3.2"].tightness == pytest.approx(ours["thm-3.2"].tightness, rel=1e-2)


DEPARTURES = [
    ({"momentum": 0.9}, "From step 1 .* like momentum 0.9\\."),
    ({"momentum": 0.9, "nesterov": True}, "like Nesterov momentum 0.9\\."),
    ({"weight_decay": 1e-4}, "like weight decay 0.0001\\."),
    ({"weight_decay": 1e-7}, "like weight decay 1e-07\\."),
    ({"momentum": 0.5, "weight_decay": 1e-4}, "momentum 0.5 and weight decay 0.0001"),
    (
        {"momentum": 0.9, "nesterov": True, "weight_decay": 1e-4},
        "Nesterov momentum 0.9 and weight decay 0.0001\\.",
    ),
    ({"momentum": 0.9, "dampening": 0.5}, "0.5 times the stated one and momentum 0.9\\."),
    ({"momentum": 0.9, "schedule": lambda o: lr_scheduler.LinearLR(o, 0.1, 1, 20)}, "like momentum and .* a schedule"),
    (
        {"momentum": 0.9, "nesterov": True, "weight_decay": 1e-4, "schedule": lambda o: lr_scheduler.StepLR(o, 3, 0.9)},
        "like Nesterov momentum, weight decay and steps whose size varies",
    ),
    ({"batch": 2, "momentum": 0.9}, "Look for minibatches"),
    ({"zeroed": False}, "never zeroed"),
    ({"loss": "summed"}, "summed over the 32 samples"),
    ({"lr": 100}, "η as the learning rate"),
    ({"lr": 404}, "1.01 times the stated"),
    ({"lr": 0}, "did not move"),
    ({"optimiser": Adam, "lr": 0.1}, "Adam"),
    ({"optimiser": RMSprop, "lr": 0.01}, "RMSprop"),
    ({"optimiser": Adagrad, "lr": 0.1}, "Adagrad"),
    ({"lr": 1600}, "summed over the 4 neurons"),
    ({"schedule": lambda o: lr_scheduler.StepLR(o, 20, 0.1)}, "From step 20 .* 0.1 times the stated"),
    ({"schedule": lambda o: lr_scheduler.CosineAnnealingLR(o, 150)}, "size varies. Look for a schedule"),
    ({"clip": 0.01}, "size varies. Look for .* clipping"),
    ({"batch": 4}, "minibatches"),
    ({"every": 5}, "steps that were not recorded"),
    ({"loss": "exponential", "steps": 2}, "a loss, network or data other"),
]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("how", "finding"), DEPARTURES, ids=[finding for _, finding in DEPARTURES])
def test_another_optimiser_is_named_and_says_nothing_about_trajectories(train, how, finding, dtype):
    report = train(posed(), dtype=dtype, **how)
    for claim in ALONG:
        assert (report[claim].verdict, report[claim].points, report[claim].violations) == ("unresolved", 0, ())
        assert re.search(finding, report[claim].detail), report[claim].detail
    assert report[POINTWISE].verdict == "held"
    assert report.exit_status == 3


@pytest.mark.parametrize(
    ("how", "finding"),
    [
        ({"autocast": torch.bfloat16}, "like that descent, .* half precision, such as bfloat16"),
        ({"autocast": torch.bfloat16, "momentum": 0.9}, "like momentum, .* half precision"),
        ({"dtype": torch.bfloat16}, "its weights are rounded to half precision"),
    ],
)
def test_half_precision_is_named(train, how, finding):
    result = train(posed(), ALONG[0], steps=15, **how)[ALONG[0]]
    assert result.verdict == "unresolved" and re.search(finding, result.detail) and "minibatches" not in result.detail


def test_a_false_claim_is_refuted_at_the_recorded_weights(train):
    false = verify.Claim("false", given=[LIPSCHITZ], then=grad_norm <= rho * L / 100)
    result = train(posed(), false, steps=3)["false"]
    assert result.verdict == "refuted" and verify.replay(result.violations[0].certificate).confirmed


def test_a_long_loop_is_judged_at_every_step_and_audited_to_its_end():
    problem = verify.problem(verify.load([[1.0]], [1], positive=1), "linear", width=1, stepsize=1)
    honest, late, w = Recorder(problem, "thm-3.2"), Recorder(problem, "thm-3.2"), np.zeros((1, 1))
    for step in range(4200):  # More than the recorder holds at once. The one array is updated in place.
        honest.record(w)
        late.record(w * (1 + 1e-4 * (step == 4096)))
        w += 1 / (1 + np.exp(w))
    assert (honest.report()["thm-3.2"].verdict, honest.report()["thm-3.2"].points) == ("held", 4199)
    assert "From step 4,095" in late.report()["thm-3.2"].detail


def test_weights_that_become_nan_end_the_run():
    recorder = Recorder(problem := posed(), POINTWISE)
    for w in (problem.start, problem.start * np.nan, problem.start):
        recorder.record(w)
    assert "overflowed at step 1" in str(recorder.report()) and recorder.report()[POINTWISE].points == 1


def test_a_module_is_recorded_by_its_trainable_parameters():
    model = torch.nn.Sequential(torch.nn.Linear(8, 4, bias=False), torch.nn.Linear(4, 1).requires_grad_(False))
    recorder = Recorder(posed(), POINTWISE)
    recorder.record(model)
    assert recorder.report()[POINTWISE].verdict == "held"


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.zeros((8, 4)), "a row for each neuron"),
        (torch.nn.Linear(8, 4), r"not \(4, 8\) and \(4,\)"),
        (torch.zeros(4, 8, dtype=torch.bfloat16), "float32 or float64"),
        ("w", "float32 or float64"),
    ],
)
def test_other_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        Recorder(posed()).record(weights)


def test_a_recorder_is_for_one_run_of_one_problem():
    with pytest.raises(InputError, match="for_model"):
        Recorder(torch.nn.Linear(2, 1))
    recorder = Recorder(problem := posed(), POINTWISE)
    with pytest.raises(InputError, match="Nothing was recorded"):
        recorder.report()
    recorder.record(problem.start)
    assert recorder.report() is recorder.report()
    with pytest.raises(InputError, match="Make another"):
        recorder.record(problem.start)


LENGTH = verify.Observable("length", lambda at: at.norm(at.step))
SIZE = verify.Observable("size", lambda at: at.norm(at.w))
ON_THE_STEP = [
    verify.Claim("ridge", then=change(L + r**2 / 200) <= 0),
    verify.Claim("descends", then=change(L) <= 0),
    verify.Claim("along", then=f_along_step <= 1e9),
    verify.Claim("length", then=LENGTH <= 1e9),
    verify.CLAIMS["fact-A.1"],
]


@pytest.mark.parametrize("how", [{"weight_decay": 0.01}, {"batch": 4}], ids=["ridge", "SGD"])
def test_no_verdict_is_given_on_a_step_that_the_loop_did_not_take(train, how):
    report = train(posed(10), [*ON_THE_STEP, verify.Claim("size", then=SIZE <= 1e9)], steps=100, **how)
    for claim in ON_THE_STEP:
        assert (report[claim.id].verdict, report[claim.id].violations) == ("unresolved", ())
        assert "not plain gradient descent" in report[claim.id].detail
    assert report["size"].verdict == "held" and "last rise" not in report.runs[0].marks


def test_the_same_claims_are_judged_on_plain_descent(train):
    report = train(posed(10), ON_THE_STEP, steps=100)
    assert [report[claim.id].verdict for claim in ON_THE_STEP] == ["refuted", *["held"] * 4]


def test_one_iterate_shows_no_step(train):
    assert train(posed(10), ON_THE_STEP[1], steps=1)["descends"].verdict == "unresolved"


def test_the_last_finite_iterate_of_a_loop_is_judged():
    problem = verify.problem("xor", "exp(z)", width=2, eta=100)
    recorder = Recorder(problem, verify.Claim("bounded", then=L <= 1000))
    for w in next(descend([problem], 5))[0].weights(np.arange(5)):
        recorder.record(w)
    result = recorder.report()["bounded"]
    assert (result.verdict, result.violations[0].step) == ("refuted", 1) and "overflowed at step 2" in result.detail


def recorded(problem, claims, iterates):
    recorder = Recorder(problem, claims)
    for w in iterates:
        recorder.record(w)
    return recorder.report()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_weights_that_stop_being_finite_for_no_reason_are_a_departure(bad):
    problem = verify.problem("two-point", "linear", width=1, eta=1, start="zero")
    iterates = next(descend([problem], 5))[0].weights(np.arange(5))
    claims = [ON_THE_STEP[1], verify.Claim("late", given=[t >= 5], then=L >= 1)]
    for result in recorded(problem, claims, [*iterates, iterates[0] + bad]):
        assert result.verdict == "unresolved" and "From step 4 the loop is not plain" in result.detail


def test_the_exact_run_does_not_clear_what_a_chaotic_loop_shows():
    problem = verify.problem(verify.Dataset("three", [[1, 0], [0, 0.75], [0.5, 0.5]], [1, 1, -1]), width=2, eta=200)
    (chunk,) = next(descend([problem], 300, engine="numpy"))
    claim = verify.Claim("elsewhere", given=[t >= 280], then=1e-9 <= abs(L / float(np.exp(chunk.rows[0, 280])) - 1))
    result = recorded(problem, claim, chunk.weights(np.arange(300)))["elsewhere"]
    assert (result.verdict, result.violations[0].step) == ("unresolved", 280)

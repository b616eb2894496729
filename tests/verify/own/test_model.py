from types import MethodType

import numpy as np
import pytest
import torch
from torch import nn

import verify
from verify import InputError, Recorder, check_model
from verify.own.loops.predictor import Predictor
from verify.vocabulary import LIPSCHITZ, L, change, grad_norm, rho

DATA = verify.load("separable")
PROBLEM = verify.problem(DATA, width=4, stepsize=400)
TRUE = {"rho": 5 / 16, "beta": 1 / 128, "kappa": 0.0867}  # Of TwoLayer.
NEEDS = {"rho": "lem-A.3/gradient", "beta": "lem-A.3/descent", "kappa": "lem-G.2"}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class TwoLayer(nn.Module):
    """PROBLEM's network, in float32, with its signs in a plain attribute."""

    def __init__(self):
        super().__init__()
        self.w, self.signs = nn.Parameter(torch.tensor(PROBLEM.start).float()), torch.tensor([1.0, -1, 1, -1])

    def forward(self, x):
        z = x @ self.w.T
        return (z / 2 + nn.functional.softplus(z) / 8) @ self.signs / 4


class Then(nn.Module):
    """A linear layer, and then any function."""

    def __init__(self, function):
        super().__init__()
        self.layer, self.function = nn.Linear(8, 1), function

    def forward(self, x):
        return self.function(self.layer(x))


def mlp(*middle):
    return nn.Sequential(nn.Linear(8, 4), *middle, nn.Tanh(), nn.Linear(4, 1))


def judged(model, claims=NEEDS["rho"], steps=10, x=DATA.x, y=DATA.y, **given):
    return check_model(model, x, y, steps, claims, **{"stepsize": 1, "rho": 100} | given)


def test_the_papers_network_as_a_module_gets_the_verdicts_of_the_built_in_one():
    model = TwoLayer()
    theirs, ours = judged(model, (), 300, stepsize=400, **TRUE), verify.check(PROBLEM, 300)
    held = [result for result in theirs if result.verdict == "held"]
    assert len(held) >= 25 and theirs.exit_status == 0
    assert all(ours[result.claim.id].verdict == "held" for result in held)
    for claim in ("lem-A.3/gradient", "lem-A.3/upper", "lem-A.7", "lem-A.14/upper"):
        assert theirs[claim].tightness == pytest.approx(ours[claim].tightness, rel=0.01)
    assert theirs["thm-2.2/norm"].assumed == ("beta", "kappa", "rho")
    assert theirs["thm-3.2"].verdict == "untested" and "two-layer" in theirs["thm-3.2"].detail
    assert model.w.dtype == model.signs.dtype == torch.float32 and model.training
    assert torch.equal(model.w, TwoLayer().w)


@pytest.mark.parametrize(("name", "letter"), [("rho", "ρ"), ("beta", "β"), ("kappa", "κ")])
def test_a_contradicted_constant_is_blamed_and_the_paper_is_not(name, letter):
    report = judged(TwoLayer(), (), 30, stepsize=400, **TRUE | {name: TRUE[name] / 100})
    voided = report[NEEDS[name]]
    assert voided.verdict == "unresolved" and f"contradicts the declared {letter}" in voided.detail
    assert str(report.runs[0].notes).count("contradicts") == 1
    assert not any(result.violations or name in result.assumed for result in report)
    assert report["lem-A.6"].verdict == "held" and report.exit_status == 3


def test_constants_that_are_met_exactly_are_not_contradicted():
    x = [[1.0, 0], [0, -1]]
    report = judged(nn.Linear(2, 1, bias=False), (), 60, x, [1, 0], stepsize=100, rho=1, beta=0, kappa=0)
    assert str(report.runs[0].notes).count("agrees") == 3 and report.exit_status == 0


def test_a_constant_that_gives_way_at_the_last_step_is_caught():
    def reached(steps, rho):
        return next(note for note in judged(mlp(), steps=steps, rho=rho).runs[0].notes if "‖∇f‖" in note)

    before = float(reached(69, 100).split("reaches ")[1].split()[0])
    torch.manual_seed(0)
    assert "contradicts" in (note := reached(70, before * 1.0001)) and "step 70" in note


def test_an_undeclared_constant_is_measured_and_its_claims_are_untested():
    report = judged(TwoLayer(), list(NEEDS.values()))
    assert report[NEEDS["rho"]].verdict == "held"
    assert report[NEEDS["beta"]].verdict == "untested" and "beta is not declared" in report[NEEDS["beta"]].detail
    assert "β is not declared. ‖Δ∇f‖/‖Δw‖ reaches" in str(report)


def test_a_false_claim_is_suspected_but_never_refuted():
    false = verify.Claim("false", given=[LIPSCHITZ], then=grad_norm <= rho * L / 100)
    result = judged(TwoLayer(), false, **TRUE)["false"]
    assert result.verdict == "unresolved" and result.violations[0].certificate is None


def frozen():
    model = mlp()
    model[-1].requires_grad_(False)
    return model


def listed():
    model = Then(None)
    model.kept = [model.layer.weight]
    model.forward = MethodType(lambda self, x: self.layer(x) * (x @ self.kept[0].T), model)
    return model


def tied():
    layer = nn.Linear(8, 8)
    return nn.Sequential(layer, nn.Tanh(), layer, nn.Linear(8, 1))


MODELS = {
    "dropout": (lambda: mlp(nn.Dropout()), "evaluation mode, with Dropout"),
    "batch norm": (lambda: mlp(nn.BatchNorm1d(4)), "evaluation mode, with BatchNorm1d"),
    "frozen": (frozen, "The 5 frozen parameters"),
    "tied": (tied, "81 weights"),
    "kept in a list": (listed, "9 weights"),
    "half": (lambda: mlp().half(), "41 weights"),
    "squeezed": (lambda: Then(torch.squeeze), "9 weights"),
    "branching": (lambda: Then(lambda f: f.tanh() if f.isfinite().all() else f), "9 weights"),
    "convolution": (lambda: nn.Sequential(nn.Unflatten(1, (1, 8)), nn.Conv1d(1, 1, 8), nn.Flatten()), "9 weights"),
}


@pytest.mark.parametrize(("make", "said"), MODELS.values(), ids=MODELS)
def test_usual_modules_are_judged_with_the_true_gradient_of_each_sample(make, said):
    model = make()
    report = judged(model)
    assert report[NEEDS["rho"]].verdict == "held" and said in str(report)

    predictor = Predictor(model, DATA.x, DATA.y)
    w, direction = predictor.start + 0.1, np.random.default_rng(0).standard_normal(len(predictor.start))
    slopes = (predictor.at(w + 1e-6 * direction).outputs - predictor.at(w - 1e-6 * direction).outputs) / 2e-6
    assert predictor.sample_gradients(w, predictor.x) @ direction == pytest.approx(slopes, abs=1e-7)


def test_samples_taken_in_several_batches_give_the_same_result(monkeypatch):
    whole = judged(TwoLayer(), "fact-A.1", **TRUE)
    monkeypatch.setattr("verify.own.loops.predictor._BATCH_ENTRIES", 5 * 32)
    assert str(judged(TwoLayer(), "fact-A.1", **TRUE)) == str(whole) and whole["fact-A.1"].verdict == "held"


@pytest.mark.parametrize(
    ("make", "given", "message"),
    [
        (lambda: nn.Linear(8, 2), {}, r"shape \(32, 2\). For two logits"),
        (lambda: Then(lambda f: (f, f)), {}, "gives tuple"),
        (lambda: Then(lambda f: f - f.mean()), {}, "depends on the other points"),
        (lambda: Then(lambda f: f + torch.rand_like(f)), {}, "is random"),
        (lambda: Then(lambda f: f.float()), {}, "Remove casts"),
        (lambda: mlp(nn.BatchNorm1d(4, track_running_stats=False)), {}, "batch norm without running statistics"),
        (lambda: mlp().requires_grad_(False), {}, "nothing to train"),
        (lambda: nn.LazyLinear(1), {}, "Call it once"),
        (lambda: nn.Linear(3, 1), {}, "fails on these points"),
        (lambda: len, {}, "torch.nn.Module"),
        (mlp, {"x": np.ones((32, 8), int)}, "make them floats"),
        (mlp, {"x": DATA.x * np.nan}, "finite"),
        (mlp, {"y": DATA.y + 2}, "−1 and \\+1, or 0 and 1"),
        (mlp, {"y": DATA.y[1:]}, "31 labels"),
        (mlp, {"beta": -1}, "0 or more"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_its_cause(make, given, message):
    with pytest.raises(InputError, match=message):
        judged(make(), **given)


def recorded(model, dtype=torch.float32, stepsize=400, **optimiser):
    model, x, y = model.to(dtype), torch.tensor(DATA.x).to(dtype), torch.tensor(DATA.y > 0).to(dtype)
    recorder = Recorder.for_model(model, x, y, "thm-2.2/descent", stepsize=stepsize, rho=2, beta=2)
    descent = torch.optim.SGD(model.parameters(), stepsize, **optimiser)
    for _ in range(40):
        recorder.record(model)
        descent.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(x).reshape(-1), y).backward()
        descent.step()
    return recorder.report()["thm-2.2/descent"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_a_users_loop_on_a_module_is_audited(dtype):
    assert recorded(mlp(), dtype, 0.05).verdict == "held"
    assert "momentum 0.9" in recorded(mlp(), dtype, 0.05, momentum=0.9).detail


@pytest.mark.parametrize("layer", [nn.Dropout(), nn.BatchNorm1d(4)], ids=["dropout", "batch norm"])
def test_training_mode_is_not_gradient_descent_on_one_predictor(layer):
    result = recorded(mlp(layer), stepsize=0.05)
    assert result.verdict == "unresolved" and "dropout, batch norm" in result.detail


def test_no_verdict_is_given_on_a_step_that_a_models_loop_did_not_take():
    model = TwoLayer()
    recorder = Recorder.for_model(model, DATA.x, DATA.y, verify.Claim("descends", then=change(L) <= 0), stepsize=1)
    for _ in range(5):
        recorder.record(model)
        model.w.data += torch.randn_like(model.w)
    assert recorder.report()["descends"].verdict == "unresolved"


def test_the_last_finite_step_of_a_model_is_judged():
    class Exploding(TwoLayer):
        def forward(self, x):
            return torch.exp(x @ self.w.T) @ self.signs / 4

    claims = [verify.Claim("bounded", then=L <= 1000), "lem-C.1/order"]
    data = verify.load(DATA.x[:, :8], np.resize([1, 1, -1], 32))
    report = check_model(Exploding(), data.x, data.y, 20, claims, stepsize=1000)
    assert (report["bounded"].verdict, report["bounded"].violations[0].step) == ("unresolved", 1)
    assert all("overflowed at step 2" in result.detail for result in report)

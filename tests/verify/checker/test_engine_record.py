"""The bounds on an engine's rounding errors, held against ball arithmetic."""

import numpy as np
import pytest

import verify
from bounds.arithmetic import Balls, Intervals, Scope
from bounds.descent.iterate import Iterate
from simulations.data.built_in import separable
from simulations.data.dataset import Dataset
from simulations.engines import descend, plan
from simulations.problem import problem
from verify.checker.engine_record import RECORDED, EngineRecord, between_probes
from verify.checker.prober import Prober
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Rows
from verify.vocabulary import Rational, q

DATA, STEPS = separable(12, 5, 0.2, seed=0), 12
PROBLEMS = {
    "small stepsize": problem(DATA, "leaky-tanh", width=3, eta=0.01),
    "oscillating": problem(DATA, "leaky-softplus", width=4, eta=300),
    "underflow": problem(DATA, "leaky-gelu", width=2, eta=1e6),
    "scaled": problem(DATA, "leaky-silu", width=5, eta=2, scale=30),
    "large offset": problem(DATA, "z + 1000", signs=[1, -1], eta=1),
    "bounded": problem(DATA, "sigmoid", width=6, eta=100),
}


def misses(posed, engine, ahead, measure_losses=False, steps=STEPS, device="cpu"):
    """The recorded quantities whose interval leaves out the exact value at some step."""
    setting, balls = ProblemSetting.of(posed), Balls(512)
    how = {"direction": setting.direction, "engine": engine, "device": device, "chunk_steps": STEPS + 1}
    (chunk,) = next(descend([posed], steps, **how))
    record, rows, model = EngineRecord(chunk, setting), np.arange(STEPS + 1), setting.model(balls)
    if measure_losses:
        record.cancellation = Prober(setting, Scope(Intervals()), STEPS).cancellation(record, rows)[0]
    at = Iterate(model, setting.weights(model, chunk.weights(rows)))
    found = []
    for quantity in RECORDED:
        wide, exact = record.enclose(quantity, Rows(rows), ahead), (at.next if ahead else at).value(quantity)
        with balls.active():
            powers = balls.rational(2) ** np.broadcast_to(wide.k, wide.shape).astype(object)
            low, high = (balls.array(end) * powers for end in (wide.lo, wide.hi))
            if not (balls.less_equal(low, exact) & balls.less_equal(exact, high)).yes.all():
                found.append(quantity)
    return found


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("ahead", [False, True])
@pytest.mark.parametrize("engine", ["numpy", "numba", "gram", "torch"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_each_interval_holds_the_exact_value(name, engine, ahead):
    assert misses(PROBLEMS[name], engine, ahead) == []


@pytest.mark.slow
@pytest.mark.filterwarnings("error:torch.compile failed")
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ["oscillating", "underflow"])
def test_so_does_each_of_a_run_that_is_long_enough_to_be_compiled(name, device):
    assert plan([PROBLEMS[name]], 10**9, device, "torch").stepper.is_compiled
    assert [misses(PROBLEMS[name], "torch", ahead, steps=10**9, device=device) for ahead in (False, True)] == [[], []]


def test_without_the_allowance_some_do_not(monkeypatch):
    monkeypatch.setattr("verify.checker.engine_record.EPS", 0.0)
    assert misses(PROBLEMS["large offset"], "numpy", ahead=True)


CANCELLING = {
    "values": problem(DATA, "softplus(z + 10^6) - 10^6", width=2, eta=1),
    "slopes": problem(DATA, "z/(1 - exp(-z)) if z != 0 else 1", eta=1e-6, start=np.full((1, 5), 1e-3), width=1),
    "no rho": problem(DATA, "z^5", width=2, eta=1e-9, start=30 * np.random.default_rng(0).standard_normal((2, 5))),
}


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("name", CANCELLING)
def test_a_formula_that_loses_digits_needs_its_measured_losses(name):
    posed = CANCELLING[name]
    assert misses(posed, "numpy", ahead=False) + misses(posed, "numpy", ahead=True)
    assert [misses(posed, "numpy", ahead, measure_losses=True) for ahead in (False, True)] == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize(("shift", "start", "bound"), [("10^6", 0.3, "0.30000000002"), ("10^15", 0.33, "0.35")])
@pytest.mark.parametrize("steps", [5, 5000])
def test_a_claim_that_only_cancellation_makes_true_is_refuted(shift, start, bound, steps):
    one = Dataset("one", [[1.0]], [1])
    posed = problem(one, f"softplus(z + {shift}) - {shift}", width=1, eta=1, start=[[start]])
    (result,) = verify.check(posed, steps, verify.Claim("false", then=q >= Rational(bound)))
    assert (result.verdict, result.violations[0].step) == ("refuted", 0)


def test_a_loss_is_the_greater_of_those_at_the_probes_around_it():
    assert between_probes(np.array([5.0, 1, 3, 2]), np.array([1, 3, 4]), 7).tolist() == [5, 1, 3, 3, 2, 2, 2]


def test_a_sum_over_a_million_weights_passes_the_audit():
    m = d = 1000
    posed = problem(
        Dataset("one", np.full((1, d), 2.0**-6), [1]), "linear", signs=[1] * m, eta=1, start=np.full((m, d), 0.1)
    )
    assert verify.check(posed, 1, verify.Claim("true", then=q >= 0), engine="numpy")["true"].verdict == "held"

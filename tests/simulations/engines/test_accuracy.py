"""Engines are compared one step at a time, from shared iterates: over many steps chaos parts any two."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bounds.activations import ACTIVATIONS, z
from bounds.arithmetic import Digits
from simulations.data.built_in import xor
from simulations.engines import ENGINES, descend
from simulations.engines.chunk import Column
from simulations.engines.compiled import engine as compiled

every_engine = pytest.mark.parametrize(
    "how",
    [
        *(pytest.param({"engine": name}, id=name) for name in ENGINES),
        pytest.param({"engine": "torch", "device": "cuda"}, id="cuda", marks=pytest.mark.gpu),
    ],
)
FORMULAS = (
    "max(z, 0)",
    "min(max(z, -1), 2) + abs(z)/4",
    "z*tanh(softplus(z))",
    "log(1 + exp(z))/2 + 1/(1 + exp(-z))",
    "z + sin(z)/2 - cos(z)/4 + atan(z)/4",
    "(z + sqrt(z^2 + 4))/2 - erf(z)/2",
    "(1 + z^2)^(1/3) + log(2 + z^2)/2 - exp(-z^2)/4",
    "softplus(-z) - sigmoid(1 - z)",
    "1/2",
)
TORCH_FORMS = {
    "linear": lambda z: z,
    "gelu": torch.nn.functional.gelu,
    "silu": torch.nn.functional.silu,
    "leaky-softplus": lambda z: z / 2 + torch.logaddexp(z, 0 * z) / 8,
    "leaky-tanh": lambda z: (z + torch.tanh(z)) / 2,
}


@pytest.fixture(scope="session")
def check(assert_exact):
    def run_and_compare(case, steps=2, arithmetic=None, **how):
        (chunks,) = descend(case.problems, steps, direction=case.direction, **how)
        for problem, chunk in zip(case.problems, chunks, strict=True):
            assert np.array_equal(chunk.weights(np.array([0]))[0], problem.start)
            assert_exact(problem, case.direction, chunk, arithmetic)
        return chunks

    return run_and_compare


@pytest.mark.sampled(every=6)
@every_engine
@pytest.mark.parametrize("phi", [*ACTIVATIONS, *FORMULAS])
def test_every_activation_against_arb(sweep, check, how, phi):
    check(sweep(phi, size=3), **how)


@every_engine
@pytest.mark.parametrize("phi", ["gelu", "leaky-softplus"])
def test_against_mpmath(sweep, check, how, phi):
    check(sweep(phi, scale="0.3"), arithmetic=Digits(50), **how)


@every_engine
@pytest.mark.parametrize("phi", TORCH_FORMS)
def test_the_gradient_against_autograd(sweep, how, phi):
    (problem,) = sweep(phi, n=11, d=4, m=9, scale=3).problems
    x, y, signs = map(torch.tensor, (problem.data.x, problem.data.y, np.array(problem.network.signs, float)))
    w = torch.tensor(problem.start, requires_grad=True)
    risk = torch.log1p(torch.exp(-y * 3 * (TORCH_FORMS[phi](x @ w.T) * signs).mean(1))).mean()
    risk.backward()
    ((chunk,),) = descend([problem], 0, **how)
    before, after = chunk.weights(np.arange(2))
    np.testing.assert_allclose((before - after) / float(problem.stepsize), w.grad, rtol=0, atol=2e-15)
    assert chunk.rows[Column.LOG_RISK, 0] == pytest.approx(risk.log().item(), abs=1e-14)


@every_engine
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    phi=st.sampled_from(["leaky-softplus", "gelu", "linear", "huber"]),
    n=st.integers(1, 10),
    d=st.integers(1, 9),
    m=st.sampled_from([1, 2, 7, 8, 9, 17]),
    stepsizes=st.lists(st.integers(-6, 7).map(lambda power: 10.0**power), min_size=1, max_size=3),
    scale=st.sampled_from([1, "0.1", 5]),
    size=st.sampled_from([0.0, 1e-8, 1.0, 1e3]),
    seed=st.integers(0, 99),
)
def test_any_shape_start_and_stepsize(sweep, check, how, **case):
    check(sweep(**case), steps=1, **how)


@every_engine
@pytest.mark.parametrize(("runs", "m"), [(3, 1), (8, 2), (19, 3), (16, 9)])
def test_runs_side_by_side(sweep, check, how, runs, m):
    check(sweep(n=3, d=2, m=m, stepsizes=np.geomspace(0.1, 1e6, runs)), steps=1, **how)


@pytest.mark.parametrize(("runs", "m", "d"), [(1, 11, 3), (9, 2, 3), (1, 3, 64), (8, 1, 64)])
def test_the_compiled_loop_through_blas(sweep, check, monkeypatch, runs, m, d):
    monkeypatch.setattr(compiled, "BLAS_FROM", 0)
    check(sweep(m=m, d=d, stepsizes=range(1, runs + 1)), engine="numba")


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize("phi", ["gelu", "linear", "z^2/8", "1/2"])
@pytest.mark.parametrize("at_once", [1, 30])
def test_a_large_layer_goes_through_the_activation_in_blocks(sweep, check, monkeypatch, engine, phi, at_once):
    monkeypatch.setattr("simulations.engines.arrays.AT_ONCE", at_once)
    check(sweep(phi, m=7, stepsizes=[1, 7]), engine=engine)


@every_engine
@pytest.mark.parametrize("runs", [1, 8])
def test_a_risk_far_below_the_floats(sweep, check, how, runs):
    chunk, *_ = check(sweep(n=3, size=0, stepsizes=[1e9] * runs), steps=3, **how)
    assert chunk.rows[Column.LOG_RISK, -1] < -1e6
    assert chunk.rows[Column.POTENTIAL, -1] == pytest.approx(1)
    assert chunk.rows[Column.GRADIENT_SQUARED, -1] > 1e-3


@every_engine
@pytest.mark.parametrize("margin", [-1e9, -800, -40, 0, 40, 700, 730, 800])
def test_margins_at_which_the_usual_formulas_fail(sweep, check, how, margin):
    case = sweep("linear", n=1, m=1)
    (problem,) = case.problems
    (x,), (y,) = problem.data.x, problem.data.y
    case.problems = [replace(problem, start=[margin * y * problem.network.signs[0] * x / (x @ x)])]
    (chunk,) = check(case, **how)
    assert chunk.rows[Column.MIN_MARGIN, 0] == pytest.approx(margin)


@every_engine
@pytest.mark.parametrize("phi", ["tanh", "sigmoid", "gelu", "softplus"])
def test_a_saturated_slope_keeps_its_digits(sweep, how, phi):
    (problem,) = sweep(phi, n=1, d=1, m=1).problems
    x = problem.data.x.item()
    ((chunk,),) = descend([replace(problem, start=[[-20 / x]])], 0, **how)
    slope = float(problem.network.activation.derivative.subs(z, -20).evalf(30, maxn=300))
    expected = (chunk.rows[Column.POTENTIAL, 0] * slope * x) ** 2
    assert chunk.rows[Column.GRADIENT_SQUARED, 0] == pytest.approx(expected, rel=1e-11, abs=0)


@every_engine
@pytest.mark.parametrize("engine", ENGINES)
def test_engines_agree_from_each_iterate_of_an_oscillating_run(sweep, allowances, how, engine):
    case = sweep(n=4, d=2, m=6, stepsizes=[6000])
    problem = replace(case.problems[0], data=xor())
    ((chunk,),) = descend([problem], 40, direction=case.direction, engine=engine)
    assert (np.diff(chunk.rows[Column.LOG_RISK]) > 0).sum() > 5
    w = chunk.weights(np.arange(42))
    (again,) = descend([replace(problem, start=start) for start in w], 0, direction=case.direction, **how)
    row_error, step_error = allowances(problem, w, chunk.rows)
    assert (abs(np.array([each.rows[:, 0] for each in again]).T - chunk.rows) <= 2 * row_error).all()
    following = np.concatenate([each.weights(np.array([1])) for each in again])
    assert (np.linalg.norm(following[:-1] - w[1:], axis=(1, 2)) <= 2 * step_error[:-1]).all()


def test_the_gram_form_does_not_drift(sweep, assert_exact):
    case = sweep(n=6, d=40, stepsizes=[300])
    *_, (chunk,) = descend(case.problems, 200_002, direction=case.direction, engine="gram", chunk_steps=100_000)
    assert_exact(case.problems[0], case.direction, chunk)


@pytest.mark.parametrize("steps", [1, 50_000])
def test_the_gram_form_of_repeated_and_zero_points(sweep, assert_exact, steps):
    case = sweep(n=6, d=20)
    (problem,) = case.problems
    x = problem.data.x[[0, 0, 1, 1, 2, 3]] * np.array([1, 1, 1, -1, 0, 1e-200])[:, None]
    problem = replace(problem, data=replace(problem.data, x=x))
    *_, (chunk,) = descend([problem], steps, direction=case.direction, engine="gram", chunk_steps=steps)
    assert_exact(problem, case.direction, chunk)


@pytest.mark.parametrize("column", Column)
def test_the_comparison_notices_an_error_in_the_eleventh_digit(sweep, check, assert_exact, column):
    case = sweep()
    (chunk,) = check(case)
    chunk.rows[column, 1] += 1e-11 * (1 + abs(chunk.rows[column, 1]))
    with pytest.raises(AssertionError, match=column.name):
        assert_exact(case.problems[0], case.direction, chunk)


def test_the_comparison_notices_another_stepsize(sweep, check, assert_exact):
    case = sweep(stepsizes=[7])
    with pytest.raises(AssertionError, match="the step"):
        assert_exact(replace(case.problems[0], stepsize="7.0000000001"), case.direction, *check(case))

"""The engine under other dynamics, against the tests' own descent in mpmath."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice

import mpmath
import numpy as np
import pytest
import torch
from drawn_claims import CHAOTIC, SEPARABLE, posed
from plain_descent import ACTIVATIONS, LOGISTIC, LOSSES, RATES, Run

import verify
from simulations.engines import choose, descend
from simulations.engines.batch import gather
from simulations.engines.chunk import Column
from simulations.engines.tensors import TorchEngine
from verify.jobs.problem import setting_for

BASE = Run(ACTIVATIONS[1], *CHAOTIC, (1, -1, 1), ((0.3, -1.1), (0.7, 0.2), (-0.4, 0.9)), Fraction(3, 2))
OTHERS = {
    **{f"loss {loss}": replace(BASE, loss=loss) for loss in LOSSES},
    **{f"stepsize {rate}": replace(BASE, rate=rate, scale=Fraction(2)) for rate in RATES},
    "weight decay": replace(BASE, decay=Fraction(1, 20), scale=Fraction(1, 4)),
    "all three": replace(BASE, loss=LOSSES[0], rate=RATES[1], decay=Fraction(1, 20)),
}
PLACES = [("numpy", "cpu"), ("torch", "cpu"), pytest.param("torch", "cuda", marks=pytest.mark.gpu)]


def problem_of(run, steps=1):
    return setting_for(posed(run, run.phi.spellings[0]), steps).problem


def weights_of(run, at):
    return np.array(at.w, dtype=float)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("engine", "device"), PLACES)
@pytest.mark.parametrize("run", OTHERS.values(), ids=OTHERS)
def test_the_iterates_and_the_risk_are_those_of_exact_descent(run, engine, device):
    *_, (chunk,) = descend([problem_of(run)], 12, engine=engine, device=device, chunk_steps=5)
    exact = run.path(12, 200)[-1]
    np.testing.assert_allclose(chunk.weights(np.array([2]))[0], weights_of(run, exact), rtol=1e-11)
    assert chunk.finite_rows == 4
    if exact.risk > 0:
        assert chunk.rows[Column.LOG_RISK, 2] == pytest.approx(float(mpmath.log(exact.risk)), abs=1e-11)


@pytest.mark.slow
@pytest.mark.filterwarnings("error:torch.compile failed")
@pytest.mark.parametrize(
    ("engine", "device", "steps"),
    [("numpy", "cpu", 30), ("torch", "cpu", 30), ("torch", "cpu", 10**9)]
    + [pytest.param("torch", "cuda", steps, marks=pytest.mark.gpu) for steps in (30, 10**9)],
)
def test_t_is_counted_across_blocks_and_chunks_in_plain_and_in_compiled_steps(engine, device, steps):
    run = OTHERS["all three"]
    assert "t" in map(str, problem_of(run).dynamics.rate.free_symbols)
    start = partial(descend, [problem_of(run)], steps, engine=engine, device=device)
    (whole,) = next(start(chunk_steps=26))
    np.testing.assert_allclose(whole.weights(np.array([26]))[0], weights_of(run, run.path(26, 200)[-1]), rtol=1e-11)
    for length in (2, 13):
        for (chunk,) in islice(start(chunk_steps=length), 26 // length):
            indices = np.arange(length + 1)
            assert np.array_equal(chunk.rows, whole.rows[:, chunk.first + indices])
            assert np.array_equal(chunk.weights(indices), whole.weights(chunk.first + indices))


@pytest.mark.parametrize("loss", [LOGISTIC, LOSSES[0]], ids=repr)
@pytest.mark.parametrize("rate", [RATES[0], RATES[2]], ids=repr)
def test_a_stepsize_that_grows_as_the_risk_falls_goes_on_below_the_range_of_a_float(loss, rate):
    run = Run(ACTIVATIONS[0], *SEPARABLE, (1,), ((4000.0, 0.5),), Fraction(2), loss=loss, rate=rate)
    (chunk,) = next(descend([problem_of(run)], 20))
    assert chunk.rows[Column.LOG_RISK].max() < -990
    moved = chunk.weights(np.array([20]))[0] - run.start
    np.testing.assert_allclose(moved, weights_of(run, run.path(20, 200)[-1]) - run.start, rtol=1e-8)
    assert moved[0, 0] > 9


@pytest.mark.parametrize("run", OTHERS.values(), ids=OTHERS)
def test_a_step_reads_no_value_so_that_a_gpu_can_replay_it(run):
    rows, _ = TorchEngine(gather([problem_of(run)], None), "meta", block=2).take(2)
    assert (rows.shape, rows.dtype, rows.device.type) == ((1, len(Column), 2), torch.float64, "meta")


def test_runs_of_one_batch_keep_their_own_stepsizes():
    runs = [replace(OTHERS["weight decay"], stepsize=Fraction(stepsize)) for stepsize in (1, 3)]
    chunks = next(descend(list(map(problem_of, runs)), 5))
    for run, chunk in zip(runs, chunks, strict=True):
        np.testing.assert_allclose(chunk.weights(np.array([5]))[0], weights_of(run, run.path(5, 100)[-1]), rtol=1e-12)


def test_only_plain_descent_gets_the_compiled_engine():
    other = problem_of(OTHERS["weight decay"])
    assert (choose([problem_of(BASE)], 10**7), choose([other], 10**7)) == ("numba", "numpy")
    assert choose([verify.problem("xor", width=2, eta=1, loss="log(1 + exp(-z))")], 10**7) == "numba"
    for engine in ("numba", "gram"):
        with pytest.raises(verify.InputError, match="takes only the logistic loss"):
            choose([other], 10, engine=engine)
    with pytest.raises(verify.InputError, match="must share"):
        choose([problem_of(replace(BASE, scale=Fraction(1, 4))), other], 10)

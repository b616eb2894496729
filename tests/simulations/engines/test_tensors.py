"""The torch engine. A test with a `device` runs on a GPU too, if there is one."""

import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import verify
from bounds.activations import ACTIVATIONS
from simulations.engines import descend
from simulations.engines.arrays import ArrayStep
from simulations.engines.batch import gather
from simulations.engines.chunk import Column
from simulations.engines.tensors import Graphs, TorchEngine
from verify.jobs.problem import setting_for

pytestmark = pytest.mark.filterwarnings("error:torch.compile failed")
every_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])

SHORT, LONG = 100, 10**9  # The second repays compilation.
plain_and_compiled = pytest.mark.parametrize("steps", [SHORT, LONG], ids=["plain", "compiled"])
# Enough samples to fill the compiler's vectors. Problems of one shape and activation are compiled once.
SHAPE = {"n": 19, "d": 3, "m": 3}
EVERY_FUNCTION = (
    "(max(z, 0) + erf(z) + sin(z) - cos(z) + atan(z) + tanh(z) + (1 + z^2)^(1/3) + sqrt(z^2 + 4) + log(2 + z^2))/8"
)


def start(case, steps, device, length, **options):
    how = {"direction": case.direction, "engine": "torch", "device": device, "chunk_steps": length}
    return descend(case.problems, steps, **how, **options)


class Recorder(TorchDispatchMode):
    """Notes each operation, and stands in for a CUDA graph: it replays them on the same memory, without Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.calls.append((function, args, kwargs or {}, result))
        return result

    @property
    def tensors(self):
        return [each for _, args, _, result in self.calls for each in (*args, result) if torch.is_tensor(each)]

    def replay(self):
        for function, args, kwargs, result in self.calls:
            if not function.is_view:
                result.copy_(function(*args, **kwargs))


@pytest.mark.parametrize("phi", [*ACTIVATIONS, "max(z, 0)", "1/2"])
def test_a_step_reads_no_value_and_stays_on_its_device_in_float64(sweep, phi):
    """Meta tensors have no values, so anything that would make a GPU wait for the host fails on them."""
    engine = TorchEngine(gather(sweep(phi).problems, None), "meta", block=2)
    with Recorder() as recorder:
        engine.advance(engine.empty(1, len(Column), 3), engine.empty(1, 3, 3, 3), begin=0)
    kinds = {(each.device.type, each.dtype) for each in recorder.tensors}
    assert kinds == {("meta", torch.float64), ("meta", torch.bool)}


@pytest.mark.slow
@every_device
@plain_and_compiled
@pytest.mark.parametrize("length", [3, 10, 13, 20])
def test_blocks_and_single_steps_give_the_same_bits(sweep, device, steps, length):
    case = sweep(**SHAPE, stepsizes=[500, 1])
    whole = next(start(case, steps, device, 60))
    kept = list(islice(start(case, steps, device, length), 3))  # A later chunk must not overwrite an earlier one.
    for chunks, bare in zip(kept, start(case, steps, device, length, weights=False), strict=False):
        for chunk, without_weights, reference in zip(chunks, bare, whole, strict=True):
            indices = np.arange(length + 1)
            assert np.array_equal(chunk.rows, reference.rows[:, chunk.first + indices])
            assert np.array_equal(chunk.rows, without_weights.rows)
            assert np.array_equal(chunk.weights(indices), reference.weights(chunk.first + indices))


def test_steps_are_launched_ten_at_a_time(sweep, monkeypatch):
    counts, take = [], TorchEngine.take
    monkeypatch.setattr(TorchEngine, "take", lambda engine, count: counts.append(count) or take(engine, count))
    list(start(sweep(), 34, "cpu", 22))
    assert counts == [10, 10, 1, 1, 1, 10, 1, 1, 1]


@pytest.mark.slow
@every_device
@pytest.mark.parametrize(
    ("phi", "stepsizes", "size"),
    [("leaky-softplus", [1e-6, 500], 3), ("leaky-softplus", [1e5, 1e9], 0), (EVERY_FUNCTION, [1, 7], 3)],
    ids=["oscillating", "underflow", "functions"],
)
def test_the_compiled_step_against_arb(sweep, assert_exact, device, phi, stepsizes, size):
    case = sweep(phi, **SHAPE, stepsizes=stepsizes, size=size)
    for problem, chunk in zip(case.problems, next(start(case, LONG, device, 11)), strict=True):
        assert np.array_equal(chunk.weights(np.array([0]))[0], problem.start)
        assert_exact(problem, case.direction, chunk)


@pytest.mark.slow
@every_device
def test_the_compiled_step_keeps_the_digits_of_a_small_expm1_and_passes_a_nan_on(sweep, device):
    case = sweep("expm1(z) + log1p(z)", **SHAPE, stepsizes=[1, 1], size=1e-12)
    other = case.problems[1]
    case.problems[1] = replace(other, start=np.full_like(other.start, -5))
    (expected, _), (chunk, undefined) = next(descend(case.problems, 1)), next(start(case, LONG, device, 1))
    least = expected.rows[Column.MIN_MARGIN, 0]
    assert 0 < abs(least) < 1e-11 and chunk.rows[Column.MIN_MARGIN, 0] == pytest.approx(least, rel=1e-13, abs=0)
    assert np.isnan(undefined.rows[: Column.NORM_SQUARED, 0]).all()


@pytest.mark.slow
def test_each_long_run_is_compiled_once_however_many_came_before(sweep, monkeypatch):
    """A second version of the step could round otherwise, and so could the plain one."""
    with torch._dynamo.config.patch(error_on_recompile=True):
        streams = [start(sweep(phi, **SHAPE, stepsizes=[1, 2]), LONG, "cpu", 13) for phi in ("leaky-softplus",) * 2]
        streams.append(start(sweep(EVERY_FUNCTION, **SHAPE, stepsizes=[1, 2]), LONG, "cpu", 13))
        assert [next(stream)[0].first for stream in streams] == [0] * 3
        monkeypatch.setattr(ArrayStep, "__call__", Mock(side_effect=AssertionError("the plain step was taken")))
        assert [next(stream)[0].first for stream in streams] == [13] * 3


WITHOUT_A_COMPILER = """
import numpy as np, verify
from simulations.engines import descend

posed = [verify.problem("xor", width=3, eta=10)]
(long,), (short,) = (next(descend(posed, steps, engine="torch", chunk_steps=13)) for steps in (10**9, 100))
assert np.array_equal(long.rows, short.rows)
"""


@pytest.mark.slow
def test_without_a_compiler_a_long_run_takes_the_plain_step_and_says_so(tmp_path):
    missing = {"CXX": str(tmp_path / "absent"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", WITHOUT_A_COMPILER]
    done = subprocess.run(command, env=os.environ | missing, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "torch.compile failed, so descent takes its plain" in done.stderr and "C++ compiler" in done.stderr


@every_device
def test_only_the_rows_and_the_iterates_that_are_asked_for_come_to_the_host(sweep, monkeypatch, device):
    case, shapes, cpu = sweep(stepsizes=[1, 2]), [], torch.Tensor.cpu
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: shapes.append(tensor.shape) or cpu(tensor))
    _, chunk = next(start(case, SHORT, device, 25))
    assert shapes == [(2, len(Column), 26)]
    backwards = chunk.weights(np.array([0, 17])[::-1])
    assert shapes[1:] == [(2, 3, 3)]
    assert np.array_equal(backwards[1], case.problems[1].start)


def recorded(engine, lengths):
    """All that an engine records in chunks of these lengths."""
    runs, m, d = engine.w.shape
    chunks = [(engine.empty(runs, len(Column), length), engine.empty(runs, length, m, d)) for length in lengths]
    for rows, iterates in chunks:
        engine.advance(rows, iterates, begin=0)
    return chunks


def counting_t():
    posed = verify.problem("xor", width=3, stepsize="1/sqrt(t + 1)")
    return gather([setting_for(posed, 1).problem], None)


def test_graphs_that_replay_operations_on_fixed_memory_take_the_same_steps(monkeypatch):
    stand_ins = {"Stream": Mock(), "current_stream": Mock(), "stream": nullcontext, "CUDAGraph": Recorder}
    for name, stand_in in {**stand_ins, "graph": lambda graph, **_: graph}.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    graphed, plain = (TorchEngine(counting_t(), "cpu", block=10) for _ in range(2))
    graphed.graphs = Graphs(graphed.take, {10, 1}, (graphed.w, graphed.t))
    graphed.step = None
    torch.testing.assert_close(recorded(graphed, [23, 12]), recorded(plain, [23, 12]), rtol=0, atol=0)


@pytest.mark.gpu
def test_the_graphs_replay_the_plain_step_without_waiting():
    graphed, plain = (TorchEngine(counting_t(), "cuda", block=10) for _ in range(2))
    torch.cuda.set_sync_debug_mode("error")
    try:
        ours = [[part.clone() for part in graphed.graphs.replay(count)] for count in (10, 1, 10)]
        theirs = [plain.take(count) for count in (10, 1, 10)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    torch.testing.assert_close(ours, theirs, rtol=1e-13, atol=1e-13)


@pytest.mark.gpu
@pytest.mark.parametrize("engine", ["torch", "gram"])
def test_chunks_on_a_gpu_continue_each_other(sweep, engine):
    problems = sweep(d=12, stepsizes=[1, 2]).problems
    *_, on_gpu = descend(problems, 20, engine=engine, device="cuda", chunk_steps=6)
    *_, on_cpu = descend(problems, 20, chunk_steps=6)
    for ours, reference in zip(on_gpu, on_cpu, strict=True):
        np.testing.assert_allclose(ours.rows, reference.rows, atol=1e-12)
        np.testing.assert_allclose(ours.weights(np.arange(4)), reference.weights(np.arange(4)), atol=1e-12)

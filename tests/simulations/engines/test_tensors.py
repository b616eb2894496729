from functools import partial

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from bounds.activations import ACTIVATIONS
from simulations.engines import descend
from simulations.engines.batch import gather
from simulations.engines.tensors import TorchEngine

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.kinds = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.kinds |= {(each.device.type, each.dtype) for each in (*args, result) if isinstance(each, torch.Tensor)}
        return result


@pytest.mark.parametrize("phi", [*ACTIVATIONS, "max(z, 0)", "1/2"])
def test_a_step_reads_no_value_and_stays_on_its_device_in_float64(sweep, phi):
    """Meta tensors have no values, so anything that would make a GPU wait for the host fails on them."""
    engine = TorchEngine(gather(sweep(phi).problems, None), "meta")
    with Recorder() as recorder:
        engine.take_step()
    assert recorder.kinds == {("meta", torch.float64), ("meta", torch.bool)}


@needs_gpu
def test_the_graph_replays_the_eager_step_without_waiting(sweep):
    start = partial(TorchEngine, gather(sweep(stepsizes=[1, 100]).problems, None), "cuda")
    graphed, eager = start(), start()
    torch.cuda.set_sync_debug_mode("error")
    try:
        pairs = [(graphed.take_step().clone(), eager.step(eager.w)) for _ in range(5)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    for pair in (*pairs, (graphed.w, eager.w)):
        torch.testing.assert_close(*pair, rtol=1e-13, atol=1e-13)


@needs_gpu
@pytest.mark.parametrize("engine", ["torch", "gram"])
def test_chunks_on_a_gpu_continue_each_other(sweep, engine):
    problems = sweep(d=12, stepsizes=[1, 2]).problems
    *_, on_gpu = descend(problems, 20, engine=engine, device="cuda", chunk_steps=6)
    *_, on_cpu = descend(problems, 20, chunk_steps=6)
    for ours, reference in zip(on_gpu, on_cpu, strict=True):
        np.testing.assert_allclose(ours.rows, reference.rows, atol=1e-12)
        np.testing.assert_allclose(ours.weights(np.arange(4)), reference.weights(np.arange(4)), atol=1e-12)

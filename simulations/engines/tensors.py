"""The torch engine: the same batched float64 step on the CPU and on a GPU, plain or through `torch.compile`."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bounds.arrays import Floats, Steps
from simulations.engines.arrays import array_step
from simulations.engines.batch import Batch, Engine
from simulations.engines.program import Library

_Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]

# Inputs of the activation at a time, on a GPU or in compiled code. There a block costs launches, or a longer program.
AT_ONCE = 2**25
# Left to itself the compiler times several orders of summation, and a run would not repeat bit for bit.
_OPTIONS: dict[str, Any] = {"deterministic": True, "shape_padding": False}
_WARM_UPS = 3


@contextmanager
def plain_modes() -> Iterator[None]:
    """torch as it starts: with gradients, outside inference mode and autocast, and making its tensors on the CPU."""
    # A device's context slows every operation down. So it is entered only if some mode is on, as a default device is.
    on_the_cpu = torch.device("cpu") if torch.overrides.has_torch_function([None]) else nullcontext()
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast("cpu", enabled=False), on_the_cpu:
        yield


class TorchEngine(Engine):
    """The engine that runs an `ArrayStep` in torch, a `block` of steps at a time, and what is left over singly.

    Both call the one step, so they give the same bits. On a GPU each is a CUDA graph, and the host waits once a chunk.
    Every tensor is float64, to which TF32 never applies.
    """

    @plain_modes()
    def __init__(
        self, batch: Batch, device: str, is_compiled: bool = False, block: int = 1, weights: bool = True
    ) -> None:
        library = Library.torch(device)
        self.w: Tensor = library.put(batch.start).contiguous()
        self.t: Tensor = library.put([0])
        self.offsets, self.block, self.weights = library.put(np.arange(block)[:, None]), block, weights
        step = array_step(batch, library)
        whole = copy(step)
        whole.at_once = AT_ONCE
        compiled = _compiled(whole, self.w, self.t) if is_compiled else None
        self.step, self.finish = compiled or (whole if self.w.is_cuda else step), step.finish
        self.graphs = Graphs(self.take, {block, 1}, (self.w, self.t)) if self.w.is_cuda else None

    def take(self, count: int) -> list[Tensor]:
        """Take so many steps. The result is their rows (runs, columns, count) and any iterates (runs, count, m, d)."""
        iterates, rows = [self.w], []
        for t in self.t + self.offsets[:count]:
            w, row = self.step(iterates[-1], t)
            iterates.append(w)
            rows.append(row)
        recorded = [torch.stack(rows, 2), *([torch.stack(iterates[:-1], 1)] if self.weights else [])]
        self.w.copy_(iterates[-1])
        self.t += count
        return recorded

    @plain_modes()
    def advance(self, rows: Tensor, iterates: Tensor | None, begin: int) -> None:
        take, at, end = self.graphs.replay if self.graphs else self.take, begin, rows.shape[2]
        with self.graphs.aside() if self.graphs else nullcontext():
            while at < end:
                count = self.block if at + self.block <= end else 1
                recorded = take(count)
                rows[:, :, at : at + count] = recorded[0]
                if iterates is not None:
                    iterates[:, at : at + count] = recorded[1]
                at += count
            self.finish(rows[:, :, begin:])

    @plain_modes()
    def empty(self, *shape: int) -> Tensor:
        return self.w.new_empty(shape)

    @staticmethod
    @plain_modes()
    def fetch(array: Tensor, indices: Steps | None = None) -> Floats:
        # The copy is for torch, which takes no array that is read-only or runs backwards.
        return (array if indices is None else array[torch.from_numpy(np.array(indices))]).cpu().numpy()


class Graphs:
    """`take(count)`, which changes the `state` in place, as one CUDA graph for each of the `counts`.

    This is all that only a GPU runs. The graphs hold only addresses, so the caller keeps alive every tensor that
    `take` reads.
    """

    def __init__(self, take: Callable[[int], list[Tensor]], counts: Collection[int], state: Sequence[Tensor]) -> None:
        self.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self.graphs = {count: torch.cuda.CUDAGraph() for count in counts}
        self.results: dict[int, list[Tensor]] = {}
        starts = [part.clone() for part in state]
        for count, graph in self.graphs.items():
            # cuBLAS allocates its workspace on first use, which must happen before the capture and on its stream.
            with self.aside():
                for _ in range(_WARM_UPS):
                    take(count)
            with torch.cuda.graph(graph, stream=self.stream, capture_error_mode="thread_local"):
                self.results[count] = take(count)
        for part, start in zip(state, starts, strict=True):
            part.copy_(start)

    def replay(self, count: int) -> list[Tensor]:
        """What `take` returns, in tensors that the next replay overwrites."""
        self.graphs[count].replay()
        return self.results[count]

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Work on a stream of its own, and wait for it at the end.

        Meanwhile another thread can fetch an iterate of the last chunk, without queueing behind all of this one.
        """
        self.stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self.stream):
                yield
        finally:
            self.stream.synchronize()


def _compiled(step: _Step, w: Tensor, t: Tensor) -> _Step | None:
    """The step through `torch.compile`, or None with a warning where that fails, as it does without a compiler."""
    try:
        from torch._inductor import list_options
        from torch.fx.experimental.proxy_tensor import make_fx

        # Each trace is a function of its own. Of any one function torch compiles eight versions, and then no more.
        rewrites = {torch.ops.aten.expm1.default: _expm1}
        traced = make_fx(lambda w, t: step(w, t), rewrites, "fake", _allow_non_fake_inputs=True)(w, t)
        options = {name: _OPTIONS[name] for name in _OPTIONS.keys() & list_options()}
        compiled: _Step = torch.compile(traced.forward, fullgraph=True, dynamic=False, options=options)
        compiled(w, t)
    except Exception as error:  # What is raised depends on the tool that is missing, and on the version of torch.
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        warnings.warn(f"torch.compile failed, so descent takes its plain, slower step. {reason}", stacklevel=1)
        return None
    return compiled


def _expm1(x: Tensor) -> Tensor:
    """eˣ − 1 without the subtraction, which is how the compiler writes it for a CPU, and which loses a small x."""
    return torch.tanh(x / 2) * (torch.exp(x) + 1)

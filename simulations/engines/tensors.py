"""The torch engine: the same batched float64 step on the CPU and on a GPU, where it is replayed as a CUDA graph."""

from collections.abc import Callable
from functools import partial

import torch

from bounds.arrays import Floats
from simulations.engines.batch import Batch
from simulations.engines.steps import array_step

WARM_UP_STEPS = 3


class TorchEngine:
    """The engine that runs an `ArrayStep` in torch, on the CPU or a GPU.

    Every tensor is float64, to which TF32 never applies. The host waits for the device once a chunk.
    """

    def __init__(self, batch: Batch, device: str) -> None:
        convert = partial(torch.asarray, dtype=torch.float64, device=device, copy=True)
        self.w = convert(batch.start)
        self.step = array_step(batch, torch, convert, lambda: torch.special)
        take_step = partial(self.step, self.w)
        self.take_step = _captured(take_step, (self.w, self.step.t)) if self.w.is_cuda else take_step

    @torch.no_grad()
    def advance(self, rows: Floats, iterates: Floats | None, begin: int) -> None:
        runs, columns, end = rows.shape
        recorded = self.w.new_empty((end - begin, runs, columns))
        kept = self.w.new_empty((0 if iterates is None else end - begin, *self.w.shape))
        for i in range(end - begin):
            if iterates is not None:
                kept[i].copy_(self.w)
            recorded[i].copy_(self.take_step())
        rows[:, :, begin:] = recorded.permute(1, 2, 0).cpu().numpy()
        self.step.finish(rows[:, :, begin:])
        if iterates is not None:
            iterates[:, begin:] = kept.transpose(0, 1).cpu().numpy()


def _captured(step: Callable[[], torch.Tensor], state: tuple[torch.Tensor, ...]) -> Callable[[], torch.Tensor]:
    """`step`, which changes the `state`, as one graph launch. Each call overwrites what the last one returned."""
    starts = [part.clone() for part in state]
    # cuBLAS allocates its workspace on first use, which must happen before the capture and on its stream.
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        row = step()
    for part, start in zip(state, starts, strict=True):
        part.copy_(start)

    def replay() -> torch.Tensor:
        graph.replay()
        return row

    return replay

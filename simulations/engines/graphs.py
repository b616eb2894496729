"""All that only a GPU runs: a stream for descent, and blocks of steps as CUDA graphs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

WARM_UPS = 3


class Graphs:
    """`take(count)`, which changes the `state` in place, as one graph for each of the `counts`.

    The graphs hold only addresses, so the caller keeps alive every tensor that `take` reads.
    """

    def __init__(self, take: Callable[[int], list[Tensor]], counts: Collection[int], state: Sequence[Tensor]) -> None:
        self.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self.graphs = {count: torch.cuda.CUDAGraph() for count in counts}
        self.results: dict[int, list[Tensor]] = {}
        starts = [part.clone() for part in state]
        for count, graph in self.graphs.items():
            # cuBLAS allocates its workspace on first use, which must happen before the capture and on its stream.
            with self.aside():
                for _ in range(WARM_UPS):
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

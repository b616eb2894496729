"""The four-layer GELU network of Figure 1, trained by full-batch gradient descent in float32."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bounds.arrays import Floats
from simulations.engines.chunk import Chunk, Column
from simulations.engines.tensors import plain_modes
from simulations.training.cifar import Sample
from simulations.training.history import Probe, TrainingRun
from simulations.training.sharpness import top_eigenvalue

CHUNK_STEPS = 16
ACCURACY_RATIO, SHARPNESS_RATIO = 1.15, 1.6
SHARPNESS_COST = 36


@contextmanager
def _full_float32() -> Iterator[None]:
    """torch's plain modes, with no TF32, bfloat16 or float16 in matrix products. The caller's settings come back.

    torch has one setting for the whole process, and since 2.9 also one for each backend. It refuses to read the first
    while it disagrees with those, so they are put aside before it is read, and put back last.
    """
    every: Any = torch.backends
    backends = [every.cuda.matmul, every.mkldnn.matmul] if hasattr(every, "fp32_precision") else []
    precisions = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "ieee"
    overall = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        with plain_modes(), torch.autocast("cuda", enabled=False):
            yield
    finally:
        torch.set_float32_matmul_precision(overall)
        for backend, precision in zip(backends, precisions, strict=True):
            # A backend without a setting reads as its parent's, and must go on following that.
            backend.fp32_precision = "none"
            if backend.fp32_precision != precision:
                backend.fp32_precision = precision


class Mlp:
    """A GELU network with biases, as a `Trainable` with a run for each stepsize.

    Its weights are one vector: each layer's matrix, then its biases.

    Descent moves the first layer only within the span of the training images. With fewer images than pixels, the vector
    holds that layer in an orthonormal basis of the span, and its fixed remainder is kept apart.
    """

    @plain_modes()
    def __init__(
        self,
        sample: Sample,
        hidden: Sequence[int],
        stepsizes: Sequence[float],
        seed: int,
        rng: np.random.Generator,
        *,
        sharpness: bool,
        device: str = "cpu",
    ) -> None:
        x, test_x = sample.x, sample.test_x
        layers = initial_layers([x.shape[1], *hidden, 1], rng)
        remainder = np.zeros_like(layers[0])
        if len(x) < x.shape[1]:
            basis = np.linalg.qr(x.T).Q
            remainder = layers[0] - layers[0] @ basis @ basis.T
            layers[0], x, test_x = layers[0] @ basis, x @ basis, test_x @ basis
        self.tensor = partial(torch.tensor, dtype=torch.float32, device=device)
        self.x, self.y, self.test_x, self.test_y = map(self.tensor, (x, sample.y, test_x, sample.test_y))
        self.test_offset, self.fixed_norm_squared = self.tensor(sample.test_x @ remainder.T), np.sum(remainder**2)
        self.shapes = [layer.shape for layer in layers]

        probes = {"accuracy": Probe(self.accuracy, ACCURACY_RATIO)}
        if sharpness:
            probes["sharpness"] = Probe(self.sharpness, SHARPNESS_RATIO, SHARPNESS_COST)
        start = np.concatenate([layer.ravel() for layer in layers])
        self.runs = [TrainingRun(f"η̃ = {stepsize:g}", seed, stepsize, start, probes) for stepsize in stepsizes]

    def descend(self, starts: Sequence[Floats], steps: int, chunk_steps: int | None = None) -> Iterator[list[Chunk]]:
        streams = (
            self._chunks(self.tensor(start), run.stepsize, steps, chunk_steps or CHUNK_STEPS)
            for start, run in zip(starts, self.runs, strict=True)
        )
        return map(list, zip(*streams, strict=True))

    @_full_float32()
    def accuracy(self, weights: Floats) -> float:
        outputs = self._outputs(self.tensor(weights), self.test_x, self.test_offset)
        return int((self.test_y * outputs > 0).sum()) / len(outputs)

    @_full_float32()
    def sharpness(self, weights: Floats) -> float:
        w = self.tensor(weights, requires_grad=True)
        (gradient,) = torch.autograd.grad(self._risk(w)[0], w, create_graph=True)

        def product(vectors: Floats) -> Floats:
            images = [torch.autograd.grad(gradient, w, v, retain_graph=True)[0] for v in self.tensor(vectors)]
            return torch.stack(images).cpu().numpy().astype(np.float64)

        return top_eigenvalue(product, len(w))

    def _chunks(self, w: Tensor, stepsize: float, steps: int, length: int) -> Iterator[Chunk]:
        row, gradient = self._measure(w)
        for first in range(0, steps + 1, length):
            rows, iterates = [row], [w]
            for _ in range(min(length, steps + 1 - first)):
                w = torch.add(w, gradient, alpha=-stepsize)
                row, gradient = self._measure(w)
                rows.append(row)
                iterates.append(w)
            table = np.full((len(Column), len(rows)), np.nan)
            table[[Column.LOG_RISK, Column.MIN_MARGIN, Column.NORM_SQUARED]] = torch.stack(rows, 1).cpu().numpy()
            yield Chunk(first, table, partial(_gather, iterates))

    @_full_float32()
    def _measure(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        w = (weights.clone() if weights.is_inference() else weights.detach()).requires_grad_()
        risk, margins = self._risk(w)
        (gradient,) = torch.autograd.grad(risk, w)
        norm_squared = torch.linalg.vector_norm(weights, dtype=torch.float64) ** 2 + self.fixed_norm_squared
        return torch.stack([risk.log(), margins.min(), norm_squared]).detach(), gradient

    def _risk(self, w: Tensor) -> tuple[Tensor, Tensor]:
        margins = (self.y * self._outputs(w, self.x)).double()
        return -functional.logsigmoid(margins).mean(), margins

    def _outputs(self, w: Tensor, x: Tensor, offset: Tensor | None = None) -> Tensor:
        pieces = torch.split(w, [int(np.prod(shape)) for shape in self.shapes])
        layers = [piece.view(shape) for piece, shape in zip(pieces, self.shapes, strict=True)]
        values = functional.linear(x, layers[0], layers[1])
        if offset is not None:
            values = values + offset
        for matrix, biases in zip(layers[2::2], layers[3::2], strict=True):
            values = functional.linear(functional.gelu(values), matrix, biases)
        return values[:, 0]


def initial_layers(widths: Sequence[int], rng: np.random.Generator) -> list[Floats]:
    """The random start of each layer: its matrix, then its biases.

    It is torch's default, uniform within ±1/√(inputs), but drawn by numpy so that it is the same on every device.
    """
    return [
        rng.uniform(-1, 1, shape) / np.sqrt(inputs)
        for inputs, outputs in pairwise(widths)
        for shape in ((outputs, inputs), (outputs,))
    ]


def _gather(iterates: Sequence[Tensor], indices: Sequence[int]) -> Floats:
    return torch.stack([iterates[i] for i in indices]).cpu().numpy()

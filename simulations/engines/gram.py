"""Gram form, for far fewer samples than features: a step then costs n²m rather than ndm.

Every gradient lies in the span of the data, so gradient descent runs in coordinates of that span, on points whose
Gram matrix is the data's, while the rest of w stands still. Multiplying by the Gram matrix itself would save one
product in two, but would let the pre-activations drift from the weights, and lose ‖∇L‖² to cancellation.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from bounds.arrays import Floats, Steps
from simulations.engines.batch import Batch
from simulations.engines.chunk import Chunk, Column


class Span:
    """A batch in coordinates v of the span of its data.

    The weights are w = outside + v·basis, and `reduced` is the batch that moves v.
    """

    @np.errstate(all="ignore")
    def __init__(self, batch: Batch) -> None:
        with threadpool_limits(1):  # Its many small products stall on each other's threads if the machine is busy.
            q, r = np.linalg.qr(batch.x.T)
        self.basis, self.start = np.ascontiguousarray(q.T), batch.start
        inside = batch.start @ q
        self.outside = batch.start - inside @ self.basis
        # Projecting twice makes the parts orthogonal to within the rounding of each, however small one is.
        rest = self.outside @ q
        self.outside -= rest @ self.basis
        self.reduced = replace(batch, x=r.T.copy(), start=inside + rest, direction=batch.direction @ q)
        self.norm_squared = np.square(self.outside).sum(axis=(1, 2))
        self.align = (self.outside @ batch.direction * batch.signs).sum(axis=1)

    @np.errstate(all="ignore")
    def lift(self, run: int, chunk: Chunk) -> Chunk:
        """A chunk of the reduced run, as one of the whole."""
        chunk.rows[Column.NORM_SQUARED] += self.norm_squared[run]
        chunk.rows[Column.ALIGN] += self.align[run]
        coordinates = chunk.weights
        if coordinates is None:
            return chunk

        @np.errstate(all="ignore")
        def weights(indices: Steps) -> Floats:
            iterates: Floats = coordinates(indices) @ self.basis
            iterates += self.outside[run]
            # Certificates replay from the start, so it must come back unrounded.
            iterates[chunk.first + np.arange(len(chunk) + 1)[indices] == 0] = self.start[run]
            return iterates

        return replace(chunk, weights=weights)

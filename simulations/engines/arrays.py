"""The numpy engine, and its step of gradient descent in whole-array operations, which the torch engine shares."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from bounds.arrays import Floats
from simulations.engines.batch import Batch, normalise

Array = Any  # A numpy array or a torch tensor.
TINY = 2.0**-60  # Below it, log1p(t)/t rounds to 1.


class ArrayStep:
    """Maps iterates (runs, m, d) to the sums (runs, columns) that `normalise` reads, and steps them in place.

    No line depends on a value, so that a GPU can record the step once and replay it without the host.
    """

    def __init__(
        self, batch: Batch, xp: ModuleType, convert: Callable[[Any], Array], special: Callable[[], ModuleType]
    ) -> None:
        self.xp = xp
        self.x, self.labels, self.rates = convert(batch.x), convert(batch.labels), convert(batch.rates)
        self.signs = convert(batch.signs[:, :, None])
        self.comparator = convert(batch.signs[:, :, None] * batch.direction)
        operations = {"constant": convert, "decay": lambda x: xp.exp(-abs(x)), "log1p_small": xp.log1p}
        for name in {i.operation for i in batch.program.instructions if i.operands} - operations.keys():
            operations[name] = getattr(xp if hasattr(xp, name) else special(), name)
        self.activate = batch.program.bind(operations)

    def __call__(self, w: Array) -> Array:
        xp = self.xp
        (runs, m, d), n = w.shape, len(self.labels)
        inputs = (w.reshape(runs * m, d) @ self.x.T).reshape(runs, m, n)
        values, slopes = self.activate(inputs)
        if values.ndim == 0:
            values = xp.broadcast_to(values, inputs.shape)
        margins = (self.signs * values).sum(1) * self.labels

        least = xp.amin(margins, 1)
        shift = least.clip(0.0, None)
        small = xp.exp(-abs(margins)).clip(TINY, None)
        scaled = xp.exp(shift[:, None] - margins.clip(0.0, None))
        tail = xp.log1p(small)
        losses = xp.where(margins < 0, tail - margins, scaled * (tail / small))
        shares = scaled / (1 + small)

        pulls = slopes * ((self.labels * shares)[:, None, :] * self.signs)
        descent = (pulls.reshape(runs * m, n) @ self.x).reshape(runs, m, d)
        columns = (
            losses.sum(1),
            shares.sum(1),
            xp.exp(least[:, None] - margins).sum(1),
            least,
            self.inner(w, w),
            self.inner(descent, w),
            self.inner(descent, descent),
            self.inner(w, self.comparator),
            self.inner(descent, self.comparator),
        )
        descent *= (self.rates * xp.exp(-shift))[:, None, None]
        w += descent
        return xp.stack(columns, 1)

    def inner(self, a: Array, b: Array) -> Array:
        return self.xp.linalg.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1))


class NumpyEngine:
    """The engine that runs `ArrayStep` in numpy.

    It starts at once, and leaves the two matrix products of a step to BLAS.
    """

    def __init__(self, batch: Batch) -> None:
        self.w = batch.start.copy()
        self.step = ArrayStep(batch, np, np.asarray, _scipy_special)

    def advance(self, rows: Floats, iterates: Floats | None, begin: int) -> None:
        with np.errstate(all="ignore"):
            for i in range(begin, rows.shape[2]):
                if iterates is not None:
                    iterates[:, i] = self.w
                rows[:, :, i] = self.step(self.w)
        normalise(rows[:, :, begin:], len(self.step.labels))


def _scipy_special() -> ModuleType:
    from scipy import special

    return special

"""The numpy engine."""

from types import ModuleType

import numpy as np

from bounds.arrays import Floats
from simulations.engines.batch import Batch, Engine
from simulations.engines.steps import array_step


class NumpyEngine(Engine):
    """The engine that runs an `ArrayStep` in numpy.

    It starts at once, and leaves the two matrix products of a step to BLAS.
    """

    def __init__(self, batch: Batch) -> None:
        self.w, self.t = np.ascontiguousarray(batch.start), np.zeros(len(batch.start))
        self.step = array_step(batch, np, np.asarray, _scipy_special)

    def advance(self, rows: Floats, iterates: Floats | None, begin: int) -> None:
        with np.errstate(all="ignore"):
            for i in range(begin, rows.shape[2]):
                if iterates is not None:
                    iterates[:, i] = self.w
                self.w, rows[:, :, i] = self.step(self.w, self.t)
                self.t += 1
        self.step.finish(rows[:, :, begin:])


def _scipy_special() -> ModuleType:
    from scipy import special

    return special

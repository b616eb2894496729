"""`check_model`: gradient descent on a user's torch module, held against the claims."""

from typing import Any

import numpy as np

from bounds.catalog import Selection
from bounds.formula.numbers import Number, whole
from simulations.problem import MOST_STEPS
from verify.checker.interrupt import deferred_interrupt
from verify.results.report import Report


def check_model(
    model: Any,
    x: Any,
    y: Any,
    steps: int,
    claims: Selection = (),
    *,
    stepsize: Number,
    rho: Number | None = None,
    beta: Number | None = None,
    kappa: Number | None = None,
    spot_check: bool = False,
) -> Report:
    """Run gradient descent on a float64 copy of a torch module with one output, and judge the claims on it.

    The points `x` reach the model as they are, and the labels `y` are ±1, or 0 and 1. `rho`, `beta` and `kappa`
    are the constants of Assumption 1: they are marked assumed, and tested along the run.
    `spot_check` is that of `check`.
    """
    from verify.own.loops.model_loop import ModelLoop

    steps = whole(steps, "The number of steps", 1, MOST_STEPS)
    loop = ModelLoop(model, x, y, claims, stepsize, {"rho": rho, "beta": beta, "kappa": kappa}, spot_check=spot_check)
    loop.last = steps
    with deferred_interrupt() as stop:
        for _ in range(steps + 1):
            loop.add(loop.after.w if loop.after else loop.predictor.start, float(np.finfo(np.float64).eps))
            if loop.overflowed or stop():
                break
    return loop.report(partial=stop())

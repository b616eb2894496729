"""The two ways in: `Recorder` for a user's own training loop, and `check_model` for descent on a torch module."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from bounds.arrays import Floats
from bounds.catalog import Selection, about_descent
from bounds.errors import InputError
from bounds.formula.parser import Number, whole
from simulations.problem import MOST_STEPS, Problem
from verify.checker.loop import deferred_interrupt
from verify.checker.problem_setting import ConstantsChoice, ProblemSetting
from verify.own.loops.loop import Loop
from verify.own.loops.two_layer_loop import DeclaredLoop, TwoLayerLoop
from verify.report.public import Report


class Recorder:
    """Judges the claims on a training loop of yours. Call `record` before each step, and `report` at the end.

    `problem` describes the two-layer network that the loop trains. Its start is replaced by the first weights
    that are recorded. For any other predictor, use `Recorder.for_model`. If the loop's update is not the problem's,
    name it in `rule`, such as "Adam": your claims are then judged on the steps as they were taken. With
    `spot_check`, they may be held although some steps were not judged.
    """

    def __init__(
        self,
        problem: Problem,
        claims: Selection = (),
        *,
        constants: ConstantsChoice = "sharp",
        rule: str | None = None,
        spot_check: bool = False,
    ) -> None:
        if not isinstance(problem, Problem):
            raise InputError("Recorder takes a verify.problem(...). For a torch module, use Recorder.for_model.")
        setting = ProblemSetting.of(replace(problem, dynamics=problem.dynamics.declared(rule)), constants)
        self._begin((TwoLayerLoop if rule is None else DeclaredLoop)(about_descent(claims), setting, spot_check))

    @classmethod
    def for_model(
        cls,
        model: Any,
        x: Any,
        y: Any,
        claims: Selection = (),
        *,
        stepsize: Number | None = None,
        rho: Number | None = None,
        beta: Number | None = None,
        kappa: Number | None = None,
        rule: str | None = None,
        spot_check: bool = False,
    ) -> Self:
        """A recorder for any torch module with one output. The arguments are those of `check_model`, and `rule`.

        With a `rule`, the `stepsize` is needed only by claims that mention it.
        """
        from verify.own.loops.model_loop import ModelLoop

        recorder = cls.__new__(cls)
        declared = {"rho": rho, "beta": beta, "kappa": kappa}
        recorder._begin(ModelLoop(model, x, y, claims, stepsize, declared, rule, spot_check))
        return recorder

    def _begin(self, loop: Loop) -> None:
        self._loop = loop
        self._report: Report | None = None

    def record(self, weights: Any) -> None:
        """Take a copy of the weights: an array, a tensor, or the module whose trainable parameters they are."""
        if self._report is not None:
            raise InputError("This recorder has given its report. Make another one for another run.")
        w, roundoff = _copy(weights, self._loop.shape)
        self._loop.add(w, roundoff)
        self._loop.last += 1

    def report(self) -> Report:
        """End the run, and give the verdicts."""
        if self._loop.last < 0:
            raise InputError("Nothing was recorded. Call record(weights) once before each step.")
        if self._report is None:
            self._report = self._loop.report()
        return self._report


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
    loop = ModelLoop(model, x, y, claims, stepsize, {"rho": rho, "beta": beta, "kappa": kappa}, None, spot_check)
    loop.last = steps
    with deferred_interrupt() as stop:
        for _ in range(steps + 1):
            loop.add(loop.after.w if loop.after else loop.predictor.start, float(np.finfo(np.float64).eps))
            if loop.overflowed or stop():
                break
    return loop.report(partial=stop())


def _copy(weights: Any, shape: tuple[int, ...]) -> tuple[Floats, float]:
    """The weights in float64, and the roundoff of the type that they had."""
    parts = [p for p in weights.parameters() if p.requires_grad] if hasattr(weights, "parameters") else [weights]
    try:
        arrays = [np.asarray(part.detach().cpu() if hasattr(part, "detach") else part) for part in parts]
    except (TypeError, ValueError, NotImplementedError):  # A tensor on the device "meta" has no numbers.
        arrays = []
    if not arrays or any(array.dtype not in (np.float32, np.float64) for array in arrays):
        raise InputError("The weights must be a float32 or float64 array or tensor, or a module with such parameters.")
    w = np.concatenate([array.ravel() for array in arrays], dtype=np.float64)
    is_matrix = len(shape) == 2 and min(shape) > 1
    if w.size != np.prod(shape) or (is_matrix and arrays[0].shape != shape):
        wanted = f"one matrix {shape}, with a row for each neuron" if len(shape) == 2 else f"{shape[0]:,} numbers"
        raise InputError(f"The trained weights must be {wanted}, not {' and '.join(str(a.shape) for a in arrays)}.")
    return w.reshape(shape), max(float(np.finfo(array.dtype).eps) for array in arrays)

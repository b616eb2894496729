"""The audit of a run: whether it is gradient descent at all.

A claim about trajectories says nothing about any other sequence.
"""

import numpy as np

from bounds.descent.iterate import Iterate
from verify.checker.probes import Probes
from verify.checker.problem_setting import ProblemSetting


def audit(probes: Probes, at: Iterate, setting: ProblemSetting) -> str:
    """The first disagreement between what was stored at these steps and what their weights imply, or ""."""
    for quantity, recorded in probes.recorded.items():
        true = at.value(quantity)
        with at.arithmetic.active():
            apart = at.arithmetic.less_equal(recorded, true).no | at.arithmetic.less_equal(true, recorded).no
        if apart.any():
            return f"At step {probes.steps[apart.argmax()]} the recorded {quantity} is not that of the stored weights."
    with at.arithmetic.active():
        stored = setting.weights(at.model, probes.next_w)
        drift = at.arithmetic.array(probes.drift[:, None] + 1e-300)
        astray = at.arithmetic.less_equal(at.norm(stored - at.next.w), drift).no
        if not astray.any():
            return ""
        row = int(astray.argmax())
        taken, exact = ((step[row].ends()[0]).ravel() for step in (stored - at.w, at.step))
        return f"Step {probes.steps[row]} is not a gradient step at the stated stepsize: {_compared(taken, exact)}."


def _compared(taken: np.typing.NDArray[np.float64], exact: np.typing.NDArray[np.float64]) -> str:
    """How a step that was taken differs from the exact one, in words."""
    factor = taken @ exact / (exact @ exact)
    if not np.isfinite(factor):
        return "the weights moved where the gradient is 0"
    aside = np.linalg.norm(taken - factor * exact) / np.linalg.norm(exact)
    if aside < 1e-3 * abs(factor - 1):
        return f"it is {factor:.6g} times as long"
    return f"it differs from one by {np.linalg.norm(taken - exact) / np.linalg.norm(exact):.2g} of its length"

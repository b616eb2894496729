"""Whether rounding changes a run, as in a chaotic phase, at a saddle or on a kink. Floats may then miss a violation."""

from dataclasses import replace

import numpy as np
from sympy import Piecewise

from bounds.arithmetic import Intervals, Wide
from bounds.arrays import Floats, Mask
from bounds.descent.iterate import Iterate
from simulations.engines import descend
from simulations.engines.chunk import Column
from simulations.problem import Problem
from verify.checker.exact.decision import FIRST_BITS, cost
from verify.checker.exact.escalation import CHAOS_BUDGET
from verify.checker.problem_setting import ProblemSetting

_MOST_STEPS = 2000
_NUDGE, _APART = 2.0**-50, 1e-9
_GATHERED_ULPS = 2**16  # The error that the weights may have gathered over the steps that an exact run can follow.


@np.errstate(all="ignore")
def parting_step(setting: ProblemSetting, last: int) -> int | None:
    """The first step at which rounding shows: a slope is in doubt, or the run differs from one on nudged data.

    It looks no further than an exact replay could follow.
    """
    problem, data = setting.problem, setting.problem.data
    steps = min(last, _MOST_STEPS, int(CHAOS_BUDGET / cost(setting, 0, FIRST_BITS)))
    if not steps:
        return None
    factors = 1 + _NUDGE * np.random.default_rng(0).uniform(-1, 1, data.x.shape)
    nudged = replace(problem, data=replace(data, x=data.x * factors, exact=None))
    (one, weights), (other, _) = _run(problem, steps), _run(nudged, steps)
    alike = np.isclose(one, other, rtol=_APART / 100, atol=_APART, equal_nan=True).all(axis=0)
    # Where symmetry keeps the exact run on a kink, both float runs may leave it in the same way.
    model = setting.model(Intervals())
    alike &= ~has_a_slope_in_doubt(Iterate(model, setting.weights(model, weights)))
    return None if alike.all() else int(alike.argmin())


@np.errstate(all="ignore")
def has_a_slope_in_doubt(at: Iterate) -> Mask:
    """The steps at which rounding could change some φ′ visibly: on a kink, or where its formula cancels."""
    blurred: Mask = np.any([_is_blurred(at.w.shape[0], *block.slopes.ends()) for block in at.blocks()], axis=0)
    return blurred


@np.errstate(all="ignore")
def is_near_a_switch(at: Iterate) -> Mask:
    """The steps at which the rounding of the run so far could change a case of φ′, of ℓ′ or of the stepsize.

    A loss such as the hinge takes rational steps, so its exact run can land on a kink that the float run just misses.
    """
    count, dynamics = at.w.shape[0], at.model.dynamics
    near = Iterate(at.model, Wide.around(at.w.lo, at.w.hi, at.w.k, _GATHERED_ULPS), at.past)
    found = np.zeros(count, bool)
    if at.model.derivative.has(Piecewise):
        found |= has_a_slope_in_doubt(near)
    if dynamics.residual.has(Piecewise):
        found |= _is_blurred(count, *near.value(dynamics.residual).ends())
    if dynamics.rate is not None and dynamics.rate.has(Piecewise):
        rate = near.value(dynamics.rate).normalised()
        found |= _is_blurred(count, rate.lo, rate.hi)
    return found


def _is_blurred(steps: int, lo: Floats, hi: Floats) -> Mask:
    apart = ~np.isclose(lo, hi, rtol=1e-6, atol=1e-6)
    return np.broadcast_to(apart.reshape(len(apart), -1).any(axis=1), steps)


def _run(problem: Problem, steps: int) -> tuple[Floats, Floats]:
    """The logarithms of L, F and ‖w‖² at each step, and the iterates."""
    (chunk,) = next(descend([problem], steps, engine="numpy", chunk_steps=steps + 1))
    assert chunk.weights is not None
    rows = chunk.rows[:, :-1]
    logarithms = np.stack([rows[Column.LOG_RISK], rows[Column.EXP_RISK], np.log(rows[Column.NORM_SQUARED])])
    return logarithms, chunk.weights(np.arange(steps + 1))

"""Whether rounding changes a run, as it does in a chaotic phase or at a saddle. Floats may then miss a violation."""

from dataclasses import replace

import numpy as np

from simulations.chunk import Column
from simulations.dataset import Floats
from simulations.engines import descend
from simulations.problem import Problem
from verify.checker.escalation import CHAOS_BUDGET
from verify.checker.exact import FIRST_BITS, cost
from verify.setting import Setting

_MOST_STEPS = 2000
_NUDGE, _APART = 2.0**-50, 1e-9


def parting_step(setting: Setting, last: int) -> int | None:
    """The first step at which the run differs from one on data that are nudged in their last digits.

    It looks no further than an exact replay could follow.
    """
    assert setting.problem is not None
    problem, data = setting.problem, setting.problem.data
    steps = min(last, _MOST_STEPS, int(CHAOS_BUDGET / cost(setting, 0, FIRST_BITS)))
    factors = 1 + _NUDGE * np.random.default_rng(0).uniform(-1, 1, data.x.shape)
    nudged = replace(problem, data=replace(data, x=data.x * factors, exact=None))
    with np.errstate(all="ignore"):
        one, other = (_logarithms(each, steps) for each in (problem, nudged))
        alike = np.isclose(one, other, rtol=_APART / 100, atol=_APART, equal_nan=True).all(axis=0)
    return None if alike.all() else int(alike.argmin())


def _logarithms(problem: Problem, steps: int) -> Floats:
    """Of L, F and ‖w‖², at each step."""
    rows = np.hstack([chunk.rows[:, :-1] for (chunk,) in descend([problem], steps, engine="numpy", weights=False)])
    return np.stack([rows[Column.LOG_RISK], rows[Column.EXP_RISK], np.log(rows[Column.NORM_SQUARED])])

"""Whether rounding could change a case of the dynamics, as on a kink, which a run and its twin may leave alike."""

import numpy as np
from sympy import Piecewise

from bounds.arrays import Floats, Mask
from bounds.descent.iterate import Iterate


@np.errstate(all="ignore")
def is_near_a_switch(at: Iterate) -> Mask:
    """The steps at which the enclosure of the weights leaves φ′, ℓ′ or the stepsize visibly in doubt.

    A loss such as the hinge takes rational steps, so its exact run can land on a kink that the float run just misses.
    """
    count, dynamics = at.w.shape[0], at.model.dynamics
    found: Mask = np.any([_is_blurred(count, *block.slopes.ends()) for block in at.blocks()], axis=0)
    if dynamics.residual.has(Piecewise):
        found |= _is_blurred(count, *at.value(dynamics.residual).ends())
    if dynamics.rate is not None and dynamics.rate.has(Piecewise):
        rate = at.value(dynamics.stable_rate).normalised()
        found |= _is_blurred(count, rate.lo, rate.hi)
    return found if dynamics.rate is None else found | _has_lost_its_step(at)


def _has_lost_its_step(at: Iterate) -> Mask:
    """The steps at which the stepsize's formula cancels so far that the next weights are visibly in doubt."""
    lo, hi = (end.reshape(at.w.shape[0], -1) for end in at.next.w.ends())
    size = np.maximum(np.abs(hi), np.abs(at.w.ends()[1]).reshape(hi.shape)).max(axis=1)
    lost: Mask = ~((hi - lo).max(axis=1) <= 1e-6 * (1 + size))
    return lost


def _is_blurred(steps: int, lo: Floats, hi: Floats) -> Mask:
    apart = ~np.isclose(lo, hi, rtol=1e-6, atol=1e-6)
    return np.broadcast_to(apart.reshape(len(apart), -1).any(axis=1), steps)

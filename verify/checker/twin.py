"""How far rounding has taken a float run from the exact one, measured on a twin of the run.

The twin has data and output signs that are nudged in their last digits. Whatever magnifies rounding errors, such as
chaos or a saddle, magnifies that nudge as much. This is a measurement and no proof, so no certificate rests on it.
A run and its twin may leave a kink alike, so `is_near_a_switch` asks whether rounding could change a case.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sympy import Piecewise

from bounds.arithmetic.intervals import EPS
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate
from simulations.engines import descend
from simulations.engines.chunk import Chunk, Column
from simulations.problem import Network
from verify.checker.problem_setting import ProblemSetting

_NUDGE, _KINDS = 2.0**-50, 8
_GENEROUS = 16  # The twin is one draw of the error, and may fall short of the run's.
_APART = 1e-6  # Of the weights' size. Beyond it errors no longer grow in proportion.


class Accumulated(NamedTuple):
    """The rounding errors that a run has accumulated: a bound on that of each weight, by row of a record.

    A weight that has always been 0 has none. `moved` marks the others.
    """

    errors: Floats
    moved: Mask

    def at(self, rows: Steps) -> "Accumulated":
        return Accumulated(self.errors[rows], self.moved)


class Twin:
    """The twin of a run of so many `steps`. Give it the run's chunks in order."""

    def __init__(self, setting: ProblemSetting, steps: int) -> None:
        self.setting, self.steps = setting, steps
        self.engine, self.device = "auto", "cpu"
        self.unreliable_from: int | None = None
        """The step from which the float run says nothing of the exact one."""
        self._chunks: Iterator[list[Chunk]] | None = None
        self._moved = setting.problem.start != 0
        self._peaks = np.zeros((3, 1))
        self._updates = _UpdateErrors(setting)

    @np.errstate(all="ignore")
    def accumulated(self, chunk: Chunk) -> Accumulated | None:
        """The errors at each row of the run's next chunk. There are none to give once the two have drifted apart."""
        if self.unreliable_from is not None:
            return None
        self._chunks = self._chunks or self._descend(len(chunk))
        (other,), rows = next(self._chunks), np.arange(len(chunk) + 1)
        assert chunk.weights and other.weights
        w, nudged = chunk.weights(rows), other.weights(rows)
        self._moved = self._moved | (w != 0).any(axis=0) | (nudged != 0).any(axis=0)
        size, distance = _largest(w), _largest(w - nudged)
        # The two may meet by chance, so the greatest distance so far counts, absolute or relative.
        seen = np.hstack([self._peaks, [distance, distance / size, size]])
        absolute, relative, greatest = peaks = np.fmax.accumulate(seen, axis=1)[:, 1:]
        self._peaks, lost = peaks[:, -1:], self._updates.accumulated(chunk, w, self._moved)
        errors = _GENEROUS * np.fmax(np.fmin(absolute, relative * size), EPS * size) + lost
        errors = np.where((greatest > 0) & (chunk.first + rows > 0), errors + np.finfo(np.float64).tiny, 0)
        is_near = distance <= _APART * np.maximum(size, np.minimum(greatest, 1))
        if not is_near.all():
            self.unreliable_from, errors[is_near.argmin() :] = chunk.first + int(is_near.argmin()), 0
        return Accumulated(errors, self._moved)

    def _descend(self, chunk_steps: int) -> Iterator[list[Chunk]]:
        problem, draw = self.setting.problem, np.random.default_rng(0)
        nudges = _NUDGE * draw.choice([-1, 1], problem.data.x.shape) * draw.uniform(0.5, 1, problem.data.x.shape)
        data = replace(problem.data, x=problem.data.x * (1 + nudges), exact=None)
        # Rounding may make two neurons equal for good. Only those that start alike stay so in the exact run.
        alike, kinds = np.unique(np.abs(problem.start), axis=0, return_inverse=True)
        factors = 1 + _NUDGE * (draw.permutation(len(alike)) % _KINDS)[kinds.ravel()]
        network = _Nudged(problem.network.activation, tuple(factors * problem.network.signs), problem.network.scale)
        nudged, direction = replace(problem, data=data, network=network), self.setting.direction
        return descend(
            [nudged], self.steps, direction=direction, engine=self.engine, device=self.device, chunk_steps=chunk_steps
        )


class _Nudged(Network):
    """A network whose signs are not quite ±1."""

    def __post_init__(self) -> None:
        pass


class _UpdateErrors:
    """What adding the steps to the weights loses. A run and its twin take nearly equal steps, and lose the same.

    These roundings add up like a random walk, except while a weight keeps moving by the very same amount, as it does at
    rest. Then they all go one way, and cancel only once that amount has changed.
    """

    def __init__(self, setting: ProblemSetting) -> None:
        self.setting = setting
        self._move, self._since = np.zeros((2, 1, *setting.problem.start.shape))
        self._sum = self._squares = self._longest = 0.0

    def accumulated(self, chunk: Chunk, w: Floats, moved: Mask) -> Floats:
        """A bound at each of the chunk's iterates `w`."""
        each = EPS * _largest(w)[1:]
        if self.setting.dynamics == PLAIN:  # A step loses no more than itself.
            log_risk, squared = chunk.rows[[Column.LOG_RISK, Column.GRADIENT_SQUARED], :-1]
            each = np.fmin(each, float(self.setting.problem.stepsize) * np.exp(log_risk) * np.sqrt(squared))
        sums, squares = np.cumsum(np.append(self._sum, each)), np.cumsum(np.append(self._squares, each**2))
        moves = np.diff(w, axis=0)
        begins = (moves != np.concatenate([self._move, moves[:-1]])) | ~moved
        since = np.maximum(np.maximum.accumulate(begins * sums[:-1, None, None]), self._since)
        longest = np.maximum.accumulate(np.append(self._longest, sums[1:] - since.reshape(len(since), -1).min(axis=1)))
        self._move, self._since = moves[-1:].copy(), since[-1:].copy()
        self._sum, self._squares, self._longest = sums[-1], squares[-1], longest[-1]
        errors: Floats = longest + 2 * np.sqrt(squares)
        return errors


def _largest(w: Floats) -> Floats:
    """The size of the largest entry at each step."""
    largest: Floats = np.abs(w).reshape(len(w), -1).max(axis=1)
    return largest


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

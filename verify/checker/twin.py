"""How far rounding has taken a float run from the exact one, measured on a twin of the run.

The twin descends on data that are nudged in their last digits. Whatever magnifies rounding errors, such as chaos or a
saddle, magnifies that nudge as much. This is a measurement and no proof, so it can only keep a claim from being held.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bounds.arithmetic.wide import EPS
from bounds.arrays import Floats, Mask, Steps
from bounds.descent.dynamics import PLAIN
from simulations.engines import descend
from simulations.engines.chunk import Chunk, Column
from verify.checker.problem_setting import ProblemSetting

_NUDGE = 2.0**-50
_GENEROUS = 16  # The twin is one draw of the error, and may fall short of the run's.
_APART = 1e-6  # Of the weights' size. Beyond it errors no longer grow in proportion.
_AT_REST = 16 * EPS


class Gathered(NamedTuple):
    """The rounding errors that a run has gathered: a bound on that of each weight, by row of a record.

    A weight that has always been 0 has none. `moved` marks the others.
    """

    errors: Floats
    moved: Mask

    def at(self, rows: Steps) -> "Gathered":
        return Gathered(self.errors[rows], self.moved)


class Twin:
    """The twin of a run of so many `steps`. Give it the run's chunks in order."""

    def __init__(self, setting: ProblemSetting, steps: int) -> None:
        self.setting, self.steps = setting, steps
        self.engine, self.device = "auto", "cpu"
        self.parting: int | None = None
        """The step from which the float run says nothing of the exact one."""
        self._chunks: Iterator[list[Chunk]] | None = None
        self._moved = setting.problem.start != 0
        self._peaks, self._lost = np.zeros((3, 1)), 0.0

    @np.errstate(all="ignore")
    def gathered(self, chunk: Chunk) -> Gathered | None:
        """The errors at each row of the run's next chunk. There are none to give once the two have parted."""
        if self.parting is not None:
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
        lost = self._lost + np.append(0, np.cumsum(self._lost_at_rest(chunk, w, size[:-1])))
        self._peaks, self._lost = peaks[:, -1:], lost[-1]
        errors = _GENEROUS * np.fmax(np.fmin(absolute, relative * size), EPS * size) + lost
        errors = np.where((greatest > 0) & (chunk.first + rows > 0), errors + np.finfo(np.float64).tiny, 0)
        is_near = distance <= _APART * np.maximum(size, np.minimum(greatest, 1))
        if not is_near.all():
            self.parting, errors[is_near.argmin() :] = chunk.first + int(is_near.argmin()), 0
        return Gathered(errors, self._moved)

    def _lost_at_rest(self, chunk: Chunk, w: Floats, size: Floats) -> Floats:
        """What each step loses where it is too short to change the weights, which both runs lose alike."""
        most = EPS * size
        if self.setting.dynamics == PLAIN:
            log_risk, squared = chunk.rows[[Column.LOG_RISK, Column.GRADIENT_SQUARED], :-1]
            most = np.fmin(most, float(self.setting.problem.stepsize) * np.exp(log_risk) * np.sqrt(squared))
        return np.where(_largest(np.diff(w, axis=0)) <= _AT_REST * size, most, 0)

    def _descend(self, chunk_steps: int) -> Iterator[list[Chunk]]:
        problem, draw = self.setting.problem, np.random.default_rng(0)
        shape = problem.data.x.shape
        x = problem.data.x * (1 + _NUDGE * draw.choice([-1, 1], shape) * draw.uniform(0.5, 1, shape))
        nudged, direction = replace(problem, data=replace(problem.data, x=x, exact=None)), self.setting.direction
        return descend(
            [nudged], self.steps, direction=direction, engine=self.engine, device=self.device, chunk_steps=chunk_steps
        )


def _largest(w: Floats) -> Floats:
    """The size of the largest entry at each step."""
    largest: Floats = np.abs(w).reshape(len(w), -1).max(axis=1)
    return largest

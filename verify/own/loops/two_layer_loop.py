"""The paper's network in a user's loop. The weights are known, so a violation can be certified."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.errors import InputError
from bounds.threads import cached_property
from simulations.engines.arrays import NumpyEngine
from simulations.engines.batch import gather
from simulations.engines.chunk import Chunk, Column
from simulations.problem import Problem, describe
from verify.checker.engine_record import EngineRecord
from verify.checker.problem_checker import ProblemChecker
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Rows
from verify.own.loops.audit import LoopAudit, Step
from verify.own.loops.loop import Loop
from verify.results.result import Result
from verify.results.run_summary import RunSummary

_HELD_STEPS, _HELD_ENTRIES = 4096, 10**6


class TwoLayerLoop(Loop):
    """A loop on the paper's network, whose steps are measured by the numpy engine."""

    command = "recorder"
    setting: ProblemSetting

    def __init__(self, problem: Problem, claims: Sequence[Claim], setting: ProblemSetting) -> None:
        data, network = problem.data, problem.network
        super().__init__(claims, setting, LoopAudit(float(problem.stepsize), data.n, network.width))
        self.problem, self.shape = problem, problem.start.shape
        self._batch = gather([problem], setting.direction)
        self._capacity = min(_HELD_STEPS, max(1, _HELD_ENTRIES // (network.width * max(data.n, data.d))))
        slope = float(setting.constants.slope or 1)
        self._steepness = float(network.scale) * slope * np.linalg.norm(data.x, axis=1).max() / network.width**0.5
        self._held: list[tuple[Floats, float]] = []
        self._last: Floats | None = None
        self._next_is_finite = False

    def add(self, w: Floats, roundoff: float) -> None:
        if not self.checkers:
            self.setting = self.setting.starting_at(w)
            self.checkers = [ProblemChecker(self.claims, self.setting, self.problem.data.name)]
        self._held.append((w, roundoff))
        if len(self._held) == self._capacity:
            self.flush()

    def flush(self) -> None:
        held, self._held = self._held, []
        if not held or self.overflowed:
            return
        # Each recorded iterate starts a run of its own, one float64 step long.
        weights = np.stack([w for w, _ in held])
        rows, iterates = np.empty((len(held), len(Column), 2)), np.empty((len(held), 2, *self.shape))
        NumpyEngine(replace(self._batch, start=weights)).advance(rows, iterates, begin=0)
        count = int(np.logical_and.accumulate(np.isfinite(rows[..., 0]).all(axis=1)).sum())
        # The step to weights that are finite, though their numbers overflow, can still be audited.
        audited = count + (count < len(held) and np.isfinite(weights[count]).all())
        with np.errstate(all="ignore"):
            potentials = np.exp(rows[:audited, Column.LOG_RISK, 0]) * rows[:audited, Column.POTENTIAL, 0]
            for (w, after), potential, (_, roundoff) in zip(iterates, potentials, held, strict=False):
                self.audit.add(Step(w.ravel(), (after - w).ravel(), self._steepness, potential), roundoff)
        if count:
            self.checkers[0].judge(_LoopRecord(self.judged, rows[:count], iterates[:count], self.setting))
            self._last, self._next_is_finite = weights[count - 1], bool(np.isfinite(iterates[count - 1, 1]).all())
        self.judged += count
        if count < len(held):
            if audited == count and self._next_is_finite:
                self.audit.break_down()
            # Where the loop is plain descent, Arb can take the step that it failed at.
            self.overflow(None if self.audit.finding() else self._last)

    def finish(self) -> tuple[list[Result], RunSummary]:
        self.flush()
        if not self.judged:
            raise InputError("The network overflows at the first recorded weights, so there is nothing to judge.")
        results, run = super().finish()
        return results, replace(run, description=f"Your loop on {describe(self.problem, run.steps)}")


class _LoopRecord(EngineRecord):
    """The record of a loop's iterates.

    It looks ahead by a float64 step from each, so that the loop's own rounding blurs no increment.
    """

    def __init__(self, first: int, rows: Floats, iterates: Floats, setting: ProblemSetting) -> None:
        self.here, self.after = rows[..., 0].T, rows[..., 1].T
        weights = np.concatenate([iterates[:, 0], iterates[-1:, 1]])
        super().__init__(Chunk(first, np.hstack([self.here, self.after[:, -1:]]), weights.__getitem__), setting)

    def drift(self, rows: Rows) -> Floats:
        """NaN, for a drift that is not checked here: the loop's own audit has held each step against the exact one."""
        return np.full((len(rows.starts), 1), np.nan)

    def _span(self, column: Column, rows: Rows, ahead: bool) -> tuple[Floats, Floats]:
        return rows.span((self.after if ahead else self.here)[column])

    @cached_property
    def _log_risk_steps(self) -> Floats:
        steps: Floats = self.after[Column.LOG_RISK] - self.here[Column.LOG_RISK]
        return steps

"""The paper's network in a user's loop. The weights are known, so a violation can be certified.

The loop is either the stated descent, or has an update of its own, such as Adam, whose steps are taken as recorded.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy

from bounds.arithmetic import Intervals
from bounds.arithmetic.float64 import FLOAT64
from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.descent.dynamics import PLAIN
from bounds.descent.iterate import Iterate, Model, at_steps
from bounds.descent.vocabulary import stepsize
from bounds.errors import InputError
from bounds.symbols.operators import sample_mean
from bounds.threads import cached_property
from simulations.engines.arrays import NumpyEngine
from simulations.engines.batch import gather
from simulations.engines.chunk import Chunk, Column, needed_under
from simulations.problem import describe
from verify.checker.checker import Checker, ProblemChecker
from verify.checker.engine_record import EngineRecord, IterateRecord, steps_at_once
from verify.checker.folds import by_step
from verify.checker.problem_setting import ProblemSetting
from verify.checker.record import Record, Rows
from verify.jobs.problem import check_the_start
from verify.own.loops.audit import LoopAudit, LoopStep
from verify.own.loops.loop import Loop
from verify.results.result import Judgement
from verify.results.run_summary import RunSummary

_HELD_STEPS, _HELD_ENTRIES = 4096, 10**6


class _NetworkLoop(Loop):
    """A loop on the paper's network, whatever its update."""

    command = "recorder"
    setting: ProblemSetting

    def __init__(self, claims: Sequence[Claim], setting: ProblemSetting, audit: LoopAudit) -> None:
        super().__init__(claims, setting, audit)
        self.shape = setting.problem.start.shape

    def finish(self) -> tuple[list[Judgement], RunSummary]:
        self.end()
        if not self.judged:
            raise InputError("The network overflows at the first recorded weights, so there is nothing to judge.")
        results, run = super().finish()
        return results, replace(run, description=f"Your loop on {describe(self.setting.problem, run.steps)}")

    @cached_property
    def _model(self) -> Model:
        return self.setting.model(Intervals())


class TwoLayerLoop(_NetworkLoop):
    """A loop of the stated descent, whose steps are measured by the numpy engine."""

    def __init__(self, claims: Sequence[Claim], setting: ProblemSetting, spot_check: bool) -> None:
        problem, self._is_plain, self._spot_check = setting.problem, setting.dynamics == PLAIN, spot_check
        data, network = problem.data, problem.network
        stated = "plain gradient descent" if self._is_plain else "gradient descent"
        super().__init__(claims, setting, LoopAudit(data.n, network.width, stated))
        self._in_floats = setting.model(FLOAT64)
        self._batch = gather([problem], setting.direction)
        room = max(1, _HELD_ENTRIES // (network.width * max(data.n, data.d)))
        self._capacity = min(_HELD_STEPS, room if self._is_plain else steps_at_once(problem))
        slope = float(setting.constants.slope or 1)
        self._steepness = float(network.scale) * slope * np.linalg.norm(data.x, axis=1).max() / network.width**0.5
        self._held: list[tuple[Floats, float]] = []
        self._last: Floats | None = None
        self._next_is_finite = False

    def add(self, w: Floats, roundoff: float) -> None:
        if not self.checkers:
            self.setting = self.setting.starting_at(w)
            check_the_start(self.setting)
            name, groups = self.setting.problem.data.name, self.setting.shared_out(self.claims)
            self.checkers = [ProblemChecker(some, its, name, spot_check=self._spot_check) for its, some in groups]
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
        engine = NumpyEngine(replace(self._batch, start=weights))
        engine.t = self.judged + np.arange(len(held), dtype=np.float64)
        engine.advance(rows, iterates, begin=0)
        finite = np.isfinite(rows[:, list(needed_under(self.setting.dynamics)), 0]).all(axis=1)
        count = int(np.logical_and.accumulate(finite).sum())
        # The step to weights that are finite, though their numbers overflow, can still be audited.
        audited = count + (count < len(held) and np.isfinite(weights[count]).all())
        with np.errstate(all="ignore"):
            for (w, after), sizes, (_, roundoff) in zip(iterates[:audited], self._sizes(weights), held, strict=False):
                self.audit.add(LoopStep(w.ravel(), (after - w).ravel(), self._steepness, *sizes), roundoff)
        if count:
            for checker in self.checkers:
                assert isinstance(checker, ProblemChecker)
                checker.judge(self._record(rows[:count], iterates[:count], checker.setting))
            self._last, self._next_is_finite = weights[count - 1], bool(np.isfinite(iterates[count - 1, 1]).all())
        self.judged += count
        if count < len(held):
            if audited == count and self._next_is_finite:
                self.audit.break_down()
            # Where the loop is the stated descent, Arb can take the step that it failed at.
            self.overflow(None if self.audit.finding() else self._last)

    def _sizes(self, weights: Floats) -> Floats:
        """The mean of |ℓ′| and the stepsize, at each of the next steps."""
        model, steps = self._in_floats, self.judged + np.arange(len(weights))
        at = Iterate(model, self.setting.weights(model, weights), at_steps(FLOAT64, steps))
        potential = sample_mean(sympy.Abs(self.setting.dynamics.residual, evaluate=False))
        return np.hstack([by_step(FLOAT64, at.value(e), len(steps)) for e in (potential, stepsize)])

    def _record(self, rows: Floats, iterates: Floats, setting: ProblemSetting) -> Record:
        if self._is_plain:
            return _LoopRecord(self.judged, rows, iterates, setting)
        weights = np.concatenate([iterates[:, 0], iterates[-1:, 1]])
        return _LoopIterates(self.judged, weights, self.setting, self._model)


class DeclaredLoop(_NetworkLoop):
    """A loop whose steps cannot be taken again. Only a claim about weights alone can get a certificate from it."""

    def __init__(self, claims: Sequence[Claim], setting: ProblemSetting, spot_check: bool) -> None:
        problem, dynamics = setting.problem, setting.dynamics
        if dynamics.rate is not None:
            raise InputError(
                "A loop with a rule of its own takes its steps as recorded. Give a number as its stepsize."
            )
        super().__init__(claims, setting, LoopAudit(problem.data.n))
        self._held: list[Floats] = []
        unruled = replace(dynamics, rule="")
        known = replace(setting, dynamics=unruled, problem=replace(problem, dynamics=unruled))
        known = known.starting_at(np.ones_like(problem.start))  # The loop may start anywhere, and not only at 0.
        # A certificate has no rule, so its claim's assumptions must be met without one too.
        of_weights = [c for c in claims if not (c.is_about_steps or setting.obstacle(c) or known.obstacle(c))]
        of_steps = [claim for claim in claims if claim not in of_weights]
        self.checkers = [Checker(of_steps, setting, problem.data.name, spot_check=spot_check)]
        if of_weights:
            self.checkers.append(ProblemChecker(of_weights, known, problem.data.name, spot_check=spot_check))

    def add(self, w: Floats, roundoff: float) -> None:
        if self.overflowed:
            return
        if not np.isfinite(w).all():
            self.end()
            self.overflow(None)
            return
        self._held.append(w)
        if len(self._held) > steps_at_once(self.setting.problem):
            self.flush()

    def flush(self, has_steps: bool = True) -> None:
        if len(self._held) < 2:
            return
        iterates, self._held = np.stack(self._held), self._held[-1:]
        record = _LoopIterates(self.judged, iterates, self.setting, self._model)
        with record.at.arithmetic.active():
            record.at.step = self.setting.weights(self._model, iterates[1:]) - record.at.w
        record.has_steps = has_steps
        for checker in self.checkers:
            checker.judge(record)
        self.judged += len(record.steps)

    def end(self) -> None:
        """Judge all that is held, down to the last iterate, from which no step was recorded."""
        self.flush()
        self._held *= 2
        self.flush(has_steps=False)
        self._held = []


def _unchecked_drift(rows: Rows) -> Floats:
    """NaN, for a drift that is not checked at probes: a loop has an audit of its own."""
    return np.full((len(rows.starts), 1), np.nan)


class _LoopIterates(IterateRecord):
    """The record of a loop's iterates under other dynamics."""

    drift = staticmethod(_unchecked_drift)


class _LoopRecord(EngineRecord):
    """The record of a loop's iterates.

    It looks ahead by a float64 step from each, so that the loop's own rounding blurs no increment.
    """

    def __init__(self, first: int, rows: Floats, iterates: Floats, setting: ProblemSetting) -> None:
        self.here, self.after = rows[..., 0].T, rows[..., 1].T
        weights = np.concatenate([iterates[:, 0], iterates[-1:, 1]])
        super().__init__(Chunk(first, np.hstack([self.here, self.after[:, -1:]]), weights.__getitem__), setting)

    drift = staticmethod(_unchecked_drift)

    def _span(self, column: Column, rows: Rows, ahead: bool) -> tuple[Floats, Floats]:
        return rows.span((self.after if ahead else self.here)[column])

    @cached_property
    def _log_risk_steps(self) -> Floats:
        steps: Floats = self.after[Column.LOG_RISK] - self.here[Column.LOG_RISK]
        return steps

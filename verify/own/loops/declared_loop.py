"""The paper's network in a loop with an update of its own, such as Adam. Its steps are taken as they were recorded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bounds.arrays import Floats
from bounds.claim import Claim
from bounds.errors import InputError
from verify.checker.checker import Checker
from verify.checker.iterate_record import steps_at_once
from verify.checker.problem_checker import ProblemChecker
from verify.checker.problem_setting import ProblemSetting
from verify.own.loops.audit import LoopAudit
from verify.own.loops.two_layer_loop import LoopIterates, NetworkLoop


class DeclaredLoop(NetworkLoop):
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
        record = LoopIterates(self.judged, iterates, self.setting, self._model)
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

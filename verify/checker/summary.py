"""The picture of a run: thinned curves, the steps at which its phase changed, and its fitted rates."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from sympy import Basic

from bounds.arithmetic import Missing, Scope, Wide
from bounds.claim import Kind
from bounds.descent import vocabulary as symbols
from bounds.descent.dynamics import PLAIN
from bounds.descent.vocabulary import L, mean_L, r, t
from bounds.paper.claims.transition import tau
from bounds.paper.premises import ASSUMPTION_1, ASSUMPTION_2, S4, S5, SEPARABLE
from bounds.paper.vocabulary import margin_a, margin_b, margin_c, threshold_S4, threshold_S5
from bounds.symbols.operators import change, first, total
from bounds.text import listed
from verify.checker.curves import Buckets
from verify.checker.exact.path import is_at_rest
from verify.checker.folds import Folds
from verify.checker.problem_setting import ProblemSetting
from verify.checker.rates import fit_rates
from verify.checker.record import Recorded
from verify.checker.setting import Setting
from verify.checker.tally import Tally
from verify.results.run_summary import Curve, Fit, RunSummary

_LOGARITHMIC = {"risk": L, "scaled risk": symbols.stepsize * t * L, "mean risk": mean_L}
_LINEAR = {
    "norm": r,
    "margin": symbols.margin,
    "margin a": margin_a,
    "margin b": margin_b,
    "margin c": margin_c,
}
_THRESHOLDS = {"S4": (S4, threshold_S4), "S5": (S5, threshold_S5)}
_RISES = change(L) > 0


class Summary:
    """Gathers the `RunSummary` of one run, record by record."""

    folds = (
        total(L),
        *symbols.r_0.definition.atoms(first),
        *(first(premise, t) for premise, _ in _THRESHOLDS.values()),
    )

    def __init__(self, setting: Setting, name: str, description: str) -> None:
        self.setting, self.name, self.description = setting, name, description
        self.buckets = {name: Buckets(logarithmic=name in _LOGARITHMIC) for name in _LOGARITHMIC | _LINEAR}
        self.marks: dict[str, float] = {}
        self.notes = _opening_notes(setting) if isinstance(setting, ProblemSetting) else []
        self.last = 0
        self._samples: list[np.typing.NDArray[np.float64]] = []

    def add(self, blocks: Recorded) -> None:
        single, middles = blocks.steps >= 0, {}
        steps = blocks.steps[single]
        self.last = int(steps[-1])
        with blocks.arithmetic.active():
            for name, expr in (_LOGARITHMIC | _LINEAR).items():
                with suppress(Missing):
                    value = blocks.value(expr)
                    lo, hi = (end.ravel() for end in (value.log10() if name in _LOGARITHMIC else value.ends()))
                    middles[name] = (lo + hi)[single] / 2
                    self.buckets[name].add(steps, middles[name], middles[name])
                    if expr in (L, r):  # These are recorded, so a block's interval is their true range.
                        self.buckets[name].add(blocks.record.steps[blocks.rows.starts], lo, hi)
        unknown = np.full(len(steps), np.nan)
        self._samples.append(np.stack([steps, middles.get("risk", unknown), middles.get("norm", unknown)]))
        with suppress(Missing):
            self._find_rises(blocks)
        is_met = self.setting.dynamics == PLAIN and not any(map(self.setting.obstacles.get, (*ASSUMPTION_2, SEPARABLE)))
        if "tau" not in self.marks and is_met:
            with suppress(Missing):
                self.marks["tau"] = 10**size if (size := _log10(blocks.value(tau))) < 308 else np.inf

    def _find_rises(self, blocks: Recorded) -> None:
        if (maybe := ~blocks.truth(_RISES).no.ravel()).any():
            opened = blocks.opened(maybe)
            if len(rises := opened.steps[opened.truth(_RISES).yes.ravel()]):
                self.marks["last rise"] = float(min(rises[-1] + 1, self.last))

    def finish(self, folds: Folds, constants: Scope, tallies: Iterable[Tally], partial: bool) -> RunSummary:
        marks, levels = dict(self.marks), {}
        for name, (premise, threshold) in _THRESHOLDS.items() if self.setting.dynamics == PLAIN else ():
            with suppress(Missing):
                levels[name] = _log10(constants.value(threshold))
            if premise.condition in folds.anchors:
                marks[name] = float(folds.anchors[premise.condition])
        notes = [*self.notes, *unmet_assumptions(self.setting)]
        if assumed := sorted(constant.name for constant in self.setting.assumed):
            notes.append(f"Assumed, not proved: {', '.join(assumed)}.")
        curves = {name: buckets.curve() for name, buckets in self.buckets.items()}
        return RunSummary(
            self.name,
            self.description,
            self.last,
            facts=self.setting.facts,
            curves={name: curve for name, curve in curves.items() if len(curve.steps)},
            bounds={tally.claim.id: curve for tally in tallies if (curve := _bound_on_the_risk(tally))},
            marks={name: step for name, step in marks.items() if np.isfinite(step)},
            levels={name: level for name, level in levels.items() if np.isfinite(level)},
            fits=self._fits(int(marks["S5"])) if "S5" in marks else (),
            notes=tuple(notes),
            partial=partial,
        )

    def _fits(self, stable: int) -> tuple[Fit, ...]:
        steps, log_risk, norm = np.concatenate(self._samples, axis=1)
        return fit_rates(steps, log_risk, norm, stable)


def _opening_notes(setting: ProblemSetting) -> list[str]:
    notes = list(setting.problem.data.notes)
    if is_at_rest(setting):
        notes.append("The gradient is 0 at the start, so exact descent stays there. Only rounding can move it.")
    return notes


def unmet_assumptions(setting: Setting) -> list[str]:
    """A sentence for each reason for which some of the paper's assumptions fail."""
    failing: dict[str, list[str]] = {}
    for assumption in (*ASSUMPTION_1, *ASSUMPTION_2, SEPARABLE):
        if reason := setting.obstacles.get(assumption):
            failing.setdefault(reason, []).append(assumption.name)
    return [
        f"Premises {listed(names)} are not met: {reason}." if names[1:] else f"Premise {names[0]} is not met: {reason}."
        for reason, names in failing.items()
    ]


def _log10(value: Wide) -> float:
    with np.errstate(all="ignore"):
        return float(value.log10()[1].ravel()[0])


def _bound_on_the_risk(tally: Tally) -> Curve | None:
    """The other side of a claim that has the risk, or its mean, alone on one."""
    if tally.claim.kind is Kind.TRAJECTORY and len(tally.claim.conclusions) == 1:
        sides: tuple[Basic, ...] = tally.claim.conclusions[0].args
        for side, other in zip(sides, reversed(tally.tightness.curves[0]), strict=True):
            if side in (L, mean_L) and len((curve := other.curve()).steps) > 1:
                return curve
    return None

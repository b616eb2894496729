"""What judging a loop takes, whatever its predictor.

Its steps are audited: whether they are those of the descent that was stated, and if not, what they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bounds.arrays import Floats
from bounds.claim import Claim
from verify.checker.checker import Checker
from verify.checker.setting import Setting
from verify.own.declared import report_of
from verify.report.public import Report
from verify.results.merge import OVERFLOWED
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary

_SINGLE = float(np.finfo(np.float32).eps)
_EVIDENCE = 12  # Steps from which a departure is explained.
_ADVICE = 'If that is meant, name the update, as in rule="Adam", to have your own claims judged on its steps.'


class Loop(ABC):
    """A user's training loop, as it is being judged.

    Takes the weights at steps 0, 1, 2 and so on, in float64, and holds only a bounded number of them.
    """

    command: str
    shape: tuple[int, ...]
    """The shape of the weights."""

    def __init__(self, claims: Sequence[Claim], setting: Setting, audit: "LoopAudit") -> None:
        self.claims, self.setting, self.audit = claims, setting, audit
        self.checkers: list[Checker] = []
        self.judged = 0
        self.overflowed = False
        self.last = -1
        """The last step that the loop took, or was to take."""

    @abstractmethod
    def add(self, w: Floats, roundoff: float) -> None:
        """Take the weights at the next step. `roundoff` is that of the arithmetic in which the loop keeps them."""

    @abstractmethod
    def flush(self) -> None:
        """Judge the steps that are held."""

    def end(self) -> None:
        """Judge all that is left, as no further weights will come."""
        self.flush()

    def finding(self) -> str:
        """How the loop failed its audit, if it did. A declared rule has nothing to be held against."""
        return "" if self.setting.dynamics.rule else self.audit.finding()

    def finish(self) -> tuple[list[Judgement], RunSummary]:
        self.end()
        if self.finding():
            for tally in (tally for checker in self.checkers for tally in checker.tallies):
                if tally.claim.is_about_steps:
                    tally.obstacle = "Its suspects are not worth an exact replay."
        for checker in self.checkers:
            checker.last = self.last
        parts = [checker.finish() for checker in self.checkers]
        return [result for results, _ in parts for result in results], parts[0][1]

    def report(self, partial: bool = False) -> Report:
        """End the run, and report on it. If the loop failed its audit, the claims about its steps are voided."""
        results, run = self.finish()
        if finding := self.finding():
            # Increments are those of plain descent, so they say nothing of the steps that this loop took.
            results = [self.voided(r, finding) if r.claim.is_about_steps else r for r in results]
            marks = {name: step for name, step in run.marks.items() if name in run.levels}
            advice = [] if self.audit.failed_at is None else [_ADVICE]
            run = replace(run, bounds={}, fits=(), marks=marks, notes=(*run.notes, finding, *advice))
        return report_of(self.command, self.claims, results, replace(run, partial=partial), {"steps": run.steps})

    def overflow(self, before: Floats | None) -> None:
        """End the run after the steps that were judged. `before` is the last of their iterates, if Arb can use it."""
        self.overflowed = True
        for checker in self.checkers:
            checker.overflow(self.judged, before)

    def voided(self, result: Judgement, reason: str) -> Judgement:
        """The result on a claim of which the run is no instance, unless the claim was out of reach anyway."""
        if obstacle := self.setting.for_claim(result.claim).obstacle(result.claim):
            voided = Judgement(result.claim, Verdict.UNTESTED, obstacle)
        else:
            voided = Judgement(result.claim, Verdict.UNRESOLVED, f"{reason} So this run says nothing about the claim.")
        if self.overflowed:
            return replace(voided, detail=f"{voided.detail} {OVERFLOWED}", remarks=(OVERFLOWED,))
        return voided


@dataclass(frozen=True, eq=False)
class LoopStep:
    """One iterate of a loop: the flat weights `w`, and the `move` −η̃∇L that descent makes from them.

    `steepness` is about the largest ‖∇f‖, and `potential` is the mean of |ℓ′|.
    """

    w: Floats
    move: Floats
    steepness: float
    potential: float
    stepsize: float


@dataclass(frozen=True, eq=False)
class _Departure:
    """A step that was taken after the loop left plain descent."""

    taken: Floats
    allowance: float
    terms: dict[str, Floats]
    """What the step may be made of."""


class LoopAudit:
    """Holds each step of a loop against that of the stated descent.

    Feed it every step in order. `width` is that of a two-layer network, and `stated` names the descent.
    """

    def __init__(self, samples: int, width: int | None = None, stated: str = "plain gradient descent") -> None:
        self.samples, self.width, self.stated = samples, width, stated
        self.failed_at: int | None = None
        self._latest: list[LoopStep] = []
        self._departures: list[_Departure] = []
        self._count = 0

    def add(self, step: LoopStep, roundoff: float) -> None:
        if self._latest and len(self._departures) < _EVIDENCE:
            before, last = self._latest[0], self._latest[-1]
            taken, allowance = step.w - last.w, self._allowance(last, roundoff)
            if self.failed_at is None and np.linalg.norm(taken - last.move) > allowance:
                self.failed_at = self._count - 1
            if self.failed_at is not None:
                terms = {
                    "gradient": last.move,
                    "momentum": last.w - before.w,
                    "decay": -last.stepsize * last.w,
                    "look-ahead": np.zeros_like(last.move) if before is last else before.move,
                }
                self._departures.append(_Departure(taken, allowance, terms))
        self._latest, self._count = [*self._latest[-1:], step], self._count + 1

    def break_down(self) -> None:
        """Note that the loop's next weights are not finite, although plain descent's are."""
        if self.failed_at is None:
            self.failed_at = self._count - 1

    def _allowance(self, step: LoopStep, roundoff: float) -> float:
        """How far rounding may take a step from the exact one.

        The weights are rounded, and so is σ(q) − 1. The gradient need be right to single precision only.
        """
        norm, longest = float(np.linalg.norm(step.w)), step.stepsize * step.steepness
        gradient_error = 8 * _SINGLE * (self.samples**0.5 + step.steepness * norm)
        return float(2 * roundoff * (norm + longest) + longest * step.potential * gradient_error + 1e-300)

    def finding(self) -> str:
        """What is wrong with the loop, or "" if every step was one of gradient descent."""
        if self._count < 2 and self.failed_at is None:
            return "No step of the loop was seen, as only one finite iterate was recorded."
        if self.failed_at is None:
            return ""
        return f"From step {self.failed_at:,} the loop is not {self.stated} as stated: {self._explanation()}."

    def _explanation(self) -> str:
        if not self._departures:
            return "its weights stop being finite, where those of that descent do not"
        first = self._departures[0]
        if not first.taken.any():
            return "the weights did not move. Record once for each step, and look for a schedule that starts at 0"
        others = [name for name in first.terms if name != "gradient"]
        for size in range(len(others) + 1):
            fits = [fit for fit in map(self._fit, combinations(others, size)) if _is_an_optimiser(fit[1])]
            misfit, shares = min(fits, key=lambda fit: fit[0], default=(np.inf, {"gradient": 0.0}))
            if misfit <= 2 + shares["gradient"]:
                return f"it looks like {' and '.join(self._causes(shares))}"
        if all(map(_is_along_the_gradient, self._departures)):
            return "the steps follow the gradient, but their size varies. Look for a schedule or clipping"
        exact = first.terms["gradient"]
        if exact.size > 2 and np.allclose(first.taken, np.median(np.abs(first.taken)) * np.sign(exact), 0.05, 0):
            return "every weight moves equally far, as in the first step of Adam, RMSprop or Adagrad"
        error = np.linalg.norm(first.taken - exact) / max(float(np.linalg.norm(exact)), 1e-300)
        return (
            f"that step differs from −η̃∇L by {error:.2g} of its length. Look for minibatches, dropout, batch "
            "norm, an adaptive optimiser or steps that were not recorded, or for a loss, network or data other than "
            "those stated"
        )

    def _fit(self, others: tuple[str, ...]) -> tuple[float, dict[str, float]]:
        """The shares of the gradient and these others in the steps, and the worst misfit, in allowances."""
        names, seen = ("gradient", *others), self._departures
        parts = np.vstack([np.column_stack([d.terms[name] for name in names]) / d.allowance for d in seen])
        taken = np.concatenate([d.taken / d.allowance for d in seen])
        sizes = np.maximum(np.abs(parts).max(axis=0), 1e-300)
        shares = np.linalg.lstsq(parts / sizes, taken)[0] / sizes
        misfit = np.linalg.norm((parts @ shares - taken).reshape(len(seen), -1), axis=1).max()
        return float(misfit), dict(zip(names, shares.tolist(), strict=True))

    def _causes(self, shares: dict[str, float]) -> list[str]:
        # Nesterov's step is (1 + μ) times this gradient step, less μ times the last, plus μ times the last move.
        factor = shares["gradient"] + shares.get("look-ahead", 0)
        causes = [] if _near(factor, 1) and len(shares) > 1 else [self._length(factor)]
        if _near(momentum := shares.get("momentum", 0), 1):
            causes.append("gradients that are never zeroed")
        elif momentum:
            kind = "Nesterov momentum" if "look-ahead" in shares else "momentum"
            causes.append(f"{kind} {momentum:.3g}")
        if "decay" in shares:
            causes.append(f"weight decay {shares['decay']:.3g}")
        return causes

    def _length(self, factor: float) -> str:
        m = self.width or 1
        readings = {
            f"a loss that is summed over the {self.samples:,} samples": self.samples,
            f"an output that is summed over the {m:,} neurons, or a stepsize m times too large": m,
            "η as the learning rate, where the stepsize is η̃ = mη": 1 / m,
        }
        known = [words for words, value in readings.items() if value != 1 and _near(factor, value)]
        return ", or ".join(known) or f"a stepsize {factor:.{7 if _near(factor, 1) else 4}g} times the stated one"


def _is_an_optimiser(shares: dict[str, float]) -> bool:
    """Whether some optimiser has these shares.

    Successive gradients are nearly parallel, so shares that no optimiser has may fit as well.
    """
    momentum, ahead = shares.get("momentum", 0), shares.get("look-ahead", 0)
    is_nesterov = _near(-ahead, momentum * (shares["gradient"] + ahead))
    in_range = shares["gradient"] + ahead > 0 and 0 <= momentum <= 1.001 and shares.get("decay", 0) >= 0
    return in_range and (not ahead or (momentum > 0 and is_nesterov))


def _is_along_the_gradient(departure: _Departure) -> bool:
    exact = departure.terms["gradient"]
    factor = departure.taken @ exact / max(float(exact @ exact), 1e-300)
    return bool(factor > 0 and np.linalg.norm(departure.taken - factor * exact) <= (2 + factor) * departure.allowance)


def _near(value: float, target: float) -> bool:
    return abs(value - target) <= 1e-3 * target

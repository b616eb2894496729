"""The audit of a loop: whether its steps are those of the descent that was stated, and if not, what they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bounds.arrays import Floats
from bounds.text import listed

_SINGLE = float(np.finfo(np.float32).eps)
_EVIDENCE = 12  # Steps from which a departure is explained.
_COARSE = 0.05  # The share of its length by which a gradient in half precision may be off.
_EXTRAS = ("momentum", "decay", "look-ahead")

_Shares = dict[str, float]
"""How much of each term a step has."""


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
    after: Floats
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
                self._departures.append(_Departure(taken, step.w, allowance, terms))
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
            return (
                "the weights did not move. Record once for each step, and look for a schedule that starts at 0 or "
                "for weights in half precision"
            )
        if shares := self._optimiser():
            return f"it looks like {listed(self._causes(shares))}"
        if shares := self._optimiser(varies=True):
            causes = [*_extras(shares), "steps whose size varies"]
            return f"it looks like {listed(causes)}. Look for a schedule or clipping"
        if all(_fits_half_precision(departure.after) for departure in self._departures):
            return "its weights are rounded to half precision, as bfloat16 or float16. Keep them in float32"
        exact = first.terms["gradient"]
        if exact.size > 2 and np.allclose(first.taken, np.median(np.abs(first.taken)) * np.sign(exact), 0.05, 0):
            return "every weight moves equally far, as in the first step of Adam, RMSprop or Adagrad"
        if (shares := self._optimiser(slack=_COARSE)) and _near(_settings(shares)[0], 1, _COARSE):
            return (
                f"it looks like {listed(_extras(shares)) or 'that descent'}, with gradients that are off by under "
                f"{_COARSE:.0%}. Look for arithmetic in half precision, such as bfloat16 or float16 under autocast"
            )
        error = np.linalg.norm(first.taken - exact) / max(float(np.linalg.norm(exact)), 1e-300)
        return (
            f"that step differs from −η̃∇L by {error:.2g} of its length. Look for minibatches, dropout, batch "
            "norm, half precision, an adaptive optimiser or steps that were not recorded, or for a loss, network or "
            "data other than those stated"
        )

    def _optimiser(self, varies: bool = False, slack: float = 0) -> _Shares:
        """The shares of the simplest optimiser that takes these steps, if any does.

        If its stepsize `varies`, each step is fitted alone. Its gradients may be off by the share `slack`.
        """
        every = self._departures
        later = every[1:] if self.failed_at == 0 and len(every) > 2 else every
        # As many terms as half the weights might fit a single step by chance.
        most = min(len(_EXTRAS), (every[0].taken.size - 1) // 2) if varies else len(_EXTRAS)
        for size in range(most + 1):
            fits = []
            for extras in combinations(_EXTRAS, size):
                seen = later if "momentum" in extras else every  # Under momentum the first step has a form of its own.
                groups = [[departure] for departure in seen] if varies else [seen]
                misfits, shares = zip(*(_fit(group, extras, slack) for group in groups), strict=True)
                typical = {name: float(np.median([each[name] for each in shares])) for name in shares[0]}
                tolerance = 0.5 if varies else slack or 1e-3
                if max(misfits) <= 1 and _is_an_optimiser(typical, self._latest[-1].stepsize, tolerance):
                    fits.append((max(misfits), typical))
            if fits:
                return min(fits, key=lambda fit: fit[0])[1]
        return {}

    def _causes(self, shares: _Shares) -> list[str]:
        factor, momentum = _settings(shares)
        values = {"momentum": momentum, "decay": shares.get("decay", 0) / factor}
        causes = [f"{name} {values[name.split()[-1]]:.3g}" for name in _extras(shares)]
        if _near(momentum, 1):
            causes[0] = "gradients that are never zeroed"
        return causes if causes and _near(factor, 1) else [self._length(factor), *causes]

    def _length(self, factor: float) -> str:
        m = self.width or 1
        readings = {
            f"a loss that is summed over the {self.samples:,} samples": self.samples,
            f"an output that is summed over the {m:,} neurons, or a stepsize m times too large": m,
            "η as the learning rate, where the stepsize is η̃ = mη": 1 / m,
        }
        known = [words for words, value in readings.items() if value != 1 and _near(factor, value)]
        other = f"a stepsize {factor:.{7 if _near(factor, 1) else 4}g} times the stated one"
        return f"{other}, as under a schedule" if (self.failed_at or 0) > 1 else ", or ".join(known) or other


def _fit(seen: Sequence[_Departure], extras: tuple[str, ...], slack: float) -> tuple[float, _Shares]:
    """The worst misfit of these steps, which is at most 1 if they fit, and the shares that the terms have in them."""
    names = ("gradient", *extras)
    room = [d.allowance + slack / 3 * float(np.linalg.norm(d.terms["gradient"])) for d in seen]
    parts = np.vstack([np.column_stack([d.terms[n] for n in names]) / r for d, r in zip(seen, room, strict=True)])
    taken = np.concatenate([d.taken / r for d, r in zip(seen, room, strict=True)])
    sizes = np.maximum(np.abs(parts).max(axis=0), 1e-300)
    shares = np.linalg.lstsq(parts / sizes, taken)[0] / sizes
    misfit = np.linalg.norm((parts @ shares - taken).reshape(len(seen), -1), axis=1).max()
    return float(misfit / (2 + abs(shares[0]))), dict(zip(names, shares.tolist(), strict=True))


def _settings(shares: _Shares) -> tuple[float, float]:
    """The stepsize, as a multiple of the stated one, and the momentum μ.

    Nesterov's step is (1 + μ) times this gradient step, less μ times the last, plus μ times the last move.
    """
    ahead = shares.get("look-ahead", 0)
    factor = shares["gradient"] + ahead
    return factor, -ahead / factor if ahead and factor else shares.get("momentum", 0)


def _extras(shares: _Shares) -> list[str]:
    """What an optimiser adds to the gradient, by name."""
    momentum = "Nesterov momentum" if "look-ahead" in shares else "momentum"
    return [name for term, name in (("momentum", momentum), ("decay", "weight decay")) if term in shares]


def _is_an_optimiser(shares: _Shares, stepsize: float, tolerance: float) -> bool:
    """Whether some optimiser has these shares.

    Successive gradients are nearly parallel, so shares that no optimiser has may fit as well.
    """
    (factor, momentum), decay = _settings(shares), shares.get("decay", 0)
    # Nesterov's last gradient had the decay of the last weights, which are these less the last move.
    carried = momentum * (1 - stepsize * decay) if "look-ahead" in shares else momentum
    in_range = factor > 0 and 0 <= momentum <= 1 + tolerance and decay >= 0
    return in_range and _near(shares.get("momentum", 0), carried, tolerance)


def _fits_half_precision(w: Floats) -> bool:
    """Whether no weight has more than the 11 bits of a float16, of which a bfloat16 has 8."""
    return not np.modf(np.frexp(w)[0] * 2**11)[0].any()


def _near(value: float, target: float, tolerance: float = 1e-3) -> bool:
    return abs(value - target) <= tolerance * abs(target)

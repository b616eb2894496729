"""Enclosures of best constants: an activation's four, and one in an inequality."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from bounds.activations import Activation, Constants
from bounds.text import in_full, span
from verify.results.result import Judgement, Verdict, Violation

if TYPE_CHECKING:
    from simulations.problem import Problem

MEANINGS = {"alpha": "inf |φ′|", "slope": "sup |φ′|", "beta": "sup |φ″|", "kappa": "sup |φ − zφ′|"}


@dataclass(frozen=True)
class Enclosure:
    """What is known of one best constant. It lies in [low, high], where a missing end means that none was proved.

    `exists` is True if there is a certified constant, False if there is certainly no finite one (for alpha, no
    positive one), and None if neither could be shown. `where` says where it is attained, or why there is none.
    """

    exists: bool | None
    low: Fraction | None
    high: Fraction | None
    where: str

    def __str__(self) -> str:
        if self.exists is False:
            return f"none: {self.where}"
        if self.low is None and self.high is None:
            return f"not certified: {self.where}"
        is_exact = self.low is not None and self.low == self.high
        value = f"exactly {in_full(self.low or Fraction(0))}" if is_exact else f"in {span(self.low, self.high)}"
        return (
            f"{value}, {self.where}"
            if self.exists
            else f"not certified: it lies {value}; the extreme seen is {self.where}"
        )


@dataclass(frozen=True, repr=False)
class CertifiedConstants:
    """The enclosures of an activation's four best constants.

    alpha = inf |φ′| for a monotone φ, slope = sup |φ′|, beta = sup |φ″| and kappa = sup |φ − zφ′|.
    """

    activation: Activation
    alpha: Enclosure
    slope: Enclosure
    beta: Enclosure
    kappa: Enclosure

    @property
    def enclosures(self) -> dict[str, Enclosure]:
        return {name: getattr(self, name) for name in MEANINGS}

    @property
    def constants(self) -> Constants:
        """The constants, rounded to the safe side. None stands both for no constant and for none certified."""
        uppers = (bound.high if bound.exists else None for bound in (self.slope, self.beta, self.kappa))
        return Constants(self.alpha.low if self.alpha.exists else None, *uppers)

    @property
    def premises(self) -> dict[str, bool | None]:
        """Whether a two-layer network with this activation meets each premise. None means undecided."""
        low, high = self.slope.low, self.slope.high
        is_steep = self.slope.exists is False or (low is not None and low > 1)
        is_gentle = True if high is not None and high <= 1 else False if is_steep else None
        one = {"1A": self.slope.exists, "1B": self.beta.exists, "1C": self.kappa.exists}
        two = {"2A": _all(self.alpha.exists, is_gentle), "2B": self.beta.exists, "2C": self.kappa.exists}
        return {"1": _all(*one.values()), **one, "2": _all(*two.values()), **two}

    def __repr__(self) -> str:
        return f"<Certified for {self.activation.name}: {self.constants}>"

    def __str__(self) -> str:
        lines = [f"{name:<6} {MEANINGS[name]:<14} {enclosure}" for name, enclosure in self.enclosures.items()]
        words = {True: "holds", False: "fails", None: "is undecided"}
        for whole in "12":
            parts = ", ".join(f"{whole}{part} {words[self.premises[whole + part]]}" for part in "ABC")
            lines.append(f"Premise {whole} {words[self.premises[whole]]}: {parts}.")
        return "\n".join(lines)


def _all(*truths: bool | None) -> bool | None:
    return False if False in truths else None if None in truths else True


@dataclass(frozen=True)
class BestConstant:
    """An enclosure of the best value of a constant in an inequality.

    The best value lies in [low, high], where a missing end means that none was proved.

    It is the least value that makes the inequality true, or the greatest if `is_least` is False. `result` is the
    verdict on the inequality with the constant at the safe end, or else the last verdict that was reached. `none_works`
    says that one point defeats every value that the premises allow.
    """

    name: str
    is_least: bool
    low: Fraction | None
    high: Fraction | None
    detail: str
    result: Judgement
    none_works: bool = False

    @property
    def verdict(self) -> Verdict:
        """Proved if both ends are known or every value will do, and refuted if one point defeats every value."""
        if self.low is not None and self.high is not None:
            return Verdict.PROVED
        found = self.result.verdict
        is_final = self.none_works or found is Verdict.UNTESTED or (found is Verdict.PROVED and self.low == self.high)
        return found if is_final else Verdict.UNRESOLVED

    @property
    def answer(self) -> str:
        """The enclosure, and then the evidence for it."""
        return " ".join(dict.fromkeys((str(self), self.detail)))

    def __str__(self) -> str:
        if self.low is None and self.high is None:
            return self.detail
        best = f"{'least' if self.is_least else 'greatest'} {self.name}"
        ends = span(self.low, self.high)
        if (self.high if self.is_least else self.low) is None:
            return f"No {self.name} was shown to work. If one does, the {best} lies in {ends}."
        return f"The {best} lies in {ends}."


@dataclass(frozen=True)
class NeededConstant(BestConstant):
    """What runs need of the constant of a claim about descent. No value is shown to work, so one end is missing.

    `result` is the refutation at the other end, on the `problem` that needs the most. `seems_unbounded` says that
    the need did not stop growing, so that there may be no such constant.
    """

    problem: "Problem | None" = None
    seems_unbounded: bool = False

    @property
    def witness(self) -> Violation | None:
        """The step, the two sides and the certificate of that refutation."""
        return next((violation for violation in self.result.violations if violation.certificate), None)

    def __str__(self) -> str:
        return self.detail

"""The verdict on one claim, with its evidence: a proof, or violations and what fails in them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

import mpmath
from sympy.core.relational import Relational

from bounds.claim import Claim
from bounds.formula.printer import readable
from bounds.symbols.operators import indices
from bounds.text import raised
from verify.results.argument import Argument
from verify.results.run_summary import Trace

_DECIMAL = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+))?")
_LONGEST_SIDE, _LONGEST_INEQUALITY = 32, 90
_DIGITS = 6


class Verdict(StrEnum):
    """What is known of a claim. docs/verdicts.md says what each one takes."""

    PROVED = "proved"
    HELD = "held"
    REFUTED = "refuted"
    UNRESOLVED = "unresolved"
    UNTESTED = "untested"


Certificate = Mapping[str, Any]
"""The JSON object of a proof or a counterexample, as `verify.certificates` builds and replays it."""

Topic = Literal["", "points", "nearest miss", "unjudged"]
"""What a detail tells: how many points there were, how near an unmet premise came, which steps were not judged, or
something else."""


@dataclass(frozen=True)
class Violation:
    """A place where the conclusion failed. Without a certificate it is a suspicion only.

    The sides are decimal text, since they may lie far outside the range of a float. `where` describes the
    inputs in a line, and `inputs` has those of a search's case, each with its name. `conclusion` is the position,
    among the claim's, of the one that failed. `note` says if it turns on γ not being the largest margin. `exact`
    says of each side whether its text is known to be its very value.
    """

    scenario: str
    step: int | None
    lhs: str
    rhs: str
    where: str = ""
    certificate: Certificate | None = None
    conclusion: int | None = None
    inputs: Sequence[Sequence[str]] = ()
    note: str = ""
    exact: Sequence[bool] = (False, False)

    @property
    def excludes_a_proof(self) -> bool:
        """Whether it is certified, and of the kind that a proof or a derivation would rule out."""
        stored = self.certificate
        return bool(stored and stored.get("loss") is None)  # Only a run under other dynamics states its loss.


@dataclass(frozen=True, repr=False)
class Judgement:
    """The verdict on one claim, and the evidence for it.

    `points` counts the checked points at which the premises were met, and `borderline` those of them that
    stayed too close to call. `tightness` is the largest ratio of the small side to the large one, and `witness`
    says where it was seen. `assumed` names the premises that were declared but not proved. `remarks` are
    those sentences of `detail` that still apply when results are merged, and `topic` is what it is about.
    `argument` is the proof as it is read, and `unneeded` names the premises that a derivation did without.
    `reading` has the lines that show how `prove` read a statement, if that is more than what was typed.
    A claim that held was `judged` at so many of the `steps` of its runs, which is all of them but in a spot check.
    """

    claim: Claim
    verdict: Verdict
    detail: str
    points: int = 0
    borderline: int = 0
    tightness: float | None = None
    witness: str = ""
    assumed: tuple[str, ...] = ()
    violations: tuple[Violation, ...] = ()
    proof: Certificate | None = None
    proof_steps: tuple[str, ...] = ()
    trace: Trace | None = None
    remarks: tuple[str, ...] = ()
    topic: Topic = ""
    argument: Argument | None = None
    unneeded: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()
    judged: int = 0
    steps: int = 0
    losses: tuple[str, ...] = ()
    """The names of the losses under which it was judged."""
    typed: tuple[str, ...] = ()
    """The statement and then each premise, as they were given to `prove` or `best_constant`."""
    signed_tightness: float | None = None
    """The like of `tightness` where a side is not positive: the ratio of their sizes, or 0 if their signs differ."""

    @property
    def certificate(self) -> Certificate | None:
        """Its proof, or else the certificate of its first violation."""
        return self.proof or next((violation.certificate for violation in self.violations), None)

    @property
    def is_contradictory(self) -> bool:
        """Whether it has both a proof and a certified counterexample, which shows a fault in this product."""
        return self.proof is not None and any(violation.excludes_a_proof for violation in self.violations)

    @property
    def expected(self) -> bool:
        """Whether the verdict is no surprise. An unforeseen refutation is one, and so is an erratum that stands.

        But one that is set aside may well hold on somebody's run.
        """
        if self.claim.is_set_aside:
            return self.verdict is not Verdict.PROVED
        if self.claim.is_erratum:
            return self.verdict is Verdict.REFUTED
        return self.verdict is not Verdict.REFUTED or self.claim.is_altered

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.claim.id}: {self.verdict}>"


def failure(claim: Claim, violation: Violation, where: str, verb: str = "fails") -> str:
    """A sentence without its full stop, such as "F ≤ 2G fails at step 3: F ≈ 3.14159×10⁶, 2G = 1"."""
    opening = f"{conclusion_in_words(claim, violation)} {verb} {where}"
    return ": ".join(filter(None, (opening, sides_in_words(claim, violation))))


def start_in_words(origin: int, steps: int) -> str:
    """How a certificate's count of `steps` goes with that of the run from whose step `origin` it has its weights."""
    return (
        f"The certificate starts from the weights that floats gave at step {origin:,}, so step {origin + steps:,} of "
        f"the run is its step {steps:,}. A claim must hold from any start, so they count as a start of their own. "
        "That exact descent reaches them is not shown."
    )


def failed_conclusion(claim: Claim, violation: Violation) -> Relational | None:
    """The conclusion that a violation is about. None if there are several, and a suspicion names none."""
    index = 0 if len(claim.conclusions) == 1 else violation.conclusion
    return None if index is None else claim.conclusions[index]


def fits_a_sentence(relation: Relational) -> bool:
    return len(readable(relation)) <= _LONGEST_INEQUALITY


def conclusion_in_words(claim: Claim, violation: Violation) -> str:
    """The conclusion as a formula or, if that is too long for a sentence, by its place in the claim."""
    if (relation := failed_conclusion(claim, violation)) is None:
        return "A conclusion"
    if fits_a_sentence(relation):
        return readable(relation)
    return "The conclusion" if len(claim.conclusions) == 1 else f"Inequality {claim.conclusions.index(relation) + 1}"


def sides_in_words(claim: Claim, violation: Violation) -> str:
    """The value of each side that is no plain number already, marked if it may be rounded. Empty if neither has one."""
    relation, numbers = failed_conclusion(claim, violation), _told_apart(violation)
    names = ["", ""] if relation is None else list(map(readable, relation.args))
    said = []
    for name, place, number, is_exact in zip(names, ("left", "right"), numbers, violation.exact, strict=True):
        sign = "=" if is_exact else "≈"
        if not 0 < len(name) <= _LONGEST_SIDE:
            name, sign = f"the {place} side", "is" if is_exact else "is about"
        if not re.fullmatch(r"−?[\d.]+(/\d+)?", name):
            said.append(f"{name} {sign} {number}" if number else f"{name} has no value")
    ranges = [{"i": "sample", "j": "neuron"}[index] for index in ("" if relation is None else indices(relation))]
    worst = f" at the worst {' and '.join(ranges)}" if ranges and said else ""
    return ", ".join(said) + worst if any(numbers) else ""


def _told_apart(violation: Violation) -> list[str]:
    """Each side in full if it is exact, or else to six digits and two of their difference. Empty if it is no number."""
    digits, sides = _DIGITS, (violation.lhs, violation.rhs)
    if all(map(_DECIMAL.fullmatch, sides)):
        small, large = (mpmath.mpf(side, dps=len(side) + 10) for side in sides)
        if gap := mpmath.fsub(small, large, prec=30):
            digits = max(digits, int(mpmath.ceil(mpmath.log10(max(abs(small), abs(large)) / abs(gap)))) + 1)
    return [_rounded(side, None if exact else digits) for side, exact in zip(sides, violation.exact, strict=True)]


def _rounded(text: str, digits: int | None) -> str:
    """A decimal to at most so many digits, or with all. Its exponent may be beyond any float's, or Decimal's."""
    if not (found := _DECIMAL.fullmatch(text)):
        return ""
    if not (number := Decimal(found[1])):
        return "0"
    written = "".join(map(str, number.as_tuple().digits))
    kept = len(written.rstrip("0")) if digits is None else min(digits, len(written))
    mantissa, _, shift = f"{number:.{kept - 1}e}".partition("e")
    exponent = int(shift) + int(found[2] or 0)
    is_plain = -4 < exponent < max(kept, _DIGITS)
    shown = f"{Decimal(f'{mantissa}e{exponent}'):f}" if is_plain else f"{mantissa}×10{raised(exponent)}"
    return shown.replace("-", "−")

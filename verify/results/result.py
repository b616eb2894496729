"""The verdict on one claim, with its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from bounds.claim import Claim
from verify.results.run_summary import Trace

# JOINED A checked proof as it is read: numbered steps with their reasons, and cases nested. Reports only lay it out.


class Formula(NamedTuple):
    """A formula, as plain text and in LaTeX."""

    text: str
    latex: str


class Reference(NamedTuple):
    """A pointer to a step of the same argument by its number, to a claim by its id, or to a lemma by its name."""

    kind: Literal["step", "claim", "lemma"]
    name: str


Words = tuple[str | Formula | Reference, ...]
"""A phrase. Its pieces are joined as they stand, so the strings carry the spaces."""


@dataclass(frozen=True)
class Line:
    """A step of an argument or, if it has no number, the heading of a case. `inner` is nested beneath it."""

    number: int | None
    says: Words
    reason: Words = ()
    inner: tuple["Line", ...] = ()


@dataclass(frozen=True)
class Argument:
    """A proof in lines.

    `notation` defines the names that it brings in, and `lemmas` are all the auxiliary lemmas on which it rests, each
    after those that it cites.
    """

    lines: tuple[Line, ...]
    notation: tuple[Formula, ...] = ()
    lemmas: tuple["Lemma", ...] = ()

    def as_text(self) -> tuple[str, ...]:
        """A string for each line, indented by its depth."""
        return (*(f"Let {formula.text}." for formula in self.notation), *_indented(self.lines, ""))


@dataclass(frozen=True)
class Lemma:
    """An auxiliary lemma: a fact that is no claim, and that several derivations may share."""

    name: str
    title: str
    says: Words
    argument: Argument


def plain(words: Words) -> str:
    """A phrase as plain text."""
    return "".join(map(_spelled, words))


def _spelled(piece: str | Formula | Reference) -> str:
    if isinstance(piece, Reference):
        return f"({piece.name})" if piece.kind == "step" else piece.name
    return piece.text if isinstance(piece, Formula) else piece


def _indented(lines: tuple[Line, ...], indent: str) -> Iterator[str]:
    for line in lines:
        number = "" if line.number is None else f"({line.number}) "
        yield f"{indent}{number}{plain(line.says)}" + (f"  [{plain(line.reason)}]" if line.reason else "")
        yield from _indented(line.inner, f"{indent}  ")


if TYPE_CHECKING:
    import pandas


class Verdict(StrEnum):
    """What is known of a claim. docs/verdicts.md says what each one takes."""

    PROVED = "proved"
    HELD = "held"
    REFUTED = "refuted"
    UNRESOLVED = "unresolved"
    UNTESTED = "untested"


Certificate = Mapping[str, Any]
"""The JSON object of a proof or a counterexample, as `verify.certificates` builds and replays it."""

OTHER_DYNAMICS = 3
"""The format of a counterexample whose run is not plain descent on the logistic loss. No derivation speaks of one."""

Topic = Literal["", "points", "nearest miss", "unjudged"]
"""What a detail tells: how many points there were, how near an unmet premise came, which steps were not judged, or
something else."""

AS_GIVEN = 5
"""The format of a counterexample whose network has a scale, and is not rescaled."""


@dataclass(frozen=True)
class Violation:
    """A place where the conclusion failed. Without a certificate it is a suspicion only.

    The sides are decimal text, since they may lie far outside the range of a float. `where` describes the
    inputs in a line, and `inputs` has those of a search's case, each with its name. `conclusion` is the position,
    among the claim's, of the one that failed. `note` says if it turns on γ not being the largest margin.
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

    @property
    def excludes_a_proof(self) -> bool:
        """Whether it is certified, and of the kind that a proof or a derivation would rule out."""
        stored = self.certificate
        return bool(stored and stored.get("format") != OTHER_DYNAMICS and "loss" not in stored)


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

    def to_frame(self) -> "pandas.DataFrame":
        """One row, with the columns of claims.csv."""
        from verify.report.tables import claims_frame

        return claims_frame([self])

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write a report of this one claim into a folder, and return the folder."""
        from verify.report.files import save_alone

        return save_alone(self, folder)

    def __repr__(self) -> str:
        return f"<Result of {self.claim.id}: {self.verdict}>"

    def __str__(self) -> str:
        from verify.report.terminal import result_text

        return result_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from verify.report.html.page import result_html

        return result_html(self)


Result = Judgement

"""What the referee found: of each line whether it is true and whether it follows, and where that leaves the proof."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from bounds.proof import NumberedLine, NumberedProof
from bounds.symbols.quantity import unfold
from verify.results.result import Judgement, Verdict


class Follows(StrEnum):
    """Whether a line follows from what it cites."""

    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Status(StrEnum):
    """What a referee would write beside a line. docs/proofs.md says what each takes."""

    SOUND = "sound"
    UNSUPPORTED = "unsupported"
    """It was not found false, but its stated reason does not give it."""
    FALSE = "false"
    INHERITED = "inherited"
    """It is false only as it follows from something that is."""
    OPEN = "open"
    """It was not decided, or its reason was neither confirmed nor defeated."""


class Standing(StrEnum):
    """What a referee would say of a proof."""

    SOUND = "sound"
    DOUBTFUL = "doubtful"
    """Its only faults may be the copy's."""
    SLIPS = "slips"
    """It has faults, and with the repairs none is on the way to the statement."""
    GAP = "gap"
    OPEN = "open"
    """A line is open, and either no fault was found, or that line may be where a repair fails."""


@dataclass(frozen=True, repr=False, eq=False)
class CheckedLine:
    """A line with the `result` on its truth. `reason` is a sentence on whether it follows.

    `rests_on` has the numbers of the lines that it needs: those that its deduction used, or else all that it cites.
    """

    line: NumberedLine
    result: Judgement
    follows: Follows
    status: Status
    reason: str
    rests_on: tuple[int, ...] = ()
    repair: "CheckedLine | None" = None

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def is_faulty(self) -> bool:
        return self.status in (Status.UNSUPPORTED, Status.FALSE, Status.INHERITED)

    @property
    def is_doubtful(self) -> bool:
        """Whether it has a fault that may be the copy's, and not the authors'."""
        return self.is_faulty and bool(self.line.written.doubt)

    @property
    def mended(self) -> "CheckedLine | None":
        """What later lines may cite: itself or, if it is false, its first repair that is not."""
        return self if self.verdict is not Verdict.REFUTED else self.repair and self.repair.mended

    def with_repairs(self) -> Iterator["CheckedLine"]:
        yield self
        yield from self.repair.with_repairs() if self.repair else ()

    def __repr__(self) -> str:
        return f"<Line {self.line.number}: {self.verdict}, {self.status}>"


@dataclass(frozen=True, repr=False)
class CheckedProof:
    """A proof with its `lines` judged. Iterate over it for them."""

    proof: NumberedProof
    lines: tuple[CheckedLine, ...]

    def __iter__(self) -> Iterator[CheckedLine]:
        return iter(self.lines)

    @property
    def statement(self) -> str:
        return self.proof.statement

    @property
    def is_built_in(self) -> bool:
        return self.proof.claims[0].is_built_in

    @property
    def gaps(self) -> tuple[CheckedLine, ...]:
        """The lines at which the way to the statement breaks off, even with their repairs."""
        return tuple(each for each in self._way if _passed(each) is None)

    @property
    def _way(self) -> list[CheckedLine]:
        """The lines on which the statement rests."""
        needed = {each.line.number for each in self if each.line.concludes}
        for each in reversed(self.lines):
            needed.update((_passed(each) or each).rests_on if each.line.number in needed else ())
        return [each for each in self if each.line.number in needed]

    @property
    def open(self) -> tuple[CheckedLine, ...]:
        """The lines that were left open, themselves or in their repair."""
        return tuple(each for each in self if (_passed(each) or each).status is Status.OPEN)

    @property
    def standing(self) -> Standing:
        faults = [each for each in self if each.is_faulty]
        if self.gaps:
            return Standing.GAP
        if not faults:
            return Standing.OPEN if self.open or any(each.line.written.shows for each in self) else Standing.SOUND
        # A fault is only a slip if its repair was seen to do.
        faulty = {each.line.number for each in faults}
        if any(faulty & {e.line.number, *(_passed(e) or e).rests_on} for e in self.open if e in self._way):
            return Standing.OPEN
        origins = [each for each in faults if each.status is not Status.INHERITED]
        return Standing.DOUBTFUL if origins and all(each.is_doubtful for each in origins) else Standing.SLIPS

    def __repr__(self) -> str:
        return f"<Proof of {self.statement}: {self.standing}>"


def _says(line: CheckedLine) -> list[object]:
    return [[unfold(side) for side in relation.args] for relation in line.line.claim.conclusions]


def _passed(line: CheckedLine) -> CheckedLine | None:
    """The form of a line that later ones rest on, if that has no fault. A repair may give it another reason."""
    if (cited := line.mended) is None:
        return None
    # A false statement is mended by another of its claims, or by a further premise, and not by just any true relation.
    if line.line.concludes and not (cited.line.concludes or _says(cited) == _says(line)):
        return None
    same = (each for each in cited.with_repairs() if each is cited or each.line.claim.lines == cited.line.claim.lines)
    return next((each for each in same if not each.is_faulty), None)

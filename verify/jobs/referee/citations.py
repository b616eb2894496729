"""What the lines of a proof cite, and which proofs a selection of claims brings with it."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from bounds.catalog import known_with, papers_of, select
from bounds.claim import Claim
from bounds.errors import InputError
from bounds.proof import NumberedLine, NumberedProof, asserted
from bounds.source import Scenario
from bounds.text import listed
from verify.results.proofs import CheckedLine


def proofs_of(claims: Sequence[Claim]) -> list[NumberedProof]:
    """The proofs of the statements that are among the claims in full. An unknown or circular citation is refused."""
    chosen = []
    for paper in papers_of(claims):
        whole = [proof for proof in paper.numbered_proofs if all(claim in claims for claim in _required(proof))]
        if whole and not paper.address:  # The tests see to the built-in paper.
            _check_citations(paper.numbered_proofs, known_with(paper))
        chosen += whole
    return chosen


def _required(proof: NumberedProof) -> list[Claim]:
    concluded = [line.claim for line in proof.lines if line.concludes and not line.written.shows]
    return [claim for claim in concluded if not claim.is_set_aside] or list(proof.claims)


def _check_citations(proofs: Sequence[NumberedProof], known: dict[str, Claim]) -> None:
    order = TopologicalSorter[str]()
    for proof in proofs:
        for line in (form for each in proof.lines for form in each.with_repairs()):
            try:
                if not isinstance(line.written.witness, Scenario | None):
                    raise InputError("its witness must be a verify.Scenario.")
                named(line.uses, known)
                order.add(proof.statement, *(claim.statement for claim in named(line.cites, known)))
            except InputError as error:
                raise InputError(f"In the proof of {proof.statement}, line {line.number}: {error}") from None
    entered = {proof.statement for proof in proofs}
    for claim in (claim for claim in known.values() if claim.is_entered and claim.statement not in entered):
        cited = {name.split("/")[0] for name in (*claim.cites, *claim.uses)}
        order.add(claim.statement, *cited - {claim.statement})
    try:
        order.prepare()
    except CycleError as error:
        raise InputError(f"These proofs cite each other in a circle: {', '.join(error.args[1][1:])}.") from None


def named(references: Iterable[NumberedLine | str], known: dict[str, Claim]) -> list[Claim]:
    """The claims that are named by their ids. A whole statement stands for what its source asserts."""
    return [claim for name in references if isinstance(name, str) for claim in asserted(select(name, known))]


class Cited(NamedTuple):
    """Something that a line cites. It is `mended` by itself, by its repair if it is false, or by nothing."""

    name: str
    claim: Claim
    mended: Claim | None
    number: int | None = None

    @classmethod
    def line_of(cls, checked: CheckedLine) -> "Cited":
        line, mended = checked.line, checked.mended
        return cls(f"line {line.number}", line.claim, mended.line.claim if mended else None, line.number)


class Citations(list[Cited]):
    """What a line cites. It prints as a list of names."""

    @property
    def false(self) -> "Citations":
        return Citations(each for each in self if each.mended is not each.claim)

    @property
    def lost(self) -> "Citations":
        return Citations(each for each in self if each.mended is None)

    @property
    def mended(self) -> tuple[Claim, ...]:
        return tuple(each.mended for each in self if each.mended)

    def among(self, used: Sequence[Claim]) -> "Citations":
        return Citations(each for each in self if each.mended in used)

    def of(self, line: NumberedLine) -> str:
        return "the lines above" if line.is_implied else str(self) or "its premises alone"

    def __str__(self) -> str:
        return listed(each.name for each in self)

"""What every form of a report says about a paper's own proofs, and about the results that they are to show."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from bounds.catalog import known_with, select
from bounds.claim import Claim, Kind, Premise, Provenance
from bounds.credit import credit, credited
from bounds.formula.printer import worded
from bounds.symbols.operators import quantified
from bounds.text import counted, listed
from verify.report import wording
from verify.results.proofs import CheckedLine, CheckedProof, Follows, Standing, Status
from verify.results.report import ReportData
from verify.results.result import Verdict

IMPLIED = "It is the statement, and was not written as a line."

_MARKS = {
    Status.SOUND: "sound",
    Status.UNSUPPORTED: "not by its stated reason",
    Status.FALSE: "false",
    Status.INHERITED: "inherits a fault",
    Status.OPEN: "not confirmed",
}
_STANDINGS = {
    Standing.SOUND: ("is sound", "are sound"),
    Standing.SLIPS: ("has slips", "have slips"),
    Standing.GAP: ("has a gap", "have a gap"),
    Standing.DOUBTFUL: ("has only {doubts}", "have only {doubts}"),
    Standing.OPEN: ("was not fully confirmed", "were not fully confirmed"),
}


# A line


def mark(line: CheckedLine) -> str:
    """A line's status as a referee would write it. Only a line that is proved is called true."""
    is_true = line.status is Status.UNSUPPORTED and line.verdict is Verdict.PROVED
    return "true, but " * is_true + _MARKS[line.status]


def reason(line: CheckedLine) -> str:
    """Whether a line follows, and what is left open about it."""
    if line.verdict is Verdict.PROVED:
        left = "It is true, and only its reason is open." * (line.status is Status.OPEN)
    elif line.verdict is Verdict.REFUTED:
        left = ""
    elif line.status is Status.OPEN:
        left = "Only its truth is open." if line.follows is Follows.YES else "Both its truth and its reason are open."
    else:
        left = "It was not found false, but is not proved."
    return f"{line.reason} {left}".strip()


def slip(line: CheckedLine) -> str:
    """What was entered about a line's fault, if one was found."""
    # An erratum's own words say why it is false, and not why it would lack a reason.
    own = line.line.claim.slip * (line.verdict is Verdict.REFUTED)
    return (line.line.written.slip or own) * line.is_faulty


def doubt(line: CheckedLine) -> str:
    """Why a line's fault may be the copy's, if one was found."""
    own = line.line.claim.doubt * (line.verdict is Verdict.REFUTED and line.line.claim.is_erratum)
    return (line.line.written.doubt or own) * line.is_faulty


def fault(line: CheckedLine) -> str:
    """What is wrong with a line: as it was entered, or else as it was found."""
    example = wording.example(line.result) if line.status is Status.FALSE else None
    found = wording.violation_words(line.line.claim, example) if example else line.reason
    return f"{slip(line)} {doubt(line)}".strip() or found


def repairs(line: CheckedLine) -> list[CheckedLine]:
    """A faulty line's repair, and that of each repair that is faulty too."""
    return [line.repair, *repairs(line.repair)] if line.is_faulty and line.repair else []


def relation(claim: Claim) -> str:
    return "; ".join(worded(quantified(conclusion)) for conclusion in claim.shown.conclusions)


def given(claim: Claim, named: Container[str] | None = None) -> str:
    """A claim's premises as text, or only those `named`."""
    chosen = (each for each in claim.shown.given if named is None or each.name in named)
    return "; ".join(worded(each.stated) if isinstance(each, Premise) else credited(each, [claim]) for each in chosen)


def cited(line: CheckedLine) -> list[str]:
    """The lines, claims and premises that a line cites, by name."""
    claim = line.line.claim

    def whose(name: str) -> str:
        return "" if claim.is_built_in else credit(select(name, known_with([claim]))[0], [claim])

    names = (each + whose(each) if isinstance(each, str) else f"line {each.number}" for each in line.line.cites)
    return [*names, *cited_premises(line)]


def cited_premises(line: CheckedLine) -> list[str]:
    claim, premises = line.line.claim, line.line.premises
    return [each.label if isinstance(each, Premise) else f"Assumption {credited(each, [claim])}" for each in premises]


def where(line: CheckedLine) -> str:
    """A line's page and label, as far as they are known."""
    return ", ".join(filter(None, (f"page {line.line.page}" if line.line.page else "", line.line.written.label)))


def place(proof: CheckedProof, line: CheckedLine) -> str:
    """Such as "Lemma C.4, line 3 (page 31)"."""
    return f"{proof.proof.place}, line {line.line.number}" + f" ({where(line)})" * bool(where(line))


# A proof


def doubts(proofs: Iterable[CheckedProof]) -> str:
    """What the faults are called that may not be in the paper itself."""
    is_ocr = all(proof.is_built_in for proof in proofs)
    return "marks that the OCR may have lost" if is_ocr else "faults that may be the copy’s"


def standing(proof: CheckedProof) -> str:
    """What completes "The proof …"."""
    return _STANDINGS[proof.standing][0].format(doubts=doubts([proof]))


def has_fault(proof: CheckedProof) -> bool:
    return any(line.is_faulty for line in proof)


def origins(proof: CheckedProof) -> list[CheckedLine]:
    """The lines at which a fault arises."""
    return [line for line in proof if line.is_faulty and line.status is not Status.INHERITED]


def gaps(proof: CheckedProof) -> list[tuple[CheckedLine, str]]:
    """The lines at which a proof breaks off, each with why. One that only inherits a gap of this proof is left out."""
    found = [line for line in proof.gaps if (line.mended or line).status is not Status.INHERITED] or proof.gaps
    return [(line, _why_a_gap(line)) for line in found]


def _why_a_gap(line: CheckedLine) -> str:
    # A line may have a slip that is repaired, and the gap beneath it.
    form = line.mended or line
    if not form.is_faulty:
        return f"{fault(line)} Its repair is true, but says something else than the statement."
    is_told = form is line or slip(form) or doubt(form)
    return fault(form) if is_told else f"{fault(line)} Its repair fails too. {fault(form)}"


def forms(proof: CheckedProof) -> list[CheckedLine]:
    """A proof's lines, with the repairs of those that are faulty."""
    return [each for line in proof for each in (line, *repairs(line))]


def is_mixed(proof: CheckedProof) -> bool:
    """Whether some of its lines are in real variables, and some about descent."""
    return len({form.line.claim.kind is Kind.REAL for form in forms(proof)}) > 1


def throughout(proof: CheckedProof, is_real: bool) -> tuple[Claim, set[str]] | None:
    """One of a proof's lines in real variables, or of the others, with the names of the premises that all those have.

    The statement's own claims are not among them, since they have the statement's premises.
    """
    lines = (form.line for form in forms(proof))
    claims = [line.claim for line in lines if not line.concludes and (line.claim.kind is Kind.REAL) == is_real]
    shared = {each.name for each in claims[0].given if all(each in c.given for c in claims)} if claims[1:] else set()
    return (claims[0], shared) if shared else None


def own_premises(proof: CheckedProof, line: CheckedLine) -> set[str]:
    """The names of a line's premises beside those that are in force throughout."""
    shared = None if line.line.concludes else throughout(proof, line.line.claim.kind is Kind.REAL)
    return {each.name for each in line.line.claim.given} - (shared[1] if shared else set())


def lines_in_brief(proofs: Sequence[CheckedProof]) -> str:
    """The lines counted: "9 lines: 7 sound, 1 false, 1 not confirmed. 2 steps are left out."."""
    counts = Counter(line.status for proof in proofs for line in proof)
    plural = {Status.UNSUPPORTED: "not by their stated reason", Status.INHERITED: "inherit a fault"}
    parts = ", ".join(counted(counts[s], _MARKS[s], plural.get(s, _MARKS[s])) for s in Status if counts[s])
    omitted = sum(len(proof.proof.omissions) for proof in proofs)
    left_out = f" {counted(omitted, 'step is', 'steps are')} left out." * bool(omitted)
    return f"{counted(counts.total(), 'line')}: {parts}.{left_out}"


# The result of a proof


class Fate(StrEnum):
    """What is known of the statement that a proof is to show."""

    STANDS = "stands"
    REPAIRED = "repaired"
    """It is false, and its repair is proved."""
    FALSE = "false"
    UNKNOWN = "unknown"


def fate(proof: CheckedProof, report: ReportData) -> Fate:
    """It is read from the report's verdicts. A claim that the report lacks has the verdict of its line."""
    lines = [each.result for line in proof for each in line.with_repairs() if each.line.concludes]
    paper = proof.proof.claims[0].paper
    own = (r for r in report if r.claim.statement == proof.statement and r.claim.paper is paper)
    results = {r.claim.id: r for r in (*lines, *own) if r.claim.is_in_its_paper}
    verdicts = {name: result.verdict for name, result in results.items() if not result.is_contradictory}
    claims = proof.proof.claims
    if all(verdicts.get(claim.id) is Verdict.PROVED for claim in claims):
        return Fate.STANDS
    if not (false := [claim for claim in claims if verdicts.get(claim.id) is Verdict.REFUTED]):
        return Fate.UNKNOWN
    verdicts |= {r.claim.id: r.verdict for r in report if r.claim.paper is paper and not r.is_contradictory}
    forms = (str(claim.repair) if claim in false else claim.id for claim in claims)
    return Fate.REPAIRED if all(verdicts.get(name) is Verdict.PROVED for name in forms) else Fate.FALSE


def outcome(proof: CheckedProof, report: ReportData) -> str:
    """A sentence on whether the result stands. A sound proof of a result that is proved needs none."""
    is_printed = all(claim.provenance is Provenance.PRINTED for claim in proof.proof.claims)
    stated, found = "as printed" if is_printed else "as it is stated here", fate(proof, report)
    if found is Fate.STANDS and proof.standing is Standing.SOUND:
        return ""
    # An erratum that rests on a doubtful reading may not be the paper's.
    errata = [claim for claim in proof.proof.claims if claim.is_erratum]
    false = "as the copy has it" if errata and all(claim.doubt for claim in errata) else stated
    return {
        Fate.STANDS: f"The result stands: it is proved {stated}{' by another route' * has_fault(proof)}.",
        Fate.REPAIRED: f"The result is false {false}, and is proved after a repair.",
        Fate.FALSE: f"The result is false {false}.",
        Fate.UNKNOWN: "It is not known whether the result stands.",
    }[found]


# All the proofs of a report


class Group(NamedTuple):
    """The proofs that have one standing, by what is said of their results."""

    standing: Standing
    by_outcome: dict[str, list[CheckedProof]]


def groups(report: ReportData) -> Iterator[Group]:
    """The proofs that are neither sound nor have a gap. A gap is told by itself."""
    for kind in (Standing.SLIPS, Standing.DOUBTFUL, Standing.OPEN):
        by_outcome: dict[str, list[CheckedProof]] = {}
        alike = (proof for proof in report.proofs if proof.standing is kind)
        for proof in sorted(alike, key=lambda proof: list(Fate).index(fate(proof, report))):
            by_outcome.setdefault(outcome(proof, report), []).append(proof)
        if by_outcome:
            yield Group(kind, by_outcome)


def heading(kind: Standing, proofs: Sequence[CheckedProof]) -> str:
    """A standing in a word or two."""
    copy = "OCR" if all(proof.is_built_in for proof in proofs) else "the copy"
    return {Standing.DOUBTFUL: copy, Standing.OPEN: "open"}.get(kind, kind)


def tally(proofs: Sequence[CheckedProof]) -> str:
    """The proofs counted: "Of 5 proofs in the paper, 3 are sound, 2 have slips and none has a gap."."""
    if len(proofs) == 1:
        return f"The proof of {proofs[0].proof.place} {standing(proofs[0])}."
    counts = Counter(proof.standing for proof in proofs)
    kinds = (kind for kind in _STANDINGS if counts[kind] or kind in (Standing.SOUND, Standing.SLIPS, Standing.GAP))
    parts = (f"{counts[kind] or 'none'} {_STANDINGS[kind][counts[kind] > 1]}" for kind in kinds)
    return f"Of {counted(len(proofs), 'proof')} in the paper, {listed(parts).format(doubts=doubts(proofs))}."


def coverage(report: ReportData) -> str:
    """A sentence on whether the paper's own proofs were checked."""
    if not report.proofs:
        return "The paper’s own proofs were not checked."
    count = len(report.proofs)
    proofs = f"proofs of {count:,} statements were" if count > 1 else f"proof of {report.proofs[0].proof.place} was"
    return f"The paper’s own {proofs} checked line by line."

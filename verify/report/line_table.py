"""The rows of proof_lines.csv, one for each line of a proof. docs/formats.md explains the columns."""

from verify.report import proofs, wording
from verify.report.evidence import LineFiles
from verify.report.tables import Table
from verify.results.proofs import CheckedLine
from verify.results.report import ReportData

_COLUMNS = (
    *("statement", "page", "line", "verdict", "follows", "status", "relation", "given", "cites", "reason", "detail"),
    *("slip", "doubtful", "doubt", "repair", "repair_given", "repair_verdict", "repair_follows", "repair_certificate"),
    *("gap", "standing", "result", "label", "claim", "implied", "counterexample", "certificate"),
)


def line_table(report: ReportData, files: LineFiles) -> Table:
    rows = []
    for proof in report.proofs:
        gaps, standing, fate = [line.line for line in proof.gaps], proof.standing, proofs.fate(proof, report)
        for line in proof:
            numbered, claim, evidence = line.line, line.line.claim, files[line.line]
            example = wording.violation_words(claim, evidence.quoted.violation) if evidence.quoted else ""
            rows.append(
                (
                    *(proof.statement, numbered.page, numbered.number),
                    *map(str, (line.verdict, line.follows, line.status)),
                    *(proofs.relation(claim), proofs.given(claim), "; ".join(proofs.cited(line))),
                    *(line.reason, evidence.result.detail, proofs.slip(line), line.is_doubtful, proofs.doubt(line)),
                    *_repair(line, files),
                    *(numbered in gaps, str(standing), str(fate), numbered.written.label),
                    *(claim.id if numbered.concludes else "", numbered.is_implied, example, evidence.certificate),
                )
            )
    return Table(_COLUMNS, rows)


def _repair(line: CheckedLine, files: LineFiles) -> tuple[str, ...]:
    """The cells of a line's last repair."""
    if not (repairs := proofs.repairs(line)):
        return ("",) * 5
    last, claim = repairs[-1], repairs[-1].line.claim
    return (
        proofs.relation(claim),
        proofs.given(claim),
        last.verdict.value,
        last.follows.value,
        files[last.line].certificate,
    )

"""The rows of claims.csv and violations.csv."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from bounds.formula.printer import readable
from bounds.symbols.operators import quantified
from verify.results import failure
from verify.results.result import Judgement, Violation

if TYPE_CHECKING:
    import pandas

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)


class ClaimRow(NamedTuple):
    """A row of claims.csv. The names of the fields are its header."""

    claim: str
    verdict: str
    provenance: str
    expected: bool
    points: int
    borderline: int
    tightness: float | None
    detail: str
    title: str
    place: str
    witness: str
    assumed: str
    proof: str
    unneeded: str


class ViolationRow(NamedTuple):
    """A row of violations.csv. The names of the fields are its header."""

    claim: str
    scenario: str
    step: int | None
    lhs: str
    rhs: str
    certificate: str
    script: str
    where: str
    inequality: str
    values: str


def claim_row(result: Judgement, proof: str = "") -> ClaimRow:
    """A result's row. `proof` is the relative path of its proof's certificate, if one is saved."""
    claim = result.claim
    return ClaimRow(
        claim.id,
        str(result.verdict),
        claim.origin,
        result.expected,
        result.points,
        result.borderline,
        tightness(result),
        result.detail,
        claim.title,
        claim.place,
        result.witness,
        "; ".join(result.assumed),
        proof,
        "; ".join(result.unneeded),
    )


def claims_frame(results: Iterable[Judgement]) -> "pandas.DataFrame":
    """The rows of claims.csv as a data frame."""
    import pandas

    return pandas.DataFrame(list(map(claim_row, results)), columns=ClaimRow._fields).astype({"tightness": float})


def violation_row(result: Judgement, violation: Violation, certificate: str, script: str) -> ViolationRow:
    """A violation's row. `certificate` and `script` are the relative paths of its files, or empty."""
    claim, (lhs, rhs) = result.claim, sides(violation)
    relation = failure.failed(claim, violation)
    what = "" if relation is None else readable(quantified(relation)), failure.values(claim, violation)
    place = claim.id, violation.scenario, violation.step
    return ViolationRow(*place, lhs, rhs, certificate, script, violation.where, *what)


def tightness(result: Judgement) -> float | None:
    """The result's tightness, if it has a finite one."""
    return float(result.tightness) if result.tightness is not None and math.isfinite(result.tightness) else None


def sides(violation: Violation) -> list[str]:
    """Both sides, each empty if it has no finite value."""
    return ["" if _NOT_FINITE.fullmatch(side) else side for side in (violation.lhs, violation.rhs)]


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table as CSV with a header, in which no cell can run as a spreadsheet's formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in (columns, *rows))
    return text.getvalue()


def _inert(cell: object) -> object:
    """The cell, with an apostrophe before it if it starts like a formula.

    A spreadsheet runs such a cell, unless an apostrophe comes first.
    """
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not _DECIMAL.fullmatch(cell):
        return f"'{cell}"
    return cell

"""The tables of results, for CSV files and data frames. docs/formats.md and docs/experiments.md explain the columns."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bounds.claim import Claim
from bounds.formula.printer import readable
from bounds.symbols.operators import quantified
from verify.results.constants import BestConstant, CertifiedConstants
from verify.results.experiment import ExperimentResult
from verify.results.result import Judgement, Violation, failed_conclusion, sides_in_words

if TYPE_CHECKING:
    import pandas

_CLAIMS = (
    *("claim", "verdict", "provenance", "expected", "points", "borderline", "tightness", "detail"),
    *("title", "place", "witness", "assumed", "proof", "unneeded"),
)
_VIOLATIONS = ("claim", "scenario", "step", "lhs", "rhs", "certificate", "script", "where", "inequality", "values")
_OBSERVATIONS = (
    *("experiment", "observation", "outcome", "statement", "quantity", "median", "least", "greatest"),
    *("seeds", "values", "for", "against", "undecided", "rule"),
)

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)


class Table(NamedTuple):
    """Rows under their columns. In a data frame, the columns of `floats` have NaN for None, even if all are None."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    floats: Sequence[str] = ()

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows, columns=list(self.columns)).astype(dict.fromkeys(self.floats, float))

    def to_csv(self) -> str:
        return csv_text(self.columns, self.rows)


def claims(results: Iterable[Judgement], proofs: Sequence[str] = ()) -> Table:
    """claims.csv. `proofs` has the relative path of each result's proof, if the certificates are saved."""
    rows = [
        (
            result.claim.id,
            str(result.verdict),
            result.claim.origin,
            result.expected,
            result.points,
            result.borderline,
            tightness(result),
            result.detail,
            result.claim.title,
            result.claim.place,
            result.witness,
            "; ".join(result.assumed),
            proofs[index] if proofs else "",
            "; ".join(result.unneeded),
        )
        for index, result in enumerate(results)
    ]
    return Table(_CLAIMS, rows, floats=["tightness"])


def violations(found: Iterable[tuple[Claim, Violation, str, str]]) -> Table:
    """violations.csv. Each violation comes with the relative paths of its certificate and its script, or none."""
    rows = []
    for claim, violation, certificate, script in found:
        sides = ["" if _NOT_FINITE.fullmatch(side) else side for side in (violation.lhs, violation.rhs)]
        relation = failed_conclusion(claim, violation)
        what = "" if relation is None else readable(quantified(relation)), sides_in_words(claim, violation)
        rows.append((claim.id, violation.scenario, violation.step, *sides, certificate, script, violation.where, *what))
    return Table(_VIOLATIONS, rows)


def observations(experiment: ExperimentResult) -> Table:
    """observations.csv."""
    rows = [
        (
            *(experiment.id, o.id, o.outcome, o.statement, o.quantity),
            *(summary(o.values) if o.values else None for summary in (median, min, max)),
            json.dumps([measurement.seed for measurement in o.measurements]),
            json.dumps([measurement.value for measurement in o.measurements]),
            *(o.count(True), o.count(False), o.count(None), o.rule),
        )
        for o in experiment.observations
    ]
    return Table(_OBSERVATIONS, rows)


def curves(experiment: ExperimentResult) -> Table:
    """curves.csv."""
    rows = [
        (panel.title, line.label, line.seed, *(float(cell) if np.isfinite(cell) else None for cell in point))
        for panel in experiment.panels
        for line in panel.lines
        for point in np.column_stack([line.x, line.low, line.high])
    ]
    return Table(("panel", "line", "seed", "x", "low", "high"), rows)


def best_constant(best: BestConstant) -> Table:
    """One row, with the enclosure rounded outward."""
    row = (best.name, best.is_least, *_outward(best.low, best.high), best.result.verdict.value, best.detail)
    return Table(("constant", "is_least", "low", "high", "verdict", "detail"), [row], floats=["low", "high"])


def constants(found: CertifiedConstants) -> Table:
    """constants.csv: a row for each constant, with its enclosure rounded outward."""
    rows = [(name, e.exists, *_outward(e.low, e.high), e.where) for name, e in found.enclosures.items()]
    return Table(("constant", "exists", "low", "high", "where"), rows, floats=["low", "high"])


def constants_record(found: CertifiedConstants) -> dict[str, Any]:
    """The constants as a JSON object: the safe end of each one's enclosure, the enclosures, and the premises."""
    safe, enclosures = {}, {}
    for name, exists, low, high, where in constants(found).rows:
        safe[name] = (low if name == "alpha" else high) if exists else None
        enclosures[name] = {"exists": exists, "low": low, "high": high, "where": where}
    heading = {"format": 1, "activation": found.activation.name}
    return heading | safe | {"enclosures": enclosures, "premises": found.premises}


def tightness(result: Judgement) -> float | None:
    """The result's tightness, if it has a finite one."""
    return float(result.tightness) if result.tightness is not None and math.isfinite(result.tightness) else None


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


def _outward(low: Fraction | None, high: Fraction | None) -> tuple[float | None, float | None]:
    """The ends of an interval as floats, rounded away from each other."""
    return _float(low, -math.inf), _float(high, math.inf)


def _float(value: Fraction | None, towards: float) -> float | None:
    """A float whose shortest decimal does not lie on the unsafe side of the value."""
    if value is None or abs(value) > 1e308:
        return None
    near = float(value)
    is_safe = Fraction(repr(near)) >= value if towards > 0 else Fraction(repr(near)) <= value
    return near if is_safe else math.nextafter(near, towards)

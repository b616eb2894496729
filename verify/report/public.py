"""What the library hands to users: results that print, display in a notebook, and have `to_frame` and `save`.

Each class is one of `verify.results` with those methods added. What draws or saves is imported when it is called,
so that a result costs nothing until it is shown.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, cast, overload

from bounds.errors import did_you_mean
from verify.report import tables, wording
from verify.results.constants import BestConstant, CertifiedConstants, NeededConstant
from verify.results.experiment import ExperimentResult
from verify.results.proofs import CheckedLine, CheckedProof
from verify.results.report import ReportData
from verify.results.result import Judgement, Verdict

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure
    from rich.text import Text


class Shown:
    """A result with a `_table`. Unless it says otherwise, it is shown and saved as the `_report` that holds it."""

    @classmethod
    def of(cls, plain: Any) -> Self:
        """The same data in this class, or in its subclass that extends the data's own."""
        if isinstance(plain, cls):
            return plain
        kind = next((kind for kind in (cls, *cls.__subclasses__()) if issubclass(kind, type(plain))), cls)
        return kind(**{field.name: getattr(plain, field.name) for field in fields(plain)})

    def _report(self) -> ReportData:
        raise NotImplementedError

    def _table(self) -> tables.Table:
        raise NotImplementedError

    def to_frame(self) -> "pandas.DataFrame":
        """A data frame with a row for each claim, line, observation or constant, and the columns of its CSV file."""
        return self._table().to_frame()

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the report into a folder, whole or not at all, and return the folder."""
        from verify.report.files import save

        return save(self._report(), folder)

    def __str__(self) -> str:
        from verify.report.terminal import summary

        return summary(self._report()).plain

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from verify.report.html.page import summary_html

        return summary_html(self._report())


class Result(Judgement, Shown):
    __doc__ = Judgement.__doc__

    def _report(self) -> ReportData:
        return ReportData((self,), command="one claim", reproduce="")

    def _table(self) -> tables.Table:
        return tables.claims([self])

    def __str__(self) -> str:
        from verify.report.terminal import result_text

        return result_text(self)

    def _repr_html_(self) -> str:
        from verify.report.html.page import result_html

        return result_html(self)


class _ShownByLine(Shown):
    """One proof or several, which are shown line by line."""

    def _table(self) -> tables.Table:
        from verify.report.evidence import unsaved_lines
        from verify.report.line_table import line_table

        report = self._report()
        return line_table(report, unsaved_lines(report.proofs))

    def __str__(self) -> str:
        from verify.report.terminal import proofs_text

        return proofs_text(self._report()) or "No proof was checked."

    def _repr_html_(self) -> str:
        from verify.report.html.page import proofs_html

        return proofs_html(self._report())


@dataclass(frozen=True, repr=False)
class ProofReport(CheckedProof, _ShownByLine):
    """A proof with its `lines` judged, and the `results` on its statement's claims. Iterate over it for the lines."""

    results: tuple[Judgement, ...] = ()

    @classmethod
    def among(cls, proof: CheckedProof, report: ReportData) -> Self:
        def shown(line: CheckedLine) -> CheckedLine:
            return replace(line, result=Result.of(line.result), repair=line.repair and shown(line.repair))

        repairs = [claim.repair for claim in proof.proof.claims]
        results = (r for r in report if r.claim.statement == proof.statement or r.claim.id in repairs)
        return cls(proof.proof, tuple(map(shown, proof)), tuple(results))

    def _report(self) -> ReportData:
        return ReportData(self.results, command="one proof", reproduce="", proofs=(self,))


class Proofs(_ShownByLine, tuple[ProofReport, ...]):
    """The proofs of a report. Index it by position, or by a statement such as "lem-1"."""

    def __contains__(self, item: object) -> bool:
        return any(item is proof or item == proof.statement for proof in self)

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> ProofReport: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[ProofReport, ...]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> ProofReport | tuple[ProofReport, ...]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for proof in self:
            if proof.statement == key:
                return proof
        raise KeyError(f"This report has no proof of {key}.{did_you_mean(key, (proof.statement for proof in self))}")

    def _report(self) -> ReportData:
        results = {id(result): result for proof in self for result in proof.results}
        return ReportData(tuple(results.values()), command="proofs", reproduce="", proofs=self)


@dataclass(frozen=True, repr=False)
class Report(ReportData, Shown):
    """The verdicts on some claims, with the runs behind them. Iterate over it, or index it by a claim's id.

    Its `proofs` are the paper's own, judged line by line.
    """

    def __post_init__(self) -> None:
        object.__setattr__(self, "results", tuple(map(Result.of, self.results)))
        object.__setattr__(self, "proofs", Proofs(ProofReport.among(proof, self) for proof in self.proofs))
        object.__setattr__(self, "experiments", tuple(map(ExperimentReport.of, self.experiments)))

    def __iter__(self) -> Iterator[Result]:
        return cast(Iterator[Result], super().__iter__())

    def __contains__(self, item: object) -> bool:
        return any(item is result or item == result.claim.id for result in self)

    def __getitem__(self, claim_id: str) -> Result:
        for result in self:
            if result.claim.id == claim_id:
                return result
        # A program may look up each of a statement's ids, and an erratum that was set aside is among them.
        for claim in (result.claim for result in self if result.claim.statement == str(claim_id).partition("/")[0]):
            for erratum in (each for each in claim.paper or () if each.id == claim_id and each.is_set_aside):
                return Result(erratum, Verdict.UNTESTED, "It is an erratum, and is judged only if its id is given.")
        near = did_you_mean(str(claim_id), (result.claim.id for result in self))
        raise KeyError(f"This report has no claim {claim_id}.{near}")

    def _report(self) -> ReportData:
        return self

    def _table(self) -> tables.Table:
        return tables.claims(self)

    def __repr__(self) -> str:
        return f"<{'Partial report' if self.partial else 'Report'} of {self.command}: {wording.tally(self.results)}>"

    def __rich__(self) -> "Text":
        from verify.report.terminal import summary

        return summary(self)


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentReport(ExperimentResult, Shown):
    """One experiment: the paper's `observations` judged, the curves in `panels`, and the claims' `results`."""

    results: tuple[Result, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "results", tuple(map(Result.of, self.results)))

    def figure(self, columns: int = 3) -> "Figure":
        """The panels, `columns` to a row, for the first seed. It is made without pyplot, so it needs no closing."""
        from verify.report.plots.figures import experiment_figure

        return experiment_figure(self, columns)

    def _report(self) -> ReportData:
        return ReportData(self.results, self.runs, "experiment", {"id": self.id}, experiments=(self,), reproduce="")

    def _table(self) -> tables.Table:
        return tables.observations(self)


@dataclass(frozen=True)
class BestConstantReport(BestConstant, Shown):
    """An enclosure of a best constant. It is displayed and saved as its `result`, which then states the enclosure."""

    result: Result

    def __post_init__(self) -> None:
        object.__setattr__(self, "result", Result.of(self.result))

    @property
    def _explained(self) -> Result:
        return replace(self.result, detail=self.answer)

    def _report(self) -> ReportData:
        return replace(self._explained._report(), best=self if self.result.typed else None)

    def _table(self) -> tables.Table:
        return tables.best_constant(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.answer)

    def _repr_html_(self) -> str:
        return self._explained._repr_html_()


@dataclass(frozen=True)
class NeededConstantReport(BestConstantReport, NeededConstant):
    """What runs need of the constant of a claim about descent."""


class ConstantsReport(CertifiedConstants, Shown):
    """The enclosures of an activation's four best constants. They judge no claim, so no report holds them."""

    def _table(self) -> tables.Table:
        return tables.constants(self)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write constants.csv, with the premises in run.json, and return the folder."""
        from verify.report.files import save_constants

        return save_constants(self, folder)

    def _repr_html_(self) -> str:
        return f"<p><strong>φ: {escape(self.activation.name)}</strong></p><pre>{escape(str(self))}</pre>"

"""Everything that one command found."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bounds.errors import did_you_mean
from verify.results.experiment import ExperimentResult
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary

if TYPE_CHECKING:
    import pandas
    from rich.text import Text


@dataclass(frozen=True, repr=False)
class Report:
    """The verdicts on some claims, with the runs behind them. Iterate over it, or index it by a claim's id.

    `data` describes the user's data set. `partial` marks work that was interrupted. `reproduce` is a command line
    that judges one claim again once `--only ID` is appended, or empty if there is none. `claims_file` is the way
    from the report's folder to the file that declares the user's claims, if they came from one. `left_out` has the
    ids of the paper's experiments that were not run beside the others.
    """

    results: tuple[Judgement, ...]
    runs: tuple[RunSummary, ...] = ()
    command: str = "run"
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    data: Mapping[str, Any] | None = None
    experiments: tuple[ExperimentResult, ...] = ()
    partial: bool = False
    reproduce: str = "gdverify run"
    claims_file: str = ""
    left_out: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Judgement]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __contains__(self, item: object) -> bool:
        return any(item is result or item == result.claim.id for result in self)

    def __getitem__(self, claim_id: str) -> Judgement:
        for result in self:
            if result.claim.id == claim_id:
                return result
        # A program may look up each of a statement's ids, and an erratum that was set aside is among them.
        for claim in (result.claim for result in self if result.claim.statement == str(claim_id).partition("/")[0]):
            for erratum in (each for each in claim.paper or () if each.id == claim_id and each.is_set_aside):
                return Judgement(erratum, Verdict.UNTESTED, "It is an erratum, and is judged only if its id is given.")
        near = did_you_mean(str(claim_id), (result.claim.id for result in self))
        raise KeyError(f"This report has no claim {claim_id}.{near}")

    @property
    def exit_status(self) -> int:
        """The command's status.

        It is 4 if a run contradicts a proof, else 1 if a verdict is unexpected, else 3 if one is unresolved, none
        is tested or the work is partial, else 0.
        """
        if any(result.is_contradictory for result in self):
            return 4
        if not all(result.expected for result in self):
            return 1
        verdicts = {result.verdict for result in self}
        tested_nothing = verdicts == {Verdict.UNTESTED} or not (verdicts or self.experiments)
        return 3 if tested_nothing or self.partial or Verdict.UNRESOLVED in verdicts else 0

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each claim, with the columns of claims.csv."""
        from verify.report.tables import claims_frame

        return claims_frame(self.results)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the report into a folder, whole or not at all, and return the folder."""
        from verify.report.files import save

        return save(self, folder)

    def __repr__(self) -> str:
        from verify.report.wording import tally

        return f"<{'Partial report' if self.partial else 'Report'} of {self.command}: {tally(self.results)}>"

    def __str__(self) -> str:
        return self.__rich__().plain

    def __rich__(self) -> "Text":
        from verify.report.terminal import summary

        return summary(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from verify.report.html.page import summary_html

        return summary_html(self)


# JOINED How long work tells its caller how far it is.


Progress = Callable[[str, float, float], None]
"""Takes what is being done, how much of it is done, and how much there is in all."""


class Seconds(float):
    """Work in all, where it is counted in the seconds that it is expected to take."""

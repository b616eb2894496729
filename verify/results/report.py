"""Everything that one command found, and how it says meanwhile how far it is."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.results.constants import BestConstant
from verify.results.experiment import ExperimentResult
from verify.results.proofs import CheckedProof
from verify.results.result import Judgement, Verdict
from verify.results.run_summary import RunSummary


@dataclass(frozen=True, repr=False)
class ReportData:
    """The verdicts on some claims, with the runs behind them.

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
    proofs: tuple[CheckedProof, ...] = ()
    """The papers' own proofs, judged line by line. Their lines are not among the `results`."""
    best: BestConstant | None = None
    """The best constant of an inequality, if that is what was asked for. Its `result` is the report's only one."""

    def __iter__(self) -> Iterator[Judgement]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def exit_status(self) -> int:
        """The command's status.

        It is 4 if a run contradicts a proof, else 1 if a verdict is unexpected, else 3 if one is unresolved, none
        is tested or the work is partial, else 0. The lines of a user's proofs count too, and no false one is expected.
        """
        lines = [each.result for proof in self.proofs for line in proof for each in line.with_repairs()]
        if any(result.is_contradictory for result in (*self, *lines)):
            return 4
        if self.best:
            return {Verdict.PROVED: 0, Verdict.REFUTED: 1}.get(self.best.verdict, 3)
        own = {line.verdict for proof in self.proofs if not proof.is_built_in for line in proof}
        if Verdict.REFUTED in own or not all(result.expected for result in self):
            return 1
        verdicts = {result.verdict for result in self} | (own & {Verdict.UNRESOLVED})
        tested_nothing = verdicts == {Verdict.UNTESTED} or not (verdicts or self.experiments)
        return 3 if tested_nothing or self.partial or Verdict.UNRESOLVED in verdicts else 0


Progress = Callable[[str, float, float], None]
"""Takes what is being done, how much of it is done, and how much there is in all."""


class Seconds(float):
    """Work in all, where it is counted in the seconds that it is expected to take."""

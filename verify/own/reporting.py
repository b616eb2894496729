"""From the results on a user's own run to its report."""

from collections.abc import Iterable, Mapping, Sequence

from bounds.claim import Claim
from verify.jobs.verdicts import in_order, prove_all
from verify.results.merge import merely_close
from verify.results.report import Report
from verify.results.result import Result, Verdict
from verify.results.run_summary import RunSummary


def report_of(
    command: str, claims: Sequence[Claim], results: Iterable[Result], run: RunSummary, options: Mapping[str, object]
) -> Report:
    """The report on one run, with the claims in real variables proved as well."""
    return Report(
        in_order(claims, [*results, *prove_all(claims)], [run]),
        (run,),
        command,
        options,
        partial=run.partial,
        reproduce="",
    )


def unless_too_coarse(result: Result, source: str) -> Result:
    """The result, or `untested` if floats never told its sides apart and no exact arithmetic stands behind them."""
    if not merely_close(result):
        return result
    detail = f"{source} cannot tell the two sides apart at any of the {result.points:,} points that met the premises."
    return Result(result.claim, Verdict.UNTESTED, detail)

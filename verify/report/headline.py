"""The question that a report answers, and its answer. Neither claims more than the report covers."""

from typing import NamedTuple

from bounds.catalog import CLAIMS
from bounds.claim import Provenance
from bounds.text import counted, listed
from verify.report.wording import is_erratum, is_weak, own_fault, stands
from verify.results.report import Report
from verify.results.result import Verdict


class Headline(NamedTuple):
    """The opening of a report: a question and its answer.

    `lead` answers `title` in a sentence, and `body` backs it. `scope` says what was not judged.
    """

    title: str
    lead: str
    body: str
    scope: str
    cites_paper: bool


def headline(report: Report) -> Headline:
    papers = [result for result in report if result.claim.provenance is not Provenance.USER]
    cites_paper = bool(papers or report.experiments)
    if _judges_whole_paper(report):
        ours = sum(result.claim.provenance is not Provenance.PRINTED for result in papers)
        scope = (
            f"The proofs here are ours, and the paper’s were not checked. {ours} of the claims are rebuilt from its "
            "proofs or carry constants of ours, and so may differ from what it prints."
        )
        lead = own_fault(report) or _verdict_on_paper(report)
        return Headline("Can I trust this paper?", lead, _counts(report), scope, True)
    if report.command == "experiment":
        title, scope = "The paper’s experiments, repeated", "An experiment is an observation, not a theorem."
    elif report.command == "falsify":
        title, scope = "A search for counterexamples", "A search that finds nothing has proved nothing."
    elif report.command == "check" or (len(report.runs) == 1 and report.command != "run"):
        title, scope = "Do the claims hold on this problem?", "One problem can refute a claim, but cannot prove it."
    else:
        title, scope = "Do these claims hold?", ""
    if papers:
        scope += " This is not a verdict on the paper as a whole."
    return Headline(title, own_fault(report) or _lead(report), _counts(report), scope.strip(), cites_paper)


def _judges_whole_paper(report: Report) -> bool:
    if report.command != "run" or report.partial:
        return False
    judged = {result.claim.id for result in report if result.claim.provenance is not Provenance.USER}
    return judged == set(CLAIMS) and len(judged) == len(report)


def _verdict_on_paper(report: Report) -> str:
    if not all(result.expected for result in report):
        return "Read the findings first: some verdicts are unexpected."
    if not all(stands(result) or result.claim.is_erratum for result in report):
        return "In part: some claims could not be decided."
    errata = sum(is_erratum(result.claim) for result in report)
    return f"As far as these checks reach, yes{', with ' + counted(errata, 'repair') if errata else ''}."


def _lead(report: Report) -> str:
    refuted = [result for result in report if result.verdict is Verdict.REFUTED]
    if unforeseen := sum(not result.expected for result in refuted):
        return f"{_are(unforeseen)} refuted."
    if unconfirmed := sum(not result.expected for result in report):
        return f"{_are(unconfirmed)} on record as false, but not refuted here."
    if unresolved := sum(result.verdict is Verdict.UNRESOLVED for result in report):
        return f"{_are(unresolved)} unresolved."
    if refuted:
        return f"{_are(len(refuted))} refuted, as expected."
    if {result.verdict for result in report} == {Verdict.PROVED}:
        return f"{'Every' if len(report) > 1 else 'The'} claim is proved."
    if any(map(stands, report)):
        return "No violation was found."
    return "No claim was tested."


def _counts(report: Report) -> str:
    phrases = {
        Verdict.PROVED: "{n} {be} proved",
        Verdict.HELD: "{n} held wherever tested",
        Verdict.REFUTED: "{n} {be} refuted",
        Verdict.UNRESOLVED: "{n} {be} unresolved",
        Verdict.UNTESTED: "{n} could not be tested",
    }
    counts = {verdict: sum(result.verdict is verdict for result in report) for verdict in phrases}
    parts = [phrases[verdict].format(n=n, be="is" if n == 1 else "are") for verdict, n in counts.items() if n]
    weak = sum(map(is_weak, report))
    warning = f" {counted(weak, 'check is', 'checks are')} weak." if weak else ""
    return f"Of {counted(len(report), 'claim')}, {listed(parts)}.{warning}" if len(report) > 1 else warning.strip()


def _are(count: int) -> str:
    return counted(count, "claim is", "claims are")

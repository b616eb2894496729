"""The question that a report answers, and its answer. Neither claims more than the report covers."""

from typing import NamedTuple

from bounds.catalog import PAPER, papers_of
from bounds.claim import Provenance
from bounds.source.paper import Paper
from bounds.text import counted, listed
from verify.report.main_results import main_results
from verify.report.subject import subject
from verify.report.wording import is_erratum, is_settled, is_weak, outcomes, own_fault, stands
from verify.results.report import Report
from verify.results.result import Verdict


class Headline(NamedTuple):
    """The opening of a report: a question and its answer.

    `lead` answers `title` in a sentence, and `body` backs it. `scope` says what was not judged, `papers` are those
    that the report is about, and `subject` says what was run.
    """

    title: str
    lead: str
    body: str
    scope: str
    papers: list[Paper]
    subject: str = ""


def cited_papers(report: Report) -> list[Paper]:
    """The papers whose claims or experiments a report holds."""
    return papers_of(result.claim for result in report) or ([PAPER] if report.experiments else [])


def headline(report: Report) -> Headline:
    papers = cited_papers(report)
    if papers and _judges_whole(papers[0], report):
        ours = sum(result.claim.provenance is not Provenance.PRINTED for result in report)
        scope = "The proofs here are ours, and the paper’s were not checked."
        if papers[0].limits:
            scope += (
                " Each of its limits follows from bounds that are judged here, by one step that is left to the reader."
            )
        # With no claim in the paper's own words, nothing here answers for the paper.
        if ours == len(report):
            scope += " Every claim is in our words, and may differ from what it prints."
            return Headline(papers[0].title, own_fault(report) or _lead(report), _counts(report), scope, papers)
        if any(result.claim.provenance is Provenance.RESTATED for result in report):
            scope += f" {ours} of the claims are rebuilt or carry our constants, and may differ from what it prints."
        lead = own_fault(report) or _verdict_on_paper(report)
        return Headline("Can I trust this paper?", lead, fairness(report) or _counts(report), scope, papers)
    if report.command == "experiment":
        title, scope = "The paper’s experiments, repeated", "An experiment is an observation, not a theorem."
    elif report.command == "falsify":
        title, scope = "A search for counterexamples", "A search that finds nothing has proved nothing."
    elif report.command == "check" or (len(report.runs) == 1 and report.command != "run"):
        title, scope = "Do the claims hold on this problem?", "One problem can refute a claim, but cannot prove it."
    else:
        title, scope = "Do these claims hold?", ""
    if any(result.claim.paper for result in report):
        scope += " This is not a verdict on the paper as a whole."
    lead, body = _lead(report), _counts(report)
    if report.command == "experiment":
        lead, body = (
            f"{outcomes(report.experiments)}.",
            f"On its runs, {lead[0].lower()}{lead[1:]} {body}".strip() if report.results else "",
        )
    return Headline(title, own_fault(report) or lead, body, scope.strip(), papers, subject(report))


def fairness(report: Report) -> str:
    """What is due to a paper's authors, if the report shows that its errata leave every main result standing."""
    papers, errata = cited_papers(report), [result.claim for result in report if is_erratum(result.claim)]
    if not (errata and papers and _judges_whole(papers[0], report) and all(map(is_settled, report))):
        return ""
    mains = main_results(report)
    is_harmless = mains and all(main.standing for main in mains) and all(claim.slip for claim in errata)
    return "The errata are slips, and every main result stands once they are repaired." if is_harmless else ""


def _judges_whole(paper: Paper, report: Report) -> bool:
    judged = {result.claim.id for result in report if result.claim.paper is paper and result.claim.is_in_its_paper}
    is_whole = judged == {claim.id for claim in paper} and len(judged) == len(report)
    return is_whole and report.command == "run" and not report.partial


def _verdict_on_paper(report: Report) -> str:
    if not all(result.expected for result in report):
        return "Read the findings first: some verdicts are unexpected."
    if not all(map(is_settled, report)):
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

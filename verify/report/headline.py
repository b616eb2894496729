"""The question that a report answers, and its answer. Neither claims more than the report covers.

The answer is backed by what was found about the paper's main results, and by a sentence or two on what was run.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from bounds.catalog import PAPER, papers_of
from bounds.claim import Claim, Provenance
from bounds.source import Paper
from bounds.text import counted, listed
from verify.report import proofs
from verify.report.wording import (
    GRAVEST_FIRST,
    alterations,
    is_erratum,
    is_settled,
    is_weak,
    number,
    outcomes,
    own_fault,
    slack,
    stands,
)
from verify.results.report import ReportData
from verify.results.result import Judgement, Verdict

AS_PRINTED, _REPAIRED = "proved as printed", "false as printed, proved after a repair"

_HELD = ("activation", "loss", "stepsize", "weight_decay")
_DEFAULTS = {"scale": "1", "loss": "logistic", "weight_decay": "0"}
_MOST_NAMED = 3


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


def cited_papers(report: ReportData) -> list[Paper]:
    """The papers whose claims or experiments a report holds."""
    return papers_of(result.claim for result in report) or ([PAPER] if report.experiments else [])


def headline(report: ReportData) -> Headline:
    papers = cited_papers(report)
    if papers and _judges_whole(papers[0], report):
        ours = sum(result.claim.provenance is not Provenance.PRINTED for result in report)
        scope = f"The verdicts rest on proofs of our own. {proofs.coverage(report)}"
        if papers[0].limits:
            scope += " Each limit follows from bounds that are judged here, by one step that is left to the reader."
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


def fairness(report: ReportData) -> str:
    """What is due to a paper's authors, if the report shows that its errata leave every main result standing."""
    papers, errata = cited_papers(report), [result.claim for result in report if is_erratum(result.claim)]
    if not (errata and papers and _judges_whole(papers[0], report) and all(map(is_settled, report))):
        return ""
    mains = main_results(report)
    is_harmless = mains and all(main.standing for main in mains) and all(claim.slip for claim in errata)
    return "The errata are slips, and every main result stands once they are repaired." if is_harmless else ""


def _judges_whole(paper: Paper, report: ReportData) -> bool:
    judged = {result.claim.id for result in report if result.claim.paper is paper and result.claim.is_in_its_paper}
    is_whole = judged == {claim.id for claim in paper} and len(judged) == len(report)
    return is_whole and report.command == "run" and not report.partial


def _verdict_on_paper(report: ReportData) -> str:
    if not all(result.expected for result in report):
        return "Read the findings first: some verdicts are unexpected."
    if not all(map(is_settled, report)):
        return "In part: some claims could not be decided."
    if any(proofs.has_fault(proof) and proofs.fate(proof, report) is proofs.Fate.UNKNOWN for proof in report.proofs):
        return "In part: a proof has a fault, and its result is not proved in another way."
    errata = sum(is_erratum(result.claim) for result in report)
    repairs = f", with {counted(errata, 'repair')}" * bool(errata)
    return f"As far as these checks reach, yes{repairs}.{_of_the_proofs(report)}"


def _of_the_proofs(report: ReportData) -> str:
    """What an answer about the claims must not leave out: a gap, or a false line that fails a user's run."""
    if gaps := sum(bool(proof.gaps) for proof in report.proofs):
        return f" {counted(gaps, 'proof has', 'proofs have')} a gap."
    false = sum(line.verdict is Verdict.REFUTED for proof in report.proofs if not proof.is_built_in for line in proof)
    return f" {counted(false, 'line of a proof is', 'lines of proofs are')} false." * bool(false)


def _lead(report: ReportData) -> str:
    return _of_the_claims(report) + _of_the_proofs(report)


def _of_the_claims(report: ReportData) -> str:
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


def _counts(report: ReportData) -> str:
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
    warning += f" {weakly_checked(report)}".rstrip()
    return f"Of {counted(len(report), 'claim')}, {listed(parts)}.{warning}" if len(report) > 1 else warning.strip()


def _are(count: int) -> str:
    return counted(count, "claim is", "claims are")


class MainResult(NamedTuple):
    """A main result, with all its claims, and the results of those that were judged."""

    says: str
    claims: tuple[Claim, ...]
    results: tuple[Judgement, ...]

    @property
    def place(self) -> str:
        return self.results[0].claim.place or self.results[0].claim.statement

    @property
    def errata(self) -> list[Claim]:
        return list(filter(is_erratum, self.claims))

    @property
    def is_ours(self) -> bool:
        """Whether our words stand in for the paper's, in some part of it."""
        kinds = {claim.provenance for claim in self.claims}
        return Provenance.RESTATED in kinds or Provenance.PRINTED not in kinds

    @property
    def standing(self) -> str:
        """What is settled of the result as the paper prints it. Empty unless every one of its claims is settled."""
        found = {result.claim.id: result.verdict for result in self.results if not result.is_contradictory}
        due = {claim.id: Verdict.REFUTED if is_erratum(claim) else Verdict.PROVED for claim in self.claims}
        if self.is_ours or found != due or any(found.get(str(c.repair)) is not Verdict.PROVED for c in self.errata):
            return ""
        return _REPAIRED if self.errata else AS_PRINTED

    @property
    def slips(self) -> list[str]:
        """A line for each erratum on what is wrong. It is told even if the erratum was not judged."""
        opening = "" if self.standing else "On record as false as printed. "
        return [f"{opening}{claim.slip or f'See {claim.id}.'}" for claim in self.errata]

    @property
    def is_weak(self) -> bool:
        """Whether all that speaks for it are weak checks."""
        checked = [result for result in self.results if result.verdict is not Verdict.UNTESTED]
        return bool(checked) and all(map(is_weak, checked))

    @property
    def weakness(self) -> str:
        """A sentence on its weak checks, if it has any."""
        if not (weak := list(filter(is_weak, self.results))):
            return ""
        which = f"{len(weak)} of its checks {'were' if weak[1:] else 'was'}"
        which = which if not self.is_weak else "All its checks were" if weak[1:] else "Its check was"
        return f"{which} weak: {slack(weak)}."

    @property
    def verdicts(self) -> dict[Verdict, str]:
        """Each verdict, the gravest first, with how many claims have it. None is counted if it holds for them all."""
        counts, size = Counter(result.verdict for result in self.results), len(self.claims)
        return {v: "" if counts[v] == size else f"{counts[v]} of {size}" for v in GRAVEST_FIRST if counts[v]}

    @property
    def form(self) -> str:
        """How many claims it is, and in whose words: "2 claims, restated; 1 not judged here"."""
        kinds = (kind for kind in Provenance if any(result.claim.provenance is kind for result in self.results))
        size, judged = len(self.claims), len(self.results)
        absent = f"; {size - judged} not judged here" if judged < size else ""
        return f"{counted(size, 'claim')}, {' or '.join(kinds)}{absent}"


def main_results(results: Iterable[Judgement]) -> list[MainResult]:
    """The main results of which some claim was judged. A claim that only shares an id with the paper's is not one."""
    by_id, found = {(r.claim.paper, r.claim.id): r for r in results if r.claim.is_in_its_paper}, []
    for paper in papers_of(result.claim for result in by_id.values()):
        for name, says in paper.main_results.items():
            claims = tuple(claim for claim in paper if claim.statement == name)
            if judged := tuple(by_id[paper, claim.id] for claim in claims if (paper, claim.id) in by_id):
                found.append(MainResult(says, claims, judged))
    return found


def weakly_checked(report: ReportData) -> str:
    """A sentence on the main results that rest on weak checks alone. The built-in paper's have proofs besides."""
    places = [m.place for m in main_results(report) if m.is_weak and not all(r.claim.is_proved for r in m.results)]
    return f"Of the main results, {listed(places)} had only weak checks." * bool(places)


def caveat(mains: Iterable[MainResult]) -> str:
    """What must be said beside main results that are in our words."""
    words = (
        "Each verdict is on our statement of the result, under its premises. Our constants may differ from the paper’s."
    )
    return words if any(main.is_ours for main in mains) else ""


def subject(report: ReportData) -> str:
    """What a command ran, in a sentence or two for the first screen. Empty if the report's title says it all."""
    sentences = {"falsify": _search, "sweep": _grid, "experiment": _experiments}.get(report.command, _run)
    return " ".join([*sentences(report), *_altered(report)])


def _run(report: ReportData) -> Iterator[str]:
    if len(report.runs) == 1 and report.command != "run":
        yield f"The run: {report.runs[0].description or report.runs[0].name}."


def _experiments(report: ReportData) -> Iterator[str]:
    return (f"{each.id}: {each.title}. {each.setup}" for each in report.experiments)


def _search(report: ReportData) -> Iterator[str]:
    options, ids = report.options, [result.claim.id for result in report]
    effort = counted(options["trials"], "trial") if options.get("trials") else f"{number(options.get('budget'))} s"
    claims = listed(ids) if len(ids) <= _MOST_NAMED else counted(len(ids), "claim")
    held = _chosen(options, _HELD)
    yield f"Searched: {claims}, with {effort}{' each' * (len(ids) > 1)}{f', keeping {listed(held)}' * bool(held)}."


def _grid(report: ReportData) -> Iterator[str]:
    options, facts = report.options, [run.facts for run in report.runs]
    varies, symbol = ("eta", "η") if options.get("eta") else ("stepsize", "η̃")
    activations = dict.fromkeys(each["activation"] for each in facts if "activation" in each)
    axes = [f"{symbol} = {_values(options[varies])}", f"m = {_values(options['width'])}"]
    axes += [f"seed{'s' * (len(options['seeds']) > 1)} {_values(options['seeds'])}", listed(activations)]
    axes += _chosen(options, ("scale", "loss", "weight_decay"))
    runs = f"{counted(len(facts), 'run')} of {counted(options['steps'], 'step')} on {(report.data or {}).get('name')}"
    yield f"{runs}, over this grid: {'; '.join(filter(None, axes))}."


def _chosen(options: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    """Those of the named options that were not left as they are by default, in words."""
    chosen = (name for name in names if options.get(name) not in (None, _DEFAULTS.get(name)))
    return [f"the {name.replace('_', ' ')} {options[name]}" for name in chosen]


def _values(values: Sequence[Any]) -> str:
    """A list, or the ends of a run of whole numbers."""
    if len(values) > _MOST_NAMED and all(isinstance(a, int) and b == a + 1 for a, b in pairwise(values)):
        return f"{values[0]} to {values[-1]}"
    return listed(values)


def _altered(report: ReportData) -> Iterator[str]:
    ways: dict[str, list[str]] = {}
    for claim in (result.claim for result in report if result.claim.is_altered):
        ways.setdefault(alterations(claim), []).append(claim.id)
    for way, ids in ways.items():
        is_all = len(ids) == len(report)
        who = listed(ids, _MOST_NAMED) if not is_all else "Each claim" if len(ids) > 1 else "The claim"
        yield f"{who} {'was' if is_all or len(ids) == 1 else 'were each'} altered on purpose: {way}."

"""What a command prints: its results as text, and meanwhile its progress.

Users' words go into rich `Text` objects, which never read markup.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from bounds.catalog import PAPER
from bounds.claim import Claim
from bounds.credit import AUTHORS, credit
from bounds.text import counted, listed, printable
from verify.report import proofs, wording
from verify.report.cited import Cited
from verify.report.folder import PAGE
from verify.report.headline import AS_PRINTED, caveat, cited_papers, fairness, main_results, subject, weakly_checked
from verify.results.proofs import CheckedLine, CheckedProof, Standing, Status
from verify.results.report import Progress, ReportData, Seconds
from verify.results.result import Judgement, Verdict, Violation

if TYPE_CHECKING:
    from rich.text import Text

_STYLES = {
    Verdict.PROVED: "green",
    Verdict.HELD: "blue",
    Verdict.REFUTED: "bold red",
    Verdict.UNRESOLVED: "bold yellow",
    Verdict.UNTESTED: "dim",
}
_STANDINGS = {Standing.GAP: "bold red", Standing.SLIPS: "red", Standing.DOUBTFUL: "yellow", Standing.OPEN: "dim"}
_MOST_LISTED = 12
_SECONDS_BETWEEN_LINES = 10
_TRUST = 0.25  # An expected pace weighs as much as the pace that is seen over this share of the work.

_Line = list[tuple[str, str]]
"""Pieces of text, each with its style."""


def print_summary(report: ReportData, folder: Path | None = None) -> None:
    """Print the summary on stdout, and where the report was saved."""
    from rich.console import Console

    text = summary(report)
    if folder is not None:
        text.append(f"\nReport: {printable(str(folder / PAGE))}")
    Console(soft_wrap=True).print(text)


def summary(report: ReportData) -> "Text":
    """The findings, then what else a reader needs in order to weigh them, then the counts."""
    found = wording.findings(report)
    others = [result for result in report if all(result is not finding for finding in found)]
    blocks = [
        _papers(report),
        [[(said, "")]] if report.command in ("falsify", "sweep") and (said := subject(report)) else [],
        [line for alike in _alike(found) for line in _finding(*alike)],
        _notes(report),
        _one_by_one(others) if len(others) <= _MOST_LISTED else _untested(others),
        _observations(report),
        _main_results(report) if len(others) > _MOST_LISTED and report.command == "run" else [],
        _proofs(report),
        _totals(report),
    ]
    return _text([line for block in blocks if block for line in (*block, [])][:-1])


def result_text(result: Judgement) -> str:
    """One result in a few lines: the verdict, the statement and the evidence."""
    claim = result.claim
    evidence = [
        wording.further_detail(result),
        wording.measures(result),
        *(_violation_lines(claim, v) for v in result.violations),
    ]
    said = _indented(*claim.lines, _borrowed([result]), *evidence, *_remarks(result))
    return _text([_heading(result, claim.title), *said]).plain


def proofs_text(report: ReportData) -> str:
    """Each of a report's proofs as a numbered list, marked line by line."""
    return "\n\n".join(_text(list(_proof(proof, report))).plain for proof in report.proofs)


def _proof(proof: CheckedProof, report: ReportData) -> Iterator[_Line]:
    yield [(f"{proofs.tally([proof])} {proofs.outcome(proof, report)}".strip(), "")]
    for is_real, label in ((False, "Given"), (True, "Given, in real variables")):
        if shared := proofs.throughout(proof, is_real):
            yield [(f"{label}: {proofs.given(*shared)}", "")]
    for line in proof:
        first, *rest = _line(proof, line)
        yield [(f"{line.line.number:>3}. {first}", "")]
        yield from ([(f"     {words}", "")] for words in rest)
    yield from ([(f"Left out: {each.what.rstrip('.')}. {each.why}", "")] for each in proof.proof.omissions)


def _line(proof: CheckedProof, line: CheckedLine) -> list[str]:
    """A line and its repairs: each with its mark and its relation, and then what was found."""
    said = []
    for form in (line, *proofs.repairs(line)):
        claim, example = form.line.claim, wording.example(form.result)
        given = proofs.given(claim, proofs.own_premises(proof, form))
        said += [
            "Repair " * (form is not line) + f"[{proofs.mark(form)}] {proofs.relation(claim)}",
            f"Given: {given}" * bool(given),
            f"{proofs.IMPLIED * form.line.is_implied} {proofs.slip(form)}".strip(),
            f"This may be the copy’s fault. {proofs.doubt(form)}" * form.is_doubtful,
            *(_violation_lines(claim, example).splitlines() if example else ()),
            proofs.reason(form),
        ]
    return list(filter(None, said))


def _proofs(report: ReportData) -> list[_Line]:
    """The proofs counted, and their gaps. A user's have each line that is not sound."""
    if not report.proofs:
        return []

    def row(kind: Standing, name: str, words: str) -> _Line:
        return [(f"{proofs.heading(kind, report.proofs):<10} ", _STANDINGS[kind]), (name, "bold"), (f": {words}", "")]

    lines = [[(proofs.tally(report.proofs), "bold"), (f" {proofs.lines_in_brief(report.proofs)}", "")]]
    for proof in report.proofs:
        for line, why in proofs.gaps(proof):
            lines += [row(Standing.GAP, proofs.place(proof, line), why), *_indented(proofs.outcome(proof, report))]
    for kind, by_outcome in proofs.groups(report):
        for outcome, alike in by_outcome.items():
            is_named = len(alike) <= 3 or not alike[0].is_built_in
            names = listed(proof.proof.place for proof in alike) if is_named else counted(len(alike), "proof")
            lines.append(row(kind, names, outcome))
    for proof in (proof for proof in report.proofs if not proof.is_built_in):
        for line in (line for line in proof if line.status is not Status.SOUND):
            lines += [[(proofs.place(proof, line), "bold")], *_indented(*_line(proof, line))]
    return lines


def _remarks(result: Judgement) -> list[str]:
    spare = wording.unneeded(result)
    without = f"Its proof does without: {', '.join(spare)}." if spare else ""
    return [*wording.cautions(result), _original(result.claim), without]


def _original(claim: Claim) -> str:
    original = claim.original if claim.is_altered else None
    return f"The original, {original.id}: {_stated(original)}." if original else ""


def _stated(claim: Claim) -> str:
    return f"given {proofs.given(claim)}, then " * bool(claim.given) + proofs.relation(claim)


def _heading(result: Judgement, rest: str) -> _Line:
    tag = wording.tag(result)
    after_id = f" ({tag})" if tag else ""
    if rest:
        after_id += f": {rest}"
    return [(f"{result.verdict:<11}", _STYLES[result.verdict]), (result.claim.id, "bold"), (after_id, "")]


def _indented(*texts: str) -> list[_Line]:
    return [[(" " * 11 + line, "")] for text in texts for line in text.splitlines()]


def _alike(found: list[Judgement]) -> list[list[Judgement]]:
    """The findings in groups: unresolved claims that have one cause and no violation of their own go together."""
    groups: dict[object, list[Judgement]] = {}
    for result in found:
        shared = result.verdict is Verdict.UNRESOLVED and not (result.violations or result.claim.repair)
        groups.setdefault((result.detail, *wording.cautions(result)) if shared else id(result), []).append(result)
    return list(groups.values())


def _finding(result: Judgement, *alike: Judgement) -> list[_Line]:
    example = wording.example(result)
    evidence = _violation_lines(result.claim, example) if example else ""
    detail = "" if example and example.certificate and not result.is_contradictory else result.detail
    repair = f"{result.claim.slip} Repaired by {result.claim.repair}.".strip() if result.claim.repair else ""
    likewise = f"Likewise: {', '.join(other.claim.id for other in alike)}." if alike else ""
    note = example.note if example and not detail else ""
    said = (detail, evidence, note, *wording.cautions(result), _original(result.claim), repair, likewise)
    return [_heading(result, result.claim.title), *_indented(*said)]


def _violation_lines(claim: Claim, violation: Violation) -> str:
    words = f"{wording.violation_kind(violation)} {wording.violation_words(claim, violation)}"
    return "\n".join(filter(None, (words, wording.violation_inputs(violation), wording.violation_start(violation))))


def _one_by_one(results: list[Judgement]) -> list[_Line]:
    return [
        line
        for result in results
        for line in (
            _heading(result, f"{result.detail} {wording.measures(result)}".strip()),
            *_indented(*_remarks(result)),
        )
    ]


def _untested(results: list[Judgement]) -> list[_Line]:
    """The untested claims, gathered by reason, and what the others take on trust."""
    reasons: dict[str, list[str]] = {}
    for result in results:
        if result.verdict is Verdict.UNTESTED:
            reasons.setdefault(result.detail, []).append(result.claim.id)
    lines: list[_Line] = []
    for reason, ids in sorted(reasons.items(), key=lambda item: -len(item[1]))[:_MOST_LISTED]:
        names = listed(ids if len(ids) <= 3 else [*ids[:2], f"{len(ids) - 2} more"])
        lines.append([(f"{Verdict.UNTESTED:<11}", _STYLES[Verdict.UNTESTED]), (names, "bold"), (f": {reason}", "")])
    if len(reasons) > _MOST_LISTED:
        lines += _indented(f"The report gives {counted(len(reasons) - _MOST_LISTED, 'more reason')}.")
    if assumed := sorted({name for result in results for name in result.assumed}):
        lines.append([(f"Assumed, not proved: {listed(assumed)}.", "")])
    return lines


def _papers(report: ReportData) -> list[_Line]:
    """Which paper the claims are of, unless it is the built-in one, and what a reader must know of it."""
    entered = (paper for paper in cited_papers(report) if not paper.address)
    texts = ({paper.title: "bold", paper.citation: "", paper.note: "yellow"} for paper in entered)
    lines = [[(text, style)] for styles in texts for text, style in styles.items() if text]
    return lines + [[(said, "dim")] for said in [_borrowed(report.results)] if said and lines]


def _borrowed(results: Sequence[Judgement]) -> str:
    """A sentence on what some claims, beside others, have from the built-in paper."""
    claims = [result.claim for result in results]
    own = [claim for claim in claims if not claim.is_built_in]
    cited = Cited(results).named(name for claim in own for name in (*claim.uses, *claim.cites))
    used = [*(each for claim in own for each in claim.assumptions), *claims, *cited]
    names = dict.fromkeys(
        each.id if isinstance(each, Claim) else f"Assumption {each.name}"
        for each in used
        if not isinstance(each, str) and credit(each, claims)
    )
    return f"From {AUTHORS}, “{PAPER.title}”: {listed(names)}." * bool(names)


def _notes(report: ReportData) -> list[_Line]:
    if len(report.runs) != 1 or report.command == "run":
        return _left_on_the_cpu(report) if report.options.get("device") == "cuda" else []
    (run,) = report.runs
    return [[(run.description or run.name, "bold")], *([(f"  {note}", "")] for note in run.notes)]


def _left_on_the_cpu(report: ReportData) -> list[_Line]:
    from simulations.engines.stream import STAYED_ON_THE_CPU

    count = sum(STAYED_ON_THE_CPU in run.notes for run in report.runs)
    return [[(f"{count:,} of {counted(len(report.runs), 'run')}: {STAYED_ON_THE_CPU}", "")]] if count else []


def _observations(report: ReportData) -> list[_Line]:
    lines: list[_Line] = []
    for experiment in report.experiments:
        if report.command == "run":
            counts = Counter(observation.outcome for observation in experiment.observations)
            lines.append([(experiment.id, "bold"), (": " + ", ".join(f"{n} {word}" for word, n in counts.items()), "")])
            continue
        lines.append([(f"{experiment.id}: {experiment.title}", "bold")])
        for observation in experiment.observations:
            lines.append([(f"{observation.outcome:<16}", "bold"), (observation.statement, "")])
            lines.append([(f"{'':16}{observation.quantity}: {observation.measured}", "")])
        lines += [[(note, "")] for note in experiment.notes]
    if report.left_out:
        lines.append([(listed(report.left_out), "bold"), (": not run. They need CIFAR-10: gdverify experiment ID", "")])
    return lines


def _main_results(report: ReportData) -> list[_Line]:
    lines: list[_Line] = []
    for main in (mains := main_results(report)):
        if main.standing:
            style = _STYLES[Verdict.PROVED if main.standing == AS_PRINTED else Verdict.REFUTED]
            lines.append([(main.place, "bold"), (" is ", ""), (main.standing, style), (f": {main.says}", "")])
        for verdict, share in () if main.standing else main.verdicts.items():
            rest = f" ({share} claims)" * bool(share) + f": {main.says}"
            lines.append([(f"{verdict:<11}", _STYLES[verdict]), (main.place, "bold"), (rest, "")])
        lines += _indented(*main.slips, *(claim.doubt for claim in main.errata))
    return [*lines, *([(words, "")] for words in (caveat(mains), fairness(report)) if words)]


def _totals(report: ReportData) -> list[_Line]:
    lines: list[_Line] = []
    if report.partial:
        lines.append([("Partial: the work was interrupted, and these verdicts cover only what was done.", "yellow")])
    if report.results or not report.experiments:
        lines.append([(f"{wording.tally(report.results).capitalize()}.", "bold")])
        if not any(result.verdict is not Verdict.UNTESTED for result in report):
            lines[-1].append((" Nothing was tested, so this is not a pass.", ""))
    if spots := sum(result.verdict is Verdict.HELD and result.judged < result.steps for result in report):
        lines.append([(f"Spot checks: {spots:,} of those that held. Their rows say at how many steps.", "dim")])
    if weak := weakly_checked(report):
        lines.append([(weak, "yellow")])
    if fault := wording.own_fault(report):
        lines.append([(fault, "bold red")])
    return lines


def _text(lines: list[_Line]) -> "Text":
    from rich.text import Text

    return Text("\n").join(Text.assemble(*((printable(t), style) for t, style in line)) for line in lines)


def progress() -> AbstractContextManager[Progress]:
    """A context that gives the function through which a job shows its progress.

    It goes to stderr: a bar on a terminal, and a plain line now and then anywhere else.
    Use it as `with progress() as show: show(label, done, total)`.
    """
    return _bar() if sys.stderr.isatty() else nullcontext(_ProgressLines())


class _Pace:
    """How fast the task in hand goes, and so its time left.

    The label may change within a task, but its total does not, nor does it go back.
    """

    done = total = -1.0
    began = done_before = 0.0

    def update(self, done: float, total: float) -> None:
        if total != self.total or done < self.done:
            self.began, self.done_before = monotonic(), done
        self.done, self.total = done, total

    def left(self, patience: float) -> timedelta | None:
        """The time left at the pace so far, which starts from the expected one if the work is in `Seconds`.

        Other work has none until it has gone on for `patience` seconds.
        """
        spent, done = monotonic() - self.began, self.done - self.done_before
        expected = _TRUST * (self.total - self.done_before) if isinstance(self.total, Seconds) else 0
        if self.done < self.total and (expected or (done and spent >= patience)):
            return timedelta(seconds=round((self.total - self.done) * (expected + spent) / (expected + done)))
        return None


class _ProgressLines:
    """Progress as a plain line now and then, with an estimate of the time left."""

    def __init__(self) -> None:
        self.pace = _Pace()
        self.printed = -float("inf")

    def __call__(self, label: str, done: float, total: float) -> None:
        now = monotonic()
        self.pace.update(done, total)
        if now - self.printed < _SECONDS_BETWEEN_LINES or 0 < total <= done:
            return
        self.printed = now
        line = f"{printable(label)}: {done / total:.0%}" if total else printable(label)
        # A task's first seconds are mostly start-up, and would give a wild estimate.
        if (left := self.pace.left(_SECONDS_BETWEEN_LINES)) is not None:
            line += f", about {left} left"
        print(line, file=sys.stderr, flush=True)


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TextColumn("{task.fields[left]} left", style="progress.remaining"),
    )
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        pace, row = _Pace(), bar.add_task("", visible=False, left="")

        def show(label: str, done: float, total: float) -> None:
            pace.update(done, total)
            left = "-:--:--" if (time := pace.left(patience=1)) is None else time
            bar.update(row, description=printable(label), completed=done, total=total, visible=True, left=left)

        yield show

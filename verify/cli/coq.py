"""The command `coq`."""

import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import current_thread, main_thread
from typing import TYPE_CHECKING

import click

from bounds.errors import InputError
from bounds.text import counted, listed, printable
from verify.cli import options

if TYPE_CHECKING:
    from bounds.claim import Claim
    from verify.jobs.coq import Entry


@click.command()
@click.argument("paths", metavar="[CERTIFICATE or REPORT FOLDER]...", nargs=-1, type=options.PATH)
@click.option("--only", metavar="ID", multiple=True, help="Only this claim or statement. Repeatable.")
@options.claims_file
@click.option("--lines", is_flag=True, help="From a folder, take the lines of the paper's own proofs too.")
@click.option("--mark", type=options.PATH, metavar="FOLDER", multiple=True, help="A further report to mark.")
@click.option("--timeout", type=float, default=3600, help="The limit in all, in seconds.")
@options.workers
@options.out("coq")
def coq(
    paths: tuple[Path, ...],
    only: tuple[str, ...],
    claims_file: Path | None,
    lines: bool,
    mark: tuple[Path, ...],
    timeout: float,
    workers: int | None,
    out: Path,
) -> int:
    """Write certificates as a Coq project, and have Coq check it.

    Without a certificate or a folder it takes the paper's claims, or those of --claims. The page of a report that is
    given is marked with what Coq accepted.

    \b
      gdverify coq --only thm-3.2
      gdverify coq reports/run

    The exit status is 0 if Coq accepted all of it, 1 if something was refused, and otherwise 3.
    """
    from bounds.catalog import to_judge
    from verify.jobs import coq
    from verify.report import folder, marks
    from verify.report.terminal import progress

    own, paths, mark = options.claims_in(claims_file), *(tuple(p.expanduser() for p in each) for each in (paths, mark))
    if strays := [report for report in mark if not folder.has_report(report)]:
        raise InputError(f"{strays[0]} holds no report to mark.")
    if paths:
        entries = list(coq.in_files(paths, own, only, lines))
        wanted = [each for name in only for each in _names(name, own)]
        if lacking := [name for name in wanted if all(entry.name != name for entry in entries)]:
            raise InputError(f"There is no certificate of {listed(lacking)} among those given.")
        entries = [entry for entry in entries if not only or entry.name in wanted]
    else:
        entries = list(coq.of_claims(to_judge(options.named(only, own) if only else own), only))
    with _interruptible(), folder.reserved(out) as out, folder.explained(out), progress() as show:
        checked, obstacle = coq.check(entries, own, out, timeout, workers, show)
    for line in _summary(checked, obstacle, out):
        click.echo(printable(line))
    for report in () if obstacle else dict.fromkeys(filter(folder.has_report, (*paths, *mark))):
        count = marks.mark(report, coq.accepted(checked))
        said = "is from an earlier release, and takes no marks" if count is None else f"has {counted(count, 'mark')}"
        click.echo(printable(f"{report / folder.PAGE} {said}."))
    return coq.exit_status(checked)


def _names(chosen: str, own: list["Claim"]) -> list[str]:
    """The claims that a value of --only stands for. One that is not known may still be a certificate's."""
    from verify.jobs.coq import name_of

    try:
        return [name_of(claim) for claim in options.named((chosen,), own)]
    except InputError:
        return [chosen]


@contextmanager
def _interruptible() -> Iterator[None]:
    """Take a request to end for Ctrl-C, so that Coq is stopped too."""
    requests = (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)) if current_thread() is main_thread() else ()
    with ExitStack() as stack:
        for request in requests:
            if signal.getsignal(request) is signal.SIG_DFL:
                stack.callback(signal.signal, request, signal.signal(request, signal.default_int_handler))
        yield


def _summary(entries: Sequence["Entry"], obstacle: str, out: Path) -> Iterator[str]:
    from verify.jobs.coq import TABLE, Outcome

    others: dict[tuple[str, str], list[str]] = defaultdict(list)
    for entry in entries:
        if entry.reason:
            others[entry.outcome, entry.reason].append(entry.name)
    for (outcome, reason), claims in others.items():
        yield f"{outcome.capitalize()}: {listed(dict.fromkeys(claims), 8)}"
        yield f"  {reason[:1].upper()}{reason[1:].rstrip('.')}."
    if obstacle:
        yield f"Nothing counts as checked. {obstacle}"
    else:
        accepted = [entry for entry in entries if entry.outcome is Outcome.ACCEPTED]
        asked = sum(entry.outcome is not Outcome.LEFT_OUT for entry in entries)
        yield f"Coq accepted {len(accepted)} of {counted(asked, 'certificate')}{_kinds(accepted)}."
    yield f"The project is in {out}, and its {TABLE} says what became of each certificate."


def _kinds(accepted: Iterable["Entry"]) -> str:
    points = [entry.certificate["kind"] == "point" for entry in accepted if entry.certificate]
    counts = ((points.count(False), "proof"), (points.count(True), "counterexample"))
    return f": {listed(counted(*each) for each in counts if each[0])}" if points else ""

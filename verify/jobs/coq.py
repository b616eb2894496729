"""`coq`: certificates written as a Coq project, which Coq then checks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from bounds.claim import Claim, Kind
from bounds.errors import InputError
from verify.campaign.pools import local_workers
from verify.certificates import Rejected, digest
from verify.coq import project
from verify.coq.building import Builder, Unchecked
from verify.coq.folder import Folder
from verify.coq.syntax import Unexportable
from verify.derivations.derive import Deriver
from verify.derivations.kernel.terms import Refused
from verify.jobs.derive import judge_by_proof
from verify.jobs.replay import MALFORMED, known_beside, loaded, require_its_file
from verify.prover.kernel.terms import Declined
from verify.prover.memo import recalling
from verify.report.folder import CERTIFICATES
from verify.report.marks import Checked
from verify.report.tables import csv_text
from verify.results.report import Progress
from verify.results.result import Certificate

TABLE = "checked.csv"


class Outcome(StrEnum):
    """What became of a certificate. Only the first says that Coq has checked it."""

    ACCEPTED = "accepted"
    REFUSED = "refused"
    UNEXPORTED = "not exported"
    UNCHECKED = "not checked"
    LEFT_OUT = "left out"


class Entry(NamedTuple):
    """A claim's certificate, if it has one, and its file, if it came from one, with what has become of it."""

    claim: str
    certificate: Certificate | None
    file: str = ""
    outcome: Outcome = Outcome.UNCHECKED
    reason: str = ""
    lemma: project.Lemma | None = None


_BY_A_RUN = "a counterexample by a run of descent has no Coq proof"


def in_files(paths: Iterable[Path], own: Sequence[Claim], with_lines: bool) -> Iterator[Entry]:
    """The certificates in these files and folders. A folder's counterexamples by runs, and its lines, are left out."""
    for path in paths:
        folder = path / CERTIFICATES if (path / CERTIFICATES).is_dir() else path
        files = sorted(folder.glob("*.json")) if folder.is_dir() else [path]
        if not files or (folder / "run.json") in files:
            raise InputError(f"{path} holds no certificates.")
        for file in files:
            certificate = loaded(file)
            name = certificate["claim"].get("id") if isinstance(certificate["claim"], dict) else None
            entry = Entry(str(name or file.name), certificate, str(file))
            if file != path and not with_lines and re.search(r"/line-\d", entry.claim):
                yield entry._replace(outcome=Outcome.LEFT_OUT, reason="the lines of proofs are checked with --lines")
            elif certificate["kind"] == "run":
                yield entry._replace(outcome=Outcome.UNEXPORTED if file == path else Outcome.LEFT_OUT, reason=_BY_A_RUN)
            else:
                require_its_file(certificate, own)
                yield entry


def of_claims(claims: Sequence[Claim], own: Sequence[Claim]) -> Iterator[Entry]:
    """The certificates that the prover and the derivations give for these claims."""
    deriver = Deriver([*own, *claims])
    for claim in claims:
        if claim.is_erratum and claim.kind is not Kind.REAL:
            yield Entry(claim.id, None, outcome=Outcome.LEFT_OUT, reason=_BY_A_RUN)
            continue
        with recalling(claim.is_built_in):
            result = judge_by_proof(deriver, claim)
        if certificate := result.proof or next((violation.certificate for violation in result.violations), None):
            yield Entry(claim.id, certificate)
        else:
            yield Entry(claim.id, None, outcome=Outcome.UNEXPORTED, reason=f"it has no certificate. {result.detail}")


def check(
    entries: Iterable[Entry],
    total: int,
    own: Sequence[Claim],
    out: Path,
    timeout: float,
    workers: int | None,
    progress: Progress,
) -> tuple[list[Entry], str]:
    """Write the project of `total` entries, and have Coq check it. With the entries comes why it could not, or ""."""
    folder, exporter = Folder(out), project.Exporter(known_beside(own))
    builder = Builder(folder, local_workers(workers), timeout, progress)
    folder.write(library := project.library())
    folder.discard({TABLE})
    done: list[Entry] = []
    try:
        with builder.preparing():
            for entry in entries:
                builder.require_time()
                progress(f"exporting {entry.claim}", len(done), total)
                done.append(_exported(entry, exporter))
            lemmas = list(dict.fromkeys(entry.lemma for entry in done if entry.lemma))
            files = project.generated(lemmas)
            folder.write(files)
            folder.discard(folder.names - {*library, *files})
        reasons, obstacle = builder.check(lemmas), ""
        done = [_judged(entry, reasons[entry.lemma]) if entry.lemma else entry for entry in done]
    except Unchecked as error:
        obstacle = str(error)
    folder.write({TABLE: _table(done)})
    return done, obstacle


def _exported(entry: Entry, exporter: project.Exporter) -> Entry:
    if entry.certificate is None or entry.outcome is not Outcome.UNCHECKED:
        return entry
    try:
        return entry._replace(lemma=exporter.export(entry.certificate))
    except Unexportable as reason:
        return entry._replace(outcome=Outcome.UNEXPORTED, reason=str(reason))
    except (Rejected, Refused, Declined, InputError) as reason:
        return entry._replace(outcome=Outcome.REFUSED, reason=f"our kernel rejects it: {reason}")
    except MALFORMED as error:
        return entry._replace(outcome=Outcome.UNEXPORTED, reason=f"it cannot be read ({type(error).__name__}: {error})")


def _judged(entry: Entry, reason: str) -> Entry:
    return entry._replace(outcome=Outcome.REFUSED if reason else Outcome.ACCEPTED, reason=reason)


def _table(entries: Iterable[Entry]) -> str:
    rows = (
        (
            e.claim,
            e.outcome,
            e.reason,
            " ".join(e.lemma.proofs) if e.lemma else "",
            e.certificate and digest(e.certificate),
        )
        for e in entries
    )
    return csv_text(("claim", "outcome", "reason", "theorems", "digest"), rows)


def accepted(entries: Iterable[Entry]) -> Checked:
    """What a report is to show of the certificates that Coq accepted."""
    chosen = (entry for entry in entries if entry.outcome is Outcome.ACCEPTED)
    statements = {
        digest(entry.certificate): entry.lemma.stated for entry in chosen if entry.certificate and entry.lemma
    }
    return Checked(statements, project.library()["Definitions.v"])


def exit_status(entries: Sequence[Entry]) -> int:
    """0 if Coq accepted something and all that was not left out, 1 if something was refused, and otherwise 3."""
    outcomes = {entry.outcome for entry in entries} - {Outcome.LEFT_OUT}
    return 1 if Outcome.REFUSED in outcomes else 0 if outcomes == {Outcome.ACCEPTED} else 3

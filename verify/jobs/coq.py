"""`coq`: certificates written as a Coq project, which Coq then checks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from bounds.catalog import CLAIMS
from bounds.claim import Claim, Kind
from bounds.errors import InputError
from verify.campaign.pools import local_workers
from verify.certificates import Rejected, digest, read_claim, whose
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
from verify.report.folder import CERTIFICATES, has_report
from verify.report.marks import Checked
from verify.report.tables import csv_text
from verify.results.report import Progress
from verify.results.result import Certificate

TABLE = "checked.csv"

_BY_A_RUN = "a counterexample by a run of descent has no Coq proof"


class Outcome(StrEnum):
    """What became of a certificate. Only the first says that Coq has checked it."""

    ACCEPTED = "accepted"
    REFUSED = "refused"
    UNEXPORTED = "not exported"
    UNCHECKED = "not checked"
    LEFT_OUT = "left out"


class Entry(NamedTuple):
    """A certificate, or a claim that is yet to be proved, with what has become of it."""

    name: str
    certificate: Certificate | None = None
    claim: Claim | None = None
    outcome: Outcome = Outcome.UNCHECKED
    reason: str = ""
    lemma: project.Lemma | None = None

    def ended(self, outcome: Outcome, reason: str) -> "Entry":
        return self._replace(outcome=outcome, reason=reason)

    def passed_over(self, is_asked_for: bool) -> "Entry":
        return self.ended(Outcome.UNEXPORTED if is_asked_for else Outcome.LEFT_OUT, _BY_A_RUN)


def name_of(claim: Claim) -> str:
    """A claim's id, with a warning if it only shares that with one of the paper's."""
    return claim.id + (whose(claim) if claim.id in CLAIMS else "")


def of_claims(claims: Iterable[Claim], named: Sequence[str]) -> Iterator[Entry]:
    """The entries of claims. An erratum about descent is left out, unless it was named."""
    for claim in claims:
        entry = Entry(name_of(claim), claim=claim)
        yield entry.passed_over(claim.id in named) if claim.is_erratum and claim.kind is not Kind.REAL else entry


def in_files(paths: Iterable[Path], own: Sequence[Claim], named: Sequence[str], with_lines: bool) -> Iterator[Entry]:
    """The certificates in files and folders. A folder's lines and counterexamples by runs are left out unless named."""
    known = known_beside(own)
    for path in paths:
        folder = path / CERTIFICATES if (path / CERTIFICATES).is_dir() or has_report(path) else path
        if not (files := sorted(folder.glob("[!.]*.json")) if path.is_dir() else [path]):
            raise InputError(f"{path} holds no certificates.")
        for file in files:
            entry = _stored(loaded(file), file, known)
            is_asked_for = file == path or entry.name in named
            if re.search(r"/line-\d", entry.name) and not (with_lines or is_asked_for):
                yield entry.ended(Outcome.LEFT_OUT, "the lines of proofs are checked with --lines")
            elif entry.certificate and entry.certificate["kind"] != "run":
                require_its_file(entry.certificate, own)
                yield entry
            else:
                yield entry.passed_over(is_asked_for)


def _stored(certificate: Certificate, file: Path, known: Mapping[str, Claim]) -> Entry:
    name = file.name
    with suppress(Rejected, InputError, *MALFORMED):  # The export will say what is wrong.
        name = str(certificate["claim"]["id"])
        name = name_of(read_claim(certificate["claim"], known)) if name in CLAIMS else name
    return Entry(name, certificate)


def check(
    entries: Sequence[Entry], own: Sequence[Claim], out: Path, timeout: float, workers: int | None, progress: Progress
) -> tuple[list[Entry], str]:
    """Write the project, and have Coq check it. With the entries comes why it could not, or ""."""
    folder, exporter, done = Folder(out), project.Exporter(known_beside(own)), list(entries)
    builder = Builder(folder, local_workers(workers), timeout, progress)
    deriver = Deriver([*own, *(entry.claim for entry in entries if entry.claim)])
    folder.write(first := {**project.library(), TABLE: _table(entries)})
    try:
        with builder.preparing():
            for k, entry in enumerate(entries):
                builder.require_time()
                progress(f"exporting {entry.name}", k, len(entries))
                done[k] = _exported(entry, deriver, exporter) if entry.outcome is Outcome.UNCHECKED else entry
            lemmas = list(dict.fromkeys(entry.lemma for entry in done if entry.lemma))
            folder.write(files := project.generated(lemmas))
            folder.discard(folder.names - {*first, *files})
        reasons, obstacle = builder.check(lemmas), ""
        for k, entry in enumerate(done):
            if entry.lemma:
                reason = reasons[entry.lemma]
                done[k] = entry.ended(Outcome.REFUSED if reason else Outcome.ACCEPTED, reason)
    except Unchecked as error:
        obstacle = str(error)
    folder.write({TABLE: _table(done)})
    return done, obstacle


def _exported(entry: Entry, deriver: Deriver, exporter: project.Exporter) -> Entry:
    if entry.claim:
        with recalling(entry.claim.is_built_in):
            result = judge_by_proof(deriver, entry.claim)
        entry = entry._replace(certificate=result.certificate)
    if entry.certificate is None:
        return entry.ended(Outcome.UNEXPORTED, f"it has no certificate. {result.detail}")
    try:
        return entry._replace(lemma=exporter.export(entry.certificate))
    except Unexportable as reason:
        return entry.ended(Outcome.UNEXPORTED, str(reason))
    except (Rejected, Refused, Declined, InputError) as reason:
        return entry.ended(Outcome.REFUSED, f"our kernel rejects it: {reason}")
    except MALFORMED as error:
        return entry.ended(Outcome.UNEXPORTED, f"it cannot be read ({type(error).__name__}: {error})")


def _table(entries: Iterable[Entry]) -> str:
    def row(entry: Entry) -> tuple[str, ...]:
        theorems = " ".join(entry.lemma.proofs) if entry.lemma else ""
        return entry.name, entry.outcome, entry.reason, theorems, digest(entry.certificate) if entry.certificate else ""

    return csv_text(("claim", "outcome", "reason", "theorems", "digest"), map(row, entries))


def accepted(entries: Iterable[Entry]) -> Checked:
    """What a report is to show of the certificates that Coq accepted."""
    chosen = (entry for entry in entries if entry.outcome is Outcome.ACCEPTED)
    statements = {digest(each.certificate): each.lemma.stated for each in chosen if each.certificate and each.lemma}
    return Checked(statements, project.library()["Definitions.v"])


def exit_status(entries: Sequence[Entry]) -> int:
    """0 if Coq accepted something and all that was not left out, 1 if something was refused, and otherwise 3."""
    outcomes = {entry.outcome for entry in entries} - {Outcome.LEFT_OUT}
    return 1 if Outcome.REFUSED in outcomes else 0 if outcomes == {Outcome.ACCEPTED} else 3

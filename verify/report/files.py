"""The contents of an output folder: a report, with the files of an experiment or a trajectory, or constants."""

import json
import math
import platform
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bounds.catalog import CLAIMS
from verify.certificates import write_claim
from verify.report import errata, folder, proofs, tables, tex
from verify.report.evidence import ResultFiles, locate, locate_lines
from verify.report.headline import cited_papers
from verify.report.line_table import line_table
from verify.results.constants import CertifiedConstants
from verify.results.experiment import ExperimentResult
from verify.results.paths import shareable
from verify.results.proofs import CheckedProof
from verify.results.report import ReportData
from verify.results.result import Verdict
from verify.results.run_summary import RunSummary

if TYPE_CHECKING:
    import pandas

_FORMAT = 1
_PACKAGES = ("gd-verify", "python-flint", "mpmath", "sympy", "numpy", "scipy", "numba", "torch", "hypothesis")
_OF_THE_PLACE = ("out", "workers", "scheduler")  # The options that say where the work is done, and change no result.


def save(report: ReportData, where: str | PathLike[str], extra: Mapping[str, bytes] | None = None) -> Path:
    """Write a report and any `extra` files into a folder, whole or not at all, and return the folder.

    The report of an experiment has its tables and its figure too. run.json lists every file.
    """
    own = _experiment_files(report.experiments[0]) if report.command == "experiment" and report.experiments else {}

    def contents(taken: set[str]) -> dict[str, bytes]:
        names = {name: name for name in extra or {}} | {name: folder.free_name(name, taken) for name in own}
        added = {names[name]: content for name, content in {**(extra or {}), **own}.items()}
        return _contents(report, taken, names) | added

    return folder.publish(where, contents, _request(report))


def save_constants(found: CertifiedConstants, where: str | PathLike[str]) -> Path:
    """Write constants.csv and run.json into a folder, whole or not at all, and return the folder."""
    files = {"constants.csv": tables.constants(found).to_csv().encode()}
    about = {"generator": folder.GENERATOR, "command": "constants", "files": [*files, folder.RECORD]}
    files[folder.RECORD] = json.dumps(tables.constants_record(found) | about, indent=1).encode()
    return folder.publish(where, lambda taken: files, found.activation.name)


def trajectory_files(frame: "pandas.DataFrame", title: str) -> dict[str, bytes]:
    """The files that a recorded trajectory adds: its table, where a cell without a value is empty, and its figure."""
    from verify.report.plots.figures import image, trajectory_figure

    table = tables.csv_text(["t", *frame.columns], []) + frame.to_csv(header=False, lineterminator="\r\n")
    return {"trajectory.csv": table.encode(), "trajectory.png": image(trajectory_figure(frame, title), "png", dpi=150)}


def _experiment_files(experiment: ExperimentResult) -> dict[str, bytes]:
    from verify.report.plots.figures import experiment_figure, image

    figure = experiment_figure(experiment)
    return {
        "curves.csv": tables.curves(experiment).to_csv().encode(),
        "observations.csv": tables.observations(experiment).to_csv().encode(),
        **{f"figure.{kind}": image(figure, kind, dpi=110) for kind in ("png", "pdf")},
    }


def _request(report: ReportData) -> str:
    """What was asked for, as text. Without a command line, only the runs say which problems were posed.

    A start, a log in memory or an observable shows only in what was found, so the counterexamples count as well.
    """
    options = {name: value for name, value in report.options.items() if name not in _OF_THE_PLACE}
    claims = [r.claim.id if r.claim is CLAIMS.get(r.claim.id) else write_claim(r.claim) for r in report]
    claims += [write_claim(line.line.claim) for proof in report.proofs if not proof.is_built_in for line in proof]
    runs = [] if report.reproduce else [(run.description, run.facts) for run in report.runs]
    found = [[(v.step, v.lhs, v.rhs) for v in result.violations] for result in report]
    return json.dumps(_plain([report.command, options, report.seed, report.data, claims, runs, found]), sort_keys=True)


def _contents(report: ReportData, taken: set[str], added: Mapping[str, str]) -> dict[str, bytes]:
    """Each of the usual files by its relative path, clear of the paths in `taken`.

    `added` has the name under which each further file is saved, by its usual one.
    """
    from verify.report.html.page import page_html  # The workers of a sweep import this file, and need no Jinja.

    report = shareable(report)
    evidence = list(map(ResultFiles.collected, report)) if report.command == "prove" else locate(report, taken)
    lines = locate_lines(report.proofs, evidence, taken)
    record = _record(report)
    violations = [(e.result.claim, w.violation, w.certificate, w.script) for e in evidence for w in e.witnesses]
    table = folder.free_name(folder.TABLE, taken) if report.results else ""
    note = errata.note(report, evidence, lines)
    lines_name = folder.free_name(folder.LINES, taken) if report.proofs else ""
    note_name = folder.free_name(folder.ERRATA, taken) if note else ""
    texts = {
        **({note_name: note} if note else {}),
        **({table: tex.table(report)} if table else {}),
        **({lines_name: line_table(report, lines).to_csv()} if lines_name else {}),
        **{name: text for e in (*evidence, *lines.values()) for name, text in _certificates(e)},
        folder.CLAIMS: tables.claims(report, [e.proof for e in evidence]).to_csv(),
        folder.VIOLATIONS: tables.violations(violations).to_csv(),
        folder.PAGE: page_html(report, evidence, lines, record, table, note_name, lines_name, added),
    }
    texts[folder.RECORD] = _json_text({**record, "files": sorted([*texts, *added.values(), folder.RECORD])})
    # A file name that is not valid Unicode reaches us with lone surrogates in it.
    return {name: text.encode(errors="backslashreplace") for name, text in texts.items()}


def _certificates(evidence: ResultFiles) -> Iterator[tuple[str, str]]:
    if evidence.proof:
        yield evidence.proof, _json_text(evidence.result.proof)
    for violation, certificate, script, text in evidence.witnesses:
        if certificate:
            yield certificate, _json_text(violation.certificate)
        if script:
            yield script, text


def _record(report: ReportData) -> dict[str, Any]:
    counts = Counter(result.verdict for result in report)
    record = {
        "format": _FORMAT,
        "generator": folder.GENERATOR,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": report.command,
        "papers": [{"title": p.title, "citation": p.citation, "note": p.note} for p in cited_papers(report)],
        "options": report.options,
        "seed": report.seed,
        "data": report.data,
        "partial": report.partial,
        "exit_status": report.exit_status,
        "verdicts": {verdict: counts[verdict] for verdict in Verdict},
        "proofs": [_proof_record(proof, report) for proof in report.proofs],
        "versions": _versions(),
        "runs": [_run_record(run) for run in report.runs],
        "experiments": {e.id: {o.id: o.outcome for o in e.observations} for e in report.experiments},
    }
    return {key: _plain(value) for key, value in record.items()}


def _proof_record(proof: CheckedProof, report: ReportData) -> dict[str, Any]:
    return {
        "statement": proof.statement,
        "standing": proof.standing,
        "result": proofs.fate(proof, report),
        "lines": len(proof.lines),
        "gaps": [line.line.number for line in proof.gaps],
        "omissions": [asdict(omission) for omission in proof.proof.omissions],
    }


def _run_record(run: RunSummary) -> dict[str, Any]:
    names = ("name", "description", "steps", "partial", "facts", "marks", "notes")
    return {**{name: getattr(run, name) for name in names}, "fits": [asdict(fit) for fit in run.fits]}


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _json_text(value: Any) -> str:
    return json.dumps(_plain(value), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    """The value in JSON's own types, with null for a number that is not finite."""
    match value:
        case np.generic() | np.ndarray():
            return _plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case None | int():
            return value
    return str(value)

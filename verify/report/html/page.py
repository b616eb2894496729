"""Results as HTML: the page of a report, and fragments for a notebook. The templates escape all text.

After the templates' environment come the helpers that they call: anchors and commands.
"""

import hashlib
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from bounds.catalog import needs_its_file, paper_of
from bounds.claim import Claim, Provenance
from bounds.formula.printer import latex
from bounds.source import Paper
from bounds.text import counted
from simulations.cache import cache_folder
from verify.certificates import python_in
from verify.report import headline, marks, proofs, statement, tables, wording
from verify.report.cited import Cited
from verify.report.evidence import LineFiles, ResultFiles, unsaved_lines
from verify.report.html import setting
from verify.report.html.graph import NODE_HEIGHT, Graph
from verify.report.html.mathml import formula, prose
from verify.report.plots import run as run_plots
from verify.report.plots.plot import GRID, panel_plot
from verify.report.plots.sweep import sweep_plots
from verify.results.argument import ProvedLemma, Words
from verify.results.experiment import AGREEMENT
from verify.results.proofs import CheckedProof, Standing
from verify.results.report import ReportData
from verify.results.result import (
    Judgement,
    Verdict,
    Violation,
    conclusion_in_words,
    failed_conclusion,
    fits_a_sentence,
    sides_in_words,
)

_MOST_RUNS_PLOTTED = 40


def page_html(
    report: ReportData,
    evidence: Sequence[ResultFiles],
    lines: LineFiles,
    record: Mapping[str, Any],
    table: str,
    errata: str,
    line_table: str,
    added: Mapping[str, str],
) -> str:
    """The whole of index.html. `record` is what run.json says of the report, and the last four name its files."""
    entries = {id(entry.result): entry for entry in evidence}
    return _render(
        "page.html",
        **_about(report),
        evidence=evidence,
        record=record,
        table=table,
        errata=errata,
        lines=lines,
        line_table=line_table,
        added=added,
        findings=[entries[id(result)] for result in wording.findings(report)],
        index=Index(report.results, report.proofs),
        most_runs_plotted=_MOST_RUNS_PLOTTED,
    )


def summary_html(report: ReportData) -> str:
    """A report in brief, as a fragment of HTML that carries its own style."""
    findings = [ResultFiles.unsaved(result) for result in wording.findings(report)]
    return _render("summary.html", **_about(report), findings=findings, index=Index(cited=Cited(report.results)))


def result_html(result: Judgement) -> str:
    """One result as a fragment of HTML that carries its own style."""
    return _render("result.html", entry=ResultFiles.unsaved(result), index=Index(cited=Cited([result])))


def proofs_html(report: ReportData) -> str:
    """A report's proofs, line by line, as a fragment of HTML that carries its own style."""
    index = Index(cited=Cited(report.results, report.proofs))
    return _render("proofs.html", report=report, lines=unsaved_lines(report.proofs), index=index)


def _about(report: ReportData) -> dict[str, Any]:
    return {
        "report": report,
        "headline": headline.headline(report),
        "paper": paper_of(result.claim for result in report),
    }


def _render(template: str, **context: Any) -> str:
    return setting.render(_environment().get_template(template), context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("verify.report.html"),
        bytecode_cache=CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    modules = {"run_plots": run_plots, "statement": statement, "tables": tables, "wording": wording}
    environment.globals.update(
        modules,
        said=proofs,
        main_results=headline.main_results,
        caveat=headline.caveat,
        counted=counted,
        coq=marks.place_for,
        formula=formula,
        prose=prose,
        sides_in_words=sides_in_words,
        sweep_plots=sweep_plots,
        failed=_failed,
        judge_again=_judge_again,
        replay_needs_claims=_replay_needs_claims,
        setting=setting,
        Verdict=Verdict,
        Provenance=Provenance,
        Standing=Standing,
        GRID=GRID,
        NODE_HEIGHT=NODE_HEIGHT,
        AGREEMENT=AGREEMENT,
    )
    environment.filters.update(
        formula=formula,
        latex=latex,
        number=wording.number,
        panel_plot=panel_plot,
        tag=wording.tag,
        shell=shlex.quote,
        percent=lambda share: f"{share:.1%}",
    )
    return environment


class CompiledTemplates(FileSystemBytecodeCache):
    """Compiled templates, kept in the cache folder, since compiling them takes as long as filling them in.

    Jinja notices an edited template. A cache that is damaged or cannot be written costs only time.
    """

    def __init__(self) -> None:
        super().__init__(str(cache_folder() / "templates"))

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # A damaged file can raise anything.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


class Index:
    """Where each claim, lemma and proof is on a page, the graphs of its claims, and their bounds.

    A fragment's has only the claims that are `cited`.
    """

    def __init__(
        self, results: Sequence[Judgement] = (), checked: Sequence[CheckedProof] = (), cited: Cited | None = None
    ) -> None:
        self.cited = cited or Cited(results, checked)
        self.results: dict[str, Judgement] = {}
        self._anchors: dict[int, str] = {}
        self._seen: Counter[str] = Counter()
        # Two authors may give one name to different lemmas, so a lemma is known by its statement too.
        self._lemmas: dict[tuple[str, Words], _PlacedLemma] = {}
        self._named: dict[int, dict[str, str]] = {}
        for result in results:
            self.results.setdefault(result.claim.id, result)
            self._anchors[id(result)] = self._new_anchor("", result.claim.id)
            self._add_lemmas(result)
        self._anchors |= {id(proof): self._new_anchor(":proof:", proof.statement) for proof in checked}
        self._proofs = {(proof.proof.claims[0].paper, proof.statement): proof for proof in checked}
        claims = [result.claim for result in self.results.values()]
        self.uses, self.cites = Graph(claims, "uses"), Graph(claims, "cites")
        self.bounds = run_plots.Bounds(results)

    def anchor(self, shown: Judgement | CheckedProof) -> str:
        """The anchor of a result's section or of a proof, or nothing in a fragment."""
        return self._anchors.get(id(shown), "")

    def proof_of(self, claim: Claim) -> CheckedProof | None:
        """The paper's own proof of a claim's statement, if the page has it."""
        return self._proofs.get((claim.paper, claim.statement))

    def select(self, ids: Sequence[str]) -> list[Judgement]:
        """The results of the claims with these ids."""
        return [self.results[name] for name in ids]

    def has(self, paper: Paper, ids: Sequence[str]) -> bool:
        """Whether the page has a result for each of these claims of a paper."""
        return all(
            found and found.claim.paper is paper and found.claim.is_in_its_paper for found in map(self.results.get, ids)
        )

    @property
    def lemmas(self) -> list["_PlacedLemma"]:
        """Every auxiliary lemma, each after those that it cites."""
        return list(self._lemmas.values())

    def lemmas_of(self, result: Judgement) -> dict[str, str]:
        """The anchor of each lemma on which a result's proof rests, by its name."""
        return self._named.get(id(result), {})

    def _add_lemmas(self, result: Judgement) -> None:
        named = self._named[id(result)] = {}
        for lemma in result.argument.lemmas if result.argument else ():
            if (key := (lemma.name, lemma.says)) not in self._lemmas:
                self._lemmas[key] = _PlacedLemma(lemma, self._new_anchor(":lemma:", lemma.name), named, [])
            self._lemmas[key].users.append(result.claim.id)
            named[lemma.name] = self._lemmas[key].anchor

    def _new_anchor(self, prefix: str, name: str) -> str:
        # The page's other anchors have a colon, which `quote` never leaves in place.
        anchor = prefix + quote(name, safe="/@~", errors="backslashreplace")
        self._seen[anchor] += 1
        return anchor if self._seen[anchor] == 1 else f"{anchor}:{self._seen[anchor]}"


class _PlacedLemma(NamedTuple):
    """An auxiliary lemma as the page shows it, once. `lemmas` has the anchor of each lemma that it may name."""

    lemma: ProvedLemma
    anchor: str
    lemmas: dict[str, str]
    users: list[str]


def _failed(claim: Claim, violation: Violation) -> Markup:
    """The conclusion that a violation is about, typeset if it is short enough for a sentence."""
    relation = failed_conclusion(claim, violation)
    is_short = relation is not None and fits_a_sentence(relation)
    return formula(latex(relation)) if is_short else escape(conclusion_in_words(claim, violation))


def _replay_needs_claims(result: Judgement) -> bool:
    """Whether a result's certificates replay only beside the file that declares its claim, or one that it cites."""
    return needs_its_file(result.claim) or bool(result.proof and python_in(result.proof))


def _judge_again(reproduce: str, claim: Claim) -> str:
    """The command that judges this claim alone, in the project's folder.

    It writes a folder that no other command would choose, and so leaves the report alone.
    """
    line = f"{reproduce} --only {shlex.quote(claim.id)}"
    return f"{line} --out reports/only-{hashlib.sha256(line.encode(errors='replace')).hexdigest()[:8]}"

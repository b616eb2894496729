"""Results as HTML: the page of a report, and fragments for a notebook. The templates escape all text."""

import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from bounds.catalog import paper_of
from bounds.claim import Provenance
from bounds.text import counted
from verify.report import headline, statement, tables, wording
from verify.report.evidence import Evidence
from verify.report.html import commands, folding, graph, notation
from verify.report.html.index import Index
from verify.report.plots import figures, plot
from verify.results import failure
from verify.results.experiment import AGREEMENT
from verify.results.report import Report
from verify.results.result import Judgement, Verdict

if TYPE_CHECKING:
    from jinja2 import Environment

_MOST_RUNS_PLOTTED = 40


def page_html(report: Report, evidence: Sequence[Evidence], record: Mapping[str, Any], table: str, errata: str) -> str:
    """The whole of index.html. `record` is what run.json says of the report, and the last two name its LaTeX files."""
    entries = {id(entry.result): entry for entry in evidence}
    return _render(
        "page.html",
        **_about(report),
        evidence=evidence,
        record=record,
        table=table,
        errata=errata,
        findings=[entries[id(result)] for result in wording.findings(report)],
        index=Index(report.results),
        most_runs_plotted=_MOST_RUNS_PLOTTED,
    )


def summary_html(report: Report) -> str:
    """A report in brief, as a fragment of HTML that carries its own style."""
    findings = [Evidence.unsaved(result) for result in wording.findings(report)]
    return _render("summary.html", **_about(report), findings=findings, index=Index())


def result_html(result: Judgement) -> str:
    """One result as a fragment of HTML that carries its own style."""
    return _render("result.html", entry=Evidence.unsaved(result), index=Index())


def _about(report: Report) -> dict[str, Any]:
    return {
        "report": report,
        "headline": headline.headline(report),
        "paper": paper_of(result.claim for result in report),
    }


def _render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from verify.report.html import mathml, words
    from verify.report.html.compiled import CompiledTemplates

    environment = Environment(
        loader=PackageLoader("verify.report.html"),
        bytecode_cache=CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    modules = {"figures": figures, "graph": graph, "statement": statement, "tables": tables, "wording": wording}
    environment.globals.update(
        modules,
        commands=commands,
        folding=folding,
        symbols=notation.symbols,
        formula=mathml.formula,
        prose=words.prose,
        failed=words.failed,
        required=words.required,
        failure=failure,
        main_results=headline,
        counted=counted,
        Verdict=Verdict,
        Provenance=Provenance,
        GRID=plot.GRID,
        agreement=AGREEMENT,
    )
    environment.filters.update(
        formula=mathml.formula,
        number=wording.number,
        tag=wording.tag,
        shell=shlex.quote,
        percent=lambda share: f"{share:.1%}",
    )
    return environment

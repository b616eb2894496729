"""errata.tex: a note for a paper's authors on the printed statements that a report refutes. pdfLaTeX compiles it."""

from collections.abc import Iterator, Mapping, Sequence

from sympy import Symbol

from bounds.catalog import paper_of
from bounds.claim import Claim, Kind, Provenance
from bounds.formula.printer import latex
from bounds.symbols.quantity import Free
from verify.report import statement, wording
from verify.report.evidence import ResultFiles
from verify.report.headline import fairness
from verify.report.html.graph import Graph
from verify.report.statement import LabelledFormula
from verify.report.tex import code, displayed, explained, inline, items, text
from verify.results.report import ReportData
from verify.results.result import Judgement, Verdict, Violation, sides_in_words

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=22mm]{geometry}
\usepackage{amsmath,amssymb}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\sloppy
\allowdisplaybreaks
\begin{document}"""

_METHOD = (
    "Each counterexample was certified in interval arithmetic by gd-verify, and its certificate lies beside this note. "
    "A repair that is called proved has a proof that gd-verify checked. The paper’s own proofs were not checked."
)


def note(report: ReportData, evidence: Sequence[ResultFiles]) -> str:
    """The whole document, or nothing if the report refutes no erratum of its paper."""
    paper = paper_of(result.claim for result in report)
    results = {
        r.claim.id: r for r in report if r.claim.paper is paper and r.claim.is_in_its_paper and not r.is_contradictory
    }
    errata = [
        entry
        for entry in evidence
        if entry.result is results.get(entry.result.claim.id)
        and entry.result.verdict is Verdict.REFUTED
        and wording.is_erratum(entry.result.claim)
    ]
    if not errata:
        return ""
    cites = Graph(list(paper), "cites")
    pairs = [(e.result.claim, paper[str(e.result.claim.repair)]) for e in errata]
    lines = [
        _PREAMBLE,
        rf"\begin{{center}}\Large Errata for\\ \emph{{{text(paper.title)}}}\\[1ex] \normalsize {text(paper.citation)}",
        r"\end{center}",
        *(text(words) + "\n" for words in (f"{fairness(report)} {_METHOD}", paper.copy, paper.note) if words),
        *(line for entry in errata for line in _erratum(entry, results, cites)),
        *_notation([pair for pair in pairs if pair[0].kind is not Kind.REAL]),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _erratum(entry: ResultFiles, results: Mapping[str, Judgement], cites: Graph) -> Iterator[str]:
    claim = entry.result.claim
    repair = cites.claims[str(claim.repair)]
    yield rf"\section{{{text(wording.where_printed(claim) or claim.id)}}}"
    yield text(f"{claim.slip} {claim.note} {claim.doubt}")
    yield r"\paragraph{As printed.}"
    yield from _stated(claim, repair)
    if claim.kind is Kind.REAL and (terms := _shared_terms(claim, repair)):
        yield f"Here {'; '.join(map(explained, terms))}."
    for violation, certificate, *_ in (witness for witness in entry.witnesses if witness.certificate):
        yield r"\paragraph{Counterexample.}"
        yield from _counterexample(claim, violation)
        yield f"The certificate is {code(certificate)}."
    yield rf"\paragraph{{Repair ({_verdict(repair, results)}).}}"
    yield from _stated(repair, claim)
    yield text(repair.note) * any(isinstance(part, Free) for part in repair.parts)
    yield r"\paragraph{What depends on it.}"
    leaning = (cites.claims[name] for name in cites.leaning_on(claim.id))
    listing = [text(f"{_name(each)}. {each.title}: {_verdict(each, results)}.") for each in leaning]
    yield from items("The paper's proofs of these rest on it, directly or not. Each was judged without it.", listing)
    yield "We know of no proof in the paper that cites it." * (not listing)


def _stated(claim: Claim, other: Claim) -> Iterator[str]:
    """A claim, with the definitions in which it differs from the other one."""
    names = [each.name for each in claim.assumptions]
    given = [text(f"Assumption{'s' * (len(names) > 1)} {', '.join(names)}")] * bool(names)
    given += [inline(premise.latex) for premise in statement.premises(claim)]
    yield from (f"Let {inline(definition)}." for definition in statement.about(claim))
    yield f"Given {'; '.join(given)}:" if given else "For all values of the variables:"
    yield from displayed([*statement.conclusions(claim), *statement.own_definitions(claim, [other])])


def _counterexample(claim: Claim, violation: Violation) -> Iterator[str]:
    values = text(sides_in_words(claim, violation))
    if claim.kind is Kind.REAL:
        symbols = {part.name: inline(latex(part)) for part in claim.shown.parts if isinstance(part, Symbol)}
        pieces = (piece.partition(" = ") for piece in violation.where.split(", "))
        point = (f"{symbols.get(name, text(name))} {text(sign + value)}" for name, sign, value in pieces)
        yield f"At {', '.join(point)}: {values}."
    else:
        inputs = [f"{name.capitalize()}: {value}" for name, value in violation.inputs] or [violation.where]
        yield from items(f"At step {violation.step or 0:,} of this run, {values}.", map(text, inputs))


def _name(claim: Claim) -> str:
    return (claim.place or claim.id) + ", in our form" * (claim.provenance is not Provenance.PRINTED)


def _verdict(claim: Claim, results: Mapping[str, Judgement]) -> str:
    if claim.id not in results:
        return "not judged here"
    verdict = results[claim.id].verdict
    return "an erratum in this note" if verdict is Verdict.REFUTED and wording.is_erratum(claim) else verdict


def _shared_terms(claim: Claim, repair: Claim) -> list[LabelledFormula]:
    """The notation of an erratum and its repair, less what `_stated` defines and what stands for any number."""
    own = {*statement.own_definitions(claim, [repair]), *statement.own_definitions(repair, [claim])}
    own |= {part.latex for part in (*claim.parts, *repair.parts) if isinstance(part, Free)}
    return [
        *{t: None for each in (claim, repair) for terms in statement.symbols(each) for t in terms if t.latex not in own}
    ]


def _notation(pairs: Sequence[tuple[Claim, Claim]]) -> Iterator[str]:
    """The assumptions and the symbols that the errata about descent share."""
    assumptions = {each.name: each.meaning for pair in pairs for claim in pair for each in claim.assumptions}
    standing = dict.fromkeys(each.meaning for claim, _ in pairs for each in claim.standing)
    terms = dict.fromkeys(term for pair in pairs for term in _shared_terms(*pair))
    yield r"\section*{Assumptions and notation}" * bool(pairs)
    opening = text(f"Throughout, {' and '.join(standing)}.") if standing else ""
    yield from items(opening, (text(f"Assumption {name}: {meaning}.") for name, meaning in assumptions.items()))
    yield from items("The symbols are these.", map(explained, terms))

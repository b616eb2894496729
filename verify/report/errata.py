"""errata.tex: a note on the printed statements that a report refutes, and on the faults of the paper's proofs.

pdfLaTeX compiles it.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from sympy import Symbol

from bounds.catalog import paper_of
from bounds.claim import Claim, Kind, Provenance, formulas
from bounds.credit import credited
from bounds.formula.printer import latex
from bounds.symbols.quantity import Free
from verify.report import proofs, statement, wording
from verify.report.evidence import LineFiles, ResultFiles
from verify.report.headline import fairness
from verify.report.html.graph import Graph
from verify.report.statement import LabelledFormula
from verify.report.tex import FIT, code, displayed, explained, fitted, inline, items, setting, text
from verify.results.proofs import CheckedLine, CheckedProof, Status
from verify.results.report import ReportData
from verify.results.result import Judgement, Verdict, Violation, sides_in_words

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=22mm]{geometry}
\usepackage{amsmath,amssymb,array,graphicx,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\sloppy
\allowdisplaybreaks"""

_METHOD = (
    "Each counterexample was certified in interval arithmetic by gd-verify, and its certificate lies beside this note. "
    "A repair that is called proved has a proof that gd-verify checked."
)
_TABLE = r"""{\small
\newcolumntype{P}[1]{>{\raggedright\arraybackslash\lineskip=2pt\lineskiplimit=1pt}p{#1\linewidth}}
\begin{longtable}{@{}P{.13}P{.05}P{.635}P{.1}@{}}"""
_RULE = r" \\ \noalign{\nobreak\smallskip\hrule\smallskip}"
_HEAD = "Place & Page & The line, what is wrong, and the repair & The result" + _RULE
_FATES = {
    proofs.Fate.STANDS: "stands",
    proofs.Fate.REPAIRED: "stands once repaired",
    proofs.Fate.FALSE: "is false",
    proofs.Fate.UNKNOWN: "is open",
}


def note(report: ReportData, evidence: Sequence[ResultFiles], of_lines: LineFiles) -> str:
    """The whole document, or nothing if the report refutes no erratum of its paper and finds no fault in a proof."""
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
    report = replace(report, proofs=tuple(each for each in report.proofs if each.proof.claims[0].paper is paper))
    if not (errata or any(map(proofs.has_fault, report.proofs))):
        return ""
    opening = f"{fairness(report)} {_METHOD} {proofs.coverage(report)}"
    cites = Graph(list(paper), "cites")
    pairs = [(e.result.claim, paper[str(e.result.claim.repair)]) for e in errata]
    lines = [
        _PREAMBLE,
        FIT,
        r"\begin{document}",
        rf"\begin{{center}}\Large Errata for\\ \emph{{{text(paper.title)}}}\\[1ex] \normalsize {text(paper.citation)}",
        r"\end{center}",
        *(text(words) + "\n" for words in (opening, paper.copy, paper.note) if words),
        *_notation([pair for pair in pairs if pair[0].kind is not Kind.REAL], report),
        *(line for entry in errata for line in _erratum(entry, results, cites)),
        *_of_the_proofs(report, of_lines),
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
    names = [credited(each, [claim]) for each in claim.assumptions]
    given = [text(f"Assumption{'s' * (len(names) > 1)} {', '.join(names)}")] * bool(names)
    given += [inline(each.latex) + f" ({each.remark})" * bool(each.remark) for each in statement.premises(claim)]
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
        yield text(wording.violation_start(violation))


def _name(claim: Claim) -> str:
    return (claim.place or claim.id) + ", in our form" * (claim.provenance is not Provenance.PRINTED)


def _verdict(claim: Claim, results: Mapping[str, Judgement]) -> str:
    if claim.id not in results:
        return "not judged here"
    verdict = results[claim.id].verdict
    return "an erratum in this note" if verdict is Verdict.REFUTED and wording.is_erratum(claim) else verdict


def _of_the_proofs(report: ReportData, files: LineFiles) -> Iterator[str]:
    """Each gap in full, then a table of the slips, and one of the faults that may be the copy's."""
    if not any(map(proofs.has_fault, report.proofs)):
        return
    yield r"\section*{The proofs}"
    yield text(f"{proofs.tally(report.proofs)} {proofs.lines_in_brief(report.proofs)}")
    yield "The numbers of the lines are ours. The page index.html has every line, with its premises and its notation."
    rows: dict[bool, list[str]] = {False: [], True: []}
    for proof in report.proofs:
        gaps = proofs.gaps(proof)
        yield from (words for line, why in gaps for words in _gap(proof, line, why, report, files))
        for line in (line for line in proofs.origins(proof) if all(line is not gap for gap, _ in gaps)):
            rows[line.is_doubtful].append(_row(proof, line, _FATES[proofs.fate(proof, report)]))
    for is_doubtful, title in ((False, "Slips"), (True, proofs.doubts(report.proofs))):
        if rows[is_doubtful]:
            # A heading outside the table could be left alone at the foot of a page.
            heading = rf"\multicolumn{{4}}{{@{{}}l}}{{\large\bfseries {text(title[0].upper() + title[1:])}}} \\[1ex]"
            yield from (_TABLE, heading, _HEAD, r"\endfirsthead", _HEAD, r"\endhead", *rows[is_doubtful])
            yield r"\end{longtable}}"
    only_inherit = (
        each for each in report.proofs if proofs.has_fault(each) and not (proofs.origins(each) or each.gaps)
    )
    said = (text(f"{each.proof.place}. {proofs.outcome(each, report)}") for each in only_inherit)
    yield from items("These proofs have no fault of their own, but inherit one from what they cite.", said)


def _gap(proof: CheckedProof, line: CheckedLine, why: str, report: ReportData, files: LineFiles) -> Iterator[str]:
    yield rf"\subsection*{{A gap: {text(proofs.place(proof, line))}}}"
    yield text(f"{why} {proofs.outcome(proof, report)}")
    forms = [line, *proofs.repairs(line)]
    for form in forms:
        claim, quoted = form.line.claim, files[form.line].quoted
        yield rf"\paragraph{{{'The line' if form is line else 'A repair'} ({proofs.mark(form)}).}}"
        yield text(proofs.IMPLIED * form.line.is_implied)
        yield rf"\begin{{center}}{_relation(claim)}{_premises(claim)}\end{{center}}"
        yield text(" ".join(words for words in (proofs.slip(form), proofs.reason(form)) if words not in why))
        if quoted and quoted.certificate:
            yield from _counterexample(claim, quoted.violation)
            yield f"The certificate is {code(quoted.certificate)}."
    own, _, beside = statement.notation(form.line.claim for form in forms)
    terms = dict.fromkeys([*own, *(term for each in beside.values() for term in each)])
    yield from items("\nIts names are these.", (fitted([term.latex]) + f" {text(term.words)}" for term in terms))


def _row(proof: CheckedProof, line: CheckedLine, fate: str) -> str:
    """A line with its last repair. Only a name that the repair defines anew is defined here."""
    claim, last = line.line.claim, proofs.repairs(line)[-1:]
    beside = statement.notation(form.line.claim for form in (line, *last)).beside
    defined = {each: "".join(f", with {fitted([term.latex])}" for term in terms) for each, terms in beside.items()}
    said = [f"{_relation(claim)}{defined[claim]}. {text(proofs.fault(line))}"]
    for repair in last:
        mended = repair.line.claim
        formula = _relation(mended) if mended.conclusions != claim.conclusions else "the same"
        formula += defined[mended] + _premises(mended, {each.name for each in mended.given if each not in claim.given})
        reason = text(repair.reason) * (formula == "the same" or repair.status is not Status.SOUND)
        said.append(rf"\emph{{Repair ({repair.verdict}):}} {formula}. {reason}")
    place = ", ".join(filter(None, (proof.proof.place, f"line {line.line.number}", line.line.written.label)))
    return " & ".join((rf"\relax {text(place)}", str(line.line.page or ""), r"\newline ".join(said), fate)) + _RULE


def _relation(claim: Claim) -> str:
    return "; ".join(map(fitted, statement.chains(claim)))


def _premises(claim: Claim, named: Container[str] | None = None) -> str:
    names = [text(credited(each, [claim])) for each in claim.assumptions if named is None or each.name in named]
    given = [*names, *(fitted([premise.latex]) for premise in statement.premises(claim, named))]
    return f", given {'; '.join(given)}" * bool(given)


def _shared_terms(claim: Claim, repair: Claim) -> list[LabelledFormula]:
    """The notation of an erratum and its repair, less what `_stated` defines and what stands for any number."""
    own = {*statement.own_definitions(claim, [repair]), *statement.own_definitions(repair, [claim])}
    own |= {*statement.about(claim), *statement.about(repair)}
    own |= {part.latex for part in (*claim.parts, *repair.parts) if isinstance(part, Free)}
    terms = statement.symbols(*(expr for each in (claim, repair) for expr in (*formulas(each.shown), *each.about)))
    return [term for term in terms if term.latex not in own]


def _notation(pairs: Sequence[tuple[Claim, Claim]], report: ReportData) -> Iterator[str]:
    """The setting, and the symbols that the errata about descent and the faulty lines share."""
    faulty = (line for proof in report.proofs for line in (*proofs.origins(proof), *proof.gaps))
    lines = [form.line.claim for line in faulty for form in (line, *proofs.repairs(line))]
    terms = [*(term for pair in pairs for term in _shared_terms(*pair)), *statement.notation(lines).common]
    if said := [*setting([*(claim for pair in pairs for claim in pair), *lines], terms)]:
        yield from (r"\section*{Setting and notation}", *said)

"""LaTeX for an author's own paper: a claim as a theorem, and the verdicts as a table. Both compile with pdfLaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from bounds.claim import Claim, Kind, Provenance, formulas
from bounds.credit import credited
from bounds.formula.parser import macro_name
from bounds.formula.printer import latex
from bounds.symbols.quantity import Quantity
from verify.report import preliminaries, statement, wording
from verify.report.statement import LabelledFormula
from verify.results.report import ReportData

_COLUMN_WIDTHS = (0.24, 0.27, 0.1, 0.12, 0.12)
_HEAD = r"\hline Claim & What it says & Source & Verdict & Tightness \\ \hline"
FIT = r"\newcommand{\fit}[1]{\resizebox{\ifdim\width>.98\linewidth .98\linewidth\else\width\fi}{!}{#1}}"
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar"}
# fmt: off
_SIGNS = {
    "−": "-", "‖": r"\|", "′": "{}'", "″": "{}''", "⟨": r"\langle", "⟩": r"\rangle", "√": r"\surd", "×": r"\times",
    "·": r"\cdot", "→": r"\to", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∈": r"\in", "∇": r"\nabla", "∞": r"\infty",
    "≈": r"\approx", "ℓ": r"\ell", "*": "{}^*", "<": "<", ">": ">", "|": "|",
}
# fmt: on
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵃᵇᶜˣ", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₛₜ"
# Among words, a formula is a run of symbols, numbers and letters that stand alone. "a" before a space is a word.
_LETTER = rf"(?:[{_GREEK}]|(?<![A-Za-z'’])(?![aAI] )[A-Za-z](?![A-Za-z]))[{''.join(_ACCENTS)}]?"
_LETTER += rf"(?:[_^][A-Za-z0-9{_GREEK}](?![A-Za-z0-9]))?"
_SYMBOL = rf"(?:{_LETTER}|[0-9]+(?:\.[0-9]+)?|[()/=+{re.escape(''.join(_SIGNS))}{_RAISED}{_LOWERED}])"
_FORMULA = re.compile(rf"({_SYMBOL}(?:(?! \([A-Za-z]{{2}}) ?{_SYMBOL})*)")


def theorems(claims: Sequence[Claim]) -> str:
    """Some claims as theorem environments, after the setting that they share."""
    head = r"% Needs \usepackage{amsmath,amssymb} and \newtheorem{theorem}{Theorem} in the preamble."
    return "\n\n".join(["\n".join([head, *setting(claims)]), *map(theorem, claims)])


def setting(claims: Sequence[Claim], further: Iterable[LabelledFormula] = ()) -> Iterator[str]:
    """The preliminaries of some claims, unless all are in real variables, their assumptions, and `further` symbols."""
    if is_of_descent := any(claim.kind is not Kind.REAL for claim in claims):
        yield from _preliminaries(claims)
    assumptions = preliminaries.in_full(preliminaries.assumptions_of(claims))
    stated = []
    for each in assumptions:
        said = [inline(latex(condition)) for condition in preliminaries.conditions(each)]
        said += [f"assumption {text(credited(other, claims))}" for other in preliminaries.includes(each)]
        formally = f" That is, {'; '.join(said)}." if each.body else f" It requires {'; '.join(said)}." * bool(said)
        stated.append(text(f"Assumption {credited(each, claims)}: {each.meaning}.") + formally)
    yield from items(rf"\paragraph{{Assumptions.}} {text(preliminaries.on_assumptions(assumptions))}", stated)
    terms = [*dict.fromkeys([*_in_assumptions(claims), *further])]
    yield from items(
        r"\paragraph{Further symbols.} These are used below.", map(explained, _new(terms) if is_of_descent else terms)
    )


def _in_assumptions(claims: Sequence[Claim]) -> list[LabelledFormula]:
    assumptions = preliminaries.in_full(preliminaries.assumptions_of(claims))
    return statement.symbols(*(condition for each in assumptions for condition in preliminaries.conditions(each)))


def _preliminaries(claims: Sequence[Claim] = ()) -> Iterator[str]:
    for title, pieces, displays in preliminaries.paragraphs(claims):
        words = (
            re.sub(r"\S(.*\S)?", lambda m: text(m[0]), p) if isinstance(p, str) else f"${p.latex}$" for p in pieces
        )
        yield rf"\paragraph{{{title}.}} {''.join(words)}"
        yield from displayed([term.latex for term in displays]) if displays else ()


def _new(terms: Iterable[LabelledFormula]) -> list[LabelledFormula]:
    """The definitions that the preliminaries do not give."""
    given = {(term.symbol, term.words) for each in preliminaries.paragraphs() for term in each.definitions}
    return [term for term in terms if (term.symbol, term.words) not in given]


def theorem(claim: Claim) -> str:
    """A claim as a theorem environment, with the notation that its `setting` does not have."""
    assumptions = dict.fromkeys(preliminaries.assumptions_of([claim]))
    given = [text(f"Assumption {credited(each, [claim])}: {each.meaning}") for each in assumptions]
    for premise in statement.premises(claim):
        given += [inline(premise.latex) + "".join(f" ({text(w)})" for w in (premise.words, premise.remark) if w)]
    terms = statement.symbols(*formulas(claim.shown), *claim.about)
    if claim.kind is not Kind.REAL:
        in_the_setting = _in_assumptions([claim])
        terms = [term for term in _new(terms) if term not in in_the_setting]
    lines = [
        rf"\begin{{theorem}}[{{{text(_heading(claim))}}}]",
        *([f"{text(claim.title)}."] if claim.title else []),
        *([rf"\textbf{{This is false as it stands, and {text(claim.repair)} repairs it.}}"] if claim.repair else []),
        *(f"Let {inline(definition)}." for definition in statement.about(claim)),
        *items("Assume the following.", given),
        "Then" if given or claim.about else "For all values of the variables,",
        *displayed(statement.conclusions(claim)),
        *items("The notation is as follows.", (explained(t) for t in terms if t.latex not in statement.about(claim))),
        r"\end{theorem}",
    ]
    return "\n".join(lines)


def definition(quantity: Quantity) -> str:
    """A quantity as a displayed formula, after the setting and before the quantities in its definition."""
    own = statement.explained(quantity) or LabelledFormula(quantity.latex)
    inner = (explained(term) for term in _new(statement.symbols(quantity)) if term != own)
    opening = rf"\paragraph{{{text(quantity.name)}.}} {text(own.words)}"
    return "\n".join(
        [*_preliminaries(), opening, *displayed([own.latex]), *items("The notation is as follows.", inner)]
    )


def table(report: ReportData) -> str:
    """The verdicts as a table that may run over several pages."""
    rows = [
        (
            code(result.claim.id),
            text(result.claim.title),
            result.claim.origin,
            text(f"{result.verdict} ({tag})" if (tag := wording.tag(result)) else result.verdict),
            text(wording.ratio(result)),
        )
        for result in report
    ]
    verdicts = dict.fromkeys(result.verdict for result in report)
    caption = [
        f"Verdicts of gd-verify on {wording.tally(report.results)}.",
        *(["The work was interrupted."] if report.partial else []),
        *(f"{verdict.capitalize()}: {wording.MEANINGS[verdict]}" for verdict in verdicts),
        "Tightness is the largest ratio that was seen of the smaller side to the larger.",
    ]
    columns = "".join(rf">{{\raggedright\arraybackslash}}p{{{share}\linewidth}}" for share in _COLUMN_WIDTHS)
    lines = [
        r"% Needs \usepackage{array,longtable} in the preamble.",
        r"{\small",
        rf"\begin{{longtable}}{{@{{}}{columns}@{{}}}}",
        rf"\caption{{{text(' '.join(caption))}}} \\",
        rf"{_HEAD} \endfirsthead",
        rf"{_HEAD} \endhead",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\hline",
        r"\end{longtable}}",
    ]
    return "\n".join(lines) + "\n"


def text(words: str) -> str:
    """Words as LaTeX that prints them, so that none of their characters acts as a command."""
    pieces = _FORMULA.split(" ".join(words.split()))
    is_plain = re.compile(r"[A-Za-z0-9(). /]*").fullmatch
    return "".join(
        f"${_in_math(piece)}$" if i % 2 and not is_plain(piece) else _encoded(piece) for i, piece in enumerate(pieces)
    )


def _heading(claim: Claim) -> str:
    """It is short, since LaTeX does not break a theorem's heading."""
    return ", ".join([claim.place or claim.id, *([] if claim.origin == Provenance.USER else [claim.origin])])


def inline(latex: str) -> str:
    return rf"$\displaystyle {_for_pdflatex(latex)}$"


def fitted(pieces: Iterable[str]) -> str:
    """A formula that may break between its pieces. One that is wider than a line is shrunk, by `FIT`."""
    return r"\allowbreak".join(rf"\fit{{{inline('{}' + piece)}}}" for piece in pieces)


def displayed(formulas: list[str]) -> list[str]:
    return [r"\begin{gather*}", " , \\\\\n".join(map(_for_pdflatex, formulas)) + " .", r"\end{gather*}"]


def explained(term: LabelledFormula) -> str:
    return inline(term.latex) + f": {text(term.words)}" * bool(term.words)


def items(opening: str, items: Iterable[str]) -> Iterator[str]:
    if lines := [rf"  \item{{}} {item}" for item in items]:
        yield from (opening, r"\begin{itemize}", *lines, r"\end{itemize}")


def code(name: str) -> str:
    """An id or a path in typewriter type. A line may break within it."""
    return r"\texttt{" + re.sub("([-/@])", r"\1\\allowbreak{}", _encoded(name)) + "}"


def _in_math(formula: str) -> str:
    """A formula from among words, with its characters as macros."""
    formula = re.sub(f"(.)([{''.join(_ACCENTS)}])", lambda found: f"{_ACCENTS[found[2]]}{{{found[1]}}}", formula)
    formula = re.sub(f"[{_RAISED}]+|[{_LOWERED}]+", _script, formula)
    formula = re.sub(r"(w}?)\*", r"\1_\\ast ", formula)  # As the displayed formulas have it.
    spelled = _for_pdflatex("".join(f"{_SIGNS[char]} " if char in _SIGNS else char for char in formula))
    return re.sub(r" +(?![A-Za-z0-9\\<>=+-])", "", spelled)


def _script(run: re.Match[str]) -> str:
    return f"{{}}{'^' if run[0][0] in _RAISED else '_'}{{{normalize('NFKC', run[0])}}}"


def _for_pdflatex(latex: str) -> str:
    """LaTeX in which a user's name may have letters, such as η, that pdfLaTeX does not read."""
    return "".join(char if char.isascii() else _letter(char) for char in latex)


def _letter(char: str) -> str:
    return f"\\{macro_name(char)} " if char in _GREEK else rf"\text{{{_encoded(char)}}}"


def _encoded(words: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    return str(unicode_to_latex(words, unknown_char_policy="unihex", unknown_char_warning=False))

"""The section "Setting and notation", and the links from each symbol and assumption of a page to its definition.

A letter means what the innermost `scope` says: the vocabulary's is the page's, and a claim or a proof may give it
another meaning. Each scope lists those of its own definitions that its formulas used, and the section lists the page's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any, cast

from jinja2 import Template
from markupsafe import Markup
from sympy import Basic, Symbol

from bounds.catalog import BUILT_IN_ASSUMPTIONS, papers_of
from bounds.claim import Assumption, Claim, Kind
from bounds.credit import credited
from bounds.descent import definitions
from bounds.descent.dynamics import LOGISTIC
from bounds.formula.printer import latex
from bounds.source import LOGISTIC_LOSS, OF_ANY_RUN, PLAIN_DESCENT, STANDING
from bounds.symbols import functions
from bounds.symbols.operators import NEURON, SAMPLE
from bounds.symbols.quantity import Constant, Observable, Quantity, parts
from bounds.symbols.symbolic import NUMBER, POINT, WEIGHTS
from verify.derivations.kernel.reading import KNOWN_ASSUMPTIONS
from verify.derivations.notation import STANDARD
from verify.report import preliminaries
from verify.report.html.mathml import LINKS, Typeset, formula, typeset
from verify.report.statement import LabelledFormula, explained
from verify.results.argument import Argument
from verify.results.report import ReportData

_NAV, _SECTION, _WHERE = (Markup(f"<!--{name}-->") for name in ("nav", "setting", "where"))
_REAL = "a real variable"
_SORTS = (_REAL, NUMBER, WEIGHTS, POINT)


@dataclass(eq=False)
class Entry:
    """A symbol with its definitions, of which it has several only under several losses."""

    terms: Sequence[LabelledFormula]
    anchor: str
    is_used: bool = False
    is_shown: bool = False

    @property
    def symbol(self) -> Typeset:
        return typeset(self.terms[0].symbol)

    @property
    def is_variable(self) -> bool:
        return self.terms[0].latex == self.terms[0].symbol


@dataclass
class Scope:
    """What the symbols mean in a part of a page.

    `own` has the entries that it lists, and `stated` those that its subject names, wherever they are listed. A symbol
    that has two meanings at once is given no link.
    """

    page: "Page"
    outer: "Scope | None" = None
    stated: list[Entry] = field(default_factory=list)
    own: list[Entry] = field(default_factory=list)
    meanings: dict[Any, list[Entry]] = field(default_factory=dict)
    has_vocabulary: bool = False
    """Whether its subject is about descent, so that a derivation's names of the vocabulary need no definition."""
    layout: Callable[[Markup], str] | None = None

    def __call__(self, found: Typeset) -> list[str]:
        """The anchor for each token of a formula. The entries that they mean become used."""
        texts = tuple(token.text for token in found.tokens)
        meant = [
            ()
            if any(name in self.meanings for name in within)
            else next(filter(None, map(self.meanings.get, names)), ())
            for _, names, within in found.tokens
        ]
        # A symbol such as ‖w − u‖² or g(1) is found as a whole, and a longer one prevails.
        for key in sorted((key for key in self.meanings if isinstance(key, tuple) and key), key=len):
            for start in (at for at, text in enumerate(texts) if text == key[0] and texts[at : at + len(key)] == key):
                has_letter = any(token.names for token in found.tokens[start : start + len(key)])
                for at in range(start, start + len(key)):
                    meant[at] = self.meanings[key] if found.tokens[at].names or not has_letter else ()
        untypeset = [] if texts else [each for each in self.stated if each.symbol.latex in found.latex]
        for entry in (*untypeset, *(entry for entries in meant for entry in entries)):
            entry.is_used = True
        return [entries[0].anchor if len(entries) == 1 and self.page.has_links else "" for entries in meant]

    def entry(self, term: LabelledFormula) -> Entry:
        """The entry for a definition: that of an outer scope which has it, or else a new one of this scope."""
        scope: Scope | None = self
        while scope and scope.outer:
            for entry in (entry for entry in scope.own if _agree(entry.terms[0], term)):
                return entry
            scope = scope.outer
        # Variables of one sort are listed together.
        fellows = (each.anchor for each in self.own if each.is_variable and each.terms[0].words == term.words)
        anchor = next(fellows, "") if term.words.removeprefix("be ") in _SORTS else ""
        self.own.append(Entry([term], anchor or f":{next(self.page.numbers)}"))
        return self.own[-1]

    def state(self, entries: Iterable[Entry], around: Mapping[Any, list[Entry]]) -> None:
        """Give these entries' symbols their meaning, and any other symbol the one that it has `around`."""
        self.stated, meanings = [*dict.fromkeys(entries)], defaultdict(list)
        for entry in self.stated:
            meanings[_key(entry.terms[0])].append(entry)
        self.meanings = {**around, **meanings}

    def listed(self) -> Markup:
        """The own entries that were used and are not yet shown, with those that their definitions use."""
        written: dict[Entry, list[Markup]] = {}
        while new := [each for each in self.own if each.is_used and not each.is_shown and each not in written]:
            written |= {each: [formula(term.latex) for term in each.terms] for each in new}
        by_anchor: dict[str, list[tuple[Markup, LabelledFormula]]] = defaultdict(list)
        for entry in (each for each in self.own if each in written):
            by_anchor[entry.anchor] += zip(written[entry], entry.terms, strict=True)
        return Markup(self.page.macros.entries(by_anchor, self.page.has_links))


class Page:
    """What a page or a fragment shows of the setting: its paragraphs, its glossary and its assumptions."""

    def __init__(self, template: Template, context: Mapping[str, Any]) -> None:
        report = context["report"] if "report" in context else ReportData((context["entry"].result,))
        self.claims: list[Claim] = context["index"].cited.claims
        self.has_links = template.name == "page.html"  # A notebook has many fragments, whose anchors would clash.
        self.macros: Any = template.environment.get_template("setting.html").module
        self.numbers, self.assumptions = count(1), dict[Assumption, str]()
        self.papers = [each for each in papers_of(filter(_is_of_descent, self.claims)) if each.standing]
        self.losses, self.updates = _dynamics(report, self.claims)
        shown = [*filter(_is_of_descent, (*self.claims, *context["index"].cited.absent))]
        self.paragraphs = preliminaries.paragraphs(shown, self.losses, self.updates or [{}]) * bool(
            shown or report.runs
        )
        self.common: dict[Any, Entry] = {}
        """The entry for each quantity and each function of the vocabulary."""
        self.root = self._root()
        plots = (plot for paper in papers_of(self.claims) for plot in (*OF_ANY_RUN, *paper.curves) if self.has_links)
        for name, expr in (item for plot in plots for item in plot.formulas.items()):
            if expr in self.common and any(name in run.curves for run in report.runs):
                self.common[expr].is_used = True

    def _root(self) -> Scope:
        basic: dict[Any, list[LabelledFormula]] = defaultdict(list)
        for term in (term for paragraph in self.paragraphs for term in paragraph.definitions):
            basic[_key(term)].append(term)
        entries = {key: Entry(terms, f":{next(self.numbers)}") for key, terms in basic.items()}
        for part in _vocabulary():
            if terms := preliminaries.under(part, self.losses):
                new = Entry(terms, f":{next(self.numbers)}")
                self.common[_identity(part)] = entries.setdefault(_key(terms[0]), new)
        # What is typeset as its own definition, such as ‖∇L‖, needs no entry, and an index needs no link.
        for key, entry in list(entries.items()):
            if isinstance(key, tuple) and all(not t.names or entries.keys() & t.names for t in entry.symbol.tokens):
                del entries[key]
        root = Scope(self, own=list(entries.values()))
        root.state((entry for key, entry in entries.items() if key not in (SAMPLE, NEURON)), {})
        return root

    def name_of(self, assumption: Assumption) -> str:
        return credited(assumption, self.claims)


def render(template: Template, context: Mapping[str, Any]) -> str:
    """A page or a fragment, with its setting filled in once it is known what the rest of it uses."""
    page = Page(template, context)
    with _within(Scope(page)):  # Nothing is known of a formula outside every scope, so it has no links.
        html = template.render(context)
    with _within(page.root):
        section = str(page.macros.section(page, preliminaries)).strip()
    link = '<a href="#:setting">Setting</a>' * bool(section)
    return html.replace(_NAV, link).replace(_SECTION, section)


def nav() -> Markup:
    return _NAV


def section() -> Markup:
    return _SECTION


def scope(*subjects: Claim | Argument | Basic, caller: Callable[[], str]) -> Markup:
    """A part of a page in the symbols of a proof, or of some claims or formulas.

    Of several claims it defines what they agree on, and leaves the rest to a scope of each claim within it.
    """
    outer = _current() if _current().outer else _current().page.root
    inner = Scope(outer.page, outer)
    if subjects and isinstance(subjects[0], Argument):
        _for_proof(inner, outer, subjects[0])
    else:
        _for_statements(inner, subjects)
    with _within(inner):
        html, listed = str(caller()), inner.listed()
        label = "Let" if subjects and isinstance(subjects[0], Argument) else "where"
        layout = inner.layout or (lambda terms: inner.page.macros.where(label, terms))
        before, _, after = html.partition(_WHERE)
        return Markup(before + str(layout(listed) if listed.strip() else "") + after)


def where(caller: Callable[[Markup], str] | None = None) -> Markup:
    """The place of a scope's definitions. A caller lays out their list items, if there are any."""
    _current().layout = caller
    return _WHERE


def defined(latex: str) -> Markup:
    """A formula. If it is a definition that a scope would list, it is shown here instead."""
    current = _current()
    for entry in (*current.stated, *current.own):
        for term in (term for term in entry.terms if term.latex == latex):
            if current is current.page.root or entry not in current.page.common.values():
                is_target = current.page.has_links and not entry.is_shown
                entry.is_shown = True
                return Markup(current.page.macros.definition(formula(latex), term, entry.anchor * is_target))
    return formula(latex)


def assumption(named: Assumption | str) -> Markup:
    """An assumption's name, which links to its statement. A bare name is one that derivations know."""
    page = _current().page
    own = (each for claim in page.claims for each in claim.assumptions if each.name == named)
    found = named if isinstance(named, Assumption) else KNOWN_ASSUMPTIONS.get(named) or next(own, None)
    if found is None:
        return Markup.escape(named)
    for each in preliminaries.in_full([found]):
        page.assumptions.setdefault(each, f":assumption-{len(page.assumptions) + 1}")
    link = '<a class="assumption" href="#{1}">{0}</a>' if page.has_links else '<span class="assumption">{0}</span>'
    return Markup(link).format(page.name_of(found), page.assumptions[found])


def _dynamics(report: ReportData, claims: Sequence[Claim]) -> tuple[list[str], list[Mapping[str, Any]]]:
    """The losses and updates of a report's runs or searches, and the plain ones if a claim or a proof has those."""
    updates = [run.facts for run in report.runs]
    if report.command == "falsify":
        updates = [{**report.options, "rate": report.options.get("stepsize")}]
    is_derived = any(result.argument and _is_of_descent(result.claim) for result in report)
    standing = {*(STANDING if is_derived else ()), *preliminaries.assumptions_of(claims)}
    losses = [LOGISTIC.name] * (LOGISTIC_LOSS in standing) + [name for result in report for name in result.losses]
    losses += [each["loss"] for each in updates if "loss" in each]
    return [*dict.fromkeys(losses)] or [LOGISTIC.name], [*[{}] * (PLAIN_DESCENT in standing), *updates]


def _is_of_descent(subject: Claim | Basic) -> bool:
    return not (isinstance(subject, Claim) and subject.kind is Kind.REAL)


def _for_statements(inner: Scope, subjects: Sequence[Any]) -> None:
    common = inner.page.common
    notations = [_notation(subject, common) for subject in subjects]
    meanings = defaultdict(set)
    for term in (term for notation in notations for term in notation.values()):
        meanings[_key(term)].add(term)
    twofold = {
        part for each in notations for part, term in each.items() if len(meanings[_key(term)]) > 1 and notations[1:]
    }
    inner.has_vocabulary = any(map(_is_of_descent, subjects))
    entries = (
        common[_identity(part)] if _is_common(part, subject, common) else inner.entry(term)
        for subject, notation in zip(subjects, notations, strict=True)
        for part, term in notation.items()
        if not twofold or twofold.isdisjoint(parts(part))
    )
    root = inner.page.root
    functions = {_key(entry.terms[0]): [entry] for kind, entry in common.items() if isinstance(kind, type)}
    inner.state(
        (entry for entry in entries if entry in root.own or entry not in common.values()),
        root.meanings if inner.has_vocabulary else functions,
    )


def _for_proof(inner: Scope, outer: Scope, argument: Argument) -> None:
    common, entries = inner.page.common, []
    for text, typed in (each for each in argument.notation if " = " in each.latex):
        standard = STANDARD.get(text.partition(" = ")[0]) if outer.has_vocabulary or not outer.outer else None
        entries.append(common.get(standard) or inner.entry(LabelledFormula(typed, "", typed.partition(" = ")[0])))
    for entry in inner.own:
        entry.is_used = True
    taken = {_key(each.terms[0]) for each in outer.stated if each.is_variable and each not in common.values()}
    variables = (LabelledFormula(symbol, f"be {sort}", symbol) for symbol, sort in argument.variables)
    entries += [inner.entry(term) for term in variables if _key(term) not in taken]
    inner.state([*(outer.stated if outer.outer else ()), *entries], outer.meanings)


def _notation(subject: Claim | Basic, common: Mapping[Any, Entry]) -> dict[Basic, LabelledFormula]:
    """The definition of each part of a claim or a formula that needs one."""
    is_claim, found = isinstance(subject, Claim), {}
    for part in (*parts(*subject.about), *subject.shown.parts, *subject.parts) if is_claim else parts(subject):
        if term := explained(part):
            is_free = isinstance(part, Constant) and not _is_of_descent(subject)
            found[part] = term._replace(words=f"{term.words}, here any real number") if is_free else term
        elif isinstance(part, Symbol):
            sort = "a quantity that Python code measures" if isinstance(part, Observable) else _REAL
            found[part] = LabelledFormula(latex(part), getattr(part, "sort", sort), latex(part))
    return found


def _is_common(part: Basic, subject: Claim | Basic, common: Mapping[Any, Entry]) -> bool:
    return _identity(part) in common and (_is_of_descent(subject) or not isinstance(part, Quantity))


def _agree(known: LabelledFormula, term: LabelledFormula) -> bool:
    """Whether a term says nothing but what is known: a proof repeats a claim's definition without its words."""
    return term in (known, known._replace(words=""))


def _identity(part: Basic) -> Any:
    return type(part) if isinstance(part, functions.Named) else part


def _key(term: LabelledFormula) -> str | tuple[str, ...]:
    """How a symbol is recognised: by its name, or by its tokens if it is a formula in itself."""
    symbol = typeset(term.symbol)
    return symbol.name or tuple(token.text for token in symbol.tokens)


@cache
def _vocabulary() -> list[Basic]:
    """The functions and the quantities that mean the same throughout a page."""
    named = (each for each in vars(functions).values() if isinstance(each, type) and "latex" in vars(each))
    bodies = (each for known in BUILT_IN_ASSUMPTIONS.values() for each in preliminaries.conditions(known))
    quantities = (each for each in (*STANDARD.values(), *parts(*bodies)) if isinstance(each, Quantity))
    variables = (definitions.u, definitions.p, definitions.origin)
    return [
        *(each(Symbol("x")) for each in named),
        *(each for each in dict.fromkeys(quantities) if each not in variables),
    ]


def _current() -> Scope:
    return cast(Scope, LINKS.get())


@contextmanager
def _within(current: Scope) -> Iterator[None]:
    token = LINKS.set(current)
    try:
        yield
    finally:
        LINKS.reset(token)

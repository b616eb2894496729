"""A claim as a statement in Coq, printed from its declaration with its named quantities."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from textwrap import wrap
from typing import NamedTuple

from sympy import Basic

from bounds.claim import Assumption, Claim, Kind, Premise
from bounds.paper.premises import TWO_POINTS, gamma_two
from bounds.symbols.operators import reached
from bounds.symbols.quantity import Constant, parts
from bounds.symbols.symbolic import NUMBER, POINT, WEIGHTS, sort_of
from verify.coq import trees
from verify.coq.formulas import AND, Formula, Place, Printer, distinct
from verify.coq.syntax import Source, applied, listed
from verify.derivations.kernel.reading import is_known, read
from verify.derivations.kernel.terms import CONSTANT_SIGNS, POSITIVE, Refused, needs, signs

_KEYWORDS = (
    "as at by cofix else end exists exists2 fix for forall fun if IF in let match mod o return then using where with "
    "Axiom CoFixpoint Definition Fixpoint Hypothesis Parameter Prop SProp Set Theorem Type Variable R"
)
_OF_DESCENT = "P Problem Weights Point nat w w0 t i j n m"
_LONGEST_WORD = 40
_WIDTH = 112
_BREAKS = (r"(?<=/\\|\\/|->) ", r" (?=(<=|<|=) )", r" (?=[-+] )", r" (?=[*/] )")


class _Sort(NamedTuple):
    """A sort of variable: its type in Coq, its head in a derivation, and how it becomes a value of the checker's."""

    type: str
    head: str
    value: str


_SORTS = {
    NUMBER: _Sort("R", "variable", "real_value"),
    WEIGHTS: _Sort("Weights", "weight_variable", "weights_value"),
    POINT: _Sort("Point", "data_variable", "point_value"),
}


class Statement(NamedTuple):
    """A proposition as `text`, and as the checker `says` it, in trees.

    `restating` is the checker's lemma that gives the second from a like one, and `proof` the script that gives the
    first from the second.
    """

    text: str
    says: str
    restating: str
    proof: Callable[[str], str]

    def lemma(self, name: str, proved: str) -> str:
        proof = f"apply ({self.restating} {proved}). vm_cast_no_check (eq_refl true)."
        return f"Lemma {name} : {self.says}.\nProof. {proof} Qed."


def word_for(name: str) -> str:
    """A word of ASCII that is much like the name."""
    word = re.sub(r"[^A-Za-z0-9]+", "_", "".join(map(_greek, name)))[:_LONGEST_WORD].strip("_")
    return word if word[:1].isalpha() else f"v{word}"


def _greek(character: str) -> str:
    named = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    return character if not named else named[2].lower() if named[1] == "SMALL" else named[2].title()


def for_all(source: Source, claim: Claim) -> Statement:
    """That wherever the premises hold, the conclusions have values and are true."""
    page = _Page(source, claim, claim.conclusions)
    then = page.printer.joined("And", [*page.values, *page.conclusions])
    lines = [f"forall {' '.join(page.binders)}," if page.binders else "", " ".join(f"{c} ->" for c in page.ranges)]
    for premise in page.given:
        lines += [*page.definitions(premise), f"{premise.text} ->"]
    lines += page.definitions(then)
    lines += [*page.valued(), *_conjoined(page.conclusions)]
    values = [f"({name}, {value} v{k})" for k, (name, value) in enumerate(page.variables)]
    problem = "no_problem" if page.is_real else "P"
    introduced = [*["P"] * (not page.is_real), *(f"v{k}" for k in range(len(values))), *["?"] * len(page.ranges)]
    scope = applied("scope_of", listed(values))
    opening = f"intros {' '.join(introduced)}. " if introduced else ""
    return Statement(
        _laid_out(lines),
        applied("valid", listed(premise.tree for premise in page.given), listed([then.tree])),
        "restated",
        lambda lemma: f"{opening}exact_no_check (unfolded {lemma} {problem} {scope} ltac:(admissible)).",
    )


def for_some(source: Source, claim: Claim, denied: Sequence[Basic] = ()) -> Statement:
    """That some real numbers meet the premises, and give the `denied` conclusions values that make them false."""
    page = _Page(source, claim, denied, is_denied=True)
    then = page.printer.joined("And", [*page.given, *page.values, *page.conclusions])
    lines = [f"exists {' '.join(page.binders)}," if page.binders else "", *page.definitions(then), then.text]
    witnesses = "".join(f"exists (real_of (s {name})). " for name, _ in page.variables)
    return Statement(
        _laid_out(lines),
        applied("met", then.tree),
        "restated_point",
        lambda lemma: f"destruct {lemma} as [s H]. {witnesses}exact_no_check H.",
    )


class _Page:
    """The parts of a statement. They are printed twice, as the first time shows which words and arguments they need."""

    def __init__(self, source: Source, claim: Claim, conclusions: Sequence[Basic], is_denied: bool = False) -> None:
        self.is_real, self._claim = claim.kind is Kind.REAL, claim
        self._home = home = _home(claim.kind)
        draft = self._printer(Source(), _Blank(), {})
        formulas = [*self._premises(draft, claim.given), *(draft.condition(c, home, is_denied) for c in conclusions)]
        named = {symbol: draft.meaning(symbol, home) for symbol in list(draft.visited)}
        everything = [part for each in (*formulas, *named.values(), *draft.evident) for part in (each, *each.needs)]
        mentioned = frozenset[object]().union(*(each.mentions for each in everything))
        free = sorted((s for s in mentioned if isinstance(s, Basic) and s not in named), key=str)

        taken = {*_KEYWORDS.split(), *(() if self.is_real else _OF_DESCENT.split())}
        taken.update(word for each in everything for word in re.findall(r"[A-Za-z]\w*", each.text))
        self._words: dict[object, str] = {}
        for key in (*free, *named, "step"):
            self._words[key] = word_for("s" if key == "step" else _name_in(claim, key))
            while self._words[key] in taken:
                self._words[key] += "'"
            taken.add(self._words[key])
        self._arguments = {
            symbol: [f for f in Place._fields if f in meant.mentions and _moves(draft.visited[symbol], home, f)]
            for symbol, meant in named.items()
        }

        self.printer = printer = self._printer(source, self._words, self._arguments)
        self.given = distinct(part for each in self._premises(printer, claim.given) for part in (*each.needs, each))
        self.conclusions = [printer.condition(conclusion, home, is_denied) for conclusion in conclusions]
        needed = distinct(printer.evident, *(conclusion.needs for conclusion in self.conclusions))
        said = {each.text for each in self.given} | {
            f"{each.text[4:]} <> 0" for each in needed if each.text[:4] == "0 < "
        }
        self.values = [need for need in needed if need.text not in said]
        self._undefined = list(named)
        self._bind(free, frozenset[object]().union(*(each.mentions for each in (*self.given, *self.conclusions))))

    def _printer(self, source: Source, words: dict[object, str], arguments: dict[Basic, list[str]]) -> Printer:
        is_evident: Callable[[Basic], bool] | None = None if self.is_real else _is_evidently_positive
        return Printer(source, words, arguments, self._name, is_evident)

    def _name(self, symbol: Basic) -> str:
        is_constant = isinstance(symbol, Constant) and not self.is_real
        return trees.name_of("constant" if is_constant else _SORTS[sort_of(symbol)].head, symbol.name)

    def _premises(self, printer: Printer, given: Iterable[Assumption | Premise]) -> Iterator[Formula]:
        """An assumption of a user's stands for what it requires, which is all that a derivation may use of it."""
        for premise in given:
            if isinstance(premise, Premise):
                yield printer.premise(premise.condition, self._home)
            elif not is_known(premise):
                yield from self._premises(printer, premise.requires)
            else:
                constants = (gamma_two,) if premise == TWO_POINTS else premise.constants[:1]
                yield printer.assumed(premise.name, *(printer.value(each, self._home) for each in constants))

    def _bind(self, free: list[Basic], mentioned: frozenset[object]) -> None:
        """Set the `binders` of the statement, the checker's name and sort of its `variables`, and their `ranges`."""
        bound = []
        if self._claim.kind is Kind.TRAJECTORY:
            bound += [("w0", "Weights", "Start", "weights_value"), ("t", "nat", "Now", "index_value")]
        elif not self.is_real:
            bound += [("w", "Weights", "Start", "weights_value")]
        self.ranges = []
        for field, word, size in (("sample", "i", "n"), ("neuron", "j", "m")):
            if field in mentioned:
                bound.append((word, "nat", field.capitalize(), "index_value"))
                self.ranges.append(f"({word} < {size})%nat")
        for symbol in free:
            sort = _SORTS[sort_of(symbol)]
            bound.append((self._words[symbol], sort.type, self._name(symbol), sort.value))
            if self._name(symbol).startswith("(Constant"):
                self.ranges.append(
                    f"0 {'<' if CONSTANT_SIGNS[symbol.name] == POSITIVE else '<='} {self._words[symbol]}"
                )
        self.variables = [(name, value) for _, _, name, value in bound]
        groups = groupby(bound, key=lambda each: each[1])
        self.binders = [f"({' '.join(each[0] for each in group)} : {kind})" for kind, group in groups]
        self.binders = self.binders if self.is_real else ["(P : Problem)", *self.binders]

    def definitions(self, formula: Formula) -> list[str]:
        """A line for each named quantity that is mentioned here for the first time."""
        new = [symbol for symbol in self._undefined if symbol in formula.mentions]
        self._undefined = [symbol for symbol in self._undefined if symbol not in new]
        return [self._definition(symbol) for symbol in new]

    def _definition(self, symbol: Basic) -> str:
        fields = self._arguments[symbol]
        anywhere = self._home._replace(weights=replace(self._home.weights, text="w", level=0))
        anywhere = anywhere._replace(step=replace(anywhere.step, text="t"))
        at = self._home._replace(**{field: getattr(anywhere, field) for field in fields})
        arguments = [getattr(at, field).text for field in fields] if symbol.is_Symbol else [self._words["step"]]
        return f"let {' '.join([self._words[symbol], *arguments])} := {self.printer.meaning(symbol, at).text} in"

    def valued(self) -> list[str]:
        lines = " ".join(f"{need.within(AND - 1)} /\\" for need in self.values)
        return ["(* Its terms have values, *)", lines, "(* and: *)"] if lines else []


class _Blank(dict[object, str]):
    """The words of a draft, in which no symbol has one yet."""

    def __missing__(self, key: object) -> str:
        return "_"


def _home(kind: Kind) -> Place:
    is_run = kind is Kind.TRAJECTORY
    weights = trees.binary("Iterate", trees.START, trees.NOW)
    return Place(
        Formula("iterate w0 t" if is_run else "w", weights, 10 * is_run, mentions=frozenset({"weights"})),
        Formula("t" if is_run else "0", trees.NOW, mentions=frozenset({"step"})),
        Formula("i", trees.SAMPLE, mentions=frozenset({"sample"})),
        Formula("j", trees.NEURON, mentions=frozenset({"neuron"})),
    )


def _name_in(claim: Claim, named: Basic) -> str:
    """The name of a symbol, or that of the premise which says that a condition has been reached."""
    namesakes = (p.name for p in claim.premises if not p.is_unnamed and reached(named) in parts(p.condition))
    return str(named) if named.is_Symbol else next(namesakes, "event")


def _moves(places: Iterable[Place], home: Place, field: str) -> bool:
    return any(getattr(place, field) != getattr(home, field) for place in places)


def _is_evidently_positive(expr: Basic) -> bool:
    with suppress(Refused):
        return signs(read(expr)) == POSITIVE and not needs(read(expr))
    return False


def _conjoined(formulas: Sequence[Formula]) -> list[str]:
    return [*(f"{each.within(AND - 1)} /\\" for each in formulas[:-1]), formulas[-1].within(AND)]


def _laid_out(lines: Iterable[str]) -> str:
    """The lines, indented and wrapped. Premises that are short share a line."""
    joined: list[str] = []
    for line in filter(None, lines):
        if joined and joined[-1].endswith("->") and line.endswith("->") and len(joined[-1] + line) < _WIDTH:
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return "\n".join("  " + "\n      ".join(_broken(line)) for line in joined)


def _broken(line: str, breaks: Sequence[str] = _BREAKS) -> list[str]:
    """The line in pieces that fit, broken outside brackets and at the loosest signs, as far as that will do."""
    if len(line) <= _WIDTH or not breaks:
        return wrap(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
    ends = [
        m.start() for m in re.finditer(breaks[0], line) if line.count("(", 0, m.end()) == line.count(")", 0, m.end())
    ]
    lines: list[str] = []
    for start, end in pairwise([-1, *ends, len(line)]):
        if lines and len(lines[-1]) + end - start <= _WIDTH:
            lines[-1] += line[start:end]
        else:
            lines += _broken(line[start + 1 : end], breaks[1:])
    return lines

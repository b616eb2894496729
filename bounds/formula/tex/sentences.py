"""Sentences in LaTeX: chains of relations, sets, and the words that tell the premises from the conclusions.

The premises of a sentence hold together. It is refused if its words could mean that each is enough, or could bind one
to another.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, combinations, pairwise
from math import inf
from typing import NamedTuple

import sympy
from sympy import Basic

from bounds.errors import InputError
from bounds.formula import refusals
from bounds.formula.building import MAX_TOKENS, TOO_MANY_TOKENS
from bounds.formula.lexer import Word, is_name, refuse_comma_in_a_number
from bounds.formula.refusals import CONSTANTS, FALLING, RISING, constant_or_variable, parse_conditions
from bounds.formula.tex.names import Variables
from bounds.formula.tex.terms import UNREAD_WORD, Terms
from bounds.formula.tex.tokens import (
    RELATIONS,
    Cursor,
    Space,
    Token,
    bracketed,
    is_marked,
    joint_of,
    relation_follows,
    spelled,
)

_CASES = {"for", r"\forall", "if", "when", "whenever"}
_UNIVERSAL = {r"\forall", "all", "any", "every", "each"}
_UNION = (
    r"This has two readings. If each condition is enough, join them with \text{ or }. If both are needed, write one "
    "range, or give them with --where."
)
_INNER = (
    "This has two readings: the conclusion holds for each value that meets the other premise, or that premise holds "
    "for all values. For the first, give both with --where. For the second, give each instance that is needed."
)
_SCOPE = "It is not clear what this applies to. State one inequality, and give its premises with --where."

_WHOLE = "floor ( #0 ) == #0"
_NUMBERS = {r"\mathbb{R}": [], r"\mathbb{Z}": [_WHOLE], r"\mathbb{N}": [_WHOLE]}
# The bound that each script sets. Writers differ on whether the sets of _UNSETTLED hold 0.
# fmt: off
_BOUNDS = {
    "R": "", "R^+": "> 0", "R_++": "> 0", "R_+": ">= 0",
    "Z": "", "Z^+": ">= 1", "Z_++": ">= 1", "Z_+": ">= 0",
    "N": ">= 0", "N_0": ">= 0", "N^+": ">= 1", "N_+": ">= 1", "N^*": ">= 1", "N_1": ">= 1",
}
# fmt: on
_UNSETTLED = {"N": "ℕ", "Z_+": "ℤ₊", "R_+": "ℝ₊"}


def read_statement(text: str, variables: Variables) -> tuple[list[Basic], list[Basic]]:
    """The conclusions of a statement, and the premises that it has before or after them."""
    sentence = _Sentence(Terms(cursor := Cursor(text), variables))
    _open_aside(cursor)
    clauses = sentence.clauses()
    start = sentence.first_conclusion(clauses)
    later = (i for i, clause in enumerate(clauses) if i > start and clause.joint in ("for", "if", "with"))
    end = next(later, len(clauses))
    sentence.check_conclusions(clauses[start:end], clauses[end:])
    _refuse_inner(cursor, [*clauses[:start], *clauses[end:]], clauses[start:end])
    return sentence.parsed(clauses[start:end]), [*sentence.premises(clauses[:start]), *sentence.premises(clauses[end:])]


def read_premises(text: str, variables: Variables) -> list[Basic]:
    """The conditions of a text that holds premises alone."""
    sentence = _Sentence(Terms(Cursor(text), variables, is_loose=not is_marked(text)))
    first, *rest = clauses = sentence.clauses()
    allowed = ("for", "with") if first.joint == "for" else ("and", "with", ",", ";", "row")
    for clause in rest:
        if clause.joint not in allowed:
            message = "A premise holds at one point, so it cannot have a “for all” or an “if” of its own."
            raise sentence.cursor.error(
                f"{message} Give each instance that is needed. {refusals.RECURRENCE}", clause.at
            )
    return sentence.premises(clauses)


class _Clause(NamedTuple):
    """A condition, and what joins it to the one before. It has no words if it says nothing, as "for all x" does.

    The joints are those of `joint_of`, with ";" for a comma that a wide space follows, and "row" for a new line or for
    ", and". Each of those two ends more firmly what came before. `said` is the joint as it was written, and `names`
    are those of the condition, in order.
    """

    joint: str
    at: Token
    words: list[Word]
    said: set[str]
    names: list[str]


class _Sentence:
    """Reads a text as clauses, and says which of them are premises."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.cursor = terms, terms.cursor
        self._definitions: list[Token] = []
        self._members: list[list[Word]] = []

    def clauses(self) -> list[_Clause]:
        cursor, size = self.cursor, 0
        clauses: list[_Clause] = []
        while True:
            index, at, joint = cursor.index, cursor.peek(), self._joint()
            said = {token.word.lower() or token.text for token in cursor.tokens[index : cursor.index]}
            if clauses and not cursor.peek().text and joint in ("", ",", ";", "."):
                return clauses
            if joint in ("or", ".") or not (joint if clauses else joint in ("", "for", "if")):
                raise cursor.error("This cannot stand here.", at)
            if joint == "row" and at.space is Space.ROW and at == cursor.peek() and not relation_follows(cursor):
                raise cursor.error(r"If this row goes on with a product, begin it with \cdot.")
            words, has_or = self._alternatives(joint)
            if has_or and "and" in (joint, joint_of(cursor.peek())):
                raise cursor.error("“And” beside “or” has two readings. Give them as separate premises.", words[0])
            names = [word.text for word in words or chain(*self._members) if word.kind == "name"]
            clauses.append(_Clause(joint, at, words, said, [name for name in names if self._is_variable(name)]))
            if (size := size + len(words) + 1) > MAX_TOKENS:
                raise InputError(TOO_MANY_TOKENS)

    def first_conclusion(self, clauses: list[_Clause]) -> int:
        """How many clauses are premises that stand before the conclusion."""
        joints = [clause.joint for clause in clauses]
        thens = [i for i, joint in enumerate(joints) if joint in ("then", ":")]
        if not (thens or joints[0]):
            return 0
        ends = thens or [i for i, joint in enumerate(joints) if joint in (",", ";", "row")]
        is_clear = len(ends) == 1 or (len(thens) == 2 and joints[thens[0]] == ":")
        if not is_clear or (joints[ends[0]] == ":" and not joints[0]):
            message = r"It is not clear where the premises end. Write \forall x > 0, y > 0: and then the inequality."
            raise self.cursor.error(message, clauses[ends[-1] if ends else 0].at)
        for before, clause in pairwise(clauses[: ends[-1]]):
            if clause.joint == "for" and before.joint != "for":
                raise self.cursor.error(_SCOPE, clause.at)
        return ends[-1]

    def check_conclusions(self, conclusions: list[_Clause], premises: list[_Clause]) -> None:
        """Refuse a conclusion that could be a premise, and a premise after them that could be a conclusion."""
        cursor = self.cursor
        for clause in conclusions[1:]:
            if clause.joint in (",", ";"):
                raise cursor.error(
                    r"What follows has two readings. Write \text{ for } before a premise, or \text{ and } before a "
                    "second conclusion.",
                    clause.at,
                )
            if clause.joint == "row" and premises:
                raise cursor.error(_SCOPE, premises[0].at)
        for before, clause in pairwise(premises):
            if clause.joint in (";", "row") or (clause.joint in ("for", "if") and before.joint in ("and", ",")):
                raise cursor.error(_SCOPE, clause.at)
        if premises and joint_of(premises[0].at) in ("and", ";"):
            raise cursor.error(_SCOPE, premises[0].at)
        for clause in conclusions:
            if not clause.words:
                raise cursor.error("The conclusion must be an inequality or an equation.", clause.at)
            if defined := [token for token in self._definitions if Word("==", token.start) in clause.words]:
                raise cursor.error("A definition is no conclusion. Give it as a premise.", defined[0])

    def parsed(self, clauses: list[_Clause]) -> list[Basic]:
        """The conditions of these clauses. Those that bare commas join are read together, since they may be a list."""
        lists: list[list[Word]] = [[]]
        for clause in clauses:
            is_listed = clause.joint == "," and lists[-1] and clause.words
            lists.append(spelled("#0 , #1", clause.at, lists.pop(), clause.words) if is_listed else clause.words)
        text, letters = self.cursor.text, self.terms.variables.letters
        renamed = (letters.renamed(text, words) for words in lists if words)
        return [condition for words in renamed for condition in parse_conditions(text, words, letters.declared)]

    def premises(self, clauses: list[_Clause]) -> list[Basic]:
        """The conditions of clauses that stand together as premises."""
        conditions = self.parsed(clauses)
        _refuse_unions(self.cursor, clauses, lambda clause: self.parsed([clause]))
        return conditions

    def _is_variable(self, name: str) -> bool:
        variables = self.terms.variables
        return name in variables.declared or (name in variables.names and name not in CONSTANTS)

    def _joint(self) -> str:
        """Take what stands between two conditions, and say what it does."""
        cursor, first = self.cursor, self.cursor.index
        found: list[str] = []
        while (joint := joint_of(cursor.peek())) is not None and not self.terms.at_number():
            found += [joint] if joint else []
            cursor.take()
        space = max(token.space for token in cursor.tokens[first : cursor.index + 1]) if first else Space.NONE
        words = {*found} - {",", ";"}
        if "then" in words:
            words -= {".", ":"}
        elif words & {"for", "if"}:
            words -= {"and"}
        if len(words) > 1:
            raise cursor.error(_SCOPE, cursor.tokens[first])
        if words:
            return "row" if words == {"and"} and len(found) > 1 else words.pop()
        if not cursor.peek().text or not (found or space >= Space.MEDIUM):
            return ""
        return "row" if space is Space.ROW else "," if found == [","] and space < Space.WIDE else ";"

    def _alternatives(self, joint: str) -> tuple[list[Word], bool]:
        """Conditions that "or" joins, and whether there are several."""
        cursor, words, has_or = self.cursor, self._condition(joint), False
        while joint_of(token := cursor.peek()) == "or":
            cursor.take()
            if not (words and (other := self._condition("or"))):
                raise cursor.error("One side of this says nothing.", token)
            words, has_or = spelled("#0 or #1", token, words, other), True
        return words, has_or

    def _condition(self, joint: str) -> list[Word]:
        """A chain or a membership, perhaps of a list of names."""
        cursor, first = self.cursor, self.cursor.peek()
        members = self._members = [self.terms.side(may_end=joint == "for")]
        while is_name(members[-1]) and cursor.peek().text == "," and joint_of(cursor.peek(1)) is None:
            index, _ = cursor.index, cursor.take()
            if not is_name(member := self.terms.side()):
                cursor.index = index
                break
            members.append(member)
        is_bound = joint == "for" or cursor.peek().text == r"\in" or len(members) > 1
        for word in (member[0] for member in members if is_bound and is_name(member)):
            is_end = word.text == "pi" and len(members) == 1 and cursor.peek().text in RELATIONS  # For π > x > 0.
            if word.text in CONSTANTS and not (is_end or self._is_variable(word.text)):
                raise cursor.error(constant_or_variable(word.text), word)
        if cursor.accept(r"\in"):
            return _membership(self.terms, members)
        if cursor.peek().text in RELATIONS:
            listed = [word for member in members[:-1] for word in spelled("#0 ,", first, member)]
            return [*listed, *self._chain(members[-1])]
        names = [self.terms.variables.names.get(word.text) for member in members for word in member]
        if any(name and name.is_word for name in names):
            raise cursor.error(UNREAD_WORD, first)
        if joint == "for" and is_name(members[-1]) and joint_of(cursor.peek()) != "and":
            return []
        if cursor.peek().text and joint_of(cursor.peek()) is None and cursor.peek().space < Space.WIDE:
            raise cursor.unexpected()
        refuse_comma_in_a_number(cursor.text, first.start - 1)
        raise cursor.error(r"This is no condition. It needs a sign such as \le.", first)

    def _chain(self, words: list[Word]) -> list[Word]:
        signs: list[str] = []
        while (token := self.cursor.peek()).text in RELATIONS:
            signs.append(RELATIONS[self.cursor.take().text])
            if RISING & {*signs} and FALLING & {*signs}:
                raise self.cursor.error(r"This chain has two readings. Join its links with \text{ and }.", token)
            self._definitions += [token] if token.text == ":=" else []
            words = spelled(f"#0 {signs[-1]} #1", token, words, self.terms.side(may_end=True))
        return words


def _open_aside(cursor: Cursor) -> None:
    r"""Rewrite a closing \quad (x > 0), which is how a domain is given in brackets, as \forall x > 0."""
    tokens, depth = cursor.tokens, 0
    last = len(tokens) - 2 - (tokens[-2].text in (".", ","))
    for i in range(last, 0, -1) if tokens[last].text == ")" else ():
        depth += (tokens[i].text in (")", "]")) - (tokens[i].text in ("(", "["))
        if depth == 0:
            has_relation = any(token.text in (*RELATIONS, r"\in") for token in tokens[i:last])
            if tokens[i].text == "(" and tokens[i].space >= Space.MEDIUM and has_relation:
                tokens[i] = tokens[i]._replace(text=r"\forall")
                del tokens[last]
            return


# Premises that may not simply hold together


def _refuse_unions(cursor: Cursor, premises: Sequence[_Clause], parsed: Callable[[_Clause], list[Basic]]) -> None:
    """Refuse "for A and for B", and "for A and B" if A and B are ranges of one term that are not its two ends."""
    for i, clause in enumerate(premises):
        cases = [earlier for earlier in premises[:i] if earlier.said & _CASES]
        is_repeated = any("and" in clause.said or earlier.joint == clause.joint for earlier in cases)
        is_new = clause.said & _UNIVERSAL and not any({*clause.names[:1]} & {*each.names} for each in premises[:i])
        if clause.said & _CASES and is_repeated and not is_new:
            raise cursor.error(_UNION, clause.at)
    if any(clause.said & _CASES for clause in premises):
        links = [[link for each in parsed(clause) for link in sympy.And.make_args(each)] for clause in premises]
        bounds = zip(premises, map(_range, links), map(_enclosed, links), strict=True)
        for (_, one, these), (clause, other, those) in combinations(bounds, 2):
            is_doubtful = these & those or (one and other and one.term == other.term and not _are_ends(one, other))
            if is_doubtful and clause.joint in ("and", ",", ";"):
                raise cursor.error(_UNION, clause.at)


def _refuse_inner(cursor: Cursor, premises: Sequence[_Clause], conclusions: Sequence[_Clause]) -> None:
    """Refuse a "for all" that says nothing of the conclusions, as in "x ≤ y if x ≤ y + ε for all ε > 0"."""
    concluded = {name for clause in conclusions for name in clause.names}
    implying = ("if", ":", ",") if conclusions[0].joint == "then" else ("if",)
    for clause in premises:
        is_used = any(other.joint in implying and {*clause.names} & {*other.names} for other in premises)
        if clause.joint == "for" and is_used and concluded.isdisjoint(clause.names):
            raise cursor.error(_INNER, clause.at)


class _Range(NamedTuple):
    term: Basic
    low: float
    high: float


def _are_ends(one: _Range, other: _Range) -> bool:
    """Whether one gives just the lower end of an interval, and the other just its upper end."""
    below, above = sorted([one, other], key=lambda each: each.low)
    return -inf == below.low < above.low < below.high < above.high == inf


def _enclosed(links: Sequence[Basic]) -> set[Basic]:
    """The terms that are bounded on both sides."""
    ordered = [link for link in links if link.is_Relational and link.rel_op not in ("==", "!=")]
    return {link.lts for link in ordered} & {link.gts for link in ordered if link.gts.free_symbols}


def _range(links: Sequence[Basic]) -> _Range | None:
    """The one term that these relations bound by numbers, with its ends. None if they say anything else."""
    terms, low, high = set(), -inf, inf
    for link in links:
        if not link.is_Relational or link.rel_op == "!=":
            return None
        bound = link if link.lhs.free_symbols else link.reversed
        if (value := _as_float(bound.rhs)) is None:
            return None
        terms.add(bound.lhs)
        low, high = low if "<" in bound.rel_op else value, high if ">" in bound.rel_op else value
    return _Range(terms.pop(), low, high) if len(terms) == 1 else None


def _as_float(expr: Basic) -> float | None:
    with suppress(TypeError, OverflowError):
        return None if expr.free_symbols else float(expr)
    return None


# What follows \in: an interval, a set of numbers or a list of values


def _membership(terms: Terms, members: list[list[Word]]) -> list[Word]:
    """The condition that each of the members lies in the set that comes next. No words, if that is all reals."""
    cursor, token = terms.cursor, terms.cursor.peek()
    parts: list[list[Word]] = []
    if token.text in _NUMBERS:
        tests = _number_set(terms, members)
    elif token.text in ("(", "["):
        tests, parts = _interval(terms)
    elif token.text == r"\{":
        parts = _listed_values(terms)
        tests = ["( " + " or ".join(f"#0 == #{k + 1}" for k in range(len(parts))) + " )"]
    else:
        raise cursor.error(r"This set is not known. Write an interval, \mathbb{R}, \mathbb{Z} or \mathbb{N}.")
    if cursor.accept(r"\setminus"):
        for value in _listed_values(terms):
            parts.append(value)
            tests.append(f"#0 != #{len(parts)}")
    if cursor.peek().text == "^":
        raise cursor.error(refusals.NORM, token)
    words: list[Word] = []
    for member in members if tests else ():
        own = spelled(" and ".join(tests), token, bracketed(member), *parts)
        words = spelled("#0 and #1", token, words, own) if words else own
    return words and bracketed(words)


def _number_set(terms: Terms, members: list[list[Word]]) -> list[str]:
    cursor, token = terms.cursor, terms.cursor.take()
    kind = token.text[-2] + _script(cursor)
    if written := re.fullmatch(r"[RZ][_^]([<>]=?)(\d+)|N[_^](>=?)(\d+)", kind):
        bound = " ".join(filter(None, written.groups()))
    elif kind in _BOUNDS:
        bound = _BOUNDS[kind]
    else:
        is_space = re.match(r".\^[\w\\]", kind)
        raise cursor.error(refusals.NORM if is_space else "This set is not known. Write its bound out.", token)
    if kind in _UNSETTLED:
        said = f"{_UNSETTLED[kind]} was taken to include 0."
        terms.variables.notes.append(said)
        for word in (word for member in members for word in member if word.kind == "name"):
            terms.variables.from_zero[word.text] = f"{said} To leave it out, add the premise {word.text} > 0."
    return [*_NUMBERS[token.text], *([f"#0 {bound}"] if bound else [])]


def _script(cursor: Cursor) -> str:
    """A subscript or a superscript, without its braces."""
    if cursor.peek().text not in ("_", "^"):
        return ""
    text = cursor.take().text
    if not cursor.accept("{"):
        return text + cursor.take().text
    while cursor.peek().text and not cursor.accept("}"):
        text += cursor.take().text
    return text


def _interval(terms: Terms) -> tuple[list[str], list[list[Word]]]:
    cursor, opener = terms.cursor, terms.cursor.take()
    low = [] if cursor.accept("-", r"\infty") else terms.side()
    if not cursor.accept(","):
        raise cursor.error(r"An interval has two ends. For [n], write t \in \mathbb{Z}, 1 \le t \le n.", opener)
    high = [] if cursor.accept(r"\infty") or cursor.accept("+", r"\infty") else terms.side()
    if (closer := cursor.peek()).text not in (")", "]"):
        raise cursor.unexpected()
    cursor.take()
    tests = {
        "#0 >= #1" if opener.text == "[" else "#0 > #1": low,
        "#0 <= #2" if closer.text == "]" else "#0 < #2": high,
    }
    return [test for test, end in tests.items() if end], [low, high]


def _listed_values(terms: Terms) -> list[list[Word]]:
    cursor = terms.cursor
    values: list[list[Word]] = []
    while cursor.accept("," if values else r"\{"):
        values.append(terms.side())
    if not (values and cursor.accept(r"\}")):
        raise cursor.error(r"A set in braces is read only as a list of values, such as \{-1, 1\}.")
    places = [value[0].start - 1 for value in values[1:] if value]
    for place in places if any(cursor.text[place].isspace() for place in places) else ():
        refuse_comma_in_a_number(cursor.text, place)
    return values

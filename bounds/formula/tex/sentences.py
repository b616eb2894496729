"""Sentences in LaTeX: chains of relations, and the words that tell the premises from the conclusions."""

from itertools import chain, pairwise

from sympy import Basic

from bounds.errors import InputError
from bounds.formula import unstatable
from bounds.formula.commas import FALLING, RISING, parse_conditions
from bounds.formula.letters import CONSTANTS, constant_or_variable
from bounds.formula.lexer import Word, is_name
from bounds.formula.size import MAX_TOKENS, TOO_MANY_TOKENS
from bounds.formula.tex.cursor import Cursor, spelled
from bounds.formula.tex.neighbours import UNREAD_WORD
from bounds.formula.tex.scope import Clause, refuse_inner, refuse_unions
from bounds.formula.tex.sets import membership
from bounds.formula.tex.signs import RELATIONS, joint_of, relation_follows
from bounds.formula.tex.terms import Terms
from bounds.formula.tex.tokens import Space, Token, is_marked
from bounds.formula.tex.variables import Variables

_SCOPE = "It is not clear what this applies to. State one inequality, and give its premises with --where."


def read_statement(text: str, variables: Variables) -> tuple[list[Basic], list[Basic]]:
    """The conclusions of a statement, and the premises that it has before or after them."""
    sentence = _Sentence(Terms(cursor := Cursor(text), variables))
    _open_aside(cursor)
    clauses = sentence.clauses()
    start = sentence.first_conclusion(clauses)
    later = (i for i, clause in enumerate(clauses) if i > start and clause.joint in ("for", "if", "with"))
    end = next(later, len(clauses))
    sentence.check_conclusions(clauses[start:end], clauses[end:])
    refuse_inner(cursor, [*clauses[:start], *clauses[end:]], clauses[start:end])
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
                f"{message} Give each instance that is needed. {unstatable.RECURRENCE}", clause.at
            )
    return sentence.premises(clauses)


class _Sentence:
    """Reads a text as clauses, and says which of them are premises."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.cursor = terms, terms.cursor
        self._definitions: list[Token] = []
        self._members: list[list[Word]] = []

    def clauses(self) -> list[Clause]:
        cursor, size = self.cursor, 0
        clauses: list[Clause] = []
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
            clauses.append(Clause(joint, at, words, said, [name for name in names if self._is_variable(name)]))
            if (size := size + len(words) + 1) > MAX_TOKENS:
                raise InputError(TOO_MANY_TOKENS)

    def first_conclusion(self, clauses: list[Clause]) -> int:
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

    def check_conclusions(self, conclusions: list[Clause], premises: list[Clause]) -> None:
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

    def parsed(self, clauses: list[Clause]) -> list[Basic]:
        """The conditions of these clauses. Those that bare commas join are read together, since they may be a list."""
        lists: list[list[Word]] = [[]]
        for clause in clauses:
            is_listed = clause.joint == "," and lists[-1] and clause.words
            lists.append(spelled("#0 , #1", clause.at, lists.pop(), clause.words) if is_listed else clause.words)
        text, letters = self.cursor.text, self.terms.variables.letters
        return [condition for words in lists if words for condition in parse_conditions(text, letters.of(text, words))]

    def premises(self, clauses: list[Clause]) -> list[Basic]:
        """The conditions of clauses that stand together as premises."""
        conditions = self.parsed(clauses)
        refuse_unions(self.cursor, clauses, lambda clause: self.parsed([clause]))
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
            return membership(self.terms, members)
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
        advice = "Write decimals as 0.5." if joint == "," and first.text.isdigit() else r"It needs a sign such as \le."
        raise cursor.error(f"This is no condition. {advice}", first)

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

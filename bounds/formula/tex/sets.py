r"""What follows `\in`: an interval, a set of numbers or a list of values, as a condition."""

import re

from bounds.formula import unstatable
from bounds.formula.lexer import Word
from bounds.formula.tex.cursor import Cursor, bracketed, spelled
from bounds.formula.tex.terms import Terms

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


def membership(terms: Terms, members: list[list[Word]]) -> list[Word]:
    """The condition that each of the members lies in the set that comes next. No words, if that is all reals."""
    cursor, token = terms.cursor, terms.cursor.peek()
    parts: list[list[Word]] = []
    if token.text in _NUMBERS:
        tests = _numbers(terms, members)
    elif token.text in ("(", "["):
        tests, parts = _interval(terms)
    elif token.text == r"\{":
        parts = _values(terms)
        tests = ["( " + " or ".join(f"#0 == #{k + 1}" for k in range(len(parts))) + " )"]
    else:
        raise cursor.error(r"This set is not known. Write an interval, \mathbb{R}, \mathbb{Z} or \mathbb{N}.")
    if cursor.accept(r"\setminus"):
        for value in _values(terms):
            parts.append(value)
            tests.append(f"#0 != #{len(parts)}")
    if cursor.peek().text == "^":
        raise cursor.error(unstatable.NORM, token)
    words: list[Word] = []
    for member in members if tests else ():
        own = spelled(" and ".join(tests), token, bracketed(member), *parts)
        words = spelled("#0 and #1", token, words, own) if words else own
    return words and bracketed(words)


def _numbers(terms: Terms, members: list[list[Word]]) -> list[str]:
    cursor, token = terms.cursor, terms.cursor.take()
    kind = token.text[-2] + _script(cursor)
    if written := re.fullmatch(r"[RZ][_^]([<>]=?)(\d+)|N[_^](>=?)(\d+)", kind):
        bound = " ".join(filter(None, written.groups()))
    elif kind in _BOUNDS:
        bound = _BOUNDS[kind]
    else:
        is_space = re.match(r".\^[\w\\]", kind)
        raise cursor.error(unstatable.NORM if is_space else "This set is not known. Write its bound out.", token)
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


def _values(terms: Terms) -> list[list[Word]]:
    cursor = terms.cursor
    values: list[list[Word]] = []
    while cursor.accept("," if values else r"\{"):
        values.append(terms.side())
    if not (values and cursor.accept(r"\}")):
        raise cursor.error(r"A set in braces is read only as a list of values, such as \{-1, 1\}.")
    return values

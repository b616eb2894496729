"""The lexer: from what people type or paste to plain Python source, remembering where each piece came from."""

import ast
import re
import threading
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from bounds.errors import InputError
from bounds.formula.building import MAX_DEPTH, MAX_LENGTH, MAX_TOKENS, TOO_DEEP, TOO_MANY_TOKENS

_PARSER = threading.Lock()  # Python 3.11's parser raises a SystemError when two threads are in it.

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"""(?P<number>([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?)
    |(?P<exponent>⁻?[{_SUPERSCRIPTS}]+)
    |(?P<name>[^\W\d{_SUPERSCRIPTS}]([^\W{_SUPERSCRIPTS}]|[\u0300-\u036f])*[′']?|√)
    |\*\*|//|<<|>>|=<|=>|[<>=!]=|\S""",
    re.VERBOSE,
)
_NUMBERED_NAME = re.compile(r"((?<![\\\w])[^\W\d]\w*|[^\W\d]_\d+)\Z")  # x1 and \eta_1, but not \le1.
_FROM_SUPERSCRIPT = str.maketrans("⁻" + _SUPERSCRIPTS, "-0123456789")
_CLOSED_BY = {"(": ")", "⌊": "⌋", "⌈": "⌉"}
_SPELLED = {"⌊": ("floor", "("), "⌈": ("ceil", "("), "⌋": (")",), "⌉": (")",)}

# fmt: off
_OPERATORS = {
    **{same: same for same in ("+", "-", "*", "/", "**", "(", ")", ",", "<", "<=", ">", ">=", "==", "!=")},
    **{same: same for same in ("and", "or", "not", "if", "else", "True", "False")},
    "^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/",
    "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "∧": "and", "∨": "or", "¬": "not",
}
_ADVICE = {
    "=": "Write == for an equation.", "=<": "Write <=.", "=>": "Write >=.", "&": "Write `and`.",
    "|": "Write abs(x) for |x|, and `or` between conditions.",
    "\\": "LaTeX is not read here: write a/b for \\frac{a}{b}, <= for \\le, and log(x) for \\log x.",
    ".": "Write a function by its bare name, such as exp(x).",
    **dict.fromkeys("[]{}", "Use round brackets."),
    **dict.fromkeys(("∞", "oo", "inf", "infinity", "Infinity", "nan", "NaN"),
                    "Every number is finite: for an unbounded variable, leave the bound out."),
}
# fmt: on


class Word(NamedTuple):
    """A name, a number or a sign of the plain syntax, with the place in the user's text that it comes from."""

    text: str
    start: int

    @property
    def kind(self) -> str | None:
        """Whether it is a "number", an "exponent" or a "name". None for a sign."""
        found = _TOKEN.match(self.text)
        return found.lastgroup if found and self.text not in _OPERATORS else None

    @property
    def python(self) -> str:
        """A sign as Python writes it."""
        return _OPERATORS.get(self.text, self.text)


def is_name(words: Sequence[Word]) -> bool:
    """Whether the words are one name, and no more."""
    return len(words) == 1 and words[0].kind == "name"


def error_at(message: str, text: str, position: int) -> InputError:
    """An error to raise, which quotes the text and points at a place in it."""
    start, end = max(0, position - 50), position + 25
    before = ("…" if start else "") + text[start:position]
    line = before + text[position:end] + ("…" if end < len(text) else "")
    line = "".join(character if character.isprintable() else " " for character in line)
    return InputError(f"{message}\n  {line}\n  {' ' * len(before)}^")


def refuse_comma_in_a_number(text: str, position: int, thousands_only: bool = False) -> None:
    """Raise InputError if there is a comma at this place between two numbers, as in 1,000 or 0,5."""
    after = r"\d{3}(?!\d)" if thousands_only else r"\d"
    is_between_digits = re.compile(rf"(?<=\d)(,|\{{,\}}){after}").match(text, position)
    if is_between_digits and not _NUMBERED_NAME.search(text, 0, position):
        message = "This comma has two readings. Write a number without separators, as 1000, and decimals as 0.5."
        raise error_at(f"{message} After any other comma, put a space.", text, position)


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")


def words_of(text: str) -> list[Word]:
    """The words of a formula in plain text, whose brackets must pair up."""
    check_length(text)
    words = [Word(token[0], token.start()) for token in _TOKEN.finditer(text)]
    if not words:
        raise InputError("The formula is empty.")
    _check_brackets(text, words)
    if len(words) > MAX_TOKENS:
        raise InputError(TOO_MANY_TOKENS)
    return [Word(piece, word.start) for word in words for piece in _SPELLED.get(word.text, (word.text,))]


def _check_brackets(text: str, words: Sequence[Word]) -> None:
    opened: list[Word] = []
    for word in words:
        if word.text in _CLOSED_BY:
            opened.append(word)
            if len(opened) > MAX_DEPTH:
                raise error_at(TOO_DEEP, text, word.start)
        elif word.text in _CLOSED_BY.values() and not (opened and _CLOSED_BY[opened.pop().text] == word.text):
            raise error_at("This bracket was never opened.", text, word.start)
    if opened:
        raise error_at("This bracket is never closed.", text, opened[-1].start)


class PythonSource:
    """A formula's words. Python's parser sees only operators, and a placeholder for each name and number."""

    def __init__(self, text: str, words: Sequence[Word]) -> None:
        self.text, self._words = text, words
        pieces = [self._python(word) + " " for word in words]
        self._python_text = "".join(pieces)
        self._columns = list(accumulate(map(len, pieces[:-1]), initial=0))
        self._check_neighbours(pieces)

    def tree(self) -> ast.expr:
        """Python's syntax tree of the formula, in which `word` reads the placeholders."""
        try:
            with _PARSER:
                return ast.parse(self._python_text, mode="eval").body
        except (RecursionError, MemoryError):
            raise InputError(TOO_DEEP) from None
        except SyntaxError as error:
            if "else" in error.msg:
                raise self._error("A case needs both branches: a if condition else b.", len(self.text)) from None
            if not error.offset or error.offset > len(self._python_text):
                raise self._error("The formula ends too early.", len(self.text.rstrip())) from None
            word = self._word_at(error.offset - 1)
            raise self._error(f"Syntax error: {word.text!r} cannot stand here.", word.start) from None

    def word(self, node: ast.expr) -> str:
        """The name or number that a placeholder stands for."""
        return self._word_at(node.col_offset).text.translate(_FROM_SUPERSCRIPT).replace("−", "-")

    def error(self, message: str, node: ast.expr) -> InputError:
        """An error to raise, which quotes the formula and points at the node."""
        return self._error(message, self._word_at(node.col_offset).start)

    def check_commas(self, items: Sequence[ast.expr], is_list: bool = False) -> None:
        """Refuse a comma between two of these items if it could be part of a number.

        In a list that has no spaces at all, such as x,0,1, only 1,000 is in doubt.
        """
        places = [self._word_at(item.col_offset).start - 1 for item in items[1:]]
        is_tight = is_list and not any(self.text[place].isspace() for place in places)
        for place in places:
            refuse_comma_in_a_number(self.text, place, thousands_only=is_tight)

    def _word_at(self, column: int) -> Word:
        return self._words[bisect_right(self._columns, column) - 1]

    def _error(self, message: str, position: int) -> InputError:
        return error_at(message, self.text, position)

    def _python(self, word: Word) -> str:
        if word.text in _OPERATORS:
            return word.python
        if word.text in _ADVICE or not word.kind:
            message = f"{word.text!r} is not part of a formula. {_ADVICE.get(word.text, '')}"
            raise self._error(message.strip(), word.start)
        return {"name": "name", "number": "0", "exponent": "**0"}[word.kind]

    def _check_neighbours(self, pieces: list[str]) -> None:
        """Refuse neighbouring words that have two readings.

        Juxtaposition is not read as a product, because 1/2x could be x/2 or 1/(2x).
        """
        for left, right, word in zip(pieces, pieces[1:], self._words[1:], strict=False):
            is_call = (left, right) == ("name ", "( ")
            if left in ("name ", "0 ", "**0 ", ") ") and right in ("name ", "0 ", "( ") and not is_call:
                message = "An operator is missing. Write a product as 2*x, and a function as log(x)."
                raise self._error(message, word.start)
            if left == "**0 " and right in ("** ", "**0 "):
                message = "A power of a superscript has two readings. Write (x^2)^3 or x^(2^3)."
                raise self._error(message, word.start)

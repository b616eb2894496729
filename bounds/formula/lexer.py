"""The lexer: from what people type or paste to plain Python source, remembering where each piece came from."""

import ast
import re
import threading
from bisect import bisect_right
from itertools import accumulate

from bounds.errors import InputError
from bounds.formula.size import MAX_DEPTH, MAX_LENGTH, MAX_TOKENS, TOO_DEEP

_PARSER = threading.Lock()  # Python 3.11's parser raises a SystemError when two threads are in it.

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"""(?P<number>([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?)
    |(?P<exponent>⁻?[{_SUPERSCRIPTS}]+)
    |(?P<name>[^\W\d{_SUPERSCRIPTS}]([^\W{_SUPERSCRIPTS}]|[\u0300-\u036f])*[′']?|√)
    |\*\*|//|<<|>>|=<|=>|[<>=!]=|\S""",
    re.VERBOSE,
)
_FROM_SUPERSCRIPT = str.maketrans("⁻" + _SUPERSCRIPTS, "-0123456789")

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
    "\\": "LaTeX is not read: write a/b for \\frac{a}{b}, <= for \\le, and log(x) for \\log x.",
    ".": "Write a function by its bare name, such as exp(x).",
    **dict.fromkeys("[]{}", "Use round brackets."),
    **dict.fromkeys(("∞", "oo", "inf", "infinity", "Infinity", "nan", "NaN"),
                    "Every number is finite: for an unbounded variable, leave the bound out."),
}
# fmt: on


class Source:
    """A formula's tokens. Python's parser sees only operators, and a placeholder for each name and number."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
        self.text = text
        self._tokens = list(_TOKEN.finditer(text))
        if not self._tokens:
            raise InputError("The formula is empty.")
        self._check_brackets()
        if len(self._tokens) > MAX_TOKENS:
            raise InputError(f"The formula has more than the limit of {MAX_TOKENS:,} names, numbers and signs.")
        pieces = [self._python(token) + " " for token in self._tokens]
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
            token = self._token(error.offset - 1)
            raise self._error(f"Syntax error: {token[0]!r} cannot stand here.", token.start()) from None

    def word(self, node: ast.expr) -> str:
        """The name or number that a placeholder stands for."""
        token = self._token(node.col_offset)
        return token[0].translate(_FROM_SUPERSCRIPT).replace("−", "-")

    def error(self, message: str, node: ast.expr) -> InputError:
        """An error to raise, which quotes the formula and points at the node."""
        return self._error(message, self._token(node.col_offset).start())

    def _token(self, column: int) -> re.Match[str]:
        return self._tokens[bisect_right(self._columns, column) - 1]

    def _error(self, message: str, position: int) -> InputError:
        start, end = max(0, position - 50), position + 25
        before = ("…" if start else "") + self.text[start:position]
        line = before + self.text[position:end] + ("…" if end < len(self.text) else "")
        line = "".join(character if character.isprintable() else " " for character in line)
        return InputError(f"{message}\n  {line}\n  {' ' * len(before)}^")

    def _python(self, token: re.Match[str]) -> str:
        if token[0] in _OPERATORS:
            return _OPERATORS[token[0]]
        if token[0] in _ADVICE or not token.lastgroup:
            raise self._error(
                f"{token[0]!r} is not part of a formula. {_ADVICE.get(token[0], '')}".strip(), token.start()
            )
        return {"name": "name", "number": "0", "exponent": "**0"}[token.lastgroup]

    def _check_brackets(self) -> None:
        opened: list[int] = []
        for token in self._tokens:
            if token[0] == "(":
                opened.append(token.start())
                if len(opened) > MAX_DEPTH:
                    raise self._error(TOO_DEEP, token.start())
            elif token[0] == ")":
                if not opened:
                    raise self._error("This bracket was never opened.", token.start())
                opened.pop()
        if opened:
            raise self._error("This bracket is never closed.", opened[-1])

    def _check_neighbours(self, pieces: list[str]) -> None:
        """Refuse neighbouring tokens that have two readings.

        Juxtaposition is not read as a product, because 1/2x could be x/2 or 1/(2x).
        """
        for left, right, token in zip(pieces, pieces[1:], self._tokens[1:], strict=False):
            is_call = (left, right) == ("name ", "( ")
            if left in ("name ", "0 ", "**0 ", ") ") and right in ("name ", "0 ", "( ") and not is_call:
                message = "An operator is missing. Write a product as 2*x, and a function as log(x)."
                raise self._error(message, token.start())
            if left == "**0 " and right in ("** ", "**0 "):
                message = "A power of a superscript has two readings. Write (x^2)^3 or x^(2^3)."
                raise self._error(message, token.start())

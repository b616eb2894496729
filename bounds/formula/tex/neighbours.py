"""Factors side by side. They are a product, unless they could be a word, a function's value or a mixed number."""

import re
from typing import NamedTuple

from bounds.formula import unstatable
from bounds.formula.lexer import Word
from bounds.formula.parser import FUNCTION_NAMES
from bounds.formula.tex.cursor import Cursor
from bounds.formula.tex.names import GREEK, Name, is_digit
from bounds.formula.tex.signs import GROUPING
from bounds.formula.tex.tokens import table
from bounds.formula.tex.variables import Variables

UNREAD_WORD = r"This word is not read. For whole numbers write \in \mathbb{Z}, and for a factor write \cdot beside it."

_RUN = re.compile("[A-Za-z]{2,30}")
_MACROS = "exp log ln sqrt frac cdot sum in min max sin cos tan sinh cosh tanh arcsin arccos arctan"
_SPELLINGS = {
    **{word: rf"\operatorname{{{word}}}" for word in FUNCTION_NAMES},
    **{word: rf"\text{{ {word} }}" for word in ("and", "or", "if", "for")},
    **{word: f"\\{word}" for word in (*GREEK, *_MACROS.split())},
    **{"eps": r"\epsilon", "inf": r"\infty", "norm": r"\lVert"},
}
_OPERATORS = table({"O o Theta Omega": unstatable.ORDER, "E P Pr Var": unstatable.EXPECTATION})
_BUILT_IN = {"sigma": "sigmoid", "psi": "psi", "iota": "iota"}


class Factor(NamedTuple):
    """A factor's words, and the name that it is or of which it is a power."""

    words: list[Word]
    name: Name | None = None


class Neighbours:
    """Refuses or doubts what stands side by side in one text. If `is_loose`, that may be plain text."""

    def __init__(self, cursor: Cursor, variables: Variables, is_loose: bool) -> None:
        self.cursor, self.variables = cursor, variables
        self._shortest_word = 2 if is_loose else 3
        self._word = range(0)

    def declared_word(self) -> Name | None:
        """Take the next letters, if they were declared to be one variable. Others must not spell a known word."""
        cursor, token = self.cursor, self.cursor.peek()
        if len(token.text) > 1 or not (found := _RUN.match(cursor.text, token.start)):
            return None
        run, is_whole = found[0], not cursor.text[token.start - 1 : token.start].isalpha()
        if is_whole and run in self.variables.declared:
            cursor.index += len(run)
            return Name(rf"\mathrm{{{run}}}")
        words = [w for w in _SPELLINGS if (run.startswith(w) if len(w) > 2 or w == "ln" else is_whole and run == w)]
        if word := max(words, key=len, default=""):
            raise cursor.error(f"LaTeX reads {word} as a product. Write {_SPELLINGS[word]}, or else {' '.join(word)}.")
        if is_whole:
            self.variables.reserve(cursor, Word(run, token.start), _word_or_product(run))
            self._word = range(*found.span()) if len(run) >= self._shortest_word else range(0)
        return None

    def check_letter(self, word: Word) -> None:
        """Doubt a variable that is one of several letters in a row."""
        if word.start in self._word:
            run = self.cursor.text[self._word.start : self._word.stop]
            self.variables.doubt(self.cursor, word, _word_or_product(run))

    def check(self, left: Factor, right: Factor, index: int) -> None:
        """Look at two factors, of which the second begins at the token of that index."""
        cursor = self.cursor
        before, at, second = cursor.tokens[index - 1 : index + 2]
        opener = second.text if at.text == "{" else at.text
        if right.words[0].kind == "number" and (is_digit(before.text) or len(right.words) == 1):
            raise cursor.error(r"A number after a factor has two readings. Write x \cdot 2, or x_2, or x^2.", at)
        if _shape(right.words) == "(0)" and cursor.peek().text in ("", ".", ","):
            raise cursor.error(r"This has two readings. Write \cdot before a factor, or \tag for a label.", at)
        if opener == r"\frac" and re.fullmatch(r"0\(+0/0\)+", _shape([*left.words, *right.words])):
            raise cursor.error(r"This has two readings. Write 2 + \frac{1}{2}, or 2 \cdot \frac{1}{2}.", at)
        if left.name and opener in GROUPING:
            self._check_application(left.name, left.words[0], right.words, opener)
        elif left.name and right.name and [word.text for word in left.words[1:]] == ["**", "T"]:
            self.variables.doubt(
                cursor, left.words[-1], rf"If T is an exponent, write \cdot after it. {unstatable.NORM}"
            )
        elif left.name and [word.text for word in left.words] == ["Delta"]:
            message = r"This has two readings. Write \Delta \cdot x for a product, or \Delta_x for one quantity."
            self.variables.doubt(cursor, left.words[0], message)
        for factor in (left, right):
            if factor.name and factor.name.is_word:
                self.variables.doubt(cursor, factor.words[0], UNREAD_WORD)

    def _check_application(self, name: Name, word: Word, bracket: list[Word], opener: str) -> None:
        """Look at a name before a bracket, which could be a function's."""
        built_in = rf", or \operatorname{{{_BUILT_IN[name.stem]}}} for ours" if name.stem in _BUILT_IN else ""
        is_index = opener == "[" and bool(re.match(r"\(x([-+]0)?\)", _shape(bracket)))
        message = _OPERATORS.get(re.sub("cal|tilde", "", name.stem)) or (
            rf"This has two readings. If {word.text} is a factor, write \cdot after it, or give --variable "
            f"{word.text}. "
            + (unstatable.RECURRENCE if is_index else f"If it is a function, write out its formula{built_in}.")
        )
        # Nobody puts one letter in brackets to multiply by it, and f is still a function beside f > 0.
        is_call = is_index or re.match(r"\(+-?[x0]\)", _shape(bracket)) or name.text in ("f", "g", "phi")
        if is_call and word.text not in self.variables.declared:
            raise self.cursor.error(message, word)
        self.variables.doubt(self.cursor, word, message)


def _shape(words: list[Word]) -> str:
    """The words with x for each name and 0 for each number."""
    return "".join({"name": "x", "number": "0"}.get(word.kind or "", word.text) for word in words[:12])


def _word_or_product(run: str) -> str:
    return rf"This has two readings. Write \mathrm{{{run}}} for one variable, or {' '.join(run)} for a product."

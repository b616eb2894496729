r"""Variables in LaTeX: `\tilde\eta_{t+1}` is etatilde_t_plus_1, which is plain text and is typeset as it came.

Whether c(1 + x) is a product depends on the whole statement and its premises. So `Variables` gathers the names from all
of their texts, and settles such doubts at the end.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bounds.formula.lexer import Word, error_at
from bounds.formula.refusals import CONSTANTS, EULER, Letters
from bounds.formula.tex.tokens import Cursor, Token, table

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
GREEK = f"{_SMALL} omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split()

# fmt: off
_LETTERS = {
    **{f"\\{name}": name for name in (*GREEK, "ell")},
    **{f"\\var{name}": name for name in ("epsilon", "theta", "phi", "rho", "kappa")},
}
_ACCENTS = {
    **{f"\\{name}": name for name in ("tilde", "bar", "hat", "check", "breve", "dot", "ddot")},
    r"\mathcal": "cal", r"\mathscr": "scr", r"\mathfrak": "frak",
}
_MARKS = {"*": "star", r"\star": "star", r"\prime": "prime"}
_IN_SUBSCRIPT = {
    **table({"+": "_plus_", "-": "_minus_", ", _": "_", r"* \star": "star", r"' \prime": "prime", r"\infty": "infty"}),
    **{f"\\{name}": name for name in ("max", "min", "sup", "inf")},
}
# fmt: on
_FUNCTIONS_IN_PLAIN_TEXT = {"psi": "ψ", "iota": "ι"}


@dataclass(frozen=True)
class Name:
    """A letter or an upright word, with what decorates it. The letter and the subscript are tokens, as written."""

    letter: str
    marks: tuple[str, ...] = ()
    subscript: tuple[str, ...] = ()
    is_upright_e: bool = field(default=False, compare=False)

    @property
    def stem(self) -> str:
        """The name without its subscript."""
        return _plain(self.letter) + "".join(self.marks)

    @property
    def text(self) -> str:
        subscript = "".join(_plain(token) or _IN_SUBSCRIPT.get(token, token) for token in self.subscript)
        text = re.sub("_+", "_", f"{self.stem}_{subscript}").rstrip("_")
        return _FUNCTIONS_IN_PLAIN_TEXT.get(text, text)

    @property
    def indices(self) -> set[str]:
        """The letters in its subscript that could be variables. Three in a row are a word."""
        letters = "".join(token if _is_latin(token) else " " for token in self.subscript).split()
        greek = (_LETTERS[token] for token in self.subscript if token in _LETTERS)
        return {*greek, *(letter for run in letters if len(run) < 3 for letter in run)}

    @property
    def is_shifted(self) -> bool:
        """Whether its subscript is a sum, such as t + 1."""
        return bool(self.indices) and not {"+", "-"}.isdisjoint(self.subscript)

    @property
    def is_word(self) -> bool:
        """Whether it is upright, or has several letters."""
        return self.letter not in _LETTERS and not _is_latin(self.letter)


def read_letter(cursor: Cursor) -> Name | None:
    """Take a letter with its accents, if one comes next. In braces it may have a subscript too."""
    start, token = cursor.index, cursor.take()
    if _plain(token.text):
        return Name("e", is_upright_e=True) if token.word == "e" else Name(token.text)
    if token.text in (*_ACCENTS, "{"):
        with cursor.nested():
            name = read_letter(cursor)
        if token.text in _ACCENTS:
            if name is None:
                raise cursor.error("This is read only on a single letter, as part of a variable's name.", token)
            return replace(name, marks=(*name.marks, _ACCENTS[token.text]))
        if name and (name := decorated(cursor, name)) and cursor.accept("}"):
            return name
    cursor.index = start
    return None


def decorated(cursor: Cursor, name: Name) -> Name:
    """The name with the subscript, primes and stars that follow it."""
    while True:
        if cursor.peek().text == "_" and not name.subscript:
            name = replace(name, subscript=_subscript(cursor))
        elif mark := _mark(cursor):
            name = replace(name, marks=(*name.marks, mark))
        else:
            return name


def _mark(cursor: Cursor) -> str:
    if cursor.accept("'"):
        return "prime"
    taken = (mark for sign, mark in _MARKS.items() if cursor.accept("^", sign) or cursor.accept("^", "{", sign, "}"))
    return next(taken, "")


def _subscript(cursor: Cursor) -> tuple[str, ...]:
    underscore, depth = cursor.take(), 0
    tokens: list[str] = []
    while depth or not tokens:
        text = cursor.peek().text
        if not (text in ("{", "}", *_IN_SUBSCRIPT) or _plain(text) or is_digit(text)) or (text == "}" and not tokens):
            raise cursor.error("A subscript is part of a name, and may hold letters, digits, +, - and commas.")
        depth += (text == "{") - (text == "}")
        tokens += [] if text in "{}" else [text]
        cursor.take()
    if cursor.peek(-1).text != "}" and is_digit(cursor.peek().text):
        raise cursor.error(r"TeX takes one character as a subscript. Write x_{12}, or x_1 \cdot 2.", underscore)
    return tuple(tokens)


def _plain(token: str) -> str:
    """The plain text of a letter or an upright word. Empty for any other token."""
    word = Token(token, 0).word if token.startswith(r"\mathrm") else ""
    return token if _is_latin(token) else _LETTERS.get(token) or (word if word.isalnum() else "")


def _is_latin(token: str) -> bool:
    return len(token) == 1 and token.isascii() and token.isalpha()


def is_digit(token: str) -> bool:
    return token.isascii() and token.isdigit()


class _Place(NamedTuple):
    text: str
    start: int


class Variables:
    """What has been read of each name, and where. `declared` are those that the user has said are variables."""

    def __init__(self, declared: Collection[str], letters: Letters) -> None:
        self.declared, self.letters = declared, letters
        self.names: dict[str, Name] = {}
        self.notes: list[str] = []
        self.from_zero: dict[str, str] = {}
        """For each variable in a set that may or may not hold 0, the sentence that says how to leave 0 out."""
        self._uses: defaultdict[str, set[_Place]] = defaultdict(set)
        self._doubts: dict[_Place, tuple[str, str]] = {}
        self._reserved: dict[str, tuple[str, _Place]] = {}

    def use(self, cursor: Cursor, name: Name, start: int) -> Word:
        """The word for one occurrence of a name."""
        word = Word(EULER if name.is_upright_e and name.text == "e" else name.text, start)
        if self.names.setdefault(word.text, name) != name:
            message = f"This and another symbol would both be named {word.text}. Write them alike, or rename one."
            raise cursor.error(message, word)
        self._uses[word.text].add(_Place(cursor.text, start))
        return word

    def doubt(self, cursor: Cursor, word: Word, message: str) -> None:
        """Have this occurrence refused, unless the name turns out to be a variable in another place."""
        self._doubts.setdefault(_Place(cursor.text, word.start), (word.text, message))

    def reserve(self, cursor: Cursor, word: Word, message: str) -> None:
        """Have this word refused, which was read as something else, if it turns out to be a variable."""
        self._reserved.setdefault(word.text, (message, _Place(cursor.text, word.start)))

    def place(self, name: str) -> tuple[str, int]:
        """A text in which the name occurs, and where."""
        return min(self._uses[name])

    def settle(self, others: Collection[str]) -> None:
        """Raise InputError for the first doubt that remains. `others` are the variables from outside the LaTeX."""
        certain = {name for name, places in self._uses.items() if places - self._doubts.keys()}
        certain |= {*others, *self.declared, *CONSTANTS}
        # What is said of E in E[X] helps more than what is said of its bracket.
        for place, (name, message) in sorted(self._doubts.items(), key=lambda doubt: not doubt[1][0].isidentifier()):
            if name not in certain:
                raise error_at(message, *place)
        for name, (message, place) in self._reserved.items():
            if name in certain or name in self.names:
                raise error_at(message, *place)

    def indexed(self, others: Collection[str]) -> list[str]:
        """The names that look like terms of a sequence, since their subscript has a variable or is a sum."""
        variables = {*self.names, *others}
        return [
            text
            for text, name in self.names.items()
            if (name.is_shifted or name.indices & variables) and text not in self.declared
        ]

    def recurring(self, others: Collection[str], bound: Collection[str]) -> list[str]:
        """The names that look like several terms of one sequence, or like one that is not `bound` by a premise."""
        terms = {text: name.stem for text, name in self.names.items() if name.subscript}
        counts, stems = Counter(terms.values()), {terms[text] for text in self.indexed(others)}
        return sorted(text for text, stem in terms.items() if stem in stems and (counts[stem] > 1 or text not in bound))

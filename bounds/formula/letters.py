"""The letters of one statement and its premises, each of which must stand for one thing throughout."""

import unicodedata
from collections.abc import Collection, Sequence

from bounds.formula.lexer import Word, error_at

EULER = "ⅇ"
"""The word for an upright e, which is never a variable. The parser reads it as e."""
CONSTANTS = {"e": "e", EULER: "e", "pi": "pi", "π": "pi"}


def variable_name(name: str) -> str:
    """The name that a variable gets. It is e_ for e, so that no formula or certificate has two readings."""
    name = unicodedata.normalize("NFKC", name)
    return f"{CONSTANTS[name]}_" if name in CONSTANTS else name


def constant_or_variable(letter: str) -> str:
    """What to say of e or pi where a variable would be expected."""
    name = CONSTANTS[letter]
    constant = "Euler's number" if name == "e" else "the circle's constant"
    return f"{name} is {constant}. If it is a variable, give --variable {name}."


class Letters:
    """Sees the words of every text before they are parsed. The user has said that the `declared` are variables."""

    def __init__(self, declared: Collection[str]) -> None:
        self._declared = set(map(variable_name, declared))
        self._seen: list[tuple[str, Word, Sequence[Word]]] = []

    def of(self, text: str, words: Sequence[Word]) -> list[Word]:
        """The words, in which e and pi are variables if they were declared."""
        self._seen += [(text, word, words[i + 1 : i + 3]) for i, word in enumerate(words) if word.kind == "name"]
        return [word._replace(text=self._name(word)) if self._is_renamed(word) else word for word in words]

    def _name(self, word: Word) -> str:
        plain = unicodedata.normalize("NFKC", word.text)
        return variable_name(plain) if self._is_renamed(word) else plain

    def _is_renamed(self, word: Word) -> bool:
        name = unicodedata.normalize("NFKC", word.text)
        return word.text != EULER and name in CONSTANTS and variable_name(name) in self._declared

    @property
    def notes(self) -> list[str]:
        renamed = sorted({self._name(word) for _, word, _ in self._seen if self._is_renamed(word)})
        return [f"The variable {name[:-1]} is written {name}, to tell it from the constant." for name in renamed]

    def settle(self) -> None:
        """Raise InputError for the first letter that has two readings."""
        uncalled = {self._name(word) for _, word, after in self._seen if not _begins(after, "(")} | self._declared
        typed: dict[str, str] = {}
        for text, word, after in self._seen:
            if message := self._doubt(word, after, uncalled, typed):
                raise error_at(message, text, word.start)

    def _doubt(self, word: Word, after: Sequence[Word], variables: set[str], typed: dict[str, str]) -> str:
        name, spelling = self._name(word), unicodedata.normalize("NFC", word.text.replace("π", "pi"))
        if word.text == EULER:
            return ""
        if (other := typed.setdefault(name, spelling)) != spelling:
            return f"This and {other} would both be named {name}. Write them alike if they are one, or rename one."
        if word.text == "ϖ":
            return "This has two readings. Write pi for the constant, or another letter for a variable."
        if any(unicodedata.decomposition(letter).startswith("<super>") for letter in word.text):
            return "This has two readings. Write x^n for a power, and x_n for one variable."
        if name in ("σ", "ψ", "ι") and _begins(after, "(") and name in variables:
            return f"{name} is also a variable. Write {name}*(x) for a product, or the function by its Latin name."
        is_exponential = _begins(after, "**") and after[-1].kind != "number"
        if name == "e" and variables >= {"a", "b", "c", "d"} and not is_exponential:
            return "Beside a, b, c and d this has two readings. Write exp(1) for Euler's number, or give --variable e."
        return ""


def _begins(words: Sequence[Word], sign: str) -> bool:
    return bool(words) and words[0].python == sign

"""The variables of one statement and its premises. Whether c(1 + x) is a product depends on all of them."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from bounds.formula.letters import CONSTANTS, EULER, Letters
from bounds.formula.lexer import Word, error_at
from bounds.formula.tex.cursor import Cursor
from bounds.formula.tex.names import Name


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

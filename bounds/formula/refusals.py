"""What is refused in a statement and its premises, so that no verdict is about a misreading.

That is a letter that could stand for two things, a comma with two readings, a product that lacks its `*`, and what no
inequality in real variables can state. Each message says what to write instead.
"""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import pairwise

from sympy import Basic

from bounds.errors import InputError
from bounds.formula.building import MAX_LENGTH
from bounds.formula.lexer import Word, error_at, is_name, refuse_comma_in_a_number
from bounds.formula.parser import FUNCTION_NAMES, letter_name, parse_words

EULER = "ⅇ"
"""The word for an upright e, which is never a variable. The parser reads it as e."""
CONSTANTS = {"e": "e", EULER: "e", "pi": "pi", "π": "pi"}

RISING, FALLING = {"<", "<="}, {">", ">="}
_RELATIONS = {*RISING, *FALLING, "==", "!="}

_RUN_INTO_A_NAME = ("log", "ln", "exp", "sqrt", "abs", "sin", "cos", "atan", "tanh", "erf")  # As in logx.
_GREEK = {letter_name(chr(code)): chr(code) for code in range(ord("α"), ord("ω") + 1)}

_DERIVE = "or write a derivation (docs/derivations.md)."

SUM = (
    "A sum or a product of many terms cannot be stated. State the induction step, with a variable for the terms so "
    f"far and its bound as a premise, {_DERIVE}"
)
DOTS = f"Dots cannot be stated. For t = 1, 2, … give --integer t and the premise t >= 1. {SUM}"
CALCULUS = (
    "An integral, a derivative, a limit or an extremum over a set cannot be stated. Write its closed form, or name it "
    "as a variable and give what is known of it as a premise."
)
NORM = (
    "A vector, a norm or an inner product cannot be stated. Name each norm or inner product as a variable, with what "
    f"is known of it as a premise, such as r >= 0 or abs(p) <= r*s, {_DERIVE}"
)
EXPECTATION = (
    "An expectation or a probability cannot be stated. State the inequality for each outcome, or name the expectation "
    "as a variable and give what is known of it as a premise."
)
RECURRENCE = (
    "A recurrence cannot be stated. State the induction step, with a variable for each term, and the recurrence and "
    f"the induction hypothesis as premises, {_DERIVE}"
)
ORDER = (
    "An O, Θ, Ω or ≲ cannot be stated, since it hides a constant. Write the inequality with a constant C, and find "
    "that with --best C, or in Python with best_constant."
)

_IN_PLAIN_TEXT = {
    r"\b([Ss]um|[Pp]rod|[Pp]roduct|Σ|Π)(\s*[(\[]|_\{)|[∑∏]": SUM,
    r"\.\.\.|[…⋯]": DOTS,
    r"\b(int|integrate|[Ii]ntegral|diff|lim|limit|sup)(\s*[(\[]|_\{)|[∫∂]": CALCULUS,
    r"\b([Nn]orm|dot|inner)\s*\(|\|\|[^|]+\|\||[‖∥⟨∇]": NORM,
    r"\b(E|𝔼|P|Pr|ℙ|Var|mean)\s*[(\[]": EXPECTATION,
    r"\b(O|Õ|𝒪|o|Theta|Θ|Omega|Ω)\s*\(|[≲≳≪≫≍≈∼]": ORDER,
    rf"\b(?!({'|'.join(sorted(FUNCTION_NAMES))})\[)[^\W\d]\w{{0,30}}\[\w+( ?[-+] ?\w+)?\]": RECURRENCE,
    r"\b\w{1,30}_[{(][A-Za-z]( ?[-+] ?\w+)?[})]": f"{RECURRENCE} To have subscripts in braces read, give --latex.",
}


# Letters, each of which must stand for one thing throughout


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
        self.declared = set(map(variable_name, declared))
        self._seen: list[tuple[str, Word, Sequence[Word]]] = []

    def renamed(self, text: str, words: Sequence[Word]) -> list[Word]:
        """The words, in which e and pi are variables if they were declared."""
        self._seen += [(text, word, words[i + 1 : i + 3]) for i, word in enumerate(words) if word.kind == "name"]
        return [word._replace(text=self._name(word)) if self._is_renamed(word) else word for word in words]

    def _name(self, word: Word) -> str:
        plain = unicodedata.normalize("NFKC", word.text)
        return variable_name(plain) if self._is_renamed(word) else plain

    def _is_renamed(self, word: Word) -> bool:
        name = unicodedata.normalize("NFKC", word.text)
        return word.text != EULER and name in CONSTANTS and variable_name(name) in self.declared

    @property
    def notes(self) -> list[str]:
        renamed = sorted({self._name(word) for _, word, _ in self._seen if self._is_renamed(word)})
        return [f"The variable {name[:-1]} is written {name}, to tell it from the constant." for name in renamed]

    def settle(self) -> None:
        """Raise InputError for the first letter that has two readings."""
        uncalled = {self._name(word) for _, word, after in self._seen if not _begins(after, "(")} | self.declared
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


# Conditions that commas join, as in `x > -1, x < 3` and `a, b > 0`


def parse_conditions(text: str, words: Sequence[Word], declared: Collection[str]) -> list[Basic]:
    """Read each condition. A name that stands alone takes the relation of the next name that has one."""
    pieces, commas = _split(words, {","})
    if not commas:
        return [parse_words(text, words, declared)]
    for (before, after), comma in zip(pairwise(pieces), commas, strict=True):
        if not (before and after):
            raise error_at("A comma stands between two conditions.", text, comma.start)
        refuse_comma_in_a_number(text, comma.start)
        if _may_share_bounds(before, after):
            message = (
                "This comma has two readings, as in 0 < a, b < 1. Write 0 < a < 1, 0 < b < 1 if both bounds hold for "
                "both, and otherwise give the two conditions as separate premises."
            )
            raise error_at(message, text, comma.start)
    conditions: list[Basic] = []
    shared: Sequence[Word] = ()
    for piece in reversed(pieces):
        if is_name(piece) and shared:
            piece = [*piece, *shared]
        sides, relations = _split(piece, _RELATIONS)
        shared = piece[1:] if relations and is_name(sides[0]) and not _split(piece, {"or"})[1] else ()
        conditions.insert(0, condition := parse_words(text, piece, declared))
        if not (condition.is_Boolean or condition.is_Relational):
            message = "This is no condition. A comma joins conditions, as in x > 0, y < 1, or names, as in a, b > 0."
            raise error_at(message, text, piece[0].start)
    return conditions


def _may_share_bounds(before: Sequence[Word], after: Sequence[Word]) -> bool:
    """Whether what meets at a comma could be a list in the middle of one chain."""
    left, rising = _split(_split(before, {"and", "or"})[0][-1], _RELATIONS)
    right, onward = _split(_split(after, {"and", "or"})[0][0], _RELATIONS)
    if not rising or not (onward or is_name(after)):
        return False
    signs = {relation.python for relation in (rising[-1], *onward[:1])}
    these, those = _names(left[-1]), _names(right[0])
    return bool((signs <= RISING or signs <= FALLING) and these and those and not these & those)


def _names(words: Sequence[Word]) -> set[str]:
    """The variables among some words."""
    uncalled = (word for word, following in pairwise([*words, Word("", 0)]) if following.text != "(")
    return {word.text for word in uncalled if word.kind == "name"} - CONSTANTS.keys()


def _split(words: Sequence[Word], signs: Container[str]) -> tuple[list[list[Word]], list[Word]]:
    """The pieces between those of the signs that stand outside all brackets, and those signs."""
    pieces: list[list[Word]] = [[]]
    found, depth = [], 0
    for word in words:
        depth += (word.text == "(") - (word.text == ")")
        if depth == 0 and word.python in signs:
            found.append(word)
            pieces.append([])
        else:
            pieces[-1].append(word)
    return pieces, found


# Names run together, as in xy or ηt


def refuse_run_together(names: Collection[str], meant: Iterable[str]) -> None:
    """Raise InputError if a name is other names run together, unless it is `meant` as one variable."""
    for name in sorted(set(names) - {unicodedata.normalize("NFKC", name.strip()) for name in meant}):
        factors = {other: other for other in names if other != name and other in name}
        factors = {letter: word for word, letter in _GREEK.items() if word in names} | factors
        if name not in _GREEK:  # So that eta may stand beside t and a.
            arguments = [*factors, *re.findall(r"\d+", name)]
            factors |= {f + x: f"{f}({x})" for f in _RUN_INTO_A_NAME for x in arguments} | CONSTANTS
        if product := _as_product(name, factors):
            raise InputError(
                f"{name} looks like names run together. If you mean {product}, write that. If {name} is one variable, "
                f"say so with --variable {name}, or in Python with variables=[{name!r}]."
            )


def _as_product(name: str, factors: dict[str, str]) -> str:
    """The name as a product of what these pieces of text stand for. Empty if it is none."""
    pieces, first_from = sorted(factors), {len(name): ""}
    for start in reversed(range(len(name))):
        fitting = (piece for piece in pieces if start + len(piece) in first_from and name.startswith(piece, start))
        if piece := next(fitting, ""):
            first_from[start] = piece
    found, start = [], 0
    while piece := first_from.get(start, ""):
        found.append(factors[piece])
        start += len(piece)
    return "*".join(found)


# What cannot be stated


def refuse_unstatable(text: str) -> None:
    """Raise InputError if a plain text, which could not be read, has one of these things."""
    for pattern, message in _IN_PLAIN_TEXT.items():
        if found := re.search(pattern, text[:MAX_LENGTH]):
            raise error_at(message, text, found.start()) from None

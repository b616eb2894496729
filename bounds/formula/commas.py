"""Conditions that commas join, as in `x > -1, x < 3` and `a, b > 0`."""

from collections.abc import Container, Sequence
from itertools import pairwise

from sympy import Basic

from bounds.formula.letters import CONSTANTS
from bounds.formula.lexer import Word, error_at, is_name
from bounds.formula.parser import parse_words

RISING, FALLING = {"<", "<="}, {">", ">="}
_RELATIONS = {*RISING, *FALLING, "==", "!="}


def parse_conditions(text: str, words: Sequence[Word]) -> list[Basic]:
    """Read each of the conditions. A name that stands alone takes the relation of the next name that has one."""
    pieces, commas = _split(words, {","})
    if not commas:
        return [parse_words(text, words)]
    for (before, after), comma in zip(pairwise(pieces), commas, strict=True):
        if not (before and after):
            raise error_at("A comma stands between two conditions.", text, comma.start)
        if text[comma.start - 1].isdigit() and text[comma.start + 1].isdigit():
            message = "This comma has two readings. Write decimals as 0.5, and put a space between two conditions."
            raise error_at(message, text, comma.start)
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
        conditions.insert(0, condition := parse_words(text, piece))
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

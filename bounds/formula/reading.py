"""A statement and its premises as a user gives them, each in plain text, in LaTeX or in sympy."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_letters
from typing import Any, TypeAlias

import sympy
from sympy import Basic

from bounds.errors import InputError
from bounds.formula.commas import parse_conditions
from bounds.formula.declarations import is_declared, plain
from bounds.formula.lexer import error_at, words_of
from bounds.formula.parser import parse
from bounds.formula.products import refuse_run_together
from bounds.formula.tex.cursor import Cursor
from bounds.formula.tex.names import GREEK, decorated, read_letter
from bounds.formula.tex.sentences import read_premises, read_statement
from bounds.formula.tex.tokens import is_marked
from bounds.formula.tex.variables import CONSTANTS, Variables
from bounds.formula.unstatable import refuse_unstatable
from bounds.symbols.functions import is_whole
from bounds.symbols.unevaluated import replaced
from bounds.text import listed, quoted

Formula: TypeAlias = str | Basic
Names: TypeAlias = str | sympy.Symbol | Iterable[str | sympy.Symbol]


@dataclass(frozen=True)
class Reading:
    """What a statement was taken to say.

    It `is_verbatim` if it is just what was typed, and so need not be shown. `notes` say which conventions were
    followed. `from_zero` has the remark that is due if it fails where a variable is 0, and `recurring` the variables
    that look like terms of one sequence. `constant` is the plain name of the constant that is sought.
    """

    then: Sequence[Any]
    given: Sequence[Any]
    is_verbatim: bool
    notes: Sequence[str]
    from_zero: dict[str, str]
    recurring: Sequence[str]
    constant: str


def read(
    statement: Formula,
    premises: Sequence[Formula],
    variables: Names = (),
    integers: Names = (),
    latex: bool = False,
    constant: str = "",
) -> Reading:
    r"""Read a statement and its premises, in which a name means one variable throughout.

    >>> reading = read(r"\frac{x}{x} \le 2\eta \quad \forall x > 0", ["eta >= 1"])
    >>> reading.then, reading.given
    ([x/x <= 2*eta], [x > 0, eta >= 1])
    """
    latex = latex or _is_latex(statement)
    declared, whole = _names_in(variables, latex), _names_in(integers, latex)
    constant = constant and _name(constant, latex)
    tex = Variables(declared)
    symbols = _symbols([statement, *premises])
    if isinstance(statement, str):
        then, given = read_statement(statement, tex) if latex else (_read_plain(statement, is_premise=False), [])
    else:
        then, given = [statement], []
    marked = {i: read_premises(text, tex) for i, text in enumerate(premises) if _is_latex(text)}
    known = {*ascii_letters, *GREEK, *tex.names, *declared, *(symbol.name for symbol in symbols)}
    outside = [] if latex and isinstance(statement, str) else list(then)
    for i, premise in enumerate(premises):
        if i in marked:
            conditions = marked[i]
        elif not isinstance(premise, str):
            outside += (conditions := [premise])
        elif conditions := _plain_beside_latex(premise, known) if latex else _read_plain(premise):
            outside += conditions
        else:
            conditions = read_premises(premise, tex)
        given += conditions
    others = {symbol.name for symbol in _symbols(outside)}
    tex.settle({*others, *whole, constant})
    if not latex:
        _refuse_strangers(tex, others)
    names = {symbol.name for symbol in _symbols([*then, *given])}
    # A sympy symbol was named on purpose, and LaTeX has no names run together.
    refuse_run_together(names, [*declared, *tex.names, *(symbol.name for symbol in symbols)])
    if strangers := [name for name in whole if name not in names]:
        raise InputError(
            f"{quoted(strangers[0])} is to be whole, but does not occur. The variables are: {', '.join(sorted(names))}."
        )
    given += [is_whole(sympy.Symbol(name, real=True)) for name in whole]
    if any(premise is sympy.true for premise in premises) and names - {symbol.name for symbol in symbols}:
        raise InputError("sympy has reduced a premise to True, so that it says nothing of the text. Give it as text.")
    notes = list(dict.fromkeys(tex.notes))
    if indexed := sorted({*tex.indexed(others), *tex.recurring(others)}):
        notes.append(f"A subscript is only part of a name, so nothing but the premises binds {listed(indexed)}.")
    then, given = (_unified(formulas, symbols) for formulas in (then, given))
    is_verbatim = not (latex or marked or len(given) > len(premises) or any(map(is_declared, symbols)))
    return Reading(then, given, is_verbatim, notes, tex.from_zero, tex.recurring(others), constant)


def _is_latex(formula: Formula) -> bool:
    return isinstance(formula, str) and is_marked(formula)


def _read_plain(text: str, is_premise: bool = True) -> list[Basic]:
    try:
        return parse_conditions(text, words_of(text)) if is_premise else [parse(text)]
    except InputError:
        refuse_unstatable(text)
        raise


def _plain_beside_latex(text: str, known: Collection[str]) -> list[Basic]:
    """The plain reading of a premise that has no mark of LaTeX, if it brings in no doubtful name. Otherwise nothing."""
    with suppress(InputError):
        conditions = _read_plain(text)
        if all(symbol.name in known for symbol in _symbols(conditions)) and not re.search(r"\^\s*\d\d", text):
            return conditions
    return []


def _refuse_strangers(tex: Variables, others: Collection[str]) -> None:
    r"""Refuse a LaTeX premise that may spell a variable otherwise than the plain statement does: \epsilon for eps."""
    for name in tex.names:
        if len(name) > 1 and name not in (*others, *CONSTANTS, *tex.declared):
            message = f"This is named {name}, and the statement has no such variable. Write both in LaTeX, or neither."
            raise error_at(message, *tex.place(name))


def _symbols(formulas: Iterable[Any]) -> set[sympy.Symbol]:
    return {symbol for formula in formulas for symbol in getattr(formula, "free_symbols", ())}


def _unified(formulas: Iterable[Any], symbols: Collection[sympy.Symbol]) -> list[Any]:
    """The formulas with one symbol for each name: the one that was declared in sympy, or else a real one."""
    same = {symbol: plain(symbol) for symbol in symbols if symbol == sympy.Symbol(symbol.name)}
    same |= {plain(s): s for s in symbols if is_declared(s) and plain(s) not in symbols}
    return [replaced(formula, same) if isinstance(formula, Basic) else formula for formula in formulas]


def _names_in(names: Names, latex: bool) -> list[str]:
    """The plain names of variables, of which one text may list several."""
    texts = map(str, names if isinstance(names, Iterable) and not isinstance(names, str) else [names])
    return [_name(name, latex) for text in texts for name in re.split(r",(?![^{}]*\})", text) if name.strip()]


def _name(text: str, latex: bool) -> str:
    """The plain name of one variable, which may be given in LaTeX."""
    text = text.strip()
    if (text.isascii() and text.isidentifier()) or not (latex or is_marked(text)):
        return unicodedata.normalize("NFKC", text)
    cursor = Cursor(text)
    name = (letter := read_letter(cursor)) and decorated(cursor, letter)
    if not name or cursor.peek().text:
        raise cursor.error("This is not the name of one variable.")
    return name.text

"""A statement and its premises as a user gives them, each in plain text, in LaTeX or in sympy.

What the declaration of a sympy symbol says of it becomes premises on a plain real symbol.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_letters
from typing import Any, TypeAlias, TypeGuard

import sympy
from sympy import Basic

from bounds.errors import InputError
from bounds.formula.lexer import error_at, words_of
from bounds.formula.parser import parse_words
from bounds.formula.printer import worded
from bounds.formula.refusals import (
    CONSTANTS,
    RECURRENCE,
    Letters,
    constant_or_variable,
    parse_conditions,
    refuse_run_together,
    refuse_unstatable,
    variable_name,
)
from bounds.formula.tex.names import GREEK, Variables, decorated, read_letter
from bounds.formula.tex.sentences import read_premises, read_statement
from bounds.formula.tex.tokens import Cursor, is_marked
from bounds.symbols.functions import is_whole
from bounds.symbols.unevaluated import replaced
from bounds.text import listed, quoted

Formula: TypeAlias = str | Basic
Names: TypeAlias = str | sympy.Symbol | Iterable[str | sympy.Symbol]

_REAL = sympy.Symbol("x", real=True).assumptions0.items()
# The first that holds implies any of the others that do.
_SIGNS = {"zero": "==", "positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}


@dataclass(frozen=True)
class Reading:
    """What a statement was taken to say.

    It `is_verbatim` if it is just what was typed, and so need not be shown. `notes` say which conventions were
    followed. `from_zero` has the remark that is due if it fails where a variable is 0. `doubt` says why no
    counterexample counts, if none does. `undeclared` are the variables that are known only as names in a text, and
    `constant` is the plain name of the constant that is sought.
    """

    then: Sequence[Any]
    given: Sequence[Any]
    is_verbatim: bool
    notes: Sequence[str]
    from_zero: dict[str, str]
    doubt: str
    undeclared: Collection[str]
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
    letters = Letters([*declared, *whole, constant])
    tex = Variables([*declared, *CONSTANTS.keys() & {*whole, constant}], letters)
    symbols = _symbols([statement, *premises])
    if isinstance(statement, str):
        then, given = read_statement(statement, tex) if latex else (_read_plain(statement, letters, False), [])
    else:
        then, given = [statement], []
    marked = {i: read_premises(text, tex) for i, text in enumerate(premises) if _is_latex(text)}
    known = {*ascii_letters, *GREEK, *tex.names, *map(variable_name, [*declared, *whole, constant])}
    known |= (in_sympy := {symbol.name for symbol in symbols})
    outside = [] if latex and isinstance(statement, str) else list(then)
    for i, premise in enumerate(premises):
        if i in marked:
            conditions = marked[i]
        elif not isinstance(premise, str):
            outside += (conditions := [premise])
        elif conditions := _plain_beside_latex(premise, letters, known) if latex else _read_plain(premise, letters):
            outside += conditions
        else:
            conditions = read_premises(premise, tex)
        given += conditions
    others = {symbol.name for symbol in _symbols(outside)}
    tex.settle({*others, *whole, constant})
    letters.settle()
    if not latex:
        _refuse_strangers(tex, others)
    _refuse_constant(given)
    whole, constant = list(map(variable_name, whole)), variable_name(constant)
    names = {symbol.name for symbol in _symbols([*then, *given])}
    # A sympy symbol was named on purpose, and LaTeX has no names run together.
    refuse_run_together(names, [*declared, *tex.names, *in_sympy])
    if strangers := [name for name in whole if name not in names]:
        raise InputError(
            f"{quoted(strangers[0])} is to be whole, but does not occur. The variables are: {', '.join(sorted(names))}."
        )
    given += [is_whole(sympy.Symbol(name, real=True)) for name in whole]
    if any(premise is sympy.true for premise in premises) and names - in_sympy:
        raise InputError("sympy has reduced a premise to True, so that it says nothing of the text. Give it as text.")
    undeclared = names - in_sympy - {*map(variable_name, declared), constant}
    bound = {symbol.name for symbol in _symbols(given)}
    _refuse_imaginary(then, undeclared - bound)
    notes, recurring = [*dict.fromkeys(tex.notes), *letters.notes], tex.recurring(others, {*bound, constant})
    if indexed := sorted({*tex.indexed(others), *recurring}):
        notes.append(f"A subscript is only part of a name, so nothing but the premises binds {listed(indexed)}.")
    then, given = (_unified(formulas, symbols) for formulas in (then, given))
    is_verbatim = not (latex or marked or notes or len(given) > len(premises) or any(map(is_declared, symbols)))
    unseen = () if all(isinstance(premise, str) for premise in premises) else undeclared
    return Reading(then, given, is_verbatim, notes, tex.from_zero, _doubt(recurring, unseen), undeclared, constant)


def is_declared(part: object) -> TypeGuard[sympy.Symbol]:
    """Whether it is a sympy symbol that is declared to be more than real."""
    return isinstance(part, sympy.Symbol) and type(part) is sympy.Symbol and not part.assumptions0.items() <= _REAL


def plain(symbol: sympy.Symbol) -> sympy.Symbol:
    """The real symbol of the same name."""
    return sympy.Symbol(symbol.name, real=True)


def declared_premises(symbol: sympy.Symbol) -> list[sympy.Basic]:
    """The conditions on the `plain` symbol that say all that this one's declaration does.

    >>> declared_premises(sympy.Symbol("n", positive=True, integer=True))
    [n > 0, Eq(floor(n), n)]
    """
    known = symbol.assumptions0
    signs = [sign for sign in _SIGNS if known.get(sign)][:1]
    whole = ["integer"] if known.get("integer") else []
    said = sympy.Symbol(symbol.name, real=True, **dict.fromkeys(signs + whole, True))
    if not known.items() <= said.assumptions0.items():
        raise InputError(
            f"the declaration of {symbol} cannot be turned into premises. Declare it as real, integer, positive, "
            "negative, nonnegative, nonpositive or nonzero, and give what else is known of it as a premise."
        )
    real = plain(symbol)
    return [*(sympy.Rel(real, 0, _SIGNS[sign], evaluate=False) for sign in signs), *(is_whole(real) for _ in whole)]


def _doubt(recurring: Sequence[str], unseen: Collection[str]) -> str:
    """Why a counterexample may be none. `unseen` are the variables that a premise in sympy may have spoken of."""
    if recurring:
        return (
            f"A counterexample takes {listed(recurring)} as any numbers, so it says nothing of a sequence. "
            f"{RECURRENCE} If they are separate numbers, say so with --variable {','.join(recurring)}."
        )
    if names := sorted(unseen):
        return (
            f"sympy drops p > 0 from a premise if p is declared positive, so what is known of {listed(names)} may be "
            f"lost. Give the statement and its premises all in sympy, or all as text, or add variables={names}."
        )
    return ""


def _refuse_constant(premises: Iterable[Any]) -> None:
    """Refuse a premise, or a link of one, that has no variable. Nobody states that, so something was misread."""
    for premise in premises:
        if isinstance(premise, sympy.And | sympy.Or | sympy.Not | sympy.Implies):
            _refuse_constant(premise.args)
        elif isinstance(premise, sympy.Rel) and not premise.free_symbols:
            letters = [name for name in ("e", "pi") if re.search(rf"\b{name}(\b|xp)", worded(premise))]
            advice = " ".join(map(constant_or_variable, letters)) or "Leave it out."
            raise InputError(f"The premise {worded(premise)} has no variable in it. {advice}")


def _refuse_imaginary(conclusions: Iterable[Any], open_names: Collection[str]) -> None:
    """Refuse an i of which nothing is said, if it is a factor where the imaginary unit usually stands."""
    calls = (call for each in conclusions if isinstance(each, Basic) for call in each.atoms(sympy.exp, sympy.Abs))
    factors = (factor for call in calls for product in call.atoms(sympy.Mul) for factor in product.args)
    for name in (factor.name for factor in factors if factor.is_Symbol):
        if name in ("i", "I") and name in open_names:
            raise InputError(
                f"{name} has two readings. If it is a real variable, give --variable {name}. If it is the imaginary "
                "unit, write the statement in real and imaginary parts."
            )


def _is_latex(formula: Formula) -> bool:
    return isinstance(formula, str) and is_marked(formula)


def _read_plain(text: str, letters: Letters, is_premise: bool = True) -> list[Basic]:
    try:
        words, declared = letters.renamed(text, words_of(text)), letters.declared
        return parse_conditions(text, words, declared) if is_premise else [parse_words(text, words, declared)]
    except InputError:
        refuse_unstatable(text)
        raise


def _plain_beside_latex(text: str, letters: Letters, known: Collection[str]) -> list[Basic]:
    """The plain reading of a premise that has no mark of LaTeX, if it brings in no doubtful name. Otherwise nothing."""
    with suppress(InputError):
        conditions = _read_plain(text, letters)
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

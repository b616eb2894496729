"""The kinds of symbol that a claim about gradient descent is written in."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any, Self, TypeGuard

import sympy

from bounds.errors import InputError
from bounds.symbols.unevaluated import replaced, without_floats


class Quantity(sympy.Symbol):
    """A real symbol that knows how it is typeset and what it stands for.

    None is declared positive, because sympy would then reduce a premise such as `L > 0` to True.
    """

    latex: str
    meaning: str
    address = ""
    """Where a quantity of the vocabulary is declared, as "module:name". Empty for any other."""

    def __new__(cls, name: str, latex: str = "", meaning: str = "") -> Self:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"A quantity's name must be one word of letters, digits and underscores, not {name!r}.")
        self: Self = sympy.Symbol.__xnew__(cls, name, real=True)
        self.latex = latex or (r"\mathrm{" + name.replace("_", r"\_") + "}")
        self.meaning = meaning
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        # A bare quantity is only a name for show, so a cache must not take it for a namesake that is typeset otherwise.
        return (*super()._hashable_content(), *([self.latex] if type(self) is Quantity else []))

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        # Another process must get its own copy of the vocabulary, since an observable is known by its identity.
        if self.address:
            return resolve_name, (self.address,)
        return Quantity.__new__, (type(self), self.name), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


class Constant(Quantity):
    """A number that the problem fixes, such as the width or a Lipschitz constant."""


class Enclosed(Constant):
    """A number from `low` to `high`. Its value is an enclosure of both, and to algebra it is an unknown."""

    low: sympy.Rational
    high: sympy.Rational

    def __new__(cls, name: str, low: sympy.Rational, high: sympy.Rational) -> Self:
        self = super().__new__(cls, name)
        self.low, self.high = low, high
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.low, self.high)


class Observable(Quantity):
    """A number measured on an iterate: `measure` computes it in the iterate's own arithmetic."""

    measure: Callable[[Any], Any]
    uses_step = False
    """Whether it speaks of the step that descent takes from the iterate."""
    is_by_sample = False
    """Whether it may differ between samples."""
    reads: tuple[sympy.Basic, ...] = ()
    """What it reads of the run besides the weights, such as the step t."""

    def __new__(cls, name: str, measure: Callable[[Any], Any], latex: str = "", meaning: str = "") -> Self:
        self = super().__new__(cls, name, latex, meaning)
        self.measure = measure
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        # sympy caches expressions by content, so a redefined observable must not look like the old one.
        return (*super()._hashable_content(), id(self.measure))


class Defined(Quantity):
    """A short name for an expression in other quantities."""

    definition: sympy.Expr

    def __new__(cls, name: str, definition: sympy.Expr, latex: str = "", meaning: str = "") -> Self:
        self = super().__new__(cls, name, latex, meaning)
        self.definition = without_floats(sympy.sympify(definition, strict=True))
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.definition)


class Free(Defined):
    """A "for any" parameter of a claim. Runs use its definition; a search may give it any value."""


def is_own_observable(part: object) -> TypeGuard[Observable]:
    """Whether it is an observable that is not in the vocabulary, such as one that a user wrote in Python."""
    return isinstance(part, Observable) and not part.address


def published(namespace: Mapping[str, Any]) -> dict[str, Quantity]:
    """Give each quantity that a module of the vocabulary declares its address, and return them by name."""
    declared = {name: value for name, value in namespace.items() if isinstance(value, Quantity) and name == value.name}
    new = {name: quantity for name, quantity in declared.items() if not quantity.address}
    for name, quantity in new.items():
        quantity.address = f"{namespace['__name__']}:{name}"
    return new


def unfold(expr: sympy.Basic, meanings: Mapping[Quantity, sympy.Expr] | None = None) -> sympy.Basic:
    """Write out every defined quantity. `meanings` gives values or other definitions, which take precedence."""
    meanings = meanings or {}
    known = {**{symbol: symbol.definition for symbol in expr.atoms(Defined)}, **meanings}
    written = {symbol: unfold(known[symbol], meanings) for symbol in expr.atoms(sympy.Symbol) if symbol in known}
    return expr.xreplace(written) if written else expr


def with_variables(expr: sympy.Basic) -> Any:
    """A formula in real variables as derivations read it, with a "for any" parameter for each undefined quantity."""
    if isinstance(expr, Defined):
        return type(expr)(expr.name, with_variables(expr.definition), expr.latex, expr.meaning)
    if isinstance(expr, Quantity):
        return Free(expr.name, sympy.S.One, expr.latex, expr.meaning)
    return replaced(expr, {symbol: with_variables(symbol) for symbol in expr.atoms(Quantity)})


def parts(*exprs: sympy.Basic) -> list[sympy.Basic]:
    """Every subexpression, those inside definitions included, once each and in reading order."""
    found: dict[sympy.Basic, None] = {}

    def visit(expr: sympy.Basic) -> None:
        if expr not in found:
            found[expr] = None
            for part in (expr.definition,) if isinstance(expr, Defined) else getattr(expr, "reads", expr.args):
                visit(part)

    for expr in exprs:
        visit(expr)
    return list(found)

"""What the declaration of a sympy symbol says of it, as premises on a plain real symbol."""

from typing import TypeGuard

import sympy

from bounds.errors import InputError
from bounds.symbols.functions import is_whole

_REAL = sympy.Symbol("x", real=True).assumptions0.items()
# The first that holds implies any of the others that do.
_SIGNS = {"zero": "==", "positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}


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

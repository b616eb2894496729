"""The printer: sympy to text.

sympy's own printers evaluate as they go, and would print x/x or 0*log(x) as something else.
"""

from enum import IntEnum

import sympy
from sympy import Basic, Expr, S

from bounds.errors import InputError
from bounds.symbols.functions import said_whole
from bounds.symbols.samples import every_sample, with_folds_quantified


class Binds(IntEnum):
    """How tightly a piece of text holds together."""

    OR, AND, NOT, RELATION, SUM, PRODUCT, POWER, ATOM = range(8)


_NAMES = {sympy.Abs: "abs", sympy.Min: "min", sympy.Max: "max", sympy.ceiling: "ceil"}


def unparse(expr: Basic) -> str:
    """Text that `parse` reads back to an equal expression.

    >>> from bounds.formula import parse
    >>> unparse(parse("0 * ln(x) ≤ x/x"))
    '0*log(x) <= x/x'
    """
    has_own_e = any(symbol.name == "e" for symbol in expr.atoms(sympy.Symbol))
    return Writer("exp(1)" if has_own_e else "e").text(expr)


def worded(expr: Basic) -> str:
    """A formula as a reader is shown it: its text with the quantifiers in it, or that a number is whole."""
    whole = said_whole(expr)
    return unparse(with_folds_quantified(expr)) if whole is None else f"{unparse(whole)} is whole"


class Writer:
    """Writes an expression as text, with brackets where a part binds too loosely. `euler` is how it spells e."""

    def __init__(self, euler: str) -> None:
        self.constants = {S.Exp1: euler, S.Pi: "pi", S.true: "True", S.false: "False"}

    def text(self, expr: Basic, at_least: Binds = Binds.OR) -> str:
        text, binds = self._write(expr)
        return text if binds >= at_least else f"({text})"

    def _write(self, expr: Basic) -> tuple[str, Binds]:
        match expr:
            case sympy.Symbol():
                return expr.name, Binds.ATOM
            case sympy.Rational():
                return str(expr), Binds.ATOM if expr.is_Integer and expr.p >= 0 else Binds.PRODUCT
            case sympy.Float():
                return self._write(sympy.Rational(str(expr) if expr._prec > 53 else repr(float(expr))))
            case _ if expr in self.constants:
                return self.constants[expr], Binds.ATOM
            case sympy.Add():
                return self._sum(expr.args), Binds.SUM
            case sympy.Mul():
                return self._product(expr.args), Binds.PRODUCT
            case sympy.Pow() if _is_divisor(expr):
                return self._product((expr,)), Binds.PRODUCT
            case sympy.Pow():
                return self._power(*expr.args)
            case sympy.Rel():
                return f" {expr.rel_op} ".join(self.text(side, Binds.SUM) for side in expr.args), Binds.RELATION
            case sympy.Not():
                return f"not {self.text(expr.args[0], Binds.ATOM)}", Binds.NOT
            case sympy.And():
                return " and ".join(self.text(part, Binds.NOT) for part in expr.args), Binds.AND
            case sympy.Or():
                return " or ".join(self.text(part, Binds.AND) for part in expr.args), Binds.OR
            case every_sample():
                return f"{self.text(expr.args[0], Binds.RELATION)} for every sample i", Binds.OR
            case sympy.Tuple():
                return self._arguments(expr), Binds.ATOM
            case sympy.core.function.Application():
                return _NAMES.get(type(expr), type(expr).__name__) + self._arguments(expr), Binds.ATOM
        raise InputError(f"{expr} cannot be written as a formula, which holds only finite real numbers and functions.")

    def _arguments(self, expr: Basic) -> str:
        return f"({', '.join(map(self.text, expr.args))})"

    def _sum(self, terms: tuple[Expr, ...]) -> str:
        written = [(self.text(term, Binds.PRODUCT), bool(term.is_Rational)) for term in terms]
        first, *rest = (text for text, _ in sorted(written, key=lambda term: (term[0].startswith("-"), term[1])))
        return first + "".join(f" - {text[1:]}" if text.startswith("-") else f" + {text}" for text in rest)

    def _product(self, factors: tuple[Expr, ...]) -> str:
        number, rest = (factors[0], factors[1:]) if factors[0].is_Rational else (S.One, factors)
        above = [str(abs(number.p))] if abs(number.p) != 1 else []
        below = [str(number.q)] if number.q != 1 else []
        for factor in rest:
            if not _is_divisor(factor):
                above.append(self.text(factor, Binds.POWER))
            elif factor.exp is S.NegativeOne:
                below.append(self.text(factor.base, Binds.POWER))
            else:
                below.append(self._power(factor.base, -factor.exp)[0])
        sign = "-" if number.p < 0 else ""
        text = sign + (self._joined(above) or "1")
        return f"{text}/({self._joined(below)})" if len(below) > 1 else "/".join([text, *below])

    def _joined(self, factors: list[str]) -> str:
        return "*".join(factors)

    def _power(self, base: Expr, exponent: Expr) -> tuple[str, Binds]:
        if exponent is S.Half:
            return f"sqrt({self.text(base)})", Binds.ATOM
        return f"{self.text(base, Binds.ATOM)}**{self.text(exponent, Binds.ATOM)}", Binds.POWER


def _is_divisor(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0)

"""A claim's expressions as Python source over mpmath.

A quantity that moves is a function of the step t, and of the sample i if it differs between samples.
"""

import keyword
import re
from collections.abc import Iterable
from decimal import Decimal

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic.scope import function_name
from bounds.descent import vocabulary as symbols
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import TIME
from bounds.symbols.functions import PROVER_ONLY, Named
from bounds.symbols.operators import (
    always,
    change,
    first,
    reached,
    sample_max,
    sample_mean,
    sample_min,
    total,
)
from bounds.symbols.samples import by_sample

_SUM, _PRODUCT, _POWER, _ATOM = range(4)

_BY_SAMPLE = {
    symbols.y: "mpf(LABELS[i])",
    symbols.f: "output(weights(t), i)",
    symbols.f_shrunk: "output({theta} * weights(t), i)",
    symbols.f_gradient: "norm(output_gradient(t, i))",
    symbols.f_gradient_shift: "norm(output_gradient(t + 1, i) - output_gradient(t, i))",
    symbols.f_radial: "fdot(output_gradient(t, i), weights(t))",
    symbols.f_along_step: "fdot(output_gradient(t, i), weights(t + 1) - weights(t))",
}
OBSERVABLES = {
    **_BY_SAMPLE,
    symbols.r: "norm(weights(t))",
    symbols.grad_norm: "norm(gradient(t))",
    symbols.align: "fdot(weights(t), COMPARATOR)",
    symbols.pull: "-fdot(gradient(t), COMPARATOR)",
}

_OPERATORS = {
    sample_mean: "fsum({} for i in SAMPLES) / len(SAMPLES)",
    sample_min: "min({} for i in SAMPLES)",
    sample_max: "max({} for i in SAMPLES)",
    change: "change(lambda t: {}, t)",
    total: "fsum({} for t in range(t))",
    reached: "any({} for t in range(t + 1))",
    always: "all({} for t in range(t))",
    first: "next(({1} for t in range(t + 1) if {0}), nan)",
}


class Writer:
    """Writes expressions as Python source, and gives each symbol a name that nothing else has.

    `taken` are the names that the program around the expressions uses. `fixed` symbols have one value. `rate` is the
    stepsize's formula, if it has one.
    """

    def __init__(self, taken: Iterable[str], fixed: Iterable[Basic] = (), rate: Basic | None = None) -> None:
        self.taken, self.fixed, self.rate = {*taken, *keyword.kwlist}, set(fixed), rate
        self.names: dict[Basic, str] = {}

    def name(self, symbol: Basic) -> str:
        """How a symbol is defined and used: `kappa`, `L(t)` or `q_i(t, i)`."""
        if symbol not in self.names:
            name = re.sub(r"\W|^(?=\d)", "_", symbol.name, flags=re.ASCII)
            while name in self.taken:
                name += "_"
            self.taken.add(name)
            if not (symbol in self.fixed or is_constant(symbol, self.rate)):
                name += "(t, i)" if by_sample(symbol) else "(t)"
            self.names[symbol] = name
        return self.names[symbol]

    def condition(self, condition: Basic) -> str:
        """The source of a condition, which must hold for every sample."""
        return f"all({self(condition)} for i in SAMPLES)" if by_sample(condition) else self(condition)

    def __call__(self, expr: Basic, at_least: int = _SUM) -> str:
        text, binding = self._written(expr)
        return text if binding >= at_least else f"({text})"

    def _written(self, expr: Basic) -> tuple[str, int]:
        if type(expr) in _OPERATORS:
            conditional = isinstance(expr, first | reached | always)
            head = self.condition(expr.args[0]) if conditional else self(expr.args[0])
            binding = _PRODUCT if isinstance(expr, sample_mean) else _ATOM
            return _OPERATORS[type(expr)].format(head, *map(self, expr.args[1:])), binding
        if name := function_name(expr) or (isinstance(expr, (Named, *PROVER_ONLY)) and type(expr).__name__):
            return f"{name}({self(expr.args[0])})", _ATOM
        match expr:
            case sympy.Symbol():
                return "mpf(t)" if expr == TIME else self.name(expr), _ATOM
            case sympy.Rational():
                return _rational(expr)
            case sympy.Add():
                return " + ".join(map(self, expr.args)).replace(" + -", " - "), _SUM
            case sympy.Mul():
                return self._product(expr.args)
            case sympy.Pow():
                return self._power(expr)
            case sympy.Min() | sympy.Max():
                return f"{type(expr).__name__.lower()}({', '.join(map(self, expr.args))})", _ATOM
            case sympy.Piecewise():
                cases = "".join(f"{self(piece)} if {self(condition)} else " for piece, condition in expr.args)
                return f"({cases}nan)".replace(" if True else nan)", ")"), _ATOM
        return self._logic(expr), _ATOM

    def _logic(self, expr: Basic) -> str:
        match expr:
            case sympy.Eq() | sympy.Ne():
                equal = f"almosteq({self(expr.lhs)}, {self(expr.rhs)}, EPS, 0)"
                return f"(not {equal})" if isinstance(expr, sympy.Ne) else f"({equal})"
            case Relational():
                return f"{self(expr.lhs)} {expr.rel_op} {self(expr.rhs)}"
            case sympy.And() | sympy.Or():
                return "(" + f" {type(expr).__name__.lower()} ".join(map(self, expr.args)) + ")"
            case sympy.Not():
                return f"(not {self(expr.args[0])})"
            case sympy.ITE():
                return "({1} if {0} else {2})".format(*map(self, expr.args))
        return {sympy.true: "True", sympy.false: "False", sympy.pi: "pi", sympy.E: "exp(1)"}.get(expr, "nan")

    def _product(self, factors: tuple[Basic, ...]) -> tuple[str, int]:
        if factors[0].is_Rational and factors[0] < 0:
            rest = factors[1:] if factors[0] == -1 else (-factors[0], *factors[1:])
            return "-" + self(sympy.Mul(*rest, evaluate=False), _PRODUCT), _SUM
        below = [f for f in factors if isinstance(f, sympy.Pow) and f.exp.is_Rational and f.exp < 0]
        above = "*".join(self(f, _PRODUCT) for f in factors if f not in below) or "1"
        divisors = [f.base if f.exp == -1 else sympy.Pow(f.base, -f.exp, evaluate=False) for f in below]
        return above + "".join(f"/{self._inexact(divisor)}" for divisor in divisors), _PRODUCT

    def _power(self, expr: sympy.Pow) -> tuple[str, int]:
        if expr.exp.is_Rational and expr.exp < 0:
            return self._product((expr,))
        if expr.exp == sympy.S.Half:
            return f"sqrt({self(expr.base)})", _ATOM
        return f"{self._inexact(expr.base, _ATOM)}**{self(expr.exp, _ATOM)}", _POWER

    def _inexact(self, expr: Basic, at_least: int = _POWER) -> str:
        """The source of a divisor or a base, made an mpf if it may be a whole number.

        Python would divide whole numbers in floats.
        """
        whole = not expr.free_symbols or expr.has(sympy.Piecewise, sympy.Min, sympy.Max)
        return f"mpf({self(expr)})" if whole else self(expr, at_least)


def _rational(number: sympy.Rational) -> tuple[str, int]:
    if number.q == 1 and 0 <= number.p < 10**9:
        return str(number), _ATOM
    if number < 0:
        return "-" + _rational(-number)[0], _SUM
    decimal = (Decimal(number.p) / number.q).normalize()
    if sympy.Rational(*decimal.as_integer_ratio()) == number:
        return f'mpf("{decimal:g}")', _ATOM
    return f"mpf({number.p})/{number.q}", _PRODUCT

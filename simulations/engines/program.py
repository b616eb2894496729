"""Formulas as straight lines of float operations, which every engine executes.

An activation is translated as it stands. In a loss or a stepsize, each number is kept as a mantissa times e^exponent.
With the stepsize 10/L the risk falls below the range of a float within a few hundred steps, while the step itself stays
of ordinary size. So the exponents are added before any exponential is taken.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Basic, Expr, exp, sqrt
from sympy.core.relational import Relational

from bounds import slopes
from bounds.activations import z
from bounds.arithmetic.stable import stable
from bounds.arrays import Array, Floats
from bounds.descent.vocabulary import TIME, F, G, L, align, grad_norm, pull, q, r, v
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.symbols import functions
from bounds.symbols.functions import expm1, log1p, sigmoid, softplus
from bounds.symbols.unevaluated import bottom_up, piecewise, replaced

TINY = 2.0**-60  # Below it, log1p(t)/t rounds to 1.

_FUNCTIONS = {
    **{getattr(sympy, name): name for name in ("exp", "log", "sin", "cos", "atan", "tanh", "erf", "erfc")},
    functions.log1p: "log1p",
    functions.expm1: "expm1",
    sympy.Abs: "abs",
    sympy.Not: "logical_not",
    sympy.Ne: "not_equal",
    sympy.Lt: "less",
    sympy.Le: "less_equal",
    sympy.Gt: "greater",
    sympy.Ge: "greater_equal",
}
_FOLDS = {sympy.Add: "add", sympy.Mul: "multiply", sympy.And: "logical_and", sympy.Or: "logical_or"}
# The functions that are a multiple of x near 0, and that multiple.
_SLOPES_AT_ZERO = {**dict.fromkeys((expm1, log1p, sympy.tanh, sympy.sin, sympy.atan), 1), sympy.erf: 2 / sqrt(sympy.pi)}

_SUMS = sympy.symbols("shift risk potential exp_risk least norm radial gradient aligned pulled", real=True)


class Library(NamedTuple):
    """An array library `xp`, in float64. `put` takes numbers to its device, and `get` fetches them."""

    xp: ModuleType = np
    put: Callable[[Any], Array] = np.asarray
    get: Callable[[Array], Floats] = np.asarray

    @classmethod
    def torch(cls, device: str) -> "Library":
        import torch

        put = partial(torch.asarray, dtype=torch.float64, device=device, copy=True)
        return cls(torch, put, lambda tensor: tensor.cpu().numpy())

    def function(self, name: str) -> Any:
        """The function that numpy, or else scipy.special, has under this name."""
        if hasattr(self.xp, name):
            return getattr(self.xp, name)
        return getattr(import_module("scipy.special") if self.xp is np else self.xp.special, name)


NUMPY = Library()


class Instruction(NamedTuple):
    """An operation on earlier values. Value i is instruction i's, and the first ones are the arguments.

    Operations have numpy's names, but for two that compile to less: `decay` is e^(−|x|), and `log1p_small` is
    log1p on [0, 1].
    """

    operation: str
    operands: tuple[int, ...] = ()
    constant: float = 0.0


@dataclass(frozen=True)
class Program:
    """Instructions, and the numbers of the values that are their `results`."""

    instructions: tuple[Instruction, ...]
    results: tuple[int, ...]

    def bind(self, operations: Mapping[str, Callable[..., Any]]) -> Callable[..., list[Any]]:
        """The program as a function in an arithmetic, whose "constant" operation converts a float."""
        known = [operations["constant"](i.constant) if i.operation == "constant" else None for i in self.instructions]
        line = [(k, operations[i.operation], i.operands) for k, i in enumerate(self.instructions) if i.operands]

        def run(*arguments: Any) -> list[Any]:
            values = [*arguments, *known[len(arguments) :]]
            for index, operation, operands in line:
                values[index] = operation(*[values[k] for k in operands])
            return [values[k] for k in self.results]

        return run

    def on_arrays(self, library: Library) -> Callable[..., list[Array]]:
        """The program as a function of a library's arrays."""
        xp = library.xp
        operations = {"constant": library.put, "decay": lambda x: xp.exp(-abs(x)), "log1p_small": xp.log1p}
        names = {i.operation for i in self.instructions if i.operands} - operations.keys()
        return self.bind(operations | {name: library.function(name) for name in names})


@lru_cache(maxsize=256)
def activation_program(name: str, *formulas: Expr) -> Program:
    """The program from z to these formulas, such as φ and φ′. An error calls the activation by its `name`."""
    builder = _Builder(f"activation {name}", [z])
    return builder.program(*(builder.write(_without_cancellation(e)) for e in formulas))


@lru_cache(maxsize=64)
def loss_program(name: str, *formulas: Expr) -> Program:
    """The program from z to the mantissas of formulas such as ℓ and −ℓ′, then any exponent that they share."""
    builder = _ScaledBuilder(f"loss {name}", [z])
    mantissas, exponent = builder.aligned(*(builder.scaled(stable(_without_cancellation(e), z)) for e in formulas))
    return builder.program(*mantissas, *([] if exponent is None else [exponent]))


@lru_cache(maxsize=64)
def rate_program(rate: Expr | None, n: int) -> Program:
    """The program from t, the shift and the sums of an `ArrayStep` to the `rate` (or 1), and to that times e^−shift."""
    shift, risk, potential, exp_risk, least, norm, radial, gradient, aligned, pulled = _SUMS
    unit = exp(-shift) / n
    meanings = {
        L: risk * unit,
        G: potential * unit,
        F: exp_risk * exp(-least) / n,
        q: least,
        r: sqrt(norm),
        v: radial * unit,
        grad_norm: sqrt(gradient) * unit,
        align: aligned,
        pull: pulled * unit,
    }
    given = sympy.S.One if rate is None else rate
    if unknown := given.free_symbols - {TIME, *meanings}:
        raise InputError(f"The stepsize {unparse(given)} needs a value for {min(map(str, unknown))}.")
    formula = replaced(stable(slopes.in_cases(slopes.tidied(given)), q), meanings)
    builder = _ScaledBuilder(f"stepsize {unparse(given)}", [TIME, *_SUMS])
    return builder.program(builder.write(formula), builder.write(sympy.Mul(formula, exp(-shift), evaluate=False)))


def _without_cancellation(expr: Expr) -> Expr:
    return bottom_up(expr, lambda e: _stable_sum(e) if e.is_Add else e)


def _stable_sum(total: Expr) -> Expr:
    """Rewrite 1 ± erf and 1 − tanh², which lose every digit in their tails."""
    constant = total.as_coeff_Add()[0]
    for term in total.args:
        weight, factor = term.as_coeff_Mul()
        if isinstance(factor, sympy.erf) and abs(weight) <= abs(constant):
            sign = sympy.sign(weight * constant)
            return total - term + sign * weight * (sympy.erfc(-sign * factor.args[0], evaluate=False) - 1)
        if factor.is_Pow and isinstance(factor.base, sympy.tanh) and factor.exp == 2 and weight == -constant:
            twice = 2 * factor.base.args[0]
            return total - term + weight * (1 - 4 * functions.sigmoid(twice) * functions.sigmoid(-twice))
    return total


class _Builder:
    """Writes expressions as numbered instructions.

    Equal instructions get one number, which is how φ and φ′ come to share an exponential.
    """

    def __init__(self, name: str, arguments: Sequence[sympy.Symbol]) -> None:
        self.name, self.arguments = name, list(arguments)
        self.numbers = {Instruction(argument.name): k for k, argument in enumerate(arguments)}

    def program(self, *results: int) -> Program:
        return Program(tuple(self.numbers), results)

    def emit(self, operation: str, *operands: int, constant: float = 0.0) -> int:
        return self.numbers.setdefault(Instruction(operation, operands, constant), len(self.numbers))

    def constant(self, value: float) -> int:
        return self.emit("constant", constant=value)

    def write(self, e: Basic) -> int:
        if e in self.arguments:
            return self.arguments.index(e)
        if isinstance(e, Expr) and e.is_number:
            number = e.evalf(30)
            return self.constant(float(number) if number.is_extended_real else float("nan"))
        if e in (sympy.true, sympy.false):
            return self.emit("less", self.constant(0.0), self.constant(float(bool(e))))
        if isinstance(e, sympy.Piecewise):
            return self.cases(e.args)
        if isinstance(e, sympy.Pow):
            return self.power(self.write(e.base), e.exp)
        if isinstance(e, functions.softplus | functions.sigmoid):
            return self.logistic(e)
        if isinstance(e, sympy.Eq):
            return self.emit("logical_not", self.emit("not_equal", *map(self.write, e.args)))
        if isinstance(e, sympy.ITE):
            return self.write(e.to_nnf())
        if e.func in _FOLDS:
            return reduce(lambda a, b: self.emit(_FOLDS[e.func], a, b), map(self.write, e.args))
        if e.func in _FUNCTIONS:
            return self.emit(_FUNCTIONS[e.func], *map(self.write, e.args))
        raise InputError(
            f"The {self.name} needs {e.func.__name__}, which gradient descent cannot evaluate. Write it "
            "with exp, log, sqrt, powers, sin, cos, atan, tanh, erf, softplus, sigmoid, abs, min and max."
        )

    def cases(self, pairs: tuple[Any, ...]) -> int:
        if not pairs:
            return self.constant(float("nan"))
        value, condition = pairs[0]
        if condition == sympy.true:
            return self.write(value)
        return self.emit("where", self.write(condition), self.write(value), self.cases(pairs[1:]))

    def power(self, base: int, exponent: Expr) -> int:
        if not (2 * exponent).is_Integer or abs(exponent) > 8:
            return self.emit("pow", base, self.write(exponent))
        if exponent < 0:
            return self.emit("divide", self.constant(1.0), self.power(base, -exponent))
        if exponent == 1:
            return base
        if 2 * exponent == 1:
            return self.emit("sqrt", base)
        return self.emit("multiply", self.power(base, exponent - 1), base)

    def logistic(self, e: Expr) -> int:
        """softplus(x) and σ(±x), all from e^(−|x|), which cannot overflow."""
        x = e.args[0]
        flipped = x.could_extract_minus_sign()
        upright = self.write(-x if flipped else x)
        zero, one = self.constant(0.0), self.constant(1.0)
        small = self.emit("decay", upright)
        if isinstance(e, functions.softplus):
            return self.emit("add", self.emit("maximum", self.write(x), zero), self.emit("log1p_small", small))
        positive = self.emit("less" if flipped else "greater", upright, zero)
        share = self.emit("divide", one, self.emit("add", one, small))
        return self.emit("multiply", self.emit("where", positive, one, small), share)


class _Scaled(NamedTuple):
    """The numbers of two instructions, which stand for mantissa·e^exponent."""

    mantissa: int
    exponent: int | None = None


class _ScaledBuilder(_Builder):
    """A builder that keeps the exponents of its numbers apart for as long as it can."""

    def write(self, e: Basic) -> int:
        return self.plain(self.scaled(e))

    def plain(self, x: _Scaled) -> int:
        return x.mantissa if x.exponent is None else self.times(x.mantissa, self.emit("exp", x.exponent))

    def times(self, a: int, b: int) -> int:
        return b if a == self.constant(1.0) else self.emit("multiply", a, b)

    def scaled(self, e: Basic) -> _Scaled:
        if isinstance(e, Expr) and e.is_number:
            return _Scaled(super().write(e))
        match e:
            case sympy.exp():
                return _Scaled(self.constant(1.0), self.write(e.args[0]))
            case sympy.Mul():
                return reduce(self.product, map(self.scaled, e.args))
            case sympy.Add():
                mantissas, exponent = self.aligned(*map(self.scaled, e.args))
                return _Scaled(reduce(lambda a, b: self.emit("add", a, b), mantissas), exponent)
            case sympy.Pow() if e.base.is_number and e.base.is_positive:
                return self.scaled(exp(sympy.Mul(sympy.log(e.base), e.exp, evaluate=False), evaluate=False))
            case sympy.Pow():
                mantissa, exponent = self.scaled(e.base)
                exponent = None if exponent is None else self.times(self.write(e.exp), exponent)
                return _Scaled(self.power(mantissa, e.exp), exponent)
            case sympy.log() if (x := self.scaled(e.args[0])).exponent is not None:
                return self.logarithm(x)
            case _ if e.func in _SLOPES_AT_ZERO and (x := self.scaled(e.args[0])).exponent is not None:
                return self.through_zero(e, x)
            case softplus() | sigmoid():
                return self.logistic_tail(e)
            case sympy.Piecewise():
                return self.scaled_cases(e)
            case Relational() if not isinstance(e, sympy.Eq):
                mantissas, _ = self.aligned(*map(self.scaled, e.args))
                return _Scaled(self.emit(_FUNCTIONS[e.func], *mantissas))
        return _Scaled(super().write(e))

    def product(self, a: _Scaled, b: _Scaled) -> _Scaled:
        exponents = [x.exponent for x in (a, b) if x.exponent is not None]
        exponent = reduce(lambda x, y: self.emit("add", x, y), exponents) if exponents else None
        return _Scaled(self.times(a.mantissa, b.mantissa), exponent)

    def aligned(self, *numbers: _Scaled) -> tuple[list[int], int | None]:
        """The mantissas of some numbers in units of their greatest exponent, and that exponent."""
        if len({x.exponent for x in numbers}) == 1:
            return [x.mantissa for x in numbers], numbers[0].exponent
        exponents = list(map(self.exponent, numbers))
        top = reduce(lambda a, b: self.emit("maximum", a, b), exponents)
        shifted = (_Scaled(x.mantissa, self.emit("subtract", k, top)) for x, k in zip(numbers, exponents, strict=True))
        return list(map(self.plain, shifted)), top

    def exponent(self, x: _Scaled) -> int:
        return self.constant(0.0) if x.exponent is None else x.exponent

    def logarithm(self, x: _Scaled) -> _Scaled:
        return _Scaled(self.emit("add", self.emit("log", x.mantissa), self.exponent(x)))

    def through_zero(self, e: Expr, x: _Scaled) -> _Scaled:
        """A function that is a multiple of x near 0, where it keeps the exponent of x. log1p also takes a huge x."""
        plain = self.plain(x)
        value = _Scaled(self.emit(_FUNCTIONS[e.func], plain))
        if isinstance(e, log1p):
            value = self.either(self.emit("greater", plain, self.constant(1 / TINY)), self.logarithm(x), value)
        linear = self.product(_Scaled(self.constant(float(_SLOPES_AT_ZERO[e.func]))), x)
        return self.either(self.emit("less", self.emit("abs", plain), self.constant(TINY)), linear, value)

    def logistic_tail(self, e: Expr) -> _Scaled:
        """softplus(x) or σ(x), with the factor e^x taken out where x is negative."""
        x, zero = self.write(e.args[0]), self.constant(0.0)
        small = self.emit("maximum", self.emit("decay", x), self.constant(TINY))
        if isinstance(e, sigmoid):
            mantissa = self.emit("reciprocal", self.emit("add", self.constant(1.0), small))
        else:
            tail = self.emit("log1p_small", small)
            below, above = self.emit("divide", tail, small), self.emit("add", x, tail)
            mantissa = self.emit("where", self.emit("less", x, zero), below, above)
        return _Scaled(mantissa, self.emit("minimum", x, zero))

    def scaled_cases(self, e: sympy.Piecewise) -> _Scaled:
        (value, condition), *others = e.args
        if condition == sympy.true:
            return self.scaled(value)
        otherwise = piecewise(others) if others else sympy.nan
        return self.either(self.write(condition), self.scaled(value), self.scaled(otherwise))

    def either(self, test: int, a: _Scaled, b: _Scaled) -> _Scaled:
        mantissa = self.emit("where", test, a.mantissa, b.mantissa)
        if a.exponent == b.exponent:
            return _Scaled(mantissa, a.exponent)
        return _Scaled(mantissa, self.emit("where", test, self.exponent(a), self.exponent(b)))

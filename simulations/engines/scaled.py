"""The programs for a loss and a stepsize, in which each number is kept as a mantissa times e^exponent.

With the stepsize 10/L the risk falls below the range of a float within a few hundred steps, while the step itself stays
of ordinary size. So the exponents are added before any exponential is taken.
"""

from functools import lru_cache, reduce
from typing import NamedTuple

import sympy
from sympy import Basic, Expr, exp, sqrt
from sympy.core.relational import Relational

from bounds import slopes
from bounds.activations import Activation, z
from bounds.arithmetic.stable import stable
from bounds.descent.vocabulary import TIME, F, G, L, align, grad_norm, pull, q, r, v
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.symbols.functions import expm1, log1p, sigmoid, softplus
from bounds.symbols.unevaluated import piecewise, replaced
from simulations.engines.program import FUNCTIONS, Program, Writer, without_cancellation

TINY = 2.0**-60  # Below it, log1p(t)/t rounds to 1.

# The functions that are a multiple of x near 0, and that multiple.
_SLOPES_AT_ZERO = {**dict.fromkeys((expm1, log1p, sympy.tanh, sympy.sin, sympy.atan), 1), sympy.erf: 2 / sqrt(sympy.pi)}

_SUMS = sympy.symbols("shift risk potential exp_risk least norm radial gradient aligned pulled", real=True)


@lru_cache(maxsize=64)
def loss_program(loss: Activation) -> Program:
    """The program z ↦ the mantissas of ℓ(z) and −ℓ′(z), and then their common exponent if they need one."""
    writer = _ScaledWriter(f"loss {loss.name}", [z])
    mantissas, exponent = writer.aligned(
        *(writer.scaled(stable(without_cancellation(e), z)) for e in (loss.phi, -loss.derivative_by_rules))
    )
    return writer.program(*mantissas, *([] if exponent is None else [exponent]))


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
    writer = _ScaledWriter(f"stepsize {unparse(given)}", [TIME, *_SUMS])
    return writer.program(writer.write(formula), writer.write(sympy.Mul(formula, exp(-shift), evaluate=False)))


class _Scaled(NamedTuple):
    """The numbers of two instructions, which stand for mantissa·e^exponent."""

    mantissa: int
    exponent: int | None = None


class _ScaledWriter(Writer):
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
                return _Scaled(self.emit(FUNCTIONS[e.func], *mantissas))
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
        value = _Scaled(self.emit(FUNCTIONS[e.func], plain))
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

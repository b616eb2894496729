"""Evaluation of a sympy expression in an arithmetic.

An expression that has no value is NaN, and so is one that the arithmetic merely cannot enclose. `surely_undefined`
tells the two apart.
"""

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce

import numpy as np
import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from bounds.arithmetic.base import Arithmetic, Truth, Value
from bounds.arithmetic.precise import Balls
from bounds.arrays import Mask
from bounds.errors import InputError
from bounds.symbols.functions import Named, Primitive, expm1, log1p
from bounds.symbols.operators import FOLDS, OverSamples, by_neuron
from bounds.symbols.quantity import Defined, Enclosed
from bounds.symbols.symbolic import SymbolicOperator
from bounds.symbols.unevaluated import replaced

_ELEMENTARY = (sympy.exp, sympy.log, sympy.Abs, sympy.tanh, sympy.erf, sympy.sin, sympy.cos, sympy.atan, Primitive)
_SHORTHANDS: dict[type, Callable[[Basic], Basic]] = {
    sympy.sinh: lambda x: (expm1(x) - expm1(-x)) / 2,
    sympy.cosh: lambda x: (sympy.exp(x) + sympy.exp(-x)) / 2,
    sympy.tan: lambda x: sympy.sin(x) / sympy.cos(x),
    sympy.asin: lambda x: 2 * sympy.atan(x / (1 + sympy.sqrt((1 - x) * (1 + x)))),
    sympy.acos: lambda x: 2 * sympy.asin(sympy.sqrt((1 - x) / 2)),
}
_ARGUMENT = sympy.Dummy(real=True)
_NOWHERE = np.zeros(1, dtype=bool)


class Missing(InputError):
    """An expression needs a quantity that has no value here. `reason` goes on from its name, as in "has no value"."""

    def __init__(self, quantity: Basic, reason: str = "") -> None:
        super().__init__(f"{quantity} {reason}." if reason else f"No value is given for {quantity}.")
        self.quantity, self.reason = quantity, reason or "is not known here"


class Scope:
    """Values for symbols, and from them the value of any expression. Each subexpression is computed once.

    A given value is an exact sympy expression or a value of the arithmetic, and overrides a definition.
    """

    def __init__(self, arithmetic: Arithmetic, given: Mapping[Basic, sympy.Expr | Value] | None = None) -> None:
        self.arithmetic = arithmetic
        self.given = given or {}
        self.known: dict[Basic, Value | Truth] = {}

    def value(self, expr: Basic) -> Value:
        if expr not in self.known:
            with self.arithmetic.active():
                self.known[expr] = self._value(expr)
        return self.known[expr]

    def truth(self, condition: Basic) -> Truth:
        if condition not in self.known:
            with self.arithmetic.active():
                self.known[condition] = self._truth(condition)
        return self.known[condition]

    def leaf(self, expr: Basic) -> Value | Truth:
        """The value of what arithmetic alone cannot evaluate.

        Here there is none, so it raises Missing. Scopes that hold an iterate or a run extend this.
        """
        raise Missing(expr)

    def meaning(self, expr: Basic) -> Basic | None:
        """The expression that this one stands for here, if it stands for one."""
        if expr not in self.given:
            return written_out(expr)
        given = self.given[expr]
        return given if isinstance(given, Basic) else None

    def _value(self, expr: Basic) -> Value:
        arithmetic = self.arithmetic
        if (meaning := self.meaning(expr)) is not None:
            return self.value(meaning)
        if expr in self.given:
            return self.given[expr]
        if name := function_name(expr):
            return arithmetic.apply(name, self.value(expr.args[0]))
        match expr:
            case sympy.Rational():
                return arithmetic.rational(expr.p, expr.q)
            case Enclosed():
                return arithmetic.hull(self.value(expr.low), self.value(expr.high))
            case sympy.Add():
                return reduce(operator.add, map(self.value, expr.args))
            case sympy.Mul() if expr.args[0] == -1:
                return -reduce(operator.mul, map(self.value, expr.args[1:]))
            case sympy.Mul():
                return reduce(operator.mul, map(self.value, expr.args))
            case sympy.Pow() if expr.exp.is_Integer:
                return arithmetic.power(self.value(expr.base), int(expr.exp))
            case sympy.Pow():
                return arithmetic.power(arithmetic.apply("sqrt", self.value(expr.base)), int(2 * expr.exp))
            case sympy.floor():
                return arithmetic.floor(self.value(expr.args[0]))
            case sympy.ceiling():
                return -arithmetic.floor(-self.value(expr.args[0]))
            case sympy.Min():
                return reduce(arithmetic.minimum, map(self.value, expr.args))
            case sympy.Max():
                return reduce(arithmetic.maximum, map(self.value, expr.args))
            case sympy.Piecewise():
                result = arithmetic.undefined()
                for piece, condition in reversed(expr.args):
                    result = self._case(condition, self.value(piece), result)
                return result
        if expr is sympy.pi:
            return arithmetic.pi()
        if expr in (sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I):
            return arithmetic.undefined()
        return self.leaf(expr)

    def _case(self, condition: Basic, then: Value, otherwise: Value) -> Value:
        """An enclosure of whichever applies. Where the condition may have no value, neither applies."""
        arithmetic, truth = self.arithmetic, self.truth(condition)
        either = arithmetic.select(truth, then, otherwise)
        if not truth.unknown.any():
            return either
        # A slope at a flat join has NaN written into its condition, to ask for both cases.
        sides = (side for side in _sides(condition) if not side.has(sympy.nan))
        defined = reduce(operator.and_, (arithmetic.is_finite(self.value(side)) for side in sides), truth.unknown)
        return arithmetic.select(Truth.of(defined | ~truth.unknown), either, arithmetic.undefined())

    def _truth(self, condition: Basic) -> Truth:
        match condition:
            case sympy.logic.boolalg.BooleanAtom():
                return Truth.of(bool(condition))
            case sympy.And():
                return reduce(operator.and_, map(self.truth, condition.args))
            case sympy.Or():
                return reduce(operator.or_, map(self.truth, condition.args))
            case sympy.Not():
                return ~self.truth(condition.args[0])
            case sympy.ITE():
                test, then, otherwise = map(self.truth, condition.args)
                return (test & then) | (~test & otherwise)
            case Relational():
                return self._compare(condition.rel_op, self.value(condition.lhs), self.value(condition.rhs))
        answer: Truth = self.leaf(condition)
        return answer

    def _compare(self, relation: str, a: Value, b: Value) -> Truth:
        at_most = self.arithmetic.less_equal
        if relation in ("==", "!="):
            equal = at_most(a, b) & at_most(b, a)
            return equal if relation == "==" else ~equal
        if relation in (">=", ">"):
            a, b = b, a
        return at_most(a, b) if "=" in relation else ~at_most(b, a)


def function_name(expr: Basic) -> str | None:
    """The name under which an arithmetic applies this expression's function, if it is one of theirs."""
    return type(expr).__name__.lower() if isinstance(expr, _ELEMENTARY) and len(expr.args) == 1 else None


@lru_cache(maxsize=4096)
def written_out(expr: Basic) -> Basic | None:
    """The expression that a defined quantity, a shorthand function or a general power stands for."""
    if isinstance(expr, Defined):
        return expr.definition
    if isinstance(expr, Named) and not isinstance(expr, Primitive):
        return expr.body(*expr.args)
    if type(expr) in _SHORTHANDS:
        return replaced(_SHORTHANDS[type(expr)](_ARGUMENT), {_ARGUMENT: expr.args[0]})
    if isinstance(expr, sympy.Pow) and not (2 * expr.exp).is_Integer:
        logarithm = sympy.Mul(expr.exp, sympy.log(expr.base, evaluate=False), evaluate=False)
        power = sympy.exp(logarithm, evaluate=False)
        if expr.exp.is_Rational and expr.exp > 0:  # As t^(1/3) is 0 at t = 0, where the logarithm fails.
            return sympy.Piecewise((0, sympy.Eq(expr.base, 0, evaluate=False)), (power, True), evaluate=False)
        return power
    if expr is sympy.E:
        return sympy.exp(1, evaluate=False)
    return None


def _sides(condition: Basic) -> list[Basic]:
    """The sides of the relations that a condition joins."""
    if isinstance(condition, Relational):
        return list(condition.args)
    joins = isinstance(condition, sympy.And | sympy.Or | sympy.Not | sympy.ITE)
    return [side for part in condition.args for side in _sides(part)] if joins else []


def surely(left: Expr, relation: str, right: int) -> bool:
    """Whether Arb shows that two exact numbers stand in a relation. sympy would compare them in floats."""
    return bool(Scope(Balls(256)).truth(sympy.Rel(left, right, relation, evaluate=False)).yes.all())


def surely_undefined(scope: Scope, expr: Basic) -> Mask:
    """Where some function in the expression is surely applied outside its domain."""
    try:
        # These read their arguments elsewhere, or by neuron.
        is_opaque = isinstance(expr, (*FOLDS, SymbolicOperator)) or by_neuron(expr)
        if is_opaque or scope.arithmetic.is_finite(scope.value(expr)).all():
            return _NOWHERE
        if (meaning := scope.meaning(expr)) is not None:
            return surely_undefined(scope, meaning)
        if isinstance(expr, sympy.Piecewise):
            return _undefined_in_cases(scope, expr)
        inside: Mask = reduce(np.logical_or, (surely_undefined(scope, part) for part in expr.args), _NOWHERE)
        if isinstance(expr, OverSamples):
            return np.logical_or.reduce(inside, axis=-1, keepdims=True)
        return inside | scope.truth(_domain(expr)).no
    except Missing:
        return _NOWHERE


def _undefined_in_cases(scope: Scope, expr: sympy.Piecewise) -> Mask:
    undefined = ~_NOWHERE
    for piece, condition in reversed(expr.args):
        truth = scope.truth(condition)
        undefined = (truth.yes & surely_undefined(scope, piece)) | (truth.no & undefined)
    return undefined


def _domain(expr: Basic) -> Basic:
    """The condition on its arguments under which the outermost function has a value."""
    match expr:
        case sympy.log():
            return sympy.Gt(expr.args[0], 0, evaluate=False)
        case log1p():
            return sympy.Gt(expr.args[0], -1, evaluate=False)
        case sympy.Pow() if expr.exp < 0:
            return (sympy.Ne if expr.exp.is_Integer else sympy.Gt)(expr.base, 0, evaluate=False)
        case sympy.Pow() if not expr.exp.is_Integer:
            return sympy.Ge(expr.base, 0, evaluate=False)
    return sympy.true

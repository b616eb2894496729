"""Formulas, such as φ and φ′, as one straight line of float operations, which every engine executes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from types import ModuleType
from typing import Any, NamedTuple

import sympy
from sympy import Basic, Expr

from bounds.activations import Activation, z
from bounds.errors import InputError
from bounds.symbols import functions
from bounds.symbols.unevaluated import bottom_up

FUNCTIONS = {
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
FOLDS = {sympy.Add: "add", sympy.Mul: "multiply", sympy.And: "logical_and", sympy.Or: "logical_or"}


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

    def on_arrays(
        self, xp: ModuleType, convert: Callable[[Any], Any], special: Callable[[], ModuleType]
    ) -> Callable[..., list[Any]]:
        """The program as a function in the array library `xp`, whose `special` functions are loaded if needed."""
        operations = {"constant": convert, "decay": lambda x: xp.exp(-abs(x)), "log1p_small": xp.log1p}
        for name in {i.operation for i in self.instructions if i.operands} - operations.keys():
            operations[name] = getattr(xp if hasattr(xp, name) else special(), name)
        return self.bind(operations)


@lru_cache(maxsize=256)
def translate(activation: Activation) -> Program:
    """The program z ↦ (φ(z), φ′(z))."""
    writer = Writer(f"activation {activation.name}", [z])
    return writer.program(*(writer.write(without_cancellation(e)) for e in (activation.phi, activation.derivative)))


def without_cancellation(expr: Expr) -> Expr:
    """The formula with the sums that cancel rewritten."""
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


class Writer:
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
        if e.func in FOLDS:
            return reduce(lambda a, b: self.emit(FOLDS[e.func], a, b), map(self.write, e.args))
        if e.func in FUNCTIONS:
            return self.emit(FUNCTIONS[e.func], *map(self.write, e.args))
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

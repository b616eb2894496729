"""The parser: text to sympy, and a user's number to an exact constant.

Only the kinds of syntax that are matched here mean anything.
"""

import ast
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeAlias

import sympy
from sympy import Basic, Expr

from bounds.errors import InputError, did_you_mean
from bounds.formula import building
from bounds.formula.lexer import PythonSource, Word, words_of
from bounds.symbols import functions, operators, symbolic, unevaluated
from bounds.symbols.unevaluated import without_floats

Number: TypeAlias = int | float | str | Fraction | Decimal | sympy.Expr

# fmt: off
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E}
_FUNCTIONS: dict[str, Callable[..., Basic]] = {
    "exp": building.exp, "sqrt": building.sqrt, "abs": sympy.Abs, "min": sympy.Min, "max": sympy.Max,
    **{f.__name__: f for f in (
        sympy.log, sympy.sin, sympy.cos, sympy.atan, sympy.tanh, sympy.erf, sympy.Piecewise, sympy.Implies,
        functions.softplus, functions.sigmoid, functions.log1p, functions.expm1,
        functions.loss, functions.psi, functions.iota, functions.d_loss, functions.d_psi, functions.d_iota,
        *functions.PROVER_ONLY,
    )},
    "ceil": sympy.ceiling, "arcsin": sympy.asin, "arccos": sympy.acos,
}
_ALIASES = {"ln": "log", "arctan": "atan", "Abs": "abs", "Min": "min", "Max": "max", "√": "sqrt", "ℓ": "loss"}
_RELATIONS = {
    ast.Lt: sympy.Lt, ast.LtE: sympy.Le, ast.Gt: sympy.Gt, ast.GtE: sympy.Ge, ast.Eq: sympy.Eq, ast.NotEq: sympy.Ne,
}
# fmt: on

FUNCTION_NAMES = frozenset(name for name in (*_FUNCTIONS, *_ALIASES) if name.isascii())

# What each argument must be: n for a number, c for a condition. Any other function takes one number.
_SIGNATURES: dict[Any, str] = {
    operators.first: "cn",
    operators.reached: "c",
    operators.always: "c",
    sympy.Implies: "cc",
    **dict.fromkeys((symbolic.inner, symbolic.at_weights, symbolic.at_sample), "nn"),
}


def parse(text: str, names: Mapping[str, Any] | None = None) -> Basic:
    """Read a formula. The result is unevaluated, so that x/x keeps its domain; `.doit()` evaluates it.

    `names` adds symbols, expressions and functions, and overrides the built-in ones. Without it, every name
    that is no function's or constant's is a real variable.

    >>> parse("0.1 < x^2/x")
    1/10 < x**2/x
    """
    if not isinstance(text, str):
        raise InputError(f"A formula must be text, not {type(text).__name__}.")
    source = PythonSource(text, words_of(text))
    return _Reader(source, names).read(source.tree())


def parse_words(text: str, words: Sequence[Word], declared: Collection[str]) -> Basic:
    """Read words that were taken or translated from a text, into which an error points.

    The name of a function is a variable only if it is `declared` as one, so that exp^x is not taken for a power.
    """
    source = PythonSource(text, words)
    return _Reader(source, None, declared).read(source.tree())


def exact(value: Number, name: str = "a number") -> sympy.Expr:
    """A finite real constant. A float stands for the decimal that prints it, so 0.1 is 1/10."""
    if isinstance(value, str):
        number = parse(value, names={}).doit()
    elif isinstance(value, sympy.Basic):
        number = without_floats(value).doit() if value.has(sympy.Float) else value
    elif isinstance(value, Integral | Fraction):
        number = sympy.Rational(value)
    elif isinstance(value, Decimal) and value.is_finite():
        number = exact(str(value), name)
    elif isinstance(value, Real):
        number = without_floats(sympy.Float(float(value)))
    else:
        number = sympy.nan
    if not (isinstance(number, sympy.Expr) and number.is_number and number.is_real):
        raise InputError(f"{name} must be a finite real number, not {value!r}.")
    return number


def positive(value: Number, name: str) -> sympy.Expr:
    """The `exact` value of a number that must be positive. `name` is what an error calls it."""
    number = exact(value, name)
    if not number.is_positive:
        raise InputError(f"{name} must be positive, not {value}.")
    return number


def whole(value: object, name: str, least: int, most: int) -> int:
    """The value as an int, which must lie from `least` to `most`. `name` is what an error calls it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


class _Reader:
    """Builds the sympy expression of a syntax tree, and checks the size of each part."""

    def __init__(self, source: PythonSource, names: Mapping[str, Any] | None, declared: Collection[str] = ()) -> None:
        self.source, self.declared = source, declared
        self.makes_variables = names is None
        given = names or {}
        self.values = _CONSTANTS | {name: value for name, value in given.items() if isinstance(value, Basic)}
        self.functions = _FUNCTIONS | {name: value for name, value in given.items() if not isinstance(value, Basic)}
        self.depth = 0

    def read(self, node: ast.expr) -> Basic:
        self.depth += 1
        try:
            if self.depth > building.MAX_DEPTH:
                raise building.TooLarge(building.TOO_DEEP)
            expr = self._build(node)
            building.check_size(expr)
        except building.TooLarge as error:
            raise self.source.error(str(error), node) from None
        except ZeroDivisionError:
            raise self.source.error("This divides by zero.", node) from None
        self.depth -= 1
        return expr

    def _number(self, node: ast.expr) -> Expr:
        expr = self.read(node)
        if not isinstance(expr, Expr):
            raise self.source.error("A number is needed here, not a condition.", node)
        return expr

    def _condition(self, node: ast.expr) -> Basic:
        expr = self.read(node)
        if isinstance(expr, Expr):
            raise self.source.error("A condition such as x > 0 is needed here, not a number.", node)
        return expr

    def _build(self, node: ast.expr) -> Basic:
        match node:
            case ast.Constant(value=bool(truth)):
                return sympy.true if truth else sympy.false
            case ast.Constant():
                return _decimal(self.source.word(node))
            case ast.Name():
                return self._value(node)
            case ast.UnaryOp(op=ast.UAdd()):
                return self._number(node.operand)
            case ast.UnaryOp(op=ast.USub()):
                return building.negate(self._number(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return sympy.Not(self._condition(node.operand), evaluate=False)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return building.add(self._chain(node, ast.Add, ast.Sub, building.negate))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return building.multiply(self._chain(node, ast.Mult, ast.Div, building.reciprocal))
            case ast.BinOp(op=ast.Pow()):
                return building.power(self._number(node.left), self._number(node.right))
            case ast.BoolOp():
                join = sympy.And if isinstance(node.op, ast.And) else sympy.Or
                return unevaluated.node(join, [self._condition(value) for value in node.values])
            case ast.Compare(ops=signs) if sum(isinstance(sign, ast.NotEq) for sign in signs) > 1:
                message = "This chain has two readings. Say of each pair that must differ that it does, with `and`."
                raise self.source.error(message, node)
            case ast.Compare():
                sides = [self._number(side) for side in (node.left, *node.comparators)]
                links = [_RELATIONS[type(op)](*sides[i : i + 2], evaluate=False) for i, op in enumerate(node.ops)]
                return unevaluated.node(sympy.And, links)
            case ast.IfExp():
                case, otherwise = (self._number(node.body), self._condition(node.test)), self._number(node.orelse)
                is_chain = isinstance(node.orelse, ast.IfExp)
                return unevaluated.piecewise([case, *(otherwise.args if is_chain else [(otherwise, sympy.true)])])
            case ast.Call(func=ast.Name(), keywords=[]):
                return self._call(node)
            case ast.Tuple(elts=[_, second, *_]):
                self.source.check_commas(node.elts)
                message = "A comma only separates arguments, so join conditions with `and`."
                raise self.source.error(message, second)
        raise self.source.error("Syntax error: this is not a number or a condition.", node)

    def _chain(self, node: ast.expr, plain: type, inverse: type, invert: Callable[[Expr], Expr]) -> list[Expr]:
        """The operands of a + b − c or a * b / c. A loop, so that a long sum does not count as a deep one."""
        links = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, plain | inverse):
            links.append((node.right, isinstance(node.op, inverse)))
            node = node.left
        links.append((node, False))
        return [invert(self._number(link)) if inverted else self._number(link) for link, inverted in reversed(links)]

    def _value(self, node: ast.expr) -> Basic:
        word = self.source.word(node)
        if (value := _look_up(word, self.values)) is not None:
            return value
        if (word in self.functions or word in _ALIASES) and word not in self.declared:
            can_be_declared = self.makes_variables and word.isascii()
            advice = f" If it is a variable, give --variable {word}." if can_be_declared else ""
            raise self.source.error(f"{word} is a function: write {word}(...).{advice}", node)
        if self.makes_variables:
            return sympy.Symbol(unicodedata.normalize("NFKC", word), real=True)
        hint = did_you_mean(word, self.values) or f" The names here are: {', '.join(self.values)}."
        raise self.source.error(f"Unknown name {word!r}.{hint}", node)

    def _call(self, node: ast.Call) -> Basic:
        word = self.source.word(node.func)
        function = _look_up("sigmoid" if word == "σ" else word, self.functions)
        if function is None:
            hint = did_you_mean(word, self.functions) or f" The functions are: {', '.join(self.functions)}."
            raise self.source.error(f"Unknown function {word!r}; a product is written {word}*(...).{hint}", node)
        if function is sympy.Piecewise:
            return unevaluated.piecewise([self._case(argument) for argument in node.args or [node]])
        signature = _SIGNATURES.get(function, "n")
        if function in (sympy.Min, sympy.Max):
            signature *= max(2, len(node.args))
            # Of two arguments the comma is needed, as in min(x/2,100). But nobody writes 0 as 000.
            if len(node.args) > 2 or any(re.match(r"0\d", self.source.word(each)) for each in node.args[1:]):
                self.source.check_commas(node.args, is_list=True)
        if len(node.args) != len(signature):
            self.source.check_commas(node.args)
            count = "one argument" if len(signature) == 1 else f"{len(signature)} arguments"
            raise self.source.error(f"{word} takes {count}, not {len(node.args)}.", node)
        readers = {"n": self._number, "c": self._condition}
        arguments = [readers[kind](argument) for kind, argument in zip(signature, node.args, strict=True)]
        return function(*arguments, evaluate=False) if isinstance(function, type) else function(*arguments)

    def _case(self, node: ast.expr) -> tuple[Expr, Basic]:
        if not (isinstance(node, ast.Tuple) and len(node.elts) == 2):
            raise self.source.error("Piecewise takes pairs: Piecewise((0, z < 0), (z, True)).", node)
        return self._number(node.elts[0]), self._condition(node.elts[1])


def _look_up(word: str, known: Mapping[str, Any]) -> Any:
    """What a word means, as typed or as a paper prints it: ln, γ for gamma, ψ′ for d_psi. None if nothing."""
    prefix, stem = ("d_", word[:-1]) if word[-1] in "′'" else ("", word)
    plain = unicodedata.normalize("NFKC", _ALIASES.get(stem, stem))
    spelled = "".join(map(letter_name, plain))
    return next((known[name] for name in (word, prefix + plain, prefix + spelled) if name in known), None)


def letter_name(letter: str) -> str:
    """The name of a small Greek letter, such as gamma for γ. Any other character stays as it is."""
    return unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") if "α" <= letter <= "ω" else letter


def macro_name(letter: str) -> str:
    """The name of a Greek letter in LaTeX: gamma for γ, and Gamma for Γ."""
    name = letter_name(letter.lower())
    return name.title() if letter.isupper() else name


def _decimal(word: str) -> sympy.Rational:
    digits, _, exponent = word.lower().partition("e")
    if len(exponent) > 10 or max(len(digits), abs(int(exponent or 0))) > building.MAX_DIGITS:
        raise building.TooLarge(building.TOO_MANY_DIGITS)
    return sympy.Rational(Fraction(word))

"""A counterexample as a short program that needs only mpmath, written from the claim's own expression.

In the program, a quantity that moves is a function of the step t, and of the sample i if it differs between samples.
"""

import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from bounds.arithmetic.scope import function_name
from bounds.claim import Claim, own_observables
from bounds.credit import credited
from bounds.descent import vocabulary as symbols
from bounds.descent.iterate import is_constant
from bounds.descent.vocabulary import TIME
from bounds.formula import parse, unparse
from bounds.symbols.functions import PROVER_ONLY, Named, expm1, log1p, sigmoid
from bounds.symbols.operators import (
    always,
    by_sample,
    change,
    first,
    reached,
    sample_max,
    sample_mean,
    sample_min,
    total,
)
from bounds.symbols.quantity import Defined, Enclosed, Observable, parts
from verify.checker.exact.certificate import MOST_NUMBERS, read_setting
from verify.checker.problem_setting import ProblemSetting
from verify.results.result import Certificate, start_in_words

_SUM, _PRODUCT, _POWER, _ATOM = range(4)

OBSERVABLES = {
    symbols.y: "mpf(LABELS[i])",
    symbols.f: "output(weights(t), i)",
    symbols.f_shrunk: "output({theta} * weights(t), i)",
    symbols.f_gradient: "norm(output_gradient(t, i))",
    symbols.f_gradient_shift: "norm(output_gradient(t + 1, i) - output_gradient(t, i))",
    symbols.f_radial: "fdot(output_gradient(t, i), weights(t))",
    symbols.f_along_step: "fdot(output_gradient(t, i), weights(t + 1) - weights(t))",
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

_DIGITS_AT_A_POINT = 500

_MPMATH = "almosteq atan cos erf exp expm1 fdot fsum log log1p matrix mp mpf nan norm nstr pi sigmoid sin sqrt tanh"
_MPMATH += " acos asin cosh sinh tan"

# The argument is often exactly whole, and rounding may have put it on either side.
_ROUNDING = "def {0}(x):\n    return mp.nint(x) if almosteq(x, mp.nint(x), EPS, EPS) else mp.{1}(x)\n"

_DESCENT = """
SAMPLES = range(len(POINTS))
PATH = [START]

def output(w, i):
    return fdot(SIGNS, map(phi, w * matrix(POINTS[i]))) / len(SIGNS)

def output_gradient(t, i):
    slopes = [a * d_phi(z) / len(SIGNS) for a, z in zip(SIGNS, weights(t) * matrix(POINTS[i]))]
    return matrix(slopes) * matrix(POINTS[i]).T

def gradient(t):
    pulls = [LABELS[i] * loss_slope(LABELS[i] * output(weights(t), i)) * output_gradient(t, i) for i in SAMPLES]
    return sum(pulls[1:], pulls[0]) / len(SAMPLES)

def weights(t):
    while len(PATH) <= t:
        PATH.append(PATH[-1] + step(len(PATH) - 1))
    return PATH[t]

def change(quantity, t):
    return quantity(t + 1) - quantity(t)
"""

_SHOW = """
def show(statement, left, right, holds):
    print(f"{statement} is {holds}\\n  left side  {nstr(mpf(left), 15)}\\n  right side {nstr(mpf(right), 15)}")
    print(f"  difference {nstr(mpf(left - right), 6)}")
"""

_OURS = "COMPARATOR EPS LEFT RIGHT phi d_phi loss_slope step t i sign cache softplus loss psi iota d_loss d_psi d_iota"
_OURS += " ceiling floor log2 log10"
_PYTHONS = "abs all any len map max min next print range sum zip"
_TAKEN = (*f"{_MPMATH} {_OURS} {_PYTHONS}".split(), *re.findall(r"(?<=def )\w+|[A-Z]{3,}", _DESCENT + _SHOW))


def script(claim: Claim, certificate: Certificate) -> str | None:
    """A program that prints each premise and both sides. It shows a counterexample; `replay` is what confirms one.

    There is none for a claim with an observable written in Python, or with vectors or neurons, nor for data of more
    than 50,000 numbers.
    """
    if own_observables(claim) or claim.has_vectors or certificate.get("kind") not in ("point", "run"):
        return None
    used = parts(*claim.parts, symbols.theta) if symbols.f_shrunk in claim.parts else list(claim.parts)
    if certificate["kind"] == "point":
        values = {s: _coordinate(certificate["point"], s) for s in claim.parts if isinstance(s, sympy.Symbol)}
        write = _MpmathPrinter(_TAKEN, values)
        digits, formulas, body = _DIGITS_AT_A_POINT, list(values.values()), []
    else:
        setting = read_setting(claim, certificate)
        if setting.problem.data.x.size + setting.problem.start.size > MOST_NUMBERS:
            return None
        values, dynamics = dict(setting.values), setting.dynamics
        write = _MpmathPrinter(_TAKEN, rate=dynamics.rate)
        digits, formulas = max(50, certificate["bits"] // 2), [*setting.activation, dynamics.loss.derivative_by_rules]
        used = _with_their_meanings([*used, symbols.stepsize], values)
        body = [*_problem(setting, used), *_update(setting, write), _DESCENT]
        body.append(f"t = {int(certificate['step'])}  # the steps from START")
        if origin := certificate.get("origin"):
            body.append(f"print({start_in_words(origin, certificate['step'])!a})")
    text = "\n".join([*_functions([*used, *formulas]), *body, *_definitions(used, values, write), _SHOW])
    text += "\n" + "\n".join(_statements(claim, write))
    imports = sorted({"mp", "mpf", *re.findall(r"\w+", text)} & set(_MPMATH.split()))
    header = [f"# A counterexample to {claim.id!a}. It needs only mpmath."]
    if "@cache" in text:
        header.append("from functools import cache")
    header += [f"from mpmath import {', '.join(imports)}", f"\nmp.dps = {digits}"]
    if ", EPS, " in text:
        header.append(f'EPS = mpf("1e-{digits - 10}")')
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*header, "", text, ""]))


def _coordinate(point: Mapping[str, str], symbol: sympy.Symbol) -> Basic:
    return symbol.definition if isinstance(symbol, Defined) else parse(point.get(symbol.name, "0"), {})


def _with_their_meanings(used: list[Basic], values: Mapping[Basic, Basic]) -> list[Basic]:
    """These parts, and those of the formulas that the dynamics give for some of them."""
    meanings = (values[part] for part in used if part in values and not isinstance(values[part], Enclosed))
    more = parts(*used, *(meaning for meaning in meanings if meaning.free_symbols))
    return used if len(more) == len(set(used)) else _with_their_meanings(more, values)


def _functions(exprs: list[Basic]) -> Iterator[str]:
    """The functions that mpmath lacks, and those that they need in turn."""
    for function, mpmath_name in ((sympy.floor, "floor"), (sympy.ceiling, "ceil")):
        if any(isinstance(part, function) for part in parts(*exprs)):
            yield _ROUNDING.format(function.__name__, mpmath_name)
    x, done = sympy.Symbol("x", real=True), {log1p, expm1, sigmoid}
    while todo := [type(part) for part in parts(*exprs) if isinstance(part, Named) and type(part) not in done]:
        function = todo[0]
        body = log1p(sympy.exp(x)) if function.__name__ == "softplus" else function.body(x)
        done.add(function)
        exprs = [*exprs, body]
        yield f"def {function.__name__}(x):\n    return {_MpmathPrinter()(body)}\n"


def _problem(setting: ProblemSetting, used: list[Basic]) -> Iterator[str]:
    data, network, write = setting.problem.data, setting.problem.network, _MpmathPrinter()
    b, (phi, derivative) = setting.stretch, setting.activation
    if b != 1:
        yield f"# With scale b = {b}, the network takes the steps of this one: b*phi(z/b), b*w and b^2*stepsize."
    elif network.scale != 1:
        yield f"# The scale b = {network.scale} is a factor of phi."
    yield f"def phi(z):\n    return {write(phi)}\n"
    yield f"def d_phi(z):\n    return {write(derivative)}\n"
    rows = [", ".join(map(write, row)) for row in data.exact] if data.exact else [str(r)[1:-1] for r in data.x.tolist()]
    yield "# A bare decimal is the binary float that it rounds to."
    yield "POINTS = [" + ", ".join(f"[{row}]" for row in rows) + "]"
    yield f"LABELS = {[int(label) for label in data.y]}"
    yield f"SIGNS = {list(network.signs)}"
    yield f"START = matrix({setting.problem.start.tolist()})" + ("" if b == 1 else f" * {write(b, 2)}")
    if setting.direction is not None and {symbols.align, symbols.pull} & set(used):
        direction = setting.direction.tolist()
        yield f"COMPARATOR = matrix(SIGNS) * matrix({direction}).T / norm({direction})"


def _update(setting: ProblemSetting, write: "_MpmathPrinter") -> Iterator[str]:
    dynamics = setting.dynamics
    yield f"\ndef loss_slope(z):\n    return {_MpmathPrinter()(dynamics.loss.derivative_by_rules)}\n"
    decay = dynamics.decay / setting.stretch**2
    direction = "gradient(t)" if decay == 0 else f"(gradient(t) + {write(decay)} * weights(t))"
    yield f"def step(t):\n    return -{write(symbols.stepsize)} * {direction}"


def _definitions(used: list[Basic], values: Mapping[Basic, Basic], write: "_MpmathPrinter") -> Iterator[str]:
    """The source of each symbol. A definition has more parts than any that it mentions, so it comes after them."""
    for symbol in sorted((s for s in used if isinstance(s, sympy.Symbol) and s != TIME), key=lambda s: len(parts(s))):
        name = write.name(symbol)
        if symbol in (symbols.gamma, symbols.max_margin):
            yield f"# {name} is {symbol.meaning}."
        if isinstance(symbol, Observable):
            meaning = OBSERVABLES[symbol].format(theta=write(symbols.theta) if symbol == symbols.f_shrunk else "")
        elif isinstance(value := values.get(symbol), Enclosed):
            yield f"# {name} is at most {write(value.high)}, and the claim fails wherever between these it lies."
            meaning = write(value.low)
        elif symbol in values:
            meaning = write(values[symbol])
        else:
            meaning = write(symbol.definition)
        if name.endswith(")"):
            yield f"\n@cache\ndef {name}:\n    return {meaning}\n"
        else:
            yield f"{name} = {meaning}" if meaning.startswith("mpf(") else f"{name} = mpf({meaning})"


def _statements(claim: Claim, write: "_MpmathPrinter") -> Iterator[str]:
    if claim.assumptions:
        names = ", ".join(credited(assumption, [claim]) for assumption in claim.assumptions)
        yield f"print({f'Premises {names} concern all z and the data; gdverify replay proves them.'!a})"
    for premise in claim.premises:
        name = premise.name if premise.is_unnamed else premise.label
        yield f"print({f'Premise {name} is'!a}, {write.condition(premise.condition)})"
    for conclusion in claim.conclusions:
        label = ascii(unparse(conclusion))
        call = f"{write(conclusion.lhs)}, {write(conclusion.rhs)}"
        holds = _MpmathPrinter()(conclusion.func(*sympy.symbols("LEFT RIGHT"), evaluate=False))
        if by_sample(conclusion):
            yield f"for i in SAMPLES:\n    LEFT, RIGHT = {call}"
            yield f"    show(f'Sample {{i}}: ' + {label}, LEFT, RIGHT, {holds})"
        else:
            yield f"LEFT, RIGHT = {call}\nshow({label}, LEFT, RIGHT, {holds})"


class _MpmathPrinter:
    """Writes expressions as Python source, and gives each symbol a name that nothing else has.

    `taken` are the names that the program around the expressions uses. `fixed` symbols have one value. `rate` is the
    stepsize's formula, if it has one.
    """

    def __init__(self, taken: Iterable[str] = (), fixed: Iterable[Basic] = (), rate: Basic | None = None) -> None:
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

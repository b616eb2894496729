"""Formulas as text that reads back (`unparse`), for a sentence (`readable`), and typeset (`latex`).

The first two have a printer of their own, since sympy's evaluate as they go, and would print x/x or 0*log(x) as
something else.
"""

import logging
import re
from enum import IntEnum
from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, S
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE

from bounds.errors import InputError
from bounds.symbols import symbolic
from bounds.symbols.functions import Named, expm1, log1p, said_whole
from bounds.symbols.operators import (
    always,
    change,
    every_sample,
    first,
    reached,
    sample_max,
    sample_mean,
    sample_min,
    total,
    with_folds_quantified,
)
from bounds.symbols.quantity import Quantity
from bounds.symbols.symbolic import SymbolicOperator, after, block, d_phi, norm, phi
from bounds.text import raised

_RANGES = {"i": "sample i", "j": "neuron j", "ij": "sample i and neuron j"}
FOR_EVERY = {
    "": "",
    "i": r" \text{ for every sample } i",
    "j": r" \text{ for every neuron } j",
    "ij": r" \text{ for every sample } i \text{ and neuron } j",
}
"""The quantifier that follows a formula in LaTeX, by its free indices."""

_NAMES = {sympy.Abs: "abs", sympy.Min: "min", sympy.Max: "max", sympy.ceiling: "ceil"}

_SIGNS = {" <= ": " ≤ ", " >= ": " ≥ ", " == ": " = ", " != ": " ≠ ", "-": "−"}
_SCRIPTS = {"_" + a: b for a, b in zip("0123ijst", "₀₁₂₃ᵢⱼₛₜ", strict=True)}
_SCRIPTS |= {"^" + a: b for a, b in zip("2abc", "²ᵃᵇᶜ", strict=True)}
_WORD = re.compile(r"[A-Za-z]{2}|[_^]")

_IN_A_SENTENCE = {symbolic.inner: "⟨%s, %s⟩", norm: "‖%s‖", phi: "φ(%s)", d_phi: "φ′(%s)"}

_TEMPLATES = {
    sample_mean: r"\operatorname{mean}_i\left[%s\right]",
    sample_min: r"\min_i\left[%s\right]",
    sample_max: r"\max_i\left[%s\right]",
    total: r"\sum_{\text{earlier steps}}\left[%s\right]",
    reached: r"\left(%s\right) \text{ at some step so far}",
    always: r"\left(%s\right) \text{ at every earlier step}",
    sympy.Not: r"\text{not } \left[%s\right]",
    expm1: r"\left(e^{%s} - 1\right)",
    log1p: r"\log\left(1 + %s\right)",
}


def unparse(expr: Basic) -> str:
    """Text that `parse` reads back to an equal expression.

    >>> from bounds.formula import parse
    >>> unparse(parse("0 * ln(x) ≤ x/x"))
    '0*log(x) <= x/x'
    """
    has_own_e = any(symbol.name == "e" for symbol in expr.atoms(sympy.Symbol))
    return TextPrinter("exp(1)" if has_own_e else "e").text(expr)


def worded(expr: Basic) -> str:
    """A formula as a reader is shown it: its text with the quantifiers in it, or that a number is whole."""
    whole = said_whole(expr)
    return unparse(with_folds_quantified(expr)) if whole is None else f"{unparse(whole)} is whole"


@lru_cache(maxsize=1024)
def readable(expr: Basic) -> str:
    """A formula as a reader expects it. Unlike `unparse`, it is not meant to be read back.

    >>> from bounds.formula import parse
    >>> readable(parse("2*eta*abs(x) <= sqrt(gamma^2 - 1)/(3*n)"))
    '2η|x| ≤ √(γ² − 1)/(3n)'
    """
    text = _SentencePrinter("e").text(with_folds_quantified(expr))
    for typed, printed in _SIGNS.items():
        text = text.replace(typed, printed)
    return text


def latex(expr: Basic) -> str:
    return str(_LatexPrinter().doprint(with_folds_quantified(expr)))


class Binds(IntEnum):
    """How tightly a piece of text holds together."""

    OR, AND, NOT, RELATION, SUM, PRODUCT, POWER, ATOM = range(8)


class TextPrinter:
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
                return f"{self.text(expr.args[0], Binds.RELATION)} for every {_RANGES[expr.binds]}", Binds.OR
            case sympy.Tuple():
                return self._arguments(expr), Binds.ATOM
            case sympy.core.function.Application():
                return _NAMES.get(type(expr), type(expr).__name__) + self._arguments(expr), Binds.ATOM
        raise InputError(f"{expr} cannot be written as a formula, which holds only finite real numbers and functions.")

    def _arguments(self, expr: Basic) -> str:
        return f"({', '.join(map(self.text, expr.args))})"

    def _sum(self, terms: tuple[Expr, ...]) -> str:
        written = [(self.text(term, Binds.PRODUCT), bool(term.is_Rational)) for term in terms]
        head, *rest = (text for text, _ in sorted(written, key=lambda term: (term[0].startswith("-"), term[1])))
        return head + "".join(f" - {text[1:]}" if text.startswith("-") else f" + {text}" for text in rest)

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


class _SentencePrinter(TextPrinter):
    """Writes an expression in the symbols with which it is typeset: η̃L ≤ 1/(2ρ²)."""

    def _write(self, expr: Basic) -> tuple[str, Binds]:
        if (whole := said_whole(expr)) is not None:
            return f"{self.text(whole)} ∈ ℤ", Binds.RELATION
        if isinstance(expr, sympy.Symbol):
            return _as_text(latex(expr)) or expr.name, Binds.ATOM
        if isinstance(expr, Named):
            return _as_text(expr.latex) + self._arguments(expr), Binds.ATOM
        if isinstance(expr, sympy.Abs):
            return f"|{self.text(expr.args[0])}|", Binds.ATOM
        if type(expr) in _IN_A_SENTENCE:
            return _IN_A_SENTENCE[type(expr)] % tuple(map(self.text, expr.args)), Binds.ATOM
        if isinstance(expr, after):
            return f"{self.text(expr.args[0], Binds.ATOM)}⁺", Binds.POWER
        if isinstance(expr, change):
            return f"Δ{self.text(expr.args[0], Binds.ATOM)}", Binds.POWER
        return ("π", Binds.ATOM) if expr is S.Pi else super()._write(expr)

    def _joined(self, factors: list[str]) -> str:
        """Factors side by side, with a dot between any that would run into one word or number."""
        text = ""
        for before, factor in zip(["", *factors], factors, strict=False):
            runs_on = not before.isdigit() and (_WORD.search(before) or _WORD.match(factor))
            text += ("·" if before and (runs_on or factor[0].isdigit()) else "") + factor
        return text

    def _power(self, base: Expr, exponent: Expr) -> tuple[str, Binds]:
        if exponent is S.Half:
            return f"√({self.text(base)})", Binds.ATOM
        inner = self.text(base, Binds.ATOM)
        power = raised(int(exponent)) if exponent.is_Integer else f"^{self.text(exponent, Binds.ATOM)}"
        return (f"({inner})" if base.is_Symbol and "^" in latex(base) else inner) + power, Binds.POWER


@lru_cache(maxsize=1024)
def _as_text(symbol: str) -> str:
    """A symbol's LaTeX as plain text, or "" if it cannot be read."""
    if symbol.isalnum():
        return symbol
    from pylatexenc.latex2text import LatexNodes2Text

    plain = symbol.replace(r"\|", "‖").replace(r"\operatorname", r"\mathrm").replace("'", "′")
    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    try:
        text = str(LatexNodes2Text().latex_to_text(plain, tolerant_parsing=False))
    except Exception:  # The converter's errors share no base class, and a user's symbol may hold any LaTeX.
        return ""
    if re.search(r"%(s|\()", text):  # A macro lacked its arguments, and left its template.
        return ""
    text = text.strip().replace(" ⟩", "⟩").replace("ϕ", "φ")
    return re.sub(r"[_^][^\W_](?![^\W_]|,)", lambda script: _SCRIPTS.get(script[0], script[0]), text)


class _LatexPrinter(LatexPrinter):
    """sympy's LaTeX printer, with the notation of our quantities, functions and operators."""

    def _print(self, expr: Any, **options: Any) -> str:
        text = self._ours(expr)
        if text is None:
            return str(super()._print(expr, **options))
        base = text if isinstance(expr, norm) else rf"\left({text}\right)"
        return f"{base}^{{{options['exp']}}}" if options.get("exp") else text

    def _ours(self, expr: Any) -> str | None:
        if isinstance(expr, Quantity):
            return expr.latex
        if isinstance(expr, sympy.Piecewise):  # sympy cannot print a power of one.
            return str(self._print_Piecewise(expr))
        if (whole := said_whole(expr)) is not None:
            return rf"{self._print(whole)} \in \mathbb{{Z}}"
        if type(expr) in _TEMPLATES:
            return _TEMPLATES[type(expr)] % self._print(expr.args[0])
        if isinstance(expr, every_sample):
            inner = self._print(expr.args[0])
            return (inner if expr.args[0].is_Relational else rf"\left({inner}\right)") + FOR_EVERY[expr.binds]
        if isinstance(expr, after | block) and expr.args[0].is_Symbol:
            symbol = self._print(expr.args[0])
            if isinstance(expr, after) or "}_" not in symbol:  # TeX refuses a second subscript on w̄*.
                return "{" + symbol + ("}^{+}" if isinstance(expr, after) else "}_j")
        if isinstance(expr, SymbolicOperator):
            return expr.template % tuple(map(self._print, expr.args))
        if isinstance(expr, Named):
            return rf"{expr.latex}\left({self._print(expr.args[0])}\right)"
        if isinstance(expr, change):
            inner = self._print(expr.args[0])
            return rf"\Delta {inner}" if expr.args[0].is_Symbol else rf"\Delta\left[{inner}\right]"
        if isinstance(expr, first):
            condition, value = map(self._print, expr.args)
            when = (
                r"\text{ at step } 0"
                if expr.args[0] is sympy.true
                else rf"\text{{ at the first step with }} {condition}"
            )
            return rf"\left[{value} {when}\right]"
        if isinstance(expr, sympy.Pow) and isinstance(expr.base, Quantity) and "^" in expr.base.latex and expr.exp > 1:
            return rf"\left({expr.base.latex}\right)^{{{self._print(expr.exp)}}}"
        return None

    def _print_Symbol(self, expr: sympy.Symbol, style: str = "plain") -> str:
        """A name, in which words may be signs: wstar, x_t_plus_1, beta_tilde. Any other word is set upright."""
        if accented := re.fullmatch(r"([A-Za-z]+)_(tilde|bar|hat)(_\w+)?", expr.name):
            return self._print_Symbol(sympy.Symbol("".join(filter(None, accented.groups()))), style)
        if starred := re.fullmatch(r"([A-Za-z]+)star(_\w+)?", expr.name):
            return "{" + self._print(sympy.Symbol(starred[1] + (starred[2] or ""))) + "}^{*}"
        text = str(super()._print_Symbol(expr, style)).replace(" plus ", "+").replace(" minus ", "-")
        return re.sub(r"^[A-Za-z]{2,}", r"\\mathrm{\g<0>}", text)

    def _as_ordered_terms(self, expr: sympy.Add, order: object = None) -> list[Basic]:
        """The terms of a sum, with the negative ones last.

        The paper writes 1 − η̃L where sympy would write −η̃L + 1.
        """
        about_descent = any(isinstance(symbol, Quantity) for symbol in expr.free_symbols)
        terms = super()._as_ordered_terms(expr)
        return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), about_descent and not term.is_number))

    def _print_And(self, expr: sympy.And) -> str:
        return r" \text{ and } ".join(self._joined(part, strict=True) for part in expr.args)

    def _print_Or(self, expr: sympy.Or) -> str:
        return r" \text{ or } ".join(self._joined(part, strict=False) for part in expr.args)

    def _joined(self, part: Basic, strict: bool) -> str:
        if isinstance(part, every_sample):
            return rf"\left({self._print(part)}\right)"
        return str(self.parenthesize(part, PRECEDENCE["And"], strict=strict))

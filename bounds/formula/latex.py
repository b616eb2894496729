"""Formulas typeset in LaTeX."""

import re
from typing import Any

import sympy
from sympy import Basic
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE

from bounds.symbols.functions import Named, expm1, log1p, said_whole
from bounds.symbols.operators import always, change, first, reached, sample_max, sample_mean, sample_min, total
from bounds.symbols.quantity import Quantity
from bounds.symbols.samples import every_sample, with_folds_quantified
from bounds.symbols.symbolic import SymbolicOperator, after, block, norm

FOR_EVERY_SAMPLE = r" \text{ for every sample } i"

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


class _Printer(LatexPrinter):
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
        if (whole := said_whole(expr)) is not None:
            return rf"{self._print(whole)} \in \mathbb{{Z}}"
        if type(expr) in _TEMPLATES:
            return _TEMPLATES[type(expr)] % self._print(expr.args[0])
        if isinstance(expr, every_sample):
            inner = self._print(expr.args[0])
            return (inner if expr.args[0].is_Relational else rf"\left({inner}\right)") + FOR_EVERY_SAMPLE
        if isinstance(expr, after | block) and expr.args[0].is_Symbol:
            return "{" + self._print(expr.args[0]) + ("}^{+}" if isinstance(expr, after) else "}_j")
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


def latex(expr: Basic) -> str:
    return str(_Printer().doprint(with_folds_quantified(expr)))

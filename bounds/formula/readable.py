"""Formulas for a sentence, in the symbols with which they are typeset: η̃L ≤ 1/(2ρ²)."""

import re
from functools import lru_cache

import sympy
from sympy import Basic, Expr, S

from bounds.formula.latex import latex
from bounds.formula.printer import Binds, Writer
from bounds.symbols.functions import Named, said_whole
from bounds.symbols.operators import change
from bounds.symbols.samples import with_folds_quantified
from bounds.text import raised

_SIGNS = {" <= ": " ≤ ", " >= ": " ≥ ", " == ": " = ", " != ": " ≠ ", "-": "−"}
_SCRIPTS = {"_" + a: b for a, b in zip("0123ijst", "₀₁₂₃ᵢⱼₛₜ", strict=True)} | {
    "^2": "²",
    "^a": "ᵃ",
    "^b": "ᵇ",
    "^c": "ᶜ",
}
_WORD = re.compile(r"[A-Za-z]{2}|[_^]")


@lru_cache(maxsize=1024)
def readable(expr: Basic) -> str:
    """A formula as a reader expects it. Unlike `unparse`, it is not meant to be read back.

    >>> from bounds.formula import parse
    >>> readable(parse("2*eta*abs(x) <= sqrt(gamma^2 - 1)/(3*n)"))
    '2η|x| ≤ √(γ² − 1)/(3n)'
    """
    text = _Readable("e").text(with_folds_quantified(expr))
    for typed, printed in _SIGNS.items():
        text = text.replace(typed, printed)
    return text


class _Readable(Writer):
    def _write(self, expr: Basic) -> tuple[str, Binds]:
        if (whole := said_whole(expr)) is not None:
            return f"{self.text(whole)} ∈ ℤ", Binds.RELATION
        if isinstance(expr, sympy.Symbol):
            return _as_text(latex(expr)) or expr.name, Binds.ATOM
        if isinstance(expr, Named):
            return _as_text(expr.latex) + self._arguments(expr), Binds.ATOM
        if isinstance(expr, sympy.Abs):
            return f"|{self.text(expr.args[0])}|", Binds.ATOM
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
    if symbol.isalnum():
        return symbol
    from pylatexenc.latex2text import LatexNodes2Text

    plain = symbol.replace(r"\|", "‖").replace(r"\operatorname", r"\mathrm").replace("'", "′")
    text = str(LatexNodes2Text().latex_to_text(plain)).strip().replace(" ⟩", "⟩").replace("ϕ", "φ")
    return re.sub(r"[_^][^\W_](?![^\W_]|,)", lambda script: _SCRIPTS.get(script[0], script[0]), text)

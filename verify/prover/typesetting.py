"""The kernel's terms as formulas, in plain text and in LaTeX."""

from collections.abc import Iterable
from fractions import Fraction

from flint import fmpq
from sympy import Basic, Symbol

from bounds.formula.printer import latex
from verify.prover.kernel.integers import DOWN, Rounding
from verify.prover.kernel.terms import Atom, Exponent, Monomial, Term, product, total
from verify.results.result import Formula

_SIGNS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "→": r"\to", "·": r"\cdot", "+∞": r"+\infty", "−∞": r"-\infty"}
_SIGNS |= {"∈": r"\in", "ℤ": r"\mathbb{Z}"}
_PLACES = {"pi": 1, "variable": 2, "exp": 3, "base": 4}
_FUNCTIONS = {"atan": r"\arctan", "asin": r"\arcsin", "erf": r"\operatorname{erf}"}


class Typesetter:
    """Writes terms, each variable as the claim writes the symbol of that name."""

    def __init__(self, parts: Iterable[Basic]) -> None:
        self._names = {"pi": r"\pi", **{part.name: latex(part) for part in parts if isinstance(part, Symbol)}}

    def __call__(self, *pieces: Term | Formula | str) -> Formula:
        """One formula, from terms and the signs between them."""
        texts, typeset = zip(*map(self._piece, pieces), strict=True)
        return Formula(" ".join(texts), " ".join(typeset))

    def factor(self, term: Term) -> Formula:
        """A term as a factor of a product, in brackets if it needs them."""
        formula = self(term)
        return formula if term.sole or (term.rational or 0) > 0 else _bracketed(formula)

    def square(self, weight: Term, root: Term) -> Formula:
        """The product of a weight and a square, not multiplied out."""
        base = _bracketed(self(root))
        square = Formula(f"{base.text}^2", f"{base.latex}^{{2}}")
        return square if weight.rational == 1 else self(self.factor(weight), "·", square)

    def tangent(self, angle: Term) -> Formula:
        """The tangent of an angle, for which the kernel has no term."""
        inside = _bracketed(self(angle))
        return Formula(f"tan{inside.text}", rf"\tan{inside.latex}")

    def rounded(self, rounding: Rounding) -> Formula:
        """The floor or the ceiling of a term, for which the kernel has no term either."""
        inside, name = self(rounding.term), "floor" if rounding.way == DOWN else "ceil"
        return Formula(f"{name}({inside.text})", rf"\left\l{name} {inside.latex} \right\r{name}")

    def _piece(self, piece: Term | Formula | str) -> Formula:
        if isinstance(piece, Term):
            return Formula(piece.text.replace("**", "^").replace("exp(1)", "e"), self._sum(piece))
        return piece if isinstance(piece, Formula) else Formula(piece, _SIGNS.get(piece, piece))

    def _sum(self, term: Term) -> str:
        ordered = sorted(term.parts.items(), key=lambda part: (part[1] < 0, not part[0]))
        signed = (f"{'-' if c < 0 else '+'} {self._product(monomial, abs(c))}" for monomial, c in ordered)
        return " ".join(signed).removeprefix("+ ") or "0"

    def _product(self, monomial: Monomial, size: fmpq) -> str:
        powers = sorted((power for power in monomial if power[0].kind != "exp"), key=_place)
        exponent = total(a.argument * e for a, e in monomial if a.kind == "exp")
        above = [(_place(power), self._power(*power)) for power in powers if power[1] > 0]
        if exponent.parts:
            above.append((_PLACES["exp"], "e" if exponent.rational == 1 else f"e^{{{self._exponent(exponent)}}}"))
        top = [str(size.p)] * (size.p != 1) + [text for _, text in sorted(above, key=lambda factor: factor[0])]
        below = [(a, -e) for a, e in powers if e < 0]
        if size.q == 1 and len(below) == 1:
            bottom = [self._sum(product(below)) if below[0][1] == 1 else self._power(*below[0])]
        else:
            bottom = [str(size.q)] * (size.q != 1) + [self._power(*power) for power in below]
        return rf"\frac{{{' '.join(top) or 1}}}{{{' '.join(bottom)}}}" if bottom else " ".join(top) or "1"

    def _exponent(self, term: Term) -> str:
        """A term as an exponent, where a slash reads better than a stacked fraction."""
        q = int(term.lead.q)
        if len(term.parts) == 1 and q > 1 and all(e > 0 for _, e in term.powers):
            return f"{self._sum(term * q)}/{q}"
        return self._sum(term)

    def _power(self, a: Atom, e: Exponent) -> str:
        if a.kind in ("variable", "pi"):
            name = self._names.get(a) or latex(Symbol(a))
            inside, base = name, rf"\left({name}\right)" if "^" in name and e != 1 else name
        elif a.kind == "base":
            inside = self._sum(a.argument)
            base = rf"\left({inside}\right)"
        else:
            inside = _FUNCTIONS.get(a.kind, "\\" + a.kind) + rf"\left({self._sum(a.argument)}\right)"
            base = inside if e == 1 else rf"\left({inside}\right)"
        return rf"\sqrt{{{inside}}}" if e == Fraction(1, 2) else base if e == 1 else f"{base}^{{{e}}}"


def _place(power: tuple[Atom, Exponent]) -> int:
    """Where a factor stands in a product: roots of numbers first, and functions last."""
    a = power[0]
    return 0 if a.kind == "base" and not a.argument.atoms else _PLACES.get(a.kind, 5)


def _bracketed(formula: Formula) -> Formula:
    return Formula(f"({formula.text})", rf"\left({formula.latex}\right)")

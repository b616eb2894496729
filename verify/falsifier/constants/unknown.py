"""A claim about descent with one unknown constant, which is taken to be positive."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy
from sympy import Basic

from bounds.claim import Claim, Premise, formulas
from bounds.errors import InputError
from bounds.formula import unparse
from bounds.symbols.operators import FOLDS, Operator
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import with_args
from bounds.text import in_full

INEQUALITIES = (sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt)


@dataclass(frozen=True)
class Unknown:
    """The constant `symbol` of a `claim`, in which it stands in inequalities alone and outside every operator."""

    claim: Claim
    symbol: sympy.Symbol

    @staticmethod
    def of(claim: Claim, name: str) -> "Unknown":
        """The constant of that name, or an InputError that says how to restate the claim."""
        if (symbol := claim.unknown) is None or symbol.name != name:
            has = f"Its unknown is {symbol}" if symbol else f"Write one as sympy.Symbol({name!r}), named like C or c_1"
            raise InputError(f"Claim {claim.id} has no unknown constant {name}. {has}.")
        positive = (sympy.Gt(symbol, 0), sympy.Ge(symbol, 0))
        signs = [premise for premise in claim.premises if getattr(premise.condition, "canonical", None) in positive]
        unknown = Unknown(replace(claim, given=[p for p in claim.given if p not in signs], derivation=None), symbol)
        if fault := next(unknown._faults(), None):
            raise InputError(f"The best {name} of {claim.id} cannot be sought: {fault}.")
        return unknown

    def at(self, value: Fraction) -> Claim:
        """The claim `ID[C=value]`."""
        given = [
            Premise(p.name, self.written(p.condition, value)) if isinstance(p, Premise) else p for p in self.claim.given
        ]
        then = [self.written(conclusion, value) for conclusion in self.claim.conclusions]
        return replace(self.claim, id=f"{self.claim.id}[{self.symbol}={in_full(value)}]", given=given, then=then)

    def written(self, expr: Basic, value: Fraction) -> Basic:
        """An expression with the constant defined as a number."""
        if expr == self.symbol:
            return Defined(self.symbol.name, sympy.Rational(value), sympy.latex(self.symbol))
        if not self.is_in(expr):
            return expr
        if isinstance(expr, Defined):
            return type(expr)(expr.name, self.written(expr.definition, value), expr.latex, expr.meaning)
        return with_args(expr, lambda part: self.written(part, value))

    def is_in(self, expr: Basic) -> bool:
        return self.symbol in parts(expr)

    def _faults(self) -> Iterator[str]:
        for part in filter(self.is_in, self.claim.parts):
            if isinstance(part, (Operator, *FOLDS)):
                yield f"it stands inside {unparse(part)}. Move it outside"
        for condition in (part for formula in formulas(self.claim) for part in sympy.And.make_args(formula)):
            if self.is_in(condition) and not isinstance(condition, INEQUALITIES):
                yield f"it stands in {unparse(condition)}, which is not an inequality"
        for premise in self.claim.premises:
            if premise.condition.free_symbols == {self.symbol}:
                yield f"every positive value is tried, so leave out the premise {unparse(premise.condition)}"
        if not any(map(self.is_in, formulas(self.claim))):
            yield "the claim says nothing of it but its sign"

"""Named functions of one real variable: the stable primitives, and the paper's ℓ, ψ and ι."""

from typing import ClassVar

import sympy
from sympy import Expr, exp, log


class Named(sympy.Function):
    """A function that prints under its own name and means `body`."""

    latex: ClassVar[str]
    meaning: ClassVar[str] = ""

    @staticmethod
    def body(x: Expr) -> Expr:
        raise NotImplementedError

    def fdiff(self, argindex: int = 1) -> Expr:
        x = sympy.Dummy(real=True)
        return self.body(x).diff(x).xreplace({x: self.args[0]})

    def _eval_evalf(self, prec: int) -> Expr | None:
        return self.body(self.args[0])._eval_evalf(prec)


class Primitive(Named):
    """A function whose body overflows or cancels in floats, so each arithmetic has a stable form of it."""


class softplus(Primitive):
    """log(1 + eˣ)."""

    latex = r"\operatorname{softplus}"

    @staticmethod
    def body(x: Expr) -> Expr:
        return log(1 + exp(x))

    def fdiff(self, argindex: int = 1) -> Expr:
        return sigmoid(self.args[0])

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None


class sigmoid(Primitive):
    """σ(x) = 1/(1 + e⁻ˣ)."""

    latex = r"\sigma"
    meaning = "the sigmoid"

    @staticmethod
    def body(x: Expr) -> Expr:
        return 1 / (1 + exp(-x))

    def fdiff(self, argindex: int = 1) -> Expr:
        return sigmoid(self.args[0]) * sigmoid(-self.args[0])

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None


class log1p(Primitive):
    """log(1 + x)."""

    latex = r"\operatorname{log1p}"

    @staticmethod
    def body(x: Expr) -> Expr:
        return log(1 + x)


class expm1(Primitive):
    """eˣ − 1."""

    latex = r"\operatorname{expm1}"

    @staticmethod
    def body(x: Expr) -> Expr:
        return exp(x) - 1


class log2(Named):
    """The logarithm to base 2."""

    latex = r"\log_2"

    @staticmethod
    def body(x: Expr) -> Expr:
        return log(x) / log(2)


class log10(Named):
    """The logarithm to base 10."""

    latex = r"\log_{10}"

    @staticmethod
    def body(x: Expr) -> Expr:
        return log(x) / log(10)


class loss(Named):
    """ℓ, the logistic loss."""

    latex = r"\ell"
    meaning = "the logistic loss"

    @staticmethod
    def body(x: Expr) -> Expr:
        return softplus(-x)


class psi(Named):
    """ψ = −log ℓ."""

    latex = r"\psi"

    @staticmethod
    def body(x: Expr) -> Expr:
        return -log(loss(x))


class iota(Named):
    """ι, the inverse of ψ."""

    latex = r"\iota"
    meaning = "the inverse of −log ℓ"

    @staticmethod
    def body(x: Expr) -> Expr:
        return -log(expm1(exp(-x)))


def _derivative(function: type[Named]) -> type[Named]:
    """A function that prints with a prime, and whose body sympy derives."""
    members = {
        "latex": function.latex + "'",
        "body": staticmethod(lambda x: function(x).fdiff()),
        "__module__": __name__,
    }
    return type(f"d_{function.__name__}", (Named,), members)


d_loss, d_psi, d_iota = _derivative(loss), _derivative(psi), _derivative(iota)


PROVER_ONLY = (sympy.sinh, sympy.cosh, sympy.tan, sympy.asin, sympy.acos, log2, log10, sympy.floor, sympy.ceiling)
"""The functions that may stand in a claim in real variables, but not in one about descent."""


def is_whole(expr: Expr) -> sympy.Eq:
    """The condition that a number is whole."""
    return sympy.Eq(sympy.floor(expr, evaluate=False), expr, evaluate=False)


def said_whole(condition: sympy.Basic) -> Expr | None:
    """The number of which the condition is `is_whole`, if it is that."""
    if isinstance(condition, sympy.Eq) and isinstance(condition.lhs, sympy.floor):
        return condition.rhs if condition.lhs.args[0] == condition.rhs else None
    return None


def in_primitives(expr: sympy.Basic) -> sympy.Basic:
    """Write out every named function but the primitives."""
    return expr.replace(
        lambda e: isinstance(e, Named) and not isinstance(e, Primitive), lambda e: in_primitives(e.body(*e.args))
    )


def in_exp_and_log(expr: sympy.Basic) -> sympy.Basic:
    """Write out every named function."""
    return expr.replace(lambda e: isinstance(e, Named), lambda e: in_exp_and_log(e.body(*e.args)))


def stabilised(expr: sympy.Basic) -> sympy.Basic:
    """Recognise log(1 + eᵃ) and 1/(1 + eᵃ), which overflow as they are written."""

    def exponent(e: sympy.Basic) -> Expr | None:
        rest = e - 1 if isinstance(e, sympy.Add) else None
        return rest.args[0] if isinstance(rest, exp) else None

    def rewrite(e: sympy.Basic) -> sympy.Basic:
        if isinstance(e, log) and (a := exponent(e.args[0])) is not None:
            return softplus(a)
        if isinstance(e, log1p) and isinstance(e.args[0], exp):
            return softplus(e.args[0].args[0])
        if isinstance(e, sympy.Pow) and e.exp.is_negative and (a := exponent(e.base)) is not None:
            return sigmoid(-a) ** -e.exp
        return e

    return sympy.bottom_up(expr, rewrite)

"""Examples 2.1 and 3.1: the constants of each activation, over all z and every c and h."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import Abs, Expr, Piecewise, Symbol, symbols

from bounds.activations import (
    GELU,
    HALF,
    SILU,
    SOFTPLUS,
    Activation,
    huber,
    leaky,
    leaky_huber,
    leaky_sigmoid,
    leaky_tanh,
    z,
)
from bounds.claim import Claim, Provenance, chain
from bounds.formula import parse
from bounds.symbols.functions import sigmoid
from bounds.symbols.quantity import Defined

c, h, x = symbols("c h x", real=True)
_DOMAIN = {c: [c >= HALF, c < 1], h: [h > 0]}
_PAGES = {"ex-2.1": 4, "ex-3.1": 6}
_USUAL_GELU = "The paper prints erf(1 + z/√2) for 1 + erf(z/√2). We take the usual GELU, as its proof does."


class _AtPoint(Defined):
    """The value of a function. It is typeset after a plain variable, as in zφ′(z)."""

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 2, 1, cls.__name__


def size(expr: Expr) -> Expr:
    return Abs(expr, evaluate=False)


def value_of(expr: Expr) -> Defined:
    return Defined("phi", expr, r"\phi(z)", "the activation φ at z")


def slope_of(expr: Expr, at: Symbol = z) -> Defined:
    name = "d_phi" if at == z else f"d_phi_{at}"
    return _AtPoint(name, expr.diff(z).xreplace({z: at}), rf"\phi'({at})", f"the slope φ′ at {at}")


def curvature_of(expr: Expr) -> Defined:
    return Defined("dd_phi", expr.diff(z).diff(z), r"\phi''(z)", "the curvature φ″ at z")


def _cells(example: str, phi: Activation) -> Iterator[Claim]:
    """One claim for each constant that the paper gives the activation."""
    assert phi.paper
    alpha, slope, beta, kappa = phi.paper.alpha, phi.paper.slope, phi.paper.beta, phi.paper.kappa
    value, d_phi = value_of(phi.expr), slope_of(phi.expr)

    def cell(name: str, title: str, small: Expr, large: Expr) -> Claim:
        given = [condition for symbol, domain in _DOMAIN.items() if phi.expr.has(symbol) for condition in domain]
        return Claim(
            f"{example}/{phi.name}-{name}",
            f"{title} ({phi.name})",
            given=given,
            then=chain(small, large),
            provenance=Provenance.PRINTED,
            page=_PAGES[example],
            about=[value],
            note=_USUAL_GELU * ("gelu" in phi.name),
        )

    if alpha is None:
        yield cell("rho", "The slope is bounded", size(d_phi), slope)
    else:
        yield cell("alpha", "The slope is at least α", alpha, d_phi)
        yield cell("slope", "The slope is at most 1", d_phi, 1)
    if phi.expr.has(Piecewise):  # φ″ is missing at the joins, and would not show a jump of φ′ there.
        yield cell("beta", "The slope is Lipschitz", size(d_phi - slope_of(phi.expr, x)), beta * size(z - x))
    else:
        yield cell("beta", "The slope is Lipschitz", size(curvature_of(phi.expr)), beta)
    yield cell("kappa", "The activation is nearly homogeneous", size(value - z * d_phi), kappa)


def _erratum(true: Claim, printed: Claim, **words: Any) -> tuple[Claim, Claim]:
    """The inequality that the paper prints, and its repair."""
    repair = replace(true, id=f"{true.id}-repaired", provenance=Provenance.EXPLICIT, page=None)
    return replace(printed, repair=repair.id, **words), repair


def _gelu() -> Iterator[Claim]:
    rho, beta, kappa = _cells("ex-2.1", GELU)
    yield from (rho, beta)
    yield from _erratum(
        kappa,
        replace(kappa, then=chain(kappa.conclusions[0].lhs, parse("exp(-1/2)/sqrt(2*pi)"))),
        slip="The κ of GELU is too small.",
        note="The printed κ is the error at z = 1. The error is largest at z = √2, where it is 2/(e√(2π)). "
        + _USUAL_GELU,
    )


def _leaky_sigmoid() -> Iterator[Claim]:
    alpha, slope, beta, kappa = _cells("ex-3.1", leaky_sigmoid(c))
    mended = c * z + (1 - c) * sigmoid(z)
    yield alpha
    yield from _erratum(
        replace(slope, then=chain(slope_of(mended), 1), about=[value_of(mended)], note="It has 1 − c in place of c."),
        slope,
        slip="The leaky sigmoid's slope can exceed 1.",
        note="φ′(0) = 5c/4, which passes 1 when c > 4/5. The repair puts 1 − c on the sigmoid.",
    )
    yield from (beta, kappa)


CLAIMS = (
    *_gelu(),
    *_cells("ex-2.1", SOFTPLUS),
    *_cells("ex-2.1", SILU),
    *_cells("ex-2.1", huber(h)),
    *_cells("ex-3.1", leaky(GELU, c)),
    *_cells("ex-3.1", leaky(SOFTPLUS, c)),
    *_cells("ex-3.1", leaky(SILU, c)),
    *_cells("ex-3.1", leaky_huber(c, h)),
    *_cells("ex-3.1", leaky_tanh(c)),
    *_leaky_sigmoid(),
)

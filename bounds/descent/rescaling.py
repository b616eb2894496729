"""The change of variables of the paper's Appendix D.

Descent on b·f with weights w and stepsize η̃ takes the steps of the *rescaled* network, which has the activation
bφ(z/b), the weights bw and the stepsize b²η̃. The paper's claims are about that one, as they ask for φ′ ≤ 1.
"""

from sympy import Basic, Expr, Mul

from bounds.descent import vocabulary as symbols
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import with_args

DEGREES = {
    **dict.fromkeys((symbols.stepsize, symbols.eta), 2),
    **dict.fromkeys((symbols.r, symbols.align), 1),
    **dict.fromkeys((symbols.grad_norm, symbols.pull, symbols.f_gradient, symbols.f_gradient_shift), -1),
    **dict.fromkeys((symbols.rho, symbols.alpha, symbols.slope, symbols.slope_at_zero), -1),
    **dict.fromkeys((symbols.beta, symbols.beta_tilde), -2),
}
"""The power of b by which rescaling multiplies each quantity that it changes."""


def rescaled(expr: Basic, factor: Expr) -> Basic:
    """A formula whose value is the one that this has in the network whose weights are `factor` times as large."""
    if expr in DEGREES:
        return Mul(factor ** DEGREES[expr], expr, evaluate=False)
    if DEGREES.keys().isdisjoint(parts(expr)):
        return expr
    if isinstance(expr, Defined):
        return rescaled(expr.definition, factor)
    return with_args(expr, lambda part: rescaled(part, factor))

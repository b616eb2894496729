"""The quantities of any run of gradient descent, in which claims are written.

A network with scale b counts as one with the activation bφ. Only the paper's claims see it after the change of
variables in `rescaled`.
"""

from collections.abc import Callable
from typing import Any

from sympy import Basic, Expr, Mul, Rational, exp

from bounds.symbols.functions import loss, sigmoid
from bounds.symbols.operators import initial, sample_mean, sample_min, total
from bounds.symbols.quantity import Constant, Defined, Free, Observable, parts, published
from bounds.symbols.symbolic import WeightVector, at_weights, d_phi, f_at, grad_f_at, grad_L_at, phi
from bounds.symbols.unevaluated import node, with_args


def _by_sample(measure: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The same measure, taken on a block of samples at a time where there are many."""
    return lambda at: at.by_sample(measure)


# The problem

t = Constant("t", "t", "the step")
TIME = t
"""The step, for code in which `t` is a number."""
n = Constant("n", "n", "the number of samples")
m = Constant("m", "m", "the width")
b = Constant("b", "b", "the scale of the network")
stepsize = Constant("stepsize", r"\tilde{\eta}", "the stepsize")
eta = Constant("eta", r"\eta", "the stepsize divided by the width")
gamma = Constant("gamma", r"\gamma", "any margin of the data along w*, which need not be the largest")
max_margin = Constant("max_margin", r"\gamma_{\max}", "the largest margin of the data along any unit vector")
rho = Constant("rho", r"\rho", "a bound on ‖∇f‖")
beta = Constant("beta", r"\beta", "a Lipschitz constant of ∇f")
kappa = Constant("kappa", r"\kappa", "a bound on the homogeneity error")
alpha = Constant("alpha", r"\alpha", "a lower bound on φ′")
slope = Constant("slope", "C", "an upper bound on |φ′|")
beta_tilde = Constant("beta_tilde", r"\tilde{\beta}", "a Lipschitz constant of φ′")
slope_at_zero = Constant("slope_at_zero", r"\left|\phi'(0)\right|", "the size of the activation's slope at 0")
f_zero = Constant("f_zero", "f_0", "the output at w = 0")
theta = Free("theta", Rational(1, 2), r"\theta", "any factor in (0, 1]")

# Each sample, at one iterate

y = Observable("y", lambda at: at.model.y, "y_i", "the label")
f = Observable("f", lambda at: at.outputs, "f_i", "the output f(w; x_i)")
f_shrunk = Observable(
    "f_shrunk", _by_sample(lambda at: at.outputs_at(at.value(theta))), r"f_i(\theta w)", "the output at θw"
)
f_gradient = Observable(
    "f_gradient",
    _by_sample(lambda at: at.output_gradient_norm(at.slopes)),
    r"\|\nabla f_i\|",
    "the norm of the output's gradient",
)
f_gradient_shift = Observable(
    "f_gradient_shift",
    _by_sample(lambda at: at.output_gradient_norm(at.slope_steps)),
    r"\|\Delta \nabla f_i\|",
    "how far one step moves the output's gradient",
)
f_radial = Observable(
    "f_radial",
    _by_sample(lambda at: at.over_neurons(at.slopes * at.z)),
    r"\langle \nabla f_i, w \rangle",
    "the output's derivative along w",
)
f_along_step = Observable(
    "f_along_step",
    _by_sample(lambda at: at.over_neurons(at.slopes * at.z_step)),
    r"\langle \nabla f_i, \Delta w \rangle",
    "the output's derivative along the step",
)
f_gradient_shift.uses_step = f_along_step.uses_step = True
for _each in (y, f, f_shrunk, f_gradient, f_gradient_shift, f_radial, f_along_step):
    _each.is_by_sample = True
q_i = Defined("q_i", y * f, "q_i", "the margin of a sample")

# One iterate

L = Defined("L", sample_mean(loss(q_i)), "L", "the risk")
G = Defined("G", sample_mean(sigmoid(-q_i)), "G", "the gradient potential")
F = Defined("F", sample_mean(exp(-q_i)), "F", "the exponential risk")
q = Defined("q", sample_min(q_i), "q", "the least margin")
r = Observable("r", lambda at: at.norm(at.w), "r", "the norm of the weights")
v = Defined("v", sample_mean(sigmoid(-q_i) * y * f_radial), "v", "the rate −⟨∇L, w⟩ at which descent moves along w")
grad_norm = Observable("grad_norm", lambda at: at.norm(at.gradient), r"\|\nabla L\|", "the norm of the risk's gradient")
align = Observable(
    "align",
    lambda at: at.inner(at.w, at.comparator),
    r"\langle w, \bar{w}_* \rangle",
    "how far w reaches along w̄*, which stacks a_j w*",
)
pull = Observable(
    "pull",
    lambda at: -at.inner(at.gradient, at.comparator),
    r"\langle -\nabla L, \bar{w}_* \rangle",
    "the rate at which descent moves along w̄*",
)
margin = Defined("margin", q / r, r"\bar{\gamma}", "the normalized margin")
mu_squared = Defined("mu_squared", grad_norm**2 - v**2 / r**2, r"\|\mu\|^2", "the part of ‖∇L‖² orthogonal to w")

# The run so far

r_0 = Defined("r_0", initial(r), r"\|w_0\|", "the norm of the start")
L_0 = Defined("L_0", initial(L), "L_0", "the risk at the start")
progress = Defined("progress", align - initial(align), r"\langle w - w_0, \bar{w}_* \rangle")
mean_L = Defined("mean_L", total(L) / t, r"\bar{L}", "the mean risk over steps 0 to t − 1")
mean_G = Defined("mean_G", total(G) / t, r"\bar{G}", "the mean gradient potential over steps 0 to t − 1")

QUANTITIES = published(globals())
"""The quantities above, by name."""

# The change of variables of the paper's Appendix D

_DEGREES = {
    **dict.fromkeys((stepsize, eta), 2),
    **dict.fromkeys((r, align, WeightVector("w"), WeightVector("w_0")), 1),
    **dict.fromkeys((grad_norm, pull, f_gradient, f_gradient_shift), -1),
    **dict.fromkeys((rho, alpha, slope, slope_at_zero), -1),
    **dict.fromkeys((beta, beta_tilde), -2),
}
"""The power of b by which rescaling multiplies each quantity that it changes."""

_OF_WEIGHTS = {**dict.fromkeys((phi, f_at, at_weights), 0), **dict.fromkeys((d_phi, grad_f_at, grad_L_at), -1)}
"""The same for each operator whose last argument is weights, or a neuron's input."""


def rescaled(expr: Basic, factor: Expr) -> Basic:
    """A formula whose value is the one that this has in the network whose weights are `factor` times as large.

    Descent on b·f with weights w and stepsize η̃ takes the steps of the *rescaled* network, which has the activation
    bφ(z/b), the weights bw and the stepsize b²η̃. The paper's claims are about that one, as they ask for φ′ ≤ 1.
    """
    if expr in _DEGREES:
        return Mul(factor ** _DEGREES[expr], expr, evaluate=False)
    if type(expr) in _OF_WEIGHTS:
        *others, weights = (rescaled(part, factor) for part in expr.args)
        inside = node(type(expr), [*others, Mul(1 / factor, weights, evaluate=False)])
        return Mul(factor ** _OF_WEIGHTS[type(expr)], inside, evaluate=False)
    if not any(part in _DEGREES or type(part) in _OF_WEIGHTS for part in parts(expr)):
        return expr
    if isinstance(expr, Defined):
        return rescaled(expr.definition, factor)
    return with_args(expr, lambda part: rescaled(part, factor))

"""What the quantities of a run are, in terms of its weights and data. Every derivation trusts this file.

`vocabulary` says how each quantity is measured, and the tests hold the two against each other.
"""

from collections.abc import Collection, Mapping

from sympy import Abs, Basic, Eq, Expr

from bounds.descent import vocabulary as measured
from bounds.descent.vocabulary import (
    L,
    alpha,
    b,
    beta,
    beta_tilde,
    eta,
    f,
    gamma,
    kappa,
    m,
    max_margin,
    n,
    q_i,
    r,
    rho,
    slope,
    stepsize,
    t,
    theta,
    y,
)
from bounds.symbols.functions import is_whole, loss, sigmoid
from bounds.symbols.operators import NEURON, SAMPLE, sample_mean
from bounds.symbols.quantity import Defined, Quantity, published
from bounds.symbols.symbolic import (
    DataVector,
    Symbolic,
    WeightVector,
    after,
    block,
    d_phi,
    f_at,
    grad_f_at,
    grad_L_at,
    inner,
    neuron_mean,
    norm,
    phi,
)

w = WeightVector("w", "w", "the weights")
w_0 = WeightVector("w_0", "w_0", "the start")
origin = WeightVector("origin", "0", "the weights that are all 0")
comparator = WeightVector("comparator", r"\bar{w}_*", "the weights that stack a_j w*")
direction = DataVector("direction", "w_*", "a direction along which the data have the margin γ")
x_i = DataVector("x_i", "x_i", "the point of a sample", brings=SAMPLE)
a_j = Symbolic("a_j", "a_j", "the sign of a neuron", brings=NEURON)

grad_L = Defined("grad_L", grad_L_at(w), r"\nabla L", "the gradient of the risk")
grad_f = Defined("grad_f", grad_f_at(w), r"\nabla f_i", "the gradient of the output")
step = Defined("step", -stepsize * grad_L, r"\Delta w", "the step of gradient descent")
z_ij = Defined("z_ij", inner(x_i, block(w)), "z_{ij}", "the input of neuron j on sample i")
loss_i = Defined("loss_i", loss(q_i), r"\ell_i", "the loss of a sample")
sigma_i = Defined("sigma_i", sigmoid(-q_i), r"\sigma_i", "the value of −ℓ′ at the margin of a sample")

QUANTITIES = published(globals())
"""The quantities above, by name."""

MEANINGS: Mapping[Quantity, Expr] = {
    measured.f: f_at(w),
    measured.f_shrunk: f_at(theta * w),
    measured.f_gradient: norm(grad_f),
    measured.f_gradient_shift: norm(after(grad_f) - grad_f),
    measured.f_radial: inner(grad_f, w),
    measured.f_along_step: inner(grad_f, step),
    measured.r: norm(w),
    measured.grad_norm: norm(grad_L),
    measured.align: inner(w, comparator),
    measured.pull: -inner(grad_L, comparator),
    measured.slope_at_zero: Abs(d_phi(0)),
    measured.f_zero: phi(0) * neuron_mean(a_j),
}
"""The definition of each measured quantity."""

u = WeightVector("u", "u", "any weights")
p = DataVector("p", "p", "any point")

EQUATIONS: Mapping[str, Eq] = {
    "stepsize": Eq(stepsize, m * eta),
    "gradient": Eq(inner(grad_L, u), -sample_mean(sigma_i * y * inner(grad_f, u))),
}
"""The definitions that hold for every predictor."""

# A two-layer network

BLOCKS: Mapping[Expr, Expr] = {grad_f: a_j * d_phi(z_ij) * x_i / m, comparator: a_j * direction}
"""The part of each of these vectors that belongs to neuron j."""

NETWORK_EQUATIONS: Mapping[str, Eq] = {
    "network": Eq(f, neuron_mean(a_j * phi(z_ij))),
    "neuron's gradient": Eq(inner(block(grad_L), p), -sample_mean(sigma_i * y * inner(BLOCKS[grad_f], p))),
}
"""The definitions that hold for a two-layer network."""

# What is true of the vocabulary on every problem

_RANGES: tuple[Basic, ...] = (
    *(condition for count in (n, m) for condition in (count >= 1, is_whole(count))),
    *(constant > 0 for constant in (b, stepsize, eta, gamma, max_margin, alpha, theta)),
    *(size >= 0 for size in (rho, beta, kappa, slope, beta_tilde, t, L, r)),
    theta <= 1,
    alpha <= slope,
)


def ranges_of(quantities: Collection[Basic]) -> list[Basic]:
    """The conditions that these quantities always meet.

    >>> ranges_of([theta, eta])
    [eta > 0, theta > 0, theta <= 1]
    """
    tied = [Eq(stepsize, m * eta, evaluate=False)] if stepsize in quantities and eta in quantities else []
    present = {*quantities, m} if tied else set(quantities)
    return [*(condition for condition in _RANGES if condition.free_symbols <= present), *tied]

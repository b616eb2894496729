"""What claims are written with: quantities, premises, operators and functions."""

from sympy import E, Eq, Max, Min, Piecewise, Rational, atan, cos, erf, exp, log, pi, sin, sqrt, tanh

from bounds.claim import Split, Substitute, chain, equal
from bounds.descent.vocabulary import (
    L_0,
    F,
    G,
    L,
    align,
    alpha,
    b,
    beta,
    beta_tilde,
    eta,
    f,
    f_along_step,
    f_gradient,
    f_gradient_shift,
    f_radial,
    f_shrunk,
    gamma,
    grad_norm,
    kappa,
    m,
    margin,
    max_margin,
    mean_G,
    mean_L,
    mu_squared,
    n,
    progress,
    pull,
    q,
    q_i,
    r,
    r_0,
    rho,
    slope,
    stepsize,
    t,
    theta,
    v,
    y,
)
from bounds.paper.claims.acceleration import accelerated_eta
from bounds.paper.claims.transition import tau
from bounds.paper.premises import (
    AFTER_S5,
    AFTER_S5_TWO_LAYER,
    ASSUMPTION_1,
    ASSUMPTION_2,
    BOUNDED_SLOPE,
    LEAKY,
    LIPSCHITZ,
    NEAR_HOMOGENEOUS,
    NEAR_HOMOGENEOUS_ACTIVATION,
    S4,
    S5,
    S5_TWO_LAYER,
    SEPARABLE,
    SINCE_S4,
    SINCE_S5,
    SINCE_S5_TWO_LAYER,
    SMOOTH,
    SMOOTH_ACTIVATION,
    STARTED,
    TWO_LAYER,
    k_two_layer,
    s_two_layer,
)
from bounds.paper.vocabulary import (
    D,
    L_s,
    Phi,
    Z,
    at_s,
    k,
    margin_a,
    margin_b,
    margin_c,
    margin_c_s,
    r_s,
    s,
    threshold_S4,
    threshold_S5,
)
from bounds.source import LOGISTIC_LOSS, PLAIN_DESCENT
from bounds.symbols.functions import d_iota, d_loss, d_psi, expm1, iota, log1p, loss, psi, sigmoid, softplus
from bounds.symbols.operators import always, change, first, initial, reached, sample_max, sample_mean, sample_min, total

__all__ = [  # noqa: RUF022 - by topic
    # The problem
    "t", "n", "m", "b", "stepsize", "eta", "gamma", "max_margin",
    "rho", "beta", "kappa", "alpha", "slope", "beta_tilde", "theta",
    # Each sample
    "y", "f", "q_i", "f_gradient", "f_gradient_shift", "f_radial", "f_along_step", "f_shrunk",
    # One iterate
    "L", "G", "F", "q", "r", "v", "grad_norm", "mu_squared", "align", "pull",
    "D", "Phi", "margin", "margin_a", "margin_b", "margin_c",
    # The run so far
    "L_0", "r_0", "progress", "mean_L", "mean_G", "Z", "s", "k", "L_s", "r_s", "margin_c_s",
    "s_two_layer", "k_two_layer",
    # The paper's thresholds
    "threshold_S4", "threshold_S5", "tau", "accelerated_eta",
    # Assumptions
    "LIPSCHITZ", "SMOOTH", "NEAR_HOMOGENEOUS", "ASSUMPTION_1", "TWO_LAYER", "BOUNDED_SLOPE",
    "LEAKY", "SMOOTH_ACTIVATION", "NEAR_HOMOGENEOUS_ACTIVATION", "ASSUMPTION_2", "SEPARABLE",
    "LOGISTIC_LOSS", "PLAIN_DESCENT",
    # Premises
    "STARTED", "S4", "S5", "SINCE_S4", "SINCE_S5", "AFTER_S5",
    "S5_TWO_LAYER", "SINCE_S5_TWO_LAYER", "AFTER_S5_TWO_LAYER",
    # Operators
    "chain", "equal", "change", "initial", "at_s", "first", "total", "reached", "always",
    "sample_mean", "sample_min", "sample_max",
    # Functions
    "loss", "psi", "iota", "d_loss", "d_psi", "d_iota", "softplus", "sigmoid", "log1p", "expm1",
    "exp", "log", "sqrt", "sin", "cos", "atan", "tanh", "erf", "Min", "Max", "Piecewise", "Eq", "Rational", "E", "pi",
    # Hints for the prover
    "Split", "Substitute",
]  # fmt: skip

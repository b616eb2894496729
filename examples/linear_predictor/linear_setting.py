"""The linear predictor f = x·w as an assumption, and the quantities in which its results are stated."""

import verify
from verify.vocabulary import (
    LEAKY,
    NEAR_HOMOGENEOUS_ACTIVATION,
    E,
    Eq,
    F,
    L,
    Max,
    Z,
    alpha,
    eta,
    first,
    gamma,
    kappa,
    log,
    m,
    n,
    r_0,
    t,
)


def not_linear(facts: verify.Facts) -> str:
    if facts.activation.phi != verify.activation("linear").phi:
        return f"the activation is {facts.activation.name}"
    return "" if facts.signs == (1,) else "the network is not one neuron with the sign +1"


# A derivation cannot read the test. It may use what the assumption requires, since that is checked on each problem.
LINEAR = verify.Assumption(
    "linear",
    "the predictor is f = x·w",
    not_linear,
    requires=[LEAKY, NEAR_HOMOGENEOUS_ACTIVATION, Eq(alpha, 1), Eq(kappa, 0), Eq(m, 1)],
)

FROM_ZERO = verify.Premise("from-zero", Eq(r_0, 0))
STABLE = L <= 1 / eta
SETTLED = STABLE & (F <= 1)

s = verify.Defined("s", first(STABLE, t), "s", "the first step with L ≤ 1/η")
k = verify.Defined("k", t - s, "k", "the steps since s")
F_s = verify.Defined("F_s", first(STABLE, F), "F_s", "the exponential risk at step s")
# The linear predictor has α = 1 and κ = 0. They are written out so that U is that of the built-in thm-B.3.
U = verify.Defined("U", (log(Z) + kappa) / (alpha * gamma) + eta / (2 * gamma), "U", "the comparator is u = U·w*")
R = verify.Defined("R", (eta + n) / eta, "R")
tau = verify.Defined("tau", 60 / gamma**2 * Max(eta, n, E, R * log(R)), r"\tau", "a bound on the oscillating phase")

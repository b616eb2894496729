"""The ranges of the vocabulary's names: what is true of them on every problem."""

from collections.abc import Collection

from sympy import Basic, Eq

from bounds.descent.vocabulary import (
    L,
    alpha,
    b,
    beta,
    beta_tilde,
    eta,
    gamma,
    kappa,
    m,
    max_margin,
    n,
    r,
    rho,
    slope,
    stepsize,
    t,
    theta,
)
from bounds.symbols.functions import is_whole

RANGES: tuple[Basic, ...] = (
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
    return [*(condition for condition in RANGES if condition.free_symbols <= present), *tied]

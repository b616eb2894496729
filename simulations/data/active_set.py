"""A quick way to the margin of large data, which may fail. Nothing here is trusted.

Newton's method minimises λ‖w‖² + Σ max(0, 1 − z·w)² while λ falls. Each step is a ridge regression of 1 on the
*active* rows, those with z·w < 1, so it costs little more than one Cholesky factorisation. The steps are taken whole.
They then find the support vectors far sooner than with a line search, but diverge if those nearly span the space.
"""

import numpy as np
from scipy.linalg import LinAlgError, blas, cho_factor, cho_solve

from bounds.arrays import Floats, Mask
from simulations.data.bracket import GAP, Bracket

_MOST_STEPS = 30
_BLOCK = 2**22  # The most entries of the data that are copied at once.


def by_active_sets(z: Floats) -> Bracket | None:
    """A tight bracket, or None if the steps do not reach one."""
    n, d = z.shape
    regression = _ByFeatures(z) if d < n else _ByRows(z)
    active, ridge = np.ones(n, dtype=bool), 1e-5 * float(np.vdot(z, z))
    for _ in range(_MOST_STEPS):
        try:
            w = regression.fit(active, ridge)
        except LinAlgError:
            break
        shortfall = 1 - z @ w
        if (bracket := Bracket(w, shortfall * active)).is_tight(z):
            return bracket
        churn = np.count_nonzero((shortfall > 0) != active) / np.count_nonzero(active)
        if churn > 1 or not (shortfall > 0).any():
            break
        # λ falls only as fast as the active rows can follow, and only while it costs the margin something.
        if churn < 0.3 and bracket.weights.max() > GAP / 2:
            ridge /= 4 if churn > 0.02 else 64
        active = shortfall > 0
    return None


class _ByFeatures:
    """The regression by its d by d normal equations, which are updated for the rows that come and go."""

    def __init__(self, z: Floats) -> None:
        self.z, self.active, self.w = z, np.zeros(len(z), dtype=bool), np.zeros(z.shape[1])
        self.normal = np.zeros((z.shape[1], z.shape[1]), order="F")

    def fit(self, active: Mask, ridge: float) -> Floats:
        z, size = self.z, max(1, _BLOCK // len(self.w))
        for sign, changed in ((1.0, active & ~self.active), (-1.0, self.active & ~active)):
            rows = np.flatnonzero(changed)
            for first in range(0, len(rows), size):
                self.normal = blas.dsyrk(sign, z[rows[first : first + size]].T, 1.0, self.normal, overwrite_c=1)
        # Solving for a correction keeps the rounding errors of the updates from gathering in w.
        descent = ((1 - z @ self.w) * active) @ z - ridge * self.w
        self.active, self.w = active, self.w + _solved(self.normal.copy(order="F"), ridge, descent)
        return self.w


class _ByRows:
    """The regression by the inner products of the active rows, for data with no more rows than features."""

    def __init__(self, z: Floats) -> None:
        self.z, self.gram = z, z @ z.T

    def fit(self, active: Mask, ridge: float) -> Floats:
        weights = np.zeros(len(active))
        weights[active] = _solved(self.gram[np.ix_(active, active)].T, ridge, np.ones(np.count_nonzero(active)))
        return weights @ self.z


def _solved(matrix: Floats, ridge: float, right: Floats) -> Floats:
    """The solution of (matrix + ridge·I) x = right. Only the upper triangle is read, and it is overwritten."""
    # The nudge keeps the matrix positive definite in floats.
    np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-14) + ridge)
    return np.asarray(cho_solve(cho_factor(matrix, overwrite_a=True, check_finite=False), right, check_finite=False))

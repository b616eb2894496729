"""The hard-margin problem in floats: the shortest w with z·w ≥ 1 for every row z. Nothing here is trusted.

scipy is imported where it is used, since a run that needs no margin should not wait for it.
"""

from typing import NamedTuple

import numpy as np

from bounds.arrays import Floats, Mask

GAP = 0.01
LEAST_MARGIN = 1e-10  # As a share of the largest norm.

_MOST_STEPS = 30  # Of the search by active sets.
_BLOCK = 2**22  # The most entries of the data that are copied at once.
# NNLS takes a pass over the data for each support vector. Beyond this much work, fewer and denser steps are faster.
_NNLS_WORK = 2e8
_NEWTON_STEPS = 100  # Of the interior-point method.


class Bracket(NamedTuple):
    """Evidence that a margin is nearly the best, or that there is none to find.

    The best margin lies between the margin along `direction` and the norm of a mean of the y·x, by `weights`.
    """

    direction: Floats
    weights: Floats

    def upper(self, x: Floats, y: Floats | float = 1.0) -> float:
        """The norm of that mean."""
        weights = np.maximum(self.weights, 0)
        return float(np.linalg.norm((weights / weights.sum() * y) @ x))

    @np.errstate(all="ignore")
    def is_tight(self, x: Floats, y: Floats | float = 1.0) -> bool:
        """Whether the direction is within GAP of the best, or else no margin is above LEAST_MARGIN."""
        lower, upper = (y * (x @ self.direction)).min() / np.linalg.norm(self.direction), self.upper(x, y)
        radius = np.sqrt(np.einsum("ij,ij->i", x, x).max())
        return bool(np.inf > lower >= (1 - GAP) * upper > 0 or upper < LEAST_MARGIN * radius < np.inf)


@np.errstate(all="ignore")
def separators(z: Floats) -> list[Floats]:
    """Directions that seem to separate the rows from 0. One of them is the best, up to rounding."""
    if not z.any(axis=1).all():
        return []
    z = z / np.abs(z).max()
    if z.size * min(z.shape) > _NNLS_WORK:
        (w, _), support = _interior_point(z)
        return _separating(z, _through(z[support]), w) if _separating(z, w) else []
    if found := _separating(z, _least_distance(z)):
        return found
    # A feature far smaller than the others drowns in rounding. Rescaling it changes the margin, but not its sign.
    sizes = np.where(z.any(axis=0), np.abs(z).max(axis=0), 1)
    return _separating(z, _least_distance(z / sizes) / sizes)


@np.errstate(all="ignore")
def nearly_best(z: Floats) -> Bracket:
    """A bracket that is tight, unless rounding prevents it. The rows are rescaled in place."""
    if not (is_live := z.any(axis=1)).all():
        return Bracket(np.zeros(z.shape[1]), np.where(is_live, 0.0, 1.0))
    z /= max(z.max(), -z.min())
    if bracket := by_active_sets(z):
        return bracket
    bracket, support = _interior_point(z, roughly=True)
    if bracket.is_tight(z) or not _separating(z, w := bracket.direction):
        return bracket
    direction = max(_separating(z, _through(z[support]), w), key=lambda w: (z @ w).min() / np.linalg.norm(w))
    return bracket._replace(direction=direction)


@np.errstate(all="ignore")
def best(z: Floats) -> Bracket:
    """A bracket that is closed up to rounding, for rows that can be separated from 0."""
    z = z / np.abs(z).max()
    if z.size * min(z.shape) > _NNLS_WORK:
        return _interior_point(z)[0]
    weights = _support_weights(z)
    return Bracket(_through(z[weights > 0]), weights)


def best_margin(z: Floats) -> float:
    """The best margin of a few rows, which is 0 if they have none."""
    return Bracket(np.zeros(z.shape[1]), _support_weights(z)).upper(z)


def _separating(z: Floats, *directions: Floats) -> list[Floats]:
    return [w for w in directions if np.isfinite(w).all() and (z @ w).min() > 0]


def _least_distance(z: Floats) -> Floats:
    return _through(z[_support_weights(z) > 0])


def _support_weights(z: Floats) -> Floats:
    """Lawson and Hanson's reduction to non-negative least squares, which finds the support vectors."""
    from scipy.optimize import nnls

    n, d = z.shape
    weights, _ = nnls(np.vstack([z.T, np.ones(n)]), np.eye(1, d + 1, d)[0], maxiter=100 * n)
    return np.asarray(weights)


def _through(support: Floats) -> Floats:
    """The shortest w with z·w = 1 on these rows. NNLS's own w loses digits with the square of the margin."""
    from scipy.linalg import qr, solve_triangular

    sizes = np.abs(support).max(axis=1, initial=np.finfo(np.float64).tiny)
    rows, targets = support / sizes[:, None], 1 / sizes
    basis, triangle, order = qr(rows.T, mode="economic", pivoting=True, check_finite=False)
    rank = int((np.abs(triangle.diagonal()) > 1e-15).sum())
    w = np.zeros(support.shape[1])
    for _ in range(3):
        residual = (targets - rows @ w)[order[:rank]]
        w += basis[:, :rank] @ solve_triangular(triangle[:rank, :rank], residual, trans="T", check_finite=False)
    return w


def _interior_point(z: Floats, roughly: bool = False) -> tuple[Bracket, Mask]:
    """Mehrotra's method on: minimise ‖w‖²/2 − t subject to z·w ≥ t. Also returns the likely support vectors.

    This form is feasible for any data. At its optimum ‖w‖ is the margin, which is 0 if there is none. With `roughly`,
    it stops at the first tight bracket.
    """
    n, d = z.shape
    if d > n:
        basis, triangle = np.linalg.qr(z.T)
        (w, weights), support = _interior_point(triangle.T, roughly)
        return Bracket(basis @ w, weights), support
    a = np.column_stack([z, -np.ones(n)])
    weights = np.full(n, 1 / n)
    w = z.T @ weights
    point = np.append(w, (z @ w).min() - np.abs(z @ w).max() - 1e-9)
    slack = a @ point
    for _ in range(_NEWTON_STEPS):
        size = point[:-1] @ point[:-1]
        if weights @ slack < 1e-11 * size or size < 1e-26 or (roughly and Bracket(point[:-1], weights).is_tight(z)):
            break
        try:
            point, slack, weights = _newton_step(a, point, slack, weights)
        except np.linalg.LinAlgError:
            break
    return Bracket(point[:-1], weights), weights * point[-1] > slack / n


def _newton_step(a: Floats, point: Floats, slack: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    from scipy.linalg import cho_factor, cho_solve

    d = len(point) - 1
    scaled = a * np.sqrt(weights / slack)[:, None]
    hessian = scaled.T @ scaled
    # The nudge keeps the matrix positive definite in floats; later steps make up for it.
    hessian[np.diag_indices(d + 1)] = hessian.diagonal() * (1 + 1e-14) + (np.arange(d + 1) < d)
    factor = cho_factor(hessian, overwrite_a=True, check_finite=False)
    gradient = np.append(point[:-1], -1)
    drift = a @ point - slack  # Rounding in the long early steps would swamp a small margin.

    def towards(products: Floats) -> tuple[Floats, Floats, Floats, float]:
        """The step that would make slack·weights equal to `products`, and how much of it keeps both positive."""
        move = cho_solve(factor, a.T @ ((products - weights * drift) / slack) - gradient, check_finite=False)
        slack_move = a @ move + drift
        weight_move = (products - weights * slack_move) / slack - weights
        return move, slack_move, weight_move, 1 / max(1, -(slack_move / slack).min(), -(weight_move / weights).min())

    _, slack_move, weight_move, length = towards(np.zeros_like(slack))
    gap, predicted = slack @ weights, (slack + length * slack_move) @ (weights + length * weight_move)
    move, slack_move, weight_move, length = towards(
        (predicted / gap) ** 3 * gap / len(slack) - slack_move * weight_move
    )
    length *= 0.99
    return point + length * move, slack + length * slack_move, weights + length * weight_move


def by_active_sets(z: Floats) -> Bracket | None:
    """A quick way to a tight bracket for large data, or None if its steps do not reach one.

    Newton's method minimises λ‖w‖² + Σ max(0, 1 − z·w)² while λ falls. Each step is a ridge regression of 1 on the
    *active* rows, those with z·w < 1, so it costs little more than one Cholesky factorisation. The steps are taken
    whole. They then find the support vectors far sooner than with a line search, but diverge if those nearly span the
    space.
    """
    n, d = z.shape
    regression = _ByFeatures(z) if d < n else _ByRows(z)
    active, ridge = np.ones(n, dtype=bool), 1e-5 * float(np.vdot(z, z))
    for _ in range(_MOST_STEPS):
        try:
            w = regression.fit(active, ridge)
        except np.linalg.LinAlgError:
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
        from scipy.linalg import blas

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
    from scipy.linalg import cho_factor, cho_solve

    # The nudge keeps the matrix positive definite in floats.
    np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-14) + ridge)
    return np.asarray(cho_solve(cho_factor(matrix, overwrite_a=True, check_finite=False), right, check_finite=False))

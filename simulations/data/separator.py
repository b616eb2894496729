"""The hard-margin problem in floats: the shortest w with z·w ≥ 1 for every row z. Nothing here is trusted."""

from collections.abc import Iterator

import numpy as np

from bounds.arrays import Floats, Mask
from simulations.data.bracket import Bracket

# NNLS takes a pass over the data for each support vector. Beyond this much work, fewer and denser steps are faster.
_NNLS_WORK = 2e8
_NEWTON_STEPS = 100


def separators(z: Floats) -> Iterator[Floats]:
    """Directions that seem to separate the rows from 0. One of them is the best, up to rounding."""
    if z.any(axis=1).all():
        with np.errstate(all="ignore"):
            proposals = _proposals(z / np.abs(z).max())
        yield from proposals


@np.errstate(all="ignore")
def nearly_best(z: Floats) -> Bracket:
    """A bracket that is tight, unless rounding prevents it. The rows are rescaled in place."""
    from simulations.data.active_set import by_active_sets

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


def _proposals(z: Floats) -> list[Floats]:
    if z.size * min(z.shape) > _NNLS_WORK:
        (w, _), support = _interior_point(z)
        return _separating(z, _through(z[support]), w) if _separating(z, w) else []
    if found := _separating(z, _least_distance(z)):
        return found
    # A feature far smaller than the others drowns in rounding. Rescaling it changes the margin, but not its sign.
    sizes = np.where(z.any(axis=0), np.abs(z).max(axis=0), 1)
    return _separating(z, _least_distance(z / sizes) / sizes)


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
    from scipy.linalg import LinAlgError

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
        except LinAlgError:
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

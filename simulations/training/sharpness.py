"""The largest eigenvalue of a Hessian that is known by its products with vectors."""

from collections.abc import Callable

import numpy as np

from bounds.arrays import Array
from simulations.training.library import NUMPY, Library

TOLERANCE = 1e-2  # On the residual, relative to the eigenvalue. The eigenvalue's own error is far smaller as a rule.
LANCZOS_VECTORS = 12
RESTARTS = 50
ROUNDING = 1e-13  # A residual this small, relative to the matrix, is taken for 0.


def top_eigenvalue(
    product: Callable[[Array], Array],
    size: int,
    tolerance: float = TOLERANCE,
    vectors: int = LANCZOS_VECTORS,
    library: Library = NUMPY,
) -> float:
    """The largest eigenvalue of the symmetric matrix that `product` multiplies by, by Lanczos's method with restarts.

    It is the largest with its sign, not the largest in size, and NaN if the method does not converge. The vectors stay
    on the library's device, and only their inner products come back.
    """
    xp, vectors = library.xp, min(size, vectors)
    rest = library.put(np.random.default_rng(0).standard_normal(size))
    basis = xp.empty((vectors, size), dtype=rest.dtype, device=rest.device)
    projected = np.zeros((vectors, vectors))  # The matrix in that basis, by its lower triangle.
    kept, scale = 0, 0.0
    for _ in range(RESTARTS):
        for k in range(kept, vectors):
            basis[k] = rest / xp.linalg.vector_norm(rest)
            image = product(basis[k])
            # The Hessian shrinks with the risk, until its squares underflow.
            scale = scale or float(abs(image).max())
            if not 0 < scale < np.inf:
                return 0.0 if scale == 0 else np.nan
            along, rest = _split(image / scale, basis[: k + 1])
            numbers = library.get(xp.concatenate([along, xp.linalg.vector_norm(rest)[None]]))
            if not np.isfinite(numbers).all():
                return np.nan
            projected[k, : k + 1], residual = numbers[:-1], numbers[-1]
            values, ritz = np.linalg.eigh(projected[: k + 1, : k + 1])
            if residual <= (floor := ROUNDING * np.abs(values).max()):
                break
        # Only a whole basis is asked, since a few vectors may have met none but a lesser eigenvalue.
        if residual * abs(ritz[-1, -1]) <= max(tolerance * abs(values[-1]), floor):
            return scale * float(values[-1])
        kept = vectors // 2
        basis[:kept] = library.put(ritz[:, -kept:].T) @ basis
        projected[:kept, :kept] = np.diag(values[-kept:])
    return np.nan


def _split(vector: Array, basis: Array) -> tuple[Array, Array]:
    """A vector's coordinates along orthonormal rows, and the rest of it."""
    along = basis @ vector
    rest = vector - along @ basis
    # Where most of the vector cancels, one projection leaves the rest far from orthogonal.
    return along, rest - (basis @ rest) @ basis

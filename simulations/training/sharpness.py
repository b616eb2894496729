"""Sharpness: the top eigenvalue of a Hessian that is known by its products with vectors."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from bounds.arrays import Floats

MOST_DENSE = 128  # Weights. With more, Lanczos's method is quicker than a whole decomposition.
_RESTARTS = 200
_TOLERANCE_AT_ZERO = 1e-10  # On the residual, relative to the matrix.


def top_eigenvalue(product: Callable[[Floats], Floats], size: int, tolerance: float = 1e-2, vectors: int = 8) -> float:
    """The largest eigenvalue of a symmetric matrix, by which `product` multiplies each row of an array.

    It is the largest with its sign, not the largest in size. It is NaN if a product is not finite, or if Lanczos's
    method does not converge with so many `vectors`. The `tolerance` is on the residual, relative to the eigenvalue,
    whose own error is far smaller as a rule.
    """
    if size <= MOST_DENSE:
        matrix = product(np.eye(size))
        return float(np.linalg.eigvalsh(matrix)[-1]) if np.isfinite(matrix).all() else np.nan

    # Every `check` imports this file, and few need scipy.
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    rng = np.random.default_rng(0)
    start = rng.standard_normal(size)
    # ARPACK draws a new vector when its Krylov space closes. An older scipy takes no seed for that.
    options: dict[str, Any] = {"rng": rng} if "rng" in signature(eigsh).parameters else {}
    # The Hessian shrinks with the risk, and ARPACK takes any residual below an absolute level for 0.
    unit = float(np.abs(product(start[None])).max())
    if not 0 < unit < np.inf:
        return 0.0 if unit == 0 else np.nan

    def lanczos(shift: float, tol: float) -> float:
        def shifted(vector: Floats) -> Floats:
            image: Floats = np.asarray_chkfinite(product(vector[None])[0] / unit - shift * vector)
            return image

        operator = LinearOperator((size, size), shifted, dtype=np.float64)
        try:
            (top,), _ = eigsh(operator, 1, which="LA", v0=start, ncv=vectors, maxiter=_RESTARTS, tol=tol, **options)
        except (ArpackError, ValueError):  # It has not converged, or a product is not finite.
            return np.nan
        return unit * float(top + shift)

    # ARPACK searches the matrix's range alone, and to a relative tolerance. So it takes a shift to find a top of 0.
    return top if (top := lanczos(0, tolerance)) > 0 else lanczos(1, _TOLERANCE_AT_ZERO)

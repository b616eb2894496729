"""The largest eigenvalue of a Hessian that is known by its products with vectors."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from bounds.arrays import Floats

TOLERANCE = 1e-2  # On the residual, relative to the eigenvalue. The eigenvalue's own error is far smaller as a rule.
LANCZOS_VECTORS = 10
RESTARTS = 50


def top_eigenvalue(
    product: Callable[[Floats], Floats], size: int, tolerance: float = TOLERANCE, vectors: int = LANCZOS_VECTORS
) -> float:
    """The largest eigenvalue of the symmetric matrix that `product` multiplies by, by ARPACK's Lanczos method.

    It is the largest with its sign, not the largest in size, and NaN if the method does not converge.
    """
    start = np.random.default_rng(0).standard_normal(size)
    image = product(start)
    # ARPACK's tolerance turns absolute for tiny eigenvalues, and the Hessian shrinks with the risk.
    scale = float(np.abs(image).max())
    if not 0 < scale < np.inf:
        return 0.0 if scale == 0 else np.nan
    operator = LinearOperator((size, size), matvec=lambda v: product(v.ravel()) / scale, dtype=np.float64)
    try:
        values = eigsh(
            operator,
            k=1,
            which="LA",
            v0=image / scale,
            ncv=min(size, vectors),
            maxiter=RESTARTS,
            tol=tolerance,
            return_eigenvectors=False,
        )
    except ArpackError:
        return np.nan
    return scale * float(values[0])

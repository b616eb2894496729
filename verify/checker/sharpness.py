"""`sharpness`, the top eigenvalue of the risk's Hessian. It is found in floats, so no claim may rest on it."""

from functools import lru_cache

import numpy as np
from sympy import Expr

from bounds import slopes
from bounds.activations import z
from bounds.arithmetic import Scope, Wide
from bounds.arrays import Floats
from bounds.descent.iterate import Iterate
from bounds.descent.vocabulary import q_i
from bounds.symbols.quantity import Observable

_MOST_DENSE = 128  # Weights. With more, Lanczos's method is quicker than a whole decomposition.


def _measure(at: Iterate) -> Wide:
    """∇²L is the mean of ℓ″(q_i) ∇f_i ∇f_iᵀ + ℓ′(q_i) y_i ∇²f_i, and ∇²f_i has a block a_j φ″ x_i x_iᵀ/m for each j."""
    model, (steps, n, m) = at.model, at.z.shape
    loss_slope, by_margin = model.dynamics.loss.derivative_by_rules, Scope(at.arithmetic, {z: at.value(q_i)})
    first, second = (
        by_margin.value(e) + at.arithmetic.array(np.zeros((steps, n))) for e in (loss_slope, _slope(loss_slope))
    )
    # Both shrink with the risk, so they are taken in units that floats can hold.
    unit = np.maximum(first.exponents(), second.exponents()).max(axis=1, keepdims=True)
    signs = model.signs.middle() / m
    curvatures = Scope(at.arithmetic, {z: at.z}).value(_slope(model.derivative)).middle()
    own = (first.middle(unit) * model.y.middle() / n)[..., None] * signs * curvatures
    each = zip(at.slopes.middle() * signs, second.middle(unit) / n, np.broadcast_to(own, at.z.shape), strict=True)
    x = model.x.middle()
    tops = np.array([[_top(x, *parts)] for parts in each])
    return Wide.between(tops, tops, unit)


def _top(x: Floats, slopes: Floats, shared: Floats, own: Floats) -> float:
    """The top eigenvalue at one step. `shared` weighs each ∇f_i ∇f_iᵀ, and `own` each sample in each neuron's block."""

    def product(vectors: Floats) -> Floats:
        inputs = x @ vectors.reshape(-1, slopes.shape[1], x.shape[1]).mT
        along = (inputs * slopes).sum(axis=2) * shared
        images: Floats = ((along[..., None] * slopes + own * inputs).mT @ x).reshape(vectors.shape)
        return images

    size = slopes.shape[1] * x.shape[1]
    if not all(np.isfinite(part).all() for part in (slopes, shared, own)):
        return np.nan
    if size > _MOST_DENSE:
        # Every `check` imports this file, and few need scipy.
        from simulations.training.sharpness import top_eigenvalue

        return top_eigenvalue(product, size, tolerance=1e-8, vectors=40)
    return float(np.linalg.eigvalsh(product(np.eye(size)))[-1])


@lru_cache(maxsize=64)
def _slope(formula: Expr) -> Expr:
    return slopes.left_slope(slopes.tidied(formula))


sharpness = Observable("sharpness", _measure, r"\lambda_{\max}", "the top eigenvalue of the risk's Hessian")

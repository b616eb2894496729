"""What two-layer networks and nearly homogeneous predictors satisfy at every w (Section 2, Fact A.1, Lemma G.2)."""

from sympy import sqrt

from bounds.claim import Claim, Premise, Provenance
from bounds.descent.vocabulary import (
    L,
    beta,
    beta_tilde,
    f,
    f_along_step,
    f_gradient,
    f_gradient_shift,
    f_radial,
    f_shrunk,
    grad_norm,
    kappa,
    m,
    r,
    slope,
    stepsize,
    theta,
)
from bounds.paper.premises import (
    ASSUMPTION_1,
    BOUNDED_SLOPE,
    NEAR_HOMOGENEOUS,
    NEAR_HOMOGENEOUS_ACTIVATION,
    SIGMOID_NETWORK,
    SMOOTH,
    SMOOTH_ACTIVATION,
    TWO_LAYER,
)
from bounds.paper.revised import Revised
from bounds.symbols.functions import loss
from bounds.symbols.operators import change
from bounds.symbols.quantity import Defined

step_length = Defined("step_length", stepsize * grad_norm, r"\|\Delta w\|", "the length of the step")

CLAIMS = (
    Revised(
        "sec-2/two-layer",
        "A two-layer network meets Assumption 1 with ρ = C/√m, β = β̃/m and the activation's κ",
        given=[TWO_LAYER, BOUNDED_SLOPE, SMOOTH_ACTIVATION, NEAR_HOMOGENEOUS_ACTIVATION],
        released_with=(TWO_LAYER, *ASSUMPTION_1),
        then=[
            f_gradient <= slope / sqrt(m),
            f_gradient_shift <= beta_tilde / m * step_length,
            abs(f - f_radial) <= kappa,
        ],
        provenance=Provenance.PRINTED,
    ),
    Claim(
        "sec-2/sigmoid-floor",
        "A sigmoid network's risk has a floor, so it never meets S5",
        given=[SIGMOID_NETWORK],
        then=loss(1) <= L,
        provenance=Provenance.RESTATED,
    ),
    Claim(
        "fact-A.1",
        "A smooth predictor stays close to its linearization",
        given=[SMOOTH],
        then=abs(change(f) - f_along_step) <= beta * step_length**2 / 2,
        provenance=Provenance.RESTATED,
    ),
    Claim(
        "lem-G.2",
        "A nearly homogeneous predictor grows at most linearly",
        given=[NEAR_HOMOGENEOUS, Premise("r>0", r > 0), Premise("0<theta<=1", (theta > 0) & (theta <= 1))],
        then=abs(f) <= (abs(f_shrunk) + kappa) / theta,
        provenance=Provenance.EXPLICIT,
        note="θ stands for r₀/r, where r₀ is the radius of the sphere on which f is known.",
    ),
)

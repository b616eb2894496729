"""What two-layer networks and nearly homogeneous predictors satisfy at every w (Section 2, Fact A.1, Lemma G.2)."""

from sympy import Rational, sqrt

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
    BOUNDED_SLOPE,
    NEAR_HOMOGENEOUS,
    NEAR_HOMOGENEOUS_ACTIVATION,
    SIGMOID_NETWORK,
    SMOOTH,
    SMOOTH_ACTIVATION,
    TWO_LAYER,
)
from bounds.symbols.functions import loss
from bounds.symbols.operators import change, sample_max
from bounds.symbols.quantity import Defined, Free

step_length = Defined("step_length", stepsize * grad_norm, r"\|\Delta w\|", "the length of the step")

# Runs take these a hair inside their premises, so that rounding can settle those.
_HAIR = 1 + Rational(1, 10**9)
ball_radius = Free("ball_radius", theta * r / _HAIR, r"\varrho", "any radius")
ball_bound = Free("ball_bound", _HAIR * sample_max(abs(f_shrunk)), "M", "a bound on |f| in the ball of that radius")
growth_rate = Defined("growth_rate", (ball_bound + kappa) / ball_radius, r"C_{\varrho,\kappa}")
growth_offset = Defined("growth_offset", ball_bound + kappa, r"C_\varrho")

_SHRINKS = Premise("0<theta<=1", (theta > 0) & (theta <= 1))
KNOWN_ON_A_BALL = (NEAR_HOMOGENEOUS, ball_radius > 0, _SHRINKS, Premise("bounded", abs(f_shrunk) <= ball_bound))
_SOME_CONSTANTS = (
    "The paper says that there are such constants. Take for M the greatest |f| in the ball, which a continuous f has, "
    "and for θw the point of the ball that is nearest to w."
)

CLAIMS = (
    Claim(
        "sec-2/two-layer",
        "A two-layer network meets Assumption 1 with ρ = C/√m, β = β̃/m and the activation's κ",
        given=[TWO_LAYER, BOUNDED_SLOPE, SMOOTH_ACTIVATION, NEAR_HOMOGENEOUS_ACTIVATION],
        then=[
            f_gradient <= slope / sqrt(m),
            f_gradient_shift <= beta_tilde / m * step_length,
            abs(f - f_radial) <= kappa,
        ],
        provenance=Provenance.PRINTED,
        page=5,
        note="Section 3 has C = 1, and page 35 any C. The paper's smoothness is between any two points, and ours "
        "between w and the next iterate.",
    ),
    Claim(
        "sec-2/sigmoid-floor",
        "A sigmoid network's risk has a floor, so it never meets S5",
        given=[SIGMOID_NETWORK],
        then=loss(1) <= L,
        provenance=Provenance.PRINTED,
        page=5,
    ),
    Claim(
        "fact-A.1/printed",
        "A smooth predictor rises little above its linearization",
        given=[SMOOTH],
        then=change(f) - f_along_step <= beta * step_length**2 / 2,
        provenance=Provenance.PRINTED,
        page=14,
        stronger="fact-A.1",
        note="The paper has any two points, and a run has w and the next iterate. The auxiliary lemma under the proof "
        "of fact-A.1 shows it for any two.",
    ),
    Claim(
        "fact-A.1",
        "A smooth predictor stays close to its linearization",
        given=[SMOOTH],
        then=abs(change(f) - f_along_step) <= beta * step_length**2 / 2,
        provenance=Provenance.EXPLICIT,
        note="It bounds the error from both sides.",
    ),
    Claim(
        "lem-G.2/outside",
        "Outside a ball a nearly homogeneous predictor is at most a multiple of the norm",
        given=[KNOWN_ON_A_BALL, Premise("on-the-sphere", ball_radius <= theta * r)],
        then=abs(f) <= growth_rate * r,
        provenance=Provenance.PRINTED,
        page=38,
        stronger="lem-G.2",
        note=_SOME_CONSTANTS,
    ),
    Claim(
        "lem-G.2/everywhere",
        "A nearly homogeneous predictor is at most an affine function of the norm",
        given=[KNOWN_ON_A_BALL, Premise("in-the-ball", (ball_radius <= theta * r) | (theta >= 1))],
        then=abs(f) <= growth_rate * r + growth_offset,
        provenance=Provenance.PRINTED,
        page=38,
        stronger="lem-G.2",
        note=_SOME_CONSTANTS,
    ),
    Claim(
        "lem-G.2",
        "A nearly homogeneous predictor grows at most linearly",
        given=[NEAR_HOMOGENEOUS, Premise("r>0", r > 0), _SHRINKS],
        then=abs(f) <= (abs(f_shrunk) + kappa) / theta,
        provenance=Provenance.EXPLICIT,
        note="θ stands for r₀/r, where r₀ is the radius of the sphere on which f is known.",
    ),
)

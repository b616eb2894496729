"""Our derivations of the paper's claims. A module derives the claims of its namesake in `bounds.paper.claims`.

They need not take the paper's route. Two modules hold only auxiliary lemmas:

- `logistic`: the loss of one sample.
- `two_layer`: what Assumptions 2 and 3 give at any weights.
"""

from bounds.paper import premises
from bounds.paper.derivations import (  # noqa: F401 - importing them registers their derivations
    acceleration,
    descent,
    edge_of_stability,
    margin,
    networks,
    real_variables,
    stable_phase,
    transition,
    two_layer,
)
from bounds.paper.derivations.registry import DERIVATIONS

CONSEQUENCES = (
    (premises.LEAKY, premises.LIPSCHITZ, two_layer.lipschitz),
    (premises.SMOOTH_ACTIVATION, premises.SMOOTH, two_layer.smooth),
    (premises.NEAR_HOMOGENEOUS_ACTIVATION, premises.NEAR_HOMOGENEOUS, networks.nearly_homogeneous),
    (premises.SINCE_S5, premises.S5, stable_phase.s5_stays),
    (premises.SINCE_S5_TWO_LAYER, premises.S5_TWO_LAYER, transition.s5_stays),
)
"""A premise, another that it gives, and the lemma that says so. They are tried when a cited claim has the second."""

__all__ = ["CONSEQUENCES", "DERIVATIONS"]

"""Our derivations of the claims about descent. A module derives the claims of its namesake in `bounds.paper.claims`.

They need not take the paper's route. Two modules hold only auxiliary lemmas:

- `logistic`: the loss of one sample.
- `two_layer`: what Assumptions 2 and 3 give at any weights.
"""

from bounds.paper.derivations import (  # noqa: F401 - importing them registers their derivations
    acceleration,
    descent,
    edge_of_stability,
    margin,
    networks,
    stable_phase,
    transition,
    two_layer,
)
from bounds.paper.derivations.registry import DERIVATIONS

CONSEQUENCES = (networks.nearly_homogeneous, stable_phase.s5_stays, transition.s5_stays)
"""Lemmas by which one premise gives another. They are tried when a user's claim cites one that has the other."""

__all__ = ["CONSEQUENCES", "DERIVATIONS"]

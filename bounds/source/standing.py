"""The standing assumptions on the dynamics. A paper has both unless it says otherwise, and so has every derivation."""

from bounds.claim import Assumption, Claim
from bounds.descent.dynamics import Dynamics

LOGISTIC_LOSS = Assumption("logistic-loss", "the loss is logistic")
PLAIN_DESCENT = Assumption("plain-descent", "the update is gradient descent with a constant stepsize")
STANDING = (LOGISTIC_LOSS, PLAIN_DESCENT)


def obstacles_in(dynamics: Dynamics) -> dict[Assumption, str]:
    """Why some dynamics do not meet each of the two, or "". The dynamics are known of every run, even of a log."""
    return {LOGISTIC_LOSS: dynamics.other_loss, PLAIN_DESCENT: dynamics.other_update}


def is_derivable(claim: Claim) -> bool:
    """Whether a derivation would cover the claim. It would not if its paper speaks of other dynamics too."""
    return claim.paper is None or {*claim.paper.standing, *claim.assumptions}.issuperset(STANDING)

"""The standing assumptions on the dynamics. A paper has both unless it says otherwise, and so has every derivation."""

from bounds.claim import Assumption, Claim
from bounds.descent.dynamics import Dynamics

LOGISTIC_LOSS = Assumption("logistic-loss", "the loss is logistic")
PLAIN_DESCENT = Assumption("plain-descent", "the update is gradient descent with a constant stepsize")
STANDING = (LOGISTIC_LOSS, PLAIN_DESCENT)


def obstacles_in(dynamics: Dynamics) -> dict[Assumption, str]:
    """Why some dynamics do not meet each of the two, or "". The dynamics are known of every run, even of a log."""
    return {LOGISTIC_LOSS: dynamics.other_loss, PLAIN_DESCENT: dynamics.other_update}


def standing_in(*assumptions: Assumption) -> set[Assumption]:
    """Those of the two that are among these assumptions, or that these require."""
    required = (each for assumption in assumptions for each in assumption.requires if isinstance(each, Assumption))
    return {*STANDING}.intersection(assumptions).union(*map(standing_in, required))


def is_derivable(claim: Claim, has_own_assumptions: bool) -> bool:
    """Whether a derivation would cover the claim, as it is not also about other dynamics.

    A claim outside any paper is taken to be about plain descent, unless an assumption of its own may say otherwise.
    """
    if any(each.name in claim.dropped for each in STANDING):
        return False
    if claim.paper is None and not has_own_assumptions:
        return True
    return standing_in(*claim.assumptions, *claim.standing) == {*STANDING}

"""What is known before a run: the values of the constants, and which assumptions are met."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sympy import Expr

from bounds.claim import Assumption, Claim, Provenance
from bounds.descent.dynamics import PLAIN, Dynamics
from bounds.symbols.quantity import Quantity


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    """The constants and assumptions of a run, whatever its predictor.

    A log or a user's own model has no more than this, and so can never give a certificate. The paper's network has a
    `ProblemSetting`.
    """

    values: Mapping[Quantity, Expr]
    """The exact value of each constant that has one."""
    obstacles: Mapping[Assumption, str]
    """For each assumption that was examined, why it fails, or "" if it is met."""
    assumed: frozenset[Quantity] = frozenset()
    """The constants that were declared but not proved."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """What a report says of the run, as JSON values."""
    dynamics: Dynamics = PLAIN
    """The loss and the update of the run."""

    def obstacle(self, claim: Claim) -> str:
        """Why the claim's assumptions are not met, or "" if they are."""
        standing = {"logistic-loss": self.dynamics.other_loss, "plain-descent": self.dynamics.other_update}
        for name, reason in standing.items():
            if reason and claim.provenance is not Provenance.USER:
                return f"The paper’s standing assumption {name} is not met: {reason}."
        for assumption in claim.assumptions:
            if reason := self.obstacles.get(assumption, "nothing here establishes it"):
                return f"Premise {assumption.name} is not met: {reason}."
        return ""

    def assumed_by(self, claim: Claim) -> tuple[str, ...]:
        """The names of the unproved constants on which the claim rests."""
        used = {*claim.parts, *(constant for assumption in claim.assumptions for constant in assumption.constants)}
        return tuple(sorted(constant.name for constant in self.assumed & used))

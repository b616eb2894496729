"""What is known before a run: the values of the constants, and which assumptions are met."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import sympy
from sympy import Basic, Expr

from bounds.arithmetic import Balls, Missing, Scope
from bounds.claim import Assumption, Claim, Premise
from bounds.credit import credited
from bounds.descent.dynamics import PLAIN, Dynamics
from bounds.formula import unparse
from bounds.formula.printer import readable
from bounds.source import obstacles_in
from bounds.symbols.quantity import Quantity, unfold
from bounds.threads import cached_property


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    """The constants and assumptions of a run, whatever its predictor.

    A log or a user's own model has no more than this, and so can never give a certificate. The two-layer network has a
    `ProblemSetting`.
    """

    values: Mapping[Quantity, Expr]
    """The exact value of each constant that has one."""
    obstacles: Mapping[Assumption, str] = field(default_factory=dict)
    """For each assumption that is settled without its test, why it fails, or "" if it is met."""
    assumed: frozenset[Quantity] = frozenset()
    """The constants that were declared but not proved."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """What a report says of the run, as JSON values."""
    dynamics: Dynamics = PLAIN
    """The loss and the update of the run."""

    def for_claim(self, claim: Claim) -> Self:
        """The setting of the same run in the variables in which a claim is stated."""
        return self

    def as_given(self, formula: Basic) -> Basic:
        """The formula whose value here is the one that this has for the predictor as it was given."""
        return formula

    def losses_for(self, claim: Claim) -> tuple[str, ...]:
        """The name of the run's loss, unless the claim's assumptions are not met."""
        return () if self.obstacle(claim) else (self.dynamics.loss.name,)

    def obstacle(self, claim: Claim) -> str:
        """Why the assumptions of the claim or of its paper are not met, or "" if they are."""
        for assumption in claim.standing:
            if assumption.name not in claim.dropped and (reason := self.unmet(assumption)):
                return f"The paper’s standing assumption {credited(assumption, [claim])} is not met: {reason}."
        for assumption in claim.assumptions:
            if reason := self.unmet(assumption):
                return f"Premise {credited(assumption, [claim])} is not met: {reason}."
        return ""

    def unmet(self, assumption: Assumption) -> str:
        """Why an assumption is not met, or "" if it is."""
        if assumption not in self._settled:
            self._settled[assumption] = self._examined(assumption)
        return self._settled[assumption]

    def assumed_by(self, claim: Claim) -> tuple[str, ...]:
        """The names of the unproved constants on which the claim rests."""
        used = {*claim.parts, *(constant for assumption in claim.assumptions for constant in assumption.constants)}
        return tuple(sorted(constant.name for constant in self.assumed & used))

    @cached_property
    def _settled(self) -> dict[Assumption, str]:
        return {**self.obstacles, **obstacles_in(self.dynamics)}

    def _examined(self, assumption: Assumption) -> str:
        if not (assumption.obstacle or assumption.requires):
            return "nothing here establishes it"
        reasons = (
            self._unless(each.condition) if isinstance(each, Premise) else self.unmet(each)
            for each in assumption.requires
        )
        return (assumption.obstacle and self._tested(assumption)) or next(filter(None, reasons), "")

    def _tested(self, assumption: Assumption) -> str:
        return "its test needs the data and the network, which are not seen here"

    def _unless(self, condition: Basic) -> str:
        """Why a condition on constants is not known to hold, or ""."""
        try:
            if Scope(Balls(256), self.values).truth(condition).yes.all():
                return ""
        except Missing as missing:
            return f"it needs {readable(condition)}, and {unparse(missing.quantity)} is no known constant here"
        # No ball shows that 1/3 = 1/3.
        sides = [unfold(side, self.values) for side in condition.args]
        is_tie = isinstance(condition, sympy.Eq | sympy.Le | sympy.Ge) and sides[0] == sides[1] and sides[0].is_Rational
        return "" if is_tie else f"it needs {readable(condition)}"

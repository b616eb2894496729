"""Premises that contradict each other, from which anything follows."""

from sympy.core.relational import Relational

from bounds.claim import Claim, chain
from bounds.source.standing import STANDING
from verify.derivations.derive import Deriver


def absurdity(claim: Claim, then: Relational | None = None) -> Claim:
    """The claim that 2 ≤ 1, or else `then`, under this one's premises. Any point that meets them refutes it."""
    given = [claim.given, claim.standing, STANDING]
    return Claim("premises", given=given, then=chain(2, 1) if then is None else then)


def is_vacuous(claim: Claim) -> bool:
    """Whether a derivation shows that no point meets the premises: it gives 2 ≤ 1, or the opposite of one of them."""
    conditions = (premise.condition for premise in claim.premises)
    opposites = [each.negated for each in conditions if isinstance(each, Relational) and each.rel_op != "=="]
    return any(Deriver().judge(absurdity(claim, then)).proof for then in (None, *opposites))

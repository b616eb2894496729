"""The bounds that a claim puts on the risk or its mean, which the picture of a run shows."""

from functools import lru_cache
from typing import NamedTuple

from sympy import Basic, Expr, Mul

from bounds.claim import Claim, Kind
from bounds.descent.vocabulary import L, mean_L
from bounds.symbols.operators import FOLDS
from bounds.symbols.quantity import Defined


class RiskBound(NamedTuple):
    """A conclusion that sets `factor` times the `risk`, which is L or its mean, against the side `other`.

    `name` is the claim's id, followed by the conclusion's number if it has several.
    """

    name: str
    claim_id: str
    risk: Expr
    is_upper: bool
    factor: Expr
    other: Expr

    @property
    def formula(self) -> Expr:
        """The bound itself, wherever the factor is positive."""
        return self.other / self.factor


def risk_bounds(claim: Claim) -> list[RiskBound]:
    """The bounds among the conclusions of a claim along a trajectory: L ≤ C/t gives one, and so does t·L ≤ C."""
    found = []
    for number, relation in enumerate(claim.conclusions if claim.kind is Kind.TRAJECTORY else (), 1):
        name = f"{claim.id} ({number})" if claim.conclusions[1:] else claim.id
        for side, other, is_upper in ((relation.lhs, relation.rhs, True), (relation.rhs, relation.lhs, False)):
            factors = Mul.make_args(side)
            risks = [factor for factor in factors if _moves_with(factor, L) or _moves_with(factor, mean_L)]
            if risks in ([L], [mean_L]) and relation.rel_op != "==" and not _moves_with(other, risks[0]):
                factor = Mul(*(factor for factor in factors if factor not in risks))
                found.append(RiskBound(name, claim.id, risks[0], is_upper, factor, other))
                break
    return found


@lru_cache(maxsize=4096)
def _moves_with(expr: Basic, risk: Expr) -> bool:
    """Whether a formula has the present risk in it, perhaps inside a definition. The risk at an earlier step is not."""
    inner = () if isinstance(expr, FOLDS) else [expr.definition] if isinstance(expr, Defined) else expr.args
    return bool(expr == risk) or any(_moves_with(each, risk) for each in inner)

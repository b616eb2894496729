"""The notation of a result's claim, with the definitions that it had where it was judged."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from sympy import Basic, Expr

from bounds.claim import Claim, Premise
from bounds.descent.dynamics import LOGISTIC, Dynamics
from bounds.symbols.quantity import Defined, Quantity
from bounds.symbols.unevaluated import with_args
from verify.report import statement
from verify.report.statement import Term
from verify.results.result import Judgement


def symbols(result: Judgement) -> tuple[list[Term], list[Term]]:
    """The notation that the statement shows, and the rest. What depends on the loss is defined for each loss."""
    if set(result.losses) <= {LOGISTIC.name}:
        return statement.symbols(result.claim)
    by_loss = [statement.symbols(_under(result.claim, loss)) for loss in result.losses]
    near, far = ([*dict.fromkeys(term for terms in part for term in terms)] for part in zip(*by_loss, strict=True))
    return near, far


def _under(claim: Claim, loss: str) -> Claim:
    """The claim with L, G and v defined for this loss."""
    meanings: Mapping[Quantity, Expr] = Dynamics.of(loss).meanings

    @cache
    def redefined(expr: Basic) -> Basic:
        if expr in meanings:
            return Defined(expr.name, meanings[expr], expr.latex, f"{expr.meaning}, for the loss {loss}")
        if isinstance(expr, Defined) and (definition := redefined(expr.definition)) != expr.definition:
            return type(expr)(expr.name, definition, expr.latex, expr.meaning)
        return with_args(expr, redefined)

    given = [replace(p, condition=redefined(p.condition)) if isinstance(p, Premise) else p for p in claim.given]
    then, about = (list(map(redefined, exprs)) for exprs in (claim.conclusions, claim.about))
    return replace(claim, given=given, then=then, about=about)

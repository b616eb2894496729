"""The derivations that need not be written: arithmetic from the claims in `uses`, and a mean of each sample's fact."""

from collections.abc import Iterator, Sequence

import sympy

from bounds.claim import Claim
from bounds.derivation import Step, cite, conclude, holds, least
from bounds.symbols.operators import sample_mean, sample_min
from bounds.symbols.quantity import Defined, parts
from bounds.symbols.unevaluated import with_args
from verify.derivations.kernel.reading import read_premise

SECONDS = 3.0
"""The processor time for each attempt."""


def automatic(claim: Claim, uses: Sequence[str]) -> Step:
    """A derivation that tries each conclusion by arithmetic, and then sample by sample."""
    cited = [cite(claim_id) for claim_id in uses]
    premises = [holds(premise) for premise in claim.premises]
    return conclude(*(_attempts(goal, [*cited, *premises], _ways(claim, goal, premises)) for goal in claim.conclusions))


def _attempts(goal: sympy.Basic, by: Sequence[Step], ways: Sequence[Sequence[Step]]) -> Step:
    return Step("attempts", {"then": goal, "by": by, "ways": ways, "seconds": SECONDS})


def _ways(claim: Claim, goal: sympy.Basic, premises: list[Step]) -> list[list[Step]]:
    """The further facts of each attempt: none, then what is known of one sample, then the goal's mean."""
    of_a_sample = [*(holds(each) for each in claim.assumptions if read_premise(each)), *_minima(goal)]
    ways = [[], of_a_sample] if of_a_sample else [[]]
    if (each := _without_means(goal)) != goal:
        return [*ways, [_attempts(each, premises, ways).mean()]]
    return ways


def _minima(goal: sympy.Basic) -> Iterator[Step]:
    return (least(part.args[0]) for part in parts(goal) if isinstance(part, sample_min))


def _without_means(expr: sympy.Basic) -> sympy.Basic:
    """The expression with each mean over the samples replaced by what it averages."""
    if isinstance(expr, sample_mean):
        return expr.args[0]
    if isinstance(expr, Defined):
        return expr.definition.args[0] if isinstance(expr.definition, sample_mean) else expr
    return with_args(expr, _without_means) if isinstance(expr, sympy.Rel | sympy.Add | sympy.Mul) else expr

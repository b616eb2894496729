"""How the built-in paper is credited beside other claims, whose source may have a "2A" or a "thm-B.3" of its own."""

from collections.abc import Iterable

from bounds.catalog import PAPER
from bounds.claim import Assumption, Claim

AUTHORS = "Cai et al."


def credit(cited: Claim | Assumption, beside: Iterable[Claim]) -> str:
    """What follows the name of a claim or numbered assumption of the built-in paper, beside a claim that is not its."""
    is_theirs = cited.is_built_in if isinstance(cited, Claim) else cited in PAPER.assumptions
    return f" ({AUTHORS})" if is_theirs and not all(claim.is_built_in for claim in beside) else ""


def credited(cited: Claim | Assumption, beside: Iterable[Claim]) -> str:
    """A name with its `credit`: "thm-B.3 (Cai et al.)", or "2A (Cai et al.)"."""
    return (cited.id if isinstance(cited, Claim) else cited.name) + credit(cited, beside)

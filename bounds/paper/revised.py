"""Claims whose assumptions have changed since a release, and the forms in which programs and files still name them."""

from dataclasses import dataclass, replace

from bounds.claim import Assumption, Claim


@dataclass(frozen=True, kw_only=True)
class Revised(Claim):
    """A claim that was released with other assumptions.

    The same problems must meet both lists, because a campaign keeps the results that it saved under the released one.
    """

    released_with: tuple[Assumption, ...]
    declared_with: tuple[Assumption, ...] = ()
    """The assumptions of today, before any is dropped. They are taken from `given`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "declared_with", self.declared_with or self.assumptions)

    def without(self, name: str) -> Claim:
        """The claim `ID~NAME`. An id that the release could make keeps the statement that it had there."""
        return Claim.without(next((form for form in forms(self) if name in _names(form)), self), name)


def forms(claim: Claim) -> list[Claim]:
    """The statements that go by a claim's id, the released one first. Most claims have one."""
    if not isinstance(claim, Revised):
        return [claim]
    found: list[Claim] = [
        replace(claim, given=[*(a for a in assumptions if a.name not in claim.dropped), *claim.premises])
        for assumptions in (claim.released_with, claim.declared_with)
        if {a.name for a in assumptions}.issuperset(_lost(claim))
    ]
    # A copy that was given assumptions of its own has no past.
    return found if any(form.assumptions == claim.assumptions for form in found) else [claim]


def droppable(claim: Claim) -> list[str]:
    """The names that the claim's `without` takes."""
    return list(dict.fromkeys(name for form in forms(claim) for name in _names(form)))


def lacks_a_new_assumption(claim: Claim) -> bool:
    """Whether it has lost an assumption that it did not have in the release."""
    return isinstance(claim, Revised) and not {a.name for a in claim.released_with}.issuperset(_lost(claim))


def _lost(claim: Revised) -> set[str]:
    return {a.name for a in (*claim.released_with, *claim.declared_with)}.intersection(claim.dropped)


def _names(claim: Claim) -> list[str]:
    return [premise.name for premise in claim.given]

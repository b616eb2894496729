"""Checking the derivation of a claim in real variables, with the point in its domain. Nothing here searches."""

from collections.abc import Mapping
from dataclasses import replace

from bounds.claim import Claim, Premise, formulas
from bounds.symbols.functions import said_whole
from bounds.symbols.quantity import with_variables
from verify.derivations import replay as derivations
from verify.prover.replay import check_inside
from verify.results.result import Certificate


def as_derived(claim: Claim) -> Claim:
    """The claim in the names that a reader sees. Derivations know no whole numbers, so it does without those."""
    premises = (each for each in claim.shown.premises if said_whole(each.condition) is None)
    given = [Premise(each.name, with_variables(each.condition)) for each in premises]
    named = replace(claim, given=given, then=list(map(with_variables, claim.shown.conclusions)), abbreviated=None)
    return claim if formulas(named) == formulas(claim) else named


def replay(claim: Claim, certificate: Certificate, known: Mapping[str, Claim]) -> derivations.Replayed:
    """Check a certificate against the claim. It raises Rejected unless it derives it, on a domain that has a point."""
    check_inside(claim, certificate)
    # The prover's proofs do not tell which premises they need, so no claim in real variables lists them.
    return derivations.replay(as_derived(claim), certificate, known)._replace(unneeded=())

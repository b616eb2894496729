"""Checking a proof or a counterexample from its certificate. Nothing here searches."""

from bounds.claim import Claim
from bounds.errors import InputError
from verify.certificates.format import Rejected
from verify.prover import narration
from verify.prover.kernel.checking import check
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import Gap, Statement, satisfies
from verify.prover.kernel.terms import Declined
from verify.prover.storage import read_point, read_step
from verify.results.result import Certificate


def statement_of(claim: Claim) -> Statement:
    return Statement([premise.condition for premise in claim.premises], claim.conclusions)


def replay(claim: Claim, certificate: Certificate) -> list[str]:
    """Check a certificate against the claim, and give the argument in a few lines.

    It raises Rejected unless the certificate settles the claim.
    """
    derivations = {"proof": _proof, "point": _counterexample}
    try:
        if certificate.get("kind") not in list(derivations):
            raise Declined("it is neither a proof nor a point")
        with precision():
            return derivations[certificate["kind"]](statement_of(claim), certificate)
    except (Declined, InputError) as reason:
        raise Rejected(str(reason)) from None


def _proof(statement: Statement, certificate: Certificate) -> list[str]:
    inside = read_point(certificate.get("inside"), statement.variables)
    if not any(satisfies(inside, part) for part in statement.domain()):
        raise Declined("the point that is to show the domain not empty lies outside it")
    if not isinstance(steps := certificate.get("steps"), list):
        raise Declined("it lists no steps")
    return narration.proof(check((failure.facts for failure in statement.failures()), map(read_step, steps)))


def _counterexample(statement: Statement, certificate: Certificate) -> list[str]:
    point = read_point(certificate.get("point"), statement.variables)
    for failure in statement.failures():
        if not isinstance(failure.outcome, Gap) and satisfies(point, failure.facts):
            return [narration.counterexample(point, failure.outcome)]
    raise Declined("at its point, a premise or the failure of the conclusion could not be shown")

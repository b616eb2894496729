"""Checking a proof or a counterexample from its certificate. Nothing here searches."""

from collections.abc import Iterator
from contextlib import contextmanager

from bounds.claim import Claim
from bounds.errors import InputError
from verify.certificates.format import Rejected
from verify.prover import exposition, narration
from verify.prover.kernel.checking import check
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.statement import Gap, Statement, satisfies
from verify.prover.kernel.terms import Declined
from verify.prover.storage import read_point, read_step
from verify.results.argument import Argument
from verify.results.result import Certificate


def statement_of(claim: Claim) -> Statement:
    return Statement([premise.condition for premise in claim.premises], claim.conclusions)


def replay(claim: Claim, certificate: Certificate) -> list[str]:
    """Check a certificate against the claim, and give the argument as lines of text.

    It raises Rejected unless the certificate settles the claim.
    """
    if certificate.get("kind") == "proof":
        return list(replay_proof(claim, certificate).as_text())
    if certificate.get("kind") == "point":
        return [_replay_point(claim, certificate)]
    raise Rejected("it is neither a proof nor a point")


def replay_proof(claim: Claim, certificate: Certificate) -> Argument:
    """Check a proof against the claim, and give its argument. It raises Rejected unless the proof is one."""
    with _checking():
        statement = statement_of(claim)
        inside = read_point(certificate.get("inside"), statement.variables)
        if not any(satisfies(inside, part, statement.whole) for part in statement.domain()):
            raise Declined("the point that is to show the domain not empty lies outside it")
        if not isinstance(steps := certificate.get("steps"), list):
            raise Declined("it lists no steps")
        cases = [failure.facts for failure in statement.failures()]
        checked = check(cases, map(read_step, steps), statement.whole.names)
        return exposition.argument(claim, checked, len(cases), statement.whole)


def _replay_point(claim: Claim, certificate: Certificate) -> str:
    with _checking():
        statement = statement_of(claim)
        point = read_point(certificate.get("point"), statement.variables)
        for failure in statement.failures():
            if not isinstance(failure.outcome, Gap) and satisfies(point, failure.facts, statement.whole):
                return narration.counterexample(point, failure.sides_at(point, statement.whole))
        raise Declined("at its point, a premise or the failure of the conclusion could not be shown")


@contextmanager
def _checking() -> Iterator[None]:
    """The kernel's precision, under which whatever it declines rejects the certificate."""
    try:
        with precision():
            yield
    except (Declined, InputError) as reason:
        raise Rejected(str(reason)) from None

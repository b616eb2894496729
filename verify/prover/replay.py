"""Checking a proof or a counterexample from its certificate, and telling it. Nothing here searches."""

from collections.abc import Iterator
from contextlib import contextmanager

import sympy

from bounds.claim import Claim
from bounds.errors import InputError
from verify.certificates import Rejected
from verify.prover import exposition
from verify.prover.certificate import failure_at, read_point, read_step, statement_of
from verify.prover.kernel.intervals import precision
from verify.prover.kernel.rules import check
from verify.prover.kernel.statement import Facts, Statement, satisfies
from verify.prover.kernel.terms import Declined
from verify.results.argument import Argument
from verify.results.result import Certificate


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
    statement, domain = check_inside(claim, certificate)
    with _checking():
        if not isinstance(steps := certificate.get("steps"), list):
            raise Declined("it lists no steps")
        failures = statement.failures()
        checked = check((failure.facts for failure in failures), map(read_step, steps), statement.whole.names)
    return exposition.if_possible(lambda: exposition.argument(claim, statement, domain, failures, checked))


def check_inside(claim: Claim, certificate: Certificate) -> tuple[Statement, list[Facts]]:
    """The claim's statement and its domain. It raises Rejected unless the certificate's point lies in that."""
    with _checking():
        statement = statement_of(claim)
        inside, domain = read_point(certificate.get("inside"), statement.variables), statement.domain()
        if not any(satisfies(inside, part, statement.whole) for part in domain):
            raise Declined("the point that is to show the domain not empty lies outside it")
        return statement, domain


def _replay_point(claim: Claim, certificate: Certificate) -> str:
    with _checking():
        statement = statement_of(claim)
        point = read_point(certificate.get("point"), statement.variables)
        failure = failure_at(statement, point)
        sides = failure.sides_at(point, statement.whole)
        return exposition.counterexample(point, sides, isinstance(failure.conclusion, sympy.Eq))


@contextmanager
def _checking() -> Iterator[None]:
    """The kernel's precision, under which whatever it declines rejects the certificate."""
    try:
        with precision():
            yield
    except (Declined, InputError) as reason:
        raise Rejected(str(reason)) from None

import pytest

from bounds.catalog import CLAIMS
from bounds.claim import Kind
from verify.derivations.derive import Deriver


@pytest.fixture(scope="session")
def deriver():
    """One deriver for all tests, so that each of the paper's lemmas is derived once."""
    return Deriver()


@pytest.fixture(scope="session")
def certificates(deriver):
    """The certificate of each of the paper's claims about descent, by id."""
    derived = (claim for claim in CLAIMS.values() if claim.derivation and claim.kind is not Kind.REAL)
    return {claim.id: deriver.judge(claim).proof for claim in derived}

import pytest

from bounds.catalog import CLAIMS
from verify.derivations.derive import Deriver


@pytest.fixture(scope="session")
def deriver():
    """One deriver for all tests, so that each of the paper's lemmas is derived once."""
    return Deriver()


@pytest.fixture(scope="session")
def certificates(deriver):
    """The certificate of each of the paper's claims about descent, by id."""
    return {name: deriver.judge(claim).proof for name, claim in CLAIMS.items() if claim.derivation}

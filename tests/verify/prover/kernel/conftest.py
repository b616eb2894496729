import pytest
from drawn_formulas import Draw, Oracle

from verify.prover.kernel.intervals import precision


@pytest.fixture
def oracle():
    return Oracle()


@pytest.fixture
def draw():
    return Draw(0)


@pytest.fixture(autouse=True)
def _working_precision():
    with precision():
        yield

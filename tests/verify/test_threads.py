"""Calls from several threads give what they give alone."""

import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import pytest

import verify
from verify.vocabulary import L, Rational, t


def deep(power):
    """Only Arb can part its sides, and only with more bits than the other calls ask for."""
    claim = verify.Claim("deep", then=L <= L * (1 + (5 - t) / Rational(10**power)))
    result = verify.check(verify.problem("two-point", width=2, eta=3), 8, claim)["deep"]
    return result.verdict, result.detail, verify.replay(result.violations[0].certificate).confirmed


CALLS = [
    lambda: deep(300),
    lambda: verify.prove("exp(x) <= 1 + x + 0.71828182845904523536*x^2", "0 <= x <= 1").detail,
    lambda: [verify.enclose("exp(1)/3", bits=bits).rel_accuracy_bits() for bits in (8, 3000) * 150],
    lambda: deep(30),
    lambda: [verify.prove("log(1 + x) <= x", "x > -1").verdict, verify.evaluate("exp(1e-40) - 1", digits=50)],
    lambda: [result.detail for result in verify.check(verify.problem("two-point", width=2, eta=1e4), 20)],
]


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.slow
def test_threads_change_neither_each_others_results_nor_arbs_precision(eager_switching):
    precision, alone = flint.ctx.prec, [call() for call in CALLS]
    assert alone[0][::2] == ("refuted", True)
    with ThreadPoolExecutor(len(CALLS)) as pool:
        together = list(pool.map(lambda call: call(), CALLS * 2))
    assert together == alone * 2
    assert flint.ctx.prec == precision

"""A name of the vocabulary keeps its range wherever no problem gives it a value."""

from dataclasses import replace

import pytest
import sympy

import verify
from bounds.catalog import CLAIMS, statements_of
from bounds.claim import Range
from verify.prover.prove import judge
from verify.vocabulary import L, alpha, eta, kappa, m, n, slope, stepsize, theta, threshold_S4

x = sympy.Symbol("x", real=True)


@pytest.mark.parametrize(
    "then",
    [
        0 <= eta * x**2,
        theta * x**2 <= x**2,
        theta <= 1,
        x**2 <= n * x**2,
        3 * m * x**2 <= (m**2 + 2) * x**2,
        x <= x + kappa,
        alpha * x**2 <= slope * x**2,
        eta * x**2 <= stepsize * x**2,
        0 <= verify.Defined("half", eta / 2) * x**2,
    ],
    ids=str,
)
def test_what_is_true_in_the_ranges_is_proved(then):
    result = verify.prove(then)
    assert result.verdict == "proved"
    assert result.reading[1].startswith("Given: ")
    assert verify.replay(result.proof).confirmed


def test_a_counterexample_lies_in_the_ranges():
    assert verify.prove(eta * x**2 <= x**2).witness == "eta = 2, x = 1"


@pytest.mark.slow
def test_a_search_keeps_theta_in_its_range():
    claims = [verify.Claim("true", then=theta * L <= L), verify.Claim("false", then=theta * L <= 0.9 * L)]
    report = verify.falsify(claims, trials=2)
    assert (report["true"].verdict, report["false"].verdict) == ("held", "refuted")
    assert 0.9 < sympy.Rational(report["false"].violations[0].certificate["free"]["theta"]) <= 1


def test_a_range_is_added_only_where_it_is_lacking():
    assert not any(isinstance(premise, Range) for claim in CLAIMS.values() for premise in claim.given)
    assert verify.Claim("run", then=L <= threshold_S4).given == ()
    assert verify.Claim("said", given=[eta > 0], then=0 <= eta * x**2).lines[0] == "given eta > 0"
    assert verify.Claim("less", then=theta * L <= L).without("theta<=1").lines[0] == "given theta > 0"


def test_a_certificate_without_the_ranges_is_about_an_earlier_statement():
    claim = verify.Claim("mine", then=0 <= eta * x**2)
    earlier = replace(claim, given=[], is_earlier=True)
    assert statements_of(claim) == [claim, earlier]
    certificate = judge(earlier).violations[0].certificate
    for replayed in (verify.replay(certificate), verify.replay(certificate, [claim])):
        assert replayed.confirmed and "(an earlier statement)" in str(replayed)

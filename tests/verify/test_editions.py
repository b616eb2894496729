"""Earlier statements of the claims: each edition has its own, and today's claims know nothing of them."""

from dataclasses import replace

import pytest

import verify
from bounds.catalog import select, statements_of
from verify.campaign.fingerprint import fingerprint
from verify.falsifier.search import altered
from verify.vocabulary import BOUNDED_SLOPE, TWO_LAYER, f_gradient, m, margin_a, slope, sqrt

CLAIM = verify.CLAIMS["sec-2/two-layer"]


def given(claim):
    return " ".join(premise.name for premise in claim.given)


def test_the_smoothed_margin_is_the_papers():
    assert float(verify.evaluate("margin_a", L=0.25, r=2)) == pytest.approx(0.6931471805599453)


def test_the_claims_that_have_earlier_statements():
    restated = {claim.id for claim in verify.PAPER if len(statements_of(claim)) > 1}
    assert restated == {"sec-2/two-layer", "lem-A.9/lower", "lem-A.9/upper", "lem-A.12"}


def test_an_earlier_statement_is_in_nobodys_words_and_has_no_derivation():
    today, earlier = statements_of(CLAIM)
    assert (given(today), given(earlier)) == ("two-layer slope 2B 2C", "two-layer 1A 1B 1C")
    assert (today.origin, earlier.origin, earlier.derivation, earlier.page) == ("printed", "earlier", None, None)


def test_a_definition_is_restored_inside_a_users_own():
    gap = verify.Defined("gap", margin_a - 1)
    _, earlier = statements_of(verify.Claim("mine", given=[gap > 0], then=gap <= 1))
    (restored,) = earlier.conclusions[0].lhs.definition.free_symbols
    assert earlier.is_earlier and str(restored.definition) == "iota(log(1/L))/r"
    assert earlier.premises[0].condition.lhs == earlier.conclusions[0].lhs != gap


@pytest.mark.parametrize(
    ("suffix", "left", "is_earlier"),
    [
        ("~1A", "two-layer 1B 1C", True),
        ("@0.9~1C", "two-layer 1A 1B", True),
        ("~two-layer~1B", "1A 1C", True),
        ("~two-layer", "slope 2B 2C", False),
        ("@0.9", "two-layer slope 2B 2C", False),
        ("~slope~two-layer", "2B 2C", False),
    ],
)
def test_an_altered_id_names_todays_statement_if_it_can(suffix, left, is_earlier):
    (claim,) = select(CLAIM.id + suffix)
    assert (claim.id, given(claim), claim.is_earlier) == (CLAIM.id + suffix, left, is_earlier)


def test_only_todays_premises_can_be_dropped():
    assert [claim.id for claim in altered([CLAIM], None, "2")] == [f"{CLAIM.id}~2B~2C"]
    with pytest.raises(verify.InputError, match=r"no premise '1A'\. It has: two-layer, slope, 2B, 2C"):
        CLAIM.without("1A")


def test_a_copy_with_assumptions_of_its_own_has_no_earlier_statement():
    copy = replace(CLAIM, given=[TWO_LAYER, BOUNDED_SLOPE])
    assert statements_of(copy) == [copy]
    assert fingerprint(copy) != fingerprint(CLAIM)


def test_the_search_has_no_activation_that_breaks_the_bound_on_the_slope_alone():
    (result,) = verify.falsify(CLAIM, drop="slope", trials=1, workers=1)
    assert result.verdict == "untested" and "Premise slope holds in every case" in result.detail


def test_a_fresh_counterexample_states_the_present_form():
    (result,) = verify.falsify(CLAIM, tighten="0.9", trials=6, workers=1)
    assert "given: two-layer; slope; 2B; 2C" in verify.replay(result.violations[-1].certificate).lines


@pytest.mark.parametrize(("activation", "verdict"), [("gelu", "held"), ("z^2", "untested")])
def test_a_claim_of_ones_own_may_assume_a_bounded_slope(activation, verdict):
    claim = verify.Claim("mine", given=[TWO_LAYER, BOUNDED_SLOPE], then=f_gradient <= slope / sqrt(m))
    assert verify.check(verify.problem("xor", activation, width=2, eta=1), 3, claim)["mine"].verdict == verdict

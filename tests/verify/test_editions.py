"""A claim whose assumptions have changed since the release is tested where it was, and keeps its altered ids."""

from dataclasses import replace

import pytest

import verify
from bounds.catalog import select
from bounds.paper.revised import Revised, forms
from verify.campaign.fingerprint import fingerprint
from verify.falsifier.alterations import altered
from verify.falsifier.falsify import Search
from verify.falsifier.families import POOL, Geometry, families
from verify.own.declared import declared_setting, declared_values, two_layer_setting
from verify.vocabulary import BOUNDED_SLOPE, TWO_LAYER, f_gradient, m, slope, sqrt

CLAIM = verify.CLAIMS["sec-2/two-layer"]


def given(claim):
    return " ".join(premise.name for premise in claim.given)


def test_the_two_layer_claim_rests_on_the_activation_and_not_on_its_own_conclusion():
    assert given(CLAIM) == "two-layer slope 2B 2C"


@pytest.mark.parametrize("claim", [c for c in verify.CLAIMS.values() if isinstance(c, Revised)], ids=lambda c: c.id)
def test_the_same_problems_meet_both_forms(claim):
    """Saved campaigns rest on this."""
    released, present = forms(claim)
    assert present == claim != released
    assert families(released) == families(present)
    assert 0 < len(families(present)) < len(POOL) * len(Geometry)
    unseen = [
        declared_setting(declared_values(rho=1, beta=1, kappa=1)),
        *(two_layer_setting(POOL[name], 2, {}) for name in ("linear", "max(z, 0)", "z**2", "(3*z + sin(z))/4")),
    ]
    assert [bool(s.obstacle(released)) for s in unseen] == [bool(s.obstacle(present)) for s in unseen]


@pytest.mark.parametrize(
    ("suffix", "left"),
    [
        ("~1A", "two-layer 1B 1C"),
        ("@0.9~1C", "two-layer 1A 1B"),
        ("~two-layer", "1A 1B 1C"),
        ("~two-layer~1B", "1A 1C"),
        ("@0.9", "two-layer slope 2B 2C"),
        ("~slope", "two-layer 2B 2C"),
        ("~two-layer~slope", "2B 2C"),
        ("~slope~two-layer", "2B 2C"),
    ],
)
def test_an_altered_id_names_one_form(suffix, left):
    (claim,) = select(CLAIM.id + suffix)
    assert (claim.id, given(claim)) == (CLAIM.id + suffix, left)


def test_the_forms_do_not_mix():
    with pytest.raises(verify.InputError, match=r"no premise '2B'\. It has: two-layer, 1B, 1C"):
        CLAIM.without("1A").without("2B")


@pytest.mark.parametrize(
    ("drop", "suffixes"),
    [
        ("1", ["~1A~1B~1C"]),
        ("2", ["~2B~2C"]),
        ("two-layer", ["~two-layer"]),
        (["1B", "2B"], ["~1B", "~2B"]),
    ],
)
def test_drop_alters_each_form_that_has_the_premise(drop, suffixes):
    assert [claim.id for claim in altered([CLAIM], None, drop)] == [CLAIM.id + suffix for suffix in suffixes]


def test_searches_without_different_new_assumptions_are_different_campaigns():
    identities = [Search(CLAIM, None, 1, None, name, 0).identity["claims"] for name in ("slope", "2B", "1B")]
    assert len(set(identities)) == 3


def test_a_copy_with_assumptions_of_its_own_has_no_released_form():
    copy = replace(CLAIM, given=[TWO_LAYER, BOUNDED_SLOPE])
    assert given(copy.without("two-layer")) == "slope"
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

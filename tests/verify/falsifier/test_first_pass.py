"""The first pass finds claims that fail widely, but only late, at extreme stepsizes or for some activations."""

import pytest

import verify
from verify.campaign import worker
from verify.falsifier.search import search_briefly
from verify.vocabulary import LEAKY, SEPARABLE, STARTED, Eq, G, L, Z, b, chain, eta, log, mean_G, mean_L, r_0, t

FROM_ZERO = [SEPARABLE, STARTED, Eq(r_0, 0)]
RATE = (1 + log(Z) ** 2 + eta**2 / 4) / Z
LINEAR_RATE = verify.Claim("mine", given=[*FROM_ZERO, Z >= 1], then=mean_L <= RATE)
"""True of the linear predictor, and false of any network whose risk cannot fall to 0."""


def search(claim, **options):
    """The first pass, and one trial, which is always of the simplest structure."""
    (result,) = verify.falsify(claim, trials=1, workers=1, **options)
    return result


def assert_refuted(result):
    assert result.verdict == "refuted", result.detail
    assert all(verify.replay(violation.certificate).confirmed for violation in result.violations)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_claim_that_fails_only_for_some_activations_is_refuted(seed):
    assert_refuted(search(LINEAR_RATE, seed=seed))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "then"),
    [
        ([eta >= 10**5, t >= 100], G <= 0.01),
        ([eta <= 1e-5, t >= 100], L <= 0.6),
        ([Z >= 1], [*chain(L, L), mean_G <= 10 * (1 + log(Z) + eta) / Z]),
    ],
    ids=["huge stepsize", "tiny stepsize", "second conclusion"],
)
def test_a_claim_that_fails_in_a_corner_is_refuted(given, then):
    assert_refuted(search(verify.Claim("mine", given=[*FROM_ZERO, *given], then=then)))


@pytest.mark.slow
def test_a_claim_that_fails_only_after_hundreds_of_steps_is_refuted():
    result = search(verify.Claim("mine", given=[*FROM_ZERO, Z >= 1], then=mean_L <= 30 * RATE), activation="tanh")
    assert_refuted(result)
    assert min(violation.step for violation in result.violations) > 256


@pytest.mark.slow
def test_a_pass_says_how_far_the_first_pass_reached():
    result = search(verify.Claim("mine", given=[LEAKY, STARTED], then=mean_G <= mean_L))
    assert result.verdict == "held"
    assert "Its first pass tried 10 activations, with runs of up to 4,096 steps." in result.detail


@pytest.mark.slow
def test_the_brief_search_of_a_users_claim_has_the_first_pass():
    (result,) = search_briefly([verify.Claim("mine", given=[*LINEAR_RATE.given, Eq(b, 1)], then=mean_L <= 4 * RATE)])
    assert_refuted(result)


@pytest.mark.slow
def test_the_first_pass_is_saved_and_resumed(tmp_path, monkeypatch):
    first = search(LINEAR_RATE, out=tmp_path)
    monkeypatch.setattr(worker, "perform", lambda *_: pytest.fail("saved work was done again"))
    assert search(LINEAR_RATE, out=tmp_path) == first


@pytest.mark.slow
@pytest.mark.parametrize("signs", [(1,), (1, -1)])
def test_only_networks_that_an_assumption_admits_are_searched(signs):
    shaped = verify.Assumption("shaped", "the signs are given", lambda facts: "" if facts.signs == signs else "others")
    (result,) = verify.falsify(verify.Claim("mine", given=[shaped], then=G <= 2 * L), trials=6, workers=1)
    assert result.verdict == "held" and result.points >= 6
    false = verify.Claim("mine", given=[shaped], then=L <= 3 * G)
    assert {tuple(violation.certificate["signs"]) for violation in search(false).violations} == {signs}

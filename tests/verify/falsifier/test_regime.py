"""A search that is held to one activation."""

import json

import pytest

import verify
from verify.cli import execute
from verify.falsifier.falsify import Search
from verify.falsifier.regime import Regime
from verify.vocabulary import SEPARABLE, STARTED, Eq, G, L, Z, eta, log, mean_L, r_0

LINEAR_RATE = verify.Claim(
    "mine", given=[SEPARABLE, STARTED, Eq(r_0, 0), Z >= 1], then=mean_L <= (1 + log(Z) ** 2 + eta**2 / 4) / Z
)


def search(claim, trials=4, **options):
    (result,) = verify.falsify(claim, trials=trials, workers=1, **options)
    return result


def certificates(result):
    assert result.verdict == "refuted", result.detail
    stored = [json.loads(json.dumps(violation.certificate)) for violation in result.violations]
    assert len(stored) == 2 and all(verify.replay(certificate).confirmed for certificate in stored)
    return stored


@pytest.mark.parametrize(("claim", "activation"), [(LINEAR_RATE, "tanh"), (verify.Claim("c", then=L <= 3 * G), "z/3")])
def test_each_counterexample_has_the_activation_and_no_scale(claim, activation):
    result = search(claim, activation=activation)
    assert {(each["activation"]["name"], each["scale"]) for each in certificates(result)} == {(activation, "1")}
    assert result.detail.endswith(f"The search was held to the activation {activation}.")


def test_a_claim_may_hold_for_one_activation_and_not_for_all():
    result = search(LINEAR_RATE, activation="linear")
    assert result.verdict == "held" and "φ = linear" in result.witness and "tried 1 activation," in result.detail


@pytest.mark.parametrize(
    ("name", "activation", "reason"),
    [
        ("lem-B.1", "tanh", "Premise 2A is not met: φ′ is not bounded away from 0."),
        ("lem-A.3/upper", "max(z, 0)", "Premise 1B is not met: no Lipschitz constant of φ′ is certified."),
    ],
)
def test_a_claim_that_does_not_admit_the_activation_is_untested(name, activation, reason):
    result = search(name, activation=activation)
    assert (result.verdict, result.points) == ("untested", 0) and result.detail.startswith(reason)


def test_each_regime_is_a_campaign_of_its_own():
    renamed = verify.Activation("tanh", verify.activation("z/3").expr)
    regimes = [Regime.of(activation) for activation in (None, "tanh", "gelu", renamed)]
    identities = [Search("lem-A.6", None, 1, None, (), 0, regime).identity for regime in regimes]
    assert len(set(map(str, identities))) == len(regimes)
    assert list(identities[0]) == ["command", "claims", "seed", "budget", "trials"]


def test_the_command_takes_an_activation_to_its_workers(tmp_path):
    words = ["--only", "lem-C.1/reverse", "--tighten", "0.9", "--trials", "2", "--activation", "z - tanh(z)/2"]
    assert execute(["falsify", *words, "--workers", "2", "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "run.json").read_bytes())["options"]["activation"] == "z - tanh(z)/2"
    stored = [json.loads(path.read_bytes()) for path in (tmp_path / "certificates").glob("*.json")]
    assert [each["activation"]["name"] for each in stored] == ["z - tanh(z)/2"] * 2

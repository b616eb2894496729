"""A search that is held to one activation, or made under other dynamics."""

import json
import runpy
from fractions import Fraction

import pytest

import verify
from verify.cli import execute
from verify.falsifier.space import SearchSpace
from verify.jobs.falsify import SearchJob
from verify.vocabulary import (
    SEPARABLE,
    STARTED,
    TWO_LAYER,
    Eq,
    G,
    L,
    Z,
    change,
    eta,
    log,
    m,
    mean_L,
    q,
    r,
    r_0,
    stepsize,
    t,
)

LINEAR_RATE = verify.Claim(
    "mine", given=[SEPARABLE, STARTED, Eq(r_0, 0), Z >= 1], then=mean_L <= (1 + log(Z) ** 2 + eta**2 / 4) / Z
)


DESCENT = verify.Claim("descent", given=[TWO_LAYER], then=change(L) <= 0)


def search(claim, trials=4, **options):
    (result,) = verify.falsify(claim, trials=trials, workers=1, **options)
    return result


def certificates(result):
    assert result.verdict == "refuted", result.detail
    stored = [json.loads(json.dumps(violation.certificate)) for violation in result.violations]
    assert len(stored) == 2 and all(verify.replay(certificate).confirmed for certificate in stored)
    return stored


@pytest.mark.slow
@pytest.mark.parametrize(("claim", "activation"), [(LINEAR_RATE, "tanh"), (verify.Claim("c", then=L <= 3 * G), "z/3")])
def test_each_counterexample_has_the_activation_and_no_scale(claim, activation):
    result = search(claim, activation=activation)
    assert {(each["activation"]["name"], each["scale"]) for each in certificates(result)} == {(activation, "1")}
    assert result.detail.endswith(f"The search was held to the activation {activation}.")


@pytest.mark.slow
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


def test_each_space_is_a_campaign_of_its_own():
    renamed = verify.Activation("tanh", verify.activation("z/3").expr)
    spaces = [SearchSpace.of(activation) for activation in (None, "tanh", "gelu", renamed)]
    spaces += [
        SearchSpace.of(loss="exp(-z)"),
        SearchSpace.of(weight_decay=1),
        SearchSpace.of(stepsize=1),
        SearchSpace.of(stepsize="1/L"),
    ]
    identities = [SearchJob("lem-A.6", None, 1, None, (), 0, space).identity for space in spaces]
    assert len(set(map(str, identities))) == len(spaces)
    assert list(identities[0]) == ["command", "claims", "seed", "budget", "trials"]


@pytest.mark.slow
def test_the_command_takes_an_activation_to_its_workers(tmp_path):
    words = ["--only", "lem-C.1/reverse", "--tighten", "0.9", "--trials", "2", "--activation", "z - tanh(z)/2"]
    assert execute(["falsify", *words, "--workers", "2", "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "run.json").read_bytes())["options"]["activation"] == "z - tanh(z)/2"
    stored = [json.loads(path.read_bytes()) for path in (tmp_path / "certificates").glob("*.json")]
    assert [each["activation"]["name"] for each in stored] == ["z - tanh(z)/2"] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("claim", "plain", "other", "stored"),
    [
        (verify.Claim("c", then=G <= 1.5), {}, {"loss": "exponential"}, "exp(-z)"),
        (verify.Claim("c", then=G <= 2 * L), {}, {"loss": "max(1 - z, 0)**2"}, "max(0, 1 - z)**2"),
        (DESCENT, {"stepsize": 1, "activation": "linear"}, {"weight_decay": "0.01"}, "1/100"),
        (DESCENT, {"stepsize": 1, "activation": "linear"}, {"stepsize": "10/L"}, "10/L"),
        (DESCENT, {"stepsize": "1/sqrt(t + 1)", "activation": "linear"}, {"stepsize": "t**2 + 1"}, "t**2 + 1"),
    ],
    ids=["exponential", "squared hinge", "decay", "adaptive", "schedule"],
)
def test_a_claim_of_ones_own_is_judged_under_the_dynamics(claim, plain, other, stored):
    assert search(claim, **plain).verdict == "held"
    result = search(claim, trials=10, **plain | other)
    assert all(stored in json.dumps(certificate) for certificate in certificates(result))
    assert stored in result.violations[-1].where and stored in result.detail


@pytest.mark.slow
def test_a_stepsize_that_is_a_formula_is_the_one_that_claims_see():
    """Steps of length 1 change the norm by up to 1, whatever the activation."""
    result = search(verify.Claim("c", then=change(r) <= 1.001), stepsize="1/grad_norm")
    assert result.verdict == "held" and 0.99 < result.tightness < 1
    result = search(verify.Claim("c", then=stepsize <= 0.5), stepsize="1 - gamma")
    assert all(Fraction(each["stepsize"]) == 1 - Fraction(each["margin"]["gamma"]) for each in certificates(result))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("options", [{"loss": "exp(-z)"}, {"stepsize": "1/L"}, {"weight_decay": 0.1}], ids=str)
def test_the_papers_claims_are_untested_at_once_under_other_dynamics(options, monkeypatch):
    monkeypatch.setattr("verify.campaign.worker.perform", lambda *_: pytest.fail("a case was searched"))
    for tighten in (None, "0.1"):
        report = verify.falsify(tighten=tighten, workers=1, **options)
        assert {(result.verdict, result.proof) for result in report} == {("untested", None)}
        assert all("standing assumption" in result.detail for result in report) and report.exit_status == 3


@pytest.mark.slow
def test_a_constant_stepsize_is_plain_descent():
    assert search("lem-A.3/upper", stepsize="1/rho**2").verdict == "held"


def test_a_derivation_is_not_held_against_a_counterexample_under_another_loss():
    derived = verify.Claim("c", then=G <= L, derivation=verify.rules.conclude(verify.rules.cite("lem-C.1/order")))
    assert verify.derive(derived).confirmed
    result = search(derived, loss="max(1 - z, 0)**2")
    assert certificates(result) and result.proof is None


@pytest.mark.slow
@pytest.mark.parametrize("formula", ["-L", "1/beta", "1/t"])
def test_a_stepsize_that_no_problem_accepts_refutes_nothing(formula):
    result = search(DESCENT, trials=2, stepsize=formula, activation="linear")
    assert result.verdict == "untested" and "never a positive number" in result.detail


@pytest.mark.slow
def test_the_command_takes_the_dynamics_to_its_workers_and_its_scripts(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "from verify import Claim\nfrom verify.vocabulary import L, change\nc = Claim('c', then=change(L) <= 0)"
    )
    words = ["--claims", str(tmp_path / "mine.py"), "--loss", "exp(-z)", "--stepsize", "1/L", "--weight-decay", "0.5"]
    assert execute(["falsify", *words, "--trials", "1", "--workers", "2", "--out", str(tmp_path / "out")]) == 1
    options = json.loads((tmp_path / "out" / "run.json").read_bytes())["options"]
    assert (options["loss"], options["stepsize"], options["weight_decay"]) == ("exp(-z)", "1/L", "1/2")
    script = sorted((tmp_path / "out" / "certificates").glob("*.py"))[0]
    capsys.readouterr()
    runpy.run_path(str(script), run_name="__main__")
    assert json.loads(script.with_suffix(".json").read_bytes())["lhs"][:6] in capsys.readouterr().out


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize(
    ("given", "then", "dynamics"),
    [
        ([SEPARABLE, Eq(r_0, 0)], log(1 / L) <= 100 * log(t + 3), {"stepsize": "10/L"}),
        ([SEPARABLE, Eq(r_0, 0)], q <= 400, {}),
        ([], q <= 400, {"stepsize": "1/sqrt(t+1)"}),
        ([Eq(r_0, 0)], log(L) <= 400, {"loss": "exp(-z)"}),
        ([], L >= -5, {"loss": "-z"}),
    ],
    ids=["adaptive", "plain", "scheduled", "huge risk", "linear loss"],
)
def test_a_violation_is_found_whatever_the_size_of_the_risk(given, then, dynamics):
    result = search(verify.Claim("far", given=[TWO_LAYER, *given], then=then), 1, activation="linear", **dynamics)
    assert result.verdict == "refuted" and all(verify.replay(each.certificate) for each in result.violations)


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize(
    "test",
    [lambda f: len(set(f.y)) == 2, lambda f: f.x.shape == (1, 1), lambda f: f.signs == (1, 1), lambda f: f.width >= 3],
    ids=["both classes", "one number", "equal signs", "three neurons"],
)
def test_an_assumption_on_the_shape_of_a_problem_is_searched(test):
    shaped = verify.Assumption("shaped", "it has the shape", lambda facts: "" if test(facts) else "it has another")
    claim = verify.Claim("false", given=[TWO_LAYER, shaped, m >= 1], then=L <= G)
    assert search(claim, activation="linear").verdict == "refuted"

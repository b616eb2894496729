import copy
import json

import numpy as np
import pytest

from bounds.catalog import CLAIMS
from bounds.claim import Claim
from bounds.descent.vocabulary import L, r, theta
from bounds.errors import InputError
from bounds.symbols.quantity import Defined, Observable
from simulations.data.built_in import separable
from simulations.problem import problem
from verify.certificates import read_claim, write_claim
from verify.jobs.check import check
from verify.jobs.falsify import falsify
from verify.jobs.replay import replay

POSED = problem(separable(3, 2, 0.5, seed=0), width=2, eta=5)


def certificate_of(claim, posed=POSED):
    (result,) = check(posed, 50, claim)
    return json.loads(json.dumps(result.violations[0].certificate))


@pytest.fixture(scope="module")
def certificate():
    return certificate_of(CLAIMS["lem-C.3/perceptron"].tightened("0.5"))


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_a_claim_can_be_read_from_its_text_alone(claim):
    read = read_claim(json.loads(json.dumps(write_claim(claim))), known={})
    assert (read.kind, read.assumptions, len(read.premises)) == (claim.kind, claim.assumptions, len(claim.premises))
    assert write_claim(read)["then"] == write_claim(claim)["then"]


def test_an_altered_claim_is_not_passed_off_as_the_papers(certificate):
    assert "not a claim of the paper" in str(replay(certificate))


@pytest.mark.parametrize("name", ["lem-C.3", "lem-C.9", "lem-C.3/perceptron "])
def test_nor_is_one_whose_id_only_resembles_the_papers(certificate, name):
    renamed = {**certificate, "claim": {**certificate["claim"], "id": name, "tightened_by": None}}
    outcome = replay(renamed)
    assert not outcome or "not a claim of the paper" in outcome.lines[0]
    assert outcome or name.endswith(" ")


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (["claim", "id"], "lem-C.3/perceptron", "statement is not that of"),
        (["claim", "tightened_by"], None, "statement is not that of"),
        (["claim", "assumptions"], [], "statement is not that of"),
        (["claim", "then"], ["1 <= mean_G"], "statement is not that of"),
        (["constants", "alpha"], "9/10", "alpha cannot be proved"),
        (["constants", "alpha"], "1/100", "the conclusion holds"),
        (["activation", "expr"], "2*z", "cannot be proved"),
        (["activation", "expr"], "__import__('os').getcwd()", "not part of a formula"),
        (["margin", "gamma"], "9/10", "do not have the margin"),
        (["margin"], None, "Premise 3"),
        (["step"], 0, "a premise fails"),
        (["step"], 10**12, "limit"),
        (["lhs"], "7", "gives lhs as 7"),
        (["stepsize"], "-1", "must be positive"),
        (["start"], [["0x1p0"]], "row for each neuron"),
        (["signs"], 3, "malformed"),
        (["kind"], "proof", "cannot settle"),
    ],
)
def test_an_altered_certificate_is_rejected(certificate, path, value, reason):
    altered = holder = copy.deepcopy(certificate)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    outcome = replay(altered)
    assert not outcome.confirmed
    assert reason in str(outcome)


def test_points_longer_than_one_are_rejected(certificate):
    longer = [[(3 * float.fromhex(text)).hex() for text in row] for row in certificate["data"]["x"]]
    assert "above 1" in str(replay(certificate | {"data": certificate["data"] | {"x": longer}}))


def test_exact_points_and_the_scale_survive_the_trip():
    posed = problem("two-point", width=2, eta=1, start="zero", scale="3/2")
    certificate = certificate_of(CLAIMS["thm-4.3/stepsize"].tightened("0.001"), posed)
    assert (certificate["data"]["x"][0][0], certificate["scale"]) == ("25/313", "3/2")
    assert replay(certificate).confirmed


def test_an_observable_in_python_needs_its_claim_at_hand():
    corner = Observable("corner", lambda at: at.w[:, 0, :1])
    claim = Claim("mine", then=r + L <= corner)
    certificate = certificate_of(claim, problem("xor", width=1, eta=1, start=np.ones((1, 2))))
    assert replay(certificate, [claim]).confirmed
    with pytest.raises(InputError, match="--claims"):
        replay(certificate)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a,b", "JSON"), (b"[1]", "not a certificate"), (b'{"format": 99, "kind": "run", "claim": {}}', "format 1")],
)
def test_what_is_no_certificate_is_bad_input(tmp_path, content, message):
    (tmp_path / "file.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        replay(tmp_path / "file.json")


def test_replay_spells_out_the_names_in_a_users_claim():
    certificate = certificate_of(Claim("mine", then=Defined("tiny", L + 7) <= L))
    assert "where: tiny = L + 7" in replay(certificate).lines


def test_a_free_quantity_is_shown_with_its_value_in_the_certificate():
    (result,) = falsify(Claim("shrunk", then=theta * L <= 3 * L / 5), trials=2, workers=1)
    certificate = result.violations[-1].certificate
    shown = str(replay(certificate))
    assert f"at: theta = {certificate['free']['theta']}" in shown and "where: theta" not in shown

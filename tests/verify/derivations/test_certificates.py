"""`replay` confirms a derivation from its certificate alone, and no other."""

import copy
import json
import subprocess
import sys

import pytest

import verify
from verify.cli import execute


@pytest.fixture
def certificate(deriver):
    """A small one that cites auxiliary lemmas and claims, and has an induction."""
    return copy.deepcopy(deriver.judge(verify.CLAIMS["lem-C.3/perceptron"]).proof)


@pytest.fixture
def citing(deriver):
    return copy.deepcopy(deriver.judge(verify.CLAIMS["lem-A.3/gradient"]).proof)


def rejection(certificate):
    outcome = verify.replay(certificate)
    assert not outcome.confirmed
    return str(outcome)


def lemma(certificate, name):
    return next(each for each in certificate["lemmas"] if each["name"] == name)


@pytest.mark.slow
def test_a_new_process_replays_it_without_the_tactics(certificate, tmp_path):
    (tmp_path / "proof.json").write_text(json.dumps(certificate))
    # The point that meets the premises is searched for afterwards, and that may prove an activation's constants.
    script = (
        "import json, sys, verify; from verify.derivations.replay import replay; "
        "replay(verify.CLAIMS['lem-C.3/perceptron'], json.load(open('proof.json')), verify.CLAIMS); "
        "assert 'verify.prover.tactics' not in sys.modules; print(verify.replay('proof.json'))"
    )
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.startswith(b"confirmed: lem-C.3/perceptron is proved") and b"by induction" in done.stdout


@pytest.mark.slow
def test_the_command_takes_several_and_fails_if_one_does(certificate, citing, tmp_path, capsys):
    citing["steps"].pop()
    for name, content in {"good": certificate, "bad": citing}.items():
        (tmp_path / name).write_text(json.dumps(content))
    assert execute(["replay", str(tmp_path / "good"), str(tmp_path / "good")]) == 0
    assert execute(["replay", str(tmp_path / "bad"), str(tmp_path / "good")]) == 1
    assert f"{tmp_path / 'bad'}: rejected" in capsys.readouterr().out


def test_no_step_of_any_lemma_can_be_left_out(certificate):
    for index, part in enumerate([*certificate["lemmas"], certificate]):
        for position in range(len(part["steps"])):
            cut = copy.deepcopy(certificate)
            del [*cut["lemmas"], cut][index]["steps"][position]
            assert rejection(cut)


def test_no_proof_of_arithmetic_can_be_cut_short(certificate):
    steps = [step for part in [*certificate["lemmas"], certificate] for step in part["steps"] if step.get("proof")]
    assert len(steps) > 3
    for step in steps:
        last = step["proof"].pop()
        assert "its arithmetic is not shown" in rejection(certificate)
        step["proof"].append(last)
    assert verify.replay(certificate).confirmed


def test_no_inequality_can_be_turned_round(certificate):
    relations = [term for part in [*certificate["lemmas"], certificate] for term in part["terms"] if term[0] == "le"]
    assert len(relations) > 5
    for term in relations:
        term[2:] = term[:1:-1]
        assert rejection(certificate)
        term[2:] = term[:1:-1]


def test_another_statement_is_rejected(citing):
    citing["claim"]["then"] = ["grad_norm <= rho*L/2"]
    assert "its statement is not that of lem-A.3/gradient" in rejection(citing)
    citing["claim"] |= {"id": "mine", "provenance": "user"}
    assert "is not the conclusion of mine" in rejection(citing)
    citing["claim"] |= {"then": ["grad_norm <= rho*L"], "assumptions": []}
    assert "assumes more than the premises of mine" in rejection(citing)


def test_a_missing_lemma_is_named(citing):
    citing["lemmas"].remove(lemma(citing, "lem-C.1/order"))
    assert "it cites lem-C.1/order, which is not derived before it" in rejection(citing)


def test_a_lemma_cannot_cite_itself_or_a_later_one(citing):
    for cited in ("logistic/ordered", "lem-C.1/order"):
        lemma(citing, "logistic/ordered")["steps"] = [{"rule": "cite", "lemma": cited}]
        assert f"it cites {cited}, which is not derived before it" in rejection(citing)


@pytest.mark.parametrize("position", [0, 1, -1, True, 0.0])
def test_a_step_cannot_cite_itself_or_a_later_one(citing, position):
    citing["steps"][0] = {"rule": "mean", "fact": position}
    assert "refers to nothing that comes before it" in rejection(citing)


def test_a_cited_claim_must_be_what_its_steps_derive(citing):
    order, other = lemma(citing, "lem-C.1/order"), lemma(citing, "descent/gradient_bound")
    order |= {key: other[key] for key in ("terms", "steps", "names")}
    assert "in lem-C.1/order, its last step is not the conclusion of lem-C.1/order" in rejection(citing)


def test_python_code_cannot_forge_a_fact(monkeypatch):
    """Whatever the search believes, the verdict waits for the kernel."""
    monkeypatch.setattr("verify.derivations.deduction._proof", lambda *_: ())
    outcome = verify.derive(verify.Claim("false", then=verify.vocabulary.L <= verify.vocabulary.G))
    assert not outcome and "The kernel rejects its derivation" in str(outcome)

import json

import pytest

import verify
from verify.derivations.derive import Deriver
from verify.derivations.entailment import entailment
from verify.prover.memo import Memo
from verify.vocabulary import F, G, L

TRUE, FALSE = "1 + x <= exp(x)", "2 + x <= exp(x)"


def kept(work, path):
    with (first := Memo(None)).in_use():
        found = work()
    first.save(path)
    return found, Memo(path)


@pytest.mark.parametrize("statement", [TRUE, FALSE])
def test_a_kept_answer_gives_the_same_certificate_without_a_search(statement, tmp_path):
    found, memo = kept(lambda: verify.prove(statement), tmp_path / "memo.xz")
    with memo.in_use():
        again = verify.prove(statement)
    assert memo.asked and not memo.searched
    assert (again.verdict, again.proof, again.violations) == (found.verdict, found.proof, found.violations)


@pytest.mark.parametrize(("statement", "other"), [(TRUE, FALSE), (FALSE, TRUE)])
def test_a_wrong_answer_gives_no_wrong_verdict(statement, other, monkeypatch):
    with (wrong := Memo(None)).in_use():
        wrong_verdict = verify.prove(other).verdict
    for answer in wrong.asked.values():
        monkeypatch.setattr(Memo, "answer", lambda *_, answer=answer: json.loads(answer))
        with Memo(None).in_use():
            assert verify.prove(statement).verdict != wrong_verdict


def follows(then):
    claims = [verify.Claim("line", then=then), verify.Claim("cited", then=F <= G)]
    return entailment(Deriver(claims), claims[0], claims[1:])


def test_a_kept_deduction_is_checked_against_its_goal(tmp_path, monkeypatch):
    found, memo = kept(lambda: follows(F <= G + L), tmp_path / "memo.xz")
    with memo.in_use():
        assert follows(F <= G + L).used == found.used != () and not memo.searched
    (answer,) = memo.asked.values()
    monkeypatch.setattr(Memo, "answer", lambda _, key: None if key in _.asked else json.loads(answer))
    monkeypatch.setattr("verify.derivations.entailment.defeating_values", lambda *_: "")
    with Memo(None).in_use():
        assert not follows(F + L <= G)

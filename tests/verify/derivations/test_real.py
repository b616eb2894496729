"""A claim in real variables is proved in named steps, by a written derivation or with its own names kept folded."""

import json
from dataclasses import replace

import pytest
from sympy import E, Max, exp, log, symbols

import verify
from bounds.catalog import CLAIMS, select
from bounds.claim import Claim, chain
from bounds.symbols.quantity import Defined
from verify.certificates import write_claim
from verify.derivations import real
from verify.prover import prove
from verify.rules import cite, conclude, have
from verify.vocabulary import eta, gamma, n

a, b, c, k, x, T = symbols("a b c k x T", real=True)
K, C = Defined("K", 256 * (1 + 4 * k) / (a**2 * b**2)), Defined("C", 8 + 4 * c)
h, depth = Defined("h", T / (K * C)), Defined("depth", -log(2 * a * x))
BUDGET, SMALL = [a > 0, b > 0, k >= 0, c >= 0, 4 * K * C**2 <= T], [a >= 1, x > 0, x < 1 / (2 * a)]


def text(result):
    return "\n".join(result.argument.as_text())


@pytest.fixture(scope="module")
def budget():
    return real.judge(CLAIMS["cor-4.2/budget"])


def test_the_budget_is_proved_in_its_own_names(budget):
    assert (budget.claim, budget.verdict) == (CLAIMS["cor-4.2/budget"], "proved")
    assert budget.detail == "True on the whole domain." and not budget.unneeded
    assert len(text(budget)) < 1500 and "256" not in text(budget) and "R*log(R) <= T/K" in text(budget)


def test_such_a_certificate_replays_and_does_not_speak_of_descent(budget):
    replayed = verify.replay(json.loads(json.dumps(budget.proof)))
    assert replayed.lines[0] == "cor-4.2/budget is proved" and "descent" not in str(replayed)


@pytest.mark.parametrize("damage", [{"T": "0"}, {"n": "0"}, {"other": "1"}])
def test_it_is_rejected_unless_its_point_meets_the_premises(budget, damage):
    assert not verify.replay(budget.proof | {"inside": budget.proof["inside"] | damage})


@pytest.mark.parametrize("name", ["cor-4.2/budget@0.9", "cor-4.2/budget~budget-start", "cor-4.2/budget-printed"])
def test_it_proves_no_false_neighbour(budget, name):
    (false,) = select(name)
    assert "rejected" in str(verify.replay(budget.proof | {"claim": write_claim(false)}))


def test_a_name_that_the_vocabulary_has_too_stays_folded():
    assert "2 <= D" in text(real.judge(CLAIMS["lem-A.11"]))


@pytest.mark.slow
def test_a_user_may_write_the_steps_and_cite_a_claim_of_their_own():
    tangent = Claim("tangent", given=[x > 0], then=log(x) <= x - 1)
    steps = conclude(cite("tangent").at(x=1 + depth).using(have(0 < depth, SMALL, depth)))
    claim = Claim("mine", given=SMALL, then=log(1 + depth) <= depth, derivation=steps)
    assert "tangent" in text(verify.run([claim], lemmas=[tangent])["mine"])
    assert verify.derive(claim, lemmas=[tangent]).lines[0].endswith(" is proved")


@pytest.mark.parametrize(("bound", "verdict"), [(1, "proved"), (2, "refuted")])
def test_the_prover_decides_where_the_written_steps_fail(bound, verdict):
    result = real.judge(Claim("mine", given=[x >= 1], then=bound <= x**2, derivation=conclude()))
    assert result.verdict == verdict and ("does not follow" in result.detail) == (verdict == "proved")


def test_premises_that_cannot_be_met_prove_nothing():
    claim = Claim("empty", given=[x > 1, x < 0], then=chain(2, x), derivation=conclude(x > 1, x < 0))
    assert real.judge(claim).verdict == "untested" and not verify.derive(claim)


Q = Defined("Q", 1 + eta * gamma**2 * n)
FOLDED = {
    "depth": (Claim("mine", given=SMALL, then=1 + depth <= exp(depth)), "depth + 1 <= exp(depth)"),
    "vocabulary": (Claim("mine", given=[x >= 0], then=log(1 + Q * x) <= Q * x), "0 < Q"),
    "budget": (Claim("mine", given=BUDGET, then=K * Max(C * h, E, C * log(C)) <= T), "0 < K"),
}


@pytest.mark.parametrize("name", ["depth", "vocabulary", pytest.param("budget", marks=pytest.mark.slow)])
def test_the_names_of_a_users_claim_stay_folded(name):
    claim, line = FOLDED[name]
    result = real.judge(claim)
    assert result.proof["kind"] == "derivation" and line in text(result) and "256" not in text(result)
    assert verify.replay(json.loads(json.dumps(result.proof))).confirmed


def test_a_name_of_the_vocabulary_is_the_same_variable_in_the_steps_as_in_the_claim():
    steps = conclude(have(1 <= Q, Q, eta > 0, n >= 1), x >= 0, hide=[Q])
    assert verify.derive(Claim("mine", given=[x >= 0], then=x <= Q * x, derivation=steps))


def test_what_is_true_of_a_problem_is_no_premise_of_it():
    claim = Claim("mine", given=[x >= 0], then=x <= n * x, derivation=conclude(have(1 <= n), x >= 0))
    assert "1 <= n does not follow" in str(verify.derive(claim))


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (Claim("all-opened", then=Defined("F", x * exp(-x)) <= 1 / E), "proved"),
        (Claim("false", given=BUDGET, then=5 * C <= h), "refuted"),
        (Claim("undefined", given=[x > 0], then=1 + depth <= exp(depth)), "unresolved"),
        (replace(FOLDED["depth"][0], given=[a > 1, a < 0]), "untested"),
    ],
    ids=lambda each: getattr(each, "id", each),
)
def test_otherwise_the_answer_is_the_provers(claim, verdict):
    result, provers = real.judge(claim), prove.judge(claim)
    assert (result.verdict, result.detail, result.certificate) == (verdict, provers.detail, provers.certificate)

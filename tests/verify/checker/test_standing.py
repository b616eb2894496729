"""The paper is about plain descent on the logistic loss, and says nothing of a run with other dynamics."""

from dataclasses import replace

import pytest

import verify
from bounds.catalog import about_descent
from bounds.descent.dynamics import Dynamics
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.opinions import cross_checked
from verify.results.result import OTHER_DYNAMICS, Result, Verdict, Violation
from verify.rules import cite, conclude
from verify.vocabulary import G, L

OTHERS = {
    "the loss is exp(-z)": {"eta": 1, "loss": "exp(-z)"},
    "the stepsize is 1/sqrt(t + 1)": {"stepsize": "1/sqrt(t+1)"},
    "the weight decay is 1/100": {"eta": 1, "weight_decay": 0.01},
}


@pytest.mark.parametrize("reason", OTHERS)
def test_other_dynamics_stand_in_the_way_of_the_papers_claims_alone(reason):
    setting = ProblemSetting.of(verify.problem("two-point", width=2, **OTHERS[reason]))
    for claim in about_descent(()):
        assert setting.obstacle(claim).endswith(f"is not met: {reason}.")
        assert setting.obstacle(claim.tightened("0.5")) == setting.obstacle(claim)
    assert not setting.obstacle(verify.Claim("mine", then=G <= L))


def test_a_declared_rule_stands_in_their_way_too():
    plain = ProblemSetting.of(verify.problem("two-point", width=2, eta=1))
    claim = verify.CLAIMS["thm-3.2"]
    assert not plain.obstacle(claim)
    assert "the update rule is Adam" in replace(plain, dynamics=Dynamics(rule="Adam")).obstacle(claim)


@pytest.mark.parametrize(("version", "verdict"), [(1, "unresolved"), (OTHER_DYNAMICS, "refuted")])
def test_only_a_counterexample_of_plain_descent_contradicts_a_derivation(version, verdict):
    paper = verify.CLAIMS["lem-B.2"]
    claim = verify.Claim("mine", given=paper.given, then=paper.then, derivation=conclude(cite(paper.id)))
    violation = Violation("a run", 0, "2", "1", certificate={"format": version})
    (result,) = cross_checked([Result(claim, Verdict.REFUTED, "", violations=(violation,))])
    assert (result.verdict, result.is_contradictory) == (verdict, verdict == "unresolved")


@pytest.mark.parametrize("version", ["one", None, True, [1], 0])
def test_a_certificate_whose_format_is_no_number_is_damaged(version):
    with pytest.raises(verify.InputError, match="damaged"):
        verify.replay({"format": version, "kind": "run", "claim": {}})

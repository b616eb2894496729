"""The paper is about plain descent on the logistic loss, and says nothing of a run with other dynamics."""

from dataclasses import replace

import numpy as np
import pytest

import verify
from bounds.catalog import about_descent
from bounds.descent.dynamics import Dynamics
from verify.checker.problem_setting import ProblemSetting
from verify.derivations.opinions import cross_checked
from verify.results.result import Judgement, Verdict, Violation
from verify.rules import cite, conclude
from verify.vocabulary import G, L, change, r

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


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "verdict"), [(None, "unresolved"), ("exp(-z)", "refuted")])
def test_only_a_counterexample_of_plain_descent_contradicts_a_derivation(loss, verdict):
    paper = verify.CLAIMS["lem-B.2"]
    claim = verify.Claim("mine", given=paper.given, then=paper.then, derivation=conclude(cite(paper.id)))
    violation = Violation("a run", 0, "2", "1", certificate={"loss": loss})
    (result,) = cross_checked([Judgement(claim, Verdict.REFUTED, "", violations=(violation,))])
    assert (result.verdict, result.is_contradictory) == (verdict, verdict == "unresolved")


@pytest.mark.parametrize("version", ["one", None, True, [1], 0])
def test_a_certificate_whose_format_is_no_number_is_damaged(version):
    with pytest.raises(verify.InputError, match="damaged"):
        verify.replay({"format": version, "kind": "run", "claim": {}})


@pytest.mark.parametrize("reason", OTHERS)
def test_a_check_under_other_dynamics_judges_loose_claims_alone_and_shows_the_dynamics(reason, tmp_path):
    theirs = verify.CLAIMS["lem-B.2"]
    loose = replace(theirs, id="loose", provenance="user", then=0 <= L)
    report = verify.check(verify.problem("two-point", width=2, **OTHERS[reason]), 300, [theirs, loose])
    assert [result.verdict for result in report] == ["untested", "held"]
    (run,) = report.runs
    assert not (run.marks.keys() - {"last rise"} or run.levels or run.fits or "margin a" in run.curves)
    page = (report.save(tmp_path) / "index.html").read_text(encoding="utf-8")
    assert f"</small> {reason.partition(' is ')[2]}</span>" in page and "η</small> none" not in page


def test_a_derived_claim_that_fails_under_other_dynamics_is_refuted_and_no_fault():
    from_paper = verify.CLAIMS["lem-C.3/perceptron"]
    claim = replace(from_paper, id="mine", provenance="user", derivation=conclude(cite(from_paper.id)))
    assert verify.derive(claim)
    report = verify.check(verify.problem("two-point", width=2, eta=1, weight_decay=0.25), 50, claim)
    assert (report["mine"].verdict, report["mine"].proof, report.exit_status) == ("refuted", None, 1)


def test_a_recorder_with_a_rule_leaves_the_paper_untested():
    grows = verify.Claim("grows", then=0 <= change(r))
    recorder = verify.Recorder(verify.problem("two-point", width=2, eta=1), [*about_descent(()), grows], rule="mine")
    for step in range(1, 6):
        recorder.record(np.full((2, 2), float(step)))
    *theirs, mine = recorder.report()
    assert mine.verdict == "held"
    assert {result.detail.rpartition(": ")[2] for result in theirs} == {"the update rule is mine."}


@pytest.mark.parametrize("reason", OTHERS)
def test_a_sweep_under_other_dynamics_tests_none_of_the_paper_and_has_none_of_its_marks(reason):
    report = verify.sweep("two-point", width=2, steps=50, workers=1, **OTHERS[reason])
    assert {result.detail.rpartition(": ")[2] for result in report} == {f"{reason}."}
    assert report.exit_status == 3 and [(row.s4, row.s5, row.tau) for row in report.rows] == [(None,) * 3]


class TestADerivationIsAboutPlainDescentAlone:
    """G ≤ 1 is true of the logistic loss, and false of the exponential one."""

    EXPONENTIAL = verify.Assumption("exponential", "the loss is exp(-z)", lambda facts: "")
    STANDING = (verify.vocabulary.LOGISTIC_LOSS, verify.vocabulary.PLAIN_DESCENT)

    def claim(self, *given):
        return verify.Claim("thm-1", given=given, then=verify.vocabulary.G <= 1)

    def test_it_never_does_without_the_standing_assumptions(self):
        both = verify.Assumption("both", "plain descent on the logistic loss", requires=self.STANDING)
        for given in (self.STANDING, [both], [self.EXPONENTIAL, both]):
            derived = verify.derive(self.claim(*given))
            assert derived and not any(f"need: {name}" in str(derived) for name in ("logistic", "plain", "both"))
            assert "both" not in str(derived).partition("does not need")[2]

    def test_it_is_refused_where_a_test_of_the_users_may_admit_another_loss(self):
        wrapped = verify.Assumption("wrapped", "the same", requires=[self.EXPONENTIAL])
        assert verify.derive(self.claim())
        assert not verify.derive(self.claim(self.EXPONENTIAL)) and not verify.derive(self.claim(wrapped))

    def test_it_is_refused_once_a_standing_assumption_is_dropped(self):
        paper = verify.Paper("A draft", "", claims=[self.claim(*self.STANDING)])
        assert verify.derive(paper["thm-1"]) and not verify.derive(paper["thm-1"].without("logistic-loss"))

    def test_a_scenario_that_its_paper_is_not_about_is_an_error(self):
        scenario = verify.Scenario("a", "b", "xor", "tanh", width=2, eta=1, steps=20, loss="exp(-z)")
        with pytest.raises(verify.InputError, match=r"Scenario a does not meet .* logistic-loss"):
            verify.run(verify.Paper("A draft", "", claims=[self.claim()], scenarios=[scenario]))


def test_a_certificate_keeps_a_built_in_activation_equal_to_itself():
    tanh = verify.Assumption("tanh", "φ is tanh", lambda f: "" if f.activation == verify.activation("tanh") else "no")
    claim = verify.Claim("small", given=[tanh], then=verify.vocabulary.L <= 0.1)
    (violation,) = verify.check(verify.problem("xor", "tanh", width=2, eta=1), 3, claim)["small"].violations
    assert verify.replay(violation.certificate, [claim]).confirmed


def test_a_repair_must_be_a_claim_of_the_paper():
    wrong = verify.Claim("thm-1", then=verify.vocabulary.L <= 0, provenance="printed", repair="thm-2")
    with pytest.raises(verify.InputError, match="repaired by 'thm-2'"):
        verify.Paper("A draft", "", claims=[wrong])

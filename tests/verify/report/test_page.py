import re
from dataclasses import replace

import pytest

from bounds.catalog import CLAIMS
from bounds.claim import Provenance
from verify.report import statement
from verify.report.headline import headline, main_results
from verify.report.html.mathml import formula
from verify.report.html.page import Index, result_html
from verify.report.public import Report
from verify.results.result import Judgement, Verdict, Violation


def words(report, folder):
    html = (report.save(folder) / "index.html").read_text(encoding="utf-8")
    return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", " ", html).split())


def with_verdict(report, claim_id, verdict):
    return replace(report, results=tuple(replace(r, verdict=verdict) if r.claim.id == claim_id else r for r in report))


def test_only_a_whole_run_of_the_paper_is_a_verdict_on_the_paper(paper, result):
    assert headline(paper)[:2] == ("Can I trust this paper?", "As far as these checks reach, yes, with 10 repairs.")
    parts = [replace(paper, results=paper.results[1:]), replace(paper, partial=True), replace(paper, command="check")]
    for part in parts:
        assert "trust" not in headline(part).title and "not a verdict on the paper" in headline(part).scope
    assert "paper" not in str(headline(Report((result(),)))[:4])


@pytest.mark.parametrize(
    ("claim_id", "verdict"),
    [
        ("lem-A.7", Verdict.UNTESTED),
        ("lem-A.7", Verdict.UNRESOLVED),
        ("lem-A.7", Verdict.REFUTED),
        ("lem-G.7/printed", Verdict.HELD),
        ("lem-G.7/repaired", Verdict.UNRESOLVED),
    ],
)
def test_any_doubt_withdraws_the_yes(paper, claim_id, verdict):
    assert "yes" not in headline(with_verdict(paper, claim_id, verdict)).lead


def test_a_report_of_untested_claims_is_no_pass(result, tmp_path):
    text = words(Report((result("a", "untested"), result("b", "untested"))), tmp_path)
    assert "No claim was tested." in text and "No violation was found" not in text


def test_only_a_printed_claim_is_called_an_erratum(result, tmp_path):
    results = (
        Judgement(CLAIMS["lem-A.7"].tightened("0.9"), Verdict.REFUTED, ""),
        Judgement(CLAIMS["lem-A.8/lower"], Verdict.REFUTED, ""),
        result("mine", "refuted", claim={"repair": "mended"}),
    )
    report = Report(results)
    for text in (words(report, tmp_path), str(report)):
        assert "errat" not in text.partition("About this report")[0].lower()
        assert "not evidence of an error in the paper" in text
        assert "cut to 0.9 of its size. Refuting it says nothing against the original" in text
    assert "erratum" in str(
        Report((result(verdict="refuted", claim={"repair": "m", "provenance": Provenance.PRINTED}),))
    )


def test_a_repair_is_said_to_serve_only_when_it_stands(paper, tmp_path):
    few = replace(paper, results=tuple(r for r in paper if r.claim.id.startswith(("lem-G.7", "thm-4.3"))), runs=())
    assert "The repair serves" in words(few, tmp_path)
    for claim_id in ("lem-G.7/repaired", "thm-4.3/printed"):
        assert "The repair serves" not in words(with_verdict(few, claim_id, Verdict.UNRESOLVED), tmp_path)


def test_a_loose_bound_is_called_a_weak_check(result):
    assert "about 1,000 times" in result_html(result(tightness=0.00099))
    assert "1 check is weak." in headline(Report((result(tightness=0.00099), result("b", tightness=0.5)))).body
    assert "weak" not in result_html(result(tightness=0.5)).lower()


def test_a_proved_claim_keeps_its_runs_but_is_no_weak_check(result):
    html = result_html(result(verdict="proved", proof={}, points=40, tightness=0.01))
    assert "40 points of the runs met the premises. Tightness 0.01." in html and "a weak check" not in html.lower()


def test_a_run_that_proves_is_not_called_one_problem(paper):
    opening = headline(Report((paper["thm-3.2"],), paper.runs[:1]))
    assert opening.lead == "The claim is proved." and "cannot prove" not in opening.scope


def test_a_main_result_is_proved_only_if_all_its_claims_are(paper, result):
    assert [main.verdicts for main in main_results([paper["thm-2.2/norm"], paper["thm-3.2"]])] == [
        {Verdict.PROVED: "1 of 8"},
        {Verdict.PROVED: ""},
    ]
    assert main_results([paper["thm-2.2/norm"]])[0].form == "8 claims, printed; 7 not judged here"
    altered = Judgement(CLAIMS["thm-3.2"].tightened("0.9"), Verdict.REFUTED, "")
    assert main_results([altered, result("thm-3.2", "proved")]) == []


def test_a_proof_with_a_counterexample_is_our_fault_and_not_the_papers(paper, tmp_path):
    violations = (Violation("xor", 3, "2", "1", certificate={"format": 1}),)
    faulty = replace(paper["thm-3.2"], verdict=Verdict.UNRESOLVED, violations=violations)
    whole = replace(paper, results=tuple(faulty if r.claim.id == "thm-3.2" else r for r in paper), runs=())
    admission = "gd-verify is wrong here, and not the paper: it both proved and refuted thm-3.2."
    for report in (whole, Report((faulty,))):
        assert headline(report).lead == admission
        assert str(report).startswith("unresolved thm-3.2 (fault in gd-verify)") and str(report).endswith(admission)
    text = words(Report((faulty,)), tmp_path)
    assert "counterexample contradicts this proof" in text and "Not needed" not in text


def test_a_derivation_does_not_pass_for_the_verdict(paper):
    assert "but the verdict is" not in result_html(paper["thm-3.2"])
    assert "but the verdict is untested" in result_html(replace(paper["thm-3.2"], verdict=Verdict.UNTESTED))


def test_unneeded_premises_are_listed_and_are_no_errata(paper, tmp_path):
    (name,) = paper["thm-3.2"].unneeded
    text = words(Report((paper["thm-3.2"], paper["lem-A.7"])), tmp_path)
    assert f"Claim Not needed thm-3.2 assumption {name} " in text and "and no erratum" in text
    assert f"does without: {name}." in str(paper["thm-3.2"])
    assert paper["thm-3.2"].to_frame()["unneeded"].tolist() == [name]


def test_a_proof_may_name_a_claim_that_the_report_lacks(paper, tmp_path):
    html = (Report((paper["thm-3.2"],)).save(tmp_path) / "index.html").read_text(encoding="utf-8")
    assert 'href="#:cited:lem-A.7"' in html and 'id=":cited:lem-A.7"' in html and "#lem-A.7" not in html


def test_different_lemmas_of_one_name_are_both_shown(paper):
    first, second = paper["thm-3.2"], paper["thm-2.2/norm"]
    shared, own = first.argument.lemmas
    second = replace(second, argument=replace(first.argument, lemmas=(shared, replace(own, says=("Another.",)))))
    index = Index([first, second])
    assert [len(shown.users) for shown in index.lemmas] == [2, 1, 1]
    assert index.lemmas_of(first)["mean"] != index.lemmas_of(second)["mean"]


def test_a_notebook_shows_the_lemmas_with_the_proof(paper):
    assert result_html(paper["thm-3.2"]).count('<article class="lemma"') == 2


def test_a_suspicion_is_not_called_a_counterexample(result):
    html = result_html(result(verdict="unresolved", violations=(Violation("log", 4, "2", "1"),)))
    assert "Suspected, not certified" in html and "Counterexample" not in html


def test_the_command_to_repeat_a_claim_is_quoted_or_absent(result, tmp_path):
    report = Report((result("a; b"),), reproduce="gdverify check --eta 1")
    assert "gdverify check --eta 1 --only &#39;a; b&#39;" in words(report, tmp_path)
    assert "--only" not in words(replace(report, reproduce=""), tmp_path)


def test_a_chain_is_one_formula_and_its_symbols_are_explained():
    claim = CLAIMS["lem-C.1/order"]
    (chain,) = statement.conclusions(claim)
    assert formula(chain).striptags() == "G≤L≤F"
    assert {"the risk", "the label"} <= {term.words for term in statement.symbols(*claim.conclusions)}


@pytest.mark.parametrize(
    "latex",
    [r"\text{<img src=x>}", r"\text{&lt;img&gt;}", r"\href{x.html}{a}", r"\style{color:red}{a}", r"\left(<img", ""],
)
def test_a_users_latex_brings_no_html(latex):
    assert not re.search(r"<img|href=|style=\"c", formula(latex))

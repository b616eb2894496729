"""A check that stayed far from its bound is called weak, and so is a main result that has no other."""

import pytest

import verify
from verify.report import wording
from verify.report.headline import headline, main_results
from verify.report.html.page import result_html, summary_html
from verify.results.merge import merge
from verify.vocabulary import G, L, chain, exp, t

PROBLEM = verify.problem("two-point", width=2, eta=4)
CLAIMS = [
    verify.Claim("underflows", then=L <= exp(1000 + t)),
    verify.Claim("subnormal", then=L <= exp(720 + t)),
    verify.Claim("opposite", then=-L <= 1),
    verify.Claim("negative", then=-1000 * G <= -L),
    verify.Claim("negative-and-close", then=-L <= -G),
    verify.Claim("sign", then=chain(0, L)),
]
PAPER = verify.Paper(
    "Another",
    "Us, 2026",
    claims=[verify.Claim("thm-1/a", then=G <= 100 * L), verify.Claim("thm-1/b", then=G <= 1000 * L)],
    main_results={"thm-1": "The potential is small"},
)


def judged(claim, verdict="held", **evidence):
    return verify.Result(claim, verify.Verdict(verdict), "Some detail.", **evidence)


@pytest.fixture(scope="module")
def checked():
    return verify.check(PROBLEM, 5, CLAIMS)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("underflows", "the sides were more than 10³⁰⁰ times apart"),
        ("subnormal", "the sides were more than 10³⁰⁰ times apart"),
        ("opposite", "the sides never had the same sign"),
        ("negative", "the larger side in size was never less than about 7"),
    ],
)
def test_a_check_far_from_its_bound_is_weak_whatever_its_tightness(checked, name, said):
    result = checked[name]
    assert wording.tag(result) == "weak check"
    assert all(f"A weak check: {said}" in text for text in (str(result), str(checked), result_html(result)))


@pytest.mark.parametrize("name", ["negative-and-close", "sign"])
def test_a_close_check_and_a_sign_need_no_caution(checked, name):
    assert checked[name].verdict == "held" and checked[name].tightness is None
    assert not wording.cautions(checked[name])


def test_one_close_run_outweighs_a_weak_one_and_a_proof_needs_none():
    claim = CLAIMS[3]
    (merged,) = merge([[judged(claim, points=1, signed_tightness=ratio)] for ratio in (0.0, 0.9)])
    assert not wording.is_weak(merged)
    assert not wording.cautions(judged(claim, "proved", points=1, tightness=0.0))
    assert "could not be measured" in wording.cautions(judged(claim, points=1))[0]


def test_the_first_screen_says_that_all_checks_of_a_main_result_were_weak(tmp_path):
    report, said = verify.check(PROBLEM, 5, PAPER), "Of the main results, Theorem 1 had only weak checks."
    assert all(said in text for text in (headline(report).body, str(report), summary_html(report)))
    header = (report.save(tmp_path) / "index.html").read_text(encoding="utf-8").partition("</header>")[0]
    assert "All its checks were weak: the larger side was never less than about 1" in header


@pytest.mark.parametrize(("verdict", "ratio"), [("held", 0.9), ("proved", 0.001)])
def test_a_main_result_with_other_evidence_raises_no_alarm(verdict, ratio):
    first, second = PAPER
    report = verify.Report((judged(first, tightness=0.01), judged(second, verdict, tightness=ratio)))
    assert "only weak checks" not in headline(report).body + str(report)
    assert main_results(report)[0].weakness.startswith("1 of its checks was weak")

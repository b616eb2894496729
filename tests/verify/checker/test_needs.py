"""The margin of large data is sought only if it is needed. Small data stand in for them, by a threshold of 0."""

import pytest

import verify
from bounds.catalog import CLAIMS
from bounds.claim import Kind
from simulations.data import margin
from verify.checker.problem_setting import may_read_the_margin
from verify.vocabulary import SEPARABLE, F, L, gamma, progress, r

PLAIN = verify.Claim("plain", then=L <= F)
TESTED = verify.Assumption("tested", "γ is known", lambda facts: "" if facts.gamma else "the data are not separable")
ALONG = verify.Observable("along", lambda at: at.inner(at.w, at.comparator))
NEEDING = {
    "gamma": verify.Claim("c", then=gamma <= 1),
    "a premise": verify.Claim("c", given=gamma > 0, then=L <= F),
    "a definition": verify.Claim("c", then=progress >= -1),
    "assumption 3": verify.Claim("c", given=SEPARABLE, then=L <= F),
    "a test": verify.Claim("c", given=TESTED, then=L <= F),
    "a required test": verify.Claim("c", given=verify.Assumption("a", "both", requires=[TESTED]), then=L <= F),
    "a requirement": verify.Claim("c", given=verify.Assumption("a", "wide", requires=[gamma > 0]), then=L <= F),
    "a standing test": verify.Paper("P", "", claims=[PLAIN], standing=[TESTED]),
    "an observable": verify.Claim("c", then=ALONG <= 3 * r),
}


@pytest.fixture(autouse=True)
def large(monkeypatch):
    monkeypatch.setattr(margin, "LARGE_WORK", 0)


def checked(claims, eta=1, **options):
    return verify.check(verify.problem("separable", width=2, eta=eta), 5, claims, **options)


def test_a_margin_that_was_not_sought_is_not_said_to_be_missing():
    report = checked(PLAIN)
    notes = " ".join(report.runs[0].notes)
    assert (report["plain"].verdict, report.data["gamma"]) == ("held", None)
    assert "margin was not sought" in notes
    assert "separate" not in notes and "not met" not in notes


@pytest.mark.parametrize(("claim", "is_shown"), [(PLAIN, False), (NEEDING["gamma"], True)])
def test_the_page_shows_a_margin_only_if_one_is_known(tmp_path, claim, is_shown):
    checked(claim).save(tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert [f"<small>{name}</small>" in page for name in ("γ", "gamma")] == [is_shown, is_shown]


def test_the_test_of_an_assumption_that_no_claim_has_is_not_misled():
    paper = verify.Paper("P", "", claims=[PLAIN], assumptions=[TESTED])
    assert not any("not separable" in note for note in checked(paper).runs[0].notes)


def test_small_data_keep_their_margin(monkeypatch):
    monkeypatch.undo()
    assert checked(PLAIN).data["gamma"] == pytest.approx(0.2)


@pytest.mark.parametrize("claims", NEEDING.values(), ids=NEEDING)
def test_a_claim_that_needs_it_gets_it(claims):
    assert [result.verdict for result in checked(claims)] == ["held"]


@pytest.mark.parametrize("options", [{"eta": "1/gamma"}, {"eta": "1 + pull**2"}, {"record": "align"}], ids=str)
def test_a_stepsize_or_a_recorded_formula_gets_it(options):
    assert checked(PLAIN, **options).data["gamma"] == pytest.approx(0.2, rel=0.01)


def test_a_violation_that_the_best_margin_might_remove_says_so(monkeypatch):
    claims = [verify.Claim("wide", then=gamma >= 0.1999999), verify.Claim("other", then=gamma >= 0.3)]
    found = [(result.verdict, "This turns on γ" in result.detail) for result in checked(claims)]
    assert found == [("refuted", True), ("refuted", False)]
    monkeypatch.undo()
    assert checked(claims)["wide"].verdict == "held"


def test_no_verdict_on_the_paper_changes():
    claims = [claim for claim in CLAIMS.values() if claim.kind is not Kind.REAL and not may_read_the_margin(claim)]
    without, beside = checked(claims), checked([*claims, CLAIMS["lem-C.4"]])
    assert without.data["gamma"] is None and beside.data["gamma"] and len(claims) > 20
    for result in without:
        other = beside[result.claim.id]
        assert (result.verdict, result.points, result.detail) == (other.verdict, other.points, other.detail)

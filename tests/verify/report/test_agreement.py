"""The terminal, the page and the files of one report say the same, and say it of what was run."""

import json
import re

import pytest

import verify
from verify.report.html.page import result_html
from verify.results.merge import merge
from verify.results.result import Judgement, Verdict
from verify.vocabulary import G, L, loss, mean_G, q, t

TWICE = verify.Claim("twice", given=[t >= 1], then=mean_G <= 2 * L + 2)


def definitions(result):
    """The formulas that define a result's symbols, as bare text."""
    return " ".join(re.sub("<[^>]+>", "", each) for each in re.findall("<dfn.*?</dfn>", result_html(result)))


def test_the_page_defines_the_risk_and_the_potential_for_the_loss_of_the_run(tmp_path):
    report = verify.check(verify.problem("separable", width=2, eta=1, loss="exp(-z)"), 5, TWICE)
    page = (report.save(tmp_path) / "index.html").read_text(encoding="utf-8")
    for html in (page, report["twice"]._repr_html_()):
        assert "the gradient potential, for the loss exp(-z)" in html
        assert "ℓ" not in html and "σ" not in html
    assert len(re.findall(r"[LG]=meani\[e−qi\]", definitions(report["twice"]))) == 2


def test_the_logistic_loss_is_defined_where_a_claim_names_it_or_a_run_has_it():
    claim = verify.Claim("named", then=G <= L + loss(q))
    other, plain = (
        verify.check(verify.problem("separable", width=2, eta=1, loss=name), 5, claim)["named"]
        for name in ("exp(-z)", "logistic")
    )
    assert "ℓ(x)=" in definitions(other) and "σ" not in definitions(other)
    assert definitions(merge([[other], [plain]])[0]).count("G=") == 2


def test_a_search_under_another_loss_says_so_too():
    (result,) = verify.falsify(verify.Claim("low", then=L <= G / 2), loss="exp(-z)", trials=1, workers=1)
    assert "G=" in definitions(result) and "σ" not in definitions(result)


def test_a_search_is_not_counted_as_a_run():
    ran = [verify.check(verify.problem("xor", width=2, eta=eta), 5, TWICE)["twice"] for eta in (1, 2)]
    searched = Judgement(TWICE, Verdict.HELD, "A search found no counterexample.", points=3)
    assert "in 2 runs and 1 search" in merge([[each] for each in (*ran, searched)])[0].detail


SMALL = verify.Claim("small", then=L <= G)


@pytest.mark.parametrize(
    "make",
    [
        lambda: verify.falsify(SMALL, trials=2, workers=1),
        lambda: verify.sweep("xor", width=2, eta=1, seed=[0, 1, 2], steps=2, claims=SMALL, workers=1),
    ],
    ids=["falsify", "sweep"],
)
def test_the_counterexample_that_is_quoted_is_the_file_without_a_number(make, tmp_path):
    report = make()
    first, *others = sorted((report.save(tmp_path) / "certificates").glob("*.json"), key=lambda path: len(path.name))
    stored = json.loads(first.read_bytes())
    assert first.name == "small-counterexample.json" and others
    (quoted,) = (each for each in report["small"].violations if each.certificate == stored)
    assert f"Inputs: {quoted.where}." in str(report)
    for text in (str(report), report["small"].detail):
        shown = re.search(r"L [=≈] ([\d.]+), G [=≈] ([\d.]*\d)", text).groups()
        assert all(
            float(a) == round(float(stored[side]), len(a.partition(".")[2]))
            for a, side in zip(shown, ("lhs", "rhs"), strict=True)
        )

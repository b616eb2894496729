"""How a claim's premises are shown: their quantifiers, which are needed, and a point that meets them."""

import csv
import json
import re

import mpmath
import numpy as np
import pytest
import sympy

import verify
from bounds.claim import Kind
from verify import Claim, Observable, Premise
from verify.cli import execute
from verify.derivations.derive import Deriver
from verify.jobs.premises import point_meeting
from verify.report import tex
from verify.report.listing import describe_claim
from verify.rules import have
from verify.vocabulary import G, L, always, chain, change, f, first, log, m, n, q, q_i, r, reached, sample_max, t, total

POSITIVE = Claim("positive", given=[q_i >= 0], then=L <= log(2))


def test_a_premise_about_a_sample_is_shown_with_its_quantifier():
    texts = (str(POSITIVE), describe_claim(POSITIVE), str(verify.derive(POSITIVE)))
    assert all("q_i >= 0 for every sample i" in text and "log(2) for" not in text for text in texts)
    assert r"q_i \geq 0 \text{ for every sample } i" in tex.theorem(POSITIVE)


@pytest.mark.parametrize(
    ("premise", "shown"),
    [
        (q >= 0, "q >= 0"),
        (sample_max(q_i) >= 0, "sample_max(q_i) >= 0"),
        (change(q_i) >= 0, "change(q_i) >= 0 for every sample i"),
        (total(f) >= 0, "total(f) >= 0 for every sample i"),
        (sympy.Or(f > 0, L < 1), "(f > 0 or L < 1) for every sample i"),
        (reached(q_i > 0), "reached(q_i > 0 for every sample i)"),
        (~always(q_i > 0), "not always(q_i > 0 for every sample i)"),
        (first(q_i > 0, t) < 9, "first(q_i > 0 for every sample i, t) < 9"),
        (first(L < 1, q_i) < 9, "first(L < 1, q_i) < 9 for every sample i"),
        (Observable("inputs", lambda at: at.over_neurons(at.z)) > 0, "inputs > 0 for every sample i"),
        (Observable("size", lambda at: at.norm(at.w)) > 0, "size > 0"),
    ],
    ids=str,
)
def test_the_quantifier_stands_where_the_checker_takes_it(premise, shown):
    assert Claim("mine", given=[premise], then=G <= L).lines[0] == f"given {shown}"


def test_a_chain_has_its_quantifier_once_whichever_link_needs_it():
    theorem = tex.theorem(Claim("mine", then=[*chain(q_i, r, 2 * r), G <= L]))
    assert "q_i \\le r \\le 2 r \\text{ for every sample } i , \\\\\nG \\le L .\n" in theorem


def test_a_report_has_the_quantifiers_but_a_certificate_keeps_the_bare_formulas(tmp_path):
    claims = [Claim("false", given=[q_i >= -9], then=q_i >= 1), Claim("unmet", given=[q_i >= 99], then=G <= L)]
    report = verify.check(verify.problem("xor", width=2, eta=1), 3, claims)
    report.save(tmp_path)
    assert "at the worst sample" in str(report) and "Premise qᵢ ≥ 99 for every sample i was never met" in str(report)
    with (tmp_path / "violations.csv").open(encoding="utf-8") as table:
        assert next(csv.DictReader(table))["inequality"] == "1 ≤ qᵢ for every sample i"
    page = re.sub(r"&#x0*A0;|\s", " ", report["false"]._repr_html_())
    assert page.count("for every sample") >= 2
    stored = report["false"].violations[0].certificate["claim"]
    assert (stored["premises"], stored["then"]) == ([["q_i>=-9", "q_i >= -9"]], ["1 <= q_i"])


@pytest.mark.parametrize(("other", "unneeded"), [("S5", ()), ("small", ("small",))])
def test_a_name_is_unneeded_only_if_every_premise_that_bears_it_is(other, unneeded):
    given = [Premise("S5", L <= 1), Premise(other, r <= 1), Premise(other, r <= 2)]
    claim = Claim("mine", given=given, then=L <= 2, derivation=have(L <= 2, L <= 1))
    assert Deriver().judge(claim).unneeded == unneeded
    assert ("It does not need" in str(verify.derive(claim))) == bool(unneeded)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    "given", [[L <= 0.1, L >= 1], [L < 0], [G > L], [q_i >= 0, L > 1], [sympy.Eq(L, 1), sympy.Eq(L, 2)]], ids=str
)
def test_premises_that_contradict_each_other_prove_nothing(given):
    outcome = verify.derive(Claim("mine", given=given, then=G <= L))
    assert not outcome.confirmed and outcome.lines[0].endswith("because its premises contradict each other")


def test_the_certificate_of_a_claim_that_says_nothing_is_rejected(tmp_path, capsys):
    proof = Deriver().judge(Claim("mine", given=[L <= 0.1, L >= 1], then=G >= 5)).proof
    (tmp_path / "proof.json").write_text(json.dumps(proof))
    assert execute(["replay", str(tmp_path / "proof.json")]) == 1
    said = capsys.readouterr().out
    assert "contradict each other" in said and "proved" not in said


def test_premises_that_no_known_point_meets_are_not_called_proved():
    outcome = verify.derive(Claim("mine", given=[t >= 10**12], then=G <= L))
    assert outcome.confirmed and "no point is known" in outcome.lines[0] and "proved" not in str(outcome)


def test_the_point_that_is_shown_meets_the_premises():
    outcome = verify.derive(Claim("mine", given=[n >= 3, m >= 2, L <= 0.1, L >= 0.05], then=G <= L))
    (line,) = (line for line in outcome.lines if "premises are met at" in line)
    assert outcome.lines[0].endswith("is proved") and "φ = linear" in line and line.endswith("step 0.")
    x, y, a, w = (
        json.loads(re.search(rf"\b{name} = (\[[^=]*?\])(?=, [^-\d[])", line)[1]) for name in ("x", "y", "a", "w₀")
    )
    if copies := re.search(r"with (\[.*?\]) copies", line):
        x, y = (np.repeat(each, json.loads(copies[1]), axis=0).tolist() for each in (x, y))
    outputs = [mpmath.fdot(a, [mpmath.fdot(point, row) for row in w]) / len(a) for point in x]
    risk = mpmath.fsum(mpmath.log1p(mpmath.exp(-label * each)) for label, each in zip(y, outputs, strict=True)) / len(y)
    assert len(y) >= 3 and len(a) >= 2 and 0.05 <= risk <= 0.1


@pytest.mark.slow
def test_a_point_is_known_for_each_claim_that_the_paper_derives():
    derived = [claim for claim in verify.CLAIMS.values() if claim.derivation and claim.kind is not Kind.REAL]
    assert len(derived) > 60 and [claim.id for claim in derived if not point_meeting(claim)] == []

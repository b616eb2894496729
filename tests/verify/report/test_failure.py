"""A counterexample says which inequality fails, where, and with which values."""

import csv
import re

import pytest

import verify
from verify.report.wording import violation_words
from verify.results.result import Violation, sides_in_words
from verify.vocabulary import Eq, F, G, L, beta_tilde, chain, eta, n, r

CLOSE = verify.Claim("close", then=chain(G, L, F, 2 * G))


def text_of(path):
    return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", "", path.read_text(encoding="utf-8")).split())


def test_a_run_names_the_link_of_a_chain_everywhere(tmp_path):
    report = verify.check(verify.problem("xor", width=4, eta=100), 5, CLOSE)
    said = "fails at step 0 of xor: F = 1.03, 2G = 1.00."
    assert report["close"].detail == f"F ≤ 2G {said}"
    assert str(report).count(f"F ≤ 2G {said}") == str(report["close"]).count(f"F ≤ 2G {said}") == 1
    folder = report.save(tmp_path)
    assert f"Counterexample. F≤2G {said}" in text_of(folder / "index.html")
    with (folder / "violations.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["inequality"], row["values"]) == ("F ≤ 2G", "F = 1.03, 2G = 1.00")


def test_a_search_shows_its_case_as_a_table(tmp_path):
    report = verify.falsify(CLOSE, trials=4, workers=1)
    assert "F ≤ 2G fails at step 0 of the smallest case that the search found: F = " in str(report)
    page = (report.save(tmp_path) / "index.html").read_text(encoding="utf-8")
    rows = dict(re.findall(r'<tr><th scope="row">([a-z ]+)</th><td>(.*?)</td>', page))
    assert {"activation", "points", "labels", "output signs", "start", "stepsize"} <= rows.keys()
    assert all(any(value in each.where for each in report["close"].violations) for value in rows.values())


def test_the_prover_names_the_link_of_a_chain():
    result = verify.prove("0 <= x^2 <= x", "x >= 2")
    assert result.detail.startswith("x² ≤ x fails. At x = 2 ")
    assert violation_words(result.claim, result.violations[0]) == "x² ≤ x fails at x = 2: x² = 4, x = 2."


@pytest.mark.parametrize(
    ("lhs", "rhs", "said"),
    [
        ("3118876.76", "0.99999984", "F = 3.1×10⁶, 2G = 1.0"),
        ("1.051", "1.049", "F = 1.051, 2G = 1.049"),
        ("1.00000000000000000002", "1.0", "F = 1.00000000000000000002, 2G = 1.0"),
        ("2.5e-4000", "-3.14159e+99999999999999999999", "F = 2.5×10⁻⁴⁰⁰⁰, 2G = −3.1×10⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹"),
        ("0.0", "0.0", "F = 0, 2G = 0"),
        ("undefined", "0.5", "F has no value, 2G = 0.5"),
        ("nan", "inf", ""),
    ],
)
def test_the_values_have_the_digits_that_tell_them_apart(lhs, rhs, said):
    assert sides_in_words(CLOSE, Violation("run", 0, lhs, rhs, conclusion=2)) == said


def test_a_violation_that_names_no_link_is_not_given_one():
    words = violation_words(CLOSE, Violation("xor", 3, "2.5", "1.5", certificate={"format": 1}))
    assert words == "A conclusion fails at step 3 of xor: the left side is 2.5, the right side is 1.5."


def test_a_side_too_long_for_a_sentence_goes_by_its_place():
    long = verify.Claim("long", then=[G <= L, sum(r**k / (k + L) for k in range(1, 12)) <= 1])
    words = violation_words(long, Violation("xor", 3, "2.5", "1.0", conclusion=1))
    assert words == "Inequality 2 is in doubt at step 3 of xor: the left side is 2.5."


def test_a_premise_that_was_never_met_is_written_as_it_is_typeset():
    claim = verify.Claim("mine", given=[Eq(eta, n * beta_tilde)], then=G <= L)
    detail = verify.check(verify.problem("xor", width=2, eta=1), 2, claim)["mine"].detail
    assert detail.startswith("Premise η = β̃n was never met: η = β̃n came nearest")

"""A counterexample says which inequality fails, where, and with which values."""

import csv
import re
import runpy

import pytest

import verify
from verify.report.wording import violation_words
from verify.results.result import Violation, sides_in_words
from verify.vocabulary import Eq, F, G, L, beta_tilde, chain, eta, first, n, r, reached, t

CLOSE = verify.Claim("close", then=chain(G, L, F, 2 * G))


def text_of(path):
    return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", "", path.read_text(encoding="utf-8")).split())


def test_a_run_names_the_link_of_a_chain_everywhere(tmp_path):
    report = verify.check(verify.problem("xor", width=4, eta=100), 5, CLOSE)
    said = "fails at step 0 of xor: F ≈ 1.02770, 2G ≈ 1.00358."
    assert report["close"].detail == f"F ≤ 2G {said}"
    assert str(report).count(f"F ≤ 2G {said}") == str(report["close"]).count(f"F ≤ 2G {said}") == 1
    folder = report.save(tmp_path)
    assert f"Counterexample. F≤2G {said}" in text_of(folder / "index.html")
    with (folder / "violations.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["inequality"], row["values"]) == ("F ≤ 2G", "F ≈ 1.02770, 2G ≈ 1.00358")


def test_a_search_shows_its_case_as_a_table(tmp_path):
    report = verify.falsify(CLOSE, trials=4, workers=1)
    assert "F ≤ 2G fails at step 0 of the smallest case that the search found: F ≈ " in str(report)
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
        ("3118876.76", "0.99999984", "F ≈ 3.11888×10⁶, 2G ≈ 1.00000"),
        ("1.051", "1.049", "F ≈ 1.051, 2G ≈ 1.049"),
        ("1.00000000000000000002", "1.0", "F ≈ 1.00000000000000000002, 2G ≈ 1.0"),
        ("2.5e-4000", "-3.14159e+99999999999999999999", "F ≈ 2.5×10⁻⁴⁰⁰⁰, 2G ≈ −3.14159×10⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹⁹"),
        ("0.0", "0.0", "F ≈ 0, 2G ≈ 0"),
        ("undefined", "0.5", "F has no value, 2G ≈ 0.5"),
        ("nan", "inf", ""),
    ],
)
def test_the_values_have_the_digits_that_tell_them_apart(lhs, rhs, said):
    assert sides_in_words(CLOSE, Violation("run", 0, lhs, rhs, conclusion=2)) == said


def test_a_violation_that_names_no_link_is_not_given_one():
    words = violation_words(CLOSE, Violation("xor", 3, "2.5", "1.5", certificate={"format": 1}))
    assert words == "A conclusion fails at step 3 of xor: the left side is about 2.5, the right side is about 1.5."


def test_a_side_too_long_for_a_sentence_goes_by_its_place():
    long = verify.Claim("long", then=[G <= L, sum(r**k / (k + L) for k in range(1, 12)) <= 1])
    words = violation_words(long, Violation("xor", 3, "2.5", "1.0", conclusion=1))
    assert words == "Inequality 2 is in doubt at step 3 of xor: the left side is about 2.5."


def test_a_premise_that_was_never_met_is_written_as_it_is_typeset():
    claim = verify.Claim("mine", given=[Eq(eta, n * beta_tilde)], then=G <= L)
    detail = verify.check(verify.problem("xor", width=2, eta=1), 2, claim)["mine"].detail
    assert detail.startswith("Premise η = β̃n was never met: η = β̃n came nearest")


@pytest.mark.parametrize(
    ("then", "said"),
    [
        (9 * eta / 8 <= 0.5, "9η/8 = 1.125"),
        (129 * eta / 128 <= 1, "129η/128 = 1.0078125"),
        (eta / 3 <= 0.1, "η/3 ≈ 0.333333"),
        (eta + L / 10**40 <= 0.5, "the left side is about 1.0"),
    ],
)
def test_a_side_on_a_run_is_exact_or_is_marked_as_rounded(then, said):
    result = verify.check(verify.problem("xor", width=2, eta=1), 1, verify.Claim("mine", then=then))["mine"]
    assert result.detail.endswith(f"{said}.")


@pytest.mark.parametrize(
    ("statement", "said"),
    [("9*x/8 <= 0", "9x/8 = 1.125"), ("129*x/128 <= 0", "129x/128 = 1.0078125"), ("x + exp(-99*x) <= 0", "≈ 1")],
)
def test_a_side_at_a_point_is_exact_or_is_marked_as_rounded(statement, said):
    result = verify.prove(statement, "x == 1")
    assert violation_words(result.claim, result.violations[0]).endswith(f"{said}.")


def test_a_near_miss_has_the_digits_that_tell_it_from_a_hit():
    claim = verify.Claim("mine", given=[eta >= 1.00001], then=G <= L)
    assert "with 1.0 against 1.00001." in verify.check(verify.problem("xor", width=2, eta=1), 2, claim)["mine"].detail


@pytest.mark.parametrize(
    ("given", "then", "steps"), [(L <= 0.4, L <= G, 0), (reached(L <= 0.4), t - first(L <= 0.4, t) <= 3, 4)]
)
def test_the_page_the_replay_and_the_script_say_where_a_certificate_starts(given, then, steps, tmp_path, capsys):
    report = verify.check(verify.problem("two-point", width=2, eta=4), 200, verify.Claim("a", given=given, then=then))
    (violation,), folder = report["a"].violations, report.save(tmp_path)
    said = f"from the weights that floats gave at step 193, so step {193 + steps} of the run is its step {steps}."
    runpy.run_path(str(folder / "certificates/a-counterexample.py"))
    texts = [text_of(folder / "index.html"), str(report), str(verify.replay(violation.certificate))]
    assert violation.step == 193 + steps and all(said in text for text in (*texts, capsys.readouterr().out))
    without = {key: value for key, value in violation.certificate.items() if key != "origin"}
    assert (
        (replayed := verify.replay(without)) and "its stored weights" in str(replayed) and "193," not in str(replayed)
    )
    assert not verify.replay({**without, "origin": "55"})

"""A paper is a value: another one is entered, judged and reported with no knowledge of it in the product."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import verify
from verify import Assumption, Claim, Curves, InputError, Mark, Paper, Scenario
from verify.campaign.fingerprint import fingerprint
from verify.checker.problem_setting import ProblemSetting
from verify.checker.tally import Tally
from verify.cli import execute
from verify.rules import cite, conclude, establish, holds
from verify.vocabulary import (
    LEAKY,
    LIPSCHITZ,
    PLAIN_DESCENT,
    SEPARABLE,
    Eq,
    F,
    G,
    L,
    Rational,
    alpha,
    f_gradient,
    gamma,
    kappa,
    m,
    n,
    rho,
    t,
)

BELOW = Claim("prop-2.1a", "The potential lies below the risk", then=G <= L)
SHORT = Scenario("short", "Two points", "two-point", "linear", width=1, eta=30, steps=300)
PROBLEM = verify.problem("two-point", "linear", width=1, eta=30)
NARROW = Assumption("narrow", "one neuron", lambda facts: "" if facts.width == 1 else "it is wider")

FILE = """
import verify
from verify.rules import cite, conclude
from verify.vocabulary import *

NARROW = verify.Assumption("2A", "one neuron", lambda facts: "" if facts.width == 1 else "it is wider")
below = verify.Claim("prop-2.10", "Below", then=G <= L)
PAPER = verify.Paper(
    "A <b>draft</b>",
    "Us, <i>2026</i>",
    note="<img src=x>",
    claims=[
        verify.Claim("prop-2.1a", "Twice", then=G <= 2 * L, derivation=conclude(cite("prop-2.10"))),
        below,
        verify.Claim("thm-2.2", "False", given=[NARROW], then=L <= G, provenance="printed"),
        verify.Claim("thm-3.2", "False too", then=F <= G),
    ],
    scenarios=[verify.Scenario("short", "Two points", "two-point", "linear", width=1, eta=30, steps=300)],
    places={"thm-3.2": "Theorem 7 (ii)"},
    main_results={"prop-2.1a": "The main thing"},
    marks=[verify.Mark("low", L <= 1 / eta, label="<u>"), verify.Mark("late", 100 * n)],
    curves=[verify.Curves("<s>Both</s>", {"potential": G, "one": n / 2, "sum": total(G)}, since="low")],
)
"""


@pytest.fixture(autouse=True)
def no_search(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("verify.falsifier.search.search_briefly", lambda *_, **__: [])


def paper(*claims, **parts):
    return Paper("A draft", "Us", **{"claims": claims or [BELOW], "scenarios": [SHORT], **parts})


def test_the_checker_and_the_report_know_nothing_of_the_built_in_paper():
    marks = [name for mark in verify.PAPER.marks for name in (mark.name, mark.label) if name]
    curves = [name for plot in verify.PAPER.curves for name in plot.formulas if name != "margin"]
    names = {*marks, *curves, *(claim.statement for claim in verify.PAPER), "Cai", "Non-Homogeneous"}
    pattern = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in names))
    root = Path(verify.__file__).parent
    files = [path for part in ("checker", "report", "results") for path in (root / part).rglob("*.*")]
    texts = {path.name: path.read_text(encoding="utf-8") for path in files if path.suffix != ".pyc"}
    assert len(texts) > 50 and {name: found for name, text in texts.items() if (found := pattern.findall(text))} == {}


def test_a_file_that_binds_a_paper_gives_that_papers_report(capsys):
    Path("draft.py").write_text(FILE, encoding="utf-8")
    assert execute(["run", "--claims", "draft.py", "--out", "out"]) == 1
    assert capsys.readouterr().out.startswith("A <b>draft</b>\nUs, <i>2026</i>\n<img src=x>")
    table = pd.read_csv("out/claims.csv")
    assert list(zip(table.claim, table.verdict, table.provenance, strict=True)) == [
        ("prop-2.1a", "proved", "restated"),
        ("prop-2.10", "proved", "restated"),
        ("thm-2.2", "refuted", "printed"),
        ("thm-3.2", "refuted", "restated"),
    ]
    record = json.loads(Path("out/run.json").read_bytes())
    (run,) = record["runs"]
    assert record["papers"][0]["title"] == "A <b>draft</b>"
    assert run["marks"].keys() - {"last rise"} == {"low", "late"} and run["marks"]["late"] == pytest.approx(200)

    page = BeautifulSoup(Path("out/index.html").read_text(encoding="utf-8"), "html.parser")
    assert page.select_one(".paper").text == "A <b>draft</b>. Us, <i>2026</i>" and not page.select("img, u, s")
    assert [cell.text for cell in page.select(".main th")] == ["Proposition 2.1a"]
    assert page.select_one("[id='thm-3.2'] .source").text.startswith("Theorem 7 (ii)")
    assert {node["data-claim"] for node in page.select(".map .node")} == {"prop-2.1a", "prop-2.10"}
    (plot,) = [figure for figure in page.select("figure") if figure.figcaption.text == "<s>Both</s>"]
    assert [item.text.strip() for item in plot.select(".legend li")] == ["potential", "one", "sum"]
    assert "S5" not in page.text and "From <u> on" in plot.text

    for name in ("prop-2.1a-proof", "thm-3.2-counterexample"):
        assert "(not a claim of the paper)" in verify.replay(f"out/certificates/{name}.json").lines[0]
    with pytest.raises(InputError, match="an assumption written in Python"):
        verify.replay("out/certificates/thm-2.2-counterexample.json")
    assert execute(["replay", *map(str, Path("out/certificates").glob("*.json")), "--claims", "draft.py"]) == 0
    assert "thm-2.2 (of 'A <b>draft</b>') is refuted" in capsys.readouterr().out


def test_a_papers_id_hides_the_built_in_one_in_the_command_but_not_in_its_certificates(capsys):
    Path("draft.py").write_text(FILE, encoding="utf-8")
    assert execute(["run", "--claims", "draft.py", "--only", "thm-2.2", "prop-2.1a", "--out", "out"]) == 1
    assert pd.read_csv("out/claims.csv").verdict.tolist() == ["proved", "refuted"]
    theirs = verify.check(PROBLEM, 5, "thm-3.2@0.00001")["thm-3.2@1e-05"].violations[0].certificate
    Path("theirs.json").write_text(json.dumps(theirs), encoding="utf-8")
    assert execute(["replay", "theirs.json", "--claims", "draft.py"]) == 0


def test_a_file_holds_one_paper(capsys):
    Path("draft.py").write_text(FILE + "OTHER = verify.Paper('Other', '', claims=[below])", encoding="utf-8")
    assert execute(["list", "--claims", "draft.py"]) == 2
    assert "binds two papers" in capsys.readouterr().err


@pytest.mark.slow
def test_a_cited_built_in_claim_rests_on_its_own_lemmas_though_a_paper_has_their_ids():
    theirs = verify.CLAIMS["thm-B.3"]
    mine = Claim("mine", given=theirs.given, then=theirs.then, derivation=conclude(cite(theirs.id)))
    assert verify.derive(paper(mine, Claim("lem-B.1", then=L <= G))["mine"])


def test_an_entered_claim_gets_the_closer_look_whatever_its_provenance():
    setting, printed = ProblemSetting.of(PROBLEM), replace(BELOW, provenance="printed")
    claims = (BELOW, printed, paper(printed)[BELOW.id], verify.CLAIMS["lem-B.2"])
    assert [Tally(claim, setting, "").is_spot_checked for claim in claims] == [False, False, False, True]


@pytest.mark.parametrize(
    ("name", "place"), [("prop-2.1a/left", "Proposition 2.1a"), ("lem-A.3", "Lemma A.3"), ("edge-of-stability", "")]
)
def test_an_id_gives_a_place_only_if_it_is_numbered(name, place):
    assert paper(replace(BELOW, id=name))[name].place == place


def test_a_paper_with_no_scenarios_has_the_built_in_ones():
    from verify.jobs.problem import scenarios_of

    assert scenarios_of(paper(scenarios=[]), thorough=True) == list(verify.PAPER.scenarios)
    assert scenarios_of(paper(scenarios=[SHORT, replace(SHORT, name="long", thorough=True)])) == [SHORT]


# Assumptions


@pytest.mark.parametrize(
    ("assumption", "reason"),
    [
        (NARROW, ""),
        (Assumption("a", "wide", lambda facts: f"its width is {facts.width}."), "its width is 1"),
        (Assumption("a", "untestable"), "nothing here establishes it"),
        (Assumption("a", "linear", requires=[LEAKY, Eq(alpha, 1), kappa <= 0, Eq(n / 3, Rational(2, 3))]), ""),
        (Assumption("a", "wide", lambda facts: "", requires=[NARROW, m >= 2]), "it needs m ≥ 2"),
        (Assumption("a", "strict", requires=[n / 3 < Rational(2, 3)]), "it needs n/3 < 2/3"),
    ],
)
def test_an_assumption_is_met_if_its_test_and_all_that_it_requires_are(assumption, reason):
    result = verify.check(PROBLEM, 5, replace(BELOW, given=[assumption]))[BELOW.id]
    assert result.verdict == ("untested" if reason else "held")
    assert not reason or result.detail == f"Premise a is not met: {reason}."


@pytest.mark.parametrize("test", [lambda facts: facts.width == 2, lambda facts: None, lambda facts: 1 / 0])
def test_a_test_that_gives_no_text_is_an_error_and_no_pass(test):
    with pytest.raises(InputError, match="The test of assumption a"):
        verify.check(PROBLEM, 5, replace(BELOW, given=[Assumption("a", "something", test)]))


def test_a_users_test_sees_no_constant_that_is_only_declared():
    flat = Assumption("flat", "κ = 0", lambda facts: "" if facts.constants.kappa == 0 else "κ is not known to be 0")
    claim, lie = replace(BELOW, given=[flat]), verify.Constants(None, 1, 1, 0)
    assert verify.check(PROBLEM, 5, claim)[BELOW.id].verdict == "held"
    assert verify.check(verify.problem("xor", "tanh", width=1, eta=1), 5, claim, constants=lie).exit_status == 3


def test_a_log_cannot_meet_an_assumption_that_has_a_test():
    log = {"step": [0, 1], "L": [0.7, 0.6], "G": [0.5, 0.4]}
    report = verify.check_log(log, replace(BELOW, given=[NARROW]), activation="linear", width=1, eta=1, n=2)
    assert "not seen here" in report[BELOW.id].detail and report[BELOW.id].verdict == "untested"


def test_a_built_in_name_gives_an_assumption_none_of_the_built_in_facts():
    def bounded(assumption, *by):
        return Claim("bounded", given=[assumption], then=f_gradient <= rho, derivation=conclude(*by))

    impostor, wrapper = replace(LIPSCHITZ, obstacle=lambda facts: ""), Assumption("1A", "more", requires=[LIPSCHITZ])
    assert verify.derive(bounded(LIPSCHITZ, LIPSCHITZ)) and verify.derive(bounded(wrapper, wrapper))
    assert not verify.derive(bounded(impostor, impostor)) and not verify.derive(bounded(impostor, LIPSCHITZ))
    assert "not built in" in str(verify.derive(bounded(LIPSCHITZ, establish(impostor, holds(LIPSCHITZ)))))

    proof = verify.run(paper(bounded(LIPSCHITZ, LIPSCHITZ)))["bounded"].proof
    assert verify.replay(proof, paper(bounded(LIPSCHITZ, LIPSCHITZ)))
    assert not verify.replay(proof, paper(bounded(impostor, LIPSCHITZ)))
    proof["claim"]["own_assumptions"] = {"1A": LIPSCHITZ.meaning}
    assert "assumes more than the premises" in str(verify.replay(proof, paper(bounded(impostor, LIPSCHITZ))))


# Other dynamics


def exponential(facts):
    return "" if facts.dynamics.loss.name == "exp(-z)" else "the loss is another"


def test_a_paper_on_another_loss_is_judged_under_that_loss_and_is_not_derived():
    about = paper(
        BELOW,
        Claim("same", then=F <= L * Rational(1001, 1000)),
        standing=[PLAIN_DESCENT, Assumption("exponential", "the loss is exp(−z)", exponential)],
        scenarios=[replace(SHORT, name="exponential", eta=1, loss="exp(-z)")],
        marks=[Mark("low", L <= 1)],
    )
    report = verify.run([about["same"], replace(about[BELOW.id], then=G <= 2 * L)])
    assert [(result.verdict, result.proof) for result in report] == [("held", None)] * 2
    assert [(run.name, "low" in run.marks) for run in report.runs] == [("exponential", True)]
    assert verify.check(PROBLEM, 5, about)["same"].detail.endswith("exponential is not met: the loss is another.")


def test_a_derivation_does_not_prove_a_claim_about_any_dynamics():
    proved = verify.run(paper())[BELOW.id]
    assert proved.verdict == "proved" and "plain descent on the logistic loss" in proved.detail
    result = verify.run(paper(standing=[]))[BELOW.id]
    assert result.verdict == "held" and "without LOGISTIC_LOSS and PLAIN_DESCENT" in result.detail
    assert not verify.replay(proved.proof, paper(standing=[]))


def test_a_loose_claim_that_a_scenario_tests_under_other_dynamics_is_not_shown_proved():
    about = paper(Claim("positive", then=0 <= L), scenarios=[replace(SHORT, weight_decay=0.01)], standing=[])
    result = verify.run([*about, BELOW])[BELOW.id]
    assert (result.verdict, result.proof) == ("held", None)


# Campaigns


@pytest.mark.slow
def test_a_sweep_sends_a_paper_to_its_workers():
    about = paper(standing=[NARROW], marks=[Mark("low", L <= 1)])
    report = verify.sweep("two-point", "linear", width=[1, 2], eta=30, steps=100, claims=about, workers=2)
    assert [(row.held, row.untested, row.s5) for row in report.rows] == [(1, 0, None), (0, 1, None)]
    assert ["low" in run.marks for run in report.runs] == [True, False]


def test_a_built_in_claim_travels_without_its_paper():
    sent = pickle.dumps(verify.CLAIMS["lem-B.2"])
    assert pickle.loads(sent).paper is verify.PAPER and b"thm-4.3" not in sent


def test_a_campaign_is_known_by_all_that_its_runs_read_of_a_paper():
    def narrow(width):
        return [Assumption("narrow", "few neurons", lambda facts: "" if facts.width <= width else "it is wider")]

    variants = [{}, {"standing": []}, {"standing": narrow(1)}, {"standing": narrow(2)}, {"marks": [Mark("a", n)]}]
    prints = [fingerprint(paper(**parts).claims) for parts in variants]
    assert len({*prints, fingerprint([BELOW])}) == 6
    assert fingerprint(paper(standing=narrow(1), note="Reworded.").claims) == prints[2]


# Bad input


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Paper("", "", claims=[BELOW]), "title must be a line"),
        (lambda: paper(claims=[]), "no claim"),
        (lambda: paper(claims=["thm-3.2"]), "must be a verify.Claim"),
        (lambda: paper(BELOW, replace(BELOW, then=G <= F)), "Two different claims"),
        (lambda: paper(scenarios=[SHORT, replace(SHORT, eta=1)]), "two different scenarios"),
        (lambda: paper(standing=[L <= 1]), "must be a verify.Assumption"),
        (lambda: paper(replace(BELOW, given=[SEPARABLE]), standing=[replace(NARROW, name="3")]), "named '3'"),
        (lambda: paper(derivations={"prop-2.1": conclude()}), "Did you mean"),
        (lambda: paper(rates={BELOW.id: "margin"}), "'risk' or"),
        (lambda: paper(marks=[Mark("last rise", n)]), "two different marks"),
        (lambda: paper(curves=[Curves("A", {"risk": G})]), "two different curves"),
        (lambda: paper(curves=[Curves("A", {"G": G}, since="s")]), "none of its marks"),
        (lambda: Mark("a", "L <= 1"), "symbols of verify.vocabulary"),
        (lambda: Curves("A", [G]), "by name"),
        (lambda: Assumption("a", "b", True), "must be a function"),
        (lambda: Assumption("a", "b", requires=[L <= gamma]), "no condition on constants"),
        (lambda: Assumption("a", "b", requires=[t <= n]), "no condition on constants"),
        (lambda: replace(BELOW, provenance="quoted"), "printed, restated, explicit or user"),
        (lambda: verify.run(paper(scenarios=[replace(SHORT, steps=None)])), "Scenario short: The number of steps"),
        (lambda: verify.run(paper(scenarios=[replace(SHORT, data=("separable", 3))])), "Scenario short: Write"),
    ],
)
def test_bad_input_says_what_to_do(make, message):
    with pytest.raises(InputError, match=message):
        make()

"""What a user may ask of `falsify`, and what is refused."""

import csv

import pytest

from bounds.catalog import select
from bounds.errors import InputError
from verify.cli import execute
from verify.falsifier.search import altered
from verify.jobs.falsify import falsify


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("lem-B.1", "Z-floor", "lem-B.1~Z-floor"),
        ("lem-B.1", "z_floor", "lem-B.1~Z-floor"),
        ("lem-B.1", "Z >= exp(-kappa)", "lem-B.1~Z-floor"),
        ("lem-B.1", "Z ≥ e^(−κ)", "lem-B.1~Z-floor"),
        ("lem-B.1", "Assumption 3", "lem-B.1~3"),
        ("lem-B.1", "2", "lem-B.1~2A~2C"),
        ("lem-A.3/descent", "s4", "lem-A.3/descent~S4"),
        ("lem-A.3/descent", "(4)", "lem-A.3/descent~S4"),
        ("lem-A.10/order", "D ≥ 2", "lem-A.10/order~D>=2"),
    ],
)
def test_a_premise_may_be_named_as_on_the_page(name, typed, expected):
    assert [claim.id for claim in altered(select(name), None, typed)] == [expected]


def test_claims_without_the_premise_are_left_out_and_dropping_comes_first():
    assert [claim.id for claim in altered(select("lem-A.3"), 0.5, ["S4"])] == ["lem-A.3/descent~S4@0.5"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--only", "lem-B.1", "--drop", "S5"], "2A, 2C, 3, Z-floor"),
        (["--only", "lem-B.1", "--drop", ""], "has no premise"),
        (["--tighten", "1.5"], "(0, 1]"),
        (["--budget", "0"], "positive"),
        (["--budget", "nan"], "positive"),
        (["--trials", "0"], "whole number"),
        (["--activation", "tahn"], "Did you mean tanh"),
        (["--stepsize", "1/T"], "length of the run"),
        (["--stepsize", "0"], "positive"),
        (["--weight-decay", "-1"], "0 or more"),
        (["--loss", "x"], "Unknown loss"),
        (["--trials", "2", "--budget", "2"], "not both"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, message, tmp_path, capsys):
    assert execute(["falsify", *words, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_command_writes_certificates_that_replay(tmp_path):
    words = ["--only", "lem-C.1/reverse", "--tighten", "0.9", "--budget", "0.01", "--workers", "1"]
    assert execute(["falsify", *words, "--out", str(tmp_path)]) == 0
    with (tmp_path / "violations.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["claim"] for row in rows] == ["lem-C.1/reverse@0.9"] * 2
    for row in rows:
        assert execute(["replay", str(tmp_path / row["certificate"])]) == 0
        assert (tmp_path / row["certificate"]).with_suffix(".py").exists()


def test_a_claim_in_real_variables_goes_to_the_prover():
    report = falsify(["lem-G.4", "lem-G.7/printed"], workers=1)
    assert (report["lem-G.4"].verdict, report["lem-G.7/printed"].verdict) == ("proved", "refuted")
    assert report["lem-G.7/printed"].violations[0].certificate and report.exit_status == 0


@pytest.mark.slow
def test_an_interrupt_keeps_the_finished_claims():
    def interrupt(label, done, total):
        if "reverse" in label:
            raise KeyboardInterrupt

    report = falsify(["lem-C.1/order", "lem-C.1/reverse"], trials=2, workers=1, progress=interrupt)
    assert report.partial and [result.verdict for result in report] == ["held", "untested"]


def test_a_budget_is_a_number():
    with pytest.raises(InputError, match="seconds"):
        falsify("lem-A.6", budget="3")

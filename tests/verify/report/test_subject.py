"""The first screen of a report says what was run and what was found."""

import re
from dataclasses import replace
from html import unescape

import pytest

import verify
from verify.report.headline import headline
from verify.report.public import Report


def first_screen(report, folder):
    html = (report.save(folder) / "index.html").read_text(encoding="utf-8")
    return " ".join(
        unescape(re.sub(r"<[^>]+>", " ", re.search(r'(?s)<header id=":top">.*?</header>', html)[0])).split()
    )


def test_a_search_names_its_alterations_and_calls_no_altered_claim_printed(tmp_path):
    report = verify.falsify("lem-C.1/reverse", tighten="0.9", drop="G<=1/2n", trials=2, workers=1)
    said = "its larger side is cut to 0.9 of its size and its premise G<=1/2n is dropped"
    assert verify.CLAIMS["lem-C.1/reverse"].provenance == "printed"
    assert "with 2 trials" in (screen := first_screen(report, tmp_path))
    assert said in screen
    assert list(report.to_frame().provenance) == ["altered"]
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert re.findall(r'<tr [^>]*data-provenance="(\w+)"', page) == ["altered"]
    assert "printed" not in (tmp_path / "verdicts.tex").read_text(encoding="utf-8")


def test_a_sweep_gives_its_grid(tmp_path):
    report = verify.sweep("two-point", eta=[1, 30], width=2, seed=range(4), steps=3, claims="lem-A.3/upper", workers=1)
    grid = "8 runs of 3 steps on two-point, over this grid: η = 1 and 30; m = 2; seeds 0 to 3; leaky-softplus."
    assert grid in first_screen(report, tmp_path)
    assert str(report).startswith(grid)


@pytest.mark.slow
def test_an_experiment_leads_with_its_outcomes(paper, tmp_path):
    report = Report((), command="experiment", experiments=paper.experiments)
    (observation,) = paper.experiments[0].observations
    assert headline(report).lead == "1 observation: 1 reproduced."
    assert f"reproduced {observation.statement}" in first_screen(report, tmp_path)


def test_the_main_report_names_the_experiments_that_it_leaves_out(paper, tmp_path):
    report = replace(paper, left_out=("fig-1", "fig-3"))
    assert "Those on CIFAR-10, fig-1 and fig-3, were not run." in first_screen(report, tmp_path)
    assert "gdverify experiment fig-3" in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "fig-1 and fig-3" in str(report)

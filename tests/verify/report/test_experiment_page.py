"""An experiment's page leads to its files, and explains its numbers, its axes and its terms."""

import re
from dataclasses import replace
from html import unescape

import pytest

import verify
from verify.report.public import ExperimentReport, Report
from verify.results.experiment import Measurement


def section(folder):
    return re.search(r'(?s)<section id=":experiments">.*?</section>', (folder / "index.html").read_text("utf-8"))[0]


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", html)).split())


def files_linked(html):
    return set(re.findall(r'href="([^"#]+)"', html))


@pytest.mark.slow
def test_the_page_links_to_each_file_and_explains_each_column(paper, tmp_path):
    (tmp_path / "figure.png").write_text("mine")
    html = section(ExperimentReport.of(paper.experiments[0]).save(tmp_path))
    assert files_linked(html) == {"figure-2.png", "figure.pdf", "observations.csv", "curves.csv"}
    assert all((tmp_path / name).is_file() for name in files_linked(html))
    for name in ("observations.csv", "curves.csv"):
        explained = re.search(rf"(?s){name}</a></dt>(.*?)</dd>", html)[1]
        columns = (tmp_path / name).read_text(encoding="utf-8").splitlines()[0].split(",")
        assert set(re.findall(r"<code>(\w+)</code>", explained)) == set(columns)


def test_a_report_without_the_files_gives_their_command(paper, tmp_path):
    html = section(Report((), seed=7, experiments=paper.experiments).save(tmp_path))
    assert not files_linked(html)
    assert "gdverify experiment fig-4 --seed 7" in words(html)


def test_each_seed_is_shown_with_its_number_and_its_vote(paper, tmp_path):
    (experiment,) = paper.experiments
    seeds = (Measurement(4, 12345.0, True), Measurement(5, -0.25, False), Measurement(6, None, None))
    experiment = replace(experiment, observations=(replace(experiment.observations[0], measurements=seeds),))
    said = words(section(Report((), experiments=(experiment,)).save(tmp_path)))
    assert "Over 2 seeds with a value, the median is 6,172, the least −0.25 and the greatest 12,345." in said
    assert "1 seed is for it: 12,345 (seed 4). 1 seed is against it: −0.25 (seed 5)." in said
    assert "1 seed is undecided: no value (seed 6)." in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "place", "terms"),
    [
        ("fig-4", "Figure 4", {"softplus", "margin", "margin of the data", "N(0, v) start"}),
        ("fig-2-xor", "Figure 2(a)", {"softplus", "margin", "N(0, v) start", "XOR"}),
        ("acceleration", "Corollary 4.2", {"softplus", "margin of the data", "budget", "monotone", "slope"}),
    ],
)
def test_an_experiment_says_where_the_paper_has_it_and_explains_its_axes_and_terms(name, place, terms, tmp_path):
    experiment = verify.run_experiment(name, steps=8)
    html = section(Report((), experiments=(experiment,)).save(tmp_path))
    assert place in experiment.source and experiment.source in words(html)
    assert all(panel.quantity and panel.legend and panel.caption in words(html) for panel in experiment.panels)
    assert "Horizontally, the step t, on a logarithmic scale. Vertically, the risk L, on a logarithmic" in words(html)
    usual = {"seed", "risk", "step, stepsize", "rise", "two-layer network", "η"}
    assert set(map(words, re.findall(r"<dt>(.*?)</dt>", html))) == usual | terms


@pytest.mark.slow
def test_a_recorded_trajectory_is_linked_too(tmp_path):
    verify.check(verify.problem("two-point", width=2, eta=1), 3, "lem-C.1/order", record="L").save(tmp_path)
    top = re.search(r'(?s)<header id=":top">.*?</header>', (tmp_path / "index.html").read_text(encoding="utf-8"))[0]
    assert files_linked(top) == {"trajectory.csv", "trajectory.png"}

"""The plots and the table across the runs of a sweep."""

import numpy as np
import pytest
from bs4 import BeautifulSoup

import verify
from bounds.catalog import PAPER
from verify.jobs.sweep import Grid
from verify.report.plots.sweep import sweep_plots

GRID = {"eta": [1000, 1, 100, 10**7], "width": [2, 4], "seed": [0, 1], "steps": 200, "claims": "lem-C.4", "workers": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sweep")


@pytest.fixture(scope="module")
def sweep(folder):
    return verify.sweep("two-point", **GRID, out=folder)


def curves(figure):
    return {stroke.series.label: stroke.series.curve for stroke in figure.strokes}


def plots_of(rows, sweep):
    return sweep_plots(rows, [sweep.runs[[row.run for row in sweep.rows].index(row.run)] for row in rows], PAPER)


def section(report, folder):
    """The sweep's section of the saved page, and the rows of its table."""
    report.save(folder)
    page = BeautifulSoup((folder / "index.html").read_text(encoding="utf-8"), "html.parser")
    found = page.find(id=":sweep")
    assert all((folder / link["href"]).exists() or page.find(id=link["href"][1:]) for link in found.select("a"))
    names = [cell.text for cell in found.select("th")]
    return found, [
        dict(zip(names, (c.text for c in row.select("td")), strict=True)) for row in found.select("tbody tr")
    ]


def test_each_threshold_spans_the_seeds_and_tau_stands_beside_the_one_that_it_bounds(sweep):
    (_, first, second, _), _ = plots_of(sweep.rows, sweep)
    drawn, rows = curves(first), [row for row in sweep.rows if (row.width, row.eta) == (4, 1000)]
    assert drawn["S5, m = 4"].steps.tolist() == [1, 100, 1000, 10**7] and np.isnan(drawn["S5, m = 4"].low[0])
    assert [drawn["S5, m = 4"].low[2], drawn["S5, m = 4"].high[2]] == sorted(row.s5 for row in rows)
    assert drawn["S5 not met"].low[0] == 200 and "τ, m = 4" not in drawn
    assert f"{sum(row.s5 is None for row in sweep.rows)} runs of 16 did not meet S5." in first.caption
    assert curves(second)["τ, m = 4"].high[2] == max(row.tau for row in rows)
    assert curves(second)["S5′, m = 4"].high[2] == max(row.s5_two_layer for row in rows)


def test_a_run_that_may_rise_again_is_censored_and_one_below_s4_is_not(tmp_path):
    options = {"width": 2, "start": "zero", "claims": "lem-C.4", "workers": 1}
    report = verify.sweep("two-point", eta=[1, 1000], steps=20, **options)
    (ended,) = verify.sweep("two-point", eta=1000, steps=30, **options).rows
    assert (ended.last_rise, ended.s4, ended.last_rise_censored) == (24, 26, False)
    calm, cut_short = report.rows
    assert not calm.last_rise_censored and cut_short.last_rise_censored
    solid, censored = sweep_plots(report.rows, report.runs, PAPER)[0][0].strokes
    assert np.isnan(solid.series.curve.low[1]) and censored.series.censored and not censored.line
    found, table = section(report, tmp_path)
    assert [row["last rise"] for row in table] == ["–", f"≥ {cut_short.last_rise}"]
    assert "oscillation ends, read the plot “The last rise against η”. For 1 of 2 runs" in found.text


@pytest.mark.parametrize(
    ("options", "cells", "said"),
    [
        ({"eta": 1000}, {"η": "1,000", "last rise": "24", "S5": "33", "S5′": "not met"}, "column “last rise”"),
        ({"stepsize": "1/sqrt(t + 1)"}, {"η̃": "1/sqrt(t + 1)", "last rise": "–"}, "No run oscillated"),
        (
            {"eta": "1e90", "activation": "z^2", "start": "random"},
            {"activation": "z^2", "final risk": "overflowed at step 1", "claims": "1 untested"},
            "lower bound",
        ),
    ],
)
def test_a_sweep_with_nothing_to_plot_still_has_its_table_and_links_to_its_file(options, cells, said, tmp_path):
    report = verify.sweep("two-point", **{"start": "zero", **options}, width=2, steps=50, claims="lem-C.4", workers=1)
    found, (row,) = section(report, tmp_path)
    assert cells.items() < row.items() and said in found.text
    assert found.find("a", href="sweep.csv") and not found.figure


def test_the_final_risk_is_that_of_the_table_and_an_underflow_does_not_flatten_it(sweep):
    (*_, figure), _ = plots_of(sweep.rows, sweep)
    risks = [row.log10_risk for row in sweep.rows if (row.width, row.eta) == (2, 100)]
    assert curves(figure)["m = 2"].low[1] == min(risks) and np.isnan(curves(figure)["m = 2"].low[3])
    assert "Off the scale: 4 runs" in figure.caption


def test_activations_are_kept_apart_and_what_is_left_out_is_said(sweep):
    rows = [row._replace(activation=f"φ{row.seed}") for row in sweep.rows if row.width == 2]
    rows[:2] = rows[0]._replace(eta=None), rows[1]._replace(log10_risk=None)
    (*_, figure), note = plots_of(rows, sweep)
    assert list(curves(figure)) == ["φ0", "φ1"] and "1 run that overflowed" in figure.caption and "formula" in note


def test_one_stepsize_is_plotted_against_the_width_and_seeds_alone_are_not_plotted(sweep):
    rows = [row for row in sweep.rows if row.eta == 1000]
    assert {figure.x_label for figure in plots_of(rows, sweep)[0]} == {"width m"}
    assert plots_of([row for row in rows if row.width == 2], sweep)[0] == []


def test_a_resumed_sweep_has_the_same_plots(sweep, folder, monkeypatch):
    def plots():
        page = (folder / "index.html").read_text(encoding="utf-8")
        return [part.partition("</figure>")[0] for part in page.split("<figure")[1:]]

    first = plots()
    monkeypatch.setattr(Grid, "judge", lambda *_: pytest.fail("a saved run was made again"))
    verify.sweep("two-point", **GRID, out=folder)
    assert plots() == first and "The last rise against η" in first[0]

"""The plots across the runs of a sweep."""

import numpy as np
import pytest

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


def test_the_transition_spans_the_seeds_beside_tau_and_a_run_without_one_gets_a_ring(sweep):
    (figure, *_), _ = plots_of(sweep.rows, sweep)
    drawn, rows = curves(figure), [row for row in sweep.rows if (row.width, row.eta) == (4, 1000)]
    assert drawn["S5, m = 4"].steps.tolist() == [1, 100, 1000, 10**7] and np.isnan(drawn["S5, m = 4"].low[0])
    assert [drawn["S5, m = 4"].low[2], drawn["S5, m = 4"].high[2]] == sorted(row.s5 for row in rows)
    assert drawn["τ, m = 4"].high[2] == max(row.tau for row in rows)
    assert drawn["S5 not met, m = 4"].low[0] == 200
    assert f"{sum(row.s5 is None for row in sweep.rows)} runs of 16 did not meet S5" in figure.caption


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
    assert plots() == first and "The transition against η" in first[0]

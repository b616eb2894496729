"""The plots of one run: its bounds, its marks and its rates."""

import re
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

import verify
from bounds.catalog import PAPER
from verify.campaign.fingerprint import fingerprint
from verify.report.plots.plot import GRID
from verify.report.plots.run import Bounds, claim_plot, definitions, risk_plot, scaled_plot, small_plots
from verify.results.run_summary import Curve, Fit, why_not_minus_one
from verify.vocabulary import G, L

BOUNDING = ["thm-2.2/risk-rate", "thm-3.2", "thm-4.1/risk", "thm-4.3/risk", "lem-A.14/lower", "lem-C.4"]


def points(path):
    return np.cumsum(np.array(re.findall(r"-?\d+", path), dtype=int).reshape(-1, 2), axis=0) / GRID


def named(figure):
    return {stroke.series.claim_id: stroke.series for stroke in figure.strokes if stroke.series.claim_id}


@pytest.fixture(scope="module")
def sweep():
    return verify.sweep("two-point", eta=[30, 1000], width=2, start="zero", steps=4000, claims=BOUNDING, workers=1)


@pytest.fixture(scope="module")
def digits():
    return verify.check(verify.problem("digits-3v8", width=20, eta=10**4), 20_000, "thm-2.2/risk-rate")


def test_the_risk_plot_marks_the_phases_and_says_what_they_are(run):
    figure = risk_plot(run, PAPER, Bounds())
    marks = {mark.label: mark for mark in figure.marks}
    assert list(marks) == list(figure.key) == ["last rise", "S4", "S5", "τ"]
    assert marks["τ"].off_scale and not marks["S5"].off_scale
    assert figure.key["τ"] == "step 3×10¹⁴: Theorem 4.1’s upper bound on the step of S5′"
    assert [mark.step for mark in figure.marks] == ["299", "340", "500", "→"]
    assert risk_plot(replace(run, marks={}), PAPER, Bounds()).key == {"S4": "not met", "S5": "not met"}


@pytest.mark.slow
def test_the_thresholds_of_theorems_2_2_and_4_1_each_have_a_mark(digits):
    figure = risk_plot(digits.runs[0], PAPER, Bounds())
    assert {"S5": "257", "S5′": "523"}.items() < {mark.label: mark.step for mark in figure.marks}.items()
    assert [level.label for level in figure.levels] == ["S5′", "S5", "S4"]


def test_thresholds_that_coincide_share_a_line():
    report = verify.check(verify.problem("two-point", "linear", width=3, eta=100), 300, "thm-2.2/descent")
    figure = risk_plot(report.runs[0], PAPER, Bounds())
    assert [level.label for level in figure.levels] == ["S5, S5′", "S4"]
    assert sum("S5" in mark.label for mark in figure.marks) == 1


def test_a_plunge_of_the_risk_does_not_flatten_the_oscillation_before_it():
    (run,) = verify.check(verify.problem("two-point", width=2, eta=10**7), 100, "thm-2.2/descent").runs
    figure = risk_plot(run, PAPER, Bounds())
    assert figure.strokes[0].series.curve.low.min() > -25 and np.floor(run.curves["risk"].low.min()) == -26810
    assert "falls off the scale, to below 10⁻²⁶⁸⁰⁹" in figure.caption


def test_a_mark_is_defined_by_its_threshold_written_out(run):
    (_, _, (s4,)), _, (_, _, tau) = definitions(PAPER, [run])
    assert s4.startswith(r"L \leq \frac{1}{\tilde{\eta}")
    assert {formula.split(" = ")[0] for formula in tau[1:]} == {"c_1", "c_2", "R"}


def test_the_wording_of_marks_and_curves_is_no_part_of_a_campaign():
    """The digest is that of the release, whose marks and curves had no such wording."""
    parts = verify.Mark("low", L <= 1, meaning="it is low"), verify.Curves("Both", {"G": G}, y_label="potential")
    assert fingerprint(parts) == "5c94e748ddb70ba6"


def test_each_bound_is_drawn_once_as_upper_or_lower_and_keeps_its_pen(sweep):
    bounds = Bounds(sweep)
    monotone, oscillating = (named(risk_plot(run, PAPER, bounds)) for run in sweep.runs)
    assert {name: series.label for name, series in monotone.items()} == {
        "thm-2.2/risk-rate": "lower bound",
        "thm-3.2": "upper bound on the mean",
        "thm-4.1/risk": "upper bound",
        "thm-4.3/risk": "lower bound",
    }
    assert len({series.pen for series in monotone.values()}) == 4
    assert {name: monotone[name].pen for name in oscillating} == {name: s.pen for name, s in oscillating.items()}
    assert claim_plot(sweep["lem-C.4"], bounds).strokes[1].series.pen == monotone["thm-4.1/risk"].pen


def test_a_bound_on_a_multiple_of_the_risk_is_divided_by_it(sweep):
    product, plain = (sweep.runs[1].bounds[name] for name in ("thm-4.1/risk (2)", "lem-C.4"))
    np.testing.assert_allclose(product.high, plain.high)


@pytest.mark.parametrize(("height", "words"), [(4600.5, "never below 10⁴⁶⁰⁰"), (-70.5, "never above 10⁻⁷⁰")])
def test_a_distant_bound_is_named_but_does_not_flatten_the_risk(run, paper, height, words):
    distant = Curve(np.array([5.0, 6]), np.full(2, height), np.full(2, height), True)
    figure = risk_plot(replace(run, bounds={"lem-C.4": distant}), PAPER, Bounds(paper))
    assert f"Off the scale: the upper bound of lem-C.4, {words}." in figure.caption
    assert np.ptp(points(figure.strokes[0].band)[:, 1]) > 0.8


def test_the_scaled_risk_lies_between_its_tightest_bounds(sweep):
    run = sweep.runs[0]
    scaled, upper, lower = (stroke.series for stroke in scaled_plot(run, PAPER, Bounds(sweep)).strokes)
    assert (upper.claim_id, lower.claim_id) == ("thm-4.1/risk", "thm-2.2/risk-rate")
    assert (
        scaled.curve.steps[0] >= run.marks["S5"] and upper.curve.low[-1] > scaled.curve.high[-1] > lower.curve.high[-1]
    )
    # At step 4,000, η̃t times the bound.
    assert 10 ** upper.curve.low[-1] == pytest.approx(60 * 4000 * 10 ** run.bounds["lem-C.4"].low[-1], rel=0.02)


def test_each_fit_ends_on_its_curve_and_shows_its_window(run):
    fitted = [figure for figure in small_plots(run, PAPER, Bounds()) if figure.window]
    assert len(fitted) == 2
    for figure in fitted:
        measured, fit = figure.strokes
        outline, line = points(measured.band), points(fit.line)
        assert line[-1] == pytest.approx(outline[outline[:, 0].argmax()], abs=2e-3)
        assert figure.window == pytest.approx(line[[0, -1], 0], abs=2e-3)


@pytest.mark.slow
def test_an_exponent_short_of_minus_one_is_explained_by_the_gradient(digits, tmp_path):
    """The gains are those of a plain descent in numpy."""
    fit, detail = digits.runs[0].fits[0], digits["thm-2.2/risk-rate"].detail
    assert (fit.value, fit.predicted) == pytest.approx((-0.879, -0.879), abs=1e-3)
    assert "is −0.879 over steps 258 to 20,000" in detail and "not constant: it went from 92.1 to 58.6" in detail
    figures = small_plots(digits.runs[0], PAPER, Bounds(digits))
    assert figures[1].title == "Why the exponent is not −1" and figures[1].caption in detail
    page = BeautifulSoup((digits.save(tmp_path) / "index.html").read_text(encoding="utf-8"), "html.parser")
    assert all("−0.879" in text and "±" not in text for text in (page.find(id=at).text for at in (":runs", ":claims")))


def test_the_gradient_is_not_blamed_for_what_it_does_not_explain():
    fit = Fit("risk", -0.5, predicted=-0.98, gains=(2, 1))
    assert "does not explain the fit" in why_not_minus_one(fit) and "because" not in why_not_minus_one(fit)
    assert why_not_minus_one(replace(fit, value=-0.99)) == why_not_minus_one(Fit("risk", -0.5)) == ""

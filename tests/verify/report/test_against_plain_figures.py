"""The numbers in run.json, sweep.csv and the captions, against a descent that shares no code with the product.

The runs are not chaotic, so the exact one has the figures of the one in floats.
"""

import csv
import html
import json
import math
import re
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pytest
from plain_descent import ACTIVATIONS, LOGISTIC, LOSSES, RATES, Phi, Rate, Run
from plain_figures import Figures

import verify
from bounds.catalog import PAPER
from verify.checker.loop import EngineChecker, descend_checked
from verify.checker.problem_setting import ProblemSetting
from verify.report.plots.run import Bounds, small_plots
from verify.report.plots.sweep import sweep_plots
from verify.vocabulary import r

pytestmark = pytest.mark.slow

LINEAR, LEAKY = ACTIVATIONS[:2]
CONSTANTS = {LINEAR: (1, 1, 0, 0), LEAKY: (1 / 2, 5 / 8, 1 / 32, math.log(2) / 8)}

TWO_POINT = verify.load("two-point")
THREE = verify.Dataset("three", [[1.0], [1.0], [1.0]], [1, 1, -1])
WEDGE = verify.Dataset("wedge", [[0.6, 0.7], [-0.6, 0.3]], [1, -1])
MARGINS = {TWO_POINT.name: TWO_POINT.x[0, 0], THREE.name: None, WEDGE.name: 0.6}


@dataclass(frozen=True)
class Sweep:
    data: verify.Dataset
    phi: Phi
    width: int
    etas: tuple[str, ...]
    steps: int
    scale: str = "1"
    loss: Phi = LOGISTIC
    rate: Rate | None = None
    decay: str = "0"

    def report(self, **options):
        etas = [f"{eta}*{self.rate}" if self.rate else eta for eta in self.etas]
        dynamics = {"scale": self.scale, "loss": self.loss.spellings[0], "weight_decay": self.decay}
        claims = ["thm-3.2", verify.Claim("small", then=r <= 30)]
        grid = {"width": self.width, "eta": etas, "steps": self.steps, "claims": claims}
        return verify.sweep(self.data, self.phi.spellings[0], **grid, **dynamics, workers=1, **options)

    def figures(self, eta):
        data, signs = self.data, (1, -1, 1)[: self.width]
        start = verify.problem(data, width=self.width, eta=1).start.tolist()
        run = Run(self.phi, data.x.tolist(), data.y.tolist(), signs, start, self.width * Fraction(eta))
        run = replace(run, scale=Fraction(self.scale), loss=self.loss, rate=self.rate, decay=Fraction(self.decay))
        return Figures(run, self.steps, CONSTANTS[self.phi], MARGINS[data.name])


SWEEPS = {
    "huge stepsizes": Sweep(TWO_POINT, LEAKY, 2, ("1e5", "1e6", "1e7"), 300),
    "an end just before a rise": Sweep(TWO_POINT, LEAKY, 2, ("1e3", "1e7"), 20),
    "an end at the transition": Sweep(TWO_POINT, LEAKY, 2, ("1e3", "1e7"), 22),
    "a long stable phase": Sweep(WEDGE, LEAKY, 3, ("5", "60"), 1500),
    "a large scale": Sweep(WEDGE, LEAKY, 2, ("0.5", "20"), 700, scale="4"),
    "a small scale": Sweep(TWO_POINT, LEAKY, 2, ("30", "1e5"), 60, scale="1/8"),
    "no separator": Sweep(THREE, LINEAR, 1, ("0.1", "10"), 61),
    "another loss": Sweep(WEDGE, LEAKY, 2, ("0.1", "3"), 50, loss=LOSSES[0]),
    "normalised steps and decay": Sweep(WEDGE, LEAKY, 2, ("0.1", "1"), 20, scale="3", rate=RATES[2], decay="0.01"),
}


@pytest.fixture(scope="module", params=SWEEPS)
def swept(request, tmp_path_factory):
    """A sweep's report, its folder, and the exact figures of each of its runs."""
    sweep, folder = SWEEPS[request.param], tmp_path_factory.mktemp("sweep")
    return sweep.report(out=folder), folder, [sweep.figures(eta) for eta in sweep.etas]


def near(value):
    return pytest.approx(value, rel=1e-6)


def numbers(mapping):
    return {name: value for name, value in mapping.items() if type(value) in (int, float)}


def stepsizes(exact):
    stepsize = float(exact.run.stepsize)
    return {} if exact.run.rate else {"stepsize": stepsize, "eta": stepsize / len(exact.run.signs)}


def test_sweep_csv(swept):
    _, folder, figures = swept
    with (folder / "sweep.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    fits = [run["fits"] for run in json.loads((folder / "run.json").read_bytes())["runs"]]
    for row, exact, fit in zip(rows, figures, fits, strict=True):
        is_refuted, is_tested = max(exact.norms) > 30, "tau" in exact.marks
        expected = {
            **stepsizes(exact),
            **{"width": len(exact.run.signs), "seed": 0, "steps": exact.steps},
            "log10_risk": exact.curves["risk"][-1],
            "norm": float(exact.norms[-1]),
            "least_margin": float(min(exact.path[-1].margins)),
            **{name.lower().replace(" ", "_"): step for name, step in exact.marks.items()},
            **{"held": is_tested + (not is_refuted), "refuted": int(is_refuted)},
            **{"unresolved": 0, "untested": int(not is_tested)},
        }
        if fit and fit[0]["value"]:
            expected |= {"exponent": fit[0]["value"], "exponent_uncertainty": fit[0]["uncertainty"]}
        assert {name: float(cell) for name, cell in row.items() if re.match(r"-?\d", cell)} == near(expected)


def test_run_json(swept):
    _, folder, figures = swept
    record = json.loads((folder / "run.json").read_bytes())
    for run, exact in zip(record["runs"], figures, strict=True):
        n, d = np.shape(exact.run.points)
        data = {"n": n, "d": d, "scale": 1} | ({"gamma": exact.gamma} if exact.gamma else {})
        network = {"width": len(exact.run.signs), "b": float(exact.run.scale), **stepsizes(exact)}
        assert numbers(record["data"]) == near(data)
        assert numbers(run["facts"]) == near(data | network)
        assert (run["steps"], run["marks"]) == (exact.steps, near(exact.marks))


def test_each_fit_follows_the_exact_run(swept):
    report, _, figures = swept
    for run, exact in zip(report.runs, figures, strict=True):
        for fit in (fit for fit in run.fits if fit.value is not None):
            steps = np.unique(np.geomspace(*fit.window, 200).round().astype(int))
            assert exact.marks["S5"] < fit.window[0] and fit.window[1] == exact.steps
            if fit.quantity == "risk":
                x, y, fitted = np.log10(steps + fit.offset), exact.curves["risk"][steps], np.log10(fit.scale)
                assert fit.gains == near(tuple(10 ** exact.curves["gain of 1/L"][list(fit.window)]))
                # 1/L, if it grew by the gain at each step.
                gains = 10 ** exact.curves["gain of 1/L"][fit.window[0] : -1]
                inverse = 10 ** -y[0] + np.append(0, np.cumsum(gains))[steps - steps[0]]
                assert fit.predicted == pytest.approx(-np.polyfit(x, np.log10(inverse), 1)[0], abs=0.03)
            else:
                x, y, fitted = np.log(steps), exact.curves["norm"][steps], fit.offset
            assert fit.value == pytest.approx(np.polyfit(x, y, 1)[0], rel=0.01)
            assert np.abs(fitted + fit.value * x - y).max() < 0.02 * np.ptp(y)


def test_some_of_those_runs_have_both_fits():
    assert all(fit.value for fit in SWEEPS["a long stable phase"].report().runs[0].fits)


def test_curves_and_levels(swept):
    report, _, figures = swept
    for run, exact in zip(report.runs, figures, strict=True):
        assert {name: 10**level for name, level in run.levels.items()} == near(exact.levels)
        assert {"risk", "norm", "margin"} <= run.curves.keys()
        for name, curve in run.curves.items():
            starts = curve.steps.astype(int)
            low, high = (fold.reduceat(exact.curves[name], starts) for fold in (np.fmin, np.fmax))
            # Later steps are taken in blocks of up to four here, which may reach over the edge of a bucket.
            pace = np.fmax.reduceat(np.abs(np.gradient(exact.curves[name])), starts) * (starts > 450)
            tolerance = 4 * pace + 1e-5 * np.fmax(np.abs(low), 1 if curve.logarithmic else 1e-9)
            assert not (np.abs([curve.low - low, curve.high - high]) > tolerance).any(), name
            assert np.array_equal(np.isnan(curve.low), np.isnan(low)), name


def test_the_key_of_each_run(swept):
    _, folder, figures = swept
    page = html.unescape((folder / "index.html").read_text(encoding="utf-8"))
    for article, exact in zip(re.findall(r'<article class="run".*?</article>', page, re.S), figures, strict=True):
        key = dict(re.findall(r"<li><b>([^<]+)</b> (step [\d,]+(?=:)|not met)", article))
        steps = {name: f"step {round(t):,}" for name, t in exact.marks.items() if t < 1e9}
        said, labels = dict.fromkeys(exact.levels, "not met") | steps, {"tau": "τ", "S5_two_layer": "S5′"}
        assert key == {labels.get(name, name): words for name, words in said.items()}


def test_margins_are_called_level_only_if_they_are(swept):
    report, _, figures = swept
    for run, exact in zip(report.runs, figures, strict=True):
        for plot in small_plots(run, PAPER, Bounds()):
            if "level from S5 on" in plot.caption:
                late = exact.curves["margin"][exact.marks["S5"] :]
                assert len(late) > 2 and np.ptp(late) < 0.02 * np.abs(late).max()


def test_the_plots_across_the_runs(swept):
    report, _, figures = swept
    drawn, _ = sweep_plots(report.rows, report.runs, PAPER)
    by_title = {plot.title.removesuffix(" against η"): plot for plot in drawn}
    if figures[0].run.rate:
        assert not drawn
        return
    final = by_title["The final risk"]
    assert final.y_label == f"risk after {figures[0].steps:,} steps"
    assert list(final.strokes[0].series.curve.low) == near([exact.curves["risk"][-1] for exact in figures])
    rises = [exact.marks.get("last rise", 0) for exact in figures]
    assert any(rises) == ("The last rise" in by_title)
    if any(rises):
        assert list(np.fmax.reduce([each.series.curve.low for each in by_title["The last rise"].strokes])) == rises
    if figures[0].is_plain:
        missed = sum("S5" not in exact.marks for exact in figures)
        said = re.findall(r"(\d+) runs? of (\d+) did not meet S5", by_title["The step of S5"].caption)
        assert said == [(str(missed), str(len(figures)))] * bool(missed)


def test_the_last_rise_is_the_same_at_any_stepsize_that_is_large_enough():
    assert [row.last_rise for row in SWEEPS["huge stepsizes"].report().rows] == [21, 21, 21]


@pytest.mark.parametrize("chunk_steps", [1, 7, 20, 21, 22])
def test_the_last_rise_does_not_depend_on_where_the_chunks_end(chunk_steps):
    checker = EngineChecker([], ProblemSetting.of(verify.problem(TWO_POINT, width=2, eta=1e6)), "run", 40)
    list(descend_checked([checker], engine="numpy", device="cpu", overlap=False, chunk_steps=chunk_steps))
    assert checker.finish()[1].marks["last rise"] == 21


def test_a_run_says_so_if_its_rises_fade_into_rounding():
    """Weight decay draws the weight down to its limit, so the risk rises at every step, by ever less."""
    one = verify.Dataset("one", [[1.0]], [1])
    problem = verify.problem(one, "linear", width=1, eta=1, start=[[5]], weight_decay=0.5)
    short, long = (verify.check(problem, steps, "thm-3.2").runs[0] for steps in (10, 100))
    assert short.marks["last rise"] == 10 and not any("rounding" in note for note in short.notes)
    assert any(f"After step {long.marks['last rise']:.0f}, any rise" in note for note in long.notes)

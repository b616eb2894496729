import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from bounds.errors import InputError
from simulations.problem import Network
from simulations.training.history import TrainingRun
from simulations.training.train import train
from simulations.training.two_layer import TwoLayer
from verify.cli import execute
from verify.experiments import acceleration, on_images, on_points
from verify.experiments.run_experiment import run_experiment, small
from verify.report.plots.figures import experiment_figure
from verify.results.experiment import Outcome
from verify.results.report import Seconds
from verify.results.result import Verdict


@pytest.fixture(scope="module")
def quick():
    return {result.id: result for result in small()}


@pytest.fixture
def images(tmp_path):
    rng = np.random.default_rng(0)
    pixels, labels = rng.integers(0, 256, (12, 32, 32, 3), dtype=np.uint8), np.arange(12) % 2
    np.savez(tmp_path / "noise.npz", x_train=pixels[:8], y_train=labels[:8], x_test=pixels[8:], y_test=labels[8:])
    return tmp_path / "noise.npz"


def observed(result):
    return {observation.id: observation for observation in result.observations}


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_the_small_experiments_need_no_images_and_check_no_claim(quick):
    assert list(quick) == ["fig-2-xor", "fig-4", "acceleration", "rescaling"]
    assert not any(result.results for result in quick.values())
    assert all(len(set(o.values)) > 1 for result in quick.values() for o in result.observations)


def test_figure_4_is_reproduced(quick):
    assert {observation.outcome for observation in quick["fig-4"].observations} == {Outcome.REPRODUCED}
    assert observed(quick["fig-4"])["network"].values == pytest.approx([1220] * 10, rel=0.1)


def test_on_xor_the_risk_ends_inversely_to_the_stepsize(quick):
    assert observed(quick["fig-2-xor"])["lower-risk"].values == pytest.approx([1 / 3] * 10, rel=0.15)


def test_the_slopes_against_the_budget_are_minus_two_and_minus_one(quick):
    found = observed(quick["acceleration"])
    assert found["growing-stepsize"].values == pytest.approx([-2] * 3, abs=0.1)
    assert found["monotone-stepsize"].values == pytest.approx([-1] * 3, abs=0.02)


def test_the_monotone_stepsize_is_the_largest():
    data, network = acceleration.draw_data(0), Network(acceleration.ACTIVATION, acceleration.SIGNS, 4)
    eta = acceleration.largest_monotone_eta(data, network)
    runs = [TrainingRun("", 0, 2 * eta * factor, np.zeros((2, 2))) for factor in (1, 1.01)]
    assert [(np.diff(h.log_risk) > 0).any() for h in train(TwoLayer(data, network, runs), 300)] == [False, True]


def test_the_sharpness_ends_below_two_over_the_stepsize(quick):
    (panel,) = (panel for panel in quick["fig-2-xor"].panels if panel.title == "Sharpness")
    measured, limits = ([line for line in panel.lines if line.guide is guide] for guide in (False, True))
    assert [limit.high[0] for limit in limits] == [2 / 200, 2 / 600, 2 / 2000]
    assert all(line.high[-1] < limit.high[0] for line, limit in zip(measured, limits, strict=True))
    assert measured[-1].high[0] > limits[-1].high[0]


def test_no_two_lines_of_a_plot_differ_in_colour_alone(quick):
    for result in quick.values():
        for axes in experiment_figure(result).axes:
            lines = axes.get_legend_handles_labels()[0]
            assert len({(line.get_linestyle(), line.get_marker()) for line in lines}) == len(lines) > 0


@pytest.mark.slow
def test_the_command_writes_everything_and_checks_the_claims(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(on_points, "SEEDS", 1)
    (tmp_path / "figure.png").write_text("mine")
    assert execute(["experiment", "fig-4", "--steps", "50", "--seed", "5", "--out", str(tmp_path)]) == 0
    assert "inconclusive" in capsys.readouterr().out

    assert (tmp_path / "figure.png").read_text() == "mine"
    assert (tmp_path / "figure-2.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    listed = json.loads((tmp_path / "run.json").read_bytes())["files"]
    assert {"curves.csv", "observations.csv", "figure-2.png", "figure.pdf", "index.html"} <= set(listed)
    assert [(row["observation"], row["seeds"]) for row in table(tmp_path / "observations.csv")] == [
        ("neurons", "[5]"),
        ("network", "[5]"),
    ]
    assert [float(row["x"]) for row in table(tmp_path / "curves.csv") if row["panel"] == "Risk"] == list(range(51))
    verdicts = {row["claim"]: row["verdict"] for row in table(tmp_path / "claims.csv")}
    assert verdicts["lem-A.3/gradient"] == "held"
    assert verdicts["thm-3.2"] == "untested"  # The points lie outside the unit ball.


def test_nothing_is_reproduced_on_runs_that_have_not_settled(images):
    result = run_experiment("fig-1", data=images, steps=4)
    assert any("Runs that have not settled: 3 with η̃ = 0.005" in note for note in result.notes)
    descends = observed(result)["small-descends"]
    assert descends.values == (0, 0, 0) and descends.outcome is Outcome.INCONCLUSIVE


@pytest.mark.slow
def test_figures_2_and_3_share_their_runs_and_name_their_data_honestly(images, tmp_path, monkeypatch):
    monkeypatch.setattr(on_images, "SEEDS", 1)
    options, shown = {"data": images, "full": True, "steps": 6, "checkpoints": tmp_path / "saved"}, []
    first = run_experiment("fig-2-cifar", progress=lambda *told: shown.append(told), **options)
    assert isinstance(total := shown[0][2], Seconds) and total > 0
    assert (shown[0], shown[-1]) == (("fig-2-cifar", 0, total), ("fig-2-cifar", total, total))
    assert {result.claim.id: result.verdict for result in first.results}["lem-C.3/perceptron"] is Verdict.HELD
    assert "8 training" in first.setup
    assert all("not CIFAR-10" in text for text in (first.title, first.setup, first.notes[0]))

    second = run_experiment("fig-3", **options)
    assert np.array_equal(second.panels[1].lines[0].high, first.panels[0].lines[0].high)
    assert not second.results
    assert "No claim is checked on saved steps" in " ".join(second.notes)

    monkeypatch.setattr(on_images, "FULL_IMAGES", 6)
    with pytest.raises(InputError, match="differs in training images"):
        run_experiment("fig-3", **options)


@pytest.mark.slow
def test_a_full_figure_1_keeps_checkpoints_in_its_folder(images, tmp_path, monkeypatch):
    monkeypatch.setattr(on_images, "HIDDEN", (6, 6, 6))
    out = tmp_path / "out"
    assert execute(["experiment", "fig-1", "--full", "--steps", "4", "--data", str(images), "--out", str(out)]) == 0
    assert len(list((out / "checkpoints").iterdir())) == 3
    assert len(table(out / "observations.csv")) == 5
    assert {"Test accuracy", "Sharpness"} <= {row["panel"] for row in table(out / "curves.csv")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fig-2"], "Did you mean"),
        (["fig-4", "--data", "images.npz"], "has its own points"),
        (["fig-4", "--steps", "0"], "from 4 to 500,000"),
        (["fig-4", "--steps", "1000000000"], "from 4 to 500,000"),
        (["fig-1", "--data", "absent.npz", "--full"], "There is no file"),
        (["fig-1", "--data", "absent.npz", "--device", "cuda"], "needs a GPU"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert execute(["experiment", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_importing_loads_nothing_heavy():
    heavy = "{'torch', 'matplotlib', 'scipy', 'numba', 'pooch'}"
    code = f"import sys, verify.experiments.run_experiment; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"

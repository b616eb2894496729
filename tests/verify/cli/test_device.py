"""Under `--device cuda` a tiny problem stays on the CPU, and the command says so. No GPU is touched."""

import json

import pytest
import torch

import verify
from simulations.engines.stream import STAYED_ON_THE_CPU
from verify.cli import execute
from verify.jobs.sweep import Grid
from verify.report.terminal import summary
from verify.vocabulary import L

TINY = "--data xor --width 2 --steps 20 --only sec-2/two-layer"


@pytest.fixture(autouse=True)
def an_idle_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("simulations.engines.tensors.TorchEngine", None)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("command", "opening"),
    [(f"check {TINY} --eta 1", "  "), (f"sweep {TINY} --eta 1,2 --workers 1", "2 of 2 runs: ")],
    ids=["check", "sweep"],
)
def test_a_command_says_so_on_the_terminal_and_in_its_report(tmp_path, capsys, command, opening, device):
    assert execute([*command.split(), "--device", device, "--out", str(tmp_path)]) == 0
    assert (opening + STAYED_ON_THE_CPU in capsys.readouterr().out) == (device == "cuda")
    runs = json.loads((tmp_path / "run.json").read_text(encoding="utf-8"))["runs"]
    assert {STAYED_ON_THE_CPU in run["notes"] for run in runs} == {device == "cuda"}


@pytest.mark.parametrize(
    ("data", "engine", "sizes"), [("xor", "auto", [8, 8]), ("xor", "torch", [16]), ("digits-3v8", "auto", [16])]
)
def test_a_sweep_takes_the_gpu_in_one_batch_or_else_the_cores(data, engine, sizes):
    shared = {"stepsize": None, "claims": (), "start": "random", "scale": 1, "constants": "sharp", "device": "cuda"}
    grid = Grid.of(data, "tanh", eta=1, width=20, seed=range(16), steps=1000, engine=engine, **shared)
    assert [len(group) for group in grid.groups()] == sizes and grid.needs_the_gpu == (sizes == [16])


@pytest.mark.slow
def test_run_says_so():
    claim = verify.Claim("positive", then=L > 0)
    paper = verify.Paper(
        "Tiny", "Us", claims=[claim], scenarios=[verify.Scenario("tiny", "Tiny", "xor", "tanh", 2, "1", 20)]
    )
    assert f"1 of 1 run: {STAYED_ON_THE_CPU}" in summary(verify.run(paper, device="cuda")).plain


def test_a_trajectory_warns_and_is_that_of_the_cpu():
    posed = verify.problem("xor", width=2, eta=1)
    with pytest.warns(UserWarning, match=STAYED_ON_THE_CPU):
        frame = verify.trajectory(posed, 20, device="cuda")
    assert frame.equals(verify.trajectory(posed, 20))


@pytest.mark.slow
def test_an_experiment_on_two_points_says_so_once():
    assert verify.run_experiment("acceleration", steps=200, device="cuda").notes.count(STAYED_ON_THE_CPU) == 1

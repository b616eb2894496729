import csv
import io
import json
import sqlite3
from contextlib import closing
from itertools import product
from resource import RLIMIT_FSIZE, getrlimit, setrlimit
from threading import get_ident

import numpy as np
import pytest

import verify
from simulations.data.built_in import two_point
from simulations.engines.arrays import NumpyEngine
from verify.campaign.campaign import Campaign
from verify.cli import execute
from verify.jobs.sweep import Grid, sweep
from verify.results.merge import merge
from verify.vocabulary import L

SMALL = ["sweep", "--data", "two-point", "--width", "2", "--steps", "5", "--only", "lem-A.3/upper", "--workers", "1"]


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def test_a_row_for_each_run_and_a_certificate_for_each_violation(undisturbed, tmp_path):
    swept = undisturbed("sweep")
    rows = table(swept["sweep.csv"])
    grid = [(eta, width, seed) for eta in (1, 30) for width in (2, 4) for seed in (0, 1)]
    assert [(float(row["eta"]), int(row["width"]), int(row["seed"])) for row in rows] == grid
    assert all(row["refuted"] == "1" and row["refuted_claims"] == "mine/false" for row in rows)
    violations = table(swept["violations.csv"])
    assert [violation["scenario"] for violation in violations] == [row["run"] for row in rows]
    (tmp_path / "last.json").write_bytes(swept[violations[-1]["certificate"]])
    assert execute(["replay", str(tmp_path / "last.json")]) == 0
    assert {row["claim"]: row["verdict"] for row in table(swept["claims.csv"])}["mine/lambda"] == "held"


@pytest.mark.slow
def test_a_sweep_says_what_checks_of_its_runs_say():
    claims, steps = ["lem-A.3/upper", "thm-2.2/risk-rate"], 2000
    report = sweep("two-point", width=2, stepsize=[2000, "6e1", 60.0], seed=3, steps=steps, claims=claims, workers=1)
    problems = [verify.problem("two-point", width=2, stepsize=stepsize, seed=3) for stepsize in (2000, 60)]
    checks = [verify.check(problem, steps, claims) for problem in problems]
    for result, expected in zip(report, merge(checks), strict=True):
        assert result.claim is expected.claim and result.verdict is expected.verdict is verify.Verdict.HELD
        assert (result.points, result.tightness) == (expected.points, expected.tightness)
        np.testing.assert_array_equal(result.trace.large.high, expected.trace.large.high)
    for row, (run,) in zip(report.rows, (check.runs for check in checks), strict=True):
        assert (row.last_rise, row.s4, row.s5, row.tau) == tuple(map(run.marks.get, ("last rise", "S4", "S5", "tau")))
        assert row.s5_two_layer == run.marks.get("S5_two_layer") != row.s5 and row.exponent == run.fits[0].value
    assert any(row.last_rise for row in report.rows) and any(row.exponent for row in report.rows)


def test_runs_of_one_width_descend_together_and_are_listed_in_the_grids_order(monkeypatch):
    advance, batches = NumpyEngine.advance, []
    monkeypatch.setattr(
        NumpyEngine, "advance", lambda self, *a, **k: batches.append(self.w.shape) or advance(self, *a, **k)
    )
    report = sweep("two-point", width=[2, 3], eta=[1, 2], seed=range(5), steps=5, claims="lem-A.3/upper", workers=1)
    assert batches == [(5, 2, 2), (5, 3, 2), (5, 2, 2), (5, 3, 2)]
    assert [(row.eta, row.width, row.seed) for row in report.rows] == [*product([1, 2], [2, 3], range(5))]


@pytest.mark.parametrize("harm", ["DELETE FROM tasks", "UPDATE tasks SET result = '{'"])
def test_a_group_that_is_saved_in_part_is_completed_with_the_same_numbers(harm, tmp_path):
    arguments = {"width": 2, "eta": 30, "seed": range(4), "steps": 50, "claims": "lem-A.3/upper", "out": tmp_path}
    whole = sweep("two-point", **arguments)
    with closing(sqlite3.connect(tmp_path / "campaign.sqlite")) as database, database:
        assert database.execute(f"{harm} WHERE key LIKE '%1)' OR key LIKE '%3)'").rowcount == 2
    assert sweep("two-point", **arguments).rows == whole.rows and len(whole.rows) == 4


def test_a_run_that_overflows_leaves_its_group_running():
    calm, wild = sweep("xor", "z^2", width=2, eta=["1e-3", "1e90"], steps=50, claims="lem-A.3/upper").rows
    assert wild.overflowed and not calm.overflowed and calm.steps == 50


def test_the_final_numbers_are_those_of_the_last_step():
    data, w = two_point(), np.zeros(2)
    for _ in range(3):
        w = w + 7 * (data.y / (1 + np.exp(data.y * (data.x @ w)))) @ data.x / 2
    margins = data.y * (data.x @ w)
    (row,) = sweep(data, "linear", width=1, eta=7, start="zero", steps=3, claims="lem-A.3/upper").rows
    expected = np.log10(np.log1p(np.exp(-margins)).mean()), np.linalg.norm(w), margins.min()
    assert (row.log10_risk, row.norm, row.least_margin) == pytest.approx(expected, rel=1e-12)


def test_a_run_that_overflows_has_no_final_numbers():
    (row,) = sweep("xor", "z^2", width=2, eta="1e90", steps=50, claims="lem-A.3/upper").rows
    assert row.overflowed and row.steps < 50 and row.log10_risk is None


def test_users_text_stays_text_and_their_files_stay_theirs(tmp_path):
    data = verify.Dataset("=1+1", np.array([[0.5]]), np.ones(1))
    arguments = {"width": 1, "eta": 1, "steps": 2, "claims": "lem-A.3/upper", "out": tmp_path}
    (tmp_path / "sweep.csv").write_text("mine")
    with pytest.raises(verify.InputError, match=r"would overwrite sweep\.csv"):
        sweep(data, "linear", **arguments)
    assert (tmp_path / "sweep.csv").read_text() == "mine"
    (tmp_path / "sweep.csv").unlink()
    for _ in ("saved", "replaced"):
        sweep(data, "linear", **arguments)
    assert table((tmp_path / "sweep.csv").read_bytes())[0]["data"] == "'=1+1"


@pytest.mark.parametrize("finished", [0, 1])
def test_an_interrupted_sweep_is_partial_and_no_pass(tmp_path, monkeypatch, finished):
    judge = Grid.judge

    def interrupted(grid, runs):
        if runs[0].width == 2 + finished:
            raise KeyboardInterrupt
        return judge(grid, runs)

    monkeypatch.setattr(Grid, "judge", interrupted)
    assert execute([*SMALL, "--eta", "0.1", "--width", "3-4", "--out", str(tmp_path)]) == 130
    assert json.loads((tmp_path / "run.json").read_text())["partial"]
    assert len(table((tmp_path / "sweep.csv").read_bytes())) == finished


def test_an_interrupted_call_leaves_the_earlier_report_whole(tmp_path):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    arguments = {"width": 2, "eta": [1, 2], "steps": 3, "claims": "lem-A.3/upper", "workers": 1, "out": tmp_path}
    sweep("two-point", **arguments)
    before = (tmp_path / "sweep.csv").read_bytes()
    assert sweep("two-point", **arguments, progress=interrupt).partial
    assert (tmp_path / "sweep.csv").read_bytes() == before
    assert len(table((tmp_path / "partial" / "sweep.csv").read_bytes())) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sweep", "falsify"])
def test_a_command_resumes_after_a_full_disk(name, commands, undisturbed, files, saved, tmp_path, capsys):
    command, limits = [*commands[name], "--workers", "1", "--out", str(tmp_path)], getrlimit(RLIMIT_FSIZE)
    execute([*command[:-1], str(tmp_path / "whole")])
    setrlimit(RLIMIT_FSIZE, ((tmp_path / "whole/campaign.sqlite").stat().st_size - 1, limits[1]))
    try:
        status = execute(command)
    finally:
        setrlimit(RLIMIT_FSIZE, limits)
    assert status == 2 and "run the same command" in capsys.readouterr().err and saved(tmp_path)
    assert execute(command) == 1 and files(tmp_path) == undisturbed(name)


def test_other_sweeps_get_other_default_folders_and_are_refused_this_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert [execute([*SMALL, "--eta", eta]) for eta in ("0.1", "0.2", "1/10")] == [0, 0, 0]
    first, _ = tmp_path.glob("reports/sweep-*")
    assert execute([*SMALL, "--eta", "0.3", "--out", str(first)]) == 2
    assert "belongs to another campaign, which differs in its values of eta" in capsys.readouterr().err


def test_other_claims_are_refused_a_folder(tmp_path, capsys):
    assert execute([*SMALL, "--eta", "1", "--out", str(tmp_path)]) == 0
    assert execute([*SMALL, "--only", "lem-A.6", "--eta", "1", "--out", str(tmp_path)]) == 2
    assert "differs in its claim ids" in capsys.readouterr().err


SETTINGS = """
import verify
from verify.vocabulary import L

class Settings:
    factor = 2

claim = verify.Claim("mine", then=L <= verify.Observable("scaled", lambda at: at.value(Settings.factor * L / 4 * 3)))
"""


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_a_changed_class_attribute_changes_the_verdict(workers, tmp_path, monkeypatch, saved):
    """L ≤ 1.5L holds, and L ≤ 0.75L does not."""
    (tmp_path / f"settings_{workers}.py").write_text(SETTINGS)
    monkeypatch.syspath_prepend(tmp_path)
    mine, verdicts, rows = __import__(f"settings_{workers}"), [], []
    for mine.Settings.factor in (2, 1, 2):
        report = sweep("two-point", width=[2, 3], eta=1, steps=2, claims=mine.claim, workers=workers, out=tmp_path)
        verdicts.append(report["mine"].verdict)
        rows.append(set(saved(tmp_path)))
    assert verdicts == ["held", "refuted", "held"] and rows[0] < rows[1] == rows[2]


def test_a_file_that_an_observable_opens_is_read_again(tmp_path, caplog):
    (file := tmp_path / "factor.txt").write_text("3")
    scaled = verify.Observable("scaled", lambda at: at.value(int(file.read_text()) * L / 2))
    arguments = {"width": 2, "eta": 1, "steps": 2, "claims": verify.Claim("mine", then=L <= scaled), "out": tmp_path}
    for factor, verdict in (("3", "held"), ("1", "refuted")):
        file.write_text(factor)
        assert sweep("two-point", **arguments)["mine"].verdict == verdict
    assert "This campaign cannot be resumed" in caplog.text


def test_a_sweep_that_tests_nothing_is_no_pass(tmp_path):
    assert execute([*SMALL[:7], "--eta", "1", "--only", "sec-2/sigmoid-floor", "--out", str(tmp_path)]) == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "either eta"),
        ("--eta 1 --stepsize 2", "not both"),
        ("--eta 1,-2", "must be positive"),
        ("--eta 1,", "empty"),
        ("--eta 1e-200,1,2", "must lie between"),
        ("--eta 1 --width 0", "Each width"),
        ("--eta 1 --width 2.5", "--width takes whole numbers"),
        ("--eta 1 --width 19999999", "above the limit"),
        ("--eta 1 --seed 5-1", "rising ranges"),
        ("--eta 1 --seed 0-999999999999", "from 1 to 10,000 values of seed"),
        ("--eta 1,2 --seed 0-9999", "more than 10,000 runs"),
        ("--eta 1 --seed 0,1 --start zero", "same run"),
        ("--eta 1 --steps 0", "number of steps"),
        ("--eta 1 --engine nunba", "Did you mean numba"),
        ("--eta 1 --workers 0", "number of workers"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, capsys, options, words):
    assert execute([*SMALL, *options.split(), "--out", str(tmp_path / "out")]) == 2
    assert words in capsys.readouterr().err and not (tmp_path / "out").exists()


NOT_A_RESULT = ["'{\"half'", "NULL", "'null'", "'[]'", "'{}'", "'[1, 2, 3]'", "7", "CAST(x'ff00' AS TEXT)"]
DAMAGE = [
    *(f"UPDATE tasks SET result = {cell}" for cell in NOT_A_RESULT),
    "DELETE FROM digests; UPDATE tasks SET result = '[]'",
    "UPDATE campaign SET format = 1; DROP TABLE digests; UPDATE tasks SET result = '[]'",
    "UPDATE tasks SET result = replace(result, 'held', 'refuted')",
    "UPDATE tasks SET seconds = 'x', place = 9e999",
    "UPDATE digests SET digest = x'ff'",
    "UPDATE stages SET seconds = 'x'",
    "UPDATE campaign SET program = CAST(x'ff' AS TEXT)",
]
SEARCH = ["falsify", "--only", "lem-C.1/order", "lem-C.1/order@0.5", "--trials", "1", "--workers", "1"]


@pytest.mark.slow
@pytest.mark.parametrize("command", [[*SMALL, "--eta", "1,2"], SEARCH], ids=["sweep", "falsify"])
def test_a_damaged_cell_changes_nothing(command, tmp_path):
    line = [*command, "--out", str(tmp_path)]
    assert execute(line) == 0
    whole = (tmp_path / "claims.csv").read_bytes()
    for damage in DAMAGE:
        with closing(sqlite3.connect(tmp_path / "campaign.sqlite")) as database:
            database.executescript(damage)
        assert (execute(line), (tmp_path / "claims.csv").read_bytes()) == (0, whole), damage


def test_no_command_writes_into_the_folder_of_a_running_campaign(tmp_path, capsys):
    line = ["check", "--data", "xor", "--eta", "1", "--steps", "1", "--only", "lem-A.6", "--out", str(tmp_path)]
    with Campaign({}, tmp_path, workers=1):
        assert execute(line) == 2
        assert "still running" in capsys.readouterr().err and not (tmp_path / "run.json").exists()
    assert execute(line) == 0


def test_a_run_stays_on_the_thread_whose_limit_a_worker_set(monkeypatch):
    threads, advance = [], NumpyEngine.advance
    monkeypatch.setattr("simulations.engines.stream.CHUNK_STEPS", 10)
    monkeypatch.setattr(NumpyEngine, "advance", lambda *a, **k: (threads.append(get_ident()), advance(*a, **k)))
    verify.sweep("two-point", width=2, eta=1, steps=25, claims="thm-3.2", engine="numpy", workers=1)
    assert threads == [get_ident()] * 3

"""Users' suites, run by a pytest of their own that finds the plugin by its entry point."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from types import SimpleNamespace
from unittest import SkipTest
from xml.etree import ElementTree

import pandas as pd
import pytest

import verify

SUITE = """
import pytest
from hypothesis import given, settings, strategies

import verify
from verify.vocabulary import LIPSCHITZ, L, grad_norm, rho, stepsize

length = verify.Observable("length", lambda at: at.norm(at.step))
FALSE = verify.Claim("too-tight", given=[LIPSCHITZ], then=grad_norm <= rho * L / 100)
OWN = verify.Claim("own-observable", given=[LIPSCHITZ], then=length <= stepsize * rho * L / 100)
few = settings(max_examples=4, deadline=None, database=None, derandomize=True)


def judged(claim, data="two-point"):
    return verify.check(verify.problem(data, "linear", width=1, eta=1), 3, claim).results[0]


def test_held():
    verify.assert_holds(judged("thm-3.2"))


def test_refuted():
    verify.assert_holds(judged(FALSE))


def test_own_observable():
    verify.assert_holds(judged(OWN))


@pytest.mark.parametrize("name", ["a log"])
def test_suspected(name):
    log = {"step": [0, 1, 2], "loss": [0.512, 0.213, 0.414]}
    verify.assert_holds(verify.check_log(log, "thm-2.2/descent", stepsize=1, rho=0.1, beta=0).results[0])


def test_untested():
    verify.assert_holds(judged("thm-3.2"))
    verify.assert_holds(judged("sec-2/sigmoid-floor"))


def test_untested_then_wrong():
    verify.assert_holds(judged("sec-2/sigmoid-floor"))
    assert 1 + 1 == 3


@few
@given(strategies.sampled_from(["xor", "two-point"]))
def test_some_examples_decide(data):
    verify.assert_holds(judged("lem-B.2", data))


@few
@given(strategies.just("xor"))
def test_no_example_decides(data):
    verify.assert_holds(judged("thm-B.3", data))


@few
@given(strategies.sampled_from(["xor", "two-point"]))
def test_an_example_refutes(data):
    verify.assert_holds(judged(FALSE, data))
"""
VERDICTS = {
    "thm-3.2": "held",
    "too-tight": "refuted",
    "own-observable": "refuted",
    "thm-2.2/descent": "unresolved",
    "sec-2/sigmoid-floor": "untested",
    "lem-B.2": "held",
    "thm-B.3": "untested",
}


def shell(folder, command):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    words = shlex.split(command)
    return subprocess.run(words, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8")


def run_suite(folder, options=""):
    (folder / "test_mine.py").write_text(SUITE, encoding="utf-8")
    done = shell(folder, f"pytest --junitxml=junit.xml --bounds-report 'my report' {options}")
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    outcomes = {case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "") for case in cases}
    return SimpleNamespace(folder=folder, output=done.stdout, outcomes=outcomes)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return run_suite(tmp_path_factory.mktemp("my project"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "outcome", "words"),
    [
        ("test_held", "passed", ""),
        ("test_untested", "skipped", "sec-2/sigmoid-floor is untested: Premise sigmoid is not met"),
        ("test_untested_then_wrong", "failure", "== 3"),
        ("test_some_examples_decide", "passed", ""),
        ("test_no_example_decides", "skipped", "thm-B.3 is untested: Premise 3 is not met"),
        ("test_an_example_refutes", "failure", "Replay: gdverify replay"),
    ],
)
def test_only_a_decided_claim_passes(suite, test, outcome, words):
    assert suite.outcomes[test][0] == outcome and words in suite.outcomes[test][1]


@pytest.mark.slow
def test_a_failure_shows_the_formula_both_sides_and_the_step(suite):
    message = suite.outcomes["test_refuted"][1]
    assert "grad_norm <= rho*L/100" in message
    left, right = re.search(r"fails at step 0 .*: ‖∇L‖ ≈ (\S+), ρL/100 ≈ (\S+)\.", message).groups()
    assert float(left) > float(right) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "status", "said"),
    [
        ("test_refuted", 0, "confirmed: too-tight"),
        ("test_own_observable", 0, "confirmed: own-observable"),
        ("test_suspected[a log]", 1, "1 failed in"),
    ],
)
def test_the_replay_command_works_from_the_projects_folder(suite, test, status, said):
    line = re.search("Replay: (.*)", suite.outcomes[test][1])[1]
    assert str(suite.folder) not in line
    done = shell(suite.folder, line)
    assert done.returncode == status and said in done.stdout, done.stderr


def assert_reported(suite):
    report = suite.folder / "my report"
    verdicts = pd.read_csv(report / "claims.csv", index_col="claim").verdict.to_dict()
    assert verdicts == VERDICTS
    assert list(verdicts)[:-2] == [name for name in verify.CLAIMS if name in VERDICTS]  # The user's two come last.
    assert "own-observable" in (report / "index.html").read_text(encoding="utf-8")
    assert f"gd-verify report: {report / 'index.html'}" in suite.output
    violations = pd.read_csv(report / "violations.csv").set_index("claim")
    assert verify.replay(report / violations.certificate[["too-tight"]].iloc[0]).confirmed


def test_the_report_has_a_row_for_each_claim(suite):
    assert_reported(suite)


@pytest.mark.slow
def test_workers_give_the_same_outcomes_and_report(suite, tmp_path):
    pytest.importorskip("xdist")
    assert_reported(spread := run_suite(tmp_path, "-n 2"))
    assert {test: outcome for test, (outcome, _) in spread.outcomes.items()} == {
        test: outcome for test, (outcome, _) in suite.outcomes.items()
    }


@pytest.mark.slow
def test_a_claim_comes_back_from_a_worker_as_it_was_written(tmp_path):
    pytest.importorskip("xdist")
    (tmp_path / "test_mine.py").write_text(
        "import verify\ndef test_it():\n    verify.assert_holds(verify.prove('exp(x) > 0'))\n"
    )
    done = shell(tmp_path, "pytest -n 1 --bounds-report out")
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "out" / "claims.csv").verdict.tolist() == ["proved"]


@pytest.mark.slow
def test_an_interrupted_run_leaves_the_earlier_report_whole(tmp_path):
    suite = "import verify\ndef test_it():\n    verify.assert_holds(verify.prove('x <= x + 1'))\n"
    (tmp_path / "test_mine.py").write_text(suite)
    assert shell(tmp_path, "pytest --bounds-report out").returncode == 0
    before = (tmp_path / "out" / "run.json").read_bytes()
    (tmp_path / "test_mine.py").write_text(f"{suite}def test_stop():\n    raise KeyboardInterrupt\n")
    said = shell(tmp_path, "pytest --bounds-report out").stdout
    assert (tmp_path / "out" / "run.json").read_bytes() == before
    page = tmp_path / "out" / "partial" / "index.html"
    assert page.exists()
    assert f"report: {page}" in said


CUT_SHORT = """
import os
import pytest
import verify
from verify.vocabulary import L


def judge(name, then):
    problem = verify.problem("two-point", "linear", width=1, eta=1)
    verify.assert_holds(verify.check(problem, 2, verify.Claim(name, then=then))[name])


@pytest.fixture
def dying():
    yield
    os._exit(1)


def test_held():
    judge("loose", L <= 2 * L)


def test_refuted(request):
    if hasattr(request.config, "workerinput"):
        request.getfixturevalue("dying")
    judge("tight", L <= L / 2)


def test_proved():
    verify.assert_holds(verify.prove("x <= x + 1"))


def test_dies():
    os._exit(1)
"""


def cut_short(folder, options):
    """The record and the rows of a run that ends early, in a folder that had a whole report."""
    (folder / "test_mine.py").write_text(CUT_SHORT)
    verify.prove("x <= x + 2").save(folder / "out")
    done = shell(folder, f"pytest --bounds-report out {options}")
    assert "gd-verify partial report" in done.stdout, done.stdout + done.stderr
    return json.loads((folder / "out/run.json").read_bytes()), pd.read_csv(folder / "out/claims.csv", index_col="claim")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "unfinished"),
    [("-n 1 --max-worker-restart 0", "test_refuted"), ("-x", "test_proved")],
    ids=["a lost worker", "the first failure"],
)
def test_a_run_that_ends_early_keeps_its_refutation_and_holds_nothing(options, unfinished, tmp_path):
    pytest.importorskip("xdist")
    record, rows = cut_short(tmp_path, options)
    assert (record["partial"], record["exit_status"]) == (True, 1)
    assert rows.verdict.to_dict() == {"loose": "unresolved", "tight": "refuted"}
    assert f"no result came from test_mine.py::{unfinished}" in rows.detail["loose"]
    certificate = pd.read_csv(tmp_path / "out/violations.csv").certificate[0]
    assert verify.replay(tmp_path / "out" / certificate).confirmed


@pytest.mark.slow
@pytest.mark.parametrize(("chosen", "verdicts"), [("proved or dies", ["proved"]), ("dies", [])])
def test_a_lost_worker_is_never_a_pass(chosen, verdicts, tmp_path):
    pytest.importorskip("xdist")
    record, rows = cut_short(tmp_path, f"-n 1 -k '{chosen}'")
    assert (record["partial"], record["exit_status"], rows.verdict.tolist()) == (True, 3, verdicts)
    assert record["options"]["unfinished"] == "test_mine.py::test_dies"


def test_an_unrelated_run_loads_nothing_but_the_plugin(tmp_path, monkeypatch):
    # Other plugins may load numpy, so ours is the only one, and is still found by its entry point.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_PLUGINS", raising=False)
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    heavy = ('verify', 'bounds', 'simulations', 'sympy', 'numpy', 'torch')\n"
        "    plugin = {'verify', 'verify.pytest_plugin', 'verify.testing', 'verify.testing.watch'}\n"
        "    assert {name for name in sys.modules if name.startswith(heavy)} == plugin\n"
    )
    done = shell(tmp_path, shlex.join([sys.executable, "-m", "pytest", "-p", "gd-verify"]))
    assert done.returncode == 0 and "gd-verify report" not in done.stdout, done.stdout


@pytest.mark.slow
def test_a_report_that_cannot_be_written_stops_the_run_at_once(tmp_path):
    (tmp_path / "taken").write_text("")
    done = shell(tmp_path, "pytest --bounds-report taken")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "with --bounds-report" in done.stderr


def test_without_the_plugin_untested_is_still_a_skip(monkeypatch):
    monkeypatch.setattr("verify.testing.assert_holds.running", [])
    report = verify.check(verify.problem("xor", width=2, eta=1), 2, "thm-3.2")
    with pytest.raises(SkipTest, match="Premise 3 is not met"):
        verify.assert_holds(report["thm-3.2"])
    with pytest.raises(verify.InputError, match="takes one result"):
        verify.assert_holds(report)

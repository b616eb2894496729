import ast
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"

# What each script prints, and the least number of claims that hold in the report that it saves.
SCRIPTS = {
    "own_activation": ("Premise 2 holds", 40),
    "own_claim": ("refuted    long-steps@0.5", 1),
    "own_data": ("Read 150 rows", 1),
    "own_log": ("The log has no column v", 20),
    "own_loop": ("Your loop on separable", 40),
    "own_model": ("The run agrees with the declared κ", 25),
}


def test_every_example_is_run_here():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*SCRIPTS, "test_own_suite"}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_with_no_alarm(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    words, least = SCRIPTS[name]
    assert words in capsys.readouterr().out
    verdicts = pd.read_csv(f"reports/{name.replace('_', '-')}/claims.csv").verdict
    assert set(verdicts) <= {"held", "untested"} and (verdicts == "held").sum() >= least


def test_the_suite_passes_and_skips_the_untested_claim(tmp_path):
    command = ["-m", "pytest", "-p", "no:cacheprovider", "--hypothesis-seed=0", "--bounds-report=out"]
    done = subprocess.run([sys.executable, *command, EXAMPLES / "test_own_suite.py"], cwd=tmp_path, capture_output=True)
    assert b"3 passed, 1 skipped" in done.stdout, done.stdout
    assert pd.read_csv(tmp_path / "out" / "claims.csv").verdict.tolist() == ["held", "held", "untested"]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_is_about_ten_lines_and_uses_the_front_door_alone(path):
    text = path.read_text(encoding="utf-8")
    assert len([line for line in text.partition("import verify\n")[2].splitlines() if line]) in range(1, 13)
    imported = [node.module for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)]
    ours = {name for name in imported if name.startswith(("verify", "bounds", "simulations"))}
    assert ours <= {"verify.vocabulary", "verify.strategies"}

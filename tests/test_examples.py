import ast
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import verify
from verify.cli import execute
from verify.own.claims_file import read_claims

EXAMPLES = Path(__file__).parents[1] / "examples"
LINEAR = EXAMPLES / "linear_predictor" / "paper.py"

# What each script prints, and the least number of claims that hold in the report that it saves.
SCRIPTS = {
    "own_activation": ("Premise 2 holds", 40),
    "own_claim": ("refuted    long-steps@0.5", 1),
    "own_data": ("Read 150 rows", 1),
    "own_dynamics": ("loss exp(-z), stepsize 10/L", 1),
    "own_log": ("The log has no column v", 20),
    "own_loop": ("Your loop on separable", 40),
    "own_model": ("The run agrees with the declared κ", 25),
}


def test_every_example_is_run_here():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*SCRIPTS, "test_own_suite"}
    assert {path.parent.name for path in EXAMPLES.glob("*/*.py")} == {LINEAR.parent.name}


@pytest.mark.slow
@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_with_no_alarm(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    words, least = SCRIPTS[name]
    assert words in capsys.readouterr().out
    verdicts = pd.read_csv(f"reports/{name.replace('_', '-')}/claims.csv").verdict
    assert set(verdicts) <= {"held", "untested"} and (verdicts == "held").sum() >= least


@pytest.mark.slow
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


@pytest.mark.parametrize("path", sorted(LINEAR.parent.glob("*.py")), ids=lambda path: path.stem)
def test_the_second_paper_imports_only_what_is_public(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert [alias.name for alias in node.names] == ["verify"]
        elif isinstance(node, ast.ImportFrom) and not (path.parent / f"{node.module}.py").exists():
            public = {"verify.vocabulary": verify.vocabulary, "verify.rules": verify.rules}[node.module].__all__
            assert {alias.name for alias in node.names} <= set(public)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "verify":
            assert node.attr in verify.__all__


@pytest.mark.slow
def test_the_second_papers_scenarios_test_each_claim_and_its_derivations_replay(tmp_path, monkeypatch):
    monkeypatch.setattr("verify.falsifier.search.search_briefly", lambda *_, **__: [])
    assert execute(["run", "--claims", str(LINEAR), "--out", str(tmp_path)]) == 0
    table = pd.read_csv(tmp_path / "claims.csv", index_col=0)
    held = dict.fromkeys(["descent", "stable-phase", "transition", "acceleration"], "held")
    assert table.verdict.to_dict() == {"split": "proved", "edge-of-stability": "proved", **held}
    assert set(table.provenance) == {"restated"} and table.points["acceleration"] == 2
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "were not compared with their source" in page and 'id=":map"' in page
    header = page.partition("</header>")[0]
    assert "Cai" not in header and "Of the main results, transition and acceleration had only weak checks." in header
    assert 'href="#:cited:thm-B.3"' in page and "thm-B.3</a> (Cai et al.)" in page
    proof = tmp_path / "certificates" / "edge-of-stability-proof.json"
    assert execute(["replay", str(proof), "--claims", str(LINEAR)]) == 0


@pytest.mark.slow
def test_the_edge_of_stability_bound_needs_the_predictor_to_be_linear():
    claim = next(claim for claim in read_claims(LINEAR) if claim.id == "edge-of-stability")
    bounded = verify.problem(verify.load([[1.0], [-1.0]], [1, -1]), "tanh", width=1, eta=2, start="zero")
    report = verify.check(bounded, 200, [claim, claim.without("linear")])
    assert [result.verdict for result in report] == ["untested", "refuted"]
    assert report[claim.id].detail.endswith("linear is not met: the activation is tanh.")
    assert not verify.derive(claim.without("linear"))

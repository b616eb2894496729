"""Nothing that is written for sharing names the user, or the folders around the project."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import verify
from verify.cli import execute
from verify.results.paths import from_report, short

USER, PROJECT = "zelda", "secret-draft"
CLAIMS = """
from pathlib import Path

import verify
from verify.vocabulary import *

length = verify.Observable("length", lambda at: at.norm(at.step))
short = verify.Claim("short", then=length <= 0.001)
false = verify.Claim("false", then=L <= G / 2)


def obstacle(setting):
    try:
        Path(__file__).with_name("absent.txt").read_text()
    except OSError as error:
        return str(error)


unmet = verify.Claim("unmet", given=[verify.Assumption("listed", "the data are listed", obstacle)], then=L >= 0)
"""
SUITE = """
from pathlib import Path

import verify
from mine import short, unmet

POINTS = Path(__file__).with_name("points.csv")


def test_refuted():
    verify.assert_holds(verify.check(verify.problem(POINTS, width=2, eta=1), 3, short)["short"])


def test_unmet():
    verify.assert_holds(verify.check(verify.problem(POINTS, width=2, eta=1), 3, unmet)["unmet"])
"""
PROBLEM = "--width 2 --eta 1 --steps 5 --claims {0}/mine.py --data"
LINES = [
    f"check {PROBLEM} {{0}}/points.csv --record L",
    f"check {PROBLEM} ~/points.csv --out {{0}}/../../../shared",
    f"sweep {PROBLEM} {{0}}/points.csv --workers 1 --out {{0}}/reports/mine",
    "run --claims ~/secret-draft/mine.py --only lem-G.7/printed",
    "log --file {0}/log.csv --stepsize 1 --rho 1 --beta 0 --only lem-A.3/descent --out ~/out",
    "falsify --trials 2 --workers 1 --claims {0}/mine.py --only short",
    "experiment fig-4 --steps 20 --out {0}/out",
    "prove x<=x^2 --out {0}/out",
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    home = tmp_path / "home" / USER
    (folder := home / PROJECT).mkdir(parents=True)
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(folder)
    Path("mine.py").write_text(CLAIMS)
    Path("log.csv").write_text("step,loss\n0,0.4011\n1,0.3012\n2,0.2513\n")
    for place in (home, folder):
        (place / "points.csv").write_text("a,b,y\n0.5,0.1,1\n-0.4,0.3,0\n0.2,-0.6,1\n")
    return folder


def assert_names_no_folder(files):
    assert files
    for file in files:
        content = file.read_bytes()
        assert not [word for word in (USER, PROJECT, "pytest-of") if word.encode() in content], file


@pytest.mark.slow
@pytest.mark.parametrize("line", LINES, ids=lambda line: line.split()[0])
def test_no_byte_that_a_command_writes_names_the_user(line, project, tmp_path):
    before = set(tmp_path.rglob("*"))
    assert execute(line.format(project).split()) in (0, 1, 3)
    assert_names_no_folder([path for path in set(tmp_path.rglob("*")) - before if path.is_file()])


@pytest.mark.slow
def test_nor_does_the_report_of_a_test_suite(project):
    Path("test_mine.py").write_text(SUITE)
    line = [sys.executable, "-m", "pytest", project / "test_mine.py", "--bounds-report", project / "out"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert "Replay: gdverify replay .pytest_cache/" in done.stdout and " --claims mine.py" in done.stdout
    assert "absent.txt" in Path("out/claims.csv").read_text(encoding="utf-8")
    assert_names_no_folder([path for top in ("out", ".pytest_cache/d") for path in Path(top).rglob("*.*")])


def test_nor_does_a_report_from_python(project):
    posed = verify.problem(project / "points.csv", width=2, eta=1)
    report = verify.check(posed, 3, "lem-A.6")
    options = {"file": project / "a.csv", "said": [f"in '{project}/b', {project.parent}/c, /mnt/zelda/d and a/zelda"]}
    verify.Report(report.results, options=options).save("options")
    written = json.loads(Path("options/run.json").read_bytes())["options"]
    assert written == {"file": "a.csv", "said": ["in './b', ~/c, …/d and a/zelda"]}
    assert_names_no_folder(list(report.save(project / "out").glob("*.*")))


@pytest.mark.parametrize(
    ("cwd", "file", "written"),
    [
        ("home/zelda/secret-draft", "home/zelda/secret-draft/data/a.csv", "data/a.csv"),
        ("home/zelda/secret-draft", "home/zelda/secret-draft/zelda/a.csv", "zelda/a.csv"),
        ("home/zelda/secret-draft", "home/zelda/data/a.csv", "../data/a.csv"),
        ("home/zelda/secret-draft", "data/a.csv", "../../../data/a.csv"),
        ("home/zelda/secret-draft", "scratch/zelda/a.csv", "a.csv"),
        ("home/zelda/secret-draft", "link/a.csv", "a.csv"),
        ("home/zelda/secret-draft", "home/zelda/secret-draft/linked/a.csv", "linked/a.csv"),
        ("scratch", "home/zelda/data/a.csv", "~/data/a.csv"),
        ("home", "home/zelda/data/a.csv", "~/data/a.csv"),
    ],
)
def test_a_file_is_named_by_the_way_to_it(cwd, file, written, project, tmp_path, monkeypatch):
    (tmp_path / "scratch" / USER).mkdir(parents=True)
    (tmp_path / "link").symlink_to(project)
    (project / "linked").symlink_to(tmp_path / "scratch" / USER)
    monkeypatch.chdir(tmp_path / cwd)
    assert short(tmp_path / file) == written


def test_the_way_from_a_report_to_the_claims_names_no_further_folder(tmp_path):
    assert from_report(Path("mine.py"), Path("reports/check")) == "../../mine.py"
    assert from_report(Path("mine.py"), tmp_path / "shared") == ""


def test_a_file_with_the_name_of_built_in_data_stays_a_file(project):
    Path("points.csv").rename("xor")
    execute(f"check --data {project}/xor --width 2 --eta 1 --steps 3 --only lem-A.6".split())
    assert "gdverify check --data ./xor " in Path("reports/check/index.html").read_text(encoding="utf-8")

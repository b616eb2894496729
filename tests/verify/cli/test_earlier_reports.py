"""No command loses an earlier report, and no two hold one folder."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import verify
from verify.cli import execute
from verify.report.folder import reserved

CLAIMS = "import verify\nfrom verify.vocabulary import *\nmine = verify.Claim('mine', then=L <= G / {})\n"
CHECK = "check --data xor --width 2 --steps 5 --claims mine.py --eta"
SCRIPT = "certificates/mine-counterexample.py"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(CLAIMS.format(2))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("[!.]*") if p.is_file()}


def beside_another_command(line):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(execute, line.split()).result()


@pytest.mark.parametrize(
    ("first", "second"),
    [(f"{CHECK} 1", f"{CHECK} 2"), ("run --only lem-G.7/printed", "run --only lem-G.4")],
)
def test_the_report_of_another_command_is_moved_aside_whole(first, second, caplog):
    execute(first.split())
    (folder,) = Path("reports").iterdir()
    before = contents(folder)
    execute(second.split())
    (aside,) = Path("reports").glob(f"{folder.name}-*")
    assert contents(aside) == before != contents(folder)
    assert f"The earlier report in {folder} is now in {aside}." in caplog.messages
    assert execute(["replay", *map(str, aside.glob("certificates/*.json"))]) == 0


def test_the_same_command_replaces_its_unedited_report():
    for place in ([], [], ["--out", "reports/check"]):
        assert execute([*CHECK.split(), "1", *place]) == 1
    assert [path.name for path in Path("reports").iterdir()] == ["check"]


@pytest.mark.parametrize("name", [SCRIPT, "index.html", "run.json"])
def test_an_edited_report_is_kept_even_by_the_same_command(name):
    execute([*CHECK.split(), "1"])
    file = Path("reports/check", name)
    file.write_bytes(edited := file.read_bytes() + b"\n")
    execute([*CHECK.split(), "1"])
    (aside,) = Path("reports").glob("check-*")
    assert (aside / name).read_bytes() == edited != file.read_bytes()


def test_the_same_words_about_an_edited_claim_are_another_command():
    execute([*CHECK.split(), "1"])
    Path("mine.py").write_text(CLAIMS.format(3))
    execute([*CHECK.split(), "1"])
    assert len(list(Path("reports").glob(f"*/{SCRIPT}"))) == 2


def test_a_report_without_a_seal_is_kept():
    execute([*CHECK.split(), "1"])
    Path("reports/check/.gdverify.seal").unlink()
    execute([*CHECK.split(), "1"])
    assert len(list(Path("reports").iterdir())) == 2


def test_in_any_other_folder_the_earlier_reports_stay_inside(tmp_path):
    for eta in (1, 1, 2, 3):
        verify.check(verify.problem("xor", width=2, eta=eta), 3, "lem-A.6").save("out")
    assert {path.name for path in tmp_path.iterdir()} == {"mine.py", "out"}
    records = [json.loads(path.read_bytes()) for path in Path("out").glob("earlier-*/run.json")]
    assert sorted(float(record["runs"][0]["facts"]["eta"]) for record in records) == [1, 2]


def test_a_default_folder_that_is_in_use_gives_way(capsys):
    with reserved(Path("reports/check")), reserved(Path("reports/check-2")):
        assert beside_another_command(f"{CHECK} 1") == 1
    assert [path.as_posix() for path in Path("reports").glob("*/run.json")] == ["reports/check-3/run.json"]
    assert "reports/check-3/index.html" in capsys.readouterr().out
    assert json.loads(Path("reports/check-3/run.json").read_bytes())["options"]["out"] == "reports/check-3"


@pytest.mark.parametrize(
    "line",
    [f"{CHECK} 1", "run --only lem-G.4", "sweep --data xor --eta 1", "falsify --only lem-A.6", "experiment fig-4"],
)
def test_a_named_folder_that_is_in_use_is_refused(line, capsys):
    with reserved(Path("out")):
        assert beside_another_command(f"{line} --out out") == 2
    assert "in use by a command that is still running" in capsys.readouterr().err


def test_a_command_that_saves_nothing_leaves_no_folder_and_frees_its_own():
    assert execute([*CHECK.split(), "-1"]) == 2 and not Path("reports").exists()
    for _ in range(2):
        assert beside_another_command(f"{CHECK} 1") == 1 and execute([*CHECK.split(), "1"]) == 1
        assert [path.name for path in Path("reports").iterdir()] == ["check"]
        shutil.rmtree("reports")


def test_a_counterexample_from_another_start_is_kept():
    claim = verify.Claim("mine", then=verify.vocabulary.L <= 1)
    for w in (-50, 1):
        problem = verify.problem("fig-4", "linear", width=1, stepsize=1, start=[[w] * 3])
        verify.check(problem, 5, claim).save("saved")
    assert not Path("saved", SCRIPT).exists() and len(list(Path("saved").glob(f"earlier-*/{SCRIPT}"))) == 1

"""Every kind of command that a page prints runs as it stands, and leaves that report whole."""

import csv
import re
import shlex
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import verify
from verify.cli import execute
from verify.own.claims_file import read_claims

CLAIMS = """
import verify
from verify.vocabulary import *

length = verify.Observable("length", lambda at: at.norm(at.step))
short = verify.Claim("short, or so", given=[Max(L, G) <= 9], then=length <= 0.001)
tight = verify.Claim("tight", then=length <= r).tightened(0.001)
"""
PROBLEM = "--data points.csv --drop id --width 2 --eta 1 --steps 5"
SEARCH = "falsify --trials 2 --workers 1"

LINES = [
    "run --only lem-G.7/printed lem-G.4",
    f"check {PROBLEM} --only lem-A.6 lem-G.4",
    f"check {PROBLEM} --claims mine.py",
    f"sweep {PROBLEM} --workers 1 --claims mine.py",
    "log --file log.csv --stepsize 1 --rho 1 --beta 0 --only lem-A.3/descent thm-2.2/descent",
    f"{SEARCH} --only lem-C.1/order lem-A.6 --tighten 0.5",
    f"{SEARCH} --only lem-C.1/reverse lem-A.3/descent --drop G<=1/2n --drop S4 --tighten 0.9",
    f"{SEARCH} --claims mine.py --drop Max(G,L)<=9",
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(CLAIMS)
    Path("points.csv").write_text("id,a,b,y\n1,0.5,0.1,1\n2,-0.4,0.3,0\n3,0.2,-0.6,1\n")
    Path("log.csv").write_text("step,loss\n0,0.4011\n1,0.3012\n2,0.2513\n")


def verdicts(folder):
    with (folder / "claims.csv").open(encoding="utf-8-sig") as table:
        return {row["claim"]: row["verdict"] for row in csv.DictReader(table)}


def printed(folder):
    """Each claim's id, with each command under it."""
    page = BeautifulSoup((folder / "index.html").read_bytes(), "html.parser")
    for section in page.select("article.claim"):
        for command in section.select("code.command"):
            yield section.select_one(".id").text, shlex.split(command.text)


@pytest.mark.slow
@pytest.mark.parametrize("line", LINES, ids=lambda line: re.sub(r"\W+", "-", line)[-45:])
def test_the_commands_of_a_page_run_and_leave_it_whole(line, tmp_path, monkeypatch):
    assert execute(line.split()) in (0, 1)
    (folder,) = (tmp_path / "reports").iterdir()
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    commands, before = list(printed(folder)), verdicts(folder)
    assert {claim for claim, _ in commands} == before.keys()
    for claim, (program, *words) in commands:
        assert program == "gdverify"
        monkeypatch.chdir(folder if words[0] == "replay" else tmp_path)
        status = execute(words)
        if words[0] == "replay":
            assert status == 0, words
        else:
            assert status in (0, 1) and verdicts(Path(words[-1])) == {claim: before[claim]}, words
    assert {path: path.read_bytes() for path in files} == files


def test_a_page_from_python_prints_no_command_that_lacks_its_observable(tmp_path):
    claim = read_claims(Path("mine.py"))[0]
    folder = verify.check(verify.problem("xor", width=2, eta=1), 3, claim).save(tmp_path / "out")
    assert list(printed(folder)) == []
    (path,) = re.findall(r'verify\.replay\("(.+?)", \[claim\]\)', (folder / "index.html").read_text(encoding="utf-8"))
    assert verify.replay(folder / path, [claim]).confirmed

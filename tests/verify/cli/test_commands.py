import csv
import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest
import torch

from bounds.catalog import CLAIMS
from verify.cli import execute

CHECK = ["check", "--data", "two-point", "--width", "2", "--steps", "50"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["claim"]: row for row in csv.DictReader(file)}


def test_list_names_every_claim(capsys):
    assert execute(["list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(CLAIMS)


def test_list_loads_no_heavy_library():
    code = "import sys; from verify.cli import execute; execute(['list']); execute(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "numba", "pandas", "matplotlib", "scipy", "sklearn"} & set(loaded.splitlines()[-1].split())


def test_the_help_loads_neither_sympy_nor_numpy():
    code = "import sys; from verify.cli import execute; execute(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "click" in (modules := set(loaded.splitlines()[-1].split())) and not {"sympy", "numpy"} & modules


def test_show_gives_the_statement_and_a_bound_at_given_values(capsys):
    at = ["--at", "gamma=0.1", "--at", "eta=100", "--at", "k=8", "--activation", "leaky-softplus"]
    assert execute(["show", "lem-C.4", *at]) == 0
    out = capsys.readouterr().out
    assert all(text in out for text in ("explicit", "2A:", "S5′:", "k_two_layer) = 1\n"))


@pytest.mark.parametrize("name", ["Theorem 4.1", "Thm. 4.1", "thm 4.1", "THEOREM~4.1"])
def test_show_finds_a_theorem_as_it_is_cited(name, capsys):
    assert execute(["show", name]) == 0
    heads = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines() if line[:1].strip()]
    assert heads == ["thm-4.1/transition-printed", "thm-4.1/transition", "thm-4.1/risk"]


def test_show_gives_tau_and_passes_over_what_only_a_run_measures(capsys):
    at = [word for value in ("gamma=1", "n=1", "m=1", "r_0=0", "eta=100") for word in ("--at", value)]
    constants = [word for value in ("alpha=1", "beta_tilde=0", "kappa=0") for word in ("--at", value)]
    assert execute(["show", "thm-4.1/transition", *at, *constants]) == 0
    assert capsys.readouterr().out.endswith(f"\n\ntau = {128 * 8 * 100}\n")
    assert execute(["show", "thm-4.1/transition", *at]) == 2
    assert capsys.readouterr().err == "Error: To evaluate tau, give alpha, beta_tilde, kappa.\n"


def test_check_writes_a_report_on_a_csv(tmp_path):
    (tmp_path / "points.csv").write_text("a,b,kind\n3,0.5,1\n2,-1.5,1\n-4,0.25,0\n")
    line = "check --data points.csv --label kind --activation leaky-tanh --width 2 --stepsize 8 --steps 1e2 --out out"
    assert execute(line.split()) == 0
    record = json.loads((tmp_path / "out" / "run.json").read_bytes())
    assert (record["data"]["n"], record["data"]["d"], record["runs"][0]["facts"]["eta"]) == (3, 2, 4)
    assert 0 < record["data"]["gamma"] < 1
    assert record["data"]["scale"] == pytest.approx(1 / (4**2 + 0.25**2) ** 0.5)
    assert table(tmp_path / "out" / "claims.csv")["thm-3.2"]["points"] == "100"


def test_only_takes_several_ids_and_whole_statements(tmp_path):
    assert execute([*CHECK, "--eta", "1", "--only", "lem-A.8", "lem-A.6", "--only", "lem-G.4", "--out", "out"]) == 0
    assert list(table(tmp_path / "out" / "claims.csv")) == [
        "lem-A.6",
        "lem-A.8/printed",
        "lem-A.8/lower",
        "lem-A.8/upper",
        "lem-G.4",
    ]


def test_nothing_tested_is_not_a_success():
    assert execute([*CHECK, "--eta", "1e-6", "--only", "thm-2.2/norm"]) == 3


def test_a_false_claim_of_the_users_exits_1_and_replays(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from verify import Claim\nfrom verify.vocabulary import G, L\nwrong = Claim('wrong', then=L <= G)\n"
    )
    assert execute([*CHECK, "--eta", "1", "--claims", "mine.py", "--out", "out"]) == 1
    certificate = tmp_path / "out" / table(tmp_path / "out" / "violations.csv")["wrong"]["certificate"]
    assert execute(["replay", str(certificate)]) == 0
    certificate.write_text(certificate.read_text().replace('"L <= G"', '"G <= L"'))
    assert execute(["replay", str(certificate)]) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check --data xor --eta -1", "must be positive"),
        ("check --data xor --eta 1e999", "must lie between"),
        ("check --data xor --eta nan", "nan"),
        ("check --data xor", "either eta"),
        ("check --data xor --eta 1 --stepsize 1", "not both"),
        ("check --data xor --eta 1 --width 0", "width"),
        ("check --data xor --eta 1 --width 10000000", "limit"),
        ("check --data xor --eta 1 --steps 2.5", "whole number"),
        ("check --data xor --eta 1 --activation gleu", "Did you mean gelu"),
        ("check --data xor --eta 1 --activation tanh --constants paper", "no constants"),
        ("check --data xor --eta 1 --engine jax", "Unknown engine"),
        ("check --data xor --eta 1 --out taken/report", "taken"),
        ("check --data xor --eta 1 --claims absent.py", "no file absent.py"),
        ("check --data xor --eta 1 --claims taken", "line 1: NameError"),
        ("run --only lem-A.77", "Did you mean lem-A.7"),
        ("run lem-A.7", "--only lem-A.7"),
        ("show lem-Z", "gdverify list"),
        ("show tau --at gamma", "NAME=VALUE"),
        ("replay absent.json", "Cannot read"),
        pytest.param("run --device cuda", "Use cpu", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="GPU")),
    ],
)
def test_a_bad_option_exits_2_with_one_message_and_writes_nothing(tmp_path, capsys, line, message):
    (tmp_path / "taken").write_text("oops")
    assert execute(shlex.split(line)) == 2
    out, err = capsys.readouterr()
    assert message in err
    assert (out, len(re.findall("^Error:", err, re.MULTILINE)), "Traceback" in err) == ("", 1, False)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["taken"]


@pytest.mark.slow
def test_a_crash_exits_4_and_leaves_the_previous_report_whole(tmp_path, monkeypatch):
    assert execute([*CHECK, "--eta", "1", "--out", "out"]) == 0
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir() if path.is_file()}
    monkeypatch.setattr("verify.checker.checker.Checker.finish", lambda *_, **__: 1 / 0)
    assert execute([*CHECK, "--eta", "2", "--out", "out"]) == 4
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_gives_a_partial_report_beside_the_previous_one(tmp_path):
    assert execute([*CHECK, "--eta", "1", "--out", "out"]) == 0
    before = (tmp_path / "out" / "run.json").read_bytes()
    line = [
        sys.executable,
        "-m",
        "verify",
        *CHECK,
        "--eta",
        "1",
        "--steps",
        "1e11",
        "--engine",
        "numpy",
        "--out",
        "out",
    ]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "%" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    record = json.loads((tmp_path / "out" / "partial" / "run.json").read_bytes())
    assert (process.returncode, record["partial"], "Partial" in out) == (130, True, True)
    assert (
        int(table(tmp_path / "out" / "partial" / "claims.csv")["thm-3.2"]["points"]) == record["runs"][0]["steps"] > 0
    )
    assert (tmp_path / "out" / "run.json").read_bytes() == before


def test_show_evaluates_a_side_that_lacks_a_variable_of_the_other(capsys):
    assert execute(["show", "ex-2.1/gelu-kappa", "--at", "z=1"]) == 0
    assert capsys.readouterr().out.count("= 0.241970724519") == 2

"""`gdverify coq` as a user runs it: what it accepts, refuses and marks, and what it leaves behind."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import sympy

import verify
from bounds.catalog import CLAIMS
from verify.certificates import digest
from verify.cli import execute
from verify.coq import building, project, reading
from verify.derivations.derive import Deriver
from verify.derivations.kernel import rules as derivation_rules
from verify.prover.kernel.rules import AppliedRule, Cover, open_goals
from verify.rules import at_sample, have
from verify.vocabulary import L, Z, initial, q_i, sample_max

ROOT = Path(__file__).parents[3]
STORED = ROOT / "tests" / "stored"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_coq(monkeypatch):
    monkeypatch.setenv("PATH", "")


def saved(name, certificate):
    Path(name).write_text(json.dumps(certificate))
    return name


def proof(inequality, *where):
    result = verify.prove(inequality, where)
    return result.proof or result.violations[0].certificate


def check(out, *arguments):
    status = execute(["coq", *map(str, arguments), "--out", str(out)])
    with (Path(out) / "checked.csv").open(encoding="utf-8") as table:
        return status, list(csv.DictReader(table))


def outcomes(rows):
    return [row["outcome"] for row in rows]


def built_at(out):
    return {path.name: path.stat().st_mtime_ns for path in Path(out).rglob("*.vo")}


# Without Coq


def test_without_coq_the_project_is_written_and_nothing_counts(without_coq, capsys):
    status, rows = check("coq", saved("a.json", proof("log(1+x) <= x", "x > -1")))
    assert (status, outcomes(rows)) == (3, ["not checked"])
    assert "apt-get install make coq libcoq-interval libcoq-coquelicot" in capsys.readouterr().out
    assert "ln (x + 1) <= x" in Path("coq/Statements.v").read_text()
    assert {"Makefile", "Definitions.v", "Theorems.v", "Checker", "Lemmas"} <= {p.name for p in Path("coq").iterdir()}


def test_a_file_that_is_not_ours_or_was_edited_is_kept(without_coq, capsys):
    first, second = saved("a.json", proof("exp(x) > 0")), saved("b.json", proof("x^2 >= 0"))
    check("coq", first)
    Path("coq/Lemmas/Mine.v").write_text("mine")
    Path("coq/Statements.v").write_text("edited")
    assert execute(["coq", second, "--out", "coq"]) == 2
    assert "would overwrite Statements.v" in capsys.readouterr().err
    assert Path("coq/Statements.v").read_text() == "edited"
    Path("coq/Statements.v").unlink()
    check("coq", "--only", "lem-G.4")
    assert sorted(path.name for path in Path("coq/Lemmas").iterdir()) == ["Mine.v", "lem_G_4.v"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.json", "Cannot read missing.json"),
        ("empty", "holds no certificates"),
        ("list.json", "list.json"),
        ("--only lem-G.4 --mark empty", "holds no report"),
        ("--only lem-Z.9", "Unknown claim"),
        ("--only lem-G.4 --timeout nan", "timeout"),
        ("--only lem-G.4 --out list.json", "not a folder"),
    ],
)
def test_bad_input_is_named(arguments, message, without_coq, capsys):
    Path("empty").mkdir()
    saved("list.json", [])
    assert execute(["coq", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not Path("reports").exists()


def test_only_takes_the_claims_that_it_names_and_no_namesake(without_coq, capsys):
    mine = proof("exp(x) > 0")
    files = [saved("a.json", mine), saved("b.json", mine | {"claim": mine["claim"] | {"id": "lem-G.4"}})]
    assert [row["claim"] for row in check("coq", *files, "--only", "inequality")[1]] == ["inequality"]
    assert execute(["coq", *files, "--only", "inequality", "--only", "lem-G.4"]) == 2
    assert "no certificate of lem-G.4" in capsys.readouterr().err
    (row,) = check("coq", files[1])[1]
    assert (row["claim"], row["theorems"]) == ("lem-G.4 (not a claim of the paper)", "claim_lem_G_4")
    assert outcomes(check("coq", "--only", "lem-C.4/printed")[1]) == ["not exported"]


def test_a_counterexample_by_a_run_is_named_and_never_counts(without_coq, capsys):
    status, (row,) = check("coq", STORED / "certificates-1" / "scaled.json")
    assert (status, row["outcome"]) == (3, "not exported")
    assert "by a run" in row["reason"] and row["claim"] in capsys.readouterr().out


def test_no_file_of_the_library_assumes_anything():
    forbidden = r"\b(Admitted|admit|Axioms?|Parameters?|Conjecture|native_compute|Unset \w+ Checking)\b"
    sources = {name: text for name, text in project.library().items() if name.endswith(".v")}
    assert len(sources) > 10
    assert not {name: found for name, text in sources.items() if (found := re.findall(forbidden, text))}


# With Coq


@pytest.mark.slow
def test_theorem_3_2_is_accepted_and_builds_with_make_alone(out):
    status, rows = check(out, "--only", "thm-3.2")
    assert (status, outcomes(rows)) == (0, ["accepted"])
    statement = (out / "Statements.v").read_text().partition("Definition ")[2]
    assert f"Definition {statement}" in (ROOT / "docs" / "coq.md").read_text(encoding="utf-8")
    (out / "Theorems.vo").unlink()
    made = subprocess.run(["make"], cwd=out, capture_output=True, text=True, check=True)
    assert "Classical_Prop.classic" in made.stdout


@pytest.mark.slow
def test_a_second_check_repeats_only_what_changed(out, monkeypatch):
    assert check(out, "--only", "lem-G.4", "--only", "lem-G.7")[0] == 0
    before = built_at(out)
    assert "lem_G_7_printed__is_false" in (out / "Theorems.v").read_text()
    assert check(out, "--only", "lem-G.4", "--only", "lem-G.7")[0] == 0
    assert {name for name, at in built_at(out).items() if before[name] != at} == {"Theorems.vo"}
    monkeypatch.setenv("GNUMAKEFLAGS", "--dry-run")
    assert check(out, "--only", "lem-G.4", "--only", "lem-G.6")[0] == 0
    changed = {name for name, at in built_at(out).items() if before.get(name) != at}
    assert changed == {"lem_G_6.vo", "Statements.vo", "Theorems.vo"}


@pytest.mark.slow
def test_a_damaged_compiled_file_is_made_again_and_the_users_files_stay(out, cache):
    (cache / "Checker" / "Stating.vo").write_bytes(b"cut short")
    out.mkdir()
    mine = [out / name for name in ("makefile", "slurm-1.out", "words.vocab", "Statements.new", "Statements.out")]
    for file in mine:
        file.write_text("mine")
    status, rows = check(out, saved("a.json", proof("exp(x) > 0")))
    assert (status, outcomes(rows)) == (0, ["accepted"])
    assert all(file.read_text() == "mine" for file in mine)


@pytest.mark.slow
def test_another_paper_is_accepted(out):
    status, rows = check(
        out, "--claims", ROOT / "examples" / "linear_predictor" / "paper.py", "--only", "split,edge-of-stability"
    )
    assert (status, outcomes(rows)) == (0, ["accepted"] * 2)


@pytest.mark.slow
def test_names_at_other_steps_and_samples_and_constants_outside_a_domain_are_accepted(out):
    first = at_sample(q_i, 1)
    relations = [first <= first**2 + 1, initial(Z) <= L, sample_max(q_i) <= sample_max(q_i) ** 2 + 1]
    certificates = [Deriver().judge(verify.Claim("mine", then=each, derivation=have(each))).proof for each in relations]
    certificates.append(proof("x > 1", "x > 1 or x <= acos(2)"))
    status, rows = check(out, *(saved(f"{k}.json", each) for k, each in enumerate(certificates)))
    assert (status, outcomes(rows)) == (0, ["accepted"] * 4)


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2, 4, 6])
def test_the_certificates_of_earlier_releases_are_accepted(version, out):
    status, rows = check(out, STORED / f"certificates-{version}")
    assert status == 0, [row for row in rows if row["outcome"] not in ("accepted", "left out")]


@pytest.mark.slow
def test_names_and_text_stay_inert(out):
    attack = '*) Axiom bad : False. (* " \\ ‮'
    names = sympy.symbols("fun exp_ ln R α alpha x__1 Statements _ 变量", real=True)
    then = sympy.Ge(sympy.log(1 + names[0] ** 2), -sum(name**2 for name in names[1:]), evaluate=False)
    ids = [attack[:-1].strip(), "risk", "RISK", "Terms", "../up", "thm-3.2 ", "everything"]
    files = []
    for k, name in enumerate(ids):
        certificate = verify.prove(then).proof
        certificate["claim"] |= {"id": name, "title": attack}
        files.append(saved(f"{k}.json", certificate))
    status, rows = check(out, *files)
    assert (status, outcomes(rows)) == (0, ["accepted"] * len(ids))
    code = [re.sub(r"\(\*.*?\*\)", "", path.read_text(), flags=re.DOTALL) for path in out.rglob("*.v")]
    assert not any("bad" in text.split() for text in code)
    assert "‮" not in (out / "Statements.v").read_text()


@pytest.fixture
def credulous(monkeypatch):
    """The kernels take every goal for closed, every step for shown, and every last fact for the claim."""

    def believed(cases, steps, whole=frozenset()):
        return [AppliedRule(0, goal, Cover(".")) for goal in open_goals(cases, whole)]

    def apply():
        monkeypatch.setattr(reading, "check", believed)
        monkeypatch.setattr(derivation_rules, "check", believed)
        monkeypatch.setattr(derivation_rules, "require", lambda *_: None)

    yield apply
    derivation_rules._checked.cache_clear()


def altered(certificate, change):
    wrong = json.loads(json.dumps(certificate))
    wrong["claim"] |= {"id": "mine", "provenance": "user"}
    change(wrong)
    assert not verify.replay(wrong)
    return wrong


def change_a_constant(certificate):
    certificate["claim"]["then"] = [each.replace("2*", "5/4*") for each in certificate["claim"]["then"]]


def drop_a_premise(certificate):
    del certificate["claim"]["premises"][0]


def flip_a_step(certificate):
    if certificate["kind"] == "proof":
        certificate["claim"]["then"] = [each.replace("<=", ">=") for each in certificate["claim"]["then"]]
        return
    step = next(step for step in certificate["steps"] if step["rule"] == "arithmetic")
    relation = certificate["terms"][step["then"][0]]
    relation[2:] = reversed(relation[2:])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["proof", "derivation"])
def test_coq_refuses_a_wrong_certificate_that_the_kernels_pass(kind, out, credulous):
    if kind == "proof":
        right = proof("log(1+x) <= 2*x/(1+x)", "x <= 1", "x >= 0")
    else:
        right = Deriver().judge(CLAIMS["lem-C.1/reverse"]).proof
    wrong = [altered(right, each) for each in (change_a_constant, drop_a_premise, flip_a_step)]
    credulous()
    status, rows = check(out, *(saved(f"{k}.json", each) for k, each in enumerate(wrong)))
    assert (status, outcomes(rows)) == (1, ["refused"] * 3)
    assert all(row["reason"].startswith("Coq refuses Lemmas/") for row in rows), rows


@pytest.mark.slow
@pytest.mark.parametrize("misprint", ["ln 4", "ln ln"])
def test_one_refusal_leaves_the_others_checked(misprint, out, monkeypatch):
    stated = project.Lemma.state

    def misstate(lemma, statement, *rest):
        stated(lemma, statement._replace(text=statement.text.replace("ln 3", misprint)), *rest)

    monkeypatch.setattr(project.Lemma, "state", misstate)
    status, rows = check(out, "--only", "lem-G.4", "--only", "lem-G.7/repaired")
    assert (status, outcomes(rows)) == (1, ["accepted", "refused"])
    assert rows[1]["reason"].startswith("Coq refuses its statement")


@pytest.mark.slow
@pytest.mark.parametrize("cheat", ["Axiom classic : False.", "Lemma classic : False. Admitted."])
def test_a_further_axiom_fails_the_check(cheat, out, monkeypatch):
    def assumed(statement, name, proved):
        return f"{cheat} Lemma {name} : {statement.says}. Proof. destruct classic. Qed."

    monkeypatch.setattr(project.Statement, "lemma", assumed)
    status, (row,) = check(out, saved("a.json", proof("exp(x) > 0")))
    assert (status, row["outcome"]) == (1, "refused")
    assert re.fullmatch(r"Coq lists further assumptions: \w+\.classic", row["reason"])


@pytest.mark.slow
def test_a_check_that_runs_out_of_time_says_so_and_leaves_no_process(cache, capsys):
    if not shutil.which("coqc"):
        pytest.skip("Coq is not installed")
    status, rows = check("cold", saved("a.json", proof("exp(x) > 0")), "--timeout", 2)
    assert (status, outcomes(rows)) == (3, ["not checked"])
    assert "ran out of its 2 seconds" in capsys.readouterr().out
    assert not [each for each in psutil.process_iter(["name", "cwd"]) if each.info["cwd"] == str(cache)]


@pytest.mark.slow
def test_a_check_that_is_told_to_end_leaves_no_process(tmp_path):
    if not shutil.which("coqc"):
        pytest.skip("Coq is not installed")
    command = [sys.executable, "-m", "verify", "coq", saved("a.json", proof("exp(x) > 0"))]
    with psutil.Popen(command, env=os.environ | {"GDVERIFY_CACHE": str(tmp_path), "PYTHONPATH": str(ROOT)}) as process:
        while not (started := process.children(recursive=True))[1:]:
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == 130
    assert not psutil.wait_procs(started, timeout=10)[1]
    assert not (tmp_path / "coq" / "Checker" / "Reader.vo").exists()


@pytest.mark.slow
def test_a_missing_library_is_told_from_a_refusal(out, monkeypatch, capsys):
    library = project.library()
    library["Definitions.v"] = library["Definitions.v"].replace("From Coquelicot", "From NotInstalled")
    monkeypatch.setattr(project, "library", lambda: library)
    monkeypatch.setattr(building, "library", lambda: library)
    status, rows = check("cold", "--only", "lem-G.4")
    assert (status, outcomes(rows)) == (3, ["not checked"])
    assert "apt-get install" in capsys.readouterr().out


def marked(report):
    page = Path(report, "index.html").read_text(encoding="utf-8")
    links, targets = (set(re.findall(f'{start}:coq:(\\w+)"', page)) for start in ('href="#', 'id="'))
    assert links == targets
    return links


@pytest.mark.slow
def test_a_report_marks_the_very_certificates_that_coq_accepted(out):
    run = ["run", "--only", "lem-G.4", "lem-G.7", "--out", "report"]
    assert execute(run) == 0
    page = Path("report/index.html").read_bytes()
    assert not marked("report") and b"hecked by Coq" not in page
    names = ("lem-G.4-proof", "lem-G.7_printed-counterexample", "lem-G.7_repaired-proof")
    files = [Path(f"report/certificates/{name}.json") for name in names]
    digests = [digest(json.loads(file.read_bytes()))[:16] for file in files]

    assert check(out, "report")[0] == 0
    assert marked("report") == set(digests)
    page = Path("report/index.html").read_text(encoding="utf-8")
    assert "Definition lem_G_4 :=" in page and "accepted 3 certificates" in page
    assert execute(run) == 0
    assert not list(Path("report").glob("earlier-*")), "a marked report counts as unedited"

    saved(files[0], proof("exp(x) > 0") | {"claim": proof("exp(x) > 0")["claim"] | {"id": "lem-G.4"}})
    assert check(out, "report")[0] == 0
    assert marked("report") == set(digests[1:])

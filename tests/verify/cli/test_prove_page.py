"""The page that `prove --out` writes, and what becomes of the folder."""

import json
import re
from html import unescape

import pytest

import verify
from verify.cli import execute

TRUE, FALSE = ["log(1+x) <= x", "--where", "x > -1"], ["exp(x) <= 1 + 2*x", "--where", "x >= 0"]


def body(folder):
    return re.search(r"(?s)<main>.*</main>", (folder / "index.html").read_text(encoding="utf-8"))[0]


def words(folder):
    """What the page says before its section about the report."""
    shown = body(folder).partition('<section id=":about">')[0]
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", shown)).split())


def assert_links_lead_somewhere(folder):
    page = body(folder)
    for target in re.findall(r'href="([^"]+)"', page):
        assert f'id="{target[1:]}"' in page if target.startswith("#") else (folder / target).is_file(), target


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (TRUE, 0, ["Yes, it is proved.", "As typed log(1+x) <= x where x > -1", "For all real x", "Proof"]),
        (FALSE, 1, ["No, it is refuted.", "Counterexample.", "at x = 2"]),
        (["log(1+x) <= x"], 3, ["It is unresolved.", "log(x + 1) is undefined at x = "]),
        (["x <= 0", "--where", "1 < x < 0"], 3, ["It is untested.", "No point meets all the premises"]),
        (
            [r"\forall t \in \mathbb{N}: t \le t^2"],
            0,
            [r"As typed \forall t \in \mathbb{N}: t \le t^2", "ℕ was taken to include 0."],
        ),
        (["2*x <= C + x^2", "--best", "C"], 0, ["What is the best C?", "The least C lies in [0.99999999, 1]."]),
        (["x <= C", "--best", "C"], 3, ["No C was shown to work."]),
    ],
    ids=["proved", "refuted", "unresolved", "untested", "latex", "best", "no best"],
)
def test_the_page_is_the_statement_and_its_answer(arguments, status, said, tmp_path, capsys):
    assert execute(["prove", *arguments, "--out", str(tmp_path)]) == status
    assert f"The page is {tmp_path / 'index.html'}" in capsys.readouterr().out
    assert json.loads((tmp_path / "run.json").read_bytes())["exit_status"] == status
    assert [each for each in said if each not in words(tmp_path)] == []
    assert not re.search("descent|paper|unexpected", words(tmp_path))
    assert not re.search(r'class="(tally|filters|verdicts|map)', body(tmp_path))
    assert_links_lead_somewhere(tmp_path)


@pytest.mark.parametrize("name", ["lem-A.2/upper", "thm-3.2"])
def test_a_claims_id_is_sent_to_run(name, tmp_path, capsys):
    assert execute(["prove", name, "--out", str(tmp_path / "out")]) == 2
    assert f"gdverify run --only {name}" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_python_saves_the_same_page(tmp_path):
    execute(["prove", *TRUE, "--out", str(tmp_path / "shell")])
    verify.prove(TRUE[0], TRUE[2]).save(tmp_path / "python")
    shell, python = (re.sub(r"certificates/\S+", "", words(tmp_path / name)) for name in ("shell", "python"))
    assert shell == python


def test_what_was_typed_stays_text(tmp_path):
    typed = r"x \le x + 1 % </title><script>alert(1)</script>"
    assert execute(["prove", typed, "--out", str(tmp_path)]) == 0
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page and typed in words(tmp_path)


def test_a_folder_collects_the_certificates_and_keeps_each_page(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for arguments in (TRUE, TRUE, FALSE, TRUE):
        execute(["prove", *arguments, "--out", str(tmp_path)])
    certificates = sorted((tmp_path / "certificates").iterdir())
    assert [path.name.partition("-")[0] for path in certificates] == ["point", "proof"]
    assert execute(["replay", *map(str, certificates)]) == 0
    folders = [*sorted(tmp_path.glob("earlier-*")), tmp_path]
    assert ["it is proved" in words(folder) for folder in folders] == [True, False, True]
    for folder in folders:
        assert_links_lead_somewhere(folder)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("is_report", [False, True])
def test_the_page_displaces_no_file_of_another(is_report, tmp_path, capsys):
    if is_report:
        verify.Report((verify.prove("x <= x + 1"),)).save(tmp_path)
    else:
        (tmp_path / "index.html").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert execute(["prove", *TRUE, "--out", str(tmp_path)]) == 0
    assert {path: path.read_bytes() for path in before} == before
    assert f"The page is {tmp_path / 'prove' / 'index.html'}" in capsys.readouterr().out
    assert len(list(tmp_path.glob("certificates/proof-*.json"))) == 1
    assert_links_lead_somewhere(tmp_path / "prove")


@pytest.mark.slow
def test_one_claim_is_saved_without_an_overview(tmp_path):
    verify.check(verify.problem("two-point", width=2, eta=1), 3, "lem-C.1/order")["lem-C.1/order"].save(tmp_path)
    assert "lem-C.1/order" in words(tmp_path)
    assert not re.search(r'class="(tally|filters|verdicts|map)', body(tmp_path))
    assert_links_lead_somewhere(tmp_path)

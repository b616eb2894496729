"""What an author pastes into a paper compiles, and users' words stay words in it."""

import shutil
import subprocess
from dataclasses import replace

import pytest
import sympy

import verify
from bounds.catalog import CLAIMS
from bounds.values import NAMED
from verify.cli import execute
from verify.report import tex
from verify.report.public import Report

PREAMBLE = r"\documentclass{article}\usepackage{amsmath,amssymb,array,longtable}\newtheorem{theorem}{Theorem}"
AWKWARD = r"50% of $5 & \input{x} #1 a_b^c ~ [sic] {x} 日本 é <b> x_1_2 e⁻ˣ″ * η̃_t ‖w₀‖² x^2^3 ′"

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")


def compiled(body, folder):
    (folder / "paper.tex").write_text(f"{PREAMBLE}\n\\begin{{document}}\n{body}\n\\end{{document}}\n", encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def awkward_claim():
    eta, word = sympy.symbols("η my_gap_2", real=True)
    named = verify.Defined("twice", 2 * eta, meaning=AWKWARD)
    return verify.Claim(AWKWARD, AWKWARD, given=[verify.Premise(AWKWARD, eta > 0)], then=word <= named)


@needs_tex
def test_every_claim_and_quantity_compiles(tmp_path):
    claims = [*CLAIMS.values(), awkward_claim(), CLAIMS["lem-A.7"].tightened("0.9").without("1C")]
    compiled("\n\n".join([*map(tex.theorem, claims), *map(tex.definition, NAMED.values())]), tmp_path)


@needs_tex
def test_the_table_of_a_report_compiles_within_the_page(paper, result, tmp_path):
    report = replace(paper, results=(*paper, replace(result(), claim=awkward_claim())))
    log = compiled((report.save(tmp_path / "out") / "verdicts.tex").read_text(encoding="utf-8"), tmp_path)
    assert "in alignment" not in log


@pytest.mark.parametrize(
    ("words", "latex"),
    [
        ("a network with 0 < α ≤ 1, and more", r"a network with $0 < \alpha \le 1$, and more"),
        ("it is β̃-Lipschitz", r"it is $\tilde{\beta}$-Lipschitz"),
        ("at least α (leaky)", r"at least $\alpha$ (leaky)"),
        ("at x_i, by step 3 (a note)", "at $x_i$, by step 3 (a note)"),
        (r"5% & \end{x}", r"5\% \& {\textbackslash}end\{x\}"),
    ],
)
def test_formulas_among_words_are_set_as_formulas(words, latex):
    assert tex.text(words) == latex


def test_a_theorem_says_if_it_is_false_or_altered():
    assert "false as it stands, and lem-G.7/repaired repairs it" in tex.theorem(CLAIMS["lem-G.7/printed"])
    assert "Lemma C.1, altered" in tex.theorem(CLAIMS["lem-C.1/order"].tightened("0.5"))


def test_the_table_has_a_row_for_each_verdict(result):
    table = tex.table(Report((result("one", "held"), result("two", "refuted"))))
    rows = [line.split(" & ") for line in table.splitlines() if line.startswith(r"\texttt")]
    assert [(row[0], row[3]) for row in rows] == [(r"\texttt{one}", "held"), (r"\texttt{two}", "refuted (unexpected)")]


def test_a_table_of_the_users_own_is_not_overwritten(result, tmp_path):
    (tmp_path / "verdicts.tex").write_text("mine")
    Report((result(),)).save(tmp_path)
    assert (tmp_path / "verdicts.tex").read_text() == "mine"
    assert 'href="verdicts-2.tex"' in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_show_gives_a_theorem_with_its_values_as_comments(capsys):
    assert execute(["show", "lem-G.6", "--latex", "--at", "c=0", "--at", "x=0"]) == 0
    theorem, values = capsys.readouterr().out.split("\\end{theorem}")
    assert r"\begin{theorem}[{" in theorem
    assert [line[:2] for line in values.split("\n") if line] == ["% "] * 2

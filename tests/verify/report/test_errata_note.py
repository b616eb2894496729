"""What a report says of the paper as printed: the standing of each main result, and errata.tex."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest
import sympy

import verify
from verify.report.headline import headline, main_results
from verify.report.public import Report
from verify.report.terminal import summary
from verify.results.result import Verdict
from verify.vocabulary import G, L

ERRATA = [claim for claim in verify.PAPER if claim.is_erratum]

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")


def changed(report, claim_id, **fields):
    return replace(report, results=tuple(replace(r, **fields) if r.claim.id == claim_id else r for r in report))


def standings(report):
    return {main.place: main.standing for main in main_results(report)}


def compiled(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "errata.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def test_the_terminal_says_how_each_main_result_stands(settled):
    text = summary(settled).plain
    assert "Theorem 3.2 is proved as printed" in text
    assert re.search(r"Theorem 4.1 is false as printed, proved after a repair.*\n +τ lacks the factor 1/γ²", text)
    assert "every main result stands" in text and "our statement" not in text


@pytest.mark.parametrize(
    ("claim", "fields", "place"),
    [
        ("thm-4.1/transition", {"verdict": Verdict.HELD}, "Theorem 4.1"),
        ("thm-4.1/risk", {"verdict": Verdict.UNRESOLVED}, "Theorem 4.1"),
        ("thm-4.1/transition-printed", {"verdict": Verdict.UNRESOLVED}, "Theorem 4.1"),
        ("thm-4.1/transition-printed", {"proof": {"kind": "derivation"}}, "Theorem 4.1"),
        ("thm-2.2/bounded", {"verdict": Verdict.UNTESTED}, "Theorem 2.2"),
        ("thm-3.2", {"verdict": Verdict.REFUTED}, "Theorem 3.2"),
    ],
)
def test_one_claim_that_is_not_settled_takes_away_the_standing(settled, claim, fields, place):
    report = changed(settled, claim, **fields)
    assert [name for name, standing in standings(report).items() if not standing] == [place]
    assert "every main result stands" not in headline(report).body + summary(report).plain


def test_an_erratum_that_is_not_refuted_is_no_yes(settled):
    report = changed(settled, "lem-C.4/printed", verdict=Verdict.UNRESOLVED)
    assert headline(report).lead == "In part: some claims could not be decided."


def test_a_changed_copy_of_a_claim_is_no_verdict_on_its_theorem(settled):
    report = changed(settled, "thm-3.2", claim=replace(verify.CLAIMS["thm-3.2"], then=G <= L, derivation=None, uses=()))
    assert "Theorem 3.2" not in standings(report) and "trust" not in headline(report).title


def test_the_repair_alone_does_not_pass_for_the_theorem(settled, tmp_path):
    report = Report((settled["thm-4.1/transition"], settled["thm-4.1/risk"]))
    assert standings(report) == {"Theorem 4.1": ""}
    page = (report.save(tmp_path) / "index.html").read_text(encoding="utf-8")
    assert "On record as false as printed. τ lacks" in page and "proved as printed" not in page
    assert not (tmp_path / "errata.tex").exists()


@pytest.fixture(scope="module")
def judged(settled, tmp_path_factory):
    """A folder whose errata were really judged."""
    refuted = verify.run(ERRATA)
    results = tuple(refuted[r.claim.id] if r.claim.is_erratum else r for r in settled)
    return replace(settled, results=results).save(tmp_path_factory.mktemp("errata"))


@pytest.mark.slow
def test_the_note_has_every_part_of_each_erratum(judged):
    opening, *sections = (judged / "errata.tex").read_text(encoding="ascii").split("\\section{")
    assert [section.partition("}")[0] for section in sections] == [f"{c.place}, page {c.page}" for c in ERRATA]
    assert "slips" in opening and "OCR" in opening and "U+" not in "".join(sections)
    for section in sections:
        headings = list(dict.fromkeys(re.findall(r"\\paragraph\{(.*?)\.\}", section)))
        assert headings == ["As printed", "Counterexample", "Repair (proved)", "What depends on it"]
    printed, repaired = sections[2].split("Repair (proved)")
    assert r"{\alpha^{2}}" in printed and r"{\alpha^{2} \gamma^{2}}" in repaired and "Corollary 4.2" in repaired
    assert "this is no erratum" in sections[3] and "K c_1 n" in sections[3].partition("Counterexample")[0]


@pytest.mark.slow
@needs_tex
def test_the_note_compiles_within_the_page(judged):
    assert "Overfull" not in compiled(judged)


@pytest.mark.slow
def test_a_file_of_that_name_is_kept(settled, tmp_path):
    (tmp_path / "errata.tex").write_text("mine")
    settled.save(tmp_path)
    assert (tmp_path / "errata.tex").read_text() == "mine"
    assert 'href="errata-2.tex"' in (tmp_path / "index.html").read_text(encoding="utf-8")


@needs_tex
def test_the_words_of_an_entered_paper_stay_words(tmp_path):
    words, x = r"50% of $5 & \input{x} #1 a_b ~ {x} 日本", sympy.Symbol("x", real=True)
    false = verify.Claim("lem-1", words, then=x <= x**2, provenance="printed", repair="lem-2", slip=words, doubt=words)
    true = verify.Claim("lem-2", words, given=[x >= 1], then=x <= x**2, cites="lem-1")
    user = verify.Claim("thm-3", words, given=[x >= 2], then=x <= x**2, cites="lem-1")
    verify.run(verify.Paper(words, words, claims=[false, true, user], copy=words, note=words)).save(tmp_path)
    assert "Theorem 3, in our form" in (tmp_path / "errata.tex").read_text(encoding="ascii")
    compiled(tmp_path)

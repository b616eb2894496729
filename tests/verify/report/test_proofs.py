"""What a report says of a paper's own proofs: on the first screen, in proof_lines.csv, in errata.tex and in Python."""

import csv
import json
import pickle
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
import sympy

import verify
from bounds.catalog import select
from bounds.proof import asserted
from verify.cli import execute
from verify.report import proofs
from verify.report.headline import headline
from verify.report.html.page import summary_html
from verify.results.result import Verdict
from verify.vocabulary import G, L

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")

TALLY = (
    "Of 6 proofs in the paper, 1 is sound, 1 has slips, 2 have a gap, 1 has only marks that the OCR may have lost and "
    "1 was not fully confirmed."
)
WORDS = r"=1+1 <img src=x> 50% of $5 & \input{x} #1 a_b [x] 日本"


def rows(folder, name="proof_lines.csv"):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def words(html):
    return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", " ", html).split())


def changed(report, claim_id, **fields):
    return replace(report, results=tuple(replace(r, **fields) if r.claim.id == claim_id else r for r in report))


def only(report, *statements):
    """The part of a report that is about these statements, which is quick to save."""
    results = tuple(result for result in report if result.claim.statement in statements)
    return verify.Report(results, proofs=tuple(proof for proof in report.proofs if proof.statement in statements))


def compiled(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "errata.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


@pytest.fixture(scope="module")
def saved(refereed, tmp_path_factory):
    return only(refereed, *(proof.statement for proof in refereed.proofs)).save(tmp_path_factory.mktemp("proofs"))


@pytest.fixture(scope="module")
def own():
    """A user's paper that was really judged. Its lemma is true, and its proof has a slip."""
    x = sympy.Symbol("x", real=True)
    lines = [
        first := verify.Line(x <= x**2, 3, slip="UNSEEN", label=WORDS, note=WORDS),
        second := verify.Line(3 * x <= x**2 + x, by=first, slip=WORDS, repair=2 * x <= x**2 + x),
        verify.Line(x**2 <= x, doubt=WORDS),
        verify.Omission(WORDS, 4, WORDS),
        verify.Line("lem-1", by=second),
    ]
    claim = verify.Claim("lem-1", given=[x >= 1], then=2 <= x**2 + x)
    return verify.run(verify.Paper("Mine", "Me", claims=[claim], proofs=[verify.Proof("lem-1", lines, note=WORDS)]))


@pytest.mark.parametrize("form", [str, lambda report: words(summary_html(report))])
def test_a_summary_counts_the_proofs_and_names_each_gap(refereed, form):
    said = " ".join(form(refereed).split())
    assert TALLY in said
    gap = r"Theorem 4.1, line 1 \(page 33, unsupported\)\W+It needs α ≥ 1/2. The result is false as printed, and is pro"
    assert re.search(gap, said)
    assert re.search(r"Lemma A.3\W+The result stands: it is proved as printed by another route.", said)
    assert "The 2 should be" not in said and "UNSEEN" not in said


def test_only_a_report_without_proofs_says_that_they_were_not_checked(refereed, settled):
    assert "own proofs were not checked" in headline(settled).scope
    assert "proofs of 6 statements were checked line by line" in headline(refereed).scope
    assert headline(refereed).lead == f"{headline(settled).lead} 2 proofs have a gap."


@pytest.mark.parametrize(
    ("claim", "fields", "fate"),
    [
        ("thm-3.2", {}, "stands"),
        ("thm-3.2", {"verdict": Verdict.HELD}, "unknown"),
        ("thm-3.2", {"verdict": Verdict.REFUTED}, "false"),
        ("thm-3.2", {"violations": (verify.Violation("xor", 1, "2", "1", "", {"format": 1}),)}, "unknown"),
        ("thm-4.1/risk", {}, "repaired"),
        ("thm-4.1/risk", {"verdict": Verdict.UNRESOLVED}, "false"),
        ("thm-4.1/transition", {"verdict": Verdict.HELD}, "false"),
        ("thm-4.1/transition-printed", {"verdict": Verdict.UNRESOLVED}, "unknown"),
    ],
)
def test_whether_a_result_stands_is_read_from_the_verdicts(refereed, claim, fields, fate):
    report = changed(refereed, claim, **fields)
    proof = report.proofs[claim.partition("/")[0]]
    assert proofs.fate(proof, report) == fate and set(proof.to_frame()["result"]) == {fate}


def test_a_result_whose_erratum_may_be_the_ocrs_is_not_called_false_as_printed(refereed):
    numbered = replace(refereed.proofs["thm-4.1"].proof, statement="cor-4.2", claims=asserted(select("cor-4.2")))
    proof = replace(refereed.proofs["thm-4.1"], proof=numbered)
    assert proofs.outcome(proof, refereed) == "The result is false as the copy has it, and is proved after a repair."


def test_a_gap_in_a_result_that_only_held_is_no_yes(refereed):
    assert headline(changed(refereed, "thm-3.2", verdict=Verdict.HELD)).lead.startswith("In part: a proof has a fault")


def test_only_a_line_that_is_proved_is_called_true(refereed):
    marks = [proofs.mark(refereed.proofs[name].lines[0]) for name in ("thm-4.1", "thm-3.2")]
    assert marks == ["true, but not by its stated reason", "not by its stated reason"]
    true, follows, *_ = map(proofs.reason, refereed.proofs["lem-C.3"])
    assert "only its reason is open" in true and "Only its truth is open" in follows


def test_each_line_has_a_row_and_no_line_is_a_claim(refereed, saved):
    found = rows(saved)
    assert [(row["statement"], int(row["line"])) for row in found] == [
        (proof.statement, line.line.number) for proof in refereed.proofs for line in proof
    ]
    row = next(row for row in found if row["slip"] == "The 2 should be an 8.")
    cells = [row[name] for name in ("page", "verdict", "follows", "status", "cites", "repair_verdict", "standing")]
    assert cells == ["15", "refuted", "no", "false", "line 1", "proved", "slips"]
    assert [row["statement"] for row in found if row["doubtful"] == "True"] == ["lem-A.3", "lem-C.1"]
    assert [row["statement"] for row in found if row["gap"] == "True"] == ["thm-3.2", "thm-4.1"]
    for name in ("claims.csv", "violations.csv", "verdicts.tex"):
        assert "line-" not in (saved / name).read_text(encoding="utf-8")
    record = json.loads((saved / "run.json").read_bytes())
    assert sum(record["verdicts"].values()) == len(rows(saved, "claims.csv"))
    assert [(p["standing"], p["result"], p["gaps"]) for p in record["proofs"]][-1] == ("gap", "repaired", [1])
    paths = {row[name] for row in found for name in ("certificate", "repair_certificate")} - {""}
    assert {*paths, "proof_lines.csv"} <= set(record["files"])


def test_a_line_that_is_a_claim_shares_its_certificate(saved):
    claims = {row["claim"]: row["proof"] for row in rows(saved, "claims.csv")}
    (line,) = (row for row in rows(saved) if row["claim"] == "thm-3.2")
    assert line["certificate"] == claims["thm-3.2"] != ""
    assert not [*saved.glob("certificates/*line*.py")]


def test_what_was_entered_about_a_fault_is_not_shown_without_one(saved):
    for name in ("index.html", "proof_lines.csv", "errata.tex"):
        assert "UNSEEN" not in (saved / name).read_text(encoding="utf-8")
    assert not [*saved.glob("certificates/lem-A.7_line-1-repaired*")]


def test_the_note_keeps_gaps_slips_and_doubtful_marks_apart(saved):
    note = (saved / "errata.tex").read_text(encoding="ascii")
    _, first, second, slips, doubts = re.split(r"\\subsection|\\multicolumn", note)
    assert "Theorem 3.2" in first and "The result stands" in first and "not checked" not in note
    assert "It needs" in second and "false as printed" in second
    assert slips.count("\\relax") == 1 and "should be an 8" in slips and "Repair (proved)" in slips
    assert doubts.count("\\relax") == 2 and "A bar may be lost" in doubts and "A tilde may be lost" in doubts


@needs_tex
def test_the_note_compiles_within_the_page(saved):
    assert "Overfull" not in compiled(saved)


def test_the_files_of_the_lines_come_and_go_with_the_proofs(refereed, tmp_path):
    report = only(refereed, "lem-A.3")
    assert {"proof_lines.csv", "errata.tex"} <= {path.name for path in report.save(tmp_path).iterdir()}
    replace(report, proofs=()).save(tmp_path)
    assert not [*tmp_path.glob("proof_lines*"), *tmp_path.glob("errata*"), *tmp_path.glob("certificates/*line*")]
    (tmp_path / "proof_lines.csv").write_text("mine")
    assert 'href="proof_lines-2.csv"' in (report.save(tmp_path) / "index.html").read_text(encoding="utf-8")
    assert (tmp_path / "proof_lines.csv").read_text() == "mine"


def test_a_user_is_told_each_faulty_line_and_nothing_of_ocr(own, tmp_path):
    said = str(own)
    assert own.exit_status == 1 and headline(own).lead.endswith("2 lines of proofs are false.")
    assert re.search(r"line 2 \(page 3\)\n +\[false\] 3\*x <= .*\n.*\n +Counterexample.*\n.*\n +Repair \[sound\]", said)
    assert "it is proved as it is stated here" in said and "line 1 (" not in said
    own.save(tmp_path)
    for text in (said, words((tmp_path / "index.html").read_text("utf-8")), (tmp_path / "errata.tex").read_text()):
        assert "copy" in text and not re.search("OCR|author|UNSEEN", text)


def test_a_users_words_stay_words(own, tmp_path):
    own.save(tmp_path)
    assert "<img" not in (tmp_path / "index.html").read_text("utf-8") + own.proofs._repr_html_() + own._repr_html_()
    assert rows(tmp_path)[1]["slip"] == f"'{WORDS}"
    if shutil.which("pdflatex"):
        assert "Overfull" not in compiled(tmp_path)


def test_the_certificates_of_lines_and_repairs_replay(own, tmp_path):
    own.save(tmp_path)
    paths = [row[name] for row in rows(tmp_path) for name in ("certificate", "repair_certificate") if row[name]]
    assert len(paths) == 5 and all(verify.replay(tmp_path / path) for path in paths)


@pytest.mark.slow
def test_a_line_with_an_assumption_in_python_replays_beside_its_file(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "import sympy, verify\nfrom verify.vocabulary import G, L\n"
        "any_data = verify.Assumption('any', 'any data', lambda facts: '')\n"
        "x = sympy.Symbol('x', real=True)\nclaim = verify.Claim('lem-1', then=x <= x**2 + 1)\n"
        "proof = verify.Proof('lem-1', [verify.Line(L <= G / 2, given=any_data)])\n"
        "paper = verify.Paper('Mine', 'Me', claims=[claim], proofs=[proof])\n"
    )
    assert execute(["run", "--claims", str(file), "--out", str(tmp_path / "out")]) == 1
    path = str(tmp_path / "out" / rows(tmp_path / "out")[0]["certificate"])
    assert (execute(["replay", path]), execute(["replay", path, "--claims", str(file)])) == (2, 0)


def test_the_proofs_of_a_report_print_and_have_frames(own, tmp_path):
    proof = own.proofs["lem-1"]
    assert proof is own.proofs[0] and "lem-1" in own.proofs and type(proof.lines[1].repair.result) is verify.Result
    marks = re.findall(r"(?m)^ +(\d)\. \[(\w+)\]", str(proof))
    assert marks == [("1", "sound"), ("2", "false"), ("3", "false"), ("4", "sound")]
    assert list(own.proofs.to_frame()["verdict"]) == ["proved", "refuted", "refuted", "proved"]
    assert str(pickle.loads(pickle.dumps(own)).proofs) == str(own.proofs) == str(proof)
    assert len(rows(proof.save(tmp_path))) == 4
    with pytest.raises(KeyError, match="Did you mean"):
        own.proofs["lem-11"]


def test_a_report_without_proofs_has_none(result):
    report = verify.Report((result(claim={"then": G <= L}),))
    assert report.proofs == () and report.proofs.to_frame().empty and "proof" not in str(report)

import csv
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

from verify.report.public import Report
from verify.results.result import Violation


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_folder_holds_the_verdicts_and_their_evidence(result, run, tmp_path):
    worst = Violation("xor", 12, "2e-4000", "-1e-4000", "n = 1", {"format": 1, "kind": "worst"})
    results = (
        result("false", "refuted", violations=(worst, Violation("search", None, "3", "2", certificate={"format": 1}))),
        result("true", "proved", proof={"format": 1, "kind": "proof"}),
        result("fine", "held", 'Line one,\n"two"', points=40, borderline=2, tightness=0.25),
        result("doubtful", "unresolved", violations=(Violation("log", 3, "1", "0.9"),)),
    )
    data = {"n": np.int64(4), "d": 2, "scale": np.float32(0.5), "gamma": None}
    folder = Report(results, (run,), "check", {"out": Path("here")}, 7, data).save(str(tmp_path / "a" / "b"))

    false, true, fine, _ = rows(folder / "claims.csv")
    assert (false["verdict"], false["provenance"], false["expected"]) == ("refuted", "user", "False")
    assert (fine["points"], fine["borderline"], fine["tightness"]) == ("40", "2", "0.25")
    assert fine["detail"] == 'Line one,\n"two"'
    assert json.loads((folder / true["proof"]).read_text())["kind"] == "proof"

    first, second, suspicion = rows(folder / "violations.csv")
    assert (first["scenario"], first["step"], first["lhs"], first["rhs"]) == ("xor", "12", "2e-4000", "-1e-4000")
    assert json.loads((folder / first["certificate"]).read_text()) == worst.certificate
    assert second["step"] == "" and second["certificate"] not in ("", first["certificate"])
    assert suspicion["certificate"] == ""

    record = json.loads((folder / "run.json").read_text())
    assert (record["format"], record["seed"], record["options"], record["exit_status"]) == (1, 7, {"out": "here"}, 1)
    assert record["data"] == {"n": 4, "d": 2, "scale": 0.5, "gamma": None}
    assert record["runs"][0]["marks"]["S5"] == 500
    assert {"python", "sympy", "python-flint"} <= set(record["versions"])
    assert record["files"] == sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*.*"))


def test_an_empty_table_has_its_header(result, tmp_path):
    Report((result(),)).save(tmp_path)
    assert (tmp_path / "violations.csv").read_text().startswith("claim,scenario,step,lhs,rhs,certificate")
    assert rows(tmp_path / "violations.csv") == []


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_spreadsheet_runs_nothing(result, tmp_path, text):
    name = text if text.isprintable() else "claim"
    violation = Violation(text, 1, "-1.5", "-2e-7", text)
    Report((result(name, "unresolved", text, {"title": text}, violations=(violation,)),)).save(tmp_path)
    (claim,), (row,) = rows(tmp_path / "claims.csv"), rows(tmp_path / "violations.csv")
    assert {claim["detail"], claim["title"], row["scenario"], row["where"]} == {f"'{text}"}
    assert claim["claim"] == row["claim"] == ("claim" if name == "claim" else f"'{text}")
    assert (row["lhs"], row["rhs"]) == ("-1.5", "-2e-7")


def test_any_id_gets_its_own_file_inside_the_folder(result, tmp_path):
    ids = ["../../up", "/abs", "a/b", "a_b", "A/B", "..", "-rf", "x" * 1000, "x" * 1001, "γ", "η", "same", "same"]
    folder = Report(tuple(result(name, "proved", proof={"n": n}) for n, name in enumerate(ids))).save(tmp_path / "out")
    paths = [row["proof"] for row in rows(folder / "claims.csv")]
    assert all(re.fullmatch(r"certificates/[A-Za-z0-9][\w.@-]{,99}\.json", path) for path in paths)
    assert len({path.lower() for path in paths}) == len(ids)
    assert [json.loads((folder / path).read_text())["n"] for path in paths] == list(range(len(ids)))
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_no_file_holds_a_number_that_is_not_finite(result, run, tmp_path, value):
    fits = tuple(type(fit)(fit.quantity, value, value, fit.window, value, value) for fit in run.fits)
    broken = type(run)("r", "", 5, {"gamma": value}, run.curves, {}, {"tau": value}, {"S4": value}, fits)
    results = (result(tightness=value), result("b", "unresolved", violations=(Violation("r", 1, str(value), "1"),)))
    Report(results, (broken,), options={"eta": [value]}, data={"gamma": np.float64(value)}).save(tmp_path)
    for name in ("claims.csv", "violations.csv", "run.json", "index.html"):
        assert not re.findall(r"(?i)\b(nan|inf|infinity)\b", (tmp_path / name).read_text(encoding="utf-8")), name


def test_a_file_name_that_is_not_unicode_can_be_saved(result, tmp_path):
    Report((result(detail="caf\udce9.csv"),), options={"data": "caf\udce9.csv"}).save(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["options"]["data"] == "caf\udce9.csv"

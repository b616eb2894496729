import pickle
import subprocess
import sys

import pytest

from verify.report.public import Report

ERRATUM = {"repair": "mended", "provenance": "printed"}
ALTERED = {"dropped": ("S4",)}


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        ([("proved", None), ("held", None)], 0),
        ([("held", None), ("untested", None)], 0),
        ([("refuted", ERRATUM)], 0),
        ([("refuted", ALTERED)], 0),
        ([("held", ALTERED)], 0),
        ([("refuted", None), ("held", None)], 1),
        ([("refuted", None), ("unresolved", None)], 1),
        ([("held", ERRATUM)], 1),
        ([("unresolved", ERRATUM)], 1),
        ([("unresolved", None), ("proved", None), ("refuted", ERRATUM)], 3),
        ([("untested", None), ("untested", None)], 3),
        ([], 3),
    ],
)
def test_exit_status(result, rows, status):
    results = tuple(result(f"c{i}", verdict, claim=claim) for i, (verdict, claim) in enumerate(rows))
    assert Report(results).exit_status == status


def test_an_experiment_alone_is_not_a_failure(paper):
    assert Report((), experiments=paper.experiments, command="experiment").exit_status == 0


def test_a_report_is_a_collection_of_results(result):
    first, second = result("first"), result("second", "untested")
    report = Report((first, second), command="library")
    assert (list(report), len(report), report["second"]) == ([first, second], 2, second)
    assert "first" in report and first in report and "third" not in report
    assert repr(report) == "<Report of library: 2 claims: 1 held, 1 untested>"
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    with pytest.raises(KeyError, match="Did you mean second"):
        report["secund"]


def test_the_frame_keeps_text_and_numbers_as_they_are(result):
    frame = Report((result("=1+1", points=7, tightness=0.5), result("other"))).to_frame()
    assert frame["claim"].tolist() == ["=1+1", "other"]
    assert frame["points"].tolist() == [7, 0]
    assert frame["tightness"].dtype == float and frame["tightness"].isna().tolist() == [False, True]
    assert "verdict" in Report(()).to_frame()


def test_importing_loads_no_heavy_library():
    heavy = {"matplotlib", "pandas", "jinja2", "torch", "rich"}
    code = f"import sys, verify.report.public, verify.report.files; print(*{heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from verify.report import terminal, wording
from verify.report.public import Report
from verify.report.terminal import print_summary, progress, result_text
from verify.results.report import Seconds
from verify.results.result import Violation


def test_the_papers_summary_is_short_with_findings_first(paper):
    lines = str(paper).splitlines()
    assert lines[0].startswith("refuted") and "erratum" in lines[0]
    assert lines[-1].startswith(f"{len(paper)} claims:") and lines[-1].endswith("10 refuted.")
    assert any(line.startswith("Theorem 3.2 is proved as printed: ") for line in lines)
    assert any(line.startswith("held       Theorem 2.2 (6 of 8 claims): ") for line in lines)
    assert len(lines) < 50


def test_an_unexpected_refutation_comes_before_the_errata(paper, result):
    assert str(replace(paper, results=(*paper, result("mine", "refuted")))).startswith("refuted    mine (unexpected)")


def test_a_check_states_its_notes_and_why_claims_went_untested(result, run):
    untested = tuple(result(f"c{i}", "untested", "Premise 3 is not met.") for i in range(20))
    text = str(Report(untested, (run,), "check", partial=True))
    assert all(note in text for note in run.notes)
    assert "c0, c1 and 18 more: Premise 3 is not met." in text
    assert "not a pass" in text and "Partial" in text


def test_an_experiment_states_each_outcome(paper):
    text = str(Report((), command="experiment", experiments=paper.experiments))
    assert "reproduced      The margin turns positive." in text


def test_users_text_is_neither_markup_nor_a_terminal_code(result, capsys):
    print_summary(Report((result("[/bold]:smile:", "refuted", claim={"title": "[red]x\x1b[2J"}),)), Path("[link]"))
    out = capsys.readouterr().out
    assert "[/bold]:smile: (unexpected): [red]x\\x1b[2J" in out and "[link]/index.html" in out
    assert "\x1b" not in out


def test_one_result_shows_its_formula_and_evidence(result):
    violation = Violation("xor", 1200, "3", "2")
    text = result_text(result("mine", "unresolved", points=5, assumed=("1A",), violations=(violation,)))
    for part in ("unresolved", "x <= x**2 + 1", "5 points", "not certified", "step 1,200", "Assumed, not proved: 1A"):
        assert part in text


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.0451, "0.0451"), (1250, "1,250"), (1e7, "10⁷"), (-3.2e-7, "−3.2×10⁻⁷"), (0.0, "0"), (999999.9, "10⁶")],
)
def test_numbers(value, text):
    assert wording.number(value) == text


def test_a_ratio_near_one_does_not_read_as_one(result):
    shown = [wording.ratio(result(tightness=value)) for value in (0.99987, 1.0004, 1.0, 0.28123, 1 - 2e-9)]
    assert shown == ["0.99987", "1.0004", "1", "0.281", "1 − 2×10⁻⁹"]


def test_no_time_left_is_estimated_from_the_first_seconds_of_a_task(capsys, monkeypatch):
    with progress() as show:
        for now, label, done, total in [(0, "a", 0, 5), (8, "b", 0, 100), (10, "b", 1, 100), (20, "b", 50, 100)]:
            monkeypatch.setattr(terminal, "monotonic", lambda now=now: now)
            show(label, done, total)
    assert capsys.readouterr().err.splitlines() == ["a: 0%", "b: 1%", "b: 50%, about 0:00:12 left"]


def test_piped_progress_is_a_few_plain_lines_with_the_time_left(capsys, monkeypatch):
    with progress() as show:
        for step in range(1001):
            monkeypatch.setattr(terminal, "monotonic", lambda step=step: step / 40)
            show("[descent]", step, 1000)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.splitlines() == [
        "[descent]: 0%",
        "[descent]: 40%, about 0:00:15 left",
        "[descent]: 80%, about 0:00:05 left",
    ]


def test_the_time_left_starts_from_the_expected_one_and_a_slow_start_moves_it_little(capsys, monkeypatch):
    with progress() as show:
        for now, done in [(0, 0), (46, 1), (645, 600)]:
            monkeypatch.setattr(terminal, "monotonic", lambda now=now: now)
            show("a", done, Seconds(1200))
    assert [line.split()[3] for line in capsys.readouterr().err.splitlines()] == ["0:20:00", "0:22:58", "0:10:30"]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_an_expected_time_that_was_wrong_gives_way_to_the_pace_seen(capsys, monkeypatch, is_terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with progress() as show:
        for done in (0, 900):
            monkeypatch.setattr(terminal, "monotonic", lambda done=done: 3 * done)
            show("a", done, Seconds(1200))
    assert "0:12:30" in capsys.readouterr().err  # 0:05:00 at the expected pace, and 0:15:00 at the one seen.


def test_progress_on_a_terminal_is_a_bar(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress() as show:
        show("first", 1, 2)
        show("[/second]", 3, 4)
    out, err = capsys.readouterr()
    assert out == "" and "[/second]" in err and "75%" in err and "left" in err


def test_one_cause_is_said_once(result):
    text = str(Report(tuple(result(name, "unresolved", "One cause.") for name in ("first", "second", "third"))))
    assert text.count("One cause.") == 1 and "Likewise: second, third." in text

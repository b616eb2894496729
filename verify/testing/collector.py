"""The hooks of `--bounds-report`. They gather what the tests assert, and make one report of it."""

import base64
import pickle
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from bounds.catalog import CLAIMS
from bounds.errors import InputError
from bounds.text import listed
from verify.campaign.worker import pack
from verify.certificates import write_claim
from verify.report.folder import destination, prepare
from verify.report.public import Report
from verify.results.merge import cut_short, merge
from verify.results.result import Judgement
from verify.testing.watch import Watch, running

_PACKED = "gd_verify_results"


class Sender:
    """The plugin of an xdist worker. Results leave with each phase of their test, as the worker may die in the next."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if running and (results := _take(running[-1])):
            try:
                packed = base64.b64encode(pack(results)).decode()
            except InputError:
                packed = ""
            setattr(report, _PACKED, packed)
        return report


class Collector:
    """The plugin of the process that writes the report."""

    def __init__(self, folder: Path) -> None:
        try:
            prepare(folder)
        except InputError as error:
            raise pytest.UsageError(str(error).replace("--out", "--bounds-report")) from None
        self.folder = folder
        self.results: list[Judgement] = []
        self.planned: dict[str, None] = {}
        self.finished: set[str] = set()
        self.lost: set[str] = set()
        """The tests whose results could not travel from their worker."""
        self.lost_a_worker = self.was_interrupted = False
        self.said = "no report, as no test asserted a claim"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.planned |= dict.fromkeys(item.nodeid for item in session.items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.planned[report.nodeid] = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.planned |= dict.fromkeys(ids)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self.results += _take(running[-1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self.finished.add(report.nodeid)
        if (packed := vars(report).pop(_PACKED, None)) is not None:
            try:
                self.results += pickle.loads(base64.b64decode(packed))
            except (EOFError, ImportError):
                self.lost.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self.lost_a_worker |= error is not None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.was_interrupted = excinfo.type is KeyboardInterrupt  # pytest and xdist stop a run with subclasses of it.

    def pytest_sessionfinish(self) -> None:
        if not (self.results or self.lost or self.lost_a_worker):
            return
        unfinished = [test for test in self.planned if test in self.lost or test not in self.finished]
        report = _report_of(self.results, unfinished or ["the tests of a lost worker"] * self.lost_a_worker)
        # Only Ctrl-C spares an earlier report. After any other ending, that one would pass for this run's.
        folder = report.save(destination(self.folder, report.partial and self.was_interrupted))
        self.said = f"{'partial ' * report.partial}report: {folder / 'index.html'}"

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line(f"gd-verify {self.said}")


def _take(watch: Watch) -> list[Judgement]:
    """A test's new results. Of the many failures that shrinking makes, it keeps the last and smallest."""
    results, drawn = watch.results[watch.taken[0] :], watch.drawn[watch.taken[1] :]
    watch.taken = len(watch.results), len(watch.drawn)
    failures = by_statement(result for result in drawn if result.violations)
    return [*results, *(result for result in drawn if not result.violations), *(group[-1] for group in failures)]


def _report_of(results: Iterable[Judgement], unfinished: Sequence[str]) -> Report:
    """The report of a test run, with a row for each claim: the paper's in its order, and then the others.

    Different claims that share an id are numbered. Any test that is `unfinished` might have refuted any claim, so
    none is held then.
    """
    places = {name: place for place, name in enumerate(CLAIMS)}
    results = sorted(results, key=lambda result: places.get(result.claim.id, len(places)))
    rows, seen = [], Counter[str]()
    for result in map(merged, by_statement({id(result): result for result in results}.values())):
        seen[name := result.claim.id] += 1
        result = cut_short(result, listed(unfinished, 3)) if unfinished else result
        rows.append(
            replace(result, claim=replace(result.claim, id=f"{name} ({seen[name]})")) if seen[name] > 1 else result
        )
    options = {"unfinished": listed(unfinished)} if unfinished else {}
    return Report(tuple(rows), command="pytest", options=options, partial=bool(unfinished), reproduce="")


def by_statement(results: Iterable[Judgement]) -> list[list[Judgement]]:
    """The results in groups, one for each distinct claim."""
    # Claims are compared as text, since one from another process is not equal to its twin.
    texts: dict[int, str] = {}
    groups: dict[str, list[Judgement]] = {}
    for result in results:
        if id(result.claim) not in texts:
            texts[id(result.claim)] = repr(write_claim(result.claim))
        groups.setdefault(texts[id(result.claim)], []).append(result)
    return list(groups.values())


def merged(results: list[Judgement]) -> Judgement:
    """One result from those of one claim."""
    return merge([results])[0]

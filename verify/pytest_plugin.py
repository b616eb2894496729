"""The pytest plugin. It is loaded into every test run, so it imports the rest only once a claim is asserted."""

import pickle
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from verify.testing.watch import Watch, running

if TYPE_CHECKING:
    from verify.results.result import Result


_KEPT = pytest.StashKey[list["Result"]]()
_SAVED_IN = pytest.StashKey[Path]()
_FROM_WORKER = "gd-verify"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("gd-verify").addoption(
        "--bounds-report", metavar="DIR", help="Write the report on the claims that verify.assert_holds saw."
    )


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_KEPT] = []
    if (folder := _folder(config)) and not hasattr(config, "workerinput"):
        from bounds.errors import InputError
        from verify.report.folder import prepare

        try:
            prepare(folder)
        except InputError as error:
            raise pytest.UsageError(str(error).replace("--out", "--bounds-report")) from None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    running.append(watch := Watch(item))
    try:
        return (yield)
    finally:
        running.pop()
        if _folder(item.config) and (watch.results or watch.drawn):
            from verify.testing.reporting import worth_reporting

            item.config.stash[_KEPT] += worth_reporting(watch)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """Conclude a test. The skip for an untested claim waits until here, so that it hides no later failure."""
    __tracebackhide__ = True
    yield
    if running and (running[-1].results or running[-1].drawn):
        from verify.testing.assert_holds import conclude

        conclude(running[-1])


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Collect the results of an xdist worker."""
    if packed := getattr(node, "workeroutput", {}).get(_FROM_WORKER):
        node.config.stash[_KEPT] += pickle.loads(packed)


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not ((folder := _folder(config)) and config.stash[_KEPT]):
        return
    if hasattr(config, "workeroutput"):
        from verify.campaign.worker import pack

        config.workeroutput[_FROM_WORKER] = pack(config.stash[_KEPT])
    else:
        from verify.report.folder import destination
        from verify.testing.reporting import report_of

        report = report_of(config.stash[_KEPT], partial=session.exitstatus == pytest.ExitCode.INTERRUPTED)
        config.stash[_SAVED_IN] = report.save(destination(folder, report.partial))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if _folder(config):
        folder = config.stash.get(_SAVED_IN, None)
        said = f"report: {folder / 'index.html'}" if folder else "no report, as no test asserted a claim"
        terminalreporter.write_line(f"gd-verify {said}")


def _folder(config: pytest.Config) -> Path | None:
    given = config.getoption("bounds_report")
    return config.invocation_params.dir / Path(given).expanduser() if given else None

"""The pytest plugin. It is loaded into every test run, so it imports the rest only once a claim is asserted."""

from collections.abc import Generator
from pathlib import Path

import pytest

from verify.testing.watch import Watch, running


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("gd-verify").addoption(
        "--bounds-report", metavar="DIR", help="Write the report on the claims that verify.assert_holds saw."
    )


def pytest_configure(config: pytest.Config) -> None:
    if given := config.getoption("bounds_report"):
        from verify.testing.collector import Collector, Sender

        folder = config.invocation_params.dir / Path(given).expanduser()
        config.pluginmanager.register(Sender() if hasattr(config, "workerinput") else Collector(folder))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    running.append(Watch(item))
    try:
        return (yield)
    finally:
        running.pop()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """Conclude a test. The skip for an untested claim waits until here, so that it hides no later failure."""
    __tracebackhide__ = True
    yield
    if running and (running[-1].results or running[-1].drawn):
        from verify.testing.assert_holds import conclude

        conclude(running[-1])

"""What the test in progress has asserted. The plugin loads this into every test run, so it imports next to nothing."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from verify.results.result import Judgement


class Watch:
    """What one test has asserted."""

    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.results: list[Judgement] = []
        self.drawn: list[Judgement] = []
        """The results on examples that Hypothesis drew."""
        self.taken = 0, 0
        """How many of each kind have been taken for the report."""


running: list[Watch] = []
"""The test in progress, last. A test may run pytest itself."""

"""What a report found about a paper's main results, each of which is one claim or several."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bounds.catalog import papers_of
from bounds.claim import Provenance
from bounds.text import counted
from verify.report.wording import GRAVEST_FIRST
from verify.results.result import Result, Verdict

CAVEAT = (
    "Each verdict is on our statement of the result, under its premises. Our constants may differ from the paper’s."
)


class MainResult(NamedTuple):
    """A main result, with the results of those of its claims that were judged. `size` counts all its claims."""

    says: str
    results: tuple[Result, ...]
    size: int

    @property
    def place(self) -> str:
        return self.results[0].claim.place or self.results[0].claim.statement

    @property
    def verdicts(self) -> dict[Verdict, str]:
        """Each verdict, the gravest first, with how many claims have it. None is counted if it holds for them all."""
        counts = Counter(result.verdict for result in self.results)
        return {v: "" if counts[v] == self.size else f"{counts[v]} of {self.size}" for v in GRAVEST_FIRST if counts[v]}

    @property
    def form(self) -> str:
        """How many claims it is, and in whose words: "2 claims, restated; 1 not judged here"."""
        kinds = (kind for kind in Provenance if any(result.claim.provenance is kind for result in self.results))
        absent = f"; {self.size - len(self.results)} not judged here" if len(self.results) < self.size else ""
        return f"{counted(self.size, 'claim')}, {' or '.join(kinds)}{absent}"


def main_results(results: Iterable[Result]) -> list[MainResult]:
    """The main results of which some claim was judged. An altered claim, or a user's of the same id, is not one."""
    by_id, found = {(result.claim.paper, result.claim.id): result for result in results}, []
    for paper in papers_of(result.claim for result in by_id.values()):
        for name, says in paper.main_results.items():
            keys = [(paper, claim.id) for claim in paper if claim.statement == name]
            if judged := tuple(by_id[key] for key in keys if key in by_id):
                found.append(MainResult(says, judged, len(keys)))
    return found

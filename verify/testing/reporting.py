"""What `--bounds-report` makes of the results that the tests asserted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from bounds.catalog import CLAIMS
from verify.certificates.format import write_claim
from verify.results.merge import merge
from verify.results.report import Report
from verify.results.result import Result
from verify.testing.watch import Watch


def worth_reporting(watch: Watch) -> list[Result]:
    """A test's results for the report. Of the many failures that shrinking makes, it keeps the last and smallest."""
    failures = by_statement(result for result in watch.drawn if result.violations)
    return [*watch.results, *(r for r in watch.drawn if not r.violations), *(group[-1] for group in failures)]


def report_of(results: Iterable[Result], partial: bool) -> Report:
    """The report of a test run, with a row for each claim: the paper's in its order, and then the others.

    Different claims that share an id are numbered.
    """
    places = {name: place for place, name in enumerate(CLAIMS)}
    results = sorted(results, key=lambda result: places.get(result.claim.id, len(places)))
    rows, seen = [], Counter[str]()
    for result in map(merged, by_statement({id(result): result for result in results}.values())):
        seen[name := result.claim.id] += 1
        rows.append(
            replace(result, claim=replace(result.claim, id=f"{name} ({seen[name]})")) if seen[name] > 1 else result
        )
    return Report(tuple(rows), command="pytest", partial=partial, reproduce="")


def by_statement(results: Iterable[Result]) -> list[list[Result]]:
    """The results in groups, one for each distinct claim."""
    # Claims are compared as text, since one from another process is not equal to its twin.
    texts: dict[int, str] = {}
    groups: dict[str, list[Result]] = {}
    for result in results:
        if id(result.claim) not in texts:
            texts[id(result.claim)] = repr(write_claim(result.claim))
        groups.setdefault(texts[id(result.claim)], []).append(result)
    return list(groups.values())


def merged(results: list[Result]) -> Result:
    """One result from those of one claim."""
    return merge([results])[0]

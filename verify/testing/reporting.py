"""What `--bounds-report` makes of the results that the tests asserted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bounds.catalog import CLAIMS
from bounds.text import listed
from verify.certificates.format import write_claim
from verify.results.merge import cut_short, merge
from verify.results.report import Report
from verify.results.result import Result
from verify.testing.watch import Watch


def take(watch: Watch) -> list[Result]:
    """A test's new results. Of the many failures that shrinking makes, it keeps the last and smallest."""
    results, drawn = watch.results[watch.taken[0] :], watch.drawn[watch.taken[1] :]
    watch.taken = len(watch.results), len(watch.drawn)
    failures = by_statement(result for result in drawn if result.violations)
    return [*results, *(result for result in drawn if not result.violations), *(group[-1] for group in failures)]


def report_of(results: Iterable[Result], unfinished: Sequence[str]) -> Report:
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

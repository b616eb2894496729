"""One assertion for each claim, for users' test suites."""

import hashlib
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from unittest import SkipTest

import hypothesis
import pytest

from bounds.catalog import CLAIMS
from bounds.claim import Claim, original_id, own_observables
from bounds.errors import InputError
from verify.certificates.format import write_claim
from verify.report import wording
from verify.report.evidence import locate
from verify.results.merge import merely_close, merge
from verify.results.report import Report
from verify.results.result import Result, Verdict
from verify.testing.watch import Watch, running


def assert_holds(result: Result) -> None:
    """Pass if the claim is proved or held, fail if it is refuted or unresolved, and skip the test if it is untested.

    Inside `@given`, an example that decides nothing is passed over, provided that another one decides the claim.
    """
    __tracebackhide__ = True
    if not isinstance(result, Result):
        raise InputError(f"assert_holds takes one result, such as report[claim.id], not a {type(result).__name__}.")
    drawn = hypothesis.currently_in_test_context()
    if running:
        (running[-1].drawn if drawn else running[-1].results).append(result)
    if wording.stands(result):
        return
    if not (result.verdict is Verdict.UNTESTED or (drawn and merely_close(result))):
        raise AssertionError(_failure(result))
    if not running:  # Without the plugin, nothing can be put off to the end of the test.
        if drawn:
            hypothesis.reject()
        raise SkipTest(_reason([result]))


def conclude(watch: Watch) -> None:
    """End a test that raised nothing: it passes only if it has decided every claim that it asserted."""
    __tracebackhide__ = True
    outcomes = [*watch.results, *(_merged(group) for group in _by_statement(watch.drawn))]
    for result in outcomes[len(watch.results) :]:
        if merely_close(result):
            raise AssertionError(_failure(result))
    if untested := [result for result in outcomes if result.verdict is Verdict.UNTESTED]:
        skip = pytest.skip.Exception(_reason(untested))
        skip._use_item_location = True  # Or the summary would point at this line, and not at the test.
        raise skip


def worth_reporting(watch: Watch) -> list[Result]:
    """Of the many failures that shrinking makes, only the last and smallest."""
    failures = _by_statement(result for result in watch.drawn if result.violations)
    return [*watch.results, *(r for r in watch.drawn if not r.violations), *(group[-1] for group in failures)]


def report_of(results: Iterable[Result], partial: bool) -> Report:
    """A row for each claim: the paper's in its order, then the others. Different claims with one id are numbered."""
    places = {name: place for place, name in enumerate(CLAIMS)}
    results = sorted(results, key=lambda result: places.get(result.claim.id, len(places)))
    rows, seen = [], Counter[str]()
    for result in map(_merged, _by_statement({id(result): result for result in results}.values())):
        seen[name := result.claim.id] += 1
        rows.append(
            replace(result, claim=replace(result.claim, id=f"{name} ({seen[name]})")) if seen[name] > 1 else result
        )
    return Report(tuple(rows), command="pytest", partial=partial, reproduce="")


def _by_statement(results: Iterable[Result]) -> list[list[Result]]:
    # Claims are compared as text, since one from another process is not equal to its twin.
    texts: dict[int, str] = {}
    groups: dict[str, list[Result]] = {}
    for result in results:
        if id(result.claim) not in texts:
            texts[id(result.claim)] = repr(write_claim(result.claim))
        groups.setdefault(texts[id(result.claim)], []).append(result)
    return list(groups.values())


def _merged(results: list[Result]) -> Result:
    return merge([results])[0]


def _reason(untested: list[Result]) -> str:
    return " ".join(dict.fromkeys(f"{result.claim.id} is untested: {result.detail}" for result in untested))


def _failure(result: Result) -> str:
    example = wording.example(result)
    if example and example.certificate and (claims := _claims_option(result.claim)) is not None:
        shown = replace(result, violations=(example,))
        folder = shown.save(_folder(result.claim))
        certificate = folder / locate([shown], ())[0].witnesses[0].certificate
        return f"{result}\nReplay: {shlex.join(['gdverify', 'replay', str(certificate), *claims])}"
    if not running:
        return str(result)
    item = running[-1].item
    test = "::".join([str(item.path), *item.nodeid.split("::")[1:]])
    return f"{result}\nReplay: {shlex.join(['pytest', test])}"


def _folder(claim: Claim) -> Path:
    """One for each test and claim, so that Hypothesis's last and smallest failure replaces the others."""
    if not (running and (cache := getattr(running[-1].item.config, "cache", None))):
        return Path(tempfile.mkdtemp(prefix="gd-verify-"))
    name = hashlib.sha256(f"{running[-1].item.nodeid} {claim.id}".encode(errors="replace")).hexdigest()[:12]
    return Path(cache.mkdir("gd-verify"), name)


def _claims_option(claim: Claim) -> list[str] | None:
    """A certificate cannot hold an observable written in Python. None if no file that declares the claim is known."""
    if not own_observables(claim):
        return []
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        held = (item for value in list(names.values()) for item in (value if type(value) in (list, tuple) else [value]))
        if names.get("__file__") and any(type(item) is Claim and item.id == original_id(claim.id) for item in held):
            return ["--claims", names["__file__"]]
    return None

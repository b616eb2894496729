"""`assert_holds`: one assertion for each claim, for users' test suites."""

import hashlib
import shlex
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import SkipTest

import hypothesis
import pytest

from bounds.catalog import needs_its_file
from bounds.claim import Claim, original_id
from bounds.errors import InputError
from bounds.source import Paper
from verify.report import wording
from verify.report.evidence import locate
from verify.report.public import Result
from verify.results.merge import merely_close
from verify.results.paths import short
from verify.results.result import Judgement, Verdict
from verify.testing.collector import by_statement, merged
from verify.testing.watch import Watch, running

_HOLDERS = (list, tuple, Paper)


def assert_holds(result: Judgement) -> None:
    """Pass if the claim is proved or held, fail if it is refuted or unresolved, and skip the test if it is untested.

    Inside `@given`, an example that decides nothing is passed over, provided that another one decides the claim.
    The failure of an erratum that is set aside is passed over too, and a test that asserts nothing else is `xfailed`.
    """
    __tracebackhide__ = True
    if not isinstance(result, Judgement):
        raise InputError(f"assert_holds takes one result, such as report[claim.id], not a {type(result).__name__}.")
    drawn = hypothesis.currently_in_test_context()
    if running:
        (running[-1].drawn if drawn else running[-1].results).append(result)
    if wording.stands(result) or _fails_as_expected(result):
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
    outcomes = [*watch.results, *(merged(group) for group in by_statement(watch.drawn))]
    for result in outcomes[len(watch.results) :]:
        if merely_close(result) and not _fails_as_expected(result):
            raise AssertionError(_failure(result))
    if all(map(_fails_as_expected, outcomes)):
        pytest.xfail(" ".join(dict.fromkeys(f"{result.claim.id} is an erratum." for result in outcomes)))
    if untested := [result for result in outcomes if result.verdict is Verdict.UNTESTED]:
        skip = pytest.skip.Exception(_reason(untested))
        skip._use_item_location = True  # Or the summary would point at this line, and not at the test.
        raise skip


def _fails_as_expected(result: Judgement) -> bool:
    fails = result.verdict in (Verdict.REFUTED, Verdict.UNRESOLVED) and not result.is_contradictory
    return fails and result.claim.is_set_aside


def _reason(untested: list[Judgement]) -> str:
    return " ".join(dict.fromkeys(f"{result.claim.id} is untested: {result.detail}" for result in untested))


def _failure(result: Judgement) -> str:
    """The message of a failed assertion, with a command that repeats it."""
    result = Result.of(result)
    example = wording.example(result)
    if example and example.certificate and (claims := _claims_option(result.claim)) is not None:
        shown = replace(result, violations=(example,))
        folder = shown.save(_folder(result.claim))
        certificate = folder / locate([shown], ())[0].witnesses[0].certificate
        return f"{result}\nReplay: {shlex.join(['gdverify', 'replay', _short(certificate), *claims])}"
    if not running:
        return str(result)
    item = running[-1].item
    test = "::".join([_short(item.path), *item.nodeid.split("::")[1:]])
    return f"{result}\nReplay: {shlex.join(['pytest', test])}"


def _short(path: Path | str) -> str:
    """A path from the folder in which pytest was started. The message lands in logs and reports that others read."""
    return short(path, running[-1].item.config.invocation_params.dir if running else None)


def _folder(claim: Claim) -> Path:
    """The folder for a failure's certificate.

    There is one for each test and claim, so that Hypothesis's last and smallest failure replaces the others.
    """
    if not (running and (cache := getattr(running[-1].item.config, "cache", None))):
        return Path(tempfile.mkdtemp(prefix="gd-verify-"))
    name = hashlib.sha256(f"{running[-1].item.nodeid} {claim.id}".encode(errors="replace")).hexdigest()[:12]
    return Path(cache.mkdir("gd-verify"), name)


def _claims_option(claim: Claim) -> list[str] | None:
    """The `--claims` that `replay` needs for a claim, or None if no file that declares it is known.

    It needs one only for an observable or an assumption written in Python, which a certificate cannot hold.
    """
    if not needs_its_file(claim):
        return []
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        held = (item for value in list(names.values()) for item in (value if type(value) in _HOLDERS else [value]))
        if names.get("__file__") and any(type(item) is Claim and item.id == original_id(claim.id) for item in held):
            return ["--claims", _short(names["__file__"])]
    return None

"""What a `Need` has shown, as a result and in words."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from bounds.text import in_full
from verify.checker.exact.certificate import run_violation
from verify.checker.exact.decision import decide_at
from verify.falsifier.constants.failure import GREATEST, LEAST, Failure
from verify.falsifier.constants.growth import growth
from verify.falsifier.constants.need import Need
from verify.results.constants import NeededConstant
from verify.results.merge import merge
from verify.results.result import Result, Verdict, Violation


def answer(need: Need, effort: str) -> NeededConstant:
    """The answer, once the tests that `effort` names have been made."""
    name = need.unknown.symbol.name
    if need.stray:
        return _without_a_bound(
            need, f"The claim does not seem to be monotone in {name}, so no bound is given.", *need.stray
        )
    if need.best:
        return _bounded(need, effort, *need.best)
    if need.unproved:
        return _without_a_bound(need, f"No whole range of {name} was shown to fail.", *need.unproved)
    results = merge([[result for result in reversed(need.unrefuted) if result.detail]])
    result = max(results, key=lambda result: result.points)
    values = f"{name} = {in_full(LEAST)}, 1 or {in_full(GREATEST)}"
    opening = f"No bound on {name} was found: {effort} did not refute the claim for {values}."
    if result.verdict is Verdict.UNTESTED:
        opening = f"Nothing was tested, so nothing is known of {name}."
    return _stated(need, result, [opening, f"For {result.claim.id}: {result.detail}", *_doubts(need)])


def _without_a_bound(need: Need, reason: str, value: Fraction, violation: Violation) -> NeededConstant:
    fails = f"It fails for {need.unknown.symbol} = {in_full(value)} {_place(violation)}."
    return _stated(need, _refutation(need, value, violation), [reason, fails])


def _bounded(need: Need, effort: str, failure: Failure, seen: Violation) -> NeededConstant:
    name, bound, problem = need.unknown.symbol.name, in_full(need.bound), failure.setting.problem
    result = _refutation(need, need.bound, witness := _witness(need, failure, seen))
    if need.none_works:
        sentences = [
            f"No positive {name} makes the claim true. Zero and negative values were not tried.",
            f"It fails for every positive {name} {_place(witness)}.",
        ]
        return _stated(need, result, sentences, problem=problem, none_works=True)
    needs, fails, kind, end = (">", "≤", "a lower", "low") if need.sign > 0 else ("<", "≥", "an upper", "high")
    grows = list(_growth(need, failure))
    sentences = [
        f"The claim needs {name} {needs} {bound}.",
        f"This is only {kind} bound, from {effort}: no {name} was shown to work.",
        *grows,
        f"It fails for every positive {name} {fails} {bound} {_place(witness)}.",
        *_doubts(need),
    ]
    return _stated(need, result, sentences, **{end: need.bound}, problem=problem, seems_unbounded=bool(grows))


def _stated(need: Need, result: Result, sentences: list[str], **known: Any) -> NeededConstant:
    notes = [violation.note for violation in result.violations if violation.note]
    result = need.regime.noted(replace(result, detail=" ".join([*sentences, *notes])))
    return replace(NeededConstant(need.unknown.symbol.name, need.sign >= 0, None, None, result.detail, result), **known)


def _refutation(need: Need, value: Fraction, violation: Violation) -> Result:
    return Result(need.unknown.at(value), Verdict.REFUTED, "", points=1, violations=(violation,))


def _witness(need: Need, failure: Failure, seen: Violation) -> Violation:
    """A counterexample, with the sides and the certificate that it has at the bound itself."""
    claim = need.unknown.at(need.bound)
    decision = decide_at(claim, failure.setting, failure.step, failure.bits)
    skipped = (seen.step or 0) - failure.step
    source = f"{seen.scenario}, started again from its step {skipped:,}" if skipped else seen.scenario
    return replace(
        run_violation(claim, failure.setting, failure.step, decision, source), where=seen.where, inputs=seen.inputs
    )


def _growth(need: Need, failure: Failure) -> Iterator[str]:
    opening = f"It seems that no {need.unknown.symbol} will do"
    if need.is_settled:
        yield f"{opening}, since it fails for the last value that is tried."
    elif stretch := growth(failure, need.bound, need.sign, need.regime):
        yield f"{opening}: the bound moves on to {in_full(stretch[1])} when {stretch[0]}, and does not slow down."


def _doubts(need: Need) -> Iterator[str]:
    for scenario, value in need.doubted.items():
        if not need.sign or value**need.sign > need.bound**need.sign:
            yield f"It may also fail for {need.unknown.symbol} = {in_full(value)} ({scenario}), which was left open."


def _place(violation: Violation) -> str:
    return (
        f"at step {violation.step:,} with {violation.where} ({violation.scenario}), where {violation.lhs} stands "
        f"against {violation.rhs}"
    )

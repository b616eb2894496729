"""The verdict that some trials support."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import mpmath

from bounds.claim import Claim
from bounds.text import counted, listed
from verify.checker.exact.decision import Ruling
from verify.falsifier.evolution import MOST_STEPS
from verify.falsifier.trial import Finding, refutes
from verify.results.failure import failure
from verify.results.result import Result, Verdict, Violation


def verdict(claim: Claim, findings: Sequence[Finding], smallest: dict[str, Any] | None) -> Result:
    """The result of a search, from its findings and the `smallest` counterexample if there is one.

    Only what was judged in Arb counts as a point: the summit of each climb, and a counterexample of the first pass.
    """
    outcomes = [Ruling[finding["outcome"]] for finding in findings if "outcome" in finding]
    held, close = outcomes.count(Ruling.HOLDS), outcomes.count(Ruling.TOO_CLOSE)
    tried = sum(finding["tried"] for finding in findings)
    climbs = [finding for finding in findings if "promise" not in finding]
    effort = f"{counted(len(climbs), 'trial')} ({tried:,} cases)"
    counts = Result(claim, Verdict.HELD, "", points=held + close + outcomes.count(Ruling.REFUTED), borderline=close)
    if any(map(refutes, findings)):
        return _refuted(counts, max(filter(refutes, findings), key=_score), smallest, effort)
    if measured := [finding for finding in findings if finding.get("tightness")]:
        tightest = max(measured, key=lambda finding: finding["tightness"])
        counts = replace(counts, tightness=tightest["tightness"], witness=f"search: {tightest['where']}")
    if suspects := [finding for finding in findings if "violation" in finding]:
        suspect = max(suspects, key=_score)
        outcome = Ruling[suspect["outcome"]]
        seen = "The premises hold" if outcome is Ruling.UNDEFINED else "Floats show a violation"
        detail = f"{seen} at {suspect['where']}, but {suspect.get('but', outcome.value)}."
        return replace(
            counts, verdict=Verdict.UNRESOLVED, detail=detail, violations=(Violation(**suspect["violation"]),)
        )
    if held:
        remark = f"A search of {effort} found no counterexample.{_extent(findings)}"
        return replace(counts, detail=remark, remarks=(remark,))
    if close:
        detail = f"In each case that {effort} ended on, the two sides were too close to tell apart."
        detail += _extent(findings)
        return replace(counts, verdict=Verdict.UNRESOLVED, detail=detail)
    nearest = max(findings, key=_score)
    miss = nearest.get("miss", "In exact arithmetic its best cases missed the premises.")
    reach = f"A search of {effort}, whose trials run for up to {MOST_STEPS} steps, tested nothing."
    return Result(claim, Verdict.UNTESTED, f"{reach} {miss}", topic=nearest.get("topic", ""))


def _extent(findings: Sequence[Finding]) -> str:
    """Sentences on what a search tried and on what it could not tell, each after a space."""
    said = []
    if sizes := [finding["size"] for finding in findings if "size" in finding]:
        samples, points, d, width = map(max, zip(*sizes, strict=True))
        different = f" ({counted(points, 'different point')})" if points < samples else ""
        said.append(
            f"Those that met the premises had up to {counted(samples, 'sample')}{different}, "
            f"{counted(d, 'dimension')} and {counted(width, 'neuron')}."
        )
    if looks := [finding for finding in findings if "promise" in finding and finding["tried"]]:
        activations, steps = {look["activation"] for look in looks}, max(look["steps"] for look in looks)
        runs = f", with runs of up to {steps:,} steps" if steps else ""
        said.append(f"Its first pass tried {counted(len(activations), 'activation')}{runs}.")
    doubtful, asked = (sum(finding.get(name, 0) for finding in findings) for name in ("doubtful", "asked"))
    if doubtful:
        said.append(f"Floats left {counted(doubtful, 'case')} in doubt, and ball arithmetic judged {asked:,} of them.")
    if lacked := sorted({finding["lacks"] for finding in findings if "lacks" in finding}):
        said.append(f"Problems in which {listed(lacked, last='or')} has no value were left out.")
    return "".join(f" {sentence}" for sentence in said)


def _refuted(counts: Result, worst: Finding, smallest: dict[str, Any] | None, effort: str) -> Result:
    violations = [replace(Violation(**worst["violation"]), scenario="search, worst")]
    if smallest:
        violations.append(Violation(**smallest))
    shown, small, large = violations[-1], mpmath.mpf(violations[0].lhs), mpmath.mpf(violations[0].rhs)
    said = f"A search of {effort} found a counterexample. {failure(counts.claim, shown, 'there')}. {shown.note}"
    ratio = float(small / large) if small > 0 and large > 0 else math.inf
    result = replace(
        counts,
        verdict=Verdict.REFUTED,
        detail=said.strip(),
        violations=tuple(violations),
    )
    if math.isfinite(ratio):
        result = replace(result, tightness=ratio, witness=f"search: {worst['where']}")
    return result


def _score(finding: Finding) -> float:
    return float(finding.get("score", -math.inf))

"""The unit of work: one climb, and Arb's judgement of its summit. A pure function with a JSON result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import mpmath
import numpy as np

from bounds.arithmetic import Missing
from bounds.claim import Claim, Kind
from bounds.symbols.operators import change
from bounds.text import counted, listed
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier.cases import Structure, structures
from verify.falsifier.regime import Family
from verify.falsifier.scoring import MOST_STEPS, NO_RATIO, OUTSIDE, Aim, Scores, climb
from verify.falsifier.witness import Witness
from verify.results.result import Judgement, Verdict, Violation, failure

Finding = dict[str, Any]
"""What a trial found, as JSON.

It has the number of cases `tried`, the best `score`, and then either the premise's `miss`, or Arb's `outcome` on the
`witness`, which is the name of a `Ruling`. Floats left so many cases `doubtful`, of which Arb was `asked` about some.
If a case met the premises, it has their `size`.
"""

SUSPICIOUS = 1e-4  # A score that rounding does not explain.


class Trial(NamedTuple):
    """One climb to be made: the arguments of `climb` that follow the claim."""

    structure: Structure
    aim: Aim
    seed: tuple[int, int]


def trials(claim: Claim, families: tuple[Family, ...], seed: int) -> Iterator[Trial]:
    """An endless sequence of trials of a claim.

    The conclusions take turns, so that one that is always tight does not hide another.
    """
    # A claim about one step may be sharp only where the step is too small for floats to subtract.
    period = 3 if any(isinstance(part, change) for part in claim.parts) else 5
    is_pointwise = families[0].regime.kind(claim) is Kind.POINTWISE
    for index, structure in enumerate(structures(claim, families, seed)):
        turn, link = divmod(index, len(claim.conclusions))
        aim = Aim(link, positive=turn % 4 != 3, deep=is_pointwise and turn % period == period - 1)
        yield Trial(structure, aim, (seed, index))


@np.errstate(all="ignore")
def attempt(claim: Claim, trial: Trial) -> Finding:
    """Make a trial's climb, and have Arb judge its best case."""
    try:
        summit = climb(claim, *trial)
    except Missing as missing:
        return lacking(missing)
    finding: Finding = {"tried": summit.tried, "score": summit.score, "doubtful": summit.doubtful}
    if summit.score <= OUTSIDE:
        miss, topic = Scores(claim, trial.aim, summit.case, summit.steps).miss(0)
        return finding | {"miss": miss, "topic": topic}
    witness = Witness.shortest(claim, trial.aim, summit.case, summit.steps)
    decision = witness.decide(claim)
    if decision.outcome is not Ruling.REFUTED and len(summit.undefined):
        odd = Witness.near(summit.undefined, 0)
        if (doubt := odd.decide(claim)).outcome in (Ruling.UNDEFINED, Ruling.REFUTED):
            witness, decision = odd, doubt
    finding |= judged(claim, trial.aim, witness, decision)
    if decision.outcome in (Ruling.HOLDS, Ruling.TOO_CLOSE) and witness.score > NO_RATIO + 1:
        finding["tightness"] = None if "violation" in finding else witness.tightness(claim, trial.aim.link)
    asked = (summit.score > 0 and decision.outcome is not Ruling.TOO_COSTLY) + len(summit.undefined)
    finding["asked"] = min(asked, summit.doubtful)
    return finding | (reach(trial.structure) if witness.is_admitted(claim) else {})


def lacking(missing: Missing) -> Finding:
    """The finding on cases that lack a quantity which the claim reads."""
    return {"tried": 0, "score": 2 * OUTSIDE, "miss": str(missing), "lacks": str(missing.quantity)}


def reach(s: Structure) -> Finding:
    """What a finding says of the size of its cases: their samples, different points, dimensions and neurons."""
    return {"size": [s.samples, s.samples if s.data else s.n, s.d, s.width]}


def judged(claim: Claim, aim: Aim, witness: Witness, decision: Decision) -> Finding:
    """What a finding says of a witness on which Arb has decided."""
    is_open = decision.outcome in (Ruling.TOO_CLOSE, Ruling.TOO_COSTLY) and witness.score > SUSPICIOUS
    if (is_open and not witness.nearly_holds(claim, aim)) or decision.outcome in (Ruling.REFUTED, Ruling.UNDEFINED):
        return against(claim, aim, witness, decision)
    if witness.score > SUSPICIOUS and witness.is_admitted(claim) and (names := witness.setting.assumed_by(claim)):
        return against(claim, aim, witness, decision) | {"but": f"that rests on {listed(names)}, which was not proved"}
    return _described(aim, witness, decision)


def against(claim: Claim, aim: Aim, witness: Witness, decision: Decision) -> Finding:
    """The finding on a witness that refutes the claim, or keeps it from being held."""
    return _described(aim, witness, decision) | {"violation": asdict(witness.violation(claim, decision, "search"))}


def _described(aim: Aim, witness: Witness, decision: Decision) -> Finding:
    finding: Finding = {"score": witness.score, "outcome": decision.outcome.name, "witness": witness.written()}
    return finding | {"where": f"{witness.inputs}, step {witness.step}", "link": aim.link, "anywhere": aim.anywhere}


def refutes(finding: Finding) -> bool:
    """Whether Arb found the claim false at a finding's witness."""
    return finding.get("outcome") == Ruling.REFUTED.name


# JOINED The verdict that some trials support.


def verdict(claim: Claim, findings: Sequence[Finding], smallest: dict[str, Any] | None) -> Judgement:
    """The result of a search, from its findings and the `smallest` counterexample if there is one.

    Only what was judged in Arb counts as a point: the summit of each climb, and a counterexample of the first pass.
    """
    outcomes = [Ruling[finding["outcome"]] for finding in findings if "outcome" in finding]
    held, close = outcomes.count(Ruling.HOLDS), outcomes.count(Ruling.TOO_CLOSE)
    tried = sum(finding["tried"] for finding in findings)
    climbs = [finding for finding in findings if "promise" not in finding]
    effort = f"{counted(len(climbs), 'trial')} ({tried:,} cases)"
    counts = Judgement(claim, Verdict.HELD, "", points=held + close + outcomes.count(Ruling.REFUTED), borderline=close)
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
    return Judgement(claim, Verdict.UNTESTED, f"{reach} {miss}", topic=nearest.get("topic", ""))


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


def _refuted(counts: Judgement, worst: Finding, smallest: dict[str, Any] | None, effort: str) -> Judgement:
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

"""The unit of work: one climb, and Arb's judgement of its summit. A pure function with a JSON result."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from bounds.arithmetic import Missing
from bounds.claim import Claim, Kind
from bounds.symbols.operators import change
from bounds.text import listed
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier.evolution import climb
from verify.falsifier.families import Family
from verify.falsifier.scoring import NO_RATIO, OUTSIDE, Aim, Scores
from verify.falsifier.structure import Structure, structures
from verify.falsifier.witness import Witness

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

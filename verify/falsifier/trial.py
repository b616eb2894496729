"""The unit of work: one climb, and Arb's judgement of its summit. A pure function with a JSON result."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from bounds.arithmetic import Missing
from bounds.claim import Claim, Kind
from bounds.symbols.operators import change
from verify.checker.exact.decision import Decision, Ruling
from verify.falsifier.evolution import climb
from verify.falsifier.families import Family
from verify.falsifier.scoring import NO_RATIO, OUTSIDE, Aim, Scores
from verify.falsifier.structure import Structure, structures
from verify.falsifier.witness import Witness

Finding = dict[str, Any]
"""What a trial found, as JSON.

It has the number of cases `tried`, the best `score`, and then either the premise's `miss`, or Arb's `outcome` on the
`witness`, which is the name of a `Ruling`.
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
        return {"tried": 0, "score": 2 * OUTSIDE, "miss": str(missing)}
    finding: Finding = {"tried": summit.tried, "score": summit.score}
    if summit.score <= OUTSIDE:
        miss, topic = Scores(claim, trial.aim, summit.case, summit.steps).miss(0)
        return finding | {"miss": miss, "topic": topic}
    witness = Witness.shortest(claim, trial.aim, summit.case, summit.steps)
    decision = witness.decide(claim)
    if decision.outcome is not Ruling.REFUTED and len(summit.undefined):
        odd = Witness.shortest(claim, trial.aim, summit.undefined, 0)
        if (doubt := odd.decide(claim)).outcome in (Ruling.UNDEFINED, Ruling.REFUTED):
            witness, decision = odd, doubt
    return finding | judged(claim, trial.aim, witness, decision)


def judged(claim: Claim, aim: Aim, witness: Witness, decision: Decision) -> Finding:
    """What a finding says of a witness on which Arb has decided."""
    finding: Finding = {"score": witness.score, "outcome": decision.outcome.name, "witness": witness.written()}
    finding["where"] = f"{witness.inputs}, step {witness.step}"
    unsettled = decision.outcome in (Ruling.TOO_CLOSE, Ruling.TOO_COSTLY) and witness.score > SUSPICIOUS
    unsettled = unsettled and not witness.nearly_holds(claim)
    if unsettled or decision.outcome in (Ruling.REFUTED, Ruling.UNDEFINED):
        finding["violation"] = asdict(witness.violation(claim, decision, "search"))
    elif decision.outcome in (Ruling.HOLDS, Ruling.TOO_CLOSE) and witness.score > NO_RATIO + 1:
        finding["tightness"] = witness.tightness(claim, aim.link)
    return finding


def refutes(finding: Finding) -> bool:
    """Whether Arb found the claim false at a finding's witness."""
    return finding.get("outcome") == Ruling.REFUTED.name

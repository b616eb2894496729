"""The search of a claim: its trials, run as a campaign and turned into a result."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from time import monotonic

from bounds.claim import Claim, Kind
from verify.campaign.campaign import Campaign
from verify.falsifier.families import Unsearchable, families
from verify.falsifier.findings import verdict
from verify.falsifier.glances import Glance, glances
from verify.falsifier.regime import FREE, Regime
from verify.falsifier.shrinking import shrink
from verify.falsifier.survey import as_trial, longer, look
from verify.falsifier.trial import Finding, attempt, refutes, trials
from verify.prover.prove import judge
from verify.results.progress import Progress
from verify.results.result import Result, Verdict

MOST_TRIALS = 10**9

_LEAST_TRIALS = 6  # However short the time: the first cases are so simple that a sharp claim is an equality on them.
_AFTER_A_FIND = 3  # Further trials, in which to find a worse one.
_BRIEF_TRIALS = {Kind.POINTWISE: 10, Kind.TRAJECTORY: 6}
_THOROUGH = 10


def search_briefly(
    claims: Sequence[Claim], *, thorough: bool = False, seed: int = 0, progress: Progress | None = None
) -> list[Result]:
    """A short, repeatable search of claims about descent, whose results are to be merged with those of runs.

    Unless it is `thorough`, it spares the first pass for a paper's claim that has a derivation, and leaves such a
    claim out if its stronger form is searched.
    """
    with Campaign({}) as campaign:
        results, ids = [], {claim.id for claim in claims}
        for index, claim in enumerate(claims):
            count = _BRIEF_TRIALS[claim.kind] * (_THOROUGH if thorough else 1)
            show = share(progress, claim, index, len(claims))
            surveys = thorough or not claim.is_built_in or claim.derivation is None
            if surveys or ids.isdisjoint(claim.stronger) or not claim.is_in_its_paper:
                results.append(search(campaign, claim, FREE, seed, count, math.inf, show, surveys))
        return results


def search(
    campaign: Campaign,
    claim: Claim,
    regime: Regime,
    seed: int,
    count: int | None,
    seconds: float,
    show: Callable[[float], None],
    surveys: bool = True,
) -> Result:
    """Make the first pass over one claim, search it for `count` trials or for `seconds`, and shrink a counterexample.

    A claim in real variables goes to the prover instead.
    """
    show(0)
    if claim.kind is Kind.REAL:
        return judge(claim)
    try:
        kinds = families(claim, regime)
    except Unsearchable as reason:
        return regime.noted(Result(claim, Verdict.UNTESTED, str(reason)))
    looks = _first_pass(campaign, claim, glances(claim, kinds, seed)) if surveys else []
    climbs: list[Finding] = []
    planned, started = islice(trials(claim, kinds, seed), count), monotonic()
    last = _AFTER_A_FIND if any(map(refutes, looks)) else math.inf
    tasks = ((str(index), trial) for index, trial in enumerate(planned))
    finished = campaign.map(
        partial(attempt, claim),
        tasks,
        stage=claim.id,
        seconds=seconds,
        at_least=_LEAST_TRIALS,
    )
    with closing(finished):
        for index, (_, finding, _) in enumerate(finished):
            climbs.append(finding)
            show(len(climbs) / count if count else min(1.0, (monotonic() - started) / seconds))
            last = min(last, index + _AFTER_A_FIND) if refutes(finding) else last
            if index == last:
                break
    findings = [*climbs, *looks]
    if last == math.inf:
        return regime.noted(verdict(claim, findings, None))
    # The first find has the simplest structure, as a rule.
    first = next(index for index, finding in enumerate(findings) if refutes(finding))
    trial = next(islice(trials(claim, kinds, seed), first, None)) if first < len(climbs) else None
    (smallest,) = campaign.map(
        partial(shrink, claim, kinds),
        [("smallest", (trial or as_trial(findings[first], regime, seed), findings[first]))],
        stage=f"{claim.id} shrinking",
    )
    return regime.noted(verdict(claim, findings, smallest.value))


def _first_pass(campaign: Campaign, claim: Claim, planned: Sequence[Glance]) -> list[Finding]:
    """The findings of the glances and then of the long ones, up to the first that refutes the claim."""

    def made(batch: Sequence[Glance], stage: str) -> Iterator[Finding]:
        tasks = ((str(index), glance) for index, glance in enumerate(batch))
        finished = campaign.map(partial(look, claim), tasks, stage=f"{claim.id} {stage}")
        with closing(finished):
            for _, finding, _ in finished:
                yield finding
                if refutes(finding):
                    return

    looks = list(made(planned, "glances"))
    return looks if any(map(refutes, looks)) else [*looks, *made(longer(planned, looks), "long glances")]


def share(progress: Progress | None, claim: Claim, index: int, total: int) -> Callable[[float], None]:
    """A function that shows how far the search of one claim is, as a part of the whole."""
    return lambda done: progress(f"searching {claim.id}", index + done, total) if progress else None
